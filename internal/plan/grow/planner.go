// Package grow plans scale-up.
package grow

import (
	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

// Planner holds one plan's seats and purchases.
type Planner struct{}

// New starts a plan.
func New(snapshot *model.Snapshot, settings *model.Settings, plan *model.Plan, movable func(*model.Pod) bool) *Planner {
	panic("pending")
}

// Serve finds or buys room for every pod that needs it.
func (p *Planner) Serve() { panic("pending") }

// Finish writes the purchases into the plan.
func (p *Planner) Finish() { panic("pending") }

// Cluster is the what-if cluster with every seat and purchase so far.
func (p *Planner) Cluster() *fit.Cluster { panic("pending") }

// Rehoused reports whether every pod of a leaving or retiring node has a seat on a ready node.
func (p *Planner) Rehoused(node model.NodeName) bool { panic("pending") }

// Added counts the nodes that the plan launches in a group; nil if there are none.
func (p *Planner) Added(group model.GroupName) model.ZoneCounts { panic("pending") }

// Terms narrow a quote.
type Terms struct {
	Avoid  func(*model.Offering) bool
	Reason model.Reason
}

// Quote is a purchase that can be taken back.
type Quote struct {
	Nodes                  []model.PlannedNode
	Unplaced               []*model.Pod
	Price, ListPrice, Cost model.Price
}

// Quote buys the cheapest new nodes for the pods.
func (p *Planner) Quote(pods []*model.Pod, terms Terms) *Quote { panic("pending") }

// Undo takes the purchase back.
func (q *Quote) Undo() { panic("pending") }
