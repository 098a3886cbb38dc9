package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/davit-autoscaler/davit/internal/kube"
)

var _ kube.API = (*Cluster)(nil)

// The calls of the API, as verb and resource.
const (
	GetNode         = "get nodes"
	UpdateNode      = "update nodes"
	ListPods        = "list pods"
	GetPod          = "get pods"
	UpdatePodStatus = "update pods/status"
	Evict           = "create pods/eviction"
	GetConfigMap    = "get configmaps"
	CreateConfigMap = "create configmaps"
	UpdateConfigMap = "update configmaps"
	CreateEvent     = "create events"

	GetDeployment    = "get deployments"
	UpdateDeployment = "update deployments"
)

var calls = []string{
	GetNode, UpdateNode, ListPods, GetPod, UpdatePodStatus, Evict, GetConfigMap, CreateConfigMap, UpdateConfigMap, CreateEvent,
	GetDeployment, UpdateDeployment,
}

// Call is one use of the API.
type Call struct {
	Time time.Time
	// Call is one of the constants above, and Name that of the object or, for ListPods, of the node.
	Call, Name string
	Write      bool
	// Applied reports that the server carried the call out, whatever the caller heard.
	Applied bool
	Err     error
}

// FaultKind is a way in which a call goes wrong.
type FaultKind string

// The kinds of fault.
const (
	ServerError FaultKind = "error"      // status 500, and no effect
	Conflict    FaultKind = "conflict"   // status 409, and no effect
	LostReply   FaultKind = "lost-reply" // the call takes effect, and the caller sees a timeout
)

// Fault makes calls go wrong.
type Fault struct {
	Kind FaultKind `json:"kind"`
	// Call is one of the constants above; empty for all.
	Call string `json:"call,omitempty"`
	// Skip is how many matching calls pass first. Count is how many then go wrong; zero is until ClearFaults.
	Skip  int `json:"skip,omitempty"`
	Count int `json:"count,omitempty"`
}

type faults struct {
	denied []string
	outage bool
	active []*Fault
}

// Deny replaces the list of what RBAC forbids: calls, and watches written like "watch poddisruptionbudgets". A watch's
// denial takes effect at the next Watch.
func (c *Cluster) Deny(denied ...string) error {
	for _, d := range denied {
		if !slices.Contains(calls, d) && !strings.HasPrefix(d, "watch ") {
			return fmt.Errorf("%q cannot be denied; name a watch, as in \"watch services\", or one of %q", d, calls)
		}
	}
	c.faults.denied = denied
	return nil
}

// SetOutage puts the API server out of the controller's reach, calls and watches alike, or brings it back.
func (c *Cluster) SetOutage(down bool) {
	c.faults.outage = down
	c.deliver()
}

// AddFault starts a fault.
func (c *Cluster) AddFault(f Fault) error {
	switch {
	case f.Kind != ServerError && f.Kind != Conflict && f.Kind != LostReply:
		return fmt.Errorf("there is no fault %q; use %s, %s or %s", f.Kind, ServerError, Conflict, LostReply)
	case f.Call != "" && !slices.Contains(calls, f.Call):
		return fmt.Errorf("there is no call %q; use one of %q", f.Call, calls)
	}
	c.faults.active = append(c.faults.active, &f)
	return nil
}

// ClearFaults ends every fault, an outage and a broken watch. Denials stay.
func (c *Cluster) ClearFaults() {
	c.faults.active, c.faults.outage = nil, false
	c.BreakWatch(false)
}

func (f *faults) strike(call string) FaultKind {
	for i, fault := range f.active {
		switch {
		case fault.Call != "" && fault.Call != call:
		case fault.Skip > 0:
			fault.Skip--
		default:
			if fault.Count--; fault.Count == 0 {
				f.active = slices.Delete(f.active, i, i+1)
			}
			return fault.Kind
		}
	}
	return ""
}

// serve runs a call's effect, unless a denial or a fault comes first.
func serve[T any](ctx context.Context, c *Cluster, call, name string, effect func() (T, error)) (result T, err error) {
	verb, resource, _ := strings.Cut(call, " ")
	record := Call{Time: c.now(), Call: call, Name: name, Write: verb != "get" && verb != "list"}
	var none T
	switch {
	case ctx.Err() != nil:
		return none, ctx.Err()
	case c.faults.outage:
		err = errors.New("connection refused")
	case slices.Contains(c.faults.denied, call):
		err = apierrors.NewForbidden(schema.GroupResource{Resource: resource}, name, fmt.Errorf("cannot %s", call))
	default:
		switch fault := c.faults.strike(call); {
		case fault == ServerError:
			err = apierrors.NewInternalError(errors.New("etcd is unavailable"))
		case fault == Conflict && record.Write:
			err = conflict(resource, name)
		default:
			result, err = effect()
			if record.Applied = err == nil; fault == LostReply {
				result, err = none, context.DeadlineExceeded
			}
		}
	}
	if record.Err = err; c.config.OnCall != nil {
		c.config.OnCall(record)
	}
	return result, err
}

func conflict(resource, name string) error {
	return apierrors.NewConflict(schema.GroupResource{Resource: resource}, name, errors.New("the object has been modified"))
}

// read gives a copy of the stored object that has the namespace and name of like.
func read[T object](c *Cluster, like T, namespace, name string) (found T, err error) {
	like.SetNamespace(namespace)
	like.SetName(name)
	stored := c.objects[idOf(like)]
	if stored == nil {
		return found, apierrors.NewNotFound(schema.GroupResource{Resource: idOf(like).resource()}, name)
	}
	return stored.DeepCopyObject().(T), nil
}

