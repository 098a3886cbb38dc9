package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/davit-autoscaler/davit/internal/assemble"
	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/publish"
)

// probes serves the metrics port: /metrics, /health-check for liveness, and /readyz.
type probes struct {
	options  *flags.Options
	registry *prometheus.Registry
	leader   prometheus.Gauge

	mu        sync.Mutex
	feed      *kube.Feed
	connected bool
	// leading is when this replica took over; planned and succeeded are its last plan and its last useful one.
	leading, planned, succeeded time.Time
	unable                      *model.Reason
}

func newProbes(options *flags.Options) *probes {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	p := &probes{options: options, registry: registry, leader: prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "davit_leader", Help: "1 on the replica that acts.", ConstLabels: prometheus.Labels{"version": version()},
	})}
	registry.MustRegister(p.leader)
	return p
}

func (p *probes) serve(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.Handle("/metrics", promhttp.HandlerFor(p.registry, promhttp.HandlerOpts{}))
	mux.Handle("/health-check", p.answer(http.StatusInternalServerError, p.dead))
	mux.Handle("/readyz", p.answer(http.StatusServiceUnavailable, p.unready))
	if p.options.Profiling {
		mux.HandleFunc("/debug/pprof/", pprof.Index)
		mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	if _, err := listen(ctx, p.options.Address, mux); err != nil {
		return fmt.Errorf("%w; choose another --address", err)
	}
	return nil
}

// listen serves HTTP until ctx ends.
func listen(ctx context.Context, address string, handler http.Handler) (net.Addr, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
	return listener.Addr(), nil
}

func (p *probes) answer(failure int, fault func(now time.Time) string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		p.mu.Lock()
		why := fault(time.Now())
		p.mu.Unlock()
		if why != "" {
			http.Error(w, why, failure)
			return
		}
		fmt.Fprint(w, "OK")
	}
}

// dead follows Cluster Autoscaler's liveness limits. A standby is always alive.
func (p *probes) dead(now time.Time) string {
	limits := p.options.Liveness
	switch {
	case p.leading.IsZero():
		return ""
	case p.succeeded.IsZero():
		if now.Sub(p.leading) > limits.MaxStartup {
			return fmt.Sprintf("no plan has succeeded in the %s since the start: %s", limits.MaxStartup, p.unready(now))
		}
	case now.Sub(p.planned) > limits.MaxInactivity:
		return fmt.Sprintf("no plan for %s", limits.MaxInactivity)
	case now.Sub(p.succeeded) > limits.MaxFailing:
		return fmt.Sprintf("no plan has succeeded for %s: %s", limits.MaxFailing, p.unready(now))
	}
	return ""
}

func (p *probes) unready(time.Time) string {
	if p.feed != nil {
		if reason := p.feed.Trouble(); reason != nil {
			return reason.String()
		}
	}
	switch {
	case !p.connected || (!p.leading.IsZero() && p.planned.IsZero()):
		return "starting"
	case p.unable != nil:
		return p.unable.String()
	}
	return ""
}

func (p *probes) set(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *probes) follow(feed *kube.Feed) { p.set(func() { p.feed = feed }) }
func (p *probes) standBy()               { p.set(func() { p.connected = true }) }

func (p *probes) lead() {
	p.set(func() { p.leading = time.Now() })
	if !p.options.DryRun {
		p.leader.Set(1)
	}
}

// Planned implements controller.Observer.
func (p *probes) Planned(snap *model.Snapshot, _ *model.Plan, _ time.Duration) {
	p.set(func() {
		p.planned, p.unable = snap.At, publish.Unable(snap)
		// A restart finds no group that this process could not, and would only hide the message that says why.
		if !snap.Cluster.Stale && (p.unable == nil || p.unable.Code == assemble.CodeNoManagedGroup) {
			p.succeeded = snap.At
		}
	})
}

// Happened implements controller.Observer.
func (p *probes) Happened(model.Event) {}
