package model

import resourcev1 "k8s.io/api/resource/v1"

// NodeDevices is what a node offers through Dynamic Resource Allocation.
type NodeDevices struct {
	// Slices is sorted by driver and pool. The devices of a node that has not registered are new ones, whatever node
	// and pool the slices name, so a real node's value serves as a template's.
	Slices []resourcev1.ResourceSliceSpec `json:"slices,omitempty"`
}

// Surroundings is the cluster-wide input to scheduling besides nodes and pods.
type Surroundings struct {
	NamespaceLabels map[string]map[string]string `json:"namespaceLabels,omitempty"`
	// DeviceClasses is sorted by name.
	DeviceClasses []*resourcev1.DeviceClass `json:"deviceClasses,omitempty"`
	// SharedSlices holds the devices that belong to no one node.
	SharedSlices []resourcev1.ResourceSliceSpec `json:"sharedSlices,omitempty"`
	// Allocations holds the devices of every allocated ResourceClaim, by namespace/name.
	Allocations map[string][]resourcev1.DeviceRequestAllocationResult `json:"allocations,omitempty"`
}
