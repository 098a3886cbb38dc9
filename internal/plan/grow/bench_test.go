package grow_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan"
	"github.com/davit-autoscaler/davit/internal/workload"
)

// seed is DAVIT_SEED, or else a fresh one, so that no figure comes from a seed that the planner was tuned on.
func seed(b *testing.B) uint64 {
	seed, err := strconv.ParseUint(os.Getenv("DAVIT_SEED"), 10, 64)
	if err != nil {
		seed = 1000 + rand.Uint64N(1e6)
	}
	b.Logf("DAVIT_SEED=%d", seed)
	return seed
}

func unlimited() *model.Settings {
	settings := model.DefaultSettings()
	settings.ScaleUp.MaxNodes = 0
	return &settings
}

// measure times the plan for a snapshot, and checks that it serves every pod.
func measure(b *testing.B, snapshot *model.Snapshot) *model.Plan {
	settings := unlimited()
	var p *model.Plan
	for b.Loop() {
		p = plan.Make(snapshot, settings, plan.GrowOnly)
	}
	check(b, snapshot, settings, p)
	if len(p.Waits) > 0 {
		b.Fatalf("%d pods wait: %s", waiting(p), p.Waits[0].Reason)
	}
	b.ReportMetric(float64(len(nodesOf(p))), "nodes")
	return p
}

// aboveBound is how far a plan's price lies above the lower bound, in percent.
func aboveBound(b *testing.B, w *workload.Workload, p *model.Plan) float64 {
	above := 100 * (priceOf(p).Dollars()/w.Bound().Dollars() - 1)
	if above < 0 {
		b.Fatalf("the plan is %.2f%% below the lower bound", -above)
	}
	b.ReportMetric(above, "%above-bound")
	return above
}

func BenchmarkCost(b *testing.B) {
	first := seed(b)
	for i, services := range []int{40, 40, 40, 40, 40, 100} {
		b.Run(fmt.Sprintf("services=%d/seed=+%d", services, i), func(b *testing.B) {
			w := workload.Cost(first+uint64(i), services)
			if above := aboveBound(b, w, measure(b, w.Snapshot())); above > 2 {
				b.Fatalf("the plan is %.2f%% above the bound; the target is 2%%", above)
			}
		})
	}
}

// BenchmarkCostInSteps plans `cost` as its pods arrive, some services at a time, while all earlier nodes still boot.
func BenchmarkCostInSteps(b *testing.B) {
	first := seed(b)
	for i := range 3 {
		w := workload.Cost(first+uint64(i), 40)
		bound := w.Bound()
		for _, steps := range []int{2, 5, 10, 20, 40} {
			b.Run(fmt.Sprintf("seed=+%d/steps=%d", i, steps), func(b *testing.B) {
				var bill model.Price
				for b.Loop() {
					snapshot, settings := w.Snapshot(), unlimited()
					pods := snapshot.Cluster.Pending
					bill = 0
					for step := 1; step <= steps; step++ {
						snapshot.Cluster.Pending = slices.Clone(pods[:len(pods)*step/steps])
						p := plan.Make(snapshot, settings, plan.GrowOnly)
						if len(p.Waits) > 0 {
							b.Fatalf("%d pods wait: %s", waiting(p), p.Waits[0].Reason)
						}
						bill += priceOf(p)
						boot(snapshot, p)
					}
				}
				b.ReportMetric(100*(bill.Dollars()/bound.Dollars()-1), "%above-bound")
			})
		}
	}
}

// BenchmarkCostUnaided is the plan for a scheduler that davit may not guide. Where the plan stays tight, because later
// purchases for the stranded pods are cheaper, the figure leaves those out.
func BenchmarkCostUnaided(b *testing.B) {
	w := workload.Cost(seed(b), 40)
	snapshot := w.Snapshot()
	snapshot.State.NoNominations = true
	aboveBound(b, w, measure(b, snapshot))
}

func BenchmarkAlibaba(b *testing.B) {
	path := os.Getenv(workload.AlibabaVariable)
	if path == "" {
		b.Skipf("set %s to the path of openb_pod_list_default.csv", workload.AlibabaVariable)
	}
	file, err := os.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	jobs, err := workload.ReadAlibaba(file)
	if err != nil {
		b.Fatal(err)
	}
	for _, pods := range []int{min(500, len(jobs)), len(jobs)} {
		b.Run(fmt.Sprintf("pods=%d", pods), func(b *testing.B) {
			w := workload.Batch(jobs[len(jobs)-pods:])
			aboveBound(b, w, measure(b, w.Snapshot()))
		})
	}
}

func BenchmarkSolve(b *testing.B) {
	const pods = 20_000
	p := measure(b, workload.Solve(seed(b), pods).Snapshot())
	if nodes := len(nodesOf(p)); nodes < pods/5 {
		b.Fatalf("%d nodes cannot hold %d pods that are averse to each other", nodes, pods/5)
	}
	b.ReportMetric(priceOf(p).Dollars(), "$/h")
}

// BenchmarkWave is the wave of `large` at 1,000 nodes, and `huge` at 10,000.
func BenchmarkWave(b *testing.B) {
	for _, distinct := range []bool{false, true} {
		for _, nodes := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("distinct=%v/nodes=%d", distinct, nodes), func(b *testing.B) {
				w := workload.Large(nodes)
				if distinct {
					w = w.Distinct()
				}
				if bought, most := len(nodesOf(measure(b, w.Snapshot()))), nodes*205/1000; bought > most {
					b.Fatalf("the wave takes %d nodes; the target is %d", bought, most)
				}
			})
		}
	}
}

func BenchmarkLonePod(b *testing.B) {
	w := workload.Large(1000)
	w.Pending = []workload.Service{workload.NewService("lone", 1, 1500, 2048)}
	if nodes := len(nodesOf(measure(b, w.Snapshot()))); nodes != 1 {
		b.Fatalf("one pod takes %d nodes", nodes)
	}
}

// BenchmarkAtALimit is the cost of explaining many pods that have to wait.
func BenchmarkAtALimit(b *testing.B) {
	for _, c := range []struct {
		name string
		make func() *workload.Workload
	}{
		{"solve", func() *workload.Workload { return workload.Solve(seed(b), 20_000) }},
		{"huge", func() *workload.Workload { return workload.Large(10_000).Distinct() }},
	} {
		b.Run(c.name, func(b *testing.B) {
			snapshot, settings := c.make().Snapshot(), unlimited()
			settings.Limits.MaxNodes = len(snapshot.Nodes) + 500
			var p *model.Plan
			for b.Loop() {
				p = plan.Make(snapshot, settings, plan.GrowOnly)
			}
			if check(b, snapshot, settings, p); len(nodesOf(p)) != 500 || len(p.Waits) == 0 {
				b.Fatalf("%d nodes are launched, and %d pods wait", len(nodesOf(p)), waiting(p))
			}
		})
	}
}
