package kube

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	// eventSource is Cluster Autoscaler's, which event exporters and alerts select by.
	eventSource = "cluster-autoscaler"
	// maxEventName leaves room for the suffix within the 253 characters of an object's name.
	maxEventName = 230
)

// Event is a Kubernetes event to write.
type Event struct {
	On              model.Object
	At              time.Time
	Warning         bool
	Reason, Message string
}

// Record writes one event.
func (w *Writer) Record(ctx context.Context, e Event) error {
	on := corev1.ObjectReference{APIVersion: "v1", Kind: e.On.Kind, Namespace: e.On.Namespace, Name: e.On.Name, UID: types.UID(e.On.UID)}
	if on.UID == "" {
		on.UID = types.UID(w.store.uidOf(e.On)) // kubectl describe finds events by UID
	}
	if e.On.Kind == "CapacityBuffer" || e.On.Kind == "ProvisioningRequest" {
		on.APIVersion = "autoscaling.x-k8s.io/v1beta1"
	}
	prefix := strings.TrimRight(on.Name[:min(len(on.Name), maxEventName)], ".-")
	event := &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(on.Namespace, metav1.NamespaceDefault),
			Name:      fmt.Sprintf("%s.%x", prefix, e.At.UnixNano()+w.events.Add(1)),
		},
		InvolvedObject: on, Type: corev1.EventTypeNormal, Reason: e.Reason, Message: e.Message,
		Source: corev1.EventSource{Component: eventSource}, ReportingController: eventSource,
		FirstTimestamp: metav1.NewTime(e.At), LastTimestamp: metav1.NewTime(e.At), Count: 1,
	}
	if e.Warning {
		event.Type = corev1.EventTypeWarning
	}
	return markForbidden(w.api.CreateEvent(ctx, event))
}
