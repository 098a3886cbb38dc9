package chaos_test

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/davit-autoscaler/davit/internal/sim"
	"github.com/davit-autoscaler/davit/internal/sim/chaos"
)

var (
	first   = flag.Uint64("first", 1, "the first seed")
	seeds   = flag.Uint64("seeds", 20, "how many seeds to run")
	history = flag.Bool("history", false, "print the scenario and history of each failing seed as it is")
	reduce  = flag.Bool("reduce", false, "cut each failing seed down, and print its scenario and history")
)

func TestSeeds(t *testing.T) {
	debug.SetGCPercent(1000) // a run's heap is so small that the collector would take half the time
	for seed := *first; seed < *first+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			c := chaos.Generate(seed)
			err := c.Play()
			if err == nil {
				return
			}
			if *reduce {
				c = c.Reduce()
			}
			if *reduce || *history {
				var lines []string
				err = c.Play(sim.History(&lines))
				t.Logf("\n%s\n%s", c.YAML(), strings.Join(lines, "\n"))
			}
			t.Errorf("seed %d: %v\nreplay it with: go test ./internal/sim/chaos -run Seeds -first %d -seeds 1 -reduce", seed, err, seed)
		})
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	var one, two []string
	err, again := chaos.Generate(*first).Play(sim.History(&one)), chaos.Generate(*first).Play(sim.History(&two))
	if fmt.Sprint(err) != fmt.Sprint(again) || !slices.Equal(one, two) || len(one) < 10 {
		t.Errorf("histories of %d and %d lines differ, ending in %v and %v", len(one), len(two), err, again)
	}
}
