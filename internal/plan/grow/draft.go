package grow

import (
	"cmp"
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

// draft is nodes to buy, with their pods, groups and zones, before any is added to the cluster.
type draft struct {
	slots []slot
	// pods counts the pods that have a node. awkward is set if reaching a zone took a surplus or was impossible.
	pods    int
	awkward bool
}

// article is the pods that packing cannot tell apart.
type article struct {
	pack.Item
	wants []*want
	// suitable is the offers that would serve the pods, and allowed those of them that may be bought for them.
	suitable, allowed *menu
}

// load is the pods of one new node.
type load struct {
	wants    []*want
	articles []*article
	size     fit.Vector
	// wish is the offer that the load should get. zones is the offers of that group that suit it; nil if all do.
	wish  *offer
	zones []*offer
}

// bestDraft packs the pods at the offers' own prices. If that takes surplus nodes, it tries again with the surplus in
// the price of every zone that needs one.
func (r *round) bestDraft(wants []*want) *draft {
	best := r.draft(wants, nil)
	if !best.awkward {
		return best
	}
	pinned := model.ZoneCounts{}
	for _, s := range best.slots {
		if s.pinned {
			pinned[s.offer.Zone]++
		}
	}
	next := r.draft(wants, pinned)
	if cmp.Or(best.pods-next.pods, cmp.Compare(costOf(next.slots), costOf(best.slots))) < 0 {
		return next
	}
	return best
}

// draft packs the pods and gives each node its place. pinned is how many nodes are expected to need each zone; if it
// is nil, surplus is disregarded.
func (r *round) draft(wants []*want, pinned model.ZoneCounts) *draft {
	articles := r.articles(wants, pinned != nil)
	problem := r.problem(articles, pinned)
	solution := pack.Solve(problem)
	if r.snapshot.State.NoNominations {
		solution = pack.Unaided(problem, solution, arrivalOf(articles))
	}
	for i, left := range solution.Left {
		a := articles[i]
		if left > 0 && slices.ContainsFunc(a.allowed.offers, func(o *offer) bool { return pack.Holds(o.room, a.Size) }) {
			r.ranShort = true
		}
	}
	loads := make([]*load, len(solution.Bins))
	for i, packed := range solution.Bins {
		l := &load{wish: r.market.offers[packed.Bin%len(r.market.offers)], size: make(fit.Vector, len(articles[0].Size))}
		for _, share := range packed.Load {
			a := articles[share.Item]
			l.articles, l.wants, a.wants = append(l.articles, a), append(l.wants, a.wants[:share.Count]...), a.wants[share.Count:]
			for d, amount := range a.Size {
				l.size[d] += amount * int64(share.Count)
			}
		}
		loads[i] = l
	}
	d := &draft{slots: r.assign(loads)}
	served := 0
	for _, s := range d.slots {
		if s.load != nil {
			d.pods, served = d.pods+len(s.load.wants), served+1
		}
	}
	d.awkward = served != len(d.slots) || served != len(loads)
	return d
}

// arrivalOf lists the article of each pod, in the order in which the scheduler takes the pods.
func arrivalOf(articles []*article) []int {
	var wants []*want
	articleOf := map[*want]int{}
	for i, a := range articles {
		for _, w := range a.wants {
			wants, articleOf[w] = append(wants, w), i
		}
	}
	slices.SortStableFunc(wants, func(a, b *want) int { return inQueueOrder(a.pod, b.pod) })
	arrival := make([]int, len(wants))
	for at, w := range wants {
		arrival[at] = articleOf[w]
	}
	return arrival
}

// cutToOrder handles a draft that leaves out pods whose zones depend on each other. Which of them the packing left
// out is arbitrary, so it keeps as many as got a node, but the first ones: those are evenly spread.
func (d *draft) cutToOrder(wants []*want) []*want {
	served := 0
	for _, s := range d.slots {
		if s.load != nil {
			for _, w := range s.load.wants {
				if w.ordered {
					served++
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(wants), func(w *want) bool {
		if w.ordered && w.node == nil {
			served--
		}
		return w.ordered && served < 0
	})
}

// articles sorts the pods that need a new node into what packing can tell apart.
func (r *round) articles(wants []*want, wary bool) []*article {
	type origin struct {
		batch *batch
		menu  *menu
	}
	type likeness struct {
		menu *menu
		rest string
	}
	rules := r.hostRules()
	var articles []*article
	byOrigin, byLikeness, allowed := map[origin]*article{}, map[likeness]*article{}, map[*menu]*menu{}
	for _, w := range wants {
		if w.node != nil {
			continue
		}
		a := byOrigin[origin{w.batch, w.menu}]
		if a == nil {
			a = &article{Item: pack.Item{Size: w.batch.Kind.Requests}, suitable: w.menu}
			a.Tags, a.Caps = rules.of(w.batch.Kind)
			key := likeness{w.menu, string(a.AppendKey(nil))}
			if known := byLikeness[key]; known != nil {
				a = known
			} else {
				if allowed[w.menu] == nil {
					allowed[w.menu] = r.buyable(w.menu, wary)
				}
				a.allowed = r.bestTier(allowed[w.menu], a.Size)
				if level := rules.levels[w.batch.Kind]; level > 0 {
					a.allowed = r.evenMenu(a, len(w.batch.Pods), level+1)
				}
				byLikeness[key], articles = a, append(articles, a)
			}
			byOrigin[origin{w.batch, w.menu}] = a
		}
		a.wants, a.Count = append(a.wants, w), a.Count+1
	}
	return articles
}

// buyable is the offers of a menu that can be bought now. If wary, it leaves out zones that cannot be reached.
func (r *round) buyable(u *menu, wary bool) *menu {
	return r.market.menuOf(u.offers, func(o *offer) bool {
		switch m := r.market; {
		case !m.open(o, m.left) || !r.allows(o):
			return false
		case !wary || !o.group.bound():
			return true
		case u.covers(o.group):
			return len(m.slotsFor(o.group, []*load{{wish: o}}, m.left)) > 0
		}
		return r.surplusOf(o) < unreachable
	})
}

// bestTier keeps the offers of the best tier that has room for a size.
func (r *round) bestTier(u *menu, size fit.Vector) *menu {
	if len(r.market.expander.before) == 0 {
		return u
	}
	tier := len(r.market.offers)
	for _, o := range u.offers {
		if o.tier < tier && pack.Holds(o.room, size) {
			tier = o.tier
		}
	}
	return r.market.menuOf(u.offers, func(o *offer) bool { return o.tier == tier })
}

// evenMenu keeps one instance type for pods that spread over nodes and may be several to a node. The scheduler fills
// the new nodes evenly, so the smallest of them would hold back all the others.
func (r *round) evenMenu(a *article, pods, perNode int) *menu {
	var best *offer
	var least model.Price
	for _, o := range a.allowed.offers {
		if copies := min(o.room.Holds(a.Size), perNode); copies > 0 {
			if cost := o.cost * model.Price((pods+copies-1)/copies); best == nil || cost < least {
				best, least = o, cost
			}
		}
	}
	return r.market.menuOf(a.allowed.offers, func(o *offer) bool { return best != nil && o.Type == best.Type })
}

// problem states the articles for package pack. Bin i is offer i. If surplus counts, a second row of bins follows,
// dearer by the surplus, which pods must take where they need one zone of a group.
func (r *round) problem(articles []*article, pinned model.ZoneCounts) *pack.Problem {
	m := r.market
	problem := &pack.Problem{Limits: m.left}
	for _, o := range m.offers {
		problem.Bins = append(problem.Bins, pack.Bin{Capacity: r.packable(o, articles), Cost: int64(o.cost), Uses: o.uses})
	}
	if pinned != nil {
		for i, o := range m.offers {
			bin := problem.Bins[i]
			if nodes := int64(max(pinned[o.Zone], 1)); o.group.bound() && r.surplusOf(o) < unreachable {
				bin.Cost += bin.Cost * (int64(r.surplusOf(o)) + (nodes-1)*int64(len(o.group.offers)-1)) / nodes
			}
			problem.Bins = append(problem.Bins, bin)
		}
	}
	known := map[[2]*menu]int{}
	for _, a := range articles {
		key := [2]*menu{a.suitable, a.allowed}
		if _, ok := known[key]; !ok {
			known[key] = len(problem.Menus)
			row := a.allowed.includes
			if pinned != nil {
				row = slices.Concat(m.menuOf(a.allowed.offers, func(o *offer) bool { return a.suitable.covers(o.group) }).includes, row)
			}
			problem.Menus = append(problem.Menus, row)
		}
		a.Menu = known[key]
		problem.Items = append(problem.Items, a.Item)
	}
	return problem
}

// packable is the room of an offer that packing may use. Groups that are to be balanced are packed as the smallest of
// them, so that any of them can take any load, unless a pod needs the difference.
func (r *round) packable(o *offer, articles []*article) fit.Vector {
	if !r.settings.ScaleUp.BalanceSimilar {
		return o.room
	}
	room := slices.Clone(o.room)
	for _, peer := range r.market.peersOf(o) {
		for _, d := range []int{fit.CPU, fit.Memory} {
			if peer.room[d] < room[d] && peer.room[d] > o.room[d]*9/10 && r.market.similar(o, peer) {
				room[d] = peer.room[d]
			}
		}
	}
	if slices.ContainsFunc(articles, func(a *article) bool { return pack.Holds(o.room, a.Size) && !pack.Holds(room, a.Size) }) {
		return o.room
	}
	return room
}
