// Package drain is the one way in which a node leaves: taint, look again, evict, wait for volumes, evict DaemonSets,
// terminate. Each step can be repeated, so a new process resumes a drain by running it from the top.
package drain

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
)

// The reasons for which a drain starts by itself, stops or fails.
const (
	CodeEndedByAWS       model.Code = "EndedByAWS"
	CodeDrainResumed     model.Code = "DrainResumed"
	CodeLeftoverTaint    model.Code = "LeftoverTaint"
	CodePodLanded        model.Code = "PodLanded"
	CodeDrainPaused      model.Code = "DrainPaused"
	CodeDrainUnsafe      model.Code = "DrainUnsafe"
	CodeNodeRecovered    model.Code = "NodeRecovered"
	CodeEvictionRefused  model.Code = "EvictionRefused"
	CodePodStuck         model.Code = "PodStuck"
	CodeWouldUnbalance   model.Code = "WouldUnbalance"
	CodeTerminateRefused model.Code = "TerminateRefused"
	CodeDrainCallFailed  model.Code = "DrainCallFailed"
)

// orphanTime is how long a drain mark may stand on a working node of no proven group before it is lifted.
const orphanTime = 10 * time.Minute

// Drainer owns State.Endings and the drain marks on nodes.
type Drainer struct {
	*ledger.Ledger
	active map[model.NodeName]*drain
	// finished holds the doomed instances that have been drained as far as they can be.
	finished map[model.InstanceID]bool
	// released holds when davit last completed its hook for an instance.
	released map[model.InstanceID]time.Time
	// unreported holds the removals whose termination is still unclear.
	unreported map[model.InstanceID]model.Event
	pace       pace
}

// New makes a drainer.
func New(l *ledger.Ledger) *Drainer {
	return &Drainer{
		Ledger: l, active: map[model.NodeName]*drain{}, finished: map[model.InstanceID]bool{},
		released: map[model.InstanceID]time.Time{}, unreported: map[model.InstanceID]model.Event{},
		pace: pace{evicted: map[model.PodUID]time.Time{}, disturbed: map[model.WorkloadKey]*episode{}},
	}
}

// Start begins a plan's removals, and calls off what it aborts.
func (d *Drainer) Start(removals []model.Removal, aborts []model.Abort) {
	for _, abort := range aborts {
		if run := d.active[abort.Node]; run != nil && run.aborted == nil {
			run.aborted = &abort.Reason
		}
	}
	for _, removal := range removals {
		node := d.Snapshot.Node(removal.Node)
		if node == nil || d.active[node.Name] != nil {
			continue
		}
		if removal.Cause == model.CauseRepair {
			d.State.LastRepair = d.Now()
		}
		d.begin(node, removal, d.Now(), false)
	}
}

// Adopt drains the nodes that AWS is ending, and finishes or undoes what another process began.
func (d *Drainer) Adopt(snap *model.Snapshot) {
	for _, node := range snap.Nodes {
		if run := d.active[node.Name]; run != nil {
			if node.Doom != "" && run.Cause != model.CauseEndedByAWS {
				run.Cause = node.Doom
			}
			continue
		}
		// An unconfirmed ending may be the stored intent of a call that AWS refused.
		if ending := d.State.Endings[node.Instance]; ending != nil && ending.Confirmed && node.Registered() && node.Drain == nil && !d.finished[node.Instance] {
			reason := CodeEndedByAWS.Because("%s has joined after davit gave up on it and had it terminated", node.Name)
			d.begin(node, model.Removal{Node: node.Name, Cause: model.CauseEndedByAWS, Reason: reason}, d.Now(), false)
			continue
		}
		if node.Doom == "" && node.Drain == nil && !node.HasTaint(model.TaintToBeDeleted) {
			continue
		}
		if node.Registered() && d.State.Endings[node.Instance] == nil && !d.finished[node.Instance] {
			d.adopt(node)
		}
	}
}

func (d *Drainer) adopt(node *model.Node) {
	instance, member := d.Member(node.Group, node.Instance)
	started := d.Now()
	if node.Drain != nil {
		started = node.Drain.Started
	}
	switch {
	case node.Doom != "" && member:
		what := "its group is terminating it"
		if node.Doom == model.CauseInterrupted {
			what = "it is being interrupted"
		}
		reason := CodeEndedByAWS.Because("AWS is ending %s: %s", node.Name, what)
		d.begin(node, model.Removal{Node: node.Name, Cause: node.Doom, Reason: reason}, started, node.Drain != nil)
	case member && instance.Live() && node.Drain != nil && node.Drain.Instance == node.Instance && node.Drain.Cause.Voluntary():
		reason := CodeDrainResumed.Because("finishing an earlier drain of %s (%s)", node.Name, node.Drain.Cause)
		d.begin(node, model.Removal{Node: node.Name, Cause: node.Drain.Cause, Replace: node.Drain.Replace, Reason: reason}, started, true)
	case member && instance.Live() && node.Drain == nil,
		member && instance.Live() && node.Drain.Instance != node.Instance,
		node.Drain != nil && node.Ready && (!member || instance.Live()) && d.Now().Sub(started) > orphanTime:
		d.clear(node)
	}
}

// clear lifts the marks of a drain that nobody is going to finish.
func (d *Drainer) clear(node *model.Node) {
	d.active[node.Name] = &drain{Drainer: d, node: node, undoing: true}
	d.Flows.Start(func(f *task.Flow) {
		if f.Call(func(ctx context.Context) error { return d.Kube.UndoDrain(ctx, node.Name) }) == nil {
			d.Report(model.Event{Kind: model.TaintCleared, Group: node.Group, Node: node,
				Reason: CodeLeftoverTaint.Because("lifted the deletion taint that an earlier process left on %s", node.Name)})
		} else {
			f.Sleep(30 * time.Second)
		}
		delete(d.active, node.Name)
	})
}

// Marking reports whether a drain has begun that a snapshot would not show yet. Planning more removals before it does
// would count the same free room twice.
func (d *Drainer) Marking() bool {
	for _, run := range d.active {
		if run.marking {
			return true
		}
	}
	return false
}

// Draining reports whether the node is being drained.
func (d *Drainer) Draining(node model.NodeName) bool { return d.active[node] != nil }

// DrainingIn reports whether any node of the group is being drained.
func (d *Drainer) DrainingIn(group model.GroupName) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(d.active)), func(run *drain) bool { return run.node.Group == group })
}
