package workload

import (
	"fmt"
	"math/rand/v2"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

func random(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// roomyMax is the maximum of a group that is not meant to run out.
const roomyMax = 20_000

func groupOf(m Machine, zones ...model.Zone) Group {
	return Group{Name: model.GroupName(m.Type), Machine: m, Zones: zones, Max: roomyMax}
}

// standardGroups is c5, m5 and r5, from large to 4xlarge, in one zone.
func standardGroups() []Group {
	var groups []Group
	for _, family := range []string{"c5", "m5", "r5"} {
		for _, vcpus := range []int64{2, 4, 8, 16} {
			groups = append(groups, groupOf(Standard(family, vcpus), Zones[0]))
		}
	}
	return groups
}

func daemon() Service {
	s := NewService("agent", 0, 150, 256)
	s.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	return s
}

// Cost is twelve empty groups, one DaemonSet, and services of about 11 pods that ask for 0.1 to 4 CPUs at 1 to 8 GiB
// a CPU. The benchmark has 40 services.
func Cost(seed uint64, services int) *Workload {
	r := random(seed)
	w := &Workload{Groups: standardGroups(), DaemonSets: []Service{daemon()}}
	for i := range services {
		milliCPU := pick[int64](r, 100, 200, 250, 400, 500, 750, 1000, 1500, 2000, 3000, 4000)
		memoryMiB := milliCPU * pick[int64](r, 1, 2, 3, 4, 6, 8) * 1024 / 1000
		w.Pending = append(w.Pending, NewService(fmt.Sprintf("service-%03d", i), 2+r.IntN(19), milliCPU, memoryMiB))
	}
	return w
}

// Burst is empty tainted m5.2xlarge groups, each with 50 pods of its own that fill 5 nodes. The benchmark has 20.
func Burst(groups int) *Workload {
	w := &Workload{}
	for i := range groups {
		name := fmt.Sprintf("pool-%02d", i)
		g := groupOf(Standard("m5", 8), Zones[0])
		g.Name, g.Labels = model.GroupName(name), map[string]string{LabelPool: name}
		g.Taints = []corev1.Taint{{Key: LabelPool, Value: name, Effect: corev1.TaintEffectNoSchedule}}
		s := NewService(name, 50, 700, 1024).Selecting(LabelPool, name)
		s.Template.Spec.Tolerations = []corev1.Toleration{{Key: LabelPool, Value: name}}
		w.Groups, w.Pending = append(w.Groups, g), append(w.Pending, s)
	}
	return w
}

// Spread is one empty m5.2xlarge group over three zones, and 60 pods of 1 CPU that must be spread over all three.
func Spread() *Workload {
	s := NewService("spread", 60, 1000, 1024)
	s = s.Spread(corev1.LabelTopologyZone, s.Own())
	s.Template.Spec.TopologySpreadConstraints[0].MinDomains = new(int32(3))
	return &Workload{Groups: []Group{groupOf(Standard("m5", 8), Zones...)}, Pending: []Service{s}}
}

// Solve is an empty cluster with 400 instance types in three zones. A fifth each of the pods are plain, spread over
// zones, spread over nodes, affine by zone, and all averse to each other by node. A spread pod's own label and the one
// that it selects are drawn apart. The benchmark has 20,000 pods.
func Solve(seed uint64, pods int) *Workload {
	r := random(seed)
	w := &Workload{}
	for size := int64(1); size <= 400; size++ {
		capacity := model.Resources{MilliCPU: size * 1000, Memory: size * 2 << 30, Pods: size * 10}
		w.Groups = append(w.Groups, groupOf(Machine{
			Type: model.InstanceType(fmt.Sprintf("size-%03d", size)), Price: model.PriceOf(0.04 * float64(size)),
			Capacity: capacity, Allocatable: capacity.Sub(model.Resources{MilliCPU: 100, Memory: 10 << 20}),
		}, Zones...))
	}
	label := func(key string) map[string]string { return map[string]string{key: fmt.Sprint(r.IntN(7))} }
	for i := range pods {
		s := NewService(fmt.Sprintf("pod-%05d", i), 1, pick[int64](r, 100, 250, 500, 1000, 1500), pick[int64](r, 100, 256, 512, 1024, 2048, 4096))
		s.Template.Labels = label("set")
		switch i % 5 {
		case 1:
			s = s.Spread(corev1.LabelTopologyZone, label("set"))
		case 2:
			s = s.Spread(corev1.LabelHostname, label("set"))
		case 3:
			s.Template.Labels = label("family")
			s = s.Near(corev1.LabelTopologyZone, s.Template.Labels)
		case 4:
			s.Template.Labels = map[string]string{LabelApp: "loner"}
			s = s.Apart(corev1.LabelHostname, s.Template.Labels)
		}
		w.Pending = append(w.Pending, s)
	}
	return w
}

// Large is full m5.2xlarge nodes in 20 groups, each with 30 pods, in services of 50 of which a fifth are averse to
// themselves by node. As many pods as there are nodes wait: 1500m each, in such averse services of 100, so that a
// fifth as many new nodes suffice. The benchmark `large` has 1,000 nodes and `huge` 10,000; use a multiple of 500.
func Large(nodes int) *Workload {
	const groups, podsPerNode, replicas = 20, 30, 50
	w := &Workload{}
	for i := range groups {
		g := groupOf(Standard("m5", 8), Zones...)
		g.Name = model.GroupName(fmt.Sprintf("general-%02d", i))
		w.Groups = append(w.Groups, g)
	}
	for i := range nodes * podsPerNode / replicas {
		s := NewService(fmt.Sprintf("service-%04d", i), replicas, 250, 512+int64(i%7)*64)
		if i%5 == 0 {
			s = s.Apart(corev1.LabelHostname, s.Own())
		}
		w.Running = append(w.Running, s)
	}
	for i := range nodes {
		n := Node{Group: i % groups, Zone: Zones[i/groups%len(Zones)]}
		for k := range podsPerNode {
			n.Services = append(n.Services, i/replicas*podsPerNode+k)
		}
		w.Nodes = append(w.Nodes, n)
	}
	for i := range nodes / 100 {
		s := NewService(fmt.Sprintf("wave-%03d", i), 100, 1500, 2048)
		w.Pending = append(w.Pending, s.Apart(corev1.LabelHostname, s.Own()))
	}
	return w
}

// Distinct gives every pod, running or pending, a class of its own, by a few bytes more memory.
func (w *Workload) Distinct() *Workload {
	d := &Workload{Groups: w.Groups, DaemonSets: w.DaemonSets}
	single := func(s Service, serial int) Service {
		s.Name, s.Replicas, s.Template = fmt.Sprintf("%s-%d", s.Name, serial), 1, *s.Template.DeepCopy()
		requests := s.Template.Spec.Containers[0].Resources.Requests
		memory := requests[corev1.ResourceMemory]
		memory.Set(memory.Value() + int64(serial))
		requests[corev1.ResourceMemory] = memory
		return s
	}
	for _, s := range w.Pending {
		for range s.Replicas {
			d.Pending = append(d.Pending, single(s, len(d.Pending)))
		}
	}
	for _, n := range w.Nodes {
		services := n.Services
		n.Services = nil
		for _, i := range services {
			n.Services, d.Running = append(n.Services, len(d.Running)), append(d.Running, single(w.Running[i], len(d.Running)))
		}
		d.Nodes = append(d.Nodes, n)
	}
	return d
}
