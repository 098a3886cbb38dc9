package snapshot

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Storage holds the parts of a cluster's storage objects that decide where a pod can run.
type Storage struct {
	Classes []storagev1.StorageClass       `json:"classes,omitempty"`
	Drivers []storagev1.CSIDriver          `json:"drivers,omitempty"`
	Claims  []corev1.PersistentVolumeClaim `json:"claims,omitempty"`
	Volumes []corev1.PersistentVolume      `json:"volumes,omitempty"`
}

// Add keeps a storage object, without the parameters and attributes that can hold secrets. It ignores other kinds.
func (s *Storage) Add(object runtime.Object) {
	switch o := object.(type) {
	case *storagev1.StorageClass:
		s.Classes = append(s.Classes, storagev1.StorageClass{
			ObjectMeta: trim(o.ObjectMeta), Provisioner: o.Provisioner, VolumeBindingMode: o.VolumeBindingMode, AllowedTopologies: o.AllowedTopologies,
		})
	case *storagev1.CSIDriver:
		s.Drivers = append(s.Drivers, storagev1.CSIDriver{ObjectMeta: trim(o.ObjectMeta), Spec: o.Spec})
	case *corev1.PersistentVolumeClaim:
		s.Claims = append(s.Claims, corev1.PersistentVolumeClaim{
			ObjectMeta: trim(o.ObjectMeta), Spec: o.Spec, Status: corev1.PersistentVolumeClaimStatus{Phase: o.Status.Phase},
		})
	case *corev1.PersistentVolume:
		spec := o.Spec
		spec.MountOptions, spec.PersistentVolumeSource = nil, corev1.PersistentVolumeSource{AWSElasticBlockStore: spec.AWSElasticBlockStore}
		if csi := o.Spec.CSI; csi != nil {
			spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: csi.Driver, VolumeHandle: csi.VolumeHandle}
		}
		s.Volumes = append(s.Volumes, corev1.PersistentVolume{ObjectMeta: trim(o.ObjectMeta), Spec: spec, Status: corev1.PersistentVolumeStatus{Phase: o.Status.Phase}})
	}
}

// Objects lists what has been kept.
func (s *Storage) Objects() (objects []runtime.Object) {
	for i := range s.Classes {
		objects = append(objects, &s.Classes[i])
	}
	for i := range s.Drivers {
		objects = append(objects, &s.Drivers[i])
	}
	for i := range s.Claims {
		objects = append(objects, &s.Claims[i])
	}
	for i := range s.Volumes {
		objects = append(objects, &s.Volumes[i])
	}
	return objects
}

// trim keeps only the storage system's own annotations. Others, such as kubectl's copy of the last apply, can hold anything.
func trim(meta metav1.ObjectMeta) metav1.ObjectMeta {
	annotations := maps.Clone(meta.Annotations)
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return !strings.HasPrefix(key, "pv.kubernetes.io/") && !strings.HasPrefix(key, "volume.") && !strings.HasPrefix(key, "storageclass.")
	})
	return metav1.ObjectMeta{Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID, Labels: meta.Labels, Annotations: annotations}
}
