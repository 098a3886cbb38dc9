package model

import (
	"cmp"
	"slices"
)

// FindNode searches nodes that are sorted by name; nil if there is none.
func FindNode(nodes []*Node, name NodeName) *Node {
	return find(nodes, name, func(n *Node) NodeName { return n.Name })
}

// Group finds a group by name; nil if there is none.
func (inv *Inventory) Group(name GroupName) *GroupFacts {
	return find(inv.Groups, name, func(g *GroupFacts) GroupName { return g.Name })
}

func find[T any, K cmp.Ordered](sorted []*T, key K, keyOf func(*T) K) *T {
	i, ok := slices.BinarySearchFunc(sorted, key, func(t *T, k K) int { return cmp.Compare(keyOf(t), k) })
	if !ok {
		return nil
	}
	return sorted[i]
}
