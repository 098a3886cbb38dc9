package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

const (
	// Namespace holds every workload.
	Namespace = metav1.NamespaceDefault
	// ServiceLabel names a pod's service.
	ServiceLabel = "app"
	// PoolKey is the label and taint that keep a pool's nodes and pods to themselves, so that many trials share a cluster.
	PoolKey = "pool"
)

// Service is a set of equal pods.
type Service struct {
	Name     string
	Replicas int
	// CPU and Memory are each pod's requests. The defaults are 100m and 128Mi.
	CPU, Memory string
	// Pool confines the pods to the groups of that pool.
	Pool string
	// GraceSeconds is how long a pod takes to stop. The default is 1.
	GraceSeconds int64
	Annotations  map[string]string
	// Edit makes any further change to the pods.
	Edit func(*corev1.PodSpec)
}

// Selector selects the service's pods.
func (s Service) Selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{ServiceLabel: s.Name}}
}

// Template returns the service's pod template.
func (s Service) Template() corev1.PodTemplateSpec {
	spec := corev1.PodSpec{
		TerminationGracePeriodSeconds: ptr.To(cmp.Or(s.GraceSeconds, 1)),
		Containers: []corev1.Container{{Name: "main", Image: "example.com/app:1", Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{
				corev1.ResourceCPU:    resource.MustParse(cmp.Or(s.CPU, "100m")),
				corev1.ResourceMemory: resource.MustParse(cmp.Or(s.Memory, "128Mi")),
			},
		}}},
	}
	if s.Pool != "" {
		spec.NodeSelector = map[string]string{PoolKey: s.Pool}
		spec.Tolerations = []corev1.Toleration{{Key: PoolKey, Value: s.Pool, Effect: corev1.TaintEffectNoSchedule}}
	}
	if s.Edit != nil {
		s.Edit(&spec)
	}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: s.Selector().MatchLabels, Annotations: s.Annotations}, Spec: spec}
}

// SpreadOverZones returns the service with a hard spread over all three zones.
func (s Service) SpreadOverZones() Service {
	s.Edit = func(spec *corev1.PodSpec) {
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			TopologyKey: corev1.LabelTopologyZone, MaxSkew: 1, MinDomains: ptr.To[int32](3),
			WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: s.Selector(),
		}}
	}
	return s
}

// Deploy runs each service as a ReplicaSet.
func (c *Cluster) Deploy(ctx context.Context, services ...Service) error {
	for _, s := range services {
		if _, err := c.replicaSet(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) replicaSet(ctx context.Context, s Service) (*appsv1.ReplicaSet, error) {
	return c.Client.AppsV1().ReplicaSets(Namespace).Create(ctx, &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: s.Name},
		Spec:       appsv1.ReplicaSetSpec{Replicas: ptr.To(int32(s.Replicas)), Selector: s.Selector(), Template: s.Template()},
	}, metav1.CreateOptions{})
}

// Place runs a service with one pod on each node named, and waits for them. A ReplicaSet adopts the pods,
// so those that are evicted come back through the scheduler.
func (c *Cluster) Place(ctx context.Context, s Service, nodes ...string) error {
	s.Replicas = len(nodes)
	for _, node := range nodes {
		if _, err := c.BindPod(ctx, s, node); err != nil {
			return err
		}
	}
	if err := c.AwaitServing(ctx, startLimit, s); err != nil {
		return err
	}
	if err := c.Deploy(ctx, s); err != nil {
		return err
	}
	return c.awaitAdopted(ctx, s)
}

// awaitAdopted waits until the services' ReplicaSets count all their pods.
func (c *Cluster) awaitAdopted(ctx context.Context, services ...Service) error {
	return Until(ctx, startLimit, func() error {
		for ; len(services) > 0; services = services[1:] {
			s := services[0]
			set, err := c.Client.AppsV1().ReplicaSets(Namespace).Get(ctx, s.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			if int(set.Status.ReadyReplicas) != s.Replicas {
				return fmt.Errorf("ReplicaSet %s counts %d of %d pods", s.Name, set.Status.ReadyReplicas, s.Replicas)
			}
		}
		return nil
	})
}

// BindPod puts one pod of the service straight on a node, whatever its taints.
func (c *Cluster) BindPod(ctx context.Context, s Service, node string) (*corev1.Pod, error) {
	template := s.Template()
	template.GenerateName, template.Spec.NodeName = s.Name+"-", node
	return c.Client.CoreV1().Pods(Namespace).Create(ctx, &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, metav1.CreateOptions{})
}

// Scale sets the number of replicas of a service that Deploy or Place began.
func (c *Cluster) Scale(ctx context.Context, service string, replicas int) error {
	return errorOf(c.Client.AppsV1().ReplicaSets(Namespace).Patch(ctx, service, types.MergePatchType, ReplicasPatch(replicas), metav1.PatchOptions{}))
}

// ReplicasPatch is the merge patch that scales a workload.
func ReplicasPatch(replicas int) []byte {
	return fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas)
}

// DeployDaemon runs the service as a DaemonSet.
func (c *Cluster) DeployDaemon(ctx context.Context, s Service) error {
	template := s.Template()
	template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	return errorOf(c.Client.AppsV1().DaemonSets(Namespace).Create(ctx, &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: s.Name},
		Spec:       appsv1.DaemonSetSpec{Selector: s.Selector(), Template: template},
	}, metav1.CreateOptions{}))
}

// Budget gives the service a PodDisruptionBudget.
func (c *Cluster) Budget(ctx context.Context, s Service, maxUnavailable int32) error {
	return errorOf(c.Client.PolicyV1().PodDisruptionBudgets(Namespace).Create(ctx, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: s.Name},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: s.Selector(), MaxUnavailable: ptr.To(intstr.FromInt32(maxUnavailable))},
	}, metav1.CreateOptions{}))
}

// DeployStateful runs the service as a StatefulSet of one pod, whose EBS volume lies in a zone under the given label.
func (c *Cluster) DeployStateful(ctx context.Context, s Service, zoneLabel, zone string) error {
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("10Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: s.Name}, Spec: corev1.PersistentVolumeSpec{
		Capacity: size, AccessModes: modes, ClaimRef: &corev1.ObjectReference{Namespace: Namespace, Name: s.Name},
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "ebs.csi.aws.com", VolumeHandle: "vol-" + s.Name}},
		NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: zoneLabel, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}},
		}}}},
	}}
	claims := c.Client.CoreV1().PersistentVolumeClaims(Namespace)
	claim, err := claims.Create(ctx, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: s.Name, Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: s.Name, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	claim.Status.Phase = corev1.ClaimBound
	template := s.Template()
	template.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: s.Name},
	}}}
	return errors.Join(
		errorOf(claims.UpdateStatus(ctx, claim, metav1.UpdateOptions{})),
		errorOf(c.Client.CoreV1().PersistentVolumes().Create(ctx, volume, metav1.CreateOptions{})),
		errorOf(c.Client.AppsV1().StatefulSets(Namespace).Create(ctx, &appsv1.StatefulSet{
			ObjectMeta: metav1.ObjectMeta{Name: s.Name},
			Spec:       appsv1.StatefulSetSpec{Replicas: ptr.To(int32(s.Replicas)), Selector: s.Selector(), Template: template},
		}, metav1.CreateOptions{})),
	)
}
