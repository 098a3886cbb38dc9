package drain

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/shrink"
)

const (
	// refusalGap is the pause between tries at a refused eviction, and paceGap between looks at a recovering workload.
	refusalGap = 5 * time.Second
	paceGap    = 500 * time.Millisecond
	// patience is the longest that a drain waits for replicas that are starting elsewhere.
	patience = 30 * time.Minute
)

// evictWorkloads returns once the API server lists no workload pod on the node.
func (d *drain) evictWorkloads() *halt {
	for first := true; ; first = false {
		pods, stop := d.workloads()
		if stop != nil || len(pods) == 0 {
			return stop
		}
		if !first {
			// The watch is behind the API server, or another band is next.
			if stop := d.sleep(paceGap); stop != nil {
				return stop
			}
		}
		d.occupied = true
		movable := slices.DeleteFunc(slices.Clone(pods), d.protected)
		if i := slices.IndexFunc(movable, d.startsFirst); i >= 0 {
			stop = d.startSuccessor(movable[i])
		} else if len(movable) == 0 {
			stop = d.outwait(pods[0])
		} else {
			stop = d.evictBand(d.lowestBand(movable))
		}
		if stop != nil {
			return stop
		}
	}
}

// workloads lists the node's workload pods live, and stops a voluntary drain that they no longer allow.
func (d *drain) workloads() ([]*model.Pod, *halt) {
	var pods []*model.Pod
	stop := d.retry("list the node's pods", func(ctx context.Context) (err error) {
		pods, err = d.Kube.LivePods(ctx, d.node.Name)
		return err
	})
	if stop != nil {
		return nil, stop
	}
	pods = slices.DeleteFunc(pods, func(p *model.Pod) bool {
		return p.Role != model.RoleWorkload || d.overdue(p)
	})
	for _, pod := range pods {
		if !d.Cause.Voluntary() || pod.Terminating() || d.expendable(pod) {
			continue
		}
		if !d.expected[pod.UID] {
			return nil, &halt{Reason: CodePodLanded.Because("pod %s landed on the node as it was being tainted", pod.Ref())}
		}
		if blocker := shrink.Blocker(pod, d.Store.Cluster(), d.Settings, d.Now()); blocker != nil && !d.dead() {
			return nil, &halt{Reason: *blocker}
		}
	}
	return pods, d.stopped()
}

// overdue reports whether a pod has outstayed its grace. Its deadline is by the API server's clock, so the grace must also
// have passed by davit's own.
func (d *drain) overdue(pod *model.Pod) bool {
	if !pod.Terminating() {
		return false
	}
	since, seen := d.seenStopping[pod.UID]
	if !seen {
		since, d.seenStopping[pod.UID] = d.Now(), d.Now()
	}
	return pod.Overdue(d.Now()) && (d.dead() || d.Now().Sub(since) >= pod.Grace)
}

func (d *drain) expendable(pod *model.Pod) bool {
	return pod.Priority < d.Settings.Pods.ExpendableBelow
}

// protected reports whether the pod's mark forbids evicting it, which holds even when AWS is ending the node. On a
// dead node the pod has already stopped, and the planner has decided.
func (d *drain) protected(pod *model.Pod) bool {
	return (pod.Eviction == model.EvictNever || pod.Eviction == model.EvictOnCompletion) &&
		!pod.Terminating() && !d.expendable(pod) && !d.dead()
}

// outwait gives a protected pod on a doomed node as long as the node can be held.
func (d *drain) outwait(pod *model.Pod) *halt {
	stuck := &halt{CodePodStuck.Because("pod %s is marked as not to be evicted, and will stop with its node", pod.Ref()).
		Fix("delete the pod to stop it gracefully"), true}
	if d.Cause.Voluntary() || d.overheld() {
		return stuck
	}
	if !d.warned {
		d.warned = true
		d.report(model.EvictionFailed, stuck.Reason, pod)
	}
	return d.sleep(refusalGap)
}

// lowestBand picks the pods that go first, and the cap on their grace.
func (d *drain) lowestBand(pods []*model.Pod) ([]*model.Pod, time.Duration) {
	lowest := d.band(slices.MinFunc(pods, func(a, b *model.Pod) int { return d.band(a) - d.band(b) }))
	return slices.DeleteFunc(pods, func(p *model.Pod) bool { return d.band(p) != lowest }), d.Settings.Drain.Bands[lowest].MaxGrace
}

func (d *drain) band(pod *model.Pod) int {
	band := 0
	for i, b := range d.Settings.Drain.Bands {
		if b.Priority <= pod.Priority {
			band = i
		}
	}
	return band
}

