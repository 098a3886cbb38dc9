package rig

import (
	"context"
	"errors"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// RBAC is what a service account may do, everywhere and in its own namespace.
type RBAC struct {
	Cluster, Namespace []rbacv1.PolicyRule
}

const read = "get list watch"

func rule(group, resources, verbs string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: strings.Fields(resources), Verbs: strings.Fields(verbs), ResourceNames: names}
}

// OldChartRBAC is what Cluster Autoscaler's Helm chart granted before version 9.32.1.
func OldChartRBAC() RBAC {
	return RBAC{
		Cluster: []rbacv1.PolicyRule{
			rule("", "nodes", read+" update"),
			rule("", "namespaces pods services replicationcontrollers persistentvolumeclaims persistentvolumes", read),
			rule("", "pods/eviction", "create"),
			rule("", "pods/status", "update"),
			rule("", "events endpoints", "create patch"),
			rule("", "endpoints", "get update", "cluster-autoscaler"),
			rule("", "configmaps", "list watch"),
			rule("apps", "daemonsets replicasets statefulsets", read),
			rule("batch", "jobs", read+" patch"),
			rule("batch", "cronjobs", read),
			rule("extensions", "replicasets daemonsets", read),
			rule("extensions", "jobs", read+" patch"),
			rule("policy", "poddisruptionbudgets", "list watch"),
			rule("storage.k8s.io", "storageclasses csinodes csidrivers csistoragecapacities", read),
			rule("coordination.k8s.io", "leases", "create"),
			rule("coordination.k8s.io", "leases", "get update", "cluster-autoscaler"),
		},
		Namespace: []rbacv1.PolicyRule{
			rule("", "configmaps", "create"),
			rule("", "configmaps", "get update delete", "cluster-autoscaler-status"),
		},
	}
}

// NewChartRBAC is what version 9.59.0 of Cluster Autoscaler's Helm chart grants.
func NewChartRBAC() RBAC {
	rights := OldChartRBAC()
	rights.Cluster = slices.Concat(rights.Cluster, []rbacv1.PolicyRule{
		rule("", "configmaps", "get"),
		rule("", "podtemplates", read+" create update patch"),
		rule("apps", "deployments", read),
		rule("storage.k8s.io", "volumeattachments", read),
		rule("resource.k8s.io", "resourceslices deviceclasses resourceclaims", read),
		rule("autoscaling.x-k8s.io", "provisioningrequests provisioningrequests/status", read+" update patch"),
		rule("autoscaling.x-k8s.io", "capacitybuffers capacityquotas", read),
		rule("autoscaling.x-k8s.io", "capacitybuffers/status capacityquotas/status", "update patch"),
	})
	return rights
}

// serviceAccount makes an account in kube-system with exactly these rights, and returns the path of its kubeconfig.
func (p *ControlPlane) serviceAccount(ctx context.Context, name string, rights RBAC) (string, error) {
	const namespace = metav1.NamespaceSystem
	meta, create, rbac := metav1.ObjectMeta{Name: name}, metav1.CreateOptions{}, p.Client.RbacV1()
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: name}}
	accounts := p.Client.CoreV1().ServiceAccounts(namespace)
	err := errors.Join(
		errorOf(accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta}, create)),
		errorOf(rbac.ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: rights.Cluster}, create)),
		errorOf(rbac.Roles(namespace).Create(ctx, &rbacv1.Role{ObjectMeta: meta, Rules: rights.Namespace}, create)),
		errorOf(rbac.ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}}, create)),
		errorOf(rbac.RoleBindings(namespace).Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}}, create)),
	)
	if err != nil {
		return "", err
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To[int64](24 * 3600)}}
	token, err := accounts.CreateToken(ctx, name, request, create)
	if err != nil {
		return "", err
	}
	return p.writeKubeconfig(p.URL, name, token.Status.Token)
}

func errorOf[T any](_ T, err error) error { return err }
