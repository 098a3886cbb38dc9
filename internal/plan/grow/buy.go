package grow

import (
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	// maxRounds bounds the rounds of one purchase. A round follows when a tier runs out or a pod needed another first.
	maxRounds = 24
	// maxDrafts bounds how often one round starts again with fewer pods.
	maxDrafts = 12
)

// order is the terms of one purchase.
type order struct {
	Terms
	// usable picks the nodes, besides the new ones, on which the pods may be seated as the purchase makes that possible.
	usable func(*fit.Node) bool
}

func (o *order) allows(offer *offer) bool { return o.Avoid == nil || !o.Avoid(offer.Offering) }

// buy launches nodes for pods that have found no room, and returns the pods that it cannot serve.
func (p *Planner) buy(batches []*batch, o *order) []*batch {
	if len(batches) == 0 {
		return nil
	}
	m := p.shop()
	for range maxRounds {
		if len(batches) == 0 || !slices.ContainsFunc(m.offers, func(x *offer) bool { return m.open(x, m.left) }) {
			break
		}
		seated := len(p.seats)
		m.rank(batches)
		p.buySingly(batches, unpackable, o)
		p.buyTogether(slices.DeleteFunc(unserved(batches), func(b *batch) bool { return unpackable(b.Kind) }), o)
		if len(p.seats) == seated {
			// Packing cannot see everything, such as a DaemonSet's host port on only some groups.
			p.buySingly(batches, func(k *fit.Kind) bool { return !k.Plain && !unpackable(k) }, o)
		}
		if len(p.seats) == seated {
			break
		}
		batches = p.seat(unserved(batches), o.usable)
	}
	return batches
}

// unpackable reports whether a kind's needs go beyond what package pack can be told.
func unpackable(k *fit.Kind) bool {
	return k.HostAffine || k.Class.Devices != ""
}

// want is one pod's place in a purchase.
type want struct {
	pod   *model.Pod
	batch *batch
	// menu is the offers that would serve the pod, and node is where it goes: at first only a node that is there already.
	menu *menu
	node *fit.Node
	// ordered is set if the pod's zone is right only once the pods before it are in theirs.
	ordered bool
}

// buyTogether buys nodes for the pods as one packing, and takes those that it seats out of their batches.
func (p *Planner) buyTogether(batches []*batch, o *order) {
	if len(batches) == 0 {
		return
	}
	r := newRound(p, batches, o)
	wants := r.chooseDomains()
	for attempt := 1; len(wants) > 0; attempt++ {
		d := r.bestDraft(wants)
		if fewer := d.cutToOrder(wants); len(fewer) < len(wants) && attempt < maxDrafts {
			wants = fewer
			continue
		}
		before := p.mark()
		placed := p.realize(d, wants, o)
		if !p.leavesIdle(before) {
			takeOut(placed)
			return
		}
		// A node that none of its pods may use must not be bought.
		p.undo(before)
		if attempt >= maxDrafts || len(placed) == len(wants) {
			return
		}
		wants = placed
	}
}

// realize adds a draft's nodes to the cluster and puts each pod in its place, if the scheduler's rules allow that. It
// returns the pods placed.
func (p *Planner) realize(d *draft, wants []*want, o *order) []*want {
	nodeOf := make(map[*want]*fit.Node, len(wants))
	for _, s := range d.slots {
		node := p.add(s, &o.Reason).node
		if s.load != nil {
			for _, w := range s.load.wants {
				nodeOf[w] = node
			}
		}
	}
	placed := make([]*want, 0, len(wants))
	for waiting := slices.Clone(wants); ; {
		before := len(placed)
		waiting = slices.DeleteFunc(waiting, func(w *want) bool {
			node := w.node
			if node == nil {
				node = nodeOf[w]
			}
			if node != nil && p.cluster.Fits(w.batch.Kind, node) {
				p.place(w.pod, w.batch.Kind, node)
				placed = append(placed, w)
				return true
			}
			return node == nil
		})
		if len(placed) == before || len(waiting) == 0 {
			return placed
		}
	}
}

// leavesIdle reports whether a node bought since the mark for pods has got none.
func (p *Planner) leavesIdle(since mark) bool {
	used := make(map[*fit.Node]bool, len(p.bought)-since.bought)
	for _, s := range p.seats[since.seats:] {
		used[s.node] = true
	}
	return slices.ContainsFunc(p.bought[since.bought:], func(b *purchase) bool { return !b.surplus && !used[b.node] })
}

// takeOut removes placed pods from their batches. A reservation lists one pod many times, so they are counted.
func takeOut(placed []*want) {
	counts, batches := make(map[*model.Pod]int, len(placed)), map[*batch]bool{}
	for _, w := range placed {
		counts[w.pod]++
		batches[w.batch] = true
	}
	for _, w := range placed {
		if b := w.batch; batches[b] {
			batches[b] = false
			b.Pods = slices.DeleteFunc(slices.Clone(b.Pods), func(pod *model.Pod) bool {
				if counts[pod] == 0 {
					return false
				}
				counts[pod]--
				return true
			})
		}
	}
}
