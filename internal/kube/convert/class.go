package convert

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/nodedeclaredfeatures"
	"k8s.io/component-helpers/nodedeclaredfeatures/features"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/model"
)

// classOf drafts what a pod needs, but for what its claims add.
func (c *Converter) classOf(pod *corev1.Pod, role model.PodRole) model.PodClass {
	class := model.PodClass{
		Requests: requestsOf(pod), NodeSelector: pod.Spec.NodeSelector, Affinity: pod.Spec.Affinity,
		Tolerations: tolerationsOf(pod), Spread: spreadOf(pod), HostPorts: hostPortsOf(pod),
		Features: featuresOf(pod), Unmodelled: c.unmodelled(pod),
	}
	if a := class.Affinity; a != nil && a.NodeAffinity != nil && role == model.RoleDaemon && pod.Spec.NodeName != "" {
		// Its controller ties each such pod to its node by name, which would make each a class of its own.
		class.Affinity = &corev1.Affinity{PodAffinity: a.PodAffinity, PodAntiAffinity: a.PodAntiAffinity}
	}
	if class.Affinity != nil && *class.Affinity == (corev1.Affinity{}) {
		class.Affinity = nil
	}
	return class
}

func requestsOf(pod *corev1.Pod) model.Resources {
	bound := pod.Spec.NodeName != ""
	requests := model.ResourcesOf(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{
		UseStatusResources: bound, InPlacePodLevelResourcesVerticalScalingEnabled: bound,
	}))
	requests.Pods = 1
	return requests
}

// tolerationsOf leaves out how long a taint is tolerated, which has no bearing on where a pod may go.
func tolerationsOf(pod *corev1.Pod) []corev1.Toleration {
	tolerations := slices.Clone(pod.Spec.Tolerations)
	for i := range tolerations {
		tolerations[i].TolerationSeconds = nil
	}
	return tolerations
}

// spreadOf merges matchLabelKeys into the selectors. Newer API servers have done so already, and older schedulers do it
// for themselves.
func spreadOf(pod *corev1.Pod) []corev1.TopologySpreadConstraint {
	spread := slices.Clone(pod.Spec.TopologySpreadConstraints)
	for i := range spread {
		s := &spread[i]
		s.LabelSelector, s.MatchLabelKeys = withLabelKeys(s.LabelSelector, s.MatchLabelKeys, metav1.LabelSelectorOpIn, pod.Labels), nil
	}
	return spread
}

// withLabelKeys narrows a selector by the pod's own values of some labels.
func withLabelKeys(selector *metav1.LabelSelector, keys []string, operator metav1.LabelSelectorOperator, labels map[string]string) *metav1.LabelSelector {
	for _, key := range keys {
		value, has := labels[key]
		if !has || selector == nil || slices.ContainsFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
			return r.Key == key && r.Operator == operator && slices.Equal(r.Values, []string{value})
		}) {
			continue
		}
		selector = selector.DeepCopy()
		selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
	}
	return selector
}

func hostPortsOf(pod *corev1.Pod) []model.HostPort {
	var ports []model.HostPort
	add := func(container *corev1.Container) {
		for _, p := range container.Ports {
			if p.HostIP == "0.0.0.0" {
				p.HostIP = ""
			}
			if p.HostPort > 0 {
				ports = append(ports, model.HostPort{IP: p.HostIP, Protocol: cmp.Or(p.Protocol, corev1.ProtocolTCP), Port: p.HostPort})
			}
		}
	}
	for i := range pod.Spec.InitContainers {
		if sidecar := &pod.Spec.InitContainers[i]; ptr.Deref(sidecar.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
			add(sidecar)
		}
	}
	for i := range pod.Spec.Containers {
		add(&pod.Spec.Containers[i])
	}
	return ports
}

func featuresOf(pod *corev1.Pod) []string {
	var needed []string
	info := &nodedeclaredfeatures.PodInfo{Spec: &pod.Spec}
	for _, feature := range features.AllFeatures {
		if feature.InferForScheduling(info) {
			needed = append(needed, feature.Name())
		}
	}
	return needed
}

func (c *Converter) unmodelled(pod *corev1.Pod) string {
	switch {
	case !c.allowed(pod):
		// Such a pod still holds room, and must not lose its node undrained.
		return "the scheduler " + schedulerOf(pod) + ", which --allowed-scheduler-names leaves out"
	case pod.Spec.SchedulingGroup != nil:
		return "gang scheduling"
	}
	for i := range pod.Spec.Volumes {
		if v := &pod.Spec.Volumes[i]; v.ISCSI != nil || v.RBD != nil || v.GCEPersistentDisk != nil {
			return "the inline disk " + v.Name
		}
	}
	return ""
}
