package convert

import (
	"encoding/json"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/davit-autoscaler/davit/internal/model"
)

func parse[T any](t testing.TB, text string) *T {
	t.Helper()
	object := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func defaults() *Converter { return New(model.DefaultSettings().Pods) }

const refusal = `status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}`

func TestWhichPodsAreServed(t *testing.T) {
	settings := model.PodSettings{ExpendableBelow: -10, BypassedSchedulers: []string{"quick"}, AllowedSchedulers: []string{"default-scheduler", "quick", "batch"}}
	for text, want := range map[string]struct{ served, refused bool }{
		`spec: {}`:                                            {served: true},
		refusal:                                               {true, true},
		`spec: {priority: -10}`:                               {served: true},
		`spec: {priority: -11}`:                               {},
		`spec: {nodeName: n}`:                                 {},
		`spec: {schedulerName: batch}`:                        {},
		`spec: {schedulerName: quick}`:                        {true, true},
		"spec: {schedulerName: batch}\n" + refusal:            {true, true},
		"spec: {schedulerName: other}\n" + refusal:            {},
		`spec: {schedulingGates: [{name: quota}]}`:            {},
		`status: {phase: Failed}`:                             {},
		`metadata: {deletionTimestamp: 2027-01-01T00:00:00Z}`: {},
		`metadata: {ownerReferences: [{kind: DaemonSet, controller: true}]}`: {},
	} {
		c, pod := New(settings), parse[corev1.Pod](t, text)
		converted := c.Pod(pod, nil)
		expect(t, "served: "+text, c.Serves(pod), want.served)
		expect(t, "refused: "+text, converted != nil && !converted.Refused.IsZero(), want.refused)
	}
	running := New(settings).Pod(parse[corev1.Pod](t, `spec: {schedulerName: other, nodeName: node}`), nil)
	expect(t, "a running pod of another scheduler", running.Class.Unmodelled, "the scheduler other, which --allowed-scheduler-names leaves out")
}

func TestPodMarks(t *testing.T) {
	const ca = "cluster-autoscaler.kubernetes.io/"
	for annotations, want := range map[string]model.EvictionMark{
		``:                                  model.EvictUnmarked,
		ca + `safe-to-evict: "true"`:        model.EvictSafe,
		ca + `safe-to-evict: "True"`:        model.EvictUnmarked,
		ca + `safe-to-evict: "False "`:      model.EvictNever,
		ca + `safe-to-evict: on-completion`: model.EvictOnCompletion,
		ca + `safe-to-evict: "true", karpenter.sh/do-not-disrupt: "true"`:  model.EvictNever,
		ca + `daemonset-pod: "true", ` + ca + `safe-to-evict: "false"`:     model.EvictUnmarked,
		ca + `daemonset-pod: "true", ` + ca + `enable-ds-eviction: "true"`: model.EvictSafe,
		ca + `daemonset-pod: "true", ` + ca + `enable-ds-eviction: "no"`:   model.EvictNever,
	} {
		expect(t, annotations, defaults().Pod(parse[corev1.Pod](t, "metadata: {annotations: {"+annotations+"}}"), nil).Eviction, want)
	}
	pod := defaults().Pod(parse[corev1.Pod](t, `
metadata:
  namespace: shop
  annotations: {`+ca+`safe-to-evict-local-volumes: "logs, cache", `+ca+`pod-scale-up-delay: 90s}
  ownerReferences: [{apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: db, controller: true}]
spec:
  volumes: [{name: shm, emptyDir: {medium: Memory}}, {name: logs, hostPath: {path: /}}, {name: cache, emptyDir: {}}, {name: work, emptyDir: {}}]`), nil)
	expect(t, "local storage", pod.LocalStorage, "work")
	expect(t, "delay", pod.ScaleUpDelay, 90*time.Second)
	expect(t, "owner", pod.Owner, "StatefulSet.apps.kruise.io/shop/db")
}

func TestNominationIsOursOnlyWhileItStands(t *testing.T) {
	pod, now := &corev1.Pod{}, time.Unix(100, 0)
	MarkNomination(pod, "a", now.Add(-time.Minute))
	MarkNomination(pod, "b", now)
	expect(t, "marked", defaults().Pod(pod, nil).NominatedByDavit, now)
	pod.Status.NominatedNodeName = "preempted"
	expect(t, "after preemption", NominatedByDavit(pod), time.Time{})
	MarkNomination(pod, "", now)
	expect(t, "cleared", fmt.Sprintf("%q %d", pod.Status.NominatedNodeName, len(pod.Status.Conditions)), `"" 0`)
}

func TestDaemonPodsShareAClass(t *testing.T) {
	c := defaults()
	on := func(node string) *model.PodClass {
		return c.Pod(parse[corev1.Pod](t, fmt.Sprintf(`
metadata: {ownerReferences: [{kind: DaemonSet, controller: true}]}
spec:
  nodeName: %s
  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [%[1]s]}]}]}}}`, node)), nil).Class
	}
	if a, b := on("a"), on("b"); a != b {
		t.Errorf("classes %s and %s", a.Key, b.Key)
	}
}

func TestClaimsAreResolvedAgainWhenTheyChange(t *testing.T) {
	c, lookup := defaults(), NewLookup()
	pod := c.Pod(parse[corev1.Pod](t, `{metadata: {namespace: shop}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}}`), lookup)
	expect(t, "no claim", pod.Class.Stuck, "needs the PersistentVolumeClaim data, which does not exist")
	resolve := func() {
		t.Helper()
		if changes := lookup.TakeChanges(); !changes.AffectPods() || !changes.Affect(pod) {
			t.Fatal("the change does not reach the pod")
		}
		pod = c.Resolve(pod, lookup)
	}
	lookup.Put(parse[storagev1.StorageClass](t, `{metadata: {name: gp3}, provisioner: ebs.csi.aws.com, volumeBindingMode: WaitForFirstConsumer}`))
	lookup.Put(parse[corev1.PersistentVolumeClaim](t, `{metadata: {namespace: shop, name: data}, spec: {storageClassName: gp3}}`))
	resolve()
	expect(t, "unbound", pod.Class, pod.Claims.Unresolved)
	bound := parse[corev1.PersistentVolumeClaim](t, `{metadata: {namespace: shop, name: data}, spec: {volumeName: pv}, status: {phase: Bound}}`)
	lookup.Put(bound)
	resolve()
	volume := parse[corev1.PersistentVolume](t, `
metadata: {name: pv}
spec:
  claimRef: {namespace: shop, name: data}
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-1}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [b]}]}]}}`)
	lookup.Put(volume)
	resolve()
	expect(t, "reach", pod.Class.Reach, []model.Reach{{Terms: volume.Spec.NodeAffinity.Required.NodeSelectorTerms}})
	expect(t, "volumes", pod.Claims.Volumes, []model.Volume{{Claim: "data", Driver: ebsDriver, ID: "ebs.csi.aws.com/vol-1"}})

	var decoded model.PodClass
	if encoded, err := json.Marshal(pod.Class); err != nil || json.Unmarshal(encoded, &decoded) != nil {
		t.Fatal("the class does not survive JSON")
	}
	expect(t, "through JSON", &decoded, pod.Class)

	bound.ResourceVersion = "2"
	if lookup.Put(bound) || lookup.TakeChanges().AffectPods() || c.Resolve(pod, lookup) != pod {
		t.Error("a write that changes nothing counts as a change")
	}
	lookup.Delete(&corev1.PersistentVolume{ObjectMeta: volume.ObjectMeta})
	resolve()
	expect(t, "volume gone", pod.Class.Stuck, "needs the PersistentVolume pv of claim data, which does not exist")
}

func TestTemplateTakesTheDefaultStorageClass(t *testing.T) {
	lookup := NewLookup()
	lookup.Put(parse[storagev1.StorageClass](t, `
metadata: {name: gp3, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: ebs.csi.aws.com
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [b]}]}]`))
	pod := defaults().Template("shop", "web", parse[corev1.PodTemplateSpec](t, `spec: {volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {}}}}]}`), lookup)
	expect(t, "driver", pod.Claims.Volumes[0].Driver, ebsDriver)
	expect(t, "zones", pod.Class.Reach[0].Terms[0].MatchExpressions[0].Values, []string{"b"})
}

func TestSlicesGoToTheirNodeOrTheSurroundings(t *testing.T) {
	lookup := NewLookup()
	before, local := lookup.Surroundings(), parse[resourcev1.ResourceSlice](t, `{metadata: {name: local}, spec: {nodeName: node}}`)
	lookup.Put(local)
	expect(t, "touched", lookup.TakeChanges().Nodes, map[model.NodeName]bool{"node": true})
	expect(t, "same surroundings", lookup.Surroundings() == before && len(lookup.Slices("node")) == 1, true)
	lookup.Put(parse[resourcev1.ResourceSlice](t, `{metadata: {name: shared}, spec: {allNodes: true}}`))
	lookup.Delete(&resourcev1.ResourceSlice{ObjectMeta: local.ObjectMeta})
	expect(t, "shared and local", []int{len(lookup.Surroundings().SharedSlices), len(lookup.Slices("node"))}, []int{1, 0})
}

func TestNodeKinds(t *testing.T) {
	for text, want := range map[string]string{
		`spec: {providerID: "aws:///us-east-1a/i-0abc"}`:                               "ec2 i-0abc us-east-1a",
		`spec: {providerID: "aws:////i-0abc"}`:                                         "ec2 i-0abc ",
		`spec: {providerID: "aws:///us-east-1a/4f2/fargate-ip-10-0-0-1.ec2.internal"}`: "fargate  ",
		`spec: {providerID: "eks-hybrid:///us-east-1/prod/mi-0abc"}`:                   "hybrid  ",
		`spec: {providerID: "gce://project/zone/i-0abc"}`:                              "other  ",
		`spec: {}`: "other  ",
		`{metadata: {labels: {karpenter.sh/nodepool: p}}, spec: {providerID: "aws:///a/i-1"}}`:   "karpenter i-1 a",
		`{metadata: {labels: {karpenter.sh/nodepool: p, eks.amazonaws.com/compute-type: auto}}}`: "auto-mode  ",
	} {
		n := Node(parse[corev1.Node](t, text), nil, nil)
		expect(t, text, fmt.Sprintf("%s %s %s", n.Kind, n.Instance, n.Zone), want)
	}
}

func TestNodeReadinessAndDrain(t *testing.T) {
	const ready = `{type: Ready, status: "True"}`
	for text, want := range map[string]bool{
		`status: {conditions: [` + ready + `, {type: MemoryPressure, status: "True"}]}`:                  true,
		`status: {conditions: [` + ready + `, {type: DiskPressure, status: "True"}]}`:                    false,
		`{spec: {taints: [{key: node.kubernetes.io/not-ready}]}, status: {conditions: [` + ready + `]}}`: false,
		`status: {}`: false,
	} {
		expect(t, text, Node(parse[corev1.Node](t, text), nil, nil).Ready, want)
	}
	for annotation, want := range map[string][2]bool{
		`{"version":1,"cause":"empty"}`: {true, false},
		`{"version":2,"cause":{}}`:      {false, true},
		`yes`:                           {false, false},
	} {
		n := Node(parse[corev1.Node](t, "metadata: {annotations: {davit/drain: '"+annotation+"'}}"), nil, nil)
		expect(t, "drain and hands-off for "+annotation, [2]bool{n.Drain != nil, n.ScaleDownDisabled}, want)
	}
}

func TestChurnLeavesNothingBehind(t *testing.T) {
	c := defaults()
	for i := range 20000 {
		pod := &corev1.Pod{Spec: corev1.PodSpec{NodeSelector: map[string]string{"job": fmt.Sprint(i)}}}
		pod.Labels = pod.Spec.NodeSelector
		if c.Pod(pod, nil); i%500 == 0 {
			runtime.GC()
		}
	}
	if classes, identities := len(c.classes.values), len(c.identities.values); classes > 3000 || identities > 3000 {
		t.Errorf("%d classes and %d identities are left of pods that are gone", classes, identities)
	}
}

const servicePod = `
metadata:
  namespace: shop
  labels: {app.kubernetes.io/name: svc%[1]d, app.kubernetes.io/part-of: shop, pod-template-hash: 5d59d67564}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: svc%[1]d-5d59d67564, controller: true}]
spec:
  nodeName: ip-10-0-12-34.ec2.internal
  tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}, {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}]
  containers:
  - {name: app, resources: {requests: {cpu: %[1]dm, memory: 512Mi}, limits: {memory: 1Gi}}, ports: [{containerPort: 8080}]}
  - {name: proxy, resources: {requests: {cpu: 10m, memory: 64Mi}}}
  volumes: [{name: token, projected: {}}]
status:
  conditions: [{type: Ready, status: "True"}]
  containerStatuses: [{name: app, allocatedResources: {cpu: %[1]dm, memory: 512Mi}, resources: {requests: {cpu: %[1]dm, memory: 512Mi}}}]`

// BenchmarkPods converts 30,000 running pods of 600 services.
func BenchmarkPods(b *testing.B) {
	var services []*corev1.Pod
	for i := range 600 {
		services = append(services, parse[corev1.Pod](b, fmt.Sprintf(servicePod, i)))
	}
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	before := heap()
	var pods []*model.Pod
	b.ReportAllocs()
	for b.Loop() {
		c := defaults()
		pods = nil
		for i := range 30000 {
			pod := services[i%600]
			pod.Name, pod.UID = fmt.Sprintf("svc-5d59d67564-%05d", i), types.UID(fmt.Sprintf("%036d", i))
			pods = append(pods, c.Pod(pod, nil))
		}
	}
	b.ReportMetric(heap()-before, "MiB-kept")
	if pods[0].Class != pods[600].Class || pods[0].Class == pods[1].Class || pods[0].Identity != pods[600].Identity || services[0] == nil {
		b.Fatal("pods do not share what they have in common")
	}
}
