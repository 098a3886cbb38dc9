package kube

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/kube/convert"
	"github.com/davit-autoscaler/davit/internal/model"
)

// LivePods asks the API server for a node's pods, so that it sees one that the watch has yet to deliver.
func (w *Writer) LivePods(ctx context.Context, node model.NodeName) ([]*model.Pod, error) {
	pods, err := w.api.ListNodePods(ctx, string(node))
	if err != nil {
		return nil, markForbidden(err)
	}
	return w.store.convertPods(pods), nil
}

// Evict makes one attempt to evict exactly this pod, never a successor of the same name. Zero grace gives the pod its
// own. A pod that is gone is no error; a refusal that may pass is ErrBudget.
func (w *Writer) Evict(ctx context.Context, pod *model.Pod, grace time.Duration) error {
	options := &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	if grace > 0 {
		// Rounded up, because zero seconds would force the deletion.
		options.GracePeriodSeconds = new(int64((grace + time.Second - 1) / time.Second))
	}
	err := w.api.Evict(ctx, &policyv1.Eviction{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Identity.Namespace, Name: pod.Name}, DeleteOptions: options,
	})
	if apierrors.IsConflict(err) {
		// Either the UID differs, or other evictions were updating the same budget.
		if live, readErr := w.livePod(ctx, pod); live == nil && readErr == nil {
			return nil
		}
	}
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case apierrors.IsTooManyRequests(err) || apierrors.IsConflict(err):
		return fmt.Errorf("%w: %w", ErrBudget, err)
	}
	return markForbidden(err)
}

// Nominate points the scheduler at a node for a pending pod. An empty node clears davit's own nomination. It leaves
// alone a pod that is gone, bound, or nominated by anyone else.
func (w *Writer) Nominate(ctx context.Context, pod *model.Pod, node model.NodeName, now time.Time) error {
	return retryOnConflict(func() error {
		live, err := w.livePod(ctx, pod)
		if live == nil {
			return err
		}
		ours := !convert.NominatedByDavit(live).IsZero()
		if live.Spec.NodeName == "" && (ours || (node != "" && live.Status.NominatedNodeName == "")) {
			convert.MarkNomination(live, node, now)
			if live, err = w.api.UpdatePodStatus(ctx, live); apierrors.IsNotFound(err) {
				return nil
			} else if err != nil {
				return err
			}
		}
		w.store.refresh(live)
		return nil
	})
}

// livePod gives nil and no error if the pod is gone.
func (w *Writer) livePod(ctx context.Context, pod *model.Pod) (*corev1.Pod, error) {
	live, err := w.api.GetPod(ctx, pod.Identity.Namespace, pod.Name)
	switch {
	case apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	case model.PodUID(live.UID) != pod.UID:
		return nil, nil
	}
	return live, nil
}
