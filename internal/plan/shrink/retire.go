package shrink

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// maxRetirementTries bounds the nodes for which one pass asks the price of a successor.
const maxRetirementTries = 32

// dueFor is the cause for which a ready node should be retired; empty if there is none.
func (p *pass) dueFor(n *node) model.Cause {
	notice := p.State.Notices[n.Instance]
	// With Capacity Rebalancing the group answers a recommendation with a launch of its own.
	byGroup := n.group.Facts.CapacityRebalance && strings.Contains(notice.Text, "Rebalance")
	switch maxAge := p.settings.Replace.MaxAge; {
	case notice.Cause == model.CauseAtRisk && !byGroup:
		return model.CauseAtRisk
	case n.RetireRequested:
		return model.CauseRetired
	case maxAge > 0 && !p.before(n.Created.Add(maxAge)):
		return model.CauseMaxAge
	}
	return ""
}

func (p *pass) retirementReason(n *node, cause model.Cause) model.Reason {
	switch cause {
	case model.CauseAtRisk:
		return AtRisk.Because("AWS warns that %s may soon be lost (%s)", n.Name, p.State.Notices[n.Instance].Text)
	case model.CauseRetired:
		return Marked.Because("%s is annotated %s=true", n.Name, model.AnnotationRetire)
	case model.CauseMaxAge:
		return TooOld.Because("%s is older than the maximum age of %s", n.Name, p.settings.Replace.MaxAge)
	case model.CauseEvenZones:
		return EvenZones.Because("%s has too many nodes in %s, and AZRebalance would end one undrained", n.Group, n.Zone)
	}
	return Cheaper.Because("the pods of %s run on cheaper nodes", n.Name)
}

// drainRetiring starts the drains of retiring nodes whose pods have room on ready nodes.
func (p *pass) drainRetiring() {
	var active, ripe []*node
	setReady := true
	for _, n := range p.managed {
		if n.fate == retiring && len(n.blocks) == 0 {
			active = append(active, n)
			setReady = setReady && (n.Retiring.Cause != model.CauseCheaper || p.grower.Rehoused(n.Name))
		}
	}
	for _, n := range active {
		cause := n.Retiring.Cause
		n.ignoreRolloutIfAtRisk(cause)
		g := n.group
		succeeded := g.usable-n.Weight >= g.Min && !p.awaitsZone(n) && !p.awaitsLaunch(n)
		if cause != model.CauseCheaper && p.lacksSuccessor(n) {
			// What is on its way may yet do, and AWS may not put a second node where it did not put the first.
			n.replace = !g.starting && !p.buySuccessor(n, cause, nil) && n.replaceableInPlace()
			succeeded = n.replace
		}
		if !succeeded || !p.grower.Rehoused(n.Name) || (cause == model.CauseCheaper && !setReady) {
			n.hold(awaitsSuccessor(cause))
		}
		if len(n.holds) == 0 {
			ripe, g.usable = append(ripe, n), g.usable-n.Weight
		}
	}
	p.drainInOrder(ripe, func(n *node) (model.Cause, model.Reason) {
		return n.Retiring.Cause, p.retirementReason(n, n.Retiring.Cause)
	})
}

func awaitsSuccessor(cause model.Cause) model.Reason {
	return AwaitsSuccessor.Because("it is being retired (%s), and is drained once the nodes that take its place are ready", cause)
}

// replaceableInPlace reports whether the node may go before its successor comes: its group has no room for one, and
// is otherwise whole, so that a template that no longer joins costs one node and no more.
func (n *node) replaceableInPlace() bool {
	g := n.group
	return g.Size+n.Weight > g.Max && g.usable >= g.Size && g.NoGrowth == nil
}

// launchLag is how long after a retirement begins the launches for it may be recorded.
const launchLag = 5 * time.Second

// awaitsLaunch reports whether a node that was launched with the retirement has yet to start. Without it the pods
// might find room on nodes that are due to go too.
func (p *pass) awaitsLaunch(n *node) bool {
	return slices.ContainsFunc(p.State.Slots, func(s *model.Slot) bool {
		after := s.Opened.Sub(n.Retiring.Since)
		return s.Usable.IsZero() && !s.Surplus && !s.Foreign && after >= 0 && after <= launchLag
	})
}

// awaitsZone reports whether zone balance lets the node go only thanks to one that has yet to start.
func (p *pass) awaitsZone(n *node) bool {
	return n.group.keepsBalance() && slices.ContainsFunc(p.managed, func(other *node) bool {
		return other.group == n.group && other.Zone == n.Zone && (other.Phase == model.PhaseComing || other.Phase == model.PhaseStarting)
	})
}

