package scheduler

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeunschedulable"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumerestrictions"
)

// podRule is a rule that a pod states. It refused if the scheduler accepts the pod once drop has taken it out.
type podRule struct {
	name string
	// drop reports whether the pod had the rule.
	drop func(*corev1.PodSpec) bool
}

// clusterRule is a rule that depends on the node or its pods. It refused if the scheduler gave its reason.
type clusterRule struct {
	name, reason string
	applies      func(*corev1.Pod, fwk.NodeInfo, *oracle) bool
}

func zero[T any](value *T, had bool) bool {
	*value = *new(T)
	return had
}

func dropWhere[T any](list *[]T, match func(T) bool) bool {
	before := len(*list)
	*list = slices.DeleteFunc(*list, match)
	return len(*list) < before
}

func dropResource(name corev1.ResourceName) func(*corev1.PodSpec) bool {
	return func(s *corev1.PodSpec) (had bool) {
		for _, c := range slices.Concat(s.Containers, s.InitContainers) {
			_, limited := c.Resources.Limits[name]
			_, requested := c.Resources.Requests[name]
			had = had || limited || requested
			delete(c.Resources.Limits, name)
			delete(c.Resources.Requests, name)
		}
		return had
	}
}

func dropOperator(operator corev1.NodeSelectorOperator) func(*corev1.PodSpec) bool {
	return func(s *corev1.PodSpec) bool {
		if s.Affinity.NodeAffinity == nil {
			return false
		}
		terms := s.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
		only := len(terms) == 1 && len(terms[0].MatchFields) == 0 && len(terms[0].MatchExpressions) == 1
		return zero(&s.Affinity.NodeAffinity, only && terms[0].MatchExpressions[0].Operator == operator)
	}
}

func dropFromTerms(drop func(*corev1.PodAffinityTerm) bool) func(*corev1.PodSpec) bool {
	return func(s *corev1.PodSpec) (had bool) {
		var lists [][]corev1.PodAffinityTerm
		if a := s.Affinity.PodAffinity; a != nil {
			lists = append(lists, a.RequiredDuringSchedulingIgnoredDuringExecution)
		}
		if a := s.Affinity.PodAntiAffinity; a != nil {
			lists = append(lists, a.RequiredDuringSchedulingIgnoredDuringExecution)
		}
		for _, terms := range lists {
			for i := range terms {
				had = drop(&terms[i]) || had
			}
		}
		return had
	}
}

func dropFromSpread(drop func(*corev1.TopologySpreadConstraint) bool) func(*corev1.PodSpec) bool {
	return func(s *corev1.PodSpec) (had bool) {
		for i := range s.TopologySpreadConstraints {
			had = drop(&s.TopologySpreadConstraints[i]) || had
		}
		return had
	}
}

func dropClaims(w *world, match func(*corev1.PersistentVolumeClaim) bool) func(*corev1.PodSpec) bool {
	return func(s *corev1.PodSpec) bool {
		return dropWhere(&s.Volumes, func(v corev1.Volume) bool {
			for _, object := range w.objects {
				if claim, ok := object.(*corev1.PersistentVolumeClaim); ok && v.PersistentVolumeClaim != nil && claim.Name == v.PersistentVolumeClaim.ClaimName {
					return strings.HasPrefix(claim.Name, "for-") && match(claim)
				}
			}
			return false
		})
	}
}

func dropHostPorts(s *corev1.PodSpec) (had bool) {
	for _, containers := range [][]corev1.Container{s.Containers, s.InitContainers} {
		for i := range containers {
			had = zero(&containers[i].Ports, len(containers[i].Ports) > 0 && containers[i].Ports[0].HostPort > 0) || had
		}
	}
	return had
}

