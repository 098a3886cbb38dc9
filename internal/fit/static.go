package fit

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/davit-autoscaler/davit/internal/model"
)

func (c *Cluster) addChecks(k *Kind) {
	class := k.Class
	k.affinity = c.affinityCheck(class)
	var tolerations []byte
	for _, t := range class.Tolerations {
		tolerations = appendText(tolerations, t.Key, string(t.Operator), t.Value, string(t.Effect))
	}
	k.taints = c.shapes.intern(append([]byte("taints"), tolerations...), func(ch *check) { ch.test = taintTest(class.Tolerations) })
	cordon := c.shapes.intern(append([]byte("cordon"), tolerations...), func(ch *check) { ch.test = cordonTest(class.Tolerations) })
	k.checks = append(k.checks, k.taints, cordon)
	if k.affinity != nil {
		k.checks = append(k.checks, k.affinity)
	}
	for _, reach := range class.Reach {
		k.checks = append(k.checks, c.reachCheck(reach))
	}
	if len(class.Features)+len(class.Drivers) > 0 {
		text := appendText(append(appendText([]byte("support"), class.Features...), '|'), class.Drivers...)
		k.checks = append(k.checks, c.shapes.intern(text, func(ch *check) { ch.test = supportTest(class) }))
	}
}

func barsPods(t *corev1.Taint) bool {
	return t.Effect == corev1.TaintEffectNoSchedule || t.Effect == corev1.TaintEffectNoExecute
}

func tolerates(tolerations []corev1.Toleration, taint *corev1.Taint) bool {
	// A server without the Lt and Gt operators admits no pod that has them, so they can always be honoured.
	return corehelpers.TolerationsTolerateTaint(klog.Logger{}, tolerations, taint, true)
}

func taintTest(tolerations []corev1.Toleration) func(*Node, *reasons) bool {
	return func(n *Node, why *reasons) bool {
		ok := true
		for i := range n.Model.Taints {
			if t := &n.Model.Taints[i]; barsPods(t) && !tolerates(tolerations, t) {
				ok = false
				why.add(CodeTaint, "does not tolerate the taint %s", t.ToString())
			}
		}
		return ok
	}
}

func cordonTest(tolerations []corev1.Toleration) func(*Node, *reasons) bool {
	tolerated := tolerates(tolerations, &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	return func(n *Node, why *reasons) bool {
		if n.Model.Unschedulable && !tolerated {
			why.add(CodeUnschedulable, "%s is cordoned", n.title())
			return false
		}
		return true
	}
}

func (c *Cluster) affinityCheck(class *model.PodClass) *check {
	var required *corev1.NodeSelector
	if a := class.Affinity; a != nil && a.NodeAffinity != nil {
		required = a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if required == nil && len(class.NodeSelector) == 0 {
		return nil
	}
	text := []byte("affinity")
	keys := slices.Sorted(maps.Keys(class.NodeSelector))
	for _, key := range keys {
		text = appendText(text, key, class.NodeSelector[key])
	}
	if required != nil {
		text = appendMessage(append(text, '|'), required)
	}
	return c.shapes.intern(text, func(ch *check) {
		for _, key := range keys {
			c.shapes.reads(ch, key)
		}
		terms := func(*Node, *reasons) bool { return true }
		if required != nil {
			terms = c.termsTest(ch, required.NodeSelectorTerms, CodeNodeAffinity, "needs")
		}
		ch.test = func(n *Node, why *reasons) bool {
			ok := terms(n, why)
			for _, key := range keys {
				if value, has := n.label(key); !has || value != class.NodeSelector[key] {
					if ok = false; why != nil {
						why.add(CodeNodeAffinity, "needs %s=%s, %s has %s", key, class.NodeSelector[key], n.title(), describeLabel(n, key))
					}
				}
			}
			return ok
		}
	})
}

func (c *Cluster) reachCheck(reach model.Reach) *check {
	code, verb := CodeVolumeReach, "has a volume that needs"
	if reach.Device {
		code, verb = CodeDevices, "has devices that need"
	}
	text := appendMessage([]byte(code), &corev1.NodeSelector{NodeSelectorTerms: reach.Terms})
	return c.shapes.intern(text, func(ch *check) { ch.test = c.termsTest(ch, reach.Terms, code, verb) })
}

func (c *Cluster) termsTest(ch *check, terms []corev1.NodeSelectorTerm, code model.Code, verb string) func(*Node, *reasons) bool {
	c.shapes.readsTerms(ch, terms)
	selector := nodeaffinity.NewLazyErrorNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: terms})
	return func(n *Node, why *reasons) bool {
		// As in the scheduler, a term that cannot be parsed matches no node.
		ok, _ := selector.Match(n.object())
		if !ok && why != nil {
			why.add(code, "%s %s", verb, describeMismatch(terms, n))
		}
		return ok
	}
}

