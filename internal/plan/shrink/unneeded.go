package shrink

import (
	"cmp"
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
)

// findUnneeded takes candidates out of the cluster one after another, each for good if its pods find room.
func (p *pass) findUnneeded() {
	candidates := p.candidates()
	if len(candidates) == 0 {
		return
	}
	p.furnish(candidates)
	// A suspension lasts, so a busy node that would call for one waits for those that would not.
	balanced := func(n *node) bool {
		g := n.group
		free := !g.keepsBalance() && (!g.Rebalancing || n.empty() || !n.UnneededSince.IsZero())
		return free || g.zones.MayRemove(n.Zone)
	}
	rest := inBalancedOrder(candidates, balanced, p.release)
	rest = inBalancedOrder(rest, func(n *node) bool { return !n.group.keepsBalance() || balanced(n) }, p.release)
	rest = slices.DeleteFunc(rest, func(n *node) bool {
		if n.Phase == model.PhaseUnready {
			p.condemn(n)
		}
		return n.Phase == model.PhaseUnready
	})
	p.reportBalance(rest)
}

// candidates lists the nodes that nothing of their own keeps, in the order in which to try them.
func (p *pass) candidates() []*node {
	var candidates []*node
	for _, n := range p.managed {
		if n.fate != kept || (n.Phase != model.PhaseReady && n.Phase != model.PhaseUnready) {
			continue
		}
		if len(n.blocks)+len(n.needs) == 0 {
			n.noteArrivals()
		}
		if len(n.blocks)+len(n.needs) == 0 {
			candidates = append(candidates, n)
		} else {
			n.needs = append(n.needs, p.belowMinimum(n)...)
		}
	}
	// Levels interleave the zones, so that the nodes that stay are spread over them.
	slices.SortStableFunc(candidates, goesBefore)
	type place struct {
		group *group
		zone  model.Zone
	}
	gone := map[place]int{}
	for _, n := range candidates {
		n.level = n.group.zones[n.Zone] - gone[place{n.group, n.Zone}]
		gone[place{n.group, n.Zone}]++
	}
	slices.SortStableFunc(candidates, goesBefore)
	return candidates
}

// goesBefore puts dead and empty nodes first. Then come those that were unneeded already, so that each pass finds the
// same set again, and then the dearest.
func goesBefore(a, b *node) int {
	return cmp.Or(
		trueFirst(a.Phase == model.PhaseUnready, b.Phase == model.PhaseUnready),
		trueFirst(a.empty(), b.empty()),
		trueFirst(!a.arriving, !b.arriving),
		trueFirst(a.Surplus && a.empty(), b.Surplus && b.empty()),
		trueFirst(!a.UnneededSince.IsZero(), !b.UnneededSince.IsZero()),
		a.UnneededSince.Compare(b.UnneededSince),
		trueFirst(a.due != "", b.due != ""),
		cmp.Compare(b.Price, a.Price),
		cmp.Compare(b.balancedLevel(), a.balancedLevel()),
		cmp.Compare(a.use.ratio, b.use.ratio),
		cmp.Compare(b.level, a.level),
	)
}

func (n *node) balancedLevel() int {
	if n.group.keepsBalance() {
		return n.level
	}
	return 0
}

// noteArrivals keeps a node on which scale-up has seated pods. One that is unneeded already keeps its timer if they
// have room elsewhere too, but is not drained under them.
func (n *node) noteArrivals() {
	pod := n.arrival()
	if n.arriving = pod != nil; !n.arriving {
		return
	}
	if reason := PodsArriving.Because("pod %s is about to land on it", pod.Ref()); n.UnneededSince.IsZero() {
		n.needs = append(n.needs, reason)
	} else {
		n.hold(reason)
	}
}

// arrival is a real pod that the plan has seated on the node and that is not there yet; nil if there is none.
func (n *node) arrival() *model.Pod {
	for _, pod := range n.seat.Pods() {
		if pod.Role == model.RoleWorkload && pod.Node != n.Name {
			return pod
		}
	}
	return nil
}

// furnish makes the room. Nodes that stay are filled fullest first, and candidates in the reverse of their order. A
// node that is due to be retired takes no pods, which would only have to move again.
func (p *pass) furnish(candidates []*node) {
	excluded := make([]bool, len(p.cluster.Nodes()))
	used := make([]float64, len(excluded))
	for _, n := range p.managed {
		excluded[n.seat.Index], used[n.seat.Index] = n.leavesSoon(), n.use.ratio
	}
	var staying, spare []*fit.Node
	for _, n := range slices.Backward(candidates) {
		if !excluded[n.seat.Index] {
			spare, excluded[n.seat.Index] = append(spare, n.seat), true
		}
	}
	for _, n := range p.cluster.Nodes() {
		if !excluded[n.Index] && !n.Added && n.Open() && n.Model.Phase == model.PhaseReady && !n.Model.HasTaint(model.TaintToBeDeleted) {
			staying = append(staying, n)
		}
	}
	slices.SortStableFunc(staying, func(a, b *fit.Node) int { return cmp.Compare(used[b.Index], used[a.Index]) })
	p.room = newRoom(p.cluster, staying, spare)
}

// openRoom is the room, made now if there was no candidate to make it for.
func (p *pass) openRoom() *room {
	if p.room == nil {
		p.furnish(nil)
	}
	return p.room
}

