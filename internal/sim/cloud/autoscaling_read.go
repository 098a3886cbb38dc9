package cloud

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

var usualPage = pageLimits{50, 1, 100}

func (c *Cloud) describeGroups(r *request, x *document) error {
	names, filters := r.list("AutoScalingGroupNames.member"), r.filters("Filters.member", "Values.member")
	if limit := max(50, r.number("MaxRecords")); len(names) > limit {
		return invalid("The number of group names that may be passed in is limited to %d", limit)
	}
	for _, f := range filters {
		if f.name != "tag-key" && f.name != "tag-value" && !strings.HasPrefix(f.name, "tag:") || len(f.values) > 5 {
			return invalid("Filter %s is not supported, or has more than 5 values.", f.name)
		}
	}
	found := slices.DeleteFunc(slices.Clone(r.groups), func(g *group) bool { return !selects(names, g.ASGName) || !passes(filters, nil, g.Tags) })
	return writePage(r, x, "AutoScalingGroups", found, usualPage, func(g *group) {
		view := c.shown(r, g)
		c.writeGroup(x, g, view)
		if r.form.Get("IncludeInstances") != "false" {
			writeList(x, "Instances", inPool(view, false), func(in Instance) { g.writeMember(x, in) })
		}
	})
}

// inPool returns the members that are, or are not, in the warm pool.
func inPool(view Group, warm bool) []Instance {
	return slices.DeleteFunc(slices.Clone(view.Instances), func(in Instance) bool { return in.State == Warmed != warm })
}

func (c *Cloud) writeGroup(x *document, g *group, view Group) {
	s := g.Spec
	var subnets, zoneIDs []string
	for _, z := range s.Zones {
		subnets, zoneIDs = append(subnets, SubnetID(z)), append(zoneIDs, c.zoneID(z))
	}
	x.put("AutoScalingGroupName", g.ASGName, "AutoScalingGroupARN", g.ARN, "MinSize", view.Min, "MaxSize", view.Max,
		"DesiredCapacity", view.Desired, "DefaultCooldown", 300, "HealthCheckType", "EC2", "CreatedTime", g.created,
		"VPCZoneIdentifier", strings.Join(subnets, ","), "NewInstancesProtectedFromScaleIn", s.Protected, "CapacityRebalance", s.CapacityRebalance)
	if !s.SubnetsOnly {
		x.strings("AvailabilityZones", s.Zones...)
		x.strings("AvailabilityZoneIds", zoneIDs...)
	}
	x.strings("TargetGroupARNs", s.TargetGroups...)
	writeList(x, "SuspendedProcesses", view.Suspended, func(p string) { x.put("ProcessName", p, "SuspensionReason", "User suspended") })
	writeList(x, "Tags", sortedKeys(view.Tags), func(k string) {
		x.put("Key", k, "ResourceId", g.ASGName, "ResourceType", "auto-scaling-group", "PropagateAtLaunch", true)
		x.in("Value", func() { x.text(view.Tags[k]) })
	})
	if s.mixed() && !s.LaunchConfiguration {
		x.in("MixedInstancesPolicy", func() { g.writeMixedPolicy(x, view.Version) })
	} else {
		g.writeSource(x, "LaunchTemplate", view.Version)
	}
	strategy := "balanced-best-effort"
	if s.BalancedOnly {
		strategy = "balanced-only"
	}
	x.in("AvailabilityZoneDistribution", func() { x.put("CapacityDistributionStrategy", strategy) })
	if s.MaxLifetime > 0 {
		x.put("MaxInstanceLifetime", int(s.MaxLifetime.D().Seconds()))
	}
	if s.Operator != "" {
		x.in("Operator", func() { x.put("Principal", s.Operator) })
	}
	if s.WarmPool != nil {
		s.WarmPool.write(x)
		x.put("WarmPoolSize", len(inPool(view, true)))
	}
}

