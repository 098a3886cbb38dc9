package shrink

import (
	"cmp"
	"slices"

	"github.com/davit-autoscaler/davit/internal/model"
)

// candidates lists the nodes that nothing of their own keeps, the best to remove first.
func (p *pass) candidates() []*node {
	var candidates []*node
	successors := slices.ContainsFunc(p.managed, func(n *node) bool { return n.Retiring != nil })
	for _, n := range p.managed {
		if n.fate != kept || (n.Phase != model.PhaseReady && n.Phase != model.PhaseUnready) {
			continue
		}
		if len(n.blocks)+len(n.needs) == 0 {
			n.noteArrivals()
		}
		if successors && len(n.Booked) > 0 && len(n.needs) == 0 {
			n.needs = append(n.needs, PodsArriving.Because("it was launched lately, and may have to take the pods of a retiring node"))
		}
		if len(n.blocks)+len(n.needs) == 0 {
			candidates = append(candidates, n)
		} else {
			n.needs = append(n.needs, p.belowMinimum(n)...)
		}
	}
	// Levels interleave the zones, so that the nodes that stay are spread over them.
	slices.SortStableFunc(candidates, goesBefore)
	type place struct {
		group *group
		zone  model.Zone
	}
	gone := map[place]int{}
	for _, n := range candidates {
		n.level = n.group.zones[n.Zone] - gone[place{n.group, n.Zone}]
		gone[place{n.group, n.Zone}]++
	}
	slices.SortStableFunc(candidates, goesBefore)
	return candidates
}

// goesBefore puts dead and empty nodes first, and then the dearest. It looks at no timer.
func goesBefore(a, b *node) int {
	return cmp.Or(
		cmp.Compare(a.effort(), b.effort()),
		trueFirst(a.due != "", b.due != ""),
		cmp.Compare(b.Price, a.Price),
		cmp.Compare(b.balancedLevel(), a.balancedLevel()),
		cmp.Compare(a.use.ratio, b.use.ratio),
		cmp.Compare(b.level, a.level),
	)
}

// goesSooner puts the nodes that have been unneeded for longest before the others that cost as much effort.
func goesSooner(a, b *node) int {
	return cmp.Or(
		cmp.Compare(a.effort(), b.effort()),
		trueFirst(!a.UnneededSince.IsZero(), !b.UnneededSince.IsZero()),
		a.UnneededSince.Compare(b.UnneededSince),
	)
}

// effort ranks how much the node's removal would disturb.
func (n *node) effort() int {
	switch {
	case n.Phase == model.PhaseUnready:
		return 0
	case n.empty() && n.Surplus:
		return 1
	case n.empty():
		return 2
	case !n.arriving:
		return 3
	}
	return 4
}

func (n *node) balancedLevel() int {
	if n.group.keepsBalance() {
		return n.level
	}
	return 0
}

// noteArrivals keeps a node on which scale-up has seated pods. One that is unneeded already keeps its timer if they
// have room elsewhere too, but is not drained under them.
func (n *node) noteArrivals() {
	pod := n.arrival()
	if n.arriving = pod != nil; !n.arriving {
		return
	}
	if reason := PodsArriving.Because("pod %s is about to land on it", pod.Ref()); n.UnneededSince.IsZero() {
		n.needs = append(n.needs, reason)
	} else {
		n.hold(reason)
	}
}

// arrival is a real pod that the plan has seated on the node and that is not there yet; nil if there is none.
func (n *node) arrival() *model.Pod {
	for _, pod := range n.seat.Pods() {
		if pod.Role == model.RoleWorkload && pod.Node != n.Name {
			return pod
		}
	}
	return nil
}
