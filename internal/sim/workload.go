package sim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
)

// Workload is a cluster.Workload with short ways to write its template. On takes references to nodes, and its pods are
// dealt round the nodes that they name until all are placed.
type Workload struct {
	cluster.Workload
	CPU    *resource.Quantity `json:"cpu"`
	Memory *resource.Quantity `json:"memory"`
	// Requests has any other resources.
	Requests     corev1.ResourceList `json:"requests"`
	Labels       map[string]string   `json:"labels"`
	Annotations  map[string]string   `json:"annotations"`
	NodeSelector map[string]string   `json:"nodeSelector"`
	// Tolerate lists the keys of taints.
	Tolerate []string `json:"tolerate"`
	// Apart, Spread and SoftSpread tie the pods to each other over "node", "zone" or any label.
	Apart      string `json:"apart"`
	Spread     string `json:"spread"`
	SoftSpread string `json:"softSpread"`
	// Spec stands for the template's spec.
	Spec *corev1.PodSpec `json:"spec"`
}

func (w *World) apply(in Workload) error {
	out := in.Workload
	out.Template, out.On = in.template(), nil
	var nodes []string
	for _, ref := range in.On {
		names, err := w.nodeNames(ref)
		if err != nil {
			return err
		}
		nodes = append(nodes, names...)
	}
	for i := 0; len(nodes) > 0 && i < min(out.Replicas, maxDealt); i++ {
		out.On = append(out.On, nodes[i%len(nodes)])
	}
	out.Settled = out.Settled || (len(nodes) > 0 && w.lives == 0)
	if err := w.Cluster.Apply(out); err != nil {
		return err
	}
	w.workloads[in.Name] = out
	return nil
}

// maxDealt is more replicas than the model of a cluster accepts.
const maxDealt = 1_000_000

func (in Workload) template() corev1.PodTemplateSpec {
	t := *in.Template.DeepCopy()
	if in.Spec != nil {
		t.Spec = *in.Spec.DeepCopy()
	}
	t.Labels, t.Annotations = merged(t.Labels, in.Labels), merged(t.Annotations, in.Annotations)
	t.Spec.NodeSelector = merged(t.Spec.NodeSelector, in.NodeSelector)
	if len(t.Spec.Containers) == 0 {
		t.Spec.Containers = []corev1.Container{{Name: "main"}}
	}
	requests := &t.Spec.Containers[0].Resources.Requests
	*requests = merged(*requests, in.Requests)
	for name, amount := range map[corev1.ResourceName]*resource.Quantity{corev1.ResourceCPU: in.CPU, corev1.ResourceMemory: in.Memory} {
		if amount != nil {
			*requests = merged(*requests, corev1.ResourceList{name: *amount})
		}
	}
	for _, key := range in.Tolerate {
		t.Spec.Tolerations = append(t.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	}
	in.tie(&t.Spec, &metav1.LabelSelector{MatchLabels: map[string]string{"app": cmp.Or(t.Labels["app"], in.Name)}})
	return t
}

func (in Workload) tie(spec *corev1.PodSpec, own *metav1.LabelSelector) {
	key := func(short string) string {
		return cmp.Or(map[string]string{"node": corev1.LabelHostname, "zone": corev1.LabelTopologyZone}[short], short)
	}
	spread := func(over string, otherwise corev1.UnsatisfiableConstraintAction) {
		if over != "" {
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints,
				corev1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: key(over), WhenUnsatisfiable: otherwise, LabelSelector: own})
		}
	}
	spread(in.Spread, corev1.DoNotSchedule)
	spread(in.SoftSpread, corev1.ScheduleAnyway)
	if in.Apart != "" {
		spec.Affinity = cmp.Or(spec.Affinity, &corev1.Affinity{})
		spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: key(in.Apart), LabelSelector: own}},
		}
	}
}

func merged[M ~map[K]V, K comparable, V any](into, from M) M {
	if into == nil {
		return maps.Clone(from)
	}
	maps.Copy(into, from)
	return into
}

