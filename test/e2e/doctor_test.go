package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

func TestDoctorAndIAMPolicy(t *testing.T) {
	x := newTrial(t, cloud.RoleCA)
	x.group(cloud.GroupSpec{Size: 3, Policies: []string{"cpu-target"}})
	run := func(wantCode int, args []string, texts ...string) string {
		t.Helper()
		output, code, err := x.Command(t.Context(), x.command(args...))
		x.must(err)
		x.must(expect(code == wantCode && containsAll(strings.Join(strings.Fields(output), " "), texts...), "%v exits with %d and lacks one of %q:\n%s", args, code, texts, output))
		return output
	}
	run(0, []string{"doctor", rig.DiscoveryFlag, "--cloud-provider=aws", "--v=4", "--logtostderr"},
		"assumed-role/autoscaler", "autoscaling:DescribeLifecycleHooks missing", "autoscaling:SetDesiredCapacity not checked", "Faults: 0")

	const account = "system:serviceaccount:kube-system:reader"
	_, err := x.Client.RbacV1().ClusterRoles().Create(t.Context(), &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{Name: "reader"},
		Rules:      []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list", "watch"}}},
	}, metav1.CreateOptions{})
	x.must(err)
	_, err = x.Client.RbacV1().ClusterRoleBindings().Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "reader"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "reader"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: account}},
	}, metav1.CreateOptions{})
	x.must(err)
	output := run(1, []string{"doctor", rig.DiscoveryFlag, "--service-account=kube-system/reader"},
		"service account kube-system/reader may not create pods/eviction", "get, update nodes missing")
	x.must(expect(!strings.Contains(output, "list, watch"), "a granted right is shown as missing:\n%s", output))

	policy := run(0, []string{"iam-policy", rig.DiscoveryFlag}, `"aws:ResourceTag/kubernetes.io/cluster/`+x.Cloud.Cluster().Name+`": "owned"`)
	x.must(x.Cloud.SetRole(cloud.Role{Policy: []byte(policy)}))
	output = run(0, []string{"doctor", rig.DiscoveryFlag}, "OtherWriter", "cpu-target")
	x.must(expect(!strings.Contains(output, "denies"), "the printed policy lacks a grant:\n%s", output))

	file := filepath.Join(t.TempDir(), "cluster.json")
	run(0, []string{"snapshot", file, "--", rig.DiscoveryFlag})
	run(0, []string{"doctor", "--snapshot", file}, "OtherWriter", "cpu-target", "AWS credentials: none used")
	x.must(count("writes", rig.Where(x.Cloud.Calls(), func(c cloud.Call) bool { return c.Write }), 0))
}
