package kube

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/kube/convert"
	"github.com/davit-autoscaler/davit/internal/model"
)

// Store holds the cluster as the model sees it. Watches or a simulation feed it. It is safe for concurrent use, and
// keeps no reference to an object that it is given.
type Store struct {
	settings  *model.Settings
	clock     clock.PassiveClock
	converter *convert.Converter
	changed   chan struct{}

	mu     sync.Mutex
	lookup *convert.Lookup
	// built is the last Cluster handed out; nil if something has changed since.
	built *model.Cluster
	// next is the coming Cluster, apart from the parts that stale lists.
	next  model.Cluster
	stale part

	nodes map[model.NodeName]*nodeEntry
	// nodeOrder holds the entries that have a Node, by name.
	nodeOrder []*nodeEntry
	pods      map[objectKey]*podEntry
	pending   map[objectKey]*model.Pod
	demand    Demand

	workloads  map[model.WorkloadKey]workloadEntry
	growing    map[model.WorkloadKey]growth
	daemonSets map[objectKey]*model.Pod
	budgets    map[objectKey]*model.Budget
	balancers  map[objectKey]bool

	statusUID     string
	statusVersion version
	// findings is by the part of the store that owns each.
	findings map[string]model.Finding
}

// part is a set of the parts of a Cluster that are rebuilt apart from each other.
type part uint8

const (
	partNodes part = 1 << iota
	partNodeOrder
	partPending
	partWorkloads
	partDaemonSets
	partBudgets
	partFindings
)

// Demand counts since the start. The controller compares two readings to learn whether pods are still arriving.
type Demand struct {
	// Arrivals counts the pods that became pending, and Refusals those that the scheduler then refused.
	Arrivals, Refusals uint64
}

type objectKey struct{ namespace, name string }

func keyOf(object metav1.Object) objectKey { return objectKey{object.GetNamespace(), object.GetName()} }

func (k objectKey) compare(other objectKey) int {
	return cmp.Or(cmp.Compare(k.namespace, other.namespace), cmp.Compare(k.name, other.name))
}

// origin says who shows the store an object.
type origin bool

const fromWatch, fromWriter origin = false, true

// version keeps a lagging watch from undoing what a write has shown, and a slow write from undoing the watch.
type version struct {
	seen uint64
	// ahead is set until the watch has caught up with a write.
	ahead bool
}

func (v *version) admit(object metav1.Object, from origin) bool {
	number, err := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	if err != nil {
		return true
	}
	if number < v.seen && (from == fromWriter || v.ahead) {
		return false
	}
	v.seen, v.ahead = number, from == fromWriter && (v.ahead || number > v.seen)
	return true
}

// NewStore makes an empty store.
func NewStore(settings *model.Settings, clock clock.PassiveClock) *Store {
	s := &Store{
		settings: settings, clock: clock, converter: convert.New(settings.Pods), lookup: convert.NewLookup(),
		changed: make(chan struct{}, 1), stale: ^part(0),
		nodes: map[model.NodeName]*nodeEntry{}, pods: map[objectKey]*podEntry{}, pending: map[objectKey]*model.Pod{},
		workloads: map[model.WorkloadKey]workloadEntry{}, growing: map[model.WorkloadKey]growth{}, daemonSets: map[objectKey]*model.Pod{},
		budgets: map[objectKey]*model.Budget{}, balancers: map[objectKey]bool{}, findings: map[string]model.Finding{},
	}
	s.missPriorities()
	return s
}

// Put adds or updates an object. It ignores the kinds that the model has no use for.
func (s *Store) Put(object runtime.Object) { s.put(object, fromWatch) }

// refresh shows the store what a call returned. It never brings back an object that the watch has deleted.
func (s *Store) refresh(object runtime.Object) { s.put(object, fromWriter) }

func (s *Store) put(object runtime.Object, from origin) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch o := object.(type) {
	case *corev1.Pod:
		s.putPod(o, from)
	case *corev1.Node:
		s.putNode(o, from)
	case *storagev1.CSINode:
		s.setCSINode(o.Name, &storagev1.CSINode{Spec: *o.Spec.DeepCopy()})
	case *corev1.ConfigMap:
		s.putConfigMap(o, from)
	case *corev1.Service:
		s.setBalancer(keyOf(o), targetsNodes(o))
	case *policyv1.PodDisruptionBudget:
		setEntry(s, s.budgets, keyOf(o), budgetOf(o), partBudgets)
	case *appsv1.DaemonSet:
		setEntry(s, s.daemonSets, keyOf(o), s.converter.DaemonSet(o, s.lookup), partDaemonSets)
		s.putWorkload(o)
	case *appsv1.ReplicaSet, *appsv1.StatefulSet, *batchv1.Job, *corev1.ReplicationController:
		s.putWorkload(o.(metav1.Object))
	default:
		if s.lookup.Put(object) {
			s.touch(0)
		}
	}
}

// Delete removes an object. Only its type, namespace and name count.
func (s *Store) Delete(object runtime.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch o := object.(type) {
	case *corev1.Pod:
		s.deletePod(keyOf(o))
	case *corev1.Node:
		s.deleteNode(model.NodeName(o.Name))
	case *storagev1.CSINode:
		s.setCSINode(o.Name, nil)
	case *corev1.ConfigMap:
		s.deleteConfigMap(o)
	case *corev1.Service:
		s.setBalancer(keyOf(o), false)
	case *policyv1.PodDisruptionBudget:
		setEntry(s, s.budgets, keyOf(o), nil, partBudgets)
	case *appsv1.DaemonSet:
		setEntry(s, s.daemonSets, keyOf(o), nil, partDaemonSets)
		s.deleteWorkload(o)
	case *appsv1.ReplicaSet, *appsv1.StatefulSet, *batchv1.Job, *corev1.ReplicationController:
		s.deleteWorkload(o.(metav1.Object))
	default:
		if s.lookup.Delete(object) {
			s.touch(0)
		}
	}
}

