package grow

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

// setLimits works out what is left of every limit, and what each offer takes of it. A node counts until it is gone.
func (m *market) setLimits() {
	for _, g := range m.groups {
		full := CodeGroupAtMaximum.Because("the group is at its maximum of %d", g.Max).Fix("raise the maximum of %s", g.Name)
		if g.Size+g.Room < g.Max {
			full = CodeGroupAtMaximum.Because("nodes that are leaving or that AWS has not delivered use up the group's maximum of %d", g.Max).
				Fix("raise the maximum of %s", g.Name)
		}
		limit := m.newLimit(int64(g.Room), full)
		for _, o := range g.offers {
			o.uses = append(o.uses, pack.Use{Limit: limit, Amount: int64(max(o.Weight, 1))})
		}
	}
	if most := m.settings.ScaleUp.MaxNodes; most > 0 {
		limit := m.newLimit(int64(most), CodeLaunchLimit.Because("one scale-up adds at most %s, and the next follows", counting(most, "node")).
			Fix("raise --max-nodes-per-scaleup for larger steps"))
		for _, o := range m.offers {
			o.uses = append(o.uses, pack.Use{Limit: limit, Amount: 1, Passing: true})
		}
	}
	m.setClusterLimits(m.settings.Limits)
	for _, quota := range m.snapshot.Cluster.Quotas {
		for _, resource := range slices.Sorted(maps.Keys(quota.Limits)) {
			most := quota.Limits[resource]
			reason := CodeQuota.Because("CapacityQuota %s limits %s to %s", quota.Name, resource, model.FormatAmount(resource, most)).
				Fix("raise the limit of CapacityQuota %s", quota.Name)
			m.limitTotal(most, reason, func(n *model.Node, capacity model.Resources) int64 {
				switch {
				case !quota.Selector.Matches(labels.Set(n.Labels)):
					return 0
				case resource == "nodes":
					return 1
				}
				return capacity.Get(resource)
			})
		}
	}
}

func (m *market) setClusterLimits(limits model.Limits) {
	if most := limits.MaxNodes; most > 0 {
		m.limitTotal(int64(most), CodeNodeLimit.Because("the cluster is at its limit of %s", counting(most, "node")).Fix("raise --max-nodes-total"),
			func(*model.Node, model.Resources) int64 { return 1 })
	}
	if most := limits.Cores.Max; most > 0 {
		m.limitTotal(int64(most)*1000, CodeCoreLimit.Because("the node would take the cluster past %s", counting(most, "core")).Fix("raise --cores-total"),
			func(_ *model.Node, capacity model.Resources) int64 { return capacity.MilliCPU })
	}
	if most := limits.MemoryGiB.Max; most > 0 {
		m.limitTotal(int64(most)<<30, CodeMemoryLimit.Because("the node would take the cluster past %d GiB of memory", most).Fix("raise --memory-total"),
			func(_ *model.Node, capacity model.Resources) int64 { return capacity.Memory })
	}
	for _, accelerator := range slices.Sorted(maps.Keys(limits.GPUs)) {
		most := limits.GPUs[accelerator].Max
		m.limitTotal(int64(most), CodeGPULimit.Because("the node would take the cluster past %s of type %s", counting(most, "GPU"), accelerator).Fix("raise --gpu-total"),
			func(n *model.Node, capacity model.Resources) int64 {
				if n.Labels[model.LabelAccelerator] != accelerator {
					return 0
				}
				_, count := capacity.GPUs()
				return count
			})
	}
}

func (m *market) newLimit(left int64, reason model.Reason) int {
	m.left, m.exhausted = append(m.left, left), append(m.exhausted, reason)
	return len(m.left) - 1
}

// limitTotal caps the sum of an amount over all nodes, unmanaged ones included.
func (m *market) limitTotal(most int64, reason model.Reason, amount func(*model.Node, model.Resources) int64) {
	for _, n := range m.snapshot.Nodes {
		switch g := m.groupOf[n.Group]; {
		case n.Labels["type"] == "virtual-kubelet":
			most -= amount(n, model.Resources{})
		case g != nil && n.Phase == model.PhaseComing:
			most -= amount(n, m.largest(g, n.Capacity))
		default:
			most -= amount(n, n.Capacity)
		}
	}
	limit := m.newLimit(most, reason)
	for _, o := range m.offers {
		if use := amount(o.Node, m.largest(o.group, o.Node.Capacity)); use > 0 {
			o.uses = append(o.uses, pack.Use{Limit: limit, Amount: use})
		}
	}
}

// largest raises a capacity to the most that a group of several types may deliver, so that a limit holds whichever
// comes.
func (m *market) largest(g *group, capacity model.Resources) model.Resources {
	if g.Facts == nil || len(g.Facts.Choices) < 2 || m.snapshot.Inventory == nil {
		return capacity
	}
	for _, choice := range g.Facts.Choices {
		if facts := m.snapshot.Inventory.Types[choice.Type]; facts != nil {
			capacity.MilliCPU = max(capacity.MilliCPU, int64(facts.VCPUs)*1000)
			capacity.Memory = max(capacity.Memory, facts.MemoryMiB<<20)
			if name, count := capacity.GPUs(); count > 0 && int64(facts.GPUs) > count {
				capacity = capacity.With(name, int64(facts.GPUs))
			}
		}
	}
	return capacity
}
