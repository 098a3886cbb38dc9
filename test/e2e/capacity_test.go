package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

// customKind is one of the kinds of autoscaling.x-k8s.io, in the version that the tests install.
type customKind struct{ kind, version, scope string }

var (
	provisioningRequest = customKind{"ProvisioningRequest", "v1", "Namespaced"}
	// The buffer is in its older version, which davit has to fall back to.
	capacityBuffer = customKind{"CapacityBuffer", "v1alpha1", "Namespaced"}
	capacityQuota  = customKind{"CapacityQuota", "v1alpha1", "Cluster"}

	capacityFlags = []string{
		"--enable-provisioning-requests", "--capacity-quotas-enabled", "--enable-proactive-scaleup",
		"--capacity-buffer-controller-enabled", "--capacity-buffer-pod-injection-enabled",
	}
)

const capacityGroup = "autoscaling.x-k8s.io"

func TestCapacityAPIs(t *testing.T) {
	x := newTrial(t, cloud.RoleCA)
	for _, k := range []customKind{provisioningRequest, capacityBuffer, capacityQuota} {
		x.install(k)
	}
	x.variant("atomic-request", booksAnAtomicRequest)
	x.variant("atomic-request-too-large", launchesNothingForPartOfARequest)
	x.variant("check-capacity", checksCapacity)
	x.variant("buffer", keepsABuffer)
	x.variant("quota", staysWithinAQuota)
	x.variant("proactive", launchesAheadOfAStatefulSet)
	x.start(capacityFlags...)
}

func TestCapacityFlagsWithoutTheirCRDs(t *testing.T) {
	x := newTrial(t, cloud.RoleCA)
	x.group(cloud.GroupSpec{Zones: oneZone})
	x.start(capacityFlags...)
	x.growsFromZero()
	x.must(count("lines about the missing CRD", x.logLines("provisioningrequests", "does not serve"), 1))
}

func booksAnAtomicRequest(x *trial) {
	x.group(cloud.GroupSpec{Zones: oneZone})
	x.awaitStart()
	x.request("job", "best-effort-atomic-scale-up", 3, "")
	x.awaitCondition(provisioningRequest, "job", "Provisioned=True")
	x.must(count("nodes when it is provisioned", rig.Where(x.Live(x.groups...), func(in cloud.Instance) bool { return x.Node(in.DNSName) != nil }), 3))
	// The booking outlasts the unneeded time, and a fourth consumer gets no node of its own.
	x.throughout(8*time.Second, func() error { return x.size(3) })
	s := x.deploy(rig.Service{CPU: "1500m", Replicas: 4, Annotations: map[string]string{capacityGroup + "/consume-provisioning-request": x.pool + "-job"}})
	x.eventually(func() error { return count("serving pods", x.Serving(s.Name), 3) })
	x.throughout(4*time.Second, func() error { return x.launches(3) })
}

func launchesNothingForPartOfARequest(x *trial) {
	x.group(cloud.GroupSpec{Zones: oneZone, Max: 2})
	x.awaitStart()
	x.request("job", "best-effort-atomic-scale-up", 3, "")
	x.awaitCondition(provisioningRequest, "job", "Provisioned=False", "maximum")
	x.throughout(3*time.Second, func() error { return x.launches(0) })
}

func checksCapacity(x *trial) {
	x.group(cloud.GroupSpec{Zones: oneZone, Min: 2, Size: 2})
	x.awaitStart()
	x.request("first", "check-capacity", 2, "")
	x.awaitCondition(provisioningRequest, "first", "Provisioned=True")
	// The first request has booked all the room.
	x.request("second", "check-capacity", 1, "")
	x.request("third", "check-capacity", 1, `noRetry: "true"`)
	x.awaitCondition(provisioningRequest, "second", "Provisioned=False")
	x.awaitCondition(provisioningRequest, "third", "Failed=True")
	x.must(x.custom(provisioningRequest).Delete(x.Context(), x.pool+"-first", metav1.DeleteOptions{}))
	x.awaitCondition(provisioningRequest, "second", "Provisioned=True")
	x.must(x.launches(0))
}

func keepsABuffer(x *trial) {
	x.group(cloud.GroupSpec{Zones: oneZone})
	x.awaitStart()
	x.createCustom(capacityBuffer, "spare", fmt.Sprintf("{podTemplateRef: {name: %s}, replicas: 2}", x.podTemplate("spare")))
	x.awaitCondition(capacityBuffer, "spare", "Provisioning=True")
	x.eventually(func() error { return x.size(2) })
	x.throughout(8*time.Second, func() error { return errors.Join(x.size(2), x.launches(2)) })
	// Pods use the buffer up, and it is filled again. A second buffer follows their workload.
	s := x.deploy(rig.Service{CPU: "1500m", Replicas: 2})
	x.awaitServing(s)
	x.eventually(func() error { return x.size(4) })
	x.createCustom(capacityBuffer, "share", fmt.Sprintf("{scalableRef: {apiGroup: apps, kind: ReplicaSet, name: %s}, percentage: 50}", s.Name))
	x.eventually(func() error { return x.size(5) })
	for _, name := range []string{"spare", "share"} {
		x.must(x.custom(capacityBuffer).Delete(x.Context(), x.pool+"-"+name, metav1.DeleteOptions{}))
	}
	x.eventually(func() error { return errors.Join(x.settled(2), x.launches(5)) })
}

