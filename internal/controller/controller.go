// Package controller is davit's loop: it decides when to plan, hands each plan to the parts that act, and keeps the
// timers that the pure planner cannot. All of its state belongs to one goroutine.
package controller

import (
	"context"
	"slices"
	"time"

	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/drain"
	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/launch"
	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
	"github.com/davit-autoscaler/davit/internal/upkeep"
)

// Observer is told what the controller plans and does. It is called on the loop and must not block.
type Observer interface {
	// Planned comes at least every 30 seconds.
	Planned(snap *model.Snapshot, plan *model.Plan, took time.Duration)
	Happened(model.Event)
}

// Ranker asks a gRPC expander which groups it prefers.
type Ranker interface {
	// Prepare runs on the loop, and the function that it returns runs off it.
	Prepare(*model.Snapshot, *model.Settings) func(context.Context) ([]model.GroupName, error)
}

// Parts is what a controller works with.
type Parts struct {
	Settings *model.Settings
	Clock    clock.PassiveClock
	Tasks    *task.Queue
	Store    *kube.Store
	Kube     *kube.Writer
	Cloud    *aws.Client
	// Policy and Ranker may be nil.
	Policy    func() (*model.Policy, []model.Finding)
	Ranker    Ranker
	Observers []Observer
}

// Controller runs davit.
type Controller struct {
	parts Parts
	// stepped is when Step last ran, and due when it asked to run again.
	stepped, due time.Time
	*term
}

// term is everything that a controller holds in memory. If another process writes the stored state, the controller
// starts a new term, just as a new process would.
type term struct {
	*ledger.Ledger
	launcher *launch.Launcher
	drainer  *drain.Drainer
	keeper   *upkeep.Keeper

	cadence     cadence
	prices      model.Prices
	ranking     ranking
	softTaints  softTaints
	nominations nominations
	refusals    map[model.ClassKey]refusal
	// moved holds when each workload last had a pod evicted for the sake of a saving.
	moved map[model.WorkloadKey]time.Time
}

// New makes a controller. It does nothing until Step or Run.
func New(parts Parts) *Controller { return &Controller{parts: parts} }

func (c *Controller) begin() {
	p := c.parts
	l := &ledger.Ledger{
		Settings: p.Settings, Clock: p.Clock, Flows: task.NewFlows(p.Tasks, p.Clock), Store: p.Store, Kube: p.Kube, Cloud: p.Cloud,
		Observe: c.happened,
	}
	c.term = &term{Ledger: l, launcher: launch.New(l), drainer: drain.New(l), refusals: map[model.ClassKey]refusal{}, moved: map[model.WorkloadKey]time.Time{}}
	c.keeper = upkeep.New(l, c.drainer.DrainingIn)
	c.cadence.demand, c.cadence.planned = p.Store.Demand(), l.Now()
	for _, flow := range []func(*task.Flow){l.KeepState, c.discover, c.watchClosely, c.fetchPrices, c.receiveNotices} {
		l.Flows.Start(flow)
	}
}

// maxLateness is far more than a busy machine delays a step.
const maxLateness = 20 * time.Second

// Step does whatever is due, without blocking, and returns when it next wants to run. Call it sooner if the store has
// changed or a task's completion is waiting.
func (c *Controller) Step() (next time.Time) {
	// If the clock has jumped, or the process has been suspended, no wait in flight has lasted as long as it seems.
	now := c.parts.Clock.Now()
	if c.term != nil && (c.Superseded() || now.Before(c.stepped) || now.Sub(c.due) > maxLateness) {
		c.Close()
	}
	c.stepped = now
	defer func() { c.due = slices.MaxFunc([]time.Time{next, c.parts.Clock.Now()}, time.Time.Compare) }()
	if c.term == nil {
		c.begin()
	}
	c.parts.Tasks.Finish()
	c.Flows.Poll()
	if c.Superseded() {
		return c.Now()
	}
	if due, scope := c.nextPlan(); !due.After(c.Now()) {
		c.pass(scope)
	}
	waits := c.Flows.Poll()
	due, _ := c.nextPlan()
	return task.Earliest(waits, due)
}

// Close abandons everything in flight, as the end of the process would.
func (c *Controller) Close() {
	if c.term != nil {
		c.Flows.Stop()
		c.term = nil
	}
}

// stepGap spaces the steps that changes in the cluster cause, so that a storm of changes is taken in batches.
const stepGap = 20 * time.Millisecond

// Run steps on the wall clock until ctx ends.
func (c *Controller) Run(ctx context.Context) error {
	defer c.Close()
	for ctx.Err() == nil {
		due := time.After(time.Until(c.Step()))
		settled := time.After(stepGap)
		var changed <-chan struct{}
		for waiting := true; waiting; {
			waiting = false
			select {
			case <-ctx.Done():
			case <-due:
			case <-c.parts.Tasks.Wake():
			case <-changed:
			case <-settled:
				changed, waiting = c.parts.Store.Changed(), true
			}
		}
	}
	return nil
}

func (c *Controller) happened(e model.Event) {
	for _, o := range c.parts.Observers {
		o.Happened(e)
	}
	c.noteReversals(e)
	if e.Kind == model.LaunchFailed || e.Kind == model.LaunchTimedOut {
		c.dropRetirements(e.Reason)
	}
}
