package drain

import (
	"context"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
)

const (
	// readAge is how old a read of the group may be when a removal is checked against it.
	readAge = 2 * time.Second
	// reclaimTime is well past the two minutes of a Spot warning.
	reclaimTime = 10 * time.Minute
)

// confirm checks that the termination will be allowed before any pod is disturbed.
func (d *drain) confirm() *halt {
	if !d.Cause.Voluntary() || d.resumed {
		return nil
	}
	if d.Suspend {
		defer d.Lock(d.f, d.node.Group)()
		if err := d.Ledger.Suspend(d.f, d.node.Group); err != nil {
			return &halt{Reason: CodeWouldUnbalance.Because("removing the node would unbalance its group: %v", err)}
		}
	}
	g, err := d.Fresh(d.f, d.node.Group, readAge)
	if err != nil {
		return &halt{CodeDrainCallFailed.Because("could not read the node's group: %v", err), true}
	}
	if stop := d.permitted(g); stop != nil {
		return stop
	}
	return d.stopped()
}

func (d *drain) permitted(g *model.GroupFacts) *halt {
	instance, member := d.Member(g.Name, d.node.Instance)
	switch capacity := d.CapacityOf(g); {
	case !member || !instance.Live():
		return &halt{Reason: CodeTerminateRefused.Because("%s is no longer in service in %s", d.node.Instance, g.Name)}
	case d.State.Denied(model.ActionTerminate, g.Name):
		return &halt{Reason: CodeTerminateRefused.Because("%s is denied on %s", model.ActionTerminate, g.Name).Fix("run `davit doctor`")}
	case d.Cause.Voluntary() && d.lowers(capacity, instance) && capacity.Desired-instance.Weight < d.minimum(g):
		return &halt{Reason: CodeTerminateRefused.Because("%s is at its minimum size", g.Name)}
	}
	return nil
}

// lowers reports whether the termination should lower desired capacity. A group that has more than it wants needs no
// decrement, and one would make AWS pick a second victim.
func (d *drain) lowers(capacity ledger.Capacity, instance model.Instance) bool {
	return !d.Replace && capacity.Live-instance.Weight < capacity.Least
}

func (d *drain) minimum(g *model.GroupFacts) int {
	if group := d.Snapshot.Group(g.Name); group != nil {
		return max(g.Min, group.Min)
	}
	return g.Min
}

// end terminates the drained instance, or lets AWS go on doing so.
func (d *drain) end() *halt {
	for attempt := 0; d.Cause != model.CauseEndedByAWS; {
		if stop := d.awaitTurn(); stop != nil {
			return stop
		}
		stop, outcome := d.tryTerminate()
		if outcome == tryAgain && attempt < maxCallAttempts {
			attempt++
			if stop := d.sleep(ledger.RetryDelay(attempt)); stop != nil {
				return stop
			}
		} else if outcome != notMyTurn {
			return stop
		}
	}
	d.report(model.Removed, d.Reason)
	return nil
}

// inTurn reports whether the node can go now without giving AZRebalance a reason to end another. An instance that AWS
// replaces leaves no gap, since its successor goes to the emptiest zone.
func (d *drain) inTurn(g *model.GroupFacts) bool {
	return g == nil || d.Replace || !d.Rebalancing(g) || d.CapacityOf(g).MayRemove(d.node.Zone)
}

// awaitTurn lets the drains of other zones finish first, since they end in any order.
func (d *drain) awaitTurn() *halt {
	if !d.Cause.Voluntary() {
		// AWS reclaims an interrupted instance by itself, and the gap that it leaves then is not davit's doing.
		return d.wait(d.started.Add(reclaimTime), func() bool { return d.Cause == model.CauseEndedByAWS || d.inTurn(d.Inventory.Group(d.node.Group)) })
	}
	d.waiting = true
	defer func() { d.waiting = false }()
	return d.wait(time.Time{}, func() bool { return d.inTurn(d.Inventory.Group(d.node.Group)) || !d.turnMayCome() })
}

func (d *drain) turnMayCome() bool {
	g := d.Inventory.Group(d.node.Group)
	if g == nil || !d.Cause.Voluntary() {
		return false
	}
	for _, other := range d.active {
		if other != d && other.node.Group == g.Name && other.node.Zone != d.node.Zone && other.Cause.Voluntary() &&
			!other.undoing && (!other.waiting || other.inTurn(g)) {
			return true
		}
	}
	return d.CapacityOf(g).Unclear
}

