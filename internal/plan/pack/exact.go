package pack

import "math/bits"

// exactUnits is the most units for which every way to divide them is tried.
const exactUnits = 9

// exact packs what is left of a part of few units at the least cost there is, if the limits allow that.
func (s *solver) exact(st *state) *state {
	var units []int
	for _, i := range s.items {
		for range st.Left[i] {
			if s.fill.reset(s.fill.boundless); s.fill.room(i, 1) == 1 && s.cheapest(st, []Share{{i, 1}}) >= 0 {
				units = append(units, i)
			}
		}
	}
	pour := func(set uint) bool {
		s.fill.reset(s.fill.boundless)
		for ; set != 0; set &= set - 1 {
			if !s.fill.pour([]Share{{units[bits.TrailingZeros(set)], 1}}) {
				return false
			}
		}
		return true
	}
	// For each set of units: the price of one bin for it, the least price of any bins, and the first of those bins.
	sets := uint(1) << len(units)
	alone, least, first := make([]float64, sets), make([]float64, sets), make([]uint, sets)
	for set := uint(1); set < sets; set++ {
		if lesser := set & (set - 1); (lesser == 0 || alone[lesser] > 0) && pour(set) {
			if bin := s.cheapest(st, s.fill.stack); bin >= 0 {
				alone[set] = s.price(bin)
			}
		}
		for load := set; load > set^load; load = (load - 1) & set {
			if price := alone[load] + least[set^load]; alone[load] > 0 && (first[set] == 0 || price < least[set]) {
				least[set], first[set] = price, load
			}
		}
	}
	st = st.clone()
	for set := sets - 1; set != 0; set ^= first[set] {
		pour(first[set])
		s.buy(st, s.fill.load(), 1)
	}
	return st
}
