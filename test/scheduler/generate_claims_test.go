package scheduler

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

func meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(namespace + "/" + name), ResourceVersion: "1"}
}

func nodesWith(key string, values ...string) *corev1.VolumeNodeAffinity {
	return &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}},
	}}}}
}

func (g *generator) storage() {
	class := func(name, provisioner string, mode storagev1.VolumeBindingMode, topologies ...corev1.TopologySelectorTerm) {
		g.objects = append(g.objects, &storagev1.StorageClass{ObjectMeta: meta("", name), Provisioner: provisioner, VolumeBindingMode: &mode, AllowedTopologies: topologies})
	}
	class("anywhere", pick(g, ebsDriver, "kubernetes.io/aws-ebs"), storagev1.VolumeBindingWaitForFirstConsumer)
	class("zonal", ebsDriver, storagev1.VolumeBindingWaitForFirstConsumer,
		corev1.TopologySelectorTerm{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: ebsZoneKey, Values: some(g, zones...)}}})
	class("immediate", ebsDriver, storagev1.VolumeBindingImmediate)
	class("local", storagehelpers.NotSupportedProvisioner, storagev1.VolumeBindingWaitForFirstConsumer)
	g.objects = append(g.objects, &storagev1.CSIDriver{ObjectMeta: meta("", ebsDriver), Spec: storagev1.CSIDriverSpec{PreventPodSchedulingIfMissing: ptr.To(g.chance(30))}})
	for range g.IntN(9) {
		g.objects = append(g.objects, &corev1.PersistentVolume{
			ObjectMeta: meta("", g.name("local")), Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeAvailable},
			Spec: corev1.PersistentVolumeSpec{
				StorageClassName: "local", NodeAffinity: nodesWith(hostKey, g.nodeName()), AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Capacity: corev1.ResourceList{corev1.ResourceStorage: g.quantity("1Gi", "20Gi")},
			},
		})
	}
	for _, namespace := range namespaces {
		g.volumeClaim(namespace, "shared0", true)
		g.volumeClaim(namespace, "shared1", g.chance(70))
	}
}

func (g *generator) volumeClaim(namespace, name string, bound bool) *corev1.PersistentVolumeClaim {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: meta(namespace, name), Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: ptr.To(pick(g, "anywhere", "zonal")),
		AccessModes:      []corev1.PersistentVolumeAccessMode{pick(g, corev1.ReadWriteOnce, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)},
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("10Gi")}},
	}}
	g.objects = append(g.objects, claim)
	if !bound {
		return claim
	}
	volume := &corev1.PersistentVolume{ObjectMeta: meta("", g.name("volume"))}
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: ebsDriver, VolumeHandle: volume.Name}
	switch g.IntN(8) {
	case 0:
		volume.Spec.CSI.Driver = efsDriver
	case 1:
		volume.Labels = map[string]string{pick(g, zoneKey, corev1.LabelFailureDomainBetaZone): pick(g, "a", "b__c")}
	case 2:
		volume.Spec.CSI, volume.Spec.NodeAffinity = nil, nodesWith(zoneKey, pick(g, zones...))
		volume.Spec.AWSElasticBlockStore = &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: "aws://a/vol-" + strconv.Itoa(100+g.serial)}
	case 3:
		volume.Spec.CSI, volume.Spec.NodeAffinity = nil, nodesWith(hostKey, g.nodeName())
		volume.Spec.Local = &corev1.LocalVolumeSource{Path: "/mnt"}
	default:
		volume.Spec.NodeAffinity = nodesWith(ebsZoneKey, pick(g, zones...))
	}
	claim.Spec.VolumeName, claim.Status.Phase = volume.Name, corev1.ClaimBound
	claim.Annotations = map[string]string{storagehelpers.AnnBindCompleted: "yes"}
	if g.chance(97) {
		g.objects = append(g.objects, volume)
	}
	return claim
}

func (g *generator) volumes(spec *corev1.PodSpec, namespace, pod string) {
	for i := range 2 {
		if !g.has(themeVolumes, 50) {
			continue
		}
		volume := corev1.Volume{Name: "data" + strconv.Itoa(i)}
		own := "for-" + pod + "-" + volume.Name
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: own}
		volume.PersistentVolumeClaim = source
		switch roll := g.IntN(20); {
		case roll < 6:
			source.ClaimName = pick(g, "shared0", "shared1")
		case roll < 9:
			claim := g.volumeClaim(namespace, pod+"-"+volume.Name, g.chance(50))
			claim.OwnerReferences = ownedBy(pod)
			if made, ok := g.objects[len(g.objects)-1].(*corev1.PersistentVolume); ok {
				// It was provisioned by its class's driver.
				made.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: ebsDriver, VolumeHandle: made.Name}}
			}
			volume.VolumeSource = corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: claim.Spec}}}
		case roll < 11:
			volume.VolumeSource = corev1.VolumeSource{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: pick(g, "vol-1", "vol-2")}}
		case roll < 14 && i == 0:
			g.volumeClaim(namespace, own, false).Spec.StorageClassName = ptr.To(pick(g, "local", "local", "local", "local", "immediate", "unknown"))
		case roll == 14:
			g.troubledClaim(namespace, own)
		default:
			g.volumeClaim(namespace, own, g.chance(60))
		}
		spec.Volumes = append(spec.Volumes, volume)
	}
}

