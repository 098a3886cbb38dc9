package cloud

import (
	"fmt"
	"slices"
	"time"
)

const (
	defaultRetry     = time.Minute
	defaultRebalance = 10 * time.Second
	defaultVictim    = 23 * time.Second
	defaultStep      = 2 * time.Minute
)

// instance is an Instance with what only AWS knows.
type instance struct {
	Instance
	group    *group
	activity *activity     // the launch or termination under way
	actions  []*hookAction // the hooks that hold it
	goneAt   time.Time
}

// hookAction is one hook holding one instance.
type hookAction struct {
	hook            Hook
	token           string
	deadline, limit time.Time
}

// nextIsSpot says which market the group's next instance comes from.
func (g *group) nextIsSpot() bool {
	if !g.Spec.Spot {
		return false
	}
	total, onDemand := 1, 0
	for _, in := range g.members {
		if in.State.Live() {
			total++
			if !in.Spot {
				onDemand++
			}
		}
	}
	base := g.Spec.OnDemandBase
	return onDemand >= min(total, base)+(max(total-base, 0)*g.Spec.OnDemandPercent+99)/100
}

// describeNext returns the instance that a launch would give.
func (c *Cloud) describeNext(g *group, zone string, t InstanceType, spot bool) Instance {
	n := len(c.instances) + 1
	boot := g.boot(g.Version)
	in := Instance{
		ID: fmt.Sprintf("i-0%08x%08x", uint32(n)*2654435761, n), Group: g.Spec.Name,
		IP:      fmt.Sprintf("10.%d.%d.%d", n/62500, n/250%250, n%250+4),
		DNSName: fmt.Sprintf("ip-10-%d-%d-%d.ec2.internal", n/62500, n/250%250, n%250+4),
		Region:  c.cfg.Region, Zone: zone, ZoneID: c.zoneID(zone), Type: t, Spot: spot, Weight: g.weight(t), Price: t.Price,
		Boot: boot, Version: g.Version, ImageID: g.image(boot).id(), Nodegroup: g.Spec.Nodegroup,
		Joins: !boot.NeverJoins && c.identity(boot) == c.Cluster(),
		State: Pending, LaunchedAt: c.now,
	}
	if spot {
		in.Price = t.SpotPrice(zone)
	}
	return in
}

// Preview returns an instance of each type that a launch in the zone may give. It launches nothing.
func (c *Cloud) Preview(name, zone string) (possible []Instance) {
	_ = c.withGroup(name, func(g *group) { // a group that is gone gives nothing
		for _, t := range g.types {
			possible = append(possible, c.describeNext(g, zone, t, g.nextIsSpot()))
		}
	})
	return possible
}

func (c *Cloud) newInstance(g *group, zone string, t InstanceType, spot bool, cause Cause) *instance {
	in := &instance{group: g, Instance: c.describeNext(g, zone, t, spot)}
	in.LaunchedBy = cause
	c.instances, c.byID[in.ID], g.members = append(c.instances, in), in, append(g.members, in)
	return in
}

// launch starts one instance in zone, of the first type that can be had. Otherwise it says why each type cannot.
func (c *Cloud) launch(g *group, zone string, cause Cause) (*instance, []launchFailure) {
	if i := slices.IndexFunc(g.members, func(in *instance) bool { return in.State == Warmed && in.Zone == zone }); i >= 0 {
		in := g.members[i]
		in.State, in.LaunchedAt, in.LaunchedBy, in.EndedBy, in.Provoked = Pending, c.now, cause, "", false
		c.start(in)
		c.fillWarmPool(g)
		return in, nil
	}
	spot, types := g.nextIsSpot(), g.types
	if spot { // Spot's allocation strategies are not predictable.
		first := c.pick(len(types))
		types = slices.Concat(types[first:], types[:first])
	}
	var failures []launchFailure
	for _, t := range types {
		if failure, short := c.shortageOf(g, zone, t, spot); short {
			failures = append(failures, failure)
			continue
		}
		in := c.newInstance(g, zone, t, spot, cause)
		c.start(in)
		return in, nil
	}
	return nil, failures
}

func (c *Cloud) start(in *instance) {
	if in.LaunchedBy != CauseCall || !c.cfg.Behaviour.LaunchRecordsNoActivity {
		in.activity = c.record(in.group, "Launching a new EC2 instance: "+in.ID, launchCause(in.LaunchedBy), in.Zone)
	}
	c.emit(EventLaunched, in)
	c.after(c.cfg.Timing.Start.D(), func() {
		if in.State != Pending {
			return
		}
		c.powerOn(in)
		if c.hold(in, true) {
			in.State = PendingWait
		} else {
			c.enterService(in)
		}
	})
}

func (c *Cloud) powerOn(in *instance) {
	in.Running = true
	c.emit(EventRunning, in)
	c.announceState(in, "running")
}

