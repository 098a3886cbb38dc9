package kube

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Sources lists what the store needs under these settings.
func (c *Client) Sources(settings *model.Settings) []Source {
	const (
		noOwners  = "pods of such controllers are not moved"
		noVolumes = "pods with volumes are not moved, and may get no node"
		noDevices = "pods that claim devices are not moved, and get no node"
		unended   = "status.phase!=Succeeded,status.phase!=Failed"
	)
	core, apps := c.Typed.CoreV1().RESTClient(), c.Typed.AppsV1().RESTClient()
	storage, devices := c.Typed.StorageV1().RESTClient(), c.Typed.ResourceV1().RESTClient()
	all := func(group rest.Interface, resource string, blank runtime.Object, without string) Source {
		return c.source(group, "", "", Source{Resource: resource, Blank: blank, Without: without})
	}
	configMap := func(name, without string) Source {
		named := fields.OneTermEqualSelector("metadata.name", name).String()
		return c.source(core, settings.Namespace, named, Source{Resource: "configmaps", Name: name, Blank: &corev1.ConfigMap{}, Without: without})
	}
	sources := []Source{
		all(core, "nodes", &corev1.Node{}, ""),
		c.source(core, "", unended, Source{Resource: "pods", Blank: &corev1.Pod{}}),
		all(core, "namespaces", &corev1.Namespace{}, "affinity rules that select namespaces by label cannot be judged"),
		all(core, "services", &corev1.Service{}, "every drain allows time for load balancers"),
		all(core, "persistentvolumeclaims", &corev1.PersistentVolumeClaim{}, noVolumes),
		all(core, "persistentvolumes", &corev1.PersistentVolume{}, noVolumes),
		all(core, "replicationcontrollers", &corev1.ReplicationController{}, noOwners),
		all(apps, "replicasets", &appsv1.ReplicaSet{}, noOwners),
		all(apps, "statefulsets", &appsv1.StatefulSet{}, noOwners),
		all(apps, "daemonsets", &appsv1.DaemonSet{}, "new nodes may have less room than planned"),
		all(c.Typed.BatchV1().RESTClient(), "jobs", &batchv1.Job{}, noOwners),
		all(c.Typed.PolicyV1().RESTClient(), "poddisruptionbudgets", &policyv1.PodDisruptionBudget{}, "only empty nodes are removed"),
		all(storage, "storageclasses", &storagev1.StorageClass{}, noVolumes),
		all(storage, "csinodes", &storagev1.CSINode{}, "limits on attached volumes are unknown"),
		all(storage, "csidrivers", &storagev1.CSIDriver{}, "the rules of volume drivers are unknown"),
		all(devices, "resourceclaims", &resourcev1.ResourceClaim{}, noDevices),
		all(devices, "resourceslices", &resourcev1.ResourceSlice{}, noDevices),
		all(devices, "deviceclasses", &resourcev1.DeviceClass{}, noDevices),
		configMap(settings.StatusConfigMap, "a pause takes effect only at davit's next write to that ConfigMap"),
	}
	if slices.Contains(settings.ScaleUp.Expanders, "priority") {
		sources = append(sources, configMap(PriorityConfigMap, "all groups have the same priority"))
	}
	return sources
}

func (c *Client) source(group rest.Interface, namespace, selector string, s Source) Source {
	request := func(options metav1.ListOptions) *rest.Request {
		options.FieldSelector = selector
		return group.Get().NamespaceIfScoped(namespace, namespace != "").Resource(s.Resource).VersionedParams(&options, metav1.ParameterCodec)
	}
	s.List = func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if err := c.pacer.wait(ctx, laneAction); err != nil {
			return nil, err
		}
		return request(options).Do(ctx).Get()
	}
	s.Watch = func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		return request(options).Watch(ctx)
	}
	return s
}
