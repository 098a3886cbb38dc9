package kube

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// The keys of the status ConfigMap.
const (
	// KeyStatus holds the status in Cluster Autoscaler's format.
	KeyStatus = "status"
	// KeyState holds model.State as JSON.
	KeyState = "davit-state"
	// KeyPauses holds the brakes that `davit pause` sets.
	KeyPauses = "davit-pauses"
)

// LabelStatus marks the status ConfigMap, so that commands find the controller in any namespace.
const LabelStatus = "davit/status"

// StatusTimeLayout is the layout of the times in Cluster Autoscaler's status.
const StatusTimeLayout = "2006-01-02 15:04:05.999999999 -0700 MST"

const annotationLastUpdated = "cluster-autoscaler.kubernetes.io/last-updated"

// statusConfigMap lets the writes to the status ConfigMap take turns, so that each is normally one call.
type statusConfigMap struct {
	sync.Mutex
	// last is the object as last read or written; nil if it must be read again.
	last *corev1.ConfigMap
	// ours holds the hash of the state last read or written, and of each later write whose outcome is unknown.
	ours map[[sha256.Size]byte]bool
}

// LoadState reads the stored state, or gives an empty one if there is none. Later saves compare against what it read.
func (w *Writer) LoadState(ctx context.Context) (*model.State, error) {
	w.status.Lock()
	defer w.status.Unlock()
	configMap, err := w.readStatus(ctx)
	if err != nil {
		return nil, markForbidden(err)
	}
	stored := []byte(configMap.Data[KeyState])
	state, err := DecodeState(stored)
	if err != nil {
		return nil, fmt.Errorf("key %s of ConfigMap %s/%s: %w", KeyState, configMap.Namespace, configMap.Name, err)
	}
	w.status.ours = map[[sha256.Size]byte]bool{sha256.Sum256(stored): true}
	return state, nil
}

// DecodeState reads the value of KeyState. No value gives an empty state.
func DecodeState(stored []byte) (*model.State, error) {
	state := model.NewState()
	if len(stored) == 0 {
		return state, nil
	}
	return state, decodeVersioned(stored, model.StateVersion, state)
}

func decodeVersioned(stored []byte, newest int, into any) error {
	var header struct{ Version int }
	err := json.Unmarshal(stored, &header)
	if err == nil && header.Version > newest {
		return fmt.Errorf("a newer davit wrote version %d, and this one reads up to %d; upgrade davit, or remove the key", header.Version, newest)
	}
	if err == nil {
		err = json.Unmarshal(stored, into)
	}
	if err != nil {
		return fmt.Errorf("%w; correct or remove the key", err)
	}
	return nil
}

// SaveState stores the state, unless another process has stored a different one: that is ErrStateChanged.
func (w *Writer) SaveState(ctx context.Context, encoded []byte) error {
	w.status.Lock()
	defer w.status.Unlock()
	hash := sha256.Sum256(encoded)
	err := w.editStatus(ctx, func(configMap *corev1.ConfigMap) error {
		// A missing key is nobody's state: Cluster Autoscaler deletes the ConfigMap as it exits.
		if stored := configMap.Data[KeyState]; stored != "" && !w.status.ours[sha256.Sum256([]byte(stored))] {
			return ErrStateChanged
		}
		if w.status.ours == nil {
			w.status.ours = map[[sha256.Size]byte]bool{}
		}
		w.status.ours[hash] = true
		configMap.Data[KeyState] = string(encoded)
		return nil
	})
	if err == nil {
		maps.DeleteFunc(w.status.ours, func(h [sha256.Size]byte, _ bool) bool { return h != hash })
	}
	return err
}

// SetStatus writes the status in Cluster Autoscaler's format.
func (w *Writer) SetStatus(ctx context.Context, status string, now time.Time) error {
	w.status.Lock()
	defer w.status.Unlock()
	return w.editStatus(ctx, func(configMap *corev1.ConfigMap) error {
		configMap.Data[KeyStatus] = status
		metav1.SetMetaDataAnnotation(&configMap.ObjectMeta, annotationLastUpdated, now.Format(StatusTimeLayout))
		return nil
	})
}

// readStatus gives a ConfigMap without a creation time or version if there is none.
func (w *Writer) readStatus(ctx context.Context) (*corev1.ConfigMap, error) {
	configMap, err := w.api.GetConfigMap(ctx, w.settings.Namespace, w.settings.StatusConfigMap)
	if apierrors.IsNotFound(err) {
		w.status.last = nil
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: w.settings.Namespace, Name: w.settings.StatusConfigMap}}, nil
	}
	if err != nil {
		return nil, err
	}
	w.rememberStatus(configMap)
	return configMap, nil
}

func (w *Writer) rememberStatus(configMap *corev1.ConfigMap) {
	w.status.last = configMap
	w.store.refresh(configMap)
}

func (w *Writer) editStatus(ctx context.Context, edit func(*corev1.ConfigMap) error) error {
	return retryOnConflict(func() (err error) {
		configMap := w.status.last
		if configMap == nil {
			if configMap, err = w.readStatus(ctx); err != nil {
				return err
			}
		}
		exists := w.status.last != nil
		w.status.last = nil
		configMap = configMap.DeepCopy()
		if configMap.Data == nil {
			configMap.Data = map[string]string{}
		}
		metav1.SetMetaDataLabel(&configMap.ObjectMeta, LabelStatus, "true")
		if err := edit(configMap); err != nil {
			return err
		}
		write := w.api.CreateConfigMap
		if exists {
			write = w.api.UpdateConfigMap
		}
		written, err := write(ctx, configMap)
		if exists && apierrors.IsNotFound(err) {
			return apierrors.NewConflict(corev1.Resource("configmaps"), configMap.Name, err)
		}
		if err == nil {
			w.rememberStatus(written)
		}
		return err
	})
}
