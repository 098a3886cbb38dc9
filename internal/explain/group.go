package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/terminal"
)

// Group says what davit knows of a group, and what holds it.
type Group struct {
	GroupSummary
	Ownership  model.Reason    `json:"ownership"`
	LaunchPath string          `json:"launchPath,omitempty"`
	Rebalance  string          `json:"azRebalance,omitempty"`
	Offerings  []Offering      `json:"offerings,omitempty"`
	Holds      []model.Reason  `json:"holds,omitempty"`
	Timers     []string        `json:"timers,omitempty"`
	InFlight   []string        `json:"inFlight,omitempty"`
	Findings   []model.Finding `json:"findings,omitempty"`
}

// Offering is what a launch in one zone gives.
type Offering struct {
	Zone        model.Zone         `json:"zone"`
	Type        model.InstanceType `json:"type"`
	Market      model.Market       `json:"market"`
	Dollars     float64            `json:"dollarsPerHour"`
	Allocatable model.Resources    `json:"allocatable"`
	Learned     bool               `json:"learned"`
}

// GroupOf explains a group, given by its own or its EKS node group's name.
func GroupOf(snap *model.Snapshot, plan *model.Plan, settings *model.Settings, name model.GroupName) (*Group, error) {
	i := slices.IndexFunc(snap.Groups, func(g *model.Group) bool { return g.Name == name || (g.Ownership.Ours && name.Names(g.Facts)) })
	if i < 0 {
		return nil, fmt.Errorf("davit has found no group %q; `davit status` lists those that it has", name)
	}
	g := snap.Groups[i]
	v := &Group{GroupSummary: summarise(snap)[i], Ownership: g.Ownership.Reason, InFlight: inFlight(snap, g.Name)}
	v.Findings = slices.DeleteFunc(findingsOf(snap, plan), func(f model.Finding) bool { return f.Subject != string(g.Name) || f.Reason == v.Ownership })
	if !g.Ownership.Ours {
		return v, nil
	}
	v.LaunchPath, v.Rebalance = "desired capacity", rebalanceOf(g)
	if g.Direct {
		v.LaunchPath = "LaunchInstances"
	}
	hold := func(reason *model.Reason) {
		if reason != nil && !slices.Contains(v.Holds, *reason) {
			v.Holds = append(v.Holds, *reason)
		}
	}
	timer := func(what string, until time.Time) {
		if until.After(snap.At) {
			v.Timers = append(v.Timers, fmt.Sprintf("%s ends in %s", what, age(until, snap.At)))
		}
	}
	hold(g.NoGrowth)
	hold(g.NoShrink)
	for _, o := range g.Offerings {
		v.Offerings = append(v.Offerings, Offering{o.Zone, o.Type, o.Market, o.Price.Dollars(), o.Node.Allocatable, o.Learned})
		hold(o.Blocked)
		timer("the back-off in "+string(o.Zone), o.BlockedUntil)
	}
	timer("the cooldown after a launch", g.LastAdd.Add(settings.ScaleDown.DelayAfterAdd))
	timer("the cooldown after a removal", g.LastDelete.Add(settings.ScaleDown.DelayAfterDelete))
	timer("the cooldown after a failed drain", g.LastFailure.Add(settings.ScaleDown.DelayAfterFailure))
	return v, nil
}

func rebalanceOf(g *model.Group) string {
	switch {
	case len(g.Zones) < 2:
		return ""
	case !g.Rebalancing:
		return "suspended"
	case g.MaySuspend:
		return "active; davit suspends it if a plan needs uneven zones"
	}
	return "active; davit keeps the zones within one of each other"
}

// Print writes the explanation for people.
func (v *Group) Print(p *terminal.Printer) {
	p.Heading("Group %s", v.Name)
	p.Line("  size %d, between %d and %d: %s", v.Size, v.Min, v.Max, zoneList(v.Zones))
	if !v.Managed {
		p.Reason(2, v.Ownership)
		return
	}
	p.Line("  managed, because %s", v.Ownership.Text)
	p.Line("  costs %s", v.Cost)
	p.Line("  launches by %s", v.LaunchPath)
	if v.Rebalance != "" {
		p.Line("  AZRebalance is %s", v.Rebalance)
	}
	var rows [][]any
	for _, o := range v.Offerings {
		a, source := o.Allocatable, "estimated"
		if o.Learned {
			source = "seen on a node"
		}
		var other []string
		for name, amount := range a.All() {
			if _, extended := a.Extended[name]; extended && amount > 0 {
				other = append(other, fmt.Sprintf("%s=%d", name, amount))
			}
		}
		slices.Sort(other)
		rows = append(rows, []any{o.Zone, o.Type, o.Market, fmt.Sprintf("%.3f", o.Dollars), fmt.Sprintf("%dm", a.MilliCPU),
			fmt.Sprintf("%dMi", a.Memory>>20), a.Pods, source, strings.Join(other, " ")})
	}
	p.Heading("A new node")
	p.Table("ZONE,TYPE,MARKET,$/H,CPU,MEMORY,PODS,SHAPE,", rows)
	printReasons(p, "What holds it", v.Holds)
	printList(p, "Timers", v.Timers)
	printList(p, "In flight", v.InFlight)
	printFindings(p, v.Findings)
}
