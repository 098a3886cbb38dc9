package kube

import (
	"errors"
	"fmt"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/davit-autoscaler/davit/internal/model"
)

// The errors that callers tell apart, with errors.Is.
var (
	// ErrBudget is an eviction that a disruption budget refuses for now.
	ErrBudget = errors.New("a disruption budget refuses the eviction")
	// ErrForbidden is a call that RBAC or an admission rule does not allow.
	ErrForbidden = errors.New("not allowed")
	// ErrStateChanged is stored state that another process has written since this one read it.
	ErrStateChanged = errors.New("another process has changed the stored state")
	// ErrNodeGone is a Node that no longer exists, or whose name now belongs to another instance.
	ErrNodeGone = errors.New("the node is gone")
)

// conflictAttempts bounds the tries of one read-modify-write. Each try reads anew, so none waits.
const conflictAttempts = 8

// Writer makes davit's changes to Kubernetes. It is safe for concurrent use.
type Writer struct {
	api      API
	store    *Store
	settings *model.Settings
	status   statusConfigMap
	// events tells apart the names of events of one instant.
	events atomic.Int64
}

// NewWriter writes through the API, and shows the store each result ahead of its watch.
func NewWriter(api API, store *Store, settings *model.Settings) *Writer {
	return &Writer{api: api, store: store, settings: settings}
}

func retryOnConflict(attempt func() error) (err error) {
	for range conflictAttempts {
		if err = attempt(); !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
			break
		}
	}
	return markForbidden(err)
}

func markForbidden(err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w: %w", ErrForbidden, err)
	}
	return err
}
