package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
)

// Policy is an IAM policy document.
type Policy struct {
	Version   string
	Statement []Statement
}

// Statement allows actions on resources.
type Statement struct {
	Sid, Effect string
	Action      []model.Action
	Resource    []string
	Condition   map[string]map[string]string `json:",omitempty"`
}

// ErrNoFence is a cluster of which too little is known to limit the writes.
var ErrNoFence = errors.New("cannot tell which groups to allow writes to; pass --cluster-name or --nodes")

// PolicyFor is the least policy for the snapshot's managed groups and the settings. With no such group it allows for
// groups of every kind. A narrow policy has only the two writes that Cluster Autoscaler makes.
func PolicyFor(s *model.Snapshot, settings *model.Settings, narrow bool) (*Policy, error) {
	n := needOf(s, settings)
	actions := map[target][]model.Action{}
	for _, g := range n.grants() {
		if !narrow || g.target != fleets && (g.target != groups || g.severity == model.Fault) {
			actions[g.target] = append(actions[g.target], g.action)
		}
	}
	p, arn := &Policy{Version: "2012-10-17"}, arnIn(s.Inventory.Region, s.Inventory.Account)
	allow := func(sid string, t target, condition map[string]string, resources ...string) {
		if len(actions[t]) == 0 || len(resources) == 0 {
			return
		}
		statement := Statement{Sid: sid, Effect: "Allow", Action: slices.Sorted(slices.Values(actions[t])), Resource: resources}
		if condition != nil {
			statement.Condition = map[string]map[string]string{"StringEquals": condition}
		}
		p.Statement = append(p.Statement, statement)
	}
	const groupPrefix = "autoScalingGroup:*:autoScalingGroupName/"
	f := fenceOf(s, n)
	if f.key == "" && len(f.named) == 0 {
		return nil, ErrNoFence
	}
	allow("Read", anything, nil, "*")
	allow("ReadNodeGroups", nodegroups, nil, arn("eks", "nodegroup/"+cmp.Or(literal(s.ClusterName), "*")+"/*"))
	if f.key != "" {
		allow("ScaleTaggedGroups", groups, map[string]string{"aws:ResourceTag/" + f.key: literal(f.value)}, arn("autoscaling", groupPrefix+"*"))
	}
	var named []string
	for _, name := range f.named {
		named = append(named, arn("autoscaling", groupPrefix+literal(name)))
	}
	allow("ScaleNamedGroups", groups, nil, named...)
	var here map[string]string
	if s.Inventory.Region != "" {
		here = map[string]string{"aws:RequestedRegion": s.Inventory.Region}
	}
	allow("LaunchInZone", fleets, here, "*")
	q := aws.ParseQueue(settings.InterruptionQueue)
	allow("ReadInterruptions", queue, nil, arnIn(s.Inventory.Region, cmp.Or(q.Account, s.Inventory.Account))("sqs", literal(q.Name)))
	return p, nil
}

// literal keeps IAM from reading a name as a pattern or a variable.
var literal = strings.NewReplacer("*", "${*}", "?", "${?}", "$", "${$}").Replace

func arnIn(region, account string) func(service, resource string) string {
	partition := "aws"
	for prefix, other := range map[string]string{"cn-": "aws-cn", "us-gov-": "aws-us-gov", "eusc-": "aws-eusc"} {
		if strings.HasPrefix(region, prefix) {
			partition = other
		}
	}
	return func(service, resource string) string {
		return fmt.Sprintf("arn:%s:%s:%s:%s:%s", partition, service, cmp.Or(region, "*"), cmp.Or(account, "*"), resource)
	}
}

// fence is the groups that may be written to: those with a tag, if key is set, and those named.
type fence struct {
	key, value string
	named      []string
}

// fenceOf picks the cluster tag that most managed groups have and no other candidate has, and names the groups without it.
func fenceOf(s *model.Snapshot, n need) fence {
	var candidates []fence
	if name := s.ClusterName; name != "" {
		candidates = []fence{
			{key: "kubernetes.io/cluster/" + name, value: "owned"}, {key: "k8s.io/cluster-autoscaler/" + name, value: "owned"},
			{key: "eks:cluster-name", value: name}, {key: "KubernetesCluster", value: name},
		}
	}
	var best fence
	for _, g := range n.groups {
		best.named = append(best.named, string(g.Name))
	}
	for _, f := range candidates {
		if slices.ContainsFunc(s.Groups, func(g *model.Group) bool { return !g.Ownership.Ours && g.Facts.Tags[f.key] == f.value }) {
			continue
		}
		for _, g := range n.groups {
			if g.Tags[f.key] != f.value {
				f.named = append(f.named, string(g.Name))
			}
		}
		if len(f.named) < len(best.named) || len(n.groups) == 0 && best.key == "" {
			best = f
		}
	}
	if len(s.Groups) == 0 {
		for _, g := range n.settings.Discovery.Named {
			best.named = append(best.named, g.Name)
		}
	}
	return best
}
