package rig

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
)

const (
	// leasePeriod is longer than a real kubelet's 10 s. No autoscaler watches node leases, and they would cost a core at 1,000 nodes.
	leasePeriod = time.Minute
	// statusPeriod is a real kubelet's, since these writes are what an autoscaler sees of an idle cluster.
	statusPeriod = 5 * time.Minute
	podWorkers   = 8
	podsByNode   = "node"
)

// kubelet plays the kubelets of all nodes, the cloud controller that deletes a dead instance's Node, and the pod collector.
type kubelet struct {
	client  kubernetes.Interface
	records *podRecords
	nodes   corelisters.NodeLister
	pods    cache.Indexer
	queue   workqueue.TypedRateLimitingInterface[string]

	// held keeps new nodes from registering.
	held atomic.Bool

	mu       sync.Mutex
	machines map[string]*machine
}

type machineState int

const (
	booting machineState = iota
	working
	hung
	ended
)

type machine struct {
	state machineState
	stop  func()
}

func startKubelet(ctx context.Context, client kubernetes.Interface) (*kubelet, error) {
	factory := informers.NewSharedInformerFactory(client, 0)
	pods := factory.Core().V1().Pods().Informer()
	k := &kubelet{
		client: client, records: newPodRecords(), machines: map[string]*machine{},
		nodes: factory.Core().V1().Nodes().Lister(), pods: pods.GetIndexer(),
		queue: workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](10*time.Millisecond, time.Second)),
	}
	_, handlerErr := pods.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(obj any) { k.podChanged(obj, false) },
		UpdateFunc: func(_, obj any) { k.podChanged(obj, false) },
		DeleteFunc: func(obj any) { k.podChanged(obj, true) },
	})
	indexErr := pods.AddIndexers(cache.Indexers{podsByNode: func(obj any) ([]string, error) {
		return []string{obj.(*corev1.Pod).Spec.NodeName}, nil
	}})
	if err := errors.Join(handlerErr, indexErr); err != nil {
		return nil, err
	}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	context.AfterFunc(ctx, k.queue.ShutDown)
	for range podWorkers {
		go k.workOnPods(ctx)
	}
	return k, ctx.Err()
}

// boot registers a node NotReady after one delay, and turns it Ready after another.
func (k *kubelet) boot(ctx context.Context, node *corev1.Node, registerAfter, readyAfter time.Duration) {
	k.run(ctx, node.Name, func(ctx context.Context) error {
		if err := Sleep(ctx, registerAfter); err != nil {
			return err
		}
		for k.held.Load() {
			if err := Sleep(ctx, pollInterval); err != nil {
				return err
			}
		}
		node.Status.Conditions = readyCondition(corev1.ConditionFalse, time.Now())
		if err := errorOf(k.client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})); err != nil {
			return err
		}
		if err := Sleep(ctx, readyAfter); err != nil {
			return err
		}
		return k.report(ctx, node.Name, readyCondition(corev1.ConditionTrue, time.Now())[0])
	})
}

// run keeps a node alive once start has made it Ready.
func (k *kubelet) run(ctx context.Context, node string, start func(context.Context) error) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	k.mu.Lock()
	k.machines[node] = &machine{stop: func() { cancel(); <-done }}
	k.mu.Unlock()
	go func() {
		defer close(done)
		if err := start(ctx); err != nil {
			k.complain(ctx, node, err)
			return
		}
		k.setState(node, working)
		k.heartbeat(ctx, node)
	}()
}

func (k *kubelet) heartbeat(ctx context.Context, node string) {
	leases := k.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: coordinationv1.LeaseSpec{HolderIdentity: &node}}
	nextStatus := time.Now().Add(rand.N(statusPeriod))
	for wait := rand.N(leasePeriod); Sleep(ctx, wait) == nil; wait = leasePeriod {
		lease.Spec.RenewTime = ptr.To(metav1.NowMicro())
		if renewed, err := leases.Update(ctx, lease, metav1.UpdateOptions{}); err == nil { // An update creates a missing Lease.
			lease = renewed
		} else {
			k.complain(ctx, node, err)
		}
		if time.Now().After(nextStatus) {
			nextStatus = nextStatus.Add(statusPeriod)
			k.complain(ctx, node, k.report(ctx, node, map[string]any{"type": corev1.NodeReady, "lastHeartbeatTime": metav1.Now()}))
		}
	}
}

