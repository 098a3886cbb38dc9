package aws

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/davit-autoscaler/davit/internal/model"
)

// groupFacts converts what DescribeAutoScalingGroups alone says.
func groupFacts(raw *astypes.AutoScalingGroup, readAt time.Time) *model.GroupFacts {
	g := &model.GroupFacts{
		Name: model.GroupName(sdk.ToString(raw.AutoScalingGroupName)), ARN: sdk.ToString(raw.AutoScalingGroupARN), ReadAt: readAt,
		Min: number(raw.MinSize), Max: number(raw.MaxSize), Desired: number(raw.DesiredCapacity),
		Tags: make(map[string]string, len(raw.Tags)), Zones: sortedSet(retyped[model.Zone](raw.AvailabilityZones)),
		WarmPool: raw.WarmPoolConfiguration != nil, CapacityRebalance: sdk.ToBool(raw.CapacityRebalance),
		Deleting: mentions(sdk.ToString(raw.Status), "delet"), Market: model.OnDemand, Prioritized: true,
	}
	for _, tag := range raw.Tags {
		g.Tags[sdk.ToString(tag.Key)] = sdk.ToString(tag.Value)
	}
	g.Subnets = sortedSet(strings.Fields(strings.ReplaceAll(sdk.ToString(raw.VPCZoneIdentifier), ",", " ")))
	for _, process := range raw.SuspendedProcesses {
		g.Suspended = append(g.Suspended, sdk.ToString(process.ProcessName))
	}
	slices.Sort(g.Suspended)
	if raw.Operator != nil {
		g.Operator = sdk.ToString(raw.Operator.Principal)
	}
	if cluster, name := g.Tags[tagCluster], g.Tags[tagNodegroup]; cluster != "" && name != "" {
		g.Nodegroup = &model.Nodegroup{Cluster: cluster, Name: name}
	}
	if policy := raw.MixedInstancesPolicy; policy != nil && policy.InstancesDistribution != nil {
		g.Market = marketOf(policy.InstancesDistribution)
		g.Prioritized = g.Market == model.OnDemand && sdk.ToString(policy.InstancesDistribution.OnDemandAllocationStrategy) != "lowest-price"
	}
	g.Instances = make([]model.Instance, 0, len(raw.Instances))
	for i := range raw.Instances {
		g.Instances = append(g.Instances, member(&raw.Instances[i]))
	}
	slices.SortFunc(g.Instances, func(a, b model.Instance) int { return cmp.Compare(a.ID, b.ID) })
	return g
}

func member(raw *astypes.Instance) model.Instance {
	return model.Instance{
		ID: model.InstanceID(sdk.ToString(raw.InstanceId)), Zone: model.Zone(sdk.ToString(raw.AvailabilityZone)),
		Type: model.InstanceType(sdk.ToString(raw.InstanceType)), Weight: weightOf(raw.WeightedCapacity),
		Lifecycle: string(raw.LifecycleState), Protected: sdk.ToBool(raw.ProtectedFromScaleIn),
		Template: referenceTo(raw.LaunchTemplate, raw.LaunchConfigurationName).String(),
	}
}

func marketOf(d *astypes.InstancesDistribution) model.Market {
	switch percent := d.OnDemandPercentageAboveBaseCapacity; {
	case percent == nil || *percent == 100:
		return model.OnDemand
	case *percent == 0 && number(d.OnDemandBaseCapacity) == 0:
		return model.Spot
	}
	return model.MixedMarket
}

func weightOf(text *string) int {
	weight, _ := strconv.Atoi(sdk.ToString(text))
	return max(weight, 1)
}

// sortedSet sorts in place, and drops repeats and the zero value.
func sortedSet[T cmp.Ordered](values []T) []T {
	var zero T
	values = slices.DeleteFunc(values, func(v T) bool { return v == zero })
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	return slices.Compact(values)
}
