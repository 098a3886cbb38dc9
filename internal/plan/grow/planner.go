// Package grow plans scale-up. It seats pods on the room that exists or is coming, and buys the cheapest nodes for
// the rest, over all groups and zones at once.
//
// A purchase has four steps: pods that are tied to other pods' zones get a zone (domain.go), package pack cuts the
// demand into nodes (draft.go), each node gets a group and a zone that AWS will honour (assign.go, arrange.go), and
// every pod is put on its node under the scheduler's own rules (buy.go). Only the last step is trusted.
package grow

import (
	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/pack"
)

// Planner holds one plan's seats and purchases.
type Planner struct {
	snapshot *model.Snapshot
	settings *model.Settings
	plan     *model.Plan
	movable  func(*model.Pod) bool
	cluster  *fit.Cluster
	// market is nil until something may have to be bought.
	market *market

	// seats and bought only grow, except by undo.
	seats      []seat
	bought     []*purchase
	purchaseOf map[*fit.Node]*purchase
	rehoused   map[model.NodeName]bool
	// ranShort is set once a limit has left out a pod that a node could have been bought for.
	ranShort bool
}

// seat is a pod that the plan has put on a node.
type seat struct {
	pod  *model.Pod
	kind *fit.Kind
	node *fit.Node
}

// purchase is one node that the plan launches.
type purchase struct {
	slot
	node  *fit.Node
	why   *model.Reason
	trial bool
}

// New starts a plan. movable tells the pods that need room elsewhere when their node goes.
func New(snapshot *model.Snapshot, settings *model.Settings, plan *model.Plan, movable func(*model.Pod) bool) *Planner {
	return &Planner{
		snapshot: snapshot, settings: settings, plan: plan, movable: movable, cluster: fit.FromSnapshot(snapshot, settings),
		purchaseOf: map[*fit.Node]*purchase{}, rehoused: map[model.NodeName]bool{},
	}
}

// Serve finds or buys room for every pod that needs it. Pods that wait now come first, then those of nodes that go by
// davit's own choice, and reserved room last.
func (p *Planner) Serve() {
	pending := p.pending()
	due := p.seat(p.batches(pending.due), anyNode)
	due = append(due, p.seat(p.batches(p.displaced()), anyNode)...)
	p.continueDrains()
	if p.raiseFloors() {
		due = p.seat(due, isAdded)
	}
	p.explain(p.buyByPriority(due))
	p.tryDisputed(p.batches(pending.disputed))
	p.seat(p.batches(pending.unjudged), anyNode)
	p.delay(p.seat(p.batches(pending.young), anyNode))
	p.replaceRetiring()
	for _, reservation := range p.snapshot.Reservations {
		p.plan.Reservations = append(p.plan.Reservations, p.reserve(reservation))
	}
}

// Cluster is the what-if cluster with every seat and purchase so far.
func (p *Planner) Cluster() *fit.Cluster { return p.cluster }

// Rehoused reports whether every pod of a leaving or retiring node has a seat on a ready node.
func (p *Planner) Rehoused(node model.NodeName) bool { return p.rehoused[node] }

// Added counts the nodes that the plan launches in a group; nil if there are none.
func (p *Planner) Added(group model.GroupName) model.ZoneCounts {
	var added model.ZoneCounts
	for _, b := range p.bought {
		if b.offer.Group == group {
			if added == nil {
				added = model.ZoneCounts{}
			}
			added[b.offer.Zone]++
		}
	}
	return added
}

// mark is a point to which a plan can be undone.
type mark struct {
	cluster       fit.Mark
	seats, bought int
}

func (p *Planner) mark() mark { return mark{p.cluster.Mark(), len(p.seats), len(p.bought)} }

func (p *Planner) undo(m mark) {
	p.cluster.Undo(m.cluster)
	for _, b := range p.bought[m.bought:] {
		delete(p.purchaseOf, b.node)
		p.book(b.slot, -1)
	}
	p.seats, p.bought = p.seats[:m.seats], p.bought[:m.bought]
}

// add buys one node.
func (p *Planner) add(s slot, why *model.Reason) *purchase {
	b := &purchase{slot: s, node: p.cluster.AddNode(s.offer.Node), why: why}
	p.bought, p.purchaseOf[b.node] = append(p.bought, b), b
	p.book(s, 1)
	return b
}

// book enters a node in the limits and in its group's counts, or with -1 takes it out.
func (p *Planner) book(s slot, count int) {
	pack.Spend(s.offer.uses, p.market.left, count)
	g := s.offer.group
	g.zones[s.offer.Zone] += count
	if s.surplus {
		g.surplus += count
	}
	if s.pinned {
		g.pinned += count
	}
	if s.spills {
		g.spilled += count
	}
}

// Terms narrow a purchase.
type Terms struct {
	// Avoid picks offerings that must not be bought; it may be nil.
	Avoid func(*model.Offering) bool
	// Reason is the reason of the launch.
	Reason model.Reason
}

// Quote is a purchase that stands unless it is undone.
type Quote struct {
	// Nodes includes the surplus.
	Nodes    []model.PlannedNode
	Unplaced []*model.Pod
	// Cost is whichever of Price and ListPrice the expander compares.
	Price, ListPrice, Cost model.Price

	planner *Planner
	before  mark
}

// Quote buys the cheapest new nodes for the pods, within all limits. It uses no room that was there before.
func (p *Planner) Quote(pods []*model.Pod, terms Terms) *Quote {
	q := &Quote{planner: p, before: p.mark()}
	first := len(p.cluster.Nodes())
	left := p.buy(p.batches(pods), &order{Terms: terms, usable: func(n *fit.Node) bool { return n.Index >= first }})
	q.Nodes, q.Unplaced = p.planned(q.before), podsOf(left)
	for _, b := range p.bought[q.before.bought:] {
		q.Price, q.ListPrice, q.Cost = q.Price+b.offer.Price, q.ListPrice+b.offer.ListPrice, q.Cost+b.offer.cost
	}
	return q
}

// Undo takes the purchase back, and with it every later edit of the cluster.
func (q *Quote) Undo() { q.planner.undo(q.before) }
