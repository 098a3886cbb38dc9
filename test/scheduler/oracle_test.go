package scheduler

import (
	"context"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/cache"
	"k8s.io/dynamic-resource-allocation/deviceclass/extendedresourcecache"
	slicetracker "k8s.io/dynamic-resource-allocation/resourceslice/tracker"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	schedulercache "k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodevolumelimits"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
	"k8s.io/kubernetes/pkg/scheduler/util/assumecache"
)

// oracle is the scheduler's default profile. Its informers never run: load fills their stores directly.
type oracle struct {
	fwk.PodNominator
	ctx       context.Context
	profile   framework.Framework
	informers informers.SharedInformerFactory
	snapshot  *schedulercache.Snapshot
	slices    *slicetracker.Tracker
	devices   *deviceManager
	nominees  []*corev1.Pod
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newOracle(t *testing.T) *oracle {
	metrics.Register()
	client := fake.NewClientset()
	o := &oracle{
		ctx: klog.NewContext(t.Context(), logr.Discard()), informers: informers.NewSharedInformerFactory(client, 0),
		snapshot: schedulercache.NewEmptySnapshot(), devices: &deviceManager{},
	}
	o.slices = must(slicetracker.StartTracker(o.ctx, slicetracker.Options{SliceInformer: o.informers.Resource().V1().ResourceSlices()}))
	o.loadDevices(nil)
	o.profile = must(frameworkruntime.NewFramework(o.ctx, plugins.NewInTreeRegistry(), &must(latest.Default()).Profiles[0],
		frameworkruntime.WithClientSet(client), frameworkruntime.WithInformerFactory(o.informers),
		frameworkruntime.WithSnapshotSharedLister(o.snapshot), frameworkruntime.WithMutableSnapshotLister(o.snapshot),
		frameworkruntime.WithSharedDRAManager(o.devices), frameworkruntime.WithPodNominator(o), frameworkruntime.WithParallelism(1),
		frameworkruntime.WithSharedCSIManager(nodevolumelimits.NewCSIManager(o.informers.Storage().V1().CSINodes().Lister())),
	))
	return o
}

func (o *oracle) load(w *world) {
	core, storage, resource := o.informers.Core().V1(), o.informers.Storage().V1(), o.informers.Resource().V1()
	fill[*corev1.Namespace](core.Namespaces().Informer(), w.objects)
	fill[*corev1.PersistentVolumeClaim](core.PersistentVolumeClaims().Informer(), w.objects)
	fill[*corev1.PersistentVolume](core.PersistentVolumes().Informer(), w.objects)
	fill[*storagev1.StorageClass](storage.StorageClasses().Informer(), w.objects)
	fill[*storagev1.CSIDriver](storage.CSIDrivers().Informer(), w.objects)
	fill[*resourcev1.DeviceClass](resource.DeviceClasses().Informer(), w.objects)
	var nodes []*corev1.Node
	var parts []runtime.Object
	for _, m := range w.machines {
		nodes, parts = append(nodes, m.node), append(parts, m.csi)
		for _, slice := range m.slices {
			parts = append(parts, slice)
		}
	}
	fill[*storagev1.CSINode](storage.CSINodes().Informer(), parts)
	fill[*resourcev1.ResourceSlice](resource.ResourceSlices().Informer(), append(parts, w.objects...))
	o.loadDevices(w.objects)
	o.nominees = w.nominees
	*o.snapshot = *schedulercache.NewSnapshot(w.running, nodes)
}

func fill[T runtime.Object](informer cache.SharedIndexInformer, objects []runtime.Object) {
	var items []any
	for _, object := range objects {
		if _, ok := object.(T); ok {
			items = append(items, object)
		}
	}
	must(0, informer.GetIndexer().Replace(items, "1"))
}

func (o *oracle) loadDevices(objects []runtime.Object) {
	claims := assumecache.NewAssumeCache(logr.Discard(), claimFeed(objects), "ResourceClaim", "", nil)
	manager := dynamicresources.NewDRAManager(o.ctx, claims, o.slices, o.informers)
	for _, object := range objects {
		if class, ok := object.(*resourcev1.DeviceClass); ok {
			manager.DeviceClassResolver().(*extendedresourcecache.ExtendedResourceCache).OnAdd(class, true)
		}
	}
	o.devices.SharedDRAManager = manager
}

// claimFeed is an informer that hands over its claims at once.
type claimFeed []runtime.Object

func (f claimFeed) AddEventHandler(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	for _, object := range f {
		if claim, ok := object.(*resourcev1.ResourceClaim); ok {
			handler.OnAdd(claim, true)
		}
	}
	return nil, nil
}

// deviceManager is the scheduler's own, but for noting the allocations that Reserve makes.
type deviceManager struct {
	fwk.SharedDRAManager
	allocated []*resourcev1.ResourceClaim
}

func (m *deviceManager) ResourceClaims() fwk.ResourceClaimTracker {
	return claimNoter{m.SharedDRAManager.ResourceClaims(), m}
}

type claimNoter struct {
	fwk.ResourceClaimTracker
	manager *deviceManager
}

func (n claimNoter) SignalClaimPendingAllocation(_ types.UID, claim *resourcev1.ResourceClaim) error {
	n.manager.allocated = append(n.manager.allocated, claim)
	return nil
}

func (o *oracle) NominatedPodsForNode(node string) []fwk.PodInfo {
	var infos []fwk.PodInfo
	for _, pod := range o.nominees {
		if pod.Status.NominatedNodeName == node {
			infos = append(infos, must(framework.NewPodInfo(pod)))
		}
	}
	return infos
}

// cycle is one pod's scheduling cycle, past PreFilter.
type cycle struct {
	*oracle
	pod    *corev1.Pod
	state  fwk.CycleState
	only   *fwk.PreFilterResult
	status *fwk.Status
}

func (o *oracle) begin(pod *corev1.Pod) *cycle {
	c := &cycle{oracle: o, pod: pod, state: framework.NewCycleState()}
	c.only, c.status, _ = o.profile.RunPreFilterPlugins(o.ctx, c.state, pod)
	return c
}

func (c *cycle) filter(node string) *fwk.Status {
	switch {
	case !c.status.IsSuccess():
		return c.status
	case !c.only.AllNodes() && !c.only.NodeNames.Has(node):
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "ruled out by name")
	}
	return c.profile.RunFilterPluginsWithNominatedPods(c.ctx, c.state, c.pod, must(c.snapshot.Get(node)))
}

// reserve gives the claims that the scheduler allocates for the pod on a node that has passed filter.
func (c *cycle) reserve(node string) []*resourcev1.ResourceClaim {
	c.devices.allocated = nil
	for _, plugin := range c.profile.PreEnqueuePlugins() {
		if plugin.Name() == names.DynamicResources {
			must(0, plugin.(fwk.ReservePlugin).Reserve(c.ctx, c.state, c.pod, node).AsError())
		}
	}
	return c.devices.allocated
}

// gated reports whether scheduling gates keep the pod out of the scheduler's queue.
func (o *oracle) gated(pod *corev1.Pod) bool {
	for _, plugin := range o.profile.PreEnqueuePlugins() {
		if plugin.Name() == names.SchedulingGates {
			return !plugin.PreEnqueue(o.ctx, pod).IsSuccess()
		}
	}
	panic("the default profile has no SchedulingGates plugin")
}
