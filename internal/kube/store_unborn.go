package kube

import (
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/kube/convert"
	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	// maxUnborn bounds the replicas that room is kept for ahead of their creation.
	maxUnborn = 5000
	// unbornPatience is how long after its newest pod a workload is still expected to create the rest.
	unbornPatience = 5 * time.Minute
)

// growth is how many pods a workload's controller is working towards, and how many it says that it has.
type growth struct{ wanted, created int }

// growthOf is zero for a workload that is known to be unable to create pods.
func growthOf(object metav1.Object) growth {
	switch o := object.(type) {
	case *appsv1.ReplicaSet:
		if !slices.ContainsFunc(o.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool {
			return c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue
		}) {
			return growth{int(ptr.Deref(o.Spec.Replicas, 1)), int(o.Status.Replicas)}
		}
	case *appsv1.StatefulSet:
		return growth{int(ptr.Deref(o.Spec.Replicas, 1)), int(o.Status.Replicas)}
	case *batchv1.Job:
		parallelism := ptr.Deref(o.Spec.Parallelism, 1)
		switch {
		case ptr.Deref(o.Spec.Suspend, false) || slices.ContainsFunc(o.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Status == corev1.ConditionTrue }):
		case o.Spec.Completions != nil:
			return growth{int(min(parallelism, *o.Spec.Completions-o.Status.Succeeded)), int(o.Status.Active)}
		case o.Status.Succeeded == 0:
			return growth{int(parallelism), int(o.Status.Active)}
		}
	}
	return growth{}
}

// setGrowth follows the workloads that have pods to create, if --enable-proactive-scaleup is on.
func (s *Store) setGrowth(key model.WorkloadKey, g growth) {
	if !s.settings.Capacity.Proactive || g.wanted <= g.created {
		g = growth{}
	}
	if s.growing[key] == g {
		return
	}
	if s.growing[key] = g; g == (growth{}) {
		delete(s.growing, key)
	}
	s.touch(0)
}

// unborn reserves room for the replicas that workloads have yet to create. It is worked out along with the Cluster, so
// that no replica counts both here and as a pod.
func (s *Store) unborn() []*model.Reservation {
	if len(s.growing) == 0 {
		return nil
	}
	seen := map[model.WorkloadKey]int{}
	for _, entry := range s.pods {
		seen[entry.pod.Owner]++
	}
	var reservations []*model.Reservation
	newest, left := s.newest(), maxUnborn
	for _, key := range slices.Sorted(maps.Keys(s.growing)) {
		// A workload's status lags behind its pods, and the store lacks those that are gated.
		pod, count := newest[key], min(s.growing[key].wanted-max(s.growing[key].created, seen[key]), left)
		if count <= 0 || pod == nil || pod.Priority < s.settings.Pods.ExpendableBelow || pod.Consumes != "" || s.clock.Since(pod.Created) > unbornPatience {
			continue
		}
		parts := strings.SplitN(string(key), "/", 3)
		left -= count
		reservations = append(reservations, &model.Reservation{
			Source: model.Object{Kind: parts[0], Namespace: parts[1], Name: parts[2]},
			Sets:   []model.PodSet{{Pod: convert.Replica(parts[2], pod), Count: count}},
		})
	}
	return reservations
}

// ReviewUnborn lets the room for uncreated replicas lapse in a cluster where nothing else changes.
func (s *Store) ReviewUnborn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.built != nil && len(s.built.Reservations) != len(s.next.Reservations)+len(s.unborn()) {
		s.touch(0)
	}
}
