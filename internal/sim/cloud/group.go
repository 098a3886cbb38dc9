package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	managedHook = "Terminate-LC-Hook"
	// maxGroupSize bounds the memory that a mistyped size can take.
	maxGroupSize = 100_000
)

// group is a Group with what only AWS knows. Its Instances field is unused: members holds them.
type group struct {
	Group
	members    []*instance
	types      []InstanceType // in order of preference
	templateID string
	versions   []Boot
	created    time.Time
	activities []*activity
	refreshes  []*refresh

	awake, rebalanceDue bool
	retryAt             time.Time // no launch before this, after a failure
	holdUntil           time.Time // no scale-in before this
	resizedAt           time.Time // when someone other than the caller last wrote desired capacity
	surplusCause        Cause     // why live capacity exceeds desired
	// surplusProvoked and skewProvoked record that a caller's write brought the condition about.
	surplusProvoked, skewProvoked bool

	history []pastGroup // kept only while reads can be stale
	frozen  pastGroup   // what reads show until frozen.at
}

type pastGroup struct {
	at   time.Time
	view Group
}

func (g *group) view() Group {
	v := g.Group
	v.Suspended, v.Hooks = slices.Clone(v.Suspended), slices.Clone(v.Hooks)
	v.Instances = make([]Instance, len(g.members))
	for i, in := range g.members {
		v.Instances[i] = in.Instance
	}
	return v
}

func (g *group) suspended(process string) bool { return slices.Contains(g.Suspended, process) }

func (g *group) weight(t InstanceType) int { return max(1, g.Spec.Weights[t.Name]) }

// mixed reports whether the group has a mixed instances policy, as every managed group does.
func (s GroupSpec) mixed() bool {
	return len(s.Types) > 0 || s.Requirements != nil || s.Managed || s.Spot && !s.LaunchConfiguration
}

// live returns the capacity that counts against desired, in units.
func (g *group) live() (units int) {
	for _, in := range g.members {
		if in.State.Live() {
			units += in.Weight
		}
	}
	return units
}

func (g *group) zoneCounts() map[string]int {
	counts := make(map[string]int, len(g.Spec.Zones))
	for _, in := range g.members {
		if in.State.Live() {
			counts[in.Zone]++
		}
	}
	return counts
}

// spread returns the number of live instances in the emptiest zone and in the fullest.
func (g *group) spread() (least, most int) {
	counts := g.zoneCounts()
	least = counts[g.Spec.Zones[0]]
	for _, z := range g.Spec.Zones {
		least, most = min(least, counts[z]), max(most, counts[z])
	}
	return least, most
}

func (g *group) skew() int {
	least, most := g.spread()
	return most - least
}

func (c *Cloud) findGroup(name string) *group {
	for _, g := range c.groups {
		if g.Spec.Name == name || g.ASGName == name {
			return g
		}
	}
	return nil
}

func (c *Cloud) withGroup(name string, change func(*group)) (err error) {
	c.do(func() {
		if g := c.findGroup(name); g != nil {
			change(g)
		} else {
			err = fmt.Errorf("no group is named %q", name)
		}
	})
	return err
}

func (c *Cloud) withInstance(id string, change func(*instance)) (err error) {
	c.do(func() {
		if in := c.byID[id]; in != nil {
			change(in)
		} else {
			err = fmt.Errorf("no instance has the ID %q", id)
		}
	})
	return err
}

// AddGroup creates a group. Its first instances are in service at once, and are announced as events.
func (c *Cloud) AddGroup(spec GroupSpec) (err error) {
	c.do(func() { err = c.addGroup(spec) })
	return err
}

func (c *Cloud) addGroup(spec GroupSpec) error {
	spec = c.groupDefaults(spec)
	if err := errors.Join(c.checkGroup(spec), spec.check()); err != nil {
		return err
	}
	g := &group{created: c.now, templateID: fmt.Sprintf("lt-0%016x", len(c.groups)+1), Group: Group{
		Spec: spec, ASGName: spec.Name, Min: spec.Min, Max: spec.Max, Version: 1,
		Foreign:   spec.Namesake || spec.Cluster != c.cfg.Cluster,
		Suspended: slices.Clone(spec.Suspended), Hooks: slices.Clone(spec.Hooks),
	}}
	var err error
	if g.types, err = c.typesOf(spec); err != nil {
		return err
	}
	if spec.Managed {
		g.ASGName = "eks-" + spec.Nodegroup + "-" + c.uuid()
		g.Hooks = append(g.Hooks, Hook{Name: managedHook, Timeout: Duration(30 * time.Minute)})
	}
	g.ARN = fmt.Sprintf("arn:aws:autoscaling:%s:%s:autoScalingGroup:%s:autoScalingGroupName/%s", c.cfg.Region, c.cfg.Account, c.uuid(), g.ASGName)
	g.Tags = tagsOf(spec)
	g.versions = []Boot{spec.Boot}
	c.groups = append(c.groups, g)
	c.populate(g)
	return nil
}

