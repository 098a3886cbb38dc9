package publish

import (
	"cmp"
	"slices"

	"github.com/davit-autoscaler/davit/internal/assemble"
	"github.com/davit-autoscaler/davit/internal/controller"
	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
)

// nodeCounts is Cluster Autoscaler's count of nodes by state, as its status has it.
type nodeCounts struct {
	Registered struct {
		Total        int `json:"total"`
		Ready        int `json:"ready"`
		NotStarted   int `json:"notStarted"`
		Suspended    int `json:"suspended"`
		BeingDeleted int `json:"beingDeleted,omitempty"`
		Unready      struct {
			Total           int `json:"total"`
			ResourceUnready int `json:"resourceUnready"`
		} `json:"unready"`
	} `json:"registered"`
	Unregistered     int `json:"unregistered"`
	LongUnregistered int `json:"longUnregistered"`
}

// tally is the nodes of a group, or of the cluster.
type tally struct {
	nodeCounts
	candidates, coming int
}

// census is what the status and the metrics both count.
type census struct {
	all    tally
	groups map[model.GroupName]*tally
	// managed lists the groups that are ours.
	managed []*model.Group
	healthy bool
	limits  model.HealthSettings
}

func countNodes(snap *model.Snapshot, s *model.Settings) *census {
	c := &census{groups: map[model.GroupName]*tally{}, limits: s.Health, healthy: Unhealthy(snap) == nil}
	for _, g := range snap.Groups {
		if g.Ownership.Ours {
			c.managed, c.groups[g.Name] = append(c.managed, g), &tally{}
		}
	}
	for _, node := range snap.Nodes {
		c.all.add(node)
		if group := c.groups[node.Group]; group != nil {
			group.add(node)
		}
	}
	return c
}

func (t *tally) add(node *model.Node) {
	if node.Registered() {
		t.Registered.Total++
	}
	if !node.UnneededSince.IsZero() && node.Phase != model.PhaseLeaving {
		t.candidates++
	}
	switch node.Phase {
	case model.PhaseComing:
		t.coming++
		if node.Instance != "" {
			t.Unregistered++
		}
	case model.PhaseUnjoined:
		t.LongUnregistered++
	case model.PhaseStarting:
		t.coming++
		t.Registered.NotStarted++
	case model.PhaseReady:
		t.Registered.Ready++
	case model.PhaseLeaving:
		t.Registered.BeingDeleted++
	case model.PhaseUnready:
		t.Registered.Unready.Total++
		if node.Ready {
			t.Registered.Unready.ResourceUnready++
		}
	}
}

func (c *census) groupHealthy(name model.GroupName) bool {
	t := c.groups[name]
	missing := t.Registered.Unready.Total + t.LongUnregistered
	return missing <= c.limits.OKUnready || float64(missing)*100 <= c.limits.MaxUnreadyPercent*float64(t.Registered.Total+t.LongUnregistered)
}

// backoffOf is a back-off in force in one of the group's zones; nil if there is none.
func backoffOf(snap *model.Snapshot, g *model.Group) *model.Backoff {
	for _, b := range snap.State.Backoffs {
		if b.Until.After(snap.At) && slices.ContainsFunc(g.Facts.Zones, func(zone model.Zone) bool { return b.Scope.Covers(g.Facts, zone) }) {
			return b
		}
	}
	return nil
}

// Unable says why davit cannot scale at all; nil if it can. A cluster with no managed group is never healthy.
func Unable(snap *model.Snapshot) *model.Reason {
	for _, f := range snap.Findings {
		if f.Code == assemble.CodeNoManagedGroup || f.Code == controller.CodeGroupsUnreadable || f.Code == ledger.CodeStateUnavailable {
			return &f.Reason
		}
	}
	return nil
}

// Unhealthy is Unable, or an outage of the nodes.
func Unhealthy(snap *model.Snapshot) *model.Reason { return cmp.Or(Unable(snap), snap.Outage) }
