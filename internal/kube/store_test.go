package kube

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/davit-autoscaler/davit/internal/kube/convert"
	"github.com/davit-autoscaler/davit/internal/model"
)

func randomObject(r *rand.Rand) (string, runtime.Object) {
	node, claim := fmt.Sprint("n", r.IntN(3)), fmt.Sprint("c", r.IntN(2))
	switch r.IntN(6) {
	case 0:
		object := testNode(node)
		object.Spec.Unschedulable = r.IntN(2) == 0
		return "node " + node, object
	case 1:
		driver := storagev1.CSINodeDriver{Name: "ebs", Allocatable: &storagev1.VolumeNodeResources{Count: new(r.Int32N(3))}}
		return "csi " + node, &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{driver}}}
	case 2:
		return "claim " + claim, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: claim}}
	}
	pod := testPod(fmt.Sprint("p", r.IntN(6)), []string{"", node}[r.IntN(2)])
	switch r.IntN(5) {
	case 0:
		pod.Status.Phase = corev1.PodSucceeded
	case 1:
		pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "gate"}}
	case 2:
		pod.Spec.Volumes = []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}}}
	}
	return "pod " + pod.Name, pod
}

// convertAll is the store's slow twin.
func convertAll(objects map[string]runtime.Object) (nodes []*model.Node, pending []*model.Pod) {
	converter, lookup := convert.New(model.DefaultSettings().Pods), convert.NewLookup()
	for _, object := range objects {
		lookup.Put(object)
	}
	for _, key := range slices.Sorted(maps.Keys(objects)) {
		switch object := objects[key].(type) {
		case *corev1.Node:
			csi, _ := objects["csi "+object.Name].(*storagev1.CSINode)
			nodes = append(nodes, convert.Node(object, csi, nil))
		case *corev1.Pod:
			pod := converter.Pod(object, lookup)
			if node := model.FindNode(nodes, model.NodeName(object.Spec.NodeName)); pod != nil && node != nil {
				node.Pods = append(node.Pods, pod)
			} else if pod != nil && converter.Serves(object) {
				pending = append(pending, pod)
			}
		}
	}
	return nodes, pending
}

func TestStoreAgreesWithConvertingEverything(t *testing.T) {
	e := newEdge(t)
	for seed := range uint64(30) {
		r, store, objects := rand.New(rand.NewPCG(seed, 1)), NewStore(e.settings, e.clock), map[string]runtime.Object{}
		var checks []func()
		for step := range 60 {
			if key, object := randomObject(r); r.IntN(4) == 0 {
				delete(objects, key)
				store.Delete(object)
			} else {
				objects[key] = object
				store.Put(object)
			}
			got := store.Cluster()
			nodes, pending := convertAll(objects)
			// Checked at the end, which also shows that a Cluster never changes.
			checks = append(checks, func() {
				e.same(fmt.Sprint("seed ", seed, " step ", step), []any{got.Nodes, got.Pending}, []any{nodes, pending})
			})
		}
		for _, check := range checks {
			check()
		}
		for _, object := range objects {
			store.Delete(object)
		}
		e.same("entries left", len(store.nodes)+len(store.pods)+len(store.pending), 0)
	}
}

func TestOnlyChangesToTheModelAreChanges(t *testing.T) {
	e := newEdge(t)
	node, pod := testNode("a"), testPod("p", "a")
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	for _, object := range []runtime.Object{node, pod, testNode("b")} {
		e.store.Put(object)
	}
	before := e.store.Cluster()
	<-e.store.Changed()
	node.Status.Conditions[0].LastHeartbeatTime, pod.Status.PodIP = metav1.NewTime(noon), "192.0.2.1"
	e.store.Put(node)
	e.store.Put(pod)
	e.same("same pointer, signals", []any{e.store.Cluster() == before, len(e.store.Changed())}, []any{true, 0})
	e.store.Delete(pod)
	e.same("the other node is shared", e.store.Cluster().Nodes[1] == before.Nodes[1], true)
}

