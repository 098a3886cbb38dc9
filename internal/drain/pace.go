package drain

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// startTime is how long an unready replica counts as starting. After that it is broken, and no drain waits for it.
const startTime = 10 * time.Minute

// pace keeps a workload without a disruption budget from losing more than a quarter of its ready replicas at a time.
// It counts from the cluster and not from what davit did, so it holds across a restart.
type pace struct {
	// evicted holds the pods whose eviction the watch may not show yet.
	evicted map[model.PodUID]time.Time
	// disturbed holds the workloads that davit has lately evicted from.
	disturbed map[model.WorkloadKey]*episode
	// byOwner indexes the pods of the cluster view in indexed.
	indexed *model.Cluster
	byOwner map[model.WorkloadKey][]*model.Pod
}

// episode is a run of evictions from one workload.
type episode struct {
	last time.Time
	// broken holds the replicas that were broken before it. A later one counts as starting whatever its timestamp, which
	// is by another clock.
	broken map[model.PodUID]bool
}

// census is a workload's replicas by state.
type census struct{ ready, starting, broken, leaving int }

func (p *pace) count(cluster *model.Cluster, owner model.WorkloadKey, now time.Time) (c census) {
	if p.indexed != cluster {
		p.indexed, p.byOwner = cluster, map[model.WorkloadKey][]*model.Pod{}
	}
	pods, found := p.byOwner[owner]
	if !found {
		pods = podsOf(cluster, owner)
		p.byOwner[owner] = pods
	}
	for _, pod := range pods {
		_, evicted := p.evicted[pod.UID]
		switch {
		case pod.Overdue(now):
		case evicted || pod.Terminating():
			c.leaving++
		case pod.Ready:
			c.ready++
		case now.Sub(pod.Created) < startTime || (p.disturbed[owner] != nil && !p.disturbed[owner].broken[pod.UID]):
			c.starting++
		default:
			c.broken++
		}
	}
	return c
}

// serviceOf is what the pod is a replica of. The ReplicaSets of one Deployment count as one.
func serviceOf(cluster *model.Cluster, pod *model.Pod) model.WorkloadKey {
	return cmp.Or(cluster.Workloads[pod.Owner].Service, pod.Owner)
}

func podsOf(cluster *model.Cluster, owner model.WorkloadKey) (pods []*model.Pod) {
	collect := func(from []*model.Pod) {
		for _, pod := range from {
			if pod.Owner != "" && serviceOf(cluster, pod) == owner {
				pods = append(pods, pod)
			}
		}
	}
	collect(cluster.Pending)
	for _, node := range cluster.Nodes {
		collect(node.Pods)
	}
	return pods
}

// allows reports whether the pod may be evicted now.
func (p *pace) allows(cluster *model.Cluster, pod *model.Pod, now time.Time) bool {
	if !pod.Ready || pod.Owner == "" ||
		slices.ContainsFunc(cluster.Budgets, func(b *model.Budget) bool { return b.Covers(pod) }) {
		return true
	}
	service := serviceOf(cluster, pod)
	c := p.count(cluster, service, now)
	// A leaving pod and its successor are one replica. The wanted count also covers a successor not yet created.
	whole := c.ready + max(c.starting, c.leaving)
	if _, known := cluster.Workloads[pod.Owner]; known {
		whole = -c.broken
		for key, workload := range cluster.Workloads {
			if cmp.Or(workload.Service, key) == service {
				whole += workload.Replicas
			}
		}
	}
	return whole-c.ready < max(whole/4, 1)
}

// evicting notes an eviction before its call, since other drains ask the pace while this one waits for the reply.
func (p *pace) evicting(cluster *model.Cluster, pod *model.Pod, now time.Time) {
	p.evicted[pod.UID] = now
	if service := serviceOf(cluster, pod); pod.Role == model.RoleWorkload && service != "" && p.disturbed[service] == nil {
		broken := map[model.PodUID]bool{}
		for _, other := range podsOf(cluster, service) {
			broken[other.UID] = !other.Ready && now.Sub(other.Created) >= startTime
		}
		p.disturbed[service] = &episode{last: now, broken: broken}
	}
}

// settle notes an eviction's outcome.
func (p *pace) settle(cluster *model.Cluster, pod *model.Pod, evicted bool, now time.Time) {
	if !evicted {
		delete(p.evicted, pod.UID)
	} else if e := p.disturbed[serviceOf(cluster, pod)]; e != nil {
		e.last = now
	}
}

// recovering reports whether one of the pods' workloads has a replica on its way in or out, so that waiting may help.
func (p *pace) recovering(cluster *model.Cluster, pods []*model.Pod, now time.Time) bool {
	return slices.ContainsFunc(pods, func(pod *model.Pod) bool {
		if pod.Owner == "" {
			return false
		}
		c := p.count(cluster, serviceOf(cluster, pod), now)
		return c.starting+c.leaving > 0
	})
}

// forget drops the evictions that any working watch has shown by now.
func (p *pace) forget(now time.Time) {
	maps.DeleteFunc(p.evicted, func(_ model.PodUID, at time.Time) bool { return now.Sub(at) > time.Minute })
	maps.DeleteFunc(p.disturbed, func(_ model.WorkloadKey, e *episode) bool { return now.Sub(e.last) > startTime })
	p.indexed, p.byOwner = nil, nil
}
