package grow

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

// round is one packing of pods into new nodes.
type round struct {
	*Planner
	*order
	batches []*batch
	// averse holds the pods' anti-affinity terms that reach beyond a node.
	averse []fit.Rule
	splits map[splitKey][]*domain
	stands map[*offer]*stand
	// lastAccepted is the domains that would have taken the pod that was sent last.
	lastAccepted []*choice
	// surpluses remembers market.surplusFor.
	surpluses map[*offer]int
}

func newRound(p *Planner, batches []*batch, o *order) *round {
	r := &round{Planner: p, order: o, batches: batches, splits: map[splitKey][]*domain{}, surpluses: map[*offer]int{}}
	for _, b := range batches {
		for _, rule := range b.Kind.Rules {
			if rule.Self = false; rule.Type == fit.AntiAffinity && !onHost(rule) && !slices.Contains(r.averse, rule) {
				r.averse = append(r.averse, rule)
			}
		}
	}
	return r
}

func onHost(rule fit.Rule) bool { return rule.TopologyKey == corev1.LabelHostname }

// domain is the offers of a menu that agree in the labels that a kind's rules look at: as a rule, one zone.
type domain struct {
	menu *menu
	// open is the offers that can be bought, the largest first.
	open []*offer
	// best is the best offer for each size of pod seen, and pods counts those that were sent here.
	best map[[2]int64]*offer
	pods int
}

type splitKey struct {
	menu *menu
	keys string
}

// split divides a menu by the values of topology keys.
func (r *round) split(u *menu, keys []string) []*domain {
	key := splitKey{u, strings.Join(keys, " ")}
	if domains, ok := r.splits[key]; ok {
		return domains
	}
	var names []string
	members := map[string][]*offer{}
	for _, o := range u.offers {
		name := string(o.Zone)
		for _, key := range keys {
			value, ok := o.Node.Labels[key]
			if name += " "; ok {
				name += "=" + value
			}
		}
		if members[name] == nil {
			names = append(names, name)
		}
		members[name] = append(members[name], o)
	}
	slices.Sort(names)
	var domains []*domain
	for _, name := range names {
		d := &domain{menu: r.market.menuOf(members[name], func(*offer) bool { return true }), best: map[[2]int64]*offer{}}
		d.open = slices.DeleteFunc(slices.Clone(members[name]), func(o *offer) bool { return !r.market.open(o, r.market.left) || !r.allows(o) })
		slices.SortStableFunc(d.open, func(a, b *offer) int { return slices.Compare(b.room, a.room) })
		domains = append(domains, d)
	}
	r.splits[key] = domains
	return domains
}

// bestFor is the open offer of the best tier that serves pods of a size at the least cost.
func (d *domain) bestFor(requests fit.Vector, fallback *offer) *offer {
	key := [2]int64{requests[fit.CPU], requests[fit.Memory]}
	if d.best[key] == nil {
		best := fallback
		for _, o := range d.open {
			if cmp.Or(o.tier-best.tier, cmp.Compare(o.cost, best.cost)) < 0 && pack.Holds(o.room, requests) {
				best = o
			}
		}
		d.best[key] = best
	}
	return d.best[key]
}

// stand is two what-if nodes that stand for all new nodes of an offer. The probe stays empty, so that it answers for a
// fresh node. The sink takes the pods, so that they count in its zone.
type stand struct{ probe, sink *fit.Node }

func (r *round) standOf(o *offer) *stand {
	if r.stands[o] == nil {
		r.stands[o] = &stand{r.cluster.AddNode(o.Node), r.cluster.AddNode(o.Node)}
	}
	return r.stands[o]
}

// choice is a domain in which a node can be bought for a kind.
type choice struct {
	*domain
	*stand
	best *offer
	// surplus is how many other nodes the first one there takes, and sent counts the kind's pods.
	surplus, sent int
}

func (r *round) choicesOf(k *fit.Kind, keys []string) []*choice {
	var choices []*choice
	for _, d := range r.split(r.market.suitable(k), keys) {
		if at := slices.IndexFunc(d.open, func(o *offer) bool { return pack.Holds(o.room, k.Requests) }); at >= 0 {
			c := &choice{domain: d, stand: r.standOf(d.open[at]), best: d.bestFor(k.Requests, d.open[at])}
			c.surplus = r.surplusOf(c.best)
			choices = append(choices, c)
		}
	}
	return choices
}

func (r *round) surplusOf(o *offer) int {
	surplus, known := r.surpluses[o]
	if !known {
		surplus = r.market.surplusFor(o)
		r.surpluses[o] = surplus
	}
	return surplus
}

