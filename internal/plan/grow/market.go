package grow

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

// market is what can be bought, and what is left of the limits.
type market struct {
	snapshot *model.Snapshot
	settings *model.Settings
	cluster  *fit.Cluster
	groups   []*group
	groupOf  map[model.GroupName]*group
	offers   []*offer
	// left is what remains of each limit, and exhausted the reason to give when it is too little.
	left      []int64
	exhausted []model.Reason
	// shut says why nothing at all is bought; nil if something may be.
	shut     *model.Reason
	expander *expander
	menus    menus
}

// group is a group that has offerings.
type group struct {
	*model.Group
	// offers is sorted by zone.
	offers []*offer
	// zones includes the nodes that the plan has bought.
	zones model.ZoneCounts
	// surplus counts the nodes, planned or still on their way, that came only for another's zone. pinned and spilled
	// count the planned nodes of those sorts.
	surplus, pinned, spilled int
}

// offer is an offering as the planner sees it.
type offer struct {
	*model.Offering
	index int
	group *group
	// room is what is left for pods after the DaemonSets.
	room fit.Vector
	cost model.Price
	uses []pack.Use
	// tier is the expanders' rank, which comes before the price, and tiebreak the one after it. Lower is better.
	tier, tiebreak int
	// peers is the offers that are as good a buy; nil until it is needed.
	peers []*offer
}

// shop opens the market on first use: most plans buy nothing.
func (p *Planner) shop() *market {
	if p.market != nil {
		return p.market
	}
	m := &market{snapshot: p.snapshot, settings: p.settings, cluster: p.cluster, groupOf: map[model.GroupName]*group{}}
	m.expander = newExpander(p.snapshot, p.settings)
	for _, facts := range p.snapshot.Groups {
		if len(facts.Offerings) == 0 {
			continue
		}
		g := &group{Group: facts, zones: model.ZoneCounts{}}
		maps.Copy(g.zones, facts.Zones)
		for _, offering := range facts.Offerings {
			o := &offer{Offering: offering, index: len(m.offers), group: g, room: p.cluster.Room(offering.Node), cost: m.expander.cost(offering)}
			g.offers, m.offers = append(g.offers, o), append(m.offers, o)
		}
		m.groups, m.groupOf[g.Name] = append(m.groups, g), g
	}
	for _, n := range p.snapshot.Nodes {
		if g := m.groupOf[n.Group]; g != nil && n.Surplus && (n.Phase == model.PhaseComing || n.Phase == model.PhaseStarting) {
			g.surplus++
		}
	}
	m.menus = newMenus(m.offers)
	m.setLimits()
	m.shut = m.whyShut()
	p.market = m
	return m
}

func (m *market) whyShut() *model.Reason {
	var reason model.Reason
	switch {
	case !m.settings.ScaleUp.FromZero && !slices.ContainsFunc(m.snapshot.Nodes, func(n *model.Node) bool { return n.Ready }):
		reason = CodeNoReadyNode.Because("the cluster has no ready node").Fix("start one node, or drop --scale-up-from-zero=false")
	case m.expander.refusesAll():
		reason = CodeExpanderRefused.Because("the gRPC expander chose no group").Fix("see the expander's own log")
	default:
		return nil
	}
	return &reason
}

// open reports whether one node of the offer could be bought with these limits.
func (m *market) open(o *offer, left []int64) bool {
	return m.shut == nil && o.group.NoGrowth == nil && o.Blocked == nil && pack.Affordable(o.uses, left) > 0
}

// whyClosed gives every reason for which open is false.
func (m *market) whyClosed(o *offer) []model.Reason {
	var reasons []model.Reason
	for _, reason := range []*model.Reason{m.shut, o.group.NoGrowth, o.Blocked} {
		if reason != nil && !slices.Contains(reasons, *reason) {
			reasons = append(reasons, *reason)
		}
	}
	return append(reasons, m.overdrawn(o, 1)...)
}

// overdrawn gives the limits that a number of nodes of the offer would pass.
func (m *market) overdrawn(o *offer, nodes int) []model.Reason {
	var reasons []model.Reason
	for _, use := range o.uses {
		if use.Amount*int64(nodes) > m.left[use.Limit] {
			reasons = append(reasons, m.exhausted[use.Limit])
		}
	}
	return reasons
}

// peersOf is the offers that cost the same as o or, if groups are to be balanced, are similar to it.
func (m *market) peersOf(o *offer) []*offer {
	if o.peers == nil {
		for _, other := range m.offers {
			if other.cost == o.cost || m.settings.ScaleUp.BalanceSimilar && m.similar(o, other) {
				o.peers = append(o.peers, other)
			}
		}
	}
	return o.peers
}

// similar reports whether two offers are the same machine for the sake of balance. Of their labels only the instance
// type is compared, since each pod is checked against the group that it goes to.
func (m *market) similar(a, b *offer) bool {
	s := &m.settings.ScaleUp
	if len(s.BalancingLabels) > 0 {
		return !slices.ContainsFunc(s.BalancingLabels, func(key string) bool {
			value, ok := a.Node.Labels[key]
			other, also := b.Node.Labels[key]
			return !ok || !also || value != other
		})
	}
	near := func(x, y int64, ratio float64) bool { return float64(max(x, y)-min(x, y)) <= float64(max(x, y))*ratio }
	x, y := a.Node, b.Node
	return (a.Type == b.Type || slices.Contains(s.BalancingIgnore, corev1.LabelInstanceTypeStable)) &&
		x.Capacity.MilliCPU == y.Capacity.MilliCPU && near(x.Capacity.Memory, y.Capacity.Memory, s.Similarity.Memory) &&
		near(x.Allocatable.MilliCPU, y.Allocatable.MilliCPU, s.Similarity.Allocatable) &&
		near(x.Allocatable.Memory, y.Allocatable.Memory, s.Similarity.Allocatable) &&
		near(a.room[fit.CPU], b.room[fit.CPU], s.Similarity.Free) && near(a.room[fit.Memory], b.room[fit.Memory], s.Similarity.Free) &&
		(a.Market == b.Market || !m.expander.byMarket)
}
