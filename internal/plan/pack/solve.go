package pack

import "slices"

// searchSteps bounds the work of one solution beyond the greedy one. A step is a few nanoseconds.
const searchSteps = 60_000_000

// Solve packs as many units as the limits allow, at the least cost that it can find.
//
// When a limit leaves units out, the cheapest bins may have used it badly: small nodes under a cap on nodes, or a
// scarce group spent on pods that had other choices. So the problem is solved again with a surcharge on that limit.
func Solve(p *Problem) *Solution {
	// More units mean more money, which is worth a longer search.
	steps := searchSteps * min(1+newState(p).Unpacked()/2500, 3)
	best := solve(p, steps)
	for _, weight := range []float64{0.25, 16} {
		if best.Unpacked() == 0 {
			break
		}
		dearer := surcharged(p, best, weight)
		if dearer == nil {
			break
		}
		next := solve(dearer, steps)
		next.Cost = 0
		for _, packed := range next.Bins {
			next.Cost += p.Bins[packed.Bin].Cost
		}
		if next.beats(best) {
			best = next
		}
	}
	return best
}

// surcharged raises each bin's cost by its use of the limits that the solution ran into; nil if there are none.
func surcharged(p *Problem, s *Solution, weight float64) *Problem {
	left := slices.Clone(p.Limits)
	for _, packed := range s.Bins {
		Spend(p.Bins[packed.Bin].Uses, left, 1)
	}
	largestUse := make([]int64, len(left))
	var dearest int64
	for _, bin := range p.Bins {
		dearest = max(dearest, bin.Cost)
		for _, use := range bin.Uses {
			if !use.Passing && use.Amount > left[use.Limit] && left[use.Limit] < p.Limits[use.Limit] {
				largestUse[use.Limit] = max(largestUse[use.Limit], use.Amount)
			}
		}
	}
	if !slices.ContainsFunc(largestUse, func(amount int64) bool { return amount > 0 }) {
		return nil
	}
	dearer := *p
	dearer.Bins = slices.Clone(p.Bins)
	for b, bin := range dearer.Bins {
		for _, use := range bin.Uses {
			if largest := largestUse[use.Limit]; largest > 0 {
				dearer.Bins[b].Cost += int64(weight * float64(dearest) * float64(use.Amount) / float64(largest))
			}
		}
	}
	return &dearer
}

func solve(p *Problem, steps int) *Solution {
	st := newState(p)
	fill := newFiller(p.Items)
	value := make([]float64, len(p.Items))
	for _, pt := range partsOf(p) {
		s := &solver{Problem: p, part: pt, fill: fill, value: value, steps: steps / len(p.Items) * len(pt.items)}
		st = s.solve(st)
	}
	if len(p.Items) > maxRows {
		if c := coarsen(p); c != nil {
			if other := c.refine(p, solve(&c.Problem, steps)); other.beats(&st.Solution) {
				return other
			}
		}
	}
	return &st.Solution
}

// solver packs one part.
type solver struct {
	*Problem
	*part
	fill *filler
	// value is what a unit of each item is taken to be worth, in cost.
	value []float64
	// steps is what is left of the search's bound.
	steps int
	// firstBin is where the part's bins begin in a state.
	firstBin int
	// scratch is reused by the innermost loops.
	scratch struct {
		window  []int
		inverse []float64
		size    []int64
	}
}

func (s *solver) solve(start *state) *state {
	s.firstBin = len(start.Bins)
	units := 0
	for _, i := range s.items {
		units += start.Left[i]
	}
	best := s.finish(start)
	switch {
	case units > 1 && units <= exactUnits:
		if other := s.finish(s.exact(start)); other.beats(&best.Solution) {
			return other
		}
	case units > 1 && len(s.items) <= maxRows && s.steps > 0 && !s.unbeatable(start, best):
		return s.dive(start, best)
	}
	return best
}

// finish completes a copy of the state greedily.
func (s *solver) finish(st *state) *state {
	st = st.clone()
	s.greedy(st)
	if s.merge(st) {
		s.greedy(st) // a limit may have come free
	}
	return st
}

// state is a solution in the making.
type state struct {
	Solution
	limits []int64
}

