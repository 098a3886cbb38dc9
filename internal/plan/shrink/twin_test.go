package shrink

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

// drawWorld fills two groups at random. Without spreads, a node that refuses a pod goes on refusing it.
func drawWorld(t *rapid.T, spreads bool) *world {
	w := newWorld()
	groups := []*model.Group{w.group("g", 4, "a", "b", "c"), w.group("h", 8, "a", "b")}
	for _, g := range groups {
		g.Min, g.Rebalancing, g.MaySuspend = rapid.IntRange(0, 3).Draw(t, "min"), rapid.Bool().Draw(t, "rebalancing"), rapid.Bool().Draw(t, "suspend")
	}
	var services []*service
	for i := range 6 {
		s := w.service(fmt.Sprint("s", i), 100*rapid.Int64Range(1, 12).Draw(t, "cpu"))
		s.Class.Requests.Memory = rapid.Int64Range(1, 4).Draw(t, "memory") << 30
		switch rule := rapid.IntRange(0, 5).Draw(t, "rule"); {
		case rule == 1:
			s.onePerHost()
		case rule == 2:
			s.Class.NodeSelector = map[string]string{"group": "g"}
		case rule == 3 && spreads:
			s.spread(corev1.LabelTopologyZone, corev1.DoNotSchedule)
		}
		services = append(services, s)
	}
	for i := range rapid.IntRange(2, 24).Draw(t, "nodes") {
		g := rapid.SampledFrom(groups).Draw(t, "group")
		var pods []*model.Pod
		for _, s := range rapid.SliceOfNDistinct(rapid.SampledFrom(services), 0, 3, func(s *service) string { return s.Name }).Draw(t, "pods") {
			pods = append(pods, s.pod())
		}
		w.node(g, model.NodeName(fmt.Sprintf("%s%02d", rapid.SampledFrom(g.Facts.Zones).Draw(t, "zone"), i)), pods...).UnneededSince = time.Time{}
	}
	w.settle()
	return w
}

// TestRoomIsFirstFit compares the shelves and their cursors, through moves and undos, with a look at every node.
func TestRoomIsFirstFit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spreads := rapid.Bool().Draw(t, "spreads")
		c := fit.FromSnapshot(&drawWorld(t, spreads).Snapshot, new(model.DefaultSettings()))
		split := rapid.IntRange(0, len(c.Nodes())).Draw(t, "split")
		r := newRoom(c, c.Nodes()[:split], c.Nodes()[split:])
		for _, n := range rapid.Permutation(c.Nodes()).Draw(t, "order") {
			mark, pods := r.mark(), n.Pods()
			r.remove(n)
			seated := true
			for _, pod := range pods {
				m := move{pod: pod, kind: c.KindOf(pod), from: n}
				row := slices.Concat(r.staying.nodes, r.spare.nodes)
				first := slices.IndexFunc(row, func(to *fit.Node) bool { return c.Fits(m.kind, to) })
				stays := first >= 0 && r.stays(row[first])
				found := r.find(m.kind, n)
				if (found != nil) != (first >= 0) || (found != nil && (r.stays(found) != stays || (settles(m.kind) && found != row[first]))) {
					t.Fatalf("%s goes to %v, but the first fit is number %d", pod.Name, found, first)
				}
				seated = r.seat(&m, false) && seated
			}
			if !seated || rapid.Bool().Draw(t, "undo") {
				r.undo(mark)
			}
		}
	})
}

// TestUnneededNodesCanGoTogether checks the pass from outside, by arithmetic alone.
func TestUnneededNodesCanGoTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, false)
		w.settings.ScaleDown.MaxDrains = rapid.IntRange(1, 10).Draw(t, "drains")
		for _, g := range w.Groups {
			g.ScaleDown.UnneededTime = 0
		}
		grower, plan := w.serve()
		Pass(&w.Snapshot, &w.settings, grower, plan)
		seated := 0
		for _, n := range w.Nodes {
			if !slices.Contains(plan.Unneeded, n.Name) {
				pods := grower.Cluster().Node(n.Name).Pods()
				checkSeats(t, n, pods)
				seated += len(pods)
			}
		}
		if seated != w.pods {
			t.Fatalf("the nodes that stay hold %d of %d pods", seated, w.pods)
		}
		checkRemovals(t, w, plan)
		if len(plan.Stays)+len(plan.Removals) != len(w.Nodes) || slices.ContainsFunc(plan.Stays, func(s model.Stay) bool { return len(s.Reasons) == 0 }) {
			t.Fatalf("a node is not explained: %s", summary(plan))
		}
	})
}

func checkSeats(t *rapid.T, n *model.Node, pods []*model.Pod) {
	var used model.Resources
	for i, pod := range pods {
		used = used.Add(pod.Class.Requests)
		twice := slices.ContainsFunc(pods[:i], func(other *model.Pod) bool { return other.Class == pod.Class })
		misplaced := pod.Class.NodeSelector != nil && n.Group != "g"
		if pod.Node != n.Name && (misplaced || (twice && pod.Class.Affinity != nil) || !n.Allocatable.Covers(used)) {
			t.Fatalf("%s does not fit on %s", pod.Name, n.Name)
		}
	}
}

func checkRemovals(t *rapid.T, w *world, plan *model.Plan) {
	for _, g := range w.Groups {
		size, zones, suspended := g.Size, maps.Clone(g.Zones), false
		for _, r := range plan.Removals {
			n := w.Node(r.Node)
			if n.Group != g.Name {
				continue
			}
			suspended = suspended || r.Suspend
			if size--; size < g.Min || (r.Suspend && !g.MaySuspend) || (g.Rebalancing && !suspended && !zones.MayRemove(n.Zone)) {
				t.Fatalf("removing %s breaks the minimum or the balance of %s: %s", n.Name, g.Name, summary(plan))
			}
			zones[n.Zone]--
		}
	}
}

// TestUnneededNodesKeepTheirTimers plans a still cluster again and again, with the timers that each plan starts.
func TestUnneededNodesKeepTheirTimers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t, rapid.Bool().Draw(t, "spreads"))
		var before []model.NodeName
		for range 4 {
			plan := w.plan()
			for _, name := range before {
				if !slices.Contains(plan.Unneeded, name) {
					t.Fatalf("%s of %v is needed again: %s", name, before, summary(plan))
				}
			}
			for _, name := range plan.Unneeded {
				if n := w.Node(name); n.UnneededSince.IsZero() {
					n.UnneededSince = w.At
				}
			}
			before, w.At = plan.Unneeded, w.At.Add(time.Second)
		}
	})
}
