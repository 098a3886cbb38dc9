package shrink

import (
	"slices"

	"github.com/davit-autoscaler/davit/internal/model"
)

// callOff aborts the voluntary drains and retirements that may no longer go on, and counts the other retirements.
// The drain itself looks for pods that block it, and scale-up for pods that have lost their room.
func (p *pass) callOff() {
	regained := map[*group]int{}
	for _, n := range p.managed {
		var against *model.Reason
		switch {
		case n.Doom != "" || p.State.Endings[n.Instance] != nil:
			continue
		case n.Phase == model.PhaseLeaving && n.Drain != nil && n.Drain.Cause.Voluntary():
			against = p.againstDrain(n, regained[n.group])
		case n.Phase != model.PhaseLeaving && n.Retiring != nil:
			against, n.fate = p.againstRetirement(n), retiring
		default:
			continue
		}
		aborted := slices.IndexFunc(p.plan.Aborts, func(a model.Abort) bool { return a.Node == n.Name })
		switch {
		case aborted >= 0:
			against = &p.plan.Aborts[aborted].Reason
		case against != nil:
			p.plan.Aborts = append(p.plan.Aborts, model.Abort{Node: n.Name, Reason: *against})
		}
		switch {
		case against == nil && n.fate == retiring:
			p.countRetirement(n)
		case against != nil && n.Phase == model.PhaseLeaving:
			regained[n.group] += n.Weight
		case against != nil && !slices.Contains(n.blocks, *against):
			n.blocks = append(n.blocks, *against)
		}
	}
}

func (p *pass) countRetirement(n *node) {
	p.account(n, -1)
	if p.disrupts(n) {
		p.disrupted++
	}
}

// againstDrain takes the capacity that the node's group has regained by this plan's earlier aborts.
func (p *pass) againstDrain(n *node, regained int) *model.Reason {
	switch g := n.group; {
	case p.frozen(n) != nil:
		return p.frozen(n)
	case p.Cluster.Stale && !n.empty():
		return &staleView
	case !n.Drain.Replace && g.Size+regained < g.Min:
		return new(g.minimum())
	}
	return nil
}

func (p *pass) againstRetirement(n *node) *model.Reason {
	switch cause := n.Retiring.Cause; {
	case len(n.blocks) > 0:
		return &n.blocks[0]
	case n.Phase != model.PhaseReady:
		return new(Withdrawn.Because("the node is no longer ready, so it is handled as a dead node"))
	case cause == model.CauseRetired && !n.RetireRequested:
		return new(Withdrawn.Because("its %s annotation was removed", model.AnnotationRetire))
	case cause == model.CauseCheaper && !p.settings.Replace.Cheaper:
		return new(Withdrawn.Because("replacing nodes with cheaper ones was turned off"))
	case cause != model.CauseAtRisk && p.closedWindow(n) != nil:
		return &p.closedWindow(n).Reason
	}
	return nil
}
