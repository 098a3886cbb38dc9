package churn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
	"github.com/davit-autoscaler/davit/internal/sim/kubelet"
	"github.com/davit-autoscaler/davit/internal/workload"
)

const (
	day = 24 * time.Hour
	// The steady hours follow the day. Replacements that it left worthwhile may finish in the first of them.
	steadyTime, settlingTime = 6 * time.Hour, 2 * time.Hour

	scaleEvery, jobEvery, rolloutEvery = 5 * time.Minute, 30 * time.Minute, time.Hour
	// sampleEvery is out of step with the others, so that the samples fall evenly among their effects.
	sampleEvery = 34 * time.Minute
	longestJob  = 2 * time.Hour
)

// run is one simulated day: the groups and services of the benchmark `cost`, with each service between a half and one
// and a half times its size, a batch job every half hour and a rollout every hour.
type run struct {
	testing.TB
	*sim.World
	load   *workload.Workload
	random *rand.Rand
	// peaks is when each service is largest.
	peaks []time.Duration
	// jobs is what the next job is drawn from, and submitted has those so far.
	jobs      []workload.Job
	submitted []workload.Service

	bills, bounds float64
	// evicted is when each workload last lost a pod. stranded counts the successors that then found no node.
	evicted  map[string]time.Time
	stranded float64
}

func start(tb testing.TB, seed uint64, services int, flags ...string) *run {
	r := &run{TB: tb, load: workload.Cost(seed, services), random: rand.New(rand.NewPCG(seed, 0)), evicted: map[string]time.Time{}}
	s := &sim.Scenario{Flags: flags}
	for _, g := range r.load.Groups {
		s.Groups = append(s.Groups, cloud.GroupSpec{Name: string(g.Name), Type: string(g.Type), Max: 200})
	}
	for _, d := range r.load.DaemonSets {
		s.Workloads = append(s.Workloads, sim.Workload{Workload: cluster.Workload{Name: d.Name, Kind: cluster.DaemonSet, Template: d.Template}})
	}
	for i, service := range r.load.Pending {
		r.peaks = append(r.peaks, 12*time.Hour+time.Duration(r.random.IntN(240))*time.Minute)
		s.Workloads = append(s.Workloads, sim.Workload{Workload: cluster.Workload{Name: service.Name, Replicas: r.replicas(i, 0), Template: service.Template}})
	}
	var err error
	r.World, err = sim.New(s, sim.Hooks{ClusterEvent: r.watch})
	r.must(err)
	tb.Cleanup(r.Close)
	// The bound must see the machines as the simulated kubelet reports them.
	for i := range r.load.Groups {
		g := &r.load.Groups[i]
		kind, _ := r.Cloud.Type(string(g.Type))
		node := kubelet.Started(cloud.Instance{Type: kind, Boot: cloud.Boot{OS: cloud.AL2023, DiskGiB: 20}}, r.Now())
		g.Allocatable, g.Price = model.ResourcesOf(node.Status.Allocatable), model.PriceOf(kind.Price)
	}
	r.jobs = r.readJobs()
	return r
}

func (r *run) watch(e cluster.Event) {
	if e.Kind == cluster.PodEvicted {
		r.evicted[e.Pod.Workload] = e.Time
	} else if e.Kind == cluster.PodRefused && e.Time.Sub(r.evicted[e.Pod.Workload]) < time.Second {
		r.stranded++
	}
}

func (r *run) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

// readJobs is the Alibaba pods that one of the machines can run. Without the list, it is jobs of about their size.
func (r *run) readJobs() []workload.Job {
	var jobs []workload.Job
	if path := os.Getenv(workload.AlibabaVariable); path != "" {
		text, err := os.ReadFile(path)
		r.must(err)
		jobs, err = workload.ReadAlibaba(strings.NewReader(string(text)))
		r.must(err)
	} else {
		for i, minutes := range []time.Duration{2, 3, 4, 8, 13, 23, 40, 120} {
			jobs = append(jobs, workload.Job{Service: workload.NewService("", 1, 8000+int64(i%2)*4500, 30<<10+int64(i%2)*26<<10), End: minutes * time.Minute})
		}
	}
	return slices.DeleteFunc(jobs, func(job workload.Job) bool {
		need := job.Requests().Add(r.load.DaemonSets[0].Requests())
		return job.End <= job.Start || !slices.ContainsFunc(r.load.Groups, func(g workload.Group) bool { return g.Allocatable.Covers(need) })
	})
}

