package task_test

import (
	"context"
	"slices"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"github.com/davit-autoscaler/davit/internal/task"
)

func TestFlowWaitsForWorkTimeAndCondition(t *testing.T) {
	clock := clocktesting.NewFakeClock(time.Unix(1000, 0))
	queue := task.NewQueue(t.Context())
	flows := task.NewFlows(queue, clock)
	var steps []string
	open := false
	flows.Start(func(f *task.Flow) {
		f.Await(func(context.Context) {})
		steps = append(steps, "worked")
		f.Sleep(time.Minute)
		steps = append(steps, "slept")
		if f.Until(time.Time{}, func() bool { return open }) {
			steps = append(steps, "opened")
		}
	})
	expect := func(want ...string) {
		t.Helper()
		if !slices.Equal(steps, want) {
			t.Fatalf("steps are %q, want %q", steps, want)
		}
	}
	<-queue.Wake()
	expect()
	queue.Finish()
	if next := flows.Poll(); !next.Equal(clock.Now().Add(time.Minute)) {
		t.Fatalf("next deadline is %v", next)
	}
	expect("worked")
	clock.Step(time.Minute)
	flows.Poll()
	expect("worked", "slept")
	open = true
	flows.Poll()
	expect("worked", "slept", "opened")
}

func TestStoppedFlowTakesNoFurtherStep(t *testing.T) {
	queue := task.NewInlineQueue(t.Context())
	flows := task.NewFlows(queue, clocktesting.NewFakeClock(time.Unix(1000, 0)))
	unwound, continued := false, false
	flows.Start(func(f *task.Flow) {
		defer func() { unwound = true }()
		f.Await(func(context.Context) {})
		continued = true
	})
	flows.Stop()
	queue.Finish()
	if !unwound || continued {
		t.Fatalf("unwound %v, continued %v", unwound, continued)
	}
}
