package sim

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"time"

	clocks "k8s.io/utils/clock/testing"

	"github.com/davit-autoscaler/davit/internal/controller"
	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/agenda"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
	"github.com/davit-autoscaler/davit/internal/sim/promise"
	"github.com/davit-autoscaler/davit/internal/task"
)

// maxTurnsAtOnce bounds the turns at one instant. More is a controller that spins.
const maxTurnsAtOnce = 10_000

// Hooks watch a run from outside. Any of them may be nil. None may change the world.
type Hooks struct {
	// Ready is called once the starting state stands, before the first controller starts.
	Ready func(*World)
	// Started and Stopped frame the life of each controller.
	Started, Stopped func()
	Observer         controller.Observer
	Log              func(LogLine)
	CloudEvent       func(cloud.Event)
	CloudCall        func(cloud.Call)
	ClusterEvent     func(cluster.Event)
	ClusterCall      func(cluster.Call)
	// Step is called before each step of a scenario.
	Step func(Step)
	// Check is called whenever everything due at an instant has been done. An error ends the run.
	Check func() error
}

// LogLine is a line of the controller's log.
type LogLine struct {
	Time    time.Time
	Level   slog.Level
	Message string
	// Text is the level, the message and every attribute as key=value.
	Text string
}

// World is a running simulation.
type World struct {
	Cloud   *cloud.Cloud
	Cluster *cluster.Cluster
	// Options and Policy are the controller's. A new Options takes effect when it next starts.
	Options *flags.Options
	Policy  *model.Policy
	// Snapshot and Plan are those of the last full plan; nil before the first.
	Snapshot *model.Snapshot
	Plan     *model.Plan
	// Began is when virtual time started.
	Began time.Time

	scenario  *Scenario
	clock     *clocks.FakePassiveClock
	hooks     []Hooks
	workloads map[string]cluster.Workload
	record    record
	agenda    agenda.Agenda
	promises  *promise.Judge
	// region is what the next controller is told; empty for the account's.
	region string
	// skew is how far the controller's clock is ahead.
	skew time.Duration

	// process is nil while no controller runs. lives counts those that have started.
	process *process
	lives   int
	crash   *Crash
	// fault is an error of a task on the agenda.
	fault error
}

// New builds a scenario's starting state and starts the controller. Close the world when done.
func New(s *Scenario, hooks ...Hooks) (*World, error) {
	options, err := s.options(s.Flags)
	if err != nil {
		return nil, place(s.source.At("flags"), err)
	}
	w := &World{Options: options, scenario: s, region: s.ControllerRegion, workloads: map[string]cluster.Workload{}}
	w.Began = cmp.Or(s.Start, time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)).UTC()
	w.clock = clocks.NewFakePassiveClock(w.Began)
	w.hooks = append([]Hooks{w.recorder(), w.crasher()}, hooks...)
	if err := w.build(); err != nil {
		return nil, place(s.source, err)
	}
	w.hooks = append(w.hooks, w.judge())
	if err := cmp.Or(place(s.source.At("snapshot"), w.restore()), w.setPolicy(s.Policy), w.setUp(s.Setup, s.source)); err != nil {
		return nil, err
	}
	w.Policy = cmp.Or(s.givenPolicy, w.Policy)
	w.Cluster.Advance()
	for _, h := range w.hooks {
		if h.Ready != nil {
			h.Ready(w)
		}
	}
	return w, w.start()
}

// tell makes a function that passes a value to one hook of each watcher.
func tell[T any](w *World, hook func(*Hooks) func(T)) func(T) {
	return func(value T) {
		for i := range w.hooks {
			if f := hook(&w.hooks[i]); f != nil {
				f(value)
			}
		}
	}
}

func (w *World) build() (err error) {
	kube := w.scenario.Kubernetes.Config
	kube.Clock = w.clock
	kube.OnEvent = tell(w, func(h *Hooks) func(cluster.Event) { return h.ClusterEvent })
	kube.OnCall = tell(w, func(h *Hooks) func(cluster.Call) { return h.ClusterCall })
	// The instance may have ended meanwhile, and then there is nothing to let go.
	kube.Drained = func(id string) { _ = w.Cloud.Drained(id) }
	w.Cluster = cluster.New(kube)

	account, tellEvent := w.scenario.Config, tell(w, func(h *Hooks) func(cloud.Event) { return h.CloudEvent })
	account.Clock = w.clock
	account.OnCall = tell(w, func(h *Hooks) func(cloud.Call) { return h.CloudCall })
	account.OnEvent = func(e cloud.Event) {
		tellEvent(e)
		w.Cluster.InstanceChanged(e)
	}
	if w.Cloud, err = cloud.New(account); err != nil {
		return place(w.scenario.source.At("groups"), err)
	}
	for _, in := range w.Cloud.Instances() {
		w.Cluster.AddInstance(in)
	}
	return place(w.scenario.source.At("kubernetes", "deny"), w.Cluster.Deny(w.scenario.Kubernetes.Deny...))
}

// Now is the virtual time.
func (w *World) Now() time.Time { return w.clock.Now() }

// Close stops the controller.
func (w *World) Close() { w.stop() }

// Play runs a scenario from its start to its end. The world, unless nil, is closed and shows how it ended.
func Play(s *Scenario, hooks ...Hooks) (*World, error) {
	w, err := New(s, hooks...)
	if err != nil {
		return nil, err
	}
	defer w.Close()
	for i, step := range s.Steps {
		if err := w.step(step, s.source.At("steps", i)); err != nil {
			return w, err
		}
	}
	return w, nil
}

// Run lets time pass.
func (w *World) Run(d time.Duration) error {
	return w.runUntil(w.Now().Add(d), func() bool { return false })
}

func (w *World) runUntil(end time.Time, done func() bool) error {
	for {
		next, err := w.settle()
		if err == nil {
			err = w.checkInstant()
		}
		if err != nil {
			return fmt.Errorf("after %s: %w", w.Now().Sub(w.Began), err)
		}
		if done() || !w.Now().Before(end) {
			return nil
		}
		w.clock.SetTime(task.Earliest(next, end))
	}
}

// settle does everything that is due now, and returns when something next is; zero if nothing ever is.
func (w *World) settle() (time.Time, error) {
	for range maxTurnsAtOnce {
		for _, due := w.agenda.Pop(w.Now()); due != nil; _, due = w.agenda.Pop(w.Now()) {
			due()
		}
		w.Cloud.Advance()
		w.Cluster.Advance()
		if w.fault != nil {
			return time.Time{}, w.fault
		}
		if w.turn() {
			continue
		}
		var next time.Time
		if w.process != nil {
			next = w.process.next
		}
		for _, nextDue := range []func() (time.Time, bool){w.agenda.Next, w.Cloud.NextDue, w.Cluster.NextDue} {
			if due, ok := nextDue(); ok {
				next = task.Earliest(next, due)
			}
		}
		if next.IsZero() || next.After(w.Now()) {
			return next, nil
		}
	}
	return time.Time{}, errors.New("the controller spins: it never waits for time to pass")
}

func (w *World) checkInstant() error {
	for _, h := range w.hooks {
		if h.Check != nil {
			if err := h.Check(); err != nil {
				return err
			}
		}
	}
	return w.meets(w.scenario.Always, w.scenario.source.At("always"))
}
