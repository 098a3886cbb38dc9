// Package task runs network calls away from the controller's loop and brings their results back to it, so that all
// state has one writer and a simulation can replay every step.
package task

import (
	"context"
	"sync"
)

// Work runs off the loop and touches no shared state. The function that it returns, unless nil, runs on the loop.
type Work func(ctx context.Context) (done func())

// Queue starts work and collects its completions.
type Queue struct {
	ctx     context.Context
	inline  bool
	wake    chan struct{}
	running sync.WaitGroup

	mu       sync.Mutex
	finished []func()
}

// NewQueue runs each piece of work on its own goroutine. Callers bound how much they start.
func NewQueue(ctx context.Context) *Queue {
	return &Queue{ctx: ctx, wake: make(chan struct{}, 1)}
}

// NewInlineQueue runs work at once, in order, for virtual time. Completions still wait for Finish.
func NewInlineQueue(ctx context.Context) *Queue {
	q := NewQueue(ctx)
	q.inline = true
	return q
}

// Go starts the work.
func (q *Queue) Go(work Work) {
	if q.inline {
		q.collect(work(q.ctx))
		return
	}
	q.running.Go(func() { q.collect(work(q.ctx)) })
}

func (q *Queue) collect(done func()) {
	if done == nil {
		return
	}
	q.mu.Lock()
	q.finished = append(q.finished, done)
	q.mu.Unlock()
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// Finish runs the completions that are waiting. Only the loop calls it.
func (q *Queue) Finish() {
	q.mu.Lock()
	batch := q.finished
	q.finished = nil
	q.mu.Unlock()
	for _, done := range batch {
		done()
	}
}

// Waiting reports whether Finish has anything to run.
func (q *Queue) Waiting() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.finished) > 0
}

// Wake signals that a completion is waiting.
func (q *Queue) Wake() <-chan struct{} { return q.wake }

// Wait returns when no work is running.
func (q *Queue) Wait() { q.running.Wait() }
