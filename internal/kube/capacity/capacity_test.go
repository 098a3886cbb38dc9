package capacity

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
)

const created = "2027-01-01T00:00:00Z"

// bench is a service on a fake API server, with the PodTemplate shop/worker of 2 CPUs.
type bench struct {
	*testing.T
	*Service
	api   *fake.FakeDynamicClient
	clock *clocktesting.FakePassiveClock
}

func newBench(t *testing.T, on model.CapacitySettings) *bench {
	settings := model.DefaultSettings()
	settings.Capacity = on
	lists := map[schema.GroupVersionResource]string{
		{Group: apiGroup, Version: "v1", Resource: "provisioningrequests"}: "ProvisioningRequestList",
		{Group: apiGroup, Version: "v1beta1", Resource: "capacitybuffers"}: "CapacityBufferList",
		{Group: apiGroup, Version: "v1alpha1", Resource: "capacityquotas"}: "CapacityQuotaList",
		{Version: "v1", Resource: "podtemplates"}:                          "PodTemplateList",
	}
	b := &bench{T: t, api: fake.NewSimpleDynamicClientWithCustomListKinds(runtime.NewScheme(), lists)}
	b.clock = clocktesting.NewFakePassiveClock(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
	b.Service = New(b.api, kube.NewStore(&settings, b.clock), &settings, b.clock)
	b.create("v1", "PodTemplate", "worker", "template: {spec: "+twoCPUs+"}")
	return b
}

const twoCPUs = `{containers: [{name: main, resources: {limits: {cpu: 2}}}]}`

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) create(version, kind, name, body string) {
	b.Helper()
	object := &unstructured.Unstructured{}
	text := fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {namespace: shop, name: %s, creationTimestamp: %q}\n%s", version, kind, name, created, body)
	b.check(yaml.Unmarshal([]byte(text), object))
	resource := object.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(kind) + "s")
	b.check(b.api.Tracker().Create(resource, object, "shop"))
}

func (b *bench) put(object runtime.Object, text string) {
	b.Helper()
	b.check(yaml.UnmarshalStrict([]byte(text), object))
	b.store.Put(object)
}

// settle does what the watches and Run would, and gives the reservations.
func (b *bench) settle() (described []string) {
	for range 3 {
		for _, source := range b.Sources() {
			list, err := source.List(b.Context(), metav1.ListOptions{})
			b.check(err)
			for _, item := range list.(*unstructured.UnstructuredList).Items {
				source.Sink.Put(&item)
			}
		}
		b.Round(b.Context())
	}
	for _, r := range b.store.Cluster().Reservations {
		text := r.Source.Name
		for _, set := range r.Sets {
			text += fmt.Sprintf(" %dx%dm", set.Count, set.Pod.Class.Requests.MilliCPU)
		}
		described = append(described, text+map[bool]string{true: " atomic"}[r.Atomic]+map[bool]string{true: " check"}[r.CheckOnly])
	}
	return described
}

// plan gives every reservation the same result.
func (b *bench) plan(result model.ReservationResult) []string {
	b.settle()
	plan, cluster := &model.Plan{}, b.store.Cluster()
	for _, r := range cluster.Reservations {
		result.Source = r.Source
		plan.Reservations = append(plan.Reservations, result)
	}
	b.Planned(&model.Snapshot{Sources: model.Sources{Cluster: cluster}}, plan, 0)
	return b.settle()
}

func (b *bench) pass(d time.Duration) { b.clock.SetTime(b.clock.Now().Add(d)) }

func (b *bench) expect(got []string, want ...string) {
	b.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		b.Errorf("-want +got:\n%s", diff)
	}
}

func describe(list []metav1.Condition) (described []string) {
	for _, c := range list {
		described = append(described, fmt.Sprintf("%s=%s %s", c.Type, c.Status, c.Reason))
	}
	return described
}

func (b *bench) ask(request, class, parameters, template string) {
	b.create(apiGroup+"/v1", "ProvisioningRequest", request, fmt.Sprintf(
		"spec: {provisioningClassName: %s, parameters: {%s}, podSets: [{podTemplateRef: {name: %s}, count: 3}]}", class, parameters, template))
}

// answer leaves out the first condition, which is always Accepted.
func (b *bench) answer(request string) []string {
	return describe(b.requests.get(name{"shop", request}).Status.Conditions[1:])
}

