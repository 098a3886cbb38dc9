package drain

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
)

const (
	// maxCallAttempts bounds a voluntary drain's tries at one call, over about a minute.
	maxCallAttempts = 7
	// changeOfMindHold is how long a node is left alone after a drain that was called off and did not fail.
	changeOfMindHold = time.Minute
	// daemonWait bounds the wait for DaemonSet pods to stop. Their eviction is best effort.
	daemonWait = time.Minute
)

// drain is one node on its way out.
type drain struct {
	*Drainer
	model.Removal
	f *task.Flow
	// node is as it was when the drain was decided.
	node    *model.Node
	started time.Time
	resumed bool
	// expected holds the pods that the plan found room for.
	expected map[model.PodUID]bool
	occupied bool
	// seenStopping holds when each deleted pod was first seen so.
	seenStopping map[model.PodUID]time.Time
	// warned is set once a pod has been told that it will stop with its node.
	warned bool

	aborted *model.Reason
	// marking is set until the node shows the drain, and waiting once only other drains hold it up.
	marking, waiting, undoing, over bool
}

// halt is why a drain stops short.
type halt struct {
	model.Reason
	// failure starts the group's cooldown; a change of mind does not.
	failure bool
}

// nodeGone ends the drain of a node that no longer exists.
var nodeGone = &halt{}

func (d *Drainer) begin(node *model.Node, removal model.Removal, started time.Time, resumed bool) {
	run := &drain{Drainer: d, Removal: removal, node: node, started: started, resumed: resumed, marking: !resumed,
		expected: map[model.PodUID]bool{}, seenStopping: map[model.PodUID]time.Time{}}
	for _, pod := range node.Pods {
		run.expected[pod.UID] = true
	}
	d.active[node.Name] = run
	d.Flows.Start(run.run)
	d.Flows.Start(run.heartbeat)
}

func (d *drain) run(f *task.Flow) {
	d.f = f
	stop := d.confirm()
	if stop == nil && d.node.Registered() {
		stop = d.empty()
	}
	if stop == nil {
		stop = d.end()
	}
	if !d.Cause.Voluntary() {
		d.finished[d.node.Instance] = true
	}
	if stop != nil && stop != nodeGone {
		d.fail(stop)
	}
	d.over = true
	delete(d.active, d.node.Name)
	d.Outdated = true
}

// empty takes the node from its taint to the point where nothing is left to lose.
func (d *drain) empty() *halt {
	rules := &d.Settings.Drain
	if stop := d.mark(); stop != nil {
		return stop
	}
	// The wait lets the scheduler see the taint, and finish a binding that it began before.
	if stop := d.wait(d.started.Add(rules.TaintDelay), func() bool { return !d.Cause.Voluntary() }); stop != nil {
		return stop
	}
	if stop := d.evictWorkloads(); stop != nil {
		return stop
	}
	if !d.dead() {
		detached := func() bool { return d.current().AttachedVolumes == 0 }
		if stop := d.wait(d.Now().Add(rules.DetachTimeout), detached); stop != nil {
			return stop
		}
		unbalanced := func() bool { return !d.Store.Cluster().NodeBalancers && !d.Store.Cluster().Blind["services"] }
		if stop := d.wait(d.started.Add(rules.BalancerDelay), unbalanced); stop != nil {
			return stop
		}
		if stop := d.evictDaemons(); stop != nil {
			return stop
		}
	}
	return d.wait(d.Now().Add(rules.DelayDeletionTimeout), func() bool { return !d.current().DelayDeletion })
}

func (d *drain) mark() *halt {
	intent := model.Drain{Version: model.DrainVersion, Cause: d.Cause, Instance: d.node.Instance, Started: d.started, Replace: d.Replace}
	stop := d.retry("taint the node", func(ctx context.Context) error { return d.Kube.BeginDrain(ctx, d.node.Name, intent) })
	if stop != nil {
		return stop
	}
	if !d.resumed {
		d.started = d.Now()
	}
	d.marking = false
	d.report(model.DrainStarted, d.Reason)
	return nil
}

