package controller

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
)

const (
	// nominators is how many nominations are written at once.
	nominators = 8
	// nominationGap is the least time between two writes to one pod.
	nominationGap = time.Second
	// nominationLife is how long a nomination outlasts its node's becoming Ready.
	nominationLife = 20 * time.Second
	// nominationRetry is how long a denial of pods/status is believed.
	nominationRetry = 30 * time.Minute
)

// nominations makes the plan's packing real. The scheduler does not know the plan, and would spread small pods over
// the room that the large ones need; a nominated pod's room is kept for it, and the pod still runs elsewhere if it can.
type nominations struct {
	// queue holds the writes that the last plan asks for. An empty node clears a nomination.
	queue   []model.Placement
	workers int
	written map[model.PodUID]time.Time
	denied  time.Time
}

func (c *Controller) nominate(p *model.Plan) {
	n := &c.nominations
	if c.State.NoNominations = c.Now().Sub(n.denied) < nominationRetry; c.State.NoNominations {
		return
	}
	maps.DeleteFunc(n.written, func(_ model.PodUID, at time.Time) bool { return c.Now().Sub(at) >= nominationGap })
	wanted := c.wantedNominations(p)
	n.queue = nil
	for _, pod := range c.Snapshot.Cluster.Pending {
		ours := !pod.NominatedByDavit.IsZero()
		if pod.Nominated != "" && ours {
			c.cadence.recheckAt(c.Now().Add(nominationLife / 2))
		}
		if pod.Nominated == wanted[pod.UID] || (pod.Nominated != "" && !ours) {
			continue
		}
		if _, recent := n.written[pod.UID]; recent {
			c.cadence.recheckAt(c.Now().Add(nominationGap))
		} else {
			n.queue = append(n.queue, model.Placement{Pod: pod, Node: wanted[pod.UID]})
		}
	}
	slices.SortStableFunc(n.queue, func(a, b model.Placement) int {
		return cmp.Compare(b.Pod.Class.Requests.MilliCPU, a.Pod.Class.Requests.MilliCPU)
	})
	for range min(nominators-n.workers, len(n.queue)) {
		n.workers++
		c.Flows.Start(c.writeNominations)
	}
}

// wantedNominations is the seats on davit's own new nodes, unless the pods are all alike and so pack in any order.
func (c *Controller) wantedNominations(p *model.Plan) map[model.PodUID]model.NodeName {
	wanted := map[model.PodUID]model.NodeName{}
	var first *model.PodClass
	mixed := false
	for _, seat := range p.Placements {
		node := c.Snapshot.Node(seat.Node)
		if node == nil || len(node.Booked) == 0 || seat.Pod.Role != model.RoleWorkload || seat.Pod.Node != "" {
			continue
		}
		first = cmp.Or(first, seat.Pod.Class)
		mixed = mixed || seat.Pod.Nominated != "" || !alike(first, seat.Pod.Class)
		if node.Phase == model.PhaseStarting || (node.Phase == model.PhaseReady && c.Now().Sub(node.ReadyChanged) < nominationLife) {
			wanted[seat.Pod.UID] = node.Name
		}
	}
	if !mixed {
		return nil
	}
	return wanted
}

// alike reports whether two classes are as large and as choosy as each other, so that neither takes the only room of the other.
func alike(a, b *model.PodClass) bool {
	choosiness := func(c *model.PodClass) [5]int {
		return [5]int{len(c.NodeSelector), len(c.Reach), len(c.Spread), len(c.HostPorts), len(c.Requests.Extended)}
	}
	return a.Requests.MilliCPU == b.Requests.MilliCPU && a.Requests.Memory == b.Requests.Memory &&
		choosiness(a) == choosiness(b) && (a.Affinity == nil) == (b.Affinity == nil)
}

func (c *Controller) writeNominations(f *task.Flow) {
	n := &c.nominations
	if n.written == nil {
		n.written = map[model.PodUID]time.Time{}
	}
	for len(n.queue) > 0 {
		seat, now := n.queue[0], c.Now()
		n.queue, n.written[seat.Pod.UID] = n.queue[1:], now
		// Any other failure is made good by a later plan.
		if err := f.Call(func(ctx context.Context) error { return c.Kube.Nominate(ctx, seat.Pod, seat.Node, now) }); errors.Is(err, kube.ErrForbidden) {
			n.queue, n.denied, c.State.NoNominations = nil, now, true
		}
	}
	n.workers--
}
