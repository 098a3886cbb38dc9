package launch

import (
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	// spillTime is how long a group gets to try its other zones after a failure; one report has it take 9 s.
	spillTime = 12 * time.Second
	// silenceTime is how long a raise may bring nothing when the group's activities say nothing or cannot be read.
	silenceTime = time.Minute
	// noDirectTime is how long a group's refusal of LaunchInstances is believed.
	noDirectTime = time.Hour
)

// Reconcile matches slots to what AWS has delivered. It runs before each snapshot, so that no node counts twice.
func (l *Launcher) Reconcile(cluster *model.Cluster) {
	for _, g := range l.Inventory.Groups {
		if l.State.LaunchKeepsDesired {
			l.giveUpDirect(g.Name)
		}
		if l.sending[g.Name] > 0 {
			continue
		}
		l.claimArrivals(g, cluster)
		if l.Verdicts == nil || !l.Ours(g.Name) {
			continue
		}
		if l.checkDesired(g) {
			continue
		}
		if unsettled := l.unsettled(g.Name); len(unsettled) > 0 {
			l.replay(g.Name, unsettled)
			continue
		}
		l.trackDemand(g)
		if own := l.State.Group(g.Name); own.NoDirect && l.Now().Sub(l.noDirectSince[g.Name]) > noDirectTime {
			own.NoDirect = false
		}
	}
}

// awaited lists the group's slots that wait on desired capacity.
func (l *Launcher) awaited(group model.GroupName) []*model.Slot {
	var slots []*model.Slot
	for _, s := range l.State.Slots {
		if s.Group == group && s.Instance == "" && s.Token == "" && (l.sending[group] == 0 || s.Opened.Before(l.progress[group])) {
			slots = append(slots, s)
		}
	}
	return slots
}

// unsettled lists the slots of one LaunchInstances call that was recorded and never answered.
func (l *Launcher) unsettled(group model.GroupName) []*model.Slot {
	var slots []*model.Slot
	for _, s := range l.State.Slots {
		if s.Group == group && s.Instance == "" && s.Token != "" && (len(slots) == 0 || s.Token == slots[0].Token) {
			slots = append(slots, s)
		}
	}
	return slots
}

// trackDemand keeps the awaited slots equal to the desired capacity that AWS is still expected to fill.
func (l *Launcher) trackDemand(g *model.GroupFacts) {
	own, capacity, awaited := l.State.Group(g.Name), l.CapacityOf(g), l.awaited(g.Name)
	if capacity.Unclear {
		return
	}
	gap := max(capacity.Desired-capacity.Live, 0)
	for len(awaited) > 0 && units(awaited)-awaited[len(awaited)-1].Weight >= gap {
		last := len(awaited) - 1
		l.drop(awaited[last:])
		awaited = awaited[:last]
	}
	own.Unfilled = min(own.Unfilled, max(gap-units(awaited), 0))
	if unexplained := gap - units(awaited) - own.Unfilled; unexplained > 0 {
		if own.Unfilled > 0 || slices.Contains(g.Suspended, "Launch") || len(l.State.Slots)+unexplained > maxSlots {
			own.Unfilled += unexplained
		} else {
			l.expectForeign(g, capacity.Zones(), unexplained)
		}
	}
	if awaited = l.awaited(g.Name); len(awaited) > 0 {
		l.judgeRaise(g, awaited, gap-own.Unfilled)
	}
}

// expectForeign opens slots for demand that davit did not make, so that it does not buy the same room again.
func (l *Launcher) expectForeign(g *model.GroupFacts, zones model.ZoneCounts, demand int) {
	weight := 1
	if len(g.Choices) > 0 {
		weight = g.Choices[0].Weight
	}
	for _, slot := range l.awaited(g.Name) {
		zones[slot.Zone]++
	}
	for ; demand > 0 && len(g.Zones) > 0; demand -= max(weight, 1) {
		zone := slices.MinFunc(g.Zones, func(a, b model.Zone) int { return zones[a] - zones[b] })
		zones[zone]++
		l.newSlot(g.Name, zone, weight).Foreign = true
	}
	l.progress[g.Name] = l.Now()
}

// judgeRaise gives up on demand that AWS cannot fill. The demand stays on the group, since lowering it would let AWS
// choose a victim, but it no longer counts as coming.
func (l *Launcher) judgeRaise(g *model.GroupFacts, awaited []*model.Slot, demand int) {
	if l.progress[g.Name].IsZero() {
		l.progress[g.Name] = l.Now()
	}
	opened, progress := awaited[0].Opened, l.progress[g.Name]
	failures := slices.DeleteFunc(slices.Clone(g.Failures), func(f model.LaunchFailure) bool {
		return f.At.Before(opened.Truncate(time.Second))
	})
	switch {
	case !g.ReadAt.After(progress):
		return
	case len(failures) > 0:
		if !exhaustive(g, failures) && g.ReadAt.Sub(later(progress, failures[0].At)) < spillTime {
			return
		}
	case g.ReadAt.Sub(progress) < silenceTime || !ledger.Reflects(g, l.State.Group(g.Name).WrittenAt):
		return
	default:
		failures = []model.LaunchFailure{{Kind: model.FailureOther, Message: "no instance came within " + silenceTime.String()}}
	}
	l.failed(g, awaited, failures)
	l.State.Group(g.Name).Unfilled += min(units(awaited), demand)
	l.drop(awaited)
}

// exhaustive reports whether the failures leave the group no zone to try.
func exhaustive(g *model.GroupFacts, failures []model.LaunchFailure) bool {
	for _, zone := range g.Zones {
		if !slices.ContainsFunc(failures, func(f model.LaunchFailure) bool {
			return f.Zone == zone || f.Zone == "" || f.Kind == model.FailureQuota
		}) {
			return false
		}
	}
	return true
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Watched lists the groups with a launch that no read has confirmed, and when the oldest and the newest was opened.
func (l *Launcher) Watched() (groups []model.GroupName, oldest, newest time.Time) {
	for _, slot := range l.State.Slots {
		if l.sending[slot.Group] > 0 || l.known[slot.Group][slot.Instance] || l.Inventory.Group(slot.Group) == nil {
			continue
		}
		if !slices.Contains(groups, slot.Group) {
			groups = append(groups, slot.Group)
		}
		if oldest.IsZero() && slot.Instance == "" {
			oldest = slot.Opened
		}
		newest = slot.Opened
	}
	return groups, oldest, newest
}
