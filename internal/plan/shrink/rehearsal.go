package shrink

import (
	"cmp"
	"math"
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

// EvictionOrder sorts the pods of a drain. The largest go first, so that small ones do not take the room they need.
func EvictionOrder(a, b *model.Pod) int {
	x, y := &a.Class.Requests, &b.Class.Requests
	return cmp.Or(cmp.Compare(y.MilliCPU, x.MilliCPU), cmp.Compare(y.Memory, x.Memory), cmp.Compare(a.Name, b.Name))
}

// rehearse lists the seated pods that would find no room if the scheduler placed them all. It knows no plan and gives
// each pod the emptiest node, so a packing that is too tight for it would leave evicted pods pending.
func (p *pass) rehearse(moves []move) (stranded []move) {
	moves = slices.DeleteFunc(slices.Clone(moves), func(m move) bool { return m.pod.Role == model.RoleVirtual })
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Or(a.from.Index-b.from.Index, EvictionOrder(a.pod, b.pod)) })
	defer p.cluster.Undo(p.cluster.Mark())
	for _, m := range moves {
		p.cluster.Unplace(m.pod, m.to)
	}
	for _, m := range moves {
		if to := p.emptiest(m.kind); to != nil {
			p.cluster.Place(m.pod, to)
		} else {
			stranded = append(stranded, m)
		}
	}
	return stranded
}

// emptiest is the ready or planned node that the default scheduler's scores for resources pick; nil if none fits.
func (p *pass) emptiest(k *fit.Kind) (best *fit.Node) {
	top := math.Inf(-1)
	for _, n := range p.cluster.Nodes() {
		if (!n.Added && n.Model.Phase != model.PhaseReady) || !p.cluster.Fits(k, n) {
			continue
		}
		has := &n.Model.Allocatable
		cpu := float64(n.Free()[fit.CPU]-k.Requests[fit.CPU]) / float64(max(has.MilliCPU, 1))
		memory := float64(n.Free()[fit.Memory]-k.Requests[fit.Memory]) / float64(max(has.Memory, 1))
		// The mean share left, less half the difference between the shares, is the smaller share.
		if score := min(cpu, memory); score > top {
			best, top = n, score
		}
	}
	return best
}
