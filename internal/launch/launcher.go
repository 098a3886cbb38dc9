// Package launch carries out a plan's launches, by LaunchInstances or by desired capacity, and follows each new node
// as a slot until it is usable or has failed.
package launch

import (
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
)

// maxSlots keeps the stored state within a ConfigMap. Further launches wait for earlier ones to finish.
const maxSlots = 3000

// Launcher owns State.Slots, Backoffs, Fruitless and Surplus.
type Launcher struct {
	*ledger.Ledger
	// sending counts the flows that are launching in each group. Its slots are theirs until they finish.
	sending map[model.GroupName]int
	// known holds the members of each group that have been matched to a slot or found to have none.
	known map[model.GroupName]map[model.InstanceID]bool
	// progress is when each group last delivered an instance or was asked for one.
	progress map[model.GroupName]time.Time
	// noDirectSince lets a group's refusal of LaunchInstances expire.
	noDirectSince map[model.GroupName]time.Time
}

// New makes a launcher.
func New(l *ledger.Ledger) *Launcher {
	return &Launcher{
		Ledger: l, sending: map[model.GroupName]int{}, known: map[model.GroupName]map[model.InstanceID]bool{},
		progress: map[model.GroupName]time.Time{}, noDirectSince: map[model.GroupName]time.Time{},
	}
}

// order is one launch in progress.
type order struct {
	model.Launch
	slots []*model.Slot
	// planned is nil for slots that an earlier process opened.
	planned map[*model.Slot]model.PlannedNode
}

// Start begins the plan's launches. Their slots count as coming from this moment.
func (l *Launcher) Start(plan *model.Plan) {
	l.rebook(plan)
	if l.noteMisfits(plan) {
		l.Urgent = true
		return
	}
	for _, launch := range plan.Launches {
		if len(l.State.Slots) > 0 && len(l.State.Slots)+len(launch.Nodes) > maxSlots {
			continue
		}
		o := l.open(launch)
		l.run(o, func(f *task.Flow) {
			if o.Suspend && l.Suspend(f, o.Group) != nil {
				// The denial is now on record; after a passing fault the pause keeps the next plan from spinning.
				if !l.State.Denied(model.ActionSuspend, o.Group) {
					f.Sleep(time.Second)
				}
				l.drop(o.slots)
			} else if o.Direct && l.State.LaunchKeepsDesired {
				l.drop(o.slots)
			} else if o.Direct {
				l.launchDirect(f, o)
			} else {
				l.raise(f, o)
			}
		})
	}
}

func (l *Launcher) run(o *order, send func(*task.Flow)) {
	l.sending[o.Group]++
	l.Flows.Start(func(f *task.Flow) {
		defer l.Lock(f, o.Group)()
		send(f)
		if l.sending[o.Group]--; l.sending[o.Group] == 0 {
			delete(l.sending, o.Group)
		}
		l.progress[o.Group] = l.Now()
		l.Outdated = true
	})
}

func (l *Launcher) open(launch model.Launch) *order {
	o := &order{Launch: launch, planned: map[*model.Slot]model.PlannedNode{}}
	for _, node := range launch.Nodes {
		slot := l.newSlot(launch.Group, node.Offering.Zone, node.Offering.Weight)
		slot.Booked, slot.Pinned, slot.Surplus = bookings(node.Pods), node.Pinned, node.Surplus
		o.slots, o.planned[slot] = append(o.slots, slot), node
		if node.Trial {
			l.markTried(slot, true)
		}
	}
	return o
}

func (l *Launcher) newSlot(group model.GroupName, zone model.Zone, weight int) *model.Slot {
	l.State.NextSlot++
	slot := &model.Slot{ID: l.State.NextSlot, Group: group, Zone: zone, Weight: max(weight, 1), Opened: l.Now()}
	l.State.Slots = append(l.State.Slots, slot)
	return slot
}

// drop closes those of the slots that got no instance, so that the next plan serves their pods anew.
func (l *Launcher) drop(slots []*model.Slot) {
	slots = unbound(slots)
	if len(slots) == 0 {
		return
	}
	dropped := make(map[*model.Slot]bool, len(slots))
	for _, slot := range slots {
		dropped[slot] = true
		// A trial that was never launched has not been had.
		l.markTried(slot, false)
	}
	l.State.Slots = slices.DeleteFunc(l.State.Slots, func(s *model.Slot) bool { return dropped[s] })
	l.Urgent = true
}

func (l *Launcher) markTried(slot *model.Slot, tried bool) {
	for _, booking := range slot.Booked {
		if dispute := l.State.Disputes[booking.Class]; dispute != nil {
			dispute.Tried = tried
		}
	}
}

// announce reports the slots that AWS has accepted.
func (l *Launcher) announce(o *order, slots []*model.Slot, from, to int) {
	if len(slots) == 0 {
		return
	}
	l.State.Group(o.Group).LastAdd = l.Now()
	event := model.Event{Kind: model.Launched, Reason: o.Reason, Group: o.Group, From: from, To: to}
	if g := l.Snapshot.Group(o.Group); g != nil {
		event.Max = g.Max
	}
	for _, slot := range slots {
		if node, planned := o.planned[slot]; planned {
			event.Nodes, event.Pods = append(event.Nodes, node), append(event.Pods, node.Pods...)
			event.Price += node.Offering.Price
		}
	}
	if len(slots) < len(o.slots) {
		event.Reason = o.Reason.Code.Because("room for %s, with %d of the %d nodes planned", model.Count(len(event.Pods), "pod"), len(slots), len(o.slots))
	}
	l.Report(event)
}

func unbound(slots []*model.Slot) []*model.Slot {
	return slices.DeleteFunc(slices.Clone(slots), func(s *model.Slot) bool { return s.Instance != "" })
}

func units(slots []*model.Slot) int {
	total := 0
	for _, slot := range slots {
		total += slot.Weight
	}
	return total
}
