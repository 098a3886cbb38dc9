package owner

import (
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// The grounds on which a group is ours.
const (
	CodeHasNode      model.Code = "OwnedByNode"
	CodeProvenBefore model.Code = "OwnedBefore"
	CodeUserData     model.Code = "OwnedByUserData"
	CodeTagged       model.Code = "OwnedByTag"
	CodeNamed        model.Code = "OwnedByFlag"
)

// The grounds on which a group is left alone.
const (
	CodeOtherCluster model.Code = "OtherCluster"
	CodeStrangers    model.Code = "UnknownInstances"
	CodeAwaitingNode model.Code = "AwaitingNode"
	CodeUnread       model.Code = "TemplateUnread"
	CodeUnproven     model.Code = "Unproven"
)

func severityOf(code model.Code) model.Severity {
	if code == CodeOtherCluster || code == CodeAwaitingNode || code == CodeUnread {
		return model.Info
	}
	return model.Warning
}

// hearing is the evidence that bears on every group.
type hearing struct {
	cluster  *model.Cluster
	state    *model.State
	groups   []*model.GroupFacts
	nodes    map[model.InstanceID]bool
	absences map[model.InstanceID]model.Absence
	identity identity
	// unnamed is, for each group, how many instances davit has asked for that AWS has yet to name.
	unnamed       map[model.GroupName]int
	provisionTime time.Duration
	now           time.Time
}

func newHearing(sources *model.Sources, s *model.Settings, now time.Time) *hearing {
	c := &hearing{
		cluster: sources.Cluster, state: sources.State, unnamed: map[model.GroupName]int{},
		provisionTime: s.Health.ProvisionTime, now: now,
	}
	if c.cluster == nil {
		c.cluster = &model.Cluster{}
	}
	if c.state == nil {
		c.state = model.NewState()
	}
	if sources.Inventory != nil {
		c.groups = sources.Inventory.Groups
	}
	for _, slot := range c.state.Slots {
		if slot.Instance == "" && !slot.Foreign {
			c.unnamed[slot.Group]++
		}
	}
	c.nodes = nodeInstances(c.cluster)
	c.absences = c.findAbsences()
	c.identity = c.identify(s)
	return c
}

func (c *hearing) hasNode(g *model.GroupFacts) bool {
	return slices.ContainsFunc(g.Instances, func(i model.Instance) bool { return c.nodes[i.ID] })
}

// judge takes the first rule that holds.
func (c *hearing) judge(g *model.GroupFacts) *verdict {
	contrary := c.contraryEvidence(g)
	vouched := c.userDataProves(g.Template.Bootstrap)
	name := c.identity.name
	v := &verdict{facts: g, contested: contrary != nil || g.Unread, meantForUs: slices.Concat(c.joinedTemplates(g), c.ownTemplates(g))}
	old, undated := c.strangers(g)
	switch {
	case c.hasNode(g):
		v.Ours, v.Reason = true, CodeHasNode.Because("a Node of this cluster is an instance of the group")
	case contrary != nil:
		v.Reason = *contrary
	case old:
		v.Reason = CodeStrangers.
			Because("davit leaves group %s alone: it has instances that have not joined this cluster in %s, so it is another cluster's or is broken",
				g.Name, c.provisionTime).
			Fix("if it is this cluster's, repair its user data, role or network, and terminate those instances; if not, narrow the discovery flags")
	case vouched:
		v.Ours, v.Reason = true, CodeUserData.Because("its user data names this cluster's certificate authority or API endpoint")
	case undated:
		v.Reason = CodeAwaitingNode.
			Because("davit leaves group %s alone until one of its instances joins this cluster: none has, and their age is unknown", g.Name).
			Fix("if it is another cluster's, narrow the discovery flags")
	case c.provenBefore(g):
		v.Ours, v.Reason = true, CodeProvenBefore.Because("a Node of this cluster has been an instance of the group")
	case g.Unread:
		v.Reason = CodeUnread.Because("davit leaves group %s alone until it has read its launch template, which may name another cluster", g.Name)
	case name != "" && slices.ContainsFunc(clusterTags(g.Tags), func(t clusterTag) bool { return t.cluster == name }):
		v.Ours, v.Reason = true, CodeTagged.Because("its tags name this cluster, %s", name)
	case g.Named != nil:
		v.Ours, v.Reason = true, CodeNamed.Because("--nodes names it")
	default:
		v.Reason = c.unproven(g)
	}
	return v
}

func (c *hearing) unproven(g *model.GroupFacts) model.Reason {
	reason := CodeUnproven.Because("davit leaves group %s alone: nothing shows that it belongs to this cluster", g.Name)
	if c.identity.name == "" {
		return reason.Fix("if it does, pass --cluster-name=NAME and tag it kubernetes.io/cluster/NAME=owned, or pass --nodes=%d:%d:%s",
			g.Min, g.Max, g.Name)
	}
	return reason.Fix("if it does, tag it kubernetes.io/cluster/%s=owned, or pass --nodes=%d:%d:%s", c.identity.name, g.Min, g.Max, g.Name)
}

func (c *hearing) provenBefore(g *model.GroupFacts) bool {
	remembered := c.state.Groups[g.Name]
	return remembered != nil && g.ARN != "" && remembered.ProvenARN == g.ARN
}

func (c *hearing) joinedTemplates(g *model.GroupFacts) []string {
	var joined []string
	if c.provenBefore(g) {
		joined = slices.Clone(c.state.Groups[g.Name].JoinedTemplates)
	}
	for _, i := range g.Instances {
		if c.nodes[i.ID] && i.Template != "" && !slices.Contains(joined, i.Template) {
			joined = append(joined, i.Template)
		}
	}
	return joined
}

// ownTemplates is the versions whose user data names this cluster. Only the current one can be read, so the earlier
// ones are remembered: their instances may outlast the repair of a broken template.
func (c *hearing) ownTemplates(g *model.GroupFacts) []string {
	var own []string
	if remembered := c.state.Groups[g.Name]; remembered != nil {
		own = slices.DeleteFunc(slices.Clone(remembered.OwnTemplates), func(id string) bool { return id == g.Template.ID })
	}
	boot := g.Template.Bootstrap
	if named := c.identity.name != "" && boot.ClusterName == c.identity.name; (named || c.userDataProves(boot)) && c.contraryEvidence(g) == nil {
		own = append(own, g.Template.ID)
	}
	return own
}

// strangers looks for instances that davit did not launch and never saw as Nodes: ones past the provision time, and
// ones that may be. Without ec2:DescribeInstances, an instance that was there when davit first looked has no known age.
func (c *hearing) strangers(g *model.GroupFacts) (old, undated bool) {
	unexplained := -c.unnamed[g.Name]
	for _, i := range g.Instances {
		absence, absent := c.absences[i.ID]
		if !absent || absence.Launched || absence.WasNode || i.Terminating() || Warm(g, i) {
			continue
		}
		switch {
		case c.now.Sub(AbsentSince(i, absence)) >= c.provisionTime:
			old = true
		case i.Launched.IsZero() && !absence.Witnessed:
			unexplained++
		}
	}
	return old, unexplained > 0
}
