package assemble

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

var now = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

// world is a group of m5.large over the zones a and b, of at most 10, whose instances i-0, i-1… are Ready nodes.
type world struct {
	model.Sources
	settings model.Settings
	group    *model.GroupFacts
}

func newWorld(nodes int) *world {
	w := &world{settings: model.DefaultSettings(), group: &model.GroupFacts{
		Name: "main", ARN: "arn", ReadAt: now, Max: 10, Desired: nodes, Zones: []model.Zone{"a", "b"}, Market: model.OnDemand,
		Named: &model.Bounds{Max: 100}, Choices: []model.TypeChoice{{Type: "m5.large", Weight: 1}}, Template: model.Template{ID: "lt:1"},
	}}
	w.Sources = model.Sources{Cluster: &model.Cluster{}, Inventory: &model.Inventory{Groups: []*model.GroupFacts{w.group}}, State: model.NewState()}
	size := model.Resources{MilliCPU: 1930, Memory: 7 << 30, Pods: 29}
	for i := range nodes {
		in := w.addInstance(time.Hour)
		w.Cluster.Nodes = append(w.Cluster.Nodes, &model.Node{
			Name: model.NodeName(fmt.Sprintf("n%04d", i)), Kind: model.KindEC2, Instance: in.ID, Ready: true, Created: in.Launched, Capacity: size, Allocatable: size,
		})
	}
	return w
}

func (w *world) addInstance(age time.Duration) model.Instance {
	i := len(w.group.Instances)
	in := model.Instance{
		ID: model.InstanceID(fmt.Sprint("i-", i)), Zone: w.group.Zones[i%2], Type: "m5.large", Weight: 1,
		Lifecycle: "InService", Template: "lt:1", Launched: now.Add(-age),
	}
	w.group.Instances = append(w.group.Instances, in)
	return in
}

func (w *world) snapshot() *model.Snapshot {
	s, _ := Snapshot(w.Sources, &w.settings, now)
	return s
}

func (w *world) remember() { Remember(w.snapshot(), &w.settings) }

