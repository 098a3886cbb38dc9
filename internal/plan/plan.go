// Package plan decides what davit should do now: a snapshot and the settings go in, and a plan comes out. It and the
// packages below it use no client, clock or global randomness, so the same input always gives the same plan.
package plan

import (
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
	"github.com/davit-autoscaler/davit/internal/plan/shrink"
)

// Scope says how much of a plan is wanted.
type Scope int

// The scopes.
const (
	// GrowOnly leaves out the scale-down pass, for the quickest answer to pending pods.
	GrowOnly Scope = iota
	Full
)

// Make plans for the moment of the snapshot. Scale-down works on the cluster as scale-up leaves it, so the two never
// count on the same room.
func Make(snapshot *model.Snapshot, settings *model.Settings, scope Scope) *model.Plan {
	plan := &model.Plan{}
	planner := newPlanner(snapshot, settings, plan)
	planner.Serve()
	if scope == Full {
		shrink.Pass(snapshot, settings, planner, plan)
	}
	planner.Finish()
	return plan
}

// Options is what each group could do for the pods that need a new node. It is the question put to a gRPC expander.
func Options(snapshot *model.Snapshot, settings *model.Settings) []grow.Option {
	return newPlanner(snapshot, settings, &model.Plan{}).Options()
}

func newPlanner(snapshot *model.Snapshot, settings *model.Settings, plan *model.Plan) *grow.Planner {
	return grow.New(snapshot, settings, plan, func(pod *model.Pod) bool { return shrink.Movable(pod, settings, snapshot.At) })
}
