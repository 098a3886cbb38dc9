package shrink

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
)

// lacksSuccessor reports whether a node that has been taken off its group's future size leaves the group too small or
// its zone too thin, even with what this plan launches.
func (p *pass) lacksSuccessor(n *node) bool {
	size := n.group.size
	for _, count := range p.grower.Added(n.Group) {
		size += count * n.Weight
	}
	belowLimit := slices.ContainsFunc(p.limits, func(l limit) bool { return l.spare < 0 && l.amount(n.Node) > 0 })
	coming := size > n.group.size || n.group.serving
	return size < n.group.Min || (belowLimit && !coming) || p.zoneTooThin(n)
}

func (p *pass) zoneTooThin(n *node) bool {
	if !n.group.keepsBalance() {
		return false
	}
	zones := p.futureZones(n.group)
	shift(zones, n.Zone, +1)
	return !zones.MayRemove(n.Zone)
}

// standIn is a pod that any node takes. A quote for it buys one node.
var standIn = &model.Pod{
	UID: "successor", Name: "successor", Role: model.RoleVirtual, Identity: &model.Identity{},
	Class: &model.PodClass{
		Key: "successor", Requests: model.Resources{Pods: 1},
		Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
	},
}

// buySuccessor buys at least one node in the node's own group, with room for the pods, and reports whether it could.
func (p *pass) buySuccessor(n *node, cause model.Cause, pods []*model.Pod) bool {
	if len(pods) == 0 {
		pods = []*model.Pod{standIn}
	}
	sameZone := p.zoneTooThin(n)
	return p.buy(n, cause, pods, func(o *model.Offering) bool { return o.Group != n.Group || (sameZone && o.Zone != n.Zone) })
}

// buy launches nodes for all of the pods or for none, and reports which.
func (p *pass) buy(n *node, cause model.Cause, pods []*model.Pod, avoid func(*model.Offering) bool) bool {
	quote := p.grower.Quote(pods, grow.Terms{
		Reason: p.retirementReason(n, cause),
		Avoid:  func(o *model.Offering) bool { return avoid(o) || worsensSkew(n, cause, o) },
	})
	if len(quote.Unplaced) > 0 {
		quote.Undo()
		return false
	}
	return true
}

// worsensSkew reports whether an offering would undo what a retirement for even zones is meant to do.
func worsensSkew(n *node, cause model.Cause, o *model.Offering) bool {
	return cause == model.CauseEvenZones && o.Group == n.Group && n.group.zones[o.Zone] >= n.group.zones[n.Zone]
}

// displace removes the nodes, and seats what fits on ready nodes.
func (p *pass) displace(nodes []*node, mayFold bool) (seated, left []move) {
	var moves []move
	for _, n := range nodes {
		moves = append(moves, p.movesOf(n)...)
		p.room.remove(n.seat)
	}
	hardestFirst(moves)
	for _, m := range moves {
		if p.room.seat(&m, mayFold) {
			seated = append(seated, m)
		} else {
			left = append(left, m)
		}
	}
	return seated, left
}

func podsOf(moves []move) []*model.Pod {
	pods := make([]*model.Pod, len(moves))
	for i, m := range moves {
		pods[i] = m.pod
	}
	return pods
}

// lodge seats a pod on a node that is itself due to go, and reports whether it could. It is the last resort.
func (p *pass) lodge(m move) bool {
	i := slices.IndexFunc(p.managed, func(n *node) bool { return n.leavesSoon() && p.cluster.Fits(m.kind, n.seat) })
	if i >= 0 {
		p.cluster.Place(m.pod, p.managed[i].seat)
	}
	return i >= 0
}

// makeRoomFor finds or buys room for the pods of a node that is due, and reports whether it could.
func (p *pass) makeRoomFor(n *node) bool {
	mark := p.openRoom().mark()
	p.account(n, -1)
	_, left := p.displace([]*node{n}, true)
	homeless := podsOf(left)
	succeeded := !p.lacksSuccessor(n)
	if !succeeded && p.buySuccessor(n, n.due, homeless) {
		return true
	}
	anywhere := func(*model.Offering) bool { return false }
	if (succeeded || n.replaceableInPlace()) && (len(homeless) == 0 || p.buy(n, n.due, homeless, anywhere)) {
		return true
	}
	if n.replaceableInPlace() && !slices.ContainsFunc(left, func(m move) bool { return !p.lodge(m) }) {
		return true
	}
	n.hold(NoSuccessor.Because("it is due to be retired (%s), but no node can be launched now to take its place", n.due).
		Fix("leave room for one more node under the group's maximum and the cluster's limits"))
	p.room.undo(mark)
	p.account(n, +1)
	return false
}
