package launch

import (
	"context"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/owner"
	"github.com/davit-autoscaler/davit/internal/task"
)

// maxRaiseAttempts bounds the attempts that are known to have had no effect.
const maxRaiseAttempts = 8

// raise sends the order as one raise of desired capacity.
func (l *Launcher) raise(f *task.Flow, o *order) {
	planned := l.Inventory.Group(o.Group)
	if planned == nil {
		l.drop(o.slots)
		return
	}
	expected := l.CapacityOf(planned).Base
	var err error
	for attempt := range maxRaiseAttempts {
		var again bool
		if again, err = l.tryRaise(f, o, expected); !again {
			break
		}
		f.Sleep(ledger.RetryDelay(attempt))
	}
	if err != nil {
		l.refused(o.Group, o.slots, err)
		l.drop(o.slots)
	}
}

func (l *Launcher) tryRaise(f *task.Flow, o *order, expected int) (again bool, err error) {
	g, err := l.Fresh(f, o.Group, 0)
	if err != nil {
		return l.Ours(o.Group), err
	}
	from := l.CapacityOf(g).Base
	to := from + units(o.slots)
	if from > expected || to > g.Max {
		// Someone has grown the group or cut its maximum since the plan was made.
		l.drop(o.slots)
		return false, nil
	}
	own := l.State.Group(o.Group)
	written, writtenAt := own.Written, own.WrittenAt
	l.Wrote(o.Group, to)
	if l.Commit(f) != nil {
		own.Written, own.WrittenAt = written, writtenAt
		l.drop(o.slots)
		return false, nil
	}
	err = l.Write(f, o.Group, func(ctx context.Context, proof owner.Proof) error { return l.Cloud.SetDesired(ctx, proof, to) })
	outcome := aws.OutcomeOf(err)
	if outcome == aws.Done || outcome == aws.Unclear {
		// If an unclear raise was lost, the reads will show no demand for these slots, and they are dropped then.
		l.Wrote(o.Group, to)
		l.announce(o, o.slots, from, to)
		return false, nil
	}
	own.Written, own.WrittenAt = written, writtenAt
	return outcome == aws.Throttled, err
}
