package assemble

import (
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Why a group cannot grow or shrink now.
const (
	CodePaused         model.Code = "Paused"
	CodeOperated       model.Code = "OperatedByAWS"
	CodeDeleting       model.Code = "GroupDeleting"
	CodeSuspended      model.Code = "ProcessSuspended"
	CodeWriteDenied    model.Code = "WriteDenied"
	CodeUpdating       model.Code = "GroupUpdating"
	CodeBoundsConflict model.Code = "BoundsConflict"
)

// readLag is how long after a write a read may still show the group as it was.
const readLag = 30 * time.Second

// newGroup has what can be said of any group. A managed one's sizes and abilities are worked out later.
func (a *assembly) newGroup(facts *model.GroupFacts) *model.Group {
	g := &model.Group{
		Name: facts.Name, Facts: facts, Ownership: a.verdicts.Ownership(facts.Name), Min: facts.Min, Max: facts.Max,
		Zones: make(model.ZoneCounts, len(facts.Zones)), ScaleDown: a.settings.ScaleDown.ScaleDownRules,
		Rebalancing: len(facts.Zones) > 1 && !slices.Contains(facts.Suspended, "AZRebalance"),
	}
	for _, zone := range facts.Zones {
		g.Zones[zone] = 0
	}
	if g.Ownership.Ours {
		return g
	}
	g.NoGrowth, g.NoShrink = &g.Ownership.Reason, &g.Ownership.Reason
	for _, i := range facts.Instances {
		if i.Live() {
			count(g, i)
		}
	}
	return g
}

func count(g *model.Group, i model.Instance) {
	g.Size += max(1, i.Weight)
	if _, known := g.Zones[i.Zone]; known {
		g.Zones[i.Zone]++
	}
}

func (a *assembly) size(g *managedGroup) {
	a.bound(g)
	g.Unfilled = g.state.Unfilled
	occupied := g.Unfilled
	for i := range g.members {
		m := &g.members[i]
		// A slot that no read lists any more, although its node was usable, stands for an instance that has gone.
		if m.Lifecycle == "" && m.node == nil && !m.slot.Usable.IsZero() {
			continue
		}
		if !a.leaving(m) {
			count(g.Group, m.Instance)
		}
		if ending := a.State.Endings[m.ID]; !m.Terminating() && (ending == nil || !ending.Confirmed) {
			occupied += m.Weight
		}
	}
	desired := g.Facts.Desired
	if g.Facts.ReadAt.Before(g.state.WrittenAt.Add(readLag)) {
		desired = max(desired, g.state.Written)
	}
	g.Room = max(0, g.Max-max(desired, occupied))
}

// bound narrows AWS's bounds by --nodes and the policy. Nothing widens them, since AWS would refuse the write.
func (a *assembly) bound(g *managedGroup) {
	facts := g.Facts
	if named := facts.Named; named != nil {
		g.Min, g.Max = min(max(facts.Min, named.Min), facts.Max), max(min(facts.Max, named.Max), facts.Min)
		if named.Min > facts.Max || named.Max < facts.Min {
			a.report(model.Warning, g.Name, CodeBoundsConflict.
				Because("--nodes allows group %s %d to %d, but AWS allows %d to %d, so davit holds it at %d",
					g.Name, named.Min, named.Max, facts.Min, facts.Max, g.Max).
				Fix("change the flag, or the group's minimum and maximum"))
		}
	}
	g.Floor = min(a.Policy.Floor(facts, a.At), g.Max)
	g.Min = max(g.Min, g.Floor)
}

// restrict works out what davit may do to the group.
func (a *assembly) restrict(g *managedGroup) {
	facts, allowed := g.Facts, a.Cluster.Allows(a.settings, g.Facts)
	g.Direct = len(facts.Zones) > 0 && !facts.Template.LaunchConfiguration && facts.Market != model.MixedMarket && !facts.WarmPool &&
		!g.state.NoDirect && !a.State.Denied(model.ActionLaunch, g.Name)
	g.MaySuspend = allowed.Rebalance && !g.state.Overruled && !a.State.Denied(model.ActionSuspend, g.Name)
	g.EvenZones = !g.Zones.Balanced() && (g.state.Overruled || !g.state.SuspendedAt.IsZero() && !allowed.Rebalance)
	g.LastAdd, g.LastDelete, g.LastFailure = g.state.LastAdd, g.state.LastDelete, g.state.LastFailure
	g.ScaleDown = g.shapes.Rules()
	a.Findings = append(a.Findings, g.shapes.Findings()...)
	if g.NoGrowth = frozen(facts); g.NoGrowth != nil {
		g.NoShrink = g.NoGrowth
		return
	}
	g.NoGrowth, g.NoShrink = a.noGrowth(g), a.noShrink(g)
}

// frozen says why the group takes no writes at all.
func frozen(facts *model.GroupFacts) *model.Reason {
	switch {
	case facts.Operator != "":
		return new(CodeOperated.Because("%s operates group %s, and AWS refuses anyone else's changes", facts.Operator, facts.Name))
	case facts.Deleting || facts.Nodegroup != nil && facts.Nodegroup.Status == "DELETING":
		return new(CodeDeleting.Because("group %s is being deleted", facts.Name))
	}
	return nil
}

func (a *assembly) noGrowth(g *managedGroup) *model.Reason {
	switch _, paused := a.Cluster.Paused(g.Name, a.At); {
	case paused:
		return new(CodePaused.Because("scale-up of group %s is paused", g.Name).Fix("run `davit resume`"))
	case slices.Contains(g.Facts.Suspended, "Launch"):
		return suspended(g.Name, "Launch")
	case !g.Direct && a.State.Denied(model.ActionSetDesired, g.Name):
		return denied(g.Name, model.ActionSetDesired)
	}
	return nil
}

func (a *assembly) noShrink(g *managedGroup) *model.Reason {
	switch paused, _ := a.Cluster.Paused(g.Name, a.At); {
	case paused:
		return new(CodePaused.Because("scale-down of group %s is paused", g.Name).Fix("run `davit resume`"))
	case slices.Contains(g.Facts.Suspended, "Terminate"):
		return suspended(g.Name, "Terminate")
	case a.State.Denied(model.ActionTerminate, g.Name):
		return denied(g.Name, model.ActionTerminate)
	case g.Facts.Nodegroup != nil && g.Facts.Nodegroup.Status == "UPDATING":
		return new(CodeUpdating.Because("EKS is updating node group %s, and its surge nodes only look idle", g.Facts.Nodegroup.Name))
	case g.Facts.Refreshing:
		return new(CodeUpdating.Because("an instance refresh is replacing the nodes of group %s", g.Name))
	}
	return nil
}

func suspended(group model.GroupName, process string) *model.Reason {
	return new(CodeSuspended.Because("the %s process of group %s is suspended", process, group).
		Fix("resume it with `aws autoscaling resume-processes --scaling-processes %s` for that group", process))
}

func denied(group model.GroupName, action model.Action) *model.Reason {
	return new(CodeWriteDenied.Because("AWS denies %s on group %s", action, group).Fix("grant it; `davit iam-policy` prints a policy that does"))
}