func (p *WarmPool) write(x *document) {
	x.in("WarmPoolConfiguration", func() {
		x.put("MinSize", p.Size, "PoolState", "Stopped")
		x.in("InstanceReusePolicy", func() { x.put("ReuseOnScaleIn", p.Reuse) })
	})
}

func (g *group) configurationName(version int) string {
	return fmt.Sprintf("%s-%d", g.ASGName, version)
}

// writeSource names the launch configuration, or the launch template under the given element.
func (g *group) writeSource(x *document, element string, version int) {
	if g.Spec.LaunchConfiguration {
		x.put("LaunchConfigurationName", g.configurationName(version))
		return
	}
	x.in(element, func() { x.put("LaunchTemplateId", g.templateID, "LaunchTemplateName", g.ASGName, "Version", version) })
}

func (g *group) writeMixedPolicy(x *document, version int) {
	s := g.Spec
	strategy, percent := "prioritized", 100
	x.in("LaunchTemplate", func() {
		g.writeSource(x, "LaunchTemplateSpecification", version)
		if s.Requirements != nil {
			strategy = "lowest-price"
			writeList(x, "Overrides", []*Requirements{s.Requirements}, func(r *Requirements) { r.write(x) })
			return
		}
		writeList(x, "Overrides", g.types, func(t InstanceType) {
			x.put("InstanceType", t.Name)
			g.writeWeight(x, t)
		})
	})
	if s.Spot {
		percent = s.OnDemandPercent
	}
	x.in("InstancesDistribution", func() {
		x.put("OnDemandAllocationStrategy", strategy, "OnDemandBaseCapacity", s.OnDemandBase,
			"OnDemandPercentageAboveBaseCapacity", percent, "SpotAllocationStrategy", "price-capacity-optimized")
	})
}

func (r *Requirements) write(x *document) {
	bounds := func(name string, low, high int) {
		x.in(name, func() {
			if x.put("Min", low); high > 0 {
				x.put("Max", high)
			}
		})
	}
	x.in("InstanceRequirements", func() {
		bounds("VCpuCount", r.MinVCPUs, r.MaxVCPUs)
		bounds("MemoryMiB", r.MinMemoryMiB, r.MaxMemoryMiB)
		x.strings("AllowedInstanceTypes", r.Allowed...)
		x.strings("ExcludedInstanceTypes", r.Excluded...)
	})
}

func (g *group) writeWeight(x *document, t InstanceType) {
	if len(g.Spec.Weights) > 0 {
		x.put("WeightedCapacity", g.weight(t))
	}
}

func (g *group) writeMember(x *document, in Instance) {
	health := "Healthy"
	if in.EndedBy == CauseExternal {
		health = "Unhealthy"
	}
	x.put("InstanceId", in.ID, "InstanceType", in.Type.Name, "AvailabilityZone", in.Zone, "AvailabilityZoneId", in.ZoneID,
		"LifecycleState", string(in.State), "HealthStatus", health, "ProtectedFromScaleIn", in.Protected)
	g.writeSource(x, "LaunchTemplate", in.Version)
	g.writeWeight(x, in.Type)
}

func (c *Cloud) describeMembers(r *request, x *document) error {
	ids := r.list("InstanceIds.member")
	if len(ids) > 50 {
		return invalid("The number of instance ids that may be passed in is limited to 50")
	}
	var found []Instance
	for _, g := range r.groups {
		found = append(found, slices.DeleteFunc(inPool(c.shown(r, g), false), func(in Instance) bool { return !selects(ids, in.ID) })...)
	}
	return writePage(r, x, "AutoScalingInstances", found, pageLimits{50, 1, 50}, func(in Instance) {
		g := c.byID[in.ID].group
		x.put("AutoScalingGroupName", g.ASGName)
		g.writeMember(x, in)
	})
}

// template is one version of a group's launch template or configuration.
type template struct {
	*group
	version int
}

