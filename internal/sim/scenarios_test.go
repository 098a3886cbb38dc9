package sim_test

import (
	"strings"
	"testing"

	"github.com/davit-autoscaler/davit/internal/sim"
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

// TestScenarios plays every file. With -v it shows each one's history; otherwise only the end of one that fails.
func TestScenarios(t *testing.T) {
	for _, name := range scenarios.Names() {
		t.Run(strings.TrimSuffix(name, ".yaml"), func(t *testing.T) {
			t.Parallel()
			var lines []string
			w, err := sim.Play(load(t, name), sim.History(&lines))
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
