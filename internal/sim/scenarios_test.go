package sim_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/davit-autoscaler/davit/internal/sim"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
	"github.com/davit-autoscaler/davit/scenarios"
)

func load(t testing.TB, name string) *sim.Scenario {
	t.Helper()
	f, err := scenarios.Files.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	s, err := sim.Read("scenarios/"+name, f)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// history writes down a run, for whoever has to understand a failure.
func history(lines *[]string) sim.Hooks {
	var w *sim.World
	add := func(format string, args ...any) {
		if w != nil {
			*lines = append(*lines, fmt.Sprintf("%10s ", w.Now().Sub(w.Began))+fmt.Sprintf(format, args...))
		}
	}
	return sim.Hooks{
		Ready:   func(world *sim.World) { w = world },
		Started: func() { add("controller starts") },
		Step:    func(s sim.Step) { add("--- %s", s.Say) },
		Log:     func(line sim.LogLine) { add("%s", line.Text) },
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

// TestScenarios plays every file. With -v it shows each one's history; otherwise only the end of one that fails.
func TestScenarios(t *testing.T) {
	for _, name := range scenarios.Names() {
		t.Run(strings.TrimSuffix(name, ".yaml"), func(t *testing.T) {
			t.Parallel()
			var lines []string
			w, err := sim.Play(load(t, name), history(&lines))
			if testing.Verbose() {
				t.Log("\n" + strings.Join(lines, "\n"))
			} else if err != nil {
				t.Log("\n" + strings.Join(lines[max(0, len(lines)-25):], "\n"))
			}
			if err != nil && w != nil && w.Plan != nil {
				for _, stay := range w.Plan.Stays[:min(len(w.Plan.Stays), 10)] {
					t.Log("stays:", stay.Node, stay.Reasons)
				}
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}
