package sim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/sim/promise"
)

const (
	// settleLimit is how long a cluster may take to come to rest, and settlePace how often that is checked.
	settleLimit = 6 * time.Hour
	settlePace  = 2 * time.Minute
)

// judge has every promise checked from now on.
func (w *World) judge() Hooks {
	j := promise.New(promise.World{
		Clock: w.clock, Cloud: w.Cloud, Cluster: w.Cluster, Settings: &w.Options.Settings,
		LaunchKeepsDesired: w.scenario.Behaviour.LaunchKeepsDesired,
	})
	w.promises = j
	return Hooks{
		Started: j.Restarted, Observer: j,
		Log:          func(line LogLine) { j.Logged(line.Text) },
		CloudEvent:   j.InstanceChanged,
		CloudCall:    j.CloudCalled,
		ClusterEvent: j.ClusterChanged,
		ClusterCall:  j.ClusterCalled,
		Check:        func() error { return w.broken(j.Violations()) },
	}
}

// broken joins the violations of the promises that the scenario does not waive.
func (w *World) broken(violations []promise.Violation) error {
	var all []error
	for _, v := range violations {
		if !slices.Contains(w.scenario.Waive, v.Promise) {
			all = append(all, v)
		}
	}
	return errors.Join(all...)
}

// comeToRest lets time pass until nothing has happened for the given stretch and nothing is left undone.
func (w *World) comeToRest(stretch time.Duration) error {
	if stretch == 0 {
		return nil
	}
	end := w.Now().Add(settleLimit)
	for pace := stretch; ; pace = settlePace {
		if err := w.Run(pace); err != nil {
			return err
		}
		unsettled := w.broken(w.promises.Unsettled(stretch))
		if unsettled == nil {
			return nil
		}
		if !w.Now().Before(end) {
			return fmt.Errorf("after %s, not at rest within %s: %w", w.Now().Sub(w.Began), settleLimit, unsettled)
		}
	}
}

// skewedClock is the controller's clock, which can be wrong.
type skewedClock struct{ world *World }

func (c skewedClock) Now() time.Time                  { return c.world.Now().Add(c.world.skew) }
func (c skewedClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// skewClock makes the controller's clock jump. Its timer, like a real one, is not affected.
func (w *World) skewClock(skew time.Duration) error {
	w.skew = skew
	return nil
}
