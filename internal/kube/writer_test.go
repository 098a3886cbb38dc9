package kube

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	testclock "k8s.io/utils/clock/testing"

	"github.com/davit-autoscaler/davit/internal/kube/kubetest"
	"github.com/davit-autoscaler/davit/internal/model"
)

var noon = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// edge is a client, store and writer on a server of their own.
type edge struct {
	*testing.T
	*Writer
	server *kubetest.Server
	client *Client
	clock  *testclock.FakePassiveClock
}

func newEdge(t *testing.T) *edge {
	e := &edge{T: t, server: kubetest.NewServer(), clock: testclock.NewFakePassiveClock(noon)}
	t.Cleanup(e.server.Close)
	var err error
	e.client, err = NewClient(&rest.Config{Host: e.server.URL}, ClientOptions{})
	e.must(err)
	settings := model.DefaultSettings()
	e.Writer = NewWriter(e.client, NewStore(&settings, e.clock), &settings)
	return e
}

func (e *edge) must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e *edge) same(what string, got, want any) {
	e.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		e.Errorf("%s: -want +got:\n%s", what, diff)
	}
}

// refuse fails the calls of one verb and resource.
func (e *edge) refuse(call string, err *apierrors.StatusError) {
	e.server.Refuse(func(verb, resource string) *apierrors.StatusError {
		if verb+" "+resource == call {
			return err
		}
		return nil
	})
}

func forbidden() *apierrors.StatusError {
	return apierrors.NewForbidden(corev1.Resource("things"), "", errors.New("no"))
}

func testNode(name string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID("uid-" + name)},
		Spec:       corev1.NodeSpec{ProviderID: "aws:///us-east-1a/i-0123456789abcdef0"},
	}
}

func testPod(name, node string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, UID: types.UID("uid-" + name)}, Spec: corev1.PodSpec{NodeName: node}}
}

var testDrain = model.Drain{Cause: model.CauseEmpty, Instance: "i-0123456789abcdef0", Started: noon}

func (e *edge) node() *corev1.Node { return e.server.Get("nodes", "", "n").(*corev1.Node) }

func TestUndoLeavesAUsersOwnMarks(t *testing.T) {
	for _, marked := range []bool{false, true} {
		e, node := newEdge(t), testNode("n")
		if node.Spec.Unschedulable = marked; marked {
			node.Labels, node.Spec.Taints = map[string]string{corev1.LabelNodeExcludeBalancers: ""}, []corev1.Taint{{Key: "own"}}
		}
		e.server.Put("nodes", node)
		e.store.Put(e.node())
		e.must(e.BeginDrain(t.Context(), "n", testDrain))
		later := testDrain
		later.Cause, later.Started = model.CauseInterrupted, noon.Add(time.Hour)
		e.must(e.BeginDrain(t.Context(), "n", later))

		seen := e.store.Cluster().Nodes[0]
		_, excluded := seen.Labels[corev1.LabelNodeExcludeBalancers]
		e.same("tainted, cordoned and excluded", []bool{seen.HasTaint(model.TaintToBeDeleted), seen.Unschedulable, excluded}, []bool{true, true, true})
		e.same("intent", *seen.Drain, model.Drain{
			Version: model.DrainVersion, Cause: model.CauseInterrupted, Instance: testDrain.Instance, Started: noon, Cordoned: !marked, Excluded: !marked,
		})
		e.must(e.UndoDrain(t.Context(), "n"))
		e.same("after the undo", []any{e.node().Spec, e.node().Labels, e.node().Annotations}, []any{node.Spec, node.Labels, node.Annotations})
	}
}

func TestCordonThatCameWithThePeersTaintIsLifted(t *testing.T) {
	for _, adopted := range []bool{false, true} {
		e, node := newEdge(t), testNode("n")
		node.Spec.Unschedulable, node.Spec.Taints = true, []corev1.Taint{{Key: model.TaintToBeDeleted, Effect: corev1.TaintEffectNoSchedule}}
		e.server.Put("nodes", node)
		if adopted {
			e.must(e.BeginDrain(t.Context(), "n", testDrain))
		}
		e.must(e.UndoDrain(t.Context(), "n"))
		e.same("spec", e.node().Spec, testNode("n").Spec)
	}
}

