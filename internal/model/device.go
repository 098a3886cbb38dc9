package model

// NodeDevices is what a node offers through Dynamic Resource Allocation.
type NodeDevices struct{}

// Surroundings is the cluster-wide input to scheduling besides nodes and pods: namespaces, storage and device classes.
type Surroundings struct {
	NamespaceLabels map[string]map[string]string
}