func TestAtomicRequestFromAcceptanceToExpiry(t *testing.T) {
	b := newBench(t, model.CapacitySettings{ProvisioningRequests: true})
	b.ask("job", classAtomic, "", "worker")
	b.expect(b.settle(), "job 3x2000m atomic")
	b.expect(describe(b.requests.get(name{"shop", "job"}).Status.Conditions), "Accepted=True Accepted")
	b.plan(model.ReservationResult{Unplaced: 3})
	b.expect(b.answer("job"), "Provisioned=False CapacityIsNotFound")
	b.plan(model.ReservationResult{Ready: 1, Coming: 2})
	b.expect(b.answer("job"), "Provisioned=False CapacityIsComing")
	b.pass(time.Hour)
	b.expect(b.plan(model.ReservationResult{Ready: 3}), "job 3x2000m check")
	b.expect(b.answer("job"), "Provisioned=True CapacityIsProvisioned")

	b.put(&corev1.Node{}, `metadata: {name: node}`)
	b.put(&corev1.Pod{}, `{metadata: {namespace: shop, name: p, annotations: {autoscaling.x-k8s.io/consume-provisioning-request: job}}, spec: {nodeName: node}}`)
	b.pass(bookingTime)
	b.expect(b.settle(), "job 2x2000m check")
	b.pass(time.Second)
	b.expect(b.settle())
	b.expect(b.answer("job"), "Provisioned=True CapacityIsProvisioned", "BookingExpired=True CapacityReservationTimeExpired")
	b.api.ClearActions()
	b.Round(t.Context())
	if len(b.api.Actions()) > 0 {
		t.Errorf("a round with nothing new made calls: %v", b.api.Actions())
	}
}

func TestRequestsThatFail(t *testing.T) {
	b := newBench(t, model.CapacitySettings{ProvisioningRequests: true})
	b.ask("again", classCheck, "", "worker")
	b.ask("once", classCheck, `noRetry: "true"`, "worker")
	b.ask("brief", classAtomic, `ValidUntilSeconds: "60"`, "worker")
	b.ask("garbled", classAtomic, `ValidUntilSeconds: soon`, "worker")
	b.ask("orphan", classAtomic, "", "missing")
	b.expect(b.plan(model.ReservationResult{Unplaced: 1}), "again 3x2000m atomic check", "brief 3x2000m atomic")
	b.expect(b.answer("once"), "Failed=True CapacityIsNotFound")
	b.expect(b.answer("garbled"), "Failed=True InvalidParameter")
	b.expect(b.answer("orphan"), "Provisioned=False FailedToCreatePods")
	b.pass(3 * time.Minute)
	b.expect(b.plan(model.ReservationResult{Coming: 3}), "again 3x2000m check")
	b.expect(b.answer("again"), "Provisioned=True CapacityIsFound")
	b.expect(b.answer("brief")[1:], "Failed=True Expired")
	b.expect(b.answer("orphan")[1:], "Failed=True FailedToCreatePods")
}

func TestProcessorInstanceSelectsRequests(t *testing.T) {
	for instance, want := range map[string][]string{
		"":     {"atomic 3x2000m atomic", "plain 3x2000m atomic check"},
		"blue": {"named 3x2000m atomic check", "prefixed 3x2000m atomic check"},
	} {
		b := newBench(t, model.CapacitySettings{ProvisioningRequests: true, ProcessorInstance: instance})
		b.ask("atomic", classAtomic, "", "worker")
		b.ask("plain", classCheck, "", "worker")
		b.ask("named", classCheck, "processorInstance: blue", "worker")
		b.ask("prefixed", "blue"+classCheck, "", "worker")
		b.ask("foreign", "queued-provisioning.gke.io", "", "worker")
		b.expect(b.settle(), want...)
		b.expect(describe(b.requests.get(name{"shop", "foreign"}).Status.Conditions))
	}
}

