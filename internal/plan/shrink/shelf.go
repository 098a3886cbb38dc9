package shrink

import (
	"math/bits"

	"github.com/davit-autoscaler/davit/internal/fit"
)

// shelf is a row of nodes that finds the next one with enough CPU, memory and pod slots in logarithmic time.
type shelf struct {
	nodes []*fit.Node
	// most is a binary tree in an array: each entry has the most of each resource that a node below it has free.
	// Its second half is the leaves.
	most []amounts
	// cursors holds, by Kind.Index, the place before which every node has refused the kind.
	cursors []int
}

type amounts [3]int64

// nothing is less than any request, even an empty one.
var nothing = amounts{-1, -1, -1}

func amountsOf(v fit.Vector) amounts {
	return amounts{max(v[fit.CPU], 0), max(v[fit.Memory], 0), max(v[fit.Pods], 0)}
}

func newShelf(capacity int) *shelf {
	s := &shelf{most: make([]amounts, 2<<bits.Len(uint(capacity)))}
	for i := range s.most {
		s.most[i] = nothing
	}
	return s
}

func (s *shelf) set(place int, free amounts) {
	for i := len(s.most)/2 + place; i > 0 && s.most[i] != free; i /= 2 {
		s.most[i] = free
		other := &s.most[i^1]
		free = amounts{max(free[0], other[0]), max(free[1], other[1]), max(free[2], other[2])}
	}
}

// next is the first place, from this one on, whose node has the amounts free; len(s.nodes) if there is none.
func (s *shelf) next(from int, want amounts) int {
	leaves := len(s.most) / 2
	for i := leaves + from; i > 0; {
		switch free := &s.most[i]; {
		case free[0] < want[0] || free[1] < want[1] || free[2] < want[2]:
			// Climb while this is a right child, then step to the right.
			if i >>= bits.TrailingZeros(^uint(i)); i > 0 {
				i++
			}
		case i >= leaves:
			return i - leaves
		default:
			i *= 2
		}
	}
	return len(s.nodes)
}

func (s *shelf) cursor(k *fit.Kind) *int {
	if missing := k.Index + 1 - len(s.cursors); missing > 0 {
		s.cursors = append(s.cursors, make([]int, missing)...)
	}
	return &s.cursors[k.Index]
}
