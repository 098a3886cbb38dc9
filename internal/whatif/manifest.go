// Package whatif edits a copy of a cluster for `davit plan`: it adds the pods of manifests, and takes away nodes and zones.
package whatif

import (
	"cmp"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/davit-autoscaler/davit/internal/textfile"
)

const (
	// MaxManifestBytes is several times the output of the largest Helm charts.
	MaxManifestBytes = 32 << 20
	// MaxReplicas bounds the pods of all manifests together.
	MaxReplicas = 100_000
)

// Manifests is what some files hold that bears on a plan.
type Manifests struct {
	workloads []workload
	// support holds the claims, classes and namespaces that the workloads may refer to.
	support []runtime.Object
	// skipped counts the other objects by kind.
	skipped  map[string]int
	replicas int
}

type workload struct {
	kind     string
	meta     metav1.ObjectMeta
	replicas int
	template corev1.PodTemplateSpec
	claims   []corev1.PersistentVolumeClaim
}

func (w *workload) key() string { return w.kind + "/" + w.meta.Namespace + "/" + w.meta.Name }

// Add reads a file's documents. An object that names no namespace gets the given one.
func (m *Manifests) Add(file *textfile.File, namespace string) error {
	documents, err := file.Documents()
	if err != nil {
		return err
	}
	if len(documents) == 0 {
		return fmt.Errorf("%s holds no Kubernetes object", file.Name)
	}
	return m.addAll(documents, "", namespace)
}

func (m *Manifests) addAll(documents []textfile.Value, impliedKind, namespace string) error {
	for _, document := range documents {
		kind := cmp.Or(strings.TrimSpace(document.Get("kind").Text()), impliedKind)
		var err error
		switch lower := strings.ToLower(kind); {
		case len(document.Items()) > 0:
			err = m.addAll(document.Items(), impliedKind, namespace)
		case kind == "":
			err = document.Errorf("this is not a Kubernetes object: it has no kind")
		case strings.HasSuffix(lower, "list") && !document.Get("items").Absent():
			err = m.addAll(document.Get("items").Items(), kind[:len(kind)-len("list")], namespace)
		default:
			err = m.addObject(document, kind, namespace)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// kinds gives, by lower-case kind, an empty object of each type that matters.
var kinds = map[string]func() runtime.Object{
	"pod":                   func() runtime.Object { return &corev1.Pod{} },
	"deployment":            func() runtime.Object { return &appsv1.Deployment{} },
	"replicaset":            func() runtime.Object { return &appsv1.ReplicaSet{} },
	"statefulset":           func() runtime.Object { return &appsv1.StatefulSet{} },
	"daemonset":             func() runtime.Object { return &appsv1.DaemonSet{} },
	"replicationcontroller": func() runtime.Object { return &corev1.ReplicationController{} },
	"job":                   func() runtime.Object { return &batchv1.Job{} },
	"cronjob":               func() runtime.Object { return &batchv1.CronJob{} },
	"persistentvolumeclaim": func() runtime.Object { return &corev1.PersistentVolumeClaim{} },
	"persistentvolume":      func() runtime.Object { return &corev1.PersistentVolume{} },
	"storageclass":          func() runtime.Object { return &storagev1.StorageClass{} },
	"resourceclaim":         func() runtime.Object { return &resourcev1.ResourceClaim{} },
}

func (m *Manifests) addObject(document textfile.Value, kind, namespace string) error {
	empty := kinds[strings.ToLower(kind)]
	// Another project's type can share a kind's name, as Volcano's Job does.
	group, _, grouped := strings.Cut(strings.ToLower(document.Get("apiVersion").Text()), "/")
	if empty == nil || (grouped && strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io")) {
		if m.skipped == nil {
			m.skipped = map[string]int{}
		}
		m.skipped[kind]++
		return nil
	}
	object := empty()
	if err := document.DecodeKnown(object); err != nil {
		return err
	}
	meta := object.(metav1.Object)
	meta.SetNamespace(cmp.Or(meta.GetNamespace(), namespace))
	if meta.SetName(cmp.Or(meta.GetName(), meta.GetGenerateName())); meta.GetName() == "" {
		return document.Errorf("this %s has no metadata.name", kind)
	}
	w, runsPods := workloadOf(object)
	if !runsPods {
		m.support = append(m.support, object)
		return nil
	}
	if m.replicas += w.replicas; w.replicas < 0 || m.replicas > MaxReplicas {
		return document.At("spec", "replicas").Errorf("%s has %d replicas; the manifests may ask for 0 to %d pods in all", w.key(), w.replicas, MaxReplicas)
	}
	if len(w.template.Spec.Containers) == 0 {
		return document.Errorf("%s has no containers; check its indentation", w.key())
	}
	m.workloads = append(m.workloads, w)
	return nil
}

func workloadOf(object runtime.Object) (workload, bool) {
	count := func(replicas *int32) int { return int(ptr.Deref(replicas, 1)) }
	parallel := func(job batchv1.JobSpec) int {
		if ptr.Deref(job.Suspend, false) {
			return 0
		}
		return min(count(job.Parallelism), int(ptr.Deref(job.Completions, 1<<30)))
	}
	switch o := object.(type) {
	case *corev1.Pod:
		return workload{"Pod", o.ObjectMeta, 1, corev1.PodTemplateSpec{ObjectMeta: o.ObjectMeta, Spec: o.Spec}, nil}, true
	case *appsv1.Deployment:
		return workload{"Deployment", o.ObjectMeta, count(o.Spec.Replicas), o.Spec.Template, nil}, true
	case *appsv1.ReplicaSet:
		return workload{"ReplicaSet", o.ObjectMeta, count(o.Spec.Replicas), o.Spec.Template, nil}, true
	case *appsv1.StatefulSet:
		return workload{"StatefulSet", o.ObjectMeta, count(o.Spec.Replicas), o.Spec.Template, o.Spec.VolumeClaimTemplates}, true
	case *appsv1.DaemonSet:
		return workload{"DaemonSet", o.ObjectMeta, 0, o.Spec.Template, nil}, true
	case *corev1.ReplicationController:
		return workload{"ReplicationController", o.ObjectMeta, count(o.Spec.Replicas), ptr.Deref(o.Spec.Template, corev1.PodTemplateSpec{}), nil}, true
	case *batchv1.Job:
		return workload{"Job", o.ObjectMeta, parallel(o.Spec), o.Spec.Template, nil}, true
	case *batchv1.CronJob:
		return workload{"CronJob", o.ObjectMeta, parallel(o.Spec.JobTemplate.Spec), o.Spec.JobTemplate.Spec.Template, nil}, true
	}
	return workload{}, false
}
