// Package page serves the status page: a read-only view of the controller's last plan, its decisions and their cost.
package page

import (
	"cmp"
	"net/http"
	"sync"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	maxDecisions = 200
	// The chart keeps a day of points, one for each costStep. A point is worked out again when the total changes.
	costStep   = 30 * time.Second
	costWindow = 24 * time.Hour
)

// Page is a controller.Observer and an http.Handler. It only takes note of a plan; views are made when asked for.
type Page struct {
	settings *model.Settings
	routes   http.Handler
	// born tells this process's versions from an earlier one's.
	born int64

	mu   sync.Mutex
	last record
}

// record is all that the page shows. Its slices are appended to or replaced, never edited, so a copy stays true.
type record struct {
	version   int
	snap      *model.Snapshot
	plan      *model.Plan
	decisions []decision
	costs     []costPoint
	// latest is the point of the step that is still open.
	latest costPoint
}

// decision is one line of the timeline.
type decision struct {
	At      time.Time       `json:"at"`
	Kind    model.EventKind `json:"kind"`
	Subject string          `json:"subject"`
	Reason  model.Reason    `json:"reason"`
	// Change is in dollars an hour.
	Change float64 `json:"change,omitempty"`
}

// costPoint is in dollars an hour, at a Unix time.
type costPoint struct {
	At    int64   `json:"at"`
	Total float64 `json:"total"`
	Idle  float64 `json:"idle"`
}

// New makes a page that has seen no plan yet.
func New(settings *model.Settings) *Page {
	p := &Page{settings: settings, born: time.Now().UnixNano()}
	p.routes = p.newRoutes()
	return p
}

func (p *Page) read() record {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.last
}

// Planned implements controller.Observer.
func (p *Page) Planned(snap *model.Snapshot, plan *model.Plan, _ time.Duration) {
	// The controller goes on editing its state, which no view needs.
	kept := *snap
	kept.State = nil
	p.mu.Lock()
	defer p.mu.Unlock()
	r := &p.last
	if !plan.Shrunk && r.plan != nil {
		// A pass that only launches says nothing of why nodes stay.
		merged := *plan
		merged.Stays = r.plan.Stays
		plan = &merged
	}
	r.version, r.snap, r.plan = r.version+1, &kept, plan
	r.sampleCost()
}

func (r *record) sampleCost() {
	var total, idle model.Price
	for _, n := range r.snap.Nodes {
		total += n.Price
	}
	at := r.snap.At.Truncate(costStep).Unix()
	if at <= r.latest.At && total.Dollars() == r.latest.Total {
		return
	}
	for _, n := range r.snap.Nodes {
		idle += n.IdleCost()
	}
	if at > r.latest.At && r.latest.At != 0 {
		r.costs = lastOf(append(r.costs, r.latest), int(costWindow/costStep))
	}
	r.latest = costPoint{At: max(at, r.latest.At), Total: total.Dollars(), Idle: idle.Dollars()}
}

// Happened implements controller.Observer.
func (p *Page) Happened(e model.Event) {
	if e.Kind == model.Evicted {
		return // one line a pod would push every decision off the page
	}
	d := decision{At: e.At, Kind: e.Kind, Subject: string(e.Group), Reason: e.Reason}
	switch {
	case e.Kind == model.Launched:
		d.Subject, d.Change = model.Count(len(e.Nodes), "node")+" in "+d.Subject, e.Price.Dollars()
	case e.Node != nil:
		d.Subject = string(e.Node.Name) + " of " + cmp.Or(d.Subject, "no group")
	case e.Group == "" && len(e.Pods) > 0:
		d.Subject = e.Pods[0].Ref()
	}
	if e.Kind == model.Removed {
		d.Change = -e.Price.Dollars()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last.version++
	p.last.decisions = lastOf(append(p.last.decisions, d), maxDecisions)
}

func lastOf[T any](items []T, most int) []T { return items[max(0, len(items)-most):] }
