package sim

import (
	"cmp"
	"fmt"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
)

// History writes down a run, for whoever has to understand a failure.
func History(lines *[]string) Hooks {
	var w *World
	steps := 0
	add := func(format string, args ...any) {
		if w != nil {
			*lines = append(*lines, fmt.Sprintf("%10s ", w.Now().Sub(w.Began))+fmt.Sprintf(format, args...))
		}
	}
	return Hooks{
		Ready:   func(world *World) { w = world },
		Started: func() { add("controller starts") },
		Stopped: func() { add("controller stops") },
		Step:    func(s Step) { steps++; add("--- step %d %s", steps, s.Say) },
		Log:     func(line LogLine) { add("%s", line.Text) },
		CloudEvent: func(e cloud.Event) {
			if in := e.Instance; e.Kind == cloud.EventLaunched || e.Kind == cloud.EventTerminating {
				add("aws: %s %s/%s %s by %s", e.Kind, in.Group, in.Zone, in.DNSName, cmp.Or(in.EndedBy, in.LaunchedBy))
			}
		},
		CloudCall: func(c cloud.Call) {
			if c.Write {
				add("aws: %s %s %s %d: %s", c.Action, c.Group, c.Zone, c.Count, c.Outcome)
			}
		},
		ClusterEvent: func(e cluster.Event) {
			if e.Kind == cluster.PodBound || e.Kind == cluster.PodEvicted || e.Kind == cluster.PodKilled {
				add("kube: %s %s %s", e.Kind, e.Pod.Object.Name, e.Node)
			}
		},
	}
}
