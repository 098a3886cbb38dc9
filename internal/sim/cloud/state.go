package cloud

import (
	"slices"
	"strings"
	"time"
)

// State is an instance's lifecycle state in its group.
type State string

// The lifecycle states.
const (
	Pending            State = "Pending"
	PendingWait        State = "Pending:Wait"
	InService          State = "InService"
	Standby            State = "Standby"
	TerminatingWait    State = "Terminating:Wait"
	TerminatingProceed State = "Terminating:Proceed"
	Terminated         State = "Terminated"
	Warmed             State = "Warmed:Stopped"
)

// Live reports whether an instance in this state counts against desired capacity.
func (s State) Live() bool { return s == InService || strings.HasPrefix(string(s), "Pending") }

// Cause says why an instance was launched or ended.
type Cause string

// The causes. Only CauseCall and CauseDesired can be the direct work of a caller of the API.
const (
	CauseInitial   Cause = "initial"   // the group started with it
	CauseCall      Cause = "call"      // LaunchInstances or TerminateInstanceInAutoScalingGroup
	CauseDesired   Cause = "desired"   // a difference between desired and actual capacity
	CauseRebalance Cause = "rebalance" // AZRebalance
	CauseRefresh   Cause = "refresh"
	CauseLifetime  Cause = "lifetime"
	CauseUpdate    Cause = "update" // a node group update
	CauseSpot      Cause = "spot"
	CauseAbandoned Cause = "abandoned" // by a launch hook
	CauseExternal  Cause = "external"  // ended through EC2, or failed
)

// Instance is the truth about one instance at one time. Its maps and slices are shared: do not change them.
type Instance struct {
	ID      string
	Group   string // GroupSpec.Name
	DNSName string // the private DNS name, which is also the Node's name
	IP      string
	Region  string
	Zone    string
	ZoneID  string
	Type    InstanceType
	Spot    bool
	Weight  int
	Price   float64 // dollars an hour

	// Boot is the template version it started from, with Cluster, OS and DiskGiB filled in, and MaxPods if managed.
	Boot      Boot
	Version   int
	ImageID   string
	Nodegroup string // empty unless its group is managed
	// Joins reports whether it registers as a Node of the cluster under test.
	Joins bool

	State     State
	Running   bool // powered on
	Protected bool

	LaunchedAt time.Time
	LaunchedBy Cause
	Token      string // the client token of the LaunchInstances call
	EndedBy    Cause  // empty until it leaves service
	// Provoked reports that a caller of the API ended it, or made AWS do so by lowering desired capacity or skewing the zones.
	Provoked bool
}

// Group is the truth about one group at one time.
type Group struct {
	Spec    GroupSpec // with defaults filled in and Zones spelled out
	ASGName string
	ARN     string
	Tags    map[string]string
	// Foreign reports that the group belongs to another cluster than the one under test.
	Foreign           bool
	Min, Max, Desired int
	Version           int // of the launch template
	Suspended         []string
	Hooks             []Hook
	Updating          bool
	Instances         []Instance // members that are not yet Terminated, the warm pool included
}

// LiveByZone counts the live instances in each of Spec.Zones.
func (g Group) LiveByZone() []int {
	counts := make([]int, len(g.Spec.Zones))
	for _, in := range g.Instances {
		if in.State.Live() {
			counts[slices.Index(g.Spec.Zones, in.Zone)]++
		}
	}
	return counts
}

// EventKind is a step in the life of an instance.
type EventKind string

// The kinds of event, in the order in which they can happen.
const (
	EventLaunched    EventKind = "launched"    // it has an ID and is billed
	EventRunning     EventKind = "running"     // it begins to boot
	EventWarned      EventKind = "warned"      // Spot's two-minute notice
	EventTerminating EventKind = "terminating" // it left service; hooks may still hold it, running
	EventStopped     EventKind = "stopped"     // its power is off: its pods are dead
	EventTerminated  EventKind = "terminated"  // it is gone
)

// Event reports a step in the life of an instance.
type Event struct {
	Time     time.Time
	Kind     EventKind
	Instance Instance
}

// Call is one entry of the call log.
type Call struct {
	Time   time.Time
	Action string // as the API spells it, such as SetDesiredCapacity
	Group  string // GroupSpec.Name, if the call is about one group
	Write  bool   // it asks to change a group
	// Outcome is "ok", the error code, or "timeout" if the caller got no reply.
	Outcome string
	// Applied reports that AWS carried the call out, whatever the caller heard.
	Applied   bool
	Instances []string // those launched or named
	Zone      string   // of LaunchInstances
	Hook      string   // the lifecycle hook that was answered
	// Count is the capacity that LaunchInstances asked for, or the change that another call made to desired capacity.
	Count int
}

// Calls returns the call log.
func (c *Cloud) Calls() (calls []Call) {
	c.do(func() { calls = slices.Clip(c.calls) })
	return calls
}

// Groups returns every group, in the order of creation.
func (c *Cloud) Groups() (groups []Group) {
	c.do(func() {
		for _, g := range c.groups {
			groups = append(groups, g.view())
		}
	})
	return groups
}

// Group returns one group, by its spec's name or its name in AWS.
func (c *Cloud) Group(name string) (view Group, ok bool) {
	err := c.withGroup(name, func(g *group) { view = g.view() })
	return view, err == nil
}

// Instances returns every instance there has been, in the order of launch.
func (c *Cloud) Instances() (all []Instance) {
	c.do(func() {
		for _, in := range c.instances {
			all = append(all, in.Instance)
		}
	})
	return all
}

// Instance returns one instance by ID.
func (c *Cloud) Instance(id string) (view Instance, ok bool) {
	err := c.withInstance(id, func(in *instance) { view = in.Instance })
	return view, err == nil
}
