package cloud

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/clock"
)

// Duration is a time.Duration that JSON and YAML spell like "90s" or "1h30m".
type Duration time.Duration

// D returns d as a time.Duration.
func (d Duration) D() time.Duration { return time.Duration(d) }

// Or returns d, or fallback if d is zero.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == 0 {
		return fallback
	}
	return d.D()
}

// MarshalJSON implements json.Marshaler.
func (d Duration) MarshalJSON() ([]byte, error) { return []byte(strconv.Quote(d.D().String())), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	v, err := time.ParseDuration(strings.ToLower(strings.Trim(string(data), `" `)))
	if err != nil || v < 0 {
		return fmt.Errorf("%s is not a duration: write it like 90s, 15m or 1h30m", data)
	}
	*d = Duration(v)
	return nil
}

// Config describes one account in one region. Its zero value is usable.
type Config struct {
	Region  string `json:"region,omitempty"`  // default us-east-1
	Account string `json:"account,omitempty"` // default 111122223333
	// Cluster names the cluster under test. The default is "prod".
	Cluster string `json:"cluster,omitempty"`
	// Endpoint and CertificateAuthority (PEM) identify that cluster in user data. Both have defaults.
	Endpoint             string `json:"endpoint,omitempty"`
	CertificateAuthority string `json:"certificateAuthority,omitempty"`

	Role      Role           `json:"role,omitzero"`
	Groups    []GroupSpec    `json:"groups,omitempty"`
	Types     []InstanceType `json:"types,omitempty"` // added to, or replacing, those of Catalog
	Behaviour Behaviour      `json:"behaviour,omitzero"`
	Timing    Timing         `json:"timing,omitzero"`
	Seed      uint64         `json:"seed,omitempty"`

	// Clock defaults to the wall clock.
	Clock clock.PassiveClock `json:"-"`
	// Latency is real time that ServeHTTP, but not RoundTrip, spends on each call.
	Latency time.Duration `json:"-"`
	// OnEvent and OnCall are told of everything in order, with no lock held. They may call the Cloud.
	// The instances that groups start with are not announced: read them with Instances.
	OnEvent func(Event) `json:"-"`
	OnCall  func(Call)  `json:"-"`
}

// Timing says how long AWS takes. Zero means at once, unless a default is named.
type Timing struct {
	React    Duration `json:"react,omitempty"`    // from a change in a group to its launches and scale-ins
	Start    Duration `json:"start,omitempty"`    // from a launch to a running instance
	Shutdown Duration `json:"shutdown,omitempty"` // how long an instance that is powered off stays listed
	Retry    Duration `json:"retry,omitempty"`    // between failed launches; default 1m
	// Rebalance runs from uneven zones to AZRebalance's launch (default 10s), Victim from there to its termination (default 23s).
	Rebalance Duration `json:"rebalance,omitempty"`
	Victim    Duration `json:"victim,omitempty"`
	// Step separates the replacements of an instance refresh or a node group update; default 2m.
	Step Duration `json:"step,omitempty"`
	// ManagedHook is how long EKS holds a managed group's ending instance, unless Drained is called first.
	ManagedHook Duration `json:"managedHook,omitempty"`
}

