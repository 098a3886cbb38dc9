package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

// The commands get no flag of the controller's: they find its settings and its back-offs in the cluster.
func TestCommandsAnswerAlikeLiveAndFromASnapshot(t *testing.T) {
	x := newTrial(t, cloud.RoleFull)
	x.group(cloud.GroupSpec{Name: "small", Type: "m5.large"})
	soldOut := x.group(cloud.GroupSpec{Name: "big", Type: "r5.xlarge"}).Spec.Name
	x.must(x.Cloud.AddShortage(cloud.Shortage{Group: soldOut}))
	x.start()
	s := x.deploy(rig.Service{Memory: "7300Mi", Edit: func(spec *corev1.PodSpec) {
		spec.Containers[0].Env = []corev1.EnvVar{{Name: "PASSWORD", Value: "hunter2"}}
	}})
	x.awaitRefused(s)
	pod, file := "pod/"+x.Pods(s.Name)[0].Name, filepath.Join(t.TempDir(), "cluster.json")
	says := func(wantCode int, want []string, args ...string) error {
		output, code, err := x.Command(x.Context(), x.command(args...))
		x.must(err)
		missing := rig.Where(want, func(phrase string) bool { return !strings.Contains(output, phrase) })
		return expect(code == wantCode && len(missing) == 0, "davit %q ended with %d and lacks %q:\n%s", args, code, missing, output)
	}
	reasons := []string{"needs 7300Mi memory, m5.large leaves", "no on-demand capacity for r5.xlarge", "tried again in"}
	x.eventually(func() error { return says(0, reasons, "explain", pod) })
	x.must(says(0, []string{"saved"}, "snapshot", file))
	for _, source := range [][]string{nil, {"--snapshot", file}} {
		x.must(says(0, reasons, append([]string{"explain", pod}, source...)...))
		x.must(says(0, []string{soldOut, "Pending pods"}, append([]string{"status"}, source...)...))
		x.must(says(3, []string{"Does not fit"}, append([]string{"plan"}, source...)...))
	}
	saved, err := os.ReadFile(file)
	x.must(err)
	for _, secret := range []string{"hunter2", "PASSWORD", "NodeConfig", "BEGIN CERTIFICATE"} {
		x.must(expect(!strings.Contains(string(saved), secret), "the snapshot holds %q", secret))
	}
}
