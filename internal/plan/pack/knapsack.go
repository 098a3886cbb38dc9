package pack

import (
	"cmp"
	"math"
	"slices"
)

// knapsack searches for the most valuable load of one bin, by branch and bound.
type knapsack struct {
	*solver
	left []int
	// order is the candidates, by value for weight. weights turns a size into one number.
	order   []int
	weights []float64
	// density[k] is the highest value for weight from order[k] on, and peak[k][d] the same for dimension d alone.
	density []float64
	peak    [][]float64
	// margin is the value for weight of the item that fills the bin, and table, if any, tightens a long search.
	margin float64
	table  *table

	best      []Share
	bestWorth float64
	nodes     int
}

// bestFill looks at up to nodes loads for one worth more than floor. It returns the best, or nil, and a worth that no
// load of the shape exceeds.
func (s *solver) bestFill(st *state, sh *shape, candidates []int, floor float64, nodes int) ([]Share, float64) {
	k := &knapsack{solver: s, left: st.Left, order: candidates, bestWorth: floor, nodes: nodes}
	s.fill.reset(sh.capacity)
	ceiling := k.weigh(sh.capacity)
	if ceiling <= floor {
		return nil, floor
	}
	k.sort(k.weights)
	if nodes == proofNodes {
		// With the large items first, the table sees early what cannot be filled.
		slices.SortStableFunc(k.order, func(a, b int) int {
			return cmp.Compare(weighed(k.Items[b].Size, k.weights), weighed(k.Items[a].Size, k.weights))
		})
		k.table = k.tabulate(sh.capacity)
	}
	k.prepare()
	ceiling = min(ceiling, k.hope(0))
	k.search(0, 0)
	s.steps -= 12 * (nodes - k.nodes)
	if k.nodes > 0 {
		ceiling = k.bestWorth
	}
	return k.best, ceiling
}

// weigh looks for the weights under which the bin, as a single capacity, holds least value, and returns that value.
// Any weights give a true ceiling. Each round moves weight to the dimensions that the last one overfilled.
func (k *knapsack) weigh(capacity []int64) float64 {
	weights, used := make([]float64, len(capacity)), make([]float64, len(capacity))
	shares := slices.Repeat([]float64{1}, len(capacity))
	most := make(map[int]float64, len(k.order))
	for _, i := range k.order {
		most[i] = float64(k.fill.room(i, k.left[i]))
	}
	ceiling := math.Inf(1)
	for round := range 12 {
		room := 0.0
		for d, amount := range capacity {
			weights[d] = shares[d] / float64(max(amount, 1))
			room += weights[d] * float64(max(amount, 0))
		}
		k.sort(weights)
		clear(used)
		worth, margin := 0.0, 0.0
		for _, i := range k.order {
			weight := weighed(k.Items[i].Size, weights)
			taken := min(most[i], room/weight)
			worth, room = worth+taken*k.value[i], room-taken*weight
			for d, size := range k.Items[i].Size {
				used[d] += taken * float64(size) / float64(max(capacity[d], 1))
			}
			if taken < most[i] {
				margin = k.value[i] / weight
				break
			}
		}
		if worth < ceiling {
			ceiling, k.weights, k.margin = worth, slices.Clone(weights), margin
		}
		k.steps -= 40 * len(k.order)
		if ceiling <= k.bestWorth {
			break
		}
		for d := range shares {
			shares[d] *= math.Pow(min(max(used[d], 0.05), 2), 3/float64(1+round/2))
		}
	}
	return ceiling
}

func weighed(size []int64, weights []float64) float64 {
	weight := math.SmallestNonzeroFloat32
	for d, amount := range size {
		weight += float64(amount) * weights[d]
	}
	return weight
}

func (k *knapsack) sort(weights []float64) {
	type ranked struct {
		item    int
		density float64
	}
	ranks := make([]ranked, len(k.order))
	for at, i := range k.order {
		ranks[at] = ranked{i, k.value[i] / weighed(k.Items[i].Size, weights)}
	}
	slices.SortFunc(ranks, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.density, a.density), a.item-b.item) })
	for at, r := range ranks {
		k.order[at] = r.item
	}
}

func (k *knapsack) prepare() {
	k.density, k.peak = make([]float64, len(k.order)), make([][]float64, len(k.order))
	peak, density := make([]float64, len(k.weights)), 0.0
	for at, i := range slices.Backward(k.order) {
		density = max(density, k.value[i]/weighed(k.Items[i].Size, k.weights))
		k.density[at] = density
		for d, size := range k.Items[i].Size {
			peak[d] = max(peak[d], k.value[i]/float64(size))
		}
		k.peak[at] = slices.Clone(peak)
	}
}

// search extends the load in the filler, which has this worth, with items from order[from] on.
func (k *knapsack) search(from int, worth float64) {
	if worth > k.bestWorth {
		k.best, k.bestWorth = k.fill.load(), worth*(1+1e-9)
	}
	for at := from; at < len(k.order) && k.nodes > 0 && worth+k.hope(at) > k.bestWorth; at++ {
		i := k.order[at]
		k.nodes--
		for count := k.fill.room(i, k.left[i]); count > 0 && k.nodes > 0; count-- {
			k.nodes--
			k.fill.push(i, count)
			k.search(at+1, worth+k.value[i]*float64(count))
			k.fill.pop()
		}
	}
}

// hope is the most value that the items from order[at] on could add.
func (k *knapsack) hope(at int) float64 {
	hope, room := math.Inf(1), 0.0
	for d, free := range k.fill.free {
		amount := float64(max(free, 0))
		room += amount * k.weights[d]
		if alone := k.peak[at][d] * amount; alone < hope { // false for the NaN of a dimension that an item does not use
			hope = alone
		}
	}
	if k.table != nil {
		hope = min(hope, k.table.hope(at, k.fill.free))
	}
	return min(hope, room*k.density[at])
}
