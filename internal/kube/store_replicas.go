package kube

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Template is the pod that a template would give, with its claims looked up.
func (s *Store) Template(namespace, name string, template *corev1.PodTemplateSpec) *model.Pod {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.converter.Template(namespace, name, template, s.lookup)
}

// Newest is the newest running or pending pod of each controller.
func (s *Store) Newest() map[model.WorkloadKey]*model.Pod {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.newest()
}

func (s *Store) newest() map[model.WorkloadKey]*model.Pod {
	newest := map[model.WorkloadKey]*model.Pod{}
	for key, entry := range s.pods {
		pod := entry.pod
		if pod.Owner == "" || (pod.Node == "" && s.pending[key] == nil) {
			continue
		}
		if other := newest[pod.Owner]; other == nil || cmp.Or(pod.Created.Compare(other.Created), cmp.Compare(pod.Name, other.Name)) > 0 {
			newest[pod.Owner] = pod
		}
	}
	return newest
}
