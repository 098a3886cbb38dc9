package grow_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
	"github.com/davit-autoscaler/davit/internal/workload"
)

// failer is what the checks need of a test, a benchmark or a property test.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// check judges a plan from outside, slowly and with none of the planner's code.
func check(t failer, s *model.Snapshot, settings *model.Settings, p *model.Plan) {
	t.Helper()
	checkAccounts(t, s, p)
	checkSeats(t, s, settings, p, false)
	checkSeats(t, s, settings, p, true)
	checkLimits(t, s, settings, p)
	for _, launch := range p.Launches {
		checkZones(t, s.Group(launch.Group), settings, launch)
	}
}

// checkAccounts wants every refused pod seated or explained, exactly once, and no node without a purpose.
func checkAccounts(t failer, s *model.Snapshot, p *model.Plan) {
	t.Helper()
	seen := map[*model.Pod]int{}
	for _, placement := range p.Placements {
		seen[placement.Pod]++
	}
	for _, node := range nodesOf(p) {
		for _, pod := range node.Pods {
			seen[pod]++
		}
		if g := s.Group(node.Offering.Group); len(node.Pods) == 0 && !node.Surplus && g.Size >= max(g.Floor, g.Min) {
			t.Fatalf("a node of %s is bought for nothing", g.Name)
		}
	}
	for _, wait := range p.Waits {
		for _, pod := range wait.Pods {
			seen[pod]++
		}
		if wait.Reason.Code == "" || wait.Reason.Text == "" || wait.Reason.Remedy == "" {
			t.Fatalf("%s waits without a reason and a remedy: %+v", wait.Pods[0].Name, wait.Reason)
		}
	}
	for _, pod := range s.Cluster.Pending {
		if seen[pod] > 1 || seen[pod] == 0 && !pod.Refused.IsZero() && pod.Nominated == "" {
			t.Fatalf("%s is in the plan %d times", pod.Name, seen[pod])
		}
	}
}

// checkSeats wants an order in which the scheduler's rules allow each seat; the planner's own is the hint. If together,
// all new nodes are there once the first is used, and otherwise each joins with its first pod. A spread over nodes is
// held only to the second: any later node lowers its minimum to zero.
func checkSeats(t failer, s *model.Snapshot, settings *model.Settings, p *model.Plan, together bool) {
	t.Helper()
	planner := grow.New(s, settings, &model.Plan{}, func(*model.Pod) bool { return true })
	planner.Serve()
	turns, c := planner.Turns(), fit.FromSnapshot(s, settings)
	planned := nodesOf(p)
	added := make([]*fit.Node, len(planned))
	nodeOf := map[*model.Pod]func() *fit.Node{}
	for _, placement := range p.Placements {
		nodeOf[placement.Pod] = func() *fit.Node { return c.Node(placement.Node) }
	}
	for i := range planned {
		for _, pod := range planned[i].Pods {
			if pod.Node != "" {
				grow.Evacuate(c, c.Node(pod.Node))
			}
			nodeOf[pod] = func() *fit.Node {
				if added[i] == nil {
					for j := range planned {
						if j == i || together {
							added[j] = c.AddNode(planned[j].Offering.Node)
						}
					}
				}
				return added[i]
			}
		}
	}
	for _, pod := range slices.SortedFunc(maps.Keys(nodeOf), func(a, b *model.Pod) int { return turns[a] - turns[b] }) {
		node := nodeOf[pod]()
		if k := c.KindOf(pod); !c.Fits(k, node) && (!together || !k.HostSpread || c.Why(k, node)[0].Code != fit.CodeSpread) {
			t.Fatalf("%s cannot take its seat: %v", pod.Name, c.Why(k, node))
		}
		c.Place(pod, node)
	}
}

func checkLimits(t failer, s *model.Snapshot, settings *model.Settings, p *model.Plan) {
	t.Helper()
	bought := nodesOf(p)
	var total model.Resources
	for _, n := range s.Nodes {
		total = total.Add(n.Capacity)
	}
	units := map[model.GroupName]int{}
	for _, node := range bought {
		o := node.Offering
		total, units[o.Group] = total.Add(o.Node.Capacity), units[o.Group]+o.Weight
		if g := s.Group(o.Group); units[o.Group] > g.Room || g.NoGrowth != nil || o.Blocked != nil && node.Pinned {
			t.Fatalf("%s cannot give %d nodes, one in %s", o.Group, units[o.Group], o.Zone)
		}
	}
	for name, limit := range map[string][2]int{
		"nodes": {len(s.Nodes) + len(bought), settings.Limits.MaxNodes}, "nodes per scale-up": {len(bought), settings.ScaleUp.MaxNodes},
		"millicores": {int(total.MilliCPU), settings.Limits.Cores.Max * 1000}, "bytes": {int(total.Memory), settings.Limits.MemoryGiB.Max << 30},
	} {
		if len(bought) > 0 && limit[1] > 0 && limit[0] > limit[1] {
			t.Fatalf("%d %s, above the limit of %d", limit[0], name, limit[1])
		}
	}
}

