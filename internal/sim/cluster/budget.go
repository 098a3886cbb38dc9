package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// covers goes by the labels that a workload's pods share.
func covers(budget *policyv1.PodDisruptionBudget, w *workload) bool {
	if budget.Namespace != w.Namespace {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	return err == nil && selector.Matches(labels.Set(w.Template.Labels))
}

func (c *Cluster) eachBudget(visit func(*policyv1.PodDisruptionBudget)) {
	for _, n := range slices.SortedFunc(maps.Keys(c.budgets), name.compare) {
		visit(find[policyv1.PodDisruptionBudget](c, n.namespace, n.name))
	}
}

func (c *Cluster) statusOf(budget *policyv1.PodDisruptionBudget) policyv1.PodDisruptionBudgetStatus {
	var expected, healthy, desired int
	for _, w := range c.workloads {
		if w.removed || !covers(budget, w) {
			continue
		}
		healthy += len(where(w.pods, (*pod).ready))
		if w.Kind == Deployment || w.Kind == StatefulSet {
			expected += w.Replicas
		} else {
			expected += len(w.pods)
		}
	}
	// A malformed percentage counts as zero, and so as no room for maxUnavailable.
	if most := budget.Spec.MaxUnavailable; most != nil {
		unavailable, _ := intstr.GetScaledValueFromIntOrPercent(most, expected, true)
		desired = max(expected-unavailable, 0)
	} else {
		desired, _ = intstr.GetScaledValueFromIntOrPercent(budget.Spec.MinAvailable, expected, true)
	}
	return policyv1.PodDisruptionBudgetStatus{
		ExpectedPods: int32(expected), CurrentHealthy: int32(healthy), DesiredHealthy: int32(desired), DisruptionsAllowed: int32(max(healthy-desired, 0)),
	}
}

func (c *Cluster) updateBudgets() {
	c.eachBudget(func(budget *policyv1.PodDisruptionBudget) {
		updated := *budget
		updated.Status = c.statusOf(budget)
		c.storeIfChanged(&updated)
	})
}

// budgetAllows is the Eviction API's verdict on a pod.
func (c *Cluster) budgetAllows(p *pod) error {
	var budgets []*policyv1.PodDisruptionBudget
	c.eachBudget(func(budget *policyv1.PodDisruptionBudget) {
		if covers(budget, p.workload) {
			budgets = append(budgets, budget)
		}
	})
	switch {
	case len(budgets) == 0 || p.Stopping() || p.Object.Status.Phase == "Pending":
		return nil
	case len(budgets) > 1:
		return apierrors.NewInternalError(errors.New("this pod has more than one PodDisruptionBudget, which the eviction subresource does not support"))
	}
	status := c.statusOf(budgets[0])
	sparesUnready := ptr.Deref(budgets[0].Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow ||
		(status.CurrentHealthy >= status.DesiredHealthy && status.DesiredHealthy > 0)
	if status.DisruptionsAllowed > 0 || (!p.ready() && sparesUnready) {
		return nil
	}
	return apierrors.NewTooManyRequests(fmt.Sprintf("Cannot evict pod as it would violate the pod's disruption budget %s.", budgets[0].Name), 0)
}