// Behaviour has one switch for each thing that AWS does not document. The zero value is the likelier
// reading or, where neither is likelier, the harsher one.
type Behaviour struct {
	// LaunchKeepsDesired makes LaunchInstances leave desired capacity alone, so that the group soon scales in.
	LaunchKeepsDesired bool `json:"launchKeepsDesired,omitempty"`
	// PartialLaunchRaisesAll raises desired capacity by the whole request after a partial success.
	PartialLaunchRaisesAll bool `json:"partialLaunchRaisesAll,omitempty"`
	// LaunchTrimsAtMax launches up to the maximum size, where otherwise the call fails.
	LaunchTrimsAtMax            bool `json:"launchTrimsAtMax,omitempty"`
	LaunchRefusesManaged        bool `json:"launchRefusesManaged,omitempty"`
	LaunchRefusesAttributeBased bool `json:"launchRefusesAttributeBased,omitempty"`
	LaunchRefusesBalancedOnly   bool `json:"launchRefusesBalancedOnly,omitempty"`
	LaunchIgnoresSuspension     bool `json:"launchIgnoresSuspension,omitempty"`
	LaunchRecordsNoActivity     bool `json:"launchRecordsNoActivity,omitempty"`
	// LaunchNeedsRunInstances also demands ec2:RunInstances, ec2:CreateTags and iam:PassRole of the caller.
	LaunchNeedsRunInstances bool `json:"launchNeedsRunInstances,omitempty"`
	// FailedTokenRetries makes a token whose launch failed launch again, where otherwise it replays the failure.
	FailedTokenRetries bool `json:"failedTokenRetries,omitempty"`
	// LaunchVisibleAfter hides the effects of LaunchInstances from reads for a while.
	LaunchVisibleAfter Duration `json:"launchVisibleAfter,omitempty"`
	// TerminateDecrementsOnce makes it harmless to repeat a termination.
	TerminateDecrementsOnce bool `json:"terminateDecrementsOnce,omitempty"`
	// DecrementIgnoresWeight subtracts one unit for a terminated instance, whatever its weight.
	DecrementIgnoresWeight bool `json:"decrementIgnoresWeight,omitempty"`
	// RebalanceWhenProtected lets AZRebalance launch although it has no instance that it may end.
	RebalanceWhenProtected bool `json:"rebalanceWhenProtected,omitempty"`
	// OrderedTies breaks ties between zones and victims by order, where otherwise the seed does.
	OrderedTies bool `json:"orderedTies,omitempty"`
	// UpdateResumesRebalance makes a node group update undo a suspension of AZRebalance.
	UpdateResumesRebalance bool `json:"updateResumesRebalance,omitempty"`
	// BareFailureMessages leaves the error code out of every failed activity.
	BareFailureMessages bool `json:"bareFailureMessages,omitempty"`
	// ThrottleAsRateExceeded uses the code in Auto Scaling's reference, which the SDK does not retry.
	ThrottleAsRateExceeded bool `json:"throttleAsRateExceeded,omitempty"`
	// PageSize, if set, caps every page.
	PageSize int `json:"pageSize,omitempty"`
}

// GroupSpec describes an Auto Scaling group, or a managed node group with its Auto Scaling group.
type GroupSpec struct {
	// Name is how every method of Cloud names the group. It is also the name in AWS, unless the group is managed.
	Name string `json:"name"`
	// Managed makes it an EKS node group called Nodegroup (by default Name), whose own group is eks-<Nodegroup>-<uuid>.
	Managed   bool   `json:"managed,omitempty"`
	Nodegroup string `json:"nodegroup,omitempty"`
	// Zones are full names or letters. The default is a, b and c.
	Zones []string `json:"zones,omitempty"`
	Min   int      `json:"min,omitempty"`
	Max   int      `json:"max"`
	// Size is the number of instances at the start, spread evenly. PerZone gives them zone by zone instead.
	Size    int   `json:"size,omitempty"`
	PerZone []int `json:"perZone,omitempty"`

	// Type is the one instance type (default m5.large). Types or Requirements make a mixed instances policy.
	Type         string         `json:"type,omitempty"`
	Types        []string       `json:"types,omitempty"`
	Weights      map[string]int `json:"weights,omitempty"`
	Requirements *Requirements  `json:"requirements,omitempty"`
	// StartTypes gives the type of each instance at the start, zone after zone.
	StartTypes []string `json:"startTypes,omitempty"`
	// Spot buys Spot for all but the first OnDemandBase instances and OnDemandPercent of the rest.
	Spot              bool `json:"spot,omitempty"`
	OnDemandBase      int  `json:"onDemandBase,omitempty"`
	OnDemandPercent   int  `json:"onDemandPercent,omitempty"`
	CapacityRebalance bool `json:"capacityRebalance,omitempty"`

	// Tags are added to the usual ones: the cluster's tag, both discovery tags and those that EKS writes.
	// OnlyTags leaves the usual ones out. HintTags adds Cluster Autoscaler's node-template tags.
	Tags     map[string]string `json:"tags,omitempty"`
	OnlyTags bool              `json:"onlyTags,omitempty"`
	HintTags bool              `json:"hintTags,omitempty"`

	Boot

	LaunchConfiguration bool      `json:"launchConfiguration,omitempty"`
	SubnetsOnly         bool      `json:"subnetsOnly,omitempty"` // the group lists subnets and no zones
	BalancedOnly        bool      `json:"balancedOnly,omitempty"`
	Suspended           []string  `json:"suspended,omitempty"`
	Protected           bool      `json:"protected,omitempty"` // instances start protected from scale-in
	Hooks               []Hook    `json:"hooks,omitempty"`
	MaxLifetime         Duration  `json:"maxLifetime,omitempty"`
	WarmPool            *WarmPool `json:"warmPool,omitempty"`
	TargetGroups        []string  `json:"targetGroups,omitempty"`
	Policies            []string  `json:"policies,omitempty"`         // names of scaling policies, listed but inert
	ScheduledActions    []string  `json:"scheduledActions,omitempty"` // likewise
	Operator            string    `json:"operator,omitempty"`         // a service that alone may write to the group
}

