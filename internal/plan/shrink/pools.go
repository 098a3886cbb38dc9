package shrink

import (
	"cmp"
	"slices"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

// tier is the standing of a group: nodes are replaced together only with others of their tier.
type tier struct {
	priority int
	market   model.Market
}

// pool is the nodes of one tier that cost more than their pods need, the most wasteful first.
type pool struct {
	tier
	nodes     []*node
	offerings []*model.Offering
	// anyKind is the tariff of all the offerings. The others have only those that take a kind.
	anyKind  *tariff
	byKind   map[*fit.Kind]*tariff
	byTakers map[string]*tariff
}

func (p *pass) tierOf(g *model.Group) tier { return tier{p.grower.Priority(g.Name), g.Facts.Market} }

// mayMove reports whether work may move from a tier to an offering. Priority beats price, and price alone changes the
// market only under the price expander.
func (p *pass) mayMove(from tier, to *model.Offering) bool {
	if priority := p.grower.Priority(to.Group); priority != from.priority {
		return priority > from.priority
	}
	return to.Market == from.market || slices.Contains(p.settings.ScaleUp.Expanders, "price")
}

func (p *pass) newPool(t tier) *pool {
	pool := &pool{tier: t, byKind: map[*fit.Kind]*tariff{}, byTakers: map[string]*tariff{}}
	for _, g := range p.Groups {
		for _, o := range g.Offerings {
			if o.Blocked == nil && p.mayMove(t, o) {
				pool.offerings = append(pool.offerings, o)
			}
		}
	}
	pool.anyKind = newTariff(p.cluster, pool.offerings)
	return pool
}

func (pool *pool) tariffFor(c *fit.Cluster, k *fit.Kind) *tariff {
	if pool.byKind[k] == nil {
		var takers []*model.Offering
		key := make([]byte, len(pool.offerings))
		for i, o := range pool.offerings {
			if c.Admits(k, o.Node) && c.Room(o.Node).Holds(k.Requests) > 0 {
				takers, key[i] = append(takers, o), 1
			}
		}
		if pool.byTakers[string(key)] == nil {
			pool.byTakers[string(key)] = newTariff(c, takers)
		}
		pool.byKind[k] = pool.byTakers[string(key)]
	}
	return pool.byKind[k]
}

// worthwhile reports whether a saving on a price meets the minimum.
func (p *pass) worthwhile(saving, price model.Price) bool {
	return saving > 0 && float64(saving)*100 >= float64(price)*p.settings.Replace.MinSavingPercent
}

// wastefulPools sorts the nodes that might be worth replacing into pools, the pool of the most wasteful node first.
func (p *pass) wastefulPools() []*pool {
	var pools []*pool
	byGroup := map[*group]*pool{}
	for _, n := range p.managed {
		if !p.replaceable(n) {
			continue
		}
		if byGroup[n.group] == nil {
			t := p.tierOf(n.group.Group)
			i := slices.IndexFunc(pools, func(pool *pool) bool { return pool.tier == t })
			if i < 0 {
				i, pools = len(pools), append(pools, p.newPool(t))
			}
			byGroup[n.group] = pools[i]
		}
		pool := byGroup[n.group]
		n.worth = n.leastPrice()
		wasteful := func(t *tariff) bool {
			n.waste = n.worth - model.Price(min(t.bound(n.load), float64(n.worth)))
			return p.worthwhile(n.waste, n.worth)
		}
		if wasteful(pool.anyKind) && wasteful(pool.tariffFor(p.cluster, p.cluster.KindOf(n.largest))) && n.arrival() == nil {
			pool.nodes = append(pool.nodes, n)
		}
	}
	pools = slices.DeleteFunc(pools, func(pool *pool) bool { return len(pool.nodes) == 0 })
	mostWasteful := func(a, b *node) int { return cmp.Compare(b.waste, a.waste) }
	for _, pool := range pools {
		slices.SortStableFunc(pool.nodes, mostWasteful)
	}
	slices.SortStableFunc(pools, func(a, b *pool) int { return mostWasteful(a.nodes[0], b.nodes[0]) })
	return pools
}

// leastPrice is the node's price in the cheapest zone of its group. Spot prices differ by zone and by the hour, and
// chasing them would never end.
func (n *node) leastPrice() model.Price {
	price := n.Price
	for _, o := range n.group.Offerings {
		if o.Type == n.Type {
			price = min(price, o.Price)
		}
	}
	return price
}

// replaceable reports whether nothing of the node's own forbids replacing it with cheaper ones.
func (p *pass) replaceable(n *node) bool {
	if n.Phase != model.PhaseReady || n.fate != kept || n.largest == nil || n.due != "" || len(n.blocks) > 0 ||
		n.reversed || n.undrainable() || n.group.size-n.Weight < n.group.Min {
		return false
	}
	if !p.settings.Replace.Cheaper {
		return true
	}
	ripe := n.Created.Add(p.settings.Replace.MinAge)
	for _, h := range n.group.cooldown {
		ripe = later(ripe, h.until)
	}
	return !p.before(ripe)
}
