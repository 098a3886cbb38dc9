package grow_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
	"github.com/davit-autoscaler/davit/internal/workload"
)

// world is a snapshot and settings that a test edits before it plans.
type world struct {
	*testing.T
	*model.Snapshot
	settings model.Settings
}

func newWorld(t *testing.T, groups []workload.Group, pending ...workload.Service) *world {
	return worldOf(t, &workload.Workload{Groups: groups, Pending: pending})
}

func worldOf(t *testing.T, w *workload.Workload) *world {
	return &world{t, w.Snapshot(), model.DefaultSettings()}
}

// expect plans, checks the plan from outside, and compares its outline.
func (w *world) expect(want string) *model.Plan {
	w.Helper()
	p := plan.Make(w.Snapshot, &w.settings, plan.GrowOnly)
	if got := outline(p); got != want {
		w.Fatalf("the plan is %q, want %q", got, want)
	}
	if len(w.Reservations) == 0 {
		check(w, w.Snapshot, &w.settings, p)
	}
	return p
}

func groups(list ...workload.Group) []workload.Group { return list }

func TestBenchmarkWorkloadsTakeTheirNodes(t *testing.T) {
	w := worldOf(t, workload.Spread())
	w.expect("m5.2xlarge launch 3/3/3")
	w.Groups[0].Direct = false
	w.expect("m5.2xlarge raise 3/3/3")
	for want, load := range map[int]*workload.Workload{100: workload.Burst(20), 200: workload.Large(1000)} {
		w := worldOf(t, load)
		p := plan.Make(w.Snapshot, &w.settings, plan.GrowOnly)
		if check(t, w.Snapshot, &w.settings, p); len(nodesOf(p)) != want {
			t.Errorf("%d nodes, want %d", len(nodesOf(p)), want)
		}
	}
}

func TestATightPackingIsNotBoughtTwice(t *testing.T) {
	for _, load := range []*workload.Workload{workload.Cost(1, 40), workload.Solve(1, 500)} {
		w := worldOf(t, load)
		p := plan.Make(w.Snapshot, &w.settings, plan.GrowOnly)
		check(t, w.Snapshot, &w.settings, p)
		boot(w.Snapshot, p)
		if again := plan.Make(w.Snapshot, &w.settings, plan.GrowOnly); len(again.Placements) != load.Pods() {
			t.Errorf("planning again gives %s", outline(again))
		}
	}
}

func TestAPodKeepsItsNomination(t *testing.T) {
	w := newWorld(t, groups(oneZone("g", 2)), whole("web", 2))
	boot(w.Snapshot, w.expect("g launch 2/0/0"))
	first := w.Cluster.Pending[0]
	first.Nominated, first.NominatedByDavit = w.Nodes[1].Name, w.At
	if p := w.expect("seat 2"); !slices.Contains(p.Placements, model.Placement{Pod: first, Node: first.Nominated}) {
		t.Fatalf("the seats are %v", p.Placements)
	}
}

func TestReadyRoomComesBeforeComingRoom(t *testing.T) {
	w := newWorld(t, groups(oneZone("g", 2)), whole("web", 1))
	w.Nodes = append(w.Nodes, workload.Join(w.Groups[0], workload.Zones[0], "a", model.PhaseComing), workload.Join(w.Groups[0], workload.Zones[0], "b", model.PhaseReady))
	w.Nodes[1].Group = ""
	if p := w.expect("seat 1"); p.Placements[0].Node != "b" {
		t.Fatalf("the pod is seated on %s", p.Placements[0].Node)
	}
}

func TestEachLimitHolds(t *testing.T) {
	for code, edit := range map[model.Code]func(*world){
		grow.CodeGroupAtMaximum: func(w *world) { w.Groups[0].Room, w.Groups[0].Offerings[0].Weight = 7, 3 },
		grow.CodeLaunchLimit:    func(w *world) { w.settings.ScaleUp.MaxNodes = 2 },
		grow.CodeNodeLimit:      func(w *world) { w.settings.Limits.MaxNodes = 2 },
		grow.CodeCoreLimit:      func(w *world) { w.settings.Limits.Cores.Max = 5 },
		grow.CodeMemoryLimit:    func(w *world) { w.settings.Limits.MemoryGiB.Max = 16 },
		grow.CodeGPULimit:       func(w *world) { w.settings.Limits.GPUs = map[string]model.Bounds{"t4": {Max: 2}} },
		grow.CodeQuota: func(w *world) {
			w.Cluster.Quotas = []*model.Quota{{Name: "team", Selector: labels.Everything(), Limits: map[string]int64{"nodes": 3, "cpu": 4000}}}
		},
	} {
		g := oneZone("g", 2)
		g.Labels, g.Capacity = map[string]string{model.LabelAccelerator: "t4"}, g.Capacity.With("nvidia.com/gpu", 1)
		w := newWorld(t, groups(g), whole("web", 5))
		edit(w)
		w.expect("g launch 2/0/0; wait 3 " + string(code))
	}
}

