package shape

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// LabelZoneID holds a zone's ID, which is the same in every account.
const LabelZoneID = "topology.k8s.aws/zone-id"

const (
	labelCapacityType = "eks.amazonaws.com/capacityType"
	labelEBSZone      = "topology.ebs.csi.aws.com/zone"
	// ownZone stands in a learned label for the node's zone. No real label value has a dollar sign.
	ownZone = "$zone"
)

// MarketOf is how a node of the group was bought. In a group that mixes markets only its labels tell.
func MarketOf(g *model.GroupFacts, n *model.Node) model.Market {
	if g.Market != model.MixedMarket {
		return g.Market
	}
	for _, key := range []string{labelCapacityType, "node-lifecycle", "node.kubernetes.io/lifecycle", "lifecycle"} {
		if marketNamed(n.Labels[key]) == model.Spot {
			return model.Spot
		}
	}
	return model.OnDemand
}

func marketNamed(value string) model.Market {
	switch strings.ToLower(value) {
	case "spot", "ec2spot":
		return model.Spot
	case "on-demand", "on_demand", "ondemand":
		return model.OnDemand
	}
	return ""
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// derivedLabel is true of the labels that follow from a node's name, place or type, or from its removal.
func derivedLabel(key string) bool {
	switch key {
	case corev1.LabelHostname, corev1.LabelInstanceTypeStable, corev1.LabelInstanceType, corev1.LabelTopologyZone,
		corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion,
		corev1.LabelNodeExcludeBalancers, labelEBSZone, "alpha.eksctl.io/instance-id", "vpc.amazonaws.com/has-trunk-attached":
		return true
	}
	return strings.HasPrefix(key, "topology.k8s.aws/")
}

// hardwareLabel is true of the labels that describe the machine, and so do not carry over to another instance type.
func hardwareLabel(key string) bool {
	return hasAnyPrefix(key, "feature.node.kubernetes.io/", "nvidia.com/", "amd.com/", "aws.amazon.com/",
		"k8s.amazonaws.com/accelerator", corev1.LabelArchStable, "beta.kubernetes.io/arch")
}

// machineMadeLabel is true of the labels that people do not set by hand.
func machineMadeLabel(key string) bool {
	return hardwareLabel(key) || hasAnyPrefix(key, "eks.amazonaws.com/", "alpha.eksctl.io/", "kops.k8s.io/", "bottlerocket.aws/",
		"k8s.io/cloud-provider-aws", corev1.LabelOSStable, "beta.kubernetes.io/os", corev1.LabelWindowsBuild)
}

func sameTaint(a, b corev1.Taint) bool { return a.Key == b.Key && a.Effect == b.Effect }

func hasTaint(taints []corev1.Taint, t corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(o corev1.Taint) bool { return sameTaint(o, t) })
}

// withTaint adds a taint in place of any with the same key and effect. It may edit the slice.
func withTaint(taints []corev1.Taint, t corev1.Taint) []corev1.Taint {
	t.TimeAdded = nil
	return append(slices.DeleteFunc(taints, func(o corev1.Taint) bool { return sameTaint(o, t) }), t)
}

// statusTaint is true of the taints that report a node's passing state, and that a new node will not have.
func (g *Group) statusTaint(key string) bool {
	switch key {
	case model.TaintToBeDeleted, model.TaintDeletionCandidate, corev1.TaintNodeUnreachable, corev1.TaintNodeUnschedulable,
		corev1.TaintNodeMemoryPressure, corev1.TaintNodeDiskPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeOutOfService,
		"node.cloudprovider.kubernetes.io/shutdown", "NodeWithImpairedVolumes":
		return true
	}
	return hasAnyPrefix(key, "status-taint.cluster-autoscaler.kubernetes.io/", "aws-node-termination-handler/") ||
		slices.Contains(g.settings.ScaleUp.StatusTaints, key)
}

// markedStartupTaint is true of the taints that Kubernetes or the user has called start-up taints.
func (g *Group) markedStartupTaint(key string) bool {
	return key == corev1.TaintNodeNotReady || key == corev1.TaintNodeNetworkUnavailable ||
		hasAnyPrefix(key, "startup-taint.cluster-autoscaler.kubernetes.io/", "ignore-taint.cluster-autoscaler.kubernetes.io/") ||
		hasAnyPrefix(key, g.settings.ScaleUp.StartupTaintPrefixes...) || slices.Contains(g.settings.ScaleUp.StartupTaints, key)
}

// namedLikeStartupTaint is true of keys such as node.cilium.io/agent-not-ready.
func namedLikeStartupTaint(key string) bool {
	name := strings.ToLower(path.Base(key))
	return strings.HasSuffix(name, "not-ready") || strings.HasSuffix(name, "notready") ||
		name == "uninitialized" || name == "initializing" || name == "startup" ||
		hasAnyPrefix(key, "readiness.k8s.io/", "startup-taint")
}

// passingTaint is true of every taint that davit knows by its key alone to be no part of a node's shape.
func (g *Group) passingTaint(key string) bool {
	return g.statusTaint(key) || g.markedStartupTaint(key) || namedLikeStartupTaint(key)
}