// ignoreRolloutIfAtRisk lifts a rollout's hold on a node that AWS may take at any moment.
func (n *node) ignoreRolloutIfAtRisk(cause model.Cause) {
	if cause == model.CauseAtRisk {
		n.holds = slices.DeleteFunc(n.holds, func(h hold) bool { return h.Code == RolloutUnderWay })
	}
}

// replacing reports whether a retirement that davit paces is in flight.
func (p *pass) replacing() bool {
	paced := []model.Cause{model.CauseCheaper, model.CauseRetired, model.CauseMaxAge, model.CauseEvenZones}
	return slices.ContainsFunc(p.plan.Retirements, func(r model.Replacement) bool { return slices.Contains(paced, r.Cause) }) ||
		slices.ContainsFunc(p.managed, func(n *node) bool {
			if n.Phase == model.PhaseLeaving {
				return n.Drain != nil && p.State.Endings[n.Instance] == nil && slices.Contains(paced, n.Drain.Cause)
			}
			return n.Retiring != nil && slices.Contains(paced, n.Retiring.Cause)
		})
}

// dueNodes lists the nodes that should be retired and may be, the most pressing first.
func (p *pass) dueNodes() []*node {
	var due []*node
	for _, n := range p.managed {
		if n.Phase != model.PhaseReady || len(n.blocks) > 0 || (n.fate != kept && n.fate != unneeded) {
			continue
		}
		if g := n.group; n.due == "" && n.fate == kept && g.EvenZones && !g.zones.Balanced() && g.zones.MayRemove(n.Zone) {
			n.due = model.CauseEvenZones
		}
		if n.due != "" {
			due = append(due, n)
		}
	}
	pressing := []model.Cause{model.CauseAtRisk, model.CauseEvenZones, model.CauseRetired, model.CauseMaxAge}
	slices.SortStableFunc(due, func(a, b *node) int {
		order := cmp.Compare(slices.Index(pressing, a.due), slices.Index(pressing, b.due))
		if order == 0 && a.due == model.CauseEvenZones {
			return cmp.Compare(a.evictions, b.evictions)
		}
		return cmp.Or(order, a.Created.Compare(b.Created))
	})
	return due
}

// startRetirements retires every node that is at risk, and otherwise one node at a time.
func (p *pass) startRetirements() {
	busy, tries := p.replacing(), 0
	// One failure stops its group's other retirements too, since they would fail in the same way.
	failed := map[*group]bool{}
	for _, n := range p.managed {
		if n.due != "" && p.At.Before(n.HeldUntil) {
			failed[n.group] = true
		}
	}
	for _, n := range p.dueNodes() {
		n.ignoreRolloutIfAtRisk(n.due)
		urgent := n.due == model.CauseAtRisk
		if n.undrainable() || (!urgent && !p.mayDisrupt(n)) {
			continue
		}
		if !urgent && (busy || failed[n.group] || tries >= maxRetirementTries) {
			n.hold(AwaitsTurn.Because("it is due to be retired (%s), and davit retires one node at a time", n.due))
			continue
		}
		tries++
		if n.fate == kept && !p.makeRoomFor(n) {
			continue
		}
		reason := p.retirementReason(n, n.due)
		p.retire([]*node{n}, model.Replacement{Cause: n.due, Reason: reason})
		busy = busy || !urgent
	}
}

// undrainable reports whether a hold stands against any drain of the node, and not only against its scale-down.
func (n *node) undrainable() bool {
	return slices.ContainsFunc(n.holds, func(h hold) bool {
		return slices.Contains([]model.Code{WaitsForCompletion, RolloutUnderWay, NotEnoughPdb, StaleView}, h.Code)
	})
}

// mayDisrupt reports whether the policy lets a retirement start, and if not, holds the node.
func (p *pass) mayDisrupt(n *node) bool {
	against := p.closedWindow(n)
	if over := p.overBudget(n); against == nil && over != nil {
		against = &hold{Reason: *over}
	}
	if against != nil && !slices.Contains(n.holds, *against) {
		n.holds = append(n.holds, *against)
	}
	return against == nil
}

// retire adds a replacement of nodes whose pods have been given room.
func (p *pass) retire(nodes []*node, replacement model.Replacement) {
	for _, n := range nodes {
		if p.disrupts(n) {
			p.disrupted++
		}
		n.fate, n.needs, n.holds = retiring, nil, nil
		n.hold(awaitsSuccessor(replacement.Cause))
		replacement.Nodes = append(replacement.Nodes, n.Name)
	}
	p.plan.Retirements = append(p.plan.Retirements, replacement)
}
