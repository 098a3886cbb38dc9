package rig

import (
	"cmp"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Pod is the life of one pod as the rig saw it. A zero time means that it has not happened.
type Pod struct {
	Namespace, Name string
	Service, Node   string
	Daemon          bool

	Created, Refused, Running, Stopping, Gone time.Time
	// Evicted is true when the pod was stopped through the Eviction API.
	Evicted bool
	// Undrained is true when the pod's instance ended under it. DaemonSet pods are never counted.
	Undrained bool
}

// Serving reports whether the pod runs and has not been told to stop.
func (p Pod) Serving() bool { return !p.Running.IsZero() && p.Stopping.IsZero() && p.Gone.IsZero() }

// podRecords remembers every pod that the cluster has had.
type podRecords struct {
	mu        sync.Mutex
	byUID     map[types.UID]*Pod
	byService map[string][]*Pod
}

func newPodRecords() *podRecords {
	return &podRecords{byUID: map[types.UID]*Pod{}, byService: map[string][]*Pod{}}
}

func (r *podRecords) observe(pod *corev1.Pod, gone bool) {
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	record := r.byUID[pod.UID]
	if record == nil {
		owner := metav1.GetControllerOf(pod)
		record = &Pod{
			Namespace: pod.Namespace, Name: pod.Name, Service: pod.Labels[ServiceLabel],
			Daemon: owner != nil && owner.Kind == "DaemonSet", Created: now,
		}
		r.byUID[pod.UID] = record
		r.byService[record.Service] = append(r.byService[record.Service], record)
	}
	record.Node = pod.Spec.NodeName
	mark := func(at *time.Time, happened bool) {
		if happened && at.IsZero() {
			*at = now
		}
	}
	for _, c := range pod.Status.Conditions {
		mark(&record.Refused, c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable)
		record.Evicted = record.Evicted || c.Type == corev1.DisruptionTarget && c.Reason == "EvictionByEvictionAPI"
	}
	mark(&record.Running, pod.Status.Phase == corev1.PodRunning)
	mark(&record.Stopping, pod.DeletionTimestamp != nil)
	mark(&record.Gone, gone)
}

// stopped notes the end of a pod before the API server hears of it, so that a slow watch cannot make a drained pod look undrained.
func (r *podRecords) stopped(pod *corev1.Pod) { r.observe(pod, true) }

func (r *podRecords) serving(service string) (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, pod := range r.byService[service] {
		if pod.Serving() {
			count++
		}
	}
	return count
}

// loseNode marks the pods that were still running, or still inside their grace period, when their instance ended.
func (r *podRecords) loseNode(node string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, pod := range r.byUID {
		if pod.Node == node && !pod.Daemon && !pod.Running.IsZero() && pod.Gone.IsZero() {
			pod.Undrained = true
		}
	}
}

// Pods returns every pod that the named services have had, oldest first; with no name, those of all services.
func (c *Cluster) Pods(services ...string) []Pod {
	r := c.kubelet.records
	r.mu.Lock()
	var pods []Pod
	for service, records := range r.byService {
		if len(services) == 0 || slices.Contains(services, service) {
			for _, pod := range records {
				pods = append(pods, *pod)
			}
		}
	}
	r.mu.Unlock()
	slices.SortFunc(pods, func(a, b Pod) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name)) })
	return pods
}

// Serving returns the pods of these services that run and have not been told to stop.
func (c *Cluster) Serving(services ...string) []Pod { return Where(c.Pods(services...), Pod.Serving) }

// Evicted returns the pods of these services that were stopped through the Eviction API.
func (c *Cluster) Evicted(services ...string) []Pod {
	return Where(c.Pods(services...), func(p Pod) bool { return p.Evicted })
}

// Undrained returns the pods of these services whose instance ended under them.
func (c *Cluster) Undrained(services ...string) []Pod {
	return Where(c.Pods(services...), func(p Pod) bool { return p.Undrained })
}

// Where returns the items that satisfy keep.
func Where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