func TestLaggingWatchDoesNotUndoAWrite(t *testing.T) {
	e := newEdge(t)
	var seen []string
	for _, step := range []struct {
		version string
		from    origin
	}{{"9", fromWatch}, {"11", fromWriter}, {"10", fromWatch}, {"12", fromWatch}, {"11", fromWriter}, {"3", fromWatch}} {
		node := testNode("n")
		node.ResourceVersion, node.Labels = step.version, map[string]string{"v": step.version}
		e.store.put(node, step.from)
		seen = append(seen, e.store.Cluster().Nodes[0].Labels["v"])
	}
	// The last is a listing after etcd was restored.
	e.same("versions", seen, []string{"9", "11", "11", "12", "12", "3"})
}

func TestDemandCountsEachPodOnce(t *testing.T) {
	e, pod := newEdge(t), testPod("p", "")
	e.store.Put(pod)
	pod.Status.Conditions = []corev1.PodCondition{{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, LastTransitionTime: metav1.NewTime(noon),
	}}
	for _, after := range []time.Duration{700 * time.Millisecond, time.Minute} {
		e.clock.SetTime(noon.Add(after))
		e.store.Put(pod)
	}
	e.same("demand, refused", []any{e.store.Demand(), e.store.Cluster().Pending[0].Refused}, []any{Demand{1, 1}, noon.Add(700 * time.Millisecond)})
}

func TestRolloutMovesOnlyWithANewBest(t *testing.T) {
	e := newEdge(t)
	for minute, step := range []struct {
		set             string
		replicas, ready int32
		moved           int // the minute; -1 for no rollout
	}{{"old", 4, 4, -1}, {"new", 1, 0, 1}, {"new", 1, 1, 2}, {"new", 1, 0, 2}, {"new", 1, 1, 2}, {"old", 0, 0, -1}, {"old", 1, 0, 6}} {
		e.clock.SetTime(noon.Add(time.Duration(minute) * time.Minute))
		e.store.Put(&appsv1.ReplicaSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: step.set, OwnerReferences: []metav1.OwnerReference{{Kind: "Deployment", Name: "web", Controller: new(true)}}},
			Spec:       appsv1.ReplicaSetSpec{Replicas: &step.replicas}, Status: appsv1.ReplicaSetStatus{ReadyReplicas: step.ready},
		})
		var want time.Time
		if step.moved >= 0 {
			want = noon.Add(time.Duration(step.moved) * time.Minute)
		}
		got := e.store.Cluster().Workloads["ReplicaSet/ns/old"]
		e.same(fmt.Sprint("minute ", minute), []any{got.Service, got.RolloutProgress}, []any{model.WorkloadKey("Deployment/ns/web"), want})
	}
}

func TestPrioritiesSurviveABadEdit(t *testing.T) {
	e := newEdge(t)
	e.settings.ScaleUp.Expanders = []string{"priority"}
	store := NewStore(e.settings, e.clock)
	e.same("at first", store.Cluster().Findings[0].Code, CodePrioritiesMissing)
	want := []model.PriorityTier{{Priority: 50, Patterns: []string{"spot"}}, {Priority: 10, Patterns: []string{".*"}}}
	for _, edit := range []struct{ text, fault string }{
		{"10:\n  - .*\n50:\n  - spot\n", ""}, {"\ufeff\"50\":\r\n- spot\r\n10: ['.*']\r\n", ""}, {"10: ['(']", "priority 10"}, {"high: [a]", "high"}, {"", "no priorities"},
	} {
		store.Put(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: PriorityConfigMap}, Data: map[string]string{"priorities": edit.text}})
		cluster := store.Cluster()
		if !reflect.DeepEqual(cluster.Priorities, want) || (len(cluster.Findings) == 0) != (edit.fault == "") || !strings.Contains(fmt.Sprint(cluster.Findings), edit.fault) {
			t.Errorf("%q gives %v and %v", edit.text, cluster.Priorities, cluster.Findings)
		}
	}
}

func FuzzParsePriorities(f *testing.F) {
	f.Add("10:\n  - .*\n50: [a, b]\n")
	f.Fuzz(func(t *testing.T, text string) {
		tiers, _ := parsePriorities(text)
		if !slices.IsSortedFunc(tiers, func(a, b model.PriorityTier) int { return cmp.Compare(b.Priority, a.Priority) }) {
			t.Errorf("%q gives %v", text, tiers)
		}
	})
}
