package model

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Inventory is what AWS says about the candidate groups. Nothing in it proves ownership.
type Inventory struct {
	Account, Region string
	// Groups is sorted by name.
	Groups []*GroupFacts
	// Types lacks the types that could not be described.
	Types   map[InstanceType]*TypeFacts
	ZoneIDs map[Zone]string
	// Findings holds names that matched nothing, a region that differs from the nodes', and the like.
	Findings []Finding
}

// GroupFacts is one Auto Scaling group as AWS describes it. Sizes are in the group's own units.
type GroupFacts struct {
	Name GroupName
	ARN  string
	// ReadAt is when the request that gave Desired and Instances was sent.
	ReadAt            time.Time
	Min, Max, Desired int
	// Named is set if --nodes names the group, and holds the bounds given there.
	Named *Bounds
	Tags  map[string]string
	// Zones is sorted. It is empty for a group of subnets alone whose zones nothing has revealed yet.
	Zones     []Zone
	Subnets   []string
	Instances []Instance
	// Choices lists the types that the group may launch, in its own order. It is empty if they cannot be found out.
	Choices []TypeChoice
	// Prioritized is set if the group takes the first choice that has capacity.
	Prioritized bool
	Market      Market
	Template    Template
	// Unread is set while the template has not been read for a passing reason, such as throttling. Its user data may
	// name another cluster, so tags and --nodes prove nothing yet.
	Unread bool
	// Suspended lists suspended processes, such as Launch and AZRebalance.
	Suspended         []string
	WarmPool          bool
	WarmInstances     []InstanceID
	CapacityRebalance bool
	// Operator is the AWS service that manages the group and refuses everyone else's writes.
	Operator   string
	Deleting   bool
	Refreshing bool
	// OtherWriters names the group's scaling policies and scheduled actions.
	OtherWriters []string
	// TerminationHooks names the group's termination lifecycle hooks; it is meaningful only if HooksKnown.
	TerminationHooks []string
	HooksKnown       bool
	// Nodegroup is set for an EKS managed node group, even if only its name is known.
	Nodegroup *Nodegroup
	// Failures holds recent failed launches, newest first. Only a close read fills it.
	Failures []LaunchFailure
}

// Bounds is a minimum and a maximum.
type Bounds struct{ Min, Max int }

// Instance is a member of a group.
type Instance struct {
	ID     InstanceID
	Zone   Zone
	Type   InstanceType
	Weight int // at least 1
	// Lifecycle is AWS's state as given; new ones appear from time to time.
	Lifecycle string
	Protected bool
	// Template is the ID of the Template that the instance was launched from.
	Template string
	// Launched is zero without ec2:DescribeInstances.
	Launched time.Time
}

// Live reports whether the instance counts against desired capacity.
func (i Instance) Live() bool {
	return i.Lifecycle == "InService" || strings.HasPrefix(i.Lifecycle, "Pending") ||
		strings.Contains(i.Lifecycle, "RootVolume")
}

// Terminating reports whether the group is ending the instance.
func (i Instance) Terminating() bool { return strings.HasPrefix(i.Lifecycle, "Terminat") }

// TypeChoice is a type that a group may launch.
type TypeChoice struct {
	Type   InstanceType
	Weight int // at least 1
}

// Market is how instances are bought.
type Market string

// The markets.
const (
	OnDemand    Market = "on-demand"
	Spot        Market = "spot"
	MixedMarket Market = "mixed"
)

// Template is a launch template version or a launch configuration.
type Template struct {
	// ID is "lt-…:<number>", with the version resolved where that is allowed, or "lc:<name>".
	ID                  string
	LaunchConfiguration bool
	ImageID, ImageName  string
	ImageArch           string
	Windows             bool
	// Disks is the size in GiB of each mapped EBS volume, by device name.
	Disks         map[string]int
	EFAInterfaces int
	// Minimum is the least that an attribute-based group asks for.
	Minimum   *Resources
	Bootstrap Bootstrap
}

// Bootstrap is what davit keeps of user data. The user data itself may hold secrets and is dropped at the edge.
type Bootstrap struct {
	// Family is "al2023", "al2", "bottlerocket", "windows" or empty.
	Family                string
	ClusterName, Endpoint string
	// Authorities is as in Cluster.
	Authorities []string
	Labels      map[string]string
	Taints      []corev1.Taint
	MaxPods     int
	// These are kubelet settings as written, by resource or signal name.
	KubeReserved, SystemReserved, EvictionHard map[string]string
}

// Nodegroup is what EKS says about a managed node group.
type Nodegroup struct {
	Cluster, Name string
	// Described is false if only the group's tags were available.
	Described             bool
	Status                string
	AMIType, CapacityType string
	DiskGiB               int
	InstanceTypes         []InstanceType
	Labels, Tags          map[string]string
	Taints                []corev1.Taint
}

// TypeFacts is what EC2 says about an instance type.
type TypeFacts struct {
	Arch             string // amd64 or arm64
	VCPUs            int
	MemoryMiB        int64
	GPUs             int
	GPUMaker         string
	GPUName          string
	NeuronDevices    int
	NeuronCores      int
	EFAInterfaces    int
	ENIs, IPv4PerENI int
	Nitro            bool
	LocalDisks       int
	LocalGiB         int64
	EBSAttachments   int
	EBSDedicated     bool
}

// Prices is what AWS's price services said. The built-in rate model fills the gaps.
type Prices struct {
	OnDemand map[InstanceType]Price
	Spot     map[InstanceType]map[Zone]Price
}

// LaunchFailure is a launch that AWS refused or gave up, from a LaunchInstances reply or a scaling activity.
type LaunchFailure struct {
	At      time.Time
	Kind    FailureKind
	Code    string
	Message string
	// These are empty where AWS does not say.
	Type   InstanceType
	Zone   Zone
	Subnet string
}

// FailureKind says what a failed launch ran short of.
type FailureKind string

// The kinds of failed launch.
const (
	FailureCapacity FailureKind = "capacity"
	FailureSubnet   FailureKind = "subnet"
	FailureQuota    FailureKind = "quota"
	FailureOther    FailureKind = "other"
)

// Denial is an IAM action that AWS refused.
type Denial struct {
	Action Action `json:"action"`
	// Group is empty for a call that names none.
	Group GroupName `json:"group,omitempty"`
	At    time.Time `json:"at"`
}

// The IAM actions behind davit's writes.
const (
	ActionLaunch       Action = "autoscaling:LaunchInstances"
	ActionSetDesired   Action = "autoscaling:SetDesiredCapacity"
	ActionTerminate    Action = "autoscaling:TerminateInstanceInAutoScalingGroup"
	ActionSuspend      Action = "autoscaling:SuspendProcesses"
	ActionResume       Action = "autoscaling:ResumeProcesses"
	ActionProtect      Action = "autoscaling:SetInstanceProtection"
	ActionPutHook      Action = "autoscaling:PutLifecycleHook"
	ActionDeleteHook   Action = "autoscaling:DeleteLifecycleHook"
	ActionHeartbeat    Action = "autoscaling:RecordLifecycleActionHeartbeat"
	ActionCompleteHook Action = "autoscaling:CompleteLifecycleAction"
)

// Notice is a message from the interruption queue about one instance, which may be any cluster's.
type Notice struct {
	Instance InstanceID `json:"instance"`
	// Cause is CauseInterrupted, CauseAtRisk or CauseEndedByAWS. The last only prompts a read of the group.
	Cause Cause `json:"cause"`
	// Text is the event's type, for people.
	Text string    `json:"text"`
	At   time.Time `json:"at"`
}
