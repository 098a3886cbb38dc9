package shape

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// build lays three sources over one another: the estimate, what the group declares, and what real nodes have shown.
func (g *Group) build(v variant) *Shape {
	own, kin := g.lessons(v)
	facts, guess := g.typeFacts(v.instanceType, own)
	if facts == nil {
		return nil
	}
	hw := g.estimate(v.instanceType, facts, guess)
	shape := &Shape{Type: v.instanceType, Facts: facts, Learned: own != nil, node: model.Node{
		Capacity: hw.capacity, Allocatable: hw.allocatable, AttachLimits: map[string]int{ebsDriver: hw.attachLimit},
		Labels: g.estimatedLabels(v.instanceType, facts), Taints: slices.Clone(g.declared.taints),
	}}
	n := &shape.node
	maps.Copy(n.Labels, g.declared.labels)
	for name, amount := range g.declared.resources {
		n.Capacity, n.Allocatable = n.Capacity.With(name, amount), n.Allocatable.With(name, amount)
	}
	if own != nil {
		g.takeHardware(n, own)
	}
	if kin != nil {
		shape.takeSetup(kin, kin == own)
	}
	for beta, stable := range map[string]string{
		"beta.kubernetes.io/os": corev1.LabelOSStable, "beta.kubernetes.io/arch": corev1.LabelArchStable,
		corev1.LabelInstanceType: corev1.LabelInstanceTypeStable,
	} {
		if value, ok := n.Labels[stable]; ok {
			n.Labels[beta] = value
		}
	}
	n.Taints = slices.DeleteFunc(n.Taints, func(t corev1.Taint) bool {
		return g.passingTaint(t.Key) || slices.Contains(shape.startupTaints, t.Key)
	})
	return shape
}

// lessons finds the variant's own learned shape, and the nearest one whose set-up it will share: its own, another
// type's of the same version, or, where user data cannot be read, an earlier version's.
func (g *Group) lessons(v variant) (own, kin *model.LearnedShape) {
	for _, l := range g.learned {
		sameVersion := l.Template == v.template || v.template == "" && g.current(l.Template)
		if sameVersion && l.Type == v.instanceType {
			return l, l
		}
		if sameVersion && kin == nil {
			kin = l
		}
	}
	if kin == nil && len(g.learned) > 0 && !g.readable() {
		kin = g.learned[0]
	}
	return nil, kin
}

func (g *Group) estimatedLabels(t model.InstanceType, facts *model.TypeFacts) map[string]string {
	labels := make(map[string]string, len(g.declared.labels)+8)
	labels[corev1.LabelArchStable] = facts.Arch
	if t != "" {
		labels[corev1.LabelInstanceTypeStable] = string(t)
	}
	if g.family() == "al2023" && facts.GPUs > 0 && strings.EqualFold(facts.GPUMaker, "nvidia") {
		labels["nvidia.com/gpu.present"] = "true"
	}
	return labels
}

// takeHardware replaces the estimate with what was seen. A device that was expected and never showed is still
// expected, so that one broken device plugin does not keep the group from ever growing for it again.
func (g *Group) takeHardware(n *model.Node, l *model.LearnedShape) {
	expected := n.Allocatable
	n.Capacity, n.Allocatable, n.Devices = l.Capacity, l.Allocatable, l.Devices
	for name, amount := range expected.All() {
		_, tagged := g.declared.resources[name]
		if n.Allocatable.Get(name) == 0 && (tagged || !offeredOtherwise(name, l.Allocatable, l.Devices)) {
			n.Capacity, n.Allocatable = n.Capacity.With(name, amount), n.Allocatable.With(name, amount)
		}
	}
	maps.Copy(n.AttachLimits, l.AttachLimits)
}

func (s *Shape) takeSetup(l *model.LearnedShape, sameType bool) {
	n := &s.node
	for key, value := range l.Labels {
		if sameType || !hardwareLabel(key) {
			n.Labels[key] = value
		}
	}
	for _, taint := range l.Taints {
		n.Taints = withTaint(n.Taints, taint)
	}
	n.Allocatable = n.Allocatable.Sub(l.Static)
	n.DeclaredFeatures, s.startupTaints, s.doubtfulTaints = l.DeclaredFeatures, l.StartupTaints, l.DoubtfulTaints
}

// accelerator is true of the resources that a node's type alone promises.
func accelerator(name string) bool {
	return hasAnyPrefix(name, "nvidia.com/", "amd.com/", "habana.ai/", "aws.amazon.com/neuron")
}

// offeredOtherwise reports whether a node has an accelerator under another name: partitioned, shared, or through
// Dynamic Resource Allocation.
func offeredOtherwise(name string, has model.Resources, devices *model.NodeDevices) bool {
	if !accelerator(name) {
		return false
	}
	vendor, _, _ := strings.Cut(name, "/")
	for other, amount := range has.Extended {
		if amount > 0 && strings.HasPrefix(other, vendor+"/") {
			return true
		}
	}
	if devices != nil {
		for i := range devices.Slices {
			if driver := devices.Slices[i].Driver; strings.HasSuffix(driver, vendor) || hasAnyPrefix(driver, "gpu.", "neuron.") {
				return true
			}
		}
	}
	return false
}
