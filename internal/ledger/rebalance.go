package ledger

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
	"github.com/davit-autoscaler/davit/internal/task"
)

// CodeRebalanceSuspended is given when davit suspends AZRebalance.
const CodeRebalanceSuspended model.Code = "RebalanceSuspended"

// ShowsSuspension reports whether the read has AZRebalance suspended.
func ShowsSuspension(g *model.GroupFacts) bool { return slices.Contains(g.Suspended, "AZRebalance") }

// Allows is the lasting changes that davit may make to the group now.
func (l *Ledger) Allows(g *model.GroupFacts) model.Manage {
	return l.Store.Cluster().Allows(l.Settings, g)
}

// Rebalancing reports whether AWS may be evening the group's zones by ending instances.
func (l *Ledger) Rebalancing(g *model.GroupFacts) bool {
	own := l.State.Group(g.Name)
	switch {
	case len(g.Zones) < 2:
		return false
	case own.SuspensionSeen && !Reflects(g, own.SuspendedAt):
		return false
	default:
		return !ShowsSuspension(g) || !Reflects(g, own.ResumedAt)
	}
}

// Suspend makes sure that AZRebalance is suspended. The flow holds the group's lock.
func (l *Ledger) Suspend(f *task.Flow, name model.GroupName) error {
	g, err := l.Fresh(f, name, 2*time.Second)
	if err != nil || !l.Rebalancing(g) {
		return err
	}
	own := l.State.Group(name)
	// A suspension that was seen and is gone has been lifted by someone else, and davit does not fight.
	if !l.Allows(g).Rebalance || own.Overruled || own.SuspensionSeen {
		return fmt.Errorf("AZRebalance is active on group %s", name)
	}
	own.SuspendedAt = l.Now()
	if err := l.Commit(f); err != nil {
		return err
	}
	err = l.Write(f, name, func(ctx context.Context, proof owner.Proof) error { return l.Cloud.SuspendRebalance(ctx, proof) })
	if err != nil {
		if aws.OutcomeOf(err) != aws.Unclear {
			own.SuspendedAt = time.Time{}
		}
		return fmt.Errorf("suspending AZRebalance: %w", err)
	}
	own.SuspendedAt, own.SuspensionSeen, own.ResumedAt = l.Now(), true, time.Time{}
	l.Report(model.Event{Kind: model.GroupChanged, Group: name, Reason: CodeRebalanceSuspended.Because(
		"suspended AZRebalance on %s, so that AWS does not end a busy node to even its zones; davit resumes it once they are even", name)})
	return nil
}
