package fit

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/davit-autoscaler/davit/internal/model"
)

// SelectorID names a set of pods. Rules that select the same pods in the same way share one.
type SelectorID int

// podSet is the pods that match all of some terms.
type podSet struct {
	id    SelectorID
	terms []podTerm
	// live leaves out pods that have been deleted, as spread does.
	live bool
	// hard is set if a hard rule selects the set.
	hard    bool
	members census
	// aversions holds the anti-affinity terms that are aimed at the set.
	aversions []*aversion
}

// aversion is an anti-affinity term, and where the pods that have it are.
type aversion struct {
	topology *topology
	holders  census
}

func (s *podSet) counts(pod *model.Pod) bool { return !s.live || !pod.Terminating() }

func (s *podSet) String() string {
	if text := s.terms[0].labels.String(); text != "" {
		return "pods matching " + text
	}
	return "the selected pods"
}

type podTerm struct {
	labels     labels.Selector
	namespaces []string
	// namespaceLabels is nil if only namespaces count.
	namespaceLabels labels.Selector
}

// parseSelector selects nothing where the selector is nil or, against the API server's rules, malformed.
func parseSelector(s *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(s)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

// view is the sets that an identity belongs to, in the order of their IDs.
type view struct{ sets []*podSet }

// anchor is a label that every member of a set has. Its namespace is empty if the set spans several.
type anchor struct{ namespace, key, value string }

// setIndex holds the sets in play, and finds those of an identity without trying each.
type setIndex struct {
	namespaceLabels map[string]map[string]string
	all             []*podSet
	byText          map[string]*podSet
	anchored        map[anchor][]*podSet
	// spanning is set if an anchor has no namespace.
	spanning bool
	loose    []*podSet
	views    map[*model.Identity]*view
}

func newSetIndex(namespaceLabels map[string]map[string]string) setIndex {
	return setIndex{
		namespaceLabels: namespaceLabels, byText: map[string]*podSet{},
		anchored: map[anchor][]*podSet{}, views: map[*model.Identity]*view{},
	}
}

// setOf is the set that the terms of a pod in the namespace select together.
func (c *Cluster) setOf(namespace string, live bool, terms ...corev1.PodAffinityTerm) *podSet {
	terms = slices.Clone(terms)
	text := strconv.AppendBool(nil, live)
	for i, t := range terms {
		terms[i] = corev1.PodAffinityTerm{LabelSelector: t.LabelSelector, Namespaces: t.Namespaces, NamespaceSelector: t.NamespaceSelector}
		if len(t.Namespaces) == 0 && t.NamespaceSelector == nil {
			terms[i].Namespaces = []string{namespace}
		}
		text = appendMessage(text, &terms[i])
	}
	if set := c.sets.byText[string(text)]; set != nil {
		return set
	}
	set := &podSet{id: SelectorID(len(c.sets.all)), live: live}
	for _, t := range terms {
		term := podTerm{labels: parseSelector(t.LabelSelector), namespaces: t.Namespaces}
		if t.NamespaceSelector != nil {
			term.namespaceLabels = parseSelector(t.NamespaceSelector)
		}
		set.terms = append(set.terms, term)
	}
	c.sets.byText[string(text)] = set
	c.sets.add(set)
	if c.built {
		c.countMembers(set)
	}
	return set
}

// countMembers catches up with a set that came into play after the pods were seated.
func (c *Cluster) countMembers(set *podSet) {
	for _, n := range c.nodes {
		for _, pod := range n.pods {
			if !n.removed && set.counts(pod) && c.sets.viewOf(pod.Identity).has(set.id) {
				c.countIn(&set.members, n, 1)
			}
		}
	}
}

func (x *setIndex) add(set *podSet) {
	x.all = append(x.all, set)
	anchors := x.anchorsOf(set.terms[0])
	if len(anchors) == 0 {
		x.loose = append(x.loose, set)
	}
	for _, a := range anchors {
		x.anchored[a] = append(x.anchored[a], set)
		x.spanning = x.spanning || a.namespace == ""
	}
	for identity, v := range x.views {
		if x.matches(set, identity) {
			v.sets = append(v.sets, set)
		}
	}
}

// anchorsOf picks the requirement that the fewest other sets share. Every member has exactly one of its values.
func (x *setIndex) anchorsOf(t podTerm) []anchor {
	var namespace string
	if len(t.namespaces) == 1 && t.namespaceLabels == nil {
		namespace = t.namespaces[0]
	}
	var best []anchor
	var bestLoad int
	requirements, _ := t.labels.Requirements()
	for _, r := range requirements {
		if r.Operator() != selection.Equals && r.Operator() != selection.In {
			continue
		}
		var anchors []anchor
		var load int
		for _, value := range r.Values().List() {
			a := anchor{namespace, r.Key(), value}
			anchors, load = append(anchors, a), load+len(x.anchored[a])
		}
		if best == nil || load < bestLoad {
			best, bestLoad = anchors, load
		}
	}
	return best
}

func (x *setIndex) matches(set *podSet, identity *model.Identity) bool {
	for _, t := range set.terms {
		inScope := slices.Contains(t.namespaces, identity.Namespace) ||
			(t.namespaceLabels != nil && t.namespaceLabels.Matches(x.labelsOf(identity.Namespace)))
		if !inScope || !t.labels.Matches(labels.Set(identity.Labels)) {
			return false
		}
	}
	return true
}

func (x *setIndex) labelsOf(namespace string) labels.Set {
	if known, ok := x.namespaceLabels[namespace]; ok {
		return known
	}
	return labels.Set{corev1.LabelMetadataName: namespace}
}

func (x *setIndex) viewOf(identity *model.Identity) *view {
	if v := x.views[identity]; v != nil {
		return v
	}
	v := &view{}
	try := func(sets []*podSet) {
		for _, set := range sets {
			if x.matches(set, identity) {
				v.sets = append(v.sets, set)
			}
		}
	}
	try(x.loose)
	for key, value := range identity.Labels {
		if identity.Namespace != "" {
			try(x.anchored[anchor{identity.Namespace, key, value}])
		}
		if x.spanning {
			try(x.anchored[anchor{"", key, value}])
		}
	}
	slices.SortFunc(v.sets, func(a, b *podSet) int { return cmp.Compare(a.id, b.id) })
	x.views[identity] = v
	return v
}

func (v *view) has(id SelectorID) bool {
	return slices.ContainsFunc(v.sets, func(s *podSet) bool { return s.id == id })
}

// appendMessage appends an API value's wire form, which is the same for equal values, behind its length.
func appendMessage(text []byte, message interface{ Marshal() ([]byte, error) }) []byte {
	// The generated encoders of the types used here have no way to fail.
	encoded, _ := message.Marshal()
	return appendText(text, string(encoded))
}

// appendText appends strings so that no other strings give the same bytes.
func appendText(text []byte, parts ...string) []byte {
	for _, part := range parts {
		text = append(append(strconv.AppendInt(text, int64(len(part)), 10), ':'), part...)
	}
	return text
}
