package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/kube/convert"
)

// maxReplicas keeps a slip of the keyboard from using up the machine's memory.
const maxReplicas = 100_000

var systemPriorities = map[string]int32{"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}

type workload struct {
	Workload
	// revision counts the templates that it has had.
	revision int
	pods     []*pod
	// created and succeeded count pods since its start.
	created, succeeded int
	dirty, removed     bool
}

func (w *workload) onEveryNode() bool { return w.Kind == DaemonSet || w.Kind == StaticPods }

func (c *Cluster) workload(name string) (*workload, error) {
	if i := slices.IndexFunc(c.workloads, func(w *workload) bool { return w.Name == name && !w.removed }); i >= 0 {
		return c.workloads[i], nil
	}
	return nil, fmt.Errorf("there is no workload %s", name)
}

// Apply creates a workload or updates the one of that name. A changed template is rolled out.
func (c *Cluster) Apply(spec Workload) error {
	spec.Namespace, spec.Kind, spec.Template = cmp.Or(spec.Namespace, metav1.NamespaceDefault), cmp.Or(spec.Kind, Deployment), *spec.Template.DeepCopy()
	if spec.Template.Labels["app"] == "" {
		metav1.SetMetaDataLabel(&spec.Template.ObjectMeta, "app", spec.Name)
	}
	w, _ := c.workload(spec.Name)
	if err := c.check(spec, w); err != nil {
		return fmt.Errorf("workload %s: %w", spec.Name, err)
	}
	if w == nil {
		w = &workload{}
		c.workloads = append(c.workloads, w)
	}
	if !reflect.DeepEqual(w.Template, spec.Template) {
		w.revision++
	}
	w.Workload = spec
	if find[corev1.Namespace](c, "", w.Namespace) == nil {
		c.store(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace, Labels: map[string]string{corev1.LabelMetadataName: w.Namespace}}})
	}
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: w.meta()}
	if b := w.Budget; b != nil {
		budget.Spec = policyv1.PodDisruptionBudgetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: w.Template.Labels}, MinAvailable: b.MinAvailable, MaxUnavailable: b.MaxUnavailable,
		}
		c.Put(budget)
	} else {
		c.Delete(budget)
	}
	c.reconcile(w)
	w.On, w.Settled = nil, false
	c.updateBudgets()
	return nil
}

func (c *Cluster) check(spec Workload, old *workload) error {
	switch {
	case spec.Name == "":
		return errors.New("it has no name")
	case !slices.Contains([]Kind{Deployment, StatefulSet, Job, DaemonSet, BarePods, StaticPods}, spec.Kind):
		return fmt.Errorf("there is no kind %q; use Deployment, StatefulSet, Job, DaemonSet, Pod or Static", spec.Kind)
	case old != nil && (old.Kind != spec.Kind || old.Namespace != spec.Namespace):
		return errors.New("its kind and namespace cannot change")
	case spec.Replicas < 0 || spec.Replicas > maxReplicas:
		return fmt.Errorf("it has %d replicas; give 0 to %d", spec.Replicas, maxReplicas)
	case spec.Budget != nil && (spec.Budget.MinAvailable == nil) == (spec.Budget.MaxUnavailable == nil):
		return errors.New("its budget needs one of minAvailable and maxUnavailable")
	}
	for _, name := range spec.On {
		if c.nodes[name] == nil {
			return fmt.Errorf("there is no node %s", name)
		}
	}
	return nil
}

// Scale sets a workload's number of replicas.
func (c *Cluster) Scale(name string, replicas int) error {
	w, err := c.workload(name)
	if err != nil {
		return err
	}
	spec := w.Workload
	spec.Replicas = replicas
	return c.Apply(spec)
}

// Remove deletes a workload with its pods and its budget. Its volumes stay.
func (c *Cluster) Remove(name string) error {
	w, err := c.workload(name)
	if err != nil {
		return err
	}
	w.removed = true
	for _, p := range slices.Clone(w.pods) {
		c.deletePod(p, PodDeleted, nil)
	}
	for _, o := range w.controllers() {
		c.remove(o)
	}
	c.Delete(&policyv1.PodDisruptionBudget{ObjectMeta: w.meta()})
	return nil
}

// BindPod gives a workload one more replica, straight on a node, whatever its taints.
func (c *Cluster) BindPod(workload, node string) error {
	w, err := c.workload(workload)
	if err != nil {
		return err
	}
	// Whatever else the controller has to create comes first, so that the node gets the added pod.
	c.reconcile(w)
	spec := w.Workload
	spec.Replicas, spec.On = spec.Replicas+1, []string{node}
	return c.Apply(spec)
}

func (w *workload) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name}
}

func (w *workload) revisionName(revision int) string { return w.Name + "-v" + strconv.Itoa(revision) }

func (w *workload) podName(ordinal int) string { return w.Name + "-" + strconv.Itoa(ordinal) }

// newPod is a pod of the present revision, as the API server would admit it.
func (w *workload) newPod(name string) *corev1.Pod {
	template := w.Template
	template.Labels = maps.Clone(template.Labels)
	owner := metav1.OwnerReference{APIVersion: "apps/v1", Kind: string(w.Kind), Name: w.Name, Controller: ptr.To(true)}
	switch w.Kind {
	case Deployment:
		owner.Kind, owner.Name = "ReplicaSet", w.revisionName(w.revision)
		template.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = owner.Name
	case StatefulSet:
		template.Labels[appsv1.StatefulSetPodNameLabel] = name
	case Job:
		owner.APIVersion = "batch/v1"
	}
	o := convert.Admit(w.Namespace, name, &template)
	o.Status.Phase = corev1.PodPending
	if priority, ok := systemPriorities[o.Spec.PriorityClassName]; ok {
		o.Spec.Priority = &priority
	}
	if w.Kind == StaticPods {
		metav1.SetMetaDataAnnotation(&o.ObjectMeta, corev1.MirrorPodAnnotationKey, "static")
	} else if w.Kind != BarePods && len(template.OwnerReferences) == 0 {
		o.OwnerReferences = []metav1.OwnerReference{owner}
	} else {
		o.OwnerReferences = template.OwnerReferences
	}
	return o
}

// createPod leaves the pod to the scheduler unless it is given a node, or On names one.
func (c *Cluster) createPod(w *workload, ordinal int, n *node) {
	name := w.podName(ordinal)
	if w.Kind != StatefulSet {
		c.serial++
		name = fmt.Sprintf("%s-%06d", w.Name, c.serial)
	}
	if n == nil && len(w.On) > 0 {
		n, w.On = c.nodes[w.On[0]], w.On[1:]
	}
	p := &pod{Pod: Pod{Object: w.newPod(name), Workload: w.Name, Kind: w.Kind}, workload: w, revision: w.revision, ordinal: ordinal}
	settled := n != nil && w.Settled
	if settled {
		p.Object.CreationTimestamp = metav1.NewTime(c.stamp().Add(-initialAge))
	}
	c.addClaims(p)
	w.created, w.pods, c.pods[nameOf(p.Object)] = w.created+1, append(w.pods, p), p
	if n != nil {
		p.Object.Spec.NodeName = n.object.Name
	}
	c.store(p.Object)
	c.ownClaims(p)
	c.tell(PodCreated, p, "")
	if n != nil {
		c.bind(p, n, settled)
	}
	c.stir()
}
