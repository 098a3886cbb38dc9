package e2e

import (
	"errors"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

func TestNodesLeaveWithoutHarm(t *testing.T) {
	underEachRole(t, func(x *trial) {
		x.role.Allow = []string{"sqs:ReceiveMessage", "sqs:DeleteMessage"}
		x.must(x.Cloud.SetRole(x.role))
		x.variant("taint-race", sparesAPodThatJustLanded)
		x.variant("budget-of-one", evictsInTurn)
		x.variant("budget-of-none", keepsANodeUnderAClosedBudget)
		x.variant("daemons-last", evictsDaemonsLast)
		x.variant("spot-warning", replacesAWarnedNode)
		x.variant("repair", replacesADeadNode)
		x.variant("retire", retiresAMarkedNode)
		x.start("--node-delete-delay-after-taint=5s", "--interruption-queue="+x.Cloud.QueueURL())
	})
}

func (x *trial) awaitDraining(in cloud.Instance) {
	x.Helper()
	x.eventually(func() error { return expect(x.draining(in), "%s is not being drained", in.DNSName) })
}

func (x *trial) undisturbed(s rig.Service) error {
	return errors.Join(count("evicted pods", x.Evicted(s.Name), 0), x.endings(0))
}

func sparesAPodThatJustLanded(x *trial) {
	in := x.group(cloud.GroupSpec{Size: 1}).Instances[0]
	s := x.place(rig.Service{Name: "early", CPU: "1500m"}, in)
	x.awaitStart()
	x.must(x.Scale(x.Context(), s.Name, 0))
	x.awaitDraining(in)
	late := x.service(rig.Service{Annotations: doNotEvict})
	_, err := x.BindPod(x.Context(), late, in.DNSName)
	x.must(err)
	x.eventually(func() error { return x.settled(1) })
	x.throughout(10*time.Second, func() error { return x.undisturbed(late) })
}

func evictsInTurn(x *trial) {
	s, in := x.lightNode(rig.Service{GraceSeconds: 4}, 2)
	x.must(x.Budget(x.Context(), s, 1))
	x.awaitStart()
	x.awaitMoved(s, in)
	evicted, pods := x.Evicted(s.Name), x.Pods(s.Name)
	x.must(errors.Join(count("evicted pods", evicted, 2), count("pods in all", pods, 4)))
	second := slices.MaxFunc(evicted, func(a, b rig.Pod) int { return a.Stopping.Compare(b.Stopping) })
	x.must(expect(pods[2].Running.Before(second.Stopping), "the second pod was evicted before the first was replaced"))
}

func keepsANodeUnderAClosedBudget(x *trial) {
	s, _ := x.lightNode(rig.Service{}, 1)
	x.must(x.Budget(x.Context(), s, 0))
	x.awaitStart()
	x.throughout(15*time.Second, func() error { return errors.Join(x.undisturbed(s), x.settled(2)) })
}

func evictsDaemonsLast(x *trial) {
	s, in := x.lightNode(rig.Service{GraceSeconds: 5}, 1)
	daemon := x.service(rig.Service{Name: "logs", Replicas: 2})
	x.must(x.DeployDaemon(x.Context(), daemon))
	x.awaitServing(daemon)
	x.awaitStart()
	x.awaitMoved(s, in)
	workload, daemons := x.Evicted(s.Name), x.Evicted(daemon.Name)
	x.must(errors.Join(count("evicted pods", workload, 1), count("evicted DaemonSet pods", daemons, 1)))
	x.must(expect(daemons[0].Stopping.After(workload[0].Gone), "the DaemonSet's pod was evicted while the workload was still stopping"))
	x.must(expect(daemons[0].Gone.Before(x.StoppedAt(in.DNSName)), "the instance ended while the DaemonSet's pod was still stopping"))
}

func replacesAWarnedNode(x *trial) {
	in := x.group(cloud.GroupSpec{Spot: true, Size: 1}).Instances[0]
	s := x.place(rig.Service{CPU: "1500m"}, in)
	x.awaitStart()
	x.Cloud.SendMessage("not an event")
	for range 2 {
		x.must(x.Cloud.InterruptSpot(in.ID))
	}
	x.awaitMoved(s, in)
	x.throughout(5*time.Second, func() error { return errors.Join(x.launches(1), x.settled(1)) })
}

func replacesADeadNode(x *trial) {
	nodes := x.group(cloud.GroupSpec{Min: 3, Max: 3}).Instances
	x.awaitStart()
	x.must(x.HangNode(x.Context(), nodes[0].DNSName))
	x.eventually(func() error { return errors.Join(x.launches(1), x.endings(1), x.settled(3)) })
	x.must(expect(x.Ended(x.groups...)[0].ID == nodes[0].ID, "a working node was ended"))
}

func retiresAMarkedNode(x *trial) {
	in := x.group(cloud.GroupSpec{Min: 1}).Instances[0]
	s := x.place(rig.Service{CPU: "1500m"}, in)
	x.awaitStart()
	mark := []byte(`{"metadata":{"annotations":{"davit/retire":"true"}}}`)
	_, err := x.Client.CoreV1().Nodes().Patch(x.Context(), in.DNSName, types.MergePatchType, mark, metav1.PatchOptions{})
	x.must(err)
	x.awaitReplaced(s, in)
}

// awaitReplaced checks that one new node takes over, and that it was Ready first: the scheduler never refused the moved pod.
func (x *trial) awaitReplaced(s rig.Service, old cloud.Instance) {
	x.Helper()
	x.awaitMoved(s, old)
	x.must(expect(x.Serving(s.Name)[0].Refused.IsZero(), "the pod was evicted before its new node was Ready"))
	x.throughout(5*time.Second, func() error { return errors.Join(x.launches(1), x.settled(1)) })
}

func TestReplacesWithCheaperOnlyWhenAsked(t *testing.T) {
	underEachRole(t, func(x *trial) {
		dear := x.group(cloud.GroupSpec{Name: "dear", Type: "m5.4xlarge", Size: 1}).Instances[0]
		x.group(cloud.GroupSpec{Name: "cheap"})
		s := x.place(rig.Service{CPU: "500m"}, dear)
		x.start(alone)
		x.throughout(8*time.Second, func() error { return errors.Join(x.undisturbed(s), x.launches(0)) })
		x.davit.Stop()
		x.start(alone, "--replace-with-cheaper")
		x.awaitReplaced(s, dear)
	})
}

func TestPauseStopsADrainAndSurvivesARestart(t *testing.T) {
	x := newTrial(t, cloud.RoleCA)
	cli := func(args ...string) {
		output, code, err := x.Command(x.Context(), x.command(args...))
		x.must(errors.Join(err, expect(code == 0, "%v ended with code %d:\n%s", args, code, output)))
	}
	s, in := x.lightNode(rig.Service{}, 1)
	x.start(alone, "--node-delete-delay-after-taint=1m")
	x.awaitDraining(in)
	cli("pause", "scale-down", "--for", "2h")
	x.eventually(func() error { return x.settled(2) })
	x.davit.Stop()
	x.start(alone)
	x.throughout(10*time.Second, func() error { return errors.Join(x.undisturbed(s), x.settled(2)) })
	paused, err := x.davit.Metric("davit_paused")
	x.must(errors.Join(err, expect(paused > 0, "the metric does not show the pause")))
	cli("resume")
	x.awaitMoved(s, in)
}
