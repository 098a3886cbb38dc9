package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/terminal"
)

// Probe is what `davit doctor` has found out with its own calls. It is empty for a snapshot file.
type Probe struct {
	// AWS is whose credentials it used, and Kubernetes whose rights it checked.
	AWS, Kubernetes string
	// Answered holds the operations, such as DescribeImages, that AWS carried out. Denials holds the refused ones.
	Answered map[string]bool
	Denials  []model.Denial
	Rights   []Right
}

// Report is the answer of `davit doctor`.
type Report struct {
	Cluster    string      `json:"cluster"`
	Account    string      `json:"account"`
	Region     string      `json:"region"`
	AWS        string      `json:"awsCredentials"`
	Kubernetes string      `json:"kubernetesRightsOf"`
	Groups     []Group     `json:"groups"`
	Unmanaged  []Unmanaged `json:"unmanaged"`
	IAM        []Grant     `json:"iam"`
	RBAC       []Grant     `json:"rbac"`
	// Findings has the worst first.
	Findings []model.Finding `json:"findings"`
}

// Group is one candidate group.
type Group struct {
	Name     model.GroupName  `json:"name"`
	Managed  bool             `json:"managed"`
	Evidence model.Reason     `json:"evidence"`
	Zones    model.ZoneCounts `json:"zones"`
	Min      int              `json:"min"`
	Max      int              `json:"max"`
	// LaunchPath and Hazards are for a managed group. Hazards lists the codes of its findings.
	LaunchPath string       `json:"launchPath,omitempty"`
	Hazards    []model.Code `json:"hazards,omitempty"`
}

// Unmanaged is the nodes of one kind that davit never touches.
type Unmanaged struct {
	Kind  model.NodeKind `json:"kind"`
	Nodes []string       `json:"nodes"`
}

// Status is what is known of a grant.
type Status string

// The statuses.
const (
	Granted Status = "granted"
	Missing Status = "missing"
	// DeniedToController is a denial that the running controller has met, whatever doctor's own credentials allow.
	DeniedToController Status = "denied to the controller"
	NotChecked         Status = "not checked"
)

// Grant is one IAM action or RBAC right that the cluster calls for.
type Grant struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Without is what davit loses without it.
	Without string `json:"without"`
}

// Examine makes the report. It changes neither the snapshot nor its state.
func Examine(s *model.Snapshot, settings *model.Settings, probe Probe) *Report {
	r := &Report{
		Cluster: s.ClusterName, Account: s.Inventory.Account, Region: s.Inventory.Region, AWS: probe.AWS, Kubernetes: probe.Kubernetes,
		Groups: []Group{}, Unmanaged: unmanaged(s), RBAC: []Grant{},
	}
	for _, g := range needOf(s, settings).grants() {
		r.IAM = append(r.IAM, Grant{string(g.action), statusOf(g, s.State.Denials, probe), g.without})
	}
	seen, state := *s, *s.State
	seen.State, state.Denials = &state, slices.Concat(state.Denials, probe.Denials)
	r.Findings = append([]model.Finding{}, s.Findings...)
	for _, f := range Check(&seen, settings) {
		if !slices.Contains(s.Findings, f) {
			r.Findings = append(r.Findings, f)
		}
	}
	for _, right := range probe.Rights {
		r.RBAC = append(r.RBAC, Grant{right.String(), right.Status, right.Without})
		reported := slices.ContainsFunc(s.Cluster.Findings, func(f model.Finding) bool { return f.Subject == right.Resource })
		if right.Status == Missing && !reported {
			r.Findings = append(r.Findings, right.finding(probe.Kubernetes))
		}
	}
	order := []model.Severity{model.Fault, model.Warning, model.Info}
	slices.SortStableFunc(r.Findings, func(a, b model.Finding) int { return slices.Index(order, a.Severity) - slices.Index(order, b.Severity) })
	for _, g := range s.Groups {
		r.Groups = append(r.Groups, r.groupOf(g, s.State))
	}
	return r
}

func statusOf(g grant, met []model.Denial, probe Probe) Status {
	denied := func(d model.Denial) bool { return d.Action == g.action }
	_, operation, _ := strings.Cut(string(g.action), ":")
	switch {
	case slices.ContainsFunc(met, denied):
		return DeniedToController
	case slices.ContainsFunc(probe.Denials, denied):
		return Missing
	case probe.Answered[operation]:
		return Granted
	}
	return NotChecked
}

