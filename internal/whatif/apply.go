package whatif

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/davit-autoscaler/davit/internal/kube/convert"
	"github.com/davit-autoscaler/davit/internal/model"
)

// World is a cluster under edit. The sources that it was made from stay as they were.
type World struct {
	model.Sources
	// Notes says, for people, what each edit did.
	Notes []string

	now       time.Time
	converter *convert.Converter
	lookup    *convert.Lookup
	// claims holds the names of the volume claims that exist.
	claims       map[string]bool
	defaultClass *string
}

// NewWorld starts from the sources and the cluster's storage objects.
func NewWorld(sources model.Sources, storage []runtime.Object, settings *model.Settings, now time.Time) *World {
	w := &World{Sources: sources, now: now, converter: convert.New(settings.Pods), lookup: convert.NewLookup(), claims: map[string]bool{}}
	w.Cluster, w.Inventory, w.State = new(*sources.Cluster), new(*sources.Inventory), new(*sources.State)
	w.Cluster.Pending = slices.Clone(w.Cluster.Pending)
	if surroundings := w.Cluster.Surroundings; surroundings != nil {
		for _, class := range surroundings.DeviceClasses {
			w.lookup.Put(class)
		}
	}
	for _, object := range storage {
		w.put(object)
	}
	return w
}

func (w *World) put(object runtime.Object) {
	switch o := object.(type) {
	case *storagev1.StorageClass:
		if o.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" {
			w.defaultClass = &o.Name
		}
	case *corev1.PersistentVolumeClaim:
		// A claim that exists keeps its volume, and so its zone.
		if w.claims[o.Namespace+"/"+o.Name] {
			return
		}
		w.claims[o.Namespace+"/"+o.Name] = true
	}
	w.lookup.Put(object)
}

// putClaim adds a claim as the API server would admit it.
func (w *World) putClaim(claim corev1.PersistentVolumeClaim) {
	claim.Spec.StorageClassName = cmp.Or(claim.Spec.StorageClassName, w.defaultClass)
	w.put(&claim)
}

// Apply adds the manifests' pods as pending. Like kubectl apply, a workload takes the place of one of the same name.
func (w *World) Apply(m *Manifests) {
	var claims []corev1.PersistentVolumeClaim
	for _, object := range m.support {
		if claim, is := object.(*corev1.PersistentVolumeClaim); is {
			claims = append(claims, *claim)
		} else {
			w.put(object)
		}
	}
	for _, claim := range claims {
		w.putClaim(claim)
	}
	last := map[string]int{}
	for i := range m.workloads {
		last[m.workloads[i].key()] = i
	}
	replaced := w.dropWorkloads(last)
	for i := range m.workloads {
		if load := &m.workloads[i]; last[load.key()] == i {
			w.add(load, replaced[load.key()])
		}
	}
	if len(m.skipped) > 0 {
		w.Notes = append(w.Notes, "left out, as kinds that davit makes no pods from: "+strings.Join(slices.Sorted(maps.Keys(m.skipped)), ", "))
	}
	w.sortPending()
}

func (w *World) add(load *workload, replaced int) {
	if load.kind == "DaemonSet" {
		set := &appsv1.DaemonSet{ObjectMeta: load.meta, Spec: appsv1.DaemonSetSpec{Template: load.template}}
		others := slices.DeleteFunc(slices.Clone(w.Cluster.DaemonSets), func(p *model.Pod) bool { return string(p.Owner) == load.key() })
		w.Cluster.DaemonSets = append(others, w.converter.DaemonSet(set, w.lookup))
		w.Notes = append(w.Notes, load.key()+": counted on new nodes only")
		return
	}
	var pod *model.Pod
	for i := range load.replicas {
		name := fmt.Sprintf("%s-%d", load.meta.Name, i)
		if load.kind == "Pod" {
			name = load.meta.Name
		}
		if pod == nil || pod.Claims != nil {
			pod = w.converter.Template(load.meta.Namespace, name, w.templateFor(load, name), w.lookup)
		}
		replica := *pod
		replica.Name, replica.UID, replica.Role = name, model.PodUID("manifest/"+load.key()+"/"+name), model.RoleWorkload
		w.Cluster.Pending = append(w.Cluster.Pending, w.refused(replica))
	}
	note := fmt.Sprintf("%s: %s", load.key(), model.Count(load.replicas, "pod"))
	if replaced > 0 {
		note += fmt.Sprintf(", in place of the %d that it has", replaced)
	}
	w.Notes = append(w.Notes, note)
}

// templateFor gives one pod of a StatefulSet its own claims.
func (w *World) templateFor(load *workload, pod string) *corev1.PodTemplateSpec {
	template := load.template.DeepCopy()
	for i := range template.Spec.Volumes {
		if ephemeral := template.Spec.Volumes[i].Ephemeral; ephemeral != nil && ephemeral.VolumeClaimTemplate != nil {
			spec := &ephemeral.VolumeClaimTemplate.Spec
			spec.StorageClassName = cmp.Or(spec.StorageClassName, w.defaultClass)
		}
	}
	for _, claim := range load.claims {
		volume := corev1.Volume{Name: claim.Name}
		claim.Namespace, claim.Name = load.meta.Namespace, claim.Name+"-"+pod
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}
		template.Spec.Volumes = append(template.Spec.Volumes, volume)
		w.putClaim(claim)
	}
	return template
}

// refused is the pod once the scheduler has turned it down and any delay has passed.
func (w *World) refused(pod model.Pod) *model.Pod {
	pod.Node, pod.Ready, pod.Created, pod.Refused = "", false, time.Unix(0, 0), w.now
	return &pod
}

// dropWorkloads removes the pods of the named workloads, and counts them.
func (w *World) dropWorkloads(keys map[string]int) map[string]int {
	dropped := map[string]int{}
	named := func(pod *model.Pod) string {
		for _, key := range []model.WorkloadKey{pod.Owner, w.Cluster.Workloads[pod.Owner].Service, model.WorkloadKey("Pod/" + pod.Ref())} {
			if _, is := keys[string(key)]; is && pod.Role == model.RoleWorkload {
				return string(key)
			}
		}
		return ""
	}
	drop := func(pod *model.Pod) bool {
		key := named(pod)
		dropped[key]++
		return key != ""
	}
	w.Cluster.Pending = slices.DeleteFunc(w.Cluster.Pending, drop)
	w.Cluster.Nodes = slices.Clone(w.Cluster.Nodes)
	for i, node := range w.Cluster.Nodes {
		w.Cluster.Nodes[i] = new(*node)
		w.Cluster.Nodes[i].Pods = slices.DeleteFunc(slices.Clone(node.Pods), drop)
	}
	return dropped
}

func (w *World) sortPending() {
	slices.SortStableFunc(w.Cluster.Pending, func(a, b *model.Pod) int {
		return cmp.Or(cmp.Compare(a.Identity.Namespace, b.Identity.Namespace), cmp.Compare(a.Name, b.Name))
	})
}
