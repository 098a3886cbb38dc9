// Package dryrun compares what davit would have done with what another autoscaler does to the same cluster.
package dryrun

import (
	"fmt"
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/davit-autoscaler/davit/internal/model"
)

// summaryGap is the least time between two summaries in the log.
const summaryGap = 10 * time.Minute

// Tally is one side's actions since the start.
type Tally struct {
	// Launched can hold part of a node, since a planned node is shared out among its pods.
	Launched, Removed, Evictions float64
	// Added and Saved are the prices of those nodes, in dollars an hour.
	Added, Saved float64
}

// Report is the comparison so far.
type Report struct {
	Davit, Actual Tally
	// Overspent is the dollars that nodes have cost since davit would have removed them.
	Overspent float64
}

// Comparison follows a controller that only plans.
type Comparison struct {
	log      *slog.Logger
	settings *model.Settings
	latest   atomic.Pointer[Report]

	report  Report
	charges map[chargeKey]charge
	// instances holds the members of the groups in known, as the last snapshot had them.
	instances map[model.InstanceID]*instance
	known     map[model.GroupName]bool
	at        time.Time

	summarised   [2]Tally
	summarisedAt time.Time
}

// New makes a comparison, and registers its metrics unless the registry is nil.
func New(log *slog.Logger, settings *model.Settings, registry prometheus.Registerer) *Comparison {
	c := &Comparison{log: log, settings: settings, charges: map[chargeKey]charge{}}
	c.latest.Store(&Report{})
	gauge := func(name, help string, labels prometheus.Labels, read func(Report) float64) {
		options := prometheus.GaugeOpts{Name: "davit_dry_run_" + name, Help: help, ConstLabels: labels}
		promauto.With(registry).NewGaugeFunc(options, func() float64 { return read(c.Report()) })
	}
	sides := func(name, help string, read func(Tally) float64) {
		gauge(name, help, prometheus.Labels{"side": "davit"}, func(r Report) float64 { return read(r.Davit) })
		gauge(name, help, prometheus.Labels{"side": "actual"}, func(r Report) float64 { return read(r.Actual) })
	}
	sides("launched_nodes", "Nodes launched since the start.", func(t Tally) float64 { return t.Launched })
	sides("removed_nodes", "Nodes removed since the start.", func(t Tally) float64 { return t.Removed })
	sides("evictions", "Pods on those nodes that had to move.", func(t Tally) float64 { return t.Evictions })
	sides("added_dollars_per_hour", "The price of the nodes launched.", func(t Tally) float64 { return t.Added })
	sides("saved_dollars_per_hour", "The price of the nodes removed.", func(t Tally) float64 { return t.Saved })
	gauge("overspent_dollars", "What nodes have cost since davit would have removed them.", nil, func(r Report) float64 { return r.Overspent })
	return c
}

// Report is safe to call from any goroutine.
func (c *Comparison) Report() Report { return *c.latest.Load() }

// Planned takes in each plan, and what has happened since the one before.
func (c *Comparison) Planned(snap *model.Snapshot, plan *model.Plan) {
	if len(snap.Groups) == 0 || snap.Cluster.Stale {
		return
	}
	c.followInstances(snap)
	c.chargeLaunches(plan, snap.At)
	c.noteRemovals(snap, plan)
	c.at = snap.At
	c.latest.Store(new(c.report))
	if c.summarisedAt.IsZero() {
		c.summarisedAt = snap.At
	}
	if tallies := [2]Tally{c.report.Davit, c.report.Actual}; tallies != c.summarised && snap.At.Sub(c.summarisedAt) >= summaryGap {
		c.summarised, c.summarisedAt = tallies, snap.At
		c.Summarise()
	}
}

// Summarise logs both sides and their difference.
func (c *Comparison) Summarise() {
	r := c.Report()
	d, a := r.Davit, r.Actual
	difference := Tally{d.Launched - a.Launched, d.Removed - a.Removed, d.Evictions - a.Evictions, d.Added - a.Added, d.Saved - a.Saved}
	c.log.Info("dry run: the totals so far", "davit", d.describe("%.0f"), "actual", a.describe("%.0f"),
		"difference", difference.describe("%+.0f"), "overspent", fmt.Sprintf("$%.2f", r.Overspent))
}

func (t Tally) describe(count string) string {
	// Adding zero turns a negative zero into a plain one.
	return fmt.Sprintf(count+" launched, "+count+" removed, "+count+" evictions, bill %+.3f $/h",
		math.Round(t.Launched)+0, t.Removed, t.Evictions, math.Round((t.Added-t.Saved)*1000)/1000+0)
}
