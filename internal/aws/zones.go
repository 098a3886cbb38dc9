package aws

import (
	"maps"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/davit-autoscaler/davit/internal/model"
)

// zoneIDs maps the groups' zones to their IDs, from EC2 or failing that from the groups themselves.
func (p *pass) zoneIDs(groups []*listed) map[model.Zone]string {
	ids := map[model.Zone]string{}
	if len(groups) > 0 {
		maps.Copy(ids, p.regionZones())
	}
	for _, g := range groups {
		if len(g.raw.AvailabilityZones) == 1 && len(g.raw.AvailabilityZoneIds) == 1 {
			ids[model.Zone(g.raw.AvailabilityZones[0])] = g.raw.AvailabilityZoneIds[0]
		}
		for _, i := range g.raw.Instances {
			if id := sdk.ToString(i.AvailabilityZoneId); id != "" {
				ids[model.Zone(sdk.ToString(i.AvailabilityZone))] = id
			}
		}
	}
	return ids
}

func (p *pass) regionZones() map[model.Zone]string {
	ids, _ := p.known.zoneIDs.get(p, struct{}{}, fixedLife, func() (map[model.Zone]string, error) {
		out, err := read(p.ctx, p.Client, ActionZones, p.ec2.DescribeAvailabilityZones, &ec2.DescribeAvailabilityZonesInput{})
		if err != nil {
			return nil, err
		}
		ids := map[model.Zone]string{}
		for _, z := range out.AvailabilityZones {
			ids[model.Zone(sdk.ToString(z.ZoneName))] = sdk.ToString(z.ZoneId)
		}
		return ids, nil
	})
	return ids
}

// zonesOf finds the zones of a group that lists none: from its subnets, or failing that from where it has launched.
func (p *pass) zonesOf(l *listed) []model.Zone {
	g := l.facts
	bySubnet := p.known.subnetZones.getAll(p, g.Subnets, valuesPerFilter, fixedLife, p.subnetZones)
	zones := slices.Collect(maps.Values(bySubnet))
	if len(g.Subnets) > 0 && len(bySubnet) == len(g.Subnets) {
		return sortedSet(zones)
	}
	for zone, id := range p.regionZones() {
		if slices.Contains(l.raw.AvailabilityZoneIds, id) {
			zones = append(zones, zone)
		}
	}
	past, _ := p.known.pastZones.get(p, g.Name, slowLife, func() (map[string]model.Zone, error) { return p.pastZones(g.Name) })
	for _, subnet := range g.Subnets {
		zones = append(zones, past[subnet])
	}
	for _, i := range g.Instances {
		zones = append(zones, i.Zone)
	}
	return sortedSet(zones)
}

func (p *pass) subnetZones(subnets []string) (map[string]model.Zone, error) {
	zones := map[string]model.Zone{}
	return zones, eachPage(ActionSubnets, func(token *string) (*string, error) {
		out, err := read(p.ctx, p.Client, ActionSubnets, p.ec2.DescribeSubnets,
			&ec2.DescribeSubnetsInput{Filters: ec2Filter("subnet-id", subnets), NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, s := range out.Subnets {
			zones[sdk.ToString(s.SubnetId)] = model.Zone(sdk.ToString(s.AvailabilityZone))
		}
		return out.NextToken, nil
	})
}

// pastZones reads the zone of each subnet from the group's latest activities.
func (p *pass) pastZones(name model.GroupName) (map[string]model.Zone, error) {
	out, err := read(p.ctx, p.Client, ActionActivities, p.scaling.DescribeScalingActivities,
		&autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: (*string)(&name)})
	if err != nil {
		return nil, err
	}
	zones := map[string]model.Zone{}
	for _, activity := range out.Activities {
		if place := placeOf(activity.Details); place.Zone != "" {
			zones[place.Subnet] = place.Zone
		}
	}
	return zones, nil
}
