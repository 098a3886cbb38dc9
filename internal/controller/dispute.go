package controller

import (
	"maps"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// CodeSchedulerDisagrees is given when the scheduler keeps refusing pods that davit finds room for.
const CodeSchedulerDisagrees model.Code = "SchedulerDisagrees"

const (
	// disputeTime is how long the scheduler gets to use room that davit sees. It retries within seconds of a change.
	disputeTime = 2 * time.Minute
	// disputedHold keeps a node that settled a dispute, since the room that davit sees for its pods is not real.
	disputedHold = 24 * time.Hour
)

// refusal is a class's refused pods, none of which has been scheduled since a time.
type refusal struct {
	since time.Time
	pods  []model.PodUID
}

// judgeDisputes opens a dispute for a class that has had room on ready nodes for long without any of its pods being
// scheduled, and closes it as soon as one is.
func (c *Controller) judgeDisputes(p *model.Plan) {
	pending := map[model.PodUID]bool{}
	refused := map[model.ClassKey][]model.PodUID{}
	for _, pod := range c.Snapshot.Cluster.Pending {
		if !pod.Refused.IsZero() {
			pending[pod.UID], refused[pod.Class.Key] = true, append(refused[pod.Class.Key], pod.UID)
		}
	}
	seated := map[model.ClassKey][]model.Placement{}
	for _, seat := range p.Placements {
		preempting := seat.Pod.Nominated != "" && seat.Pod.NominatedByDavit.IsZero()
		if node := c.Snapshot.Node(seat.Node); pending[seat.Pod.UID] && !preempting && node != nil && node.Phase == model.PhaseReady {
			seated[seat.Pod.Class.Key] = append(seated[seat.Pod.Class.Key], seat)
		}
	}
	for _, class := range slices.Sorted(maps.Keys(c.State.Disputes)) {
		if len(refused[class]) == 0 || slices.ContainsFunc(c.refusals[class].pods, func(uid model.PodUID) bool { return !pending[uid] }) {
			c.closeDispute(class)
		}
	}
	earlier := c.refusals
	c.refusals = map[model.ClassKey]refusal{}
	for _, class := range slices.Sorted(maps.Keys(refused)) {
		if c.State.Disputes[class] == nil && len(seated[class]) == 0 {
			continue
		}
		r, known := earlier[class]
		if !known || slices.ContainsFunc(r.pods, func(uid model.PodUID) bool { return !pending[uid] }) {
			r.since = c.Now()
		}
		c.refusals[class] = refusal{since: r.since, pods: refused[class]}
		if c.State.Disputes[class] == nil && c.Now().Sub(r.since) >= disputeTime {
			c.openDispute(class, seated[class])
		}
	}
}

func (c *Controller) openDispute(class model.ClassKey, seats []model.Placement) {
	// A node that was bought for these pods and stayed empty was their one try.
	tried := slices.ContainsFunc(c.State.Fruitless, func(f model.Fruitless) bool { return f.Class == class })
	c.State.Disputes[class] = &model.Dispute{Since: c.Now(), Tried: tried}
	event := model.Event{Kind: model.Disputed, Reason: CodeSchedulerDisagrees.Because(
		"davit finds room for pod %s on %s, but the scheduler has refused it for %s; davit tries one new node at most",
		seats[0].Pod.Ref(), seats[0].Node, disputeTime).Fix("the pod's FailedScheduling event names the rule that davit does not see")}
	for _, seat := range seats {
		event.Pods = append(event.Pods, seat.Pod)
	}
	c.Report(event)
}

func (c *Controller) closeDispute(class model.ClassKey) {
	dispute := c.State.Disputes[class]
	delete(c.State.Disputes, class)
	c.Outdated = true
	for _, node := range c.Snapshot.Nodes {
		if dispute.Tried && node.Group != "" && slices.ContainsFunc(node.Pods, func(p *model.Pod) bool { return p.Class.Key == class }) {
			c.State.Held[node.Name] = c.Now().Add(disputedHold)
		}
	}
}
