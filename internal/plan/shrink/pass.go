// Package shrink plans scale-down: which nodes can go, which are replaced, and why every other node stays. It is pure.
//
// A node goes in two steps. It is first unneeded: its pods have room on nodes that stay, together with the pods of
// every other unneeded node. It is then removed, once no timer, budget or limit holds it. Whatever passes by itself
// holds only the second step, so that the unneeded set, and with it every timer, outlasts davit's own drains.
package shrink

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
)

// Pass adds scale-down to a plan whose scale-up the grower has served.
func Pass(snapshot *model.Snapshot, settings *model.Settings, grower *grow.Planner, plan *model.Plan) {
	p := newPass(snapshot, settings, grower, plan)
	p.survey()
	p.callOff()
	p.endUnjoined()
	p.findUnneeded()
	p.drainRetiring()
	p.removeUnneeded()
	p.startRetirements()
	p.replaceWithCheaper()
	p.report()
}

type pass struct {
	*model.Snapshot
	settings *model.Settings
	grower   *grow.Planner
	cluster  *fit.Cluster
	plan     *model.Plan

	// managed is sorted by name. unneeded is in the order in which its nodes should go.
	managed, unneeded []*node
	groups            map[model.GroupName]*group
	budgets           *budgets
	// rollouts holds the workloads that are rolling out, and until when that holds their nodes.
	rollouts map[model.WorkloadKey]time.Time
	// limits is what the cluster has above its minimum limits, once every node that is to go has gone.
	limits []limit
	// room is nil until a pod is first moved.
	room *room

	// These count what is in flight, with what this plan starts. disrupted is what the policy's budget counts.
	removals, drains, disrupted int
	repaired                    bool
}

// group is a managed group, with what is to go taken off.
type group struct {
	*model.Group
	// size and zones are as they will be once every retiring and unneeded node has gone.
	size  int
	zones model.ZoneCounts
	// zonesNow takes off only the drains that are in flight or that this plan starts.
	zonesNow model.ZoneCounts
	// usable is the capacity that has started and is not being drained.
	usable int
	// starting is set while any node is on its way.
	starting bool
	// serving is set while a node is coming, or a pod is about to land, that a surplus node may have come with.
	serving bool
	// cooldown holds the group's cooldowns that have not run out.
	cooldown []hold
}

// node is a managed node and what the pass has concluded about it.
type node struct {
	*model.Node
	group *group
	seat  *fit.Node
	use   utilization
	// evictions counts the pods that a drain would evict or wait for.
	evictions int
	claims    []claim
	// moves is set for a candidate.
	moves []move
	// load is what those pods ask for, and largest is the one with the most CPU.
	load    load
	largest *model.Pod
	// worth is the price that a replacement must beat, and waste the most that one could save.
	worth, waste model.Price

	// blocks forbid any voluntary drain, and needs say why the node is not unneeded. holds delay a drain.
	blocks, needs []model.Reason
	holds         []hold

	// due is set if the node should be retired.
	due model.Cause
	// level is the node's place among those of its zone, counted from the last to go.
	level int
	// arriving is set if scale-up has seated real pods here.
	arriving bool
	// reversed is set if a pod here may not be moved for the sake of a saving.
	reversed bool
	// replace is set for a dead node that the cluster cannot do without.
	replace bool
	fate    fate
}

// fate is what the plan does with a node.
type fate uint8

const (
	kept fate = iota
	unneeded
	retiring
	removed
)

// hold is a reason that passes. until is zero unless the clock alone lifts it.
type hold struct {
	model.Reason
	until time.Time
}

func (n *node) hold(reason model.Reason) { n.holds = append(n.holds, hold{Reason: reason}) }

func (n *node) empty() bool { return n.evictions == 0 }

func newPass(snapshot *model.Snapshot, settings *model.Settings, grower *grow.Planner, plan *model.Plan) *pass {
	p := &pass{
		Snapshot: snapshot, settings: settings, grower: grower, cluster: grower.Cluster(), plan: plan,
		groups: map[model.GroupName]*group{}, rollouts: map[model.WorkloadKey]time.Time{},
		budgets: newBudgets(snapshot), limits: newLimits(snapshot.Nodes, settings.Limits),
	}
	for _, g := range snapshot.Groups {
		p.groups[g.Name] = &group{Group: g, size: g.Size, zones: maps.Clone(g.Zones), zonesNow: maps.Clone(g.Zones)}
	}
	p.startCooldowns()
	for key, w := range snapshot.Cluster.Workloads {
		if until := w.RolloutProgress.Add(rolloutPatience); p.At.Before(until) {
			p.rollouts[key] = until
		}
	}
	nodes := make([]node, 0, len(snapshot.Nodes))
	for _, n := range snapshot.Nodes {
		if g := p.groups[n.Group]; g != nil {
			nodes = append(nodes, node{Node: n, group: g, seat: p.cluster.Node(n.Name)})
			p.managed = append(p.managed, &nodes[len(nodes)-1])
		}
	}
	return p
}

// find is the managed node of that name; nil if there is none.
func (p *pass) find(name model.NodeName) *node {
	i, ok := slices.BinarySearchFunc(p.managed, name, func(n *node, name model.NodeName) int { return cmp.Compare(n.Name, name) })
	if !ok {
		return nil
	}
	return p.managed[i]
}

// before reports whether a time is still to come, and if so asks for a pass then.
func (p *pass) before(t time.Time) bool {
	if !p.At.Before(t) {
		return false
	}
	p.plan.RecheckAt(t)
	return true
}

func (p *pass) report() {
	p.plan.Shrunk = true
	p.before(p.Policy.NextChange(p.At))
	for _, pause := range p.Cluster.Pauses {
		p.before(pause.Until)
	}
	p.plan.Stays = make([]model.Stay, 0, len(p.managed))
	for _, n := range p.managed {
		if n.Phase == model.PhaseLeaving {
			continue
		}
		if n.fate == unneeded || (n.fate == removed && n.Retiring == nil && n.Registered()) {
			p.plan.Unneeded = append(p.plan.Unneeded, n.Name)
		}
		if n.fate == kept && n.leavesSoon() && n.due != model.CauseEvenZones {
			p.plan.Due = append(p.plan.Due, n.Name)
		}
		if n.fate != removed {
			p.plan.Stays = append(p.plan.Stays, n.stay())
		}
	}
}

func (n *node) stay() model.Stay {
	stay := model.Stay{Node: n.Name, Utilization: n.use.ratio, Reasons: append(n.blocks, n.needs...)}
	timersOnly := n.fate == unneeded || n.Phase == model.PhaseUnjoined
	for _, h := range n.holds {
		stay.Reasons = append(stay.Reasons, h.Reason)
		timersOnly = timersOnly && !h.until.IsZero()
		stay.Until = later(stay.Until, h.until)
	}
	if !timersOnly {
		stay.Until = time.Time{}
	}
	return stay
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
