package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
)

type object interface {
	runtime.Object
	metav1.Object
}

type name struct{ namespace, name string }

func nameOf(o metav1.Object) name { return name{o.GetNamespace(), o.GetName()} }

func (n name) compare(other name) int {
	return cmp.Or(cmp.Compare(n.namespace, other.namespace), cmp.Compare(n.name, other.name))
}

type objectID struct {
	kind reflect.Type
	name
}

func idOf(o object) objectID { return objectID{reflect.TypeOf(o).Elem(), nameOf(o)} }

// resource is the kind's name in lower-case plural.
func (id objectID) resource() string {
	kind := strings.ToLower(id.kind.Name())
	if strings.HasSuffix(kind, "s") {
		return kind + "es"
	}
	return kind + "s"
}

func find[T any](c *Cluster, namespace, objectName string) *T {
	found, _ := any(c.objects[objectID{reflect.TypeFor[T](), name{namespace, objectName}}]).(*T)
	return found
}

// Put creates or replaces an object of a kind that has no method of its own, such as a ConfigMap, Service, Namespace,
// PodDisruptionBudget, StorageClass or volume.
func (c *Cluster) Put(o runtime.Object) {
	stored := o.DeepCopyObject().(object)
	if _, ok := stored.(*policyv1.PodDisruptionBudget); ok {
		c.budgets[nameOf(stored)] = true
	}
	c.store(stored)
	c.stir()
}

// Delete removes an object that Put could have made. Only its type, namespace and name count.
func (c *Cluster) Delete(o runtime.Object) {
	if _, ok := o.(*policyv1.PodDisruptionBudget); ok {
		delete(c.budgets, nameOf(o.(object)))
	}
	c.remove(o.(object))
	c.stir()
}

// store takes an object over, and gives it a new version.
func (c *Cluster) store(o object) {
	id := idOf(o)
	if old := c.objects[id]; old != nil {
		o.SetUID(old.GetUID())
		o.SetCreationTimestamp(old.GetCreationTimestamp())
	} else {
		c.serial++
		o.SetUID(types.UID(fmt.Sprintf("uid-%08d", c.serial)))
		o.SetCreationTimestamp(cmp.Or(o.GetCreationTimestamp(), c.stamp()))
	}
	c.version++
	o.SetResourceVersion(strconv.Itoa(c.version))
	c.objects[id] = o
	c.view.Put(o)
	c.send(change{object: o})
}

// storeIfChanged leaves an object's version alone if the content is the same.
func (c *Cluster) storeIfChanged(o object) {
	if old := c.objects[idOf(o)]; old != nil {
		o.SetUID(old.GetUID())
		o.SetCreationTimestamp(old.GetCreationTimestamp())
		if o.SetResourceVersion(old.GetResourceVersion()); reflect.DeepEqual(old, o) {
			return
		}
	}
	c.store(o)
}

func (c *Cluster) remove(o object) {
	if old := c.objects[idOf(o)]; old != nil {
		delete(c.objects, idOf(o))
		c.view.Delete(old)
		c.send(change{object: old, deleted: true})
	}
}

// watcher is the controller's watches.
type watcher struct {
	store  *kube.Store
	blind  map[string]bool
	broken bool
	// backlog holds the changes that the store has yet to see.
	backlog []change
}

type change struct {
	object  object
	deleted bool
	due     time.Time
}

// Watch fills an empty store and keeps it in step, in place of any store before it. Nil ends the watch. The store is
// blind to each resource whose watch is denied at this moment. Its endpoint is the caller's to set.
func (c *Cluster) Watch(store *kube.Store) {
	c.watch = watcher{store: store, broken: c.watch.broken, blind: map[string]bool{}}
	if store == nil {
		return
	}
	for _, denied := range c.faults.denied {
		if resource, ok := strings.CutPrefix(denied, "watch "); ok {
			c.watch.blind[resource] = true
			store.SetBlind(resource, &model.Finding{Severity: model.Warning, Subject: resource,
				Reason: kube.CodeWatchDenied.Because("reading %s is forbidden", resource).Fix("grant list and watch on %s", resource)})
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(c.objects), func(a, b objectID) int {
		return cmp.Or(cmp.Compare(a.kind.Name(), b.kind.Name()), a.compare(b.name))
	}) {
		c.watch.backlog = append(c.watch.backlog, change{object: c.objects[id]})
	}
	c.deliver()
}

// BreakWatch stops the store from seeing changes, and tells it so, until it is called with false.
func (c *Cluster) BreakWatch(broken bool) {
	c.watch.broken = broken
	c.deliver()
}

func (c *Cluster) send(ch change) {
	if c.watch.store == nil {
		return
	}
	lag := c.config.Timing.WatchLag.D()
	ch.due = c.now().Add(lag)
	c.watch.backlog = append(c.watch.backlog, ch)
	if lag > 0 {
		c.after(lag, c.deliver)
	} else {
		c.deliver()
	}
}

func (c *Cluster) deliver() {
	w := &c.watch
	if w.store == nil {
		return
	}
	stale := w.broken || c.faults.outage
	for !stale && len(w.backlog) > 0 && !w.backlog[0].due.After(c.now()) {
		ch := w.backlog[0]
		w.backlog = w.backlog[1:]
		switch {
		case len(w.blind) > 0 && w.blind[idOf(ch.object).resource()]:
		case ch.deleted:
			w.store.Delete(ch.object)
		default:
			w.store.Put(ch.object)
		}
	}
	w.store.SetStale(stale)
}
