package scheduler

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func (g *generator) nodeRules(spec *corev1.PodSpec) {
	if g.has(themeNodeAffinity, 30) || g.has(themeSpread, 15) {
		spec.NodeSelector = pick(g, map[string]string{zoneKey: pick(g, zones...)}, map[string]string{"rack": pick(g, "x", "")}, map[string]string{hostKey: g.nodeName()})
	}
	if g.has(themeNodeAffinity, 60) || g.has(themeSpread, 15) {
		required := &corev1.NodeSelector{}
		for range 1 + g.IntN(2) {
			required.NodeSelectorTerms = append(required.NodeSelectorTerms, g.nodeTerm())
		}
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}
	}
	for range 2 {
		if g.has(themeTaints, 50) {
			t := corev1.Toleration{
				Key: pick(g, "dedicated", "spot", "", corev1.TaintNodeUnschedulable), Operator: corev1.TolerationOpExists,
				Effect: pick(g, "", corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute),
			}
			if t.Key != "" && g.chance(50) {
				t.Operator, t.Value = pick(g, "", corev1.TolerationOpEqual), pick(g, "", "1", "2")
			}
			spec.Tolerations = append(spec.Tolerations, t)
		}
	}
}

func (g *generator) nodeTerm() corev1.NodeSelectorTerm {
	type requirement = corev1.NodeSelectorRequirement
	var term corev1.NodeSelectorTerm
	for range pick(g, 0, 1, 1, 1, 1, 2) {
		member := pick(g, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn)
		term.MatchExpressions = append(term.MatchExpressions, pick(g,
			requirement{Key: zoneKey, Operator: member, Values: some(g, zones...)},
			requirement{Key: hostKey, Operator: member, Values: []string{g.nodeName()}},
			requirement{Key: "rack", Operator: pick(g, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist)},
			requirement{Key: pick(g, "size", "size", "rack"), Operator: pick(g, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt), Values: []string{pick(g, "1", "2")}},
		))
	}
	if g.chance(15) {
		term.MatchFields = []requirement{{Key: metav1.ObjectNameField, Operator: pick(g, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn), Values: []string{g.nodeName()}}}
	}
	return term
}

func (g *generator) podSelector() *metav1.LabelSelector {
	expression := func(key string, operator metav1.LabelSelectorOperator, values ...string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
	}
	if g.chance(60) {
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app": pick(g, "web", "web", "db")}}
	}
	return pick(g, nil, &metav1.LabelSelector{}, &metav1.LabelSelector{MatchLabels: g.labels()},
		expression("app", metav1.LabelSelectorOpIn, some(g, "web", "db", "cache")...), expression("app", metav1.LabelSelectorOpNotIn, "db"),
		expression("version", metav1.LabelSelectorOpExists), expression("version", metav1.LabelSelectorOpDoesNotExist))
}

func (g *generator) podTerm() corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{LabelSelector: g.podSelector(), TopologyKey: pick(g, hostKey, hostKey, zoneKey, "rack")}
	if g.chance(20) {
		term.Namespaces = some(g, namespaces...)
	}
	if g.chance(25) {
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"team": pick(g, "0", "1")}}
		// The scheduler shows a nominated pod only to its own node, while davit takes it as placed. No selector sees one here.
		if !g.on[themeNominees] && g.chance(40) {
			term.NamespaceSelector = &metav1.LabelSelector{}
		}
	}
	if term.LabelSelector != nil && g.chance(30) {
		*pick(g, &term.MatchLabelKeys, &term.MismatchLabelKeys) = []string{"version"}
	}
	return term
}

func (g *generator) podTerms() (required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
	for range pick(g, 0, 1, 1, 1, 2) {
		required = append(required, g.podTerm())
	}
	if g.chance(20) {
		preferred = append(preferred, corev1.WeightedPodAffinityTerm{Weight: 50, PodAffinityTerm: g.podTerm()})
	}
	return required, preferred
}

func (g *generator) podRules(spec *corev1.PodSpec) {
	if g.has(themeAffinity, 60) {
		a := &corev1.PodAffinity{}
		a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution = g.podTerms()
		spec.Affinity.PodAffinity = a
	}
	if g.has(themeAntiAffinity, 40) {
		a := &corev1.PodAntiAffinity{}
		a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution = g.podTerms()
		spec.Affinity.PodAntiAffinity = a
	}
	for _, key := range []string{zoneKey, hostKey, "rack"} {
		if !g.has(themeSpread, 45) {
			continue
		}
		policy := func() *corev1.NodeInclusionPolicy {
			return pick(g, nil, ptr.To(corev1.NodeInclusionPolicyHonor), ptr.To(corev1.NodeInclusionPolicyIgnore))
		}
		c := corev1.TopologySpreadConstraint{
			MaxSkew: pick[int32](g, 1, 1, 2), TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: g.podSelector(),
			NodeAffinityPolicy: policy(), NodeTaintsPolicy: policy(),
		}
		if g.chance(15) {
			c.WhenUnsatisfiable = corev1.ScheduleAnyway
		} else if g.chance(35) {
			c.MinDomains = ptr.To(pick[int32](g, 2, 3, 4))
		} else if g.focused {
			c.MinDomains, c.MaxSkew, c.NodeTaintsPolicy = ptr.To[int32](2), 1, ptr.To(corev1.NodeInclusionPolicyHonor)
		}
		if c.LabelSelector != nil && g.chance(30) {
			c.MatchLabelKeys = []string{"version"}
		}
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, c)
	}
}
