// Package explain turns a snapshot and its plan into answers for people. Each answer is plain data, which text, JSON,
// YAML and the status page all show.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/terminal"
)

// Status is the cluster at a glance.
type Status struct {
	At        time.Time       `json:"at"`
	Cluster   string          `json:"cluster"`
	Account   string          `json:"account"`
	Region    string          `json:"region"`
	Cost      Cost            `json:"cost"`
	Unmanaged int             `json:"unmanagedNodes"`
	Groups    []GroupSummary  `json:"groups"`
	Pending   []PendingPods   `json:"pending"`
	InFlight  []string        `json:"inFlight"`
	Pauses    []model.Pause   `json:"pauses,omitempty"`
	Findings  []model.Finding `json:"findings"`
}

// Cost is in dollars an hour.
type Cost struct {
	Total float64 `json:"dollarsPerHour"`
	Idle  float64 `json:"idleDollarsPerHour"`
	// Estimated is set if any price comes from the built-in rate model.
	Estimated bool `json:"estimated"`
}

func (c Cost) String() string {
	return fmt.Sprintf("$%.2f/h%s, of which $%.2f/h is idle", c.Total, estimate(c.Estimated), c.Idle)
}

func estimate(estimated bool) string {
	if estimated {
		return " (estimated)"
	}
	return ""
}

// GroupSummary is one group's size and cost.
type GroupSummary struct {
	Name    model.GroupName    `json:"name"`
	Managed bool               `json:"managed"`
	Type    model.InstanceType `json:"type,omitempty"`
	Size    int                `json:"size"`
	Min     int                `json:"min"`
	Max     int                `json:"max"`
	Zones   model.ZoneCounts   `json:"zones"`
	Cost    Cost               `json:"cost"`
}

// PendingPods is pods that share one fate.
type PendingPods struct {
	Count int `json:"count"`
	// Example is the first of them, as namespace/name.
	Example string       `json:"example"`
	Reason  model.Reason `json:"reason"`
}

// The fates of a pending pod that the planner has no complaint about.
const (
	CodeFits      model.Code = "Fits"
	CodeComing    model.Code = "NodeComing"
	CodeLaunching model.Code = "Launching"
)

// StatusOf summarises a snapshot and its plan.
func StatusOf(snap *model.Snapshot, plan *model.Plan) *Status {
	s := &Status{
		At: snap.At, Cluster: snap.ClusterName, Account: snap.Inventory.Account, Region: snap.Inventory.Region,
		Groups: summarise(snap), Pending: pendingOf(snap, plan), InFlight: inFlight(snap, ""), Findings: findingsOf(snap, plan),
	}
	for _, g := range s.Groups {
		s.Cost = Cost{s.Cost.Total + g.Cost.Total, s.Cost.Idle + g.Cost.Idle, s.Cost.Estimated || g.Cost.Estimated}
	}
	for _, node := range snap.Nodes {
		if node.Group == "" {
			s.Unmanaged++
		}
	}
	for _, pause := range snap.Cluster.Pauses {
		if pause.Until.IsZero() || pause.Until.After(snap.At) {
			s.Pauses = append(s.Pauses, pause)
		}
	}
	return s
}

func summarise(snap *model.Snapshot) []GroupSummary {
	total, idle := map[model.GroupName]model.Price{}, map[model.GroupName]model.Price{}
	for _, node := range snap.Nodes {
		total[node.Group] += node.Price
		idle[node.Group] += node.IdleCost()
	}
	groups := make([]GroupSummary, len(snap.Groups))
	for i, g := range snap.Groups {
		groups[i] = GroupSummary{
			Name: g.Name, Managed: g.Ownership.Ours, Size: g.Size, Min: g.Min, Max: g.Max, Zones: g.Zones,
			Cost: Cost{Total: total[g.Name].Dollars(), Idle: idle[g.Name].Dollars()},
		}
		if len(g.Offerings) > 0 {
			groups[i].Type, groups[i].Cost.Estimated = g.Offerings[0].Type, g.Offerings[0].Estimated
		}
	}
	return groups
}

func findingsOf(snap *model.Snapshot, plan *model.Plan) []model.Finding {
	findings := append(append([]model.Finding{}, snap.Findings...), plan.Findings...)
	order := []model.Severity{model.Fault, model.Warning, model.Info}
	slices.SortStableFunc(findings, func(a, b model.Finding) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	})
	return findings
}

