// Package rig runs an autoscaler's binary from outside, against a real Kubernetes control plane and the model of AWS.
//
// Everything listens on loopback. The rig plays the kubelet of each instance that the model launches, and
// records the life of every pod, including those whose instance ends under them.
package rig

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	simkubelet "github.com/davit-autoscaler/davit/internal/sim/kubelet"
)

// Config describes a cluster.
type Config struct {
	// Dir is an existing folder for logs and state.
	Dir string
	// Cloud describes the account. The rig fills in the cluster's identity and the listeners.
	Cloud cloud.Config
	// RegisterAfter runs from an instance's start to its Node, and ReadyAfter from there to Ready.
	RegisterAfter, ReadyAfter time.Duration
	// HintTags gives every group the node-template tags that Cluster Autoscaler needs to scale from zero.
	HintTags bool
}

// Cluster is a control plane joined to a model of AWS.
type Cluster struct {
	*ControlPlane
	Cloud *cloud.Cloud

	config  Config
	aws     *httptest.Server
	kubelet *kubelet
	// life ends when the cluster is closed.
	life context.Context
	end  context.CancelFunc

	mu          sync.Mutex
	autoscalers []*Autoscaler
	onCall      []func(cloud.Call)
	stopped     map[string]time.Time
}

// Start brings up a cluster with no nodes. The caller must Close it.
func Start(ctx context.Context, config Config) (*Cluster, error) {
	plane, err := startControlPlane(ctx, config.Dir)
	if err != nil {
		return nil, err
	}
	c := &Cluster{ControlPlane: plane, config: config, stopped: map[string]time.Time{}}
	c.life, c.end = context.WithCancel(context.WithoutCancel(ctx))
	account := config.Cloud
	account.Endpoint, account.CertificateAuthority = plane.URL, string(plane.Authority)
	account.OnEvent, account.OnCall = c.instanceChanged, c.called
	var cloudErr error
	c.Cloud, cloudErr = cloud.New(account)
	c.kubelet, err = startKubelet(c.life, plane.Client)
	if err := errors.Join(cloudErr, err); err != nil {
		c.end()
		plane.close()
		return nil, err
	}
	c.aws = httptest.NewServer(c.Cloud)
	go func() {
		for Sleep(c.life, 20*time.Millisecond) == nil {
			c.Cloud.Advance()
		}
	}()
	return c, nil
}

// Close ends every process and goroutine of the cluster. The logs stay in Dir.
func (c *Cluster) Close() {
	for _, a := range c.Autoscalers() {
		a.Kill()
	}
	c.end()
	c.aws.Close()
	c.close()
}

// OnCall adds a listener that is told of each call to AWS after it has taken effect.
func (c *Cluster) OnCall(listener func(cloud.Call)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onCall = append(c.onCall, listener)
}

func (c *Cluster) called(call cloud.Call) {
	c.mu.Lock()
	listeners := slices.Clip(c.onCall)
	c.mu.Unlock()
	for _, listener := range listeners {
		listener(call)
	}
}

func (c *Cluster) instanceChanged(e cloud.Event) {
	in := e.Instance
	switch {
	case e.Kind == cloud.EventRunning && in.Joins && in.LaunchedBy != cloud.CauseInitial:
		c.kubelet.boot(c.life, nodeOf(in), c.config.RegisterAfter, c.config.ReadyAfter)
	case e.Kind == cloud.EventStopped:
		c.mu.Lock()
		c.stopped[in.DNSName] = e.Time
		c.mu.Unlock()
		c.kubelet.records.loseNode(in.DNSName)
		go c.kubelet.end(c.life, in.DNSName)
	}
}

func nodeOf(in cloud.Instance) *corev1.Node { return simkubelet.Started(in, time.Now()) }

// StoppedAt returns when a node's instance lost its power, or the zero time.
func (c *Cluster) StoppedAt(node string) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stopped[node]
}

// InPool returns the group with the label and taint of a pool. A group without a name takes the pool's.
func InPool(pool string, group cloud.GroupSpec) cloud.GroupSpec {
	if group.Name == "" {
		group.Name = pool
	}
	own := group.Labels
	group.Labels = map[string]string{PoolKey: pool}
	maps.Copy(group.Labels, own)
	group.Taints = append(slices.Clip(group.Taints), PoolKey+"="+pool+":NoSchedule")
	return group
}

// AddGroups creates groups, and returns once their first instances are Ready nodes.
func (c *Cluster) AddGroups(ctx context.Context, groups ...cloud.GroupSpec) error {
	var nodes []*corev1.Node
	for _, group := range groups {
		group.HintTags = group.HintTags || c.config.HintTags
		if err := c.Cloud.AddGroup(group); err != nil {
			return fmt.Errorf("group %s: %w", group.Name, err)
		}
		for _, in := range c.Live(group.Name) {
			if in.Joins {
				nodes = append(nodes, nodeOf(in))
			}
		}
	}
	return c.AddNodes(ctx, nodes...)
}

// instances returns every instance that the named groups have had; with no name, those of all groups.
func (c *Cluster) instances(groups []string) []cloud.Instance {
	return Where(c.Cloud.Instances(), func(in cloud.Instance) bool { return len(groups) == 0 || slices.Contains(groups, in.Group) })
}

// Live returns the instances of these groups that count against desired capacity, oldest first.
func (c *Cluster) Live(groups ...string) []cloud.Instance {
	return Where(c.instances(groups), func(in cloud.Instance) bool { return in.State.Live() })
}

// Launched returns the instances that these groups have gained since they were created, oldest first.
func (c *Cluster) Launched(groups ...string) []cloud.Instance {
	return Where(c.instances(groups), func(in cloud.Instance) bool { return in.LaunchedBy != cloud.CauseInitial })
}

// Ended returns the instances of these groups that have left service.
func (c *Cluster) Ended(groups ...string) []cloud.Instance {
	return Where(c.instances(groups), func(in cloud.Instance) bool { return in.EndedBy != "" })
}

// NodeNames returns the names of these instances' nodes.
func NodeNames(instances []cloud.Instance) (names []string) {
	for _, in := range instances {
		names = append(names, in.DNSName)
	}
	return names
}

// Node returns a node as last seen, or nil. The caller must not change it.
func (c *Cluster) Node(name string) *corev1.Node {
	node, _ := c.kubelet.nodes.Get(name) // Its only error is "not found".
	return node
}

// Nodes returns every node as last seen. The caller must not change them.
func (c *Cluster) Nodes() []*corev1.Node {
	nodes, _ := c.kubelet.nodes.List(labels.Everything()) // A lister's List never fails.
	return nodes
}

// HoldBoots keeps new instances from registering until release is called.
func (c *Cluster) HoldBoots() (release func()) {
	c.kubelet.held.Store(true)
	return func() { c.kubelet.held.Store(false) }
}

// HangNode stops a node's kubelet while its instance runs on, and reports the node as Kubernetes does after its grace period.
func (c *Cluster) HangNode(ctx context.Context, node string) error {
	c.kubelet.halt(node, hung)
	return c.kubelet.report(ctx, node, readyCondition(corev1.ConditionUnknown, time.Now())[0])
}

// AwaitServing waits until each service has exactly its number of replicas serving.
func (c *Cluster) AwaitServing(ctx context.Context, limit time.Duration, services ...Service) error {
	return Until(ctx, limit, func() error {
		for _, s := range services {
			if serving := c.kubelet.records.serving(s.Name); serving != s.Replicas {
				return fmt.Errorf("%s has %d pods serving, want %d", s.Name, serving, s.Replicas)
			}
		}
		return nil
	})
}
