package upkeep

import (
	"context"
	"slices"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
	"github.com/davit-autoscaler/davit/internal/task"
)

// CodeWithdrawalFailed is unfilled demand that could not be taken back, under Cluster Autoscaler's name for it.
const CodeWithdrawalFailed model.Code = "FailedToRevertScaleUp"

// tendProtection, where davit may protect instances, keeps the busy ones protected and withdraws unfilled demand. It
// lifts its own protection from the others, once AWS has no reason to scale in.
func (k *Keeper) tendProtection(g *model.GroupFacts) {
	own, capacity, allowed := k.State.Group(g.Name), k.CapacityOf(g), k.Allows(g).Protect
	if !allowed && len(own.Protected) == 0 {
		return
	}
	own.Protected = slices.DeleteFunc(own.Protected, func(id model.InstanceID) bool {
		_, listed := k.Member(g.Name, id)
		return !listed && ledger.Reflects(g, own.LastAdd)
	})
	busy := map[model.InstanceID]bool{}
	for _, node := range k.Snapshot.Nodes {
		if allowed && node.Group == g.Name {
			busy[node.Instance] = node.HostsWorkload()
		}
	}
	exposed := k.members(g, func(i model.Instance) bool { return busy[i.ID] && !i.Protected && i.Lifecycle == "InService" })
	idle := k.members(g, func(i model.Instance) bool { return !busy[i.ID] && slices.Contains(own.Protected, i.ID) })
	if allowed && len(exposed)+len(own.Protected) > 0 && k.mayStopRebalancing(g) {
		// AZRebalance cannot end a protected instance, but may go on launching others and ending those.
		k.change(g.Name, model.ActionSuspend, func(f *task.Flow) { _ = k.Suspend(f, g.Name) })
	}
	switch {
	case len(exposed) > 0:
		k.change(g.Name, model.ActionProtect, func(f *task.Flow) { _ = k.cover(f, g.Name, exposed) })
	case allowed && own.Unfilled > 0 && capacity.Desired > max(capacity.Live, g.Min):
		k.change(g.Name, model.ActionProtect, func(f *task.Flow) { k.withdraw(f, g.Name) })
	case len(idle) > 0 && ledger.Reflects(g, own.WrittenAt) && capacity.Live <= capacity.Desired:
		k.change(g.Name, model.ActionProtect, func(f *task.Flow) { k.lift(f, g.Name, idle) })
	}
}

// cover protects instances, having first recorded that the protection is davit's to lift.
func (k *Keeper) cover(f *task.Flow, group model.GroupName, ids []model.InstanceID) error {
	own := k.State.Group(group)
	own.Protected = slices.Compact(slices.Sorted(slices.Values(append(own.Protected, ids...))))
	if err := k.Commit(f); err != nil {
		return err
	}
	return k.protect(f, group, ids, true)
}

// withdraw lowers desired capacity to what is live. Every instance is protected first, since AWS picks the victim if a
// launch lands between the read and the write.
func (k *Keeper) withdraw(f *task.Flow, group model.GroupName) {
	own := k.State.Group(group)
	g, err := k.Fresh(f, group, 0)
	if err != nil || !k.quiet(g) {
		return
	}
	exposed := k.members(g, func(i model.Instance) bool { return !i.Protected })
	if len(exposed) > 0 && k.cover(f, group, exposed) != nil {
		return
	}
	g, err = k.Fresh(f, group, 0)
	if err != nil || !k.quiet(g) || len(k.members(g, func(i model.Instance) bool { return !i.Protected && !slices.Contains(exposed, i.ID) })) > 0 {
		return
	}
	capacity := k.CapacityOf(g)
	target := max(capacity.Live, g.Min)
	if target >= capacity.Desired {
		return
	}
	// Until the call is known to have worked, the higher value is the safe one to remember.
	k.Wrote(group, capacity.Desired)
	if k.Commit(f) != nil {
		return
	}
	err = k.Write(f, group, func(ctx context.Context, proof owner.Proof) error { return k.Cloud.SetDesired(ctx, proof, target) })
	if aws.OutcomeOf(err) == aws.Done {
		k.Wrote(group, target)
		own.Unfilled = target - capacity.Live
		k.changed(group, CodeDemandWithdrawn.Because("lowered the desired capacity of %s from %d to %d, with its instances protected, since AWS could not fill it",
			group, capacity.Desired, target))
	} else {
		k.changed(group, CodeWithdrawalFailed.Because("could not lower the desired capacity of %s from %d to %d: %v", group, capacity.Desired, target, err).
			Fix("davit tries again; an instance that comes meanwhile is removed"))
	}
}

// quiet reports whether the read can be trusted and every live instance can be protected.
func (k *Keeper) quiet(g *model.GroupFacts) bool {
	return !k.Launching(g.Name) && !k.CapacityOf(g).Unclear && ledger.Reflects(g, k.State.Group(g.Name).WrittenAt) &&
		len(k.members(g, func(i model.Instance) bool { return i.Lifecycle != "InService" })) == 0
}

func (k *Keeper) lift(f *task.Flow, group model.GroupName, ids []model.InstanceID) {
	own := k.State.Group(group)
	g, err := k.Fresh(f, group, 0)
	if err != nil {
		return
	}
	if capacity := k.CapacityOf(g); capacity.Live > capacity.Desired {
		return
	}
	if k.protect(f, group, ids, false) == nil {
		own.Protected = slices.DeleteFunc(own.Protected, func(id model.InstanceID) bool { return slices.Contains(ids, id) })
		k.changed(group, CodeProtectionLifted.Because("lifted davit's scale-in protection from %s of %s", model.Count(len(ids), "instance"), group))
	}
}

func (k *Keeper) protect(f *task.Flow, group model.GroupName, ids []model.InstanceID, on bool) error {
	return k.Write(f, group, func(ctx context.Context, proof owner.Proof) error { return k.Cloud.Protect(ctx, proof, ids, on) })
}

// members lists the live instances that match and that davit is not ending.
func (k *Keeper) members(g *model.GroupFacts, match func(model.Instance) bool) (ids []model.InstanceID) {
	for _, instance := range g.Instances {
		if instance.Live() && k.State.Endings[instance.ID] == nil && match(instance) {
			ids = append(ids, instance.ID)
		}
	}
	return ids
}
