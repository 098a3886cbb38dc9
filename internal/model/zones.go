package model

import (
	"maps"
	"slices"
)

// ZoneCounts is a group's number of instances in each of its zones, the empty ones included.
type ZoneCounts map[Zone]int

// Sorted lists the zones by name.
func (z ZoneCounts) Sorted() []Zone { return slices.Sorted(maps.Keys(z)) }

// Range is the smallest and the largest count.
func (z ZoneCounts) Range() (least, most int) {
	first := true
	for _, n := range z {
		if first {
			least, most, first = n, n, false
		}
		least, most = min(least, n), max(most, n)
	}
	return least, most
}

// Balanced reports whether AZRebalance has nothing to do.
func (z ZoneCounts) Balanced() bool {
	least, most := z.Range()
	return most-least <= 1
}

// MayAdd reports whether one more instance in the zone keeps or brings the zones together.
func (z ZoneCounts) MayAdd(zone Zone) bool {
	least, _ := z.Range()
	return z[zone] == least
}

// MayRemove reports whether one instance fewer in the zone keeps or brings the zones together. A zone that the group
// no longer has may always be left.
func (z ZoneCounts) MayRemove(zone Zone) bool {
	n, known := z[zone]
	_, most := z.Range()
	return !known || n == most
}
