package pack

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// shape is the bins that hold exactly the same loads, so that one search serves them all.
type shape struct {
	capacity []int64
	// menus says which menus include the bins.
	menus []bool
	// bins is sorted by cost.
	bins []int
}

// shapesOf groups the bins, and sorts the groups by their lowest cost.
func shapesOf(p *Problem) []*shape {
	order := make([]int, len(p.Bins))
	for b := range order {
		order[b] = b
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Bins[a].Cost, p.Bins[b].Cost) })
	var shapes []*shape
	var key []byte
	known := map[string]*shape{}
	for _, b := range order {
		menus := make([]bool, len(p.Menus))
		key = appendVector(key[:0], p.Bins[b].Capacity)
		for m := range menus {
			if menus[m] = p.Menus[m][b]; menus[m] {
				key = binary.AppendVarint(key, int64(m))
			}
		}
		sh := known[string(key)]
		if sh == nil {
			sh = &shape{capacity: p.Bins[b].Capacity, menus: menus}
			known[string(key)] = sh
			shapes = append(shapes, sh)
		}
		sh.bins = append(sh.bins, b)
	}
	return shapes
}

func appendVector(key []byte, vector []int64) []byte {
	for _, amount := range vector {
		key = binary.AppendVarint(key, amount)
	}
	return key
}

// part is items and shapes that have nothing but limits in common with the rest of the problem.
type part struct {
	items  []int
	shapes []*shape
}

// partsOf splits a problem into parts that can be packed one after another.
func partsOf(p *Problem) []*part {
	leader := make([]int, len(p.Menus))
	for m := range leader {
		leader[m] = m
	}
	root := func(m int) int {
		for leader[m] != m {
			leader[m] = leader[leader[m]]
			m = leader[m]
		}
		return m
	}
	shapes := slices.DeleteFunc(shapesOf(p), func(sh *shape) bool { return !slices.Contains(sh.menus, true) })
	for _, sh := range shapes {
		first := slices.Index(sh.menus, true)
		for m, included := range sh.menus {
			if included {
				leader[root(m)] = root(first)
			}
		}
	}
	var parts []*part
	byRoot := make([]*part, len(p.Menus))
	for i := range p.Items {
		r := root(p.Items[i].Menu)
		if byRoot[r] == nil {
			byRoot[r] = &part{}
			parts = append(parts, byRoot[r])
		}
		byRoot[r].items = append(byRoot[r].items, i)
	}
	for _, sh := range shapes {
		if pt := byRoot[root(slices.Index(sh.menus, true))]; pt != nil {
			pt.shapes = append(pt.shapes, sh)
		}
	}
	return parts
}

// Holds reports whether a capacity has room for a size. A capacity may be negative where the size asks for nothing.
func Holds(capacity, size []int64) bool {
	for d, amount := range size {
		if amount > 0 && amount > capacity[d] {
			return false
		}
	}
	return true
}
