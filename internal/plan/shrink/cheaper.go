package shrink

import (
	"maps"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
)

const (
	// maxPools and maxSingles bound the pools, and the single nodes of each, that one pass asks a quote for.
	maxPools, maxSingles = 4, 6
	// maxQuotes bounds the purchases of one replacement: one for its pods, and more for those that a rehearsal strands.
	maxQuotes = 3
	// maxForgonePods bounds the pods, of all pools together, that are repacked only to report a saving.
	maxForgonePods = 200
	// baselineLife is how long a replacement that saved nothing forbids the next under the same load.
	baselineLife = 24 * time.Hour
)

// swap is a set of nodes and what replacing them would save.
type swap struct {
	nodes  []*node
	saving model.Price
}

func priceOf(nodes []*node) (price model.Price) {
	for _, n := range nodes {
		price += n.worth
	}
	return price
}

// replaceWithCheaper starts the best replacement that it finds or, while that is off, reports what it would save.
func (p *pass) replaceWithCheaper() {
	if !p.settings.Replace.Cheaper {
		p.reportForgone()
		return
	}
	most := min(p.allowance(), p.settings.ScaleDown.MaxDrains)
	closed := p.Policy != nil && !p.Policy.Disruption.During.Open(p.At)
	if most < 1 || closed || p.replacing() {
		return
	}
	baseline := p.baseline()
	if last := p.State.Baseline; last != nil && last.Load.Equal(baseline.Load) && baseline.Bill >= last.Bill && p.before(last.At.Add(baselineLife)) {
		return
	}
	pools := p.wastefulPools()
	for _, pool := range pools[:min(len(pools), maxPools)] {
		best := p.bestSwap(pool, most)
		if best.saving == 0 {
			continue
		}
		price := priceOf(best.nodes)
		reason := Cheaper.Because("the pods of %s at %s can run for %s", model.Count(len(best.nodes), "node"), price, price-best.saving)
		p.appraise(pool, best.nodes, reason)
		p.retire(best.nodes, model.Replacement{Cause: model.CauseCheaper, Saving: best.saving, Baseline: baseline, Reason: reason})
		return
	}
}

func (p *pass) baseline() *model.Baseline {
	b := &model.Baseline{At: p.At}
	for _, n := range p.managed {
		if n.Phase != model.PhaseLeaving {
			b.Bill += n.Price
			b.Load.MilliCPU += n.load.milliCPU
			b.Load.Memory += n.load.memory
		}
	}
	return b
}

// bestSwap tries the most wasteful nodes together and alone, and then drops each node that does not pay its way.
func (p *pass) bestSwap(pool *pool, most int) swap {
	var best swap
	try := func(nodes []*node) {
		if saving := p.savingOf(pool, nodes); saving > best.saving {
			best = swap{nodes, saving}
		}
	}
	for size := min(most, len(pool.nodes)); size > 1; size = size * 2 / 3 {
		try(pool.nodes[:size])
	}
	// Half of the tries move through the pool with the clock, so that nodes that only look wasteful hide no others.
	fixed := min(len(pool.nodes), maxSingles/2)
	for i := range fixed {
		try(pool.nodes[i : i+1])
	}
	rest, turn := pool.nodes[fixed:], int(p.At.Unix()/60)*fixed
	for i := range min(len(rest), fixed) {
		try([]*node{rest[(turn+i)%len(rest)]})
	}
	for i := len(best.nodes) - 1; i >= 0 && len(best.nodes) > 1; i-- {
		fewer := slices.Delete(slices.Clone(best.nodes), i, i+1)
		if saving := p.savingOf(pool, fewer); saving > 0 && !p.worthwhile(best.saving-saving, best.nodes[i].worth) {
			best = swap{fewer, saving}
		}
	}
	return best
}

// savingOf is what replacing the nodes would save; 0 if they may not be replaced or it is too little.
func (p *pass) savingOf(pool *pool, nodes []*node) model.Price {
	saving, undo := p.appraise(pool, nodes, model.Reason{})
	undo()
	return saving
}

