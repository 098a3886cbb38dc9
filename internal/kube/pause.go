package kube

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

const pausesVersion = 1

// storedPauses lives in the status ConfigMap, which no chart renders and so no GitOps sync resets.
type storedPauses struct {
	Version int           `json:"version"`
	Pauses  []model.Pause `json:"pauses"`
}

func decodePauses(configMap *corev1.ConfigMap) ([]model.Pause, error) {
	var stored storedPauses
	if configMap.Data[KeyPauses] == "" {
		return nil, nil
	}
	if err := decodeVersioned([]byte(configMap.Data[KeyPauses]), pausesVersion, &stored); err != nil {
		return nil, err
	}
	return stored.Pauses, nil
}

// EditPauses replaces the stored pauses with what edit makes of them. Pauses that cannot be read count as
// one that stops all scale-down, as they do in the store.
func (w *Writer) EditPauses(ctx context.Context, edit func([]model.Pause) ([]model.Pause, error)) error {
	w.status.Lock()
	defer w.status.Unlock()
	return w.editStatus(ctx, func(configMap *corev1.ConfigMap) error {
		pauses, err := decodePauses(configMap)
		if err != nil {
			pauses = []model.Pause{{}}
		}
		if pauses, err = edit(pauses); err != nil {
			return err
		}
		encoded, err := json.Marshal(storedPauses{Version: pausesVersion, Pauses: pauses})
		configMap.Data[KeyPauses] = string(encoded)
		if len(pauses) == 0 {
			delete(configMap.Data, KeyPauses)
		}
		return err
	})
}