func TestALimitIsSpentOnTheHigherPriority(t *testing.T) {
	w := newWorld(t, groups(oneZone("large", 8), oneZone("small", 2)), workload.NewService("urgent", 1, 7000, 1024), whole("web", 5))
	w.Cluster.Pending[0].Priority, w.settings.Limits.MaxNodes = 100, 1
	w.expect("large launch 1/0/0; wait 5 NodeLimit")
}

func TestExpanders(t *testing.T) {
	for chain, want := range map[string]string{
		"least-waste":          "small launch 2/0/0; tainted launch 1/0/0",
		"price":                "spot launch 1/0/0",
		"priority":             "large launch 1/0/0; tainted launch 1/0/0",
		"grpc":                 "spot launch 1/0/0",
		"most-pods":            "tainted launch 3/0/0",
		"least-nodes":          "spot launch 1/0/0",
		"priority,most-pods":   "large launch 1/0/0; tainted launch 1/0/0",
		"least-waste,priority": "small launch 2/0/0; tainted launch 1/0/0",
	} {
		list := groups(oneZone("large", 4), oneZone("small", 2), oneZone("spot", 8), oneZone("tainted", 2))
		list[0].Price, list[2].Labels, list[3].Labels = list[0].Price+1, map[string]string{"disk": "fast"}, map[string]string{"disk": "fast"}
		list[3].Price++
		w := newWorld(t, list, whole("web", 2), whole("db", 1).Selecting("disk", "fast"))
		w.Group("spot").Offerings[0].Price /= 3
		w.Cluster.Priorities, w.Ranking = []model.PriorityTier{{Priority: 5, Patterns: []string{"^lar"}}}, []model.GroupName{"spot"}
		w.settings.ScaleUp.Expanders = strings.Split(chain, ",")
		t.Run(chain, func(t *testing.T) { w.T = t; w.expect(want) })
	}
}

func TestAPriorityFallsBackWhenItRunsOut(t *testing.T) {
	w := newWorld(t, groups(oneZone("cheap", 2), oneZone("first", 4), oneZone("second", 4)), whole("web", 5))
	w.settings.ScaleUp.Expanders = []string{"priority"}
	w.Cluster.Priorities = []model.PriorityTier{{Priority: 9, Patterns: []string{"first"}}, {Priority: 1, Patterns: []string{"second"}}}
	w.Group("first").Room, w.Group("second").Room = 1, 1
	w.expect("cheap launch 1/0/0; first launch 1/0/0; second launch 1/0/0")
}

func TestRandomFollowsThePodsAndNotThePrice(t *testing.T) {
	chosen := map[string]bool{}
	for _, name := range strings.Fields("a b c d e f g h i j k l") {
		w := newWorld(t, groups(oneZone("large", 8), oneZone("small", 2)), whole(name, 1))
		w.settings.ScaleUp.Expanders = []string{"random"}
		chosen[outline(plan.Make(w.Snapshot, &w.settings, plan.GrowOnly))] = true
	}
	if len(chosen) != 2 {
		t.Fatalf("twelve draws gave %v", chosen)
	}
}

func TestSimilarGroupsAreBalancedInSpiteOfSmallDifferences(t *testing.T) {
	list := perZone()
	list[1].Capacity.Memory, list[1].Allocatable.Memory = list[1].Capacity.Memory*98/100, list[1].Allocatable.Memory*98/100
	list[2].Price += 1000
	w := newWorld(t, list, whole("web", 6))
	w.expect("a launch 3/0/0; b launch 0/3/0")
	w.settings.ScaleUp.BalanceSimilar = true
	w.expect("a launch 2/0/0; b launch 0/2/0; c launch 0/0/2")
	w.Group("a").Zones[workload.Zones[0]] = 3
	w.expect("b launch 0/3/0; c launch 0/0/3")
}

