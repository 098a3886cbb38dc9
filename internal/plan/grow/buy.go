package grow

import (
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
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

// buySingly buys for the kinds that pick accepts one node at a time, by trying each offer. It is slow and knows no rule.
func (p *Planner) buySingly(batches []*batch, pick func(*fit.Kind) bool, o *order) {
	for _, b := range batches {
		if !pick(b.Kind) {
			continue
		}
		companion := companionOf(b, batches)
		for len(b.Pods) > 0 {
			slots := p.bestSingle(b, companion, o)
			if slots == nil {
				break
			}
			for _, s := range slots {
				if node := p.add(s, &o.Reason).node; s.load != nil {
					p.fillAfter(companion, b, node)
				}
			}
			p.seat([]*batch{b}, func(n *fit.Node) bool { return n.Added && o.usable(n) })
		}
	}
}

// companionOf is the pending pods that a batch must share a node with; nil if there are none.
func companionOf(b *batch, batches []*batch) *batch {
	for _, rule := range b.Kind.Rules {
		if rule.Type == fit.Affinity && onHost(rule) && !rule.Self {
			if at := slices.IndexFunc(batches, func(other *batch) bool { return other.Kind.SelectedBy(rule.Selector) }); at >= 0 {
				return batches[at]
			}
		}
	}
	return nil
}

// fillAfter seats one companion, if there is any, and then as many of the batch as fit, on a new node.
func (p *Planner) fillAfter(companion, b *batch, node *fit.Node) int {
	seatSome := func(b *batch, most int) int {
		count := p.cluster.HowMany(b.Kind, node, most)
		for _, pod := range b.Pods[:count] {
			p.place(pod, b.Kind, node)
		}
		b.Pods = b.Pods[count:]
		return count
	}
	if companion != nil && len(companion.Pods) > 0 {
		seatSome(companion, 1)
	}
	return seatSome(b, len(b.Pods))
}

// bestSingle is the node, with any surplus, that serves pods of the batch at the least cost for each; nil if none does.
func (p *Planner) bestSingle(b, companion *batch, o *order) []slot {
	m := p.market
	var best []slot
	var bestScore []float64
	for _, x := range m.suitable(b.Kind).offers {
		if !m.open(x, m.left) || !o.allows(x) || !pack.Holds(x.room, b.Kind.Requests) {
			continue
		}
		before, trial, trialCompanion := p.mark(), *b, batch{}
		if companion != nil {
			trialCompanion = *companion
		}
		count := p.fillAfter(&trialCompanion, &trial, p.cluster.AddNode(x.Node))
		p.undo(before)
		if count == 0 {
			continue
		}
		l := &load{wish: x}
		if p.pins(b.Kind, x) || !b.Kind.Plain && !unpackable(b.Kind) || companion != nil && p.pins(companion.Kind, x) {
			l.zones = []*offer{x}
		}
		slots := m.arrange(x.group, []*load{l}, slices.Clone(m.left))
		if !slices.ContainsFunc(slots, func(s slot) bool { return s.load == l && s.offer == x }) {
			continue
		}
		stranded := 0 // pods that must share this node, or its companion, and do not fit
		if b.Kind.HostAffine && len(trialCompanion.Pods) == 0 {
			stranded = len(trial.Pods)
		}
		score := []float64{float64(x.tier), float64(stranded), float64(costOf(slots)) / float64(count), float64(x.tiebreak), float64(x.group.zones[x.Zone])}
		if best == nil || slices.Compare(score, bestScore) < 0 {
			best, bestScore = slots, score
		}
	}
	return best
}
