package cluster

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/sim/kubelet"
)

const (
	defaultStorageClass = "gp3"
	// deviceDriver names the one driver of devices, and their class.
	deviceDriver = "gpu.example.com"
)

func (c *Cluster) addStorageAndDevices() {
	c.store(&storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: defaultStorageClass, Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}},
		Provisioner: kubelet.EBSDriver, VolumeBindingMode: ptr.To(storagev1.VolumeBindingWaitForFirstConsumer),
	})
	c.store(&resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: deviceDriver}})
}

// addClaims gives a pod that has yet to be stored its workload's volume and devices.
func (c *Cluster) addClaims(p *pod) {
	w, o := p.workload, p.Object
	if v := w.Volume; v != nil {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: "data-" + w.podName(p.ordinal)}}
		claim.Spec.StorageClassName, claim.Spec.AccessModes = ptr.To(cmp.Or(v.StorageClass, defaultStorageClass)), []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
		if v.OnePod {
			claim.Spec.AccessModes[0] = corev1.ReadWriteOncePod
		}
		if c.objects[idOf(claim)] == nil {
			if c.store(claim); p.ordinal < len(v.Zones) {
				c.provision(claim, v.ZoneLabel, v.Zones[p.ordinal])
			}
		}
		o.Spec.Volumes = append(o.Spec.Volumes, corev1.Volume{
			Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}},
		})
	}
	if w.Devices > 0 {
		claim := deviceClaim(p)
		c.store(claim)
		o.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "devices", ResourceClaimTemplateName: &w.Name}}
		o.Status.ResourceClaimStatuses = []corev1.PodResourceClaimStatus{{Name: "devices", ResourceClaimName: &claim.Name}}
	}
}

// ownClaims makes the claims of a stored pod's ephemeral volumes.
func (c *Cluster) ownClaims(p *pod) {
	for _, v := range p.Object.Spec.Volumes {
		if v.Ephemeral == nil || v.Ephemeral.VolumeClaimTemplate == nil {
			continue
		}
		claim := &corev1.PersistentVolumeClaim{Spec: v.Ephemeral.VolumeClaimTemplate.Spec, ObjectMeta: metav1.ObjectMeta{
			Namespace: p.Object.Namespace, Name: ephemeral.VolumeClaimName(p.Object, &v),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(p.Object, corev1.SchemeGroupVersion.WithKind("Pod"))},
		}}
		claim.Spec.StorageClassName = cmp.Or(claim.Spec.StorageClassName, ptr.To(defaultStorageClass))
		c.store(claim)
	}
}

func (c *Cluster) volumeClaims(p *pod) (claims []*corev1.PersistentVolumeClaim) {
	for _, v := range p.Object.Spec.Volumes {
		var name string
		if v.PersistentVolumeClaim != nil {
			name = v.PersistentVolumeClaim.ClaimName
		} else if v.Ephemeral != nil {
			name = ephemeral.VolumeClaimName(p.Object, &v)
		}
		if claim := find[corev1.PersistentVolumeClaim](c, p.Object.Namespace, name); claim != nil {
			claims = append(claims, claim)
		}
	}
	return claims
}

func volumeName(claim *corev1.PersistentVolumeClaim) string {
	return cmp.Or(claim.Spec.VolumeName, "pvc-"+string(claim.UID))
}

func (c *Cluster) provision(claim *corev1.PersistentVolumeClaim, zoneLabel, zone string) {
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: volumeName(claim)}, Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound}}
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: kubelet.EBSDriver, VolumeHandle: volume.Name}
	volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name}
	volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: cmp.Or(zoneLabel, kubelet.EBSZoneLabel), Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}},
	}}}}
	c.store(volume)
	bound := claim.DeepCopy()
	bound.Spec.VolumeName, bound.Status.Phase = volume.Name, corev1.ClaimBound
	c.store(bound)
}

// provide makes, attaches and allocates what a pod claims on its node.
func (c *Cluster) provide(p *pod, n *node) {
	for _, claim := range c.volumeClaims(p) {
		if claim.Spec.VolumeName == "" {
			c.provision(claim, ptr.Deref(p.workload.Volume, Volume{}).ZoneLabel, n.object.Labels[corev1.LabelTopologyZone])
		}
	}
	c.followAttachments(n)
	if p.workload.Devices == 0 {
		return
	}
	claim := deviceClaim(p)
	claim.Status.Allocation = &resourcev1.AllocationResult{NodeSelector: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{n.object.Name}}},
	}}}}
	for i, holder := range n.devices {
		if results := &claim.Status.Allocation.Devices.Results; holder == nil && len(*results) < p.workload.Devices {
			n.devices[i] = p
			*results = append(*results, resourcev1.DeviceRequestAllocationResult{Request: "devices", Driver: deviceDriver, Pool: n.object.Name, Device: deviceName(i)})
		}
	}
	c.store(claim)
}

// release frees what a pod that has gone had to itself.
func (c *Cluster) release(p *pod) {
	claims := c.volumeClaims(p)
	for _, claim := range claims {
		if metav1.IsControlledBy(claim, p.Object) {
			c.remove(claim)
			c.remove(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: volumeName(claim)}})
		}
	}
	c.remove(deviceClaim(p))
	if n := p.node; n != nil {
		for i, holder := range n.devices {
			if holder == p {
				n.devices[i] = nil
			}
		}
		if len(claims) > 0 {
			c.after(c.config.Timing.Detach.Or(6*time.Second), func() { c.followAttachments(n) })
		}
	}
}

// followAttachments lists the volumes of a node's pods in its status.
func (c *Cluster) followAttachments(n *node) {
	var attached []corev1.AttachedVolume
	for _, p := range n.pods {
		for _, claim := range c.volumeClaims(p) {
			if v := (corev1.AttachedVolume{Name: corev1.UniqueVolumeName(volumeName(claim))}); !slices.Contains(attached, v) {
				attached = append(attached, v)
			}
		}
	}
	if c.has(n) && !slices.Equal(attached, n.object.Status.VolumesAttached) {
		c.editNode(n, func(o *corev1.Node) { o.Status.VolumesAttached = attached })
	}
}

func deviceName(i int) string { return "gpu-" + strconv.Itoa(i) }

func deviceClaim(p *pod) *resourcev1.ResourceClaim {
	claim := &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Namespace: p.Object.Namespace, Name: p.Object.Name + "-devices"}}
	claim.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "devices", Exactly: &resourcev1.ExactDeviceRequest{
		DeviceClassName: deviceDriver, AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: int64(p.workload.Devices),
	}}}
	return claim
}

func deviceSlice(n *node) *resourcev1.ResourceSlice {
	slice := &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: n.object.Name}, Spec: resourcev1.ResourceSliceSpec{
		Driver: deviceDriver, NodeName: ptr.To(n.object.Name), Pool: resourcev1.ResourcePool{Name: n.object.Name, Generation: 1, ResourceSliceCount: 1},
	}}
	for i := range n.devices {
		slice.Spec.Devices = append(slice.Spec.Devices, resourcev1.Device{Name: deviceName(i)})
	}
	return slice
}

func (c *Cluster) publishDevices(n *node, count int) {
	if count > 0 {
		n.devices = make([]*pod, count)
		c.store(deviceSlice(n))
		c.stir()
	}
}
