package aws

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// passingRetry is shorter than the time between discoveries, so the next one tries again.
	passingRetry = 15 * time.Second
	lastingRetry = 2 * time.Minute
	// unusedLife is how long an answer that nothing asks for is kept.
	unusedLife = 3 * time.Hour
)

// pass is one round of reading.
type pass struct {
	*Client
	ctx context.Context
	now time.Time
	// hurried is set on a close read, which a launch may be waiting for. It asks only what has never been asked.
	hurried bool
	// thrifty is set once AWS has throttled this round. Old values then have to do.
	thrifty atomic.Bool
}

func (c *Client) begin(ctx context.Context) *pass {
	return &pass{Client: c, ctx: ctx, now: c.clock.Now()}
}

// answer is the last word on one question.
type answer[V any] struct {
	value V
	// err is nil while value is usable, however old.
	err error
	// stamp is the state of the world that the question was asked in.
	stamp     uint64
	due, used time.Time
}

// memo caches slow-changing answers.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	answers map[K]answer[V]
	swept   time.Time
	// asking lets groups that share a template or an image share one call.
	asking sync.Map
}

// get answers from the cache, and asks again once life has passed.
func (m *memo[K, V]) get(p *pass, key K, life time.Duration, ask func() (V, error)) (V, error) {
	return m.getStamped(p, key, 0, life, ask)
}

// getStamped also asks again when the stamp has changed.
func (m *memo[K, V]) getStamped(p *pass, key K, stamp uint64, life time.Duration, ask func() (V, error)) (V, error) {
	if a, current := m.look(p, key, stamp); current {
		return a.value, a.err
	}
	turn, _ := m.asking.LoadOrStore(key, new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()
	defer m.asking.Delete(key)
	a, current := m.look(p, key, stamp)
	if !current {
		value, err := ask()
		a = m.settle(p, key, answer[V]{value: value, err: err, stamp: stamp}, life)
	}
	return a.value, a.err
}

// getAll answers for many keys, asking in batches for those that are not current. Keys that AWS left out of its
// answer are left out of the result.
func (m *memo[K, V]) getAll(p *pass, keys []K, batch int, life time.Duration, ask func([]K) (map[K]V, error)) map[K]V {
	found := make(map[K]V, len(keys))
	var wanted []K
	for _, key := range keys {
		if a, current := m.look(p, key, 0); !current {
			wanted = append(wanted, key)
		} else if a.err == nil {
			found[key] = a.value
		}
	}
	for chunk := range slices.Chunk(wanted, batch) {
		values, err := ask(chunk)
		for _, key := range chunk {
			value, listed := values[key]
			fresh := answer[V]{value: value, err: err}
			if err == nil && !listed {
				fresh.err = errUnlisted
			}
			if a := m.settle(p, key, fresh, life); a.err == nil {
				found[key] = a.value
			}
		}
	}
	return found
}

var errUnlisted = &Error{Outcome: Gone, Code: "NotFound", Message: "AWS does not list it"}

func (m *memo[K, V]) look(p *pass, key K, stamp uint64) (a answer[V], current bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	a, ok := m.answers[key]
	if !ok {
		return a, false
	}
	a.used = p.now
	m.answers[key] = a
	return a, p.hurried || (a.err == nil && p.thrifty.Load()) || (p.now.Before(a.due) && a.stamp == stamp)
}

// settle stores a fresh answer. A passing failure leaves the last good value in place.
func (m *memo[K, V]) settle(p *pass, key K, fresh answer[V], life time.Duration) answer[V] {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case fresh.err == nil:
		fresh.due = p.now.Add(staggered(life, key))
	case passing(fresh.err):
		if OutcomeOf(fresh.err) == Throttled {
			p.thrifty.Store(true)
		}
		if old, ok := m.answers[key]; ok && old.err == nil {
			fresh.value, fresh.err = old.value, nil
		}
		fresh.due = p.now.Add(passingRetry)
	default:
		fresh.due = p.now.Add(lastingRetry)
	}
	fresh.used = p.now
	m.sweep(p.now)
	m.answers[key] = fresh
	return fresh
}

func (m *memo[K, V]) sweep(now time.Time) {
	if m.answers == nil {
		m.answers = map[K]answer[V]{}
	}
	if now.Sub(m.swept) < unusedLife/10 {
		return
	}
	m.swept = now
	for key, a := range m.answers {
		if now.Sub(a.used) > unusedLife {
			delete(m.answers, key)
		}
	}
}

// edit changes a cached value to match a write of davit's own.
func (m *memo[K, V]) edit(key K, change func(V) V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if a, ok := m.answers[key]; ok && a.err == nil {
		a.value = change(a.value)
		m.answers[key] = a
	}
}

// staggered shortens a life by up to a quarter, so that answers got together are not renewed together.
func staggered(life time.Duration, key any) time.Duration {
	return life - life/400*time.Duration(stampOf(key)%100)
}

func stampOf(parts ...any) uint64 {
	h := fnv.New64a()
	_, _ = fmt.Fprintln(h, parts...)
	return h.Sum64()
}
