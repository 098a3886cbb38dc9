package owner

import (
	"fmt"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Scratch is a group that a user has given up for experiments, and that was empty then.
type Scratch struct{ arn string }

// Consent is what the user has typed to give up a group.
type Consent struct {
	// Group repeats the group's name.
	Group string
	// Cluster names the cluster that the group's instances join. Pods that land on them there die undrained.
	Cluster string
}

// GiveUp accepts a group that nothing can be using.
func GiveUp(g *model.GroupFacts, consent Consent) (Scratch, error) {
	switch {
	case len(g.Instances) > 0 || g.Desired > 0 || g.Min > 0 || g.WarmPool:
		return Scratch{}, fmt.Errorf("group %s is not empty; name one with no instances and no warm pool, whose minimum and desired capacity are 0", g.Name)
	case g.Operator != "" || g.Deleting || g.ARN == "":
		return Scratch{}, fmt.Errorf("group %s is being deleted or is run by an AWS service; name another", g.Name)
	case g.Unread:
		return Scratch{}, fmt.Errorf("the launch template of %s could not be read; try again", g.Name)
	}
	clusters := []string{g.Template.Bootstrap.ClusterName}
	for _, tag := range clusterTags(g.Tags) {
		clusters = append(clusters, tag.cluster)
	}
	for _, cluster := range clusters {
		if cluster != "" && cluster != consent.Cluster {
			return Scratch{}, fmt.Errorf("group %s belongs to cluster %s, where pods could land on its instances and die undrained; "+
				"name a group of no cluster or, if that cluster is only for tests and no autoscaler manages the group, add --test-cluster=%s",
				g.Name, cluster, model.ShellWord(cluster))
		}
	}
	if consent.Group != string(g.Name) {
		return Scratch{}, fmt.Errorf("this launches and terminates up to %d billed instances at a time in %s; to agree, add --confirm=%s",
			g.Max, g.Name, model.ShellWord(string(g.Name)))
	}
	return Scratch{arn: g.ARN}, nil
}

// Proof opens the AWS writers for a later read of the group. It is not valid for any other, even one of the same name.
func (s Scratch) Proof(g *model.GroupFacts) Proof {
	if s.arn == "" || g.ARN != s.arn {
		return Proof{}
	}
	return Proof{g}
}
