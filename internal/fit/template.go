package fit

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Admits reports whether the template's labels, taints and features suit the kind, whatever runs there.
func (c *Cluster) Admits(k *Kind, template *model.Node) bool {
	n := c.blank(template)
	for _, r := range k.Rules {
		if _, labelled := n.label(r.TopologyKey); !labelled && r.Type != AntiAffinity {
			return false
		}
	}
	return k.Class.Stuck == "" && c.passesAll(k.checks, n) && c.hasDevicesFor(k, n)
}

// admissionOf numbers a kind by everything that Admits reads of it.
func (c *Cluster) admissionOf(k *Kind) int {
	text := strconv.AppendBool(make([]byte, 0, 64), k.Class.Stuck == "")
	for _, ch := range k.checks {
		text = append(strconv.AppendInt(text, int64(ch.id), 10), ' ')
	}
	for _, r := range k.Rules {
		if r.Type != AntiAffinity && r.TopologyKey != corev1.LabelHostname {
			text = appendText(text, r.TopologyKey)
		}
	}
	if k.claimsDevices {
		text = strconv.AppendInt(append(text, 'k'), int64(k.Index), 10)
	}
	admission, known := c.admissions[string(text)]
	if !known {
		admission = len(c.admissions)
		c.admissions[string(text)] = admission
	}
	return admission
}

// Room is what a new node from the template has left after its DaemonSet pods. The caller must not change it.
func (c *Cluster) Room(template *model.Node) Vector { return c.blank(template).free }

// blank is a new node from the template, outside the cluster. It is made once for each template.
func (c *Cluster) blank(template *model.Node) *Node {
	if n := c.blanks[template]; n != nil {
		return n
	}
	n := &Node{Model: template, Name: addedName(-1), Index: -1, Added: true, removed: true, free: make(Vector, len(c.dimensions))}
	c.blanks[template] = n
	c.fillAllocatable(n)
	seat := func(pods []*model.Pod) {
		for _, pod := range pods {
			c.count(pod, n, 1)
			n.pods = append(n.pods, pod)
		}
	}
	seat(template.Pods)
	seat(c.missingDaemons(n))
	return n
}

// missingDaemons is the DaemonSet pods that have yet to come to a node. One that finds no room there stays pending, and
// so is left out.
func (c *Cluster) missingDaemons(n *Node) []*model.Pod {
	var missing []*model.Pod
	var taken model.Resources
	for _, pod := range n.pods {
		if pod.Role == model.RoleDaemon || pod.Role == model.RoleMirror {
			taken = taken.Add(pod.Class.Requests)
		}
	}
	for _, daemon := range c.daemons {
		present := daemon.Owner != "" && slices.ContainsFunc(n.pods, func(p *model.Pod) bool { return p.Owner == daemon.Owner })
		k := c.KindOf(daemon)
		if present || !c.passes(k.affinity, n) || !c.passes(k.taints, n) ||
			!n.Model.Allocatable.Sub(taken).Covers(daemon.Class.Requests) || portHolder(daemon.Class, missing) != nil {
			continue
		}
		missing, taken = append(missing, daemon), taken.Add(daemon.Class.Requests)
	}
	return missing
}

// asAdmitted gives a DaemonSet's pod the requests of a running one where those are larger: webhooks, LimitRanges and
// runtime classes add to what the template says.
func asAdmitted(template, running *model.Pod) *model.Pod {
	if running == nil || template.Owner == "" || template.Class.Requests.Covers(running.Class.Requests) {
		return template
	}
	pod, class := *template, *template.Class
	class.Requests = class.Requests.Max(running.Class.Requests)
	class.Key += "+admitted"
	pod.Class = &class
	return &pod
}
