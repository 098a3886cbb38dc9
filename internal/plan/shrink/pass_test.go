package shrink

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// A pair is a world with a light node, a1, whose pod fits on a busy one, a2.
type pair struct {
	*world
	g           *model.Group
	light, busy *model.Node
	web         *service
	pod         *model.Pod
}

func newPair() *pair {
	w := newWorld()
	p := &pair{world: w, g: w.group("g", 4, "a"), web: w.service("web", 1000)}
	p.pod = p.web.pod()
	p.light, p.busy = w.node(p.g, "a1", p.pod), w.node(p.g, "a2", w.pod(2500))
	p.busy.UnneededSince = time.Time{}
	return p
}

var never = model.Schedule{{Days: []time.Weekday{time.Sunday}, To: 60}}

// lightNodeCases gives what is decided about the light node.
var lightNodeCases = map[string]struct {
	change func(*pair)
	want   string
}{
	"underused":      {func(*pair) {}, "-a1:underused"},
	"at threshold":   {func(p *pair) { p.g.ScaleDown.UtilizationThreshold = 0.25 }, "-a1:underused"},
	"over threshold": {func(p *pair) { p.g.ScaleDown.UtilizationThreshold = 0.24 }, "a1:Utilized"},
	"only daemons":   {func(p *pair) { p.pod.Role, p.pod.Class.Requests.MilliCPU = model.RoleDaemon, 3000 }, "-a1:empty"},
	"expendable":     {func(p *pair) { p.pod.Priority, p.pod.Eviction = -11, model.EvictNever }, "-a1:empty"},
	"overdue":        {func(p *pair) { p.pod.Deadline, p.pod.Eviction = longAgo, model.EvictNever }, "-a1:empty"},
	"no room":        {func(p *pair) { p.pod.Class.Requests.MilliCPU = 1600 }, "a1:NoPlace"},
	"room not ready": {func(p *pair) { p.busy.Phase = model.PhaseStarting }, "a1:NoPlace"},
	"unmanaged room": {func(p *pair) { p.busy.Group = "" }, "-a1:underused"},
	"bare":           {func(p *pair) { p.pod.Owner = "" }, "a1:NotReplicated"},
	"bare but safe":  {func(p *pair) { p.pod.Owner, p.pod.Eviction = "", model.EvictSafe }, "-a1:underused"},
	"custom":         {func(p *pair) { p.pod.Owner = "Job.example.com/default/x" }, "a1:NotReplicated"},
	"orphan":         {func(p *pair) { p.pod.Owner, p.pod.Eviction = "Job/default/gone", model.EvictSafe }, "a1:ControllerNotFound"},
	"few replicas":   {func(p *pair) { p.settings.ScaleDown.MinReplicas = 4 }, "a1:MinReplicasReached"},
	"marked":         {func(p *pair) { p.pod.Eviction = model.EvictNever }, "a1:NotSafeToEvict"},
	"on completion":  {func(p *pair) { p.pod.Eviction = model.EvictOnCompletion }, "?a1:WaitsForCompletion"},
	"local data":     {func(p *pair) { p.pod.LocalStorage = "cache" }, "a1:LocalStorageRequested"},
	"young system":   {func(p *pair) { p.pod.Identity.Namespace, p.pod.Created = "kube-system", now }, "a1:UnmovableKubeSystemPod"},
	"old system":     {func(p *pair) { p.pod.Identity.Namespace = "kube-system" }, "-a1:underused"},
	"old marked system": {
		func(p *pair) { p.pod.Identity.Namespace, p.pod.Eviction = "kube-system", model.EvictNever }, "a1:NotSafeToEvict",
	},
	"spent budget":      {func(p *pair) { p.web.budget(0) }, "a1:NotEnoughPdb"},
	"recovering budget": {func(p *pair) { p.web.budget(0); p.pod.Created = now }, "?a1:NotEnoughPdb"},
	"two budgets":       {func(p *pair) { p.web.budget(1).budget(1) }, "a1:SeveralBudgets"},
	"unmodelled":        {func(p *pair) { p.pod.Class.Unmodelled = "a gang" }, "a1:UnmodelledPod"},
	"disputed":          {func(p *pair) { p.State.Disputes["web"] = &model.Dispute{} }, "a1:DisputedPod"},
	"reversed":          {func(p *pair) { p.State.Reversals[p.pod.Owner] = model.Reversal{Until: now.Add(time.Minute)} }, "a1:Reversed"},
	"blind":             {func(p *pair) { p.Cluster.Blind["poddisruptionbudgets"] = true }, "a1:Unreadable"},
	"blind elsewhere":   {func(p *pair) { p.Cluster.Blind["csinodes"] = true }, "-a1:underused"},
	"stale":             {func(p *pair) { p.Cluster.Stale = true }, "?a1:StaleView"},
	"outage":            {func(p *pair) { p.Outage = &model.Reason{Code: "Outage"} }, "a1:Outage"},
	"paused":            {func(p *pair) { p.g.NoShrink = &model.Reason{Code: "Paused"} }, "a1:Paused"},
	"off":               {func(p *pair) { p.settings.ScaleDown.Enabled = false }, "a1:ScaleDownOff"},
	"held":              {func(p *pair) { p.light.HeldUntil = now.Add(time.Minute) }, "a1:RecentlyFailed"},
	"every reason": {
		func(p *pair) { p.light.ScaleDownDisabled, p.pod.LocalStorage, p.g.Min = true, "cache", 2 },
		"a1:ScaleDownDisabled,LocalStorageRequested,MinimumSize",
	},
	"floor":           {func(p *pair) { p.g.Min, p.g.Floor = 2, 2 }, "a1:ScheduledMinimum"},
	"cores minimum":   {func(p *pair) { p.settings.Limits.Cores.Min = 5 }, "a1:ResourceMinimum"},
	"cores suffice":   {func(p *pair) { p.settings.Limits.Cores.Min = 4 }, "-a1:underused"},
	"timer":           {func(p *pair) { p.light.UnneededSince = now.Add(-9 * time.Minute) }, "?a1:NotUnneededLongEnough"},
	"cooldown":        {func(p *pair) { p.g.LastAdd = now }, "?a1:Cooldown"},
	"other's add":     {func(p *pair) { p.group("h", 8, "a").LastAdd = now }, "-a1:underused"},
	"global cooldown": {func(p *pair) { p.group("h", 8, "a").LastAdd, p.settings.ScaleDown.LocalDelays = now, false }, "?a1:Cooldown"},
	"rollout":         {func(p *pair) { p.Cluster.Workloads[p.pod.Owner] = model.Workload{RolloutProgress: now} }, "?a1:RolloutUnderWay"},
	"stalled rollout": {
		func(p *pair) {
			p.Cluster.Workloads[p.pod.Owner] = model.Workload{RolloutProgress: now.Add(-rolloutPatience)}
		}, "-a1:underused",
	},
	"window": {func(p *pair) { p.Policy = &model.Policy{Disruption: model.Disruption{During: never}} }, "?a1:OutsideWindow"},
	"empty exempt": {func(p *pair) {
		p.Policy, p.light.Pods = &model.Policy{Disruption: model.Disruption{During: never, ExemptEmpty: true}}, nil
	}, "-a1:empty"},
	"headroom": {func(p *pair) {
		p.Reservations = []*model.Reservation{{Sets: []model.PodSet{{Pod: &model.Pod{Role: model.RoleVirtual, Class: p.pod.Class, Identity: p.pod.Identity}, Count: 1}}}}
	}, "a1:NoPlace"},
	"soft spread": {func(p *pair) {
		other := p.web.spread(corev1.LabelHostname, corev1.ScheduleAnyway).pod()
		other.Node, p.busy.Pods = "a2", []*model.Pod{other}
		p.busy.ScaleDownDisabled = true
	}, "a1:FoldsSpread"},
	"surplus": {func(p *pair) { p.light.Pods, p.light.Surplus, p.light.UnneededSince, p.g.LastAdd = nil, true, now, now }, "-a1:surplus"},
	"surplus before its need is met": {func(p *pair) {
		p.light.Pods, p.light.Surplus, p.light.UnneededSince, p.busy.Phase = nil, true, now, model.PhaseStarting
	}, "?a1:NotUnneededLongEnough"},

	"dead":            {func(p *pair) { p.light.Phase = model.PhaseUnready }, "-a1:unready"},
	"just dead":       {func(p *pair) { p.light.Phase, p.light.ReadyChanged = model.PhaseUnready, now }, "?a1:NotUnreadyLongEnough"},
	"dead at minimum": {func(p *pair) { p.light.Phase, p.g.Min = model.PhaseUnready, 2 }, "-a1:repair,replace"},
	"dead after a repair": {
		func(p *pair) { p.light.Phase, p.g.Min, p.State.LastRepair = model.PhaseUnready, 2, now }, "?a1:RepairRate",
	},
	"unready but serving": {func(p *pair) { p.light.Phase, p.pod.Class.Requests.MilliCPU = model.PhaseUnready, 3000 }, "a1:NoPlace"},
	"dead and full": {
		func(p *pair) {
			p.light.Phase, p.pod.Class.Requests.MilliCPU, p.pod.Ready = model.PhaseUnready, 3000, false
		}, "-a1:repair,replace",
	},
	"unjoined":            {func(p *pair) { p.light.Phase, p.light.Pods = model.PhaseUnjoined, nil }, "-a1:repair"},
	"unjoined at minimum": {func(p *pair) { p.light.Phase, p.light.Pods, p.g.Min = model.PhaseUnjoined, nil, 2 }, "-a1:repair,replace"},
	"unjoined goes first": {func(p *pair) {
		p.node(p.g, "a0").Phase, p.g.Min = model.PhaseUnjoined, 2
	}, "-a0:repair a1:MinimumSize"},
	"unjoined in an outage": {
		func(p *pair) {
			p.light.Phase, p.light.Pods, p.Outage = model.PhaseUnjoined, nil, &model.Reason{Code: "Outage"}
		}, "a1:Outage",
	},

	"drain paused":      {func(p *pair) { drain(p.light, model.CauseUnderused); p.g.NoShrink = &model.Reason{Code: "Paused"} }, "!a1:Paused"},
	"drain under floor": {func(p *pair) { drain(p.light, model.CauseUnderused); p.g.Min = 2 }, "!a1:MinimumSize"},
	"forced drain":      {func(p *pair) { drain(p.light, model.CauseInterrupted); p.g.NoShrink = &model.Reason{} }, ""},

	"retire":            {func(p *pair) { p.light.RetireRequested, p.light.UnneededSince = true, now }, "~[a1]:retired a1:AwaitsSuccessor"},
	"retire at minimum": {func(p *pair) { p.light.RetireRequested, p.g.Min = true, 2 }, "~[a1]:retired +g/a a1:AwaitsSuccessor"},
	"retire without room": {
		func(p *pair) { p.light.RetireRequested, p.pod.Class.Requests.MilliCPU, p.g.Max = true, 3000, 2 }, "a1:Utilized,NoSuccessor",
	},
	"retiring":         {func(p *pair) { p.light.Retiring = &model.Retirement{Cause: model.CauseMaxAge} }, "-a1:max-age"},
	"retiring at min":  {func(p *pair) { p.light.Retiring, p.g.Min = &model.Retirement{Cause: model.CauseMaxAge}, 2 }, "+g/a a1:AwaitsSuccessor"},
	"retiring, no max": {func(p *pair) { p.light.Retiring, p.g.Min, p.g.Max = &model.Retirement{Cause: model.CauseMaxAge}, 2, 2 }, "-a1:max-age,replace"},
	"unmarked again":   {func(p *pair) { p.light.Retiring = &model.Retirement{Cause: model.CauseRetired} }, "!a1:RetirementWithdrawn a1:RetirementWithdrawn"},
	"at risk, outside the window": {func(p *pair) {
		p.Policy, p.pod.Class.Requests.MilliCPU = &model.Policy{Disruption: model.Disruption{During: never}}, 3000
		p.State.Notices[p.light.Instance] = model.Notice{Cause: model.CauseAtRisk}
	}, "~[a1]:at-risk +g/a a1:AwaitsSuccessor"},
}

