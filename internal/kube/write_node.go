package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/kube/convert"
	"github.com/davit-autoscaler/davit/internal/model"
)

// BeginDrain taints and cordons a node, takes it out of load balancers and stores the intent, all in one write.
// On a node that is already being drained it changes only the cause and Replace.
func (w *Writer) BeginDrain(ctx context.Context, name model.NodeName, drain model.Drain) error {
	return w.editNode(ctx, name, func(node *corev1.Node) error {
		found := convert.Node(node, nil, nil)
		if found.Instance != drain.Instance {
			return fmt.Errorf("%w: %s is now instance %q, not %q", ErrNodeGone, name, found.Instance, drain.Instance)
		}
		intent := drain
		intent.Version, intent.Cordoned, intent.Excluded = model.DrainVersion, w.cordonedByPeer(found), false
		if earlier := found.Drain; earlier != nil {
			intent.Started, intent.Cordoned, intent.Excluded = earlier.Started, earlier.Cordoned, earlier.Excluded
		}
		if w.settings.Drain.Cordon && !node.Spec.Unschedulable {
			node.Spec.Unschedulable, intent.Cordoned = true, true
		}
		if !metav1.HasLabel(node.ObjectMeta, corev1.LabelNodeExcludeBalancers) {
			metav1.SetMetaDataLabel(&node.ObjectMeta, corev1.LabelNodeExcludeBalancers, "true")
			intent.Excluded = true
		}
		setTaint(node, model.TaintToBeDeleted, corev1.TaintEffectNoSchedule, intent.Started)
		encoded, err := json.Marshal(intent)
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, model.AnnotationDrain, string(encoded))
		return err
	})
}

// UndoDrain lifts what BeginDrain set, or the taint and cordon that Cluster Autoscaler left. A node that is gone needs nothing.
func (w *Writer) UndoDrain(ctx context.Context, name model.NodeName) error {
	return unlessGone(w.editNode(ctx, name, func(node *corev1.Node) error {
		found := convert.Node(node, nil, nil)
		if w.cordonedByPeer(found) || (found.Drain != nil && found.Drain.Cordoned) {
			node.Spec.Unschedulable = false
		}
		if found.Drain != nil && found.Drain.Excluded {
			delete(node.Labels, corev1.LabelNodeExcludeBalancers)
		}
		delete(node.Annotations, model.AnnotationDrain)
		removeTaint(node, model.TaintToBeDeleted)
		return nil
	}))
}

// cordonedByPeer reports whether the cordon came with Cluster Autoscaler's taint, which records nothing else.
func (w *Writer) cordonedByPeer(node *model.Node) bool {
	return w.settings.Drain.Cordon && node.Unschedulable && node.Drain == nil && node.HasTaint(model.TaintToBeDeleted)
}

// SoftTaint steers pods away from a node that has been unneeded since a time. The zero time removes the taint.
func (w *Writer) SoftTaint(ctx context.Context, name model.NodeName, since time.Time) error {
	return unlessGone(w.editNode(ctx, name, func(node *corev1.Node) error {
		if since.IsZero() {
			removeTaint(node, model.TaintDeletionCandidate)
		} else {
			setTaint(node, model.TaintDeletionCandidate, corev1.TaintEffectPreferNoSchedule, since)
		}
		return nil
	}))
}

// editNode changes a freshly fetched Node, since the rights granted have update and no patch.
func (w *Writer) editNode(ctx context.Context, name model.NodeName, edit func(*corev1.Node) error) error {
	err := retryOnConflict(func() error {
		node, err := w.api.GetNode(ctx, string(name))
		if err != nil {
			return err
		}
		edited := node.DeepCopy()
		if err := edit(edited); err != nil {
			return err
		}
		if !equality.Semantic.DeepEqual(node, edited) {
			if node, err = w.api.UpdateNode(ctx, edited); err != nil {
				return err
			}
		}
		w.store.refresh(node)
		return nil
	})
	if apierrors.IsNotFound(err) {
		return fmt.Errorf("%w: %w", ErrNodeGone, err)
	}
	return err
}

func unlessGone(err error) error {
	if errors.Is(err, ErrNodeGone) {
		return nil
	}
	return err
}

func setTaint(node *corev1.Node, key string, effect corev1.TaintEffect, at time.Time) {
	taint := corev1.Taint{Key: key, Effect: effect, Value: strconv.FormatInt(at.Unix(), 10)}
	if i := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }); i >= 0 {
		node.Spec.Taints[i] = taint
		return
	}
	node.Spec.Taints = append(node.Spec.Taints, taint)
}

func removeTaint(node *corev1.Node, key string) {
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
}