// appraise replaces the nodes in the what-if cluster. The saving is 0 if that breaks a rule or saves too little.
func (p *pass) appraise(pool *pool, nodes []*node, reason model.Reason) (saving model.Price, undo func()) {
	mark, allowed := p.openRoom().mark(), true
	for _, n := range nodes {
		allowed = allowed && len(p.belowMinimum(n)) == 0
		p.account(n, -1)
	}
	seated, left := p.displace(nodes, false)
	var quotes []*grow.Quote
	undo = func() {
		if len(quotes) > 0 {
			quotes[0].Undo()
		}
		p.room.undo(mark)
		for _, n := range nodes {
			p.account(n, +1)
		}
	}
	terms := grow.Terms{Reason: reason, Avoid: func(o *model.Offering) bool { return !p.mayMove(pool.tier, o) }}
	for saving = priceOf(nodes); allowed && len(quotes) < maxQuotes; {
		quote := p.quoteFor(left, terms)
		quotes, saving = append(quotes, quote), saving-quote.Price
		if len(quote.Unplaced) > 0 || !p.worthwhile(saving, priceOf(nodes)) || !p.staysBalanced(nodes) || slices.ContainsFunc(left, p.folds) {
			break
		}
		// While replacement is off nothing is evicted, and a report is not worth the time of a rehearsal.
		if seated = append(seated, left...); !p.settings.Replace.Cheaper {
			return saving, undo
		}
		if left = p.rehearse(seated); len(left) == 0 {
			return saving, undo
		}
		seated = slices.DeleteFunc(seated, func(m move) bool { return slices.Contains(left, m) })
		for _, m := range left {
			p.cluster.Unplace(m.pod, m.to)
		}
	}
	return 0, undo
}

// quoteFor buys nodes for the moves, and notes where each one goes.
func (p *pass) quoteFor(moves []move, terms grow.Terms) *grow.Quote {
	first := len(p.cluster.Nodes())
	quote := p.grower.Quote(podsOf(moves), terms)
	seats := map[*model.Pod]*fit.Node{}
	for _, added := range p.cluster.Nodes()[first:] {
		for _, pod := range added.Pods() {
			seats[pod] = added
		}
	}
	for i := range moves {
		moves[i].to = seats[moves[i].pod]
	}
	return quote
}

// staysBalanced reports whether the groups that must be even are, once the nodes have gone and the launches have come.
func (p *pass) staysBalanced(nodes []*node) bool {
	return !slices.ContainsFunc(nodes, func(n *node) bool { return n.group.keepsBalance() && !p.futureZones(n.group).Balanced() })
}

// futureZones is the group's zones with this plan's launches, and without the nodes that are to go.
func (p *pass) futureZones(g *group) model.ZoneCounts {
	zones := maps.Clone(g.zones)
	for zone, count := range p.grower.Added(g.Name) {
		shift(zones, zone, count)
	}
	return zones
}

// folds reports whether a move to a new node has gathered a softly spread service into one node or zone.
func (p *pass) folds(m move) bool {
	if !m.kind.Soft {
		return false
	}
	defer p.cluster.Undo(p.cluster.Mark())
	p.cluster.Unplace(m.pod, m.to)
	return p.cluster.Folds(m.kind, m.from, m.to)
}

// reportForgone prices the most wasteful nodes of each pool, together or, failing that, the first alone.
func (p *pass) reportForgone() {
	pools := p.wastefulPools()
	pools = pools[:min(len(pools), maxPools)]
	for _, pool := range pools {
		size, pods := 1, pool.nodes[0].evictions
		for ; size < len(pool.nodes) && pods+pool.nodes[size].evictions <= maxForgonePods/len(pools); size++ {
			pods += pool.nodes[size].evictions
		}
		saving := p.savingOf(pool, pool.nodes[:size])
		if saving == 0 && size > 1 {
			saving = p.savingOf(pool, pool.nodes[:1])
		}
		p.plan.Forgone += saving
	}
	if p.plan.Forgone > 0 {
		p.plan.Findings = append(p.plan.Findings, model.Finding{
			Severity: model.Info,
			Reason: SavingForgone.Because("replacing nodes with cheaper ones would save at least %s", p.plan.Forgone).
				Fix("pass --replace-with-cheaper"),
		})
	}
}
