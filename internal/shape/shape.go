// Package shape knows a node before it exists. It estimates one from EC2's facts and the group's template, corrects
// that with what real nodes have shown, and tells whether a real node has yet become what it will be.
package shape

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/shape/ec2type"
)

// CodeUnknown is a group whose nodes davit cannot describe.
const CodeUnknown model.Code = "UnknownShape"

// Group describes the nodes of one group. It remembers its answers, and is not safe for concurrent use.
type Group struct {
	facts     *model.GroupFacts
	inventory *model.Inventory
	settings  *model.Settings
	declared  declaration
	// learned has the most recently seen first.
	learned []*model.LearnedShape
	shapes  map[variant]*Shape
}

// variant is what one shape is learned for.
type variant struct {
	template     string
	instanceType model.InstanceType
}

// Shape is a node of one instance type, or the least of several, in no particular zone.
type Shape struct {
	Type model.InstanceType
	// Facts may be derived from the type's name or from real nodes.
	Facts *model.TypeFacts
	// Learned is set if real nodes have shown the shape.
	Learned bool

	node model.Node
	// startupTaints holds the keys of the declared taints that real nodes have shed.
	startupTaints []string
	// doubtfulTaints is as in model.LearnedShape.
	doubtfulTaints []string
}

// NewGroup describes a group, given the shapes that were learned for it.
func NewGroup(facts *model.GroupFacts, inventory *model.Inventory, learned []*model.LearnedShape, s *model.Settings) *Group {
	g := &Group{facts: facts, inventory: inventory, settings: s}
	g.declared = g.declare()
	g.adopt(slices.DeleteFunc(slices.Clone(learned), func(l *model.LearnedShape) bool { return l.Declared != g.declared.digest }))
	return g
}

func (g *Group) adopt(learned []*model.LearnedShape) {
	slices.SortFunc(learned, func(a, b *model.LearnedShape) int {
		// A longer version number is a later one.
		return cmp.Or(b.Seen.Compare(a.Seen), cmp.Compare(len(b.Template), len(a.Template)),
			cmp.Compare(b.Template, a.Template), cmp.Compare(a.Type, b.Type))
	})
	g.learned, g.shapes = learned, map[variant]*Shape{}
}

// Rules is the scale-down settings with the group's tags applied.
func (g *Group) Rules() model.ScaleDownRules { return g.declared.rules }

// Findings names the tags that cannot be read.
func (g *Group) Findings() []model.Finding {
	if len(g.declared.badTags) == 0 {
		return nil
	}
	return []model.Finding{{Severity: model.Warning, Subject: string(g.facts.Name), Reason: CodeBadTag.
		Because("group %s has tags that davit ignores: %s", g.facts.Name, strings.Join(g.declared.badTags, "; ")).
		Fix("correct or remove them")}}
}

// Choices lists the types that the group may launch. If AWS does not say, they are those that it has launched before.
// An attribute-based group whose types are unknown has one choice with no type, which stands for its minimum.
func (g *Group) Choices() []model.TypeChoice {
	if len(g.facts.Choices) > 0 {
		return g.facts.Choices
	}
	weights := map[model.InstanceType]int{}
	if g.facts.Template.Minimum == nil {
		for _, l := range g.learned {
			if g.current(l.Template) {
				weights[l.Type] = 1
			}
		}
		for _, i := range g.facts.Instances {
			if i.Type != "" {
				weights[i.Type] = max(1, i.Weight)
			}
		}
	}
	if len(weights) == 0 {
		return []model.TypeChoice{{Weight: 1}}
	}
	var choices []model.TypeChoice
	for _, t := range slices.Sorted(maps.Keys(weights)) {
		choices = append(choices, model.TypeChoice{Type: t, Weight: weights[t]})
	}
	return choices
}

// current reports whether a template version may be the one that the group launches now. Without the right to read
// launch templates, davit cannot tell which number $Latest and $Default stand for.
func (g *Group) current(template string) bool {
	id, _, unresolved := strings.Cut(g.facts.Template.ID, "$")
	return template == id || (unresolved || id == "") && strings.HasPrefix(template, id)
}

// Of is the shape of an instance; nil if it is unknown. An empty template stands for the group's current one.
func (g *Group) Of(template string, t model.InstanceType) *Shape {
	if template == g.facts.Template.ID {
		template = ""
	}
	key := variant{template, t}
	shape, ok := g.shapes[key]
	if !ok {
		shape = g.build(key)
		g.shapes[key] = shape
	}
	return shape
}

