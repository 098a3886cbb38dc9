package fit_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	zoneKey = corev1.LabelTopologyZone
	hostKey = corev1.LabelHostname
	ebs     = "ebs.csi.aws.com"
)

func template(zone string) *model.Node {
	return &model.Node{
		Type: "m5.large", Labels: map[string]string{zoneKey: zone}, AttachLimits: map[string]int{ebs: 25},
		Allocatable: model.Resources{MilliCPU: 1930, Memory: 6759 << 20, Pods: 29},
	}
}

func node(name, zone string, pods ...*model.Pod) *model.Node {
	n := template(zone)
	n.Name, n.Labels[hostKey], n.Phase, n.Pods = model.NodeName(name), name, model.PhaseReady, pods
	return n
}

func class(milliCPU int64, edits ...func(*model.PodClass)) *model.PodClass {
	c := &model.PodClass{Requests: model.Resources{MilliCPU: milliCPU, Pods: 1}}
	for _, edit := range edits {
		edit(c)
	}
	return c
}

func pod(app string, class *model.PodClass) *model.Pod {
	return &model.Pod{Name: app, Class: class, Identity: &model.Identity{Namespace: "shop", Labels: map[string]string{"app": app}}}
}

func daemon(name string, class *model.PodClass) *model.Pod {
	p := pod(name, class)
	p.Role, p.Owner = model.RoleDaemon, model.WorkloadKey("DaemonSet/shop/"+name)
	return p
}

func selects(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func spreads(app, key string, when corev1.UnsatisfiableConstraintAction) func(*model.PodClass) {
	return func(c *model.PodClass) {
		c.Spread = append(c.Spread, corev1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: when, LabelSelector: selects(app)})
	}
}

func avoids(app, key string) func(*model.PodClass) {
	return func(c *model.PodClass) {
		c.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: selects(app)}},
		}}
	}
}

func joins(app, key string) func(*model.PodClass) {
	return func(c *model.PodClass) {
		c.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: selects(app)}},
		}}
	}
}

func withVolume(p *model.Pod, id string) *model.Pod {
	p.Claims = &model.Claims{Volumes: []model.Volume{{Claim: id, Driver: ebs, ID: id}}}
	return p
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func expectReasons(t *testing.T, got []model.Reason, want ...string) {
	t.Helper()
	var texts []string
	for _, r := range got {
		texts = append(texts, fmt.Sprintf("%s: %s", r.Code, r.Text))
	}
	if !slices.Equal(texts, want) {
		t.Errorf("got reasons %q, want %q", texts, want)
	}
}

// fullCluster has 30 pods on each node, in services of 50, a fifth of them with host anti-affinity.
func fullCluster(nodes int) fit.Input {
	var in fit.Input
	for i := range nodes {
		in.Nodes = append(in.Nodes, node(fmt.Sprint("node", i), fmt.Sprint("zone", i%3)))
	}
	for service := range nodes * 30 / 50 {
		app := fmt.Sprint("app", service)
		first := pod(app, class(60))
		if service%5 == 0 {
			avoids(app, hostKey)(first.Class)
		}
		for replica := range 50 {
			p, n := *first, in.Nodes[(service*50+replica)%nodes]
			n.Pods = append(n.Pods, &p)
		}
	}
	return in
}
