// Package fit answers whether a pod may run on a node, as kube-scheduler's filters would, and if not, why. It does so
// on a what-if cluster that planners edit in place and undo. It is pure, and not safe for concurrent use.
package fit

import (
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Input is what a Cluster is built from. Nothing in it is changed.
type Input struct {
	// Nodes that are unready, leaving, retiring or doomed start closed, and unjoined ones removed. Coming and starting
	// nodes get the DaemonSet pods that they lack.
	Nodes      []*model.Node
	DaemonSets []*model.Pod
	// Pending is every pod that is on no node and may be asked about. One that preemption has nominated is seated there.
	// A pod that is left out still gets right answers, but the kinds and vectors made before it do not allow for it.
	Pending      []*model.Pod
	Surroundings *model.Surroundings
	// Ignore picks pods on nodes that hold no room; it may be nil.
	Ignore func(*model.Pod) bool
}

// Cluster is a what-if cluster.
type Cluster struct {
	surroundings *model.Surroundings
	nodes        []*Node
	byName       map[model.NodeName]*Node
	holding      map[*model.Pod]*Node
	daemons      []*model.Pod
	blanks       map[*model.Node]*Node
	// expected holds the blanks whose domains count although no node is there.
	expected []*Node
	journal  []edit
	// built is false while New is still seating the input's pods.
	built bool

	dimensions []string
	// extras is the dimensions after the first four.
	extras      []dimension
	dimensionOf map[dimension]int

	kinds      map[kindKey]*Kind
	kindCache  map[breed]*Kind
	admissions map[string]int
	rules      map[classInNamespace]*podRules

	sets       setIndex
	topologies map[string]*topology
	scopes     []*scope
	scopeByKey map[scopeKey]*scope

	shapes  shapeIndex
	volumes volumeUse
	devices deviceUse
}

// New builds a cluster.
func New(in Input) *Cluster {
	c := newCluster(in.Surroundings)
	c.byName = make(map[model.NodeName]*Node, len(in.Nodes))
	nodes := make([]Node, len(in.Nodes))
	newest := map[model.WorkloadKey]*model.Pod{}
	for i, m := range in.Nodes {
		n := &nodes[i]
		*n = Node{Model: m, Name: m.Name, Index: i, pods: podsHoldingRoom(m, in.Ignore), closed: offersNoRoom(m)}
		n.removed = m.Phase == model.PhaseUnjoined
		c.nodes, c.byName[m.Name] = append(c.nodes, n), n
		for driver := range m.AttachLimits {
			c.volumes.limited[driver] = true
		}
		for _, pod := range n.pods {
			c.declare(pod)
			if pod.Role == model.RoleDaemon && (newest[pod.Owner] == nil || pod.Created.After(newest[pod.Owner].Created)) {
				newest[pod.Owner] = pod
			}
		}
	}
	for _, pod := range in.DaemonSets {
		pod = asAdmitted(pod, newest[pod.Owner])
		c.daemons = append(c.daemons, pod)
		c.declare(pod)
	}
	for _, pod := range in.Pending {
		c.declare(pod)
	}
	c.seatInput()
	c.built = true
	c.seatExpected(in.Pending)
	c.journal = nil
	return c
}

// soonGone is about how long a new node takes. Room that a stopping pod will have left by then is not worth a launch.
const soonGone = time.Minute

// FromSnapshot builds the cluster of a snapshot, with its pending and reserved pods. Expendable pods hold no room, and
// nor do those that are about to finish stopping on a ready node.
func FromSnapshot(s *model.Snapshot, settings *model.Settings) *Cluster {
	pending := slices.Clip(s.Cluster.Pending)
	for _, r := range s.Reservations {
		for _, set := range r.Sets {
			pending = append(pending, set.Pod)
		}
	}
	cutoff := settings.Pods.ExpendableBelow
	return New(Input{
		Nodes: s.Nodes, DaemonSets: s.Cluster.DaemonSets, Pending: pending, Surroundings: s.Cluster.Surroundings,
		Ignore: func(pod *model.Pod) bool {
			return pod.Role == model.RoleWorkload && (pod.Priority < cutoff || pod.Terminating() && aboutToGo(pod, s))
		},
	})
}

func aboutToGo(pod *model.Pod, s *model.Snapshot) bool {
	node := s.Node(pod.Node)
	return node != nil && node.Phase == model.PhaseReady && pod.Deadline.Sub(s.At) <= soonGone && !pod.Overdue(s.At)
}

func newCluster(surroundings *model.Surroundings) *Cluster {
	if surroundings == nil {
		surroundings = &model.Surroundings{}
	}
	return &Cluster{
		surroundings: surroundings,
		holding:      map[*model.Pod]*Node{},
		blanks:       map[*model.Node]*Node{},
		dimensions:   []string{model.ResourceCPU, model.ResourceMemory, model.ResourceStorage, model.ResourcePods},
		dimensionOf:  map[dimension]int{},
		kinds:        map[kindKey]*Kind{},
		kindCache:    map[breed]*Kind{},
		admissions:   map[string]int{},
		rules:        map[classInNamespace]*podRules{},
		sets:         newSetIndex(surroundings.NamespaceLabels),
		topologies:   map[string]*topology{},
		scopeByKey:   map[scopeKey]*scope{},
		shapes:       newShapeIndex(),
		volumes:      newVolumeUse(),
		devices:      newDeviceUse(surroundings),
	}
}

func offersNoRoom(m *model.Node) bool {
	return m.Phase == model.PhaseUnready || m.Phase == model.PhaseLeaving || m.Retiring != nil || m.Doom != ""
}

func podsHoldingRoom(m *model.Node, ignore func(*model.Pod) bool) []*model.Pod {
	if ignore != nil && slices.ContainsFunc(m.Pods, ignore) {
		return slices.DeleteFunc(slices.Clone(m.Pods), ignore)
	}
	return slices.Clip(m.Pods)
}

// declare brings a pod's selectors, resources and volumes into play.
func (c *Cluster) declare(pod *model.Pod) {
	c.rulesOf(pod)
	if len(pod.Class.Requests.Extended) > 0 {
		c.addDimensions(pod.Class.Requests)
	}
	if pod.Claims != nil {
		c.declareVolumes(pod)
	}
}

func (c *Cluster) seatInput() {
	width := len(c.dimensions)
	room := make(Vector, width*len(c.nodes))
	for i, n := range c.nodes {
		n.free = room[i*width : (i+1)*width : (i+1)*width]
		c.fillAllocatable(n)
		for _, pod := range n.pods {
			c.count(pod, n, 1)
		}
	}
}

// seatExpected seats the pods that have a claim on a node without being bound to it.
func (c *Cluster) seatExpected(pending []*model.Pod) {
	for _, n := range c.nodes {
		if n.planned() {
			for _, pod := range c.missingDaemons(n) {
				c.Place(pod, n)
			}
		}
	}
	for _, pod := range pending {
		if pod.Nominated == "" || !pod.NominatedByDavit.IsZero() || c.holding[pod] != nil {
			continue
		}
		if n := c.byName[pod.Nominated]; n != nil && n.Open() {
			c.Place(pod, n)
			c.holding[pod] = n
		}
	}
}

// Nodes is the input's nodes in their order and then the added ones, removed ones included.
func (c *Cluster) Nodes() []*Node { return slices.Clip(c.nodes) }

// Node finds a node of the input by name; nil if there is none.
func (c *Cluster) Node(name model.NodeName) *Node { return c.byName[name] }

// Holding is the node on which a pending pod was seated because preemption nominated it; nil if there is none.
func (c *Cluster) Holding(pod *model.Pod) *Node { return c.holding[pod] }