// checkZones wants every pinned node to get its zone however AWS breaks ties, and no skew that AZRebalance would act on.
func checkZones(t failer, g *model.Group, settings *model.Settings, launch model.Launch) {
	t.Helper()
	pinned, after, surplus := maps.Clone(g.Zones), maps.Clone(g.Zones), 0
	for _, node := range launch.Nodes {
		after[node.Offering.Zone]++
		if node.Pinned {
			pinned[node.Offering.Zone]++
		}
		if node.Surplus {
			surplus++
		}
		if launch.Direct && node.Offering.Blocked != nil {
			t.Fatalf("%s is launched in %s, which is blocked", g.Name, node.Offering.Zone)
		}
	}
	if surplus > settings.ScaleUp.MaxSurplus || launch.Direct && !g.Direct || launch.Suspend && (!g.MaySuspend || !launch.Direct) {
		t.Fatalf("%s: surplus %d, direct %v, suspend %v", g.Name, surplus, launch.Direct, launch.Suspend)
	}
	if launch.Direct {
		least, _ := after.Range()
		skews := slices.ContainsFunc(launch.Nodes, func(n model.PlannedNode) bool { return after[n.Offering.Zone] > least+1 })
		if launch.Suspend != (skews && g.Rebalancing) {
			t.Fatalf("%s goes from %v to %v, and suspend is %v", g.Name, g.Zones, after, launch.Suspend)
		}
		return
	}
	for _, unlucky := range g.Zones.Sorted() {
		if got := raised(g.Zones, len(launch.Nodes), unlucky); got[unlucky] < pinned[unlucky] {
			t.Fatalf("raising %s from %v by %d may give %v, but needs %v", g.Name, g.Zones, len(launch.Nodes), got, pinned)
		}
	}
}

// raised is AWS's emptiest-zone rule, with one zone losing every tie.
func raised(zones model.ZoneCounts, by int, unlucky model.Zone) model.ZoneCounts {
	zones = maps.Clone(zones)
	order := append(slices.DeleteFunc(zones.Sorted(), func(z model.Zone) bool { return z == unlucky }), unlucky)
	for range by {
		zones[slices.MinFunc(order, func(a, b model.Zone) int { return zones[a] - zones[b] })]++
	}
	return zones
}

func nodesOf(p *model.Plan) []model.PlannedNode {
	var nodes []model.PlannedNode
	for _, launch := range p.Launches {
		nodes = append(nodes, launch.Nodes...)
	}
	return nodes
}

func priceOf(p *model.Plan) model.Price {
	var price model.Price
	for _, node := range nodesOf(p) {
		price += node.Offering.Price
	}
	return price
}

func waiting(p *model.Plan) int {
	pods := 0
	for _, wait := range p.Waits {
		pods += len(wait.Pods)
	}
	return pods
}

// boot edits the snapshot as the controller would once the plan's nodes are on their way, and binds the pods
// that can take their seats on registered nodes at once.
func boot(s *model.Snapshot, p *model.Plan) {
	booked, scheduler := map[model.NodeName][]*model.Pod{}, fit.FromSnapshot(s, unlimited())
	for _, planned := range nodesOf(p) {
		name := model.NodeName(fmt.Sprintf("slot-%05d", len(s.Nodes)))
		node := workload.Join(s.Group(planned.Offering.Group), planned.Offering.Zone, name, model.PhaseComing)
		node.Surplus, booked[name] = planned.Surplus, planned.Pods
		s.Nodes = append(s.Nodes, node)
	}
	for _, placement := range p.Placements {
		booked[placement.Node] = append(booked[placement.Node], placement.Pod)
		if node := model.FindNode(s.Cluster.Nodes, placement.Node); node != nil && scheduler.Fits(scheduler.KindOf(placement.Pod), scheduler.Node(node.Name)) {
			scheduler.Place(placement.Pod, scheduler.Node(node.Name))
			placement.Pod.Node, node.Pods = node.Name, append(node.Pods, placement.Pod)
		}
	}
	s.Cluster.Pending = slices.DeleteFunc(s.Cluster.Pending, func(pod *model.Pod) bool { return pod.Node != "" })
	for _, node := range s.Nodes {
		if node.Phase != model.PhaseComing {
			continue
		}
		node.Booked = nil
		for _, pod := range booked[node.Name] {
			at := slices.IndexFunc(node.Booked, func(b model.Booking) bool { return b.Class == pod.Class.Key })
			if at < 0 {
				at, node.Booked = len(node.Booked), append(node.Booked, model.Booking{Class: pod.Class.Key})
			}
			node.Booked[at].Count++
		}
	}
	slices.SortFunc(s.Nodes, func(a, b *model.Node) int { return cmp.Compare(a.Name, b.Name) })
}
