package owner

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/davit-autoscaler/davit/internal/model"
)

// standing ranks what names a cluster, by how hard it is to get wrong.
type standing int

const (
	// byConvention is Cluster Autoscaler's discovery tag, whose last part may be any word.
	byConvention standing = iota
	// byTag is an ownership tag, which a group may have several of.
	byTag
	// byCreator is what the tool that made the group wrote, once.
	byCreator
)

type clusterTag struct {
	key, cluster string
	standing     standing
}

const discoveryPrefix = "k8s.io/cluster-autoscaler/"

// clusterTags lists the tags that name a cluster, sorted by key.
func clusterTags(tags map[string]string) []clusterTag {
	var found []clusterTag
	for key, value := range tags {
		if tag := readClusterTag(key, value); tag.cluster != "" {
			found = append(found, tag)
		}
	}
	slices.SortFunc(found, func(a, b clusterTag) int { return cmp.Compare(a.key, b.key) })
	return found
}

func readClusterTag(key, value string) clusterTag {
	switch key {
	case "eks:cluster-name", "aws:eks:cluster-name", "eks:eks-cluster-name", "KubernetesCluster",
		"alpha.eksctl.io/cluster-name", "eksctl.cluster.k8s.io/v1alpha1/cluster-name":
		return clusterTag{key, strings.TrimSpace(value), byCreator}
	}
	for _, prefix := range []string{"kubernetes.io/cluster/", "k8s.io/cluster/", "sigs.k8s.io/cluster-api-provider-aws/cluster/"} {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			return clusterTag{key, strings.TrimSpace(name), byTag}
		}
	}
	name, ok := strings.CutPrefix(key, discoveryPrefix)
	if !ok || name == "enabled" || name == "disabled" || strings.Contains(name, "/") {
		return clusterTag{}
	}
	return clusterTag{key, strings.TrimSpace(name), byConvention}
}

// contraryEvidence is what ties the group to another cluster; nil if nothing does.
func (c *hearing) contraryEvidence(g *model.GroupFacts) *model.Reason {
	boot := g.Template.Bootstrap
	var what string
	switch tag := c.foreignTag(clusterTags(g.Tags)); {
	case tag != nil:
		what = "its tag " + tag.key + " names cluster " + tag.cluster
	case c.identity.name != "" && boot.ClusterName != "" && boot.ClusterName != c.identity.name:
		what = "its user data names cluster " + boot.ClusterName
	case len(c.cluster.Authorities) > 0 && len(boot.Authorities) > 0 && !c.sharesAuthority(boot):
		what = "its user data names another cluster's certificate authority"
	case otherEKSEndpoint(hostOf(c.cluster.Endpoint), hostOf(boot.Endpoint)):
		what = "its user data names another cluster's API endpoint, " + hostOf(boot.Endpoint)
	default:
		return nil
	}
	reason := CodeOtherCluster.Because("davit leaves group %s alone: %s", g.Name, what).
		Fix("if the group is this cluster's, correct that; if not, narrower discovery flags will hide it")
	return &reason
}

// foreignTag finds a tag that names another cluster. With no name for this one, two names cannot both be ours.
func (c *hearing) foreignTag(tags []clusterTag) *clusterTag {
	if len(tags) == 0 {
		return nil
	}
	name := cmp.Or(c.identity.name, tags[0].cluster)
	owned := slices.ContainsFunc(tags, func(t clusterTag) bool { return t.cluster == name && t.standing > byConvention })
	for i, t := range tags {
		nickname := owned && t.standing == byConvention && c.identity.nicknames[t.cluster]
		if t.cluster != name && !nickname {
			return &tags[i]
		}
	}
	return nil
}

func (c *hearing) sharesAuthority(boot model.Bootstrap) bool {
	return slices.ContainsFunc(boot.Authorities, func(a string) bool { return slices.Contains(c.cluster.Authorities, a) })
}

func (c *hearing) userDataProves(boot model.Bootstrap) bool {
	ours := hostOf(c.cluster.Endpoint)
	return c.sharesAuthority(boot) || namesOneCluster(ours) && ours == hostOf(boot.Endpoint)
}

func hostOf(endpoint string) string {
	if !strings.Contains(endpoint, "://") {
		endpoint = "https://" + endpoint
	}
	u, err := url.Parse(endpoint)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
}

// namesOneCluster is false for the hosts that every cluster has alike, such as the service IP that a pod is given.
func namesOneCluster(host string) bool {
	_, err := netip.ParseAddr(host)
	return err != nil && strings.Contains(host, ".") && !strings.HasPrefix(host, "kubernetes.default")
}

// otherEKSEndpoint reports whether both hosts are EKS's and belong to different clusters. Other hosts cannot be
// compared: one cluster may be reached by a service IP, a proxy, and an inner and an outer name.
func otherEKSEndpoint(ours, theirs string) bool {
	a, b := eksClusterID(ours), eksClusterID(theirs)
	return a != "" && b != "" && a != b
}

func eksClusterID(host string) string {
	for _, suffix := range []string{".eks.amazonaws.com", ".eks.amazonaws.com.cn", ".api.aws", ".api.amazonwebservices.com.cn"} {
		if strings.HasSuffix(host, suffix) {
			id, _, _ := strings.Cut(host, ".")
			return id
		}
	}
	return ""
}
