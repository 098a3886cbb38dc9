// Package convert turns Kubernetes objects into the model, keeping only what davit decides by.
package convert

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Converter converts pods, and shares what they have in common. It is safe for concurrent use.
type Converter struct{}

// New makes a converter.
func New(settings model.PodSettings) *Converter { panic("pending") }

// Pod converts a pod. It gives nil for one that has ended, or whose scheduler is not allowed. The lookup may be nil.
func (c *Converter) Pod(pod *corev1.Pod, lookup *Lookup) *model.Pod { panic("pending") }

// Serves reports whether a pod belongs in Cluster.Pending.
func (c *Converter) Serves(pod *corev1.Pod) bool { panic("pending") }

// Resolve looks a pod's claims up again. It gives the same pointer if nothing has changed.
func (c *Converter) Resolve(pod *model.Pod, lookup *Lookup) *model.Pod { panic("pending") }

// Template is the RoleVirtual pod that a template would give, with the API server's defaults.
func (c *Converter) Template(namespace, name string, template *corev1.PodTemplateSpec, lookup *Lookup) *model.Pod {
	panic("pending")
}

// DaemonSet is the pod that a DaemonSet's controller would make, tied to no node.
func (c *Converter) DaemonSet(set *appsv1.DaemonSet, lookup *Lookup) *model.Pod { panic("pending") }

// Node converts the Kubernetes side of a node, without its pods. The CSINode may be nil.
func Node(node *corev1.Node, csi *storagev1.CSINode, slices []*resourcev1.ResourceSlice) *model.Node {
	panic("pending")
}

// MarkNomination sets a pod's nominated node along with the condition that shows it to be davit's. An empty node clears both.
func MarkNomination(pod *corev1.Pod, node model.NodeName, now time.Time) { panic("pending") }

// NominatedByDavit is when davit wrote the pod's present nomination; zero if it did not.
func NominatedByDavit(pod *corev1.Pod) time.Time { panic("pending") }

// Lookup holds trimmed copies of the objects that pods and nodes refer to. It is not safe for concurrent use.
type Lookup struct{}

// NewLookup makes an empty lookup.
func NewLookup() *Lookup { panic("pending") }

// Put keeps a PersistentVolumeClaim, PersistentVolume, StorageClass, CSIDriver, Namespace, ResourceClaim, ResourceSlice
// or DeviceClass, and reports whether anything that matters changed. It ignores other kinds.
func (l *Lookup) Put(object runtime.Object) bool { panic("pending") }

// Delete forgets an object, and reports whether it was there.
func (l *Lookup) Delete(object runtime.Object) bool { panic("pending") }

// Slices is the ResourceSlices of one node.
func (l *Lookup) Slices(node model.NodeName) []*resourcev1.ResourceSlice { panic("pending") }

// Surroundings is the same pointer until it changes.
func (l *Lookup) Surroundings() *model.Surroundings { panic("pending") }

// Changes is what a lookup's edits may have touched.
type Changes struct {
	// Nodes holds the nodes whose slices changed.
	Nodes map[model.NodeName]bool
}

// TakeChanges gives the changes since its last call.
func (l *Lookup) TakeChanges() Changes { panic("pending") }

// AffectPods reports whether any pod may need Resolve.
func (c Changes) AffectPods() bool { panic("pending") }

// Affect reports whether this pod may need Resolve.
func (c Changes) Affect(pod *model.Pod) bool { panic("pending") }
