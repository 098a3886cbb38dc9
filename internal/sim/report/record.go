// Package report records a simulated run and presents it: as a story, as figures beside those of other runs, or as a page.
package report

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
)

// Run is what came of one play of a scenario. Its dollars are those of the model's instances in this cluster.
type Run struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
	Dollars float64 `json:"dollars"`
	// PeakNodes and FinalNodes count billed instances, and FinalBill is in dollars an hour.
	PeakNodes  int     `json:"peakNodes"`
	FinalNodes int     `json:"finalNodes"`
	FinalBill  float64 `json:"finalBill"`
	Launched   int     `json:"launched"`
	Ended      int     `json:"ended"`
	// Evicted and Killed leave out DaemonSet and static pods. Killed pods were running when their instance stopped.
	Evicted int   `json:"evicted"`
	Killed  int   `json:"killed"`
	Waits   Waits `json:"waits"`

	Began   time.Time `json:"-"`
	Samples []Sample  `json:"-"`
	Entries []Entry   `json:"-"`
}

// Waits is how long the pods that the scheduler refused went without a node. A pod that never got one counts until it
// was deleted or the run ended.
type Waits struct {
	Pods          int     `json:"pods"`
	MedianSeconds float64 `json:"medianSeconds"`
	P95Seconds    float64 `json:"p95Seconds"`
	MaxSeconds    float64 `json:"maxSeconds"`
	StillPending  int     `json:"stillPending"`
}

// Sample is the state from one instant until the next sample.
type Sample struct {
	At                      time.Duration
	Bill                    float64
	Nodes, Pending, Evicted int
}

// Recorder makes a Run.
type Recorder struct {
	run     Run
	world   *sim.World
	now     Sample
	billed  map[string]model.Price
	bill    model.Price
	foreign map[string]bool
	refused map[types.UID]time.Time
	waited  []time.Duration
	story   story
}

// NewRecorder makes a recorder. Pass its Hooks to the simulation, and call Finish at the end.
// If tell is not nil, it gets each entry of the story as it happens.
func NewRecorder(name string, tell func(Entry)) *Recorder {
	r := &Recorder{run: Run{Name: name}, billed: map[string]model.Price{}, foreign: map[string]bool{}, refused: map[types.UID]time.Time{}}
	r.story = story{recorder: r, tell: tell, said: map[string]bool{}}
	return r
}

// Hooks watch the run.
func (r *Recorder) Hooks() sim.Hooks {
	return sim.Hooks{Ready: r.ready, Step: r.story.step, Observer: &r.story, CloudEvent: r.instanceChanged, ClusterEvent: r.podChanged}
}

func (r *Recorder) ready(w *sim.World) {
	r.world, r.run.Began = w, w.Began
	for _, g := range w.Cloud.Groups() {
		r.foreign[g.Spec.Name] = g.Foreign
		for _, in := range g.Instances {
			if in.Running {
				r.instanceChanged(cloud.Event{Kind: cloud.EventLaunched, Instance: in})
			}
		}
	}
	r.sample()
}

func (r *Recorder) instanceChanged(e cloud.Event) {
	in := e.Instance
	if r.foreign[in.Group] {
		return
	}
	switch e.Kind {
	case cloud.EventLaunched:
		r.billed[in.ID] = model.PriceOf(in.Price)
		if r.bill += r.billed[in.ID]; in.LaunchedBy != cloud.CauseInitial {
			r.run.Launched++
		}
	case cloud.EventStopped:
		r.bill -= r.billed[in.ID]
		delete(r.billed, in.ID)
		r.run.Ended++
	}
	r.sample()
	r.story.instanceChanged(e)
}

func (r *Recorder) podChanged(e cluster.Event) {
	if e.Pod.Object == nil || !e.Pod.Moves() {
		return
	}
	uid := e.Pod.Object.UID
	switch since, waiting := r.refused[uid]; {
	case e.Kind == cluster.PodRefused && !waiting:
		r.refused[uid] = e.Time
	case waiting && (e.Kind == cluster.PodBound || e.Kind == cluster.PodGone):
		delete(r.refused, uid)
		r.waited = append(r.waited, e.Time.Sub(since))
		if e.Kind == cluster.PodBound {
			r.story.placed(e.Time.Sub(since), len(r.refused))
		}
	case e.Kind == cluster.PodEvicted:
		r.run.Evicted++
	case e.Kind == cluster.PodKilled:
		r.run.Killed++
	}
	r.sample()
}

// sample notes the state if it has changed, and counts the money spent since the last time.
func (r *Recorder) sample() {
	if r.world == nil {
		return
	}
	at := r.world.Now().Sub(r.world.Began)
	r.run.Dollars += r.now.Bill * (at - r.now.At).Hours()
	r.now.At = at
	before := r.now
	r.now = Sample{at, r.bill.Dollars(), len(r.billed), len(r.refused), r.run.Evicted}
	r.run.PeakNodes = max(r.run.PeakNodes, r.now.Nodes)
	switch last := len(r.run.Samples) - 1; {
	case last >= 0 && r.run.Samples[last].At == at:
		r.run.Samples[last] = r.now
	case last < 0 || r.now != before:
		r.run.Samples = append(r.run.Samples, r.now)
	}
}

// Finish closes the record.
func (r *Recorder) Finish() *Run {
	r.sample()
	r.story.state()
	run := &r.run
	run.Seconds, run.FinalNodes, run.FinalBill = r.now.At.Seconds(), r.now.Nodes, r.now.Bill
	for _, since := range r.refused {
		r.waited = append(r.waited, r.world.Now().Sub(since))
	}
	slices.Sort(r.waited)
	if n := len(r.waited); n > 0 {
		rank := func(percent int) float64 { return r.waited[(n*percent+99)/100-1].Seconds() }
		run.Waits = Waits{Pods: n, MedianSeconds: rank(50), P95Seconds: rank(95), MaxSeconds: rank(100), StillPending: len(r.refused)}
	}
	return run
}

// span writes a length of time without its zero parts: 1h30m, 45s.
func span(seconds float64) string {
	rest, text := int(seconds+0.5), ""
	for _, unit := range []struct {
		name    string
		seconds int
	}{{"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}} {
		if n := rest / unit.seconds; n > 0 {
			text, rest = text+fmt.Sprint(n, unit.name), rest%unit.seconds
		}
	}
	if text == "" {
		return "0s"
	}
	return text
}
