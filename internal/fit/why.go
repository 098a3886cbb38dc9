package fit

import (
	"github.com/davit-autoscaler/davit/internal/model"
)

// The reasons for which a pod does not fit.
const (
	CodeStuck         model.Code = "PodStuck"
	CodeClosed        model.Code = "NodeClosed"
	CodeUnschedulable model.Code = "NodeUnschedulable"
	CodeTaint         model.Code = "UntoleratedTaint"
	CodeNodeAffinity  model.Code = "NodeAffinity"
	CodeFeature       model.Code = "NodeFeatureMissing"
	CodeVolumeReach   model.Code = "VolumeOutOfReach"
	CodeResources     model.Code = "InsufficientResources"
	CodeAttachLimit   model.Code = "AttachLimit"
	CodeVolumeInUse   model.Code = "VolumeInUse"
	CodeHostPort      model.Code = "HostPortInUse"
	CodeSpread        model.Code = "TopologySpread"
	CodeAffinity      model.Code = "PodAffinity"
	CodeAntiAffinity  model.Code = "PodAntiAffinity"
	CodeDevices       model.Code = "DevicesUnavailable"
)

// reasons collects objections. A nil one drops them.
type reasons []model.Reason

func (r *reasons) add(code model.Code, format string, args ...any) {
	if r != nil {
		*r = append(*r, code.Because(format, args...))
	}
}

// Why gives every reason for which Fits is false, and none if it is true. Each text has the pod as its unsaid subject.
// It is slow.
func (c *Cluster) Why(k *Kind, n *Node) []model.Reason {
	why := &reasons{}
	if k.Class.Stuck != "" {
		why.add(CodeStuck, "%s", k.Class.Stuck)
	}
	if !n.Open() {
		why.add(CodeClosed, "%s takes no more pods", n.title())
	}
	for _, ch := range k.checks {
		ch.test(n, why)
	}
	for i, want := range k.Requests {
		if want > 0 && want > n.free[i] {
			c.explainShortage(i, want, n, why)
		}
	}
	if holder := portHolder(k.Class, n.pods); holder != nil {
		port := clashingPort(k.Class, holder.Class)
		why.add(CodeHostPort, "needs host port %d/%s, which %s has on %s", port.Port, port.Protocol, holder.Ref(), n.title())
	}
	c.sharedVolumesAllow(k, n, why)
	c.spreadAllows(k, n, why)
	c.affinityAllows(k, n, why)
	c.antiAffinityAllows(k, n, why)
	c.othersAllow(k, n, why)
	if k.claimsDevices {
		c.devicesAllow(k, n, why)
	}
	return *why
}

// WhyNew is Why for a new node from the template.
func (c *Cluster) WhyNew(k *Kind, template *model.Node) []model.Reason {
	defer c.Undo(c.Mark())
	return c.Why(k, c.AddNode(template))
}

func (c *Cluster) explainShortage(i int, want int64, n *Node, why *reasons) {
	name, left := c.dimensions[i], max(n.free[i], 0)
	amount := func(a int64) string { return model.FormatAmount(name, a) }
	switch {
	case i == Pods:
		why.add(CodeResources, "%s is at its limit of %d pods", n.title(), n.Model.Allocatable.Pods)
	case i >= firstExtra && c.extras[i-firstExtra].driver:
		driver := c.extras[i-firstExtra].name
		why.add(CodeAttachLimit, "needs to attach %d of %s, %s leaves %d of its %d", want, driver, n.title(), left, n.Model.AttachLimits[driver])
	case n.Model.Allocatable.Get(name) == 0:
		why.add(CodeResources, "needs %s %s, %s has none", amount(want), name, n.title())
	default:
		why.add(CodeResources, "needs %s %s, %s leaves %s", amount(want), name, n.title(), amount(left))
	}
}
