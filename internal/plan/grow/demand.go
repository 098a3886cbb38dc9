package grow

import (
	"cmp"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

// demand is the pending pods, by what may be done for them.
type demand struct {
	// Nodes are bought for due pods. The others take only room that is there anyway, but for one trial node.
	due, young, unjudged, disputed []*model.Pod
}

// The scheduler is working through a wave while it has first refused WaveSize pods within waveWindow.
const (
	WaveSize   = 10
	waveWindow = 5 * time.Second
	// waveAge keeps out of a wave the pods that no scheduler is going to judge.
	waveAge = time.Minute
)

// pending sorts out the pending pods. The scheduler judges a large rollout over many seconds, so a pod that it has
// yet to see counts as refused once another of its class is. In a wave, so does every new pod that davit can judge.
func (p *Planner) pending() demand {
	refused, lately := map[model.ClassKey]bool{}, 0
	for _, pod := range p.snapshot.Cluster.Pending {
		if !pod.Refused.IsZero() && p.cluster.Holding(pod) == nil {
			refused[pod.Class.Key] = true
			if p.snapshot.At.Sub(pod.Refused) <= waveWindow {
				lately++
			}
		}
	}
	inWave := func(pod *model.Pod) bool {
		return lately >= WaveSize && pod.Claims == nil && pod.Class.Unmodelled == "" && pod.Class.Stuck == "" && p.snapshot.At.Sub(pod.Created) <= waveAge
	}
	var d demand
	for _, pod := range p.snapshot.Cluster.Pending {
		switch {
		case p.cluster.Holding(pod) != nil:
		case !refused[pod.Class.Key] && !inWave(pod):
			d.unjudged = append(d.unjudged, pod)
		case p.delayOf(pod) > 0 && p.snapshot.At.Before(pod.Created.Add(p.delayOf(pod))):
			d.young = append(d.young, pod)
		case p.snapshot.State.Disputes[pod.Class.Key] != nil:
			d.disputed = append(d.disputed, pod)
		default:
			d.due = append(d.due, pod)
		}
	}
	return d
}

func (p *Planner) delayOf(pod *model.Pod) time.Duration {
	return max(pod.ScaleUpDelay, p.settings.ScaleUp.NewPodDelay)
}

// batch is the pods of one kind that have no seat yet, the most deserving first.
type batch = fit.Batch

// batches sorts pods into kinds: the highest priority first, then those with rules of their own, which other pods can
// get in the way of, and then the largest.
func (p *Planner) batches(pods []*model.Pod) []*batch {
	pods = slices.Clone(pods)
	slices.SortFunc(pods, inQueueOrder)
	kinds := p.cluster.Batches(pods)
	batches := make([]*batch, len(kinds))
	for i := range kinds {
		batches[i] = &kinds[i]
	}
	slices.SortStableFunc(batches, func(a, b *batch) int {
		return cmp.Or(
			cmp.Compare(b.Pods[0].Priority, a.Pods[0].Priority),
			trueFirst(len(a.Kind.Rules) > 0, len(b.Kind.Rules) > 0),
			cmp.Compare(bulk(b.Kind.Requests), bulk(a.Kind.Requests)))
	})
	return batches
}

// inQueueOrder is the order in which the scheduler takes pods.
func inQueueOrder(a, b *model.Pod) int {
	if order := cmp.Or(cmp.Compare(b.Priority, a.Priority), a.Created.Compare(b.Created)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Identity.Namespace, b.Identity.Namespace), cmp.Compare(a.Name, b.Name))
}

// bulk is a size as one number, with a core worth 4 GiB as in a general-purpose instance.
func bulk(v fit.Vector) int64 { return v[fit.CPU] + v[fit.Memory]>>22 }

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// unserved drops the batches that have no pods left.
func unserved(batches []*batch) []*batch {
	return slices.DeleteFunc(slices.Clone(batches), func(b *batch) bool { return len(b.Pods) == 0 })
}

func podsOf(batches []*batch) []*model.Pod {
	var pods []*model.Pod
	for _, b := range batches {
		pods = append(pods, b.Pods...)
	}
	return pods
}

// maxPriorities is how many priorities are bought for one after another; the rest go with the last.
const maxPriorities = 4

// buyByPriority buys for all pods together, which packs best. If a limit then leaves some out, it starts again and
// spends the limit on the higher priorities first.
func (p *Planner) buyByPriority(batches []*batch) []*batch {
	before, pods := p.mark(), podsOf(batches)
	o := &order{usable: anyNode}
	left := p.buy(batches, o)
	var priorities []int32
	for _, pod := range pods {
		priorities = append(priorities, pod.Priority)
	}
	slices.Sort(priorities)
	priorities = slices.Compact(priorities)
	if !p.ranShort || !slices.ContainsFunc(left, func(b *batch) bool { return b.Pods[0].Priority > priorities[0] }) {
		return left
	}
	p.undo(before)
	slices.SortFunc(pods, inQueueOrder)
	var unplaced []*model.Pod
	for turn := 1; len(pods) > 0; turn++ {
		end := slices.IndexFunc(pods, func(pod *model.Pod) bool { return pod.Priority < pods[0].Priority })
		if end < 0 || turn == maxPriorities {
			end = len(pods)
		}
		unplaced = append(unplaced, podsOf(p.buy(p.seat(p.batches(pods[:end]), isAdded), o))...)
		pods = pods[end:]
	}
	return p.batches(unplaced)
}

// tryDisputed serves classes that the scheduler refuses although davit finds room for them. That room is disregarded,
// and one new node is tried.
func (p *Planner) tryDisputed(batches []*batch) {
	tried := map[model.ClassKey]bool{}
	for _, b := range p.seat(batches, func(n *fit.Node) bool { return !isReady(n) && !isAdded(n) }) {
		class := b.Kind.Class.Key
		if !tried[class] && !p.snapshot.State.Disputes[class].Tried {
			before := p.mark()
			why := CodeTrial.Because("the scheduler refuses %s although davit finds room for it, so one new node is tried", b.Pods[0].Ref())
			p.buy([]*batch{{Kind: b.Kind, Pods: b.Pods[:1]}}, &order{Terms: Terms{Reason: why}, usable: noNode})
			if len(p.seats) == before.seats {
				p.explain([]*batch{b})
				continue
			}
			node := p.seats[before.seats].node
			tried[class], p.purchaseOf[node].trial, b.Pods = true, true, b.Pods[1:]
			p.fill(b, node, len(b.Pods))
		}
		if len(b.Pods) > 0 {
			p.plan.Waits = append(p.plan.Waits, model.Wait{Pods: b.Pods, Reason: CodeDisputed.
				Because("the scheduler refuses the pod although davit finds room for it, and davit tries only one new node for that").
				Fix("read the pod's FailedScheduling event, and report it with `davit snapshot` if the scheduler is right")})
		}
	}
}

// delay explains the pods that are too young to buy for.
func (p *Planner) delay(batches []*batch) {
	for _, b := range batches {
		for _, pod := range b.Pods {
			p.plan.RecheckAt(pod.Created.Add(p.delayOf(pod)))
		}
		p.plan.Waits = append(p.plan.Waits, model.Wait{Pods: b.Pods, Reason: CodePodDelay.
			Because("no node is launched until the pod is %s old", p.delayOf(b.Pods[0])).
			Fix("to launch sooner, lower --new-pod-scale-up-delay or the pod's pod-scale-up-delay annotation")})
	}
}
