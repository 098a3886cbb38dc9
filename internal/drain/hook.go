package drain

import (
	"context"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
	"github.com/davit-autoscaler/davit/internal/task"
)

const (
	// heartbeatGap lets a few heartbeats fail within the hook's timeout.
	heartbeatGap = 20 * time.Second
	// blockedHold is how long davit keeps AWS from ending an instance whose pods may not be evicted, as EKS does, and
	// maxHold how long while evicted pods are still stopping. AWS itself allows a hundred times the hook's timeout.
	blockedHold, maxHold = 15 * time.Minute, 3 * time.Hour
	// releaseGap spaces the completions for an instance that stays held, as by someone else's hook.
	releaseGap = 5 * time.Minute
)

// hooked reports whether the group has davit's own hook.
func (d *Drainer) hooked(g *model.GroupFacts) bool {
	return g != nil && (slices.Contains(g.TerminationHooks, model.HookName) || d.State.Group(g.Name).Hooked)
}

// heartbeat keeps davit's hook from timing out for as long as the drain runs.
func (d *drain) heartbeat(f *task.Flow) {
	group, id := d.node.Group, d.node.Instance
	for {
		f.Until(time.Time{}, func() bool { return d.over || d.Cause == model.CauseEndedByAWS })
		if d.over || d.overheld() {
			return
		}
		if d.hooked(d.Inventory.Group(group)) && !d.State.Denied(model.ActionHeartbeat, group) {
			// A lost heartbeat is made good by the next one.
			_ = d.Write(f, group, func(ctx context.Context, proof owner.Proof) error { return d.Cloud.Heartbeat(ctx, proof, id) })
		}
		f.Until(d.Now().Add(heartbeatGap), func() bool { return d.over })
	}
}

// overheld reports whether a doomed node has been kept as long as davit will keep one.
func (d *drain) overheld() bool {
	held := d.Now().Sub(d.started)
	return !d.Cause.Voluntary() && (held > maxHold || (held > blockedHold && !d.stopping(d.current().Pods)))
}

// Release completes davit's hook for each held instance that has nothing left to drain.
func (d *Drainer) Release(snap *model.Snapshot) {
	for _, g := range d.Inventory.Groups {
		if snap.Cluster.Stale || !d.Ours(g.Name) || !d.hooked(g) || d.State.Denied(model.ActionCompleteHook, g.Name) {
			continue
		}
		for _, instance := range g.Instances {
			id := instance.ID
			if instance.Lifecycle != "Terminating:Wait" || d.Now().Sub(d.released[id]) < releaseGap || !d.drained(snap, id) {
				continue
			}
			d.released[id] = d.Now()
			d.Flows.Start(func(f *task.Flow) {
				// If this fails, the hook times out and continues by itself.
				_ = d.Write(f, g.Name, func(ctx context.Context, proof owner.Proof) error { return d.Cloud.CompleteHook(ctx, proof, id) })
			})
		}
	}
}

func (d *Drainer) drained(snap *model.Snapshot, id model.InstanceID) bool {
	return d.finished[id] || !slices.ContainsFunc(snap.Cluster.Nodes, func(n *model.Node) bool {
		return n.Instance == id && (d.State.Endings[id] == nil || d.Draining(n.Name))
	})
}
