// Package promise checks davit's promises from outside the controller.
//
// A Judge is told everything that happens in a simulated run. It takes its facts from the models of AWS and of the
// cluster. From the controller it takes only claims, such as the need that a launch is said to meet.
package promise

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
)

// Promise is one of the things that davit guarantees.
type Promise string

// The promises.
const (
	OwnGroupsOnly  Promise = "P1" // davit writes only to groups of this cluster
	AlwaysDrained  Promise = "P2" // no running pod loses its node undrained through anything davit did
	MarksHold      Promise = "P3" // budgets and do-not-evict marks hold
	StatedNeed     Promise = "P4" // a launch meets a stated need, and one that did not help is not repeated
	FaultsIsolated Promise = "P5" // a bad group, node, pod, permission or reply affects only itself
	CrashSafe      Promise = "P6" // no second launch, no second decrement, no stuck taint
	Explained      Promise = "P7" // every decision has a reason, said once
	FixedPoint     Promise = "P8" // a steady workload reaches a fixed point
)

// Violation is a broken promise.
type Violation struct {
	At      time.Time
	Promise Promise
	Text    string
}

func (v Violation) Error() string { return fmt.Sprintf("%s broken: %s", v.Promise, v.Text) }

// maxViolations keeps one fault that repeats from burying the first report.
const maxViolations = 20

// World is what a Judge watches.
type World struct {
	Clock    clock.PassiveClock
	Cloud    *cloud.Cloud
	Cluster  *cluster.Cluster
	Settings *model.Settings
	// LaunchKeepsDesired is the model's switch of that name.
	LaunchKeepsDesired bool
}

// Judge watches one run. It is a controller.Observer, and its other methods take the models' callbacks.
type Judge struct {
	World
	violations []Violation

	// instances holds the last word on each instance, by the name of its node.
	instances   map[string]cloud.Instance
	decremented map[string]bool
	// evicted counts, by workload, the pods that davit evicted and whose successors do not run yet.
	evicted map[string]int

	// If LaunchInstances leaves desired capacity alone, davit can learn so only from a call, and must be alive and able to
	// reach AWS just afterwards. That lies outside P2. launchedUnaware is set from such a call until davit has made it good.
	launchedUnaware, aware bool
	excused                map[string]bool

	orders    map[string]*order
	purchases map[model.PodUID]purchase

	plan      *model.Plan
	plannedAt time.Time
	said      map[string]time.Time
	last      struct{ write, eviction, line sighting }
}

// sighting is the latest of one kind of activity.
type sighting struct {
	at   time.Time
	what string
}

// New makes a judge of a world that has yet to run.
func New(w World) *Judge {
	j := &Judge{
		World: w, instances: map[string]cloud.Instance{}, decremented: map[string]bool{}, evicted: map[string]int{},
		orders: map[string]*order{}, purchases: map[model.PodUID]purchase{}, said: map[string]time.Time{}, excused: map[string]bool{},
	}
	for _, in := range w.Cloud.Instances() {
		j.instances[in.DNSName] = in
	}
	return j
}

// Violations returns the broken promises so far, oldest first.
func (j *Judge) Violations() []Violation { return j.violations }

func (j *Judge) report(p Promise, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if len(j.violations) < maxViolations && !slices.ContainsFunc(j.violations, func(v Violation) bool { return v.Text == text }) {
		j.violations = append(j.violations, Violation{j.Clock.Now(), p, text})
	}
}

// Restarted says that a new controller has started, which may say again what the last one said.
func (j *Judge) Restarted() { clear(j.said) }

// Disturbed says that someone other than davit has changed the world, which may give grounds for another launch.
func (j *Judge) Disturbed() { clear(j.purchases) }

// InstanceChanged takes an event of the AWS model, before the cluster does.
func (j *Judge) InstanceChanged(e cloud.Event) {
	j.instances[e.Instance.DNSName] = e.Instance
	if e.Kind == cloud.EventTerminating || e.Kind == cloud.EventWarned {
		j.Disturbed()
	}
	if e.Kind == cloud.EventTerminating {
		j.checkVictim(e.Instance)
	}
}

// CloudCalled takes a call of the AWS model.
func (j *Judge) CloudCalled(call cloud.Call) {
	if !call.Write || call.Group == "" {
		return
	}
	group, _ := j.Cloud.Group(call.Group)
	if group.Foreign {
		j.report(OwnGroupsOnly, "%s on %s, which belongs to another cluster", call.Action, call.Group)
	}
	if !call.Applied {
		return
	}
	j.last.write = sighting{call.Time, call.Action + " on " + call.Group}
	if call.Action == "LaunchInstances" && j.LaunchKeepsDesired {
		j.launchedUnaware = !j.aware
	} else if call.Action == "SetDesiredCapacity" && j.aware && !slices.ContainsFunc(j.Cloud.Groups(), overfull) {
		j.launchedUnaware = false
	}
	switch call.Action {
	case "LaunchInstances", "SetDesiredCapacity":
		j.checkLaunch(group, call)
	case "TerminateInstanceInAutoScalingGroup":
		j.checkDecrement(call)
	case "CompleteLifecycleAction", "RecordLifecycleActionHeartbeat":
		if call.Hook != model.HookName {
			j.report(AlwaysDrained, "%s on the hook %s, which is not davit's", call.Action, call.Hook)
		}
	}
}

func overfull(g cloud.Group) bool {
	live := 0
	for _, in := range g.Instances {
		if in.State.Live() {
			live += in.Weight
		}
	}
	return live > g.Desired
}

// ClusterChanged takes an event of the cluster model.
func (j *Judge) ClusterChanged(e cluster.Event) {
	switch e.Kind {
	case cluster.PodKilled:
		j.checkKill(e)
	case cluster.PodEvicted:
		j.last.eviction = sighting{e.Time, "evicted " + e.Pod.Object.Name}
		j.checkEviction(e)
	case cluster.PodRunning:
		j.evicted[e.Pod.Workload] = max(0, j.evicted[e.Pod.Workload]-1)
	case cluster.NodeReady:
		j.arrived()
	}
	// Pods that come, go or land shift the others among the nodes that were bought.
	if e.Pod.Object != nil && e.Pod.Moves() && (e.Kind == cluster.PodCreated || e.Kind == cluster.PodBound || e.Kind == cluster.PodGone) {
		j.Disturbed()
	}
}

// ClusterCalled takes a call of the cluster model.
func (j *Judge) ClusterCalled(call cluster.Call) {
	if call.Call != cluster.UpdateNode || !call.Applied {
		return
	}
	if _, ok := j.instances[call.Name]; !ok {
		j.report(OwnGroupsOnly, "wrote to the node %s, which is in no group", call.Name)
	}
	if node := j.Cluster.Node(call.Name); node != nil && hardTainted(node) && node.Annotations[model.AnnotationDrain] == "" {
		j.report(CrashSafe, "left the node %s tainted with no intent stored on it", call.Name)
	}
}

// Planned implements controller.Observer.
func (j *Judge) Planned(snapshot *model.Snapshot, plan *model.Plan, _ time.Duration) {
	j.plan, j.plannedAt = plan, j.Clock.Now()
	j.aware = snapshot.State.LaunchKeepsDesired
	j.takeOrders(snapshot, plan)
	j.checkReasons(snapshot, plan)
}

// Happened implements controller.Observer.
func (j *Judge) Happened(e model.Event) {
	j.needReason("the event "+string(e.Kind), e.Reason)
	if e.Kind == model.LaunchFailed || e.Kind == model.LaunchTimedOut {
		j.Disturbed()
	}
}
