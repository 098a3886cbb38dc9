package model

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Node is a real node, one that is on its way, or the template of an offering.
type Node struct {
	Name          NodeName          `json:"name,omitzero"`
	Labels        map[string]string `json:"labels,omitzero"`
	Taints        []corev1.Taint    `json:"taints,omitzero"`
	Unschedulable bool              `json:"unschedulable,omitzero"`
	Capacity      Resources         `json:"capacity,omitzero"`
	Allocatable   Resources         `json:"allocatable,omitzero"`
	// AttachLimits is the number of volumes allowed for each CSI driver that states one.
	AttachLimits map[string]int `json:"attachLimits,omitzero"`
	// CSIDrivers lists the drivers that have registered on a real node.
	CSIDrivers []string     `json:"csiDrivers,omitzero"`
	Devices    *NodeDevices `json:"devices,omitzero"`
	// DeclaredFeatures is status.declaredFeatures.
	DeclaredFeatures []string `json:"declaredFeatures,omitzero"`
	// Pods is sorted by namespace and name.
	Pods []*Pod `json:"-"`

	Kind NodeKind `json:"kind,omitzero"`
	// Instance is set only if the provider ID plainly names an EC2 instance.
	Instance InstanceID   `json:"instance,omitzero"`
	Zone     Zone         `json:"zone,omitzero"`
	Type     InstanceType `json:"type,omitzero"`
	Created  time.Time    `json:"created,omitzero"`
	// Ready follows Cluster Autoscaler's definition. ReadyChanged is when the Ready condition last changed.
	Ready        bool      `json:"ready,omitzero"`
	ReadyChanged time.Time `json:"readyChanged,omitzero"`
	// AttachedVolumes counts volumes that have yet to detach.
	AttachedVolumes int `json:"attachedVolumes,omitzero"`

	ScaleDownDisabled bool `json:"scaleDownDisabled,omitzero"` // scale-down-disabled, or Karpenter's do-not-disrupt
	DelayDeletion     bool `json:"delayDeletion,omitzero"`
	RetireRequested   bool `json:"retireRequested,omitzero"`
	// Drain is the intent stored on the node; nil if there is none.
	Drain *Drain `json:"drain,omitzero"`

	// The fields below are set when a snapshot is assembled.

	// Group is empty unless the node belongs to a group that is proven ours.
	Group  GroupName `json:"group,omitzero"`
	Weight int       `json:"weight,omitzero"`
	Phase  Phase     `json:"phase,omitzero"`
	// Price is what the node costs in its own market.
	Price Price `json:"price,omitzero"`
	// Booked is the mix of pods that the node was launched for. The planner seats these first, so that a tight
	// packing is not lost, and bought again, when it plans anew.
	Booked []Booking `json:"booked,omitzero"`
	// Surplus marks a node that came only to reach another's zone, or after its need was met elsewhere.
	Surplus       bool      `json:"surplus,omitzero"`
	UnneededSince time.Time `json:"unneededSince,omitzero"`
	// HeldUntil is set after a failed drain or replacement.
	HeldUntil time.Time `json:"heldUntil,omitzero"`
	// Retiring is set while room is being made for the node's pods before it is drained.
	Retiring *Retirement `json:"retiring,omitzero"`
	// Doom is set when AWS will end the instance whatever davit does.
	Doom Cause `json:"doom,omitzero"`
}

// HasTaint reports whether the node has a taint with this key.
func (n *Node) HasTaint(key string) bool {
	for i := range n.Taints {
		if n.Taints[i].Key == key {
			return true
		}
	}
	return false
}

// HostsWorkload reports whether the node has a pod besides its DaemonSet and mirror pods.
func (n *Node) HostsWorkload() bool {
	return slices.ContainsFunc(n.Pods, func(p *Pod) bool { return p.Role == RoleWorkload })
}

// Registered reports whether a Node object exists.
func (n *Node) Registered() bool { return n.Phase != PhaseComing && n.Phase != PhaseUnjoined }

// NodeKind says what runs a node, as far as the Node itself tells.
type NodeKind string

// The kinds of node. Only KindEC2 can belong to a group.
const (
	KindEC2       NodeKind = "ec2"
	KindFargate   NodeKind = "fargate"
	KindHybrid    NodeKind = "hybrid"
	KindAutoMode  NodeKind = "auto-mode"
	KindKarpenter NodeKind = "karpenter"
	KindOther     NodeKind = "other"
)

// Phase is where a node stands in its life.
type Phase string

// The phases of a node.
const (
	// PhaseComing has no Node yet. It has its offering's shape, and its DaemonSet pods are still to be counted.
	PhaseComing Phase = "coming"
	// PhaseStarting is registered but not yet usable. It is shown as it will be, without start-up taints and with the
	// resources that it has yet to advertise; DaemonSet pods that it lacks are still to be counted.
	PhaseStarting Phase = "starting"
	PhaseReady    Phase = "ready"
	// PhaseUnready was usable and is not, or took too long to start. It offers no room.
	PhaseUnready Phase = "unready"
	// PhaseLeaving is being drained or ended. It offers no room, and its pods need room elsewhere.
	PhaseLeaving Phase = "leaving"
	// PhaseUnjoined is an instance that has no Node past the provision time, and that the ownership rules allow ending.
	PhaseUnjoined Phase = "unjoined"
)

// Booking is a count of one pod class on one node.
type Booking struct {
	Class ClassKey `json:"class"`
	Count int      `json:"count"`
}

// Cause is why a node leaves.
type Cause string

// The causes for which a node leaves.
const (
	CauseEmpty     Cause = "empty"
	CauseUnderused Cause = "underused"
	CauseUnready   Cause = "unready"
	CauseSurplus   Cause = "surplus"
	CauseCheaper   Cause = "cheaper"
	CauseRetired   Cause = "retired"
	CauseMaxAge    Cause = "max-age"
	CauseEvenZones Cause = "even-zones"
	// CauseAtRisk is a rebalance recommendation or scheduled maintenance: there is time to launch first.
	CauseAtRisk Cause = "at-risk"
	// CauseRepair is a dead or never-joined instance.
	CauseRepair Cause = "repair"
	// CauseInterrupted is a Spot warning, a stopping instance, or Node Termination Handler's taint for one.
	CauseInterrupted Cause = "interrupted"
	// CauseEndedByAWS is an instance that its group is terminating.
	CauseEndedByAWS Cause = "ended-by-aws"
)

// Voluntary reports whether davit chose the removal, and so can call it off.
func (c Cause) Voluntary() bool { return c != CauseInterrupted && c != CauseEndedByAWS }

// DrainVersion is the version of the Drain format.
const DrainVersion = 1

// Drain is the intent to remove a node. It is stored on the node in the same write as the taint, so that a new
// process can finish or undo it.
type Drain struct {
	Version  int        `json:"version"`
	Cause    Cause      `json:"cause"`
	Instance InstanceID `json:"instance"`
	Started  time.Time  `json:"started"`
	// Replace leaves the group's desired capacity alone, so that AWS launches a successor.
	Replace bool `json:"replace,omitempty"`
	// Cordoned and Excluded say which marks davit set, so that an undo leaves a user's own in place.
	Cordoned bool `json:"cordoned,omitempty"`
	Excluded bool `json:"excluded,omitempty"`
}