func TestPhasesSizeAndRoom(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*world)
		want   string
	}{
		"at rest":      {func(*world) {}, "ready ready, size 2, room 8"},
		"an open slot": {func(w *world) { w.State.Slots = []*model.Slot{{ID: 1, Group: "main", Zone: "a", Opened: now}} }, "coming ready ready, size 3, room 7"},
		"a slot whose instance is listed": {func(w *world) {
			w.State.Slots = []*model.Slot{{ID: 1, Group: "main", Zone: "a", Opened: now, Instance: w.addInstance(0).ID}}
		}, "coming ready ready, size 3, room 7"},
		"someone else's launch": {func(w *world) { w.addInstance(time.Minute) }, "coming ready ready, size 3, room 7"},
		"never joined": {func(w *world) {
			w.State.Absent[w.addInstance(time.Hour).ID] = &model.Absence{Since: now.Add(-time.Hour)}
		}, "unjoined ready ready, size 3, room 7"},
		"a read from before a write": {func(w *world) { *w.State.Group("main") = model.GroupState{Written: 6, WrittenAt: now} }, "ready ready, size 2, room 4"},
		"a read long after a write": {func(w *world) {
			*w.State.Group("main") = model.GroupState{Written: 6, WrittenAt: now.Add(-time.Minute)}
		}, "ready ready, size 2, room 8"},
		"being ended":        {func(w *world) { w.State.Endings["i-0"] = &model.Ending{Group: "main"} }, "leaving ready, size 1, room 8"},
		"ended by its group": {func(w *world) { w.group.Instances[0].Lifecycle, w.group.Desired = "Terminating:Wait", 1 }, "leaving:ended-by-aws ready, size 1, room 9"},
		"interrupted": {func(w *world) {
			w.Cluster.Nodes[1].Taints = []corev1.Taint{{Key: "aws-node-termination-handler/spot-itn"}}
		}, "ready leaving:interrupted, size 1, room 8"},
		"gone from its group": {func(w *world) {
			w.remember()
			w.group.Instances, w.group.Desired, w.Cluster.Nodes[1].Ready = w.group.Instances[:1], 1, false
		}, "ready leaving, size 1, room 9"},
		"in Standby": {func(w *world) { w.group.Instances[1].Lifecycle, w.group.Desired = "Standby", 1 }, "ready ready, size 1, room 9"},
		"warmed": {func(w *world) {
			w.group.WarmPool, w.group.Instances[1].Lifecycle, w.group.Desired = true, "Warmed:Running", 1
		}, "ready unready, size 1, room 9"},
		"weighted":     {func(w *world) { w.group.Instances[1].Weight, w.group.Desired = 4, 5 }, "ready ready, size 5, room 5"},
		"over --nodes": {func(w *world) { w.group.Named.Max = 1 }, "ready ready, size 2, room 0"},
	} {
		w := newWorld(2)
		test.change(w)
		s := w.snapshot()
		var phases []string
		for _, n := range s.Nodes {
			phases = append(phases, strings.TrimSuffix(fmt.Sprintf("%s:%s", n.Phase, n.Doom), ":"))
		}
		if got := fmt.Sprintf("%s, size %d, room %d", strings.Join(phases, " "), s.Groups[0].Size, s.Groups[0].Room); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestWhatAGroupMayDo(t *testing.T) {
	deny := func(actions ...model.Action) func(*world) {
		return func(w *world) {
			for _, action := range actions {
				w.State.Denials = append(w.State.Denials, model.Denial{Action: action})
			}
		}
	}
	for name, test := range map[string]struct {
		change func(*world)
		want   string
	}{
		"anything":                    {func(*world) {}, "direct suspend"},
		"Cluster Autoscaler's policy": {deny(model.ActionLaunch, model.ActionSuspend), ""},
		"no way to launch":            {deny(model.ActionLaunch, model.ActionSetDesired), "suspend grow:WriteDenied"},
		"an EKS update":               {func(w *world) { w.group.Nodegroup = &model.Nodegroup{Status: "UPDATING"} }, "direct shrink:GroupUpdating"},
		"paused":                      {func(w *world) { w.Cluster.Pauses = []model.Pause{{}} }, "direct suspend shrink:Paused"},
		"a zone sold out": {func(w *world) {
			w.State.Backoffs = []*model.Backoff{{Scope: model.Scope{Type: "m5.large", Zone: "b"}, Until: now.Add(time.Minute)}, {Until: now}}
		}, "direct suspend blocked:b"},
		"demand unfilled": {func(w *world) { w.group.WarmPool, w.State.Group("main").Unfilled = true, 1 }, "suspend blocked:a blocked:b"},
	} {
		w := newWorld(2)
		test.change(w)
		g := w.snapshot().Groups[0]
		words := []string{map[bool]string{true: "direct"}[g.Direct], map[bool]string{true: "suspend"}[g.MaySuspend]}
		if g.NoGrowth != nil {
			words = append(words, "grow:"+string(g.NoGrowth.Code))
		}
		if g.NoShrink != nil {
			words = append(words, "shrink:"+string(g.NoShrink.Code))
		}
		for _, o := range g.Offerings {
			if o.Blocked != nil {
				words = append(words, "blocked:"+string(o.Zone))
			}
		}
		if got := strings.Join(strings.Fields(strings.Join(words, " ")), " "); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestOutage(t *testing.T) {
	for _, test := range []struct {
		nodes, unready, vanished int
		want                     bool
	}{{4, 3, 0, false}, {8, 4, 0, true}, {10, 4, 0, false}, {3, 0, 1, false}, {3, 0, 2, true}, {100, 0, 4, true}} {
		w := newWorld(test.nodes)
		w.remember()
		w.Cluster.Nodes = w.Cluster.Nodes[test.vanished:]
		for _, n := range w.Cluster.Nodes[:test.unready] {
			n.Ready = false
		}
		s := w.snapshot()
		reported := slices.ContainsFunc(s.Findings, func(f model.Finding) bool { return f.Code == CodeOutage })
		if (s.Outage != nil) != test.want || reported != test.want {
			t.Errorf("%+v: the outage is %v", test, s.Outage)
		}
	}
}

func TestSourcesAreUntouchedAndStateSettles(t *testing.T) {
	w := newWorld(3)
	w.addInstance(time.Minute)
	w.Cluster.Nodes[0].Ready, w.Cluster.Nodes[0].Created = false, now
	picture := func(of any) string {
		encoded, err := json.Marshal(of)
		if err != nil {
			t.Fatal(err)
		}
		return string(encoded)
	}
	before := picture(w.Sources)
	if w.snapshot(); picture(w.Sources) != before {
		t.Error("a snapshot changed its sources")
	}
	w.remember()
	state := picture(w.State)
	if w.remember(); picture(w.State) != state || len(w.State.Shapes) != 1 {
		t.Errorf("the state goes from %s to %s", state, picture(w.State))
	}
}

// BenchmarkPass measures what the controller does before every plan.
func BenchmarkPass(b *testing.B) {
	for _, nodes := range []int{1000, 10000} {
		b.Run(fmt.Sprint(nodes, "-nodes"), func(b *testing.B) {
			w := newWorld(nodes)
			for b.Loop() {
				w.remember()
			}
			if size := w.snapshot().Groups[0].Size; size != nodes {
				b.Fatalf("the size is %d", size)
			}
		})
	}
}