// retry makes a Kubernetes call until it works or the drain stops.
func (d *drain) retry(what string, call func(context.Context) error) *halt {
	for attempt := 0; ; attempt++ {
		err := d.f.Call(call)
		switch {
		case err == nil:
			return nil
		case errors.Is(err, kube.ErrNodeGone):
			return nodeGone
		case errors.Is(err, kube.ErrForbidden) || (d.Cause.Voluntary() && (d.marking || attempt == maxCallAttempts)):
			return &halt{CodeDrainCallFailed.Because("could not %s: %v", what, err).Fix("run `davit doctor` if this lasts"), true}
		}
		d.marking = false
		if stop := d.sleep(ledger.RetryDelay(attempt)); stop != nil {
			return stop
		}
	}
}

// wait returns at the deadline or when done holds, unless the drain must stop first.
func (d *drain) wait(deadline time.Time, done func() bool) *halt {
	d.f.Until(deadline, func() bool { return d.stopped() != nil || done() })
	return d.stopped()
}

func (d *drain) sleep(duration time.Duration) *halt {
	return d.wait(d.Now().Add(duration), func() bool { return false })
}

// stopped says why the drain must not go on; nil if it may.
func (d *drain) stopped() *halt {
	cluster := d.Store.Cluster()
	now := d.current()
	if d.node.Registered() && now.Instance != d.node.Instance {
		return nodeGone
	}
	if !d.Cause.Voluntary() {
		return nil
	}
	paused, _ := cluster.Paused(d.node.Group, d.Now())
	switch {
	case d.aborted != nil:
		return &halt{Reason: *d.aborted}
	case paused:
		return &halt{Reason: CodeDrainPaused.Because("scale-down is paused").Fix("run `davit resume`")}
	case cluster.Stale:
		return &halt{Reason: CodeDrainUnsafe.Because("davit's view of nodes and pods has stopped following the cluster")}
	case d.Snapshot.Outage != nil:
		return &halt{Reason: *d.Snapshot.Outage}
	case now.ScaleDownDisabled && !d.node.ScaleDownDisabled:
		return &halt{Reason: CodeDrainUnsafe.Because("the node has been marked as never to be removed")}
	case d.dead() && now.Ready && !d.node.Ready:
		return &halt{Reason: CodeNodeRecovered.Because("the node is Ready again")}
	}
	return nil
}

// current is the node as Kubernetes has it now; an empty one if there is none.
func (d *drain) current() *model.Node {
	return cmp.Or(model.FindNode(d.Store.Cluster().Nodes, d.node.Name), &noNode)
}

var noNode model.Node

// dead reports whether the node's kubelet cannot be expected to stop pods or unmount volumes.
func (d *drain) dead() bool { return d.Cause == model.CauseRepair || d.Cause == model.CauseUnready }

// fail restores the node, unless AWS is ending it anyway.
func (d *drain) fail(stop *halt) {
	kind, hold := model.DrainUndone, min(changeOfMindHold, d.Settings.ScaleDown.RecheckTimeout)
	if stop.failure {
		kind, hold = model.DrainFailed, d.Settings.ScaleDown.RecheckTimeout
		d.State.Group(d.node.Group).LastFailure = d.Now()
	}
	if stop.Code == CodeCannotStartFirst {
		hold = max(hold, startFirstHold)
	}
	if d.Cause.Voluntary() {
		d.undoing, d.marking = true, false
		d.State.Held[d.node.Name] = d.Now().Add(hold)
		delete(d.State.Unneeded, d.node.Name)
		delete(d.State.Retirements, d.node.Name)
		for attempt := 0; d.node.Registered(); attempt++ {
			if d.f.Call(func(ctx context.Context) error { return d.Kube.UndoDrain(ctx, d.node.Name) }) == nil {
				break
			}
			d.f.Sleep(ledger.RetryDelay(attempt))
		}
	}
	d.report(kind, stop.Reason)
}

func (d *drain) report(kind model.EventKind, reason model.Reason, pods ...*model.Pod) {
	d.Report(d.event(kind, reason, pods...))
}

func (d *drain) event(kind model.EventKind, reason model.Reason, pods ...*model.Pod) model.Event {
	return model.Event{Kind: kind, Reason: reason, Group: d.node.Group, Zone: d.node.Zone, Node: d.node, Cause: d.Cause,
		Price: d.node.Price, Pods: pods}
}
