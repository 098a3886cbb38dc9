package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// The codes of the findings in an inventory.
const (
	CodeRegionMismatch model.Code = "RegionMismatch"
	CodeGroupNotFound  model.Code = "GroupNotFound"
	CodeGroupUnread    model.Code = "GroupUnreadable"
)

const groupsPerPage = 100

// Hints is what the cluster says about itself.
type Hints struct {
	// ClusterName is empty if it is not known.
	ClusterName string
	// NodeRegion defaults to RegionOf(Cluster).
	NodeRegion string
	// Cluster, if set, lets the nodes decide whose node group a name in --nodes means.
	Cluster *model.Cluster
}

// RegionOf is the region that most of the cluster's EC2 nodes are labelled with, or failing those, most of its nodes.
func RegionOf(cluster *model.Cluster) string {
	if cluster == nil {
		return ""
	}
	votes, best := map[string]int{}, ""
	for _, n := range cluster.Nodes {
		region := cmp.Or(n.Labels[corev1.LabelTopologyRegion], n.Labels[corev1.LabelFailureDomainBetaRegion])
		if region == "" {
			continue
		}
		votes[region]++
		if n.Instance != "" {
			votes[region] += len(cluster.Nodes)
		}
		if votes[region] > votes[best] {
			best = region
		}
	}
	return best
}

// listed is a group as AWS sent it, beside the facts that are being drawn from it.
type listed struct {
	raw      *astypes.AutoScalingGroup
	facts    *model.GroupFacts
	findings []model.Finding
}

type listing map[model.GroupName]*listed

func (l listing) sorted() []*listed {
	return slices.SortedFunc(maps.Values(l), func(a, b *listed) int { return cmp.Compare(a.facts.Name, b.facts.Name) })
}

// Discover reads every candidate group. It fails only if the groups cannot all be listed; a detail that cannot be read
// is left out of its own group.
func (c *Client) Discover(ctx context.Context, hints Hints) (*model.Inventory, error) {
	p := c.begin(ctx)
	groups := listing{}
	if tags := c.settings.Discovery.Tags; len(tags) > 0 {
		if err := p.list(autoscaling.DescribeAutoScalingGroupsInput{Filters: tagFilters(tags)}, groups); err != nil {
			return nil, c.explainListing(err)
		}
	}
	missing, err := p.listNamed(hints, groups)
	if err != nil {
		return nil, c.explainListing(err)
	}
	inv := &model.Inventory{Region: c.region}
	sorted := groups.sorted()
	p.detailAll(sorted)
	for _, g := range sorted {
		inv.Groups = append(inv.Groups, g.facts)
		inv.Findings = append(inv.Findings, g.findings...)
	}
	inv.Types = p.types(typesIn(inv.Groups))
	inv.ZoneIDs = p.zoneIDs(sorted)
	addLaunchTimes(inv.Groups, p.launchTimes(inv.Groups))
	inv.Account = p.account(inv.Groups)
	if nodes := cmp.Or(hints.NodeRegion, RegionOf(hints.Cluster)); nodes != "" && nodes != c.region {
		inv.Findings = append(inv.Findings, model.Finding{Severity: model.Fault, Reason: CodeRegionMismatch.
			Because("davit looks for groups in %s, but the cluster's nodes are in %s", c.region, nodes).
			Fix("set AWS_REGION=%s, or leave it unset", nodes)})
	}
	for _, name := range missing {
		inv.Findings = append(inv.Findings, p.notFound(name, inv.Account, hints))
	}
	return inv, ctx.Err()
}

// Refresh reads some groups closely, leaving out any that no longer exist. Where desired capacity is not met it also
// reads the launches that have failed since failuresSince, unless that is zero.
func (c *Client) Refresh(ctx context.Context, names []model.GroupName, failuresSince time.Time) ([]*model.GroupFacts, error) {
	p := c.begin(ctx)
	p.hurried = true
	groups := listing{}
	if err := p.listByName(names, groups); err != nil {
		return nil, err
	}
	var facts []*model.GroupFacts
	for _, g := range groups.sorted() {
		p.detail(g)
		if !failuresSince.IsZero() && g.facts.Desired > liveCapacity(g.facts) {
			g.facts.Failures = p.failuresSince(g.facts, failuresSince)
		}
		facts = append(facts, g.facts)
	}
	addLaunchTimes(facts, p.knownLaunchTimes(facts))
	return facts, nil
}

func liveCapacity(g *model.GroupFacts) int {
	live := 0
	for _, i := range g.Instances {
		if i.Live() {
			live += i.Weight
		}
	}
	return live
}

func tagFilters(tags map[string]string) []astypes.Filter {
	var filters []astypes.Filter
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if tags[key] == "" {
			filters = append(filters, filter("tag-key", key))
		} else {
			filters = append(filters, filter("tag:"+key, tags[key]))
		}
	}
	return filters
}

func filter(name string, values ...string) astypes.Filter {
	return astypes.Filter{Name: &name, Values: values}
}

// listByName makes no call for no names, since AWS would answer with every group of the account.
func (p *pass) listByName(names []model.GroupName, into listing) error {
	for chunk := range slices.Chunk(names, groupsPerPage) {
		if err := p.list(autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: texts(chunk)}, into); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) list(in autoscaling.DescribeAutoScalingGroupsInput, into listing) error {
	in.MaxRecords = sdk.Int32(groupsPerPage)
	return eachPage(ActionGroups, func(token *string) (*string, error) {
		in.NextToken = token
		sent := p.clock.Now()
		out, err := send(p.ctx, p.Client, request{action: ActionGroups, timeout: listingTimeout}, p.scaling.DescribeAutoScalingGroups, &in)
		if err != nil {
			return nil, err
		}
		for i := range out.AutoScalingGroups {
			raw := &out.AutoScalingGroups[i]
			facts := groupFacts(raw, sent)
			into[facts.Name] = &listed{raw: raw, facts: facts}
		}
		return out.NextToken, nil
	})
}

func (c *Client) explainListing(err error) error {
	remedy := ""
	if failed, ok := errors.AsType[*Error](err); ok {
		switch {
		case failed.Outcome == Denied:
			remedy = `; allow it on the resource "*" (davit iam-policy prints a whole policy)`
		case failed.Code == codeTimeout, failed.Code == codeNoAnswer:
			remedy = "; check the region, AWS_ENDPOINT_URL and the network path to AWS"
		case mentions(failed.Code, "token", "signature"):
			remedy = "; AWS does not accept the credentials, so renew them"
		}
	}
	return fmt.Errorf("cannot list Auto Scaling groups in %s: %w%s", c.region, err, remedy)
}

func (p *pass) detailAll(groups []*listed) {
	if p.parallel == 1 {
		for _, g := range groups {
			p.detail(g)
		}
		return
	}
	var work errgroup.Group
	work.SetLimit(p.parallel)
	for _, g := range groups {
		work.Go(func() error { p.detail(g); return nil })
	}
	_ = work.Wait()
}

func (p *pass) account(groups []*model.GroupFacts) string {
	for _, g := range groups {
		if parsed, err := arn.Parse(g.ARN); err == nil {
			return parsed.AccountID
		}
	}
	identity, _ := p.known.identity.get(p, struct{}{}, fixedLife, func() (Identity, error) { return p.Identity(p.ctx) })
	return identity.Account
}
