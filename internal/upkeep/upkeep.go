// Package upkeep makes and undoes the lasting changes to groups that --manage-groups allows: the termination hook, the
// end of a suspension of AZRebalance, and scale-in protection.
package upkeep

import (
	"time"

	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
)

// The changes that davit makes to a group.
const (
	CodeHookInstalled      model.Code = "HookInstalled"
	CodeHookRemoved        model.Code = "HookRemoved"
	CodeRebalanceResumed   model.Code = "RebalanceResumed"
	CodeRebalanceOverruled model.Code = "RebalanceOverruled"
	CodeDemandWithdrawn    model.Code = "DemandWithdrawn"
	CodeProtectionLifted   model.Code = "ProtectionLifted"
)

// retryGap spaces the tries at one change. Reads of hooks are cached, so a change may not show for minutes.
const retryGap = time.Minute

// Keeper owns the parts of GroupState that record lasting changes.
type Keeper struct {
	*ledger.Ledger
	draining func(model.GroupName) bool
	tried    map[attempt]time.Time
}

type attempt struct {
	group  model.GroupName
	action model.Action
}

// New makes a keeper. It asks draining whether a group is losing nodes.
func New(l *ledger.Ledger, draining func(model.GroupName) bool) *Keeper {
	return &Keeper{Ledger: l, draining: draining, tried: map[attempt]time.Time{}}
}

// Tend starts whatever changes the proven groups need.
func (k *Keeper) Tend(snap *model.Snapshot) {
	for key, at := range k.tried {
		if k.Now().Sub(at) >= retryGap {
			delete(k.tried, key)
		}
	}
	for _, g := range k.Inventory.Groups {
		if !k.Ours(g.Name) || k.Busy(g.Name) || g.Operator != "" || g.Deleting {
			continue
		}
		k.observeSuspension(g)
		if _, paused := snap.Cluster.Paused(g.Name, k.Now()); !paused {
			k.tendHook(g)
			k.tendRebalance(g)
			k.tendProtection(g)
		}
	}
}

// change runs one change under the group's lock, unless it is denied or was tried a moment ago.
func (k *Keeper) change(group model.GroupName, action model.Action, body func(*task.Flow)) {
	key := attempt{group, action}
	if _, recent := k.tried[key]; recent || k.State.Denied(action, group) {
		return
	}
	k.tried[key] = k.Now()
	k.Flows.Start(func(f *task.Flow) {
		defer k.Lock(f, group)()
		body(f)
		k.Touch()
	})
}

func (k *Keeper) changed(group model.GroupName, reason model.Reason) {
	k.Report(model.Event{Kind: model.GroupChanged, Group: group, Reason: reason})
}
