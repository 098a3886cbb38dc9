package shrink

import (
	"cmp"
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
)

// furnish makes the room. Nodes that stay are filled fullest first, and candidates in the reverse of their order. A
// node that is due to be retired takes no pods, which would only have to move again.
func (p *pass) furnish(candidates []*node) {
	excluded := make([]bool, len(p.cluster.Nodes()))
	used := make([]float64, len(excluded))
	for _, n := range p.managed {
		excluded[n.seat.Index], used[n.seat.Index] = n.leavesSoon(), n.use.ratio
	}
	var staying, spare []*fit.Node
	for _, n := range slices.Backward(pastMinimumLast(candidates)) {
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

// pastMinimumLast moves to the end the candidates that their group's minimum keeps if all before them go.
func pastMinimumLast(candidates []*node) []*node {
	var free, bound []*node
	gone := map[*group]int{}
	for _, n := range candidates {
		if gone[n.group] += n.Weight; n.group.size-gone[n.group] < n.group.Min {
			bound = append(bound, n)
		} else {
			free = append(free, n)
		}
	}
	return append(free, bound...)
}

// openRoom is the room, made now if there was no candidate to make it for.
func (p *pass) openRoom() *room {
	if p.room == nil {
		p.furnish(nil)
	}
	return p.room
}

func (n *node) leavesSoon() bool { return n.due != "" && len(n.blocks) == 0 }

// movesOf lists the pods that need another node if this one goes.
func (p *pass) movesOf(n *node) []move {
	pods := n.seat.Pods()
	moves := make([]move, 0, len(pods))
	for _, pod := range pods {
		own := pod.Node == n.Name
		switch {
		case pod.Role != model.RoleVirtual && !Movable(pod, p.settings, p.At):
		case own && (pod.Eviction == model.EvictOnCompletion || !grow.NeedsSeat(pod)):
		default:
			moves = append(moves, move{pod: pod, kind: p.cluster.KindOf(pod), from: n.seat})
		}
	}
	hardestFirst(moves)
	return moves
}

var isDestination = Destination.Because("it is to take pods from nodes that go")

// vacate removes the node and seats its pods, or changes nothing and says why it cannot.
func (p *pass) vacate(n *node) *model.Reason {
	if p.room.stays(n.seat) {
		return &isDestination
	}
	moves := n.moves
	if len(moves) > 0 && p.room.probes > maxProbes {
		return new(NotExamined.Because("this pass ran out of steps before it could look for room for the node's pods"))
	}
	if i := p.stranded(n, moves); i >= 0 {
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
