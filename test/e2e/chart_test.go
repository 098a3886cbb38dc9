package e2e

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

// installed is what a rendered chart gives the controller.
type installed struct {
	args   []string
	rights rig.RBAC
}

// submit has the API server judge the objects, and the pod by the restricted security standard. It gives the
// command line and rights in them. It leaves out the Prometheus operator's kinds, which this cluster lacks.
func (x *trial) submit(manifests []byte) (found installed) {
	config, err := clientcmd.BuildConfigFromFlags("", x.AdminKubeconfig)
	x.must(err)
	client, err := dynamic.NewForConfig(config)
	x.must(err)
	for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests)); ; {
		var object unstructured.Unstructured
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return found
		}
		x.must(err)
		if object.Object == nil || object.GroupVersionKind().Group == "monitoring.coreos.com" {
			continue
		}
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		_, err = client.Resource(resource).Namespace(object.GetNamespace()).Create(x.Context(), &object, unsaved)
		x.must(err)
		var role rbacv1.Role
		var deployment appsv1.Deployment
		read := func(into any) { x.must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into)) }
		switch object.GetKind() {
		case "ClusterRole":
			read(&role)
			found.rights.Cluster = role.Rules
		case "Role":
			read(&role)
			found.rights.Namespace = role.Rules
		case "Deployment":
			read(&deployment)
			x.admitRestricted(deployment.Spec.Template.Spec)
			found.args = deployment.Spec.Template.Spec.Containers[0].Args[1:]
			_, err := flags.Parse(found.args)
			x.must(err)
		}
	}
}

func (x *trial) admitRestricted(spec corev1.PodSpec) {
	core, create := x.Client.CoreV1(), metav1.CreateOptions{}
	namespace, err := core.Namespaces().Create(x.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "restricted-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}, create)
	x.must(err)
	_, err = core.ServiceAccounts(namespace.Name).Create(x.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: spec.ServiceAccountName}}, create)
	x.must(err)
	x.eventually(func() error {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "davit"}, Spec: spec}
		_, err := core.Pods(namespace.Name).Create(x.Context(), pod, unsaved)
		return err
	})
}

// unsaved has the API server judge an object and keep nothing.
var unsaved = metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}, FieldValidation: metav1.FieldValidationStrict}

// missesNoRight checks that no read was denied, and that the API server denied no call at all.
func (x *trial) missesNoRight() {
	x.must(count("denied watches", x.logLines("forbidden"), 0))
	denied, _ := x.davit.Metric(`rest_client_requests_total{code="403"`)
	answered, err := x.davit.Metric(`rest_client_requests_total{code="200"`)
	x.must(errors.Join(err, expect(denied == 0 && answered > 0, "%v calls were denied, and %v answered", denied, answered)))
}

func TestPlainManifestsRunWithTheirOwnRights(t *testing.T) {
	x := newTrial(t, cloud.RoleFull)
	manifests, err := os.ReadFile("../../deploy/davit.yaml")
	x.must(err)
	found := x.submit(bytes.ReplaceAll(manifests, []byte("CLUSTER_NAME"), []byte(x.Cloud.Cluster().Name)))
	growsAndShrinksWith(x, found.rights, found.args...)
	x.missesNoRight()
}

func needHelm(t *testing.T) {
	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip("helm is not on PATH, so only the chart's default rendering, deploy/davit.yaml, is tested")
	}
}

func TestChartInstallsOnlyWhereItSharesTheLease(t *testing.T) {
	needHelm(t)
	x := newTrial(t, cloud.RoleCA)
	labels := map[string]string{"app": "ca"}
	_, err := x.Client.AppsV1().Deployments(metav1.NamespaceDefault).Create(x.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "ca"},
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "ca", Image: "mirror", Command: []string{"./cluster-autoscaler"}}}},
		}},
	}, metav1.CreateOptions{})
	x.must(err)
	install := func(namespace string) (string, error) {
		helm := exec.CommandContext(x.Context(), "helm", "install", "davit", "../../deploy/chart", "--kubeconfig="+x.AdminKubeconfig,
			"--namespace="+namespace, "--set=image=davit,clusterName=prod")
		helm.Env = []string{"HOME=" + x.Dir}
		output, err := helm.CombinedOutput()
		return string(output), err
	}
	output, err := install(metav1.NamespaceSystem)
	x.must(expect(err != nil && containsAll(output, "default/ca runs Cluster Autoscaler"), "in another namespace: %v\n%s", err, output))
	output, err = install(metav1.NamespaceDefault)
	x.must(expect(err == nil, "in the same namespace: %v\n%s", err, output))
}

func TestChartsOtherOptions(t *testing.T) {
	needHelm(t)
	x := newTrial(t, cloud.RoleFull)
	render := func(args ...string) []byte {
		args = append([]string{"template", "davit", "../../deploy/chart", "--namespace=kube-system"}, args...)
		manifests, err := exec.CommandContext(t.Context(), "helm", args...).Output()
		x.must(err)
		return manifests
	}
	everything := x.submit(render("--values=testdata/chart-everything.yaml"))
	priorities := x.controller("--expander=priority", "--leader-elect=false", "--write-status-configmap=false")
	priorities.RBAC = &everything.rights
	x.launch(priorities)
	x.missesNoRight()
	x.davit.Stop()

	dry := x.submit(render("--set=image=davit,dryRun=true,clusterName=" + x.Cloud.Cluster().Name))
	l := x.controller(dry.args...)
	l.RBAC = &dry.rights
	x.launch(l)
	x.missesNoRight()
}

func TestDryRunWritesNothingAndSaysWhatItWouldDo(t *testing.T) {
	x := newTrial(t, cloud.RoleFull)
	x.lightNode(rig.Service{}, 1)
	x.start("--dry-run")
	x.eventually(func() error { return count("removals", x.logLines("davit would remove"), 1) })
	x.awaitRefused(x.deploy(rig.Service{Name: "big", CPU: "1900m"}))
	x.eventually(func() error { return count("launches", x.logLines("davit would launch"), 1) })
	x.davit.Stop()
	writes, err := x.Writes()
	x.must(errors.Join(err, count("writes to Kubernetes", writes, 0), count("writes to AWS", x.awsWrites(), 0)))
	x.must(count("totals", x.logLines(`davit="1 launched, 1 removed, 1 evictions`, `actual="0 launched, 0 removed`), 1))
}
