package convert

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Template is the RoleVirtual pod that a template would give, with the API server's defaults.
func (c *Converter) Template(namespace, name string, template *corev1.PodTemplateSpec, lookup *Lookup) *model.Pod {
	return c.Resolve(c.unresolved(Admit(namespace, name, template), model.RoleVirtual), lookup)
}

// DaemonSet is the pod that a DaemonSet's controller would make, tied to no node.
func (c *Converter) DaemonSet(set *appsv1.DaemonSet, lookup *Lookup) *model.Pod {
	pod := Admit(set.Namespace, set.Name, &set.Spec.Template)
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("DaemonSet"))}
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect})
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule,
		corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if pod.Spec.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return c.Resolve(c.unresolved(pod, model.RoleDaemon), lookup)
}

// Replica is the RoleVirtual pod that stands for one more of a pod's workload. The pod's own volumes and devices do not bind it.
func Replica(name string, of *model.Pod) *model.Pod {
	replica := &model.Pod{
		UID: model.PodUID(templateUID(of.Identity.Namespace, name)), Name: name,
		Identity: of.Identity, Class: of.Class, Role: model.RoleVirtual, Priority: of.Priority,
	}
	if of.Claims != nil && of.Claims.Unresolved != nil {
		replica.Class = of.Claims.Unresolved
	}
	return replica
}

func templateUID(namespace, name string) types.UID {
	return types.UID("template/" + namespace + "/" + name)
}

// Admit makes an unbound pod from a template, with those of the API server's defaults that bear on scheduling.
func Admit(namespace, name string, template *corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: name, UID: templateUID(namespace, name),
			Labels: maps.Clone(template.Labels), Annotations: maps.Clone(template.Annotations),
		},
		Spec: *template.Spec.DeepCopy(),
	}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			requestLimits(&containers[i].Resources, nil)
			for j := range containers[i].Ports {
				if port := &containers[i].Ports[j]; pod.Spec.HostNetwork && port.HostPort == 0 {
					port.HostPort = port.ContainerPort
				}
			}
		}
	}
	if pod.Spec.Resources != nil {
		requestLimits(pod.Spec.Resources, resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{}))
	}
	if a := pod.Spec.Affinity; a != nil {
		if p := a.PodAffinity; p != nil {
			mergeLabelKeys(p.RequiredDuringSchedulingIgnoredDuringExecution, p.PreferredDuringSchedulingIgnoredDuringExecution, pod.Labels)
		}
		if p := a.PodAntiAffinity; p != nil {
			mergeLabelKeys(p.RequiredDuringSchedulingIgnoredDuringExecution, p.PreferredDuringSchedulingIgnoredDuringExecution, pod.Labels)
		}
	}
	unbind(pod)
	return pod
}

// requestLimits requests each limit for which there is no request, here or below.
func requestLimits(r *corev1.ResourceRequirements, below corev1.ResourceList) {
	for name, limit := range r.Limits {
		_, requested := r.Requests[name]
		if _, requestedBelow := below[name]; requested || (requestedBelow && (name == corev1.ResourceCPU || name == corev1.ResourceMemory)) {
			continue
		}
		if r.Requests == nil {
			r.Requests = corev1.ResourceList{}
		}
		r.Requests[name] = limit
	}
}

func mergeLabelKeys(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm, labels map[string]string) {
	merge := func(t *corev1.PodAffinityTerm) {
		t.LabelSelector = withLabelKeys(t.LabelSelector, t.MatchLabelKeys, metav1.LabelSelectorOpIn, labels)
		t.LabelSelector = withLabelKeys(t.LabelSelector, t.MismatchLabelKeys, metav1.LabelSelectorOpNotIn, labels)
	}
	for i := range required {
		merge(&required[i])
	}
	for i := range preferred {
		merge(&preferred[i].PodAffinityTerm)
	}
}

// unbind turns a template's nodeName into an affinity for that node.
func unbind(pod *corev1.Pod) {
	if pod.Spec.NodeName == "" {
		return
	}
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{}
	}
	pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: onlyNode(pod.Spec.NodeName)},
	}
	pod.Spec.NodeName = ""
}

func onlyNode(name string) []corev1.NodeSelectorTerm {
	return []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{
		{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{name}},
	}}}
}
