package capacity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	strategyActive = "buffer.x-k8s.io/active-capacity"

	conditionReady        = "ReadyForProvisioning"
	conditionProvisioning = "Provisioning"
)

// buffer is a CapacityBuffer.
type buffer struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Strategy   string              `json:"provisioningStrategy"`
		Template   *reference          `json:"podTemplateRef"`
		Scalable   *scalableReference  `json:"scalableRef"`
		Replicas   *int                `json:"replicas"`
		Percentage *int                `json:"percentage"`
		Limits     corev1.ResourceList `json:"limits"`
	} `json:"spec"`
	Status bufferStatus `json:"status"`
}

// bufferStatus writes a nil field as null, which removes it.
type bufferStatus struct {
	Template           *reference         `json:"podTemplateRef"`
	TemplateGeneration *int64             `json:"podTemplateGeneration"`
	Replicas           *int               `json:"replicas"`
	Strategy           *string            `json:"provisioningStrategy"`
	Conditions         []metav1.Condition `json:"conditions"`
}

// buffer brings a buffer's status up to date, and gives the room to keep for it; nil if there is none.
func (r *round) buffer(ctx context.Context, b *buffer, status *bufferStatus) *model.Reservation {
	if cmp.Or(b.Spec.Strategy, strategyActive) != strategyActive {
		return nil // Other strategies are other controllers'.
	}
	on, c := r.settings.Capacity, r.conditions(b, &status.Conditions)
	var pod *model.Pod
	var err error
	switch {
	case on.BufferController:
		if pod, err = r.resolveBuffer(ctx, b, status); err != nil {
			c.set(conditionReady, false, "Unresolved", err.Error())
		} else {
			c.set(conditionReady, true, "AttributesSetSuccessfully", "the buffer's pod and size are known")
		}
	case status.Template != nil && meta.IsStatusConditionTrue(status.Conditions, conditionReady):
		pod, _, err = r.templatePod(b.Namespace, status.Template.Name, b.Name)
	default:
		err = errors.New("no controller has resolved the buffer; pass --capacity-buffer-controller-enabled")
	}
	count := ptr.Deref(status.Replicas, 0)
	switch {
	case !on.BufferInjection:
		return nil
	case err != nil:
		c.set(conditionProvisioning, false, "NotReadyForProvisioning", err.Error())
		return nil
	case count <= 0:
		c.set(conditionProvisioning, false, "BufferIsEmpty", "the buffer's size is 0")
		return nil
	}
	reservation := &model.Reservation{Source: sourceOf("CapacityBuffer", b), Sets: []model.PodSet{{Pod: pod, Count: count}}}
	if result, planned := r.results[reservation.Source]; planned {
		c.set(conditionProvisioning, true, "FakePodsInjected", result.Reason.String())
	}
	return reservation
}

// resolveBuffer finds a buffer's pod, and records its origin and count in the status.
func (r *round) resolveBuffer(ctx context.Context, b *buffer, status *bufferStatus) (pod *model.Pod, err error) {
	*status = bufferStatus{Strategy: ptr.To(strategyActive), Conditions: status.Conditions}
	var sizes []int
	switch {
	case (b.Spec.Template == nil) == (b.Spec.Scalable == nil):
		return nil, errors.New("give exactly one of podTemplateRef and scalableRef")
	case b.Spec.Template != nil:
		var generation int64
		if pod, generation, err = r.templatePod(b.Namespace, b.Spec.Template.Name, b.Name); err != nil {
			return nil, err
		}
		status.Template, status.TemplateGeneration = b.Spec.Template, &generation
	default:
		var replicas int
		if pod, replicas, err = r.scalablePod(ctx, b); err != nil {
			return nil, err
		}
		if b.Spec.Percentage != nil {
			sizes = append(sizes, (*b.Spec.Percentage*replicas+99)/100)
		}
	}
	if b.Spec.Replicas != nil {
		sizes = append(sizes, *b.Spec.Replicas)
	}
	for resource, limit := range b.Spec.Limits {
		if request := pod.Class.Requests.Get(string(resource)); request > 0 {
			amount := model.ResourcesOf(corev1.ResourceList{resource: limit}).Get(string(resource))
			sizes = append(sizes, int(min(amount/request, math.MaxInt32)))
		}
	}
	if len(sizes) == 0 {
		return nil, fmt.Errorf("nothing gives the buffer a size; set replicas, percentage with scalableRef, or limits on what the pod requests (%s)", pod.Class.Requests)
	}
	status.Replicas = ptr.To(max(slices.Min(sizes), 0))
	return pod, nil
}