func (n *node) leavesSoon() bool { return n.due != "" && len(n.blocks) == 0 }

// release makes a candidate unneeded if it can be, and reports whether its group loses a node.
func (p *pass) release(n *node) bool {
	needs := p.belowMinimum(n)
	if n.Phase == model.PhaseUnready && (len(needs) > 0 || (!n.empty() && n.use.exceeded())) {
		p.condemn(n)
		return false
	}
	if len(needs) == 0 {
		if need := p.vacate(n, nil); need != nil {
			needs = append(needs, *need)
		}
	}
	switch {
	case len(needs) == 0:
		p.account(n, -1)
		n.fate, p.unneeded = unneeded, append(p.unneeded, n)
		return true
	case n.Phase == model.PhaseUnready:
		p.condemn(n)
	default:
		n.needs = append(n.needs, needs...)
		if !n.leavesSoon() {
			p.room.keep(n.seat)
		}
	}
	return false
}

// condemn marks a dead node for replacement. Pods on it that still serve must have room elsewhere.
func (p *pass) condemn(n *node) {
	if need := p.vacate(n, func(pod *model.Pod) bool { return !pod.Ready }); need != nil {
		n.needs = append(n.needs, *need)
		return
	}
	n.fate, n.replace, p.unneeded = unneeded, true, append(p.unneeded, n)
}

// movesOf lists the pods that need another node if this one goes, without those that skip picks.
func (p *pass) movesOf(n *node, skip func(*model.Pod) bool) []move {
	pods := n.seat.Pods()
	moves := make([]move, 0, len(pods))
	for _, pod := range pods {
		own := pod.Node == n.Name
		switch {
		case pod.Role != model.RoleVirtual && !Movable(pod, p.settings, p.At):
		case own && (pod.Eviction == model.EvictOnCompletion || !grow.NeedsSeat(pod)):
		case skip == nil || !skip(pod):
			moves = append(moves, move{pod: pod, kind: p.cluster.KindOf(pod), from: n.seat})
		}
	}
	hardestFirst(moves)
	return moves
}

var isDestination = Destination.Because("it is to take pods from nodes that go")

// vacate removes the node and seats its pods, or changes nothing and says why it cannot.
func (p *pass) vacate(n *node, skip func(*model.Pod) bool) *model.Reason {
	if p.room.stays(n.seat) {
		return &isDestination
	}
	moves := p.movesOf(n, skip)
	if len(moves) > 0 && p.room.probes > maxProbes {
		return new(NotExamined.Because("this pass ran out of steps before it could look for room for the node's pods"))
	}
	// What is learned before the mark is kept, so a kind that fits nowhere is looked for once and not for each node.
	if i := slices.IndexFunc(moves, func(m move) bool { return settles(m.kind) && p.room.find(m.kind, nil) == nil }); i >= 0 {
		moves = moves[i : i+1]
	}
	mark := p.room.mark()
	p.room.remove(n.seat)
	for i := range moves {
		if !p.room.seat(&moves[i], false) {
			reason := p.noPlace(moves[i])
			p.room.undo(mark)
			return &reason
		}
	}
	return nil
}

func (p *pass) noPlace(m move) model.Reason {
	subject := "pod " + m.pod.Ref()
	if m.pod.Role == model.RoleVirtual {
		subject = "the room reserved by " + m.pod.Name
	}
	roomy := p.room.roomy(m.kind)
	if roomy == nil {
		return NoPlace.Because("%s needs %s, which no ready node that stays has free", subject, m.pod.Class.Requests)
	}
	if m.kind.Soft && p.room.find(m.kind, nil) != nil {
		return FoldsSpread.Because("moving %s would leave its service on one node or in one zone, against its soft spread", subject)
	}
	reason := NoPlace.Because("%s fits on no ready node that stays", subject)
	if why := p.cluster.Why(m.kind, roomy); len(why) > 0 {
		reason.Text += "; on " + string(roomy.Name) + ", " + why[0].Text
	}
	return reason
}

// reportBalance explains the candidates that zone balance keeps. To learn what that costs, it lets them go and undoes it.
func (p *pass) reportBalance(held []*node) {
	mark := p.room.mark()
	var freed []*node
	for _, n := range held {
		n.needs = append(n.needs, p.belowMinimum(n)...)
		if len(n.needs) > 0 {
			continue
		}
		if need := p.vacate(n, nil); need != nil {
			n.needs = append(n.needs, *need)
			continue
		}
		p.account(n, -1)
		freed = append(freed, n)
	}
	p.room.undo(mark)
	counts, costs := map[*group]int{}, map[*group]model.Price{}
	for _, n := range freed {
		p.account(n, +1)
		counts[n.group]++
		costs[n.group] += n.Price
	}
	for _, n := range held {
		n.needs = slices.Insert(n.needs, 0, n.group.balanceReason(n.Zone, n.group.zones))
		if g := n.group; counts[g] > 0 {
			p.plan.Findings = append(p.plan.Findings, model.Finding{
				Severity: model.Info, Subject: string(g.Name),
				Reason: BalanceCost.Because("keeping the zones of %s even holds %s that could go, at %s", g.Name, counted(counts[g], "node"), costs[g]).
					Fix("%s", g.balanceRemedy()),
			})
			delete(counts, g)
		}
	}
}
