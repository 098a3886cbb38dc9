package model

import (
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
)

// PodClass is what a pod needs from a node. Pods with equal needs share one *PodClass, whoever owns them.
type PodClass struct {
	Key          ClassKey          `json:"key"`
	Requests     Resources         `json:"requests"`
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Affinity and Spread have their matchLabelKeys merged into their selectors.
	Affinity    *corev1.Affinity                  `json:"affinity,omitempty"`
	Tolerations []corev1.Toleration               `json:"tolerations,omitempty"`
	Spread      []corev1.TopologySpreadConstraint `json:"spread,omitempty"`
	HostPorts   []HostPort                        `json:"hostPorts,omitempty"`
	// Reach says where the pod's volumes and allocated devices can be used. A node must satisfy every entry.
	Reach []Reach `json:"reach,omitempty"`
	// Features lists what a node must have among its declared features.
	Features []string `json:"features,omitempty"`
	// Drivers lists the CSI drivers that must have registered on the node.
	Drivers []string `json:"drivers,omitempty"`
	// Devices is a digest of what the pod's device claims ask for, which keeps pods that ask otherwise out of the class.
	Devices string `json:"devices,omitempty"`
	// Stuck says why no node at all can take the pod, such as a claim that does not exist.
	Stuck string `json:"stuck,omitempty"`
	// Unmodelled names what the pod uses that davit cannot judge. Such a pod is never assumed movable.
	Unmodelled string `json:"unmodelled,omitempty"`
}

// HostPort is a port that a pod opens on its node. An empty IP stands for every address.
type HostPort struct {
	IP       string          `json:"ip,omitempty"`
	Protocol corev1.Protocol `json:"protocol"`
	Port     int32           `json:"port"`
}

// Reach is the nodes from which a volume or a device can be used: those that match any of the terms.
type Reach struct {
	Device bool                      `json:"device,omitempty"`
	Terms  []corev1.NodeSelectorTerm `json:"terms"`
}

// Identity is what other pods' selectors see of a pod. Equal identities share one pointer.
type Identity struct {
	Namespace string
	Labels    map[string]string
}

// Claims is what belongs to one pod and not to its class: its own volumes and devices.
type Claims struct {
	Volumes []Volume      `json:"volumes,omitempty"`
	Devices []DeviceClaim `json:"devices,omitempty"`
	// Unresolved is the pod's class before its claims were looked up. Only the converter needs it.
	Unresolved *PodClass `json:"-"`
}

// Volume is a volume that attaches to the node, or that comes from a PersistentVolumeClaim.
type Volume struct {
	// Claim is the name of the claim in the pod's namespace; empty for a disk that the pod names itself.
	Claim string `json:"claim,omitempty"`
	// Ephemeral is set if the claim is made for the pod and goes with it.
	// StorageClass is then the one that its template names, if any.
	Ephemeral    bool   `json:"ephemeral,omitempty"`
	StorageClass string `json:"storageClass,omitempty"`
	// Driver is the CSI driver whose attach limit the volume counts against, if any. ID is the same for all its users.
	Driver string `json:"driver,omitempty"`
	ID     string `json:"id,omitempty"`
	// OnePod is set for ReadWriteOncePod, and OnePerNode for a disk that two pods of one node cannot both name.
	OnePod     bool `json:"onePod,omitempty"`
	OnePerNode bool `json:"onePerNode,omitempty"`
}

// DeviceClaim is a ResourceClaim that a pod uses.
type DeviceClaim struct {
	// Name is in the pod's namespace; empty until a claim has been made from the pod's template.
	Name string `json:"name,omitempty"`
	// Own is set if the claim is made for the pod and goes with it, so that a successor gets devices anew.
	Own bool `json:"own,omitempty"`
	// Implicit is set for the claim that the scheduler made for the pod's extended resources.
	Implicit bool `json:"implicit,omitempty"`
	// Spec is nil if the claim is unknown or implicit.
	Spec *resourcev1.DeviceClaim `json:"spec,omitempty"`
	// Settled is set if the claim has devices and keeps them wherever the pod goes. The class's Reach says where they are.
	Settled bool `json:"settled,omitempty"`
}
