package fit

import (
	"math"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Vector is an amount of each of Cluster.Dimensions.
type Vector []int64

// The first dimensions. Extended resources and volume attachments follow, if a pod asks for them.
const (
	CPU = iota
	Memory
	Storage
	Pods
	firstExtra
)

// Unlimited is a node's amount of attachments for a driver that states no limit, and of an extended resource that its
// devices provide.
const Unlimited = 1 << 30

// Holds is how many times the request fits into v.
func (v Vector) Holds(request Vector) int {
	times := int64(math.MaxInt32)
	for i, want := range request {
		if want > 0 {
			if v[i] < want {
				return 0
			}
			times = min(times, v[i]/want)
		}
	}
	return int(times)
}

func (v Vector) covers(request Vector) bool {
	for i, want := range request {
		if want > v[i] && want > 0 {
			return false
		}
	}
	return true
}

// dimension is an extended resource, or the attachments of a CSI driver.
type dimension struct {
	name   string
	driver bool
}

// Dimensions names the entries of every Vector.
func (c *Cluster) Dimensions() []string { return c.dimensions }

func (c *Cluster) addDimensions(requests model.Resources) {
	for name := range requests.Extended {
		if _, known := c.dimensionOf[dimension{name: name}]; known {
			continue
		}
		// Map order must not decide the order of dimensions.
		for name := range (model.Resources{Extended: requests.Extended}).All() {
			c.dimension(dimension{name: name})
		}
		c.dimension(dimension{name: name})
	}
}

// dimension finds a dimension's index. A new one widens every vector.
func (c *Cluster) dimension(d dimension) int {
	if i, ok := c.dimensionOf[d]; ok {
		return i
	}
	name := d.name
	if d.driver {
		name = "volumes of " + name
	}
	i := len(c.dimensions)
	c.dimensionOf[d], c.dimensions, c.extras = i, append(c.dimensions, name), append(c.extras, d)
	if c.built {
		for _, n := range c.nodes {
			n.free = append(n.free, c.allocatable(n, d))
		}
		for _, n := range c.blanks {
			n.free = append(n.free, c.allocatable(n, d))
		}
		for _, k := range c.kinds {
			k.Requests = append(k.Requests, 0)
		}
	}
	return i
}

func (c *Cluster) fillAllocatable(n *Node) {
	a := &n.Model.Allocatable
	n.free[CPU], n.free[Memory], n.free[Storage], n.free[Pods] = a.MilliCPU, a.Memory, a.Storage, a.Pods
	for i, d := range c.extras {
		n.free[firstExtra+i] = c.allocatable(n, d)
	}
}

func (c *Cluster) allocatable(n *Node, d dimension) int64 {
	if d.driver {
		if limit, stated := n.Model.AttachLimits[d.name]; stated {
			return int64(limit)
		}
		return Unlimited
	}
	if c.devices.provide(d.name, n) {
		return Unlimited
	}
	return n.Model.Allocatable.Extended[d.name]
}
