package convert

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	annotationScaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	annotationDelayDeletion     = "delay-deletion.cluster-autoscaler.kubernetes.io/"
	labelComputeType            = "eks.amazonaws.com/compute-type"
	labelKarpenterPool          = "karpenter.sh/nodepool"
	labelKarpenterProvisioner   = "karpenter.sh/provisioner-name"
)

var ec2ProviderID = regexp.MustCompile(`^aws://[^/]*/(?:([^/]*)/)?(i-[0-9a-zA-Z]+)$`)

// Node converts the Kubernetes side of a node, without its pods. The CSINode may be nil.
func Node(node *corev1.Node, csi *storagev1.CSINode, resourceSlices []*resourcev1.ResourceSlice) *model.Node {
	labels := node.Labels
	n := &model.Node{
		Name: model.NodeName(node.Name), Labels: maps.Clone(labels), Taints: slices.Clone(node.Spec.Taints),
		Unschedulable: node.Spec.Unschedulable, Created: node.CreationTimestamp.Time,
		Capacity: model.ResourcesOf(node.Status.Capacity), Allocatable: model.ResourcesOf(node.Status.Allocatable),
		DeclaredFeatures: slices.Clone(node.Status.DeclaredFeatures), AttachedVolumes: len(node.Status.VolumesAttached),
		Zone: model.Zone(cmp.Or(labels[corev1.LabelTopologyZone], labels[corev1.LabelFailureDomainBetaZone])),
		Type: model.InstanceType(cmp.Or(labels[corev1.LabelInstanceTypeStable], labels[corev1.LabelInstanceType])),

		ScaleDownDisabled: says(node.Annotations[annotationScaleDownDisabled], "true") || says(node.Annotations[annotationDoNotDisrupt], "true"),
		RetireRequested:   says(node.Annotations[model.AnnotationRetire], "true"),
	}
	if match := ec2ProviderID.FindStringSubmatch(node.Spec.ProviderID); match != nil {
		n.Instance, n.Zone = model.InstanceID(match[2]), cmp.Or(n.Zone, model.Zone(match[1]))
	}
	n.Kind = kindOf(node, n.Instance)
	for key := range node.Annotations {
		n.DelayDeletion = n.DelayDeletion || strings.HasPrefix(key, annotationDelayDeletion)
	}
	readReadiness(n, node)
	readDrain(n, node)
	readDrivers(n, csi)
	if len(resourceSlices) > 0 {
		n.Devices = &model.NodeDevices{Slices: specsOf(resourceSlices)}
	}
	return n
}

func kindOf(node *corev1.Node, instance model.InstanceID) model.NodeKind {
	computeType, id := node.Labels[labelComputeType], node.Spec.ProviderID
	switch {
	case computeType == "fargate" || strings.Contains(id, "/fargate-"):
		return model.KindFargate
	case computeType == "hybrid" || strings.HasPrefix(id, "eks-hybrid:"):
		return model.KindHybrid
	case computeType == "auto":
		return model.KindAutoMode
	case node.Labels[labelKarpenterPool] != "" || node.Labels[labelKarpenterProvisioner] != "":
		return model.KindKarpenter
	case instance != "":
		return model.KindEC2
	}
	return model.KindOther
}

func readReadiness(n *model.Node, node *corev1.Node) {
	troubled := n.HasTaint(corev1.TaintNodeNotReady) || n.HasTaint(corev1.TaintNodeDiskPressure) || n.HasTaint(corev1.TaintNodeNetworkUnavailable)
	for _, c := range node.Status.Conditions {
		switch c.Type {
		case corev1.NodeReady:
			n.Ready, n.ReadyChanged = c.Status == corev1.ConditionTrue, c.LastTransitionTime.Time
		case corev1.NodeDiskPressure, corev1.NodeNetworkUnavailable:
			troubled = troubled || c.Status == corev1.ConditionTrue
		}
	}
	n.Ready = n.Ready && !troubled
}

// readDrain leaves a node alone if its drain was written by a newer davit: that may mean anything. An annotation that
// is no drain at all counts for nothing, so that the taint beside it is cleared like any other stray one.
func readDrain(n *model.Node, node *corev1.Node) {
	text, ok := node.Annotations[model.AnnotationDrain]
	if !ok {
		return
	}
	drain := &model.Drain{}
	err := json.Unmarshal([]byte(text), drain)
	switch {
	case drain.Version > model.DrainVersion:
		n.ScaleDownDisabled = true
	case err == nil && drain.Version > 0:
		n.Drain = drain
	}
}

func readDrivers(n *model.Node, csi *storagev1.CSINode) {
	if csi == nil {
		return
	}
	for _, d := range csi.Spec.Drivers {
		n.CSIDrivers = append(n.CSIDrivers, d.Name)
		if d.Allocatable != nil && d.Allocatable.Count != nil {
			if n.AttachLimits == nil {
				n.AttachLimits = map[string]int{}
			}
			n.AttachLimits[d.Name] = int(*d.Allocatable.Count)
		}
	}
	slices.Sort(n.CSIDrivers)
}

func specsOf(resourceSlices []*resourcev1.ResourceSlice) []resourcev1.ResourceSliceSpec {
	var specs []resourcev1.ResourceSliceSpec
	for _, slice := range slices.SortedFunc(slices.Values(resourceSlices), func(a, b *resourcev1.ResourceSlice) int {
		return cmp.Or(cmp.Compare(a.Spec.Driver, b.Spec.Driver), cmp.Compare(a.Spec.Pool.Name, b.Spec.Pool.Name), cmp.Compare(a.Name, b.Name))
	}) {
		specs = append(specs, slice.Spec)
	}
	return specs
}
