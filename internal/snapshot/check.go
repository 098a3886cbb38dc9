package snapshot

import (
	"errors"
	"maps"
	"slices"

	"github.com/davit-autoscaler/davit/internal/model"
)

// checkWhole refuses the nulls that an edited file can hold and that the model never does.
func checkWhole(s model.Sources) error {
	state, c := s.State, s.Cluster
	if state == nil || s.Inventory == nil || state.Groups == nil || state.Endings == nil ||
		slices.Contains(s.Inventory.Groups, nil) || hasNull(s.Inventory.Types) ||
		slices.Contains(state.Slots, nil) || slices.Contains(state.Backoffs, nil) || hasNull(state.Groups) || hasNull(state.Endings) ||
		hasNull(state.Absent) || hasNull(state.Shapes) || hasNull(state.Disputes) || hasNull(state.Retirements) ||
		(c.Surroundings != nil && slices.Contains(c.Surroundings.DeviceClasses, nil)) {
		return errors.New("a part of it is null")
	}
	return nil
}

func hasNull[K comparable, V any](m map[K]*V) bool {
	return slices.Contains(slices.Collect(maps.Values(m)), nil)
}
