package shape

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	// jury is how many settled nodes, and how many young ones, a shape is learned from.
	jury = 4
	// seenStep rounds the time of a sighting, so that a steady cluster's stored state does not change.
	seenStep = 24 * time.Hour
)

// Expired reports whether a shape has outlived --node-info-cache-expire-time.
func Expired(l *model.LearnedShape, s *model.Settings, now time.Time) bool {
	return s.ScaleUp.ShapeLifetime > 0 && now.Sub(l.Seen) > s.ScaleUp.ShapeLifetime+sightingStep(s)
}

// sightingStep is finer than seenStep where a short lifetime needs that.
func sightingStep(s *model.Settings) time.Duration {
	if lifetime := s.ScaleUp.ShapeLifetime; lifetime > 0 {
		return min(seenStep, max(lifetime/10, time.Minute))
	}
	return seenStep
}

// Learned is the shapes that are still of use: those of the current template version, those that members run, and the
// latest of all.
func (g *Group) Learned() []*model.LearnedShape {
	var kept []*model.LearnedShape
	for i, l := range g.learned {
		if i == 0 || g.current(l.Template) ||
			slices.ContainsFunc(g.facts.Instances, func(i model.Instance) bool { return i.Template == l.Template }) {
			kept = append(kept, l)
		}
	}
	return kept
}

// Learn takes the stable facts of ready nodes in place of what was known of their template version and type.
func (g *Group) Learn(ready []Member, now time.Time) {
	if len(ready) == 0 {
		return
	}
	juries := map[variant]*witnesses{}
	for _, m := range ready {
		if m.Node.Allocatable.MilliCPU <= 0 || m.Node.Allocatable.Memory <= 0 {
			continue
		}
		v := variant{cmp.Or(m.Template, g.facts.Template.ID), m.Type}
		if juries[v] == nil {
			juries[v] = &witnesses{}
		}
		juries[v].add(m, m.Age >= g.settings.Health.StartupTime)
	}
	learned := slices.DeleteFunc(slices.Clone(g.learned), func(l *model.LearnedShape) bool { return juries[variant{l.Template, l.Type}] != nil })
	for v, w := range juries {
		l := g.learn(v, w)
		l.Seen = now.UTC().Truncate(sightingStep(g.settings))
		learned = append(learned, l)
	}
	g.adopt(learned)
}

// witnesses holds the newest nodes, which people have had the least time to edit. Each list is sorted, newest first.
type witnesses struct{ young, settled []Member }

func (w *witnesses) add(m Member, settled bool) {
	list := &w.young
	if settled {
		list = &w.settled
	}
	at, _ := slices.BinarySearchFunc(*list, m, func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.Age, b.Age), cmp.Compare(a.Node.Name, b.Node.Name))
	})
	if at < jury {
		*list = slices.Insert(*list, at, m)
		*list = (*list)[:min(len(*list), jury)]
	}
}

func (g *Group) learn(v variant, w *witnesses) *model.LearnedShape {
	all := slices.Concat(w.young, w.settled)
	_, before := g.lessons(v)
	if before == nil {
		before = &model.LearnedShape{}
	}
	first := all[0].Node
	l := &model.LearnedShape{
		Group: g.facts.Name, Template: v.template, Type: v.instanceType, Declared: g.declared.digest,
		Capacity: first.Capacity, Allocatable: first.Allocatable, DeclaredFeatures: first.DeclaredFeatures,
		Labels: g.stableLabels(all, before), StartupTaints: g.shedTaints(all[len(all)-1], w.settled),
	}
	l.Taints, l.DoubtfulTaints = g.stableTaints(all, before)
	for _, m := range all {
		l.Capacity, l.Allocatable = l.Capacity.Min(m.Node.Capacity), l.Allocatable.Min(m.Node.Allocatable)
		l.AttachLimits = leastLimits(l.AttachLimits, m.Node.AttachLimits)
		l.DeclaredFeatures = sharedFeatures(l.DeclaredFeatures, m.Node.DeclaredFeatures)
		l.Static = l.Static.Max(staticPods(m.Node))
	}
	// Devices show late, and one may fail: take the middle node's, among those that have had time.
	timely := slices.Clone(w.settled)
	if len(timely) == 0 {
		timely = all
	}
	slices.SortStableFunc(timely, func(a, b Member) int { return cmp.Compare(deviceTotal(a.Node), deviceTotal(b.Node)) })
	middle := timely[len(timely)/2].Node
	l.Capacity.Extended, l.Allocatable.Extended, l.Devices = middle.Capacity.Extended, middle.Allocatable.Extended, middle.Devices
	return l
}

