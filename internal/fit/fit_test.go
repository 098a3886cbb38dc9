package fit_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

func TestWhyGivesEveryReasonWithItsNumbers(t *testing.T) {
	port := func(c *model.PodClass) { c.HostPorts = []model.HostPort{{Protocol: corev1.ProtocolTCP, Port: 9100}} }
	big := pod("big", class(500, port, func(c *model.PodClass) {
		c.Requests = c.Requests.With(model.ResourceMemory, 7300<<20).With("nvidia.com/gpu", 1)
		c.NodeSelector = map[string]string{"pool": "batch"}
		c.Reach = []model.Reach{{Terms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
			{Key: zoneKey, Operator: corev1.NodeSelectorOpIn, Values: []string{"b"}},
		}}}}}
	}))
	exporter := daemon("exporter", class(0, port, func(c *model.PodClass) { c.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}} }))
	tainted := template("a")
	tainted.Taints = []corev1.Taint{{Key: "team", Value: "ml", Effect: corev1.TaintEffectNoSchedule}}
	c := fit.New(fit.Input{Pending: []*model.Pod{big}, DaemonSets: []*model.Pod{exporter}})
	expectReasons(t, c.WhyNew(c.KindOf(big), tainted),
		"UntoleratedTaint: does not tolerate the taint team=ml:NoSchedule",
		"NodeAffinity: needs pool=batch, m5.large has no label pool",
		"VolumeOutOfReach: has a volume that needs topology.kubernetes.io/zone=b, m5.large has topology.kubernetes.io/zone=a",
		"InsufficientResources: needs 7300Mi memory, m5.large leaves 6759Mi",
		"InsufficientResources: needs 1 nvidia.com/gpu, m5.large has none",
		"HostPortInUse: needs host port 9100/TCP, which shop/exporter has on m5.large")
	expect(t, "nodes left behind", len(c.Nodes()), 0)
}

func TestKindsFollowClassesAndSelectors(t *testing.T) {
	shared := class(100)
	web, api, db := pod("web", shared), pod("api", shared), pod("db", shared)
	first, second := withVolume(pod("set-0", shared), "vol-0"), withVolume(pod("set-1", shared), "vol-1")
	loner := pod("loner", class(100, avoids("db", hostKey)))
	pending := []*model.Pod{web, db, api, first, second, loner}
	c := fit.New(fit.Input{Pending: pending})
	var sizes []int
	for _, b := range c.Batches(pending) {
		sizes = append(sizes, len(b.Pods))
	}
	expect(t, "batch sizes", fmt.Sprint(sizes), "[2 1 2 1]")
	expect(t, "web", c.KindOf(web).Traits, fit.Traits{Plain: true})
	expect(t, "db", c.KindOf(db).Traits, fit.Traits{Watched: true})
	expect(t, "loner", c.KindOf(loner).Traits, fit.Traits{HostAverse: true})
	expect(t, "db clashes with loner", c.KindOf(db).Clashes(c.KindOf(loner)), true)
	expect(t, "web clashes with loner", c.KindOf(web).Clashes(c.KindOf(loner)), false)
	expect(t, "same admission", c.KindOf(web).Admission, c.KindOf(loner).Admission)
}

func TestVolumesUseAttachmentsOnceEach(t *testing.T) {
	tiny := class(1)
	own, sharers := withVolume(pod("own", tiny), "vol-0"), []*model.Pod{withVolume(pod("a", tiny), "vol-1"), withVolume(pod("b", tiny), "vol-1")}
	c := fit.New(fit.Input{Pending: append(sharers, own)})
	n := c.AddNode(template("a"))
	expect(t, "pods with a volume each", c.HowMany(c.KindOf(own), n, 60), 25)
	c.PlaceMany(c.KindOf(own), n, 24)
	expect(t, "pods that share the last attachment", c.HowMany(c.KindOf(sharers[0]), n, 60), 5)
	c.Place(sharers[0], n)
	expectReasons(t, c.Why(c.KindOf(own), n), "AttachLimit: needs to attach 1 of ebs.csi.aws.com, m5.large leaves 0 of its 25")
	c.UnplaceMany(c.KindOf(own), n, 3)
	expect(t, "after unplacing", c.HowMany(c.KindOf(own), n, 60), 3)
}

