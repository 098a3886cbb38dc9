package controller

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
)

// CodeQueueUnreadable is given while the interruption queue cannot be read.
const CodeQueueUnreadable model.Code = "QueueUnreadable"

// receiveNotices is the flow that reads the interruption queue. A message is deleted only once it is in the stored state.
func (c *Controller) receiveNotices(f *task.Flow) {
	if c.Settings.InterruptionQueue == "" || c.Settings.DryRun {
		return
	}
	f.Until(time.Time{}, func() bool { return c.Snapshot != nil })
	for failures := 0; ; {
		asked := c.Now()
		var notices []model.Notice
		var receipts []string
		err := f.Call(func(ctx context.Context) (err error) {
			notices, receipts, err = c.Cloud.Receive(ctx)
			return err
		})
		if failures++; err == nil {
			failures = 0
		}
		if err == nil || failures > toleratedFailures {
			c.Trouble(CodeQueueUnreadable, err, "cannot read the interruption queue", "check --interruption-queue and the role's SQS actions")
		}
		if len(receipts) == 0 {
			f.Until(asked.Add(2*ledger.RetryDelay(failures)), func() bool { return false })
		} else if c.accept(f, notices) {
			// A message that is not deleted comes again, which does no harm.
			_ = f.Call(func(ctx context.Context) error { return c.Cloud.Acknowledge(ctx, receipts) })
		}
	}
}

// accept records the notices about this cluster's instances, and reports whether they are safely stored.
func (c *Controller) accept(f *task.Flow, notices []model.Notice) bool {
	var groups []model.GroupName
	var ours []model.Notice
	for _, notice := range notices {
		i := slices.IndexFunc(c.Snapshot.Nodes, func(n *model.Node) bool { return n.Instance == notice.Instance && n.Group != "" })
		if i >= 0 && c.State.Endings[notice.Instance] == nil && !outlived(notice, c.Snapshot.Nodes[i]) {
			groups, ours = append(groups, c.Snapshot.Nodes[i].Group), append(ours, notice)
		}
	}
	if len(ours) == 0 {
		return true
	}
	// The group may already be launching its own replacement. If it cannot be read, the notice counts all the same.
	_ = c.Reread(f, slices.Compact(slices.Sorted(slices.Values(groups))), time.Time{})
	for _, notice := range ours {
		held, known := c.State.Notices[notice.Instance]
		if notice.Cause != model.CauseEndedByAWS && (!known || (held.Cause == model.CauseAtRisk && notice.Cause == model.CauseInterrupted)) {
			c.State.Notices[notice.Instance] = notice
		}
	}
	c.Urgent = true
	return c.Commit(f) == nil
}

// outlived reports whether the node has become Ready since the stop or interruption that a late message tells of, as an
// instance from a warm pool has.
func outlived(notice model.Notice, node *model.Node) bool {
	warning := 2 * time.Minute
	if strings.HasPrefix(notice.Text, "EC2 instance stop") {
		warning = 0
	}
	return notice.Cause == model.CauseInterrupted && node.Ready && !notice.At.IsZero() && node.ReadyChanged.Sub(notice.At) > warning
}

// forgetNotices drops the notices of instances that are gone, or have stopped in a warm pool from which they may return.
func (c *Controller) forgetNotices() {
	maps.DeleteFunc(c.State.Notices, func(id model.InstanceID, _ model.Notice) bool {
		return !slices.ContainsFunc(c.Snapshot.Nodes, func(n *model.Node) bool { return n.Instance == id && (n.Group != "" || n.Ready) })
	})
}
