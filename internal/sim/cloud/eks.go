package cloud

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// routeEKS reads <cluster>, <cluster>/node-groups or <cluster>/node-groups/<name>.
func (r *request) routeEKS(path string) {
	parts := strings.SplitN(path, "/", 3)
	r.service, r.cluster = eksService, parts[0]
	r.call.Action = []string{"DescribeCluster", "ListNodegroups", "DescribeNodegroup"}[len(parts)-1]
	if len(parts) == 3 {
		r.nodegroup = parts[2]
	}
}

func (c *Cloud) clusterARN(cluster string) string {
	return fmt.Sprintf("arn:aws:eks:%s:%s:cluster/%s", c.cfg.Region, c.cfg.Account, cluster)
}

func (c *Cloud) nodegroupARN(cluster, name string) string {
	return fmt.Sprintf("arn:aws:eks:%s:%s:nodegroup/%s/%s/00000000-0000-4000-8000-000000000000", c.cfg.Region, c.cfg.Account, cluster, name)
}

func notFound(kind, name string) error {
	return &apiError{http.StatusNotFound, "ResourceNotFoundException", fmt.Sprintf("No %s found for name: %s.", kind, name)}
}

// nodegroups returns the managed groups of the cluster that r names, or an error if there is no such cluster.
func (c *Cloud) nodegroups(r *request) ([]*group, error) {
	groups := slices.DeleteFunc(slices.Clone(r.groups), func(g *group) bool { return g.Spec.Cluster != r.cluster || g.Spec.Namesake })
	if r.region != c.cfg.Region || len(groups) == 0 && r.cluster != c.cfg.Cluster {
		return nil, notFound("cluster", r.cluster)
	}
	return slices.DeleteFunc(groups, func(g *group) bool { return !g.Spec.Managed }), nil
}

func (c *Cloud) describeCluster(r *request, x *document) error {
	if _, err := c.nodegroups(r); err != nil {
		return err
	}
	id := c.identity(Boot{Cluster: r.cluster})
	return x.json(object{"cluster": object{"name": id.Name, "arn": c.clusterARN(id.Name), "status": "ACTIVE", "version": "1.34",
		"endpoint": id.Endpoint, "certificateAuthority": object{"data": encode(id.CertificateAuthority)}}})
}

func (c *Cloud) listNodegroups(r *request, x *document) error {
	groups, err := c.nodegroups(r)
	if err != nil {
		return err
	}
	groups, next, err := page(r, groups, pageLimits{100, 1, 100}, r.number("maxResults"), r.form.Get("nextToken"))
	if err != nil {
		return err
	}
	names := []string{}
	for _, g := range groups {
		names = append(names, g.Spec.Nodegroup)
	}
	return x.json(withToken(object{"nodegroups": names}, "nextToken", next))
}

func withToken(reply object, key, token string) object {
	if token != "" {
		reply[key] = token
	}
	return reply
}

func (c *Cloud) describeNodegroup(r *request, x *document) error {
	groups, err := c.nodegroups(r)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(groups, func(g *group) bool { return g.Spec.Nodegroup == r.nodegroup })
	if i < 0 {
		return notFound("node group", r.nodegroup)
	}
	g := groups[i]
	r.call.Group = g.Spec.Name
	boot := g.boot(g.Version)
	var types, subnets []string
	for _, t := range g.types {
		types = append(types, t.Name)
	}
	for _, z := range g.Spec.Zones {
		subnets = append(subnets, SubnetID(z))
	}
	var taints []object
	for _, taint := range slices.Concat(boot.Taints, boot.StartupTaints) {
		key, value, effect := SplitTaint(taint)
		taints = append(taints, withToken(object{"key": key, "effect": eksEffects[effect]}, "value", value))
	}
	return x.json(object{"nodegroup": object{
		"nodegroupName": r.nodegroup, "nodegroupArn": c.nodegroupARN(r.cluster, r.nodegroup), "clusterName": r.cluster, "version": "1.34",
		"status":       map[bool]string{true: "UPDATING", false: "ACTIVE"}[g.Updating],
		"capacityType": map[bool]string{true: "SPOT", false: "ON_DEMAND"}[g.Spec.Spot],
		"amiType":      g.image(boot).eksType(), "diskSize": boot.DiskGiB, "instanceTypes": types, "subnets": subnets,
		"labels": boot.Labels, "taints": taints, "health": object{"issues": []object{}},
		"scalingConfig": object{"minSize": g.Min, "maxSize": g.Max, "desiredSize": g.Desired},
		"resources":     object{"autoScalingGroups": []object{{"name": g.ASGName}}},
	}})
}
