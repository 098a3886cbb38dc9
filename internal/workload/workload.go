// Package workload generates, from seeds, the clusters and pods on which davit is measured and tested.
package workload

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

// Workload is groups, and the pods that want nodes from them.
type Workload struct {
	Groups     []Group
	DaemonSets []Service
	// Pending is the services whose pods wait. Running is those that Nodes refer to.
	Pending, Running []Service
	Nodes            []Node
}

// Group is an Auto Scaling group of one instance type.
type Group struct {
	Name model.GroupName
	Machine
	Zones  []model.Zone
	Labels map[string]string
	Taints []corev1.Taint
	Max    int
}

// Node is a ready node of Groups[Group] that runs one pod for each of Services, which are indexes into Running.
type Node struct {
	Group    int
	Zone     model.Zone
	Services []int
}

// Machine is an instance type as Kubernetes sees it.
type Machine struct {
	Type                  model.InstanceType
	Capacity, Allocatable model.Resources
	Price                 model.Price
}

// Service is a number of equal pods.
type Service struct {
	Name     string
	Replicas int
	Template corev1.PodTemplateSpec
}

// Zones is the zones of a group that has three.
var Zones = []model.Zone{"us-east-1a", "us-east-1b", "us-east-1c"}

// LabelApp holds the name of a pod's service, and LabelPool that of a node's group where pods select one.
const LabelApp, LabelPool = "app", "pool"

// NewMachine is a type with about the reservations of an EKS node.
func NewMachine(name model.InstanceType, vcpus, memoryMiB, pods int64, dollars float64) Machine {
	capacity := model.Resources{MilliCPU: vcpus * 1000, Memory: memoryMiB * 945 / 1000 << 20, Storage: 100 << 30, Pods: pods}
	reserved := model.Resources{
		MilliCPU: 50 + 10*min(vcpus, 2) + 5*min(max(vcpus-2, 0), 2) + max(vcpus-4, 0)*5/2,
		Memory:   (355 + 11*pods) << 20, Storage: 11 << 30,
	}
	return Machine{Type: name, Capacity: capacity, Allocatable: capacity.Sub(reserved), Price: model.PriceOf(dollars)}
}

// Standard is a machine of the c5, m5 or r5 family at its us-east-1 price, with 2, 4, 8 or 16 vCPUs.
func Standard(family string, vcpus int64) Machine {
	rate := map[string]struct {
		gibPerCPU int64
		dollars   float64
	}{"c5": {2, 0.0425}, "m5": {4, 0.048}, "r5": {8, 0.063}}[family]
	size := map[int64]struct {
		name string
		pods int64
	}{2: {"large", 29}, 4: {"xlarge", 58}, 8: {"2xlarge", 58}, 16: {"4xlarge", 234}}[vcpus]
	return NewMachine(model.InstanceType(family+"."+size.name), vcpus, vcpus*rate.gibPerCPU<<10, size.pods, rate.dollars*float64(vcpus))
}

// NewService is a service of plain pods.
func NewService(name string, replicas int, milliCPU, memoryMiB int64) Service {
	requests := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(milliCPU, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(memoryMiB<<20, resource.BinarySI),
	}
	return Service{Name: name, Replicas: replicas, Template: corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{LabelApp: name}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "app", Resources: corev1.ResourceRequirements{Requests: requests}}}},
	}}
}

// Requests is what one pod asks for.
func (s Service) Requests() model.Resources {
	requests := model.ResourcesOf(s.Template.Spec.Containers[0].Resources.Requests)
	requests.Pods = 1
	return requests
}

// Own selects the service's own pods.
func (s Service) Own() map[string]string { return map[string]string{LabelApp: s.Name} }

// Spread adds a hard spread constraint with a maxSkew of 1.
func (s Service) Spread(key string, selected map[string]string) Service {
	s.Template = *s.Template.DeepCopy()
	s.Template.Spec.TopologySpreadConstraints = append(s.Template.Spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
		MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: &metav1.LabelSelector{MatchLabels: selected},
	})
	return s
}

// Near adds a term of required pod affinity.
func (s Service) Near(key string, selected map[string]string) Service {
	s.affinity().PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(key, selected)}
	return s
}

// Apart adds a term of required pod anti-affinity.
func (s Service) Apart(key string, selected map[string]string) Service {
	s.affinity().PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(key, selected)}
	return s
}

// Selecting ties the pods to nodes with a label.
func (s Service) Selecting(key, value string) Service {
	s.Template.Spec.NodeSelector = map[string]string{key: value}
	return s
}

func (s *Service) affinity() *corev1.Affinity {
	s.Template = *s.Template.DeepCopy()
	if s.Template.Spec.Affinity == nil {
		s.Template.Spec.Affinity = &corev1.Affinity{}
	}
	return s.Template.Spec.Affinity
}

func terms(key string, selected map[string]string) []corev1.PodAffinityTerm {
	return []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: &metav1.LabelSelector{MatchLabels: selected}}}
}

// Pods is the number of pending pods.
func (w *Workload) Pods() int {
	total := 0
	for _, s := range w.Pending {
		total += s.Replicas
	}
	return total
}

// Bound is a price below which no set of new nodes holds the pending pods: that of the linear relaxation, in which
// fractions of nodes can be bought. It disregards every rule but the pods' sizes, and takes each DaemonSet to run on
// every node. It takes some seconds.
func (w *Workload) Bound() model.Price {
	vector := func(r model.Resources) []int64 {
		_, gpus := r.GPUs()
		return []int64{r.MilliCPU, r.Memory, r.Pods, gpus}
	}
	problem := &pack.Problem{Menus: [][]bool{nil}}
	for _, g := range w.Groups {
		room := g.Allocatable
		for _, daemon := range w.DaemonSets {
			room = room.Sub(daemon.Requests())
		}
		problem.Bins, problem.Menus[0] = append(problem.Bins, pack.Bin{Capacity: vector(room), Cost: int64(g.Price)}), append(problem.Menus[0], true)
	}
	at := map[string]int{}
	for _, s := range w.Pending {
		size := vector(s.Requests())
		if _, ok := at[fmt.Sprint(size)]; !ok {
			at[fmt.Sprint(size)] = len(problem.Items)
			problem.Items = append(problem.Items, pack.Item{Size: size})
		}
		problem.Items[at[fmt.Sprint(size)]].Count += s.Replicas
	}
	return model.Price(pack.Bound(problem))
}
