package shrink

import (
	"fmt"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// rolloutPatience is how long a rollout that makes no progress holds its nodes.
const rolloutPatience = 30 * time.Minute

// survey judges each managed node by itself, and counts what is in flight.
func (p *pass) survey() {
	for _, n := range p.managed {
		switch {
		case n.Phase == model.PhaseLeaving:
			p.countLeaving(n)
		case n.Doom != "":
			n.blocks = append(n.blocks, Doomed.Because("AWS is ending the instance (%s), so it is about to be drained", n.Doom))
		case n.Phase == model.PhaseComing || n.Phase == model.PhaseStarting:
			n.blocks = append(n.blocks, NotStarted.Because("the node is still starting"))
			n.group.starting, n.group.serving = true, n.group.serving || !n.Surplus
		default:
			p.examine(n)
		}
	}
	for _, placement := range p.plan.Placements {
		if n := p.find(placement.Node); n != nil {
			n.group.serving = true
		}
	}
}

func (p *pass) countLeaving(n *node) {
	for _, pod := range n.Pods {
		if Movable(pod, p.settings, p.At) {
			n.evictions++
			n.claims = p.budgets.claim(n.claims, pod)
		}
	}
	// A drain counts as one until its node has ended, and not only until its last pod has gone.
	if n.Drain != nil && !slices.Contains([]model.Cause{model.CauseEmpty, model.CauseSurplus, model.CauseUnready, model.CauseRepair}, n.Drain.Cause) {
		n.evictions = max(n.evictions, 1)
	}
	// A Node can linger long after its instance was ended, and must not hold a place meanwhile.
	if ending := p.State.Endings[n.Instance]; ending == nil && (n.Drain != nil || !n.empty()) {
		p.countDrain(n)
	}
}

func (p *pass) countDrain(n *node) {
	p.removals++
	if !n.empty() {
		p.drains++
	}
	if n.fate != retiring && p.disrupts(n) {
		p.disrupted++
	}
	spend(n.claims)
}

// disrupts reports whether the policy's budget and windows apply to the node.
func (p *pass) disrupts(n *node) bool {
	return p.Policy != nil && n.Ready && (!n.empty() || !p.Policy.Disruption.ExemptEmpty)
}

func (p *pass) examine(n *node) {
	if n.Phase != model.PhaseUnjoined {
		n.group.usable += n.Weight
	}
	if frozen := p.frozen(n); frozen != nil {
		n.blocks = append(n.blocks, *frozen)
	}
	if n.ScaleDownDisabled {
		n.blocks = append(n.blocks, ScaleDownDisabled.Because("the node is marked scale-down-disabled or do-not-disrupt").
			Fix("remove the annotation if the node may go"))
	}
	if n.Phase == model.PhaseUnready && !p.settings.ScaleDown.UnreadyEnabled {
		n.blocks = append(n.blocks, UnreadyRemovalOff.Because("the node is not ready, and --scale-down-unready-enabled is false"))
	}
	if p.before(n.HeldUntil) {
		n.blocks = append(n.blocks, RecentlyFailed.Because("its last drain or replacement was called off, so it is left alone for a while"))
	}
	p.examinePods(n)
	if p.Cluster.Stale {
		n.hold(staleView)
	}
	n.use = p.utilizationOf(n)
	if n.Phase == model.PhaseReady && n.Retiring == nil {
		n.due = p.dueFor(n)
		if !n.empty() && n.use.exceeded() {
			n.needs = append(n.needs, n.use.reason())
		}
	}
}

var staleView = StaleView.Because("the watch of nodes or pods is broken, so davit may not see the cluster as it is").
	Fix("check davit's connection to the API server")

// frozen says why nothing like this node may be removed now. As in Cluster Autoscaler, an instance that never joined
// is ended even while scale-down is off.
func (p *pass) frozen(n *node) *model.Reason {
	switch {
	case p.Outage != nil:
		return p.Outage
	case n.group.NoShrink != nil:
		return n.group.NoShrink
	case !p.settings.ScaleDown.Enabled && n.Phase != model.PhaseUnjoined:
		return new(ScaleDownOff.Because("--scale-down-enabled is false"))
	}
	return nil
}

// obstacle is the pods of one node that one rule holds.
type obstacle struct {
	code  model.Code
	first *model.Pod
	count int
}

func tally(obstacles []obstacle, code model.Code, pod *model.Pod) []obstacle {
	if i := slices.IndexFunc(obstacles, func(o obstacle) bool { return o.code == code }); i >= 0 {
		obstacles[i].count++
		return obstacles
	}
	return append(obstacles, obstacle{code, pod, 1})
}

func (p *pass) examinePods(n *node) {
	var obstacles []obstacle
	var rolloutEnd, systemEnd time.Time
	for _, pod := range n.Pods {
		if !Movable(pod, p.settings, p.At) {
			continue
		}
		n.evictions++
		if pod.Terminating() {
			continue
		}
		n.load.add(&pod.Class.Requests)
		if n.largest == nil || pod.Class.Requests.MilliCPU > n.largest.Class.Requests.MilliCPU {
			n.largest = pod
		}
		if code := p.obstacleOf(pod); code != "" {
			obstacles = tally(obstacles, code, pod)
			if code == UnmovableKubeSystemPod {
				systemEnd = later(systemEnd, pod.Created.Add(p.settings.ScaleDown.SystemPodTimeout+time.Second))
			}
		}
		if until, rolling := p.rollouts[pod.Owner]; rolling {
			obstacles, rolloutEnd = tally(obstacles, RolloutUnderWay, pod), later(rolloutEnd, until)
		}
		if until := p.State.Reversals[pod.Owner].Until; n.Ready && n.Retiring == nil && p.before(until) {
			obstacles = tally(obstacles, Reversed, pod)
		}
		// A budget counts only ready pods, and must not keep a dead node for the sake of those that died with it.
		if pod.Ready || n.Ready {
			n.claims = p.budgets.claim(n.claims, pod)
		}
	}
	p.before(systemEnd)
	p.before(rolloutEnd)
	for _, o := range obstacles {
		reason := p.explain(o.code, o.first)
		if o.count > 1 {
			reason.Text += fmt.Sprintf(" (and %d more like it)", o.count-1)
		}
		switch o.code {
		case WaitsForCompletion, RolloutUnderWay:
			n.hold(reason)
		case Reversed:
			n.needs, n.reversed = append(n.needs, reason), true
		default:
			n.blocks = append(n.blocks, reason)
		}
	}
	p.examineClaims(n)
}

// obstacleOf is the rule by which a running pod holds its node; empty if there is none.
func (p *pass) obstacleOf(pod *model.Pod) model.Code {
	switch code := blockingRule(pod, p.Cluster, p.settings, p.At); {
	case code != "":
		return code
	case pod.Class.Unmodelled != "":
		return UnmodelledPod
	case p.State.Disputes[pod.Class.Key] != nil:
		return DisputedPod
	case len(p.Cluster.Blind) > 0 && p.unread(pod) != "":
		return Unreadable
	case len(p.budgets.covering(pod)) > 1:
		return SeveralBudgets
	}
	return ""
}

// unread names a resource that davit cannot read and without which it cannot tell that the pod may move.
func (p *pass) unread(pod *model.Pod) string {
	needed := append(make([]string, 0, 10), "poddisruptionbudgets")
	if a := pod.Class.Affinity; a != nil && (a.PodAffinity != nil || a.PodAntiAffinity != nil) {
		needed = append(needed, "namespaces")
	}
	if pod.Claims != nil && len(pod.Claims.Volumes) > 0 {
		needed = append(needed, "persistentvolumeclaims", "persistentvolumes", "storageclasses", "csinodes")
	}
	if pod.Claims != nil && len(pod.Claims.Devices) > 0 {
		needed = append(needed, "resourceclaims", "resourceslices", "deviceclasses")
	}
	for _, resource := range needed {
		if p.Cluster.Blind[resource] {
			return resource
		}
	}
	return ""
}

func (p *pass) explain(code model.Code, pod *model.Pod) model.Reason {
	switch code {
	case UnmodelledPod:
		return code.Because("pod %s uses %s, so davit cannot tell where else it would run", pod.Ref(), pod.Class.Unmodelled).
			Fix("move it with kubectl drain")
	case DisputedPod:
		return code.Because("the scheduler refuses pods like %s where davit finds room for them, so it may have nowhere to go", pod.Ref()).
			Fix("see the scheduler's events on those pods")
	case Unreadable:
		resource := p.unread(pod)
		return code.Because("davit cannot read %s, so it cannot tell that pod %s may move", resource, pod.Ref()).
			Fix("grant list and watch on %s", resource)
	case SeveralBudgets:
		both := p.budgets.covering(pod)
		return code.Because("pod %s is under the disruption budgets %s and %s, and Kubernetes evicts no pod that is under two",
			pod.Ref(), both[0].Name, both[1].Name).Fix("narrow their selectors")
	case Reversed:
		return code.Because("when davit last moved pods of %s they did not find the room it had planned, so it leaves them alone for %s",
			pod.Owner, p.State.Reversals[pod.Owner].Hold)
	case RolloutUnderWay:
		return code.Because("pod %s is part of a rollout, which holds its node until it ends or stalls for %s", pod.Ref(), rolloutPatience)
	}
	return explainRule(code, pod, p.Cluster, p.settings)
}

// examineClaims looks for spent budgets. One that a recent eviction spent only delays a node that is already on its
// way out: otherwise each drain would restart the timers of the nodes behind it.
func (p *pass) examineClaims(n *node) {
	for _, c := range n.claims {
		if c.Allowed > 0 {
			continue
		}
		reason := NotEnoughPdb.Because("the disruption budget %s/%s allows no disruption, and covers %s here",
			c.Namespace, c.Name, model.Count(c.pods, "pod")).Fix("add a ready replica or loosen the budget")
		if (!n.UnneededSince.IsZero() || n.Retiring != nil) && p.budgets.recovering(c.budget) {
			n.hold(reason)
		} else {
			n.blocks = append(n.blocks, reason)
		}
	}
}
