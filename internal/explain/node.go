package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/terminal"
)

// The states of a node that the scale-down pass does not judge.
const (
	CodeUnmanaged model.Code = "Unmanaged"
	CodeLeaving   model.Code = "Leaving"
)

// Node says why a node stays or goes.
type Node struct {
	Name     model.NodeName     `json:"name"`
	Group    model.GroupName    `json:"group,omitempty"`
	Zone     model.Zone         `json:"zone,omitempty"`
	Type     model.InstanceType `json:"type,omitempty"`
	Instance model.InstanceID   `json:"instance,omitempty"`
	Phase    model.Phase        `json:"phase"`
	Pods     int                `json:"pods"`
	// Fill is the share of its fullest resource that pods ask for.
	Fill float64 `json:"fill"`
	Cost Cost    `json:"cost"`
	// Goes is set if the node is leaving or is to be drained now.
	Goes bool `json:"goes"`
	// Reasons has every blocker with what would free the node, or the cause of its going.
	Reasons []model.Reason `json:"reasons"`
	// GoesIn is the time left if only timers hold it.
	GoesIn      string `json:"goesIn,omitempty"`
	UnneededFor string `json:"unneededFor,omitempty"`
}

// NodeOf explains a node, given by name or instance ID.
func NodeOf(snap *model.Snapshot, plan *model.Plan, name string) (*Node, error) {
	nodes := NodesOf(snap, plan)
	if i := slices.IndexFunc(nodes, func(n Node) bool { return string(n.Name) == name || string(n.Instance) == name }); i >= 0 && name != "" {
		return &nodes[i], nil
	}
	return nil, fmt.Errorf("there is no node %q; `kubectl get nodes` lists them", name)
}

// NodesOf explains every node.
func NodesOf(snap *model.Snapshot, plan *model.Plan) []Node {
	views, byName := make([]Node, len(snap.Nodes)), make(map[model.NodeName]*Node, len(snap.Nodes))
	for i, n := range snap.Nodes {
		views[i] = describeNode(snap, n)
		byName[n.Name] = &views[i]
	}
	for _, stay := range plan.Stays {
		if v := byName[stay.Node]; v != nil {
			if v.Reasons = stay.Reasons; stay.Until.After(snap.At) {
				v.GoesIn = age(stay.Until, snap.At).String()
			}
		}
	}
	for _, removal := range plan.Removals {
		if v := byName[removal.Node]; v != nil {
			v.Goes, v.Reasons = true, []model.Reason{removal.Reason}
		}
	}
	return views
}

func describeNode(snap *model.Snapshot, n *model.Node) Node {
	v := Node{
		Name: n.Name, Group: n.Group, Zone: n.Zone, Type: n.Type, Instance: n.Instance, Phase: n.Phase, Pods: len(n.Pods), Fill: n.Fill(),
		Cost: Cost{Total: n.Price.Dollars(), Idle: n.IdleCost().Dollars()}, Goes: n.Phase == model.PhaseLeaving,
	}
	if g := snap.Group(n.Group); g != nil && len(g.Offerings) > 0 {
		v.Cost.Estimated = g.Offerings[0].Estimated
	}
	if !n.UnneededSince.IsZero() {
		v.UnneededFor = age(snap.At, n.UnneededSince).String()
	}
	switch {
	case n.Drain != nil:
		v.Reasons = []model.Reason{CodeLeaving.Because("has been draining for %s: %s", age(snap.At, n.Drain.Started), n.Drain.Cause)}
	case v.Goes:
		v.Reasons = []model.Reason{CodeLeaving.Because("its instance is ending: %s", cmp.Or(n.Doom, "terminated"))}
	case n.Group == "":
		v.Reasons = []model.Reason{CodeUnmanaged.Because("this %s node is in no group that davit manages; davit counts its room and never changes it", n.Kind)}
	}
	return v
}

// Print writes the explanation for people.
func (v *Node) Print(p *terminal.Printer) {
	p.Heading("Node %s", v.Name)
	p.Line("  %s, %s, %.0f%% full", v.Phase, model.Count(v.Pods, "pod"), 100*v.Fill)
	if v.Group != "" {
		p.Line("  %s %s of %s in %s", v.Type, v.Instance, v.Group, v.Zone)
		p.Line("  costs %s", v.Cost)
	}
	if v.UnneededFor != "" {
		p.Line("  unneeded for %s", v.UnneededFor)
	}
	if v.GoesIn != "" {
		p.Line("  goes in %s if nothing changes", v.GoesIn)
	}
	if v.Goes {
		printReasons(p, "Why it goes", v.Reasons)
	} else {
		printReasons(p, "Why it stays", v.Reasons)
	}
}
