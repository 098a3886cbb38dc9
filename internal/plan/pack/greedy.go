package pack

import (
	"cmp"
	"encoding/binary"
	"slices"
)

const (
	// windowSize is how many items are tried for one bin, so that a bin costs the same however many items there are.
	windowSize = 32
	// shortlistSize is how many shapes are tried for one bin.
	shortlistSize = 12
)

// option is a shape for an item, with the cost of a unit when a bin holds nothing else.
type option struct {
	shape    *shape
	unitCost float64
}

// shortlists finds and remembers the shapes worth trying for each item.
type shortlists struct {
	*solver
	known map[string][]option
	key   []byte
}

// of gives the shapes that the limits allow for the item, the best first.
func (l *shortlists) of(st *state, item int) []option {
	it := &l.Items[item]
	l.fill.reset(l.fill.boundless)
	perBin := l.fill.room(item, unbounded)
	l.key = appendVector(l.key[:0], it.Size)
	l.key = binary.AppendVarint(binary.AppendVarint(l.key, int64(it.Menu)), int64(perBin))
	options, ok := l.known[string(l.key)]
	if ok && !slices.ContainsFunc(options, func(o option) bool { return l.binOf(st, o.shape) < 0 }) {
		return options
	}
	options = nil
	for _, sh := range l.shapes {
		if !sh.menus[it.Menu] || !Holds(sh.capacity, it.Size) {
			continue
		}
		l.fill.reset(sh.capacity)
		if bin, copies := l.binOf(st, sh), l.fill.room(item, unbounded); bin >= 0 && copies > 0 {
			options = append(options, option{sh, l.price(bin) / float64(copies)})
		}
	}
	l.steps -= 20 * len(l.shapes)
	options = thinned(options)
	l.known[string(l.key)] = options
	return options
}

// thinned keeps the best of options that are sorted by cost, and a ladder of sizes for mixes and remainders.
func thinned(options []option) []option {
	byUnitCost := func(a, b option) int { return cmp.Compare(a.unitCost, b.unitCost) }
	if len(options) > shortlistSize {
		kept := []option{slices.MinFunc(options, byUnitCost)}
		for from, width := 0, 1; from < len(options); from, width = from+width, width*2 {
			rung := options[from:min(from+width, len(options))]
			if best := slices.MinFunc(rung, byUnitCost); best != kept[0] {
				kept = append(kept, best)
			}
		}
		options = kept
	}
	slices.SortStableFunc(options, byUnitCost)
	return options
}

// greedy packs what is left of the part. It builds each bin around the hardest item left, tries several shapes for it,
// and takes the one whose load is worth most for its cost. A unit is worth what it would cost in bins of its own.
func (s *solver) greedy(st *state) {
	lists := &shortlists{solver: s, known: map[string][]option{}}
	queue := s.hardestFirst(st, lists)
	for turn, sweepAt := 0, 0; len(queue) > 0; turn++ {
		if turn >= sweepAt {
			queue = slices.DeleteFunc(queue, func(i int) bool { return st.Left[i] == 0 })
			sweepAt = turn + len(queue)/(2*windowSize)
		}
		if len(queue) == 0 {
			break
		}
		if st.Left[queue[0]] == 0 || s.buy(st, s.bestLoad(st, queue, lists.of(st, queue[0]), turn), unbounded) == 0 {
			queue = queue[1:]
		}
	}
}

