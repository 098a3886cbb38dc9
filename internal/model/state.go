package model

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// StateVersion is the version of the State format.
const StateVersion = 1

// State is what davit must remember across a restart. It is stored as JSON in the status ConfigMap. Unlike the rest of
// the model it is edited in place, on the controller's loop only: an observer that keeps it must copy it.
type State struct {
	Version int `json:"version"`
	// Arguments is the controller's command line, so that the other commands can use the same settings.
	Arguments []string `json:"arguments,omitempty"`
	// Policy is the one in force, for the commands that cannot read the controller's file.
	Policy *Policy `json:"policy,omitempty"`
	// Released is set once the controller has seen `davit release`.
	Released bool `json:"released,omitempty"`
	// Region is the one that the controller uses.
	Region string                    `json:"region,omitempty"`
	Groups map[GroupName]*GroupState `json:"groups,omitempty"`
	// Slots is in the order of opening.
	Slots []*Slot `json:"slots,omitempty"`
	// NextSlot numbers slots and launch tokens.
	NextSlot int                    `json:"nextSlot,omitempty"`
	Endings  map[InstanceID]*Ending `json:"endings,omitempty"`
	// Absent holds the members of candidate groups that have no Node.
	Absent      map[InstanceID]*Absence  `json:"absent,omitempty"`
	Shapes      map[string]*LearnedShape `json:"shapes,omitempty"`
	Backoffs    []*Backoff               `json:"backoffs,omitempty"`
	Fruitless   []Fruitless              `json:"fruitless,omitempty"`
	Disputes    map[ClassKey]*Dispute    `json:"disputes,omitempty"`
	Denials     []Denial                 `json:"denials,omitempty"`
	Notices     map[InstanceID]Notice    `json:"notices,omitempty"`
	Unneeded    map[NodeName]time.Time   `json:"unneeded,omitempty"`
	Held        map[NodeName]time.Time   `json:"held,omitempty"`
	Retirements map[NodeName]*Retirement `json:"retirements,omitempty"`
	// Surplus holds the instances that came with no pods in mind, and when.
	Surplus    map[InstanceID]time.Time `json:"surplus,omitempty"`
	LastRepair time.Time                `json:"lastRepair,omitzero"`
	// LaunchKeepsDesired is set, for good, once LaunchInstances has been seen to leave desired capacity alone.
	LaunchKeepsDesired bool `json:"launchKeepsDesired,omitempty"`
	// NoNominations is set while RBAC forbids davit to update pods/status.
	NoNominations bool                     `json:"noNominations,omitempty"`
	Reversals     map[WorkloadKey]Reversal `json:"reversals,omitempty"`
	// Baseline is that of the last replacement by cheaper nodes, unless it was dropped before any drain.
	Baseline *Baseline `json:"baseline,omitempty"`

	// ClusterName is the name that the cluster's own nodes last gave it.
	ClusterName string `json:"clusterName,omitempty"`
	// Sighted is never stored: a new process cannot know what happened while none was looking.
	Sighted Sighting `json:"-"`
}

// Sighting is what this process saw when it last looked. Its maps are replaced, never edited.
type Sighting struct {
	// Groups holds each candidate group's ARN.
	Groups map[GroupName]string
	// Nodes holds the instances that had a Node.
	Nodes map[InstanceID]bool
	// Members holds those of them that were, or once had been, in a managed group: true if the group was ending it.
	Members map[InstanceID]bool
}

// NewState is an empty state whose maps are ready for use. Decode stored state into one.
func NewState() *State {
	return &State{
		Version: StateVersion, Groups: map[GroupName]*GroupState{}, Endings: map[InstanceID]*Ending{},
		Absent: map[InstanceID]*Absence{}, Shapes: map[string]*LearnedShape{}, Disputes: map[ClassKey]*Dispute{},
		Notices: map[InstanceID]Notice{}, Unneeded: map[NodeName]time.Time{}, Held: map[NodeName]time.Time{},
		Retirements: map[NodeName]*Retirement{}, Reversals: map[WorkloadKey]Reversal{}, Surplus: map[InstanceID]time.Time{},
	}
}

// Group is the group's state, made on first use.
func (s *State) Group(name GroupName) *GroupState {
	if s.Groups[name] == nil {
		s.Groups[name] = &GroupState{}
	}
	return s.Groups[name]
}

// Denied reports whether AWS has refused the action for this group, or for all.
func (s *State) Denied(action Action, group GroupName) bool {
	for _, d := range s.Denials {
		if d.Action == action && (d.Group == "" || d.Group == group) {
			return true
		}
	}
	return false
}

// GroupState is what davit remembers of one group.
type GroupState struct {
	// ProvenARN is the ARN under which a Node of this cluster was a member. A new group of the same name inherits nothing.
	ProvenARN string `json:"provenARN,omitempty"`
	// JoinedTemplates lists the template versions whose instances have become Nodes here.
	JoinedTemplates []string `json:"joinedTemplates,omitempty"`
	// OwnTemplates lists the template versions whose user data has named this cluster.
	OwnTemplates []string `json:"ownTemplates,omitempty"`
	// Written is the desired capacity that davit's last write left or meant to leave, at WrittenAt.
	Written   int       `json:"written,omitempty"`
	WrittenAt time.Time `json:"writtenAt,omitzero"`
	// Unfilled is desired capacity that AWS has failed to deliver.
	Unfilled int `json:"unfilled,omitempty"`
	// NoDirect is set once AWS has said that the group does not support LaunchInstances.
	NoDirect bool `json:"noDirect,omitempty"`
	// SuspendedAt is when davit suspended AZRebalance. Overruled is set once someone else has resumed it.
	SuspendedAt time.Time `json:"suspendedAt,omitzero"`
	Overruled   bool      `json:"overruled,omitempty"`
	// SuspensionSeen tells a suspension that someone lifted from one that never took effect.
	SuspensionSeen bool `json:"suspensionSeen,omitempty"`
	// ResumedAt is when davit last resumed AZRebalance, which a stale read may not show.
	ResumedAt time.Time `json:"resumedAt,omitzero"`
	// Hooked is set once davit has installed its hook.
	Hooked bool `json:"hooked,omitempty"`
	// Protected lists the instances that davit protected from scale-in.
	Protected   []InstanceID `json:"protected,omitempty"`
	LastAdd     time.Time    `json:"lastAdd,omitzero"`
	LastDelete  time.Time    `json:"lastDelete,omitzero"`
	LastFailure time.Time    `json:"lastFailure,omitzero"`
}