func TestNodeWrites(t *testing.T) {
	e := newEdge(t)
	e.same("a drain of no node is ErrNodeGone", errors.Is(e.BeginDrain(t.Context(), "n", testDrain), ErrNodeGone), true)
	e.must(e.UndoDrain(t.Context(), "n"))
	e.server.Put("nodes", testNode("n"))
	e.same("so is one of another instance", errors.Is(e.BeginDrain(t.Context(), "n", model.Drain{Instance: "i-other"}), ErrNodeGone), true)
	e.must(e.SoftTaint(t.Context(), "n", time.Time{}))
	e.same("writes that change nothing", e.server.Calls("PUT", "nodes"), 0)

	conflicts := 2
	e.server.Refuse(func(verb, _ string) *apierrors.StatusError {
		if verb != "PUT" || conflicts == 0 {
			return nil
		}
		conflicts--
		return apierrors.NewConflict(corev1.Resource("nodes"), "n", errors.New("changed"))
	})
	e.must(e.SoftTaint(t.Context(), "n", time.Unix(99, 0)))
	e.same("taints", e.node().Spec.Taints, []corev1.Taint{{Key: model.TaintDeletionCandidate, Value: "99", Effect: corev1.TaintEffectPreferNoSchedule}})
	e.same("nodes that only a write has shown", len(e.store.Cluster().Nodes), 0)
}

func TestEvict(t *testing.T) {
	e := newEdge(t)
	pod := e.store.convertPods([]corev1.Pod{*testPod("p", "n")})[0]
	e.must(e.Evict(t.Context(), pod, 0))
	e.server.Put("pods", testPod("p", "n"))
	e.must(e.Evict(t.Context(), pod, 100*time.Millisecond))
	options := e.server.Get("evictions", "ns", "p").(*policyv1.Eviction).DeleteOptions
	e.same("precondition and grace", []any{*options.Preconditions.UID, *options.GracePeriodSeconds}, []any{types.UID("uid-p"), int64(1)})

	e.refuse("POST pods", apierrors.NewTooManyRequests("budget", 1))
	e.same("a budget's refusal", errors.Is(e.Evict(t.Context(), pod, 0), ErrBudget), true)
	e.same("attempts", e.server.Calls("POST", "pods"), 3)

	e.refuse("POST pods", apierrors.NewConflict(corev1.Resource("pods"), "p", errors.New("changed")))
	e.same("a conflict while the pod lives", errors.Is(e.Evict(t.Context(), pod, 0), ErrBudget), true)
	successor := testPod("p", "n")
	successor.UID = "next"
	e.server.Put("pods", successor)
	e.must(e.Evict(t.Context(), pod, 0))
}

func TestNominateTouchesOnlyItsOwn(t *testing.T) {
	e := newEdge(t)
	preemptor := testPod("preemptor", "")
	preemptor.Status.NominatedNodeName = "victims"
	nominate := func(object *corev1.Pod, node model.NodeName) string {
		e.must(e.Nominate(t.Context(), e.store.convertPods([]corev1.Pod{*object})[0], node, noon))
		return e.server.Get("pods", "ns", object.Name).(*corev1.Pod).Status.NominatedNodeName
	}
	for object, want := range map[*corev1.Pod][]string{
		testPod("free", ""): {"a", "b", ""}, testPod("bound", "n"): {"", "", ""}, preemptor: {"victims", "victims", "victims"},
	} {
		e.server.Put("pods", object)
		e.same(object.Name, []string{nominate(object, "a"), nominate(object, "b"), nominate(object, "")}, want)
	}
	e.refuse("PUT pods", forbidden())
	err := e.Nominate(t.Context(), e.store.convertPods([]corev1.Pod{*testPod("free", "")})[0], "a", noon)
	e.same("forbidden", errors.Is(err, ErrForbidden), true)
}