func newState(p *Problem) *state {
	st := &state{limits: slices.Clone(p.Limits)}
	for i := range p.Items {
		st.Left = append(st.Left, p.Items[i].Count)
	}
	return st
}

func (st *state) clone() *state {
	return &state{Solution{slices.Clone(st.Bins), slices.Clone(st.Left), st.Cost}, slices.Clone(st.limits)}
}

// binOf is the cheapest bin of a shape that the limits still allow; -1 if there is none.
func (s *solver) binOf(st *state, sh *shape) int {
	for _, b := range sh.bins {
		if Affordable(s.Bins[b].Uses, st.limits) > 0 {
			return b
		}
	}
	return -1
}

// trifle is added to each bin's cost in a search, so that of two equal costs the one with fewer bins wins.
const trifle = 1

func (s *solver) price(bin int) float64 { return float64(s.Bins[bin].Cost + trifle) }

// cheapest is the cheapest allowed bin for a load whose items tolerate each other; -1 if there is none.
func (s *solver) cheapest(st *state, load []Share) int {
	size := append(s.scratch.size[:0], s.Items[load[0].Item].Size...)
	s.scratch.size = size
	clear(size)
	for _, share := range load {
		for d, amount := range s.Items[share.Item].Size {
			size[d] += amount * int64(share.Count)
		}
	}
	best := -1
	for _, sh := range s.shapes {
		if best >= 0 && s.Bins[sh.bins[0]].Cost > s.Bins[best].Cost {
			break
		}
		if !Holds(sh.capacity, size) || slices.ContainsFunc(load, func(x Share) bool { return !sh.menus[s.Items[x.Item].Menu] }) {
			continue
		}
		b := s.binOf(st, sh)
		if b >= 0 && (best < 0 || s.Bins[b].Cost < s.Bins[best].Cost || s.Bins[b].Cost == s.Bins[best].Cost && b < best) {
			best = b
		}
	}
	return best
}

// buy adds up to times bins with the load, as far as items and limits last, and returns how many it added.
func (s *solver) buy(st *state, load []Share, times int) int {
	for _, share := range load {
		times = min(times, st.Left[share.Item]/share.Count)
	}
	if times == 0 || len(load) == 0 {
		return 0
	}
	bin := s.cheapest(st, load)
	if bin < 0 {
		return 0
	}
	times = min(times, Affordable(s.Bins[bin].Uses, st.limits))
	for range times {
		st.Bins = append(st.Bins, Packed{bin, load})
	}
	for _, share := range load {
		st.Left[share.Item] -= share.Count * times
	}
	s.pay(st, bin, times)
	return times
}

func (s *solver) pay(st *state, bin, times int) {
	Spend(s.Bins[bin].Uses, st.limits, times)
	st.Cost += s.Bins[bin].Cost * int64(times)
}

// mergeReach is how many of the last bins merge compares. The last are the ones that were filled with what was left.
const mergeReach = 16

// merge replaces two bins by one wherever that costs no more, and reports whether it did.
func (s *solver) merge(st *state) bool {
	before := len(st.Bins)
	for i := len(st.Bins) - 1; i > max(s.firstBin, len(st.Bins)-mergeReach); i-- {
		for j := i - 1; j >= max(s.firstBin, i-mergeReach); j-- {
			a, b := st.Bins[i], st.Bins[j]
			s.fill.reset(s.fill.boundless)
			if !s.fill.pour(a.Load) || !s.fill.pour(b.Load) {
				continue
			}
			s.pay(st, a.Bin, -1)
			s.pay(st, b.Bin, -1)
			if bin := s.cheapest(st, s.fill.stack); bin >= 0 && s.Bins[bin].Cost <= s.Bins[a.Bin].Cost+s.Bins[b.Bin].Cost {
				s.pay(st, bin, 1)
				st.Bins[j] = Packed{bin, s.fill.load()}
				st.Bins = slices.Delete(st.Bins, i, i+1)
				break
			}
			s.pay(st, a.Bin, 1)
			s.pay(st, b.Bin, 1)
		}
	}
	return len(st.Bins) < before
}
