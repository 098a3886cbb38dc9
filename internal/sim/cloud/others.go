package cloud

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// This file holds what people and services other than the API's caller do to the account.

// SetRole replaces the caller's permissions.
func (c *Cloud) SetRole(role Role) error {
	p, err := role.compile()
	if err == nil {
		c.do(func() { c.policy = p })
	}
	return err
}

// SetDesired writes a group's desired capacity, kept within its bounds, as another writer would.
func (c *Cloud) SetDesired(name string, desired int) error {
	return c.withGroup(name, func(g *group) { c.resize(g, desired) })
}

// SetBounds changes a group's minimum and maximum, which drags desired capacity along.
func (c *Cloud) SetBounds(name string, low, high int) error {
	if low < 0 || high < low || high > maxGroupSize {
		return fmt.Errorf("min %d and max %d must satisfy 0 <= min <= max <= %d", low, high, maxGroupSize)
	}
	return c.withGroup(name, func(g *group) {
		g.Min, g.Max = low, high
		c.resize(g, g.Desired)
	})
}

func (c *Cloud) resize(g *group, desired int) {
	if desired = min(max(desired, g.Min), g.Max); desired < g.Desired {
		g.surplusProvoked = false
	}
	g.Desired, g.retryAt, g.resizedAt = desired, time.Time{}, c.now
	c.wake(g)
}

// SetSuspended replaces the list of a group's suspended processes.
func (c *Cloud) SetSuspended(name string, processes ...string) error {
	return c.withGroup(name, func(g *group) {
		g.Suspended = slices.Clone(processes)
		c.wake(g)
	})
}

// SetTags adds tags to a group. An empty value removes the tag.
func (c *Cloud) SetTags(name string, tags map[string]string) error {
	return c.withGroup(name, func(g *group) {
		g.Tags = maps.Clone(g.Tags)
		for k, v := range tags {
			if g.Tags[k] = v; v == "" {
				delete(g.Tags, k)
			}
		}
	})
}

// SetBoot adds a version to a group's launch template. Later launches use it.
func (c *Cloud) SetBoot(name string, boot Boot) error {
	boot = c.bootDefaults(boot)
	if err := boot.check(); err != nil {
		return err
	}
	return c.withGroup(name, func(g *group) { g.addVersion(boot) })
}

func (g *group) addVersion(boot Boot) {
	g.versions = append(g.versions, boot)
	g.Version = len(g.versions)
}

// DeleteGroup deletes a group by force, with its instances.
func (c *Cloud) DeleteGroup(name string) error {
	return c.withGroup(name, func(g *group) {
		g.Min, g.Desired = 0, 0
		for _, in := range g.members {
			c.kill(in, CauseExternal)
		}
		c.groups = slices.DeleteFunc(c.groups, func(other *group) bool { return other == g })
	})
}

// Kill ends an instance at once, as a hardware failure or EC2's TerminateInstances does. The group replaces it.
func (c *Cloud) Kill(id string) error {
	return c.withInstance(id, func(in *instance) { c.kill(in, CauseExternal) })
}

func (c *Cloud) kill(in *instance, cause Cause) {
	in.Running = false
	c.terminate(in, cause, false)
	c.shutDown(in)
}

// Retire ends an instance for the given cause and runs the hooks. The group replaces it.
func (c *Cloud) Retire(id string, cause Cause) error {
	return c.withInstance(id, func(in *instance) { c.terminate(in, cause, false) })
}

// Drained tells EKS that a managed instance's node is empty, so that its hook lets go.
func (c *Cloud) Drained(id string) error {
	return c.withInstance(id, func(in *instance) {
		if action := in.action(managedHook); action != nil {
			c.release(in, action, false)
		}
	})
}

// EnterStandby moves an instance in service to Standby, and lowers desired capacity to match.
func (c *Cloud) EnterStandby(id string) error {
	return c.withInstance(id, func(in *instance) {
		if in.State == InService {
			in.State = Standby
			c.resize(in.group, in.group.Desired-in.Weight)
		}
	})
}

// InterruptSpot sends Spot's warning, and takes the instance two minutes later.
// With Capacity Rebalancing the group starts on its replacement at once.
func (c *Cloud) InterruptSpot(id string) error {
	return c.withInstance(id, func(in *instance) {
		c.emit(EventWarned, in)
		c.announce("aws.ec2", "EC2 Spot Instance Interruption Warning", in, object{"instance-id": id, "instance-action": "terminate"})
		if in.group.Spec.CapacityRebalance {
			c.terminateAtLeisure(in)
		}
		c.after(2*time.Minute, func() { c.kill(in, CauseSpot) })
	})
}

