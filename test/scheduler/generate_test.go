package scheduler

import (
	"fmt"
	"math/rand/v2"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
)

const (
	zoneKey    = corev1.LabelTopologyZone
	hostKey    = corev1.LabelHostname
	ebsZoneKey = "topology.ebs.csi.aws.com/zone"
	ebsDriver  = "ebs.csi.aws.com"
	efsDriver  = "efs.csi.aws.com"
	gpu        = "nvidia.com/gpu"
	hugePages  = "hugepages-2Mi"
	restartAll = "RestartAllContainersOnContainerExits"
	realNodes  = 6
)

var (
	zones      = []string{"a", "b", "c"}
	namespaces = []string{"red", "green", "blue"}
)

// theme is a family of rules. Each cluster has only a few, or hardly any pod would fit anywhere.
type theme int

const (
	themeRequests theme = iota
	themePorts
	themeNodeAffinity
	themeTaints
	themeAffinity
	themeAntiAffinity
	themeSpread
	themeVolumes
	themeDevices
	themeNominees
	themes
)

type generator struct {
	*rand.Rand
	on [themes]bool
	// focused clusters test spread among tainted nodes, where its policies decide too seldom by chance.
	focused bool
	// objects collects what the generated pods refer to.
	objects []runtime.Object
	serial  int
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	for t := range g.on {
		g.on[t] = g.chance(30)
	}
	if g.focused = g.chance(15); g.focused {
		g.on = [themes]bool{themeSpread: true, themeTaints: true}
	}
	for i, name := range namespaces {
		labels := map[string]string{corev1.LabelMetadataName: name, "team": strconv.Itoa(i % 2)}
		g.objects = append(g.objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})
	}
	if g.on[themeVolumes] {
		g.storage()
	}
	if g.on[themeDevices] {
		g.deviceClasses()
	}
	return g
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) has(t theme, percent int) bool { return g.on[t] && g.chance(percent) }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// some is one or two of the choices.
func some(g *generator, choices ...string) []string {
	if first, second := pick(g, choices...), pick(g, choices...); first != second {
		return []string{first, second}
	}
	return []string{pick(g, choices...)}
}

func (g *generator) name(prefix string) string {
	g.serial++
	return fmt.Sprintf("%s%03d", prefix, g.serial)
}

func (g *generator) nodeName() string { return "node" + strconv.Itoa(g.IntN(realNodes)) }

func (g *generator) quantity(choices ...string) resource.Quantity {
	return resource.MustParse(pick(g, choices...))
}

// machine makes a nameless node. One for a template is whole and healthy, as davit assumes of a new node.
func (g *generator) machine(template bool) machine {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"size": strconv.Itoa(g.IntN(4))}}}
	if g.chance(92) {
		zone := pick(g, zones...)
		node.Labels[zoneKey], node.Labels[ebsZoneKey] = zone, zone
	}
	if g.chance(80) {
		node.Labels["rack"] = pick(g, "x", "y", "")
	}
	node.Status.Allocatable = corev1.ResourceList{
		corev1.ResourceCPU: g.quantity("1930m", "4", "8"), corev1.ResourceMemory: g.quantity("4Gi", "8Gi", "7300M"),
		corev1.ResourcePods: g.quantity("3", "8", "29", "110"), corev1.ResourceEphemeralStorage: g.quantity("10Gi", "20Gi"),
	}
	if g.chance(50) {
		node.Status.Allocatable[gpu], node.Status.Allocatable[hugePages] = g.quantity("0", "1", "4"), g.quantity("0", "128Mi")
	}
	node.Status.DeclaredFeatures = []string{pick(g, restartAll, restartAll, "ExtendWebSocketsToKubelet")}
	for _, key := range []string{"dedicated", "spot"} {
		if g.has(themeTaints, 35) {
			effect := pick(g, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule)
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: pick(g, "", "1", "2"), Effect: effect})
		}
	}
	node.Spec.Unschedulable = !template && g.has(themeTaints, 20)
	csi := &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{corev1.MigratedPluginsAnnotationKey: "kubernetes.io/aws-ebs"}}}
	if template || g.chance(85) {
		limit := &storagev1.VolumeNodeResources{Count: ptr.To(pick[int32](g, 1, 2, 3, 25))}
		csi.Spec.Drivers = []storagev1.CSINodeDriver{{Name: ebsDriver, Allocatable: limit}, {Name: efsDriver}}
	}
	return machine{node: node, csi: csi, slices: g.localDevices()}
}

func (g *generator) labels() map[string]string {
	labels := map[string]string{"app": pick(g, "web", "web", "db")}
	if g.chance(80) {
		labels["version"] = pick(g, "1", "2")
	}
	return labels
}

