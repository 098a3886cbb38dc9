package fit

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Kind is the pods that are interchangeable: of one class, and seen alike by every selector in play.
type Kind struct {
	// Index counts kinds from 0 in the order of first use.
	Index int
	// Pod is the first pod seen of the kind, and stands for the others.
	Pod   *model.Pod
	Class *model.PodClass
	// Requests leaves out the attachments of volumes that pods share.
	Requests Vector
	Traits
	// Rules is the kind's own hard rules about other pods, those of spread first.
	Rules []Rule
	// Selectors is the sets of hard rules that the kind belongs to, in order.
	Selectors []SelectorID
	// Admission counts from 0, and is equal for kinds that Admits treats alike.
	Admission int

	// affinity and taints are among checks, unless nil.
	affinity, taints *check
	checks           []*check
	rules            *podRules
	view             *view
	sharedVolumes    []model.Volume
	claimsDevices    bool
	preference       *nodePreference
}

// Traits sums up what ties a kind to other pods.
type Traits struct {
	// Plain is set if only Admits and Requests decide where the kind fits, and placing it bars no other pod but by its room.
	Plain bool
	// PerHost is the most that one new node takes by the kind's own rules; 0 if they set no limit.
	PerHost int
	// These say which hard rules the kind has.
	HostPorts, HostSpread, HostAffine, HostAverse, ZoneSpread, ZoneAffine, ZoneAverse bool
	// Intricate is set for rules over other topology keys, shared volumes and claimed devices.
	Intricate bool
	// Watched is set if some pod's hard rule selects the kind.
	Watched bool
	// Soft is set if Score can tell nodes apart.
	Soft bool
}

// breed is pods that are of one kind on the face of it.
type breed struct {
	class    *model.PodClass
	identity *model.Identity
	claims   *model.Claims
	deleted  bool
}

type kindKey struct {
	class *model.PodClass
	rules *podRules
	// rest spells out the sets that the pods belong to, and their claims.
	rest string
}

// KindOf is the pod's kind. The pod may be pending or on a node.
func (c *Cluster) KindOf(pod *model.Pod) *Kind {
	b := breed{pod.Class, pod.Identity, pod.Claims, pod.Terminating()}
	if k := c.kindCache[b]; k != nil {
		return k
	}
	rules := c.rulesOf(pod)
	view := c.sets.viewOf(pod.Identity)
	var rest []byte
	for _, set := range view.sets {
		rest = strconv.AppendBool(strconv.AppendInt(rest, int64(set.id), 10), set.counts(pod))
	}
	if pod.Claims != nil {
		rest = appendDeviceClaims(c.appendVolumes(rest, pod), pod)
	}
	key := kindKey{pod.Class, rules, string(rest)}
	k := c.kinds[key]
	if k == nil {
		k = c.newKind(pod, rules, view)
		c.kinds[key] = k
	}
	c.kindCache[b] = k
	return k
}

func (c *Cluster) newKind(pod *model.Pod, rules *podRules, view *view) *Kind {
	class := pod.Class
	k := &Kind{Index: len(c.kinds), Pod: pod, Class: class, rules: rules, view: view, claimsDevices: c.devices.neededBy(pod)}
	c.addDimensions(class.Requests)
	attachments := c.sortVolumes(k)
	k.Requests = make(Vector, len(c.dimensions))
	r := &class.Requests
	k.Requests[CPU], k.Requests[Memory], k.Requests[Storage], k.Requests[Pods] = r.MilliCPU, r.Memory, r.Storage, r.Pods
	for name, amount := range r.Extended {
		k.Requests[c.dimensionOf[dimension{name: name}]] = amount
	}
	for _, i := range attachments {
		k.Requests[i]++
	}
	c.addChecks(k)
	for _, list := range [...][]podRule{rules.spread, rules.affinity, rules.antiAffinity} {
		for _, r := range list {
			k.addRule(r)
		}
	}
	if k.HostPorts = len(class.HostPorts) > 0; k.HostPorts {
		k.PerHost = 1
	}
	k.Intricate = k.Intricate || k.claimsDevices
	for _, set := range view.sets {
		if set.hard {
			k.Selectors = append(k.Selectors, set.id)
		}
	}
	k.Watched, k.Admission = len(k.Selectors) > 0, c.admissionOf(k)
	k.Plain = len(k.Rules) == 0 && !k.HostPorts && !k.Intricate && !k.Watched
	k.preference = nodePreferenceOf(class)
	k.Soft = len(rules.soft) > 0 || k.preference != nil
	return k
}

func (k *Kind) addRule(r podRule) {
	rule := Rule{Type: r.kind, TopologyKey: r.topology.key, Selector: r.set.id, Self: k.view.has(r.set.id)}
	perHost := 0
	switch {
	case r.kind == Spread:
		rule.MaxSkew = int(r.constraint.MaxSkew)
		if rule.TopologyKey == corev1.LabelHostname {
			perHost = rule.MaxSkew
		}
	case r.kind == AntiAffinity && (rule.TopologyKey == corev1.LabelHostname || isZoneKey(rule.TopologyKey)):
		perHost = 1
	}
	if rule.Self && perHost > 0 && (k.PerHost == 0 || perHost < k.PerHost) {
		k.PerHost = perHost
	}
	switch {
	case rule.TopologyKey == corev1.LabelHostname:
		*[...]*bool{&k.HostSpread, &k.HostAffine, &k.HostAverse}[r.kind] = true
	case isZoneKey(rule.TopologyKey):
		*[...]*bool{&k.ZoneSpread, &k.ZoneAffine, &k.ZoneAverse}[r.kind] = true
	default:
		k.Intricate = true
	}
	k.Rules = append(k.Rules, rule)
}

func isZoneKey(key string) bool {
	return key == corev1.LabelTopologyZone || key == corev1.LabelFailureDomainBetaZone
}

// SelectedBy reports whether the kind's pods are in the set.
func (k *Kind) SelectedBy(id SelectorID) bool { return k.view.has(id) }

// Clashes reports whether pods of the two kinds can never share a node, by host ports or anti-affinity.
func (k *Kind) Clashes(other *Kind) bool {
	return k.repels(other) || other.repels(k) || clashingPort(k.Class, other.Class) != nil
}

func (k *Kind) repels(other *Kind) bool {
	for _, r := range k.Rules {
		if r.Type == AntiAffinity && (r.TopologyKey == corev1.LabelHostname || isZoneKey(r.TopologyKey)) && other.SelectedBy(r.Selector) {
			return true
		}
	}
	return false
}

// Batch is pods of one kind.
type Batch struct {
	Kind *Kind
	Pods []*model.Pod
}

// Batches sorts pods into kinds, in the order of first appearance.
func (c *Cluster) Batches(pods []*model.Pod) []Batch {
	var batches []Batch
	at := map[*Kind]int{}
	for _, pod := range pods {
		k := c.KindOf(pod)
		i, seen := at[k]
		if !seen {
			i, at[k], batches = len(batches), len(batches), append(batches, Batch{Kind: k})
		}
		batches[i].Pods = append(batches[i].Pods, pod)
	}
	return batches
}
