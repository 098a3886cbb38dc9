package model

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Pod is a pod that has neither succeeded nor failed.
type Pod struct {
	UID      PodUID        `json:"uid,omitzero"`
	Name     string        `json:"name,omitzero"`
	Identity *Identity     `json:"-"`
	Class    *PodClass     `json:"-"`
	Claims   *Claims       `json:"claims,omitzero"` // nil for most pods
	Owner    WorkloadKey   `json:"owner,omitzero"`
	Role     PodRole       `json:"role,omitzero"`
	Priority int32         `json:"priority,omitzero"`
	Created  time.Time     `json:"created,omitzero"`
	Grace    time.Duration `json:"grace,omitzero"`
	// Node is empty while the pod is unbound.
	Node  NodeName `json:"node,omitzero"`
	Ready bool     `json:"ready,omitzero"`
	// Deadline is when a deleted pod's grace ends; zero if it has not been deleted.
	Deadline time.Time `json:"deadline,omitzero"`

	// Refused is when the scheduler first called the pod unschedulable; zero if it has not judged it.
	Refused time.Time `json:"refused,omitzero"`
	// ScaleUpDelay comes from the pod-scale-up-delay annotation.
	ScaleUpDelay time.Duration `json:"scaleUpDelay,omitzero"`
	// Nominated is status.nominatedNodeName. A preemption's nomination counts as placed; davit's own never does.
	Nominated NodeName `json:"nominated,omitzero"`
	// NominatedByDavit is when davit wrote that nomination; zero if it did not.
	NominatedByDavit time.Time `json:"nominatedByDavit,omitzero"`

	// Consumes names the ProvisioningRequest, in the pod's namespace, that asked for the pod's room.
	Consumes string `json:"consumes,omitzero"`

	Eviction EvictionMark `json:"eviction,omitzero"`
	// StartFirst comes from AnnotationStartFirst.
	StartFirst bool `json:"startFirst,omitzero"`
	// LocalStorage names a hostPath or disk-backed emptyDir volume that is not listed as safe to lose.
	LocalStorage string `json:"localStorage,omitzero"`
}

// Ref is the pod's namespace/name.
func (p *Pod) Ref() string { return p.Identity.Namespace + "/" + p.Name }

// Terminating reports whether the pod has been deleted and is still stopping.
func (p *Pod) Terminating() bool { return !p.Deadline.IsZero() }

// Overdue reports whether a deleted pod has outstayed its grace so long that nothing should wait for it.
func (p *Pod) Overdue(now time.Time) bool {
	return p.Terminating() && now.After(p.Deadline.Add(30*time.Second))
}

// PodRole says whether a pod moves when its node goes.
type PodRole uint8

// The roles of a pod.
const (
	RoleWorkload PodRole = iota
	RoleDaemon
	RoleMirror
	// RoleVirtual stands for reserved room and exists only in a plan.
	RoleVirtual
)

// EvictionMark is what a pod's annotations say about evicting it. On a DaemonSet pod it holds enable-ds-eviction.
type EvictionMark uint8

// The eviction marks. Karpenter's do-not-disrupt reads as EvictNever.
const (
	EvictUnmarked EvictionMark = iota
	EvictSafe
	EvictNever
	EvictOnCompletion
)

// WorkloadKey is a pod's controller as Kind/namespace/name; empty for a bare pod.
type WorkloadKey string

// Workload is a ReplicaSet, ReplicationController, StatefulSet, Job or DaemonSet.
type Workload struct {
	// Replicas is the wanted count; for a Job, its active pods.
	Replicas int
	// Service is the Deployment that owns a ReplicaSet, and otherwise the workload's own key.
	Service WorkloadKey
	// RolloutProgress is when a rollout under way last moved; zero if there is none.
	RolloutProgress time.Time
}

// Budget is a PodDisruptionBudget.
type Budget struct {
	Namespace, Name string
	Selector        labels.Selector
	Allowed         int
}

// Covers reports whether the budget applies to the pod.
func (b *Budget) Covers(p *Pod) bool {
	return b.Namespace == p.Identity.Namespace && b.Selector.Matches(labels.Set(p.Identity.Labels))
}
