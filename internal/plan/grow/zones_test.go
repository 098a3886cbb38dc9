package grow_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/workload"
)

func TestAZoneIsReachedOnEveryPath(t *testing.T) {
	for _, c := range []struct {
		from                        [3]int
		suspending, balanced, raise string
	}{
		{[3]int{0, 0, 0}, "0/0/1", "0/0/1", "1/1/1 surplus 2"},
		{[3]int{1, 1, 1}, "0/0/1", "0/0/1", "1/1/1 surplus 2"},
		{[3]int{0, 0, 1}, "0/0/1 suspend", "1/1/1 surplus 2", "2/2/1 surplus 4"},
		{[3]int{1, 1, 0}, "0/0/1", "0/0/1", "0/0/1"},
	} {
		w := newWorld(t, groups(threeZones("g", 2)), inZone(workload.Zones[2], 1))
		g := w.Groups[0]
		for i, zone := range workload.Zones {
			g.Zones[zone] = c.from[i]
		}
		w.expect("g launch " + c.suspending)
		g.MaySuspend = false
		w.expect("g launch " + c.balanced)
		g.Direct = false
		w.expect("g raise " + c.raise)
	}
}

func TestAZoneOutOfReachNamesTheRemedy(t *testing.T) {
	for remedy, edit := range map[string]func(*world){
		"--max-surplus-nodes":    func(w *world) { w.settings.ScaleUp.MaxSurplus = 1 },
		"raise the maximum of g": func(w *world) { w.Groups[0].Room = 2 },
		"--max-nodes-total":      func(w *world) { w.settings.Limits.MaxNodes = 2 },
	} {
		w := newWorld(t, groups(threeZones("g", 2)), inZone(workload.Zones[2], 1))
		w.Groups[0].Direct = false
		edit(w)
		if wait := w.expect("wait 1 ZoneOutOfReach").Waits[0]; !strings.Contains(wait.Reason.Remedy, remedy) || len(wait.Refusals) != 3 {
			t.Errorf("the wait is %+v, want the remedy %q and a refusal for each zone", wait, remedy)
		}
	}
}

func TestSurplusCountsInThePrice(t *testing.T) {
	exact := oneZone("exact", 4)
	w := newWorld(t, groups(exact, threeZones("wide", 2)), inZone(workload.Zones[0], 1))
	w.expect("wide launch 1/0/0")
	w.Group("wide").Direct = false
	w.expect("exact launch 1/0/0")
}

func TestOtherPodsUseTheSurplus(t *testing.T) {
	cheap := oneZone("cheap", 2)
	cheap.Price--
	cheap.Zones = workload.Zones[1:2]
	w := newWorld(t, groups(cheap, threeZones("wide", 2)), inZone(workload.Zones[0], 1), whole("web", 2))
	w.Group("wide").Direct = false
	w.expect("wide raise 1/1/1")
}

func TestASoldOutZone(t *testing.T) {
	w := newWorld(t, groups(threeZones("g", 2)), inZone(workload.Zones[2], 1))
	c := w.Groups[0].Offerings[2]
	c.Blocked, c.BlockedUntil = soldOut, w.At.Add(time.Minute)
	if p := w.expect("wait 1 SoldOut"); !p.Recheck.Equal(c.BlockedUntil) {
		t.Errorf("the plan is due again at %s", p.Recheck)
	}
	w = newWorld(t, groups(threeZones("g", 2)), whole("web", 4))
	w.Groups[0].Offerings[2].Blocked = soldOut
	w.expect("g launch 2/2/0 suspend")
	w.Groups[0].MaySuspend = false
	w.expect("g raise 2/2/0")
}

func TestManyUnpinnedNodesOfABalancedGroupAreOneRaise(t *testing.T) {
	w := newWorld(t, groups(threeZones("g", 2)), whole("web", 15))
	w.Groups[0].MaySuspend = false
	w.expect("g raise 5/5/5")
}

func perZone() []workload.Group {
	list := groups(oneZone("a", 2), oneZone("b", 2), oneZone("c", 2))
	for i := range list {
		list[i].Zones = workload.Zones[i : i+1]
	}
	return list
}

func TestSpreadIsPlannedAcrossGroups(t *testing.T) {
	web := whole("web", 30)
	w := newWorld(t, perZone(), web.Spread(corev1.LabelTopologyZone, web.Own()))
	w.expect("a launch 10/0/0; b launch 0/10/0; c launch 0/0/10")
	w.settings.Limits.MaxNodes = 12
	w.expect("a launch 4/0/0; b launch 0/4/0; c launch 0/0/4; wait 18 NodeLimit")
	w.settings.Limits.MaxNodes, w.Group("c").Room = 0, 2
	w.expect("a launch 3/0/0; b launch 0/3/0; c launch 0/0/2; wait 22 GroupAtMaximum")
}

func TestSpreadOverNodesFillsThemToTheLevelOfTheOthers(t *testing.T) {
	web := workload.NewService("web", 36, 100, 100)
	web = web.Spread(corev1.LabelHostname, web.Own())
	w := worldOf(t, &workload.Workload{
		Groups: groups(oneZone("g", 2)), Pending: []workload.Service{web}, Running: []workload.Service{web},
		Nodes: []workload.Node{{Zone: workload.Zones[0], Services: make([]int, 19)}},
	})
	w.expect("g launch 2/0/0")
}

func TestAPodAndTheOneItMustBeNearGetOneNode(t *testing.T) {
	cache := whole("cache", 1)
	newWorld(t, groups(oneZone("large", 4), oneZone("small", 2)), cache, whole("web", 1).Near(corev1.LabelHostname, cache.Own())).expect("large launch 1/0/0")
}

func TestPreferencesSteerTheZone(t *testing.T) {
	web := whole("web", 1)
	web.Template.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
		Weight: 1, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
			{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{string(workload.Zones[1])}},
		}},
	}}}}
	newWorld(t, groups(threeZones("g", 2)), web).expect("g launch 0/1/0")
	newWorld(t, perZone(), web).expect("b launch 0/1/0")
}
