package shape

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/kube/convert"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/shape/ec2type"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/kubelet"
)

var now = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func factsOf(types ...model.InstanceType) *model.GroupFacts {
	facts := &model.GroupFacts{Name: "main", Tags: map[string]string{}, Template: model.Template{ID: "lt:1", Bootstrap: model.Bootstrap{Family: "al2023"}}}
	for _, t := range types {
		facts.Choices = append(facts.Choices, model.TypeChoice{Type: t, Weight: 1})
	}
	return facts
}

func groupOf(facts *model.GroupFacts, learned ...*model.LearnedShape) *Group {
	settings := model.DefaultSettings()
	return NewGroup(facts, &model.Inventory{Region: "us-east-1"}, learned, &settings)
}

func templateOf(t *testing.T, g *Group) *model.Node {
	t.Helper()
	sure, unknown := g.Sure()
	if unknown != nil {
		t.Fatal(unknown)
	}
	return g.Node(sure, "us-east-1b")
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// The model's kubelet shares no code with the estimate.
func TestEstimatesAreNeverTooLargeAndSeldomFarOff(t *testing.T) {
	for _, typ := range cloud.Catalog() {
		for _, os := range []cloud.OS{cloud.AL2023, cloud.AL2, cloud.Bottlerocket} {
			for _, maxPods := range []int{0, 110} {
				in := cloud.Instance{Type: typ, Boot: cloud.Boot{OS: os, DiskGiB: 20, MaxPods: maxPods}}
				actual := convert.Node(kubelet.Started(in, now), kubelet.CSINode(in), nil)
				facts := factsOf(actual.Type)
				facts.Template.Bootstrap = model.Bootstrap{Family: strings.ToLower(string(os)), MaxPods: maxPods}
				g := groupOf(facts)
				g.inventory.Types = map[model.InstanceType]*model.TypeFacts{actual.Type: {
					Arch: typ.Arch, VCPUs: typ.VCPUs, MemoryMiB: int64(typ.MemoryMiB), ENIs: typ.ENIs, IPv4PerENI: typ.IPsPerENI,
					GPUs: typ.GPUs, Nitro: !typ.Xen, EBSAttachments: typ.AttachmentLimit(),
				}}
				estimate := templateOf(t, g)
				got, want := estimate.Allocatable.With(resourcePodENI, 0), actual.Allocatable
				if !want.Covers(got) || got.Memory < want.Memory-actual.Capacity.Memory/8 || got.MilliCPU < want.MilliCPU-1 || got.Pods != want.Pods ||
					estimate.AttachLimits[ebsDriver] > actual.AttachLimits[ebsDriver] {
					t.Errorf("%s on %s: estimated %s and %d volumes, has %s and %d", typ.Name, os,
						got, estimate.AttachLimits[ebsDriver], want, actual.AttachLimits[ebsDriver])
				}
			}
		}
	}
}

func TestKubeletSettingsAndTagsCorrectTheEstimate(t *testing.T) {
	facts := factsOf("m5.large")
	facts.Template.Bootstrap = model.Bootstrap{
		Family: "al2023", Labels: map[string]string{"pool": "boot"},
		KubeReserved: map[string]string{"cpu": "250m", "memory": "1Gi"}, SystemReserved: map[string]string{"cpu": "0.25"},
		EvictionHard: map[string]string{"memory.available": "10%"},
	}
	for key, value := range map[string]string{
		"label/pool": "tag", "label/" + corev1.LabelTopologyZone: "us-east-1a", "taint/team": "ml:NoSchedule", "taint/half": "true",
		"resources/ephemeral-storage": " 100Gi ", "resources/example.com/licence": "many",
		"autoscaling-options/ScaleDownUnneededTime": "1h", "autoscaling-options/scaledownutilizationthreshold": "NaN",
	} {
		facts.Tags[templateTag+key] = value
	}
	g := groupOf(facts)
	n := templateOf(t, g)
	expect(t, "allocatable", n.Allocatable.String(), "cpu 1500m, memory 5721Mi, ephemeral-storage 100Gi, pods 29, vpc.amazonaws.com/pod-eni 9")
	expect(t, "label", n.Labels["pool"], "tag")
	expect(t, "zone", n.Labels[corev1.LabelTopologyZone], "us-east-1b")
	expect(t, "taints", fmt.Sprint(len(n.Taints), n.HasTaint("team")), "1 true")
	expect(t, "rules", fmt.Sprint(g.Rules().UnneededTime, g.Rules().UtilizationThreshold), "1h0m0s 0.5")
	expect(t, "bad tags named", strings.Count(g.Findings()[0].Text, templateTag), 3)
}

func TestAMixedGroupIsSureOnlyOfTheLeast(t *testing.T) {
	n := templateOf(t, groupOf(factsOf("c5.2xlarge", "g4dn.xlarge")))
	small, lean := templateOf(t, groupOf(factsOf("g4dn.xlarge"))), templateOf(t, groupOf(factsOf("c5.2xlarge")))
	expect(t, "allocatable", n.Allocatable.String(), small.Allocatable.Min(lean.Allocatable).String())
	expect(t, "GPUs", n.Allocatable.Get(resourceNVIDIA), 0)
	expect(t, "type label", n.Labels[corev1.LabelInstanceTypeStable], "")
	expect(t, "architecture", n.Labels[corev1.LabelArchStable], "amd64")
	if _, unknown := groupOf(factsOf("u-6tb1.metal")).Sure(); unknown == nil || !strings.Contains(unknown.Remedy, "ec2:DescribeInstanceTypes") {
		t.Errorf("a type that cannot be described gives %v", unknown)
	}
}

func member(g *Group, name string, age time.Duration, edits ...func(*model.Node)) Member {
	n := g.Node(g.Of("", g.facts.Choices[0].Type), "us-east-1a")
	n.Name, n.Labels[corev1.LabelHostname] = model.NodeName(name), name
	for _, edit := range edits {
		edit(n)
	}
	return Member{Node: n, Template: g.facts.Template.ID, Type: n.Type, Age: age}
}

func labelled(key, value string) func(*model.Node) {
	return func(n *model.Node) { n.Labels[key] = value }
}

func tainted(key string) func(*model.Node) {
	return func(n *model.Node) {
		n.Taints = append(slices.Clip(n.Taints), corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
}

func having(resource string, amount int64) func(*model.Node) {
	return func(n *model.Node) { n.Allocatable = n.Allocatable.With(resource, amount) }
}

func TestOnlyStableFactsAreLearned(t *testing.T) {
	facts := factsOf("g4dn.xlarge")
	g := groupOf(facts)
	common := []func(*model.Node){labelled("tier", "gold"), labelled("rack", "us-east-1a"), tainted("team"), tainted(model.TaintToBeDeleted), having(resourceNVIDIA, 4)}
	g.Learn([]Member{
		member(g, "a", time.Hour, append(common, labelled("debug", "on"), tainted("debug"), having("memory", 15<<30))...),
		member(g, "b", 2*time.Hour, append(common, having("memory", 14<<30))...),
		member(g, "c", 3*time.Hour, append(common, having(resourceNVIDIA, 0), having("memory", 15<<30))...),
	}, now)
	n := templateOf(t, groupOf(facts, g.Learned()...))
	expect(t, "labels", fmt.Sprintf("%q", []string{n.Labels["tier"], n.Labels["rack"], n.Labels["debug"], n.Labels[corev1.LabelHostname]}), `["gold" "us-east-1b" "" ""]`)
	expect(t, "taints", fmt.Sprint(len(n.Taints), n.HasTaint("team")), "1 true")
	expect(t, "memory", n.Allocatable.Memory, 14<<30)
	expect(t, "GPUs, with one node's broken", n.Allocatable.Get(resourceNVIDIA), 4)

	facts.Template.ID = "lt:2"
	expect(t, "GPUs of a new version", templateOf(t, groupOf(facts, g.Learned()...)).Allocatable.Get(resourceNVIDIA), 1)
	facts.Template.ID, facts.Tags[templateTag+"label/tier"] = "lt:1", "silver"
	expect(t, "after an edit of the tags", templateOf(t, groupOf(facts, g.Learned()...)).Labels["tier"], "silver")
}

func TestALoneNodesTaintIsNeitherTheGroupsNorAStartupTaint(t *testing.T) {
	g := groupOf(factsOf("m5.large"))
	g.Learn([]Member{member(g, "first", time.Hour, tainted("team"))}, now)
	expect(t, "on the template", templateOf(t, g).HasTaint("team"), false)
	second := member(g, "second", time.Minute, tainted("team"))
	second.Arriving = true
	expect(t, "a second node with it", g.Phase(second, noWants{}), model.PhaseReady)
}

type noWants struct{}

func (noWants) Resource(string) bool { return false }
func (noWants) Label(string) bool    { return false }

func TestStartingAlwaysEnds(t *testing.T) {
	g := groupOf(factsOf("g4dn.xlarge"))
	unready := func(n *model.Node) { n.Ready = false }
	for name, test := range map[string]struct {
		edit       func(*model.Node)
		young, old model.Phase
	}{
		"whole":                     {func(*model.Node) {}, model.PhaseReady, model.PhaseReady},
		"not Ready":                 {unready, model.PhaseStarting, model.PhaseUnready},
		"no GPU":                    {having(resourceNVIDIA, 0), model.PhaseStarting, model.PhaseReady},
		"its GPU partitioned":       {func(n *model.Node) { n.Allocatable.Extended = map[string]int64{"nvidia.com/mig-1g.5gb": 7} }, model.PhaseReady, model.PhaseReady},
		"no pod ENIs, none wanted":  {having(resourcePodENI, 0), model.PhaseReady, model.PhaseReady},
		"Cilium's taint":            {tainted("node.cilium.io/agent-not-ready"), model.PhaseStarting, model.PhaseUnready},
		"a taint of unknown nature": {tainted("example.com/x"), model.PhaseStarting, model.PhaseReady},
		"memory pressure":           {tainted(corev1.TaintNodeMemoryPressure), model.PhaseReady, model.PhaseReady},
	} {
		m := member(g, "node", time.Minute, test.edit)
		m.Arriving = true
		expect(t, name+", young", g.Phase(m, noWants{}), test.young)
		m.Age = time.Hour
		expect(t, name+", old", g.Phase(m, noWants{}), test.old)
	}
	m := member(g, "node", time.Minute, unready, tainted(corev1.TaintNodeNotReady), having(resourceNVIDIA, 0))
	g.Foresee(m)
	expect(t, "foreseen", fmt.Sprint(len(m.Node.Taints), m.Node.Allocatable.Get(resourceNVIDIA)), "0 1")
}

// FuzzTags holds that a tag or a type's name, whatever it is, gives a node with no negative amount, or none.
func FuzzTags(f *testing.F) {
	f.Add("resources/cpu", "1e999999999", "m5.large")
	f.Add("resources/memory", "-1Gi", "c7gn.metal-48xl")
	f.Add("taint/team", "ml:NO_SCHEDULE", "t3.nano")
	f.Add("autoscaling-options/scaledownunneededtime", "-1h", "p5.48xlarge")
	f.Fuzz(func(t *testing.T, key, value, name string) {
		facts := factsOf(model.InstanceType(name))
		facts.Tags[templateTag+key] = value
		g := groupOf(facts)
		if _, unknown := g.Sure(); unknown != nil {
			expect(t, "an unknown type can be guessed", ec2type.Guess(model.InstanceType(name)) != nil, false)
			return
		}
		for resource, amount := range templateOf(t, g).Allocatable.All() {
			if amount < 0 || g.Rules().UnneededTime < 0 {
				t.Errorf("%s is %d, and the unneeded time %s", resource, amount, g.Rules().UnneededTime)
			}
		}
	})
}