// Sure is what a launch is sure to give: the least of each resource, the labels that all types share, and every
// taint. Types that cannot be described are left out; it is an error if that is all of them.
func (g *Group) Sure() (*Shape, *model.Reason) {
	var sure *Shape
	for _, choice := range g.Choices() {
		if shape := g.Of("", choice.Type); shape != nil && sure != nil {
			sure = least(sure, shape)
		} else if shape != nil {
			sure = shape
		}
	}
	if sure != nil {
		return sure, nil
	}
	reason := CodeUnknown.Because("davit cannot tell which instance type group %s launches", g.facts.Name).
		Fix("grant ec2:DescribeLaunchTemplateVersions, start one node of the group by hand, or tag it with %sresources/cpu and .../memory", templateTag)
	if t := g.Choices()[0].Type; t != "" {
		reason = CodeUnknown.Because("davit cannot tell the size of %s, which group %s launches", t, g.facts.Name).
			Fix("grant ec2:DescribeInstanceTypes, start one node of the group by hand, or tag it with %sresources/cpu and .../memory", templateTag)
	}
	return nil, &reason
}

// Node is the empty, ready node that the shape gives in a zone. It has no name.
func (g *Group) Node(shape *Shape, zone model.Zone) *model.Node {
	n := shape.node
	n.Group, n.Zone, n.Type, n.Kind, n.Ready, n.Phase = g.facts.Name, zone, shape.Type, model.KindEC2, true, model.PhaseReady
	n.Labels = make(map[string]string, len(shape.node.Labels)+8)
	for key, value := range shape.node.Labels {
		if value != ownZone {
			n.Labels[key] = value
		} else if zone != "" {
			n.Labels[key] = string(zone)
		}
	}
	set := func(value string, keys ...string) {
		for _, key := range keys {
			if value != "" {
				n.Labels[key] = value
			}
		}
	}
	// A tag cannot override these: on a group with several zones it would be true of one at most.
	set(string(zone), corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone, labelEBSZone)
	set(g.inventory.Region, corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion)
	set(g.inventory.ZoneIDs[zone], LabelZoneID)
	return &n
}

func least(a, b *Shape) *Shape {
	sure := *a
	if x, y := a.node.Capacity, b.node.Capacity; cmp.Or(cmp.Compare(y.MilliCPU, x.MilliCPU), cmp.Compare(b.Facts.MemoryMiB, a.Facts.MemoryMiB)) < 0 {
		sure.Type, sure.Facts = b.Type, b.Facts
	}
	sure.Learned = a.Learned && b.Learned
	n, other := &sure.node, &b.node
	n.Capacity, n.Allocatable = n.Capacity.Min(other.Capacity), n.Allocatable.Min(other.Allocatable)
	n.Labels = sharedLabels(n.Labels, other.Labels)
	n.AttachLimits = leastLimits(n.AttachLimits, other.AttachLimits)
	n.DeclaredFeatures = sharedFeatures(n.DeclaredFeatures, other.DeclaredFeatures)
	for _, taint := range other.Taints {
		if !hasTaint(n.Taints, taint) {
			n.Taints = append(slices.Clip(n.Taints), taint)
		}
	}
	if deviceCount(other.Devices) < deviceCount(n.Devices) {
		n.Devices = other.Devices
	}
	return &sure
}

// sharedLabels may give a itself, and edits neither.
func sharedLabels(a, b map[string]string) map[string]string {
	shared, own := a, false
	for key, value := range a {
		if other, ok := b[key]; !ok || other != value {
			if !own {
				shared, own = maps.Clone(a), true
			}
			delete(shared, key)
		}
	}
	return shared
}

func sharedFeatures(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(feature string) bool { return !slices.Contains(b, feature) })
}

func leastLimits(a, b map[string]int) map[string]int {
	limits := make(map[string]int, len(a))
	maps.Copy(limits, a)
	for driver, limit := range b {
		if known, ok := limits[driver]; !ok || limit < known {
			limits[driver] = limit
		}
	}
	return limits
}

func deviceCount(devices *model.NodeDevices) int {
	count := 0
	if devices != nil {
		for i := range devices.Slices {
			count += len(devices.Slices[i].Devices)
		}
	}
	return count
}

// typeFacts takes EC2's word, or else the name's, or else makes do with a size that is known some other way.
func (g *Group) typeFacts(t model.InstanceType, learned *model.LearnedShape) (facts *model.TypeFacts, guess bool) {
	if facts := g.inventory.Types[t]; facts != nil {
		return facts, false
	}
	if facts := ec2type.Guess(t); facts != nil {
		return facts, true
	}
	size := model.Resources{MilliCPU: g.declared.resources[model.ResourceCPU], Memory: g.declared.resources[model.ResourceMemory]}
	if learned != nil {
		size = learned.Capacity
	} else if minimum := g.facts.Template.Minimum; minimum != nil {
		size = minimum.Max(size)
	}
	if size.MilliCPU <= 0 || size.Memory <= 0 {
		return nil, false
	}
	facts = &model.TypeFacts{VCPUs: int(size.MilliCPU+999) / 1000, MemoryMiB: size.Memory / mib, GPUs: int(size.Extended[resourceNVIDIA]), Arch: "amd64"}
	if g.facts.Template.ImageArch == "arm64" || strings.Contains(g.amiType(), "ARM_64") || ec2type.Parse(t).Graviton() {
		facts.Arch = "arm64"
	}
	facts.ENIs, facts.IPv4PerENI = ec2type.Network(facts.VCPUs)
	return facts, true
}