// rollOut gives a workload a new revision, with the replicas that it has now.
func (w *World) rollOut(name string) error {
	spec, ok := w.workloads[name]
	if !ok {
		return fmt.Errorf("there is no workload %s", name)
	}
	spec.Template, spec.On, spec.Settled = *spec.Template.DeepCopy(), nil, false
	metav1.SetMetaDataAnnotation(&spec.Template.ObjectMeta, "kubectl.kubernetes.io/restartedAt", w.Now().String())
	w.workloads[name] = spec
	return w.Cluster.Apply(spec)
}

func (w *World) scale(name string, replicas int) error {
	if spec, ok := w.workloads[name]; ok {
		spec.Replicas = replicas
		w.workloads[name] = spec
	}
	return w.Cluster.Scale(name, replicas)
}

// instances finds every instance, ended ones too, that a reference means: "*" for all, or GROUP, GROUP/ZONE, and either
// with /N for the one launched Nth, from 0 (/live/N counts only live ones); or @WORKLOAD for those on which its pods are now.
func (w *World) instances(ref string) ([]cloud.Instance, error) {
	all := w.Cloud.Instances()
	if workload, ok := strings.CutPrefix(ref, "@"); ok {
		pods, err := w.pods(workload)
		return slices.DeleteFunc(all, func(in cloud.Instance) bool {
			return !slices.ContainsFunc(pods, func(p cluster.Pod) bool { return p.Object.Spec.NodeName == in.DNSName })
		}), err
	}
	parts := strings.Split(ref, "/")
	group, known := w.Cloud.Group(parts[0])
	if !known && parts[0] != anything && !slices.ContainsFunc(all, func(in cloud.Instance) bool { return in.Group == parts[0] }) {
		return nil, fmt.Errorf("there is no group %s", parts[0])
	}
	all = slices.DeleteFunc(all, func(in cloud.Instance) bool { return parts[0] != anything && in.Group != parts[0] })
	for _, part := range parts[1:] {
		if part == "live" {
			all = slices.DeleteFunc(all, func(in cloud.Instance) bool { return !in.State.Live() })
		} else if n, err := strconv.Atoi(part); err == nil && n >= 0 {
			all = all[min(n, len(all)):min(n+1, len(all))]
		} else if zone := w.Cloud.Zone(part); !known || slices.Contains(group.Spec.Zones, zone) {
			all = slices.DeleteFunc(all, func(in cloud.Instance) bool { return in.Zone != zone })
		} else {
			return nil, fmt.Errorf("group %s has no zone %s", parts[0], part)
		}
	}
	return all, nil
}

// ErrNoInstance is the error of an action that finds nothing to act on.
var ErrNoInstance = errors.New("no live instance")

// liveInstances is for actions, which must find something to act on.
func (w *World) liveInstances(ref string) ([]cloud.Instance, error) {
	all, err := w.instances(ref)
	if all = slices.DeleteFunc(all, func(in cloud.Instance) bool { return !in.State.Live() }); err == nil && len(all) == 0 {
		err = fmt.Errorf("%s means %w", ref, ErrNoInstance)
	}
	return all, err
}

// nodeNames also takes the name of a Node.
func (w *World) nodeNames(ref string) (names []string, err error) {
	if w.Cluster.Node(ref) != nil {
		return []string{ref}, nil
	}
	all, err := w.liveInstances(ref)
	for _, in := range all {
		names = append(names, in.DNSName)
	}
	return names, err
}

func (w *World) pods(workload string) ([]cluster.Pod, error) {
	if workload == anything {
		return slices.DeleteFunc(w.Cluster.Pods(), func(p cluster.Pod) bool { return !p.Moves() }), nil
	}
	if _, known := w.workloads[workload]; !known {
		return nil, fmt.Errorf("there is no workload %s", workload)
	}
	return w.Cluster.Pods(workload), nil
}
