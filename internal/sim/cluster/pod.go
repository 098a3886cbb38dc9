package cluster

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

type pod struct {
	Pod
	workload *workload
	// revision is that of the template that it came from, and ordinal its place in a StatefulSet.
	revision, ordinal int
	// node is nil while it is pending.
	node *node
}

func viewsOf(pods []*pod) (views []Pod) {
	for _, p := range pods {
		views = append(views, p.Pod)
	}
	return views
}

func (c *Cluster) exists(p *pod) bool { return c.pods[nameOf(p.Object)] == p }

func (p *pod) ready() bool {
	return !p.Stopping() && slices.ContainsFunc(p.Object.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (c *Cluster) editPod(p *pod, edit func(*corev1.Pod)) {
	// Only the metadata, the node name and the status ever change, so the rest stays shared.
	edited := *p.Object
	edited.Status = *p.Object.Status.DeepCopy()
	edit(&edited)
	p.Object, p.workload.dirty = &edited, true
	c.store(p.Object)
	c.stir()
}

func (c *Cluster) setCondition(o *corev1.Pod, kind corev1.PodConditionType, holds bool, reason string) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason, LastTransitionTime: c.stamp()}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	o.Status.Conditions = append(slices.DeleteFunc(o.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }), condition)
}

func (c *Cluster) setPodReady(p *pod, ready bool) {
	c.editPod(p, func(o *corev1.Pod) {
		o.Status.Phase = corev1.PodRunning
		c.setCondition(o, corev1.PodReady, ready, "")
	})
}

func (c *Cluster) bind(p *pod, n *node, atOnce bool) {
	p.node, n.pods = n, append(n.pods, p)
	c.provide(p, n)
	c.editPod(p, func(o *corev1.Pod) {
		o.Spec.NodeName, o.Status.NominatedNodeName = n.object.Name, ""
		c.setCondition(o, corev1.PodScheduled, true, "")
	})
	c.tell(PodBound, p, "")
	if atOnce && !n.silent {
		c.run(p)
	} else {
		c.startPod(p, p.workload.StartAfter.Or(2*time.Second))
	}
}

func (c *Cluster) startPod(p *pod, after time.Duration) {
	c.whileAlive(p.node, after, func() {
		if c.exists(p) && !p.Stopping() {
			c.run(p)
		}
	})
}

func (c *Cluster) run(p *pod) {
	w := p.workload
	p.Running = true
	c.setPodReady(p, !w.NeverReady)
	c.tell(PodRunning, p, "")
	if w.RunFor > 0 {
		c.whileAlive(p.node, w.RunFor.D(), func() {
			if c.exists(p) && !p.Stopping() {
				w.succeeded++
				c.removePod(p)
			}
		})
	}
}

// deletePod begins a graceful deletion. A pod on a silent node stays until its Node goes.
func (c *Cluster) deletePod(p *pod, why EventKind, graceSeconds *int64) {
	if p.Stopping() {
		return
	}
	c.tell(why, p, "")
	if p.node == nil {
		c.removePod(p)
		return
	}
	seconds := ptr.Deref(graceSeconds, ptr.Deref(p.Object.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds))
	grace := time.Duration(seconds) * time.Second
	c.editPod(p, func(o *corev1.Pod) {
		o.DeletionTimestamp, o.DeletionGracePeriodSeconds = ptr.To(metav1.NewTime(c.stamp().Add(grace))), &seconds
	})
	c.whileAlive(p.node, min(grace, p.workload.StopAfter.Or(time.Second)), func() { c.removePod(p) })
}

func (c *Cluster) removePod(p *pod) {
	if !c.exists(p) {
		return
	}
	same := func(other *pod) bool { return other == p }
	w := p.workload
	delete(c.pods, nameOf(p.Object))
	p.Running, w.pods, w.dirty = false, slices.DeleteFunc(w.pods, same), true
	if p.node != nil {
		p.node.pods = slices.DeleteFunc(p.node.pods, same)
	}
	c.remove(p.Object)
	c.release(p)
	c.stir()
	c.tell(PodGone, p, "")
}
