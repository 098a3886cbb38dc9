package cluster

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/model"
)

func (c *Cluster) reconcile(w *workload) {
	if w.removed {
		return
	}
	// The controller object comes first, so that no pod is ever seen without it.
	publish := func() {
		for _, o := range w.controllers() {
			c.storeIfChanged(o)
		}
	}
	publish()
	switch w.Kind {
	case Deployment:
		c.reconcileDeployment(w)
	case StatefulSet:
		c.reconcileStatefulSet(w)
	case Job:
		c.resize(w, w.live(), w.Replicas-w.succeeded)
	case BarePods:
		c.resize(w, w.live(), min(w.Replicas, len(w.live())+max(w.Replicas-w.created, 0)))
	case DaemonSet, StaticPods:
		c.reconcileDaemons(w)
	}
	publish()
}

func where(pods []*pod, keep func(*pod) bool) []*pod {
	return slices.DeleteFunc(slices.Clone(pods), func(p *pod) bool { return !keep(p) })
}

func (w *workload) live() []*pod { return where(w.pods, func(p *pod) bool { return !p.Stopping() }) }

// resize creates or deletes pods until the set has the wanted size. Like a ReplicaSet, it deletes the unbound ones
// first, then the unready, then those that share a node with most of their kind, then the newest.
func (c *Cluster) resize(w *workload, set []*pod, wanted int) {
	for range wanted - len(set) {
		c.createPod(w, 0, nil)
	}
	surplus := len(set) - max(wanted, 0)
	if surplus <= 0 {
		return
	}
	crowd := map[*node]int{}
	for _, p := range set {
		crowd[p.node]++
	}
	worth := func(p *pod) int {
		switch {
		case p.node == nil:
			return 0
		case !p.ready():
			return 1
		}
		return 2
	}
	slices.Reverse(set)
	slices.SortStableFunc(set, func(a, b *pod) int {
		return cmp.Or(cmp.Compare(worth(a), worth(b)), cmp.Compare(crowd[b.node], crowd[a.node]))
	})
	for _, p := range set[:surplus] {
		c.deletePod(p, PodDeleted, nil)
	}
}

// reconcileDeployment rolls out with the default surge and unavailability of a quarter each.
func (c *Cluster) reconcileDeployment(w *workload) {
	live := w.live()
	fresh := where(live, func(p *pod) bool { return p.revision == w.revision })
	old := where(live, func(p *pod) bool { return p.revision != w.revision })
	keep := min(len(old), max(w.Replicas-w.Replicas/4-len(where(fresh, (*pod).ready)), 0))
	c.resize(w, old, keep)
	c.resize(w, fresh, min(w.Replicas, max(w.Replicas+(w.Replicas+3)/4-keep, len(fresh))))
}

func (c *Cluster) reconcileStatefulSet(w *workload) {
	byOrdinal := map[int]*pod{}
	for _, p := range slices.Clone(w.pods) {
		if byOrdinal[p.ordinal] = p; p.ordinal >= w.Replicas {
			c.deletePod(p, PodDeleted, nil)
		}
	}
	steady, outdated := true, (*pod)(nil)
	for ordinal := range w.Replicas {
		p := byOrdinal[ordinal]
		if p == nil && c.pods[name{w.Namespace, w.podName(ordinal)}] == nil {
			c.createPod(w, ordinal, nil)
		} else if p != nil && p.revision != w.revision {
			outdated = p
		}
		steady = steady && p != nil && p.ready()
	}
	if steady && outdated != nil {
		c.deletePod(outdated, PodDeleted, nil)
	}
}

// reconcileDaemons binds its pods itself. One that finds no room is not created.
func (c *Cluster) reconcileDaemons(w *workload) {
	served := map[*node]bool{}
	for _, p := range slices.Clone(w.pods) {
		if served[p.node] = true; p.revision != w.revision {
			c.deletePod(p, PodDeleted, nil)
		}
	}
	if len(served) == len(c.nodes) {
		return
	}
	sample := w.newPod(w.Name)
	affinity := nodeaffinity.GetRequiredNodeAffinity(sample)
	tolerations := append(sample.Spec.Tolerations, corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists})
	for _, name := range slices.Sorted(maps.Keys(c.nodes)) {
		n := c.nodes[name]
		if served[n] {
			continue
		}
		selected, _ := affinity.Match(n.object)
		_, barred := corehelpers.FindMatchingUntoleratedTaint(klog.Logger{}, n.object.Spec.Taints, tolerations,
			func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }, true)
		if selected && (!barred || w.Kind == StaticPods) && !n.silent && free(n).Covers(requestsOf(sample)) {
			c.createPod(w, 0, n)
		}
	}
}

func requestsOf(o *corev1.Pod) model.Resources {
	return model.ResourcesOf(resourcehelper.PodRequests(o, resourcehelper.PodResourcesOptions{})).With(model.ResourcePods, 1)
}

func free(n *node) model.Resources {
	left := model.ResourcesOf(n.object.Status.Allocatable)
	for _, p := range n.pods {
		left = left.Sub(requestsOf(p.Object))
	}
	return left
}

// controllers is the API objects that stand for the workload now.
func (w *workload) controllers() (objects []object) {
	live := w.live()
	count := func(keep func(*pod) bool) int32 { return int32(len(where(live, keep))) }
	replicas := int32(w.Replicas)
	switch w.Kind {
	case Deployment:
		for revision := 1; revision <= w.revision; revision++ {
			set := &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.revisionName(revision),
				OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "Deployment", Name: w.Name, Controller: ptr.To(true)}}}}
			set.Status.Replicas = count(func(p *pod) bool { return p.revision == revision })
			set.Status.ReadyReplicas = count(func(p *pod) bool { return p.revision == revision && p.ready() })
			if set.Spec.Replicas = &set.Status.Replicas; revision == w.revision && count(func(p *pod) bool { return p.revision != revision }) == 0 {
				set.Spec.Replicas = &replicas
			}
			objects = append(objects, set)
		}
	case StatefulSet:
		status := appsv1.StatefulSetStatus{Replicas: int32(len(live)), UpdateRevision: w.revisionName(w.revision), CurrentRevision: w.revisionName(w.revision)}
		if status.UpdatedReplicas = count(func(p *pod) bool { return p.revision == w.revision }); status.UpdatedReplicas < status.Replicas {
			status.CurrentRevision = w.revisionName(w.revision - 1)
		}
		objects = append(objects, &appsv1.StatefulSet{ObjectMeta: w.meta(), Spec: appsv1.StatefulSetSpec{Replicas: &replicas}, Status: status})
	case Job:
		objects = append(objects, &batchv1.Job{
			ObjectMeta: w.meta(), Spec: batchv1.JobSpec{Parallelism: &replicas, Completions: &replicas},
			Status: batchv1.JobStatus{Active: int32(len(live)), Succeeded: int32(w.succeeded)},
		})
	case DaemonSet:
		objects = append(objects, &appsv1.DaemonSet{
			ObjectMeta: w.meta(), Spec: appsv1.DaemonSetSpec{Template: w.Template}, Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: int32(len(w.pods))},
		})
	}
	return objects
}
