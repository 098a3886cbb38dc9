package grow

import (
	"slices"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

// slot is one node to buy.
type slot struct {
	offer *offer
	// load is nil for a surplus node.
	load            *load
	pinned, surplus bool
	// unsure is set if AWS may put the node in another zone.
	unsure bool
	// spills is set if AWS is left to get round a sold-out zone.
	spills bool
}

func costOf(slots []slot) model.Price {
	var cost model.Price
	for _, s := range slots {
		cost += s.offer.cost
	}
	return cost
}

// direct reports whether the group's launch names its zones.
func (g *group) direct() bool { return g.Direct && g.spilled == 0 }

// bound reports whether a node can be had only in the group's emptiest zones.
func (g *group) bound() bool { return len(g.offers) > 1 && (!g.direct() || g.MustBalance()) }

// toReach is the fewest nodes that a bound group must add to be sure of so many in each zone.
func (g *group) toReach(wanted model.ZoneCounts) int {
	level := 0
	for _, o := range g.offers {
		if wanted[o.Zone] > 0 {
			level = max(level, g.zones[o.Zone]+wanted[o.Zone])
		}
	}
	if g.direct() {
		level-- // the others may stay one behind
	}
	nodes := 0
	for _, o := range g.offers {
		nodes += max(wanted[o.Zone], level-g.zones[o.Zone])
	}
	return nodes
}

// unreachable is the surplus of a zone that the cap, a limit or a sold-out zone puts out of reach.
const unreachable = 1 << 20

// surplusFor is how many other nodes it takes to get one of the offer.
func (m *market) surplusFor(o *offer) int {
	if !o.group.bound() {
		return 0
	}
	if slots := m.arrange(o.group, []*load{{wish: o, zones: []*offer{o}}}, slices.Clone(m.left)); len(slots) > 0 {
		return len(slots) - 1
	}
	return unreachable
}

// arrange gives as many loads as it can a zone of the group, with the least surplus, and takes the nodes from left.
func (m *market) arrange(g *group, loads []*load, left []int64) []slot {
	slots := m.slotsFor(g, loads, left)
	for _, s := range slots {
		pack.Spend(s.offer.uses, left, 1)
	}
	return slots
}

func (m *market) slotsFor(g *group, loads []*load, left []int64) []slot {
	loads = slices.Clone(loads)
	slices.SortStableFunc(loads, func(a, b *load) int { return a.choices(g) - b.choices(g) })
	open := slices.DeleteFunc(slices.Clone(g.offers), func(o *offer) bool { return !m.open(o, left) })
	if len(open) == 0 {
		return nil
	}
	unpinned := g.pinned == 0 && (len(loads) == 0 || loads[0].zones == nil)
	raise := leveller{market: m, group: g, offers: g.offers, direct: g.direct(), left: left, maxSurplus: m.settings.ScaleUp.MaxSurplus - g.surplus}
	switch {
	case g.spilled > 0 || !g.Direct && unpinned && len(open) < len(g.offers):
		return raise.spill(loads, open)
	case !g.Direct:
		return raise.arrange(loads)
	case g.MustBalance():
		slots := raise.arrange(loads)
		if len(slots) < len(loads) && len(open) < len(g.offers) && unpinned && m.mayRaise(g) {
			return raise.spill(loads, open)
		}
		return slots
	case g.Rebalancing:
		// Staying balanced saves suspending AZRebalance.
		raise.maxSurplus = 0
		if slots := raise.arrange(loads); len(slots) == len(loads) {
			return slots
		}
	}
	return m.asWished(g, loads, open, slices.Clone(left))
}

// mayRaise reports whether raising the group's desired capacity can be expected to work.
func (m *market) mayRaise(g *group) bool {
	return g.Unfilled == 0 && !m.snapshot.State.Denied(model.ActionSetDesired, g.Name)
}

func (l *load) choices(g *group) int {
	if l.zones == nil {
		return len(g.offers)
	}
	return len(l.zones)
}

func (l *load) suits(o *offer) bool { return l.zones == nil || slices.Contains(l.zones, o) }

// asWished arranges a group that may have any skew. A load without a wish goes to the emptiest zone.
func (m *market) asWished(g *group, loads []*load, open []*offer, left []int64) []slot {
	var slots []slot
	added := model.ZoneCounts{}
	for _, l := range loads {
		o := l.wish
		if o == nil {
			o = slices.MinFunc(open, func(a, b *offer) int { return g.zones[a.Zone] + added[a.Zone] - g.zones[b.Zone] - added[b.Zone] })
		}
		if m.open(o, left) {
			pack.Spend(o.uses, left, 1)
			added[o.Zone]++
			slots = append(slots, slot{offer: o, load: l, pinned: l.zones != nil && len(g.offers) > 1})
		}
	}
	return slots
}

// leveller arranges a group in which each new node goes to an emptiest zone: by AWS's rule when desired capacity is
// raised, or by davit's own when it names zones and must keep them balanced. Only ties differ: AWS's are unknown.
type leveller struct {
	*market
	group      *group
	offers     []*offer
	direct     bool
	left       []int64
	maxSurplus int
}

// arrange serves as many loads as the cap and the limits allow. The loads with the fewest zones must come first.
func (v *leveller) arrange(loads []*load) []slot {
	surplus := max(v.maxSurplus, 0)
	sequence := v.sequence(len(loads) + surplus)
	for len(loads) > 0 {
		var slots []slot
		var served []*load
		for nodes := min(len(loads), len(sequence)); nodes <= min(len(loads)+surplus, len(sequence)); nodes++ {
			if slots, served = v.match(sequence[:nodes], loads); len(served) == len(loads) {
				return v.affordable(slots)
			}
		}
		loads = served
	}
	return nil
}

// spill raises desired capacity and counts on AWS to move on from the zones that are not open. No zone is then sure.
func (v *leveller) spill(loads []*load, open []*offer) []slot {
	v.offers, v.direct = open, false
	slots := v.arrange(slices.DeleteFunc(loads, func(l *load) bool { return l.zones != nil }))
	for i := range slots {
		slots[i].spills, slots[i].unsure = true, true
	}
	return slots
}

// affordable guards against a quota on one zone, which a tie may fall on although the sequence avoided it.
func (v *leveller) affordable(slots []slot) []slot {
	left := slices.Clone(v.left)
	for _, s := range slots {
		if pack.Affordable(s.offer.uses, left) == 0 {
			return nil
		}
		pack.Spend(s.offer.uses, left, 1)
	}
	return slots
}

// sequence is the zones of up to most nodes, one after another. It ends where a node cannot be bought.
func (v *leveller) sequence(most int) []*offer {
	var sequence []*offer
	left, added := slices.Clone(v.left), model.ZoneCounts{}
	count := func(o *offer) int { return v.group.zones[o.Zone] + added[o.Zone] }
	for len(sequence) < most {
		next := slices.MinFunc(v.offers, func(a, b *offer) int {
			return 2*(count(a)-count(b)) + trueFirst(v.open(a, left), v.open(b, left))
		})
		if pack.Affordable(next.uses, left) == 0 || v.direct && !v.open(next, left) {
			break
		}
		pack.Spend(next.uses, left, 1)
		added[next.Zone]++
		sequence = append(sequence, next)
	}
	return sequence
}

// outcome is what adding a number of nodes gives: some in each zone for sure, and one more in some of the tied zones.
type outcome struct {
	sure   map[*offer]int
	tied   []*offer
	extras int
}

func (v *leveller) outcomeOf(sequence []*offer) *outcome {
	out := &outcome{sure: map[*offer]int{}}
	for _, o := range sequence {
		out.sure[o]++
	}
	level := unreachable
	for _, o := range v.offers {
		level = min(level, v.group.zones[o.Zone]+out.sure[o])
	}
	for _, o := range v.offers {
		if out.sure[o] > 0 && v.group.zones[o.Zone]+out.sure[o] > level {
			out.sure[o]--
			out.extras++
		}
		if v.group.zones[o.Zone]+out.sure[o] == level && (!v.direct || v.open(o, v.left)) {
			out.tied = append(out.tied, o)
		}
	}
	return out
}

// match gives loads the nodes of a sequence. It returns all the nodes, and the loads that got one.
func (v *leveller) match(sequence []*offer, loads []*load) (slots []slot, served []*load) {
	out := v.outcomeOf(sequence)
	tied := slices.Clone(out.tied)
	for _, l := range loads {
		tieSuits := v.direct || !slices.ContainsFunc(tied, func(o *offer) bool { return !l.suits(o) })
		if s, ok := v.take(out, l, tieSuits); ok {
			// A load that every outcome of a tie suits does not wait for one zone.
			s.load, s.pinned = l, l.zones != nil && len(v.group.offers) > 1 && !s.unsure
			slots, served = append(slots, s), append(served, l)
		}
	}
	for {
		s, ok := v.take(out, &load{}, true)
		if !ok {
			return slots, served
		}
		s.surplus = true
		slots = append(slots, s)
	}
}

// take finds a load a node of the outcome. A pinned load leaves the ties to others while it can.
func (v *leveller) take(out *outcome, l *load, tieSuits bool) (slot, bool) {
	var best *offer
	var bestRank int
	for _, o := range v.offers {
		sure, rank := out.sure[o] > 0, 0
		if !l.suits(o) || l.zones != nil && o.Blocked != nil || !sure && (!tieSuits || out.extras == 0 || !slices.Contains(out.tied, o)) {
			continue
		}
		for _, merit := range []bool{sure && l.zones != nil, o == l.wish, o.Blocked == nil, sure} {
			rank = 2*rank - trueFirst(merit, false)
		}
		if best == nil || rank > bestRank {
			best, bestRank = o, rank
		}
	}
	switch {
	case best == nil:
		return slot{}, false
	case out.sure[best] > 0:
		out.sure[best]--
		return slot{offer: best, unsure: best.Blocked != nil}, true
	}
	out.extras--
	out.tied = slices.DeleteFunc(out.tied, func(o *offer) bool { return o == best })
	return slot{offer: best, unsure: !v.direct}, true
}
