package pack

import (
	"cmp"
	"slices"
)

const (
	// maxRows is the most items for which the relaxation pays.
	maxRows = 200
	// quickNodes bounds one search for a load.
	quickNodes = 1500
	// minGain is how much more than its cost a load must be worth to be of interest while planning.
	minGain = 1.002
	// endgame is the number of bins to go from which the greedy method is tried as well.
	endgame = 8
)

// pattern is a load and the shape that it was made for.
type pattern struct {
	shape *shape
	load  []Share
}

// relaxation is what is left of a part, with fractions of bins allowed. It is solved by column generation: the duals
// of the loads known so far put a value on each item, and a load that is worth more than its bin joins them.
type relaxation struct {
	*solver
	st   *state
	lp   *simplex
	rows []int
	// rowOf is by item, and patterns by column.
	rowOf    map[int]int
	patterns []pattern
}

// relax sets up the relaxation of a state, with what is still of use of earlier patterns.
func (s *solver) relax(st *state, known []pattern) *relaxation {
	r := &relaxation{solver: s, st: st, rowOf: map[int]int{}}
	var demand []int
	var single []column
	for _, i := range s.items {
		var best column
		var bestShape *shape
		for _, sh := range s.shapes {
			if st.Left[i] == 0 || !sh.menus[s.Items[i].Menu] {
				continue
			}
			s.fill.reset(sh.capacity)
			bin, copies := s.binOf(st, sh), s.fill.room(i, st.Left[i])
			if bin >= 0 && copies > 0 && (bestShape == nil || s.price(bin)*float64(best.shares[0].Count) < best.cost*float64(copies)) {
				best, bestShape = column{[]Share{{len(r.rows), copies}}, s.price(bin)}, sh
			}
		}
		if bestShape != nil {
			r.rowOf[i] = len(r.rows)
			r.rows, demand, single = append(r.rows, i), append(demand, st.Left[i]), append(single, best)
			r.patterns = append(r.patterns, pattern{bestShape, []Share{{i, best.shares[0].Count}}})
		}
	}
	s.steps -= 20 * len(r.rows) * len(s.shapes)
	r.lp = newSimplex(demand, single)
	for _, p := range known {
		if load := st.clip(p.load); len(load) > 1 {
			r.add(pattern{p.shape, load})
		}
	}
	return r
}

// clip is the part of a load that is still to be packed.
func (st *state) clip(load []Share) []Share {
	clipped := make([]Share, 0, len(load))
	for _, share := range load {
		if count := min(share.Count, st.Left[share.Item]); count > 0 {
			clipped = append(clipped, Share{share.Item, count})
		}
	}
	return clipped
}

func (r *relaxation) add(p pattern) {
	bin := r.binOf(r.st, p.shape)
	if bin < 0 {
		return
	}
	shares := make([]Share, len(p.load))
	for k, share := range p.load {
		shares[k] = Share{r.rowOf[share.Item], share.Count}
	}
	r.patterns, r.lp.columns = append(r.patterns, p), append(r.lp.columns, column{shares, r.price(bin)})
}

// candidates is the items that have value and may go in the shape.
func (r *relaxation) candidates(sh *shape) []int {
	var candidates []int
	for _, i := range r.rows {
		if r.value[i] > 0 && sh.menus[r.Items[i].Menu] && Holds(sh.capacity, r.Items[i].Size) {
			candidates = append(candidates, i)
		}
	}
	return candidates
}

// generate solves the programme and adds, for each shape, a load that is worth gain times its cost or more. It
// reports whether there was one, and a yield, as worth over cost, that no load exceeds.
func (r *relaxation) generate(gain float64, nodes int) (found bool, ceiling float64) {
	r.steps = r.lp.run(r.steps)
	for row, i := range r.rows {
		r.value[i] = max(r.lp.duals[row], 0)
	}
	ceiling = gain
	for _, sh := range r.shapes {
		bin := r.binOf(r.st, sh)
		if bin < 0 {
			continue
		}
		price := r.price(bin)
		r.fill.reset(sh.capacity)
		var load []Share
		worth := r.stuff(r.st, r.candidates(sh))
		if worth > gain*price {
			load = r.fill.load()
		}
		if load == nil || nodes == proofNodes {
			better, most := r.bestFill(r.st, sh, r.candidates(sh), max(worth, gain*price), nodes)
			if ceiling = max(ceiling, most/price); better != nil {
				load = better
			}
		}
		if load != nil {
			r.add(pattern{sh, load})
			found = true
		}
	}
	return r.vary(gain) || found, ceiling
}

// vary tries small changes to the loads of the present solution. Each of those is worth just its cost, so that any
// change for the better gives a load of interest. It reports whether there was one.
func (r *relaxation) vary(gain float64) bool {
	dearestFirst := slices.DeleteFunc(slices.Clone(r.rows), func(i int) bool { return r.value[i] <= 0 })
	slices.SortStableFunc(dearestFirst, func(a, b int) int { return cmp.Compare(r.value[b], r.value[a]) })
	found := false
	for _, j := range r.lp.basis {
		if j < 0 {
			continue
		}
		p, bestWorth := r.patterns[j], gain*r.lp.columns[j].cost
		var best []Share
		for first := range p.load {
			for _, second := range []int{-1, first, (first + 1) % len(p.load)} {
				if worth := r.refill(p, first, second, dearestFirst); worth > bestWorth {
					best, bestWorth = r.fill.load(), worth
				}
			}
		}
		if best != nil {
			r.add(pattern{p.shape, best})
			found = true
		}
	}
	return found
}

