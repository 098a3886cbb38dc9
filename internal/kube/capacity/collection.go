package capacity

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
)

const apiGroup = "autoscaling.x-k8s.io"

type name struct{ namespace, name string }

// collection holds the objects of one resource. T embeds metav1.ObjectMeta.
type collection[T any] struct {
	service         *Service
	group, resource string
	// versions is in order of preference. They agree in the fields that davit uses.
	versions []string

	mu      sync.Mutex
	served  string
	objects map[name]*T
}

func newCollection[T any](s *Service, group, resource string, versions ...string) *collection[T] {
	return &collection[T]{service: s, group: group, resource: resource, versions: versions, served: versions[0], objects: map[name]*T{}}
}

func metaOf(object any) metav1.Object { return object.(metav1.Object) }

func nameOf(object any) name { return name{metaOf(object).GetNamespace(), metaOf(object).GetName()} }

func (c *collection[T]) api() dynamic.NamespaceableResourceInterface {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.apiIn(c.served)
}

func (c *collection[T]) apiIn(version string) dynamic.NamespaceableResourceInterface {
	return c.service.client.Resource(schema.GroupVersionResource{Group: c.group, Version: version, Resource: c.resource})
}

func (c *collection[T]) source(without string) kube.Source {
	return kube.Source{
		Resource: c.resource, Without: without, Blank: &unstructured.Unstructured{}, Sink: c, List: c.list,
		Watch: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return c.api().Watch(ctx, options)
		},
	}
}

func (c *collection[T]) list(ctx context.Context, options metav1.ListOptions) (list runtime.Object, err error) {
	for _, version := range c.versions {
		if list, err = c.apiIn(version).List(ctx, options); !apierrors.IsNotFound(err) {
			c.mu.Lock()
			c.served = version
			c.mu.Unlock()
			break
		}
	}
	return list, err
}

// Put implements kube.Sink.
func (c *collection[T]) Put(raw runtime.Object) { c.put(raw, false) }

// put never goes back to an older version, and for the reply to a write, never brings back what has been deleted.
func (c *collection[T]) put(raw runtime.Object, reply bool) {
	object, key := new(T), nameOf(raw)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(raw.(runtime.Unstructured).UnstructuredContent(), object); err != nil {
		c.Delete(raw)
		subject := c.subject(key)
		c.service.store.SetFinding(subject, &model.Finding{Severity: model.Warning, Subject: subject,
			Reason: CodeUnreadable.Because("%s is ignored: %v", subject, err).Fix("correct the object")})
		return
	}
	c.service.store.SetFinding(c.subject(key), nil)
	metaOf(object).SetManagedFields(nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.objects[key]; old != nil {
		order, err := resourceversion.CompareResourceVersion(metaOf(old).GetResourceVersion(), metaOf(object).GetResourceVersion())
		if err == nil && order > 0 {
			return
		}
	} else if reply {
		return
	}
	c.objects[key] = object
	c.service.poke()
}

// Delete implements kube.Sink.
func (c *collection[T]) Delete(raw runtime.Object) {
	c.service.store.SetFinding(c.subject(nameOf(raw)), nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.objects, nameOf(raw))
	c.service.poke()
}

func (c *collection[T]) subject(key name) string {
	if key.namespace == "" {
		return c.resource + "/" + key.name
	}
	return c.resource + "/" + key.namespace + "/" + key.name
}

func (c *collection[T]) get(key name) *T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.objects[key]
}

func (c *collection[T]) oldestFirst() []*T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(maps.Values(c.objects), func(x, y *T) int {
		a, b := metaOf(x), metaOf(y)
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
			cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
}

// writeStatus fails if the object has changed since it was judged. Status fields that davit does not know are kept.
func (c *collection[T]) writeStatus(ctx context.Context, object *T, status any) error {
	m := metaOf(object)
	patch, err := json.Marshal(map[string]any{"metadata": map[string]string{"resourceVersion": m.GetResourceVersion()}, "status": status})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	written, err := c.api().Namespace(m.GetNamespace()).Patch(ctx, m.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	if err == nil && written.GetResourceVersion() != m.GetResourceVersion() {
		c.put(written, true)
	}
	return err
}

// conditions edits the conditions of one object.
type conditions struct {
	list       *[]metav1.Condition
	generation int64
	now        metav1.Time
}

func (r *round) conditions(object metav1.Object, list *[]metav1.Condition) conditions {
	return conditions{list, object.GetGeneration(), metav1.NewTime(r.now)}
}

func (c conditions) set(kind string, holds bool, reason, message string) {
	status := metav1.ConditionFalse
	if holds {
		status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(c.list, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: message, ObservedGeneration: c.generation, LastTransitionTime: c.now,
	})
}

func sourceOf(kind string, object metav1.Object) model.Object {
	return model.Object{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName(), UID: string(object.GetUID())}
}
