package sim

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/controller"
	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/publish"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
	"github.com/davit-autoscaler/davit/internal/task"
)

// process is one life of the controller. Once its context has ended, nothing that it does reaches the world.
type process struct {
	world      *World
	ctx        context.Context
	kill       context.CancelFunc
	controller *controller.Controller
	tasks      *task.Queue
	store      *kube.Store
	next       time.Time
}

func (w *World) start() error {
	if w.process != nil {
		return nil
	}
	settings, clock := &w.Options.Settings, skewedClock{w}
	p := &process{world: w, store: kube.NewStore(settings, clock), next: w.Now()}
	p.ctx, p.kill = context.WithCancel(context.Background())
	p.tasks = task.NewInlineQueue(p.ctx)
	identity := w.Cloud.Cluster()
	p.store.SetEndpoint(identity.Endpoint, model.AuthoritiesOf([]byte(identity.CertificateAuthority)))
	w.Cluster.Watch(p.store)
	client, err := aws.New(p.ctx, aws.Options{Settings: settings, Region: aws.RegionOf(p.store.Cluster()), Clock: clock, Config: p.awsConfig()})
	if err != nil {
		p.kill()
		return fmt.Errorf("cannot start the controller: %w", err)
	}
	writer := kube.NewWriter(w.Cluster, p.store, settings)
	publisher := publish.New(publish.Parts{
		Log: slog.New(logHandler{process: p}), Kube: writer, Tasks: p.tasks, Clock: clock, Settings: settings, Report: w.Options.Report,
	})
	p.controller = controller.New(controller.Parts{
		Settings: settings, Clock: clock, Tasks: p.tasks, Store: p.store, Kube: writer, Cloud: client,
		Policy:    func() (*model.Policy, []model.Finding) { return w.Policy, nil },
		Observers: []controller.Observer{p, publisher},
	})
	w.process = p
	w.lives++
	for _, h := range w.hooks {
		if h.Started != nil {
			h.Started()
		}
	}
	return nil
}

// awsConfig reaches the model in memory, and retries as the SDK does but without sleeping.
func (p *process) awsConfig() *sdk.Config {
	return &sdk.Config{
		Region: cmp.Or(p.world.region, p.world.Cloud.Region()), HTTPClient: p,
		Credentials: credentials.NewStaticCredentialsProvider("simulated", "simulated", ""),
		Retryer: func() sdk.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) {
				o.RateLimiter = ratelimit.None
				o.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return 0, nil })
			})
		},
	}
}

// Do is the SDK's transport.
func (p *process) Do(request *http.Request) (*http.Response, error) {
	if err := p.ctx.Err(); err != nil {
		return nil, err
	}
	return p.world.Cloud.Do(request)
}

func (w *World) stop() {
	p := w.process
	if p == nil {
		return
	}
	p.kill()
	p.controller.Close()
	w.Cluster.Watch(nil)
	w.process = nil
	for _, h := range w.hooks {
		if h.Stopped != nil {
			h.Stopped()
		}
	}
}

// restart kills the controller, and starts another after a while.
func (w *World) restart(down time.Duration) {
	w.stop()
	w.agenda.Add(w.Now().Add(down), func() { w.fault = w.start() })
}

// turn steps the controller if it has anything to do, and reports whether it did.
func (w *World) turn() bool {
	p := w.process
	if p == nil {
		return false
	}
	select {
	case <-p.store.Changed():
	default:
		if !p.tasks.Waiting() && (p.next.IsZero() || p.next.After(w.Now())) {
			return false
		}
	}
	if p.next = p.controller.Step(); !p.next.IsZero() {
		p.next = p.next.Add(-w.skew)
	}
	if p.ctx.Err() != nil {
		w.restart(w.crash.Down)
		w.crash = nil
	}
	return true
}

// Crash kills the controller in the middle of a step, once a write has taken effect and before it hears so.
type Crash struct {
	// After is an AWS action or a Kubernetes call, such as "update nodes"; empty for any write but an event.
	After string `json:"after"`
	// Skip is how many such writes pass first.
	Skip int `json:"skip"`
	// Down is how long until the next controller starts.
	Down time.Duration `json:"down"`
}

func (w *World) crasher() Hooks {
	wrote := func(call string) {
		c := w.crash
		if c == nil || w.process == nil || (c.After != call && (c.After != "" || call == cluster.CreateEvent)) {
			return
		}
		if c.Skip--; c.Skip < 0 {
			w.process.kill()
		}
	}
	return Hooks{
		CloudCall: func(c cloud.Call) {
			if c.Write && c.Applied {
				wrote(c.Action)
			}
		},
		ClusterCall: func(c cluster.Call) {
			if c.Write && c.Applied {
				wrote(c.Call)
			}
		},
	}
}

// observers lists those that hear from a process that is alive.
func (p *process) observers() (observers []controller.Observer) {
	for _, h := range p.world.hooks {
		if h.Observer != nil && p.ctx.Err() == nil {
			observers = append(observers, h.Observer)
		}
	}
	return observers
}

// Planned implements controller.Observer.
func (p *process) Planned(snapshot *model.Snapshot, plan *model.Plan, took time.Duration) {
	if p.ctx.Err() == nil && (plan.Shrunk || len(snapshot.Groups) == 0) {
		p.world.Snapshot, p.world.Plan = snapshot, plan
	}
	for _, o := range p.observers() {
		o.Planned(snapshot, plan, took)
	}
}

// Happened implements controller.Observer.
func (p *process) Happened(e model.Event) {
	if p.ctx.Err() == nil {
		p.world.record.events = append(p.world.record.events, e)
	}
	for _, o := range p.observers() {
		o.Happened(e)
	}
}

// logHandler passes the controller's log to the hooks, on virtual time.
type logHandler struct {
	process *process
	attrs   []slog.Attr
}

func (h logHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo && h.process.ctx.Err() == nil
}

func (h logHandler) Handle(_ context.Context, r slog.Record) error {
	words := []string{r.Level.String(), r.Message}
	r.AddAttrs(h.attrs...)
	for attr := range r.Attrs {
		words = append(words, attr.String())
	}
	w := h.process.world
	tell(w, func(h *Hooks) func(LogLine) { return h.Log })(LogLine{w.Now(), r.Level, r.Message, strings.Join(words, " ")})
	return nil
}

func (h logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return logHandler{h.process, slices.Concat(h.attrs, attrs)}
}

func (h logHandler) WithGroup(string) slog.Handler { return h }
