// Package ledger holds what the controller knows of its groups and has promised to do to them. It records intent
// before a write, keeps the writes to one group serial, and corrects stale reads by davit's own last writes.
package ledger

import (
	"context"
	"slices"
	"time"

	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
	"github.com/davit-autoscaler/davit/internal/task"
)

// Ledger is shared by everything that acts. Only the loop and its flows touch it.
type Ledger struct {
	Settings *model.Settings
	Clock    clock.PassiveClock
	Flows    *task.Flows
	Store    *kube.Store
	Kube     *kube.Writer
	Cloud    *aws.Client
	// Observe receives every event.
	Observe func(model.Event)

	// State is nil until it has been loaded, Inventory until AWS has answered, and the other two until the first plan.
	State     *model.State
	Inventory *model.Inventory
	Snapshot  *model.Snapshot
	Verdicts  *owner.Verdicts

	// Outdated is set when something has happened that the last plan did not know. Urgent asks for a plan at once.
	Outdated, Urgent bool

	journal  journal
	lanes    map[model.GroupName][]*task.Flow
	troubles []model.Finding
	// missing holds since when the listings have left out each group that is being kept.
	missing map[model.GroupName]time.Time
}

// Now is the controller's time.
func (l *Ledger) Now() time.Time { return l.Clock.Now() }

// Report passes on an event.
func (l *Ledger) Report(e model.Event) {
	e.At = l.Now()
	l.Outdated = true
	l.Observe(e)
}

// Trouble keeps a finding standing from an error until the same thing next succeeds.
func (l *Ledger) Trouble(code model.Code, err error, what, remedy string) {
	i := slices.IndexFunc(l.troubles, func(f model.Finding) bool { return f.Code == code })
	switch {
	case err != nil && i < 0:
		reason := code.Because("%s: %v", what, err).Fix("%s", remedy)
		l.troubles = append(l.troubles, model.Finding{Severity: model.Fault, Reason: reason})
		l.Outdated = true
	case err == nil && i >= 0:
		l.troubles = slices.Delete(l.troubles, i, i+1)
		l.Outdated = true
	}
}

// Troubles lists the standing findings.
func (l *Ledger) Troubles() []model.Finding { return l.troubles }

// Lock waits for the flow's turn to write to a group.
func (l *Ledger) Lock(f *task.Flow, group model.GroupName) (unlock func()) {
	if l.lanes == nil {
		l.lanes = map[model.GroupName][]*task.Flow{}
	}
	l.lanes[group] = append(l.lanes[group], f)
	f.Until(time.Time{}, func() bool { return l.lanes[group][0] == f })
	return func() {
		if l.lanes[group] = l.lanes[group][1:]; len(l.lanes[group]) == 0 {
			delete(l.lanes, group)
		}
	}
}

// Busy reports whether a flow holds the group's lock or waits for it.
func (l *Ledger) Busy(group model.GroupName) bool { return len(l.lanes[group]) > 0 }

// Write makes one AWS write with the group's proof of ownership. The AWS edge refuses the zero proof of a group that
// has none.
func (l *Ledger) Write(f *task.Flow, group model.GroupName, write func(context.Context, owner.Proof) error) error {
	proof, _ := l.Verdicts.Proof(group)
	err := f.Call(func(ctx context.Context) error { return write(ctx, proof) })
	l.Outdated = true
	l.SyncDenials()
	return err
}

// SyncDenials copies the AWS edge's denials to the state, where the planner and `davit doctor` read them.
func (l *Ledger) SyncDenials() { l.State.Denials = l.Cloud.Denials() }

// Ours reports whether the group is still listed and proven.
func (l *Ledger) Ours(group model.GroupName) bool {
	_, proven := l.Verdicts.Proof(group)
	return proven && l.Inventory.Group(group) != nil
}

// RetryDelay is the pause before a failed call's next attempt, counted from 0.
func RetryDelay(attempt int) time.Duration {
	return min(500*time.Millisecond<<min(attempt, 10), 30*time.Second)
}