func (r *Report) groupOf(g *model.Group, state *model.State) Group {
	group := Group{Name: g.Name, Managed: g.Ownership.Ours, Evidence: g.Ownership.Reason, Zones: g.Zones, Min: g.Min, Max: g.Max}
	if !group.Managed {
		return group
	}
	switch why := whyNotDirect(g.Facts); {
	case g.NoGrowth != nil:
		group.LaunchPath = "none: " + g.NoGrowth.Text
	case g.Direct:
		group.LaunchPath = "LaunchInstances, or desired capacity if that is denied"
	case state.Denied(model.ActionLaunch, g.Name):
		group.LaunchPath = "desired capacity: LaunchInstances is denied"
	default:
		group.LaunchPath = "desired capacity: " + cmp.Or(why, "AWS does not support LaunchInstances for it")
	}
	for _, f := range r.Findings {
		if f.Subject == string(g.Name) || strings.HasSuffix(f.Subject, " "+string(g.Name)) {
			group.Hazards = append(group.Hazards, f.Code)
		}
	}
	return group
}

func unmanaged(s *model.Snapshot) []Unmanaged {
	byKind := map[model.NodeKind][]string{}
	for _, n := range s.Nodes {
		if n.Group == "" {
			byKind[n.Kind] = append(byKind[n.Kind], string(n.Name))
		}
	}
	list := []Unmanaged{}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		list = append(list, Unmanaged{kind, byKind[kind]})
	}
	return list
}

// Count is the number of findings of a severity.
func (r *Report) Count(severity model.Severity) int {
	return len(slices.DeleteFunc(slices.Clone(r.Findings), func(f model.Finding) bool { return f.Severity != severity }))
}

// Print writes the report for people.
func (r *Report) Print(p *terminal.Printer) {
	p.Line("Cluster %s, account %s, region %s", cmp.Or(r.Cluster, "(name unknown)"), cmp.Or(r.Account, "(unknown)"), r.Region)
	p.Line("AWS credentials:   %s", cmp.Or(r.AWS, "none used"))
	p.Line("Kubernetes rights: %s", cmp.Or(r.Kubernetes, string(NotChecked)))
	p.Heading("Groups")
	if len(r.Groups) == 0 {
		p.Line("  none")
	}
	for _, g := range r.Groups {
		g.print(p)
	}
	if len(r.Unmanaged) > 0 {
		p.Heading("Unmanaged nodes (their room counts; davit never touches them)")
		for _, u := range r.Unmanaged {
			p.Line("  %d %s: %s", len(u.Nodes), u.Kind, some(u.Nodes, 5))
		}
	}
	printGrants(p, "IAM", r.IAM, "A write cannot be tested without making it, and a read only where there is something to read.")
	printGrants(p, "RBAC", r.RBAC, "The API server did not answer the access review.")
	if len(r.Findings) > 0 {
		p.Heading("Findings")
	}
	for _, f := range r.Findings {
		p.Finding(f)
	}
	p.Heading("Faults: %d, warnings: %d, notes: %d", r.Count(model.Fault), r.Count(model.Warning), r.Count(model.Info))
}

func (g Group) print(p *terminal.Printer) {
	var zones []string
	for _, zone := range g.Zones.Sorted() {
		zones = append(zones, fmt.Sprintf("%d in %s", g.Zones[zone], zone))
	}
	p.Line("  %s: %s", g.Name, map[bool]string{true: "managed", false: "left alone"}[g.Managed])
	p.Line("    evidence: %s", g.Evidence.Text)
	p.Line("    size:     %d to %d; %s", g.Min, g.Max, cmp.Or(strings.Join(zones, ", "), "zones unknown"))
	if g.Managed {
		p.Line("    launches: %s", g.LaunchPath)
		p.Line("    hazards:  %s", cmp.Or(strings.Trim(fmt.Sprint(g.Hazards), "[]"), "none"))
	}
}

func printGrants(p *terminal.Printer, title string, grants []Grant, whyUnchecked string) {
	if len(grants) == 0 {
		return
	}
	var rows [][]any
	granted, unchecked := 0, false
	for _, status := range []Status{DeniedToController, Missing, NotChecked, Granted} {
		for _, g := range grants {
			if g.Status == status && status == Granted {
				granted++
			} else if g.Status == status {
				rows, unchecked = append(rows, []any{g.Name, g.Status}), status == NotChecked
			}
		}
	}
	p.Heading("%s: %d of %d granted", title, granted, len(grants))
	if len(rows) > 0 {
		p.Table("GRANT,STATUS", rows)
	}
	if unchecked {
		p.Line("  %s", whyUnchecked)
	}
}
