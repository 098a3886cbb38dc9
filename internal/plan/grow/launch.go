package grow

import (
	"fmt"
	"maps"
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

// manyNodes is where one raise of desired capacity beats the balanced calls that LaunchInstances would take.
const manyNodes = 12

// Finish writes the seats and purchases into the plan.
func (p *Planner) Finish() {
	for _, s := range p.seats {
		if !s.node.Added && s.pod.Node == "" && s.pod.Role != model.RoleVirtual {
			p.plan.Placements = append(p.plan.Placements, model.Placement{Pod: s.pod, Node: s.node.Name})
		}
	}
	if len(p.bought) == 0 {
		return
	}
	for _, g := range p.market.groups {
		p.padWeights(g)
	}
	launches := map[*group]*model.Launch{}
	for i, node := range p.planned(mark{}) {
		b := p.bought[i]
		if launches[b.offer.group] == nil {
			launches[b.offer.group] = &model.Launch{Group: b.offer.Group, Reason: *b.why}
		}
		launches[b.offer.group].Nodes = append(launches[b.offer.group].Nodes, node)
	}
	for _, g := range p.market.groups {
		if launch := launches[g]; launch != nil {
			p.market.choosePath(g, launch)
			launch.Reason = describe(launch, g.heaviest() > 1)
			p.plan.Launches = append(p.plan.Launches, *launch)
		}
	}
}

// heaviest is the largest weight that the group may launch.
func (g *group) heaviest() int {
	weight := 1
	for _, choice := range g.Facts.Choices {
		weight = max(weight, choice.Weight)
	}
	return weight
}

// padWeights makes a raise of desired capacity a multiple of the largest weight, as far as the limits allow. Otherwise a
// heavy instance could overshoot it, and AWS might then end a light one that is busy.
func (p *Planner) padWeights(g *group) {
	heaviest, weight := g.heaviest(), max(g.offers[0].Weight, 1)
	exposed := func(i model.Instance) bool { return i.Live() && !i.Protected && i.Weight < heaviest }
	if g.direct() || heaviest == weight || !slices.ContainsFunc(g.Facts.Instances, exposed) {
		return
	}
	nodes := 0
	for _, count := range p.Added(g.Name) {
		nodes += count
	}
	var padding []*load
	for (nodes+len(padding))*weight%heaviest != 0 {
		padding = append(padding, &load{})
	}
	slots := p.market.arrange(g, padding, slices.Clone(p.market.left))
	if len(slots) < len(padding) || g.surplus+len(slots) > p.settings.ScaleUp.MaxSurplus {
		return
	}
	for _, s := range slots {
		s.load, s.surplus = nil, true
		p.add(s, &model.Reason{})
	}
}

// planned is the nodes bought since a mark.
func (p *Planner) planned(since mark) []model.PlannedNode {
	nodes := make([]model.PlannedNode, len(p.bought)-since.bought)
	at := make(map[*fit.Node]int, len(nodes))
	for i, b := range p.bought[since.bought:] {
		nodes[i], at[b.node] = model.PlannedNode{Offering: b.offer.Offering, Pinned: b.pinned, Surplus: b.surplus, Trial: b.trial}, i
	}
	for _, s := range p.seats[since.seats:] {
		i, ok := at[s.node]
		if !ok {
			continue
		}
		node, b := &nodes[i], p.bought[since.bought+i]
		// Packing has judged the pods of the load, which come first. Those that were seated later may pin the node too.
		if !node.Pinned && (b.load == nil || len(node.Pods) >= len(b.load.wants)) {
			node.Pinned = p.pins(s.kind, b.offer)
		}
		node.Pods, node.Surplus = append(node.Pods, s.pod), false
	}
	return nodes
}

// choosePath decides how a group's launch is carried out.
func (m *market) choosePath(g *group, launch *model.Launch) {
	launch.Direct = g.direct()
	if !launch.Direct || !g.Rebalancing {
		return
	}
	least, _ := g.zones.Range()
	pinned := maps.Clone(g.Zones)
	skews, dependsOnTie := false, false
	for _, node := range launch.Nodes {
		zone := node.Offering.Zone
		skews = skews || g.zones[zone] > least+1
		if node.Pinned {
			pinned[zone]++
			dependsOnTie = dependsOnTie || pinned[zone] > least
		}
	}
	launch.Suspend = skews
	soldOut := slices.ContainsFunc(g.offers, func(o *offer) bool { return o.Blocked != nil })
	if g.MustBalance() && len(launch.Nodes) > manyNodes && !dependsOnTie && !soldOut && g.heaviest() == 1 && m.mayRaise(g) {
		launch.Direct = false
	}
}

// describe gives a launch its reason, with the cost of any surplus.
func describe(launch *model.Launch, weighted bool) model.Reason {
	var pods []*model.Pod
	var surplus int
	var cost model.Price
	for _, node := range launch.Nodes {
		pods = append(pods, node.Pods...)
		if node.Surplus {
			surplus, cost = surplus+1, cost+node.Offering.Price
		}
	}
	reason := launch.Reason
	if reason.Code == "" {
		switch first := pods[0]; {
		case first.Node != "":
			reason = CodeDisplaced.Because("room for %s, whose node %s is going", andOthers(pods), first.Node)
		default:
			reason = CodePodsPending.Because("room for %s", andOthers(pods))
		}
	}
	if surplus == 0 {
		return reason
	}
	purpose, remedy := "to reach the zone", zoneRemedy
	if launch.Direct {
		purpose, remedy = "to keep the zones balanced", balanceRemedy
	} else if !slices.ContainsFunc(launch.Nodes, func(n model.PlannedNode) bool { return n.Pinned }) && weighted {
		purpose, remedy = "so that a heavier type cannot overshoot", "use one group for each size"
	}
	reason.Text += fmt.Sprintf(", with %s (%s) %s", counting(surplus, "surplus node"), cost, purpose)
	return reason.Fix("to do without the surplus, %s", remedy)
}

const (
	zoneRemedy    = "use one group for each zone, or let davit call autoscaling:LaunchInstances and suspend AZRebalance"
	balanceRemedy = "suspend AZRebalance on the group or let davit do so (--manage-groups), or use one group for each zone"
)

func andOthers(pods []*model.Pod) string {
	if len(pods) == 1 {
		return pods[0].Ref()
	}
	return fmt.Sprintf("%s and %s", pods[0].Ref(), counting(len(pods)-1, "other pod"))
}

func counting(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
