package doctor

import (
	"slices"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
)

// target is what IAM can limit an action to.
type target int

const (
	anything target = iota
	// groups is for writes, which cannot be tested without making one.
	groups
	fleets
	nodegroups
	queue
)

// grant is one IAM action, what davit loses without it, and when it is needed.
type grant struct {
	action   model.Action
	target   target
	severity model.Severity
	without  string
	// needed is nil if the action always is.
	needed func(need) bool
}

// need is what decides which actions a cluster calls for.
type need struct {
	settings *model.Settings
	state    *model.State
	// groups is the managed groups; with none, every kind of group is allowed for.
	groups []*model.GroupFacts
}

func needOf(s *model.Snapshot, settings *model.Settings) need {
	n := need{settings: settings, state: s.State}
	for _, g := range s.Groups {
		if g.Ownership.Ours {
			n.groups = append(n.groups, g.Facts)
		}
	}
	return n
}

func (n need) grants() []grant {
	return slices.DeleteFunc(slices.Clone(grants), func(g grant) bool { return g.needed != nil && !g.needed(n) })
}

func someGroup(has func(*model.GroupFacts) bool) func(need) bool {
	return func(n need) bool { return len(n.groups) == 0 || slices.ContainsFunc(n.groups, has) }
}

// lasting is needed where --manage-groups allows a change, or davit has yet to undo one.
func lasting(allowed func(model.Manage, *model.GroupFacts) bool, made func(*model.GroupState) bool) func(need) bool {
	return func(n need) bool {
		if len(n.groups) == 0 {
			return allowed(n.settings.Manage, nil)
		}
		return slices.ContainsFunc(n.groups, func(g *model.GroupFacts) bool {
			state := n.state.Groups[g.Name]
			return allowed(n.settings.Manage.Allows(g), g) || state != nil && made(state)
		})
	}
}

var (
	launches = someGroup(func(g *model.GroupFacts) bool { return whyNotDirect(g) == "" })
	suspends = lasting(func(m model.Manage, g *model.GroupFacts) bool { return m.Rebalance && (g == nil || len(g.Zones) != 1) },
		func(s *model.GroupState) bool { return !s.SuspendedAt.IsZero() })
	hooks    = lasting(func(m model.Manage, _ *model.GroupFacts) bool { return m.Hook }, func(s *model.GroupState) bool { return s.Hooked })
	protects = lasting(func(m model.Manage, _ *model.GroupFacts) bool { return m.Protect }, func(s *model.GroupState) bool { return len(s.Protected) > 0 })
	queues   = func(n need) bool { return n.settings.InterruptionQueue != "" }
)

const (
	actionFleet model.Action = "ec2:CreateFleet"

	noDirect = "davit raises desired capacity instead, which may cost surplus nodes when a pod needs one zone"
	noHook   = "an instance that AWS ends for its own reasons is not drained first"
	noQueue  = "Spot warnings and maintenance notices are not seen"
	noWriter = "davit cannot warn of other writers of desired capacity"
)

// grants is every action that davit uses.
var grants = []grant{
	{aws.ActionGroups, anything, model.Fault, "davit cannot work", nil},
	{aws.ActionMembers, anything, model.Info, "a node group's name in --nodes may need --cluster-name",
		func(n need) bool { return len(n.settings.Discovery.Named) > 0 }},
	{aws.ActionActivities, anything, model.Info, "a raise of desired capacity that fails shows late, and without AWS's reason", nil},
	{aws.ActionConfigurations, anything, model.Warning, "an empty group with a launch configuration cannot grow",
		someGroup(func(g *model.GroupFacts) bool { return g.Template.LaunchConfiguration })},
	{aws.ActionHooks, anything, model.Info, "davit installs no hook, and an instance that AWS ends is drained only under a hook of the group's own", nil},
	{aws.ActionRefreshes, anything, model.Info, "scale-down does not pause for an instance refresh", nil},
	{aws.ActionPolicies, anything, model.Info, noWriter, nil},
	{aws.ActionSchedules, anything, model.Info, noWriter, nil},
	{aws.ActionWarmPool, anything, model.Info, "the Node of a warmed instance may be taken for an unmanaged one",
		someGroup(func(g *model.GroupFacts) bool { return g.WarmPool })},
	{aws.ActionTemplates, anything, model.Warning, "an empty group grows only if its type is known otherwise, and user data cannot prove whose it is", nil},
	{aws.ActionTypes, anything, model.Warning, "the size of a node that davit has not seen is estimated from its type's name", nil},
	{aws.ActionImages, anything, model.Info, "the disk size and system of an empty group's image are unknown", nil},
	{aws.ActionRequirements, anything, model.Info, "a group that selects types by attributes is planned as its minimum",
		someGroup(func(g *model.GroupFacts) bool { return g.Template.Minimum != nil })},
	{aws.ActionInstances, anything, model.Info, "an instance's age counts from when davit first saw it", nil},
	{aws.ActionSubnets, anything, model.Info, "the zones of a group that lists only subnets are learned from its instances", nil},
	{aws.ActionZones, anything, model.Info, "a pod that selects a zone by its ID wakes an empty group only once a node has shown that ID", nil},
	{aws.ActionSpotPrices, anything, model.Info, "Spot prices are estimates", someGroup(func(g *model.GroupFacts) bool { return g.Market != model.OnDemand })},
	{aws.ActionPrices, anything, model.Info, "on-demand prices are estimates from the built-in rate model", nil},
	{aws.ActionNodegroup, nodegroups, model.Warning, "an empty node group's labels and taints may be unknown, and scale-down does not pause for its updates",
		someGroup(func(g *model.GroupFacts) bool { return g.Nodegroup != nil })},

	{model.ActionSetDesired, groups, model.Fault, "the group grows only through LaunchInstances, if at all", nil},
	{model.ActionTerminate, groups, model.Fault, "the group never shrinks", nil},
	{model.ActionLaunch, groups, model.Info, noDirect, launches},
	{actionFleet, fleets, model.Info, noDirect, launches},
	{model.ActionSuspend, groups, model.Info, "davit keeps the zones within one of each other, which can cost surplus and idle nodes", suspends},
	{model.ActionResume, groups, model.Warning, "AZRebalance stays suspended once davit has suspended it", suspends},
	{model.ActionPutHook, groups, model.Info, noHook, hooks},
	{model.ActionDeleteHook, groups, model.Warning, "davit cannot remove its hook", hooks},
	{model.ActionHeartbeat, groups, model.Warning, "a drain under davit's hook is cut off after two minutes", hooks},
	{model.ActionCompleteHook, groups, model.Warning, "each termination under davit's hook waits two minutes", hooks},
	{model.ActionProtect, groups, model.Warning, "desired capacity that AWS cannot fill stays on the group", protects},

	{aws.ActionQueueURL, queue, model.Warning, noQueue, queues},
	{aws.ActionReceive, queue, model.Warning, noQueue, queues},
	{aws.ActionAcknowledge, queue, model.Warning, "each message comes again until it expires", queues},
}

// whyNotDirect says why a group does not support LaunchInstances; empty if it may.
func whyNotDirect(g *model.GroupFacts) string {
	switch {
	case g.Template.LaunchConfiguration:
		return "it has a launch configuration"
	case g.Market == model.MixedMarket:
		return "it mixes On-Demand with Spot"
	case g.WarmPool:
		return "it has a warm pool"
	}
	return ""
}
