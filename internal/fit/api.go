// Package fit answers whether a pod may run on a node, as kube-scheduler's filters would, and if not, why. It does so
// on a what-if cluster that planners edit in place and undo. It is pure, and not safe for concurrent use.
package fit

import "github.com/davit-autoscaler/davit/internal/model"

// Input is what a Cluster is built from. Nothing in it is changed.
type Input struct {
	// Nodes that are unready, leaving, retiring or doomed start closed, and unjoined ones removed. Coming and starting
	// nodes get the DaemonSet pods that they lack.
	Nodes      []*model.Node
	DaemonSets []*model.Pod
	// Pending is every pod that is on no node and may be asked about. One that preemption has nominated is seated there.
	Pending      []*model.Pod
	Surroundings *model.Surroundings
	// Ignore picks pods on nodes that hold no room; it may be nil.
	Ignore func(*model.Pod) bool
}

// Cluster is a what-if cluster.
type Cluster struct{}

// New builds a cluster.
func New(in Input) *Cluster { panic("pending") }

// FromSnapshot builds the cluster of a snapshot, with its pending and reserved pods and without its expendable ones.
func FromSnapshot(s *model.Snapshot, settings *model.Settings) *Cluster { panic("pending") }

// Node is a node of a Cluster.
type Node struct {
	// Model is the node as given; for an added node, the template. Its Pods do not follow edits.
	Model *model.Node
	Name  model.NodeName
	// Index is the node's place in Cluster.Nodes.
	Index int
	// Added is set for a node that came from AddNode.
	Added bool
}

// Free is what the node has left. It follows edits, and the caller must not change it.
func (n *Node) Free() Vector { panic("pending") }

// Open reports whether the node takes pods: it is neither closed nor removed.
func (n *Node) Open() bool { panic("pending") }

// Removed reports whether the node is out of the cluster.
func (n *Node) Removed() bool { panic("pending") }

// Pods is the pods that hold room on the node now. The slice stays as it is through later edits; do not change it.
func (n *Node) Pods() []*model.Pod { panic("pending") }

// Nodes is the input's nodes in their order and then the added ones, removed ones included.
func (c *Cluster) Nodes() []*Node { panic("pending") }

// Node finds a node of the input by name; nil if there is none.
func (c *Cluster) Node(name model.NodeName) *Node { panic("pending") }

// Holding is the node on which a pending pod was seated because preemption nominated it; nil if there is none.
func (c *Cluster) Holding(pod *model.Pod) *Node { panic("pending") }

// Vector is an amount of each of Cluster.Dimensions.
type Vector []int64

// The first dimensions. Extended resources and volume attachments follow, if a pod asks for them.
const (
	CPU = iota
	Memory
	Storage
	Pods
)

// Unlimited is a node's amount of attachments for a driver that states no limit.
const Unlimited = 1 << 30

// Holds is how many times the request fits into v.
func (v Vector) Holds(request Vector) int { panic("pending") }

// Dimensions names the entries of every Vector.
func (c *Cluster) Dimensions() []string { panic("pending") }

// Kind is the pods that are interchangeable: of one class, and seen alike by every selector in play.
type Kind struct {
	// Index counts kinds from 0 in the order of first use.
	Index int
	// Pod is the first pod seen of the kind, and stands for the others.
	Pod      *model.Pod
	Class    *model.PodClass
	Requests Vector
	Traits
	// Rules is the kind's own hard rules about other pods.
	Rules []Rule
}

// Traits sums up what ties a kind to other pods.
type Traits struct {
	// Plain is set if only Admits and Requests decide where the kind fits, and placing it changes only a node's Free.
	Plain bool
	// PerHost is the most that one new node takes by the kind's own rules; 0 if they set no limit.
	PerHost int
	// These say which hard rules the kind has.
	HostPorts, HostSpread, HostAffine, HostAverse, ZoneSpread, ZoneAffine, ZoneAverse bool
	// Intricate is set for rules over other topology keys, shared volumes and claimed devices.
	Intricate bool
	// Watched is set if some pod's hard rule selects the kind.
	Watched bool
	// Soft is set if Score can tell nodes apart.
	Soft bool
}

// RuleType is the way in which a rule ties a pod to others.
type RuleType uint8

// The types of rule.
const (
	Spread RuleType = iota
	Affinity
	AntiAffinity
)

// SelectorID names a set of pods. Rules that select the same pods in the same way share one.
type SelectorID int

// Rule is a spread constraint or a term of pod affinity or anti-affinity.
type Rule struct {
	Type        RuleType
	TopologyKey string
	Selector    SelectorID
	MaxSkew     int
	// Self is set if the rule selects the kind that has it.
	Self bool
}

// SelectedBy reports whether the kind's pods are in the set.
func (k *Kind) SelectedBy(id SelectorID) bool { panic("pending") }

