package fit

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/model"
)

// allocatorFeatures is what the scheduler has on by default. A server without one of them drops the fields that use it.
var allocatorFeatures = structured.Features{
	AdminAccess: true, PrioritizedList: true, PartitionableDevices: true, DeviceTaints: true,
	DeviceBindingAndStatus: true, ConsumableCapacity: true, FractionalCapacityRange: true,
}

const (
	// searchSteps bounds the search for devices, which can be exponential. The scheduler bounds it by time.
	searchSteps = 20_000
	// compiledSelectors is how many CEL expressions are kept.
	compiledSelectors = 100
)

// allocator runs the upstream allocator on one node at a time.
type allocator struct {
	surroundings *model.Surroundings
	// The rest is made on first use.
	selectors *cel.Cache
	byClaim   map[string]*grant
	byPool    map[poolID][]*grant
}

type poolID struct{ driver, name string }

func (a *allocator) prepare() {
	if a.byClaim != nil {
		return
	}
	a.byClaim, a.byPool = map[string]*grant{}, map[poolID][]*grant{}
	for key, devices := range a.surroundings.Allocations {
		a.byClaim[key] = &grant{devices: devices, holders: 1}
		a.record(a.byClaim[key])
	}
}

// existing is what a claim had before any edit; nil if it had nothing.
func (a *allocator) existing(claim string) *grant {
	a.prepare()
	return a.byClaim[claim]
}

// record files a grant under its pools, and gives the undo.
func (a *allocator) record(g *grant) (undo func()) {
	a.prepare()
	var pools []poolID
	for _, d := range g.devices {
		if pool := (poolID{d.Driver, d.Pool}); !slices.Contains(pools, pool) {
			pools, a.byPool[pool] = append(pools, pool), append(a.byPool[pool], g)
		}
	}
	return func() {
		for _, pool := range pools {
			a.byPool[pool] = a.byPool[pool][:len(a.byPool[pool])-1]
		}
	}
}

func (a *allocator) anyOn(n *Node) bool {
	return len(a.surroundings.SharedSlices) > 0 || (n.Model.Devices != nil && len(n.Model.Devices.Slices) > 0)
}

// allocate finds free devices for all of the claims, and takes none. Its error says why there are none.
func (a *allocator) allocate(n *Node, specs []*resourcev1.DeviceClaim) ([]*grant, error) {
	if len(specs) == 0 {
		return nil, nil
	}
	if !a.anyOn(n) {
		return nil, fmt.Errorf("claims devices of %s, and %s is not known to have any", classNames(specs), n.title())
	}
	a.prepare()
	if a.selectors == nil {
		a.selectors = cel.NewCache(compiledSelectors, cel.Features{EnableConsumableCapacity: true})
	}
	claims := make([]*resourcev1.ResourceClaim, len(specs))
	for i, spec := range specs {
		claims[i] = &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Name: strconv.Itoa(i)}, Spec: resourcev1.ResourceClaimSpec{Devices: *spec}}
	}
	ctx, offered := &stepLimit{Context: context.Background(), left: searchSteps}, a.slicesOn(n)
	var results []resourcev1.AllocationResult
	upstream, err := structured.NewAllocator(ctx, allocatorFeatures, a.taken(offered), classLister(a.surroundings.DeviceClasses), offered, a.selectors)
	if err == nil {
		results, err = upstream.Allocate(ctx, n.object(), claims)
	}
	switch {
	case ctx.left < 0:
		return nil, fmt.Errorf("claims devices of %s, and no way to meet that on %s was found in %d steps", classNames(specs), n.title(), searchSteps)
	case err != nil:
		return nil, fmt.Errorf("claims devices that cannot be allocated: %w", err)
	case len(results) != len(claims):
		return nil, fmt.Errorf("claims devices of %s, and %s has too few free that match", classNames(specs), n.title())
	}
	grants := make([]*grant, len(results))
	for i, r := range results {
		grants[i] = &grant{devices: r.Devices.Results, reach: r.NodeSelector}
	}
	return grants, nil
}

// slicesOn is the slices that a node may draw on. Slices copied from another node get pools of their own.
func (a *allocator) slicesOn(n *Node) []*resourcev1.ResourceSlice {
	var offered []*resourcev1.ResourceSlice
	add := func(spec resourcev1.ResourceSliceSpec) {
		name := fmt.Sprintf("%06d", len(offered))
		offered = append(offered, &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec})
	}
	if n.Model.Devices != nil {
		for _, spec := range n.Model.Devices.Slices {
			if n.unregistered() || ptr.Deref(spec.NodeName, "") != string(n.Name) {
				spec.NodeName, spec.Pool.Name = ptr.To(string(n.Name)), spec.Pool.Name+"@"+string(n.Name)
			}
			add(spec)
		}
	}
	for _, spec := range a.surroundings.SharedSlices {
		add(spec)
	}
	return offered
}

func (a *allocator) taken(offered []*resourcev1.ResourceSlice) structured.AllocatedState {
	state := structured.AllocatedState{
		AllocatedDevices: sets.New[structured.DeviceID](), AllocatedSharedDeviceIDs: sets.New[structured.SharedDeviceID](),
		AggregatedCapacity: structured.NewConsumedCapacityCollection(),
	}
	seen := map[*grant]bool{}
	for _, slice := range offered {
		for _, g := range a.byPool[poolID{slice.Spec.Driver, slice.Spec.Pool.Name}] {
			if g.holders == 0 || seen[g] {
				continue
			}
			seen[g] = true
			for _, d := range g.devices {
				id := structured.MakeDeviceID(d.Driver, d.Pool, d.Device)
				switch {
				case ptr.Deref(d.AdminAccess, false):
				case d.ShareID == nil:
					state.AllocatedDevices.Insert(id)
				default:
					state.AllocatedSharedDeviceIDs.Insert(structured.MakeSharedDeviceID(id, d.ShareID))
					if d.ConsumedCapacity != nil {
						state.AggregatedCapacity.Insert(structured.NewDeviceConsumedCapacity(id, d.ConsumedCapacity))
					}
				}
			}
		}
	}
	return state
}

func classNames(specs []*resourcev1.DeviceClaim) string {
	names := sets.New[string]()
	for _, spec := range specs {
		for _, r := range spec.Requests {
			if r.Exactly != nil {
				names.Insert(r.Exactly.DeviceClassName)
			}
			for _, option := range r.FirstAvailable {
				names.Insert(option.DeviceClassName)
			}
		}
	}
	return strings.Join(sets.List(names), ", ")
}

type classLister []*resourcev1.DeviceClass

func (l classLister) List() ([]*resourcev1.DeviceClass, error) { return l, nil }

func (l classLister) Get(name string) (*resourcev1.DeviceClass, error) {
	if i := slices.IndexFunc(l, func(c *resourcev1.DeviceClass) bool { return c.Name == name }); i >= 0 {
		return l[i], nil
	}
	return nil, fmt.Errorf("there is no DeviceClass %q", name)
}

// stepLimit is a context that ends after it has been asked a number of times. The allocator asks at each step, so the
// bound is the same in every run, as a deadline would not be.
type stepLimit struct {
	context.Context
	left int
}

func (s *stepLimit) Err() error {
	if s.left--; s.left < 0 {
		return context.DeadlineExceeded
	}
	return nil
}
