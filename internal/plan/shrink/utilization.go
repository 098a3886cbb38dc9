package shrink

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/davit-autoscaler/davit/internal/model"
)

// utilization is the share of a node's deciding resource that its pods ask for.
type utilization struct {
	resource         string
	ratio, threshold float64
	gpu              bool
}

func (u utilization) exceeded() bool { return u.ratio > u.threshold }

func (u utilization) reason() model.Reason {
	flag := "--scale-down-utilization-threshold"
	if u.gpu {
		flag = "--scale-down-gpu-utilization-threshold"
	}
	return Utilized.Because("its pods ask for %.4g%% of its %s, above the %.4g%% of %s",
		math.Ceil(u.ratio*1000-1e-9)/10, u.resource, u.threshold*100, flag)
}

// utilizationOf follows Cluster Autoscaler: GPUs alone decide if there are any, then devices, then CPU and memory.
func (p *pass) utilizationOf(n *node) utilization {
	rules := n.group.ScaleDown
	gpu, _ := n.Allocatable.GPUs()
	var asked, ignored [3]int64
	for _, pod := range n.Pods {
		sum := &asked
		switch {
		case pod.Overdue(p.At) || pod.Priority < p.settings.Pods.ExpendableBelow:
			continue
		case pod.Role == model.RoleDaemon && rules.IgnoreDaemonSets, pod.Role == model.RoleMirror && p.settings.ScaleDown.IgnoreMirrorPods:
			sum = &ignored
		}
		requests := &pod.Class.Requests
		sum[0], sum[1], sum[2] = sum[0]+requests.MilliCPU, sum[1]+requests.Memory, sum[2]+requests.Extended[gpu]
	}
	share := func(i int, allocatable int64) float64 {
		if allocatable <= ignored[i] {
			return float64(min(asked[i], 1))
		}
		return float64(asked[i]) / float64(allocatable-ignored[i])
	}
	if _, labelled := n.Labels[model.LabelAccelerator]; labelled || gpu != "" {
		return utilization{cmp.Or(gpu, "GPUs"), share(2, n.Allocatable.Extended[gpu]), rules.GPUUtilizationThreshold, true}
	}
	use := utilization{resource: "CPU", ratio: share(0, n.Allocatable.MilliCPU), threshold: rules.UtilizationThreshold}
	if n.Devices != nil && len(n.Devices.Slices) > 0 {
		use.resource, use.ratio = p.fullestPool(n.Node)
	} else if memory := share(1, n.Allocatable.Memory); memory > use.ratio {
		use.resource, use.ratio = "memory", memory
	}
	return use
}

// fullestPool is the node's pool of devices with the largest share allocated.
func (p *pass) fullestPool(n *model.Node) (name string, ratio float64) {
	offered, taken := map[string]int{}, map[string]map[string]bool{}
	for _, slice := range n.Devices.Slices {
		pool := slice.Driver + "/" + slice.Pool.Name
		offered[pool] += len(slice.Devices)
		taken[pool] = map[string]bool{}
	}
	for _, pod := range n.Pods {
		if pod.Claims == nil || p.Cluster.Surroundings == nil {
			continue
		}
		for _, claim := range pod.Claims.Devices {
			for _, result := range p.Cluster.Surroundings.Allocations[pod.Identity.Namespace+"/"+claim.Name] {
				if devices := taken[result.Driver+"/"+result.Pool]; devices != nil {
					devices[result.Device] = true
				}
			}
		}
	}
	name = "devices"
	for _, pool := range slices.Sorted(maps.Keys(offered)) {
		if share := float64(len(taken[pool])) / float64(max(offered[pool], 1)); share > ratio {
			name, ratio = "devices of "+pool, share
		}
	}
	return name, ratio
}
