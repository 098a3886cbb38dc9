package kube

import (
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/model"
)

// workloadEntry holds what tells a rollout without a watch on Deployments, which older charts do not grant.
type workloadEntry struct {
	replicas int
	service  model.WorkloadKey
	// revision is the one that a StatefulSet is rolling out; empty if it is at rest.
	revision string
	// reached is the most pods that have been ready, or updated, since the workload last started from none. Only a
	// new best counts as moving, so that a crash-looping rollout comes to a stand.
	reached int
	moved   time.Time
}

func workloadKey(kind, namespace, name string) model.WorkloadKey {
	return model.WorkloadKey(kind + "/" + namespace + "/" + name)
}

func readWorkload(object metav1.Object) (model.WorkloadKey, workloadEntry) {
	var kind string
	var entry workloadEntry
	switch o := object.(type) {
	case *appsv1.ReplicaSet:
		kind, entry.replicas, entry.reached = "ReplicaSet", int(ptr.Deref(o.Spec.Replicas, 1)), int(o.Status.ReadyReplicas)
		if owner := metav1.GetControllerOfNoCopy(o); owner != nil {
			entry.service = workloadKey(owner.Kind, o.Namespace, owner.Name)
		}
	case *appsv1.StatefulSet:
		kind, entry.replicas = "StatefulSet", int(ptr.Deref(o.Spec.Replicas, 1))
		if o.Status.UpdateRevision != o.Status.CurrentRevision && o.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType {
			entry.revision, entry.reached = o.Status.UpdateRevision, int(o.Status.UpdatedReplicas)
		}
	case *appsv1.DaemonSet:
		kind, entry.replicas = "DaemonSet", int(o.Status.DesiredNumberScheduled)
	case *batchv1.Job:
		kind, entry.replicas = "Job", int(o.Status.Active)
	case *corev1.ReplicationController:
		kind, entry.replicas = "ReplicationController", int(ptr.Deref(o.Spec.Replicas, 1))
	}
	key := workloadKey(kind, object.GetNamespace(), object.GetName())
	if entry.service == "" {
		entry.service = key
	}
	return key, entry
}

func (s *Store) putWorkload(object metav1.Object) {
	key, entry := readWorkload(object)
	s.setGrowth(key, growthOf(object))
	old, known := s.workloads[key]
	entry.moved = old.moved
	if !known || (old.replicas == 0 && entry.replicas > 0) || entry.revision != old.revision || entry.reached > old.reached {
		entry.moved = s.clock.Now().Round(0)
	} else {
		entry.reached = old.reached
	}
	if entry != old {
		s.workloads[key] = entry
		s.touch(partWorkloads)
	}
}

func (s *Store) deleteWorkload(object metav1.Object) {
	key, _ := readWorkload(object)
	s.setGrowth(key, growth{})
	if _, known := s.workloads[key]; known {
		delete(s.workloads, key)
		s.touch(partWorkloads)
	}
}

// buildWorkloads takes a Deployment to be rolling out while more than one of its ReplicaSets wants pods.
func (s *Store) buildWorkloads() map[model.WorkloadKey]model.Workload {
	type rollout struct {
		activeSets int
		moved      time.Time
	}
	rollouts := map[model.WorkloadKey]rollout{}
	for key, entry := range s.workloads {
		if entry.service != key && entry.replicas > 0 {
			r := rollouts[entry.service]
			if r.activeSets++; entry.moved.After(r.moved) {
				r.moved = entry.moved
			}
			rollouts[entry.service] = r
		}
	}
	workloads := make(map[model.WorkloadKey]model.Workload, len(s.workloads))
	for key, entry := range s.workloads {
		workload := model.Workload{Replicas: entry.replicas, Service: entry.service}
		if r := rollouts[entry.service]; r.activeSets > 1 {
			workload.RolloutProgress = r.moved
		} else if entry.revision != "" {
			workload.RolloutProgress = entry.moved
		}
		workloads[key] = workload
	}
	return workloads
}

func budgetOf(pdb *policyv1.PodDisruptionBudget) *model.Budget {
	selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
	if err != nil {
		selector = labels.Nothing() // as the Eviction API reads it
	}
	budget := &model.Budget{Namespace: pdb.Namespace, Name: pdb.Name, Selector: selector}
	if pdb.Status.ObservedGeneration >= pdb.Generation {
		budget.Allowed = int(pdb.Status.DisruptionsAllowed)
	}
	return budget
}

// targetsNodes reports whether a load balancer may reach the Service through a node's port.
func targetsNodes(service *corev1.Service) bool {
	const annotation = "service.beta.kubernetes.io/aws-load-balancer-"
	toPods := service.Annotations[annotation+"nlb-target-type"] == "ip" || strings.HasSuffix(service.Annotations[annotation+"type"], "-ip")
	return service.Spec.Type == corev1.ServiceTypeNodePort || (service.Spec.Type == corev1.ServiceTypeLoadBalancer && !toPods)
}

func (s *Store) setBalancer(key objectKey, targetsNodes bool) {
	delete(s.balancers, key)
	if targetsNodes {
		s.balancers[key] = true
	}
	setField(s, &s.next.NodeBalancers, len(s.balancers) > 0)
}