func TestWhatCountsAsSimilar(t *testing.T) {
	const apart, together = "a launch 2/0/0", "a launch 1/0/0; b launch 0/1/0"
	for name, c := range map[string]struct {
		otherType bool
		edit      func(*model.ScaleUpSettings)
		want      string
	}{
		"a little less memory":    {false, func(*model.ScaleUpSettings) {}, together},
		"a tighter memory ratio":  {false, func(s *model.ScaleUpSettings) { s.Similarity.Memory = 0.01 }, apart},
		"a tighter allocatable":   {false, func(s *model.ScaleUpSettings) { s.Similarity.Allocatable = 0.01 }, apart},
		"a tighter free ratio":    {false, func(s *model.ScaleUpSettings) { s.Similarity.Free = 0.01 }, apart},
		"another type":            {true, func(*model.ScaleUpSettings) {}, apart},
		"another type, ignored":   {true, func(s *model.ScaleUpSettings) { s.BalancingIgnore = []string{corev1.LabelInstanceTypeStable} }, together},
		"another type, one label": {true, func(s *model.ScaleUpSettings) { s.BalancingLabels = []string{corev1.LabelOSStable} }, together},
	} {
		list := perZone()[:2]
		b := &list[1]
		b.Capacity.Memory, b.Allocatable.Memory, b.Price = b.Capacity.Memory*98/100, b.Allocatable.Memory*98/100, b.Price+1000
		if c.otherType {
			b.Type = "m6i.large"
		}
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, list, whole("web", 2))
			w.settings.ScaleUp.BalanceSimilar = true
			c.edit(&w.settings.ScaleUp)
			w.expect(c.want)
		})
	}
}

func TestFloorsComeFirstAndPodsUseThem(t *testing.T) {
	w := newWorld(t, groups(threeZones("g", 4), oneZone("small", 2)), whole("web", 1))
	w.Group("g").Min = 3
	w.expect("small launch 1/0/0")
	w.settings.ScaleUp.EnforceMinSize = true
	w.expect("g launch 1/1/1")
	w.Group("g").Floor = 6
	w.expect("g launch 2/2/2")
}

func TestWhichPodsCount(t *testing.T) {
	w := newWorld(t, groups(oneZone("g", 2)), whole("web", 3))
	w.Cluster.Pending[1].Refused, w.Cluster.Pending[2].Refused = time.Time{}, time.Time{}
	w.expect("g launch 3/0/0")
	w.Cluster.Pending[2].ScaleUpDelay = time.Minute
	if p := w.expect("g launch 2/0/0; wait 1 PodDelay"); !p.Recheck.Equal(w.Cluster.Pending[2].Created.Add(time.Minute)) {
		t.Errorf("the plan is due again at %s", p.Recheck)
	}
	w.settings.ScaleUp.FromZero = false
	w.expect("wait 2 NoReadyNode; wait 1 PodDelay")
	w.Cluster.Pending[0].Refused = time.Time{}
	w.expect("")
}

func TestAWaveTakesInThePodsThatAreNotYetJudged(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(w *world, last *model.Pod)
		want string
	}{
		"in a wave":         {func(*world, *model.Pod) {}, "g launch 11/0/0"},
		"too few refusals":  {func(w *world, _ *model.Pod) { w.Cluster.Pending[0].Refused = time.Time{} }, "g launch 10/0/0"},
		"old refusals":      {func(w *world, _ *model.Pod) { w.At = w.At.Add(6 * time.Second) }, "g launch 10/0/0"},
		"an old pod":        {func(w *world, last *model.Pod) { last.Created = w.At.Add(-time.Hour) }, "g launch 10/0/0"},
		"a pod with claims": {func(_ *world, last *model.Pod) { last.Claims = &model.Claims{} }, "g launch 10/0/0"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, groups(oneZone("g", 2)), whole("first", grow.WaveSize), workload.NewService("last", 1, 1600, 1024))
			last := w.Cluster.Pending[grow.WaveSize]
			last.Refused = time.Time{}
			c.edit(w, last)
			w.expect(c.want)
		})
	}
}

func TestALaunchThatDidNotHelpIsNotRepeated(t *testing.T) {
	w := newWorld(t, groups(oneZone("large", 4), oneZone("small", 2)), whole("web", 1))
	fruitless := map[model.ClassKey]bool{w.Cluster.Pending[0].Class.Key: true}
	w.Group("small").Offerings[0].Fruitless = fruitless
	w.expect("large launch 1/0/0")
	w.Group("large").Offerings[0].Fruitless = fruitless
	w.expect("wait 1 Fruitless")
}

func TestADisputeGetsOneNodeOnce(t *testing.T) {
	w := worldOf(t, &workload.Workload{Groups: groups(oneZone("g", 2)), Pending: []workload.Service{whole("web", 2)}, Nodes: []workload.Node{{Zone: workload.Zones[0]}}})
	dispute := &model.Dispute{}
	w.State.Disputes[w.Cluster.Pending[0].Class.Key] = dispute
	boot(w.Snapshot, w.expect("g launch 1/0/0 trial 1; wait 1 Disputed"))
	dispute.Tried = true
	w.expect("seat 1; wait 1 Disputed")
}