func pendingOf(snap *model.Snapshot, plan *model.Plan) []PendingPods {
	all, index := []PendingPods{}, map[model.Reason]int{}
	add := func(reason model.Reason, pods ...*model.Pod) {
		for _, pod := range pods {
			if pod.Node != "" || pod.Role != model.RoleWorkload {
				continue
			}
			if _, known := index[reason]; !known {
				index[reason], all = len(all), append(all, PendingPods{Example: pod.Ref(), Reason: reason})
			}
			all[index[reason]].Count++
		}
	}
	for _, wait := range plan.Waits {
		add(wait.Reason, wait.Pods...)
	}
	for _, launch := range plan.Launches {
		reason := CodeLaunching.Because("needs a new node in %s", launch.Group)
		for _, node := range launch.Nodes {
			add(reason, node.Pods...)
		}
	}
	fits, coming := CodeFits.Because("fits on a ready node"), CodeComing.Because("has room on a node that is starting")
	for _, seat := range plan.Placements {
		if node := snap.Node(seat.Node); node != nil && node.Phase == model.PhaseReady {
			add(fits, seat.Pod)
		} else {
			add(coming, seat.Pod)
		}
	}
	return all
}

// inFlight lists the launches, drains and replacements under way in one group, or in all.
func inFlight(snap *model.Snapshot, group model.GroupName) []string {
	actions := []string{}
	for _, node := range snap.Nodes {
		if node.Group == "" || (group != "" && node.Group != group) {
			continue
		}
		where := fmt.Sprintf("%s (%s, %s)", cmp.Or(string(node.Name), string(node.Instance)), node.Group, node.Zone)
		switch {
		case node.Phase == model.PhaseComing || node.Phase == model.PhaseStarting:
			actions = append(actions, fmt.Sprintf("%s %s for %s", node.Phase, where, age(snap.At, node.Created)))
		case node.Drain != nil:
			actions = append(actions, fmt.Sprintf("draining %s for %s: %s", where, age(snap.At, node.Drain.Started), node.Drain.Cause))
		case node.Phase == model.PhaseLeaving:
			actions = append(actions, "ending "+where)
		case node.Retiring != nil:
			actions = append(actions, fmt.Sprintf("replacing %s for %s: %s", where, age(snap.At, node.Retiring.Since), node.Retiring.Cause))
		}
	}
	return actions
}

func age(later, earlier time.Time) time.Duration {
	return max(later.Sub(earlier), 0).Round(time.Second)
}

// Print writes the status for people.
func (s *Status) Print(p *terminal.Printer) {
	p.Heading("Cluster %s in %s, account %s", cmp.Or(s.Cluster, "(unnamed)"), s.Region, cmp.Or(s.Account, "(unknown)"))
	p.Line("  managed nodes cost %s", s.Cost)
	if s.Unmanaged > 0 {
		p.Line("  %s not managed by davit", model.Count(s.Unmanaged, "node"))
	}
	for _, pause := range s.Pauses {
		p.Line("  PAUSED: %s", describePause(pause, s.At))
	}
	p.Heading("Groups")
	var rows [][]any
	for _, g := range s.Groups {
		row := []any{g.Name, g.Type, g.Size, g.Min, g.Max, zoneList(g.Zones), fmt.Sprintf("%.2f", g.Cost.Total), fmt.Sprintf("%.2f", g.Cost.Idle)}
		if !g.Managed {
			row[1], row[6], row[7] = "(left alone)", "-", "-"
		}
		rows = append(rows, row)
	}
	p.Table("NAME,TYPE,SIZE,MIN,MAX,BY ZONE,$/H,IDLE $/H", rows)
	printPending(p, "Pending pods", s.Pending)
	printList(p, "In flight", s.InFlight)
	printFindings(p, s.Findings)
}

func describePause(pause model.Pause, now time.Time) string {
	text := "scale-down"
	if pause.All {
		text = "all scaling"
	}
	if pause.Group != "" {
		text += " of " + string(pause.Group)
	}
	if pause.Until.IsZero() {
		return text + ", until `davit resume`"
	}
	return fmt.Sprintf("%s, for another %s", text, age(pause.Until, now))
}

func zoneList(zones model.ZoneCounts) string {
	var parts []string
	for _, zone := range zones.Sorted() {
		parts = append(parts, fmt.Sprintf("%s=%d", zone, zones[zone]))
	}
	return strings.Join(parts, " ")
}
