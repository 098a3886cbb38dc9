package controller

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// CodeReplacementLate is given when a retiring node's pods have found no ready room in time.
const CodeReplacementLate model.Code = "ReplacementLate"

// replacementHold is how long a node is left alone after its replacement failed.
const replacementHold = time.Hour

// keepTimers starts the clock of each newly unneeded node, and stops that of each node that is needed again.
func (c *Controller) keepTimers(p *model.Plan) {
	if !p.Shrunk {
		return
	}
	unneeded := make(map[model.NodeName]time.Time, len(p.Unneeded))
	for _, name := range p.Unneeded {
		since, running := c.State.Unneeded[name]
		if !running {
			since, c.cadence.owed = c.Snapshot.At, true
		}
		unneeded[name] = since
	}
	c.State.Unneeded = unneeded
	maps.DeleteFunc(c.State.Held, func(_ model.NodeName, until time.Time) bool { return !until.After(c.Now()) })
	c.forgetNotices()
	if !c.Settings.DryRun {
		c.syncSoftTaints(p)
	}
}

// keepRetirements records the plan's retirements, and drops those that are aborted, late or done.
func (c *Controller) keepRetirements(p *model.Plan) {
	for _, abort := range p.Aborts {
		c.dropRetirement(abort.Node, abort.Reason, c.Settings.ScaleDown.RecheckTimeout)
	}
	for _, name := range slices.Sorted(maps.Keys(c.State.Retirements)) {
		deadline := c.State.Retirements[name].Since.Add(c.Settings.Health.ProvisionTime)
		switch node := c.Snapshot.Node(name); {
		case node == nil || c.State.Endings[node.Instance] != nil:
			delete(c.State.Retirements, name)
		case c.Now().After(deadline):
			c.dropRetirement(name, CodeReplacementLate.Because("its pods had no ready room within %s", c.Settings.Health.ProvisionTime), replacementHold)
		}
	}
	for _, replacement := range p.Retirements {
		c.State.Baseline = cmp.Or(replacement.Baseline, c.State.Baseline)
		for _, name := range replacement.Nodes {
			if node := c.Snapshot.Node(name); node != nil && c.State.Retirements[name] == nil {
				c.State.Retirements[name] = &model.Retirement{Cause: replacement.Cause, Since: c.Now()}
				c.Report(model.Event{Kind: model.RetirementStarted, Reason: replacement.Reason, Group: node.Group, Node: node, Cause: replacement.Cause})
			}
		}
	}
}

// dropRetirements stops, at the first failed launch, the replacements that only save money or renew a node.
func (c *Controller) dropRetirements(why model.Reason) {
	for _, name := range slices.Sorted(maps.Keys(c.State.Retirements)) {
		if c.State.Retirements[name].Cause != model.CauseAtRisk {
			c.dropRetirement(name, why, replacementHold)
		}
	}
}

func (c *Controller) dropRetirement(name model.NodeName, why model.Reason, hold time.Duration) {
	retirement, node := c.State.Retirements[name], c.Snapshot.Node(name)
	if retirement == nil || node == nil || c.drainer.Draining(name) {
		return
	}
	delete(c.State.Retirements, name)
	if baseline := c.State.Baseline; retirement.Cause == model.CauseCheaper && baseline != nil && !c.State.Group(node.Group).LastDelete.After(baseline.At) {
		c.State.Baseline = nil // nothing was replaced, so the bill proves nothing
	}
	c.State.Held[name] = c.Now().Add(hold)
	c.Report(model.Event{Kind: model.RetirementDropped, Reason: why, Group: node.Group, Node: node, Cause: retirement.Cause})
}
