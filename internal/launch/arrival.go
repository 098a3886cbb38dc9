package launch

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// claimArrivals gives the group's new instances to the slots that wait for them.
func (l *Launcher) claimArrivals(g *model.GroupFacts, cluster *model.Cluster) {
	var open []*model.Slot
	claimed := map[model.InstanceID]bool{}
	for _, slot := range l.State.Slots {
		if slot.Group == g.Name && slot.Instance == "" {
			open = append(open, slot)
		}
		claimed[slot.Instance] = true
	}
	if l.known[g.Name] == nil {
		l.known[g.Name] = l.predecessors(g, cluster, claimed)
	}
	var arrivals []model.Instance
	known := make(map[model.InstanceID]bool, len(g.Instances))
	for _, instance := range g.Instances {
		known[instance.ID] = true
		if instance.Live() && !l.known[g.Name][instance.ID] && !claimed[instance.ID] && l.State.Endings[instance.ID] == nil {
			arrivals = append(arrivals, instance)
		}
	}
	// An instance that a stale read leaves out must not arrive a second time.
	for id := range l.known[g.Name] {
		if !known[id] && len(open) > 0 {
			known[id] = true
		}
	}
	l.known[g.Name] = known

	slices.SortStableFunc(open, func(a, b *model.Slot) int { return cmp.Compare(rank(a), rank(b)) })
	arrivals = l.match(arrivals, open, func(s *model.Slot, i model.Instance) bool { return s.Zone == i.Zone })
	arrivals = l.match(arrivals, open, func(s *model.Slot, _ model.Instance) bool { return s.Token == "" && !s.Pinned })
	arrivals = l.match(arrivals, open, func(s *model.Slot, i model.Instance) bool {
		if s.Token == "" {
			l.missedZone(g, s, i.Zone)
		}
		return s.Token == ""
	})
	l.claimLate(g, arrivals)
}

// predecessors is the members that were there before the open slots, for a process that has just started. As much of
// an open raise as the group has filled is put down to its newest members, which needs no two clocks to agree.
func (l *Launcher) predecessors(g *model.GroupFacts, cluster *model.Cluster, claimed map[model.InstanceID]bool) map[model.InstanceID]bool {
	old := map[model.InstanceID]bool{}
	for _, instance := range g.Instances {
		old[instance.ID] = true
	}
	awaited := l.awaited(g.Name)
	if len(awaited) == 0 || g.Desired < l.State.Group(g.Name).Written {
		return old
	}
	registered := map[model.InstanceID]time.Time{}
	for _, node := range cluster.Nodes {
		registered[node.Instance] = node.Created
	}
	candidates := slices.DeleteFunc(slices.Clone(g.Instances), func(i model.Instance) bool {
		return !i.Live() || claimed[i.ID] || l.State.Absent[i.ID] != nil || l.State.Endings[i.ID] != nil
	})
	slices.SortStableFunc(candidates, func(a, b model.Instance) int {
		notYet := time.Unix(math.MaxUint32, 0)
		return cmp.Or(registered[b.ID], notYet).Compare(cmp.Or(registered[a.ID], notYet))
	})
	filled := units(awaited) - max(g.Desired-l.listedCapacity(g)-l.State.Group(g.Name).Unfilled, 0)
	for _, instance := range candidates {
		if filled > 0 {
			old[instance.ID], filled = false, filled-instance.Weight
		}
	}
	return old
}

// match binds each instance to the first open slot that suits it, and returns the instances left over.
func (l *Launcher) match(arrivals []model.Instance, open []*model.Slot, suits func(*model.Slot, model.Instance) bool) []model.Instance {
	return slices.DeleteFunc(arrivals, func(instance model.Instance) bool {
		i := slices.IndexFunc(open, func(s *model.Slot) bool { return s.Instance == "" && suits(s, instance) })
		if i >= 0 {
			l.bind(open[i], instance)
		}
		return i >= 0
	})
}

// claimLate marks as surplus what arrives for demand that davit had given up on.
func (l *Launcher) claimLate(g *model.GroupFacts, arrivals []model.Instance) {
	for _, instance := range arrivals {
		own := l.State.Groups[g.Name]
		if own == nil || own.Unfilled == 0 {
			return
		}
		own.Unfilled = max(own.Unfilled-instance.Weight, 0)
		slot := l.newSlot(g.Name, instance.Zone, instance.Weight)
		slot.Surplus = true
		l.bind(slot, instance)
	}
}

func (l *Launcher) bind(slot *model.Slot, instance model.Instance) {
	slot.Instance, slot.Zone, slot.Weight = instance.ID, instance.Zone, max(instance.Weight, 1)
	if slot.Surplus {
		l.State.Surplus[instance.ID] = l.Now()
	}
	l.progress[slot.Group] = l.Now()
	l.recovered(slot.Group, instance)
}
