package launch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
	"github.com/davit-autoscaler/davit/internal/task"
)

const (
	// maxPerCall is LaunchInstances' limit on instances.
	maxPerCall = 100
	// maxReplays bounds the repeats of one call, over about five minutes.
	maxReplays = 15
)

// launchDirect sends the order as LaunchInstances calls. A call's token is stored before it is sent, so that whoever
// does not know its outcome can send it again without launching twice.
func (l *Launcher) launchDirect(f *task.Flow, o *order) {
	defer l.drop(o.slots)
	g := l.Inventory.Group(o.Group)
	if g != nil && len(g.Zones) > 1 {
		g, _ = l.Fresh(f, o.Group, time.Second)
	}
	if g == nil {
		f.Sleep(time.Second)
		return
	}
	if l.Rebalancing(g) && len(l.nextCall(o, nil)) == 0 && !l.State.Denied(model.ActionSuspend, o.Group) {
		// If this fails too, nothing is sent below.
		_ = l.Suspend(f, o.Group)
	}
	from, desired := l.CapacityOf(g).Live, l.CapacityOf(g).Desired
	failed := map[model.Zone]bool{}
	for {
		call := l.nextCall(o, failed)
		if len(call) == 0 {
			break
		}
		// The hash keeps the token unique even if the state, and with it the slot counter, is lost.
		token := fmt.Sprintf("davit-%x", sha256.Sum256(fmt.Appendf(nil, "%s %d %d", g.ARN, l.Now().UnixNano(), call[0].ID)))[:46]
		for _, slot := range call {
			slot.Token, slot.Requested, slot.DesiredBefore = token, units(call), desired
		}
		if l.Commit(f) != nil || !l.send(f, o, call) {
			break
		}
		failed[call[0].Zone] = len(unbound(call)) > 0
	}
	if !slices.ContainsFunc(o.slots, func(s *model.Slot) bool { return s.Token != "" }) {
		// The zones are not as the plan saw them. The pause lets the reads settle before the next plan.
		f.Sleep(2 * time.Second)
	}
	launched := slices.DeleteFunc(slices.Clone(o.slots), func(s *model.Slot) bool { return s.Instance == "" })
	l.announce(o, launched, from, from+units(launched))
}

// nextCall picks the unsent slots of one zone: as many as keep the zones together while AZRebalance is active.
// Slots with pods go first, so that a sold-out zone is known before any surplus is bought for it.
func (l *Launcher) nextCall(o *order, failed map[model.Zone]bool) []*model.Slot {
	g := l.Inventory.Group(o.Group)
	if g == nil {
		return nil
	}
	unsent := slices.DeleteFunc(slices.Clone(o.slots), func(s *model.Slot) bool { return s.Token != "" || failed[s.Zone] })
	if !slices.ContainsFunc(unsent, func(s *model.Slot) bool { return !s.Surplus }) && len(unbound(o.slots)) > len(unsent) {
		return nil
	}
	slices.SortStableFunc(unsent, func(a, b *model.Slot) int { return cmp.Compare(rank(a), rank(b)) })
	capacity, balance := l.CapacityOf(g), l.Rebalancing(g)
	var call []*model.Slot
	for _, slot := range unsent {
		if len(call) < maxPerCall && (len(call) == 0 || slot.Zone == call[0].Zone) &&
			(!balance || capacity.MayAdd(slot.Zone, len(call)+1)) {
			call = append(call, slot)
		}
	}
	if len(call) == 0 && len(unsent) > 0 {
		return l.redirect(g, unsent, capacity, failed)
	}
	return call
}

// redirect moves a slot that any zone serves to one that may grow now. The plan counts a draining node as gone, while
// AZRebalance still counts it.
func (l *Launcher) redirect(g *model.GroupFacts, unsent []*model.Slot, capacity ledger.Capacity, failed map[model.Zone]bool) []*model.Slot {
	i, group := slices.IndexFunc(unsent, func(s *model.Slot) bool { return !s.Pinned && !s.Surplus }), l.Snapshot.Group(g.Name)
	if i < 0 || group == nil {
		return nil
	}
	for _, offering := range group.Offerings {
		if offering.Blocked == nil && !failed[offering.Zone] && capacity.MayAdd(offering.Zone, 1) {
			unsent[i].Zone = offering.Zone
			return unsent[i : i+1]
		}
	}
	return nil
}