// current fails unless the object exists, and has not changed since it was read.
func (c *Cluster) current(o object) error {
	switch stored := c.objects[idOf(o)]; {
	case stored == nil:
		return apierrors.NewNotFound(schema.GroupResource{Resource: idOf(o).resource()}, o.GetName())
	case o.GetResourceVersion() != "" && o.GetResourceVersion() != stored.GetResourceVersion():
		return conflict(idOf(o).resource(), o.GetName())
	}
	return nil
}

// GetNode implements kube.API.
func (c *Cluster) GetNode(ctx context.Context, name string) (*corev1.Node, error) {
	return serve(ctx, c, GetNode, name, func() (*corev1.Node, error) { return read(c, &corev1.Node{}, "", name) })
}

// UpdateNode implements kube.API.
func (c *Cluster) UpdateNode(ctx context.Context, update *corev1.Node) (*corev1.Node, error) {
	return serve(ctx, c, UpdateNode, update.Name, func() (*corev1.Node, error) {
		if err := c.current(update); err != nil {
			return nil, err
		}
		n, sent := c.nodes[update.Name], update.DeepCopy()
		c.editNode(n, func(o *corev1.Node) { o.Labels, o.Annotations, o.Spec = sent.Labels, sent.Annotations, sent.Spec })
		return n.object.DeepCopy(), nil
	})
}

// ListNodePods implements kube.API.
func (c *Cluster) ListNodePods(ctx context.Context, node string) ([]corev1.Pod, error) {
	return serve(ctx, c, ListPods, node, func() (pods []corev1.Pod, _ error) {
		for _, p := range c.PodsOn(node) {
			pods = append(pods, *p.Object.DeepCopy())
		}
		return pods, nil
	})
}

// GetPod implements kube.API.
func (c *Cluster) GetPod(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	return serve(ctx, c, GetPod, name, func() (*corev1.Pod, error) { return read(c, &corev1.Pod{}, namespace, name) })
}

// UpdatePodStatus implements kube.API.
func (c *Cluster) UpdatePodStatus(ctx context.Context, update *corev1.Pod) (*corev1.Pod, error) {
	return serve(ctx, c, UpdatePodStatus, update.Name, func() (*corev1.Pod, error) {
		if err := c.current(update); err != nil {
			return nil, err
		}
		p := c.pods[nameOf(update)]
		c.editPod(p, func(o *corev1.Pod) { o.Status = *update.Status.DeepCopy() })
		return p.Object.DeepCopy(), nil
	})
}

// Evict implements kube.API.
func (c *Cluster) Evict(ctx context.Context, eviction *policyv1.Eviction) error {
	_, err := serve(ctx, c, Evict, eviction.Name, func() (any, error) {
		p, options := c.pods[nameOf(eviction)], eviction.DeleteOptions
		if p == nil {
			return nil, apierrors.NewNotFound(corev1.Resource("pods"), eviction.Name)
		}
		var grace *int64
		if options != nil {
			if pre := options.Preconditions; pre != nil && pre.UID != nil && *pre.UID != p.Object.UID {
				return nil, conflict("pods", eviction.Name)
			}
			grace = options.GracePeriodSeconds
		}
		if err := c.budgetAllows(p); err != nil {
			return nil, err
		}
		c.deletePod(p, PodEvicted, grace)
		return nil, nil
	})
	return err
}

// GetConfigMap implements kube.API.
func (c *Cluster) GetConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	return serve(ctx, c, GetConfigMap, name, func() (*corev1.ConfigMap, error) { return read(c, &corev1.ConfigMap{}, namespace, name) })
}

// CreateConfigMap implements kube.API.
func (c *Cluster) CreateConfigMap(ctx context.Context, configMap *corev1.ConfigMap) (*corev1.ConfigMap, error) {
	return serve(ctx, c, CreateConfigMap, configMap.Name, func() (*corev1.ConfigMap, error) {
		if c.objects[idOf(configMap)] != nil {
			return nil, apierrors.NewAlreadyExists(corev1.Resource("configmaps"), configMap.Name)
		}
		return c.writeConfigMap(configMap)
	})
}

// UpdateConfigMap implements kube.API.
func (c *Cluster) UpdateConfigMap(ctx context.Context, configMap *corev1.ConfigMap) (*corev1.ConfigMap, error) {
	return serve(ctx, c, UpdateConfigMap, configMap.Name, func() (*corev1.ConfigMap, error) {
		if err := c.current(configMap); err != nil {
			return nil, err
		}
		return c.writeConfigMap(configMap)
	})
}

func (c *Cluster) writeConfigMap(configMap *corev1.ConfigMap) (*corev1.ConfigMap, error) {
	size := 0
	for _, value := range configMap.Data {
		size += len(value)
	}
	if size > corev1.MaxSecretSize {
		return nil, apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("a ConfigMap holds at most %d bytes", corev1.MaxSecretSize))
	}
	stored := configMap.DeepCopy()
	c.store(stored)
	return stored.DeepCopy(), nil
}

// CreateEvent implements kube.API.
func (c *Cluster) CreateEvent(ctx context.Context, event *corev1.Event) error {
	_, err := serve(ctx, c, CreateEvent, event.InvolvedObject.Name, func() (any, error) {
		c.events = append(c.events, event.DeepCopy())
		return nil, nil
	})
	return err
}
