package owner

import (
	"maps"
	"slices"
	"strings"

	"github.com/davit-autoscaler/davit/internal/model"
)

// CodeNameDisagrees is given when a flag names another cluster than the nodes do.
const CodeNameDisagrees model.Code = "ClusterNameDisagrees"

const eksctlClusterLabel = "alpha.eksctl.io/cluster-name"

// identity is what this cluster is called.
type identity struct {
	name      string
	fromNodes bool
	// nicknames holds the discovery tags of the cluster's own groups, which need not spell its name.
	nicknames map[string]bool
	findings  []model.Finding
}

// ballot counts the witnesses for each name. Only those of the highest standing count.
type ballot [byCreator + 1]map[string]int

func (b *ballot) add(s standing, name string) {
	if name == "" {
		return
	}
	if b[s] == nil {
		b[s] = map[string]int{}
	}
	b[s][name]++
}

// leaders is the sorted names that share the most votes.
func (b *ballot) leaders() []string {
	for s := byCreator; s >= byConvention; s-- {
		if votes := b[s]; len(votes) > 0 {
			most := slices.Max(slices.Collect(maps.Values(votes)))
			return slices.DeleteFunc(slices.Sorted(maps.Keys(votes)), func(name string) bool { return votes[name] < most })
		}
	}
	return nil
}

func (c *hearing) identify(s *model.Settings) identity {
	id := identity{nicknames: map[string]bool{}}
	var nodes, userData, discovery ballot
	for _, n := range c.cluster.Nodes {
		nodes.add(byCreator, n.Labels[eksctlClusterLabel])
	}
	for _, g := range c.groups {
		if c.userDataProves(g.Template.Bootstrap) {
			userData.add(byCreator, g.Template.Bootstrap.ClusterName)
		}
		hasNode := c.hasNode(g)
		if !hasNode && !c.provenBefore(g) {
			continue
		}
		for _, t := range clusterTags(g.Tags) {
			if hasNode {
				nodes.add(t.standing, t.cluster)
			}
			if _, selects := s.Discovery.Tags[t.key]; t.standing == byConvention && (hasNode || selects) {
				id.nicknames[t.cluster] = true
			}
		}
		if hasNode && c.runsCurrentTemplate(g) {
			nodes.add(byCreator, g.Template.Bootstrap.ClusterName)
		}
	}
	for _, t := range clusterTags(s.Discovery.Tags) {
		discovery.add(t.standing, t.cluster)
	}
	others := []string{c.state.ClusterName, s.ClusterName, only(userData.leaders()), only(discovery.leaders())}
	id.name, id.fromNodes = elect(nodes.leaders(), others)
	id.findings = id.disagreements(s)
	return id
}

// runsCurrentTemplate is false for a group whose user data has been edited since its Nodes were launched.
func (c *hearing) runsCurrentTemplate(g *model.GroupFacts) bool {
	return slices.ContainsFunc(g.Instances, func(i model.Instance) bool { return c.nodes[i.ID] && i.Template == g.Template.ID })
}

// elect takes the nodes' word. The other sources, in order, break a tie or speak when the nodes are silent.
func elect(leaders, others []string) (name string, fromNodes bool) {
	if len(leaders) == 1 {
		return leaders[0], true
	}
	for _, other := range others {
		if other != "" && (len(leaders) == 0 || slices.Contains(leaders, other)) {
			return other, false
		}
	}
	return "", false
}

func only(names []string) string {
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

func (id identity) disagreements(s *model.Settings) []model.Finding {
	var flags []string
	if s.ClusterName != "" && s.ClusterName != id.name {
		flags = append(flags, "--cluster-name says "+s.ClusterName)
	}
	for _, t := range clusterTags(s.Discovery.Tags) {
		if t.cluster != id.name && !id.nicknames[t.cluster] {
			flags = append(flags, "the discovery tag "+t.key+" says "+t.cluster)
		}
	}
	if id.name == "" || len(flags) == 0 {
		return nil
	}
	return []model.Finding{{Severity: model.Warning, Reason: CodeNameDisagrees.
		Because("davit takes this cluster to be %s, but %s", id.name, strings.Join(flags, " and ")).
		Fix("correct the flag; what the cluster's own nodes say comes first")}}
}
