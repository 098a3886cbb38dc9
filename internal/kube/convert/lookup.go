package convert

import (
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/model"
)

type objectKey struct{ namespace, name string }

func (k objectKey) String() string { return k.namespace + "/" + k.name }

// Lookup holds trimmed copies of the objects that pods and nodes refer to. It is not safe for concurrent use.
type Lookup struct {
	volumeClaims map[objectKey]*volumeClaim
	volumes      map[string]*persistentVolume
	// available holds the names of the volumes that no claim has.
	available      map[string]bool
	storageClasses map[string]*storageClass
	drivers        map[string]csiDriver
	namespaces     map[string]map[string]string
	deviceClaims   map[objectKey]*deviceClaim
	deviceClasses  map[string]*resourcev1.DeviceClass
	// slices is by node and name; the shared ones are under the empty node. sliceNodes finds a slice's node.
	slices     map[model.NodeName]map[string]*resourcev1.ResourceSlice
	sliceNodes map[string]model.NodeName

	changes Changes
	// surroundings is nil once it is out of date.
	surroundings *model.Surroundings
}

// NewLookup makes an empty lookup.
func NewLookup() *Lookup {
	return &Lookup{
		volumeClaims: map[objectKey]*volumeClaim{}, volumes: map[string]*persistentVolume{}, available: map[string]bool{},
		storageClasses: map[string]*storageClass{}, drivers: map[string]csiDriver{}, namespaces: map[string]map[string]string{},
		deviceClaims: map[objectKey]*deviceClaim{}, deviceClasses: map[string]*resourcev1.DeviceClass{},
		slices: map[model.NodeName]map[string]*resourcev1.ResourceSlice{}, sliceNodes: map[string]model.NodeName{},
	}
}

// Put keeps a PersistentVolumeClaim, PersistentVolume, StorageClass, CSIDriver, Namespace, ResourceClaim, ResourceSlice
// or DeviceClass, and reports whether anything that matters changed. It ignores other kinds.
func (l *Lookup) Put(object runtime.Object) bool { return l.edit(object, true) }

// Delete forgets an object, and reports whether it was there.
func (l *Lookup) Delete(object runtime.Object) bool { return l.edit(object, false) }

func (l *Lookup) edit(object runtime.Object, keep bool) (changed bool) {
	var surrounds bool
	switch o := object.(type) {
	case *corev1.PersistentVolumeClaim:
		key := objectKey{o.Namespace, o.Name}
		if changed = store(l.volumeClaims, key, volumeClaimOf(o), keep); changed {
			l.changes.touch(key)
		}
	case *corev1.PersistentVolume:
		changed = l.editVolume(o.Name, persistentVolumeOf(o), keep)
	case *storagev1.StorageClass:
		changed = store(l.storageClasses, o.Name, storageClassOf(o), keep)
		l.changes.everyClaim = l.changes.everyClaim || changed
	case *storagev1.CSIDriver:
		changed = store(l.drivers, o.Name, csiDriverOf(o), keep)
		l.changes.everyClaim = l.changes.everyClaim || changed
	case *corev1.Namespace:
		changed, surrounds = store(l.namespaces, o.Name, maps.Clone(o.Labels), keep), true
	case *resourcev1.ResourceClaim:
		key := objectKey{o.Namespace, o.Name}
		if changed, surrounds = store(l.deviceClaims, key, deviceClaimOf(o), keep), true; changed {
			l.changes.touch(key)
		}
	case *resourcev1.DeviceClass:
		changed, surrounds = store(l.deviceClasses, o.Name, deviceClassOf(o), keep), true
	case *resourcev1.ResourceSlice:
		changed, surrounds = l.editSlice(resourceSliceOf(o), keep)
	}
	if changed && surrounds {
		l.surroundings = nil
	}
	return changed
}

