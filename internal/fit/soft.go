package fit

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/davit-autoscaler/davit/internal/model"
)

// fullScore is what meeting every preferred node term earns, and what a skew of maxSkew costs.
const fullScore = 100

// unlabelledPenalty puts a node that lacks a soft spread's label behind every node that has it.
const unlabelledPenalty = 1 << 30

// nodePreference is a class's preferred node affinity.
type nodePreference struct {
	terms  *nodeaffinity.PreferredSchedulingTerms
	weight int64
}

func nodePreferenceOf(class *model.PodClass) *nodePreference {
	if class.Affinity == nil || class.Affinity.NodeAffinity == nil {
		return nil
	}
	preferred := class.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	p := &nodePreference{}
	for _, t := range preferred {
		p.weight += int64(t.Weight)
	}
	var err error
	if p.terms, err = nodeaffinity.NewPreferredSchedulingTerms(preferred); err != nil || p.weight <= 0 {
		return nil
	}
	return p
}

// Score rates a node by the kind's soft spread and preferred affinities; higher is better.
func (c *Cluster) Score(k *Kind, n *Node) int {
	score := 0
	if p := k.preference; p != nil {
		score = int(p.terms.Score(n.object()) * fullScore / p.weight)
	}
	for i := range k.rules.soft {
		r := &k.rules.soft[i]
		here := c.tallyFor(r).at(n)
		switch {
		case r.kind == Affinity:
			score += r.weight * min(here, 1)
		case r.kind == AntiAffinity:
			score -= r.weight * here
		case r.topology.domainOf(n) == noDomain:
			score -= unlabelledPenalty
		default:
			score -= here * fullScore / max(int(r.constraint.MaxSkew), 1)
		}
	}
	return score
}

// Folds reports whether moving a pod of the kind would leave a softly spread service all in one node or zone. Ask once
// the pod is off its old node, and before it is on the new one. A service that began in one is not folded by a move.
func (c *Cluster) Folds(k *Kind, from, to *Node) bool {
	for i := range k.rules.soft {
		r := &k.rules.soft[i]
		overNodesOrZones := r.topology.key == corev1.LabelHostname || isZoneKey(r.topology.key)
		if r.kind == Affinity || !overNodesOrZones || !k.view.has(r.set.id) {
			continue
		}
		t := c.tallyFor(r)
		if t.wasSpread && t.total > 0 && t.at(to) == t.total && r.topology.domainOf(from) != r.topology.domainOf(to) {
			return true
		}
	}
	return false
}
