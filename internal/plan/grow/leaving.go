package grow

import (
	"slices"
	"strings"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

// departure is how a node goes, as far as the room for its pods is concerned.
type departure int

const (
	stays departure = iota
	// forced cannot be called off, so nodes are bought for its pods.
	forced
	// drained is called off if its pods no longer fit.
	drained
	// retired has nodes bought for its pods, and is called off if they cannot be.
	retired
)

func (p *Planner) departureOf(n *model.Node) departure {
	switch {
	case n.Doom != "":
		return forced
	case n.Phase != model.PhaseLeaving && n.Retiring == nil, n.Group == "":
		return stays
	case p.snapshot.State.Endings[n.Instance] != nil, n.Drain != nil && !n.Drain.Cause.Voluntary():
		return forced
	case n.Retiring != nil:
		return retired
	case n.Drain == nil:
		return forced
	case n.Drain.Cause == model.CauseRepair, n.Drain.Cause == model.CauseUnready:
		// Its pods do not run there anyway, and are served once their successors are pending.
		return stays
	}
	return drained
}

func (p *Planner) departing(how departure) []*fit.Node {
	var nodes []*fit.Node
	for _, n := range p.cluster.Nodes() {
		if !n.Added && !n.Removed() && p.departureOf(n.Model) == how {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// NeedsSeat reports whether a pod that leaves its node needs room elsewhere. A replica that is stopping does not: its
// successor has been made already, and counts by itself.
func NeedsSeat(pod *model.Pod) bool {
	kind, _, _ := strings.Cut(string(pod.Owner), "/")
	return !pod.Terminating() || kind != "" && kind != "ReplicaSet" && kind != "ReplicationController"
}

// Evacuate closes a node and takes its pods off it. That is how the scheduler sees a node whose pods have just been
// evicted: until the Node is deleted it still counts for a spread, as a zone or a node that has none of them.
func Evacuate(cluster *fit.Cluster, n *fit.Node) {
	cluster.Close(n)
	for _, pod := range n.Pods() {
		cluster.Unplace(pod, n)
	}
}

// vacate evacuates nodes, and returns the pods that need room elsewhere. A bare pod never comes back.
func (p *Planner) vacate(nodes ...*fit.Node) []*model.Pod {
	var pods []*model.Pod
	for _, n := range nodes {
		Evacuate(p.cluster, n)
		for _, pod := range n.Model.Pods {
			if p.movable(pod) && pod.Owner != "" && NeedsSeat(pod) {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}

// displaced is the pods of the nodes that go whatever davit does.
func (p *Planner) displaced() []*model.Pod { return p.vacate(p.departing(forced)...) }

// continueDrains seats the pods of the drains that davit chose, and calls off those that would now need a new node.
func (p *Planner) continueDrains() {
	nodes := p.departing(drained)
	for _, n := range p.rehouse(nodes, func(left []*batch) []*batch { return left }) {
		p.plan.Aborts = append(p.plan.Aborts, model.Abort{
			Node: n.node.Name, Reason: CodeNoRoomLeft.Because("%s no longer fits on any other node", n.pod.Ref()),
		})
	}
}

// replaceRetiring finds or buys room for the pods of retiring nodes.
func (p *Planner) replaceRetiring() {
	nodes := p.departing(retired)
	if len(nodes) == 0 {
		return
	}
	why := CodeReplacement.Because("the pods of %s need room before it is retired", nodes[0].Name)
	o := &order{Terms: Terms{Reason: why}, usable: anyNode}
	for _, n := range p.rehouse(nodes, func(left []*batch) []*batch { return p.buy(left, o) }) {
		wait := p.waitOf(&batch{Kind: n.kind, Pods: []*model.Pod{n.pod}})
		reason := CodeNoRoomLeft.Because("%s would have nowhere to go: %s", n.pod.Ref(), wait.Reason.Text)
		reason.Remedy = wait.Reason.Remedy
		p.plan.Aborts = append(p.plan.Aborts, model.Abort{Node: n.node.Name, Reason: reason})
	}
}

// rehouse seats the pods of the nodes, all of a node's or none, and hands those without room to more. It returns a
// stranded pod of each node that has to stay.
func (p *Planner) rehouse(nodes []*fit.Node, more func([]*batch) []*batch) []seat {
	var stranded []seat
	for len(nodes) > 0 {
		before := p.mark()
		left := more(p.seat(p.batches(p.vacate(nodes...)), anyNode))
		if len(left) == 0 {
			for _, n := range nodes {
				p.rehoused[n.Name] = true
			}
			for _, s := range p.seats[before.seats:] {
				p.rehoused[s.pod.Node] = p.rehoused[s.pod.Node] && isReady(s.node)
			}
			break
		}
		p.undo(before)
		// Giving up one node at a time frees room that may save the others.
		pod := left[0].Pods[len(left[0].Pods)-1]
		at := max(0, slices.IndexFunc(nodes, func(n *fit.Node) bool { return slices.Contains(n.Model.Pods, pod) }))
		stranded = append(stranded, seat{pod, left[0].Kind, nodes[at]})
		nodes = slices.Delete(nodes, at, at+1)
	}
	return stranded
}
