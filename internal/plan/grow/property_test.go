package grow_test

import (
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan"
	"github.com/davit-autoscaler/davit/internal/workload"
)

var soldOut = &model.Reason{Code: "SoldOut", Text: "AWS has no capacity"}

func drawService(t *rapid.T, i int) workload.Service {
	s := workload.NewService(fmt.Sprint("s", i), rapid.IntRange(1, 14).Draw(t, "replicas"),
		rapid.SampledFrom([]int64{100, 500, 900, 1500, 3000, 7000}).Draw(t, "cpu"), rapid.SampledFrom([]int64{128, 2048, 6000}).Draw(t, "memory")+int64(i))
	other := map[string]string{workload.LabelApp: "s0"}
	switch rapid.IntRange(0, 14).Draw(t, "rule") {
	case 0, 1:
		return s.Selecting(corev1.LabelTopologyZone, string(rapid.SampledFrom(workload.Zones).Draw(t, "zone")))
	case 2:
		return s.Spread(corev1.LabelTopologyZone, s.Own())
	case 3:
		return s.Spread(corev1.LabelHostname, s.Own())
	case 4:
		return s.Apart(corev1.LabelHostname, s.Own())
	case 5:
		return s.Apart(corev1.LabelTopologyZone, s.Own())
	case 6:
		return s.Near(corev1.LabelTopologyZone, s.Own())
	case 7:
		return s.Apart(corev1.LabelHostname, other)
	case 8:
		return s.Near(rapid.SampledFrom([]string{corev1.LabelHostname, corev1.LabelTopologyZone}).Draw(t, "key"), other)
	case 9:
		s.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	case 10:
		return s.Spread(corev1.LabelTopologyZone, s.Own()).Apart(corev1.LabelHostname, s.Own())
	}
	return s
}

// drawCluster draws groups of every launch path with nodes, limits and shortages, and pods with every kind of rule.
func drawCluster(t *rapid.T) (*model.Snapshot, *model.Settings) {
	w := &workload.Workload{DaemonSets: []workload.Service{workload.NewService("agent", 0, 100, 100)}}
	w.Running = []workload.Service{workload.NewService("old", 1, 1500, 1000)}
	for i := range rapid.IntRange(1, 4).Draw(t, "groups") {
		machine := workload.Standard(rapid.SampledFrom([]string{"c5", "m5"}).Draw(t, "family"), rapid.SampledFrom([]int64{2, 4, 8}).Draw(t, "vcpus"))
		zones := rapid.SampledFrom([][]model.Zone{workload.Zones, workload.Zones[:2], workload.Zones[:1], workload.Zones[2:]}).Draw(t, "zones")
		w.Groups = append(w.Groups, workload.Group{Name: model.GroupName(fmt.Sprint("g", i)), Machine: machine, Zones: zones, Max: rapid.SampledFrom([]int{200, 200, 6}).Draw(t, "max")})
		for range rapid.IntRange(0, 3).Draw(t, "nodes") {
			w.Nodes = append(w.Nodes, workload.Node{Group: i, Zone: rapid.SampledFrom(zones).Draw(t, "zone"), Services: []int{0}})
		}
	}
	for i := range rapid.IntRange(1, 5).Draw(t, "services") {
		w.Pending = append(w.Pending, drawService(t, i))
	}
	s, settings := w.Snapshot(), model.DefaultSettings()
	for _, g := range s.Groups {
		g.Direct, g.MaySuspend = rapid.Bool().Draw(t, "direct"), rapid.Bool().Draw(t, "maySuspend")
		if at := rapid.IntRange(0, 9).Draw(t, "luck"); at >= 10-len(g.Offerings) {
			g.Offerings[9-at].Blocked = soldOut
		}
	}
	settings.Limits.MaxNodes = rapid.SampledFrom([]int{0, 0, 12}).Draw(t, "maxNodes")
	settings.Limits.Cores.Max = rapid.SampledFrom([]int{0, 0, 60}).Draw(t, "cores")
	settings.ScaleUp.MaxSurplus = rapid.SampledFrom([]int{10, 10, 1}).Draw(t, "maxSurplus")
	settings.ScaleUp.BalanceSimilar = rapid.Bool().Draw(t, "balance")
	settings.ScaleUp.Expanders = []string{rapid.SampledFrom([]string{"least-waste", "least-waste", "price", "priority", "most-pods", "least-nodes", "random"}).Draw(t, "expander")}
	s.State.NoNominations = rapid.Bool().Draw(t, "noNominations")
	s.Cluster.Priorities = []model.PriorityTier{{Priority: 10, Patterns: []string{"g1"}}}
	return s, &settings
}

func TestPlansAreSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, settings := drawCluster(t)
		check(t, s, settings, plan.Make(s, settings, plan.GrowOnly))
	})
}

func TestPlansRepeatWhateverTheOrderOfPods(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, settings := drawCluster(t)
		first := plan.Make(s, settings, plan.GrowOnly)
		s.Cluster.Pending = rapid.Permutation(s.Cluster.Pending).Draw(t, "order")
		if second := plan.Make(s, settings, plan.GrowOnly); !reflect.DeepEqual(first, second) {
			t.Fatalf("first %s, then %s", outline(first), outline(second))
		}
	})
}

func TestPlanningAgainWhileNodesBootBuysNothingTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, settings := drawCluster(t)
		// A node that is bought late in a plan lowers the minimum of a spread over nodes, and then more are truly needed.
		s.Cluster.Pending = slices.DeleteFunc(s.Cluster.Pending, func(pod *model.Pod) bool {
			return len(pod.Class.Spread) > 0 && pod.Class.Spread[0].TopologyKey == corev1.LabelHostname
		})
		first := plan.Make(s, settings, plan.GrowOnly)
		boot(s, first)
		second, served := plan.Make(s, settings, plan.GrowOnly), 0
		for _, node := range nodesOf(second) {
			served += len(node.Pods)
		}
		if served > waiting(first) || waiting(second) > waiting(first) {
			t.Fatalf("first %s, then %s", outline(first), outline(second))
		}
	})
}

// The slow twin asks, for each waiting pod, whether any one node that needs no surplus would serve it.
func TestNoPodWaitsThatOneNodeWouldServe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, settings := drawCluster(t)
		settings.Limits = model.Limits{}
		p := plan.Make(s, settings, plan.GrowOnly)
		c, added := fit.FromSnapshot(s, settings), map[model.GroupName]int{}
		for _, placement := range p.Placements {
			c.Place(placement.Pod, c.Node(placement.Node))
		}
		for _, planned := range nodesOf(p) {
			node := c.AddNode(planned.Offering.Node)
			added[planned.Offering.Group]++
			for _, pod := range planned.Pods {
				c.Place(pod, node)
			}
		}
		for _, wait := range p.Waits {
			for _, g := range s.Groups {
				for _, o := range g.Offerings {
					simple := len(g.Offerings) == 1 || g.Direct && g.MaySuspend
					if simple && o.Blocked == nil && added[g.Name] < g.Room && len(c.WhyNew(c.KindOf(wait.Pods[0]), o.Node)) == 0 {
						t.Fatalf("%s waits (%s), though %s in %s would serve it", wait.Pods[0].Name, wait.Reason, g.Name, o.Zone)
					}
				}
			}
		}
	})
}

// The slow twin raises desired capacity by one more until every pod's zone is sure.
func TestTheSurplusIsTheLeastThatReachesTheZones(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &workload.Workload{Groups: []workload.Group{threeZones("g", 2)}}
		wanted := model.ZoneCounts{}
		for _, zone := range workload.Zones {
			wanted[zone] = rapid.IntRange(0, 2).Draw(t, "pods")
			w.Pending = append(w.Pending, inZone(zone, wanted[zone]))
		}
		s, settings := w.Snapshot(), model.DefaultSettings()
		g := s.Groups[0]
		g.Direct, settings.ScaleUp.MaxSurplus = false, 100
		for _, zone := range workload.Zones {
			g.Zones[zone] = rapid.IntRange(0, 4).Draw(t, "nodes")
		}
		least := 0
		for slices.ContainsFunc(slices.Collect(maps.Keys(wanted)), func(z model.Zone) bool { return raised(g.Zones, least, z)[z] < g.Zones[z]+wanted[z] }) {
			least++
		}
		p := plan.Make(s, &settings, plan.GrowOnly)
		if check(t, s, &settings, p); len(nodesOf(p)) != least || len(p.Waits) > 0 {
			t.Fatalf("from %v, %v takes %d nodes; the plan is %s", g.Zones, wanted, least, outline(p))
		}
	})
}

// The properties run on one seed unless -rapid.seed names another; 0 draws one.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
