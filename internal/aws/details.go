package aws

import (
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// How long each kind of answer is trusted.
const (
	briefLife = 2 * time.Minute
	slowLife  = 10 * time.Minute
	rareLife  = time.Hour
	fixedLife = 24 * time.Hour
)

const transitionTerminating = "autoscaling:EC2_INSTANCE_TERMINATING"

// knowledge is every cache of the client. Cached values are shared, and never changed in place.
type knowledge struct {
	identity    memo[struct{}, Identity]
	clusterName memo[struct{}, string]
	aliases     memo[struct{}, []alias]
	zoneIDs     memo[struct{}, map[model.Zone]string]
	subnetZones memo[string, model.Zone]
	sources     memo[reference, launchSource]
	images      memo[string, image]
	matches     memo[string, []model.InstanceType]
	types       memo[model.InstanceType, *model.TypeFacts]
	launched    memo[model.InstanceID, time.Time]
	onDemand    memo[model.InstanceType, model.Price]
	spot        memo[model.InstanceType, map[model.Zone]model.Price]

	hooks      memo[model.GroupName, []string]
	refreshing memo[model.GroupName, bool]
	policies   memo[model.GroupName, []string]
	schedules  memo[model.GroupName, []string]
	warm       memo[model.GroupName, []model.InstanceID]
	nodegroups memo[model.GroupName, *model.Nodegroup]
	pastZones  memo[model.GroupName, map[string]model.Zone]
}

// detail adds what other calls say about a group. Each of them may be denied.
func (p *pass) detail(l *listed) {
	g := l.facts
	p.mu.Lock()
	if bounds, ok := p.named[g.Name]; ok {
		g.Named = &bounds
	}
	p.mu.Unlock()
	// An update or a refresh shows first as a change of size, template or members, so a change prompts a new read.
	motion := stampOf(g.ARN, g.Desired, g.Max, groupReference(l.raw), g.Instances)
	life := briefLife
	if len(g.Instances) == 0 {
		life = slowLife
	}
	if g.Nodegroup != nil {
		if described, err := p.known.nodegroups.getStamped(p, g.Name, motion, life, func() (*model.Nodegroup, error) { return p.nodegroup(g) }); err == nil {
			g.Nodegroup = described
		}
	}
	p.addLaunchFacts(l)
	if len(g.Zones) == 0 {
		g.Zones = p.zonesOf(l)
	}
	if len(g.Instances) > 0 {
		g.Refreshing, _ = p.known.refreshing.getStamped(p, g.Name, motion, life, func() (bool, error) { return p.refreshing(g.Name) })
	}
	if g.WarmPool {
		g.WarmInstances, _ = p.known.warm.getStamped(p, g.Name, stampOf(motion, number(l.raw.WarmPoolSize)), briefLife,
			func() ([]model.InstanceID, error) { return p.warmInstances(g.Name) })
	}
	incarnation := stampOf(g.ARN)
	hooks, err := p.known.hooks.getStamped(p, g.Name, incarnation, slowLife, func() ([]string, error) { return p.terminationHooks(g.Name) })
	g.TerminationHooks, g.HooksKnown = hooks, err == nil
	policies, _ := p.known.policies.getStamped(p, g.Name, incarnation, rareLife, func() ([]string, error) { return p.policies(g.Name) })
	schedules, _ := p.known.schedules.getStamped(p, g.Name, incarnation, rareLife, func() ([]string, error) { return p.schedules(g.Name) })
	g.OtherWriters = sortedSet(slices.Concat(policies, schedules))
}

var taintEffects = map[ekstypes.TaintEffect]corev1.TaintEffect{
	ekstypes.TaintEffectNoSchedule:       corev1.TaintEffectNoSchedule,
	ekstypes.TaintEffectNoExecute:        corev1.TaintEffectNoExecute,
	ekstypes.TaintEffectPreferNoSchedule: corev1.TaintEffectPreferNoSchedule,
}

func (p *pass) nodegroup(g *model.GroupFacts) (*model.Nodegroup, error) {
	ng := *g.Nodegroup
	out, err := attempt(p.ctx, p.Client, request{action: ActionNodegroup, group: g.Name, timeout: readTimeout}, p.eks.DescribeNodegroup,
		&eks.DescribeNodegroupInput{ClusterName: &ng.Cluster, NodegroupName: &ng.Name})
	if err != nil {
		return nil, err
	}
	raw := out.Nodegroup
	if raw == nil {
		return nil, errUnlisted
	}
	ng.Described, ng.Status, ng.AMIType, ng.CapacityType = true, string(raw.Status), string(raw.AmiType), string(raw.CapacityType)
	ng.DiskGiB, ng.InstanceTypes, ng.Labels, ng.Tags = number(raw.DiskSize), retyped[model.InstanceType](raw.InstanceTypes), raw.Labels, raw.Tags
	for _, t := range raw.Taints {
		ng.Taints = append(ng.Taints, corev1.Taint{Key: sdk.ToString(t.Key), Value: sdk.ToString(t.Value), Effect: taintEffects[t.Effect]})
	}
	return &ng, nil
}

func (p *pass) refreshing(name model.GroupName) (bool, error) {
	live := false
	err := eachPage(ActionRefreshes, func(token *string) (*string, error) {
		out, err := read(p.ctx, p.Client, ActionRefreshes, p.scaling.DescribeInstanceRefreshes,
			&autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: (*string)(&name), MaxRecords: sdk.Int32(100), NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, r := range out.InstanceRefreshes {
			switch r.Status {
			case astypes.InstanceRefreshStatusPending, astypes.InstanceRefreshStatusInProgress, astypes.InstanceRefreshStatusBaking,
				astypes.InstanceRefreshStatusCancelling, astypes.InstanceRefreshStatusRollbackInProgress:
				live = true
				return nil, nil
			}
		}
		return out.NextToken, nil
	})
	return live, err
}

func (p *pass) warmInstances(name model.GroupName) ([]model.InstanceID, error) {
	var ids []model.InstanceID
	err := eachPage(ActionWarmPool, func(token *string) (*string, error) {
		out, err := read(p.ctx, p.Client, ActionWarmPool, p.scaling.DescribeWarmPool,
			&autoscaling.DescribeWarmPoolInput{AutoScalingGroupName: (*string)(&name), NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, i := range out.Instances {
			ids = append(ids, model.InstanceID(sdk.ToString(i.InstanceId)))
		}
		return out.NextToken, nil
	})
	return sortedSet(ids), err
}

func (p *pass) terminationHooks(name model.GroupName) ([]string, error) {
	out, err := read(p.ctx, p.Client, ActionHooks, p.scaling.DescribeLifecycleHooks,
		&autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: (*string)(&name)})
	if err != nil {
		return nil, err
	}
	var hooks []string
	for _, h := range out.LifecycleHooks {
		if sdk.ToString(h.LifecycleTransition) == transitionTerminating {
			hooks = append(hooks, sdk.ToString(h.LifecycleHookName))
		}
	}
	return sortedSet(hooks), nil
}

func (p *pass) policies(name model.GroupName) ([]string, error) {
	var names []string
	err := eachPage(ActionPolicies, func(token *string) (*string, error) {
		out, err := read(p.ctx, p.Client, ActionPolicies, p.scaling.DescribePolicies,
			&autoscaling.DescribePoliciesInput{AutoScalingGroupName: (*string)(&name), NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, policy := range out.ScalingPolicies {
			predictive := policy.PredictiveScalingConfiguration
			forecastOnly := predictive != nil && predictive.Mode != astypes.PredictiveScalingModeForecastAndScale
			if (policy.Enabled == nil || *policy.Enabled) && !forecastOnly {
				names = append(names, sdk.ToString(policy.PolicyName))
			}
		}
		return out.NextToken, nil
	})
	return names, err
}

func (p *pass) schedules(name model.GroupName) ([]string, error) {
	var names []string
	err := eachPage(ActionSchedules, func(token *string) (*string, error) {
		out, err := read(p.ctx, p.Client, ActionSchedules, p.scaling.DescribeScheduledActions,
			&autoscaling.DescribeScheduledActionsInput{AutoScalingGroupName: (*string)(&name), NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, action := range out.ScheduledUpdateGroupActions {
			names = append(names, sdk.ToString(action.ScheduledActionName))
		}
		return out.NextToken, nil
	})
	return names, err
}