func TestLightNode(t *testing.T) {
	for name, c := range lightNodeCases {
		p := newPair()
		c.change(p)
		got := summary(p.plan())
		if about, _, _ := strings.Cut(got, "a2:"); strings.TrimSpace(about) != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// evenGroup has two nodes in each of three zones. Those of zone a are empty.
func evenGroup(w *world) *model.Group {
	g := w.group("g", 4, "a", "b", "c")
	g.Rebalancing = true
	w.node(g, "a1")
	w.node(g, "a2")
	for _, name := range []model.NodeName{"b1", "b2", "c1", "c2"} {
		w.node(g, name, w.pod(3000))
	}
	return g
}

// wasteful has a node of 16 cores for one pod of 1, and a group of small nodes.
func wasteful(w *world) (large *model.Node, small *model.Group) {
	w.settings.Replace.Cheaper = true
	return w.node(w.group("large", 16, "a"), "a1", w.pod(1000)), w.group("small", 2, "a")
}

func onSpot(g *model.Group) {
	g.Facts.Market, g.Offerings[0].Market = model.Spot, model.Spot
}

var clusterCases = map[string]struct {
	build func(*world)
	want  string
}{
	"one gap for two pods": {func(w *world) {
		g := w.group("g", 4, "a")
		w.node(g, "a1", w.service("web", 2000).pod())
		w.node(g, "a2", w.pod(2000))
		w.node(g, "a3", w.pod(2000)).ScaleDownDisabled = true
	}, "-a1:underused a2:NoPlace a3:ScaleDownDisabled"},
	"empty first, then the dearest": {func(w *world) {
		small, large := w.group("small", 4, "a"), w.group("large", 8, "a")
		w.node(small, "a1", w.pod(500))
		w.node(large, "a2", w.pod(1500))
		w.node(small, "a3")
	}, "-a3:empty -a2:underused a1:Destination"},
	"limits on drains": {func(w *world) {
		g, web := w.group("g", 4, "a"), w.service("web", 100).budget(1)
		w.settings.ScaleDown.MaxDrains = 2
		for i, pod := range []*model.Pod{web.pod(), web.pod(), w.pod(100), w.pod(100), w.pod(3000)} {
			w.node(g, model.NodeName("a"+string(rune('1'+i))), pod)
		}
	}, "-a1:underused -a3:underused ?a2:NotEnoughPdb ?a4:ParallelismLimit a5:Utilized"},
	"the policy's budget counts drains in flight": {func(w *world) {
		g := w.group("g", 4, "a")
		w.Policy = &model.Policy{Disruption: model.Disruption{Budget: &model.NodeBudget{Percent: 50}}}
		drain(w.node(g, "a1"), model.CauseEmpty)
		w.node(g, "a2")
		w.node(g, "a3")
	}, "-a2:empty ?a3:DisruptionBudget"},
	"must balance": {func(w *world) { evenGroup(w) }, "-a1:empty a2:ZoneBalance b1:Utilized b2:Utilized c1:Utilized c2:Utilized"},
	"may suspend":  {func(w *world) { evenGroup(w).MaySuspend = true }, "-a1:empty -a2:empty,suspend b1:Utilized b2:Utilized c1:Utilized c2:Utilized"},
	"balance counts drains in flight": {func(w *world) {
		evenGroup(w)
		drain(w.Nodes[0], model.CauseEmpty)
	}, "a2:ZoneBalance b1:Utilized b2:Utilized c1:Utilized c2:Utilized"},
	"no needless suspension": {func(w *world) {
		g := w.group("g", 4, "a", "b")
		g.Rebalancing, g.MaySuspend = true, true
		w.node(g, "a1")
		w.node(g, "a2")
		w.node(g, "b1")
		w.node(g, "b2").UnneededSince = now
		w.node(g, "b3").UnneededSince = now
	}, "-b1:empty -a1:empty ?a2:ZoneBalance ?b2:NotUnneededLongEnough ?b3:NotUnneededLongEnough"},
	"even zones": {func(w *world) {
		g := w.group("g", 4, "a", "b")
		g.EvenZones = true
		w.node(g, "a1", w.pod(3000))
		w.node(g, "a2", w.pod(3000))
	}, "~[a1]:even-zones +g/b a1:AwaitsSuccessor a2:Utilized,AwaitsTurn"},
	"old nodes go one at a time": {func(w *world) {
		g := w.group("g", 4, "a")
		w.settings.Replace.MaxAge, g.Min = time.Hour, 2
		w.node(g, "a1", w.pod(100))
		w.node(g, "a2", w.pod(100)).Created = longAgo.Add(-time.Hour)
	}, "~[a2]:max-age +g/a a1:NoPlace,MinimumSize,AwaitsTurn a2:AwaitsSuccessor"},

	"cheaper":       {func(w *world) { wasteful(w) }, "~[a1]:cheaper +small/a a1:AwaitsSuccessor"},
	"cheaper off":   {func(w *world) { wasteful(w); w.settings.Replace.Cheaper = false }, "a1:NoPlace"},
	"too young":     {func(w *world) { n, _ := wasteful(w); n.Created = now }, "a1:NoPlace"},
	"little saving": {func(w *world) { wasteful(w); w.settings.Replace.MinSavingPercent = 88 }, "a1:NoPlace"},
	"not to Spot":   {func(w *world) { _, g := wasteful(w); onSpot(g) }, "a1:NoPlace"},
	"back to Spot": {func(w *world) {
		_, g := wasteful(w)
		onSpot(g)
		w.settings.ScaleUp.Expanders, w.Cluster.Priorities = []string{"priority"}, []model.PriorityTier{{Priority: 2, Patterns: []string{"small"}}, {Priority: 1, Patterns: []string{".*"}}}
	}, "~[a1]:cheaper +small/a a1:AwaitsSuccessor"},
	"priority beats price": {func(w *world) {
		wasteful(w)
		w.Groups[0].Max = 1
		w.settings.ScaleUp.Expanders, w.Cluster.Priorities = []string{"priority"}, []model.PriorityTier{{Priority: 2, Patterns: []string{"large"}}, {Priority: 1, Patterns: []string{".*"}}}
	}, "a1:NoPlace"},
	"the last replacement saved nothing": {func(w *world) {
		wasteful(w)
		w.State.Baseline = w.plan().Retirements[0].Baseline
	}, "a1:NoPlace"},
	"too tight for the scheduler": {func(w *world) {
		// The two large pods fill one gap and the three small ones the other, but the scheduler would part the large.
		g := w.group("g", 8, "a")
		w.settings.Replace.Cheaper, g.ScaleDown.UtilizationThreshold = true, 0
		w.node(g, "a1", w.pod(1500), w.pod(1500), w.pod(1000), w.pod(1000), w.pod(1000))
		w.node(g, "a2", w.pod(5000)).ScaleDownDisabled = true
		w.node(g, "a3", w.pod(5000)).ScaleDownDisabled = true
	}, "a1:Utilized a2:ScaleDownDisabled,Utilized a3:ScaleDownDisabled,Utilized"},
	"many by fewer": {func(w *world) {
		g := w.group("g", 4, "a")
		w.group("large", 8, "a")
		w.settings.Replace.Cheaper = true
		for _, name := range []model.NodeName{"a1", "a2", "a3"} {
			w.node(g, name, w.pod(2500))
		}
	}, "~[a1 a2 a3]:cheaper +large/a a1:AwaitsSuccessor a2:AwaitsSuccessor a3:AwaitsSuccessor"},
}

func TestClusters(t *testing.T) {
	for name, c := range clusterCases {
		w := newWorld()
		c.build(w)
		if got := summary(w.plan()); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestTimersSetUntilAndRecheck(t *testing.T) {
	p := newPair()
	p.light.UnneededSince, p.g.LastAdd = now.Add(-9*time.Minute), now.Add(-5*time.Minute)
	if plan := p.plan(); !plan.Recheck.Equal(now.Add(time.Minute)) || !plan.Stays[0].Until.Equal(now.Add(5*time.Minute)) {
		t.Errorf("recheck at %s and gone at %s, want in 1 and 5 minutes", plan.Recheck, plan.Stays[0].Until)
	}
}

func TestCostsAreReported(t *testing.T) {
	w := newWorld()
	evenGroup(w)
	if f := w.plan().Findings; len(f) == 0 || !strings.Contains(f[0].Text, "holds 1 node that could go, at $0.200/h") {
		t.Errorf("findings are %v", f)
	}
	w = newWorld()
	wasteful(w)
	w.settings.Replace.Cheaper = false
	if plan := w.plan(); plan.Forgone != 700_000 || len(plan.Launches) > 0 {
		t.Errorf("forgone is %s with launches %v, want $0.700/h and none", plan.Forgone, plan.Launches)
	}
}

func TestGPUsAloneDecideOnAGPUNode(t *testing.T) {
	p := newPair()
	p.light.Allocatable.Extended = map[string]int64{"nvidia.com/gpu": 4}
	p.pod.Class.Requests.Extended = map[string]int64{"nvidia.com/gpu": 3}
	if stay := p.plan().Stays[0]; stay.Utilization != 0.75 || !strings.Contains(stay.Reasons[0].Text, "75% of its nvidia.com/gpu") {
		t.Errorf("got %+v", stay)
	}
}