func (r *run) replicas(service int, at time.Duration) int {
	curve := 1 + math.Cos(2*math.Pi*float64(at-r.peaks[service])/float64(day))/2
	return int(math.Round(float64(r.load.Pending[service].Replicas) * curve))
}

// step is what happens in one minute of the day.
func (r *run) step(at time.Duration) sim.Step {
	step := sim.Step{Wait: time.Minute}
	if at%scaleEvery == 0 {
		step.Scale = map[string]int{}
		for i, service := range r.load.Pending {
			step.Scale[service.Name] = r.replicas(i, at)
		}
	}
	if at%jobEvery == 7*time.Minute && at < day-longestJob {
		job := r.jobs[r.random.IntN(len(r.jobs))]
		job.Name = fmt.Sprint("job-", len(r.submitted))
		r.submitted = append(r.submitted, job.Service)
		step.Workloads = []sim.Workload{{
			Workload:    cluster.Workload{Name: job.Name, Kind: cluster.Job, Replicas: 1, Template: job.Template, RunFor: cloud.Duration(min(job.End-job.Start, longestJob))},
			Annotations: map[string]string{"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"},
		}}
	}
	if at%rolloutEvery == 22*time.Minute {
		step.RollOut = []string{r.load.Pending[r.random.IntN(len(r.load.Pending))].Name}
	}
	return step
}

func (r *run) total(measure string) float64 {
	figure, err := r.Measure(measure, "*")
	r.must(err)
	return figure
}

// sample adds the bill now, and the least that the pods that exist now could run for.
func (r *run) sample() {
	now := workload.Workload{Groups: r.load.Groups, DaemonSets: r.load.DaemonSets}
	for _, service := range slices.Concat(r.load.Pending, r.submitted) {
		if service.Replicas = len(slices.DeleteFunc(r.Cluster.Pods(service.Name), cluster.Pod.Stopping)); service.Replicas > 0 {
			now.Pending = append(now.Pending, service)
		}
	}
	bill, bound := r.total("bill"), now.Bound().Dollars()
	r.bills, r.bounds = r.bills+bill, r.bounds+bound
	if testing.Verbose() {
		fmt.Printf("%9s %3.0f nodes $%.2f/h %+5.1f%% %5.0f evictions\n", r.Now().Sub(r.Began), r.total("nodes"), bill, 100*(bill/bound-1), r.total("evicted"))
	}
}

// result is the mean bill above the mean bound in percent, and the evictions of each part of the run.
type result struct{ excess, steadyExcess, evictions, stranded, settling, steady float64 }

func (r *run) play() (out result) {
	for at := time.Duration(0); at < day; at += time.Minute {
		r.must(r.Do(r.step(at)))
		if at > 0 && at%sampleEvery == 0 {
			r.sample()
		}
	}
	out.excess, out.evictions = 100*(r.bills/r.bounds-1), r.total("evicted")
	out.stranded = r.stranded
	r.must(r.Run(settlingTime))
	out.settling = r.total("evicted") - out.evictions
	r.must(r.Run(steadyTime - settlingTime))
	out.steady = r.total("evicted") - out.evictions - out.settling
	r.bills, r.bounds = 0, 0
	r.sample()
	out.steadyExcess = 100 * (r.bills/r.bounds - 1)
	if r.total("killed")+r.total("pending") > 0 {
		r.Errorf("%v pods were killed and %v still wait", r.total("killed"), r.total("pending"))
	}
	return out
}

// BenchmarkChurn plays a day and six steady hours, with default flags and with replacement on. -v prints each sample.
func BenchmarkChurn(b *testing.B) {
	for _, c := range []struct {
		name       string
		flags      []string
		mostExcess float64
	}{{"replacing", []string{"--replace-with-cheaper"}, 10}, {"default", nil, math.Inf(1)}} {
		for seed := uint64(1); seed <= 3; seed++ {
			b.Run(fmt.Sprintf("%s/seed=%d", c.name, seed), func(b *testing.B) {
				var out result
				for b.Loop() {
					out = start(b, seed, 40, c.flags...).play()
				}
				b.ReportMetric(out.excess, "%-above-bound")
				b.ReportMetric(out.steadyExcess, "%-above-bound-at-rest")
				b.ReportMetric(out.evictions, "evictions/day")
				b.ReportMetric(out.stranded, "stranded/day")
				b.ReportMetric(out.settling, "evictions-settling")
				b.ReportMetric(out.steady, "evictions-steady")
				if out.excess > c.mostExcess || out.steady > 0 {
					b.Errorf("got %+v, want a bill within %v%% of the bound and no eviction once steady", out, c.mostExcess)
				}
			})
		}
	}
}
