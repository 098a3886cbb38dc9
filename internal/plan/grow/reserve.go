package grow

import (
	"slices"

	"github.com/davit-autoscaler/davit/internal/model"
)

// maxReserved bounds the pods of one reservation, whose count a user can set to anything.
const maxReserved = 100_000

// reserve finds or buys the room that a reservation asks for.
func (p *Planner) reserve(r *model.Reservation) model.ReservationResult {
	result := model.ReservationResult{Source: r.Source}
	total := 0
	for _, set := range r.Sets {
		total += max(set.Count, 0)
	}
	if total > maxReserved {
		result.Unplaced = total
		result.Reason = CodeTooManyPods.Because("it asks for %d pods, and davit reserves room for at most %d", total, maxReserved).Fix("ask for fewer")
		return result
	}
	var pods []*model.Pod
	for _, set := range r.Sets {
		pods = append(pods, slices.Repeat([]*model.Pod{set.Pod}, max(set.Count, 0))...)
	}
	before := p.mark()
	left := p.seat(p.batches(pods), anyNode)
	counted := len(p.seats)
	if !r.CheckOnly {
		why := CodeReserved.Because("%s %s asks for room for %s", r.Source.Kind, r.Source.Name, counting(total, "pod"))
		if left = p.buy(left, &order{Terms: Terms{Reason: why}, usable: anyNode}); !r.Atomic || len(left) == 0 {
			counted = len(p.seats)
		}
	}
	for _, s := range p.seats[before.seats:counted] {
		if isReady(s.node) {
			result.Ready++
		} else {
			result.Coming++
		}
	}
	result.Unplaced = total - result.Ready - result.Coming
	switch {
	case len(left) == 0:
		result.Reason = CodeReserved.Because("all %s have room", counting(total, "pod"))
		return result
	case r.CheckOnly:
		result.Reason = CodeNoRoomLeft.Because("%d of %s have no room on the nodes that exist or are coming", result.Unplaced, counting(total, "pod"))
	default:
		result.Reason = p.waitOf(left[0]).Reason
	}
	if r.Atomic {
		p.undo(before)
	}
	return result
}

// raiseFloors grows the groups that are below a scheduled minimum, or below their own if that is enforced. It comes
// before other purchases, so that pods use these nodes. It reports whether it bought any.
func (p *Planner) raiseFloors() bool {
	before := len(p.bought)
	for _, facts := range p.snapshot.Groups {
		floor := facts.Floor
		if p.settings.ScaleUp.EnforceMinSize {
			floor = max(floor, facts.Min)
		}
		if facts.Size >= floor || len(facts.Offerings) == 0 {
			continue
		}
		m := p.shop()
		g := m.groupOf[facts.Name]
		weight := max(g.offers[0].Weight, 1)
		loads := make([]*load, (floor-facts.Size+weight-1)/weight)
		for i := range loads {
			loads[i] = &load{}
		}
		why := CodeBelowMinimum.Because("the group has %d of its minimum of %d", facts.Size, floor)
		for _, s := range m.arrange(g, loads, slices.Clone(m.left)) {
			p.add(s, &why)
		}
	}
	return len(p.bought) > before
}