// Clashes reports whether pods of the two kinds can never share a node, by host ports or anti-affinity.
func (k *Kind) Clashes(other *Kind) bool { panic("pending") }

// KindOf is the pod's kind. The pod may be pending or on a node.
func (c *Cluster) KindOf(pod *model.Pod) *Kind { panic("pending") }

// Batch is pods of one kind.
type Batch struct {
	Kind *Kind
	Pods []*model.Pod
}

// Batches sorts pods into kinds, in the order of first appearance.
func (c *Cluster) Batches(pods []*model.Pod) []Batch { panic("pending") }

// Fits reports whether one more pod of the kind may run on the node.
func (c *Cluster) Fits(k *Kind, n *Node) bool { panic("pending") }

// HowMany is the number of pods of the kind, up to limit, that the node takes one after another.
func (c *Cluster) HowMany(k *Kind, n *Node, limit int) int { panic("pending") }

// Why gives every reason for which Fits is false, and none if it is true. It is slow.
func (c *Cluster) Why(k *Kind, n *Node) []model.Reason { panic("pending") }

// WhyNew is Why for a new node from the template.
func (c *Cluster) WhyNew(k *Kind, template *model.Node) []model.Reason { panic("pending") }

// Admits reports whether the template's labels, taints and features suit the kind, whatever runs there.
func (c *Cluster) Admits(k *Kind, template *model.Node) bool { panic("pending") }

// Room is what a new node from the template has left after its DaemonSet pods. The caller must not change it.
func (c *Cluster) Room(template *model.Node) Vector { panic("pending") }

// AddNode adds a node from an offering's template, with its own hostname and the DaemonSet pods that would run there.
func (c *Cluster) AddNode(template *model.Node) *Node { panic("pending") }

// Expect makes the template's zone, and its other labels but the hostname, count as spread domains before any node is there.
func (c *Cluster) Expect(template *model.Node) { panic("pending") }

// Remove takes a node out of the cluster with its pods, which Node.Pods still lists.
func (c *Cluster) Remove(n *Node) { panic("pending") }

// Close stops a node from taking pods. Its pods and its domains still count.
func (c *Cluster) Close(n *Node) { panic("pending") }

// Reopen lets a closed node take pods.
func (c *Cluster) Reopen(n *Node) { panic("pending") }

// Place puts a pod on a node without checking. To move a pod, first Unplace it or Remove its node.
func (c *Cluster) Place(pod *model.Pod, n *Node) { panic("pending") }

// Unplace takes a pod off a node. It does nothing if the pod holds no room there.
func (c *Cluster) Unplace(pod *model.Pod, n *Node) { panic("pending") }

// PlaceMany puts count pods of the kind on a node without checking. Kind.Pod stands for each.
func (c *Cluster) PlaceMany(k *Kind, n *Node, count int) { panic("pending") }

// UnplaceMany takes up to count pods of the kind off a node, the last placed first.
func (c *Cluster) UnplaceMany(k *Kind, n *Node, count int) { panic("pending") }

// Mark is a point in a cluster's history.
type Mark int

// Mark notes the present state. Marks nest, and one that is never undone needs no release.
func (c *Cluster) Mark() Mark { panic("pending") }

// Undo takes back every edit since the mark. Nodes added since then must not be used again.
func (c *Cluster) Undo(m Mark) { panic("pending") }

// Score rates a node by the kind's soft spread and preferred affinities; higher is better.
func (c *Cluster) Score(k *Kind, n *Node) int { panic("pending") }

// Folds reports whether moving a pod of the kind would leave a softly spread service all in one node or zone. Ask once
// the pod is off its old node, and before it is on the new one.
func (c *Cluster) Folds(k *Kind, from, to *Node) bool { panic("pending") }

// The reasons for which a pod does not fit.
const (
	CodeStuck         model.Code = "PodStuck"
	CodeClosed        model.Code = "NodeClosed"
	CodeUnschedulable model.Code = "NodeUnschedulable"
	CodeTaint         model.Code = "UntoleratedTaint"
	CodeNodeAffinity  model.Code = "NodeAffinity"
	CodeFeature       model.Code = "NodeFeatureMissing"
	CodeVolumeReach   model.Code = "VolumeOutOfReach"
	CodeResources     model.Code = "InsufficientResources"
	CodeAttachLimit   model.Code = "AttachLimit"
	CodeVolumeInUse   model.Code = "VolumeInUse"
	CodeHostPort      model.Code = "HostPortInUse"
	CodeSpread        model.Code = "TopologySpread"
	CodeAffinity      model.Code = "PodAffinity"
	CodeAntiAffinity  model.Code = "PodAntiAffinity"
	CodeDevices       model.Code = "DevicesUnavailable"
)
