// Package kubelet builds the objects that an instance of the AWS model registers with Kubernetes.
//
// It is the truth that davit's estimates of node shapes are tested against, so it shares no code with them.
package kubelet

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
)

// EBSDriver is the name of the EBS CSI driver, and EBSZoneLabel the label that it puts on nodes.
const (
	EBSDriver    = "ebs.csi.aws.com"
	EBSZoneLabel = "topology.ebs.csi.aws.com/zone"
)

const mib = 1 << 20

// Register returns the Node as it first appears: not Ready, with its start-up taints and without its devices.
func Register(in cloud.Instance, now time.Time) *corev1.Node {
	capacity, allocatable := resources(in)
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: in.DNSName, Labels: labels(in), CreationTimestamp: metav1.NewTime(now)},
		Spec: corev1.NodeSpec{
			ProviderID: "aws:///" + in.Zone + "/" + in.ID,
			Taints:     Taints(slices.Concat(in.Boot.Taints, in.Boot.HiddenTaints, in.Boot.StartupTaints)),
		},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: allocatable,
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: in.IP}},
			NodeInfo:  corev1.NodeSystemInfo{Architecture: in.Type.Arch, OperatingSystem: operatingSystem(in), KubeletVersion: "v1.34.1"},
		},
	}
	SetReady(node, corev1.ConditionFalse, now)
	return node
}

// SetReady sets the Ready condition, and the taint that Kubernetes derives from it.
func SetReady(node *corev1.Node, status corev1.ConditionStatus, now time.Time) {
	node.Status.Conditions = []corev1.NodeCondition{{
		Type: corev1.NodeReady, Status: status, LastHeartbeatTime: metav1.NewTime(now), LastTransitionTime: metav1.NewTime(now),
	}}
	node.Spec.Taints = slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable
	})
	keys := map[corev1.ConditionStatus]string{corev1.ConditionFalse: corev1.TaintNodeNotReady, corev1.ConditionUnknown: corev1.TaintNodeUnreachable}
	if key, ok := keys[status]; ok {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
}

// FinishStartup does what a node's agents do once it is Ready: it lifts the start-up taints and adds the devices.
func FinishStartup(node *corev1.Node, in cloud.Instance) {
	startup := Taints(in.Boot.StartupTaints)
	node.Spec.Taints = slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(t corev1.Taint) bool { return slices.Contains(startup, t) })
	devices := corev1.ResourceList{}
	for name, n := range map[corev1.ResourceName]int{
		"nvidia.com/gpu": in.Type.GPUs, "aws.amazon.com/neuron": in.Type.Neurons, "aws.amazon.com/neuroncore": 2 * in.Type.Neurons,
		"vpc.amazonaws.com/efa": in.Type.EFAs,
	} {
		if n > 0 {
			devices[name] = count(n)
		}
	}
	for name, amount := range in.Boot.Resources {
		devices[corev1.ResourceName(name)] = resource.MustParse(amount)
	}
	maps.Copy(node.Status.Capacity, devices)
	maps.Copy(node.Status.Allocatable, devices)
}

// Started returns the Node once it is Ready and has finished starting.
func Started(in cloud.Instance, now time.Time) *corev1.Node {
	node := Register(in, now)
	SetReady(node, corev1.ConditionTrue, now)
	FinishStartup(node, in)
	return node
}

// CSINode returns what the EBS driver registers for the instance.
func CSINode(in cloud.Instance) *storagev1.CSINode {
	slots := int32(in.Type.AttachmentLimit() - 1)
	if in.Boot.OS == cloud.Bottlerocket {
		slots-- // its data volume
	}
	return &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: in.DNSName}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{
		Name: EBSDriver, NodeID: in.ID, TopologyKeys: []string{EBSZoneLabel, corev1.LabelTopologyZone},
		Allocatable: &storagev1.VolumeNodeResources{Count: &slots},
	}}}}
}

// Taints converts taints written as key=value:Effect.
func Taints(written []string) (taints []corev1.Taint) {
	for _, taint := range written {
		key, value, effect := cloud.SplitTaint(taint)
		taints = append(taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	return taints
}

func operatingSystem(in cloud.Instance) string {
	if in.Boot.OS == cloud.Windows {
		return "windows"
	}
	return "linux"
}

func labels(in cloud.Instance) map[string]string {
	l := map[string]string{
		corev1.LabelHostname: in.DNSName, "topology.k8s.aws/zone-id": in.ZoneID, EBSZoneLabel: in.Zone,
		corev1.LabelArchStable: in.Type.Arch, "beta.kubernetes.io/arch": in.Type.Arch,
		corev1.LabelOSStable: operatingSystem(in), "beta.kubernetes.io/os": operatingSystem(in),
		corev1.LabelInstanceTypeStable: in.Type.Name, corev1.LabelInstanceType: in.Type.Name,
		corev1.LabelTopologyRegion: in.Region, corev1.LabelFailureDomainBetaRegion: in.Region,
		corev1.LabelTopologyZone: in.Zone, corev1.LabelFailureDomainBetaZone: in.Zone,
	}
	if in.Nodegroup != "" {
		l["eks.amazonaws.com/nodegroup"], l["eks.amazonaws.com/nodegroup-image"] = in.Nodegroup, in.ImageID
		l["eks.amazonaws.com/capacityType"] = map[bool]string{true: "SPOT", false: "ON_DEMAND"}[in.Spot]
	}
	maps.Copy(l, in.Boot.Labels)
	maps.Copy(l, in.Boot.HiddenLabels)
	return l
}

func count(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

func resources(in cloud.Instance) (capacity, allocatable corev1.ResourceList) {
	t := in.Type
	pods := cmp.Or(in.Boot.MaxPods, t.ENIPods())
	// Amazon Linux reserves memory for the pods that the interfaces allow, whatever the limit is.
	reservedFor := t.ENIPods()
	if in.Boot.OS == cloud.Bottlerocket {
		reservedFor = pods
	}
	const evictionMiB, fileSystemMiB = 100, 76
	disk := int64(in.Boot.DiskGiB*1024-fileSystemMiB) * mib
	list := func(milliCPU, memoryMiB int, disk int64) corev1.ResourceList {
		l := corev1.ResourceList{
			corev1.ResourceCPU:              *resource.NewMilliQuantity(int64(milliCPU), resource.DecimalSI),
			corev1.ResourceMemory:           *resource.NewQuantity(int64(memoryMiB)*mib, resource.BinarySI),
			corev1.ResourceEphemeralStorage: *resource.NewQuantity(disk, resource.BinarySI),
			corev1.ResourcePods:             count(pods),
		}
		if in.Boot.OS == cloud.Windows {
			l["vpc.amazonaws.com/PrivateIPv4Address"] = count(t.IPsPerENI - 1)
		}
		return l
	}
	return list(1000*t.VCPUs, t.RealMemoryMiB, disk),
		list(1000*t.VCPUs-reservedMilliCPU(t.VCPUs), t.RealMemoryMiB-255-11*reservedFor-evictionMiB, disk-disk/10-1024*mib)
}

// reservedMilliCPU is 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest.
func reservedMilliCPU(cores int) int {
	return 60 + 10*min(cores-1, 1) + 5*min(max(cores-2, 0), 2) + 5*max(cores-4, 0)/2
}
