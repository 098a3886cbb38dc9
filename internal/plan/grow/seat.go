package grow

import (
	"cmp"
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

func anyNode(*fit.Node) bool   { return true }
func noNode(*fit.Node) bool    { return false }
func isAdded(n *fit.Node) bool { return n.Added }
func isReady(n *fit.Node) bool { return !n.Added && n.Model.Phase == model.PhaseReady }

// seat puts pods on the usable nodes that exist, are coming or are planned, and returns those that find no room.
// Earlier decisions come first. A tight packing cannot be found again by first fit, and would be bought twice.
func (p *Planner) seat(batches []*batch, usable func(*fit.Node) bool) []*batch {
	if len(batches) == 0 {
		return nil
	}
	nodes := p.roomy(batches, usable)
	booked := slices.DeleteFunc(slices.Clone(nodes), func(n *fit.Node) bool { return len(n.Model.Booked) == 0 })
	for more := true; more; {
		more = p.keepNominations(batches, usable) || len(booked) > 0 && (p.honourBookings(batches, booked) || p.spreadOnReady(batches, nodes))
	}
	rooms := newRooms(nodes)
	// One pod's seat can allow another's: by affinity, or by raising the emptiest domain of a spread.
	for again := batches; len(again) > 0; {
		seated := len(p.seats)
		for _, b := range again {
			for n := range rooms.holding(b.Kind.Requests) {
				if p.fill(b, n, len(b.Pods)); len(b.Pods) == 0 {
					break
				}
			}
		}
		if len(p.seats) == seated {
			break
		}
		again = slices.DeleteFunc(unserved(again), func(b *batch) bool { return !waitsOnOthers(b.Kind) })
	}
	return unserved(batches)
}

// spreadOnReady seats spread pods on ready nodes, which have no bookings but may be what the bookings in other zones
// wait for. It reports whether it seated any.
func (p *Planner) spreadOnReady(batches []*batch, nodes []*fit.Node) bool {
	seated := len(p.seats)
	for _, b := range batches {
		for _, n := range nodes {
			if !b.Kind.ZoneSpread || !hasPods(b) || !isReady(n) {
				break
			}
			p.fill(b, n, len(b.Pods))
		}
	}
	return len(p.seats) > seated
}

// waitsOnOthers reports whether a node that refuses the kind may take it once other pods are placed.
func waitsOnOthers(k *fit.Kind) bool {
	return slices.ContainsFunc(k.Rules, func(r fit.Rule) bool { return r.Type != fit.AntiAffinity })
}

// fill seats up to most pods of a batch on a node, and returns how many.
func (p *Planner) fill(b *batch, n *fit.Node, most int) int {
	if most = min(most, len(b.Pods)); most == 0 || !p.mayUse(b.Kind, n) {
		return 0
	}
	count := p.cluster.HowMany(b.Kind, n, most)
	for _, pod := range b.Pods[:count] {
		p.place(pod, b.Kind, n)
	}
	b.Pods = b.Pods[count:]
	return count
}

// mayUse is false for a planned node whose zone AWS may choose otherwise, if the zone matters to the kind.
func (p *Planner) mayUse(k *fit.Kind, n *fit.Node) bool {
	if !n.Added {
		return true
	}
	b := p.purchaseOf[n]
	return b != nil && !b.offer.Fruitless[k.Class.Key] && (!b.unsure || !p.pins(k, b.offer))
}

func (p *Planner) place(pod *model.Pod, k *fit.Kind, n *fit.Node) {
	p.cluster.Place(pod, n)
	p.seats = append(p.seats, seat{pod, k, n})
}

// keepNominations seats pods on the nodes that davit nominated them to, and reports whether it seated any.
func (p *Planner) keepNominations(batches []*batch, usable func(*fit.Node) bool) bool {
	seated := len(p.seats)
	for _, b := range batches {
		b.Pods = slices.DeleteFunc(b.Pods, func(pod *model.Pod) bool {
			if pod.NominatedByDavit.IsZero() || pod.Node != "" {
				return false
			}
			n := p.cluster.Node(pod.Nominated)
			if n == nil || !usable(n) || !p.cluster.Fits(b.Kind, n) {
				return false
			}
			p.place(pod, b.Kind, n)
			return true
		})
	}
	return len(p.seats) > seated
}

// honourBookings seats pods on the nodes that were launched for their class, and reports whether it seated any.
func (p *Planner) honourBookings(batches []*batch, nodes []*fit.Node) bool {
	byClass := map[model.ClassKey][]*batch{}
	for _, watched := range []bool{true, false} {
		for _, b := range batches {
			if len(b.Pods) > 0 && b.Kind.Watched == watched {
				byClass[b.Kind.Class.Key] = append(byClass[b.Kind.Class.Key], b)
			}
		}
	}
	for _, step := range []func(*batch, *fit.Node, int) int{p.fillZoneRuled, p.insist(batches), p.fill} {
		seated := len(p.seats)
		for _, n := range nodes {
			for _, booking := range n.Model.Booked {
				if candidates := byClass[booking.Class]; slices.ContainsFunc(candidates, hasPods) {
					open := booking.Count - countOf(booking.Class, n)
					for _, b := range candidates {
						open -= step(b, n, max(open, 0))
					}
				}
			}
		}
		if len(p.seats) > seated {
			return true
		}
	}
	return false
}

// fillZoneRuled is fill for the pods that have rules about zones. They go before others, which could use up their skew.
func (p *Planner) fillZoneRuled(b *batch, n *fit.Node, most int) int {
	if !slices.ContainsFunc(b.Kind.Rules, func(r fit.Rule) bool { return !onHost(r) }) {
		return 0
	}
	return p.fill(b, n, most)
}

// insist is a fill that overlooks spread, if some pods are spread by the count of others. Such pods fit only in the
// order in which they were planned, which is not kept. Their booking stands until the node is ready.
func (p *Planner) insist(batches []*batch) func(*batch, *fit.Node, int) int {
	tangled := slices.ContainsFunc(batches, func(b *batch) bool {
		return slices.ContainsFunc(b.Kind.Rules, func(r fit.Rule) bool { return r.Type == fit.Spread && !r.Self && !onHost(r) })
	})
	return func(b *batch, n *fit.Node, most int) int {
		count := 0
		for ; tangled && b.Kind.ZoneSpread && !isReady(n) && count < most && hasPods(b); count++ {
			if slices.ContainsFunc(p.cluster.Why(b.Kind, n), func(r model.Reason) bool { return r.Code != fit.CodeSpread }) {
				break
			}
			p.place(b.Pods[0], b.Kind, n)
			b.Pods = b.Pods[1:]
		}
		return count
	}
}

func hasPods(b *batch) bool { return len(b.Pods) > 0 }

func countOf(class model.ClassKey, n *fit.Node) int {
	count := 0
	for _, pod := range n.Pods() {
		if pod.Class.Key == class {
			count++
		}
	}
	return count
}

// roomy lists the usable nodes that may have room for one of the kinds: the soonest usable first, and of those the
// fullest. For a spread the zones take turns, so that one sweep seats many pods.
func (p *Planner) roomy(batches []*batch, usable func(*fit.Node) bool) []*fit.Node {
	least, spread := slices.Clone(batches[0].Kind.Requests), false
	for _, b := range batches {
		spread = spread || b.Kind.ZoneSpread
		for d, amount := range b.Kind.Requests {
			least[d] = min(least[d], amount)
		}
	}
	type ranked struct {
		node        *fit.Node
		stage, turn int
		free        int64
	}
	var ranks []ranked
	for _, n := range p.cluster.Nodes() {
		if n.Open() && pack.Holds(n.Free(), least) && usable(n) {
			ranks = append(ranks, ranked{node: n, stage: stageOf(n), free: bulk(n.Free())})
		}
	}
	inOrder := func(a, b ranked) int {
		return cmp.Or(a.stage-b.stage, a.turn-b.turn, cmp.Compare(a.free, b.free), a.node.Index-b.node.Index)
	}
	slices.SortFunc(ranks, inOrder)
	if spread {
		turns := model.ZoneCounts{}
		for i, r := range ranks {
			if i > 0 && r.stage != ranks[i-1].stage {
				clear(turns)
			}
			ranks[i].turn = turns[r.node.Model.Zone]
			turns[r.node.Model.Zone]++
		}
		slices.SortFunc(ranks, inOrder)
	}
	nodes := make([]*fit.Node, len(ranks))
	for i, r := range ranks {
		nodes[i] = r.node
	}
	return nodes
}

// stageOf ranks nodes for seating. The scheduler avoids a node that is marked as unneeded, and so does the plan.
func stageOf(n *fit.Node) int {
	switch {
	case n.Added:
		return 4
	case n.Model.Phase == model.PhaseComing:
		return 3
	case n.Model.Phase != model.PhaseReady:
		return 2
	case !n.Model.UnneededSince.IsZero():
		return 1
	}
	return 0
}