func readyCondition(status corev1.ConditionStatus, since time.Time) []corev1.NodeCondition {
	return []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status, LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.NewTime(since)}}
}

func (k *kubelet) report(ctx context.Context, node string, condition any) error {
	patch, err := json.Marshal(map[string]any{"status": map[string]any{"conditions": []any{condition}}})
	if err != nil {
		return err
	}
	return errorOf(k.client.CoreV1().Nodes().PatchStatus(ctx, node, patch))
}

// complain prints a failure of the played kubelet, which would otherwise show only as a test that times out.
func (k *kubelet) complain(ctx context.Context, node string, err error) {
	if err != nil && ctx.Err() == nil && !apierrors.IsNotFound(err) {
		fmt.Printf("rig: kubelet of %s: %v\n", node, err)
	}
}

// halt stops a node's kubelet, and reports whether it had one.
func (k *kubelet) halt(node string, state machineState) bool {
	k.mu.Lock()
	m := k.machines[node]
	k.mu.Unlock()
	if m != nil {
		m.stop()
		k.setState(node, state)
	}
	return m != nil
}

// end plays the loss of a node's instance.
func (k *kubelet) end(ctx context.Context, node string) {
	if k.halt(node, ended) {
		k.complain(ctx, node, k.client.CoreV1().Nodes().Delete(ctx, node, metav1.DeleteOptions{}))
	}
}

func (k *kubelet) setState(node string, state machineState) {
	k.mu.Lock()
	k.machines[node].state = state
	k.mu.Unlock()
	keys, _ := k.pods.IndexKeys(podsByNode, node) // It fails only for an unknown index.
	for _, key := range keys {
		k.queue.Add(key)
	}
}

func (k *kubelet) state(node string) machineState {
	k.mu.Lock()
	defer k.mu.Unlock()
	if m := k.machines[node]; m != nil {
		return m.state
	}
	return booting
}

func (k *kubelet) podChanged(obj any, gone bool) {
	if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
		obj = tombstone.Obj
	}
	pod := obj.(*corev1.Pod)
	k.records.observe(pod, gone)
	if !gone && pod.Spec.NodeName != "" {
		k.queue.Add(cache.MetaObjectToName(pod).String())
	}
}

func (k *kubelet) workOnPods(ctx context.Context) {
	for {
		key, quit := k.queue.Get()
		if quit {
			return
		}
		if obj, exists, _ := k.pods.GetByKey(key); exists { // An informer's store never fails.
			if err := k.syncPod(ctx, key, obj.(*corev1.Pod)); err != nil && !apierrors.IsNotFound(err) {
				k.queue.AddRateLimited(key)
			}
		}
		k.queue.Done(key)
	}
}

// syncPod starts a pod at once, and stops it when its whole grace period has passed.
func (k *kubelet) syncPod(ctx context.Context, key string, pod *corev1.Pod) error {
	pods := k.client.CoreV1().Pods(pod.Namespace)
	now := metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0), Preconditions: &metav1.Preconditions{UID: &pod.UID}}
	switch state := k.state(pod.Spec.NodeName); {
	case state == ended:
		return pods.Delete(ctx, pod.Name, now)
	case state != working:
		return nil
	case pod.DeletionTimestamp != nil:
		if left := time.Until(pod.DeletionTimestamp.Time); left > 0 {
			k.queue.AddAfter(key, left)
			return nil
		}
		k.records.stopped(pod)
		return pods.Delete(ctx, pod.Name, now)
	case pod.Status.Phase == corev1.PodPending:
		return errorOf(pods.UpdateStatus(ctx, running(pod), metav1.UpdateOptions{}))
	}
	return nil
}

// running returns the pod with a status of the size that a real kubelet writes.
func running(pod *corev1.Pod) *corev1.Pod {
	pod, now := pod.DeepCopy(), metav1.Now()
	status := &pod.Status
	status.Phase, status.StartTime, status.HostIP, status.PodIP = corev1.PodRunning, &now, "10.0.0.1", "10.0.0.2"
	for _, kind := range []corev1.PodConditionType{corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	for _, c := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: c.Name, Ready: true, Started: ptr.To(true), Image: c.Image,
			ImageID: fmt.Sprintf("%s@sha256:%064x", c.Image, 1), ContainerID: fmt.Sprintf("containerd://%064x", rand.Uint64()),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
	return pod
}
