package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/kubelet"
	"github.com/davit-autoscaler/davit/test/rig"
)

// volumeZone is the last of a group's three.
const volumeZone = "us-east-1c"

// layout is a group's busy nodes by zone, and what it takes to add one in the last zone.
type layout struct {
	perZone []int
	// balanced is the launches that leave the zones at most one apart.
	balanced int
	// raise is the least rise in desired capacity that is sure to reach the zone.
	raise int
}

func TestIncidentVolumeGetsANodeInItsZone(t *testing.T) {
	underEachRole(t, func(x *trial) {
		for kind, label := range map[string]string{"topology": corev1.LabelTopologyZone, "csi": kubelet.EBSZoneLabel} {
			for _, l := range []layout{{[]int{0, 0, 0}, 1, 3}, {[]int{1, 1, 1}, 1, 3}, {[]int{0, 0, 1}, 3, 5}, {[]int{3, 3, 3}, 1, 3}} {
				name := fmt.Sprintf("%s-label-from-%d-%d-%d", kind, l.perZone[0], l.perZone[1], l.perZone[2])
				x.variant(name, func(x *trial) { reachesTheZone(x, l, label, false) })
				x.variant(name+"-node-group", func(x *trial) { reachesTheZone(x, l, label, true) })
			}
			x.variant(kind+"-label-per-zone-groups", func(x *trial) { picksTheZonesGroup(x, label) })
		}
		x.variant("scaled-down-and-up", followsAStatefulSet)
		x.variant("zone-sold-out", waitsForASoldOutZone)
		x.variant("maximum-in-the-way", namesTheMaximum)
		x.start()
	})
}

// stateful deploys one pod of one core whose volume lies in volumeZone.
func (x *trial) stateful(zoneLabel string) rig.Service {
	x.Helper()
	s := x.service(rig.Service{CPU: "1"})
	x.must(x.DeployStateful(x.Context(), s, zoneLabel, volumeZone))
	return s
}

func (x *trial) scaleStateful(s rig.Service, replicas int) {
	x.Helper()
	_, err := x.Client.AppsV1().StatefulSets(rig.Namespace).Patch(x.Context(), s.Name, types.MergePatchType, rig.ReplicasPatch(replicas), metav1.PatchOptions{})
	x.must(err)
}

func reachesTheZone(x *trial, l layout, label string, managed bool) {
	busy := x.group(cloud.GroupSpec{Type: "m5a.large", PerZone: l.perZone, Managed: managed}).Instances
	x.occupy(busy...)
	x.awaitStart()
	x.awaitServing(x.stateful(label))
	mostLaunches, kept := l.raise, l.balanced
	switch {
	case x.fullRole() && managed:
		mostLaunches = l.balanced
	case x.fullRole():
		mostLaunches, kept = 1, 1
	}
	x.eventually(func() error { return x.settled(len(busy) + kept) })
	x.throughout(7*time.Second, func() error {
		launched := x.Launched(x.groups...)
		return errors.Join(
			expect(len(launched) <= mostLaunches, "%d launches, want at most %d", len(launched), mostLaunches),
			expect(!slices.ContainsFunc(launched, func(in cloud.Instance) bool { return in.LaunchedBy == cloud.CauseRebalance }), "AZRebalance was set off"),
		)
	})
}

func picksTheZonesGroup(x *trial, label string) {
	for _, zone := range []string{"a", "b", "c"} {
		x.group(cloud.GroupSpec{Name: zone, Zones: []string{zone}})
	}
	x.awaitStart()
	x.awaitServing(x.stateful(label))
	x.must(x.launches(1))
}

func followsAStatefulSet(x *trial) {
	x.occupy(x.group(cloud.GroupSpec{Type: "m5a.large", Managed: true, Min: 1, Max: 10}).Instances...)
	x.awaitStart()
	s := x.stateful(kubelet.EBSZoneLabel)
	x.awaitServing(s)
	x.scaleStateful(s, 0)
	x.eventually(func() error { return x.settled(1) })
	x.scaleStateful(s, 1)
	x.awaitServing(s)
}

func waitsForASoldOutZone(x *trial) {
	g := x.group(cloud.GroupSpec{Type: "r5.large"})
	x.must(x.Cloud.AddShortage(cloud.Shortage{Group: g.Spec.Name, Zone: volumeZone}))
	x.awaitStart()
	// On the desired-capacity path AWS spills the one raise into the other zones.
	most, why := 3, "sold out"
	if x.fullRole() {
		most, why = 0, "capacity"
	}
	x.awaitEvent(x.stateful(corev1.LabelTopologyZone), volumeZone, why)
	x.throughout(15*time.Second, func() error {
		launched := len(x.Launched(x.groups...))
		return expect(launched <= most, "%d launches in other zones, want at most %d", launched, most)
	})
}

// namesTheMaximum has room for one more node: enough to launch in a zone, and too little to reach it by desired capacity.
func namesTheMaximum(x *trial) {
	x.occupy(x.group(cloud.GroupSpec{Type: "m5a.large", Managed: true, Min: 1, Max: 10, PerZone: []int{3, 3, 3}}).Instances...)
	x.awaitStart()
	s := x.stateful(corev1.LabelTopologyZone)
	if x.fullRole() {
		x.awaitServing(s)
		x.must(x.launches(1))
		return
	}
	x.awaitEvent(s, "NotTriggerScaleUp", volumeZone, "maximum")
	x.must(x.launches(0))
}
