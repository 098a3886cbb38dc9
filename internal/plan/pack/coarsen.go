package pack

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// coarsening is a problem in which items of nearly equal size have become one, as large as the largest of them. That
// wastes a little room, but lets the relaxation see a problem of many items whole.
type coarsening struct {
	Problem
	// members lists the original items behind each item.
	members [][]int
}

// coarsen merges as little as it takes to leave few enough items; nil if that would waste too much.
func coarsen(p *Problem) *coarsening {
	for precision := 8; precision >= 4; precision-- {
		if c := coarsenTo(p, precision); c != nil {
			return c
		}
	}
	return nil
}

// coarsenTo merges the items whose sizes agree in their leading bits; nil if too many are left.
func coarsenTo(p *Problem, precision int) *coarsening {
	c := &coarsening{Problem: Problem{Bins: p.Bins, Menus: p.Menus, Limits: p.Limits}}
	known := map[string]int{}
	var key []byte
	for i, item := range p.Items {
		size := slices.Clone(item.Size)
		for d, amount := range size {
			dropped := max(0, bits.Len64(uint64(amount))-precision)
			size[d] = amount >> dropped << dropped
		}
		key = Item{Size: size, Menu: item.Menu, Tags: item.Tags, Caps: item.Caps}.AppendKey(key[:0])
		at, ok := known[string(key)]
		if !ok {
			if at = len(c.Items); at == maxRows {
				return nil
			}
			known[string(key)] = at
			c.Items, c.members = append(c.Items, Item{Size: size, Menu: item.Menu, Tags: item.Tags, Caps: item.Caps}), append(c.members, nil)
		}
		merged := &c.Items[at]
		merged.Count, c.members[at] = merged.Count+item.Count, append(c.members[at], i)
		for d, amount := range item.Size {
			merged.Size[d] = max(merged.Size[d], amount)
		}
	}
	return c
}

// AppendKey appends bytes that are equal for items that differ only in their counts.
func (it Item) AppendKey(key []byte) []byte {
	key = binary.AppendVarint(appendVector(key, it.Size), int64(it.Menu))
	for _, c := range it.Caps {
		key = binary.AppendVarint(binary.AppendVarint(key, int64(-1-c.Tag)), int64(c.Most))
	}
	for _, tag := range it.Tags {
		key = binary.AppendVarint(key, int64(tag))
	}
	return key
}

// refine turns a solution of the coarse problem into one of the original.
func (c *coarsening) refine(p *Problem, coarse *Solution) *Solution {
	s := &newState(p).Solution
	s.Cost = coarse.Cost
	members := slices.Clone(c.members)
	for _, packed := range coarse.Bins {
		var load []Share
		for _, share := range packed.Load {
			for share.Count > 0 {
				i := members[share.Item][0]
				count := min(share.Count, s.Left[i])
				if count > 0 {
					load, share.Count = append(load, Share{i, count}), share.Count-count
				}
				if s.Left[i] -= count; s.Left[i] == 0 {
					members[share.Item] = members[share.Item][1:]
				}
			}
		}
		s.Bins = append(s.Bins, Packed{packed.Bin, load})
	}
	return s
}
