package assemble

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
	"github.com/davit-autoscaler/davit/internal/price"
	"github.com/davit-autoscaler/davit/internal/shape"
)

// CodeUnjoined is an instance without a Node that davit may not end.
const CodeUnjoined model.Code = "UnjoinedInstance"

// addNodes copies the cluster's nodes, and gives each to its member or settles it as unmanaged.
func (a *assembly) addNodes() {
	warm := a.warmInstances()
	copies := make([]model.Node, len(a.Cluster.Nodes))
	a.Nodes = make([]*model.Node, len(copies))
	for i, original := range a.Cluster.Nodes {
		n := &copies[i]
		*n, a.Nodes[i] = *original, n
		n.Phase = a.unmanagedPhase(n, warm[n.Instance])
		m := a.members[n.Instance]
		if m == nil || n.Kind != model.KindEC2 {
			continue
		}
		// An instance that registered under a new name leaves its old Node behind.
		if m.node == nil || n.Ready && !m.node.Ready || n.Ready == m.node.Ready && n.Created.After(m.node.Created) {
			m.node = n
		}
	}
}

func (a *assembly) warmInstances() map[model.InstanceID]bool {
	warm := map[model.InstanceID]bool{}
	for _, g := range a.managed {
		for _, id := range g.Facts.WarmInstances {
			warm[id] = true
		}
		if g.Facts.WarmPool {
			for _, i := range g.Facts.Instances {
				warm[i.ID] = owner.Warm(g.Facts, i)
			}
		}
	}
	return warm
}

// unmanagedPhase is the phase of a node that no managed group lists. One that has left its group and still works was
// detached; any other is a leftover whose pods need room.
func (a *assembly) unmanagedPhase(n *model.Node, warm bool) model.Phase {
	ended, wasMember := a.State.Sighted.Members[n.Instance]
	switch {
	case a.State.Endings[n.Instance] != nil || ended || wasMember && !n.Ready:
		return model.PhaseLeaving
	case n.Ready && !warm:
		return model.PhaseReady
	}
	return model.PhaseUnready
}

// ending reports whether the instance counts as gone.
func (a *assembly) ending(m *member) bool { return m.Terminating() || a.State.Endings[m.ID] != nil }

// doom is why AWS will end the instance whatever davit does; empty if it will not.
func (a *assembly) doom(m *member) model.Cause {
	tainted := func(key string) bool { return m.node != nil && m.node.HasTaint(key) }
	switch {
	case a.State.Endings[m.ID] != nil:
		return ""
	case a.State.Notices[m.ID].Cause == model.CauseInterrupted || tainted("aws-node-termination-handler/spot-itn"):
		return model.CauseInterrupted
	case m.Terminating() || tainted("aws-node-termination-handler/asg-lifecycle-termination"):
		return model.CauseEndedByAWS
	}
	return ""
}

func (a *assembly) leaving(m *member) bool {
	draining := m.node != nil && m.node.Drain != nil && (m.node.Drain.Instance == "" || m.node.Drain.Instance == m.ID)
	return draining || a.ending(m) || a.doom(m) != ""
}

func (a *assembly) observe(m *member) shape.Member {
	started := m.node.Created
	seen := shape.Member{Node: m.node, Template: m.Template, Type: cmp.Or(m.Type, m.node.Type)}
	if m.slot != nil {
		seen.Arriving, seen.Arrived = m.slot.Usable.IsZero(), !m.slot.Usable.IsZero()
		// A Node that is older than its slot waited in a warm pool.
		if m.slot.Opened.After(started) {
			started = m.slot.Opened
		}
	} else if strings.HasPrefix(m.Lifecycle, "Pending") && !m.node.Ready {
		seen.Arriving, started = true, a.At
	}
	seen.Age = a.At.Sub(started)
	return seen
}

func (a *assembly) learn(g *managedGroup) {
	ready := make([]shape.Member, 0, len(g.members))
	for i := range g.members {
		m := &g.members[i]
		if m.node == nil || m.node.Unschedulable || a.leaving(m) || m.Lifecycle == "" {
			continue
		}
		if seen := a.observe(m); g.shapes.Phase(seen, a.wants) == model.PhaseReady {
			ready = append(ready, seen)
		}
	}
	g.shapes.Learn(ready, a.At)
}

