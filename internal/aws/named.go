package aws

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	tagCluster   = "eks:cluster-name"
	tagNodegroup = "eks:nodegroup-name"
	// membersPerCall is the most that DescribeAutoScalingInstances takes.
	membersPerCall = 50
	nearestNames   = 3
)

// listNamed adds the groups that --nodes names, as Auto Scaling groups or as this cluster's EKS node groups, and
// returns the names that match neither.
func (p *pass) listNamed(hints Hints, groups listing) (missing []string, err error) {
	p.mu.Lock()
	before := p.resolved
	p.mu.Unlock()
	wanted := map[model.GroupName]bool{}
	for _, n := range p.settings.Discovery.Named {
		if name := cmp.Or(before[n.Name], model.GroupName(n.Name)); groups[name] == nil {
			wanted[name] = true
		}
	}
	if err := p.listByName(slices.Sorted(maps.Keys(wanted)), groups); err != nil {
		return nil, err
	}
	named, resolved := map[model.GroupName]model.Bounds{}, map[string]model.GroupName{}
	for _, n := range p.settings.Discovery.Named {
		g := groups[cmp.Or(before[n.Name], model.GroupName(n.Name))]
		if g == nil {
			if g, err = p.findNodegroup(n.Name, hints); err != nil {
				return nil, err
			}
		}
		if g == nil {
			missing = append(missing, n.Name)
			continue
		}
		groups[g.facts.Name], named[g.facts.Name], resolved[n.Name] = g, n.Bounds, g.facts.Name
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.named, p.resolved = named, resolved
	return missing, nil
}

// findNodegroup goes by tags, since Cluster Autoscaler's policy does not allow listing node groups. Clusters often
// have node groups of the same name, so one that cannot be tied to this cluster is not taken.
func (p *pass) findNodegroup(name string, hints Hints) (*listed, error) {
	matches := listing{}
	if err := p.list(autoscaling.DescribeAutoScalingGroupsInput{Filters: tagFilters(map[string]string{tagNodegroup: name})}, matches); err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		return nil, nil
	}
	cluster, err := p.clusterName(hints)
	if err != nil {
		return nil, err
	}
	for _, g := range matches.sorted() {
		if !g.facts.Deleting && (cluster != "" && g.facts.Tags[tagCluster] == cluster || cluster == "" && p.bootsInto(g, hints.Cluster)) {
			return g, nil
		}
	}
	return nil, nil
}

func (p *pass) bootsInto(g *listed, cluster *model.Cluster) bool {
	if cluster == nil {
		return false
	}
	source, _ := p.launchSource(g.raw)
	return slices.ContainsFunc(source.template.Bootstrap.Authorities, func(a string) bool { return slices.Contains(cluster.Authorities, a) })
}

// clusterName trusts the groups of the cluster's own nodes before the hint.
func (p *pass) clusterName(hints Hints) (string, error) {
	var ids []string
	if hints.Cluster != nil {
		for _, n := range hints.Cluster.Nodes {
			if n.Instance != "" && len(ids) < membersPerCall {
				ids = append(ids, string(n.Instance))
			}
		}
	}
	if len(ids) == 0 {
		return hints.ClusterName, nil
	}
	name, err := p.known.clusterName.get(p, struct{}{}, slowLife, func() (string, error) { return p.clusterOfInstances(ids) })
	if err != nil && passing(err) {
		return "", err
	}
	return cmp.Or(name, hints.ClusterName), nil
}

func (p *pass) clusterOfInstances(ids []string) (string, error) {
	homes := map[model.GroupName]bool{}
	err := eachPage(ActionMembers, func(token *string) (*string, error) {
		out, err := read(p.ctx, p.Client, ActionMembers, p.scaling.DescribeAutoScalingInstances,
			&autoscaling.DescribeAutoScalingInstancesInput{InstanceIds: ids, NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, i := range out.AutoScalingInstances {
			homes[model.GroupName(sdk.ToString(i.AutoScalingGroupName))] = true
		}
		return out.NextToken, nil
	})
	if err != nil {
		return "", err
	}
	groups := listing{}
	if err := p.listByName(slices.Sorted(maps.Keys(homes)), groups); err != nil {
		return "", err
	}
	for _, g := range groups.sorted() {
		if name := g.facts.Tags[tagCluster]; name != "" {
			return name, nil
		}
	}
	return "", errUnlisted
}

// alias is a name that a user may have meant.
type alias struct {
	name string
	// cluster is set for the name of an EKS node group.
	cluster string
}

func (p *pass) aliases() ([]alias, error) {
	return p.known.aliases.get(p, struct{}{}, rareLife, func() ([]alias, error) {
		all := listing{}
		if err := p.list(autoscaling.DescribeAutoScalingGroupsInput{IncludeInstances: sdk.Bool(false)}, all); err != nil {
			return nil, err
		}
		var names []alias
		for _, g := range all.sorted() {
			names = append(names, alias{name: string(g.facts.Name)})
			if ng := g.facts.Nodegroup; ng != nil {
				names = append(names, alias{name: ng.Name, cluster: ng.Cluster})
			}
		}
		return names, nil
	})
}

func (p *pass) notFound(name, account string, hints Hints) model.Finding {
	reason := CodeGroupNotFound.Because("--nodes names %q, which is neither an Auto Scaling group nor one of this cluster's EKS node groups in account %s, region %s",
		name, cmp.Or(account, "unknown"), p.region).Fix("correct the name, or the region or credentials")
	aliases, err := p.aliases()
	var elsewhere []string
	for _, a := range aliases {
		if a.name == name && a.cluster != "" {
			elsewhere = append(elsewhere, a.cluster)
		}
	}
	switch {
	case err != nil:
	case len(aliases) == 0:
		reason.Text += "; the account has no groups there"
	case len(elsewhere) > 0:
		reason.Text += "; these clusters have a node group of that name: " + strings.Join(elsewhere, ", ")
		if cluster, _ := p.clusterName(hints); cluster == "" {
			reason = reason.Fix("say which cluster this is with --cluster-name")
		}
	default:
		reason.Text += "; the nearest names are " + strings.Join(nearest(name, aliases), ", ")
	}
	return model.Finding{Severity: model.Fault, Subject: name, Reason: reason}
}

func nearest(name string, aliases []alias) []string {
	distances := map[string]int{}
	for _, a := range aliases {
		distances[a.name] = editDistance(strings.ToLower(name), strings.ToLower(a.name))
	}
	names := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	})
	return names[:min(len(names), nearestNames)]
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			change := diagonal
			if a[i] != b[j] {
				change++
			}
			diagonal, row[j+1] = row[j+1], min(change, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
