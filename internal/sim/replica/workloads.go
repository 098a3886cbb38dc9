package replica

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
)

// perPodLabels differ between the pods or revisions of a workload. The model of a cluster gives its own.
var perPodLabels = []string{
	appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey, appsv1.StatefulSetPodNameLabel, appsv1.PodIndexLabel,
}

// workloads gathers the pods by owner, and takes the first of each as the template. A pod whose node is not in names starts pending.
func (r *Replica) workloads(names map[model.NodeName]string) (workloads []cluster.Workload) {
	owners := map[string][]*model.Pod{}
	add := func(pod *model.Pod) {
		key := cmp.Or(string(r.Cluster.Workloads[pod.Owner].Service), string(pod.Owner), "Pod/"+pod.Ref())
		owners[key] = append(owners[key], pod)
	}
	for _, placed := range []bool{true, false} {
		for _, n := range r.Cluster.Nodes {
			for _, pod := range n.Pods {
				if pod.Role == model.RoleWorkload && !pod.Terminating() && placed == (names[n.Name] != "") {
					add(pod)
				}
			}
		}
	}
	for _, pod := range slices.Concat(r.Cluster.Pending, r.Cluster.DaemonSets) {
		add(pod)
	}
	taken := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(owners)) {
		w := r.workload(key, owners[key], names)
		for n := 2; taken[w.Name]; n++ {
			w.Name = fmt.Sprint(path.Base(key), "-", n)
		}
		taken[w.Name] = true
		workloads = append(workloads, w)
	}
	return workloads
}

func (r *Replica) workload(key string, pods []*model.Pod, names map[model.NodeName]string) cluster.Workload {
	first := pods[0]
	kind, _, _ := strings.Cut(key, "/")
	w := cluster.Workload{Name: path.Base(key), Namespace: first.Identity.Namespace, Kind: cluster.Kind(kind), Replicas: len(pods), Settled: true}
	w.Template = templateOf(first)
	switch w.Kind {
	case cluster.DaemonSet:
		w.Replicas = 0
		return w
	case cluster.Deployment, cluster.StatefulSet, cluster.Job, cluster.BarePods:
	case "ReplicaSet", "ReplicationController":
		w.Kind = cluster.Deployment
	default:
		kind, group, _ := strings.Cut(kind, ".")
		w.Kind, w.Template.OwnerReferences = cluster.Deployment, []metav1.OwnerReference{{APIVersion: group + "/v1", Kind: kind, Name: w.Name, Controller: new(true)}}
	}
	var zones []string
	for _, pod := range pods {
		if name := names[pod.Node]; name != "" {
			w.On = append(w.On, name)
		}
		if zone := volumeZone(pod); zone != "" {
			zones = append(zones, zone)
		}
	}
	if zones != nil {
		w.Volume = &cluster.Volume{Zones: zones}
	}
	if i := slices.IndexFunc(r.Cluster.Budgets, func(b *model.Budget) bool { return b.Covers(first) }); i >= 0 && w.Kind != cluster.BarePods {
		w.Budget = &cluster.Budget{MaxUnavailable: new(intstr.FromInt(r.Cluster.Budgets[i].Allowed))}
	}
	return w
}

// volumeZone is the one zone that the pod's volume ties it to, if there is one.
func volumeZone(pod *model.Pod) string {
	for _, reach := range pod.Class.Reach {
		for _, term := range reach.Terms {
			for _, e := range term.MatchExpressions {
				if len(reach.Terms) == 1 && len(e.Values) == 1 && strings.HasSuffix(e.Key, "/zone") {
					return e.Values[0]
				}
			}
		}
	}
	return ""
}

func templateOf(pod *model.Pod) corev1.PodTemplateSpec {
	class := pod.Class
	container := corev1.Container{Name: "main", Resources: corev1.ResourceRequirements{Requests: quantities(class.Requests)}}
	delete(container.Resources.Requests, corev1.ResourcePods)
	for _, p := range class.HostPorts {
		container.Ports = append(container.Ports, corev1.ContainerPort{ContainerPort: p.Port, HostPort: p.Port, HostIP: p.IP, Protocol: p.Protocol})
	}
	t := (&corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Identity.Labels}, Spec: corev1.PodSpec{
		Containers: []corev1.Container{container}, NodeSelector: class.NodeSelector, Affinity: class.Affinity, Tolerations: class.Tolerations,
		TopologySpreadConstraints: class.Spread, Priority: &pod.Priority, TerminationGracePeriodSeconds: new(int64(pod.Grace.Seconds())),
	}}).DeepCopy()
	maps.DeleteFunc(t.Labels, func(key, _ string) bool { return slices.Contains(perPodLabels, key) })
	for _, selector := range selectorsOf(&t.Spec) {
		if selector != nil {
			selector.MatchExpressions = slices.DeleteFunc(selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
				return slices.Contains(perPodLabels, e.Key)
			})
			maps.DeleteFunc(selector.MatchLabels, func(key, _ string) bool { return slices.Contains(perPodLabels, key) })
		}
	}
	marks := map[model.EvictionMark]string{model.EvictSafe: "true", model.EvictNever: "false", model.EvictOnCompletion: "on-completion"}
	if mark := marks[pod.Eviction]; mark != "" && pod.Role == model.RoleWorkload {
		t.Annotations = map[string]string{"cluster-autoscaler.kubernetes.io/safe-to-evict": mark}
	}
	if pod.LocalStorage != "" {
		t.Spec.Volumes = []corev1.Volume{{Name: pod.LocalStorage, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
	}
	return *t
}

// selectorsOf lists the selectors by which a pod is tied to others.
func selectorsOf(spec *corev1.PodSpec) (selectors []*metav1.LabelSelector) {
	for _, c := range spec.TopologySpreadConstraints {
		selectors = append(selectors, c.LabelSelector)
	}
	var terms []corev1.PodAffinityTerm
	if a := spec.Affinity; a != nil && a.PodAffinity != nil {
		terms = append(terms, a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution...)
	}
	if a := spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		terms = append(terms, a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution...)
	}
	for _, term := range terms {
		selectors = append(selectors, term.LabelSelector)
	}
	return selectors
}
