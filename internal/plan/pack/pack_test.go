package pack_test

import (
	"flag"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

// problems draws problems of up to so many items, with so many units of each.
func problems(items, units int, limited bool) *rapid.Generator[*pack.Problem] {
	return rapid.Custom(func(t *rapid.T) *pack.Problem {
		vector := func(low, high int64) []int64 {
			return rapid.SliceOfN(rapid.Int64Range(low, high), 3, 3).Draw(t, "vector")
		}
		p := &pack.Problem{}
		if limited {
			p.Limits = rapid.SliceOfN(rapid.Int64Range(-1, 12), 2, 2).Draw(t, "limits")
		}
		for range rapid.IntRange(1, 4).Draw(t, "bins") {
			bin := pack.Bin{Capacity: vector(4, 30), Cost: 1000 * rapid.Int64Range(1, 20).Draw(t, "cost")}
			for limit := range p.Limits {
				bin.Uses = append(bin.Uses, pack.Use{Limit: limit, Amount: rapid.Int64Range(0, 3).Draw(t, "use")})
			}
			p.Bins = append(p.Bins, bin)
		}
		p.Menus = [][]bool{slices.Repeat([]bool{true}, len(p.Bins)), rapid.SliceOfN(rapid.Bool(), len(p.Bins), len(p.Bins)).Draw(t, "menu")}
		for range rapid.IntRange(1, items).Draw(t, "items") {
			item := pack.Item{Size: vector(0, 12), Count: rapid.IntRange(1, units).Draw(t, "count"), Menu: rapid.IntRange(0, 1).Draw(t, "menu")}
			item.Size[2]++
			if tag := rapid.IntRange(0, 4).Draw(t, "tag"); tag < 2 {
				item.Tags = []int{tag}
			}
			if tag := rapid.IntRange(0, 6).Draw(t, "capped"); tag < 2 {
				item.Caps = []pack.Cap{{Tag: tag, Most: rapid.IntRange(0, 2).Draw(t, "most")}}
			}
			p.Items = append(p.Items, item)
		}
		return p
	})
}

// takes is the definition of a valid load, with one entry in units for each unit.
func takes(p *pack.Problem, bin int, units []int) bool {
	free, tagged := slices.Clone(p.Bins[bin].Capacity), map[int]int{}
	for _, i := range units {
		for d, size := range p.Items[i].Size {
			free[d] -= size
		}
		for _, tag := range p.Items[i].Tags {
			tagged[tag]++
		}
	}
	return slices.Min(free) >= 0 && !slices.ContainsFunc(units, func(i int) bool {
		return !p.Menus[p.Items[i].Menu][bin] || slices.ContainsFunc(p.Items[i].Caps, func(c pack.Cap) bool { return tagged[c.Tag] > c.Most })
	})
}

// optimum tries every way to divide the units that fit some bin.
func optimum(p *pack.Problem) int64 {
	var units []int
	for i, item := range p.Items {
		for bin := range p.Bins {
			if takes(p, bin, []int{i}) {
				units = append(units, slices.Repeat([]int{i}, item.Count)...)
				break
			}
		}
	}
	best := make([]int64, 1<<len(units))
	for set := 1; set < len(best); set++ {
		var load []int
		for at, i := range units {
			if set>>at&1 == 1 {
				load = append(load, i)
			}
		}
		best[set] = math.MaxInt32
		for bin := range p.Bins {
			if takes(p, bin, load) {
				best[set] = min(best[set], p.Bins[bin].Cost)
			}
		}
		for part := (set - 1) & set; part > 0; part = (part - 1) & set {
			best[set] = min(best[set], best[part]+best[set^part])
		}
	}
	return best[len(best)-1]
}

// checkValid also wants no unit left out that a bin could still be bought for.
func checkValid(t rapid.TB, p *pack.Problem, s *pack.Solution) {
	t.Helper()
	limits, counts, cost := slices.Clone(p.Limits), slices.Clone(s.Left), int64(0)
	for _, packed := range s.Bins {
		var units []int
		for _, share := range packed.Load {
			units, counts[share.Item] = append(units, slices.Repeat([]int{share.Item}, share.Count)...), counts[share.Item]+share.Count
		}
		if len(units) == 0 || !takes(p, packed.Bin, units) || pack.Affordable(p.Bins[packed.Bin].Uses, limits) == 0 {
			t.Fatalf("bin %d cannot be bought for %v", packed.Bin, packed.Load)
		}
		pack.Spend(p.Bins[packed.Bin].Uses, limits, 1)
		cost += p.Bins[packed.Bin].Cost
	}
	if cost != s.Cost {
		t.Fatalf("the bins cost %d, not %d", cost, s.Cost)
	}
	for i, item := range p.Items {
		if counts[i] != item.Count || s.Left[i] < 0 {
			t.Fatalf("item %d has %d units, not %d", i, item.Count, counts[i])
		}
		for bin := range p.Bins {
			if s.Left[i] > 0 && takes(p, bin, []int{i}) && pack.Affordable(p.Bins[bin].Uses, limits) > 0 {
				t.Fatalf("item %d is left out, though bin %d would take it", i, bin)
			}
		}
	}
}

func TestSolutionsAreValidAndRepeat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := problems(12, 30, rapid.Bool().Draw(t, "limited")).Draw(t, "problem")
		s := pack.Solve(p)
		checkValid(t, p, s)
		if again := pack.Solve(p); !reflect.DeepEqual(s, again) {
			t.Fatalf("first %v, then %v", s, again)
		}
	})
}

