package cluster

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
)

// world is a cluster joined to a group of m5.large over three zones, seen through a store and a writer.
type world struct {
	*testing.T
	*Cluster
	cloud  *cloud.Cloud
	clock  *clocktesting.FakePassiveClock
	store  *kube.Store
	writer *kube.Writer
	seen   map[EventKind]int
}

func newWorld(t *testing.T, nodes int, config Config) *world {
	w := &world{T: t, clock: clocktesting.NewFakePassiveClock(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)), seen: map[EventKind]int{}}
	config.Clock, config.OnEvent = w.clock, func(e Event) { w.seen[e.Kind]++ }
	w.Cluster = New(config)
	var err error
	w.cloud, err = cloud.New(cloud.Config{Clock: w.clock, OnEvent: w.InstanceChanged, Groups: []cloud.GroupSpec{{Name: "main", Size: nodes, Max: 10}}})
	w.must(err)
	for _, in := range w.cloud.Instances() {
		w.AddInstance(in)
	}
	w.restart()
	return w
}

func (w *world) restart() {
	settings := model.DefaultSettings()
	w.store = kube.NewStore(&settings, w.clock)
	w.writer = kube.NewWriter(w.Cluster, w.store, &settings)
	w.Watch(w.store)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) pass(d time.Duration) {
	for end := w.clock.Now().Add(d); w.clock.Now().Before(end); {
		next := end
		for _, due := range []func() (time.Time, bool){w.NextDue, w.cloud.NextDue} {
			if at, ok := due(); ok && at.Before(next) {
				next = at
			}
		}
		w.clock.SetTime(next)
		w.cloud.Advance()
		w.Advance()
	}
}

func (w *world) apply(fields, cpu, spec string) {
	w.Helper()
	var workload Workload
	w.must(yaml.UnmarshalStrict(fmt.Appendf(nil, "{%s, template: {spec: {containers: [{name: main, resources: {requests: {cpu: %s}}}], %s}}}", fields, cpu, spec), &workload))
	w.must(w.Apply(workload))
}