// refill puts a pattern in the filler without one unit each of two of its shares, adds the dearest other items that
// fit, and returns the worth of it all.
func (r *relaxation) refill(p pattern, first, second int, dearestFirst []int) float64 {
	worth := 0.0
	r.fill.reset(p.shape.capacity)
	for at, share := range p.load {
		for _, dropped := range [2]int{first, second} {
			if at == dropped {
				share.Count--
			}
		}
		if share.Count > 0 {
			r.fill.push(share.Item, share.Count)
			worth += r.value[share.Item] * float64(share.Count)
		}
	}
	r.steps -= 2*len(dearestFirst) + 6*len(p.load)
	for _, i := range dearestFirst {
		if i == p.load[first].Item || !p.shape.menus[r.Items[i].Menu] {
			continue
		}
		if count := r.fill.room(i, r.st.Left[i]-r.fill.inside[i]); count > 0 {
			r.fill.push(i, count)
			worth += r.value[i] * float64(count)
		}
	}
	return worth
}

// improve generates loads for a number of rounds, or until the steps fall to the reserve.
func (r *relaxation) improve(rounds, reserve int) {
	for found := true; found && rounds > 0 && r.steps > reserve; rounds-- {
		found, _ = r.generate(minGain, quickNodes)
	}
	r.steps = r.lp.run(r.steps)
}

// round buys the whole bins of the solution or, if it has none, the one that is nearest to whole. It returns how many
// bins the solution had, and whether it bought any.
func (r *relaxation) round() (bins float64, bought bool) {
	var used []int
	for row, j := range r.lp.basis {
		if j >= 0 && r.lp.amounts[row] > tolerance {
			used, bins = append(used, row), bins+r.lp.amounts[row]
		}
	}
	slices.SortStableFunc(used, func(a, b int) int { return cmp.Compare(r.lp.amounts[b], r.lp.amounts[a]) })
	for _, row := range used {
		times := int(r.lp.amounts[row] + 1e-6)
		if !bought {
			times = max(times, 1)
		}
		if r.buy(r.st, r.patterns[r.lp.basis[row]].load, times) > 0 {
			bought = true
		}
	}
	return bins, bought
}

// useful is the patterns that are worth nearly their cost.
func (r *relaxation) useful() []pattern {
	var useful []pattern
	for j, c := range r.lp.columns {
		if r.lp.worth(c.shares) > 0.95*c.cost {
			useful = append(useful, r.patterns[j])
		}
	}
	return useful
}

// unbeatable reports whether a solution is as cheap as the relaxation would be even without the caps. That is quick to
// find out where many services differ only in their anti-affinity, and it saves the dive.
func (s *solver) unbeatable(start, best *state) bool {
	plain := &Problem{Bins: s.Bins, Menus: s.Menus, Limits: start.limits}
	pt, known := &part{shapes: s.shapes}, map[string]int{}
	for _, i := range s.items {
		item := Item{Size: s.Items[i].Size, Menu: s.Items[i].Menu}
		key := string(item.AppendKey(nil))
		if _, ok := known[key]; !ok {
			known[key], pt.items, plain.Items = len(plain.Items), append(pt.items, len(plain.Items)), append(plain.Items, item)
		}
		plain.Items[known[key]].Count += start.Left[i]
	}
	if best.Unpacked() > 0 || 4*len(pt.items) > len(s.items) {
		return false
	}
	relaxed := &solver{Problem: plain, part: pt, fill: newFiller(plain.Items), value: make([]float64, len(pt.items)), steps: s.steps / 8}
	r := relaxed.relax(newState(plain), nil)
	r.improve(200, 0)
	return r.steps > 0 && r.matches(start, best, s.firstBin)
}

// matches reports whether the relaxation of what is left at start is no cheaper than a whole solution.
func (r *relaxation) matches(start, best *state, firstBin int) bool {
	return float64(start.Cost)+r.lp.cost() > float64(best.Cost)+float64(trifle*(len(best.Bins)-firstBin))-0.5
}

// dive turns the relaxation into whole bins: it buys what the relaxation is surest of, and solves what is left anew.
// It returns the better of its result and best.
func (s *solver) dive(start, best *state) *state {
	st := start.clone()
	var known []pattern
	for rounds, reserve := 200, s.steps/2; ; rounds, reserve = 4, 0 {
		r := s.relax(st, known)
		if len(r.rows) == 0 {
			break
		}
		r.improve(rounds, reserve)
		if s.steps <= 0 {
			break
		}
		if s.steps > reserve && known == nil && best.Unpacked() == 0 && r.matches(st, best, s.firstBin) {
			return best
		}
		known = r.useful()
		bins, bought := r.round()
		if !bought {
			break
		}
		if bins < endgame {
			if done := s.finish(st); done.beats(&best.Solution) {
				best = done
			}
		}
	}
	if done := s.finish(st); done.beats(&best.Solution) {
		best = done
	}
	return best
}