func TestSmallProblemsAreSolvedExactlyAndBoundedTruly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := problems(4, 2, false).Draw(t, "problem")
		best := optimum(p)
		if cost := pack.Solve(p).Cost; cost != best {
			t.Fatalf("the cost is %d, and the optimum %d", cost, best)
		}
		if bound := pack.Bound(p); bound > float64(best)+1e-6 {
			t.Fatalf("the bound %f is above the optimum %d", bound, best)
		}
	})
}

func TestTheBoundIsTheRelaxation(t *testing.T) {
	// Two units fit a bin, so five take two and a half.
	p := &pack.Problem{Items: []pack.Item{{Size: []int64{4}, Count: 5}}, Bins: []pack.Bin{{Capacity: []int64{11}, Cost: 1000}}, Menus: [][]bool{{true}}}
	if bound := pack.Bound(p); bound < 2495 || bound > 2500 {
		t.Fatalf("the bound is %f, want just under 2500", bound)
	}
}

func TestManyItemsOfNearlyOneSize(t *testing.T) {
	p := &pack.Problem{Bins: []pack.Bin{{Capacity: []int64{5200}, Cost: 1}}, Menus: [][]bool{{true}}}
	for i := range 1000 {
		tag := i / 100
		p.Items = append(p.Items, pack.Item{Size: []int64{1000 + int64(i%7)}, Count: 1, Tags: []int{tag}, Caps: []pack.Cap{{Tag: tag, Most: 1}}})
	}
	s := pack.Solve(p)
	if checkValid(t, p, s); len(s.Bins) != 200 {
		t.Fatalf("%d bins, want 200", len(s.Bins))
	}
}

func TestAScarceLimitIsSpentWell(t *testing.T) {
	one := []pack.Use{{Limit: 0, Amount: 1}}
	for name, p := range map[string]*pack.Problem{
		"two nodes, so the large type although it is dearer for each unit": {
			Items: []pack.Item{{Size: []int64{1}, Count: 16}}, Menus: [][]bool{{true, true}}, Limits: []int64{2},
			Bins: []pack.Bin{{Capacity: []int64{2}, Cost: 100, Uses: one}, {Capacity: []int64{8}, Cost: 500, Uses: one}},
		},
		"the cheap group goes to the item that has no other": {
			Items: []pack.Item{{Size: []int64{2}, Count: 20}, {Size: []int64{2}, Count: 2, Menu: 1}}, Menus: [][]bool{{true, true}, {true, false}}, Limits: []int64{2},
			Bins: []pack.Bin{{Capacity: []int64{2}, Cost: 100, Uses: one}, {Capacity: []int64{2}, Cost: 500}},
		},
	} {
		s := pack.Solve(p)
		if checkValid(t, p, s); s.Unpacked() > 0 {
			t.Errorf("%s: left out %v", name, s.Left)
		}
	}
}

// The properties run on one seed unless -rapid.seed names another; 0 draws one.
func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