// expect takes a pod's state as a letter: pending, bound, running or stopping.
func (w *world) expect(workload, want string) {
	w.Helper()
	var got strings.Builder
	for _, p := range w.Pods(workload) {
		switch {
		case p.Stopping():
			got.WriteByte('s')
		case p.Running:
			got.WriteByte('r')
		case p.Pending():
			got.WriteByte('p')
		default:
			got.WriteByte('b')
		}
	}
	w.equal(workload, got.String(), want)
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if got != want {
		w.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (w *world) modelPods(node int) []*model.Pod { return w.store.Cluster().Nodes[node].Pods }

func TestARefusedPodRunsOnceANodeHasBooted(t *testing.T) {
	w := newWorld(t, 1, Config{})
	w.apply("name: logs, kind: DaemonSet", "100m", "")
	w.apply("name: web, replicas: 2", "1500m", "")
	w.pass(5 * time.Second)
	w.expect("web", "rp")
	w.equal("refusals", w.store.Demand(), kube.Demand{Arrivals: 2, Refusals: 1})
	w.must(w.cloud.SetDesired("main", 2))
	w.pass(40 * time.Second)
	w.equal("registered", len(w.store.Cluster().Nodes), 2)
	w.expect("web", "rp")
	w.pass(10 * time.Second)
	w.expect("web", "rr")
	w.expect("logs", "rr")
	_, busy := w.NextDue()
	w.equal("work left in a steady cluster", busy, false)
}

func TestEvictionsKeepToTheBudget(t *testing.T) {
	w := newWorld(t, 1, Config{})
	w.apply("name: web, replicas: 3, stopAfter: 10s, startAfter: 20s, budget: {maxUnavailable: 1}", "100m", "")
	w.pass(time.Minute)
	pods := w.modelPods(0)
	w.must(w.writer.Evict(t.Context(), pods[0], 0))
	w.pass(time.Second)
	w.expect("web", "srrb")
	w.equal("allowed", w.store.Cluster().Budgets[0].Allowed, 0)
	w.equal("refused", errors.Is(w.writer.Evict(t.Context(), pods[1], 0), kube.ErrBudget), true)
	w.pass(20 * time.Second)
	w.must(w.writer.Evict(t.Context(), pods[1], time.Second))
	w.pass(2 * time.Second)
	w.expect("web", "rrb")
	w.equal("evictions", w.seen[PodEvicted], 2)
}

func TestAKilledInstanceTakesItsPods(t *testing.T) {
	w := newWorld(t, 1, Config{})
	w.apply("name: web, replicas: 2", "100m", "")
	w.apply("name: bare, kind: Pod, replicas: 1", "100m", "")
	w.pass(time.Minute)
	w.must(w.cloud.Kill(w.cloud.Instances()[0].ID))
	w.pass(3 * time.Minute)
	w.equal("killed", w.seen[PodKilled], 3)
	w.equal("nodes", len(w.store.Cluster().Nodes), 1)
	w.expect("web", "rr")
	w.expect("bare", "")
}

func TestAHungNodeHoldsItsPodsUntilItRecovers(t *testing.T) {
	w := newWorld(t, 1, Config{})
	w.apply("name: web, replicas: 1", "100m", "")
	w.pass(time.Minute)
	w.must(w.HangNode(w.Nodes()[0].Name))
	w.pass(10 * time.Minute)
	w.equal("ready", w.store.Cluster().Nodes[0].Ready, false)
	w.expect("web", "sp")
	w.must(w.RecoverNode(w.Nodes()[0].Name))
	w.pass(time.Minute)
	w.expect("web", "r")
}

func TestRolloutsEndAndJobsFinish(t *testing.T) {
	w := newWorld(t, 3, Config{})
	for _, cpu := range []string{"100m", "200m"} {
		w.apply("name: web, replicas: 8", cpu, "")
		w.apply("name: db, kind: StatefulSet, replicas: 3", cpu, "")
		w.pass(time.Second)
		w.equal("rolling", !w.store.Cluster().Workloads["ReplicaSet/default/web-v1"].RolloutProgress.IsZero(), cpu == "200m")
		w.pass(time.Minute)
	}
	w.apply("name: batch, kind: Job, replicas: 2, runFor: 30s", "100m", "")
	w.pass(time.Minute)
	w.expect("web", "rrrrrrrr")
	w.expect("db", "rrr")
	w.expect("batch", "")
	w.equal("replaced", w.seen[PodDeleted], 11)
}

func TestAVolumeKeepsItsPodInItsZone(t *testing.T) {
	w := newWorld(t, 3, Config{})
	w.apply("name: db, kind: StatefulSet, replicas: 1, volume: {}", "100m", "")
	w.pass(time.Minute)
	node := w.store.Cluster().Nodes[0]
	w.equal("attached", node.AttachedVolumes, 1)
	w.must(w.writer.BeginDrain(t.Context(), node.Name, model.Drain{Instance: node.Instance}))
	w.must(w.writer.Evict(t.Context(), node.Pods[0], 0))
	w.pass(time.Minute)
	w.expect("db", "p")
	w.equal("attached", w.store.Cluster().Nodes[0].AttachedVolumes, 0)
	w.must(w.writer.UndoDrain(t.Context(), node.Name))
	w.pass(time.Minute)
	w.expect("db", "r")
}

func TestDevicesAreHeldAndFreed(t *testing.T) {
	w := newWorld(t, 1, Config{Devices: map[string]int{"main": 3}})
	w.apply("name: first, replicas: 1, devices: 2", "100m", "")
	w.apply("name: second, replicas: 2, devices: 1", "100m", "")
	w.pass(time.Minute)
	w.expect("second", "rp")
	w.must(w.Remove("first"))
	w.pass(time.Minute)
	w.expect("second", "rr")
}

func TestSchedulerHeedsPrioritiesTaintsAndNominations(t *testing.T) {
	w := newWorld(t, 2, Config{})
	nodes := w.store.Cluster().Nodes
	w.must(w.writer.SoftTaint(t.Context(), nodes[0].Name, w.clock.Now()))
	w.apply("name: filler, replicas: 2", "900m", "priority: -20")
	w.pass(time.Minute)
	w.equal("pods on the softly tainted node", len(w.modelPods(0)), 0)
	w.apply("name: small, replicas: 1", "10m", "")
	w.apply("name: large, replicas: 2", "1500m", "")
	w.must(w.writer.Nominate(t.Context(), w.store.Cluster().Pending[2], nodes[0].Name, w.clock.Now()))
	w.pass(time.Minute)
	w.equal("the nominee's node", w.Pods("small")[0].Object.Spec.NodeName, string(nodes[0].Name))
	w.expect("large", "rr")
	w.expect("filler", "pp")
}

func TestFaults(t *testing.T) {
	w := newWorld(t, 1, Config{Timing: Timing{WatchLag: cloud.Duration(time.Second)}})
	name := w.Nodes()[0].Name
	stale, err := w.GetNode(t.Context(), name)
	w.must(err)
	w.must(w.EditNode(name, func(n *corev1.Node) { n.Spec.Unschedulable = true }))
	_, err = w.UpdateNode(t.Context(), stale)
	w.equal("conflict", apierrors.IsConflict(err), true)
	w.equal("seen before the lag", w.store.Cluster().Nodes[0].Unschedulable, false)
	w.BreakWatch(true)
	w.pass(time.Minute)
	w.equal("stale and behind", w.store.Cluster().Stale && !w.store.Cluster().Nodes[0].Unschedulable, true)
	w.ClearFaults()
	w.equal("caught up", !w.store.Cluster().Stale && w.store.Cluster().Nodes[0].Unschedulable, true)

	w.must(w.AddFault(Fault{Kind: LostReply, Call: UpdateNode, Count: 1}))
	w.equal("reply lost", w.writer.SoftTaint(t.Context(), model.NodeName(name), w.clock.Now()) != nil, true)
	w.equal("taints", len(w.Node(name).Spec.Taints), 1)
	w.must(w.writer.SoftTaint(t.Context(), model.NodeName(name), time.Time{}))

	w.must(w.Deny(UpdateNode, "watch poddisruptionbudgets"))
	w.apply("name: web, replicas: 1, budget: {minAvailable: 1}", "100m", "")
	w.restart()
	w.equal("blind", w.store.Cluster().Blind["poddisruptionbudgets"] && len(w.store.Cluster().Budgets) == 0, true)
	w.equal("forbidden", errors.Is(w.writer.SoftTaint(t.Context(), model.NodeName(name), w.clock.Now()), kube.ErrForbidden), true)
}
