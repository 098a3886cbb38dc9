package fit

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Emptiest is what the spread rule k.Rules[rule] measures skew against, and the number of domains that it counts. That
// is the pods in the emptiest domain, or 0 while there are fewer domains than minDomains.
func (c *Cluster) Emptiest(k *Kind, rule int) (pods, domains int) {
	r := &k.rules.spread[rule]
	t := c.spreadTally(k, r)
	if domains = len(t.scope.nodes); domains < r.minDomains() {
		return 0, domains
	}
	return t.least(), domains
}

func (r *podRule) minDomains() int { return int(ptr.Deref(r.constraint.MinDomains, 1)) }

// Each function below stops at the first objection if why is nil, and otherwise adds them all to it.

func (c *Cluster) spreadAllows(k *Kind, n *Node, why *reasons) bool {
	ok := true
	for i := range k.rules.spread {
		r := &k.rules.spread[i]
		least, domains := c.Emptiest(k, i)
		here := r.tally.at(n)
		if k.Rules[i].Self {
			here++
		}
		labelled := r.topology.domainOf(n) != noDomain
		if labelled && here-least <= int(r.constraint.MaxSkew) {
			continue
		}
		if why == nil {
			return false
		}
		ok = false
		switch {
		case !labelled:
			why.add(CodeSpread, "spreads over the label %s, which %s lacks", r.topology.key, n.title())
		case domains < r.minDomains():
			why.add(CodeSpread, "%s would have %d %s, above maxSkew %d while only %d of minDomains %d exist",
				describeDomain(r.topology, n), here, r.set, r.constraint.MaxSkew, domains, r.minDomains())
		default:
			why.add(CodeSpread, "%s would have %d %s against %d elsewhere, above maxSkew %d",
				describeDomain(r.topology, n), here, r.set, least, r.constraint.MaxSkew)
		}
	}
	return ok
}

func (c *Cluster) affinityAllows(k *Kind, n *Node, why *reasons) bool {
	rules := k.rules.affinity
	if len(rules) == 0 {
		return true
	}
	// The first pod of a set that is affine to itself may go anywhere.
	first := k.view.has(rules[0].set.id)
	for i := range rules {
		first = first && c.tallyFor(&rules[i]).total == 0
	}
	ok := true
	for i := range rules {
		r := &rules[i]
		labelled := r.topology.domainOf(n) != noDomain
		if labelled && (first || c.tallyFor(r).at(n) > 0) {
			continue
		}
		if why == nil {
			return false
		}
		if ok = false; labelled {
			why.add(CodeAffinity, "must be near %s, and %s has none", r.set, describeDomain(r.topology, n))
		} else {
			why.add(CodeAffinity, "has affinity over the label %s, which %s lacks", r.topology.key, n.title())
		}
	}
	return ok
}

func (c *Cluster) antiAffinityAllows(k *Kind, n *Node, why *reasons) bool {
	ok := true
	for i := range k.rules.antiAffinity {
		r := &k.rules.antiAffinity[i]
		if here := c.tallyFor(r).at(n); here > 0 {
			if why == nil {
				return false
			}
			ok = false
			why.add(CodeAntiAffinity, "must keep away from %s, and %s has %d", r.set, describeDomain(r.topology, n), here)
		}
	}
	return ok
}

// othersAllow applies the anti-affinity of the pods that are there already.
func (c *Cluster) othersAllow(k *Kind, n *Node, why *reasons) bool {
	ok := true
	for _, set := range k.view.sets {
		for _, a := range set.aversions {
			if c.tallyOf(&a.holders, a.topology, nil).at(n) > 0 {
				if why == nil {
					return false
				}
				ok = false
				why.add(CodeAntiAffinity, "%s has a pod whose anti-affinity keeps out %s", describeDomain(a.topology, n), set)
			}
		}
	}
	return ok
}

func describeDomain(t *topology, n *Node) string {
	value, _ := n.label(t.key)
	switch {
	case t.key == corev1.LabelHostname:
		return n.title()
	case isZoneKey(t.key):
		return value
	}
	return fmt.Sprintf("%s=%s", t.key, value)
}
