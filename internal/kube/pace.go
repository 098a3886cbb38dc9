package kube

import (
	"context"
	"time"

	"golang.org/x/time/rate"
)

// lane is a class of call. All lanes draw on one rate limit.
type lane uint8

const (
	// laneState never waits: it overdraws the limit, and the other lanes make up for it.
	laneState lane = iota
	laneAction
	// Each of these lanes queues one call at a time, so its backlog never stands before an action.
	laneNomination
	laneEvent
)

type pacer struct {
	limiter *rate.Limiter
	turns   map[lane]chan struct{}
}

func newPacer(qps float64, burst int) *pacer {
	limit := rate.Limit(qps)
	if qps <= 0 {
		limit = rate.Inf
	}
	return &pacer{
		limiter: rate.NewLimiter(limit, max(burst, 1)),
		turns:   map[lane]chan struct{}{laneNomination: make(chan struct{}, 1), laneEvent: make(chan struct{}, 1)},
	}
}

func (p *pacer) wait(ctx context.Context, l lane) error {
	if l == laneState {
		p.limiter.ReserveN(time.Now(), 1)
		return ctx.Err()
	}
	if turn := p.turns[l]; turn != nil {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return p.limiter.Wait(ctx)
}
