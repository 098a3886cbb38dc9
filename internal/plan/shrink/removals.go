package shrink

import (
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// startCooldowns finds each group's running cooldowns, by its own last changes or by any group's.
func (p *pass) startCooldowns() {
	rules := &p.settings.ScaleDown
	for _, c := range []struct {
		after, flag string
		delay       time.Duration
		last        func(*model.Group) time.Time
	}{
		{"a scale-up", "add", rules.DelayAfterAdd, func(g *model.Group) time.Time { return g.LastAdd }},
		{"a removal", "delete", rules.DelayAfterDelete, func(g *model.Group) time.Time { return g.LastDelete }},
		{"a failed removal", "failure", rules.DelayAfterFailure, func(g *model.Group) time.Time { return g.LastFailure }},
	} {
		var latest *model.Group
		for _, g := range p.Groups {
			if latest == nil || c.last(g).After(c.last(latest)) {
				latest = g
			}
		}
		for _, g := range p.Groups {
			if rules.LocalDelays {
				latest = g
			}
			if until := c.last(latest).Add(c.delay); p.At.Before(until) {
				reason := Cooldown.Because("scale-down waits %s after %s in %s (--scale-down-delay-after-%s)", c.delay, c.after, latest.Name, c.flag)
				p.groups[g.Name].cooldown = append(p.groups[g.Name].cooldown, hold{reason, until})
			}
		}
	}
}

// wait holds a node until a time, unless that has come.
func (p *pass) wait(n *node, h hold) {
	if p.before(h.until) {
		n.holds = append(n.holds, h)
	}
}

// removeUnneeded starts the drains of the unneeded nodes whose time has come.
func (p *pass) removeUnneeded() {
	var ripe []*node
	for _, n := range p.unneeded {
		p.waitOutTimers(n)
		if closed := p.closedWindow(n); closed != nil {
			p.wait(n, *closed)
		}
		if len(n.holds) == 0 {
			ripe = append(ripe, n)
		}
	}
	p.drainInOrder(ripe, (*node).unneededCause)
}

// idleSurplus reports whether the node came for the sake of another, which is now in use, and has nothing to do.
func (n *node) idleSurplus() bool { return n.Surplus && n.empty() && !n.group.serving }

func (p *pass) waitOutTimers(n *node) {
	since, rules := n.UnneededSince, &n.group.ScaleDown
	if since.IsZero() {
		since = p.At
	}
	if n.Phase == model.PhaseUnready {
		p.wait(n, hold{
			NotUnreadyLong.Because("it is not ready, and goes once that has lasted %s (--scale-down-unready-time)", rules.UnreadyTime),
			later(since, n.ReadyChanged).Add(rules.UnreadyTime),
		})
		return
	}
	if len(p.grower.Added(n.Group)) > 0 {
		n.hold(GroupGrowing.Because("%s is growing", n.Group))
	}
	if n.idleSurplus() {
		return
	}
	p.wait(n, hold{
		NotUnneededLong.Because("it is unneeded, and goes once that has lasted %s (--scale-down-unneeded-time)", rules.UnneededTime),
		since.Add(rules.UnneededTime),
	})
	for _, h := range n.group.cooldown {
		p.wait(n, h)
	}
}

func (n *node) unneededCause() (model.Cause, model.Reason) {
	switch {
	case n.replace:
		return model.CauseRepair, Dead.Because("it has not been ready for %s and is still needed, so %s launches another", n.group.ScaleDown.UnreadyTime, n.Group)
	case n.Phase == model.PhaseUnready:
		return model.CauseUnready, Unready.Because("it has not been ready for %s, and is not needed", n.group.ScaleDown.UnreadyTime)
	case n.idleSurplus():
		return model.CauseSurplus, Surplus.Because("it is surplus from a launch whose need is met")
	case n.empty():
		return model.CauseEmpty, Empty.Because("it runs no workload")
	}
	return model.CauseUnderused, Underused.Because("%.0f%% of its %s is in use, and other nodes have room for its %s",
		n.use.ratio*100, n.use.resource, model.Count(n.evictions, "pod"))
}

// closedWindow holds a node while the policy allows no disruption; nil if it does.
func (p *pass) closedWindow(n *node) *hold {
	if !p.disrupts(n) || p.Policy.Disruption.During.Open(p.At) {
		return nil
	}
	return &hold{OutsideWindow.Because("the policy allows no disruption at this time"), p.Policy.Disruption.During.NextChange(p.At)}
}

// allowance is how many more nodes the policy's budget lets davit disrupt.
func (p *pass) allowance() int {
	if p.Policy == nil || p.Policy.Disruption.Budget == nil {
		return len(p.managed)
	}
	return p.Policy.Disruption.Budget.Of(len(p.managed)) - p.disrupted
}

func (p *pass) overBudget(n *node) *model.Reason {
	if !p.disrupts(n) || p.allowance() > 0 {
		return nil
	}
	return new(DisruptionBudget.Because("the policy lets %s be disrupted at a time", model.Count(p.Policy.Disruption.Budget.Of(len(p.managed)), "node")))
}

// crowded says why one more drain cannot start beside those in flight; nil if it can.
func (p *pass) crowded(n *node, cause model.Cause) *model.Reason {
	rules := &p.settings.ScaleDown
	switch {
	case p.removals >= rules.MaxRemovals:
		return new(ParallelismLimit.Because("--max-scale-down-parallelism allows %s at a time", model.Count(rules.MaxRemovals, "removal")))
	case !n.empty() && p.drains >= rules.MaxDrains:
		return new(ParallelismLimit.Because("--max-drain-parallelism allows %s at a time", model.Count(rules.MaxDrains, "drain")))
	case cause != model.CauseRepair && n.fate != retiring && p.overBudget(n) != nil:
		return p.overBudget(n)
	}
	return contested(n.claims)
}

// drainInOrder starts as many of the drains as the limits allow, in an order that keeps zones as even as they must be.
func (p *pass) drainInOrder(nodes []*node, why func(*node) (model.Cause, model.Reason)) {
	even := func(n *node) bool {
		return n.replace || (!n.group.Rebalancing && !n.group.EvenZones) || n.group.zonesNow.MayRemove(n.Zone)
	}
	start := func(n *node) bool {
		cause, reason := why(n)
		if p.rationed(n) {
			return false
		}
		if crowded := p.crowded(n, cause); crowded != nil {
			n.hold(*crowded)
			return false
		}
		p.plan.Removals = append(p.plan.Removals, model.Removal{Node: n.Name, Cause: cause, Replace: n.replace, Suspend: !even(n), Reason: reason})
		p.countDrain(n)
		p.repaired = p.repaired || p.rationable(n)
		if n.fate = removed; !n.replace {
			shift(n.group.zonesNow, n.Zone, -1)
		}
		return true
	}
	// A suspension is asked for only if the zones end up uneven. Otherwise a node waits for the others to catch up.
	mayGo := func(n *node) bool {
		g := n.group
		return even(n) || (!g.keepsBalance() && !g.zones.Balanced())
	}
	for _, n := range inBalancedOrder(inBalancedOrder(nodes, even, start), mayGo, start) {
		n.hold(ZoneBalance.Because("it waits for nodes in the fuller zones of %s to go first", n.Group))
	}
}
