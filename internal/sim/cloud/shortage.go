package cloud

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// ShortageKind is a reason for EC2 to refuse a launch.
type ShortageKind string

// The kinds of shortage.
const (
	NoCapacity  ShortageKind = "capacity"
	Quota       ShortageKind = "quota"
	SubnetFull  ShortageKind = "subnet"
	Unsupported ShortageKind = "unsupported" // the type is not sold in the zone
	SpotPrice   ShortageKind = "spot-price"
	BadKMSKey   ShortageKind = "kms"
)

// Shortage makes launches fail. An empty Group, Type, Zone or Market matches all.
type Shortage struct {
	Kind   ShortageKind `json:"kind,omitempty"` // default capacity
	Group  string       `json:"group,omitempty"`
	Type   string       `json:"type,omitempty"` // a name or a pattern such as m5.*
	Zone   string       `json:"zone,omitempty"`
	Market string       `json:"market,omitempty"` // spot or on-demand
	// Remaining is the number of launches that still succeed.
	Remaining int `json:"remaining,omitempty"`
	// VCPUs is a quota's limit on all matching instances together.
	VCPUs int `json:"vcpus,omitempty"`
	// For is how long it lasts; zero is until ClearShortages.
	For Duration `json:"for,omitempty"`
}

type activeShortage struct {
	Shortage
	since time.Time
}

type launchFailure struct {
	code, text, zone, instanceType string
	spot                           bool
}

// AddShortage starts a shortage.
func (c *Cloud) AddShortage(s Shortage) error {
	s.Kind, s.Zone = cmp.Or(s.Kind, NoCapacity), c.Zone(s.Zone)
	if kinds := []ShortageKind{NoCapacity, Quota, SubnetFull, Unsupported, SpotPrice, BadKMSKey}; !slices.Contains(kinds, s.Kind) {
		return fmt.Errorf("shortage kind %q is not one of %v", s.Kind, kinds)
	}
	if !slices.Contains([]string{"", "spot", "on-demand"}, s.Market) {
		return fmt.Errorf("market %q is neither spot nor on-demand", s.Market)
	}
	if _, ok := c.Group(s.Group); s.Group != "" && !ok {
		return fmt.Errorf("no group is named %q", s.Group)
	}
	c.do(func() { c.shortages = append(c.shortages, &activeShortage{s, c.now}) })
	return nil
}

// ClearShortages ends every shortage.
func (c *Cloud) ClearShortages() { c.do(func() { c.shortages = nil }) }

// lasts reports whether something that began at since and goes on for d (zero is for ever) is still in force.
func (c *Cloud) lasts(since time.Time, d Duration) bool {
	return d == 0 || c.now.Before(since.Add(d.D()))
}

func (s *activeShortage) covers(g *group, zone, instanceType string, spot bool) bool {
	return (s.Group == "" || s.Group == g.Spec.Name || s.Group == g.ASGName) && (s.Zone == "" || s.Zone == zone) &&
		(s.Type == "" || matches(s.Type, instanceType)) && (s.Market == "" || s.Market == "spot" == spot)
}

// shortageOf says why a launch fails. If it does not, the launch is taken from what remains.
func (c *Cloud) shortageOf(g *group, zone string, t InstanceType, spot bool) (launchFailure, bool) {
	var covering []*activeShortage
	for _, s := range c.shortages {
		if !c.lasts(s.since, s.For) || !s.covers(g, zone, t.Name, spot) {
			continue
		}
		if s.Remaining <= 0 && (s.Kind != Quota || c.vcpusUnder(s)+t.VCPUs > s.VCPUs) {
			code, text := s.explain(zone, t, spot)
			return launchFailure{code, text, zone, t.Name, spot}, true
		}
		covering = append(covering, s)
	}
	for _, s := range covering {
		s.Remaining--
	}
	return launchFailure{}, false
}

func (c *Cloud) vcpusUnder(s *activeShortage) (vcpus int) {
	for _, g := range c.groups {
		for _, in := range g.members {
			if in.State != Warmed && s.covers(g, in.Zone, in.Type.Name, in.Spot) {
				vcpus += in.Type.VCPUs
			}
		}
	}
	return vcpus
}

func (s *activeShortage) explain(zone string, t InstanceType, spot bool) (code, text string) {
	switch {
	case s.Kind == Quota && spot:
		return "MaxSpotInstanceCountExceeded", "Max spot instance count exceeded."
	case s.Kind == Quota:
		return "VcpuLimitExceeded", fmt.Sprintf("You have requested more vCPU capacity than your current vCPU limit of %d allows "+
			"for the instance bucket that the specified instance type belongs to.", s.VCPUs)
	case s.Kind == SubnetFull:
		return "InsufficientFreeAddressesInSubnet", fmt.Sprintf("There are not enough free addresses in subnet '%s' to satisfy "+
			"the requested number of instances.", SubnetID(zone))
	case s.Kind == Unsupported:
		return "InvalidFleetConfiguration", fmt.Sprintf("Your requested instance type (%s) is not supported in your requested "+
			"Availability Zone (%s).", t.Name, zone)
	case s.Kind == SpotPrice:
		return "SpotMaxPriceTooLow", fmt.Sprintf("Your Spot request price of 0.001 is lower than the minimum required Spot request "+
			"fulfillment price of %g.", t.SpotPrice(zone))
	case s.Kind == BadKMSKey:
		return "Client.InternalError", "Client error on launch."
	case spot:
		return "InsufficientInstanceCapacity", "There is no Spot capacity available that matches your request."
	}
	return "InsufficientInstanceCapacity", fmt.Sprintf("We currently do not have sufficient %s capacity in the Availability Zone "+
		"you requested (%s). Our system will be working on provisioning additional capacity.", t.Name, zone)
}
