package e2e

import (
	"errors"
	"net/http"
	"os"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

func TestSwitchesFromClusterAutoscalerAndBack(t *testing.T) {
	if os.Getenv("CA") == "" {
		t.Skip("set CA to a Cluster Autoscaler binary to test the hand-over of the Lease")
	}
	x := newTrial(t, cloud.RoleCA)
	x.group(cloud.GroupSpec{HintTags: true})
	ca := x.controller("--scan-interval=1s", "--scale-down-enabled=false")
	ca.Binary, ca.ClusterAutoscaler = os.Getenv("CA"), true
	x.launch(ca)
	before, davit := x.davit, x.spawn(x.controller())
	x.eventually(func() error {
		return errors.Join(answers(davit, "/readyz", http.StatusOK), leads(davit, 0))
	})
	x.throughout(3*time.Second, func() error { return leads(davit, 0) })

	before.Stop()
	x.must(davit.AwaitActive(x.Context()))
	x.davit = davit
	x.awaitServing(x.deploy(rig.Service{Name: "first", CPU: "1500m"}))
	x.must(errors.Join(leads(davit, 1), x.launches(1)))

	after := x.spawn(ca)
	davit.Stop()
	x.must(after.AwaitActive(x.Context()))
	x.awaitServing(x.deploy(rig.Service{Name: "second", CPU: "1500m"}))
	x.must(x.launches(2))
}

func TestProcessFlags(t *testing.T) {
	x := newTrial(t, cloud.RoleCA)
	x.group(cloud.GroupSpec{})
	l := x.controller("--profiling", "--leader-elect-resource-name=own-lease", "--status-config-map-name=own-status",
		"--leader-elect-lease-duration=40s", "--leader-elect-renew-deadline=30s", "--scan-interval=1s")
	rights := rig.NewChartRBAC()
	for _, rules := range [][]rbacv1.PolicyRule{rights.Cluster, rights.Namespace} {
		for i := range rules {
			rules[i].ResourceNames = nil
		}
	}
	l.RBAC = &rights
	x.launch(l)
	x.must(errors.Join(answers(x.davit, "/debug/pprof/heap", http.StatusOK), answers(x.davit, "/readyz", http.StatusOK)))
	x.must(count("lines about the flag that has no effect", x.logLines("--scan-interval"), 1))
	leases := x.Client.CoordinationV1().Leases(metav1.NamespaceSystem)
	lease, err := leases.Get(x.Context(), "own-lease", metav1.GetOptions{})
	x.must(err)
	x.must(expect(*lease.Spec.LeaseDurationSeconds == 40, "the Lease lasts %d s", *lease.Spec.LeaseDurationSeconds))
	x.eventually(func() error {
		_, err := x.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(x.Context(), "own-status", metav1.GetOptions{})
		return err
	})

	x.davit.Stop()
	code, _ := x.davit.ExitCode()
	lease, err = leases.Get(x.Context(), "own-lease", metav1.GetOptions{})
	x.must(err)
	x.must(expect(code == 0 && *lease.Spec.HolderIdentity == "", "after SIGTERM: exit code %d, holder %q", code, *lease.Spec.HolderIdentity))
}

func answers(a *rig.Autoscaler, path string, want int) error {
	code, body, err := a.Get(path)
	return errors.Join(err, expect(code == want, "%s answers %d: %.200s", path, code, body))
}

func leads(a *rig.Autoscaler, want float64) error {
	got, err := a.Metric("davit_leader")
	return errors.Join(err, expect(got == want, "davit_leader is %v, want %v", got, want))
}
