package grow

import (
	"cmp"
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

// tally is the loads that a group has been given so far.
type tally struct {
	loads []*load
	// pinned counts the loads that need their zone, and wished all of them.
	pinned, wished model.ZoneCounts
}

// assigner spreads loads over the offers that are as good a buy as the one that packing chose.
type assigner struct {
	*round
	tallies map[*group]*tally
	// left is the limits with every load paid for, at the offer that it has for now.
	left []int64
	// slack is the offers of the groups that have had to take a surplus, which another load can use for nothing.
	slack []*offer
}

// assign gives each load a group and a zone, and returns the nodes to buy. It leaves out loads whose zone cannot be
// reached.
func (r *round) assign(loads []*load) []slot {
	a := &assigner{round: r, tallies: map[*group]*tally{}, left: slices.Clone(r.market.left)}
	for _, l := range loads {
		pack.Spend(l.wish.uses, a.left, 1)
	}
	// Loads that need a zone go first, so that the others can even out what they leave.
	slices.SortStableFunc(loads, func(x, y *load) int { return trueFirst(x.zonal(), y.zonal()) })
	before := r.cluster.Mark()
	r.stands = map[*offer]*stand{}
	for _, l := range loads {
		a.choose(l)
	}
	r.cluster.Undo(before)
	var slots []slot
	for _, g := range r.market.groups {
		if t := a.tallies[g]; t != nil {
			for _, l := range t.loads {
				pack.Spend(l.wish.uses, a.left, -1)
			}
			slots = append(slots, r.market.arrange(g, t.loads, a.left)...)
		}
	}
	return slots
}

// zonal reports whether some pod of the load can use only one zone.
func (l *load) zonal() bool {
	return slices.ContainsFunc(l.articles, func(a *article) bool {
		return !slices.ContainsFunc(a.suitable.offers, func(o *offer) bool { return o.Zone != l.wish.Zone })
	})
}

// zonesIn is the offers of a group that suit the load; nil if all do.
func (l *load) zonesIn(g *group) []*offer {
	unsuitable := func(o *offer) bool {
		return !pack.Holds(o.room, l.size) || slices.ContainsFunc(l.articles, func(a *article) bool { return !a.suitable.has(o) })
	}
	if !slices.ContainsFunc(g.offers, unsuitable) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(g.offers), unsuitable)
}

// bid is an offer for a load, with what counts against it, the weightiest first.
type bid struct {
	offer *offer
	zones []*offer
	// extra is the nodes that the group's launch grows by, surplus included.
	extra, tiebreak, disliked, inZone int
	cost                              model.Price
	inGroup                           int
}

func (a *assigner) choose(l *load) {
	pack.Spend(l.wish.uses, a.left, -1)
	offers := slices.DeleteFunc(slices.Concat(a.market.peersOf(l.wish), a.slack), func(o *offer) bool {
		return pack.Affordable(o.uses, a.left) == 0 || !pack.Holds(o.room, l.size) ||
			slices.ContainsFunc(l.articles, func(x *article) bool { return !x.allowed.has(o) })
	})
	inZone, counted := model.ZoneCounts{}, map[*offer]bool{}
	for _, o := range offers {
		if !counted[o] {
			counted[o] = true
			inZone[o.Zone] += o.group.zones[o.Zone] + a.tallyOf(o.group).wished[o.Zone]
		}
	}
	soft := softKinds(l)
	var bids []bid
	for _, o := range offers {
		t := a.tallyOf(o.group)
		b := bid{offer: o, zones: l.zonesIn(o.group), tiebreak: o.tiebreak, inZone: inZone[o.Zone], cost: o.cost}
		if b.extra = t.extra(o, b.zones != nil); b.extra > 0 && !slices.Contains(a.market.peersOf(l.wish), o) {
			continue
		}
		for _, k := range soft {
			b.disliked -= a.cluster.Score(k, a.standOf(o).probe)
		}
		if a.settings.ScaleUp.BalanceSimilar {
			b.inGroup = o.group.Size + len(t.loads)
		}
		bids = append(bids, b)
	}
	best := slices.MinFunc(bids, func(x, y bid) int {
		return cmp.Or(x.extra-y.extra, x.tiebreak-y.tiebreak, x.disliked-y.disliked, x.inZone-y.inZone,
			cmp.Compare(x.cost, y.cost), x.inGroup-y.inGroup, trueFirst(x.offer.group == l.wish.group, y.offer.group == l.wish.group))
	})
	a.accept(l, best)
}

func (a *assigner) accept(l *load, b bid) {
	o, t := b.offer, a.tallyOf(b.offer.group)
	l.wish, l.zones, t.loads = o, b.zones, append(t.loads, l)
	t.wished[o.Zone]++
	if b.zones != nil {
		t.pinned[o.Zone]++
	}
	if b.extra > 1 && !slices.Contains(a.slack, o) {
		a.slack = append(a.slack, o.group.offers...)
	}
	pack.Spend(o.uses, a.left, 1)
	for _, w := range l.wants {
		if w.batch.Kind.Soft {
			a.cluster.Place(w.pod, a.standOf(o).sink)
		}
	}
}

func softKinds(l *load) []*fit.Kind {
	var kinds []*fit.Kind
	for _, w := range l.wants {
		if k := w.batch.Kind; k.Soft && !slices.Contains(kinds, k) {
			kinds = append(kinds, k)
		}
	}
	return kinds
}

func (a *assigner) tallyOf(g *group) *tally {
	if a.tallies[g] == nil {
		a.tallies[g] = &tally{pinned: model.ZoneCounts{}, wished: model.ZoneCounts{}}
	}
	return a.tallies[g]
}

// extra is how many nodes one more load in the offer's zone adds to its group's launch.
func (t *tally) extra(o *offer, pinned bool) int {
	if !o.group.bound() {
		return 1
	}
	before := max(len(t.loads), o.group.toReach(t.pinned))
	if pinned {
		t.pinned[o.Zone]++
		defer func() { t.pinned[o.Zone]-- }()
	}
	return max(len(t.loads)+1, o.group.toReach(t.pinned)) - before
}