// hardestFirst values the items that are left, and sorts them: the fewest bins to choose from, then the dearest.
func (s *solver) hardestFirst(st *state, lists *shortlists) []int {
	var queue []int
	for _, i := range s.items {
		if st.Left[i] == 0 {
			continue
		}
		if options := lists.of(st, i); len(options) > 0 {
			s.value[i] = options[0].unitCost
			queue = append(queue, i)
		}
	}
	choices := make([]int, len(s.Menus))
	for _, sh := range s.shapes {
		for m, included := range sh.menus {
			if included {
				choices[m] += len(sh.bins)
			}
		}
	}
	// An item that caps its own number needs its bins whatever else happens, and the others can then ride along.
	loner := func(i int) int {
		it := &s.Items[i]
		if slices.ContainsFunc(it.Caps, func(c Cap) bool { return slices.Contains(it.Tags, c.Tag) }) {
			return 0
		}
		return 1
	}
	slices.SortFunc(queue, func(a, b int) int {
		return cmp.Or(loner(a)-loner(b), choices[s.Items[a].Menu]-choices[s.Items[b].Menu], cmp.Compare(s.value[b], s.value[a]), a-b)
	})
	return queue
}

// bestLoad builds a bin around the first item of the queue; nil if there is no option.
func (s *solver) bestLoad(st *state, queue []int, options []option, turn int) []Share {
	var best []Share
	var bestShape *shape
	bestYield := 0.0
	for _, o := range options {
		s.fill.reset(o.shape.capacity)
		s.fill.push(queue[0], 1)
		worth := s.value[queue[0]] + s.stuff(st, s.window(st, queue, o.shape, turn))
		// A large bin can use up a window of rare items.
		for round := 1; len(queue) > windowSize && len(s.fill.stack) > round*windowSize/2; round++ {
			worth += s.stuff(st, s.window(st, queue, o.shape, turn+round))
		}
		if yield := worth / s.price(s.binOf(st, o.shape)); yield > bestYield {
			best, bestShape, bestYield = append(best[:0], s.fill.stack...), o.shape, yield
		}
	}
	if best == nil {
		return nil
	}
	s.fill.reset(bestShape.capacity)
	s.fill.pour(best)
	if len(queue) > windowSize {
		s.stuff(st, s.window(st, queue, bestShape, turn+len(queue)/(2*windowSize)+1))
	}
	return s.fill.load()
}

// window samples the queue evenly for items that may go in the shape. The turn shifts the sample.
func (s *solver) window(st *state, queue []int, sh *shape, turn int) []int {
	window := s.scratch.window[:0]
	stride := (len(queue) + windowSize - 1) / windowSize
	for from := 0; from < len(queue); from += stride {
		span := min(stride, len(queue)-from)
		at := turn % span
		if from == 0 {
			at = 0
		}
		for range min(span, 8) {
			if i := queue[from+at]; st.Left[i] > s.fill.inside[i] && sh.menus[s.Items[i].Menu] {
				window = append(window, i)
				break
			}
			if at++; at == span {
				at = 0
			}
		}
	}
	s.scratch.window = window
	return window
}

// stuff fills the rest of the bin from the candidates, which it reorders, and returns the value added. It takes the
// item that is worth most for its share of what is scarcest, which draws the load towards the bin's own proportions.
func (s *solver) stuff(st *state, candidates []int) float64 {
	added := 0.0
	for {
		inverse := s.scratch.inverse[:0]
		for _, free := range s.fill.free {
			inverse = append(inverse, 1/float64(max(free, 1)))
		}
		s.scratch.inverse = inverse
		s.steps -= 6 * len(candidates)
		best, bestScore, kept := -1, 0.0, candidates[:0]
		for _, i := range candidates {
			if st.Left[i] == s.fill.inside[i] || s.fill.room(i, 1) == 0 {
				continue
			}
			kept = append(kept, i)
			share := 1e-9
			for d, size := range s.Items[i].Size {
				if part := float64(size) * inverse[d]; part > share {
					share = part
				}
			}
			// The bonus for size keeps small items back for the gaps.
			if score := s.value[i] * (1/share + 0.3); score > bestScore {
				best, bestScore = i, score
			}
		}
		if best < 0 {
			return added
		}
		candidates = kept
		count := max(1, s.fill.room(best, st.Left[best]-s.fill.inside[best])/3)
		s.fill.push(best, count)
		added += s.value[best] * float64(count)
	}
}