func (g *generator) troubledClaim(namespace, name string) {
	switch g.IntN(4) {
	case 0:
		g.volumeClaim(namespace, name, true).DeletionTimestamp = ptr.To(metav1.Unix(1, 0))
	case 1:
		g.volumeClaim(namespace, name, true).Status.Phase = corev1.ClaimLost
	case 2:
		g.volumeClaim(namespace, name, false).Annotations = map[string]string{storagehelpers.AnnSelectedNode: g.nodeName()}
	default: // It does not exist.
	}
}

const (
	gpuDriver    = "gpu.example.com"
	fabricDriver = "fabric.example.com"
)

func celSelector(expression string) []resourcev1.DeviceSelector {
	return []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: expression}}}
}

func (g *generator) deviceClasses() {
	gpus := &resourcev1.DeviceClass{ObjectMeta: meta("", "gpu"), Spec: resourcev1.DeviceClassSpec{Selectors: celSelector(`device.driver == "` + gpuDriver + `"`)}}
	if g.chance(50) {
		gpus.Spec.ExtendedResourceName = ptr.To(gpu)
	}
	fabric := &resourcev1.DeviceClass{ObjectMeta: meta("", "fabric"), Spec: resourcev1.DeviceClassSpec{Selectors: celSelector(`device.driver == "` + fabricDriver + `"`)}}
	g.objects = append(g.objects, gpus, fabric)
	if g.chance(50) {
		slice := g.slice(fabricDriver, "fabric", 1)
		if slice.Spec.AllNodes = ptr.To(true); g.chance(50) {
			slice.Spec.AllNodes, slice.Spec.NodeSelector = nil, nodesWith(zoneKey, pick(g, zones...)).Required
		}
		g.objects = append(g.objects, slice)
	}
	for _, namespace := range namespaces {
		g.deviceClaim(namespace, "shared")
	}
}

func (g *generator) slice(driver, name string, ofSlices int) *resourcev1.ResourceSlice {
	slice := &resourcev1.ResourceSlice{ObjectMeta: meta("", name), Spec: resourcev1.ResourceSliceSpec{
		Driver: driver, Pool: resourcev1.ResourcePool{Name: "pool", Generation: 1, ResourceSliceCount: int64(ofSlices)},
	}}
	for i := range 1 + g.IntN(3) {
		device := resourcev1.Device{
			Name:       name + "-" + strconv.Itoa(i),
			Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{"model": {StringValue: ptr.To(pick(g, "small", "large"))}},
		}
		if g.chance(10) {
			device.Taints = []resourcev1.DeviceTaint{{Key: "worn", Effect: resourcev1.DeviceTaintEffectNoSchedule}}
		}
		if g.chance(15) {
			device.AllowMultipleAllocations = ptr.To(true)
			device.Capacity = map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": {Value: resource.MustParse("8Gi")}}
		}
		slice.Spec.Devices = append(slice.Spec.Devices, device)
	}
	return slice
}

func (g *generator) localDevices() (slices []*resourcev1.ResourceSlice) {
	if g.has(themeDevices, 70) {
		count := 1 + g.IntN(2)
		for i := range count {
			slices = append(slices, g.slice(gpuDriver, "gpus"+strconv.Itoa(i), count))
		}
	}
	return slices
}

func (g *generator) deviceClaim(namespace, name string) *resourcev1.ResourceClaim {
	exact := &resourcev1.ExactDeviceRequest{
		DeviceClassName: pick(g, "gpu", "gpu", "gpu", "gpu", "gpu", "fabric", "unknown"),
		AllocationMode:  resourcev1.DeviceAllocationModeExactCount, Count: pick[int64](g, 1, 1, 2),
	}
	claim := &resourcev1.ResourceClaim{ObjectMeta: meta(namespace, name)}
	claim.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "first", Exactly: exact}}
	switch g.IntN(10) {
	case 0, 1:
		exact.Selectors = celSelector(`device.attributes[device.driver].model == "large"`)
	case 2:
		exact.AllocationMode, exact.Count = resourcev1.DeviceAllocationModeAll, 0
	case 3:
		claim.Spec.Devices.Constraints = []resourcev1.DeviceConstraint{{MatchAttribute: ptr.To[resourcev1.FullyQualifiedName](gpuDriver + "/model")}}
	case 4:
		exact.Capacity = &resourcev1.CapacityRequirements{Requests: map[resourcev1.QualifiedName]resource.Quantity{"memory": g.quantity("3Gi", "5Gi")}}
	case 5:
		claim.Spec.Devices.Requests[0] = resourcev1.DeviceRequest{Name: "first", FirstAvailable: []resourcev1.DeviceSubRequest{
			{Name: "many", DeviceClassName: "gpu", AllocationMode: exact.AllocationMode, Count: 3},
			{Name: "remote", DeviceClassName: "fabric", AllocationMode: exact.AllocationMode, Count: 1},
		}}
	}
	g.objects = append(g.objects, claim)
	return claim
}

func (g *generator) deviceClaims(spec *corev1.PodSpec, namespace, pod string) {
	if g.has(themeDevices, 45) {
		g.deviceClaim(namespace, pod+"-own").OwnerReferences = ownedBy(pod)
		spec.ResourceClaims = append(spec.ResourceClaims, corev1.PodResourceClaim{Name: "own", ResourceClaimTemplateName: ptr.To("template")})
	}
	if g.has(themeDevices, 20) {
		spec.ResourceClaims = append(spec.ResourceClaims, corev1.PodResourceClaim{Name: "named", ResourceClaimName: ptr.To(pick(g, "shared", "shared", "shared", "missing"))})
	}
	if g.has(themeDevices, 20) {
		spec.Containers[0].Resources.Limits[gpu] = g.quantity("1", "2")
	}
}
