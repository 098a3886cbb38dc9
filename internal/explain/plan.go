package explain

import (
	"fmt"
	"slices"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/terminal"
)

// Plan is what davit would do now, and the change in cost.
type Plan struct {
	// Assumed lists the manifests added and the nodes taken away.
	Assumed  []string `json:"assumed,omitempty"`
	Launches []Launch `json:"launches"`
	// Seated counts the pending pods that have room without a launch, by group and zone.
	Seated   []Seats       `json:"seated"`
	Unplaced []PendingPods `json:"unplaced"`
	Removals []Node        `json:"removals"`
	// Later holds the nodes that go when their timers run out.
	Later []Node `json:"later"`

	// These are in dollars an hour: the present bill, that after the launches and removals, and that after Later too.
	Before    float64 `json:"dollarsPerHourBefore"`
	After     float64 `json:"dollarsPerHourAfter"`
	Settled   float64 `json:"dollarsPerHourSettled"`
	Forgone   float64 `json:"dollarsPerHourForgone,omitempty"`
	Estimated bool    `json:"estimated"`
}

// Launch is new nodes of one group and zone.
type Launch struct {
	Group   model.GroupName    `json:"group"`
	Zone    model.Zone         `json:"zone"`
	Type    model.InstanceType `json:"type"`
	Nodes   int                `json:"nodes"`
	Surplus int                `json:"surplus,omitempty"`
	Pods    int                `json:"pods"`
	Dollars float64            `json:"dollarsPerHour"`
	Reason  model.Reason       `json:"reason"`
}

// Seats is a number of pods on the existing nodes of one group and zone. The group is empty for unmanaged nodes.
type Seats struct {
	Group model.GroupName `json:"group"`
	Zone  model.Zone      `json:"zone"`
	Pods  int             `json:"pods"`
}

// PlanOf describes a plan. Present is the cluster before any assumption.
func PlanOf(present, snap *model.Snapshot, plan *model.Plan, assumed []string) *Plan {
	v := &Plan{
		Assumed: assumed, Launches: []Launch{}, Seated: seatsOf(snap, plan), Unplaced: pendingOf(snap, &model.Plan{Waits: plan.Waits}),
		Removals: []Node{}, Later: []Node{}, Forgone: plan.Forgone.Dollars(),
	}
	for _, node := range present.Nodes {
		v.Before += node.Price.Dollars()
	}
	for _, launch := range plan.Launches {
		v.addLaunch(launch)
	}
	unneeded := map[model.NodeName]bool{}
	for _, name := range plan.Unneeded {
		unneeded[name] = true
	}
	var later float64
	for _, node := range NodesOf(snap, plan) {
		v.Estimated = v.Estimated || node.Cost.Estimated
		if node.Goes {
			v.Removals = append(v.Removals, node)
			continue
		}
		if v.After += node.Cost.Total; unneeded[node.Name] || retires(plan, node.Name) {
			v.Later, later = append(v.Later, node), later+node.Cost.Total
		}
	}
	v.Settled = v.After - later
	return v
}

func retires(plan *model.Plan, name model.NodeName) bool {
	return slices.ContainsFunc(plan.Retirements, func(r model.Replacement) bool { return slices.Contains(r.Nodes, name) })
}

func (v *Plan) addLaunch(launch model.Launch) {
	for _, node := range launch.Nodes {
		o := node.Offering
		i := slices.IndexFunc(v.Launches, func(l Launch) bool { return l.Group == o.Group && l.Zone == o.Zone })
		if i < 0 {
			i, v.Launches = len(v.Launches), append(v.Launches, Launch{Group: o.Group, Zone: o.Zone, Type: o.Type, Reason: launch.Reason})
		}
		l := &v.Launches[i]
		l.Nodes, l.Pods, l.Dollars = l.Nodes+1, l.Pods+len(node.Pods), l.Dollars+o.Price.Dollars()
		if node.Surplus {
			l.Surplus++
		}
		v.After, v.Estimated = v.After+o.Price.Dollars(), v.Estimated || o.Estimated
	}
}

func seatsOf(snap *model.Snapshot, plan *model.Plan) []Seats {
	seats := []Seats{}
	for _, seat := range plan.Placements {
		node := snap.Node(seat.Node)
		if node == nil || seat.Pod.Node != "" {
			continue
		}
		i := slices.IndexFunc(seats, func(s Seats) bool { return s.Group == node.Group && s.Zone == node.Zone })
		if i < 0 {
			i, seats = len(seats), append(seats, Seats{Group: node.Group, Zone: node.Zone})
		}
		seats[i].Pods++
	}
	return seats
}

// Print writes the plan for people.
func (v *Plan) Print(p *terminal.Printer) {
	printList(p, "Assuming", v.Assumed)
	printSome(p, "Fits on nodes that are there or coming", v.Seated, func(s Seats) {
		if s.Group == "" {
			s.Group = "unmanaged nodes"
		}
		p.Line("  %s on %s in %s", model.Count(s.Pods, "pod"), s.Group, s.Zone)
	})
	if len(v.Launches) > 0 {
		p.Heading("Launch")
		var rows [][]any
		for _, l := range v.Launches {
			why := l.Reason.Text
			if l.Surplus > 0 {
				why = fmt.Sprintf("%d only to reach a zone or keep the zones even", l.Surplus)
			}
			rows = append(rows, []any{l.Group, l.Zone, l.Type, l.Nodes, l.Pods, fmt.Sprintf("+%.3f", l.Dollars), why})
		}
		p.Table("GROUP,ZONE,TYPE,NODES,PODS,$/H,WHY", rows)
	}
	printPending(p, "Does not fit", v.Unplaced)
	printNode := func(n Node) {
		p.Line("  %s (%s, %s, -$%.3f/h)", n.Name, n.Group, n.Zone, n.Cost.Total)
		if len(n.Reasons) > 0 {
			p.Reason(4, n.Reasons[0])
		}
	}
	printSome(p, "Remove now", v.Removals, printNode)
	printSome(p, "Remove later", v.Later, printNode)
	p.Heading("Cost%s", estimate(v.Estimated))
	if len(v.Launches)+len(v.Removals) == 0 {
		p.Line("  no node to launch or remove now")
	}
	p.Line("  $%.2f/h now, $%.2f/h after this plan (%+.2f)", v.Before, v.After, v.After-v.Before)
	if len(v.Later) > 0 {
		p.Line("  $%.2f/h once the later removals are done", v.Settled)
	}
	if v.Forgone > 0 {
		p.Line("  --replace-with-cheaper would save $%.2f/h", v.Forgone)
	}
}