func (c *Cloud) groupDefaults(s GroupSpec) GroupSpec {
	if s.Zones = slices.Clone(s.Zones); len(s.Zones) == 0 {
		s.Zones = []string{"a", "b", "c"}
	}
	for i, z := range s.Zones {
		s.Zones[i] = c.Zone(z)
	}
	if s.Managed {
		s.Nodegroup = cmp.Or(s.Nodegroup, s.Name)
		s.CapacityRebalance = s.CapacityRebalance || s.Spot
	}
	if len(s.PerZone) == 0 {
		s.PerZone = make([]int, len(s.Zones))
		for i := range min(max(s.Size, s.Min), maxGroupSize+1) {
			s.PerZone[i%len(s.Zones)]++
		}
	}
	s.Boot = c.bootDefaults(s.Boot)
	return s
}

func (c *Cloud) checkGroup(s GroupSpec) error {
	size := 0
	for _, n := range s.PerZone {
		size += min(max(n, 0), maxGroupSize+1)
	}
	switch {
	case s.Name == "" || c.findGroup(s.Name) != nil:
		return errors.New("each group needs a name of its own")
	case s.Min < 0 || s.Max < s.Min:
		return fmt.Errorf("min %d and max %d must satisfy 0 <= min <= max", s.Min, s.Max)
	case size > maxGroupSize || s.Max > maxGroupSize:
		return fmt.Errorf("a group holds at most %d instances", maxGroupSize)
	case len(s.PerZone) != len(s.Zones):
		return fmt.Errorf("perZone has %d numbers for %d zones", len(s.PerZone), len(s.Zones))
	}
	for _, name := range s.StartTypes {
		if _, ok := c.Type(name); !ok {
			return fmt.Errorf("instance type %q is not built in: describe it under types", name)
		}
	}
	for i, z := range s.Zones {
		if !strings.HasPrefix(z, c.cfg.Region) || slices.Index(s.Zones, z) != i {
			return fmt.Errorf("zone %q is listed twice or is not in %s: write a letter or the full name", z, c.cfg.Region)
		}
	}
	return nil
}

func (c *Cloud) typesOf(s GroupSpec) ([]InstanceType, error) {
	var types []InstanceType
	if s.Requirements != nil {
		for _, t := range c.types {
			if t.Arch == "amd64" && s.Requirements.admits(t) {
				types = append(types, t)
			}
		}
		if len(types) == 0 {
			return nil, errors.New("no instance type meets the requirements")
		}
		slices.SortStableFunc(types, func(a, b InstanceType) int { return cmp.Compare(a.Price, b.Price) })
		return types, nil
	}
	names := s.Types
	if len(names) == 0 {
		names = []string{cmp.Or(s.Type, "m5.large")}
	}
	for _, name := range names {
		t, ok := c.Type(strings.ToLower(strings.TrimSpace(name)))
		if !ok {
			return nil, fmt.Errorf("instance type %q is not built in: describe it under types", name)
		}
		types = append(types, t)
	}
	return types, nil
}

func tagsOf(s GroupSpec) map[string]string {
	const discovery = "k8s.io/cluster-autoscaler/"
	tags := map[string]string{}
	if !s.OnlyTags {
		tags["kubernetes.io/cluster/"+s.Cluster], tags[discovery+s.Cluster], tags[discovery+"enabled"] = "owned", "owned", "true"
		if s.Managed {
			tags["eks:cluster-name"], tags["eks:nodegroup-name"] = s.Cluster, s.Nodegroup
		}
	}
	if s.HintTags {
		for k, v := range s.Labels {
			tags[discovery+"node-template/label/"+k] = v
		}
		for _, taint := range s.Taints {
			k, v, effect := SplitTaint(taint)
			tags[discovery+"node-template/taint/"+k] = v + ":" + effect
		}
	}
	maps.Copy(tags, s.Tags)
	return tags
}

// populate gives a new group its first instances, an hour old. A weighted group takes its types in turn.
func (c *Cloud) populate(g *group) {
	for i, zone := range g.Spec.Zones {
		for range g.Spec.PerZone[i] {
			t := g.types[0]
			if len(g.Spec.Weights) > 0 {
				t = g.types[len(g.members)%len(g.types)]
			}
			if n := len(g.members); n < len(g.Spec.StartTypes) {
				t, _ = c.Type(g.Spec.StartTypes[n])
			}
			in := c.newInstance(g, zone, t, g.nextIsSpot(), CauseInitial)
			in.LaunchedAt = c.now.Add(-time.Hour)
			c.emit(EventLaunched, in)
			c.powerOn(in)
			c.enterService(in)
			g.Desired += in.Weight
		}
	}
	c.fillWarmPool(g)
	c.wake(g)
}
