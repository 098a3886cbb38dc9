package launch

import (
	"cmp"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
)

// The reasons for which a launch fails.
const (
	CodeSoldOut       model.Code = "SoldOut"
	CodeSubnetFull    model.Code = "SubnetFull"
	CodeQuotaReached  model.Code = "QuotaReached"
	CodeLaunchFailed  model.Code = "LaunchFailed"
	CodeLaunchRefused model.Code = "LaunchRefused"
	CodeZoneMissed    model.Code = "ZoneMissed"
	CodeNeverJoined   model.Code = "NeverJoined"
	CodeNeverUsable   model.Code = "NeverUsable"
	CodeInstanceLost  model.Code = "InstanceLost"
)

// passingBackoff is the first pause after a fault that says nothing of the group, such as throttling.
const passingBackoff = 15 * time.Second

// failed backs off from what each failure names, and reports the first.
func (l *Launcher) failed(g *model.GroupFacts, slots []*model.Slot, failures []model.LaunchFailure) {
	for _, failure := range failures {
		scope, reason := explain(g, failure)
		l.backOff(scope, failure.Code, reason, l.Settings.ScaleUp.InitialBackoff)
	}
	_, reason := explain(g, failures[0])
	l.reportFailure(model.LaunchFailed, g.Name, failures[0].Zone, slots, reason)
}

// ensureBlocked rules out the group's zone when the failure's own scope does not, as in a group of several types.
func (l *Launcher) ensureBlocked(g *model.GroupFacts, zone model.Zone, failure model.LaunchFailure) {
	if !slices.ContainsFunc(l.State.Backoffs, func(b *model.Backoff) bool { return b.Until.After(l.Now()) && b.Scope.Covers(g, zone) }) {
		_, reason := explain(g, failure)
		l.backOff(model.Scope{Group: g.Name, Zone: zone}, failure.Code, reason, l.Settings.ScaleUp.InitialBackoff)
	}
}

// explain gives the widest scope that the failure is sure to apply to.
func explain(g *model.GroupFacts, f model.LaunchFailure) (model.Scope, model.Reason) {
	kind := f.Type
	if kind == "" && len(g.Choices) == 1 {
		kind = g.Choices[0].Type
	}
	said := f.Message
	if f.Code != "" {
		said = f.Code + ": " + said
	}
	narrow := model.Scope{Group: g.Name, Zone: f.Zone}
	switch f.Kind {
	case model.FailureCapacity:
		reason := CodeSoldOut.Because("AWS has no %s capacity for %s in %s (%s)", g.Market, cmp.Or(string(kind), string(g.Name)),
			cmp.Or(string(f.Zone), "its zones"), said).Fix("add a group of another instance type, or wait")
		if kind == "" || f.Zone == "" || g.Market == model.MixedMarket {
			return narrow, reason
		}
		return model.Scope{Type: kind, Zone: f.Zone, Market: g.Market}, reason
	case model.FailureSubnet:
		reason := CodeSubnetFull.Because("a subnet of %s has no free addresses (%s)", g.Name, said).Fix("free addresses or give the group a larger subnet")
		if f.Subnet == "" || f.Zone == "" {
			return narrow, reason
		}
		return model.Scope{Subnet: f.Subnet, Zone: f.Zone}, reason
	case model.FailureQuota:
		reason := CodeQuotaReached.Because("the account's %s vCPU quota is used up (%s)", g.Market, said).Fix("ask for a higher EC2 quota in Service Quotas")
		if kind == "" || g.Market == model.MixedMarket {
			return model.Scope{Group: g.Name}, reason
		}
		return model.Scope{Quota: model.QuotaOf(kind), Market: g.Market}, reason
	default:
		return narrow, CodeLaunchFailed.Because("AWS could not launch in %s (%s)", g.Name, said).Fix("check the group's activity history and its launch template")
	}
}

// refused handles a call that AWS did not accept.
func (l *Launcher) refused(group model.GroupName, slots []*model.Slot, err error) {
	reason := CodeLaunchRefused.Because("could not grow %s: %v", group, err).Fix("run `davit doctor` if this lasts")
	if aws.OutcomeOf(err) != aws.Denied {
		l.backOff(model.Scope{Group: group}, "", reason, min(passingBackoff, l.Settings.ScaleUp.InitialBackoff))
	}
	l.reportFailure(model.LaunchFailed, group, "", slots, reason)
}

// missedZone handles a raise that AWS filled in another zone than the one that it was made for.
func (l *Launcher) missedZone(g *model.GroupFacts, slot *model.Slot, got model.Zone) {
	reason := CodeZoneMissed.Because("%s launched in %s and not in %s, which is likely sold out", g.Name, got, slot.Zone).
		Fix("grant %s, or add a group for %s alone", model.ActionLaunch, slot.Zone)
	l.backOff(model.Scope{Group: g.Name, Zone: slot.Zone}, "", reason, l.Settings.ScaleUp.InitialBackoff)
	l.reportFailure(model.LaunchFailed, g.Name, slot.Zone, []*model.Slot{slot}, reason)
	slot.Booked, slot.Pinned, slot.Surplus = nil, false, true
}

func (l *Launcher) backOff(scope model.Scope, errorCode string, reason model.Reason, initial time.Duration) {
	now := l.Now()
	i := slices.IndexFunc(l.State.Backoffs, func(b *model.Backoff) bool { return b.Scope == scope })
	if i < 0 {
		i, l.State.Backoffs = len(l.State.Backoffs), append(l.State.Backoffs, &model.Backoff{Scope: scope})
	}
	b := l.State.Backoffs[i]
	if b.Until.After(now) {
		return // the same failure, seen again
	}
	b.Failed, b.ErrorCode, b.Reason = now, errorCode, reason
	b.Until = now.Add(min(initial<<min(b.Failures, 10), max(l.Settings.ScaleUp.MaxBackoff, initial)))
	b.Failures++
	if g := l.Inventory.Group(scope.Group); g != nil {
		b.Template = g.Template.ID
	}
	l.Urgent = true
}

// recovered forgets the expired shortages that a new instance disproves. A template that never joins is not among them.
func (l *Launcher) recovered(group model.GroupName, instance model.Instance) {
	g := l.Inventory.Group(group)
	l.State.Backoffs = slices.DeleteFunc(l.State.Backoffs, func(b *model.Backoff) bool {
		return g != nil && !b.Until.After(l.Now()) && b.Reason.Code != CodeNeverJoined && b.Reason.Code != CodeInstanceLost &&
			b.Scope.Covers(g, instance.Zone)
	})
}

// reportFailure tells the pending pods that the slots were for.
func (l *Launcher) reportFailure(kind model.EventKind, group model.GroupName, zone model.Zone, slots []*model.Slot, reason model.Reason) {
	wanted := map[model.ClassKey]int{}
	for _, slot := range slots {
		for _, booking := range slot.Booked {
			wanted[booking.Class] += booking.Count
		}
	}
	event := model.Event{Kind: kind, Group: group, Zone: zone, Reason: reason, Missing: len(slots)}
	for _, pod := range l.Store.Cluster().Pending {
		if wanted[pod.Class.Key] > 0 {
			wanted[pod.Class.Key]--
			event.Pods = append(event.Pods, pod)
		}
	}
	l.Report(event)
}
