package kube

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/model"
)

// StartSuccessor restarts the pod's Deployment, whose rollout starts a successor and only then stops the pod. Repeating
// it for the same pod changes nothing.
func (w *Writer) StartSuccessor(ctx context.Context, pod *model.Pod, deployment string) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		d, err := w.api.GetDeployment(ctx, pod.Identity.Namespace, deployment)
		if err != nil || d.Spec.Template.Annotations[model.AnnotationMovedPod] == string(pod.UID) {
			return err
		}
		if err := surges(d); err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&d.Spec.Template.ObjectMeta, model.AnnotationMovedPod, string(pod.UID))
		_, err = w.api.UpdateDeployment(ctx, d)
		return err
	})
}

// surges says why a restart would not keep the one replica up. A rollout ignores disruption budgets, so only the
// Deployment's own strategy protects it.
func surges(d *appsv1.Deployment) error {
	switch {
	case ptr.Deref(d.Spec.Replicas, 1) != 1:
		return errors.New("it no longer has one replica")
	case d.Spec.Paused || d.Status.ObservedGeneration < d.Generation || d.Status.UpdatedReplicas < d.Status.Replicas:
		return errors.New("it is paused or rolling out")
	case d.Spec.Strategy.RollingUpdate == nil:
		return errors.New("its strategy is not RollingUpdate")
	}
	surge, surgeErr := intstr.GetScaledValueFromIntOrPercent(d.Spec.Strategy.RollingUpdate.MaxSurge, 1, true)
	unavailable, unavailableErr := intstr.GetScaledValueFromIntOrPercent(d.Spec.Strategy.RollingUpdate.MaxUnavailable, 1, false)
	if surgeErr != nil || unavailableErr != nil || surge < 1 || unavailable > 0 {
		return errors.New("its maxSurge and maxUnavailable let the old pod stop first")
	}
	return nil
}