// template makes a pod as its author wrote it.
func (g *generator) template(namespace, name string) *corev1.PodTemplateSpec {
	t := &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: g.labels()}}
	spec := &t.Spec
	spec.Containers = []corev1.Container{g.container("main")}
	spec.Affinity = &corev1.Affinity{}
	g.moreRequests(spec)
	g.ports(spec)
	g.nodeRules(spec)
	g.podRules(spec)
	g.volumes(spec, namespace, name)
	g.deviceClaims(spec, namespace, name)
	if g.chance(3) {
		spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/quota"}}
	}
	if g.chance(3) {
		c := &spec.Containers[0]
		c.RestartPolicy = ptr.To(corev1.ContainerRestartPolicyNever)
		c.RestartPolicyRules = []corev1.ContainerRestartRule{{Action: corev1.ContainerRestartRuleActionRestartAllContainers}}
	}
	return t
}

func (g *generator) container(name string) corev1.Container {
	list := corev1.ResourceList{corev1.ResourceCPU: g.quantity("0", "100m", "250m"), corev1.ResourceMemory: g.quantity("0", "256Mi")}
	if g.on[themeRequests] {
		list = corev1.ResourceList{corev1.ResourceCPU: g.quantity("0", "100500u", "965m", "1"), corev1.ResourceMemory: g.quantity("0", "1Gi", "2Gi", "3650M")}
	}
	c := corev1.Container{Name: name, Image: "image", Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{}, Requests: list}}
	if g.chance(15) {
		c.Resources = corev1.ResourceRequirements{Limits: list}
	}
	for _, extra := range []struct {
		name    corev1.ResourceName
		amounts []string
	}{{gpu, []string{"0", "1", "2"}}, {hugePages, []string{"64Mi", "128Mi"}}, {corev1.ResourceEphemeralStorage, []string{"5Gi", "15Gi"}}} {
		if g.has(themeRequests, 10) {
			c.Resources.Limits[extra.name] = g.quantity(extra.amounts...)
		}
	}
	return c
}

func (g *generator) moreRequests(spec *corev1.PodSpec) {
	if g.has(themeRequests, 25) {
		spec.Containers = append(spec.Containers, g.container("second"))
	}
	for i := range 2 {
		if g.has(themeRequests, 30) || g.has(themePorts, 20) {
			c := g.container("init" + strconv.Itoa(i))
			if g.chance(50) {
				c.RestartPolicy = ptr.To(corev1.ContainerRestartPolicyAlways)
			}
			spec.InitContainers = append(spec.InitContainers, c)
		}
	}
	if g.has(themeRequests, 20) {
		spec.Overhead = corev1.ResourceList{corev1.ResourceCPU: g.quantity("250m", "1"), corev1.ResourceMemory: g.quantity("1Gi")}
	}
	if g.has(themeRequests, 20) {
		list := corev1.ResourceList{pick(g, corev1.ResourceCPU, corev1.ResourceMemory): g.quantity("4")}
		if _, ok := list[corev1.ResourceMemory]; ok {
			list[corev1.ResourceMemory] = g.quantity("7Gi", "15Gi")
		}
		spec.Resources = pick(g, &corev1.ResourceRequirements{Requests: list}, &corev1.ResourceRequirements{Limits: list})
	}
}

// resize leaves a running pod in the middle of an in-place resize.
func (g *generator) resize(pod *corev1.Pod) {
	actual := corev1.ResourceList{corev1.ResourceCPU: g.quantity("0", "2", "4"), corev1.ResourceMemory: g.quantity("0", "4Gi")}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", AllocatedResources: actual, Resources: &corev1.ResourceRequirements{Requests: actual}}}
	if g.chance(40) {
		reason := pick(g, corev1.PodReasonInfeasible, corev1.PodReasonDeferred)
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: reason}}
	}
	if pod.Spec.Resources != nil {
		pod.Status.AllocatedResources, pod.Status.Resources = actual, &corev1.ResourceRequirements{Requests: actual}
	}
}

func (g *generator) ports(spec *corev1.PodSpec) {
	spec.HostNetwork = g.has(themePorts, 15)
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			if !g.has(themePorts, 50) {
				continue
			}
			port := corev1.ContainerPort{
				ContainerPort: pick[int32](g, 80, 443), HostIP: pick(g, "", "0.0.0.0", "10.0.0.1", "10.0.0.2"),
				Protocol: pick(g, "", corev1.ProtocolTCP, corev1.ProtocolUDP),
			}
			if g.chance(75) {
				port.HostPort = port.ContainerPort
			}
			containers[i].Ports = []corev1.ContainerPort{port}
		}
	}
}
