package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// StaleWindow is how long after a write a read may fail to show it. AWS promises nothing; seconds are usual.
const StaleWindow = 30 * time.Second

// Reflects reports whether the read is late enough to show what happened at t.
func Reflects(g *model.GroupFacts, t time.Time) bool { return !g.ReadAt.Before(t.Add(StaleWindow)) }

// Capacity is a group's size by its last read, corrected by davit's own writes.
type Capacity struct {
	// Desired is davit's own last write while the read may predate it, and otherwise the read.
	Desired int
	// Live counts launched instances that no read lists yet, and leaves out those that davit is ending.
	Live int
	// Base is the value to raise from: the largest of the read, the last write and Live.
	Base int
	// Least is the lesser of the read and the last write, since another writer may have lowered the group in between.
	Least int
	// Unclear is set while a termination may or may not have happened.
	Unclear bool

	// zones counts an unclear termination as done, and zonesIfSpared as not.
	zones, zonesIfSpared model.ZoneCounts
}

// CapacityOf works out a group's capacity.
func (l *Ledger) CapacityOf(g *model.GroupFacts) Capacity {
	c := Capacity{Desired: g.Desired, zones: model.ZoneCounts{}}
	if own := l.State.Group(g.Name); !Reflects(g, own.WrittenAt) {
		c.Desired = own.Written
	}
	for _, zone := range g.Zones {
		c.zones[zone] = 0
	}
	c.zonesIfSpared = maps.Clone(c.zones)
	count := func(counts model.ZoneCounts, zone model.Zone) {
		if _, known := counts[zone]; known {
			counts[zone]++
		}
	}
	listed := make(map[model.InstanceID]bool, len(g.Instances))
	for _, instance := range g.Instances {
		listed[instance.ID] = true
		switch ending := l.State.Endings[instance.ID]; {
		case !instance.Live():
		case ending == nil:
			c.Live += instance.Weight
			count(c.zones, instance.Zone)
			count(c.zonesIfSpared, instance.Zone)
		case !ending.Confirmed:
			c.Unclear = true
			count(c.zonesIfSpared, instance.Zone)
		}
	}
	for _, slot := range l.State.Slots {
		if slot.Group == g.Name && slot.Instance != "" && !listed[slot.Instance] && l.State.Endings[slot.Instance] == nil {
			c.Live += slot.Weight
			count(c.zones, slot.Zone)
			count(c.zonesIfSpared, slot.Zone)
		}
	}
	c.Base, c.Least = max(g.Desired, c.Desired, c.Live), min(g.Desired, c.Desired)
	return c
}

// MayAdd reports whether n more instances in the zone keep the zones together, however unclear calls turn out.
func (c Capacity) MayAdd(zone model.Zone, n int) bool {
	for _, counts := range []model.ZoneCounts{c.zones, c.zonesIfSpared} {
		counts = maps.Clone(counts)
		for range n {
			if !counts.MayAdd(zone) {
				return false
			}
			counts[zone]++
		}
	}
	return true
}

// MayRemove is MayAdd for one instance fewer.
func (c Capacity) MayRemove(zone model.Zone) bool {
	return c.zones.MayRemove(zone) && c.zonesIfSpared.MayRemove(zone)
}

// Zones is the count of instances by zone.
func (c Capacity) Zones() model.ZoneCounts { return maps.Clone(c.zones) }

// Balanced reports whether AZRebalance would have nothing to do.
func (c Capacity) Balanced() bool { return c.zones.Balanced() && c.zonesIfSpared.Balanced() }

// Wrote records the desired capacity that a write leaves.
func (l *Ledger) Wrote(group model.GroupName, desired int) {
	own := l.State.Group(group)
	own.Written, own.WrittenAt = desired, l.Now()
}

// Launching reports whether the group has a slot that waits for its instance.
func (l *Ledger) Launching(group model.GroupName) bool {
	return slices.ContainsFunc(l.State.Slots, func(s *model.Slot) bool { return s.Group == group && s.Instance == "" })
}
