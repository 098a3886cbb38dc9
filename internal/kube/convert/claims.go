package convert

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/model"
)

// claimsOf lists what a pod refers to, before any of it is looked up; nil if that is nothing.
func claimsOf(pod *corev1.Pod) *model.Claims {
	var claims model.Claims
	for i := range pod.Spec.Volumes {
		var volume model.Volume
		switch v := &pod.Spec.Volumes[i]; {
		case v.PersistentVolumeClaim != nil:
			volume.Claim = v.PersistentVolumeClaim.ClaimName
		case v.Ephemeral != nil:
			volume.Claim, volume.Ephemeral = ephemeral.VolumeClaimName(pod, v), true
			if template := v.Ephemeral.VolumeClaimTemplate; template != nil {
				volume.StorageClass = ptr.Deref(template.Spec.StorageClassName, "")
			}
		case v.AWSElasticBlockStore != nil:
			volume = model.Volume{Driver: ebsDriver, ID: ebsVolumeID(v.AWSElasticBlockStore), OnePerNode: true}
		default:
			continue
		}
		if !slices.Contains(claims.Volumes, volume) {
			claims.Volumes = append(claims.Volumes, volume)
		}
	}
	for _, c := range pod.Spec.ResourceClaims {
		claim := model.DeviceClaim{Name: ptr.Deref(c.ResourceClaimName, ""), Own: c.ResourceClaimName == nil}
		if i := slices.IndexFunc(pod.Status.ResourceClaimStatuses, func(s corev1.PodResourceClaimStatus) bool { return s.Name == c.Name }); claim.Own && i >= 0 {
			if claim.Name = ptr.Deref(pod.Status.ResourceClaimStatuses[i].ResourceClaimName, ""); claim.Name == "" {
				continue // The controller found that the pod needs no claim.
			}
		}
		if claim.Own || !slices.Contains(claims.Devices, claim) {
			claims.Devices = append(claims.Devices, claim)
		}
	}
	if status := pod.Status.ExtendedResourceClaimStatus; status != nil && pod.Spec.NodeName != "" {
		claims.Devices = append(claims.Devices, model.DeviceClaim{Name: status.ResourceClaimName, Own: true, Implicit: true})
	}
	if claims.Volumes == nil && claims.Devices == nil {
		return nil
	}
	return &model.Claims{Volumes: claims.Volumes, Devices: claims.Devices}
}

// resolution is one pod's class and claims while they are being looked up.
type resolution struct {
	*Lookup
	pod   *model.Pod
	class model.PodClass
}

// Resolve looks a pod's claims up again. It gives the same pointer if nothing has changed.
func (c *Converter) Resolve(pod *model.Pod, lookup *Lookup) *model.Pod {
	if pod.Claims == nil || pod.Claims.Unresolved == nil {
		return pod
	}
	if lookup == nil {
		lookup = &Lookup{}
	}
	r := &resolution{Lookup: lookup, pod: pod, class: *pod.Claims.Unresolved}
	claims := &model.Claims{Unresolved: pod.Claims.Unresolved}
	for _, v := range pod.Claims.Volumes {
		if v.Claim != "" {
			v = r.volume(model.Volume{Claim: v.Claim, Ephemeral: v.Ephemeral, StorageClass: v.StorageClass})
		}
		if lookup.drivers[v.Driver].mustRegister && !slices.Contains(r.class.Drivers, v.Driver) {
			r.class.Drivers = append(r.class.Drivers, v.Driver)
		}
		claims.Volumes = append(claims.Volumes, v)
	}
	var asked []*resourcev1.DeviceClaim
	for _, d := range pod.Claims.Devices {
		if !d.Implicit {
			d = r.deviceClaim(model.DeviceClaim{Name: d.Name, Own: d.Own})
			asked = append(asked, d.Spec)
		}
		claims.Devices = append(claims.Devices, d)
	}
	if asked != nil {
		r.class.Devices = digestOfJSON(asked).String()
	}
	class := c.class(r.class)
	if class == pod.Class && slices.Equal(claims.Volumes, pod.Claims.Volumes) && reflect.DeepEqual(claims.Devices, pod.Claims.Devices) {
		return pod
	}
	resolved := *pod
	resolved.Class, resolved.Claims = class, claims
	return &resolved
}

// imaginary reports whether the pod is from a template, and so has no claims of its own yet.
func (r *resolution) imaginary() bool {
	return r.pod.Role == model.RoleVirtual || (r.pod.Role == model.RoleDaemon && r.pod.Created.IsZero() && r.pod.Node == "")
}

func (r *resolution) stuck(format string, args ...any) {
	r.class.Stuck = cmp.Or(r.class.Stuck, fmt.Sprintf(format, args...))
}

func (r *resolution) unmodelled(what string) { r.class.Unmodelled = cmp.Or(r.class.Unmodelled, what) }

func (r *resolution) reach(reach model.Reach) {
	if !slices.ContainsFunc(r.class.Reach, func(other model.Reach) bool { return reflect.DeepEqual(other, reach) }) {
		r.class.Reach = append(r.class.Reach, reach)
	}
}

func (r *resolution) deviceClaim(d model.DeviceClaim) model.DeviceClaim {
	claim := r.deviceClaims[objectKey{r.pod.Identity.Namespace, d.Name}]
	switch {
	case d.Name == "" && r.imaginary():
		r.unmodelled("a ResourceClaimTemplate, which davit has no right to read")
	case d.Name == "":
		r.stuck("waits for a ResourceClaim to be made from its template")
	case claim == nil:
		r.stuck("needs the ResourceClaim %s, which does not exist or which davit may not read", d.Name)
	case claim.deleted:
		r.stuck("needs the ResourceClaim %s, which is being deleted", d.Name)
	default:
		// A running pod's own claim goes with it, so its successor is free to get devices elsewhere.
		d.Spec, d.Settled = claim.spec, claim.allocated && (!d.Own || r.pod.Node == "")
		if d.Settled && claim.reach != nil {
			r.reach(model.Reach{Device: true, Terms: claim.reach.NodeSelectorTerms})
		}
	}
	return d
}
