package rig

import (
	"context"
	"fmt"
	"path"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"
)

type storable interface {
	runtime.Object
	metav1.Object
}

// store writes core objects straight into etcd, in the API server's own layout. Unlike the API it can
// give an object a past, and it fills a cluster with 30,000 pods in seconds.
func (p *ControlPlane) store(ctx context.Context, folder string, objects []storable) error {
	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{p.etcdURL}})
	if err != nil {
		return err
	}
	defer func() { _ = etcd.Close() }()
	encoder := scheme.Codecs.EncoderForVersion(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), corev1.SchemeGroupVersion)
	// One put for each object: a watch that resumes inside a transaction's shared revision would miss the rest of it.
	var puts errgroup.Group
	puts.SetLimit(4)
	for _, object := range objects {
		puts.Go(func() error {
			object.SetUID(uuid.NewUUID())
			object.SetResourceVersion("")
			value, err := runtime.Encode(encoder, object)
			if err != nil {
				return err
			}
			return errorOf(etcd.Put(ctx, path.Join("/registry", folder, object.GetNamespace(), object.GetName()), string(value)))
		})
	}
	return puts.Wait()
}

// AddNodes adds nodes that have been Ready for a day, and plays their kubelets.
func (c *Cluster) AddNodes(ctx context.Context, nodes ...*corev1.Node) error {
	joined := time.Now().Add(-24 * time.Hour)
	var objects []storable
	for _, node := range nodes {
		node.CreationTimestamp, node.Status.Conditions = metav1.NewTime(joined), readyCondition(corev1.ConditionTrue, joined)
		objects = append(objects, node)
	}
	if err := c.store(ctx, "minions", objects); err != nil {
		return err
	}
	for _, node := range nodes {
		if err := Until(ctx, startLimit, func() error { return errorOf(c.kubelet.nodes.Get(node.Name)) }); err != nil {
			return err
		}
		c.kubelet.run(c.life, node.Name, func(context.Context) error { return nil })
	}
	return nil
}

// Placement is a service and the node of each of its pods.
type Placement struct {
	Service Service
	Nodes   []string
}

// Fill does what Place does for very many pods. Each service's first pod goes through the API, and the others are copies of it.
func (c *Cluster) Fill(ctx context.Context, placements []Placement) error {
	for _, p := range placements {
		p.Service.Replicas = 1
		if _, err := c.BindPod(ctx, p.Service, p.Nodes[0]); err != nil {
			return err
		}
	}
	// The ReplicaSet controller would replace the pods that it has not seen yet.
	c.controllers.Kill()
	var services []Service
	var copies []storable
	for _, p := range placements {
		p.Service.Replicas = len(p.Nodes)
		services = append(services, p.Service)
		pods, err := c.copiesOfFirstPod(ctx, p)
		if err != nil {
			return err
		}
		copies = append(copies, pods...)
	}
	if err := c.store(ctx, "pods", copies); err != nil {
		return err
	}
	if err := c.AwaitServing(ctx, startLimit, services...); err != nil {
		return err
	}
	if err := c.startControllers(); err != nil {
		return err
	}
	return c.awaitAdopted(ctx, services...)
}

// copiesOfFirstPod also creates the ReplicaSet that owns them.
func (c *Cluster) copiesOfFirstPod(ctx context.Context, p Placement) ([]storable, error) {
	var first []Pod
	if err := Until(ctx, startLimit, func() error {
		if first = c.Serving(p.Service.Name); len(first) == 0 {
			return fmt.Errorf("the first pod of %s is not running", p.Service.Name)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	set, err := c.replicaSet(ctx, p.Service)
	if err != nil {
		return nil, err
	}
	original, err := c.Client.CoreV1().Pods(Namespace).Get(ctx, first[0].Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	original.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
	var copies []storable
	for i, node := range p.Nodes[1:] {
		pod := original.DeepCopy()
		pod.Name, pod.Spec.NodeName = fmt.Sprintf("%s-%d", p.Service.Name, i), node
		copies = append(copies, pod)
	}
	return copies, nil
}
