package pack

import (
	"cmp"
	"math"
	"slices"
)

const (
	// proofNodes bounds one search for a load while proving a bound, and proofGain is the gain that is still of interest.
	proofNodes, proofGain = 2_000_000, 1.0005
	// tableCells is the size of a table, over all its items.
	tableCells = 1 << 24
	// proofs is how often the values are put to the proof.
	proofs = 12
)

// Bound is a cost below which no solution packs every unit that fits some bin: that of the linear relaxation without
// the limits. It is true however far the search gets, because the items' values are scaled down until no load at all
// can be worth more than its bin. It takes seconds, and is for benchmarks.
func Bound(p *Problem) float64 {
	free := *p
	free.Bins = nil
	for _, bin := range p.Bins {
		free.Bins = append(free.Bins, Bin{Capacity: bin.Capacity, Cost: bin.Cost - trifle})
	}
	total := 0.0
	for _, pt := range partsOf(&free) {
		s := &solver{Problem: &free, part: pt, fill: newFiller(p.Items), value: make([]float64, len(p.Items)), steps: 100 * searchSteps}
		r := s.relax(newState(&free), nil)
		bound := 0.0
		for proof, found := 0, len(r.rows) > 0; found && proof < proofs; proof++ {
			for more := true; more && s.steps > 0; {
				more, _ = r.generate(proofGain, 4*quickNodes)
			}
			var ceiling float64
			found, ceiling = r.generate(proofGain, proofNodes)
			worth := 0.0
			for _, i := range r.rows {
				worth += s.value[i] * float64(p.Items[i].Count)
			}
			bound = max(bound, worth/ceiling)
			found = found && r.lp.cost() > bound*1.001
		}
		total += bound
	}
	return total
}

// table bounds what the items from some point on can add to a load. It treats the scarcest dimensions by dynamic
// programming, and charges for the others by weight. Sizes are rounded down to its units, which can only raise a bound.
type table struct {
	axes    [3]axis
	charges []float64
	// best[at] holds, for each amount of room, the most value less charges that order[at] and the later items give.
	best [][]float32
}

type axis struct {
	dimension int
	unit      int64
	width     int
}

// unusedAxis puts every amount in its one cell.
var unusedAxis = axis{unit: 1 << 62, width: 1}

func (t *table) steps(amounts []int64, times int) (x, y, z int) {
	along := func(a axis) int { return int(max(amounts[a.dimension], 0) * int64(times) / a.unit) }
	return along(t.axes[0]), along(t.axes[1]), along(t.axes[2])
}

func (t *table) cell(x, y, z int) int { return (x*t.axes[1].width+y)*t.axes[2].width + z }

// axesOf picks the dimensions that the candidates could overfill most, and units that are exact where that is cheap.
// A third dimension joins only if it comes in a few whole units, as GPUs do.
func (k *knapsack) axesOf(capacity []int64) [3]axis {
	all, pressure := make([]axis, len(capacity)), make([]float64, len(capacity))
	for d, amount := range capacity {
		a := axis{dimension: d}
		for _, i := range k.order {
			pressure[d] += float64(k.Items[i].Size[d]) * float64(k.fill.room(i, k.left[i])) / float64(max(amount, 1))
			for size := k.Items[i].Size[d]; size > 0; {
				a.unit, size = size, a.unit%size
			}
		}
		a.unit = max(a.unit, 1)
		a.width = int(max(amount, 0)/a.unit) + 1
		all[d] = a
	}
	slices.SortStableFunc(all, func(a, b axis) int { return cmp.Compare(pressure[b.dimension], pressure[a.dimension]) })
	axes := [3]axis{unusedAxis, unusedAxis, unusedAxis}
	copy(axes[:], all)
	if !slices.ContainsFunc(axes[:], func(a axis) bool { return a.width <= 17 && (a == unusedAxis || pressure[a.dimension] > 1) }) {
		axes[2] = unusedAxis
	}
	slices.SortStableFunc(axes[:], func(a, b axis) int { return a.width - b.width })
	cells := tableCells / max(len(k.order), 32)
	for i := range axes {
		a := &axes[i]
		if most := max(1, int(math.Pow(float64(cells), 1/float64(len(axes)-i)))); a.width > most {
			a.unit = capacity[a.dimension]/int64(most) + 1
			a.width = int(capacity[a.dimension]/a.unit) + 1
		}
		cells /= a.width
	}
	return axes
}

func (k *knapsack) tabulate(capacity []int64) *table {
	t := &table{axes: k.axesOf(capacity), best: make([][]float32, len(k.order)+1)}
	for _, weight := range k.weights {
		t.charges = append(t.charges, weight*k.margin)
	}
	for _, a := range t.axes {
		if a != unusedAxis {
			t.charges[a.dimension] = 0
		}
	}
	t.best[len(k.order)] = make([]float32, t.cell(t.axes[0].width, 0, 0))
	for at, i := range slices.Backward(k.order) {
		t.best[at] = slices.Clone(t.best[at+1])
		gain := k.value[i] - weighed(k.Items[i].Size, t.charges)
		// Bundles of 1, 2, 4 and so on add up to every count.
		for left, bundle := k.fill.room(i, k.left[i]), 1; left > 0 && gain > 0; left, bundle = left-bundle, bundle*2 {
			count := min(bundle, left)
			t.offer(t.best[at], k.Items[i].Size, count, float32(gain*float64(count)))
			k.steps -= len(t.best[at]) / 4
		}
	}
	return t
}

// offer lets every cell take one bundle of an item.
func (t *table) offer(cells []float32, size []int64, count int, worth float32) {
	dx, dy, dz := t.steps(size, count)
	for x := t.axes[0].width - 1; x >= dx; x-- {
		for y := t.axes[1].width - 1; y >= dy; y-- {
			to, from := cells[t.cell(x, y, dz):t.cell(x, y+1, 0)], cells[t.cell(x-dx, y-dy, 0):]
			for z := len(to) - 1; z >= 0; z-- {
				if with := from[z] + worth; with > to[z] {
					to[z] = with
				}
			}
		}
	}
}

func (t *table) hope(at int, free []int64) float64 {
	hope := float64(t.best[at][t.cell(t.steps(free, 1))]) * (1 + 1e-5) // for the rounding of float32
	for d, amount := range free {
		hope += t.charges[d] * float64(max(amount, 0))
	}
	return hope
}
