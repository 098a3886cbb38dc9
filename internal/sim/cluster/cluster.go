// Package cluster models a Kubernetes cluster on virtual time: API server, scheduler, workload controllers and kubelets.
//
// A Cluster is a kube.API and feeds a kube.Store. It starts no goroutines and is not safe for concurrent use. Its owner
// passes it the events of the AWS model, and runs Advance at the times that NextDue gives. The same calls give the
// same history. No API object is changed once it is stored, so those that it hands out may be kept, but not changed.
package cluster

import (
	"maps"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/agenda"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
)

// Config describes a cluster. Only Clock is required.
type Config struct {
	Timing Timing `json:"timing,omitzero"`
	// Devices is how many devices each node of a group publishes through Dynamic Resource Allocation, by group.
	Devices map[string]int `json:"devices,omitempty"`

	Clock clock.PassiveClock `json:"-"`
	// OnEvent and OnCall are told of everything in order. They may read the Cluster, but not change it.
	OnEvent func(Event) `json:"-"`
	OnCall  func(Call)  `json:"-"`
	// Drained, if set, has the cluster play EKS: it drains a managed node group's ending instance, then passes its ID.
	Drained func(instanceID string) `json:"-"`
}

// Timing says how long Kubernetes takes. Zero gives the default.
type Timing struct {
	Register cloud.Duration `json:"register,omitempty"` // from a running instance to its Node; 30s
	Ready    cloud.Duration `json:"ready,omitempty"`    // from there to Ready; 15s
	Schedule cloud.Duration `json:"schedule,omitempty"` // from a change to the scheduler's next pass; 20ms
	Notice   cloud.Duration `json:"notice,omitempty"`   // from a kubelet's end to its Node being unreachable; 40s
	Cleanup  cloud.Duration `json:"cleanup,omitempty"`  // from an instance's termination to its Node's deletion; 45s
	Detach   cloud.Duration `json:"detach,omitempty"`   // from a pod's end to its volumes' detaching; 6s
	WatchLag cloud.Duration `json:"watchLag,omitempty"` // from a change to the store's seeing it; none
}

// EventKind is a step in the life of a pod or a node.
type EventKind string

// The kinds of event.
const (
	PodCreated EventKind = "pod-created"
	PodRefused EventKind = "pod-refused" // the scheduler first found no node for it
	PodBound   EventKind = "pod-bound"
	PodRunning EventKind = "pod-running"
	PodEvicted EventKind = "pod-evicted" // through the API's Evict; Pod.Object is as it was before
	PodDeleted EventKind = "pod-deleted" // by its controller, preemption, a taint or EKS
	PodKilled  EventKind = "pod-killed"  // it was running, or stopping, when its instance lost power
	PodGone    EventKind = "pod-gone"

	NodeRegistered EventKind = "node-registered"
	NodeReady      EventKind = "node-ready"
	NodeGone       EventKind = "node-gone"
)

// Event is something that happened in the cluster.
type Event struct {
	Time time.Time
	Kind EventKind
	// Pod is zero for a node's event, and Node empty for an unbound pod's.
	Pod  Pod
	Node string
}

// Cluster is the model.
type Cluster struct {
	config Config
	agenda agenda.Agenda
	// version is the last resource version, and serial numbers names and UIDs.
	version, serial int

	objects   map[objectID]object
	nodes     map[string]*node
	pods      map[name]*pod
	workloads []*workload
	budgets   map[name]bool
	// booting counts the starts and stops of each instance, so that a boot can tell that it was cut short.
	booting map[string]int
	events  []*corev1.Event

	// view is the scheduler's own picture, which no fault touches.
	view                   *kube.Store
	settling, schedulerDue bool
	watch                  watcher
	faults                 faults
}

// New makes a cluster with no nodes, and with the default storage class gp3.
func New(config Config) *Cluster {
	settings := model.DefaultSettings()
	settings.Pods.ExpendableBelow = math.MinInt32
	c := &Cluster{
		config: config, objects: map[objectID]object{}, nodes: map[string]*node{}, pods: map[name]*pod{}, budgets: map[name]bool{},
		booting: map[string]int{}, view: kube.NewStore(&settings, config.Clock),
	}
	c.addStorageAndDevices()
	return c
}

// NextDue returns when Advance next has work, or false if it has none.
func (c *Cluster) NextDue() (time.Time, bool) { return c.agenda.Next() }

// Advance runs everything that is due by the clock.
func (c *Cluster) Advance() {
	for {
		_, task := c.agenda.Pop(c.now())
		if task == nil {
			return
		}
		task()
	}
}

func (c *Cluster) now() time.Time { return c.config.Clock.Now() }

// stamp is the time as the API server keeps it, in whole seconds.
func (c *Cluster) stamp() metav1.Time { return metav1.NewTime(c.now().Truncate(time.Second)) }

func (c *Cluster) after(d time.Duration, task func()) { c.agenda.Add(c.now().Add(d), task) }

func (c *Cluster) tell(kind EventKind, p *pod, node string) {
	if c.config.OnEvent == nil {
		return
	}
	e := Event{Time: c.now(), Kind: kind, Node: node}
	if p != nil {
		e.Pod, e.Node = p.Pod, p.Object.Spec.NodeName
	}
	c.config.OnEvent(e)
}

// stir has the controllers, and then the scheduler, react to a change.
func (c *Cluster) stir() {
	if !c.settling {
		c.settling = true
		c.after(0, func() {
			c.settling = false
			for _, w := range c.workloads {
				if w.dirty {
					w.dirty = false
					c.reconcile(w)
				}
			}
			c.updateBudgets()
		})
	}
	if !c.schedulerDue {
		c.schedulerDue = true
		c.after(c.config.Timing.Schedule.Or(20*time.Millisecond), func() {
			c.schedulerDue = false
			c.schedule()
		})
	}
}

// Nodes returns every Node, by name.
func (c *Cluster) Nodes() (nodes []*corev1.Node) {
	for _, name := range slices.Sorted(maps.Keys(c.nodes)) {
		nodes = append(nodes, c.nodes[name].object)
	}
	return nodes
}

// Node returns one Node; nil if there is none.
func (c *Cluster) Node(name string) *corev1.Node {
	if n := c.nodes[name]; n != nil {
		return n.object
	}
	return nil
}

// Pods returns the pods of the named workloads, or of all, in the order of the workloads and then of creation.
func (c *Cluster) Pods(workloads ...string) (pods []Pod) {
	for _, w := range c.workloads {
		if len(workloads) == 0 || slices.Contains(workloads, w.Name) {
			pods = append(pods, viewsOf(w.pods)...)
		}
	}
	return pods
}

// PodsOn returns the pods that are bound to a node, in the order of binding.
func (c *Cluster) PodsOn(node string) []Pod {
	if n := c.nodes[node]; n != nil {
		return viewsOf(n.pods)
	}
	return nil
}

// Events returns the Kubernetes events that have been created, oldest first.
func (c *Cluster) Events() []*corev1.Event { return slices.Clip(c.events) }

// ConfigMap returns one ConfigMap; nil if there is none.
func (c *Cluster) ConfigMap(namespace, name string) *corev1.ConfigMap {
	return find[corev1.ConfigMap](c, namespace, name)
}
