package task

import (
	"context"
	"iter"
	"slices"
	"time"

	"k8s.io/utils/clock"
)

// Flows runs multi-step actions as coroutines on the loop. A flow reads as sequential code, yet only one runs at a
// time, and only while the loop is inside Start, Poll or Queue.Finish, so flows share state without locks.
type Flows struct {
	queue   *Queue
	clock   clock.PassiveClock
	live    []*Flow
	stopped bool
}

// NewFlows makes an empty set whose network calls go through the queue.
func NewFlows(queue *Queue, clock clock.PassiveClock) *Flows {
	return &Flows{queue: queue, clock: clock}
}

// Flow is one running action.
type Flow struct {
	flows *Flows
	next  func() (struct{}, bool)
	stop  func()
	yield func(struct{}) bool

	// While the flow is in Until, ready and deadline are what it waits for.
	ready    func() bool
	deadline time.Time
}

// abandoned unwinds a flow whose set was stopped.
type abandoned struct{}

// Start runs body up to its first wait.
func (fs *Flows) Start(body func(*Flow)) {
	if fs.stopped {
		return
	}
	f := &Flow{flows: fs}
	f.next, f.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if fs.stopped {
				if r := recover(); r != nil && r != (abandoned{}) {
					panic(r)
				}
			}
		}()
		f.yield = yield
		body(f)
	})
	fs.live = append(fs.live, f)
	f.resume()
}

// Poll resumes each flow whose wait is over, and returns the nearest deadline; zero if there is none.
func (fs *Flows) Poll() time.Time {
	for resumed := true; resumed; {
		resumed = false
		for _, f := range slices.Clone(fs.live) {
			if f.ready != nil && f.due() {
				f.resume()
				resumed = true
			}
		}
	}
	var next time.Time
	for _, f := range fs.live {
		if f.ready != nil {
			next = Earliest(next, f.deadline)
		}
	}
	return next
}

// Stop abandons every flow where it stands, as the death of the process would.
func (fs *Flows) Stop() {
	fs.stopped = true
	for _, f := range fs.live {
		f.stop()
	}
	fs.live = nil
}

// Await runs work off the loop and returns when it is done. The work must touch only the flow's own variables.
func (f *Flow) Await(work func(context.Context)) {
	f.flows.queue.Go(func(ctx context.Context) func() {
		work(ctx)
		return f.resume
	})
	f.suspend()
}

// Call is Await for work that gives only an error.
func (f *Flow) Call(work func(context.Context) error) (err error) {
	f.Await(func(ctx context.Context) { err = work(ctx) })
	return err
}

// Until waits for ready to hold or the deadline to come, and reports which. A zero deadline never comes.
// The loop calls ready at every step, so it must be cheap.
func (f *Flow) Until(deadline time.Time, ready func() bool) bool {
	f.ready, f.deadline = ready, deadline
	if !f.due() {
		f.suspend()
	}
	f.ready = nil
	return ready()
}

// Sleep waits for d.
func (f *Flow) Sleep(d time.Duration) {
	f.Until(f.flows.clock.Now().Add(d), func() bool { return false })
}

func (f *Flow) due() bool {
	return (!f.deadline.IsZero() && !f.flows.clock.Now().Before(f.deadline)) || f.ready()
}

func (f *Flow) suspend() {
	if !f.yield(struct{}{}) {
		panic(abandoned{})
	}
}

func (f *Flow) resume() {
	if _, running := f.next(); !running {
		f.flows.live = slices.DeleteFunc(f.flows.live, func(other *Flow) bool { return other == f })
	}
}

// Earliest is the first of the times that are not zero; zero if all are.
func Earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
