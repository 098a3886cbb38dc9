package shrink

import (
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// repairInterval is the least time between two repairs. A fault that makes sound nodes look dead must not cost many.
const repairInterval = 5 * time.Minute

// endUnjoined ends the instances that have no Node. One is replaced only where a minimum or zone balance calls for it:
// if a pod still needs a node, scale-up finds one, and knows to avoid a template that does not join.
func (p *pass) endUnjoined() {
	var unjoined []*node
	for _, n := range p.managed {
		if n.Phase == model.PhaseUnjoined && len(n.blocks)+len(n.holds) == 0 {
			unjoined = append(unjoined, n)
		}
	}
	release := func(n *node) bool {
		if n.replace = len(p.belowMinimum(n)) > 0; !n.replace {
			p.account(n, -1)
		}
		return !n.replace
	}
	balanced := func(n *node) bool { return !n.group.Rebalancing || n.group.zones.MayRemove(n.Zone) }
	for _, n := range inBalancedOrder(unjoined, balanced, release) {
		if n.replace = n.group.keepsBalance(); !n.replace {
			release(n)
		}
	}
	p.drainInOrder(unjoined, func(n *node) (model.Cause, model.Reason) {
		reason := NeverJoined.Because("instance %s has been without a Node for over %s", n.Instance, p.settings.Health.ProvisionTime)
		if n.replace {
			reason.Text += ", so " + string(n.Group) + " launches another"
		}
		return model.CauseRepair, reason.Fix("check the user data, the node role and the network of template %s", n.group.Facts.Template.ID)
	})
}

// rationable reports whether ending the node is a repair that could do harm or repeat without end. Giving up an
// instance that never ran a pod is neither.
func (p *pass) rationable(n *node) bool {
	if n.Phase == model.PhaseUnjoined {
		absence := p.State.Absent[n.Instance]
		return n.replace || (absence != nil && absence.WasNode)
	}
	return n.Phase == model.PhaseUnready && n.replace
}

// rationed holds a repair that comes too soon after the last, and reports whether it did.
func (p *pass) rationed(n *node) bool {
	next := p.State.LastRepair.Add(repairInterval)
	if p.repaired {
		next = p.At.Add(repairInterval)
	}
	if !p.rationable(n) || !p.At.Before(next) {
		return false
	}
	p.wait(n, hold{RepairRate.Because("davit repairs one node every %s", repairInterval), next})
	return true
}
