package pack

// column is one way to fill one bin. Its shares name rows, not items.
type column struct {
	shares []Share
	cost   float64
}

// simplex solves a covering programme by the revised simplex method: take each column any real number of times so
// that every row's demand is met, at the least cost. Columns may be added between runs.
type simplex struct {
	columns []column
	// basis holds a column's index for each row, or -1 for a row's slack. amounts is how often each is taken.
	basis   []int
	amounts []float64
	// inverse is the inverse of the basis, and duals is what one more unit of each row would cost.
	inverse [][]float64
	duals   []float64
	change  []float64
}

const tolerance = 1e-7

// newSimplex starts from one column for each row, which holds that row alone.
func newSimplex(demand []int, single []column) *simplex {
	rows := len(demand)
	lp := &simplex{columns: single, change: make([]float64, rows)}
	cells := make([]float64, rows*rows)
	for r, c := range single {
		copies := float64(c.shares[0].Count)
		lp.basis = append(lp.basis, r)
		lp.amounts = append(lp.amounts, float64(demand[r])/copies)
		lp.duals = append(lp.duals, c.cost/copies)
		lp.inverse = append(lp.inverse, cells[r*rows:(r+1)*rows])
		lp.inverse[r][r] = 1 / copies
	}
	return lp
}

// run pivots until no column improves the solution or the steps are used up, and returns the steps left.
func (lp *simplex) run(steps int) int {
	for steps > 0 {
		index, entering := lp.entering()
		steps -= 3*len(lp.columns) + len(lp.basis)*len(lp.basis)/3 + 1
		if entering.shares == nil || !lp.pivot(index, entering) {
			break
		}
	}
	return steps
}

// entering picks a slack whose row has a negative dual, or else the column that is worth most for its cost.
func (lp *simplex) entering() (int, column) {
	for r, dual := range lp.duals {
		if dual < -tolerance*lp.columns[r].cost {
			return -1, column{shares: []Share{{r, -1}}}
		}
	}
	best, bestYield := -1, 1+tolerance
	for j := range lp.columns {
		if c := &lp.columns[j]; lp.worth(c.shares) > bestYield*c.cost {
			best, bestYield = j, lp.worth(c.shares)/c.cost
		}
	}
	if best < 0 {
		return -1, column{}
	}
	return best, lp.columns[best]
}

func (lp *simplex) worth(shares []Share) float64 {
	worth := 0.0
	for _, share := range shares {
		worth += lp.duals[share.Item] * float64(share.Count)
	}
	return worth
}

// pivot brings a column into the basis. It fails only if rounding has left nothing to take out.
func (lp *simplex) pivot(index int, c column) bool {
	leaving, step := -1, 0.0
	for r, row := range lp.inverse {
		change := 0.0
		for _, share := range c.shares {
			change += row[share.Item] * float64(share.Count)
		}
		lp.change[r] = change
		if change <= tolerance {
			continue
		}
		// Of equal ratios, the largest pivot is the most stable.
		if ratio := lp.amounts[r] / change; leaving < 0 || ratio < step-1e-12 || ratio < step+1e-12 && change > lp.change[leaving] {
			leaving, step = r, ratio
		}
	}
	if leaving < 0 {
		return false
	}
	reduced, pivotRow := c.cost-lp.worth(c.shares), lp.inverse[leaving]
	for k := range pivotRow {
		pivotRow[k] /= lp.change[leaving]
		lp.duals[k] += reduced * pivotRow[k]
	}
	for r, row := range lp.inverse {
		if change := lp.change[r]; r != leaving && change != 0 {
			lp.amounts[r] = max(0, lp.amounts[r]-step*change)
			for k, cell := range pivotRow {
				row[k] -= change * cell
			}
		}
	}
	lp.basis[leaving], lp.amounts[leaving] = index, step
	return true
}

// cost is the cost of the present solution.
func (lp *simplex) cost() float64 {
	cost := 0.0
	for r, j := range lp.basis {
		if j >= 0 {
			cost += lp.amounts[r] * lp.columns[j].cost
		}
	}
	return cost
}
