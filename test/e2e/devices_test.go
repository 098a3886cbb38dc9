package e2e

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

// Each node has two devices, which its driver publishes only some seconds after the node is Ready.
func TestClaimedDevicesWakeAGroupThatHasHadThem(t *testing.T) {
	x := newTrial(t, cloud.RoleCA)
	first := x.group(cloud.GroupSpec{Zones: oneZone, Size: 1}).Instances
	x.publishDevices(first[0])
	s := x.deploy(rig.Service{Replicas: 2, Edit: x.claimOneDevice()})
	x.awaitServing(s)
	x.start()
	x.must(x.Scale(x.Context(), s.Name, 0))
	x.eventually(func() error { return x.settled(0) })

	s.Replicas = 3
	x.must(x.Scale(x.Context(), s.Name, s.Replicas))
	x.eventually(func() error { return x.launches(2) })
	x.throughout(8*time.Second, func() error { return errors.Join(x.launches(2), x.size(2)) })
	for _, in := range x.Live(x.groups...) {
		x.publishDevices(in)
	}
	x.awaitServing(s)
	// The nodes are nearly idle, but their pods have no devices to move to.
	x.throughout(8*time.Second, func() error {
		return errors.Join(x.launches(2), x.size(2), count("evicted pods", x.Evicted(s.Name), 0))
	})
}

func (x *trial) publishDevices(in cloud.Instance) {
	x.Helper()
	_, err := x.Client.ResourceV1().ResourceSlices().Create(x.Context(), &resourcev1.ResourceSlice{
		ObjectMeta: metav1.ObjectMeta{Name: in.DNSName},
		Spec: resourcev1.ResourceSliceSpec{
			Driver: "gpu.example.com", NodeName: ptr.To(in.DNSName), Devices: []resourcev1.Device{{Name: "gpu-0"}, {Name: "gpu-1"}},
			Pool: resourcev1.ResourcePool{Name: in.DNSName, Generation: 1, ResourceSliceCount: 1},
		},
	}, metav1.CreateOptions{})
	x.must(err)
}

// claimOneDevice makes a device class and a claim template, and returns the edit by which a pod uses them.
func (x *trial) claimOneDevice() func(*corev1.PodSpec) {
	x.Helper()
	meta, api := metav1.ObjectMeta{Name: "gpu"}, x.Client.ResourceV1()
	_, err := api.DeviceClasses().Create(x.Context(), &resourcev1.DeviceClass{ObjectMeta: meta}, metav1.CreateOptions{})
	x.must(err)
	template := &resourcev1.ResourceClaimTemplate{ObjectMeta: meta}
	template.Spec.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "gpu", Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: meta.Name}}}
	_, err = api.ResourceClaimTemplates(rig.Namespace).Create(x.Context(), template, metav1.CreateOptions{})
	x.must(err)
	return func(spec *corev1.PodSpec) {
		spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimTemplateName: &meta.Name}}
	}
}
