package pack

import (
	"math"
	"slices"
)

// unaidedSteps bounds the rehearsals of one solution, in units times bins.
const unaidedSteps = 12_000_000

// Unaided turns a solution into one that the default scheduler reaches without being told the loads. That scheduler
// takes the units in the order of arrival, which lists an item once for each unit, and gives each to the bin that is
// left emptiest and most even in the first two dimensions. It strands the large units of a tight packing, so bins are
// added until it strands none, and then taken away or made cheaper as far as that holds. If the limits or the steps
// run out first, or it is over 5% cheaper to buy for the stranded units later, the solution is returned as it is.
func Unaided(p *Problem, tight *Solution, arrival []int) *Solution {
	if len(tight.Bins) < 2 || tight.Unpacked() > 0 {
		return tight
	}
	r := &rehearsal{Problem: p, arrival: arrival, steps: unaidedSteps}
	bins := binsOf(tight)
	for stranded := r.play(bins); len(stranded) > 0; stranded = r.play(bins) {
		// Bins for half of them draw enough other units away that the rest often fit.
		more := r.binsFor(stranded[:(len(stranded)+1)/2], bins)
		if r.steps <= 0 || len(more) == 0 {
			return tight
		}
		bins = append(bins, more...)
	}
	if len(bins) == len(tight.Bins) {
		return tight
	}
	for before := []int(nil); !slices.Equal(before, bins); {
		before, bins = bins, r.trim(bins)
	}
	r.play(bins)
	s := &Solution{Left: tight.Left}
	for at, bin := range bins {
		if load := r.fillers[at].load(); len(load) > 0 {
			s.Bins, s.Cost = append(s.Bins, Packed{bin, load}), s.Cost+p.Bins[bin].Cost
		}
	}
	if s.Cost-tight.Cost/20 > r.inWaves(tight) {
		return tight
	}
	return s
}

// inWaves is the cost of a solution, and of the further bins that are bought each time that units are stranded.
func (r *rehearsal) inWaves(s *Solution) int64 {
	var cost int64
	var bought []int
	for bins := binsOf(s); len(bins) > 0; bins = r.binsFor(r.arrival, bought) {
		for _, bin := range bins {
			cost, bought = cost+r.Bins[bin].Cost, append(bought, bin)
		}
		r.arrival = r.play(bins)
	}
	return cost
}

func binsOf(s *Solution) []int {
	bins := make([]int, len(s.Bins))
	for at, packed := range s.Bins {
		bins[at] = packed.Bin
	}
	return bins
}

// rehearsal plays the scheduler on sets of bins.
type rehearsal struct {
	*Problem
	arrival []int
	fillers []*filler
	steps   int
}

// play leaves the loads in the fillers, and returns the units that found no bin.
func (r *rehearsal) play(bins []int) (stranded []int) {
	for at, bin := range bins {
		if at == len(r.fillers) {
			r.fillers = append(r.fillers, newFiller(r.Items))
		}
		r.fillers[at].reset(r.Bins[bin].Capacity)
	}
	r.steps -= len(r.arrival) * len(bins)
	for _, i := range r.arrival {
		item := &r.Items[i]
		var best *filler
		bestScore := math.Inf(-1)
		for at, bin := range bins {
			if f := r.fillers[at]; r.Menus[item.Menu][bin] && f.room(i, 1) == 1 {
				if score := appeal(r.Bins[bin].Capacity, f.free, item.Size); score > bestScore {
					best, bestScore = f, score
				}
			}
		}
		if best == nil {
			stranded = append(stranded, i)
		} else {
			best.push(i, 1)
		}
	}
	return stranded
}

// appeal is the sum of the scheduler's scores for the least allocated node and for the gain in balance.
func appeal(capacity, free, size []int64) float64 {
	var before, after [2]float64
	for d := range min(2, len(size)) {
		whole := float64(max(capacity[d], 1))
		before[d], after[d] = float64(free[d])/whole, float64(free[d]-size[d])/whole
	}
	return (after[0]+after[1])/2 + (math.Abs(before[0]-before[1])-math.Abs(after[0]-after[1]))/4
}

func (r *rehearsal) limitsAfter(bins []int) []int64 {
	limits := slices.Clone(r.Limits)
	for _, bin := range bins {
		Spend(r.Bins[bin].Uses, limits, 1)
	}
	return limits
}

// binsFor is the cheapest bins for some units, besides those that are bought.
func (r *rehearsal) binsFor(units, bought []int) []int {
	rest := &Problem{Items: slices.Clone(r.Items), Bins: r.Bins, Menus: r.Menus, Limits: r.limitsAfter(bought)}
	for i := range rest.Items {
		rest.Items[i].Count = 0
	}
	for _, i := range units {
		rest.Items[i].Count++
	}
	return binsOf(solve(rest, 0))
}

// trim drops each bin, or swaps it for the cheapest of the next few cheaper ones, if no unit is stranded by that.
func (r *rehearsal) trim(bins []int) []int {
	const swaps = 4
	shapes := shapesOf(r.Problem)
	for at := len(bins) - 1; at >= 0 && r.steps > 0; at-- {
		without := slices.Delete(slices.Clone(bins), at, at+1)
		if len(r.play(without)) == 0 {
			bins = without
			continue
		}
		limits := r.limitsAfter(without)
		cheaper := slices.DeleteFunc(slices.Clone(shapes), func(sh *shape) bool {
			bin := r.Bins[sh.bins[0]]
			return bin.Cost >= r.Bins[bins[at]].Cost || Affordable(bin.Uses, limits) == 0 || !slices.Contains(sh.menus, true)
		})
		for _, sh := range cheaper[max(0, len(cheaper)-swaps):] {
			if swapped := slices.Insert(slices.Clone(without), at, sh.bins[0]); len(r.play(swapped)) == 0 {
				bins = swapped
				break
			}
		}
	}
	return bins
}
