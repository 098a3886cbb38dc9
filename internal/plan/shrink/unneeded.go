package shrink

import (
	"slices"

	"github.com/davit-autoscaler/davit/internal/model"
)

// findUnneeded takes candidates out of the cluster one after another, each for good if its pods find room.
//
// The next pass over the same cluster repeats these moves exactly, and so finds the same set: it tries the unneeded
// nodes first and in the same order, a failed try leaves no trace, and timers do not reorder the nodes that stay.
func (p *pass) findUnneeded() {
	candidates := p.candidates()
	if len(candidates) == 0 {
		return
	}
	candidates = p.withoutPinned(candidates)
	p.furnish(candidates)
	slices.SortStableFunc(candidates, goesSooner)
	// A suspension lasts, so a busy node that would call for one waits for those that would not.
	balanced := func(n *node) bool {
		g := n.group
		return (!g.keepsBalance() && (!g.Rebalancing || n.empty())) || g.zones.MayRemove(n.Zone)
	}
	allowed := func(n *node) bool { return !n.group.keepsBalance() || balanced(n) }
	var held []*node
	for len(candidates) > 0 {
		end := 1
		for end < len(candidates) && goesSooner(candidates[0], candidates[end]) == 0 {
			end++
		}
		held = inBalancedOrder(inBalancedOrder(append(held, candidates[:end]...), balanced, p.release), allowed, p.release)
		candidates = candidates[end:]
	}
	p.reportBalance(slices.DeleteFunc(held, func(n *node) bool {
		if n.Phase == model.PhaseUnready {
			p.condemn(n)
		}
		return n.Phase == model.PhaseUnready
	}))
}

// withoutPinned drops the candidates with a pod that fits on no other node, so that their room is filled first.
func (p *pass) withoutPinned(candidates []*node) []*node {
	p.furnish(nil)
	return slices.DeleteFunc(candidates, func(n *node) bool {
		n.moves = p.movesOf(n)
		i := p.stranded(n, n.moves)
		if i < 0 || n.Phase == model.PhaseUnready {
			return false
		}
		mark := p.room.mark()
		p.room.remove(n.seat)
		n.needs = append(append(n.needs, p.noPlace(n.moves[i])), p.belowMinimum(n)...)
		p.room.undo(mark)
		return true
	})
}

// stranded is the index of a move that is sure to fail; -1 if there is none. It changes nothing in the cluster.
func (p *pass) stranded(n *node, moves []move) int {
	return slices.IndexFunc(moves, func(m move) bool {
		return p.room.probes <= maxProbes && settles(m.kind) && !p.room.elsewhere(m.kind, n.seat)
	})
}

// release makes a candidate unneeded if it can be, and reports whether its group loses a node.
func (p *pass) release(n *node) bool {
	needs := p.belowMinimum(n)
	if n.Phase == model.PhaseUnready && (len(needs) > 0 || (!n.empty() && n.use.exceeded())) {
		p.condemn(n)
		return false
	}
	if len(needs) == 0 {
		if need := p.vacate(n); need != nil {
			needs = append(needs, *need)
		}
	}
	switch {
	case len(needs) == 0:
		p.account(n, -1)
		n.fate, p.unneeded = unneeded, append(p.unneeded, n)
		return true
	case n.Phase == model.PhaseUnready:
		p.condemn(n)
	default:
		n.needs = append(n.needs, needs...)
	}
	return false
}

// condemn marks a dead node for replacement. Pods on it that still serve must have room elsewhere.
func (p *pass) condemn(n *node) {
	n.moves = slices.DeleteFunc(n.moves, func(m move) bool { return !m.pod.Ready })
	if need := p.vacate(n); need != nil {
		n.needs = append(n.needs, *need)
		return
	}
	n.fate, n.replace, p.unneeded = unneeded, true, append(p.unneeded, n)
}

// reportBalance explains the candidates that zone balance keeps. To learn what that costs, it lets them go and undoes it.
func (p *pass) reportBalance(held []*node) {
	mark := p.room.mark()
	var freed []*node
	for _, n := range held {
		n.needs = append(n.needs, p.belowMinimum(n)...)
		if len(n.needs) > 0 {
			continue
		}
		if need := p.vacate(n); need != nil {
			n.needs = append(n.needs, *need)
			continue
		}
		p.account(n, -1)
		freed = append(freed, n)
	}
	p.room.undo(mark)
	counts, costs := map[*group]int{}, map[*group]model.Price{}
	for _, n := range freed {
		p.account(n, +1)
		counts[n.group]++
		costs[n.group] += n.Price
	}
	for _, n := range held {
		n.needs = slices.Insert(n.needs, 0, n.group.balanceReason(n.Zone, n.group.zones))
		if g := n.group; counts[g] > 0 {
			p.plan.Findings = append(p.plan.Findings, model.Finding{
				Severity: model.Info, Subject: string(g.Name),
				Reason: BalanceCost.Because("keeping the zones of %s even holds %s that could go, at %s", g.Name, model.Count(counts[g], "node"), costs[g]).
					Fix("%s", g.balanceRemedy()),
			})
			delete(counts, g)
		}
	}
}