func podRules(w *world) []podRule {
	type spec = corev1.PodSpec
	type spread = corev1.TopologySpreadConstraint
	type term = corev1.PodAffinityTerm
	type claim = corev1.PersistentVolumeClaim
	rules := []podRule{
		{"cpu", dropResource(corev1.ResourceCPU)},
		{"memory", dropResource(corev1.ResourceMemory)},
		{"extended resources", dropResource(gpu)},
		{"huge pages", dropResource(hugePages)},
		{"ephemeral storage", dropResource(corev1.ResourceEphemeralStorage)},
		{"init containers", func(s *spec) bool {
			return dropWhere(&s.InitContainers, func(c corev1.Container) bool { return c.RestartPolicy == nil })
		}},
		{"sidecars", func(s *spec) bool {
			return dropWhere(&s.InitContainers, func(c corev1.Container) bool { return c.RestartPolicy != nil })
		}},
		{"overhead", func(s *spec) bool { return zero(&s.Overhead, s.Overhead != nil) }},
		{"pod-level requests", func(s *spec) bool { return zero(&s.Resources, s.Resources != nil) }},
		{"host ports", dropHostPorts},
		{"node selector", func(s *spec) bool { return zero(&s.NodeSelector, s.NodeSelector != nil) }},
		{"node features", func(s *spec) bool {
			return zero(&s.Containers[0].RestartPolicyRules, s.Containers[0].RestartPolicyRules != nil)
		}},
		{"pod affinity", func(s *spec) bool { return zero(&s.Affinity.PodAffinity, s.Affinity.PodAffinity != nil) }},
		{"pod anti-affinity", func(s *spec) bool { return zero(&s.Affinity.PodAntiAffinity, s.Affinity.PodAntiAffinity != nil) }},
		{"affinity namespaceSelector", dropFromTerms(func(t *term) bool { return zero(&t.NamespaceSelector, t.NamespaceSelector != nil) })},
		{"affinity matchLabelKeys", dropFromTerms(func(t *term) bool { return zero(&t.MatchLabelKeys, t.MatchLabelKeys != nil) })},
		{"affinity mismatchLabelKeys", dropFromTerms(func(t *term) bool { return zero(&t.MismatchLabelKeys, t.MismatchLabelKeys != nil) })},
		{"spread", func(s *spec) bool { return zero(&s.TopologySpreadConstraints, s.TopologySpreadConstraints != nil) }},
		{"spread minDomains", dropFromSpread(func(c *spread) bool { return zero(&c.MinDomains, c.MinDomains != nil) })},
		{"spread nodeAffinityPolicy", dropFromSpread(func(c *spread) bool { return zero(&c.NodeAffinityPolicy, c.NodeAffinityPolicy != nil) })},
		{"spread nodeTaintsPolicy", dropFromSpread(func(c *spread) bool { return zero(&c.NodeTaintsPolicy, c.NodeTaintsPolicy != nil) })},
		{"spread matchLabelKeys", dropFromSpread(func(c *spread) bool { return zero(&c.MatchLabelKeys, c.MatchLabelKeys != nil) })},
		{"bound volumes", dropClaims(w, func(c *claim) bool { return c.Status.Phase == corev1.ClaimBound })},
		{"allowedTopologies", dropClaims(w, func(c *claim) bool { return c.Spec.VolumeName == "" && *c.Spec.StorageClassName == "zonal" })},
		{"hand-made volumes", dropClaims(w, func(c *claim) bool { return *c.Spec.StorageClassName == "local" })},
		{"generic ephemeral volumes", func(s *spec) bool {
			return dropWhere(&s.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil })
		}},
		{"own device claims", func(s *spec) bool {
			return dropWhere(&s.ResourceClaims, func(c corev1.PodResourceClaim) bool { return c.ResourceClaimName == nil })
		}},
		{"shared device claims", func(s *spec) bool {
			return dropWhere(&s.ResourceClaims, func(c corev1.PodResourceClaim) bool { return c.ResourceClaimName != nil })
		}},
	}
	for _, operator := range []corev1.NodeSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"} {
		rules = append(rules, podRule{"node affinity " + string(operator), dropOperator(operator)})
	}
	return rules
}

func anyPod(node fwk.NodeInfo, match func(*corev1.Pod) bool) bool {
	return slices.ContainsFunc(node.GetPods(), func(p fwk.PodInfo) bool { return match(p.GetPod()) })
}

func usesClaim(pod *corev1.Pod, o *oracle, match func(*corev1.PersistentVolumeClaim) bool) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		if v.PersistentVolumeClaim == nil {
			return false
		}
		claim, err := o.informers.Core().V1().PersistentVolumeClaims().Lister().PersistentVolumeClaims(pod.Namespace).Get(v.PersistentVolumeClaim.ClaimName)
		return err == nil && match(claim)
	})
}

