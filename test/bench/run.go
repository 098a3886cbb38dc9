package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

const (
	awsLatency = 30 * time.Millisecond
	// A node is Ready 3 s after its launch, unless a workload keeps it NotReady for longer.
	registerAfter = 2500 * time.Millisecond
	readyAfter    = 500 * time.Millisecond
)

// benchmark is one workload. Its function returns an error when the autoscaler's answer is wrong.
type benchmark struct {
	play func(context.Context, *run) error
	// role is the IAM role; the default allows everything.
	role string
	// readyAfter overrides how long a new node stays NotReady.
	readyAfter time.Duration
	// cpuBound workloads always have the machine to themselves.
	cpuBound bool
	// untimed workloads have no target for speed.
	untimed bool
}

var workloads = map[string]benchmark{
	"react":              {play: react},
	"burst":              {play: burst, cpuBound: true},
	"sold-out":           {play: func(ctx context.Context, r *run) error { return soldOut(ctx, r, 1) }},
	"sold-out-ca-policy": {play: func(ctx context.Context, r *run) error { return soldOut(ctx, r, 10) }, role: cloud.RoleCA},
	"spread":             {play: spread},
	"cost":               {play: cost, readyAfter: 6 * time.Second, untimed: true},
	"shrink":             {play: shrink},
	"large":              {play: large, cpuBound: true},
	"soak":               {play: soak, cpuBound: true},
}

// run is one workload played against one peer, in a cluster of its own.
type run struct {
	options
	result
	*rig.Cluster
	workload   benchmark
	launch     rig.Launch
	autoscaler *rig.Autoscaler
	rand       *rand.Rand
}

// execute plays the workload, and calls started once the control plane is up or has failed.
func (r *run) execute(ctx context.Context, started func()) {
	began := time.Now()
	err := r.startCluster(ctx)
	started()
	if err == nil {
		defer r.Close()
		err = r.AddGroups(ctx, rig.InPool("system", cloud.GroupSpec{Min: 1, Max: 1}))
	}
	if err == nil {
		err = r.workload.play(ctx, r)
		r.saveHeapProfile()
		if lost := r.Undrained(); len(lost) > 0 {
			err = errors.Join(err, fmt.Errorf("%d pods died undrained", len(lost)))
		}
	}
	if err != nil {
		r.Failure = err.Error()
	}
	fmt.Printf("%s, %s (%.0f s): %v %s\n", r.Workload, r.Peer, time.Since(began).Seconds(), r.Figures, r.Failure)
}

func (r *run) startCluster(ctx context.Context) (err error) {
	r.rand = rand.New(rand.NewPCG(r.seed, 0))
	dir := filepath.Join(r.out, "logs", r.Workload+"-"+r.Peer)
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	r.Cluster, err = rig.Start(ctx, rig.Config{
		Dir: dir, HintTags: true, RegisterAfter: registerAfter, ReadyAfter: cmp.Or(r.workload.readyAfter, readyAfter),
		Cloud: cloud.Config{Seed: r.seed, Latency: awsLatency, Role: cloud.Role{Name: r.workload.role}},
	})
	return err
}

// startAutoscaler runs the peer and waits for its first pass.
func (r *run) startAutoscaler(ctx context.Context, flags ...string) (err error) {
	l := r.launch
	l.Args = slices.Concat(l.Args, flags, []string{"--profiling"})
	if r.autoscaler, err = r.StartAutoscaler(ctx, l); err != nil {
		return err
	}
	return r.autoscaler.AwaitActive(ctx)
}

// saveHeapProfile leaves heap.prof beside the logs, for `go tool pprof`. No figure depends on it.
func (r *run) saveHeapProfile() {
	if r.autoscaler != nil {
		if _, profile, err := r.autoscaler.Get("/debug/pprof/heap?gc=1"); err == nil {
			_ = os.WriteFile(filepath.Join(r.Dir, "heap.prof"), []byte(profile), 0o600)
		}
	}
}

// scaled applies -size to a count.
func (r *run) scaled(count int) int { return max(1, int(math.Round(float64(count)*r.size))) }

// pause waits for one to two seconds, so that a workload does not fall into step with a peer's loop.
func (r *run) pause(ctx context.Context) error {
	return rig.Sleep(ctx, time.Second+time.Duration(r.rand.Int64N(int64(time.Second))))
}

func (r *run) record(name string, value float64, unit string, target float64) {
	r.Figures = append(r.Figures, figure{Name: name, Value: value, Unit: unit, Target: target})
}

// recordUnfinished records a figure of work that the time limit cut short, so that the true value is larger.
func (r *run) recordUnfinished(name string, value float64, unit string, target float64) {
	r.record(name, value, unit, target)
	r.Figures[len(r.Figures)-1].AtLeast = true
}

// serve deploys the services, and waits for all their pods. It returns when the first was created and when the last ran.
func (r *run) serve(ctx context.Context, services ...rig.Service) (first, last time.Time, err error) {
	if err := r.Deploy(ctx, services...); err != nil {
		return first, last, err
	}
	err = r.AwaitServing(ctx, r.limit, services...)
	var names []string
	for _, s := range services {
		names = append(names, s.Name)
	}
	pods := r.Pods(names...)
	if len(pods) == 0 {
		return first, last, errors.Join(err, errors.New("no pod was created"))
	}
	if err != nil {
		return pods[0].Created, time.Now(), fmt.Errorf("%d of %d pods ran within %s", len(r.Serving(names...)), len(pods), time.Since(pods[0].Created).Round(time.Second))
	}
	return pods[0].Created, slices.MaxFunc(pods, func(a, b rig.Pod) int { return a.Running.Compare(b.Running) }).Running, nil
}

// recorder returns the way to record the figures of a step that ended with this error.
func (r *run) recorder(err error) func(string, float64, string, float64) {
	if err != nil {
		return r.recordUnfinished
	}
	return r.record
}

func (r *run) checkLaunches(want int) error {
	if got := len(r.Launched()); got != want {
		return fmt.Errorf("%d nodes were launched, and %d suffice", got, want)
	}
	return nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func divideUp(items, perBin int) int { return (items + perBin - 1) / perBin }
