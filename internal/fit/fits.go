package fit

import (
	"slices"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Fits reports whether one more pod of the kind may run on the node.
func (c *Cluster) Fits(k *Kind, n *Node) bool {
	return n.free.covers(k.Requests) && n.Open() && k.Class.Stuck == "" && c.passesAll(k.checks, n) &&
		(k.rules == noRules || (c.antiAffinityAllows(k, n, nil) && c.spreadAllows(k, n, nil) && c.affinityAllows(k, n, nil))) &&
		(len(k.view.sets) == 0 || c.othersAllow(k, n, nil)) &&
		(!k.HostPorts || portHolder(k.Class, n.pods) == nil) &&
		(len(k.sharedVolumes) == 0 || c.sharedVolumesAllow(k, n, nil)) &&
		(!k.claimsDevices || c.devicesAllow(k, n, nil))
}

// HowMany is the number of pods of the kind, up to limit, that the node takes one after another.
func (c *Cluster) HowMany(k *Kind, n *Node, limit int) int {
	if limit <= 0 || !c.Fits(k, n) {
		return 0
	}
	limit = min(limit, n.free.Holds(k.Requests))
	if k.HostPorts {
		return 1
	}
	hindersItself := k.claimsDevices || len(k.sharedVolumes) > 0 ||
		slices.ContainsFunc(k.Rules, func(r Rule) bool { return r.Self && r.Type != Affinity })
	if limit == 1 || !hindersItself {
		return limit
	}
	defer c.Undo(c.Mark())
	count := 1
	for ; count < limit; count++ {
		if c.Place(k.Pod, n); !c.Fits(k, n) {
			break
		}
	}
	return count
}

// portHolder is the first of the pods that has a host port which the class needs; nil if there is none.
func portHolder(class *model.PodClass, pods []*model.Pod) *model.Pod {
	for _, pod := range pods {
		if clashingPort(class, pod.Class) != nil {
			return pod
		}
	}
	return nil
}

func clashingPort(a, b *model.PodClass) *model.HostPort {
	for i, p := range a.HostPorts {
		for _, q := range b.HostPorts {
			if p.Port == q.Port && p.Protocol == q.Protocol && (p.IP == q.IP || p.IP == "" || q.IP == "") {
				return &a.HostPorts[i]
			}
		}
	}
	return nil
}
