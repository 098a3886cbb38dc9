// Package assemble joins what Kubernetes says, what AWS says and what davit remembers into the planner's snapshot.
package assemble

import (
	"fmt"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
)

// Snapshot is the world at one instant. It changes none of its sources.
func Snapshot(sources model.Sources, s *model.Settings, now time.Time) (*model.Snapshot, *owner.Verdicts) {
	return &model.Snapshot{Sources: sources, At: now, Nodes: sources.Cluster.Nodes}, owner.Judge(&sources, s, now)
}

// Remember records in current.State what later snapshots need.
func Remember(previous, current *model.Snapshot, s *model.Settings) {
	owner.Remember(&current.Sources, s, current.At)
}

// SlotNode is the name of a slot's node until it registers.
func SlotNode(slot *model.Slot) model.NodeName {
	return model.NodeName(fmt.Sprintf("(new-%d)", slot.ID))
}