func staysWithinAQuota(x *trial) {
	x.group(cloud.GroupSpec{Zones: oneZone})
	x.createCustom(capacityQuota, "cores", fmt.Sprintf("{selector: {matchLabels: {%s: %s}}, limits: {resources: {cpu: 4}}}", rig.PoolKey, x.pool))
	// The pods wait already when davit starts, so its very first plan has to know the quota.
	s := x.deploy(rig.Service{CPU: "1500m", Replicas: 3})
	x.awaitRefused(s)
	x.awaitStart()
	x.awaitEvent(s, "NotTriggerScaleUp", "CapacityQuota")
	x.awaitCondition(capacityQuota, "cores", "Valid=True")
	x.eventually(func() error {
		used, _, err := unstructured.NestedString(x.getCustom(capacityQuota, "cores").Object, "status", "used", "resources", "cpu")
		return errors.Join(err, expect(used == "4", "the quota has used %q cores, want 4", used), x.launches(2))
	})
	_, err := x.custom(capacityQuota).Patch(x.Context(), x.pool+"-cores", types.MergePatchType, []byte(`{"spec":{"limits":{"resources":{"cpu":6}}}}`), metav1.PatchOptions{})
	x.must(err)
	x.awaitServing(s)
}

// launchesAheadOfAStatefulSet has a StatefulSet that takes an hour to go on from its first pod.
func launchesAheadOfAStatefulSet(x *trial) {
	x.group(cloud.GroupSpec{Zones: oneZone})
	x.awaitStart()
	s := x.service(rig.Service{CPU: "1500m"})
	_, err := x.Client.AppsV1().StatefulSets(rig.Namespace).Create(x.Context(), &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: s.Name},
		Spec:       appsv1.StatefulSetSpec{Replicas: ptr.To[int32](3), MinReadySeconds: 3600, Selector: s.Selector(), Template: s.Template()},
	}, metav1.CreateOptions{})
	x.must(err)
	x.awaitServing(s)
	x.eventually(func() error { return x.size(3) })
	x.throughout(5*time.Second, func() error { return errors.Join(x.launches(3), count("pods", x.Pods(s.Name), 1)) })
}

func (k customKind) plural() string { return strings.ToLower(k.kind) + "s" }

func (x *trial) dynamic() dynamic.Interface {
	config, err := clientcmd.BuildConfigFromFlags("", x.AdminKubeconfig)
	x.must(err)
	client, err := dynamic.NewForConfig(config)
	x.must(err)
	return client
}

func (x *trial) custom(k customKind) dynamic.ResourceInterface {
	resource := x.dynamic().Resource(schema.GroupVersionResource{Group: capacityGroup, Version: k.version, Resource: k.plural()})
	if k.scope == "Cluster" {
		return resource
	}
	return resource.Namespace(rig.Namespace)
}

func (x *trial) createFromYAML(resource dynamic.ResourceInterface, format string, args ...any) {
	x.Helper()
	object := &unstructured.Unstructured{}
	x.must(yaml.Unmarshal(fmt.Appendf(nil, format, args...), object))
	_, err := resource.Create(x.Context(), object, metav1.CreateOptions{})
	x.must(err)
}

// install adds a CRD that takes any spec, and holds conditions to Kubernetes' rules for them.
func (x *trial) install(k customKind) {
	x.createFromYAML(x.dynamic().Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}), `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s, annotations: {api-approved.kubernetes.io: unapproved}}
spec:
  group: %[2]s
  names: {kind: %[3]s, plural: %[1]s}
  scope: %[4]s
  versions:
  - name: %[5]s
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            properties:
              conditions:
                type: array
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  required: [type, status, reason, message, lastTransitionTime]
                  properties: {reason: {type: string, pattern: "^[A-Za-z]+$"}}`, k.plural(), capacityGroup, k.kind, k.scope, k.version)
	x.eventually(func() error {
		_, err := x.custom(k).List(x.Context(), metav1.ListOptions{})
		return err
	})
}

func (x *trial) createCustom(k customKind, name, spec string) {
	x.Helper()
	x.createFromYAML(x.custom(k), "{apiVersion: %s/%s, kind: %s, metadata: {name: %s-%s}, spec: %s}", capacityGroup, k.version, k.kind, x.pool, name, spec)
}

func (x *trial) getCustom(k customKind, name string) *unstructured.Unstructured {
	x.Helper()
	object, err := x.custom(k).Get(x.Context(), x.pool+"-"+name, metav1.GetOptions{})
	x.must(err)
	return object
}

// podTemplate makes a PodTemplate of the trial's pool whose pod fills a node, and returns its name.
func (x *trial) podTemplate(name string) string {
	x.Helper()
	s := x.service(rig.Service{Name: name, CPU: "1500m"})
	_, err := x.Client.CoreV1().PodTemplates(rig.Namespace).Create(x.Context(),
		&corev1.PodTemplate{ObjectMeta: metav1.ObjectMeta{Name: s.Name}, Template: s.Template()}, metav1.CreateOptions{})
	x.must(err)
	return s.Name
}

func (x *trial) request(name, class string, pods int, parameters string) {
	x.Helper()
	x.createCustom(provisioningRequest, name, fmt.Sprintf("{provisioningClassName: %s.%s, parameters: {%s}, podSets: [{podTemplateRef: {name: %s}, count: %d}]}",
		class, capacityGroup, parameters, x.podTemplate(name), pods))
}

// awaitCondition waits for a condition whose "type=status: message" has all these texts.
func (x *trial) awaitCondition(k customKind, name string, texts ...string) {
	x.Helper()
	x.eventually(func() error {
		conditions, _, err := unstructured.NestedSlice(x.getCustom(k, name).Object, "status", "conditions")
		for _, item := range conditions {
			if c := item.(map[string]any); containsAll(fmt.Sprintf("%s=%s: %s", c["type"], c["status"], c["message"]), texts...) {
				return nil
			}
		}
		return errors.Join(err, fmt.Errorf("no condition of %s has %q among %v", name, texts, conditions))
	})
}