func (c *Cloud) enterService(in *instance) {
	in.State, in.Protected = InService, in.group.Spec.Protected
	c.finish(in.activity, "Successful", "")
	if lifetime := in.group.Spec.MaxLifetime.D(); lifetime > 0 {
		c.after(max(0, in.LaunchedAt.Add(lifetime).Sub(c.now)), func() { c.expire(in) })
	}
	c.wake(in.group)
}

// expire ends an instance past the group's maximum lifetime, one at a time. Protection defers it.
func (c *Cloud) expire(in *instance) {
	switch {
	case in.State != InService:
	case in.Protected || in.group.inFlux():
		c.after(c.cfg.Timing.Step.Or(defaultStep), func() { c.expire(in) })
	default:
		c.terminate(in, CauseLifetime, false)
	}
}

// inFlux reports whether an instance is on its way in or out.
func (g *group) inFlux() bool {
	return slices.ContainsFunc(g.members, func(in *instance) bool {
		return in.State != InService && in.State != Standby && in.State != Warmed
	})
}

// terminate takes an instance out of service. Termination hooks keep it running until they end.
func (c *Cloud) terminate(in *instance, cause Cause, provoked bool) {
	if in.EndedBy != "" {
		return
	}
	c.finish(in.activity, "Cancelled", "The instance was terminated before it entered service.")
	in.EndedBy, in.Provoked, in.State, in.actions = cause, provoked, TerminatingWait, nil
	in.activity = c.record(in.group, "Terminating EC2 instance: "+in.ID, terminationCause(cause), in.Zone)
	c.emit(EventTerminating, in)
	c.wake(in.group)
	if !in.Running || !c.hold(in, false) {
		c.shutDown(in)
	}
}

// hold starts the group's launch or termination hooks, and reports whether there are any.
func (c *Cloud) hold(in *instance, launch bool) bool {
	for _, hook := range in.group.Hooks {
		if hook.Launch != launch {
			continue
		}
		timeout := hook.Timeout.Or(time.Hour)
		if hook.Name == managedHook {
			timeout = c.cfg.Timing.ManagedHook.D()
		}
		action := &hookAction{hook: hook, token: c.uuid(), limit: c.now.Add(min(48*time.Hour, 100*timeout))}
		in.actions = append(in.actions, action)
		c.extend(in, action, timeout)
		c.announceHook(in, action)
	}
	return len(in.actions) > 0
}

func (c *Cloud) extend(in *instance, action *hookAction, timeout time.Duration) {
	timeout = min(timeout, action.limit.Sub(c.now))
	action.deadline = c.now.Add(timeout)
	c.after(timeout, func() {
		if slices.Contains(in.actions, action) && !c.now.Before(action.deadline) {
			c.release(in, action, action.hook.Abandon)
		}
	})
}

// release ends one hook's hold. To abandon skips the other hooks.
func (c *Cloud) release(in *instance, action *hookAction, abandon bool) {
	in.actions = slices.DeleteFunc(in.actions, func(a *hookAction) bool { return a == action || abandon })
	switch {
	case len(in.actions) > 0:
	case !action.hook.Launch:
		c.shutDown(in)
	case abandon:
		c.finish(in.activity, "Cancelled", "Instance failed to complete user's Lifecycle Action: Lifecycle Action with token "+
			action.token+" was abandoned: Heartbeat Timeout")
		c.terminate(in, CauseAbandoned, false)
	default:
		c.enterService(in)
	}
}

func (in *instance) action(hook string) *hookAction {
	for _, action := range in.actions {
		if action.hook.Name == hook {
			return action
		}
	}
	return nil
}

// shutDown cuts an ending instance's power, whatever holds it.
func (c *Cloud) shutDown(in *instance) {
	if in.State != TerminatingWait {
		return
	}
	g := in.group
	in.State, in.Running, in.actions = TerminatingProceed, false, nil
	c.emit(EventStopped, in)
	if pool := g.Spec.WarmPool; pool != nil && pool.Reuse && in.EndedBy == CauseDesired {
		in.State = Warmed
		c.finish(in.activity, "Successful", "")
		c.announceState(in, "stopped")
		return
	}
	c.announceState(in, "shutting-down")
	c.after(c.cfg.Timing.Shutdown.D(), func() {
		in.State, in.goneAt = Terminated, c.now
		g.members = slices.DeleteFunc(g.members, func(m *instance) bool { return m == in })
		c.finish(in.activity, "Successful", "")
		c.emit(EventTerminated, in)
		c.announceState(in, "terminated")
	})
}

func (c *Cloud) fillWarmPool(g *group) {
	if g.Spec.WarmPool == nil {
		return
	}
	warm := map[string]int{}
	total := 0
	for _, in := range g.members {
		if in.State == Warmed {
			warm[in.Zone]++
			total++
		}
	}
	for ; total < min(g.Spec.WarmPool.Size, maxGroupSize); total++ {
		zone := slices.MinFunc(g.Spec.Zones, func(a, b string) int { return warm[a] - warm[b] })
		warm[zone]++
		c.newInstance(g, zone, g.types[0], false, CauseDesired).State = Warmed
	}
}
