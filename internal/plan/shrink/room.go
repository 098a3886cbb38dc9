package shrink

import (
	"cmp"
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
)

// maxProbes bounds the nodes that one pass asks to take a pod. Candidates past it wait for a later pass.
const maxProbes = 20_000_000

// room finds places for pods on ready nodes, first fit. It fills the nodes that stay anyway before it turns to a spare
// one, which could itself have gone and which then stays.
type room struct {
	cluster        *fit.Cluster
	staying, spare *shelf
	// places holds, by Node.Index, each node's place on the two shelves; -1 where it has none.
	places [][2]int
	// touched and rewinds are what undo must refresh and restore.
	touched []*fit.Node
	rewinds []rewind
	probes  int
}

type rewind struct {
	shelf  *shelf
	kind   *fit.Kind
	cursor int
}

// newRoom takes both rows in the order in which to fill them.
func newRoom(cluster *fit.Cluster, staying, spare []*fit.Node) *room {
	r := &room{
		cluster: cluster, staying: newShelf(len(staying) + len(spare)), spare: newShelf(len(spare)),
		places: slices.Repeat([][2]int{{-1, -1}}, len(cluster.Nodes())),
	}
	r.spare.nodes = spare
	for i, n := range spare {
		r.places[n.Index][1] = i
		r.refresh(n)
	}
	for _, n := range staying {
		r.keep(n)
	}
	return r
}

// stays reports whether the node is among those that are filled first.
func (r *room) stays(n *fit.Node) bool { return r.places[n.Index][0] >= 0 }

// keep adds a node to those that stay.
func (r *room) keep(n *fit.Node) {
	if !r.stays(n) {
		r.places[n.Index][0] = len(r.staying.nodes)
		r.staying.nodes = append(r.staying.nodes, n)
	}
	r.touch(n)
}

func (r *room) touch(n *fit.Node) {
	r.touched = append(r.touched, n)
	r.refresh(n)
}

func (r *room) refresh(n *fit.Node) {
	free, places := nothing, r.places[n.Index]
	if n.Open() {
		free = amountsOf(n.Free())
	}
	if places[0] >= 0 {
		r.staying.set(places[0], free)
		free = nothing
	}
	if places[1] >= 0 {
		r.spare.set(places[1], free)
	}
}

func (r *room) remove(n *fit.Node) {
	grow.Evacuate(r.cluster, n)
	r.touch(n)
}

type roomMark struct {
	cluster                   fit.Mark
	staying, touched, rewinds int
}

func (r *room) mark() roomMark {
	return roomMark{r.cluster.Mark(), len(r.staying.nodes), len(r.touched), len(r.rewinds)}
}

func (r *room) undo(m roomMark) {
	r.cluster.Undo(m.cluster)
	for _, n := range r.staying.nodes[m.staying:] {
		r.staying.set(r.places[n.Index][0], nothing)
		r.places[n.Index][0] = -1
	}
	for _, n := range r.touched[m.touched:] {
		r.refresh(n)
	}
	for _, w := range slices.Backward(r.rewinds[m.rewinds:]) {
		*w.shelf.cursor(w.kind) = w.cursor
	}
	r.staying.nodes, r.touched, r.rewinds = r.staying.nodes[:m.staying], r.touched[:m.touched], r.rewinds[:m.rewinds]
}

// settles reports whether a node that refuses the kind goes on refusing it as other pods move.
func settles(k *fit.Kind) bool {
	return !k.HostSpread && !k.ZoneSpread && !k.HostAffine && !k.ZoneAffine && !k.ZoneAverse && !k.Intricate && !k.Soft
}

// find is a node for one pod of the kind that leaves from; nil if there is none. A nil from allows folding a soft spread.
func (r *room) find(k *fit.Kind, from *fit.Node) *fit.Node {
	if n := r.search(r.staying, k, from); n != nil {
		return n
	}
	return r.search(r.spare, k, from)
}

func (r *room) search(s *shelf, k *fit.Kind, from *fit.Node) *fit.Node {
	cursor, end := s.cursor(k), len(s.nodes)
	place := r.scan(s, k, from, *cursor, end)
	if place == end && !settles(k) {
		if earlier := r.scan(s, k, from, 0, *cursor); earlier < *cursor {
			place = earlier
		}
	}
	if place != *cursor {
		r.rewinds = append(r.rewinds, rewind{s, k, *cursor})
		*cursor = place
	}
	if place == end {
		return nil
	}
	return s.nodes[place]
}

// scan is the first place in [start, end) that takes the kind, or else end.
func (r *room) scan(s *shelf, k *fit.Kind, from *fit.Node, start, end int) int {
	want := amountsOf(k.Requests)
	for i := s.next(start, want); i < end; i = s.next(i+1, want) {
		r.probes++
		if to := s.nodes[i]; r.cluster.Fits(k, to) && (!k.Soft || from == nil || !r.cluster.Folds(k, from, to)) {
			return i
		}
	}
	return end
}

// elsewhere reports whether a node other than this one takes a kind that settles. It leaves the cursors at the first
// node that does, so a kind that fits nowhere is looked for once, and not once for each of its nodes.
func (r *room) elsewhere(k *fit.Kind, than *fit.Node) bool {
	for _, s := range []*shelf{r.staying, r.spare} {
		n := r.search(s, k, nil)
		if n != nil && (n != than || r.scan(s, k, nil, *s.cursor(k)+1, len(s.nodes)) < len(s.nodes)) {
			return true
		}
	}
	return false
}

// roomy is a node that has the resources for the kind, whatever else it lacks; nil if there is none.
func (r *room) roomy(k *fit.Kind) *fit.Node {
	for _, s := range []*shelf{r.staying, r.spare} {
		if i := s.next(0, amountsOf(k.Requests)); i < len(s.nodes) {
			return s.nodes[i]
		}
	}
	return nil
}

// move is a pod that must leave its node, and the node that takes it.
type move struct {
	pod      *model.Pod
	kind     *fit.Kind
	from, to *fit.Node
}

// hardestFirst puts pods with rules before plain ones and large before small, as shares of their old node.
func hardestFirst(moves []move) {
	size := func(m move) float64 {
		has := &m.from.Model.Allocatable
		return max(float64(m.kind.Requests[fit.CPU])/float64(max(has.MilliCPU, 1)), float64(m.kind.Requests[fit.Memory])/float64(max(has.Memory, 1)))
	}
	slices.SortStableFunc(moves, func(a, b move) int {
		if a.kind == b.kind {
			return 0
		}
		return cmp.Or(trueFirst(!a.kind.Plain, !b.kind.Plain), cmp.Compare(size(b), size(a)), cmp.Compare(a.kind.Index, b.kind.Index))
	})
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// seat finds the move a node and reports whether there is one.
func (r *room) seat(m *move, mayFold bool) bool {
	from := m.from
	if mayFold {
		from = nil
	}
	if m.to = r.find(m.kind, from); m.to == nil {
		return false
	}
	r.cluster.Place(m.pod, m.to)
	r.keep(m.to)
	return true
}
