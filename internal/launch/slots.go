package launch

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/assemble"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
)

const (
	// settleTime is how long the scheduler gets to use a new node before the launch is judged.
	settleTime = 90 * time.Second
	// listingTime is how long a launched instance may be missing from its group's reads.
	listingTime = 2 * time.Minute
)

// Follow moves each slot on by what the snapshot shows, and returns when one next needs a look.
func (l *Launcher) Follow(snap *model.Snapshot) (next time.Time) {
	nodes := slotNodes(snap)
	for _, slot := range slices.Clone(l.State.Slots) {
		due := l.follow(snap, slot, nodes[slot])
		if due.IsZero() {
			l.State.Slots = slices.DeleteFunc(l.State.Slots, func(s *model.Slot) bool { return s == slot })
			l.Outdated = true
		} else if due.After(snap.At) {
			next = task.Earliest(next, due)
		}
	}
	l.forget(snap)
	for _, b := range l.State.Backoffs {
		if b.Until.After(snap.At) {
			next = task.Earliest(next, b.Until)
		}
	}
	return next
}

// follow returns the slot's deadline, or zero to close it.
func (l *Launcher) follow(snap *model.Snapshot, slot *model.Slot, node *model.Node) time.Time {
	g, deadline := l.Inventory.Group(slot.Group), slot.Opened.Add(l.Settings.Health.ProvisionTime)
	instance, listed := l.Member(slot.Group, slot.Instance)
	switch {
	case l.sending[slot.Group] > 0 && slot.Instance == "":
		return deadline
	case g == nil || l.State.Endings[slot.Instance] != nil:
		return time.Time{}
	case !slot.Usable.IsZero():
		if end := slot.Usable.Add(settleTime); snap.At.Before(end) && node != nil && (node.Phase == model.PhaseReady || node.Phase == model.PhaseStarting) {
			return end
		}
		if node != nil && node.Phase == model.PhaseReady {
			l.noteUnused(snap, slot, node)
		}
		return time.Time{}
	case node != nil && node.Phase == model.PhaseReady:
		slot.Usable = snap.At
		l.State.Backoffs = slices.DeleteFunc(l.State.Backoffs, func(b *model.Backoff) bool {
			return b.Scope == (model.Scope{Group: slot.Group}) && !b.Until.After(snap.At)
		})
		return snap.At.Add(settleTime)
	case slot.Instance != "" && ((listed && !instance.Live()) || (!listed && g.ReadAt.Sub(slot.Opened) > listingTime)):
		l.lost(slot, model.LaunchFailed, passingBackoff, CodeInstanceLost.Because("AWS ended %s of %s before it was usable", slot.Instance, slot.Group).
			Fix("check the group's activity history and launch hooks"))
		return time.Time{}
	case snap.At.Before(deadline):
		return deadline
	case node != nil && node.Ready:
		l.noteUnused(snap, slot, node)
		l.lost(slot, model.LaunchTimedOut, l.Settings.ScaleUp.InitialBackoff, CodeNeverUsable.Because(
			"node %s of %s is Ready, but after %s it still has a taint or lacks a resource that its pods depend on", node.Name, slot.Group,
			l.Settings.Health.ProvisionTime).Fix("check the DaemonSet that should lift the taint or offer the resource; declare a lasting taint in a template tag"))
	case slot.Instance != "":
		l.lost(slot, model.LaunchTimedOut, l.Settings.ScaleUp.InitialBackoff, CodeNeverJoined.Because(
			"an instance of %s from template %s was not a usable node within %s", slot.Group,
			cmp.Or(instance.Template, g.Template.ID), l.Settings.Health.ProvisionTime).Fix("check that version's user data, image and node role"))
	default:
		l.State.Group(slot.Group).Unfilled += slot.Weight
		l.lost(slot, model.LaunchTimedOut, l.Settings.ScaleUp.InitialBackoff, CodeLaunchFailed.Because(
			"%s launched nothing within %s", slot.Group, l.Settings.Health.ProvisionTime).Fix("check the group's activity history"))
	}
	return time.Time{}
}

func (l *Launcher) lost(slot *model.Slot, kind model.EventKind, backoff time.Duration, reason model.Reason) {
	l.backOff(model.Scope{Group: slot.Group}, "", reason, backoff)
	l.reportFailure(kind, slot.Group, slot.Zone, []*model.Slot{slot}, reason)
	l.Urgent = true
}

// forget drops the records that nothing refers to any more.
func (l *Launcher) forget(snap *model.Snapshot) {
	l.State.Backoffs = slices.DeleteFunc(l.State.Backoffs, func(b *model.Backoff) bool {
		if g := l.Inventory.Group(b.Scope.Group); g != nil && b.Template != "" && !g.Unread && g.Template.ID != b.Template {
			l.Outdated = true
			return true
		}
		return !b.Until.After(snap.At) && snap.At.Sub(b.Failed) > l.Settings.ScaleUp.BackoffReset
	})
	l.State.Fruitless = slices.DeleteFunc(l.State.Fruitless, func(f model.Fruitless) bool {
		return !slices.ContainsFunc(snap.Cluster.Pending, func(p *model.Pod) bool { return p.Class.Key == f.Class })
	})
	maps.DeleteFunc(l.State.Surplus, func(_ model.InstanceID, since time.Time) bool {
		return snap.At.Sub(since) > l.Settings.Health.ProvisionTime+time.Hour
	})
	for _, node := range snap.Nodes {
		if node.Surplus && node.HostsWorkload() {
			delete(l.State.Surplus, node.Instance)
		}
	}
	maps.DeleteFunc(l.known, func(name model.GroupName, _ map[model.InstanceID]bool) bool { return l.Inventory.Group(name) == nil })
}

// slotNodes finds each slot's node, registered or not.
func slotNodes(snap *model.Snapshot) map[*model.Slot]*model.Node {
	if len(snap.State.Slots) == 0 {
		return nil
	}
	byInstance := make(map[model.InstanceID]*model.Node, len(snap.Nodes))
	for _, node := range snap.Nodes {
		if node.Instance != "" {
			byInstance[node.Instance] = node
		}
	}
	nodes := make(map[*model.Slot]*model.Node, len(snap.State.Slots))
	for _, slot := range snap.State.Slots {
		if nodes[slot] = byInstance[slot.Instance]; nodes[slot] == nil {
			nodes[slot] = snap.Node(assemble.SlotNode(slot))
		}
	}
	return nodes
}