func (c *Cloud) describeLaunchConfigurations(r *request, x *document) error {
	names := r.list("LaunchConfigurationNames.member")
	var found []template
	for _, g := range r.groups {
		for v := 1; v <= g.Version; v++ {
			if g.Spec.LaunchConfiguration && selects(names, g.configurationName(v)) {
				found = append(found, template{g, v})
			}
		}
	}
	return writePage(r, x, "LaunchConfigurations", found, usualPage, func(t template) {
		boot := t.boot(t.version)
		x.put("LaunchConfigurationName", t.configurationName(t.version), "ImageId", t.image(boot).id(),
			"InstanceType", t.types[0].Name, "UserData", encode(c.userData(boot)), "CreatedTime", t.created)
		if t.Spec.Spot {
			x.put("SpotPrice", t.types[0].Price)
		}
		disks := t.image(boot).disks(boot.DiskGiB)
		writeList(x, "BlockDeviceMappings", sortedKeys(disks), func(device string) {
			x.put("DeviceName", device)
			x.in("Ebs", func() { x.put("VolumeSize", disks[device]) })
		})
	})
}

func (h Hook) transition() string {
	if h.Launch {
		return "autoscaling:EC2_INSTANCE_LAUNCHING"
	}
	return "autoscaling:EC2_INSTANCE_TERMINATING"
}

func (c *Cloud) describeHooks(r *request, x *document) error {
	names := r.list("LifecycleHookNames.member")
	hooks := slices.DeleteFunc(slices.Clone(c.shown(r, r.group).Hooks), func(h Hook) bool { return !selects(names, h.Name) })
	writeList(x, "LifecycleHooks", hooks, func(h Hook) {
		result, seconds := "CONTINUE", int(h.Timeout.Or(time.Hour).Seconds())
		if h.Abandon {
			result = "ABANDON"
		}
		x.put("AutoScalingGroupName", r.group.ASGName, "LifecycleHookName", h.Name, "LifecycleTransition", h.transition(),
			"HeartbeatTimeout", seconds, "GlobalTimeout", min(100*seconds, 48*3600), "DefaultResult", result, "NotificationMetadata", h.Metadata)
	})
	return nil
}

func (c *Cloud) describeRefreshes(r *request, x *document) error {
	newestFirst := slices.Clone(r.group.refreshes)
	slices.Reverse(newestFirst)
	return writePage(r, x, "InstanceRefreshes", newestFirst, usualPage, func(f *refresh) {
		x.put("AutoScalingGroupName", r.group.ASGName, "InstanceRefreshId", f.id, "Status", f.status, "StartTime", f.start)
	})
}

func (c *Cloud) describeWarmPool(r *request, x *document) error {
	if pool := r.group.Spec.WarmPool; pool != nil {
		pool.write(x)
	}
	return writePage(r, x, "Instances", inPool(c.shown(r, r.group), true), pageLimits{50, 1, 50}, func(in Instance) { r.group.writeMember(x, in) })
}

func (c *Cloud) describePolicies(r *request, x *document) error {
	return writeNamed(r, x, "ScalingPolicies", "PolicyName", func(s GroupSpec) []string { return s.Policies })
}

func (c *Cloud) describeScheduledActions(r *request, x *document) error {
	return writeNamed(r, x, "ScheduledUpdateGroupActions", "ScheduledActionName", func(s GroupSpec) []string { return s.ScheduledActions })
}

// writeNamed lists things of which the model knows only the name and the group.
func writeNamed(r *request, x *document, list, field string, names func(GroupSpec) []string) error {
	var found [][2]string
	for _, g := range r.groups {
		if cmp.Or(r.form.Get("AutoScalingGroupName"), g.ASGName) == g.ASGName {
			for _, name := range names(g.Spec) {
				found = append(found, [2]string{g.ASGName, name})
			}
		}
	}
	return writePage(r, x, list, found, usualPage, func(f [2]string) { x.put("AutoScalingGroupName", f[0], field, f[1]) })
}
