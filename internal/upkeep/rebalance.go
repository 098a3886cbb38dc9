package upkeep

import (
	"time"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
)

// calmTime is how long a group stays unchanged before its AZRebalance is given back, so that it does not flap.
const calmTime = 30 * time.Minute

// observeSuspension compares davit's record of a suspension with what AWS shows.
func (k *Keeper) observeSuspension(g *model.GroupFacts) {
	own := k.State.Group(g.Name)
	switch {
	case own.SuspendedAt.IsZero() || !ledger.Reflects(g, own.ResumedAt):
	case ledger.ShowsSuspension(g):
		own.SuspensionSeen = true
	case ledger.Reflects(g, own.SuspendedAt):
		if own.SuspensionSeen {
			own.Overruled = true
			k.changed(g.Name, CodeRebalanceOverruled.Because("someone resumed AZRebalance on %s; davit will keep its zones even from now on", g.Name).
				Fix("to allow uneven zones, suspend AZRebalance in the tool that manages the group"))
		}
		own.SuspendedAt, own.SuspensionSeen = time.Time{}, false
	}
}

// tendRebalance resumes AZRebalance once it has nothing to do.
func (k *Keeper) tendRebalance(g *model.GroupFacts) {
	own := k.State.Group(g.Name)
	if own.SuspendedAt.IsZero() || !k.mayResume(g) {
		return
	}
	for _, change := range []time.Time{own.SuspendedAt, own.LastAdd, own.LastDelete} {
		if k.Allows(g).Rebalance && k.Now().Sub(change) < calmTime {
			return
		}
	}
	k.change(g.Name, model.ActionResume, func(f *task.Flow) {
		if g, err := k.Fresh(f, g.Name, 0); err != nil || !k.mayResume(g) {
			return
		}
		own.SuspensionSeen, own.ResumedAt = false, k.Now()
		if k.Commit(f) != nil {
			return
		}
		err := k.Write(f, g.Name, k.Cloud.ResumeRebalance)
		own.ResumedAt = k.Now()
		if aws.OutcomeOf(err) == aws.Done {
			own.SuspendedAt = time.Time{}
			k.changed(g.Name, CodeRebalanceResumed.Because("resumed AZRebalance on %s, whose zones are even", g.Name))
		}
	})
}

// mayStopRebalancing reports whether AZRebalance has work to do on the group, and davit may suspend it.
func (k *Keeper) mayStopRebalancing(g *model.GroupFacts) bool {
	return k.Rebalancing(g) && !k.CapacityOf(g).Balanced() && k.Allows(g).Rebalance && !k.State.Group(g.Name).Overruled &&
		!k.State.Denied(model.ActionSuspend, g.Name)
}

func (k *Keeper) mayResume(g *model.GroupFacts) bool {
	capacity := k.CapacityOf(g)
	return capacity.Balanced() && capacity.Live == capacity.Desired && !k.Launching(g.Name) && !k.draining(g.Name)
}