func (e *edge) statusMap() *corev1.ConfigMap {
	return e.server.Get("configmaps", "kube-system", "cluster-autoscaler-status").(*corev1.ConfigMap)
}

func TestStateIsComparedAndSet(t *testing.T) {
	e := newEdge(t)
	rival := NewWriter(e.client, NewStore(e.settings, e.clock), e.settings)
	_, err := e.LoadState(t.Context())
	e.must(errors.Join(err, e.SaveState(t.Context(), []byte(`{"nextSlot":1}`))))
	e.must(rival.EditPauses(t.Context(), func([]model.Pause) ([]model.Pause, error) { return []model.Pause{{All: true}}, nil }))
	e.must(errors.Join(e.SaveState(t.Context(), []byte(`{"nextSlot":2}`)), e.SetStatus(t.Context(), "fine", noon)))
	e.same("pauses kept", e.store.Cluster().Pauses, []model.Pause{{All: true}})

	state, err := rival.LoadState(t.Context())
	e.must(errors.Join(err, rival.SaveState(t.Context(), []byte(`{"nextSlot":3}`))))
	e.same("loaded", state.NextSlot, 2)
	e.must(e.SetStatus(t.Context(), "a status write must not make the rival's state ours", noon))
	e.same("superseded", errors.Is(e.SaveState(t.Context(), []byte(`{"nextSlot":4}`)), ErrStateChanged), true)
	e.same("stored", e.statusMap().Data[KeyState], `{"nextSlot":3}`)

	e.server.Lose("configmaps", "kube-system", "cluster-autoscaler-status")
	e.must(rival.SaveState(t.Context(), []byte(`{"nextSlot":5}`)))
	e.same("stored after a deletion", e.statusMap().Data[KeyState], `{"nextSlot":5}`)
}

func TestSaveWithALostReplyIsStillOurs(t *testing.T) {
	e := newEdge(t)
	e.must(e.SaveState(t.Context(), []byte(`{"nextSlot":1}`)))
	e.refuse("PUT configmaps", apierrors.NewBadRequest("the reply was lost"))
	e.same("failed", e.SaveState(t.Context(), []byte(`{"nextSlot":2}`)) != nil, true)
	applied := e.statusMap()
	applied.Data[KeyState] = `{"nextSlot":2}`
	e.server.Put("configmaps", applied)
	e.server.Refuse(nil)
	e.must(e.SaveState(t.Context(), []byte(`{"nextSlot":3}`)))
}

func TestStoredFormats(t *testing.T) {
	e := newEdge(t)
	stored := func(key, value string) *model.Cluster {
		e.store.Put(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "cluster-autoscaler-status"}, Data: map[string]string{key: value}})
		return e.store.Cluster()
	}
	sample, err := os.ReadFile("testdata/pauses-v1.json")
	e.must(err)
	e.same("pauses", stored(KeyPauses, string(sample)).Pauses, []model.Pause{{}, {All: true, Group: "web", Until: noon}})
	for _, unreadable := range []string{`{"version":2}`, "yes"} {
		cluster := stored(KeyPauses, unreadable)
		e.same("unreadable pauses hold scale-down", []any{cluster.Pauses, cluster.Findings[0].Code}, []any{[]model.Pause{{}}, CodePausesUnreadable})
	}
	if _, err := DecodeState([]byte(`{"version":99}`)); err == nil || !strings.Contains(err.Error(), "newer davit") {
		t.Errorf("newer state gives %v", err)
	}
}

func TestReadOnlyClientSendsNoWrite(t *testing.T) {
	e := newEdge(t)
	e.server.Put("nodes", testNode("n"))
	client, err := NewClient(&rest.Config{Host: e.server.URL}, ClientOptions{ReadOnly: true})
	e.must(err)
	err = NewWriter(client, e.store, e.settings).SoftTaint(t.Context(), "n", noon)
	e.same("refused, reads, writes", []any{err != nil, e.server.Calls("GET", "nodes"), e.server.Calls("PUT", "nodes")}, []any{true, 1, 0})
}
