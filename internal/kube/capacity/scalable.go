package capacity

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/kube/convert"
	"github.com/davit-autoscaler/davit/internal/model"
)

// refetchAfter is how long a workload without pods is not read again.
const refetchAfter = 20 * time.Second

type scalableReference struct {
	Group string `json:"apiGroup"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
}

// builtIn gives the API group of each kind of workload whose template davit can read.
var builtIn = map[string]string{"Deployment": "apps", "ReplicaSet": "apps", "StatefulSet": "apps", "Job": "batch", "ReplicationController": ""}

// scalable is what the built-in workloads have in common.
type scalable struct {
	Spec struct {
		Replicas    *int                   `json:"replicas"`
		Parallelism *int                   `json:"parallelism"`
		Template    corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

type reading struct {
	workload *scalable
	at       time.Time
	err      error
}

// scalablePod prefers the workload's newest pod to its template: that has been through admission, and takes no call.
func (r *round) scalablePod(ctx context.Context, b *buffer) (pod *model.Pod, replicas int, err error) {
	ref := b.Spec.Scalable
	key := model.WorkloadKey(ref.Kind + "/" + b.Namespace + "/" + ref.Name)
	if r.newest == nil {
		r.newest = r.store.Newest()
	}
	for owner, workload := range r.cluster.Workloads {
		if owner != key && workload.Service != key {
			continue
		}
		replicas += workload.Replicas
		if other := r.newest[owner]; other != nil && (pod == nil || cmp.Or(other.Created.Compare(pod.Created), cmp.Compare(other.Name, pod.Name)) > 0) {
			pod = other
		}
	}
	if pod != nil {
		return convert.Replica(b.Name, pod), replicas, nil
	}
	read, known := r.scalables[key]
	if !known || r.now.Sub(read.at) > refetchAfter {
		read = r.fetch(ctx, b.Namespace, ref, read)
	}
	if r.fetched[key] = read; read.err != nil {
		return nil, 0, read.err
	}
	spec := &read.workload.Spec
	return r.store.Template(b.Namespace, b.Name, &spec.Template), ptr.Deref(cmp.Or(spec.Replicas, spec.Parallelism), 1), nil
}

// fetch keeps the last reading through a passing failure, so that the buffer's nodes are not given up over one.
func (r *round) fetch(ctx context.Context, namespace string, ref *scalableReference, last reading) reading {
	read := reading{at: r.now}
	group, known := builtIn[ref.Kind]
	if !known || (ref.Group != "" && ref.Group != group) {
		read.err = fmt.Errorf("%s %s has no pod to copy, and davit cannot read the template of that kind; use podTemplateRef", ref.Kind, ref.Name)
		return read
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	resource := schema.GroupVersionResource{Group: group, Version: "v1", Resource: strings.ToLower(ref.Kind) + "s"}
	raw, err := r.client.Resource(resource).Namespace(namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	switch {
	case err == nil:
		read.workload = &scalable{}
		read.err = runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, read.workload)
	case last.workload != nil && !apierrors.IsNotFound(err):
		read.workload = last.workload
	default:
		read.err = fmt.Errorf("cannot read %s %s: %w", ref.Kind, ref.Name, err)
	}
	return read
}
