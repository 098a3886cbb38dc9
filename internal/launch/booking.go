package launch

import (
	"maps"
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

func bookings(pods []*model.Pod) []model.Booking {
	counts := map[model.ClassKey]int{}
	for _, pod := range pods {
		counts[pod.Class.Key]++
	}
	var booked []model.Booking
	for _, class := range slices.Sorted(maps.Keys(counts)) {
		booked = append(booked, model.Booking{Class: class, Count: counts[class]})
	}
	return booked
}

func seatsByNode(plan *model.Plan) map[model.NodeName][]*model.Pod {
	seats := map[model.NodeName][]*model.Pod{}
	for _, p := range plan.Placements {
		seats[p.Node] = append(seats[p.Node], p.Pod)
	}
	return seats
}

// rebook adds to each slot the pods that the plan has since seated on its spare room, so that they keep their seats.
func (l *Launcher) rebook(plan *model.Plan) {
	// Placements leave out the pods of retiring nodes, whose bookings would be lost.
	if len(l.State.Retirements) > 0 {
		return
	}
	seats := seatsByNode(plan)
	for slot, node := range slotNodes(l.Snapshot) {
		if node == nil || !slot.Usable.IsZero() || len(seats[node.Name]) == 0 {
			continue
		}
		pods := slices.DeleteFunc(slices.Clone(node.Pods), func(p *model.Pod) bool { return p.Role != model.RoleWorkload })
		slot.Booked = bookings(append(pods, seats[node.Name]...))
	}
}

// noteUnused judges a launch whose node has stayed empty while pods that it was bought for still wait.
func (l *Launcher) noteUnused(snap *model.Snapshot, slot *model.Slot, node *model.Node) {
	if node.HostsWorkload() {
		return
	}
	for _, pod := range snap.Cluster.Pending {
		if !pod.Refused.IsZero() && !pod.Created.After(slot.Opened) {
			l.noteFruitless(slot, node, pod)
		}
	}
}

// noteMisfits finds new, empty nodes that the plan passes over in order to buy the same again, and reports whether
// there were any. That is a launch that did not help, and waiting to judge it would let the plan repeat it.
func (l *Launcher) noteMisfits(plan *model.Plan) (found bool) {
	if len(plan.Launches) == 0 {
		return false
	}
	seats, nodes := seatsByNode(plan), slotNodes(l.Snapshot)
	for _, slot := range l.State.Slots {
		node := nodes[slot]
		if node == nil || node.Phase == model.PhaseComing || node.Phase == model.PhaseLeaving || node.Retiring != nil ||
			node.HostsWorkload() || len(seats[node.Name]) > 0 {
			continue
		}
		for _, pod := range podsLaunchedFor(plan, slot.Group, slot.Zone) {
			if pod.Role == model.RoleWorkload && pod.Node == "" && !pod.Created.After(slot.Opened) {
				found = l.noteFruitless(slot, node, pod) || found
			}
		}
	}
	return found
}

func podsLaunchedFor(plan *model.Plan, group model.GroupName, zone model.Zone) (pods []*model.Pod) {
	for _, launch := range plan.Launches {
		for _, node := range launch.Nodes {
			if launch.Group == group && node.Offering.Zone == zone && !node.Trial {
				pods = append(pods, node.Pods...)
			}
		}
	}
	return pods
}

// noteFruitless records that the slot did not help a class that it was booked for, and reports whether that is news.
func (l *Launcher) noteFruitless(slot *model.Slot, node *model.Node, pod *model.Pod) bool {
	g, class := l.Inventory.Group(slot.Group), pod.Class.Key
	if g == nil || !slices.ContainsFunc(slot.Booked, func(b model.Booking) bool { return b.Class == class }) {
		return false
	}

	record := model.Fruitless{Class: class, Group: slot.Group, Zone: slot.Zone, Template: g.Template.ID}
	if slices.Contains(l.State.Fruitless, record) || l.waitsOnOthers(pod, node) {
		return false
	}
	l.State.Fruitless = append(l.State.Fruitless, record)
	l.Outdated = true
	return true
}

// waitsOnOthers reports whether the node suits the pod, and only where other pods are may keep it off, as when a zone
// of its spread is sold out. That passes, and says nothing of the offering.
func (l *Launcher) waitsOnOthers(pod *model.Pod, node *model.Node) bool {
	if affinity := pod.Class.Affinity; len(pod.Class.Spread) == 0 && (affinity == nil || (affinity.PodAffinity == nil && affinity.PodAntiAffinity == nil)) {
		return false
	}
	alone := fit.New(fit.Input{Nodes: []*model.Node{node}, Pending: []*model.Pod{pod}, Surroundings: l.Snapshot.Cluster.Surroundings})
	return !slices.ContainsFunc(alone.Why(alone.KindOf(pod), alone.Node(node.Name)), func(r model.Reason) bool {
		return r.Code != fit.CodeSpread && r.Code != fit.CodeAffinity && r.Code != fit.CodeAntiAffinity
	})
}
