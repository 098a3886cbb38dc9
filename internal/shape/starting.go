package shape

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// briefWait is how long davit waits for a change that it has no firm ground to expect.
const briefWait = 3 * time.Minute

// Member is a real node of the group.
type Member struct {
	Node *model.Node
	// Template is the version that its instance was launched from, and Type is its instance's type.
	Template string
	Type     model.InstanceType
	// Age counts from registration, or from the latest start of an instance that came out of a warm pool.
	Age time.Duration
	// Arriving is set from when davit saw it launched until it is first usable, and Arrived for a while after that.
	Arriving, Arrived bool
}

// Wants tells what pending pods depend on.
type Wants interface {
	Resource(name string) bool
	Label(key string) bool
}

// Phase says whether a node is starting, ready or unready. Starting always ends, after the start-up time at most.
func (g *Group) Phase(m Member, wants Wants) model.Phase {
	n := m.Node
	young := m.Age < g.settings.Health.StartupTime && !m.Arrived
	if !n.Ready {
		// Workload pods show that it has been ready before. A node that has only just arrived may still flap, as when
		// its network plugin restarts or the not-ready taint is put back from a stale view.
		reachable := !n.HasTaint(corev1.TaintNodeUnreachable)
		if young && (m.Arriving || reachable && !hasWorkload(n)) || m.Arrived && reachable {
			return model.PhaseStarting
		}
		return model.PhaseUnready
	}
	if young {
		shape := g.Of(m.Template, m.Type)
		if slices.ContainsFunc(n.Taints, func(t corev1.Taint) bool { return g.willLift(t, m, shape) }) || shape != nil && shape.awaits(m, wants) {
			return model.PhaseStarting
		}
	}
	for _, t := range n.Taints {
		if t.Effect != corev1.TaintEffectPreferNoSchedule && (g.markedStartupTaint(t.Key) || namedLikeStartupTaint(t.Key) && !hasWorkload(n)) {
			return model.PhaseUnready
		}
	}
	return model.PhaseReady
}

func hasWorkload(n *model.Node) bool {
	return slices.ContainsFunc(n.Pods, func(p *model.Pod) bool { return p.Role == model.RoleWorkload })
}

// willLift reports whether a young node's taint is a start-up taint. On a node that has never been usable, so is any
// that its group neither declares nor has shown before.
func (g *Group) willLift(t corev1.Taint, m Member, shape *Shape) bool {
	switch {
	case t.Effect == corev1.TaintEffectPreferNoSchedule || g.statusTaint(t.Key):
		return false
	case g.markedStartupTaint(t.Key) || namedLikeStartupTaint(t.Key):
		return true
	case shape == nil:
		return false
	case slices.Contains(shape.startupTaints, t.Key):
		return true
	case slices.Contains(shape.doubtfulTaints, t.Key) || hasWorkload(m.Node):
		// A second node with the taint shows it to be the group's, and a node that runs work has started.
		return false
	}
	return m.Arriving && !hasTaint(shape.node.Taints, t) && (g.readable() || shape.Learned || m.Age < briefWait)
}

// awaits reports whether the node has yet to advertise something of its shape.
func (s *Shape) awaits(m Member, wants Wants) bool {
	n := m.Node
	for name := range s.node.Allocatable.Extended {
		if n.Allocatable.Get(name) > 0 || offeredOtherwise(name, n.Allocatable, n.Devices) {
			continue
		}
		// Network resources show only where their controllers are turned on.
		if !hasAnyPrefix(name, "vpc.amazonaws.com/") || wants.Resource(name) && (m.Arriving || m.Age < briefWait) {
			return true
		}
	}
	if deviceCount(n.Devices) < deviceCount(s.node.Devices) {
		return true
	}
	if !m.Arriving || m.Age >= briefWait {
		return false
	}
	late := func(key string) bool {
		_, has := n.Labels[key]
		return !has && wants.Label(key)
	}
	for key := range s.node.Labels {
		if late(key) {
			return true
		}
	}
	return late(labelEBSZone) || late(corev1.LabelTopologyZone)
}

// Foresee edits a starting node, which must be the caller's own copy, into what it will be.
func (g *Group) Foresee(m Member) {
	n, shape := m.Node, g.Of(m.Template, m.Type)
	n.Taints = slices.DeleteFunc(slices.Clone(n.Taints), func(t corev1.Taint) bool {
		// A Node that waited in a warm pool is unreachable until its instance is back.
		return t.Key == corev1.TaintNodeUnreachable || t.Key == "node.cloudprovider.kubernetes.io/shutdown" || g.willLift(t, m, shape)
	})
	if shape == nil {
		return
	}
	future := g.Node(shape, n.Zone)
	maps.Copy(future.Labels, n.Labels)
	n.Labels = future.Labels
	has := n.Allocatable
	for name, amount := range future.Allocatable.All() {
		if has.Get(name) == 0 && !offeredOtherwise(name, has, n.Devices) {
			n.Capacity, n.Allocatable = n.Capacity.With(name, future.Capacity.Get(name)), n.Allocatable.With(name, amount)
		}
	}
	limits := maps.Clone(future.AttachLimits)
	maps.Copy(limits, n.AttachLimits)
	n.AttachLimits = limits
	if deviceCount(n.Devices) < deviceCount(future.Devices) {
		n.Devices = future.Devices
	}
}