func TestPlannedNodesGetTheirDaemons(t *testing.T) {
	logs, huge := daemon("logs", class(100)), daemon("huge", class(5000))
	zonal := daemon("zonal", class(30, func(c *model.PodClass) { c.NodeSelector = map[string]string{zoneKey: "a"} }))
	withSidecar := daemon("logs", class(150))
	starting, coming := node("starting", "a", withSidecar), template("b")
	starting.Phase, coming.Phase, coming.Name = model.PhaseStarting, model.PhaseComing, "coming"
	c := fit.New(fit.Input{Nodes: []*model.Node{starting, coming, node("ready", "a")}, DaemonSets: []*model.Pod{logs, huge, zonal}})
	expect(t, "starting", c.Node("starting").Free()[fit.CPU], 1930-150-30)
	expect(t, "coming", c.Node("coming").Free()[fit.CPU], 1930-150)
	expect(t, "ready", c.Node("ready").Free()[fit.CPU], 1930)
	expect(t, "template", c.Room(template("a"))[fit.CPU], 1930-150-30)
}

func TestComingNodesHaveHostnamesOfTheirOwn(t *testing.T) {
	shape := template("a")
	first, second := *shape, *shape
	first.Name, second.Name, first.Phase, second.Phase = "first", "second", model.PhaseComing, model.PhaseComing
	web := pod("web", class(1, avoids("web", hostKey)))
	c := fit.New(fit.Input{Nodes: []*model.Node{&first, &second}, Pending: []*model.Pod{web}})
	c.Place(web, c.Node("first"))
	expect(t, "same node", c.Fits(c.KindOf(web), c.Node("first")), false)
	expect(t, "other node", c.Fits(c.KindOf(web), c.Node("second")), true)
}

func TestSnapshotDecidesWhoHoldsRoom(t *testing.T) {
	filler, preemptor, ours := pod("filler", class(1000)), pod("preemptor", class(700)), pod("ours", class(500))
	filler.Priority, preemptor.Nominated, ours.Nominated, ours.NominatedByDavit = -11, "a", "a", time.Unix(1, 0)
	leaving, retiring := node("b", "a"), node("c", "a")
	leaving.Phase, retiring.Retiring = model.PhaseLeaving, &model.Retirement{}
	settings := model.DefaultSettings()
	c := fit.FromSnapshot(&model.Snapshot{
		Sources: model.Sources{Cluster: &model.Cluster{Pending: []*model.Pod{ours, preemptor}}},
		Nodes:   []*model.Node{node("a", "a", filler), leaving, retiring},
	}, &settings)
	expect(t, "free", c.Node("a").Free()[fit.CPU], 1930-700)
	expect(t, "preemptor's seat", c.Holding(preemptor), c.Node("a"))
	expect(t, "seat of davit's own nominee", c.Holding(ours), nil)
	expectReasons(t, c.Why(c.KindOf(ours), c.Node("b")), "NodeClosed: b takes no more pods")
	expect(t, "retiring", c.Fits(c.KindOf(ours), c.Node("c")), false)
	c.Reopen(c.Node("c"))
	expect(t, "reopened", c.Fits(c.KindOf(ours), c.Node("c")), true)
}

