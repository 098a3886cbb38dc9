package scheduler

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubernetes/pkg/apis/core"
	coreconversion "k8s.io/kubernetes/pkg/apis/core/v1"
	podregistry "k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/utils/ptr"
)

// world is a cluster as API objects. An edit replaces objects and never changes one, so a clone can be shallow.
type world struct {
	machines          []machine
	running, nominees []*corev1.Pod
	// objects is everything but nodes and pods.
	objects []runtime.Object
}

// machine is a node with the objects that describe it.
type machine struct {
	node   *corev1.Node
	csi    *storagev1.CSINode
	slices []*resourcev1.ResourceSlice
}

func (w world) clone() world {
	return world{slices.Clone(w.machines), slices.Clone(w.running), slices.Clone(w.nominees), slices.Clone(w.objects)}
}

// named is a machine like m under another name.
func (m machine) named(name string) machine {
	out := machine{node: m.node.DeepCopy(), csi: m.csi.DeepCopy()}
	out.node.Name, out.node.Labels[corev1.LabelHostname], out.csi.Name = name, name, name
	for _, slice := range m.slices {
		slice = slice.DeepCopy()
		slice.Name, slice.Spec.NodeName, slice.Spec.Pool.Name = name+"-"+slice.Name, ptr.To(name), name
		out.slices = append(out.slices, slice)
	}
	return out
}

// admit does to a new pod what the API server does.
func admit(namespace, name string, template *corev1.PodTemplateSpec) *corev1.Pod {
	template = template.DeepCopy()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name, pod.UID = namespace, name, types.UID(name)
	coreconversion.SetObjectDefaults_Pod(pod)
	var internal core.Pod
	must(0, coreconversion.Convert_v1_Pod_To_core_Pod(pod, &internal, nil))
	podregistry.Strategy.PrepareForCreate(context.Background(), &internal)
	admitted := &corev1.Pod{}
	must(0, coreconversion.Convert_core_Pod_To_v1_Pod(&internal, admitted, nil))
	for _, claim := range admitted.Spec.ResourceClaims {
		if claim.ResourceClaimTemplateName != nil {
			admitted.Status.ResourceClaimStatuses = append(admitted.Status.ResourceClaimStatuses,
				corev1.PodResourceClaimStatus{Name: claim.Name, ResourceClaimName: ptr.To(name + "-" + claim.Name)})
		}
	}
	return admitted
}

func ownedBy(podName string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: podName, UID: types.UID(podName), Controller: ptr.To(true)}}
}

// bind runs a pod on a node, with the claims that the scheduler allocated for it.
func (w *world) bind(pod *corev1.Pod, node string, allocated []*resourcev1.ResourceClaim) {
	pod = pod.DeepCopy()
	pod.Spec.NodeName = node
	for _, claim := range allocated {
		claim = claim.DeepCopy()
		i := slices.IndexFunc(w.objects, func(o runtime.Object) bool {
			other, ok := o.(*resourcev1.ResourceClaim)
			return ok && other.UID == claim.UID
		})
		if i >= 0 {
			w.objects[i] = claim
			continue
		}
		claim.Name, claim.ResourceVersion = pod.Name+"-extended", "1"
		pod.Status.ExtendedResourceClaimStatus = &corev1.PodExtendedResourceClaimStatus{ResourceClaimName: claim.Name}
		w.objects = append(w.objects, claim)
	}
	w.running = append(w.running, pod)
}

// evict ends a pod as its controllers would, and gives its successor. Settled claims are those that stay allocated.
func (w *world) evict(name string, settled map[types.UID]bool) *corev1.Pod {
	i := slices.IndexFunc(w.running, func(p *corev1.Pod) bool { return p.Name == name })
	pod := w.running[i].DeepCopy()
	w.running = slices.Delete(w.running, i, i+1)
	pod.Spec.NodeName, pod.Status = "", corev1.PodStatus{ResourceClaimStatuses: pod.Status.ResourceClaimStatuses}
	for i, object := range w.objects {
		switch o := object.(type) {
		case *resourcev1.ResourceClaim:
			if o.Status.Allocation != nil && !settled[o.UID] && uses(pod, o) && !slices.ContainsFunc(w.running, func(p *corev1.Pod) bool { return uses(p, o) }) {
				o = o.DeepCopy()
				o.Status, w.objects[i] = resourcev1.ResourceClaimStatus{}, o
			}
		case *corev1.PersistentVolumeClaim:
			if metav1.IsControlledBy(o, pod) && settled[o.UID] {
				o = o.DeepCopy()
				o.Spec.VolumeName, o.Annotations, o.Status, w.objects[i] = "", nil, corev1.PersistentVolumeClaimStatus{}, o
			}
		}
	}
	w.objects = slices.DeleteFunc(w.objects, func(object runtime.Object) bool {
		claim, ok := object.(*resourcev1.ResourceClaim)
		return ok && claim.Name == name+"-extended"
	})
	return pod
}

func uses(pod *corev1.Pod, claim *resourcev1.ResourceClaim) bool {
	return pod.Namespace == claim.Namespace && (strings.HasPrefix(claim.Name, pod.Name+"-") ||
		slices.ContainsFunc(pod.Spec.ResourceClaims, func(c corev1.PodResourceClaim) bool { return ptr.Deref(c.ResourceClaimName, "") == claim.Name }))
}
