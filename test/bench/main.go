// Bench runs whole autoscaler binaries on a real control plane and the model of AWS, checks their answers, and reports figures.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/davit-autoscaler/davit/test/rig"
)

const (
	davit   = "davit"
	ca      = "ca"
	caTuned = "ca-tuned"
)

var tunedFlags = []string{
	"--scan-interval=1s", "--salvo-scale-up", "--fastpath-binpacking-enabled", "--kube-client-qps=200", "--kube-client-burst=400",
	"--max-drain-parallelism=10", "--max-scale-down-parallelism=50",
}

// options is the command line.
type options struct {
	workloads, peers, caBinary, out, redraw string
	seed                                    uint64
	size                                    float64
	limit                                   time.Duration
	overlap                                 bool
}

func main() {
	var o options
	flag.StringVar(&o.workloads, "workloads", "react,burst,sold-out,sold-out-ca-policy,spread,cost,shrink,large", "workloads to run; there is also soak")
	flag.StringVar(&o.peers, "peers", "", "any of davit, ca and ca-tuned (default davit, or all three with -ca)")
	flag.StringVar(&o.caBinary, "ca", "", "path of a Cluster Autoscaler binary")
	flag.StringVar(&o.out, "out", "", "folder for results.json, results.svg and the logs (required)")
	flag.StringVar(&o.redraw, "redraw", "", "run nothing, and write the table and chart of this results.json")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the generators")
	flag.Float64Var(&o.size, "size", 1, "factor on each workload's size; the targets are for 1")
	flag.DurationVar(&o.limit, "limit", 3*time.Minute, "longest wait for an autoscaler to finish one step of a workload")
	flag.BoolVar(&o.overlap, "overlap", false, "save time: run side by side all of cost, and Cluster Autoscaler's runs other than burst and large")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := bench(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func bench(ctx context.Context, o options) (err error) {
	if o.out == "" || o.size <= 0 {
		return errors.New("give -out a folder, and -size a number above 0")
	}
	if o.out, err = filepath.Abs(o.out); err != nil {
		return err
	}
	if o.redraw != "" {
		report, err := loadReport(o.redraw)
		if err != nil {
			return err
		}
		return report.publish(o.out)
	}
	runs, err := o.runs()
	if err != nil {
		return err
	}
	var sideBySide errgroup.Group
	peerWaits := func(r *run) bool { return o.overlap && r.Peer != davit && !r.workload.cpuBound }
	davitWaits := func(r *run) bool { return o.overlap && r.Peer == davit && r.workload.untimed }
	for _, r := range slices.Concat(rig.Where(runs, peerWaits), rig.Where(runs, davitWaits)) {
		started := make(chan struct{})
		sideBySide.Go(func() error { r.execute(ctx, func() { close(started) }); return nil })
		<-started // Control planes start one at a time, since that is the costly part.
	}
	_ = sideBySide.Wait() // A run keeps its own failure.
	report := report{Version: reportVersion, Seed: o.seed, Size: o.size, LimitSeconds: o.limit.Seconds(), Cores: runtime.NumCPU(), Overlap: o.overlap}
	for _, r := range runs {
		if !peerWaits(r) && !davitWaits(r) {
			r.execute(ctx, func() {})
		}
		report.Results = append(report.Results, r.result)
		if r.Peer == davit && r.Failure != "" {
			err = errors.Join(err, fmt.Errorf("%s: %s", r.Workload, r.Failure))
		}
	}
	return errors.Join(err, report.publish(o.out))
}

// runs pairs each chosen workload with each chosen peer.
func (o options) runs() (runs []*run, err error) {
	if o.peers == "" && o.caBinary != "" {
		o.peers = strings.Join([]string{davit, caTuned, ca}, ",")
	} else if o.peers == "" {
		o.peers = davit
	}
	for name := range strings.SplitSeq(o.workloads, ",") {
		w, known := workloads[name]
		if !known {
			return nil, fmt.Errorf("workload %q is not one of %v", name, slices.Sorted(maps.Keys(workloads)))
		}
		for peer := range strings.SplitSeq(o.peers, ",") {
			launch, err := o.launchOf(peer)
			if err != nil {
				return nil, err
			}
			runs = append(runs, &run{options: o, workload: w, launch: launch, result: result{Workload: name, Peer: peer}})
		}
	}
	return runs, nil
}

func (o options) launchOf(peer string) (l rig.Launch, err error) {
	l.Args = []string{"--cloud-provider=aws", rig.DiscoveryFlag}
	switch {
	case peer == davit:
		l.Binary, err = rig.Davit()
		return l, err
	case peer != ca && peer != caTuned:
		return l, fmt.Errorf("peer %q is not one of %s, %s and %s", peer, davit, ca, caTuned)
	case o.caBinary == "":
		return l, fmt.Errorf("peer %s needs -ca", peer)
	case peer == caTuned:
		l.Args = append(l.Args, tunedFlags...)
	}
	l.ClusterAutoscaler = true
	l.Binary, err = filepath.Abs(o.caBinary)
	return l, err
}
