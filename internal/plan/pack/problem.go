// Package pack solves the cutting-stock problem behind a scale-up: cover counts of items with bins at the least cost.
// It knows only integer vectors. Every search is bounded in steps, so equal problems get equal solutions.
package pack

// Problem is what is to be packed, and into what. All vectors have the same length.
type Problem struct {
	Items []Item
	// Bins can each be used any number of times, within Limits. Of two equal bins the earlier is used.
	Bins []Bin
	// Menus[m][b] says whether the items with menu m may go in bin b.
	Menus [][]bool
	// Limits is what is left of each thing that bins use up.
	Limits []int64
}

// Item is a number of equal units.
type Item struct {
	Size  []int64
	Count int
	Menu  int
	// Tags are small numbers that Caps refer to. Neither list repeats a tag.
	Tags []int
	Caps []Cap
}

// Cap lets a bin that holds its item hold at most Most units with the tag, the item's own included.
type Cap struct{ Tag, Most int }

// Bin is a type of container.
type Bin struct {
	Capacity []int64
	Cost     int64
	Uses     []Use
}

// Use is how much of one limit a bin takes.
type Use struct {
	Limit  int
	Amount int64
	// Passing is set if the limit only delays the units that it leaves out, so that it is not worth a dearer bin.
	Passing bool
}

// Solution is the bins to buy.
type Solution struct {
	Bins []Packed
	// Left counts the units of each item that are in no bin.
	Left []int
	Cost int64
}

// Packed is one bin with its load. Equal bins may share a Load.
type Packed struct {
	Bin  int
	Load []Share
}

// Share is a count of one item in one bin.
type Share struct{ Item, Count int }

// Unpacked is the number of units that are in no bin.
func (s *Solution) Unpacked() int {
	total := 0
	for _, n := range s.Left {
		total += n
	}
	return total
}

// beats prefers more units packed, then a lower cost, then fewer bins.
func (s *Solution) beats(other *Solution) bool {
	if a, b := s.Unpacked(), other.Unpacked(); a != b {
		return a < b
	}
	if s.Cost != other.Cost {
		return s.Cost < other.Cost
	}
	return len(s.Bins) < len(other.Bins)
}

// Affordable is how many times the uses fit within the limits.
func Affordable(uses []Use, limits []int64) int {
	times := int64(unbounded)
	for _, use := range uses {
		if use.Amount > 0 {
			times = min(times, max(limits[use.Limit], 0)/use.Amount)
		}
	}
	return int(times)
}

// Spend takes the uses from the limits a number of times; a negative number gives them back.
func Spend(uses []Use, limits []int64, times int) {
	for _, use := range uses {
		limits[use.Limit] -= use.Amount * int64(times)
	}
}

const unbounded = 1 << 30
