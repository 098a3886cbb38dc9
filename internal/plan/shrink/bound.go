package shrink

import (
	"math"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

// load is an amount of the resources that decide what a node costs.
type load struct{ milliCPU, memory, pods, gpus int64 }

func (l *load) add(r *model.Resources) {
	_, gpus := r.GPUs()
	*l = load{l.milliCPU + r.MilliCPU, l.memory + r.Memory, l.pods + r.Pods, l.gpus + gpus}
}

// gibPerCore is the rates at which memory is traded for CPU when a load is weighed.
var gibPerCore = [...]float64{1, 2, 4, 5, 6, 7, 8, 9, 10, 12, 16, 32}

// weights is a load weighed in every way: by each resource alone, and by CPU and memory together at each rate.
type weights [4 + len(gibPerCore)]float64

func (l load) weights() weights {
	cores, gib := float64(l.milliCPU)/1000, float64(l.memory)/(1<<30)
	w := weights{cores, gib, float64(l.pods), float64(l.gpus)}
	for i, rate := range gibPerCore {
		w[4+i] = cores + gib/rate
	}
	return w
}

// tariff is the least that a unit of each weight costs on some offerings. It bounds from below what any set of new
// nodes for a load would cost, which spares most nodes a quote.
type tariff weights

func newTariff(c *fit.Cluster, offerings []*model.Offering) *tariff {
	var t tariff
	for i := range t {
		t[i] = math.Inf(1)
	}
	for _, o := range offerings {
		room := c.Room(o.Node)
		_, gpus := o.Node.Allocatable.GPUs()
		for i, w := range (load{room[fit.CPU], room[fit.Memory], room[fit.Pods], gpus}).weights() {
			if w > 0 {
				t[i] = min(t[i], float64(o.Price)/w)
			}
		}
	}
	return &t
}

// bound is the least that new nodes for the load could cost; infinite if no offering has what it needs.
func (t *tariff) bound(l load) float64 {
	least := 0.0
	for i, w := range l.weights() {
		if w > 0 {
			least = max(least, w*t[i])
		}
	}
	return least
}