// describe fills in the assembled fields of the group's registered nodes.
func (a *assembly) describe(g *managedGroup) {
	for i := range g.members {
		m := &g.members[i]
		n := m.node
		if n == nil {
			continue
		}
		n.Zone, n.Type = cmp.Or(m.Zone, n.Zone), cmp.Or(m.Type, n.Type)
		a.stamp(n, m)
		n.UnneededSince, n.HeldUntil, n.Retiring = a.State.Unneeded[n.Name], a.State.Held[n.Name], a.State.Retirements[n.Name]
		if a.leaving(m) {
			n.Phase, n.Doom, n.Booked = model.PhaseLeaving, a.doom(m), nil
			continue
		}
		seen := a.observe(m)
		if n.Phase = g.shapes.Phase(seen, a.wants); n.Phase == model.PhaseStarting {
			g.shapes.Foresee(seen)
		}
	}
}

// stamp sets what a node has from its member, registered or not.
func (a *assembly) stamp(n *model.Node, m *member) {
	g := m.group
	n.Group, n.Weight = g.Name, m.Weight
	if s := g.shapes.Of(m.Template, n.Type); s != nil {
		n.Price = a.quote(g, s, n.Zone, shape.MarketOf(g.Facts, n)).Price
	}
	_, n.Surplus = a.State.Surplus[m.ID]
	if m.slot != nil {
		n.Booked, n.Surplus = m.slot.Booked, n.Surplus || m.slot.Surplus
	}
}

func (a *assembly) quote(g *managedGroup, s *shape.Shape, zone model.Zone, market model.Market) price.Quote {
	item := price.Item{Group: g.Facts, Type: s.Type, Facts: s.Facts, Zone: zone, Market: market}
	quote, ok := g.quotes[item]
	if !ok {
		quote = a.book.Quote(item)
		g.quotes[item] = quote
	}
	return quote
}

// addUnregistered adds a node for each member that is coming, or that has failed to come and may be ended. It counts
// the running instances whose Nodes have been deleted.
func (a *assembly) addUnregistered(g *managedGroup) (vanished int) {
	var stuck []string
	sure, _ := g.shapes.Sure()
	for i := range g.members {
		m := &g.members[i]
		if m.node != nil || a.leaving(m) {
			continue
		}
		absence, listed := a.verdicts.Absences[m.ID]
		if absence.WasNode {
			vanished++
		}
		overdue := func(since time.Time) bool { return a.At.Sub(since) >= a.settings.Health.ProvisionTime }
		switch {
		case m.slot != nil && m.slot.Usable.IsZero() && !absence.WasNode:
			a.addNode(m, sure, SlotNode(m.slot), model.PhaseComing, m.slot.Opened)
		case !listed:
		case overdue(absence.Since) && a.verdicts.MayEnd(g.Name, m.Instance):
			a.addNode(m, sure, instanceNode(m.ID), model.PhaseUnjoined, absence.Since)
		case overdue(absence.Since):
			stuck = append(stuck, string(m.ID))
		case !absence.WasNode && !absence.Launched && !overdue(owner.AbsentSince(m.Instance, absence)):
			// One that davit launched and that has no slot has been given up on.
			a.addNode(m, sure, instanceNode(m.ID), model.PhaseComing, absence.Since)
		}
	}
	if len(stuck) > 0 {
		a.report(model.Warning, g.Name, CodeUnjoined.
			Because("group %s has instances with no Node after %s, and nothing proves that they were meant for this cluster: %s",
				g.Name, a.settings.Health.ProvisionTime, someOf(stuck)).
			Fix("find out which cluster they joined, and terminate them yourself if they are broken"))
	}
	return vanished
}

func instanceNode(id model.InstanceID) model.NodeName { return model.NodeName("(" + id + ")") }

func someOf(names []string) string {
	const most = 5
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and others"
	}
	return strings.Join(names, ", ")
}

// addNode adds a node that has not registered. Once AWS has named its type, it has that type's shape.
func (a *assembly) addNode(m *member, sure *shape.Shape, name model.NodeName, phase model.Phase, since time.Time) {
	s := sure
	if m.Type != "" {
		s = cmp.Or(m.group.shapes.Of(m.Template, m.Type), sure)
	}
	n := &model.Node{Kind: model.KindEC2, Zone: m.Zone, Type: m.Type, Labels: map[string]string{}}
	if s != nil {
		n = m.group.shapes.Node(s, m.Zone)
	}
	n.Name, n.Instance, n.Phase, n.Ready, n.Created = name, m.ID, phase, false, since
	n.Labels[corev1.LabelHostname] = string(name)
	a.stamp(n, m)
	a.Nodes = append(a.Nodes, n)
}
