package dryrun

import (
	"cmp"
	"maps"
	"slices"

	"github.com/davit-autoscaler/davit/internal/model"
)

// instance is what is remembered of one member of a managed group.
type instance struct {
	node  model.NodeName
	group model.GroupName
	price model.Price
	// movable counts the pods that it had when its removal was first seen, or else last time.
	movable int
	leaving bool
	// unwanted is set once davit would have removed it. kept is davit's last reason not to.
	unwanted bool
	kept     string
}

// followInstances counts the instances that came and went since the last snapshot. Those of a group that has just
// been found, or lost from view, did neither.
func (c *Comparison) followInstances(snap *model.Snapshot) {
	before, knownBefore := c.instances, c.known
	c.instances, c.known = make(map[model.InstanceID]*instance, len(before)), map[model.GroupName]bool{}
	for _, group := range snap.Groups {
		c.known[group.Name] = group.Ownership.Ours
	}
	for _, node := range snap.Nodes {
		if node.Group == "" || node.Instance == "" {
			continue
		}
		known := before[node.Instance]
		delete(before, node.Instance)
		if known == nil {
			known = &instance{group: node.Group}
			if knownBefore[node.Group] {
				c.report.Actual.Launched++
				c.report.Actual.Added += node.Price.Dollars()
				c.log.Info("dry run: an instance was launched", "group", node.Group, "instance", node.Instance, "cost", "+"+node.Price.String())
			}
		}
		if known.unwanted {
			c.report.Overspent += known.price.Dollars() * snap.At.Sub(c.at).Hours()
		}
		leaving := node.Phase == model.PhaseLeaving || node.HasTaint(model.TaintToBeDeleted)
		if !leaving || !known.leaving {
			known.movable = c.movablePods(node, snap.At)
		}
		known.node, known.price, known.leaving = node.Name, cmp.Or(node.Price, known.price), leaving
		c.instances[node.Instance] = known
	}
	for _, id := range slices.Sorted(maps.Keys(before)) {
		if gone := before[id]; c.known[gone.group] {
			c.noteGone(gone)
		}
	}
}

func (c *Comparison) noteGone(gone *instance) {
	c.report.Actual.remove(gone.price, gone.movable)
	message := "dry run: a node went, as it would have with davit"
	if !gone.unwanted {
		message = "dry run: a node went that davit would have kept: " + cmp.Or(gone.kept, "it had yet to be judged")
	}
	c.log.Info(message, "group", gone.group, "node", gone.node, "evictions", gone.movable, "cost", "-"+gone.price.String())
}
