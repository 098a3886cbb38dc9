package capacity

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/davit-autoscaler/davit/internal/model"
)

const resourceNodes = "nodes"

// quota is a CapacityQuota.
type quota struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selector *metav1.LabelSelector `json:"selector"`
		Limits   struct {
			Resources corev1.ResourceList `json:"resources"`
		} `json:"limits"`
	} `json:"spec"`
	Status quotaStatus `json:"status"`
}

type quotaStatus struct {
	Used       *usage             `json:"used"`
	Conditions []metav1.Condition `json:"conditions"`
}

// usage writes a nil amount as null, which removes a resource that is no longer limited.
type usage struct {
	Resources map[string]*resource.Quantity `json:"resources"`
}

// quota brings a quota's status up to date, and gives its limits; nil if it is not valid.
func (r *round) quota(q *quota, status *quotaStatus) *model.Quota {
	c := r.conditions(q, &status.Conditions)
	limit, err := q.parse()
	if err != nil {
		c.set("Valid", false, "ValidationFailed", "the quota is not enforced: "+err.Error())
		c.set("Reconciled", false, "ReconciliationFailed", "the quota is not valid")
		return nil
	}
	c.set("Valid", true, "ValidationSucceeded", "the quota is enforced")
	c.set("Reconciled", true, "ReconciliationSucceeded", "used counts the registered nodes")
	var total model.Resources
	var nodes int64
	for _, node := range r.cluster.Nodes {
		if node.Labels["type"] != "virtual-kubelet" && limit.Selector.Matches(labels.Set(node.Labels)) {
			total, nodes = total.Add(node.Capacity), nodes+1
		}
	}
	used := map[string]*resource.Quantity{}
	if status.Used != nil {
		for stale := range status.Used.Resources {
			used[stale] = nil
		}
	}
	for name := range limit.Limits {
		switch name {
		case resourceNodes:
			used[name] = resource.NewQuantity(nodes, resource.DecimalSI)
		case model.ResourceCPU:
			// The API takes only whole amounts.
			used[name] = resource.NewQuantity((total.MilliCPU+999)/1000, resource.DecimalSI)
		default:
			used[name] = resource.NewQuantity(total.Get(name), q.Spec.Limits.Resources[corev1.ResourceName(name)].Format)
		}
	}
	status.Used = &usage{used}
	return limit
}

func (q *quota) parse() (*model.Quota, error) {
	limit := &model.Quota{Name: q.Name, Selector: labels.Everything(), Limits: map[string]int64{}}
	if q.Spec.Selector != nil {
		var err error
		if limit.Selector, err = metav1.LabelSelectorAsSelector(q.Spec.Selector); err != nil {
			return nil, fmt.Errorf("its selector is malformed: %w", err)
		}
	}
	amounts := model.ResourcesOf(q.Spec.Limits.Resources)
	for _, name := range slices.Sorted(maps.Keys(q.Spec.Limits.Resources)) {
		if limit.Limits[string(name)] = amounts.Get(string(name)); limit.Limits[string(name)] < 0 {
			return nil, fmt.Errorf("its limit on %s is negative", name)
		}
	}
	return limit, nil
}