func deviceTotal(n *model.Node) int64 {
	total := int64(deviceCount(n.Devices))
	for _, amount := range n.Allocatable.Extended {
		total += amount
	}
	return total
}

func staticPods(n *model.Node) model.Resources {
	var sum model.Resources
	for _, p := range n.Pods {
		if p.Role == model.RoleMirror {
			sum = sum.Add(p.Class.Requests)
		}
	}
	return sum
}

// corroborated is false for a lone node that people have had time to edit.
func corroborated(all []Member) bool { return len(all) > 1 || all[0].Arriving }

// stableLabels is the labels that every witness has, where they add to what the group declares. Where its user data
// cannot be read, a lone node is believed: a wrong label costs one launch, and a missing one leaves pods pending.
func (g *Group) stableLabels(all []Member, before *model.LearnedShape) map[string]string {
	portable := func(n *model.Node, key string) (string, bool) {
		value, ok := n.Labels[key]
		if value != "" && value == string(n.Zone) {
			return ownZone, true
		}
		return value, ok && (value == "" || value != string(n.Name) && value != string(n.Instance))
	}
	var labels map[string]string
	for key := range all[0].Node.Labels {
		value, ok := portable(all[0].Node, key)
		if declared, has := g.declared.labels[key]; !ok || has && declared == value || derivedLabel(key) ||
			g.facts.Market == model.MixedMarket && marketNamed(value) != "" {
			continue
		}
		shared := !slices.ContainsFunc(all[1:], func(m Member) bool {
			other, ok := portable(m.Node, key)
			return !ok || other != value
		})
		known, wasKnown := before.Labels[key]
		if shared && (corroborated(all) || machineMadeLabel(key) || wasKnown && known == value || !g.readable() && before.Seen.IsZero()) {
			if labels == nil {
				labels = map[string]string{}
			}
			labels[key] = value
		}
	}
	return labels
}

// stableTaints is the taints that every witness has, and the keys of those for which a lone node is all the evidence.
// Where user data cannot be read, a lone node is believed as davit first finds it.
func (g *Group) stableTaints(all []Member, before *model.LearnedShape) (taints []corev1.Taint, doubtful []string) {
	for _, t := range all[0].Node.Taints {
		shared := !slices.ContainsFunc(all[1:], func(m Member) bool {
			return !slices.ContainsFunc(m.Node.Taints, func(o corev1.Taint) bool { return sameTaint(o, t) && o.Value == t.Value })
		})
		switch {
		case !shared || g.passingTaint(t.Key):
		case corroborated(all) || hasTaint(before.Taints, t) || !g.readable() && before.Seen.IsZero():
			taints = withTaint(taints, t)
		case !hasTaint(g.declared.taints, t):
			doubtful = append(doubtful, t.Key)
		}
	}
	return taints, doubtful
}

// shedTaints is the keys of the declared taints that real nodes do not keep.
func (g *Group) shedTaints(oldest Member, settled []Member) []string {
	if oldest.Template != "" && !g.current(oldest.Template) {
		return nil // what the group declares now says nothing of an earlier version
	}
	var keys []string
	for _, t := range g.declared.taints {
		if !oldest.Node.HasTaint(t.Key) && !slices.ContainsFunc(settled, func(m Member) bool { return m.Node.HasTaint(t.Key) }) {
			keys = append(keys, t.Key)
		}
	}
	return keys
}