func TestExpectedZonesCountAsDomains(t *testing.T) {
	web := pod("web", class(100, spreads("web", zoneKey, corev1.DoNotSchedule)))
	c := fit.New(fit.Input{Nodes: []*model.Node{node("n", "a")}, Pending: []*model.Pod{web}})
	k, n, mark := c.KindOf(web), c.Node("n"), c.Mark()
	c.Expect(template("b"))
	expect(t, "with an empty zone expected", c.HowMany(k, n, 10), 1)
	c.Place(web, n)
	expectReasons(t, c.Why(k, n), "TopologySpread: a would have 2 pods matching app=web against 0 elsewhere, above maxSkew 1")
	c.Undo(mark)
	expect(t, "with one zone", c.HowMany(k, n, 10), 10)
}

func TestScoreFollowsSoftRules(t *testing.T) {
	spread := class(100, spreads("web", zoneKey, corev1.ScheduleAnyway))
	picky := pod("picky", class(100, func(c *model.PodClass) {
		c.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
			Weight: 1, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: zoneKey, Operator: "In", Values: []string{"a"}}}},
		}}}}
	}))
	friend := pod("friend", class(100, func(c *model.PodClass) {
		c.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
			Weight: 10, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: zoneKey, LabelSelector: selects("web")},
		}}}}
	}))
	web := pod("web", spread)
	c := fit.New(fit.Input{Nodes: []*model.Node{node("n", "a", pod("web", spread))}, Pending: []*model.Pod{web, picky, friend}})
	a, b := c.AddNode(template("a")), c.AddNode(template("b"))
	for p, prefersA := range map[*model.Pod]bool{web: false, picky: true, friend: true} {
		k := c.KindOf(p)
		if inA, inB := c.Score(k, a), c.Score(k, b); !k.Soft || inA == inB || (inA > inB) != prefersA {
			t.Errorf("%s scores %d in a and %d in b", p.Name, inA, inB)
		}
	}
}

func TestFolds(t *testing.T) {
	for name, test := range map[string]struct {
		key   string
		zones []string // of the nodes that run a replica; the first is removed
		to    string
		want  bool
	}{
		"last pod of the other zone": {zoneKey, []string{"b", "a", "a"}, "n1", true},
		"to a third zone":            {zoneKey, []string{"b", "a", "a"}, "spare", false},
		"two zones remain":           {zoneKey, []string{"b", "a", "b"}, "n1", false},
		"began in one zone":          {zoneKey, []string{"a", "a"}, "n1", false},
		"onto its only sibling":      {hostKey, []string{"a", "a"}, "n1", true},
		"two nodes remain":           {hostKey, []string{"a", "a", "a"}, "n1", false},
		"single replica":             {hostKey, []string{"a"}, "spare", false},
	} {
		soft := class(100, spreads("web", test.key, corev1.ScheduleAnyway))
		var nodes []*model.Node
		for i, zone := range test.zones {
			nodes = append(nodes, node(fmt.Sprint("n", i), zone, pod("web", soft)))
		}
		c := fit.New(fit.Input{Nodes: append(nodes, node("spare", "c"))})
		from := c.Node("n0")
		c.Remove(from)
		expect(t, name, c.Folds(c.KindOf(from.Pods()[0]), from, c.Node(model.NodeName(test.to))), test.want)
	}
}

func BenchmarkNew(b *testing.B) {
	for _, nodes := range []int{1000, 10000} {
		b.Run(fmt.Sprint(nodes, " nodes"), func(b *testing.B) {
			in := fullCluster(nodes)
			b.ReportAllocs()
			for b.Loop() {
				if free := fit.New(in).Nodes()[0].Free()[fit.CPU]; free != 1930-30*60 {
					b.Fatalf("%dm is free", free)
				}
			}
		})
	}
}

func BenchmarkFits(b *testing.B) {
	in := fullCluster(1000)
	for _, n := range in.Nodes {
		n.Allocatable.Pods = 110
	}
	c := fit.New(in)
	k, nodes := c.KindOf(in.Nodes[0].Pods[0]), c.Nodes()
	for i := 0; b.Loop(); i++ {
		if n := nodes[i%1000]; c.Fits(k, n) != (n.Index >= 50) {
			b.Fatalf("wrong answer for %s", n.Name)
		}
	}
}
