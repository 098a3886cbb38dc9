package controller

import (
	"time"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
	"github.com/davit-autoscaler/davit/internal/task"
)

const (
	// A batch of refused pods closes after a quiet spell: a short one for a lone pod, so that it is served at once, and
	// a longer one once more have come, so that a rollout is planned whole.
	loneQuiet  = 60 * time.Millisecond
	batchQuiet = 300 * time.Millisecond
	maxBatch   = 4 * time.Second

	// urgentGap keeps plans that each ask for another from spinning.
	urgentGap = 10 * time.Millisecond
	// The pauses between plans grow with the cluster, so that planning takes a steady, small share of a core.
	growGap, growGapPerNode = 250 * time.Millisecond, time.Millisecond
	fullGap, fullGapPerNode = 500 * time.Millisecond, 5 * time.Millisecond
	// idleGap is the longest time without a plan.
	idleGap = 30 * time.Second
)

// cadence decides when to plan.
type cadence struct {
	demand kube.Demand
	batch  batch
	// cluster is the view that was last planned on.
	cluster *model.Cluster
	// planned and shrunk are when the last plan, and the last full one, were made. owed asks for a full one.
	planned, shrunk time.Time
	owed            bool
	// recheck is when the clock alone calls for a full plan.
	recheck time.Time
}

// batch is the pods that the scheduler has refused since the last plan.
type batch struct {
	opened, grew time.Time
	size         uint64
	// arrivals counts the pods that have become pending since the last plan.
	arrivals uint64
}

func (c *cadence) note(demand kube.Demand, now time.Time) {
	refused, arrived := demand.Refusals-c.demand.Refusals, demand.Arrivals-c.demand.Arrivals
	c.demand = demand
	if refused > 0 && c.batch.size == 0 {
		c.batch.opened = now
	}
	c.batch.size += refused
	c.batch.arrivals += arrived
	// Arrivals may belong to the same rollout, but must not hold up a lone pod. Once a wave is known for one, its pods count
	// before they are judged, so the plan need not wait for the scheduler to work through it.
	wave := c.batch.size-refused >= grow.WaveSize && c.batch.arrivals > 0
	if (refused > 0 && !wave) || (arrived > 0 && c.batch.size > 1) {
		c.batch.grew = now
	}
}

func (b batch) closes() time.Time {
	quiet := batchQuiet
	if b.size == 1 {
		quiet = loneQuiet
	}
	return task.Earliest(b.grew.Add(quiet), b.opened.Add(maxBatch))
}

// nextPlan says when the next plan is due, and how much it covers.
func (c *Controller) nextPlan() (time.Time, plan.Scope) {
	k, now := &c.cadence, c.Now()
	k.note(c.Store.Demand(), now)
	if c.State == nil || c.Inventory == nil {
		if c.Outdated {
			return k.planned, plan.Full
		}
		return k.planned.Add(idleGap), plan.Full
	}
	if c.Snapshot == nil {
		return now, plan.Full
	}
	if c.Urgent {
		return k.planned.Add(urgentGap), k.scope(now, c.drainer.Marking())
	}
	if k.batch.size > 0 {
		return k.batch.closes(), k.scope(now, c.drainer.Marking())
	}
	nodes := time.Duration(len(c.Snapshot.Nodes))
	changed := c.Outdated || c.Store.Cluster() != k.cluster
	full := task.Earliest(k.recheck, k.shrunk.Add(idleGap))
	if earliest := k.shrunk.Add(fullGap + nodes*fullGapPerNode); changed || k.owed || full.Before(earliest) {
		full = earliest
	}
	quick := k.planned.Add(idleGap)
	if changed {
		quick = k.planned.Add(growGap + nodes*growGapPerNode)
	}
	if c.drainer.Marking() || (quick.Before(full) && now.Before(full)) {
		return quick, plan.GrowOnly
	}
	return full, plan.Full
}

// scope keeps the scale-down pass off the path of a launch, unless batches follow each other so closely that it would
// never run.
func (k *cadence) scope(now time.Time, marking bool) plan.Scope {
	if !marking && now.Sub(k.shrunk) > idleGap+maxBatch {
		return plan.Full
	}
	return plan.GrowOnly
}

// done records a plan.
func (k *cadence) done(cluster *model.Cluster, p *model.Plan, now time.Time) {
	k.cluster, k.planned, k.batch, k.owed = cluster, now, batch{}, !p.Shrunk
	if p.Shrunk {
		k.shrunk, k.recheck = now, time.Time{}
	}
	k.recheckAt(p.Recheck)
}

func (k *cadence) recheckAt(t time.Time) { k.recheck = task.Earliest(k.recheck, t) }
