package controller

import (
	"maps"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
)

const (
	// reversalWindow is how soon after an eviction a launch for the same workload counts as its result.
	reversalWindow = 2 * time.Minute
	// A workload's hold doubles with each reversal. It starts again once it has run out for as long as it lasted, and
	// reversalMemory more.
	firstReversalHold, longestReversalHold = 20 * time.Minute, 24 * time.Hour
	reversalMemory                         = time.Hour
)

// noteReversals watches for a removal that davit made to save money and then had to take back, by a launch for the
// evicted pods or by calling the drain off. Whatever the planner and the scheduler disagree on, the cycle then ends.
func (c *Controller) noteReversals(e model.Event) {
	saving := e.Cause == model.CauseUnderused || e.Cause == model.CauseCheaper
	switch {
	case e.Kind == model.Evicted && saving && e.Pods[0].Role == model.RoleWorkload:
		maps.DeleteFunc(c.moved, func(_ model.WorkloadKey, at time.Time) bool { return c.Now().Sub(at) > reversalWindow })
		c.moved[e.Pods[0].Owner] = c.Now()
	case e.Kind == model.Launched:
		for _, pod := range e.Pods {
			if at, moved := c.moved[pod.Owner]; moved && pod.Node == "" && c.Now().Sub(at) <= reversalWindow {
				c.reverse(pod)
			}
		}
	case e.Kind == model.DrainUndone && saving && e.Reason.Code == grow.CodeNoRoomLeft:
		for _, pod := range e.Node.Pods {
			c.reverse(pod)
		}
	}
}

func (c *Controller) reverse(pod *model.Pod) {
	now, all := c.Now(), c.State.Reversals
	maps.DeleteFunc(all, func(_ model.WorkloadKey, r model.Reversal) bool { return now.Sub(r.Until) > r.Hold+reversalMemory })
	if last := all[pod.Owner]; pod.Role == model.RoleWorkload && pod.Owner != "" && !now.Before(last.Until) {
		hold := min(max(2*last.Hold, firstReversalHold), longestReversalHold)
		all[pod.Owner] = model.Reversal{Until: now.Add(hold), Hold: hold}
	}
}