// terminateAtLeisure replaces a warned instance. With no hook to hold it, it stays until its replacement has started.
func (c *Cloud) terminateAtLeisure(in *instance) {
	g := in.group
	if slices.ContainsFunc(g.Hooks, func(h Hook) bool { return !h.Launch }) {
		c.terminate(in, CauseSpot, false)
		return
	}
	c.replace(in)
}

// replace launches first and ends in once the replacement has had time to pass its health check.
func (c *Cloud) replace(in *instance) {
	g := in.group
	zone, _ := c.emptiestZone(g, nil)
	if in.State != InService || g.suspended("Launch") {
		return
	}
	if fresh, _ := c.launch(g, zone, CauseSpot); fresh != nil {
		c.after(c.cfg.Timing.Victim.Or(defaultVictim), func() { c.terminate(in, CauseSpot, false) })
		c.holdScaleIn(g)
	}
}

// RecommendRebalance sends a rebalance recommendation. With Capacity Rebalancing the group replaces the instance, unless it is protected.
func (c *Cloud) RecommendRebalance(id string) error {
	return c.withInstance(id, func(in *instance) {
		c.announce("aws.ec2", "EC2 Instance Rebalance Recommendation", in, object{"instance-id": id})
		if in.group.Spec.CapacityRebalance && !in.Protected {
			c.replace(in)
		}
	})
}

// ScheduleMaintenance announces an instance's retirement, and ends it after the notice.
func (c *Cloud) ScheduleMaintenance(id string, notice time.Duration) error {
	return c.withInstance(id, func(in *instance) {
		c.announce("aws.health", "AWS Health Event", in, object{
			"service": "EC2", "eventTypeCategory": "scheduledChange", "eventTypeCode": "AWS_EC2_INSTANCE_RETIREMENT_SCHEDULED",
			"eventArn":  "arn:aws:health:" + c.cfg.Region + "::event/EC2/" + c.uuid(),
			"startTime": c.now.Add(notice).UTC().Format("Mon, 02 Jan 2006 15:04:05 GMT"), "affectedEntities": []object{{"entityValue": id}},
		})
		c.after(notice, func() { c.kill(in, CauseExternal) })
	})
}

type refresh struct {
	id, status   string
	start, moved time.Time
}

// StartRefresh replaces a group's instances one by one. Protected ones make it wait an hour and fail.
func (c *Cloud) StartRefresh(name string) error {
	return c.withGroup(name, func(g *group) {
		r := &refresh{id: c.uuid(), status: "InProgress", start: c.now, moved: c.now}
		g.refreshes = append(g.refreshes, r)
		old := slices.Clone(g.members)
		c.repeat(func() bool {
			old = slices.DeleteFunc(old, func(in *instance) bool { return in.EndedBy != "" || in.State == Warmed })
			switch i := slices.IndexFunc(old, (*instance).endable); {
			case g.inFlux():
			case len(old) == 0:
				r.status = "Successful"
			case i >= 0:
				r.moved = c.now
				c.terminate(old[i], CauseRefresh, false)
			case c.now.Sub(r.moved) >= time.Hour:
				r.status = "Failed"
			}
			return r.status == "InProgress"
		})
	})
}

// repeat runs step at the pace of a rollout until it returns false.
func (c *Cloud) repeat(step func() bool) {
	c.after(c.cfg.Timing.Step.Or(defaultStep), func() {
		if step() {
			c.repeat(step)
		}
	})
}

// StartUpdate runs a managed node group's version update: it surges by one instance a zone,
// replaces the old instances one by one, and steps the sizes back down.
func (c *Cloud) StartUpdate(name string) error {
	if g, ok := c.Group(name); ok && !g.Spec.Managed {
		return fmt.Errorf("group %q is not managed: start an instance refresh instead", name)
	}
	return c.withGroup(name, func(g *group) {
		if g.Updating {
			return
		}
		if c.cfg.Behaviour.UpdateResumesRebalance {
			g.Suspended = without(g.Suspended, "AZRebalance")
		}
		g.addVersion(g.versions[g.Version-1])
		surge := len(g.Spec.Zones)
		g.Updating, g.Max = true, g.Max+surge
		c.resize(g, g.Desired+surge)
		c.repeat(func() bool {
			switch i := slices.IndexFunc(g.members, func(in *instance) bool { return in.State.Live() && in.Version < g.Version }); {
			case g.inFlux():
			case i >= 0:
				c.terminate(g.members[i], CauseUpdate, false)
			case surge > 0:
				surge--
				g.Max, g.surplusCause = max(g.Max-1, g.Min), CauseUpdate
				c.resize(g, g.Desired-1)
			default:
				g.Updating = false
			}
			return g.Updating
		})
	})
}

func without(list []string, drop ...string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return slices.Contains(drop, s) })
}
