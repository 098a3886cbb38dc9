package fit

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Mark is a point in a cluster's history.
type Mark int

// edit is a journal entry: either a change to a node's pods, which is by far the commonest, or any other with its undo.
type edit struct {
	node   *Node
	pod    *model.Pod
	delta  int
	before []*model.Pod
	undo   func()
}

// Mark notes the present state. Marks nest, and one that is never undone needs no release.
func (c *Cluster) Mark() Mark { return Mark(len(c.journal)) }

// Undo takes back every edit since the mark. Nodes added since then must not be used again.
func (c *Cluster) Undo(m Mark) {
	for len(c.journal) > int(m) {
		e := c.journal[len(c.journal)-1]
		c.journal = c.journal[:len(c.journal)-1]
		if e.undo != nil {
			e.undo()
			continue
		}
		c.count(e.pod, e.node, -e.delta)
		e.node.pods = slices.Clip(e.before)
	}
}

func (c *Cluster) onUndo(undo func()) { c.journal = append(c.journal, edit{undo: undo}) }

// AddNode adds a node from an offering's template, with its own hostname and the DaemonSet pods that would run there.
func (c *Cluster) AddNode(template *model.Node) *Node {
	blank := c.blank(template)
	c.shapeOf(blank)
	n := &Node{
		Model: template, Name: addedName(len(c.nodes)), Index: len(c.nodes), Added: true, removed: true,
		free: slices.Clone(blank.free), pods: slices.Clip(blank.pods), shape: blank.shape, attached: maps.Clone(blank.attached),
	}
	c.nodes = append(c.nodes, n)
	c.setRemoved(n, false)
	c.onUndo(func() {
		c.setRemoved(n, true)
		c.nodes = c.nodes[:n.Index]
	})
	return n
}

// Expect makes the template's zone, and its other labels but the hostname, count as spread domains before any node is there.
func (c *Cluster) Expect(template *model.Node) {
	n := c.blank(template)
	count := func(delta int) {
		for _, s := range c.scopes {
			if s.topology.key != corev1.LabelHostname {
				c.countNode(s, n, delta)
			}
		}
	}
	c.expected = append(c.expected, n)
	count(1)
	c.onUndo(func() {
		count(-1)
		c.expected = c.expected[:len(c.expected)-1]
	})
}

// Remove takes a node out of the cluster with its pods, which Node.Pods still lists.
func (c *Cluster) Remove(n *Node) {
	if n.removed {
		return
	}
	for _, pod := range n.pods {
		c.releaseDevices(pod, n)
	}
	c.setRemoved(n, true)
	c.onUndo(func() { c.setRemoved(n, false) })
}

func (c *Cluster) setRemoved(n *Node, removed bool) {
	delta := 1
	if removed {
		delta = -1
	}
	n.removed = removed
	for _, s := range c.scopes {
		c.countNode(s, n, delta)
	}
	for _, pod := range n.pods {
		c.countInCluster(pod, n, delta)
	}
}

// Close stops a node from taking pods. Its pods and its domains still count.
func (c *Cluster) Close(n *Node) { c.setClosed(n, true) }

// Reopen lets a closed node take pods.
func (c *Cluster) Reopen(n *Node) { c.setClosed(n, false) }

func (c *Cluster) setClosed(n *Node, closed bool) {
	if n.closed != closed {
		n.closed = closed
		c.onUndo(func() { n.closed = !closed })
	}
}

// Place puts a pod on a node without checking. To move a pod, first Unplace it or Remove its node.
func (c *Cluster) Place(pod *model.Pod, n *Node) { c.place(pod, n, 1) }

// PlaceMany puts count pods of the kind on a node without checking. Kind.Pod stands for each.
func (c *Cluster) PlaceMany(k *Kind, n *Node, count int) {
	if count > 0 {
		c.place(k.Pod, n, count)
	}
}

func (c *Cluster) place(pod *model.Pod, n *Node, count int) {
	c.journal = append(c.journal, edit{node: n, pod: pod, delta: count, before: n.pods})
	c.count(pod, n, count)
	for range count {
		n.pods = append(n.pods, pod)
		c.grantDevices(pod, n)
	}
}

// Unplace takes a pod off a node. It does nothing if the pod holds no room there.
func (c *Cluster) Unplace(pod *model.Pod, n *Node) {
	if i := slices.Index(n.pods, pod); i >= 0 {
		c.unplaceAt(n, i)
	}
}

// UnplaceMany takes up to count pods of the kind off a node, the last placed first.
func (c *Cluster) UnplaceMany(k *Kind, n *Node, count int) {
	for i := len(n.pods) - 1; i >= 0 && count > 0; i-- {
		if pod := n.pods[i]; pod == k.Pod || c.KindOf(pod) == k {
			c.unplaceAt(n, i)
			count--
		}
	}
}

func (c *Cluster) unplaceAt(n *Node, i int) {
	pod := n.pods[i]
	c.journal = append(c.journal, edit{node: n, pod: pod, delta: -1, before: n.pods})
	c.count(pod, n, -1)
	n.pods = append(n.pods[:i:i], n.pods[i+1:]...)
	if !n.removed {
		c.releaseDevices(pod, n)
	}
}

// count brings every figure up to date for delta more copies of a pod on a node.
func (c *Cluster) count(pod *model.Pod, n *Node, delta int) {
	// Looking the rules up may count the pods that are seated already, so it comes before any change.
	c.rulesOf(pod)
	requests, times := &pod.Class.Requests, int64(delta)
	n.free[CPU] -= requests.MilliCPU * times
	n.free[Memory] -= requests.Memory * times
	n.free[Storage] -= requests.Storage * times
	n.free[Pods] -= requests.Pods * times
	if len(requests.Extended) > 0 {
		c.addDimensions(*requests)
		for name, amount := range requests.Extended {
			n.free[c.dimensionOf[dimension{name: name}]] -= amount * times
		}
	}
	if pod.Claims != nil {
		c.countAttachments(pod, n, delta)
	}
	if !n.removed {
		c.countInCluster(pod, n, delta)
	}
}

// countInCluster keeps the figures through which a pod bears on other nodes than its own.
func (c *Cluster) countInCluster(pod *model.Pod, n *Node, delta int) {
	if pod.Claims != nil {
		c.countClaimUsers(pod, delta)
	}
	if len(c.sets.all) == 0 {
		return
	}
	for _, set := range c.sets.viewOf(pod.Identity).sets {
		if set.counts(pod) {
			c.countIn(&set.members, n, delta)
		}
	}
	for _, a := range c.rulesOf(pod).aversions {
		c.countIn(&a.holders, n, delta)
	}
}
