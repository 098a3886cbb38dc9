// Package publish tells people and their monitoring what the controller plans and does: the log, Kubernetes events,
// the status ConfigMap and metrics. It says each thing once, so a steady cluster logs nothing.
package publish

import (
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/dryrun"
	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
	"github.com/davit-autoscaler/davit/internal/task"
)

// Parts is what a publisher works with.
type Parts struct {
	Log      *slog.Logger
	Kube     *kube.Writer
	Tasks    *task.Queue
	Clock    clock.PassiveClock
	Settings *model.Settings
	Report   flags.Report
	// Registry may be nil, for no metrics.
	Registry prometheus.Registerer
}

// Publisher is a controller's Observer.
type Publisher struct {
	Parts
	metrics *metrics
	outbox  outbox
	status  statusWriter
	// comparison is nil outside a dry run.
	comparison *dryrun.Comparison

	// planFindings is from the last full plan, since a scale-up pass alone does not repeat them.
	planFindings []model.Finding
	findings     standing[findingKey]
	waits        standing[waitKey]
	told         standing[toldKey]
}

// New makes a publisher.
func New(parts Parts) *Publisher {
	p := &Publisher{Parts: parts, findings: standing[findingKey]{}, waits: standing[waitKey]{}, told: standing[toldKey]{}}
	if parts.Registry != nil {
		p.metrics = newMetrics(parts.Registry, parts.Settings, parts.Report.GroupMetrics)
	}
	if parts.Settings.DryRun {
		p.comparison = dryrun.New(parts.Log, parts.Settings, parts.Registry)
	}
	return p
}

// Close logs the totals of a dry run.
func (p *Publisher) Close() {
	if p.comparison != nil {
		p.comparison.Summarise()
	}
}

// Planned implements controller.Observer.
func (p *Publisher) Planned(snap *model.Snapshot, plan *model.Plan, took time.Duration) {
	findings := slices.Concat(snap.Findings, pauseFindings(snap), plan.Findings)
	if plan.Shrunk {
		p.planFindings = plan.Findings
	} else {
		findings = append(findings, p.planFindings...)
	}
	p.logFindings(findings, snap.At)
	p.explainWaits(plan.Waits, snap.At)
	if _, told := p.told[nodeLimitKey]; !told && refusedFor(plan, grow.CodeNodeLimit) {
		p.told[nodeLimitKey] = snap.At
		p.onStatus(true, "MaxNodesTotalReached", fmt.Sprintf("Max total nodes in cluster reached: %d", p.Settings.Limits.MaxNodes))
	}
	if len(plan.Launches) > 0 {
		p.explainPriorities(snap)
	}
	if plan.Shrunk {
		p.explainStays(snap, plan.Stays)
	}
	p.told.forget(snap.At, eventLife)
	if p.comparison != nil {
		p.comparison.Planned(snap, plan)
	}
	census := countNodes(snap, p.Settings)
	p.writeStatus(snap, census)
	if p.metrics != nil {
		p.metrics.planned(snap, plan, census, findings, took)
	}
	p.flush()
}

// Happened implements controller.Observer.
func (p *Publisher) Happened(e model.Event) {
	p.logEvent(e)
	p.recordEvent(e)
	if p.metrics != nil {
		p.metrics.happened(e)
	}
	p.flush()
}

// standing remembers when each thing was last seen or said.
type standing[K comparable] map[K]time.Time

// isNews notes that the thing stands now, and reports whether it did not before.
func (s standing[K]) isNews(key K, now time.Time) bool {
	_, known := s[key]
	s[key] = now
	return !known
}

func (s standing[K]) forget(now time.Time, after time.Duration) {
	for key, seen := range s {
		if now.Sub(seen) > after {
			delete(s, key)
		}
	}
}
