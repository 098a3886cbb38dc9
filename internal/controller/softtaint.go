package controller

import (
	"context"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
)

// softTaints steers the scheduler away from nodes that are going to leave, so that no pod is moved twice.
type softTaints struct {
	writing bool
	// due holds the nodes that wait their turn to be retired.
	due map[model.NodeName]bool
	// failed is when a write last failed. Drains do not wait for a taint that cannot be written.
	failed time.Time
}

// softTaintRetry is the pause after a failed write.
const softTaintRetry = 30 * time.Second

// softTaintDue is the value that the node's soft taint needs, zero for none, and whether it needs a write.
func (c *Controller) softTaintDue(node *model.Node) (since time.Time, due bool) {
	if node.Group == "" || !node.Registered() || node.Phase == model.PhaseLeaving || c.drainer.Draining(node.Name) {
		return since, false
	}
	if c.Settings.ScaleDown.MaxSoftTaints > 0 {
		since = c.State.Unneeded[node.Name]
		if retirement := c.State.Retirements[node.Name]; retirement != nil {
			since = retirement.Since
		} else if since.IsZero() && c.softTaints.due[node.Name] {
			since = c.Now()
		}
	}
	now := model.FindNode(c.Store.Cluster().Nodes, node.Name)
	return since, now != nil && now.HasTaint(model.TaintDeletionCandidate) == since.IsZero()
}

func (c *Controller) syncSoftTaints(p *model.Plan) {
	c.softTaints.due = map[model.NodeName]bool{}
	for _, name := range p.Due {
		c.softTaints.due[name] = true
	}
	if c.softTaints.writing || c.Now().Sub(c.softTaints.failed) < softTaintRetry {
		return
	}
	due := slices.DeleteFunc(slices.Clone(c.Snapshot.Nodes), func(n *model.Node) bool {
		_, due := c.softTaintDue(n)
		return !due
	})
	if limit := c.Settings.ScaleDown.MaxSoftTaints; limit > 0 && len(due) > limit {
		due = due[:limit]
	}
	if len(due) == 0 {
		return
	}
	c.softTaints.writing = true
	c.Flows.Start(func(f *task.Flow) {
		for _, node := range due {
			since, still := c.softTaintDue(node)
			if still && f.Call(func(ctx context.Context) error { return c.Kube.SoftTaint(ctx, node.Name, since) }) != nil {
				c.softTaints.failed = c.Now()
			}
		}
		c.softTaints.writing, c.Outdated = false, true
	})
}

// startRemovals holds back the drains that move pods until every node that will follow them is soft-tainted.
func (c *Controller) startRemovals(p *model.Plan) {
	steered := len(p.Removals) == 0 || c.Settings.ScaleDown.MaxSoftTaints == 0 || c.Now().Sub(c.softTaints.failed) < 2*softTaintRetry ||
		!slices.ContainsFunc(p.Unneeded, func(name model.NodeName) bool {
			node := c.Snapshot.Node(name)
			return node != nil && node.Phase == model.PhaseReady && !node.HasTaint(model.TaintDeletionCandidate) &&
				!slices.ContainsFunc(p.Removals, func(r model.Removal) bool { return r.Node == name })
		})
	removals := p.Removals
	if !steered && slices.ContainsFunc(removals, func(r model.Removal) bool { return r.Cause == model.CauseUnderused }) {
		// The removals were planned together, for balance too, so none goes ahead alone.
		removals, c.cadence.owed = nil, true
	}
	c.drainer.Start(removals, p.Aborts)
}
