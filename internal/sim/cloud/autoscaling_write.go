package cloud

import (
	"cmp"
	"slices"
	"time"
)

func (c *Cloud) setDesiredCapacity(r *request, _ *document) error {
	g, desired := r.group, r.number("DesiredCapacity")
	switch {
	case desired > g.Max:
		return invalid("New SetDesiredCapacity value %d is above max value %d for the AutoScalingGroup.", desired, g.Max)
	case desired < g.Min:
		return invalid("New SetDesiredCapacity value %d is below min value %d for the AutoScalingGroup.", desired, g.Min)
	}
	r.call.Count = desired - g.Desired
	c.asCaller(g, func() { g.Desired, g.retryAt = desired, time.Time{} })
	return nil
}

func (c *Cloud) terminateInstances(r *request, x *document) error {
	ids, single := r.list("InstanceIds.member"), r.form.Has("InstanceId")
	if single == (len(ids) > 0) || len(ids) > 100 || !single && !r.form.Has("AutoScalingGroupName") {
		return invalid("Specify either InstanceId, or AutoScalingGroupName with up to 100 InstanceIds.")
	}
	if single {
		ids = []string{r.form.Get("InstanceId")}
	}
	r.call.Instances = ids
	decrement := 0
	var ending []*instance
	for _, id := range ids {
		in := c.byID[id]
		if in == nil || in.group != r.group || in.State == Terminated || in.State == Warmed {
			return invalid("Instance Id not found - No managed instance found for instance ID: %s", id)
		}
		ending = append(ending, in)
		if r.form.Get("ShouldDecrementDesiredCapacity") == "true" {
			decrement += c.decrementFor(in)
		}
	}
	g := r.group
	if g.Desired-decrement < g.Min && decrement > 0 {
		return invalid("Currently, desiredSize equals minSize (%d). Terminating instance without replacement will violate group's min size "+
			"constraint. Either set shouldDecrementDesiredCapacity flag to false or lower group's min size.", g.Min)
	}
	r.call.Count = -decrement
	c.asCaller(g, func() {
		g.Desired -= decrement
		for _, in := range ending {
			c.terminate(in, CauseCall, true)
		}
	})
	if single {
		x.in("Activity", func() { ending[0].activity.write(x) })
	} else {
		writeList(x, "Activities", ending, func(in *instance) { in.activity.write(x) })
	}
	return nil
}

func (c *Cloud) decrementFor(in *instance) int {
	switch {
	case in.State == Standby, in.EndedBy != "" && c.cfg.Behaviour.TerminateDecrementsOnce:
		return 0
	case c.cfg.Behaviour.DecrementIgnoresWeight:
		return 1
	}
	return in.Weight
}

var allProcesses = []string{
	"Launch", "Terminate", "AddToLoadBalancer", "AlarmNotification", "AZRebalance", "HealthCheck", "InstanceRefresh", "ReplaceUnhealthy", "ScheduledActions",
}

// switchProcesses suspends or resumes. An empty list means every process.
func (c *Cloud) switchProcesses(r *request, _ *document) error {
	g, processes := r.group, r.list("ScalingProcesses.member")
	if unknown := without(processes, allProcesses...); len(unknown) > 0 {
		return invalid("Invalid scaling process: %s", unknown[0])
	}
	if len(processes) == 0 {
		processes = allProcesses
	}
	c.asCaller(g, func() {
		if g.Suspended = without(g.Suspended, processes...); r.call.Action == "SuspendProcesses" {
			g.Suspended = append(g.Suspended, processes...)
		}
	})
	return nil
}

func (c *Cloud) setInstanceProtection(r *request, _ *document) error {
	ids := r.list("InstanceIds.member")
	if r.call.Instances = ids; len(ids) == 0 || len(ids) > 50 {
		return invalid("The number of instance ids that may be passed in is limited to between 1 and 50")
	}
	for _, id := range ids {
		if in := c.byID[id]; in == nil || in.group != r.group || in.State == Terminated {
			return invalid("The instance %s is not part of Auto Scaling group %s.", id, r.group.ASGName)
		} else if in.State != InService && in.State != Standby {
			return invalid("The instance %s is not in InService or EnteringStandby or Standby.", id)
		}
	}
	for _, id := range ids {
		c.byID[id].Protected = r.form.Get("ProtectedFromScaleIn") == "true"
	}
	c.wake(r.group)
	return nil
}

func (g *group) hookIndex(name string) int {
	return slices.IndexFunc(g.Hooks, func(h Hook) bool { return h.Name == name })
}

func (c *Cloud) putHook(r *request, _ *document) error {
	g, seconds := r.group, cmp.Or(r.number("HeartbeatTimeout"), 3600)
	hook := Hook{
		Name: r.form.Get("LifecycleHookName"), Launch: r.form.Get("LifecycleTransition") == Hook{Launch: true}.transition(),
		Timeout: Duration(seconds) * Duration(time.Second), Abandon: r.form.Get("DefaultResult") != "CONTINUE", Metadata: r.form.Get("NotificationMetadata"),
	}
	switch i := g.hookIndex(hook.Name); {
	case seconds < 30 || seconds > 7200:
		return invalid("'HeartbeatTimeout' must be between 30 and 7200 seconds.")
	case i >= 0:
		g.Hooks[i] = hook
	case r.form.Get("LifecycleTransition") != hook.transition():
		return invalid("'LifecycleTransition' must be given for a new lifecycle hook.")
	case len(g.Hooks) >= 50:
		return refuse("LimitExceeded", "The group has 50 lifecycle hooks.")
	default:
		g.Hooks = append(g.Hooks, hook)
	}
	return nil
}

// deleteHook first completes what the hook holds: launches are abandoned and terminations continue.
func (c *Cloud) deleteHook(r *request, _ *document) error {
	g, name := r.group, r.form.Get("LifecycleHookName")
	i := g.hookIndex(name)
	if i < 0 {
		return invalid("No Lifecycle Hook found with name '%s' for group '%s'", name, g.ASGName)
	}
	g.Hooks = slices.Delete(g.Hooks, i, i+1)
	for _, in := range g.members {
		if action := in.action(name); action != nil {
			c.release(in, action, action.hook.Launch)
		}
	}
	return nil
}

// answerHook records a heartbeat or completes an action.
func (c *Cloud) answerHook(r *request, _ *document) error {
	id, token := r.form.Get("InstanceId"), r.form.Get("LifecycleActionToken")
	for _, in := range r.group.members {
		action := in.action(r.form.Get("LifecycleHookName"))
		if action == nil || in.ID != id && action.token != token {
			continue
		}
		r.call.Instances, r.call.Hook = []string{in.ID}, action.hook.Name
		if r.call.Action == "CompleteLifecycleAction" {
			c.release(in, action, r.form.Get("LifecycleActionResult") == "ABANDON")
		} else {
			c.extend(in, action, action.hook.Timeout.Or(time.Hour))
		}
		return nil
	}
	if token != "" {
		return invalid("No active Lifecycle Action found with token %s", token)
	}
	return invalid("No active Lifecycle Action found with instance ID %s", id)
}
