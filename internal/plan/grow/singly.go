package grow

import (
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

// buySingly buys for the kinds that pick accepts one node at a time, by trying each offer. It is slow and knows no rule.
func (p *Planner) buySingly(batches []*batch, pick func(*fit.Kind) bool, o *order) {
	for _, b := range batches {
		if !pick(b.Kind) {
			continue
		}
		companion := companionOf(b, batches)
		for len(b.Pods) > 0 {
			slots := p.bestSingle(b, companion, o)
			if slots == nil {
				break
			}
			before := p.mark()
			var node *fit.Node
			for _, s := range slots {
				if added := p.add(s, &o.Reason).node; s.load != nil {
					node = added
				}
			}
			// The surplus may have opened a domain that the trial did not see.
			if p.tryOn(node, b, companion).seated == 0 {
				p.undo(before)
				break
			}
			p.fillAfter(companion, b, node)
			p.seat([]*batch{b}, func(n *fit.Node) bool { return n.Added && o.usable(n) })
		}
	}
}

// companionOf is the pending pods that a batch must share a node with; nil if there are none.
func companionOf(b *batch, batches []*batch) *batch {
	for _, rule := range b.Kind.Rules {
		if rule.Type == fit.Affinity && onHost(rule) && !rule.Self {
			if at := slices.IndexFunc(batches, func(other *batch) bool { return other.Kind.SelectedBy(rule.Selector) }); at >= 0 {
				return batches[at]
			}
		}
	}
	return nil
}

// fillAfter seats one companion, if there is any, and then as many of the batch as fit, on a new node.
func (p *Planner) fillAfter(companion, b *batch, node *fit.Node) int {
	seatSome := func(b *batch, most int) int {
		count := p.cluster.HowMany(b.Kind, node, most)
		for _, pod := range b.Pods[:count] {
			p.place(pod, b.Kind, node)
		}
		b.Pods = b.Pods[count:]
		return count
	}
	if companion != nil && len(companion.Pods) > 0 {
		seatSome(companion, 1)
	}
	return seatSome(b, len(b.Pods))
}

// trial is how a batch would fare on one node. Stranded pods do not fit there, and could then go nowhere else.
type trial struct{ seated, stranded int }

func (p *Planner) tryOn(node *fit.Node, b, companion *batch) trial {
	defer p.undo(p.mark())
	rest, companions := *b, batch{}
	if companion != nil {
		companions = *companion
	}
	t := trial{seated: p.fillAfter(&companions, &rest, node)}
	together := slices.ContainsFunc(b.Kind.Rules, func(r fit.Rule) bool { return r.Type == fit.Affinity && onHost(r) && r.Self })
	if together || companion != nil && len(companions.Pods) == 0 {
		t.stranded = len(rest.Pods)
	}
	return t
}

// bestSingle is the node, with any surplus, that serves pods of the batch at the least cost for each; nil if none does.
func (p *Planner) bestSingle(b, companion *batch, o *order) []slot {
	m := p.market
	offersFor := func(k *fit.Kind) []*offer {
		return slices.DeleteFunc(slices.Clone(m.suitable(k).offers), func(x *offer) bool {
			return !m.open(x, m.left) || !o.allows(x) || !pack.Holds(x.room, k.Requests)
		})
	}
	defer p.undo(p.mark())
	for _, spreading := range []*batch{b, companion} {
		if spreading != nil && spreading.Kind.ZoneSpread {
			for _, x := range offersFor(spreading.Kind) {
				if m.surplusFor(x) < unreachable {
					p.cluster.Expect(x.Node)
				}
			}
		}
	}
	var best []slot
	var bestScore []float64
	for _, x := range offersFor(b.Kind) {
		before := p.mark()
		trial := p.tryOn(p.cluster.AddNode(x.Node), b, companion)
		if p.undo(before); trial.seated == 0 {
			continue
		}
		l := &load{wish: x}
		if p.pins(b.Kind, x) || !b.Kind.Plain && !unpackable(b.Kind) || companion != nil && p.pins(companion.Kind, x) {
			l.zones = []*offer{x}
		}
		slots := m.arrange(x.group, []*load{l}, slices.Clone(m.left))
		if !slices.ContainsFunc(slots, func(s slot) bool { return s.load == l && s.offer == x }) {
			continue
		}
		score := []float64{
			float64(x.tier), float64(trial.stranded), float64(costOf(slots)) / float64(trial.seated), float64(x.tiebreak), float64(x.group.zones[x.Zone]),
		}
		if best == nil || slices.Compare(score, bestScore) < 0 {
			best, bestScore = slots, score
		}
	}
	return best
}