var clusterRules = []clusterRule{
	{"pod count", "Too many pods", func(*corev1.Pod, fwk.NodeInfo, *oracle) bool { return true }},
	{"taints", "untolerated taint", func(_ *corev1.Pod, n fwk.NodeInfo, _ *oracle) bool { return len(n.Node().Spec.Taints) > 0 }},
	{"unschedulable nodes", nodeunschedulable.ErrReasonUnschedulable, func(_ *corev1.Pod, n fwk.NodeInfo, _ *oracle) bool { return n.Node().Spec.Unschedulable }},
	{"resized pods", "Insufficient", func(_ *corev1.Pod, n fwk.NodeInfo, _ *oracle) bool { return anyPod(n, resized) }},
	{"nominated pods", "Insufficient", func(_ *corev1.Pod, n fwk.NodeInfo, o *oracle) bool {
		return len(o.NominatedPodsForNode(n.Node().Name)) > 0
	}},
	{"others' anti-affinity", interpodaffinity.ErrReasonExistingAntiAffinityRulesNotMatch, func(_ *corev1.Pod, n fwk.NodeInfo, _ *oracle) bool {
		return len(n.GetPodsWithRequiredAntiAffinity()) > 0
	}},
	{"attach limits", nodevolumelimits.ErrReasonMaxVolumeCountExceeded, func(p *corev1.Pod, _ fwk.NodeInfo, _ *oracle) bool { return len(p.Spec.Volumes) > 0 }},
	{"missing CSI driver", "driver is not installed", func(p *corev1.Pod, _ fwk.NodeInfo, _ *oracle) bool { return len(p.Spec.Volumes) > 0 }},
	{"inline disks", volumerestrictions.ErrReasonDiskConflict, func(p *corev1.Pod, _ fwk.NodeInfo, _ *oracle) bool {
		return slices.ContainsFunc(p.Spec.Volumes, func(v corev1.Volume) bool { return v.AWSElasticBlockStore != nil })
	}},
	{"ReadWriteOncePod", volumerestrictions.ErrReasonReadWriteOncePodConflict, func(p *corev1.Pod, _ fwk.NodeInfo, o *oracle) bool {
		return usesClaim(p, o, func(c *corev1.PersistentVolumeClaim) bool { return c.Spec.AccessModes[0] == corev1.ReadWriteOncePod })
	}},
	{"extended resources by devices", "cannot allocate all claims", func(p *corev1.Pod, n fwk.NodeInfo, _ *oracle) bool {
		wanted := p.Spec.Containers[0].Resources.Requests[gpu]
		return len(p.Spec.ResourceClaims) == 0 && !wanted.IsZero() && n.GetAllocatable().GetScalarResources()[gpu] == 0
	}},
	{"planned nodes", "", func(_ *corev1.Pod, n fwk.NodeInfo, _ *oracle) bool { return strings.HasPrefix(n.Node().Name, "added") }},
}

func resized(pod *corev1.Pod) bool { return len(pod.Status.ContainerStatuses) > 0 }

// coverage counts, for each rule, the pods and nodes on which it accepted and refused.
type coverage map[string]*outcomes

type outcomes struct{ accepted, refused int }

func newCoverage() coverage {
	c := coverage{"scheduling gates": {}}
	for _, rule := range podRules(nil) {
		c[rule.name] = &outcomes{}
	}
	for _, rule := range clusterRules {
		c[rule.name] = &outcomes{}
	}
	return c
}

func (c coverage) names() []string { return slices.Sorted(maps.Keys(c)) }

func (o *outcomes) note(accepted, refused bool) {
	if accepted {
		o.accepted++
	} else if refused {
		o.refused++
	}
}

// note credits the rules that had a part in the scheduler's answers for one pod, which are by node name.
func (c coverage) note(o *oracle, w *world, s *subject, answers map[string]*fwk.Status) {
	for node, status := range answers {
		for _, rule := range clusterRules {
			if rule.applies(s.pod, must(o.snapshot.Get(node)), o) {
				c[rule.name].note(status.IsSuccess(), strings.Contains(status.Message(), rule.reason))
			}
		}
	}
	if s.without == nil {
		s.without = map[string]*corev1.Pod{}
		for _, rule := range podRules(w) {
			if template := s.template.DeepCopy(); rule.drop(&template.Spec) {
				s.without[rule.name] = admit(s.pod.Namespace, s.pod.Name, template)
			}
		}
	}
	for name, pod := range s.without {
		without := o.begin(pod)
		for node, status := range answers {
			c[name].note(status.IsSuccess(), !status.IsSuccess() && without.filter(node).IsSuccess())
		}
	}
}
