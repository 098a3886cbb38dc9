// Package kube is davit's edge to Kubernetes. A Store turns watched objects into the model as they arrive, and a Writer
// carries out every change, within the rights that Cluster Autoscaler's chart grants.
package kube

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
)

// API is every call that davit makes besides its watches and its Lease. Errors are those of
// k8s.io/apimachinery/pkg/api/errors, and the caller may change what it is given.
type API interface {
	GetNode(ctx context.Context, name string) (*corev1.Node, error)
	UpdateNode(ctx context.Context, node *corev1.Node) (*corev1.Node, error)
	// ListNodePods is a consistent read of the pods bound to a node.
	ListNodePods(ctx context.Context, node string) ([]corev1.Pod, error)
	GetPod(ctx context.Context, namespace, name string) (*corev1.Pod, error)
	UpdatePodStatus(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error)
	// Evict makes one attempt. A disruption budget refuses with status 429.
	Evict(ctx context.Context, eviction *policyv1.Eviction) error
	GetDeployment(ctx context.Context, namespace, name string) (*appsv1.Deployment, error)
	UpdateDeployment(ctx context.Context, deployment *appsv1.Deployment) (*appsv1.Deployment, error)
	GetConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error)
	CreateConfigMap(ctx context.Context, configMap *corev1.ConfigMap) (*corev1.ConfigMap, error)
	UpdateConfigMap(ctx context.Context, configMap *corev1.ConfigMap) (*corev1.ConfigMap, error)
	CreateEvent(ctx context.Context, event *corev1.Event) error
}
