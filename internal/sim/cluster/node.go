package cluster

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/kubelet"
)

const (
	// initialAge is the age of the nodes and pods that a cluster starts with.
	initialAge = 24 * time.Hour
	// unreachableTolerance is how long pods stay on an unreachable node before Kubernetes deletes them.
	unreachableTolerance = 5 * time.Minute
	// eksRetry separates EKS's attempts to drain a node.
	eksRetry = 5 * time.Second
)

type node struct {
	object *corev1.Node
	pods   []*pod
	// silent is set while the kubelet does nothing, and silences counts the changes of that.
	silent   bool
	silences int
	off      bool
	// devices holds the pod that has each published device, or nil.
	devices []*pod
}

// AddInstance adds the Node of an instance that a group starts with, Ready for a day. It ignores one that does not join.
func (c *Cluster) AddInstance(in cloud.Instance) {
	if in.Joins && in.Running {
		n := c.register(kubelet.Started(in, c.stamp().Add(-initialAge)))
		c.store(kubelet.CSINode(in))
		c.publishDevices(n, c.config.Devices[in.Group])
	}
}

// AddNode adds a Node that has no instance in the model of AWS, as it is.
func (c *Cluster) AddNode(object *corev1.Node) { c.register(object.DeepCopy()) }

// InstanceChanged takes an event of the AWS model.
func (c *Cluster) InstanceChanged(e cloud.Event) {
	in, timing := e.Instance, c.config.Timing
	if !in.Joins {
		return
	}
	switch e.Kind {
	case cloud.EventRunning:
		if in.LaunchedBy == cloud.CauseInitial && c.booting[in.ID] == 0 && c.nodes[in.DNSName] == nil {
			c.AddInstance(in)
			return
		}
		c.booting[in.ID]++
		boot := c.booting[in.ID]
		c.after(timing.Register.Or(30*time.Second), func() {
			if c.booting[in.ID] == boot {
				c.boot(in)
			}
		})
	case cloud.EventTerminating:
		if c.config.Drained != nil && in.Nodegroup != "" {
			c.after(eksRetry, func() { c.drainAsEKS(in) })
		}
	case cloud.EventStopped:
		c.booting[in.ID]++
		if n := c.nodes[in.DNSName]; n != nil {
			c.powerOff(n)
		}
	case cloud.EventTerminated:
		delete(c.booting, in.ID)
		if n := c.nodes[in.DNSName]; n != nil {
			c.after(timing.Cleanup.Or(45*time.Second), func() { c.deleteNode(n) })
		}
	}
}

func (c *Cluster) register(object *corev1.Node) *node {
	if old := c.nodes[object.Name]; old != nil {
		c.deleteNode(old)
	}
	n := &node{object: object}
	c.nodes[object.Name] = n
	c.store(object)
	c.nodesChanged()
	c.tell(NodeRegistered, nil, object.Name)
	return n
}

func (c *Cluster) boot(in cloud.Instance) {
	n := c.register(kubelet.Register(in, c.stamp().Time))
	c.whileAlive(n, c.config.Timing.Ready.Or(15*time.Second), func() {
		c.store(kubelet.CSINode(in))
		c.setReady(n, corev1.ConditionTrue)
		finish := func() {
			c.editNode(n, func(o *corev1.Node) { kubelet.FinishStartup(o, in) })
			c.publishDevices(n, c.config.Devices[in.Group])
		}
		if delay := in.Boot.StartupDelay.D(); delay > 0 {
			c.whileAlive(n, delay, finish)
		} else {
			finish()
		}
	})
}

// whileAlive runs a kubelet's task later, unless the node has gone or fallen silent by then.
func (c *Cluster) whileAlive(n *node, d time.Duration, task func()) {
	silences := n.silences
	c.after(d, func() {
		if c.has(n) && !n.silent && n.silences == silences {
			task()
		}
	})
}

func (c *Cluster) has(n *node) bool { return c.nodes[n.object.Name] == n }

func (c *Cluster) setReady(n *node, status corev1.ConditionStatus) {
	c.editNode(n, func(o *corev1.Node) { kubelet.SetReady(o, status, c.stamp().Time) })
	if status == corev1.ConditionTrue {
		c.tell(NodeReady, nil, n.object.Name)
	}
}