// store keeps or deletes a record, and reports whether that made a difference.
func store[K comparable, V any](records map[K]V, key K, record V, keep bool) bool {
	old, had := records[key]
	if !keep {
		delete(records, key)
		return had
	}
	if had && reflect.DeepEqual(old, record) {
		return false
	}
	records[key] = record
	return true
}

func (l *Lookup) editVolume(name string, volume *persistentVolume, keep bool) bool {
	old := l.volumes[name]
	if !store(l.volumes, name, volume, keep) {
		return false
	}
	store(l.available, name, true, keep && volume.offer != nil)
	for _, v := range []*persistentVolume{old, l.volumes[name]} {
		if v != nil {
			l.changes.touch(v.claim)
			l.changes.everyClaim = l.changes.everyClaim || v.offer != nil || v.claim == objectKey{}
		}
	}
	return true
}

func (l *Lookup) editSlice(slice *resourcev1.ResourceSlice, keep bool) (changed, shared bool) {
	// A slice cannot change its node, and a deletion may give only its name.
	node, known := l.sliceNodes[slice.Name]
	if !known {
		node = model.NodeName(ptr.Deref(slice.Spec.NodeName, ""))
	}
	if l.slices[node] == nil {
		l.slices[node] = map[string]*resourcev1.ResourceSlice{}
	}
	store(l.sliceNodes, slice.Name, node, keep)
	changed = store(l.slices[node], slice.Name, slice, keep)
	if len(l.slices[node]) == 0 {
		delete(l.slices, node)
	}
	if changed && node != "" {
		if l.changes.Nodes == nil {
			l.changes.Nodes = map[model.NodeName]bool{}
		}
		l.changes.Nodes[node] = true
	}
	return changed, node == ""
}

// Slices is the ResourceSlices of one node, in no order.
func (l *Lookup) Slices(node model.NodeName) []*resourcev1.ResourceSlice {
	return slices.Collect(maps.Values(l.slices[node]))
}

// Surroundings is the same pointer until it changes.
func (l *Lookup) Surroundings() *model.Surroundings {
	if l.surroundings != nil {
		return l.surroundings
	}
	s := &model.Surroundings{NamespaceLabels: maps.Clone(l.namespaces), SharedSlices: specsOf(l.Slices(""))}
	for _, name := range slices.Sorted(maps.Keys(l.deviceClasses)) {
		s.DeviceClasses = append(s.DeviceClasses, l.deviceClasses[name])
	}
	for key, claim := range l.deviceClaims {
		if len(claim.devices) > 0 {
			if s.Allocations == nil {
				s.Allocations = map[string][]resourcev1.DeviceRequestAllocationResult{}
			}
			s.Allocations[key.String()] = claim.devices
		}
	}
	l.surroundings = s
	return s
}

// Changes is what a lookup's edits may have touched.
type Changes struct {
	// Nodes holds the nodes whose slices changed.
	Nodes map[model.NodeName]bool
	// claims holds volume and device claims alike.
	claims     map[objectKey]bool
	everyClaim bool
}

func (c *Changes) touch(claim objectKey) {
	if c.claims == nil {
		c.claims = map[objectKey]bool{}
	}
	c.claims[claim] = true
}

// TakeChanges gives the changes since its last call.
func (l *Lookup) TakeChanges() Changes {
	changes := l.changes
	l.changes = Changes{}
	return changes
}

// AffectPods reports whether any pod may need Resolve.
func (c Changes) AffectPods() bool { return c.everyClaim || len(c.claims) > 0 }

// Affect reports whether this pod may need Resolve.
func (c Changes) Affect(pod *model.Pod) bool {
	if pod.Claims == nil {
		return false
	}
	touched := func(name string) bool { return c.claims[objectKey{pod.Identity.Namespace, name}] }
	return c.everyClaim ||
		slices.ContainsFunc(pod.Claims.Volumes, func(v model.Volume) bool { return touched(v.Claim) }) ||
		slices.ContainsFunc(pod.Claims.Devices, func(d model.DeviceClaim) bool { return touched(d.Name) })
}