// describeMismatch names what each term asks for and the node lacks, and what the node has instead.
func describeMismatch(terms []corev1.NodeSelectorTerm, n *Node) string {
	const mostTerms = 3
	var wants, has []string
	object := n.object()
	for _, term := range terms[:min(len(terms), mostTerms)] {
		var unmet []string
		note := func(r corev1.NodeSelectorRequirement, alone corev1.NodeSelectorTerm, actual string) {
			if ok, _ := corehelpers.MatchNodeSelectorTerms(object, &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{alone}}); !ok {
				unmet = append(unmet, describeRequirement(r))
				if !slices.Contains(has, actual) {
					has = append(has, actual)
				}
			}
		}
		for i, r := range term.MatchExpressions {
			note(r, corev1.NodeSelectorTerm{MatchExpressions: term.MatchExpressions[i : i+1]}, describeLabel(n, r.Key))
		}
		for i, r := range term.MatchFields {
			note(r, corev1.NodeSelectorTerm{MatchFields: term.MatchFields[i : i+1]}, "a name that does not match")
		}
		if len(unmet) > 0 {
			wants = append(wants, strings.Join(unmet, " and "))
		}
	}
	if len(wants) == 0 {
		return "a node that matches an empty term, which none does"
	}
	if len(terms) > mostTerms {
		wants = append(wants, "one of its other terms")
	}
	return strings.Join(wants, " or ") + ", " + n.title() + " has " + strings.Join(has, " and ")
}

func describeRequirement(r corev1.NodeSelectorRequirement) string {
	values := strings.Join(r.Values, ", ")
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		if len(r.Values) == 1 {
			return r.Key + "=" + values
		}
		return r.Key + " in (" + values + ")"
	case corev1.NodeSelectorOpNotIn:
		return r.Key + " not in (" + values + ")"
	case corev1.NodeSelectorOpExists:
		return "the label " + r.Key
	case corev1.NodeSelectorOpDoesNotExist:
		return "no label " + r.Key
	case corev1.NodeSelectorOpGt:
		return r.Key + " > " + values
	case corev1.NodeSelectorOpLt:
		return r.Key + " < " + values
	}
	return r.Key + " " + string(r.Operator) + " " + values
}

func describeLabel(n *Node, key string) string {
	value, ok := n.label(key)
	switch {
	case !ok:
		return "no label " + key
	case key == corev1.LabelHostname && n.unregistered():
		return "a hostname of its own"
	}
	return key + "=" + value
}

// supportTest takes a planned node to have its drivers, and any feature unless real nodes have shown otherwise: neither
// can be known from AWS, and refusing would keep an empty group from ever growing.
func supportTest(class *model.PodClass) func(*Node, *reasons) bool {
	return func(n *Node, why *reasons) bool {
		ok := true
		for _, feature := range class.Features {
			if declared := n.Model.DeclaredFeatures; !slices.Contains(declared, feature) && (!n.planned() || len(declared) > 0) {
				ok = false
				why.add(CodeFeature, "needs the node feature %s, which %s does not declare", feature, n.title())
			}
		}
		for _, driver := range class.Drivers {
			if !n.planned() && !slices.Contains(n.Model.CSIDrivers, driver) {
				ok = false
				why.add(CodeFeature, "needs the CSI driver %s, which has not registered on %s", driver, n.title())
			}
		}
		return ok
	}
}