// Boot is one version of a launch template: what an instance turns into.
type Boot struct {
	// Cluster is the cluster that the instance joins; by default the one under test.
	Cluster string `json:"cluster,omitempty"`
	// Namesake makes it another cluster with the same name and its own endpoint and certificate authority.
	Namesake bool `json:"namesake,omitempty"`
	// NeverJoins makes the instance run and never register.
	NeverJoins bool `json:"neverJoins,omitempty"`
	// OS is AL2023 (the default), AL2, Bottlerocket or Windows.
	OS OS `json:"os,omitempty"`
	// UserData replaces the user data that is otherwise written from these fields.
	UserData string            `json:"userData,omitempty"`
	Labels   map[string]string `json:"labels,omitempty"`
	Taints   []string          `json:"taints,omitempty"` // each key=value:Effect
	MaxPods  int               `json:"maxPods,omitempty"`
	DiskGiB  int               `json:"diskGiB,omitempty"` // default 20

	// StartupTaints and devices (GPUs, Neuron and Resources) settle StartupDelay after the node is Ready.
	// Nothing in AWS shows Resources, or HiddenLabels and HiddenTaints.
	StartupTaints []string          `json:"startupTaints,omitempty"`
	StartupDelay  Duration          `json:"startupDelay,omitempty"`
	Resources     map[string]string `json:"resources,omitempty"`
	HiddenLabels  map[string]string `json:"hiddenLabels,omitempty"`
	HiddenTaints  []string          `json:"hiddenTaints,omitempty"`
}

// OS is a family of node images.
type OS string

// The families of node images.
const (
	AL2023       OS = "AL2023"
	AL2          OS = "AL2"
	Bottlerocket OS = "Bottlerocket"
	Windows      OS = "Windows"
)

// Requirements selects instance types by attribute. A zero maximum is no limit.
type Requirements struct {
	MinVCPUs     int      `json:"minVCPUs,omitempty"`
	MaxVCPUs     int      `json:"maxVCPUs,omitempty"`
	MinMemoryMiB int      `json:"minMemoryMiB,omitempty"`
	MaxMemoryMiB int      `json:"maxMemoryMiB,omitempty"`
	Allowed      []string `json:"allowed,omitempty"` // patterns such as m5.*
	Excluded     []string `json:"excluded,omitempty"`
}

// Hook is a lifecycle hook. It holds ending instances, or starting ones if Launch is set.
type Hook struct {
	Name    string   `json:"name"`
	Launch  bool     `json:"launch,omitempty"`
	Timeout Duration `json:"timeout,omitempty"` // default 1h
	Abandon bool     `json:"abandon,omitempty"` // the result at the timeout
	// Metadata is the hook's notification metadata.
	Metadata string `json:"metadata,omitempty"`
}

// WarmPool keeps stopped instances beside a group.
type WarmPool struct {
	Size  int  `json:"size"`
	Reuse bool `json:"reuse,omitempty"` // a scale-in returns the instance to the pool
}

// SplitTaint takes "key=value:Effect" apart. The effect defaults to NoSchedule.
func SplitTaint(taint string) (key, value, effect string) {
	pair, effect, found := strings.Cut(strings.TrimSpace(taint), ":")
	if !found {
		effect = "NoSchedule"
	}
	key, value, _ = strings.Cut(pair, "=")
	return key, value, effect
}