// rank orders slots by how much it matters that they get their own zone.
func rank(s *model.Slot) int {
	switch {
	case s.Pinned:
		return 0
	case s.Surplus || s.Foreign:
		return 2
	default:
		return 1
	}
}

// send makes one call until its outcome is known, and reports whether further calls are worth making.
func (l *Launcher) send(f *task.Flow, o *order, call []*model.Slot) bool {
	first := call[0]
	var reply aws.Launched
	var err error
	for attempt := 0; ; attempt++ {
		zone, requested, token := first.Zone, first.Requested, first.Token
		err = l.Write(f, o.Group, func(ctx context.Context, proof owner.Proof) (err error) {
			reply, err = l.Cloud.Launch(ctx, proof, zone, requested, token)
			return err
		})
		if outcome := aws.OutcomeOf(err); (outcome != aws.Unclear && outcome != aws.Throttled) || attempt == maxReplays {
			break
		}
		f.Sleep(ledger.RetryDelay(attempt))
	}
	switch aws.OutcomeOf(err) {
	case aws.Done:
		l.settle(o, call, reply)
		return true
	case aws.Denied:
	case aws.Unsupported:
		l.giveUpDirect(o.Group)
	case aws.Rejected:
		// Either the group has filled up, which the read shows, or it does not take this call.
		if g, readErr := l.Fresh(f, o.Group, 0); readErr != nil || l.CapacityOf(g).Base+first.Requested <= g.Max {
			l.giveUpDirect(o.Group)
		}
	default:
		l.refused(o.Group, call, err)
	}
	return false
}

// settle gives the reply's instances to the call's slots, and backs off from what it says is short.
func (l *Launcher) settle(o *order, call []*model.Slot, reply aws.Launched) {
	g := l.Inventory.Group(o.Group)
	if g == nil {
		return
	}
	before := l.CapacityOf(g)
	delivered := 0
	for _, instance := range reply.Instances {
		// The reply names each instance's type and not its weight.
		if i := slices.IndexFunc(g.Choices, func(c model.TypeChoice) bool { return c.Type == instance.Type }); i >= 0 {
			instance.Weight = g.Choices[i].Weight
		}
		delivered += instance.Weight
		if slices.ContainsFunc(l.State.Slots, func(s *model.Slot) bool { return s.Instance == instance.ID }) {
			continue
		}
		instance.Zone = cmp.Or(instance.Zone, call[0].Zone)
		if open := unbound(call); len(open) > 0 {
			l.bind(open[0], instance)
		} else {
			l.bind(l.newSlot(o.Group, instance.Zone, instance.Weight), instance)
		}
	}
	if len(reply.Instances) > 0 {
		// A read taken during the call may already show the raise, so it is counted from what is live.
		live := l.CapacityOf(g).Live
		l.Wrote(o.Group, max(before.Base, live+l.State.Group(o.Group).Unfilled+units(l.awaited(o.Group))))
	}
	open := unbound(call)
	if len(open) == 0 || delivered >= call[0].Requested {
		return
	}
	for i := range reply.Failures {
		reply.Failures[i].Zone = cmp.Or(reply.Failures[i].Zone, call[0].Zone)
	}
	if len(reply.Failures) == 0 {
		reply.Failures = []model.LaunchFailure{{Kind: model.FailureOther, Message: "LaunchInstances gave too few instances and no error"}}
	}
	l.failed(g, open, reply.Failures)
	l.ensureBlocked(g, call[0].Zone, reply.Failures[0])
}

// replay settles the calls whose outcome an earlier process never learned.
func (l *Launcher) replay(group model.GroupName, slots []*model.Slot) {
	o := &order{Launch: model.Launch{Group: group}, slots: slots}
	l.run(o, func(f *task.Flow) {
		defer l.drop(slots)
		g, err := l.Fresh(f, group, 0)
		for attempt := 0; err != nil && attempt < maxReplays; attempt++ {
			f.Sleep(ledger.RetryDelay(attempt))
			g, err = l.Fresh(f, group, 0)
		}
		if err != nil {
			return
		}
		// A call that would now unbalance the group has most likely been made already. If so its instances are listed.
		if l.Rebalancing(g) && !l.CapacityOf(g).MayAdd(slots[0].Zone, len(slots)) {
			return
		}
		if _, paused := l.Store.Cluster().Paused(group, l.Now()); !paused {
			l.send(f, o, slots)
		}
	})
}

func (l *Launcher) giveUpDirect(group model.GroupName) {
	l.State.Group(group).NoDirect = true
	l.noDirectSince[group] = l.Now()
}
