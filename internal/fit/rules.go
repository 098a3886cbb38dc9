package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/model"
)

// RuleType is the way in which a rule ties a pod to others.
type RuleType uint8

// The types of rule.
const (
	Spread RuleType = iota
	Affinity
	AntiAffinity
)

// Rule is a spread constraint or a term of pod affinity or anti-affinity.
type Rule struct {
	Type        RuleType
	TopologyKey string
	Selector    SelectorID
	MaxSkew     int
	// Self is set if the rule selects the kind that has it.
	Self bool
}

type classInNamespace struct {
	class     *model.PodClass
	namespace string
}

// podRules is what a class says about other pods, for its pods in one namespace.
type podRules struct {
	spread, affinity, antiAffinity, soft []podRule
	// aversions matches antiAffinity.
	aversions []*aversion
}

var noRules = &podRules{}

type podRule struct {
	kind     RuleType
	set      *podSet
	topology *topology
	// constraint is set for spread, and weight for a preferred term.
	constraint *corev1.TopologySpreadConstraint
	weight     int
	// tally is made on first use.
	tally *tally
}

func (c *Cluster) rulesOf(pod *model.Pod) *podRules {
	class := pod.Class
	if len(class.Spread) == 0 && (class.Affinity == nil || (class.Affinity.PodAffinity == nil && class.Affinity.PodAntiAffinity == nil)) {
		return noRules
	}
	key := classInNamespace{class, pod.Identity.Namespace}
	rules := c.rules[key]
	if rules == nil {
		rules = &podRules{}
		c.rules[key] = rules
		c.addSpread(rules, key)
		if class.Affinity != nil {
			c.addAffinity(rules, key.namespace, class.Affinity.PodAffinity)
			c.addAntiAffinity(rules, key.namespace, class.Affinity.PodAntiAffinity)
		}
	}
	return rules
}

func (c *Cluster) addSpread(rules *podRules, of classInNamespace) {
	for i := range of.class.Spread {
		constraint := &of.class.Spread[i]
		term := corev1.PodAffinityTerm{LabelSelector: constraint.LabelSelector}
		if s := term.LabelSelector; s != nil && len(s.MatchLabels)+len(s.MatchExpressions) == 0 {
			// The scheduler counts no pod for an empty selector here.
			term.LabelSelector = nil
		}
		rule := podRule{kind: Spread, set: c.setOf(of.namespace, true, term), topology: c.topology(constraint.TopologyKey), constraint: constraint}
		if constraint.WhenUnsatisfiable == corev1.ScheduleAnyway {
			rules.soft = append(rules.soft, rule)
		} else {
			rule.set.hard = true
			rules.spread = append(rules.spread, rule)
		}
	}
}

func (c *Cluster) addAffinity(rules *podRules, namespace string, affinity *corev1.PodAffinity) {
	if affinity == nil {
		return
	}
	required := affinity.RequiredDuringSchedulingIgnoredDuringExecution
	for _, term := range required {
		// Only a pod that matches all of the terms satisfies any of them.
		set := c.setOf(namespace, false, required...)
		set.hard = true
		rules.affinity = append(rules.affinity, podRule{kind: Affinity, set: set, topology: c.topology(term.TopologyKey)})
	}
	c.addPreferred(rules, namespace, Affinity, affinity.PreferredDuringSchedulingIgnoredDuringExecution)
}

func (c *Cluster) addAntiAffinity(rules *podRules, namespace string, anti *corev1.PodAntiAffinity) {
	if anti == nil {
		return
	}
	for _, term := range anti.RequiredDuringSchedulingIgnoredDuringExecution {
		set, topology := c.setOf(namespace, false, term), c.topology(term.TopologyKey)
		set.hard = true
		i := slices.IndexFunc(set.aversions, func(a *aversion) bool { return a.topology == topology })
		if i < 0 {
			i, set.aversions = len(set.aversions), append(set.aversions, &aversion{topology: topology})
		}
		rules.antiAffinity = append(rules.antiAffinity, podRule{kind: AntiAffinity, set: set, topology: topology})
		rules.aversions = append(rules.aversions, set.aversions[i])
	}
	c.addPreferred(rules, namespace, AntiAffinity, anti.PreferredDuringSchedulingIgnoredDuringExecution)
}

func (c *Cluster) addPreferred(rules *podRules, namespace string, kind RuleType, terms []corev1.WeightedPodAffinityTerm) {
	for _, t := range terms {
		rules.soft = append(rules.soft, podRule{
			kind: kind, set: c.setOf(namespace, false, t.PodAffinityTerm),
			topology: c.topology(t.PodAffinityTerm.TopologyKey), weight: int(t.Weight),
		})
	}
}

// tallyFor counts the pods that a rule selects on every node.
func (c *Cluster) tallyFor(r *podRule) *tally {
	if r.tally == nil {
		r.tally = c.tallyOf(&r.set.members, r.topology, nil)
	}
	return r.tally
}

// spreadTally counts the pods that a hard spread constraint selects on the nodes that its policies include.
func (c *Cluster) spreadTally(k *Kind, r *podRule) *tally {
	if r.tally != nil {
		return r.tally
	}
	key := scopeKey{topology: r.topology}
	var required []*topology
	for _, other := range k.rules.spread {
		required = append(required, other.topology)
		key.requiredKeys += other.topology.key + " "
	}
	if ptr.Deref(r.constraint.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor {
		key.affinity = k.affinity
	}
	if ptr.Deref(r.constraint.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor {
		key.taints = k.taints
	}
	r.tally = c.tallyOf(&r.set.members, r.topology, c.scopeOf(key, required))
	return r.tally
}
