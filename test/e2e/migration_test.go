package e2e

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

func TestRunsUnderTheRBACOf(t *testing.T) {
	t.Parallel()
	for name, rights := range map[string]rig.RBAC{"old-ca-chart": rig.OldChartRBAC(), "new-ca-chart": rig.NewChartRBAC()} {
		t.Run(name, func(t *testing.T) { growsAndShrinksWith(newTrial(t, cloud.RoleCA), rights) })
	}
}

func growsAndShrinksWith(x *trial, rights rig.RBAC, flags ...string) {
	s, in := x.lightNode(rig.Service{}, 1)
	l := x.controller(flags...)
	l.RBAC = &rights
	x.launch(l)
	x.awaitMoved(s, in)
	x.awaitServing(x.deploy(rig.Service{Name: "big", CPU: "1900m"}))
	x.must(expect(x.health() == "Healthy", "the status is not Healthy"))
	writes, err := x.Writes()
	x.must(err)
	forbidden := rig.Where(writes, func(w rig.Write) bool { return w.Reply.Code == http.StatusForbidden })
	x.must(expect(len(forbidden) == 0, "forbidden writes: %+v", forbidden))
	x.must(expect(len(x.logLines("volumeattachments")) <= 1, "a denied watch is reported again and again"))
}

func TestRunsTheCommandLineOfCAsChart(t *testing.T) {
	x := newTrial(t, cloud.RoleCA)
	x.group(cloud.GroupSpec{Managed: true})
	l := x.command("--cloud-provider=aws", "--namespace=kube-system",
		"--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/prod",
		"--balance-similar-node-groups=true", "--expander=least-waste", "--logtostderr=true",
		"--skip-nodes-with-local-storage=false", "--skip-nodes-with-system-pods=false", "--stderrthreshold=info", "--v=4")
	link := filepath.Join(x.Dir, "cluster-autoscaler")
	x.must(os.Symlink(l.Binary, link))
	l.Binary, l.CloudConfig = link, true
	x.launch(l)
	x.awaitEvent(x.growsFromZero(), "TriggeredScaleUp", "pod triggered scale-up", "0->1")
	x.must(expect(x.health() == "Healthy", "the status is not Healthy"))
	code, _, err := x.davit.Get("/health-check")
	x.must(errors.Join(err, expect(code == http.StatusOK, "/health-check answers %d", code)))
	added, err := x.davit.Metric("cluster_autoscaler_scaled_up_nodes_total")
	x.must(errors.Join(err, expect(added == 1, "the metric counts %v new nodes, want 1", added)))
}

func TestRunsUnderCAsMinimalPolicy(t *testing.T) {
	x := newTrial(t, cloud.RoleCAMinimal)
	g := x.group(cloud.GroupSpec{Size: 1})
	x.occupy(g.Instances...)
	x.start("--nodes=1:5:" + g.ASGName)
	x.must(x.Scale(x.Context(), x.growsFromZero().Name, 0))
	x.eventually(func() error { return x.settled(1) })
}
