package cloud

import (
	"cmp"
	"slices"
	"time"
)

// wake has the group compare itself with its desired capacity shortly.
func (c *Cloud) wake(g *group) {
	if g.awake {
		return
	}
	g.awake = true
	c.after(c.cfg.Timing.React.D(), func() {
		g.awake = false
		c.scaleOut(g)
		c.scaleIn(g)
		c.watchBalance(g)
	})
}

func (c *Cloud) scaleOut(g *group) {
	if g.suspended("Launch") || c.now.Before(g.retryAt) {
		return
	}
	failed := map[string]bool{}
	for live := g.live(); live < g.Desired; {
		zone, ok := c.emptiestZone(g, failed)
		if !ok {
			wait := c.cfg.Timing.Retry.Or(defaultRetry)
			g.retryAt = c.now.Add(wait)
			c.after(wait, func() { c.wake(g) })
			return
		}
		if in, failures := c.launch(g, zone, CauseDesired); in != nil {
			live += in.Weight
		} else {
			failed[zone] = true
			c.recordFailure(g, failures[0])
		}
	}
}

// emptiestZone returns the zone with the fewest instances among those that have not failed.
func (c *Cloud) emptiestZone(g *group, failed map[string]bool) (string, bool) {
	counts := g.zoneCounts()
	zones := g.Spec.Zones
	byCount := func(a, b string) int { return cmp.Compare(counts[a], counts[b]) }
	if g.Spec.BalancedOnly {
		zones = allLeast(zones, byCount)
	}
	zones = allLeast(slices.DeleteFunc(slices.Clone(zones), func(z string) bool { return failed[z] }), byCount)
	if len(zones) == 0 {
		return "", false
	}
	return zones[c.pick(len(zones))], true
}

// allLeast returns the items that tie for the minimum.
func allLeast[T any](items []T, compare func(a, b T) int) []T {
	if len(items) == 0 {
		return nil
	}
	least := slices.MinFunc(items, compare)
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return compare(item, least) > 0 })
}

func (c *Cloud) scaleIn(g *group) {
	if g.suspended("Terminate") || c.now.Before(g.holdUntil) {
		return
	}
	for surplus := g.live() - g.Desired; surplus > 0; {
		in := c.victim(g, surplus)
		if in == nil {
			c.recordAllProtected(g)
			return
		}
		surplus -= in.Weight
		c.terminate(in, cmp.Or(g.surplusCause, CauseDesired), g.surplusProvoked)
	}
	g.surplusCause, g.surplusProvoked = "", false
}

func (in *instance) endable() bool { return in.State.Live() && !in.Protected }

// victim follows the default termination policy, which knows nothing of pods: the fullest zone, then the oldest template.
func (c *Cloud) victim(g *group, surplus int) *instance {
	counts := g.zoneCounts()
	candidates := slices.DeleteFunc(slices.Clone(g.members), func(in *instance) bool { return !in.endable() || in.Weight > surplus })
	candidates = allLeast(candidates, func(a, b *instance) int {
		return cmp.Or(cmp.Compare(counts[b.Zone], counts[a.Zone]), cmp.Compare(a.Version, b.Version))
	})
	if len(candidates) == 0 {
		return nil
	}
	return candidates[c.pick(len(candidates))]
}

// watchBalance schedules AZRebalance if the zones are two or more apart.
func (c *Cloud) watchBalance(g *group) {
	if g.skew() < 2 {
		g.skewProvoked = false
		return
	}
	if g.rebalanceDue || g.suspended("AZRebalance") || g.suspended("Launch") {
		return
	}
	g.rebalanceDue = true
	c.after(c.cfg.Timing.Rebalance.Or(defaultRebalance), func() { c.rebalance(g) })
}

// rebalance launches in an empty zone. The surplus then goes like any other, from the fullest zone.
func (c *Cloud) rebalance(g *group) {
	g.rebalanceDue = false
	least, most := g.spread()
	counts := g.zoneCounts()
	hasVictim := slices.ContainsFunc(g.members, func(in *instance) bool { return in.endable() && counts[in.Zone] > least+1 })
	overshoot := g.live() - g.Desired
	if most-least < 2 || g.suspended("AZRebalance") || g.suspended("Launch") || overshoot < 0 || overshoot >= g.weight(g.types[0]) ||
		!hasVictim && !c.cfg.Behaviour.RebalanceWhenProtected {
		return
	}
	failed := map[string]bool{}
	for zone, ok := c.emptiestZone(g, failed); ok && counts[zone] < most-1; zone, ok = c.emptiestZone(g, failed) {
		if in, _ := c.launch(g, zone, CauseRebalance); in != nil {
			g.surplusCause, g.surplusProvoked = CauseRebalance, g.skewProvoked
			c.holdScaleIn(g)
			return
		}
		failed[zone] = true
	}
	c.after(c.cfg.Timing.Retry.Or(defaultRetry), func() { c.wake(g) })
}

// holdScaleIn lets the group stay above its desired capacity for a short while.
func (c *Cloud) holdScaleIn(g *group) {
	wait := c.cfg.Timing.Victim.Or(defaultVictim)
	g.holdUntil = c.now.Add(wait)
	c.after(wait, func() { c.wake(g) })
}

// raceWindow is the time from a caller's read to its write. For that long after another writer's change, and for as
// long again as reads lag, the caller cannot know of it and is not to blame for the sum of the two.
const raceWindow = 3 * time.Second

// asCaller runs a write of the API's caller and records what AWS may do in answer as that caller's doing.
func (c *Cloud) asCaller(g *group, write func()) {
	skew, surplus, wasSuspended := g.skew(), g.live()-g.Desired, g.suspended("AZRebalance")
	write()
	c.wake(g)
	if c.now.Sub(g.resizedAt) < raceWindow+c.staleness()+c.cfg.Behaviour.LaunchVisibleAfter.D() {
		return
	}
	// An instance ended for the group to replace leaves a gap that lasts only if its zone is sold out, which is AWS's doing.
	replaced := surplus == 0 && g.live() < g.Desired
	if after := g.skew(); after > 1 && !replaced && !g.suspended("AZRebalance") && (after > skew || wasSuspended) {
		g.skewProvoked = true
	}
	if g.live()-g.Desired > max(surplus, 0) {
		g.surplusProvoked = true
	}
}