// setEntry stores a value, or deletes its key if it is nil, and notes the change if there is one.
func setEntry[V any](s *Store, entries map[objectKey]*V, key objectKey, value *V, p part) {
	if reflect.DeepEqual(entries[key], value) {
		return
	}
	entries[key] = value
	if value == nil {
		delete(entries, key)
	}
	s.touch(p)
}

// setField sets a field of the coming Cluster, and notes the change if there is one.
func setField[V any](s *Store, field *V, value V) {
	if !reflect.DeepEqual(*field, value) {
		*field = value
		s.touch(0)
	}
}

func (s *Store) touch(p part) {
	s.stale |= p
	s.built = nil
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// SetEndpoint records the API server's URL and the hashes of its certificate authorities.
func (s *Store) SetEndpoint(endpoint string, authorities []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	setField(s, &s.next.Endpoint, endpoint)
	setField(s, &s.next.Authorities, authorities)
}

// SetStale records whether the view of nodes and pods has stopped following the cluster.
func (s *Store) SetStale(stale bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	setField(s, &s.next.Stale, stale)
}

// SetBlind records why a resource, named in lower-case plural, cannot be read. Nil says that it can.
func (s *Store) SetBlind(resource string, why *model.Finding) {
	s.SetFinding(resource, why)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next.Blind[resource] == (why != nil) {
		return
	}
	blind := map[string]bool{resource: true}
	maps.Copy(blind, s.next.Blind)
	if why == nil {
		delete(blind, resource)
	}
	setField(s, &s.next.Blind, blind)
}

// SetFinding keeps one finding in the Cluster under a key of the caller's choice. Nil withdraws it.
func (s *Store) SetFinding(key string, finding *model.Finding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setFinding(key, finding)
}

func (s *Store) setFinding(key string, finding *model.Finding) {
	old, had := s.findings[key]
	switch {
	case finding == nil && had:
		delete(s.findings, key)
	case finding != nil && *finding != old:
		s.findings[key] = *finding
	default:
		return
	}
	s.touch(partFindings)
}

// SetCapacity records what the custom resources ask for. The store keeps both slices.
func (s *Store) SetCapacity(reservations []*model.Reservation, quotas []*model.Quota) {
	s.mu.Lock()
	defer s.mu.Unlock()
	setField(s, &s.next.Reservations, reservations)
	setField(s, &s.next.Quotas, quotas)
}

// Changed signals that Cluster may have something new. It serves one receiver.
func (s *Store) Changed() <-chan struct{} { return s.changed }

// Demand reads the counters of pending pods.
func (s *Store) Demand() Demand {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.demand
}

// Cluster is the present view, which never changes. It is the same pointer until something in it does, and shares
// every unchanged node and pod with the one before.
func (s *Store) Cluster() *model.Cluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.built != nil {
		return s.built
	}
	s.followLookup()
	if s.stale&(partNodes|partNodeOrder) != 0 {
		s.next.Nodes = s.buildNodes()
	}
	if s.stale&partPending != 0 {
		s.next.Pending = sortedValues(s.pending)
	}
	if s.stale&partWorkloads != 0 {
		s.next.Workloads = s.buildWorkloads()
	}
	if s.stale&partDaemonSets != 0 {
		s.next.DaemonSets = sortedValues(s.daemonSets)
	}
	if s.stale&partBudgets != 0 {
		s.next.Budgets = sortedValues(s.budgets)
	}
	if s.stale&partFindings != 0 {
		s.next.Findings = nil
		for _, key := range slices.Sorted(maps.Keys(s.findings)) {
			s.next.Findings = append(s.next.Findings, s.findings[key])
		}
	}
	s.next.Surroundings = s.lookup.Surroundings()
	s.stale, s.built = 0, new(s.next)
	s.built.Reservations = append(slices.Clip(s.next.Reservations), s.unborn()...)
	return s.built
}

// followLookup converts anew whatever refers to a volume, claim or device that has changed.
func (s *Store) followLookup() {
	changes := s.lookup.TakeChanges()
	for name := range changes.Nodes {
		if entry := s.nodes[name]; entry != nil {
			s.convertNode(entry)
		}
	}
	if !changes.AffectPods() {
		return
	}
	for key, entry := range s.pods {
		if changes.Affect(entry.pod) {
			s.setPod(key, entry, s.converter.Resolve(entry.pod, s.lookup), s.pending[key] != nil)
		}
	}
	for key, pod := range s.daemonSets {
		if changes.Affect(pod) {
			setEntry(s, s.daemonSets, key, s.converter.Resolve(pod, s.lookup), partDaemonSets)
		}
	}
}

func sortedValues[V any](entries map[objectKey]V) []V {
	values := make([]V, 0, len(entries))
	for _, key := range slices.SortedFunc(maps.Keys(entries), objectKey.compare) {
		values = append(values, entries[key])
	}
	return values
}

// uidOf knows nodes and the status ConfigMap, whose UIDs the model lacks.
func (s *Store) uidOf(object model.Object) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if entry := s.nodes[model.NodeName(object.Name)]; object.Kind == "Node" && entry != nil && entry.source != nil {
		return string(entry.source.UID)
	}
	if object.Kind == "ConfigMap" && object.Name == s.settings.StatusConfigMap {
		return s.statusUID
	}
	return ""
}
