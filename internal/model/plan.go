package model

import "time"

// Plan is what davit would do now, and why it does nothing about the rest. Every list has a repeatable order.
type Plan struct {
	// Launches has at most one entry for each group.
	Launches []Launch
	// Placements seats pending pods on nodes of the snapshot. Pods for new nodes are in Launches.
	Placements []Placement
	// Waits holds the pending pods that nothing helps now.
	Waits        []Wait
	Reservations []ReservationResult

	// Shrunk is set if the scale-down pass ran. Without it the fields below say nothing.
	Shrunk bool
	// Removals are the drains to start now, in order.
	Removals []Removal
	// Retirements are the nodes to drain once their pods have room on ready nodes. Launches has the nodes for them.
	Retirements []Replacement
	// Aborts are the voluntary drains and retirements to call off.
	Aborts []Abort
	// Unneeded holds the nodes that could go together, whether or not their time has come.
	Unneeded []NodeName
	// Due holds the nodes that wait for their turn to be retired. New pods should avoid them, as they do the unneeded.
	Due []NodeName
	// Stays explains every managed node that is neither leaving nor in Removals.
	Stays []Stay
	// Forgone is what replacing nodes with cheaper ones would save, while that is off.
	Forgone  Price
	Findings []Finding
	// Recheck is the next time at which the clock alone changes the plan; zero if it never does.
	Recheck time.Time
}

// RecheckAt brings Recheck forward to t.
func (p *Plan) RecheckAt(t time.Time) {
	if p.Recheck.IsZero() || t.Before(p.Recheck) {
		p.Recheck = t
	}
}

// Launch grows one group.
type Launch struct {
	Group GroupName
	// Direct chooses LaunchInstances. Otherwise desired capacity rises by the nodes' weights, and Nodes must be
	// what AWS's emptiest-zone rule gives, so that every node with pods gets a zone that suits them however ties fall.
	Direct bool
	// Suspend asks for AZRebalance to be suspended first. If that fails, nothing is launched and davit plans again.
	Suspend bool
	Nodes   []PlannedNode
	Reason  Reason
}

// PlannedNode is one node of a launch.
type PlannedNode struct {
	Offering *Offering
	Pods     []*Pod
	// Pinned is set if the pods would not be served by the same node in another zone of the group.
	Pinned bool
	// Surplus marks a node bought only to reach another's zone or to keep the zones balanced.
	Surplus bool
	// Trial marks the one node tried for a class that the scheduler disputes.
	Trial bool
}

// Placement is a seat for a pending pod.
type Placement struct {
	Pod  *Pod
	Node NodeName
}

// Wait explains why pods with the same needs stay pending.
type Wait struct {
	Pods []*Pod
	// Reason is the summary for the pods' event, with what would help.
	Reason Reason
	// Refusals has every reason of every group and zone.
	Refusals []Refusal
}

// Refusal is why a group, or one zone of it, does not serve a pod.
type Refusal struct {
	Group   GroupName
	Zone    Zone // empty for the whole group
	Reasons []Reason
}

// ReservationResult is how a reservation fares.
type ReservationResult struct {
	Source Object
	// Each pod has room on a ready node, will have it on one that is coming or launched by this plan, or has none.
	Ready, Coming, Unplaced int
	Reason                  Reason
}

// Removal drains and ends one node.
type Removal struct {
	Node  NodeName
	Cause Cause
	// Replace ends the instance without lowering desired capacity.
	Replace bool
	// Suspend is as in Launch.
	Suspend bool
	Reason  Reason
}

// Replacement retires a set of nodes together.
type Replacement struct {
	Nodes  []NodeName
	Cause  Cause
	Saving Price
	// Baseline is set for CauseCheaper. The controller keeps it in State.
	Baseline *Baseline
	Reason   Reason
}

// Abort calls off a node's drain or retirement.
type Abort struct {
	Node   NodeName
	Reason Reason
}

// Stay explains why a node is kept.
type Stay struct {
	Node        NodeName
	Utilization float64
	// Reasons has every blocker, the deciding one first.
	Reasons []Reason
	// Until is when the node goes if only timers hold it.
	Until time.Time
}
