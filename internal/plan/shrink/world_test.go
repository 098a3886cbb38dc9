package shrink

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
)

var (
	now     = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	longAgo = now.Add(-48 * time.Hour)
)

// world builds a snapshot. Its nodes have 4 GiB for each core, and cost 5 cents a core.
type world struct {
	model.Snapshot
	settings model.Settings
	pods     int
}

func newWorld() *world {
	w := &world{settings: model.DefaultSettings()}
	w.At, w.State = now, model.NewState()
	w.Cluster = &model.Cluster{Workloads: map[model.WorkloadKey]model.Workload{}, Blind: map[string]bool{}}
	w.Inventory = &model.Inventory{}
	return w
}

func (w *world) group(name model.GroupName, cores int64, zones ...model.Zone) *model.Group {
	kind := model.InstanceType(fmt.Sprintf("m.%d", cores))
	g := &model.Group{
		Name: name, Max: 100_000, Zones: model.ZoneCounts{}, Direct: true, Ownership: model.Ownership{Ours: true},
		Facts:     &model.GroupFacts{Name: name, Zones: zones, Market: model.OnDemand, Choices: []model.TypeChoice{{Type: kind, Weight: 1}}},
		ScaleDown: w.settings.ScaleDown.ScaleDownRules,
	}
	size, price := model.Resources{MilliCPU: cores * 1000, Memory: cores << 32, Pods: 110}, model.Price(cores*50_000)
	for _, zone := range zones {
		g.Zones[zone] = 0
		g.Offerings = append(g.Offerings, &model.Offering{
			Group: name, Zone: zone, Type: kind, Weight: 1, Market: model.OnDemand, Price: price, ListPrice: price,
			Node: &model.Node{
				Labels:   map[string]string{corev1.LabelTopologyZone: string(zone), "group": string(name)},
				Capacity: size, Allocatable: size, Zone: zone, Type: kind, Ready: true, Phase: model.PhaseReady, Group: name, Weight: 1, Price: price,
			},
		})
	}
	w.Groups = append(w.Groups, g)
	return g
}

// node adds a ready node in the zone that its name starts with, unneeded for long if it is unneeded at all.
func (w *world) node(g *model.Group, name model.NodeName, pods ...*model.Pod) *model.Node {
	at := slices.IndexFunc(g.Offerings, func(o *model.Offering) bool { return strings.HasPrefix(string(name), string(o.Zone)) })
	n := *g.Offerings[at].Node
	n.Name, n.Instance, n.Created, n.UnneededSince, n.Pods = name, model.InstanceID("i-"+name), longAgo, longAgo, pods
	n.Labels = maps.Clone(n.Labels)
	n.Labels[corev1.LabelHostname] = string(name)
	for _, pod := range pods {
		pod.Node = name
	}
	w.Nodes = append(w.Nodes, &n)
	return &n
}

// service is the pods of one ReplicaSet.
type service struct {
	world *world
	model.Pod
}

func (w *world) service(name string, milliCPU int64) *service {
	owner := model.WorkloadKey("ReplicaSet/default/" + name)
	w.Cluster.Workloads[owner] = model.Workload{Replicas: 3, Service: owner}
	return &service{w, model.Pod{
		Name: name, Owner: owner, Created: longAgo, Ready: true,
		Identity: &model.Identity{Namespace: "default", Labels: map[string]string{"app": name}},
		Class:    &model.PodClass{Key: model.ClassKey(name), Requests: model.Resources{MilliCPU: milliCPU, Memory: milliCPU << 20, Pods: 1}},
	}}
}

func (s *service) pod() *model.Pod {
	pod := s.Pod
	s.world.pods++
	pod.Name = fmt.Sprintf("%s-%d", s.Name, s.world.pods)
	pod.UID = model.PodUID(pod.Name)
	return &pod
}

func (s *service) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: s.Identity.Labels}
}

func (s *service) onePerHost() *service {
	s.Class.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: s.selector()}},
	}}
	return s
}

func (s *service) spread(key string, when corev1.UnsatisfiableConstraintAction) *service {
	s.Class.Spread = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: when, LabelSelector: s.selector()}}
	return s
}

func (s *service) budget(allowed int) *service {
	c := s.world.Cluster
	c.Budgets = append(c.Budgets, &model.Budget{Namespace: "default", Name: s.Name, Selector: labels.SelectorFromSet(s.Identity.Labels), Allowed: allowed})
	return s
}

// pod is the one pod of a new service.
func (w *world) pod(milliCPU int64) *model.Pod {
	return w.service(fmt.Sprintf("s%d", w.pods), milliCPU).pod()
}

func drain(n *model.Node, cause model.Cause) {
	n.Phase, n.Drain = model.PhaseLeaving, &model.Drain{Cause: cause, Instance: n.Instance, Started: now}
}

// settle derives what assembling a snapshot would.
func (w *world) settle() {
	slices.SortFunc(w.Nodes, func(a, b *model.Node) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(w.Groups, func(a, b *model.Group) int { return cmp.Compare(a.Name, b.Name) })
	for _, g := range w.Groups {
		g.Size, g.Room = 0, g.Max
		for zone := range g.Zones {
			g.Zones[zone] = 0
		}
	}
	for _, n := range w.Nodes {
		g := w.Group(n.Group)
		if g == nil {
			continue
		}
		if g.Room--; n.Phase != model.PhaseLeaving {
			g.Size++
			g.Zones[n.Zone]++
		}
	}
}

func (w *world) serve() (*grow.Planner, *model.Plan) {
	plan := &model.Plan{}
	grower := grow.New(&w.Snapshot, &w.settings, plan, func(pod *model.Pod) bool { return Movable(pod, &w.settings, w.At) })
	grower.Serve()
	return grower, plan
}

func (w *world) plan() *model.Plan {
	w.settle()
	grower, plan := w.serve()
	Pass(&w.Snapshot, &w.settings, grower, plan)
	grower.Finish()
	return plan
}

// summary has one word for each decision: -node:cause removes, ~nodes:cause retires, !node:code aborts,
// +group/zone launches, and node:codes stays, with a ? in front if it is unneeded.
func summary(plan *model.Plan) string {
	var words []string
	for _, r := range plan.Removals {
		words = append(words, fmt.Sprintf("-%s:%s", r.Node, r.Cause)+
			map[bool]string{true: ",replace"}[r.Replace]+map[bool]string{true: ",suspend"}[r.Suspend])
	}
	for _, r := range plan.Retirements {
		words = append(words, fmt.Sprintf("~%v:%s", r.Nodes, r.Cause))
	}
	for _, a := range plan.Aborts {
		words = append(words, fmt.Sprintf("!%s:%s", a.Node, a.Reason.Code))
	}
	for _, l := range plan.Launches {
		for _, n := range l.Nodes {
			words = append(words, fmt.Sprintf("+%s/%s", l.Group, n.Offering.Zone))
		}
	}
	for _, s := range plan.Stays {
		var codes []string
		for _, r := range s.Reasons {
			codes = append(codes, string(r.Code))
		}
		mark := map[bool]string{true: "?"}[slices.Contains(plan.Unneeded, s.Node)]
		words = append(words, fmt.Sprintf("%s%s:%s", mark, s.Node, strings.Join(codes, ",")))
	}
	return strings.Join(words, " ")
}