func TestReservations(t *testing.T) {
	w := worldOf(t, &workload.Workload{Groups: groups(oneZone("g", 2)), Pending: []workload.Service{whole("spare", 1)}, Nodes: []workload.Node{{Zone: workload.Zones[0]}}})
	pod := w.Cluster.Pending[0]
	r := &model.Reservation{Sets: []model.PodSet{{Pod: pod, Count: 4}}}
	pod.Role, w.Cluster.Pending, w.Reservations = model.RoleVirtual, nil, []*model.Reservation{r}
	w.expect("g launch 3/0/0; reserve 1 ready 3 coming 0 unplaced")
	w.Groups[0].Room = 2
	w.expect("g launch 2/0/0; reserve 1 ready 2 coming 1 unplaced")
	r.Atomic = true
	w.expect("reserve 1 ready 0 coming 3 unplaced")
	w.Groups[0].Room, r.CheckOnly = 10, true
	w.expect("reserve 1 ready 0 coming 3 unplaced")
}

func TestNodesThatGo(t *testing.T) {
	for name, c := range map[string]struct {
		edit         func(*model.Node)
		roomy, atMax string
	}{
		"doomed":   {func(n *model.Node) { n.Doom = model.CauseInterrupted }, "g launch 1/0/0", "wait 1 GroupAtMaximum"},
		"retiring": {func(n *model.Node) { n.Retiring = &model.Retirement{} }, "g launch 1/0/0", "abort node-00000"},
		"drained":  {func(n *model.Node) { n.Phase, n.Drain = model.PhaseLeaving, &model.Drain{Cause: model.CauseUnderused} }, "abort node-00000", "abort node-00000"},
		"dead":     {func(n *model.Node) { n.Phase, n.Drain = model.PhaseLeaving, &model.Drain{Cause: model.CauseRepair} }, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := worldOf(t, &workload.Workload{
				Groups: groups(oneZone("g", 2)), Running: []workload.Service{whole("web", 1)}, Nodes: []workload.Node{{Zone: workload.Zones[0], Services: []int{0}}},
			})
			c.edit(w.Nodes[0])
			w.expect(c.roomy)
			w.Groups[0].Room = 0
			w.expect(c.atMax)
			w.Nodes = append(w.Nodes, workload.Join(w.Groups[0], workload.Zones[0], "spare", model.PhaseReady))
			w.expect("")
		})
	}
}

func TestAnUndoneQuoteLeavesNoTrace(t *testing.T) {
	w := newWorld(t, groups(threeZones("g", 2)), whole("web", 2))
	pods := w.Cluster.Pending
	w.Cluster.Pending, w.Groups[0].Room = nil, 2
	p := &model.Plan{}
	planner := grow.New(w.Snapshot, &w.settings, p, nil)
	terms := grow.Terms{Reason: grow.CodeReplacement.Because("a test"), Avoid: func(o *model.Offering) bool { return o.Zone == workload.Zones[0] }}
	first := planner.Quote(pods, terms)
	if more := planner.Quote(pods, terms); len(more.Unplaced) != 2 {
		t.Fatalf("a second quote passes the group's maximum: %+v", more)
	}
	first.Undo()
	if second := planner.Quote(pods, terms); !reflect.DeepEqual(first.Nodes, second.Nodes) || second.Price != 2*w.Groups[0].Offerings[0].Price {
		t.Fatalf("first %+v, then %+v", first, second)
	}
	if planner.Finish(); outline(p) != "g launch 0/1/1" {
		t.Fatalf("the plan is %s", outline(p))
	}
}

func TestWithoutNominationsTheSchedulerReachesThePlan(t *testing.T) {
	// Told nothing, the scheduler gives each node one of the small pods, and then a large one fits on neither.
	w := newWorld(t, groups(oneZone("g", 2)), workload.NewService("a-small", 2, 900, 100), workload.NewService("b-large", 1, 1800, 100))
	w.expect("g launch 2/0/0")
	w.State.NoNominations = true
	w.expect("g launch 3/0/0")
}

func TestAWaitNamesTheNearestMissFirst(t *testing.T) {
	list := groups(oneZone("a", 16), oneZone("b", 16), oneZone("c", 16), oneZone("large", 4), oneZone("small", 2), oneZone("theirs", 16))
	for i := 3; i < len(list); i++ {
		list[i].Labels = map[string]string{"pool": "db"}
	}
	w := newWorld(t, list, workload.NewService("db", 1, 6000, 100).Selecting("pool", "db"))
	theirs := w.Group("theirs")
	theirs.Offerings, theirs.Ownership = nil, model.Ownership{Reason: model.Code("OtherCluster").Because("it is another cluster's").Fix("tag it")}
	if text := w.expect("wait 1 NoGroupFits").Waits[0].Reason.Text; !strings.HasPrefix(text, "no group fits the pod: large: ") {
		t.Errorf("the reason is %q", text)
	}
	theirs.Facts.Template.Bootstrap.Labels = list[5].Labels
	w.expect("wait 1 OtherCluster")
}
