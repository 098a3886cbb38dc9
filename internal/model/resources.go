package model

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The names of the resources that Resources holds in fields.
const (
	ResourceCPU     = string(corev1.ResourceCPU)
	ResourceMemory  = string(corev1.ResourceMemory)
	ResourceStorage = string(corev1.ResourceEphemeralStorage)
	ResourcePods    = string(corev1.ResourcePods)
)

// Resources is an amount of every resource, as integers. Its methods never change their operands, and a result may
// share its Extended map with one of them.
type Resources struct {
	MilliCPU int64 `json:"milliCPU,omitempty"`
	Memory   int64 `json:"memory,omitempty"`  // bytes
	Storage  int64 `json:"storage,omitempty"` // bytes of ephemeral storage
	Pods     int64 `json:"pods,omitempty"`    // 1 in a pod's requests
	// Extended holds every other resource by name: GPUs, huge pages, pod ENIs.
	Extended map[string]int64 `json:"extended,omitempty"`
}

// ResourcesOf converts a Kubernetes resource list, rounding up as the scheduler does.
func ResourcesOf(list corev1.ResourceList) Resources {
	var r Resources
	for name, quantity := range list {
		if name == corev1.ResourceCPU {
			r.MilliCPU = quantity.MilliValue()
		} else {
			r.set(string(name), quantity.Value())
		}
	}
	return r
}

// Get is the amount of the named resource; CPU is in millicores.
func (r Resources) Get(name string) int64 {
	switch name {
	case ResourceCPU:
		return r.MilliCPU
	case ResourceMemory:
		return r.Memory
	case ResourceStorage:
		return r.Storage
	case ResourcePods:
		return r.Pods
	}
	return r.Extended[name]
}

// With is r with another amount of the named resource.
func (r Resources) With(name string, amount int64) Resources {
	r.Extended = maps.Clone(r.Extended)
	r.set(name, amount)
	return r
}

func (r *Resources) set(name string, amount int64) {
	switch {
	case name == ResourceCPU:
		r.MilliCPU = amount
	case name == ResourceMemory:
		r.Memory = amount
	case name == ResourceStorage:
		r.Storage = amount
	case name == ResourcePods:
		r.Pods = amount
	case amount == 0:
		delete(r.Extended, name)
	case r.Extended == nil:
		r.Extended = map[string]int64{name: amount}
	default:
		r.Extended[name] = amount
	}
}

// All yields each amount that is not zero: CPU, memory, storage, pods, then the rest by name.
func (r Resources) All() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		names := append([]string{ResourceCPU, ResourceMemory, ResourceStorage, ResourcePods}, slices.Sorted(maps.Keys(r.Extended))...)
		for _, name := range names {
			if amount := r.Get(name); amount != 0 && !yield(name, amount) {
				return
			}
		}
	}
}

// Add is r + o.
func (r Resources) Add(o Resources) Resources {
	sum := Resources{r.MilliCPU + o.MilliCPU, r.Memory + o.Memory, r.Storage + o.Storage, r.Pods + o.Pods, r.Extended}
	if len(o.Extended) > 0 {
		sum.Extended = r.combine(o, func(a, b int64) int64 { return a + b }).Extended
	}
	return sum
}

// Sub is r - o. Amounts may turn negative.
func (r Resources) Sub(o Resources) Resources { return r.Add(o.Times(-1)) }

// Times is n copies of r.
func (r Resources) Times(n int) Resources {
	return r.combine(Resources{}, func(a, _ int64) int64 { return a * int64(n) })
}

// Min is the lesser amount of each resource.
func (r Resources) Min(o Resources) Resources {
	return r.combine(o, func(a, b int64) int64 { return min(a, b) })
}

// Max is the greater amount of each resource.
func (r Resources) Max(o Resources) Resources {
	return r.combine(o, func(a, b int64) int64 { return max(a, b) })
}

func (r Resources) combine(o Resources, f func(a, b int64) int64) Resources {
	out := Resources{MilliCPU: f(r.MilliCPU, o.MilliCPU), Memory: f(r.Memory, o.Memory), Storage: f(r.Storage, o.Storage), Pods: f(r.Pods, o.Pods)}
	for name, amount := range r.Extended {
		out.set(name, f(amount, o.Extended[name]))
	}
	for name, amount := range o.Extended {
		out.set(name, f(r.Extended[name], amount))
	}
	return out
}

// Covers reports whether r has enough of everything that the request asks for.
func (r Resources) Covers(request Resources) bool {
	lacks := func(have, want int64) bool { return want > 0 && want > have }
	for name, amount := range request.Extended {
		if lacks(r.Extended[name], amount) {
			return false
		}
	}
	return !lacks(r.MilliCPU, request.MilliCPU) && !lacks(r.Memory, request.Memory) &&
		!lacks(r.Storage, request.Storage) && !lacks(r.Pods, request.Pods)
}

// Equal reports whether every amount is the same.
func (r Resources) Equal(o Resources) bool { return r.Sub(o).IsZero() }

// IsZero reports whether every amount is zero.
func (r Resources) IsZero() bool {
	for _, amount := range r.Extended {
		if amount != 0 {
			return false
		}
	}
	return r.MilliCPU == 0 && r.Memory == 0 && r.Storage == 0 && r.Pods == 0
}

// String reads like "cpu 500m, memory 1Gi, pods 1".
func (r Resources) String() string {
	var parts []string
	for name, amount := range r.All() {
		parts = append(parts, name+" "+FormatAmount(name, amount))
	}
	return strings.Join(parts, ", ")
}

// FormatAmount writes an amount of the named resource as people do: 500m, 2, 7300Mi, 16Gi. Bytes round down.
func FormatAmount(name string, amount int64) string {
	const mi, gi = 1 << 20, 1 << 30
	inBytes := name == ResourceMemory || name == ResourceStorage || strings.HasPrefix(name, corev1.ResourceHugePagesPrefix)
	switch {
	case name == ResourceCPU && amount%1000 == 0:
		return strconv.FormatInt(amount/1000, 10)
	case name == ResourceCPU:
		return fmt.Sprintf("%dm", amount)
	case !inBytes || (amount < mi && amount > -mi):
		return strconv.FormatInt(amount, 10)
	case amount%gi == 0:
		return fmt.Sprintf("%dGi", amount/gi)
	}
	return fmt.Sprintf("%dMi", amount/mi)
}
