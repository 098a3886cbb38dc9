package owner

import (
	"slices"
	"strings"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Warm reports whether the instance is in the group's warm pool.
func Warm(g *model.GroupFacts, i model.Instance) bool {
	return strings.HasPrefix(i.Lifecycle, "Warmed") || !i.Live() && slices.Contains(g.WarmInstances, i.ID)
}

// AbsentSince is the earliest time at which the instance is known to have been without a Node.
func AbsentSince(i model.Instance, a model.Absence) time.Time {
	// An instance that davit saw arrive may come from a warm pool, with the launch time of its first boot.
	if !a.WasNode && !a.Witnessed && !a.Launched && !i.Launched.IsZero() && i.Launched.Before(a.Since) {
		return i.Launched
	}
	return a.Since
}

func nodeInstances(cluster *model.Cluster) map[model.InstanceID]bool {
	nodes := make(map[model.InstanceID]bool, len(cluster.Nodes))
	for _, n := range cluster.Nodes {
		if n.Kind == model.KindEC2 && n.Instance != "" {
			nodes[n.Instance] = true
		}
	}
	return nodes
}

// findAbsences brings the remembered absences up to date with this instant.
func (c *hearing) findAbsences() map[model.InstanceID]model.Absence {
	launched := make(map[model.InstanceID]bool, len(c.state.Slots))
	for _, slot := range c.state.Slots {
		if slot.Instance != "" && !slot.Foreign {
			launched[slot.Instance] = true
		}
	}
	absences := map[model.InstanceID]model.Absence{}
	for _, g := range c.groups {
		arn, watched := c.state.Sighted.Groups[g.Name]
		for _, i := range g.Instances {
			if c.nodes[i.ID] || Warm(g, i) {
				continue
			}
			absence := model.Absence{Since: c.now, WasNode: c.state.Sighted.Nodes[i.ID], Witnessed: watched && arn == g.ARN}
			if known := c.state.Absent[i.ID]; known != nil {
				absence = *known
			}
			absence.Launched = absence.Launched || launched[i.ID]
			absences[i.ID] = absence
		}
	}
	return absences
}

// Remember records in sources.State what later judgements need: which groups and template versions have had Nodes
// here, which instances have none, and the cluster's name. It forgets the proof of a group that has been made anew.
func Remember(sources *model.Sources, s *model.Settings, now time.Time) {
	c := newHearing(sources, s, now)
	state := c.state
	if c.identity.fromNodes {
		state.ClusterName = c.identity.name
	}
	arns := make(map[model.GroupName]string, len(c.groups))
	for _, g := range c.groups {
		arns[g.Name] = g.ARN
		if own := recentTemplates(g, c.ownTemplates(g)); len(own) > 0 || state.Groups[g.Name] != nil {
			state.Group(g.Name).OwnTemplates = own
		}
		if c.hasNode(g) {
			joined := c.joinedTemplates(g)
			remembered := state.Group(g.Name)
			remembered.ProvenARN, remembered.JoinedTemplates = g.ARN, recentTemplates(g, joined)
		} else if remembered := state.Groups[g.Name]; remembered != nil && !c.provenBefore(g) {
			remembered.ProvenARN, remembered.JoinedTemplates = "", nil
		}
	}
	state.Sighted = model.Sighting{Groups: arns, Nodes: c.nodes}
	if sources.Inventory == nil {
		return
	}
	state.Absent = make(map[model.InstanceID]*model.Absence, len(c.absences))
	for id, absence := range c.absences {
		state.Absent[id] = &absence
	}
}

// recentTemplates keeps the versions that the group or one of its members still uses.
func recentTemplates(g *model.GroupFacts, joined []string) []string {
	return slices.DeleteFunc(joined, func(id string) bool {
		return id != g.Template.ID && !slices.ContainsFunc(g.Instances, func(i model.Instance) bool { return i.Template == id })
	})
}
