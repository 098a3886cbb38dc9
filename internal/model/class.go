package model

import corev1 "k8s.io/api/core/v1"

// PodClass is what a pod needs from a node. Pods with equal needs share one *PodClass, whoever owns them.
type PodClass struct {
	Key          ClassKey
	Requests     Resources
	NodeSelector map[string]string
	Affinity     *corev1.Affinity
	Tolerations  []corev1.Toleration
	Spread       []corev1.TopologySpreadConstraint
	// Unmodelled names what the pod uses that davit cannot judge. Such a pod is never assumed movable.
	Unmodelled string
}

// Identity is what other pods' selectors see of a pod. Equal identities share one pointer.
type Identity struct {
	Namespace string
	Labels    map[string]string
}

// Claims is what belongs to one pod and not to its class: its own volumes and devices.
type Claims struct{}