// Slot is one node on its way, from the intent to launch it until it has been usable for a while or has failed.
type Slot struct {
	ID     int       `json:"id"`
	Group  GroupName `json:"group"`
	Zone   Zone      `json:"zone"`
	Weight int       `json:"weight"`
	Opened time.Time `json:"opened"`
	// Token is the LaunchInstances token, shared by the slots of one call; empty on the desired-capacity path.
	Token string `json:"token,omitempty"`
	// Requested is the capacity that the token's call asks for; a replay must ask for the same.
	Requested int `json:"requested,omitempty"`
	// DesiredBefore is the group's desired capacity when the token's call was recorded.
	DesiredBefore int `json:"desiredBefore,omitempty"`
	// Counted is set once a read has shown that desired capacity covers the token's instance.
	Counted bool `json:"counted,omitempty"`
	// Instance is empty until AWS has named one. It may be named before any read lists it.
	Instance InstanceID `json:"instance,omitempty"`
	Booked   []Booking  `json:"booked,omitempty"`
	Pinned   bool       `json:"pinned,omitempty"`
	Surplus  bool       `json:"surplus,omitempty"`
	// Foreign marks demand that davit did not make, such as the group's own replacement of a lost instance.
	Foreign bool `json:"foreign,omitempty"`
	// Usable is when the node was first seen in PhaseReady.
	Usable time.Time `json:"usable,omitzero"`
}

// Ending is the intent to terminate an instance. While it stands, the instance counts as gone whatever a read says.
type Ending struct {
	Group GroupName `json:"group"`
	At    time.Time `json:"at"`
	// Confirmed is set once AWS has accepted the call, or a read has shown the instance terminating.
	Confirmed bool `json:"confirmed,omitempty"`
}

// Absence is an instance without a Node.
type Absence struct {
	Since time.Time `json:"since"`
	// Launched is set if davit launched it, and WasNode if it has been a Node here.
	Launched bool `json:"launched,omitempty"`
	WasNode  bool `json:"wasNode,omitempty"`
	// Witnessed is set if davit saw it appear, so that Since is its age.
	Witnessed bool `json:"witnessed,omitempty"`
}

// LearnedShape is the stable facts of real nodes of one group, template version and instance type.
type LearnedShape struct {
	Group    GroupName    `json:"group"`
	Template string       `json:"template"`
	Type     InstanceType `json:"type"`
	// Declared is a digest of what the group's tags and node group said. An edit to those voids the shape.
	Declared string `json:"declared,omitempty"`

	Seen          time.Time         `json:"seen"`
	Capacity      Resources         `json:"capacity"`
	Allocatable   Resources         `json:"allocatable"`
	Labels        map[string]string `json:"labels,omitempty"`
	Taints        []corev1.Taint    `json:"taints,omitempty"`
	StartupTaints []string          `json:"startupTaints,omitempty"`
	// DoubtfulTaints holds the keys of the taints that only a lone node has shown, where someone may have put them.
	DoubtfulTaints   []string       `json:"doubtfulTaints,omitempty"`
	AttachLimits     map[string]int `json:"attachLimits,omitempty"`
	Devices          *NodeDevices   `json:"devices,omitempty"`
	DeclaredFeatures []string       `json:"declaredFeatures,omitempty"`
	// Static is the sum of the requests of the node's mirror pods.
	Static Resources `json:"static,omitzero"`
}

// Fruitless records a launch that did not help the class that it was for.
type Fruitless struct {
	Class ClassKey  `json:"class"`
	Group GroupName `json:"group"`
	Zone  Zone      `json:"zone"`
	// Template is the version that was tried; a new one earns a new try.
	Template string `json:"template"`
}

// Dispute is a class that the scheduler keeps refusing although davit finds room for it. davit then disregards the
// room on existing nodes, tries one node, once, and never assumes that such a pod can move.
type Dispute struct {
	Since time.Time `json:"since"`
	Tried bool      `json:"tried,omitempty"`
}

// Retirement is the intent to drain a node once its pods have room on ready nodes.
type Retirement struct {
	Cause Cause     `json:"cause"`
	Since time.Time `json:"since"`
}

// Reversal keeps scale-down from moving a workload whose last move davit had to take back.
type Reversal struct {
	Until time.Time     `json:"until"`
	Hold  time.Duration `json:"hold"`
}

// Baseline is the cluster's load and bill before a replacement by cheaper nodes. Under the same load the next one
// starts only if the bill has fallen, so replacements end even where the scheduler packs worse than planned.
type Baseline struct {
	At   time.Time `json:"at"`
	Load Resources `json:"load"`
	Bill Price     `json:"bill"`
}