// keysOf is the topology keys, other than the hostname, by which a kind's pods depend on other pending pods.
func (r *round) keysOf(k *fit.Kind) []string {
	var keys []string
	for _, rule := range k.Rules {
		if !onHost(rule) {
			keys = append(keys, rule.TopologyKey)
		}
	}
	for _, rule := range r.averse {
		if k.SelectedBy(rule.Selector) {
			keys = append(keys, rule.TopologyKey)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// chooseDomains gives each pod the offers that would serve it. Pods that depend on each other's zones get one zone
// each, in an order that the scheduler's rules allow. Every zone that could be bought counts for a spread, so that
// the spread is even before the nodes exist. The cluster is left as it was.
func (r *round) chooseDomains() []*want {
	nodes := r.roomy(r.batches, r.usable)
	defer r.cluster.Undo(r.cluster.Mark())
	r.stands = map[*offer]*stand{}
	var tied []*tiedBatch
	var loose []*want
	for _, b := range r.batches {
		u := r.market.suitable(b.Kind)
		if keys := r.keysOf(b.Kind); len(keys) > 0 {
			tied = append(tied, &tiedBatch{b, b.Pods, r.choicesOf(b.Kind, keys)})
			continue
		}
		if !b.Kind.Plain {
			u = r.reachable(b.Kind, u)
		}
		for _, pod := range b.Pods {
			loose = append(loose, &want{pod: pod, batch: b, menu: u})
		}
	}
	var wants []*want
	for rooms, sent := newRooms(nodes), -1; sent < len(wants); {
		sent = len(wants)
		for _, t := range tied {
			wants = r.send(t, rooms, wants)
		}
	}
	if len(wants) == 1 && wants[0].node == nil {
		// Nothing depends on a lone pod's zone, so any that takes it will do.
		wants[0].menu = r.market.menuOf(r.market.offers, func(o *offer) bool {
			return slices.ContainsFunc(r.lastAccepted, func(c *choice) bool { return c.menu.has(o) })
		})
	}
	return append(wants, loose...)
}

// reachable narrows a menu to the zones where the pods that are there already leave room for the kind.
func (r *round) reachable(k *fit.Kind, u *menu) *menu {
	refusing := slices.DeleteFunc(r.choicesOf(k, nil), func(c *choice) bool { return r.cluster.Fits(k, c.probe) })
	if len(refusing) == 0 {
		return u
	}
	return r.market.menuOf(u.offers, func(o *offer) bool {
		return !slices.ContainsFunc(refusing, func(c *choice) bool { return c.menu.has(o) })
	})
}

// tiedBatch is a batch whose pods get their zones one by one.
type tiedBatch struct {
	batch   *batch
	pods    []*model.Pod
	choices []*choice
}

// send finds a place for as many of a batch's pods as the rules allow now, and appends them to wants.
func (r *round) send(t *tiedBatch, rooms rooms, wants []*want) []*want {
	if len(t.pods) == 0 {
		return wants
	}
	k := t.batch.Kind
	nodes := slices.Collect(rooms.holding(k.Requests))
	for ; len(t.pods) > 0; t.pods = t.pods[1:] {
		w := &want{pod: t.pods[0], batch: t.batch, ordered: true}
		accepting := slices.DeleteFunc(slices.Clone(t.choices), func(c *choice) bool { return !r.cluster.Fits(k, c.probe) })
		if w.node, nodes = r.spareRoom(k, nodes, accepting); w.node != nil {
			r.cluster.Place(w.pod, w.node)
		} else if len(accepting) > 0 {
			c := slices.MinFunc(accepting, func(a, b *choice) int { return r.compareChoices(k, a, b) })
			w.menu, c.sent, c.pods, r.lastAccepted = c.menu, c.sent+1, c.pods+1, accepting
			r.cluster.Place(w.pod, c.sink)
		} else {
			break
		}
		wants = append(wants, w)
	}
	return wants
}

// spareRoom finds room that a new node in another zone has made usable. It also returns the nodes worth asking again:
// one that refuses the kind while a fresh node in its zone would not, refuses it for good.
func (r *round) spareRoom(k *fit.Kind, nodes []*fit.Node, accepting []*choice) (*fit.Node, []*fit.Node) {
	kept := 0
	for i, n := range nodes {
		if r.mayUse(k, n) && r.cluster.Fits(k, n) {
			return n, slices.Delete(nodes, kept, i)
		}
		if !slices.ContainsFunc(accepting, func(c *choice) bool { return c.best.Zone == n.Model.Zone }) {
			nodes[kept] = n
			kept++
		}
	}
	return nil, nodes[:kept]
}

func (r *round) compareChoices(k *fit.Kind, a, b *choice) int {
	order := cmp.Or(a.best.tier-b.best.tier, cmp.Compare(a.best.cost, b.best.cost))
	if order == 0 && k.Soft {
		order = r.cluster.Score(k, b.probe) - r.cluster.Score(k, a.probe)
	}
	return cmp.Or(order, a.sent-b.sent, a.surplus-b.surplus, a.best.group.zones[a.best.Zone]-b.best.group.zones[b.best.Zone], a.pods-b.pods)
}
