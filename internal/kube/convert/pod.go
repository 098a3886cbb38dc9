// Package convert turns Kubernetes objects into the model, keeping only what davit decides by.
package convert

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	annotationSafeToEvict  = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	annotationSafeVolumes  = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
	annotationEvictDaemon  = "cluster-autoscaler.kubernetes.io/enable-ds-eviction"
	annotationDaemon       = "cluster-autoscaler.kubernetes.io/daemonset-pod"
	annotationScaleUpDelay = "cluster-autoscaler.kubernetes.io/pod-scale-up-delay"
	annotationConsumes     = "autoscaling.x-k8s.io/consume-provisioning-request"
	annotationConsumesOld  = "cluster-autoscaler.kubernetes.io/consume-provisioning-request"
	annotationDoNotDisrupt = "karpenter.sh/do-not-disrupt"
)

// Converter converts pods, and shares what they have in common. It is safe for concurrent use.
type Converter struct {
	settings   model.PodSettings
	classes    interner[model.PodClass]
	identities interner[model.Identity]
}

// New makes a converter.
func New(settings model.PodSettings) *Converter { return &Converter{settings: settings} }

// Pod converts a pod. It gives nil for one that has ended, or that waits for a scheduler that is not allowed. The
// lookup may be nil.
func (c *Converter) Pod(pod *corev1.Pod, lookup *Lookup) *model.Pod {
	if ended(pod) || (pod.Spec.NodeName == "" && !c.allowed(pod)) {
		return nil
	}
	return c.Resolve(c.unresolved(pod, roleOf(pod)), lookup)
}

func (c *Converter) unresolved(pod *corev1.Pod, role model.PodRole) *model.Pod {
	p := &model.Pod{
		UID: model.PodUID(pod.UID), Name: pod.Name, Identity: c.identity(pod.Namespace, pod.Labels),
		Owner: ownerOf(pod), Role: role, Priority: ptr.Deref(pod.Spec.Priority, 0), Created: pod.CreationTimestamp.Time,
		Grace: time.Duration(ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)) * time.Second,
		Node:  model.NodeName(pod.Spec.NodeName), Eviction: evictionMark(pod, role), LocalStorage: localStorage(pod),
		StartFirst: pod.Annotations[model.AnnotationStartFirst] == "true",
		Consumes:   cmp.Or(pod.Annotations[annotationConsumes], pod.Annotations[annotationConsumesOld]),
	}
	if ready := condition(pod, corev1.PodReady); ready != nil {
		p.Ready = ready.Status == corev1.ConditionTrue
	}
	if pod.DeletionTimestamp != nil {
		p.Deadline = pod.DeletionTimestamp.Time
	}
	if p.Node == "" {
		p.Refused, p.Nominated, p.NominatedByDavit = c.refused(pod), model.NodeName(pod.Status.NominatedNodeName), NominatedByDavit(pod)
		if delay, err := time.ParseDuration(pod.Annotations[annotationScaleUpDelay]); err == nil {
			p.ScaleUpDelay = max(delay, 0)
		}
	}
	p.Class = c.class(c.classOf(pod, role))
	if p.Claims = claimsOf(pod); p.Claims != nil {
		p.Claims.Unresolved = p.Class
	}
	return p
}

// Serves reports whether a pod belongs in Cluster.Pending. Another scheduler's pod does only once that scheduler has
// refused it, or is bypassed.
func (c *Converter) Serves(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && !ended(pod) && pod.DeletionTimestamp == nil && len(pod.Spec.SchedulingGates) == 0 &&
		roleOf(pod) == model.RoleWorkload && ptr.Deref(pod.Spec.Priority, 0) >= c.settings.ExpendableBelow && c.allowed(pod) &&
		(schedulerOf(pod) == corev1.DefaultSchedulerName || !c.refused(pod).IsZero())
}

func ended(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func schedulerOf(pod *corev1.Pod) string {
	return cmp.Or(pod.Spec.SchedulerName, corev1.DefaultSchedulerName)
}

func (c *Converter) allowed(pod *corev1.Pod) bool {
	return len(c.settings.AllowedSchedulers) == 0 || slices.Contains(c.settings.AllowedSchedulers, schedulerOf(pod))
}

func (c *Converter) refused(pod *corev1.Pod) time.Time {
	var at time.Time
	if s := condition(pod, corev1.PodScheduled); s != nil && s.Status == corev1.ConditionFalse && s.Reason == corev1.PodReasonUnschedulable {
		at = s.LastTransitionTime.Time
	} else if !slices.Contains(c.settings.BypassedSchedulers, schedulerOf(pod)) {
		return time.Time{}
	}
	// A refusal without a time is still a refusal.
	return cmp.Or(at, pod.CreationTimestamp.Time, time.Unix(0, 0))
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	for i := range pod.Status.Conditions {
		if pod.Status.Conditions[i].Type == kind {
			return &pod.Status.Conditions[i]
		}
	}
	return nil
}

func roleOf(pod *corev1.Pod) model.PodRole {
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; mirror {
		return model.RoleMirror
	}
	if owner := metav1.GetControllerOfNoCopy(pod); (owner != nil && owner.Kind == "DaemonSet") || pod.Annotations[annotationDaemon] == "true" {
		return model.RoleDaemon
	}
	return model.RoleWorkload
}

// ownerOf qualifies the kind of a controller that is not built in, so that a custom StatefulSet is not taken for one.
func ownerOf(pod *corev1.Pod) model.WorkloadKey {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return ""
	}
	kind := owner.Kind
	if group, _, grouped := strings.Cut(owner.APIVersion, "/"); grouped && group != "apps" && group != "batch" && group != "extensions" {
		kind += "." + group
	}
	return model.WorkloadKey(kind + "/" + pod.Namespace + "/" + owner.Name)
}

func evictionMark(pod *corev1.Pod, role model.PodRole) model.EvictionMark {
	if role == model.RoleDaemon {
		switch value, marked := pod.Annotations[annotationEvictDaemon]; {
		case !marked:
			return model.EvictUnmarked
		case value == "true":
			return model.EvictSafe
		}
		return model.EvictNever
	}
	// A mark that protects a pod is honoured however it is spelt. One that exposes it has to be exact.
	value := pod.Annotations[annotationSafeToEvict]
	switch {
	case says(pod.Annotations[annotationDoNotDisrupt], "true"), says(value, "false"):
		return model.EvictNever
	case says(value, "on-completion"):
		return model.EvictOnCompletion
	case value == "true":
		return model.EvictSafe
	}
	return model.EvictUnmarked
}

func says(value, word string) bool { return strings.EqualFold(strings.TrimSpace(value), word) }

func localStorage(pod *corev1.Pod) string {
	for i := range pod.Spec.Volumes {
		v := &pod.Spec.Volumes[i]
		if v.HostPath == nil && (v.EmptyDir == nil || v.EmptyDir.Medium == corev1.StorageMediumMemory) {
			continue
		}
		safe := strings.Split(pod.Annotations[annotationSafeVolumes], ",")
		if !slices.ContainsFunc(safe, func(name string) bool { return strings.TrimSpace(name) == v.Name }) {
			return v.Name
		}
	}
	return ""
}
