package cluster

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
)

// Pod returns one pod, or false if there is none.
func (c *Cluster) Pod(namespace, podName string) (Pod, bool) {
	if p := c.pods[name{namespace, podName}]; p != nil {
		return p.Pod, true
	}
	return Pod{}, false
}

// Budgeted reports whether a disruption budget covers the pod.
func (c *Cluster) Budgeted(view Pod) (covered bool) {
	if p := c.pods[nameOf(view.Object)]; p != nil {
		c.eachBudget(func(budget *policyv1.PodDisruptionBudget) { covered = covered || covers(budget, p.workload) })
	}
	return covered
}

// VolumeAffinities returns where each of the pod's existing volumes can be used.
func (c *Cluster) VolumeAffinities(view Pod) (selectors []*corev1.NodeSelector) {
	p := c.pods[nameOf(view.Object)]
	if p == nil {
		return nil
	}
	for _, claim := range c.volumeClaims(p) {
		if v := find[corev1.PersistentVolume](c, "", claim.Spec.VolumeName); v != nil && v.Spec.NodeAffinity != nil {
			selectors = append(selectors, v.Spec.NodeAffinity.Required)
		}
	}
	return selectors
}
