package convert

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/model"
)

// The records here are what a Lookup keeps of each object. None changes once it is made.

type volumeClaim struct {
	class, volume, selectedNode  string
	owner                        model.PodUID
	bound, lost, deleted, onePod bool
	// request is kept only while the claim has no volume.
	request *corev1.PersistentVolumeClaim
}

func volumeClaimOf(pvc *corev1.PersistentVolumeClaim) *volumeClaim {
	claim := &volumeClaim{
		class: storagehelpers.GetPersistentVolumeClaimClass(pvc), volume: pvc.Spec.VolumeName,
		lost: pvc.Status.Phase == corev1.ClaimLost, deleted: pvc.DeletionTimestamp != nil,
		onePod: slices.Contains(pvc.Spec.AccessModes, corev1.ReadWriteOncePod),
	}
	if owner := metav1.GetControllerOfNoCopy(pvc); owner != nil {
		claim.owner = model.PodUID(owner.UID)
	}
	if claim.volume != "" {
		claim.bound = pvc.Status.Phase == corev1.ClaimBound || metav1.HasAnnotation(pvc.ObjectMeta, storagehelpers.AnnBindCompleted)
		return claim
	}
	claim.selectedNode = pvc.Annotations[storagehelpers.AnnSelectedNode]
	claim.request = &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: pvc.Namespace, Name: pvc.Name, UID: pvc.UID}, Spec: *pvc.Spec.DeepCopy(),
	}
	claim.request.Spec.StorageClassName = ptr.To(claim.class)
	return claim
}

type persistentVolume struct {
	driver, id string
	// affinity is nil if the volume states none. zones holds what each of its zone labels asks for.
	affinity []corev1.NodeSelectorTerm
	zones    [][]corev1.NodeSelectorTerm
	// claim is the one that the volume is bound to or kept for.
	claim objectKey
	// offer is the volume without its affinity, kept only while it is available.
	offer *corev1.PersistentVolume
}

func persistentVolumeOf(pv *corev1.PersistentVolume) *persistentVolume {
	v := &persistentVolume{zones: reachOfLabels(pv.Labels)}
	if csi := pv.Spec.CSI; csi != nil {
		v.driver, v.id = csi.Driver, csi.Driver+"/"+csi.VolumeHandle
	} else if ebs := pv.Spec.AWSElasticBlockStore; ebs != nil {
		v.driver, v.id = ebsDriver, ebsVolumeID(ebs)
	}
	if a := pv.Spec.NodeAffinity; a != nil && a.Required != nil {
		v.affinity = a.Required.DeepCopy().NodeSelectorTerms
	}
	if ref := pv.Spec.ClaimRef; ref != nil {
		v.claim = objectKey{ref.Namespace, ref.Name}
	}
	if pv.Status.Phase == corev1.VolumeAvailable && pv.DeletionTimestamp == nil {
		v.offer = &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: pv.Name, Labels: maps.Clone(pv.Labels)},
			Spec:       *pv.Spec.DeepCopy(), Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeAvailable},
		}
		v.offer.Spec.NodeAffinity, v.offer.Spec.StorageClassName = nil, storagehelpers.GetPersistentVolumeClass(pv)
	}
	return v
}

type storageClass struct {
	// driver is empty unless the class provisions.
	driver                       string
	provisions, waits, isDefault bool
	created                      time.Time
	topologies                   []corev1.NodeSelectorTerm
}

func storageClassOf(sc *storagev1.StorageClass) *storageClass {
	class := &storageClass{
		provisions: sc.Provisioner != "" && sc.Provisioner != storagehelpers.NotSupportedProvisioner,
		waits:      ptr.Deref(sc.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer,
		isDefault:  sc.Annotations["storageclass.kubernetes.io/is-default-class"] == "true", created: sc.CreationTimestamp.Time,
	}
	if sc.Provisioner == inTreeEBSDriver {
		class.driver = ebsDriver
	} else if class.provisions {
		class.driver = sc.Provisioner
	}
	for _, topology := range sc.AllowedTopologies {
		var term corev1.NodeSelectorTerm
		for _, e := range topology.MatchLabelExpressions {
			term.MatchExpressions = append(term.MatchExpressions,
				corev1.NodeSelectorRequirement{Key: e.Key, Operator: corev1.NodeSelectorOpIn, Values: slices.Clone(e.Values)})
		}
		class.topologies = append(class.topologies, term)
	}
	return class
}

type csiDriver struct{ tracksCapacity, mustRegister bool }

func csiDriverOf(d *storagev1.CSIDriver) csiDriver {
	return csiDriver{ptr.Deref(d.Spec.StorageCapacity, false), ptr.Deref(d.Spec.PreventPodSchedulingIfMissing, false)}
}

type deviceClaim struct {
	spec               *resourcev1.DeviceClaim
	allocated, deleted bool
	devices            []resourcev1.DeviceRequestAllocationResult
	reach              *corev1.NodeSelector
}

// deviceClaimOf drops the drivers' configuration, which has no bearing on placement and may hold anything.
func deviceClaimOf(rc *resourcev1.ResourceClaim) *deviceClaim {
	claim := &deviceClaim{spec: rc.Spec.Devices.DeepCopy(), deleted: rc.DeletionTimestamp != nil}
	claim.spec.Config = nil
	if a := rc.Status.Allocation.DeepCopy(); a != nil {
		claim.allocated, claim.devices, claim.reach = true, a.Devices.Results, a.NodeSelector
	}
	return claim
}

func deviceClassOf(dc *resourcev1.DeviceClass) *resourcev1.DeviceClass {
	class := &resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: dc.Name, CreationTimestamp: dc.CreationTimestamp}, Spec: *dc.Spec.DeepCopy()}
	class.Spec.Config = nil
	return class
}

func resourceSliceOf(s *resourcev1.ResourceSlice) *resourcev1.ResourceSlice {
	return &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: s.Name}, Spec: *s.Spec.DeepCopy()}
}