func TestBufferSizes(t *testing.T) {
	b := newBench(t, model.CapacitySettings{BufferController: true, BufferInjection: true})
	b.create("apps/v1", "Deployment", "idle", "spec: {replicas: 0, template: {spec: "+twoCPUs+"}}")
	b.put(&appsv1.ReplicaSet{}, `{metadata: {namespace: shop, name: web-1, ownerReferences: [{kind: Rollout, name: web, controller: true}]}, spec: {replicas: 11}}`)
	b.put(&corev1.Pod{}, `{metadata: {namespace: shop, name: p, ownerReferences: [{kind: ReplicaSet, name: web-1, controller: true}]},
  spec: {nodeName: node, containers: [{name: main, resources: {requests: {cpu: 300m}}}]}}`)
	for name, spec := range map[string]string{
		"fixed":    "podTemplateRef: {name: worker}, replicas: 4",
		"limited":  "podTemplateRef: {name: worker}, replicas: 4, limits: {cpu: 5, memory: 1Gi}",
		"share":    "scalableRef: {apiGroup: argoproj.io, kind: Rollout, name: web}, percentage: 20",
		"sleeping": "scalableRef: {apiGroup: apps, kind: Deployment, name: idle}, replicas: 1",
		"empty":    "scalableRef: {apiGroup: apps, kind: Deployment, name: idle}, percentage: 50",
		"unsized":  "podTemplateRef: {name: worker}, limits: {memory: 1Gi}",
		"unknown":  "scalableRef: {apiGroup: apps, kind: Deployment, name: gone}, replicas: 1",
		"foreign":  "podTemplateRef: {name: worker}, replicas: 4, provisioningStrategy: example.com/standby",
	} {
		b.create(apiGroup+"/v1beta1", "CapacityBuffer", name, "spec: {"+spec+"}")
	}
	b.expect(b.plan(model.ReservationResult{}), "fixed 4x2000m", "limited 2x2000m", "share 3x300m", "sleeping 1x2000m")
	conditions := func(buffer string) []string { return describe(b.buffers.get(name{"shop", buffer}).Status.Conditions) }
	b.expect(conditions("fixed"), "ReadyForProvisioning=True AttributesSetSuccessfully", "Provisioning=True FakePodsInjected")
	b.expect(conditions("empty"), "ReadyForProvisioning=True AttributesSetSuccessfully", "Provisioning=False BufferIsEmpty")
	b.expect(conditions("foreign"))
	for _, buffer := range []string{"unsized", "unknown"} {
		b.expect(conditions(buffer), "ReadyForProvisioning=False Unresolved", "Provisioning=False NotReadyForProvisioning")
	}
	b.settings.Capacity.BufferController = false
	b.expect(b.settle(), "fixed 4x2000m", "limited 2x2000m")
}

func TestQuotas(t *testing.T) {
	b := newBench(t, model.CapacitySettings{Quotas: true})
	for node, pool := range map[string]string{"a": "batch", "b": "batch", "c": "web"} {
		b.put(&corev1.Node{}, fmt.Sprintf(`{metadata: {name: %s, labels: {pool: %s}}, status: {capacity: {cpu: 8, memory: 32Gi}}}`, node, pool))
	}
	for name, spec := range map[string]string{
		"batch":     "{selector: {matchLabels: {pool: batch}}, limits: {resources: {cpu: 64, memory: 1Ti, nodes: 5}}}\nstatus: {used: {resources: {gone: 1}}}",
		"malformed": "{selector: {matchExpressions: [{key: pool, operator: In}]}, limits: {resources: {nodes: 1}}}",
		"garbled":   "{limits: {resources: {cpu: plenty}}}",
	} {
		b.create(apiGroup+"/v1alpha1", "CapacityQuota", name, "spec: "+spec)
	}
	b.settle()
	cluster := b.store.Cluster()
	b.expect([]string{fmt.Sprint(len(cluster.Quotas), *cluster.Quotas[0])}, "1 {batch pool=batch map[cpu:64000 memory:1099511627776 nodes:5]}")
	b.expect([]string{fmt.Sprint(b.quotas.get(name{"shop", "batch"}).Status.Used.Resources)}, "map[cpu:16 memory:64Gi nodes:2]")
	b.expect(describe(b.quotas.get(name{"shop", "malformed"}).Status.Conditions)[:1], "Valid=False ValidationFailed")
	b.expect([]string{string(cluster.Findings[0].Code)}, string(CodeUnreadable))
}

func TestDeniedStatusIsAFindingAndDryRunWritesNothing(t *testing.T) {
	b := newBench(t, model.CapacitySettings{ProvisioningRequests: true})
	b.api.PrependReactor("patch", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, apierrors.NewForbidden(schema.GroupResource{}, "job", errors.New("no"))
	})
	b.ask("job", classAtomic, "", "worker")
	b.settings.DryRun = true
	b.expect(b.settle(), "job 3x2000m atomic")
	if findings := b.store.Cluster().Findings; len(findings) > 0 {
		t.Errorf("a dry run tried to write: %v", findings)
	}
	b.settings.DryRun = false
	b.settle()
	b.expect([]string{b.store.Cluster().Findings[0].Remedy}, "grant patch on provisioningrequests/status")
}