func (c *Cluster) editNode(n *node, edit func(*corev1.Node)) {
	n.object = n.object.DeepCopy()
	edit(n.object)
	c.store(n.object)
	c.nodesChanged()
}

func (c *Cluster) nodesChanged() {
	for _, w := range c.workloads {
		w.dirty = w.dirty || w.onEveryNode()
	}
	c.stir()
}

func (c *Cluster) withNode(name string, action func(*node)) error {
	n := c.nodes[name]
	if n == nil {
		return fmt.Errorf("there is no node %s", name)
	}
	action(n)
	return nil
}

// EditNode changes a Node as a user or another controller would.
func (c *Cluster) EditNode(name string, edit func(*corev1.Node)) error {
	return c.withNode(name, func(n *node) { c.editNode(n, edit) })
}

// DeleteNode deletes a Node and its pods, whatever becomes of its instance.
func (c *Cluster) DeleteNode(name string) error { return c.withNode(name, c.deleteNode) }

// HangNode stops a node's kubelet while its instance runs on. Its pods no longer count as running.
func (c *Cluster) HangNode(name string) error { return c.withNode(name, c.silence) }

// RecoverNode brings a hung node's kubelet back.
func (c *Cluster) RecoverNode(name string) error {
	return c.withNode(name, func(n *node) {
		if !n.silent || n.off {
			return
		}
		n.silent, n.silences = false, n.silences+1
		c.setReady(n, corev1.ConditionTrue)
		for _, p := range slices.Clone(n.pods) {
			if p.Object.DeletionTimestamp != nil {
				c.removePod(p)
			} else {
				c.startPod(p, 0)
			}
		}
	})
}

func (c *Cluster) powerOff(n *node) {
	n.off = true
	for _, p := range n.pods {
		if p.Running {
			c.tell(PodKilled, p, "")
		}
	}
	c.silence(n)
}

func (c *Cluster) silence(n *node) {
	if n.silent {
		return
	}
	n.silent, n.silences = true, n.silences+1
	for _, p := range n.pods {
		p.Running = false
	}
	silences, notice := n.silences, c.config.Timing.Notice.Or(40*time.Second)
	ifStillSilent := func(d time.Duration, task func()) {
		c.after(d, func() {
			if c.has(n) && n.silences == silences {
				task()
			}
		})
	}
	ifStillSilent(notice, func() {
		c.setReady(n, corev1.ConditionUnknown)
		for _, p := range n.pods {
			c.setPodReady(p, false)
		}
	})
	ifStillSilent(notice+unreachableTolerance, func() {
		for _, p := range slices.Clone(n.pods) {
			if !p.workload.onEveryNode() {
				c.deletePod(p, PodDeleted, nil)
			}
		}
	})
}

func (c *Cluster) deleteNode(n *node) {
	if !c.has(n) {
		return
	}
	delete(c.nodes, n.object.Name)
	c.remove(n.object)
	c.remove(&storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: n.object.Name}})
	c.remove(deviceSlice(n))
	for _, p := range slices.Clone(n.pods) {
		c.removePod(p)
	}
	c.nodesChanged()
	c.tell(NodeGone, nil, n.object.Name)
}

// drainAsEKS cordons a node and evicts its pods, within their budgets, until it is empty or off.
func (c *Cluster) drainAsEKS(in cloud.Instance) {
	n := c.nodes[in.DNSName]
	if n != nil && n.off {
		return
	}
	if n == nil || !slices.ContainsFunc(n.pods, func(p *pod) bool { return !p.workload.onEveryNode() }) {
		c.config.Drained(in.ID)
		return
	}
	if !n.object.Spec.Unschedulable {
		c.editNode(n, func(o *corev1.Node) { o.Spec.Unschedulable = true })
	}
	for _, p := range slices.Clone(n.pods) {
		if !p.workload.onEveryNode() && c.budgetAllows(p) == nil {
			c.deletePod(p, PodDeleted, nil)
		}
	}
	c.after(eksRetry, func() { c.drainAsEKS(in) })
}
