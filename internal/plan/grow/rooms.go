package grow

import (
	"iter"
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

// rooms finds the nodes with enough free resources without looking at most of the others. It holds only while pods
// are added, not taken away.
type rooms []roomBlock

// roomBlock is a run of nodes, none of which has more free than most.
type roomBlock struct {
	nodes []*fit.Node
	most  fit.Vector
}

const blockSize = 64

func newRooms(nodes []*fit.Node) rooms {
	var r rooms
	for run := range slices.Chunk(nodes, blockSize) {
		block := roomBlock{nodes: run, most: slices.Clone(run[0].Free())}
		block.measure()
		r = append(r, block)
	}
	return r
}

func (b *roomBlock) measure() {
	clear(b.most)
	for _, n := range b.nodes {
		for d, free := range n.Free() {
			b.most[d] = max(b.most[d], free)
		}
	}
}

// holding yields, in order, the nodes that have the requests free.
func (r rooms) holding(requests fit.Vector) iter.Seq[*fit.Node] {
	return func(yield func(*fit.Node) bool) {
		for i := range r {
			block := &r[i]
			if !pack.Holds(block.most, requests) {
				continue
			}
			found := false
			for _, n := range block.nodes {
				if pack.Holds(n.Free(), requests) {
					if found = true; !yield(n) {
						return
					}
				}
			}
			if !found {
				block.measure()
			}
		}
	}
}
