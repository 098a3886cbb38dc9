package controller

import (
	"context"
	"hash/fnv"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
)

// CodeGroupsUnreadable is given while the groups cannot be listed.
const CodeGroupsUnreadable model.Code = "GroupsUnreadable"

const (
	// pollGap is the pause between listings. It is well within the hook's timeout, so polling alone finds a held instance.
	pollGap = 25 * time.Second
	// A group with a write open is read every closeGap at first, and then every slowGap.
	closeGap, closeTime, slowGap = time.Second, 20 * time.Second, 5 * time.Second
	priceGap                     = time.Hour
	// toleratedFailures is how many listings in a row may fail before that is a finding.
	toleratedFailures = 3
)

// discover is the flow that lists the candidate groups.
func (c *Controller) discover(f *task.Flow) {
	f.Until(time.Time{}, func() bool { return c.State != nil })
	c.Cloud.Recall(c.State.Denials)
	for failures := 0; ; {
		hints := c.hints()
		var listing *model.Inventory
		err := f.Call(func(ctx context.Context) (err error) {
			listing, err = c.Cloud.Discover(ctx, hints)
			return err
		})
		if err == nil && c.Inventory == nil && failures < toleratedFailures && c.lacksLaunchingGroup(listing) {
			failures++
			f.Sleep(closeGap)
			continue
		}
		pause := pollGap
		if err == nil {
			failures = 0
			c.Adopt(listing)
		} else {
			pause = min(2*ledger.RetryDelay(failures), pollGap)
			failures++
		}
		if err == nil || failures > toleratedFailures || aws.OutcomeOf(err) == aws.Denied {
			c.Trouble(CodeGroupsUnreadable, err, "cannot list the Auto Scaling groups", "run `davit doctor` with davit's credentials")
		}
		// A node group's name can be resolved only once the cluster's own name is known.
		f.Until(c.Now().Add(pause+c.jitter(pause/5)), func() bool {
			return err == nil && c.Snapshot != nil && c.Snapshot.ClusterName != hints.ClusterName
		})
	}
}

// lacksLaunchingGroup reports whether a first listing may be incomplete. Planning on it would launch the same nodes again.
func (c *Controller) lacksLaunchingGroup(listing *model.Inventory) bool {
	return slices.ContainsFunc(c.State.Slots, func(s *model.Slot) bool { return listing.Group(s.Group) == nil })
}

func (c *Controller) hints() aws.Hints {
	hints := aws.Hints{ClusterName: c.Settings.ClusterName, Cluster: c.Store.Cluster()}
	if c.Snapshot != nil {
		hints.ClusterName = c.Snapshot.ClusterName
	}
	return hints
}

// jitter keeps the clusters of one account out of step. It comes from the clock, so that a simulation repeats.
func (c *Controller) jitter(most time.Duration) time.Duration {
	hash := fnv.New64a()
	hash.Write(c.Now().AppendFormat(nil, time.RFC3339Nano))
	return time.Duration(hash.Sum64() % uint64(most))
}

// watchClosely is the flow that rereads the groups with a launch or a termination open.
func (c *Controller) watchClosely(f *task.Flow) {
	for failures := 0; ; {
		f.Until(time.Time{}, func() bool { return c.Snapshot != nil && len(c.State.Slots)+len(c.State.Endings) > 0 })
		f.Sleep(closeGap / 2)
		launching, failuresSince, newest := c.launcher.Watched()
		ending, ended := c.drainer.Watched()
		groups := slices.Compact(slices.Sorted(slices.Values(append(launching, ending...))))
		if len(groups) == 0 {
			continue
		}
		if c.Reread(f, groups, failuresSince) != nil {
			failures++
			f.Sleep(ledger.RetryDelay(failures) + c.jitter(closeGap))
			continue
		}
		failures = 0
		if c.Now().Sub(newest) < closeTime || c.Now().Sub(ended) < closeTime {
			f.Sleep(closeGap / 2)
		} else {
			opened := c.State.NextSlot
			f.Until(c.Now().Add(slowGap), func() bool { return c.State.NextSlot != opened })
		}
	}
}

// fetchPrices is the flow that asks for prices, away from any decision.
func (c *Controller) fetchPrices(f *task.Flow) {
	f.Until(time.Time{}, func() bool { return c.Inventory != nil })
	for {
		inventory := c.Inventory
		var prices model.Prices
		f.Await(func(ctx context.Context) { prices = c.Cloud.Prices(ctx, inventory) })
		c.prices, c.Outdated = prices, true
		f.Until(c.Now().Add(priceGap), func() bool { return len(c.Inventory.Types) > len(inventory.Types) })
	}
}
