package doctor

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"

	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
)

// Right is verbs on one Kubernetes resource.
type Right struct {
	Verbs []string
	// Resource may end in a subresource. Namespace is empty for all, and Name for any object.
	Group, Resource, Namespace, Name string
	Severity                         model.Severity
	Without                          string
	Status                           Status
}

func (r Right) String() string {
	text := strings.Join(r.Verbs, ", ") + " " + strings.TrimSuffix(r.Resource+"."+r.Group, ".")
	if r.Name != "" {
		text += " " + r.Name
	}
	if r.Namespace != "" {
		text += " in " + r.Namespace
	}
	return text
}

func (r Right) finding(who string) model.Finding {
	role, name := "ClusterRole", ""
	if r.Namespace != "" {
		role = "Role in " + r.Namespace
	}
	if r.Name != "" {
		name = fmt.Sprintf(", resourceNames: [%q]", r.Name)
	}
	return model.Finding{Severity: r.Severity, Subject: r.String(), Reason: CodeRightMissing.Because("%s may not %s, so %s", who, r, r.Without).
		Fix("add to its %s: {apiGroups: [%q], resources: [%s], verbs: [%s]%s}", role, r.Group, r.Resource, strings.Join(r.Verbs, ", "), name)}
}

// Rights lists what the controller needs under these flags, given the sources that it would watch.
func Rights(o *flags.Options, sources []kube.Source) []Right {
	var rights []Right
	add := func(verbs, group, resource, namespace, name string, severity model.Severity, without string) {
		rights = append(rights, Right{strings.Fields(verbs), group, resource, namespace, name, severity, without, NotChecked})
	}
	for _, s := range sources {
		kinds, _, err := scheme.Scheme.ObjectKinds(s.Blank)
		if err != nil {
			continue
		}
		severity, namespace := model.Warning, ""
		if s.Without == "" {
			severity = model.Fault
		}
		if s.Name != "" {
			namespace = o.Namespace
		}
		add("list watch", kinds[0].Group, s.Resource, namespace, s.Name, severity, cmp.Or(s.Without, "davit cannot work"))
	}
	const noState = "davit cannot record what it is about to do, and so does nothing"
	add("get update", "", "nodes", "", "", model.Fault, "no node is drained")
	add("create", "", "pods/eviction", "", "", model.Fault, "only empty nodes are removed")
	add("get", "", "pods", "", "", model.Info, "davit cannot guide the scheduler to a tight packing")
	add("update", "", "pods/status", "", "", model.Info, "davit cannot guide the scheduler to a tight packing, and buys more room")
	add("create", "", "events", "", "", model.Warning, "pods and nodes get no events")
	add("create", "", "configmaps", o.Namespace, "", model.Warning, "unless the status ConfigMap exists, "+noState)
	add("get update", "", "configmaps", o.Namespace, o.StatusConfigMap, model.Fault, noState)
	if o.Election.Enabled {
		add("create", "coordination.k8s.io", "leases", o.Namespace, "", model.Warning, "no replica can lead unless the Lease exists")
		add("get update", "coordination.k8s.io", "leases", o.Namespace, o.Election.Lease, model.Fault, "no replica can lead")
	}
	return rights
}

// Reviewer asks the API server whether someone may do something. Reviews are not stored.
type Reviewer func(context.Context, *authorizationv1.ResourceAttributes) (bool, error)

// Self reviews the caller's own rights.
func Self(client authorization.AuthorizationV1Interface) Reviewer {
	return func(ctx context.Context, attributes *authorizationv1.ResourceAttributes) (bool, error) {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: attributes}}
		review, err := client.SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		return err == nil && review.Status.Allowed, err
	}
}

// ServiceAccount reviews a service account's rights, which the caller must be allowed to do.
func ServiceAccount(client authorization.AuthorizationV1Interface, namespace, name string) Reviewer {
	return func(ctx context.Context, attributes *authorizationv1.ResourceAttributes) (bool, error) {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			ResourceAttributes: attributes, User: "system:serviceaccount:" + namespace + ":" + name,
			Groups: []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + namespace},
		}}
		review, err := client.SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		return err == nil && review.Status.Allowed, err
	}
}

// Review sets the status of each right. It stops at the first error, and leaves the rest not checked.
func (review Reviewer) Review(ctx context.Context, rights []Right) error {
	for i, r := range rights {
		resource, subresource, _ := strings.Cut(r.Resource, "/")
		status := Granted
		for _, verb := range r.Verbs {
			allowed, err := review(ctx, &authorizationv1.ResourceAttributes{
				Verb: verb, Group: r.Group, Resource: resource, Subresource: subresource, Namespace: r.Namespace, Name: r.Name,
			})
			if err != nil {
				return err
			}
			if !allowed {
				status = Missing
			}
		}
		rights[i].Status = status
	}
	return nil
}
