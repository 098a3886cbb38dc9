package cloud

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// FaultKind is a way for a call to go wrong.
type FaultKind string

// The kinds of fault.
const (
	Throttle    FaultKind = "throttle"
	ServerError FaultKind = "error"      // a 500; the call had no effect
	Timeout     FaultKind = "timeout"    // no reply; the call had no effect
	LostReply   FaultKind = "lost-reply" // no reply, but the call took effect
	StaleRead   FaultKind = "stale"      // Auto Scaling shows its groups as they were Lag ago
	PartialRead FaultKind = "partial"    // a listing fails after its first item's page
	MissingRead FaultKind = "missing"    // a listing succeeds and leaves out about half of its items
)

// Fault makes calls go wrong. An empty Action or Group matches all.
type Fault struct {
	Kind   FaultKind `json:"kind"`
	Action string    `json:"action,omitempty"` // a name or a pattern such as Describe*
	Group  string    `json:"group,omitempty"`
	Rate   float64   `json:"rate,omitempty"`  // the share of matching calls; zero is all
	Count  int       `json:"count,omitempty"` // stop after this many; zero is no limit
	For    Duration  `json:"for,omitempty"`   // zero is until ClearFaults
	Lag    Duration  `json:"lag,omitempty"`   // of a stale read; default 5s
}

type activeFault struct {
	Fault
	since time.Time
	hits  int
}

// AddFault starts a fault.
func (c *Cloud) AddFault(f Fault) error {
	if kinds := []FaultKind{Throttle, ServerError, Timeout, LostReply, StaleRead, PartialRead, MissingRead}; !slices.Contains(kinds, f.Kind) {
		return fmt.Errorf("fault kind %q is not one of %v", f.Kind, kinds)
	}
	f.Lag = cmp.Or(f.Lag, Duration(5*time.Second))
	c.do(func() { c.faults = append(c.faults, &activeFault{Fault: f, since: c.now}) })
	return nil
}

// ClearFaults ends every fault.
func (c *Cloud) ClearFaults() { c.do(func() { c.faults = nil }) }

// faultFor returns the first fault that strikes r, or the zero Fault.
func (c *Cloud) faultFor(r *request) Fault {
	c.faults = slices.DeleteFunc(c.faults, func(f *activeFault) bool { return !c.lasts(f.since, f.For) || f.Count > 0 && f.hits >= f.Count })
	for _, f := range c.faults {
		readOnly := f.Kind == StaleRead || f.Kind == PartialRead || f.Kind == MissingRead
		if readOnly && r.call.Write || f.Action != "" && !matches(f.Action, r.call.Action) || f.Group != "" && f.Group != r.call.Group {
			continue
		}
		if f.Rate == 0 || c.rand.Float64() < f.Rate {
			f.hits++
			return f.Fault
		}
	}
	return Fault{}
}

// staleness is how far a read can lag now.
func (c *Cloud) staleness() (lag time.Duration) {
	for _, f := range c.faults {
		if f.Kind == StaleRead {
			lag = max(lag, f.Lag.D())
		}
	}
	return lag
}

// recordHistory keeps what stale reads will show, for as long as they can reach back.
func (c *Cloud) recordHistory() {
	lag := c.staleness()
	for _, g := range c.groups {
		if lag == 0 {
			g.history = nil
			continue
		}
		for len(g.history) > 1 && !g.history[1].at.After(c.now.Add(-lag)) {
			g.history = g.history[1:]
		}
		if last := len(g.history) - 1; last > 0 && g.history[last].at.Equal(c.now) {
			g.history = g.history[:last]
		}
		g.history = append(g.history, pastGroup{c.now, g.view()})
	}
}

// shown returns the group as r gets to see it.
func (c *Cloud) shown(r *request, g *group) Group {
	if c.now.Before(g.frozen.at) {
		return g.frozen.view
	}
	if r.lag == 0 || len(g.history) == 0 {
		return g.view()
	}
	view := g.history[0].view
	for _, past := range g.history {
		if !past.at.After(c.now.Add(-r.lag)) {
			view = past.view
		}
	}
	return view
}