type attemptOutcome int

const (
	settled attemptOutcome = iota
	tryAgain
	notMyTurn
)

func (d *drain) tryTerminate() (*halt, attemptOutcome) {
	group := d.node.Group
	d.waiting = true
	defer d.Lock(d.f, group)()
	d.waiting = false
	g, err := d.Fresh(d.f, group, readAge)
	if err == nil && g.Desired < d.CapacityOf(g).Desired {
		// A read from before davit's own raise would pass for someone else's lowering, and cost the decrement.
		g, err = d.Fresh(d.f, group, 0)
	}
	if err != nil {
		return &halt{CodeDrainCallFailed.Because("could not read the node's group: %v", err), true}, tryAgain
	}
	if instance, member := d.Member(group, d.node.Instance); !member || instance.Terminating() {
		d.Cause = model.CauseEndedByAWS
		return nil, notMyTurn
	}
	if stop := d.permitted(g); stop != nil {
		return stop, settled
	}
	if !d.Cause.Voluntary() && !d.inTurn(g) && d.Now().Before(d.started.Add(reclaimTime)) {
		return nil, notMyTurn
	}
	if d.Cause.Voluntary() && !d.inTurn(g) {
		if d.turnMayCome() {
			return nil, notMyTurn
		}
		if err := d.Ledger.Suspend(d.f, group); err != nil {
			return &halt{Reason: CodeWouldUnbalance.Because("removing the node now would unbalance its group: %v", err)}, settled
		}
	}
	if stop := d.lastLook(); stop != nil {
		return stop, settled
	}
	return d.terminate(g)
}

// lastLook makes sure that nothing has come to depend on the instance since it was drained.
func (d *drain) lastLook() *halt {
	if !d.node.Registered() {
		if slices.ContainsFunc(d.Store.Cluster().Nodes, func(n *model.Node) bool { return n.Instance == d.node.Instance }) {
			return &halt{Reason: CodeNodeRecovered.Because("%s has joined the cluster after all", d.node.Instance)}
		}
		return d.stopped()
	}
	pods, stop := d.workloads()
	if stop == nil && len(pods) > 0 {
		stop = &halt{Reason: CodePodLanded.Because("pod %s is on the node after its drain", pods[0].Ref())}
	}
	return stop
}

// terminate records the intent and makes the one call. It is never repeated while its outcome is unclear.
func (d *drain) terminate(g *model.GroupFacts) (*halt, attemptOutcome) {
	id := d.node.Instance
	instance, _ := d.Member(g.Name, id)
	capacity := d.CapacityOf(g)
	// An interrupted instance is ended with a decrement, so that the group does not double davit's own replacement.
	decrement := d.lowers(capacity, instance) &&
		(d.Cause.Voluntary() || (capacity.Desired-instance.Weight >= d.minimum(g) && d.inTurn(g)))
	ending := &model.Ending{Group: g.Name, At: d.Now()}
	d.State.Endings[id] = ending
	if err := d.Commit(d.f); err != nil {
		delete(d.State.Endings, id)
		return &halt{CodeDrainCallFailed.Because("could not record the termination: %v", err), true}, tryAgain
	}
	err := d.Write(d.f, g.Name, func(ctx context.Context, proof owner.Proof) error {
		return d.Cloud.Terminate(ctx, proof, id, decrement)
	})
	ending.At = d.Now()
	switch outcome := aws.OutcomeOf(err); outcome {
	case aws.Done, aws.Gone:
		if decrement && outcome == aws.Done {
			d.Wrote(g.Name, capacity.Desired-instance.Weight)
		}
		d.confirmEnding(ending, d.event(model.Removed, d.Reason))
		return nil, settled
	case aws.Unclear:
		d.unreported[id] = d.event(model.Removed, d.Reason)
		return nil, settled
	default:
		delete(d.State.Endings, id)
		stop := &halt{CodeTerminateRefused.Because("AWS refused to terminate %s: %v", id, err).Fix("run `davit doctor`"), true}
		if outcome == aws.Throttled {
			return stop, tryAgain
		}
		return stop, settled
	}
}