// evictBand evicts the pods as fast as budgets and the pace allow, and waits for them to stop.
func (d *drain) evictBand(pods []*model.Pod, maxGrace time.Duration) *halt {
	left := slices.DeleteFunc(slices.Clone(pods), (*model.Pod).Terminating)
	slices.SortStableFunc(left, shrink.EvictionOrder)
	progress, hope := d.Now(), d.Now()
	for len(left) > 0 {
		round := d.evictRound(left, maxGrace)
		if len(round.left) < len(left) || d.stopping(pods) {
			progress, hope = d.Now(), d.Now()
		}
		if left = round.left; len(left) == 0 {
			break
		}
		if d.pace.recovering(d.Store.Cluster(), left, d.Now()) && d.Now().Sub(progress) < patience {
			hope = d.Now()
		}
		if (d.Cause.Voluntary() && (round.forbidden || d.Now().Sub(hope) >= d.Settings.Drain.EvictionTime)) || d.overheld() {
			d.report(model.EvictionFailed, round.reason, left[0])
			return &halt{round.reason, true}
		}
		if stop := d.sleep(round.gap); stop != nil {
			return stop
		}
	}
	return d.awaitStopped(pods, time.Time{})
}

// round is the outcome of one try at each pod.
type round struct {
	left []*model.Pod
	// reason is why the first of them stays.
	reason    model.Reason
	gap       time.Duration
	forbidden bool
}

func (d *drain) evictRound(pods []*model.Pod, maxGrace time.Duration) round {
	r := round{gap: paceGap}
	keep := func(pod *model.Pod, reason model.Reason) {
		if r.left = append(r.left, pod); len(r.left) == 1 {
			r.reason = reason
		}
	}
	for _, pod := range pods {
		if d.stopped() != nil {
			keep(pod, CodeEvictionRefused.Because("the drain was stopped"))
			continue
		}
		if now := d.find(pod); now != nil && d.protected(now) {
			continue // marked since it was listed; the next listing decides
		}
		if d.Cause.Voluntary() && !d.dead() && !d.expendable(pod) && !d.pace.allows(d.Store.Cluster(), pod, d.Now()) {
			keep(pod, CodeEvictionRefused.Because("%s has too few ready replicas to lose pod %s", pod.Owner, pod.Ref()).
				Fix("see why its other replicas are not ready"))
			continue
		}
		if err := d.evict(pod, maxGrace); err != nil {
			r.gap, r.forbidden = refusalGap, r.forbidden || errors.Is(err, kube.ErrForbidden)
			keep(pod, CodeEvictionRefused.Because("could not evict pod %s: %v", pod.Ref(), err).Fix("check its disruption budget"))
		}
	}
	return r
}

func (d *drain) evict(pod *model.Pod, maxGrace time.Duration) error {
	var grace time.Duration
	if maxGrace > 0 && pod.Grace > maxGrace {
		grace = maxGrace
	}
	d.pace.evicting(d.Store.Cluster(), pod, d.Now())
	err := d.f.Call(func(ctx context.Context) error { return d.Kube.Evict(ctx, pod, grace) })
	if d.pace.settle(d.Store.Cluster(), pod, err == nil, d.Now()); err == nil {
		d.report(model.Evicted, d.Reason, pod)
	}
	return err
}

// find is the pod as the watch has it now; nil if it is gone.
func (d *drain) find(pod *model.Pod) *model.Pod {
	for _, now := range d.current().Pods {
		if now.UID == pod.UID {
			return now
		}
	}
	return nil
}

// stopping reports whether any of the pods is within its grace.
func (d *drain) stopping(pods []*model.Pod) bool {
	return slices.ContainsFunc(pods, func(p *model.Pod) bool {
		now := d.find(p)
		return now != nil && now.Terminating() && !d.overdue(now)
	})
}

// awaitStopped waits until each pod is gone or has outstayed its grace, and no longer than the limit unless that is zero.
func (d *drain) awaitStopped(pods []*model.Pod, limit time.Time) *halt {
	gone := func() bool { return !slices.ContainsFunc(pods, func(p *model.Pod) bool { return d.find(p) != nil }) }
	for {
		if stop := d.wait(d.Now().Add(refusalGap), gone); stop != nil {
			return stop
		}
		if !d.stopping(pods) || (!limit.IsZero() && d.Now().After(limit)) {
			return nil
		}
	}
}

// evictDaemons stops the DaemonSet pods last, since workloads need their volumes, network and log shipping to the end.
func (d *drain) evictDaemons() *halt {
	byDefault := d.Settings.Drain.EvictDaemonsEmpty
	if d.occupied || (d.resumed && d.Cause != model.CauseEmpty) {
		byDefault = d.Settings.Drain.EvictDaemonsInUse
	}
	var evicted []*model.Pod
	for _, pod := range d.current().Pods {
		wanted := pod.Eviction == model.EvictSafe || (pod.Eviction == model.EvictUnmarked && byDefault)
		if pod.Role == model.RoleDaemon && wanted && d.evict(pod, d.Settings.Drain.Bands[d.band(pod)].MaxGrace) == nil {
			evicted = append(evicted, pod)
		}
	}
	return d.awaitStopped(evicted, d.Now().Add(daemonWait))
}
