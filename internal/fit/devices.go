package fit

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// deviceUse follows Dynamic Resource Allocation through the edits of a what-if.
type deviceUse struct {
	*allocator
	// backing holds the device class that stands behind an extended resource, by the resource's name.
	backing map[string]*resourcev1.DeviceClass
	// own holds what was granted for the claims that go with their pod, and named for those that pods share.
	own   map[seat][]*grant
	named map[string]*grant
}

type seat struct {
	pod  *model.Pod
	node *Node
}

// grant is the devices of one claim.
type grant struct {
	devices []resourcev1.DeviceRequestAllocationResult
	// reach is nil if every node can use the devices.
	reach *corev1.NodeSelector
	// holders is zero once the devices are free again.
	holders int
}

func newDeviceUse(s *model.Surroundings) deviceUse {
	u := deviceUse{
		allocator: &allocator{surroundings: s}, backing: map[string]*resourcev1.DeviceClass{},
		own: map[seat][]*grant{}, named: map[string]*grant{},
	}
	for _, class := range s.DeviceClasses {
		u.backing[resourcev1.ResourceDeviceClassPrefix+class.Name] = class
		if name := class.Spec.ExtendedResourceName; name != nil {
			// The newest class wins, and among equals the first by name.
			if rival := u.backing[*name]; rival == nil || class.CreationTimestamp.After(rival.CreationTimestamp.Time) {
				u.backing[*name] = class
			}
		}
	}
	return u
}

// provide reports whether an extended resource is left to the node's devices.
func (u *deviceUse) provide(resource string, n *Node) bool {
	return u.backing[resource] != nil && n.Model.Allocatable.Extended[resource] == 0 && u.anyOn(n)
}

func (u *deviceUse) neededBy(pod *model.Pod) bool {
	if pod.Claims != nil && slices.ContainsFunc(pod.Claims.Devices, needsDevices) {
		return true
	}
	if len(u.backing) > 0 {
		for name := range pod.Class.Requests.Extended {
			if u.backing[name] != nil {
				return true
			}
		}
	}
	return false
}

func needsDevices(claim model.DeviceClaim) bool { return claim.Spec != nil && !claim.Settled }

// appendDeviceClaims spells out what sets a pod's device claims apart from those of other pods of its class.
func appendDeviceClaims(text []byte, pod *model.Pod) []byte {
	for _, claim := range pod.Claims.Devices {
		text = strconv.AppendBool(append(text, 'd'), needsDevices(claim))
		if needsDevices(claim) && !claim.Own {
			text = appendText(text, claimKey(pod, claim.Name))
		}
	}
	return text
}

// wants lists the claims that a pod needs devices for on a node; a name is empty unless pods share the claim. It also
// gives the shared claims that were granted earlier.
func (u *deviceUse) wants(pod *model.Pod, n *Node) (names []string, specs []*resourcev1.DeviceClaim, granted []*grant) {
	if pod.Claims != nil {
		for _, claim := range pod.Claims.Devices {
			key := claimKey(pod, claim.Name)
			switch {
			case !needsDevices(claim):
			case claim.Own:
				names, specs = append(names, ""), append(specs, claim.Spec)
			case u.named[key] != nil && u.named[key].holders > 0:
				granted = append(granted, u.named[key])
			default:
				names, specs = append(names, key), append(specs, claim.Spec)
			}
		}
	}
	extended := &resourcev1.DeviceClaim{}
	for name, amount := range pod.Class.Requests.All() {
		if u.provide(name, n) {
			extended.Requests = append(extended.Requests, resourcev1.DeviceRequest{
				Name: "extended-" + strconv.Itoa(len(extended.Requests)),
				Exactly: &resourcev1.ExactDeviceRequest{
					DeviceClassName: u.backing[name].Name, AllocationMode: resourcev1.DeviceAllocationModeExactCount, Count: amount,
				},
			})
		}
	}
	if len(extended.Requests) > 0 {
		names, specs = append(names, ""), append(specs, extended)
	}
	return names, specs, granted
}

func (c *Cluster) devicesAllow(k *Kind, n *Node, why *reasons) bool {
	_, specs, granted := c.devices.wants(k.Pod, n)
	for _, g := range granted {
		if g.reach == nil {
			continue
		}
		if ok, _ := corehelpers.MatchNodeSelectorTerms(n.object(), g.reach); !ok {
			why.add(CodeDevices, "shares a device claim with pods on another node")
			return false
		}
	}
	if _, err := c.devices.allocate(n, specs); err != nil {
		why.add(CodeDevices, "%v", err)
		return false
	}
	return true
}

// hasDevicesFor reports whether an empty node could meet a kind's claims.
func (c *Cluster) hasDevicesFor(k *Kind, blank *Node) bool {
	return !k.claimsDevices || c.devicesAllow(k, blank, nil)
}

// grantDevices gives a newly placed pod its devices, if there are any to give.
func (c *Cluster) grantDevices(pod *model.Pod, n *Node) {
	u := &c.devices
	if n.removed || !u.neededBy(pod) {
		return
	}
	names, specs, granted := u.wants(pod, n)
	for _, g := range granted {
		c.hold(g, 1)
	}
	grants, _ := u.allocate(n, specs)
	own := &grant{}
	for i, g := range grants {
		if names[i] == "" {
			own.devices = append(own.devices, g.devices...)
			continue
		}
		before := u.named[names[i]]
		u.named[names[i]] = g
		c.onUndo(func() { u.named[names[i]] = before })
		c.take(g)
	}
	c.take(own)
	c.setOwn(seat{pod, n}, append(slices.Clip(u.own[seat{pod, n}]), own))
}

// releaseDevices frees the devices of a pod that leaves a node. Those of a claim that is settled stay taken.
func (c *Cluster) releaseDevices(pod *model.Pod, n *Node) {
	u := &c.devices
	if !u.neededBy(pod) {
		return
	}
	if own := u.own[seat{pod, n}]; len(own) > 0 {
		c.hold(own[len(own)-1], -1)
		c.setOwn(seat{pod, n}, own[:len(own)-1])
		_, _, granted := u.wants(pod, n)
		for _, g := range granted {
			c.hold(g, -1)
		}
		return
	}
	if pod.Claims == nil {
		return
	}
	for _, claim := range pod.Claims.Devices {
		if g := u.existing(claimKey(pod, claim.Name)); g != nil && g.holders > 0 && claim.Own && !claim.Settled {
			c.hold(g, -1)
		}
	}
}

func (c *Cluster) take(g *grant) {
	c.onUndo(c.devices.record(g))
	c.hold(g, 1)
}

func (c *Cluster) hold(g *grant, delta int) {
	g.holders += delta
	c.onUndo(func() { g.holders -= delta })
}

func (c *Cluster) setOwn(s seat, grants []*grant) {
	before := c.devices.own[s]
	c.devices.own[s] = grants
	c.onUndo(func() { c.devices.own[s] = before })
}
