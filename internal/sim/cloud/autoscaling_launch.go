package cloud

import (
	"regexp"
	"slices"
	"time"
)

const tokenLifetime = 8 * time.Hour

var tokenPattern = regexp.MustCompile(`^[A-Za-z0-9_/-]{1,64}$`)

// launchRecord is what a client token remembers.
type launchRecord struct {
	at       time.Time
	input    string
	launched []*instance
	failures []launchFailure
}

func (c *Cloud) launchInstances(r *request, x *document) error {
	g, token := r.group, r.form.Get("ClientToken")
	r.call.Count = r.number("RequestedCapacity")
	if err := c.mayLaunch(r); err != nil {
		return err
	}
	zone, err := c.launchZone(r)
	if err != nil {
		return err
	}
	r.call.Zone = zone
	record := c.tokens[token]
	switch {
	case !tokenPattern.MatchString(token) || r.call.Count < 1:
		return invalid("ClientToken must match %s and RequestedCapacity must be at least 1.", tokenPattern)
	case record == nil || c.now.Sub(record.at) >= tokenLifetime || len(record.launched) == 0 && c.cfg.Behaviour.FailedTokenRetries:
		if record, err = c.launchNow(r, zone); err != nil {
			return err
		}
		c.tokens[token] = record
	case record.input != r.form.Encode():
		return refuse("IdempotentParameterMismatch", "The client token was used before with other parameters.")
	}
	x.put("AutoScalingGroupName", g.ASGName, "ClientToken", token)
	place := func(instanceType string, spot bool) {
		x.put("InstanceType", instanceType, "MarketType", map[bool]string{true: "Spot", false: "OnDemand"}[spot],
			"AvailabilityZone", zone, "AvailabilityZoneId", c.zoneID(zone), "SubnetId", SubnetID(zone))
	}
	writeList(x, "Instances", byType(record.launched), func(same []*instance) {
		place(same[0].Type.Name, same[0].Spot)
		writeList(x, "InstanceIds", same, func(in *instance) { x.text(in.ID) })
	})
	writeList(x, "Errors", record.failures, func(f launchFailure) {
		place(f.instanceType, f.spot)
		x.put("ErrorCode", f.code, "ErrorMessage", f.text)
	})
	return nil
}

func byType(instances []*instance) (sets [][]*instance) {
	for _, in := range instances {
		if i := slices.IndexFunc(sets, func(set []*instance) bool { return set[0].Type.Name == in.Type.Name }); i >= 0 {
			sets[i] = append(sets[i], in)
		} else {
			sets = append(sets, []*instance{in})
		}
	}
	return sets
}

// mayLaunch checks the further permissions that the call needs, and that the group supports it.
func (c *Cloud) mayLaunch(r *request) error {
	s, b := r.group.Spec, c.cfg.Behaviour
	needs := []string{"ec2:CreateFleet", "ec2:DescribeLaunchTemplateVersions"}
	if b.LaunchNeedsRunInstances {
		needs = append(needs, "ec2:RunInstances", "ec2:CreateTags", "iam:PassRole")
	}
	for _, action := range needs {
		if err := c.authorize(r, action, "*", nil); err != nil {
			return err
		}
	}
	switch {
	case s.LaunchConfiguration:
		return invalid("LaunchInstances does not support groups that use a launch configuration.")
	case s.Spot && (s.OnDemandBase > 0 || s.OnDemandPercent > 0 && s.OnDemandPercent < 100):
		return invalid("LaunchInstances does not support groups that mix On-Demand and Spot Instances.")
	case s.WarmPool != nil, s.Managed && b.LaunchRefusesManaged, s.Requirements != nil && b.LaunchRefusesAttributeBased,
		s.BalancedOnly && b.LaunchRefusesBalancedOnly:
		return refuse("UnsupportedOperation", "LaunchInstances is not supported for this Auto Scaling group.")
	case r.group.suspended("Launch") && !b.LaunchIgnoresSuspension:
		return invalid("The Launch process is suspended for this Auto Scaling group.")
	}
	return nil
}

func (c *Cloud) launchZone(r *request) (string, error) {
	names, ids, subnets := r.list("AvailabilityZones.member"), r.list("AvailabilityZoneIds.member"), r.list("SubnetIds.member")
	if len(names)+len(ids) > 1 || len(subnets) > 1 {
		return "", invalid("Specify at most one Availability Zone, by name or by ID, and at most one subnet.")
	}
	zones := slices.DeleteFunc(slices.Clone(r.group.Spec.Zones), func(z string) bool {
		return !selects(names, z) || !selects(ids, c.zoneID(z)) || !selects(subnets, SubnetID(z))
	})
	if len(zones) != 1 {
		return "", invalid("Specify one Availability Zone or subnet of the Auto Scaling group.")
	}
	return zones[0], nil
}

func (c *Cloud) launchNow(r *request, zone string) (*launchRecord, error) {
	g, b, wanted := r.group, c.cfg.Behaviour, r.call.Count
	if room := g.Max - g.Desired; wanted > room {
		if !b.LaunchTrimsAtMax || room < 1 {
			return nil, invalid("The requested capacity %d would take the group above its max size %d.", wanted, g.Max)
		}
		wanted = room
	}
	if b.LaunchVisibleAfter > 0 && !c.now.Before(g.frozen.at) {
		g.frozen = pastGroup{c.now.Add(b.LaunchVisibleAfter.D()), g.view()}
	}
	record := &launchRecord{at: c.now, input: r.form.Encode()}
	c.asCaller(g, func() {
		units := 0
		for units < wanted && len(record.launched) < 100 && record.failures == nil {
			var in *instance
			if in, record.failures = c.launch(g, zone, CauseCall); in != nil {
				in.Token, units = r.form.Get("ClientToken"), units+in.Weight
				record.launched, r.call.Instances = append(record.launched, in), append(r.call.Instances, in.ID)
			}
		}
		switch {
		case r.form.Get("RetryStrategy") == "retry-with-group-configuration", units > 0 && b.PartialLaunchRaisesAll && !b.LaunchKeepsDesired:
			g.Desired += wanted
		case !b.LaunchKeepsDesired:
			g.Desired = min(g.Desired+units, g.Max)
		case units > 0:
			c.holdScaleIn(g)
		}
	})
	return record, nil
}
