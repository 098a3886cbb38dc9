package kube

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/davit-autoscaler/davit/internal/kube/convert"
	"github.com/davit-autoscaler/davit/internal/model"
)

// nodeEntry is everything known under one node name. Pods and the CSINode may come before the Node, and outlast it.
type nodeEntry struct {
	name    model.NodeName
	version version
	// source is the Node without its bulk, kept to convert again when its CSINode or devices change.
	source *corev1.Node
	csi    *storagev1.CSINode
	// bare is source converted. built is bare with a copy of pods; nil if either has changed since.
	bare, built *model.Node
	// pods is sorted by namespace and name.
	pods []*model.Pod
}

type podEntry struct {
	pod     *model.Pod
	version version
}

func (s *Store) nodeEntry(name model.NodeName) *nodeEntry {
	if s.nodes[name] == nil {
		s.nodes[name] = &nodeEntry{name: name}
	}
	return s.nodes[name]
}

func (s *Store) dropIfEmpty(entry *nodeEntry) {
	if entry.source == nil && entry.csi == nil && len(entry.pods) == 0 {
		delete(s.nodes, entry.name)
	}
}

func (s *Store) putNode(node *corev1.Node, from origin) {
	entry := s.nodeEntry(model.NodeName(node.Name))
	defer s.dropIfEmpty(entry)
	if (from == fromWriter && entry.source == nil) || !entry.version.admit(node, from) {
		return
	}
	if entry.source == nil {
		s.touch(partNodeOrder)
	}
	trimmed := *node
	trimmed.ManagedFields, trimmed.Status.Images, trimmed.Status.RuntimeHandlers = nil, nil, nil
	entry.source = trimmed.DeepCopy()
	s.convertNode(entry)
}

func (s *Store) deleteNode(name model.NodeName) {
	if entry := s.nodes[name]; entry != nil && entry.source != nil {
		entry.source, entry.bare, entry.built, entry.version = nil, nil, nil, version{}
		s.dropIfEmpty(entry)
		s.touch(partNodeOrder)
	}
}

func (s *Store) setCSINode(name string, csi *storagev1.CSINode) {
	entry := s.nodeEntry(model.NodeName(name))
	entry.csi = csi
	s.convertNode(entry)
	s.dropIfEmpty(entry)
}

func (s *Store) convertNode(entry *nodeEntry) {
	if entry.source == nil {
		return
	}
	if bare := convert.Node(entry.source, entry.csi, s.lookup.Slices(entry.name)); !reflect.DeepEqual(bare, entry.bare) {
		entry.bare, entry.built = bare, nil
		s.touch(partNodes)
	}
}

func (s *Store) buildNodes() []*model.Node {
	if s.stale&partNodeOrder != 0 {
		s.nodeOrder = make([]*nodeEntry, 0, len(s.nodes))
		for _, entry := range s.nodes {
			if entry.source != nil {
				s.nodeOrder = append(s.nodeOrder, entry)
			}
		}
		slices.SortFunc(s.nodeOrder, func(a, b *nodeEntry) int { return cmp.Compare(a.name, b.name) })
	}
	nodes := make([]*model.Node, len(s.nodeOrder))
	for i, entry := range s.nodeOrder {
		if entry.built == nil {
			entry.built = new(*entry.bare)
			entry.built.Pods = slices.Clone(entry.pods)
		}
		nodes[i] = entry.built
	}
	return nodes
}

func (s *Store) putPod(object *corev1.Pod, from origin) {
	key := keyOf(object)
	entry := s.pods[key]
	if entry == nil {
		if from == fromWriter {
			return
		}
		entry = &podEntry{}
	}
	if !entry.version.admit(object, from) {
		return
	}
	pod := s.converter.Pod(object, s.lookup)
	serves := pod != nil && s.converter.Serves(object) && (pod.Consumes == "" || !s.settings.Capacity.ProvisioningRequests)
	if pod == nil || (pod.Node == "" && !serves) {
		s.deletePod(key)
		return
	}
	if serves {
		s.countDemand(pod, s.pending[key])
	}
	key.namespace = pod.Identity.Namespace // shared with other pods, where the object's is a copy
	s.pods[key] = entry
	s.setPod(key, entry, pod, serves)
}

// countDemand also pins the time of refusal, which Kubernetes gives in whole seconds, to when it was seen.
func (s *Store) countDemand(pod, before *model.Pod) {
	if before == nil || before.UID != pod.UID {
		s.demand.Arrivals++
		before = &model.Pod{}
	}
	switch now := s.clock.Now(); {
	case pod.Refused.IsZero():
	case !before.Refused.IsZero():
		pod.Refused = before.Refused
	default:
		s.demand.Refusals++
		if now.Sub(pod.Refused) < time.Second {
			pod.Refused = now.Round(0)
		}
	}
}

func (s *Store) setPod(key objectKey, entry *podEntry, pod *model.Pod, pending bool) {
	if reflect.DeepEqual(entry.pod, pod) {
		return
	}
	if entry.pod != nil {
		s.unseat(key, entry.pod)
	}
	entry.pod = pod
	if pending {
		s.pending[key] = pod
		s.touch(partPending)
		return
	}
	node := s.nodeEntry(pod.Node)
	at, _ := slices.BinarySearchFunc(node.pods, pod, comparePods)
	node.pods, node.built = slices.Insert(node.pods, at, pod), nil
	s.touch(partNodes)
}

func (s *Store) deletePod(key objectKey) {
	if entry := s.pods[key]; entry != nil {
		s.unseat(key, entry.pod)
		delete(s.pods, key)
	}
}

func (s *Store) unseat(key objectKey, pod *model.Pod) {
	if pod.Node == "" {
		delete(s.pending, key)
		s.touch(partPending)
		return
	}
	node := s.nodes[pod.Node]
	at, _ := slices.BinarySearchFunc(node.pods, pod, comparePods)
	node.pods, node.built = slices.Delete(node.pods, at, at+1), nil
	s.dropIfEmpty(node)
	s.touch(partNodes)
}

func (s *Store) convertPods(objects []corev1.Pod) []*model.Pod {
	s.mu.Lock()
	defer s.mu.Unlock()
	var pods []*model.Pod
	for i := range objects {
		if pod := s.converter.Pod(&objects[i], s.lookup); pod != nil {
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, comparePods)
	return pods
}

func comparePods(a, b *model.Pod) int {
	return objectKey{a.Identity.Namespace, a.Name}.compare(objectKey{b.Identity.Namespace, b.Name})
}
