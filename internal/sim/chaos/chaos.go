// Package chaos turns a seed into a scenario full of faults, plays it under the promise checkers, and cuts a failing
// one down to the few steps that matter.
package chaos

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"

	"github.com/davit-autoscaler/davit/internal/sim"
	"github.com/davit-autoscaler/davit/internal/sim/promise"
)

// Case is a generated scenario. Its parts are never edited, so copies may share them.
type Case struct {
	start object
	steps []object
	calm  object
}

func (c Case) document() object {
	doc := maps.Clone(c.start)
	doc["steps"] = append(slices.Clip(c.steps), c.calm)
	return doc
}

// YAML is the case as a scenario file, with a line for each group, workload and step.
func (c Case) YAML() string {
	var out bytes.Buffer
	doc := c.document()
	for _, key := range slices.Sorted(maps.Keys(doc)) {
		if items, ok := doc[key].([]object); ok && len(items) > 0 {
			fmt.Fprintf(&out, "%s:\n", key)
			for _, item := range items {
				fmt.Fprintf(&out, "  - %s\n", flow(item))
			}
		} else {
			fmt.Fprintf(&out, "%s: %s\n", key, flow(doc[key]))
		}
	}
	return out.String()
}

// flow writes JSON, which is YAML too.
func flow(value any) []byte {
	text, _ := json.Marshal(value) // the generator makes only plain values
	return text
}

// Play runs the case. A step that finds no instance to act on only waits. A panic is a fault that was not isolated.
func (c Case) Play(hooks ...sim.Hooks) (err error) {
	scenario, err := sim.Read("case", bytes.NewReader(flow(c.document())))
	if err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = promise.Violation{Promise: promise.FaultsIsolated, Text: fmt.Sprintf("panic: %v\n%s", cause, debug.Stack())}
		}
	}()
	w, err := sim.New(scenario, hooks...)
	if err != nil {
		return err
	}
	defer w.Close()
	for _, step := range scenario.Steps {
		if err = w.Do(step); errors.Is(err, sim.ErrNoInstance) {
			err = w.Run(step.Wait)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Broken returns the promise that err reports, or nothing.
func Broken(err error) promise.Promise {
	v, _ := errors.AsType[promise.Violation](err)
	return v.Promise
}

// Reduce drops the steps, groups, workloads and settings without which the case still breaks the same promise.
func (c Case) Reduce() Case {
	want := Broken(c.Play())
	if want == "" {
		return c
	}
	try := func(smaller Case) bool {
		if Broken(smaller.Play()) != want {
			return false
		}
		c = smaller
		return true
	}
	for i := len(c.steps) - 1; i >= 0; i-- {
		if !try(Case{c.start, without(c.steps, i), c.calm}) && len(c.steps[i]) > 1 {
			idle := slices.Clone(c.steps)
			idle[i] = object{"wait": idle[i]["wait"]}
			try(Case{c.start, idle, c.calm})
		}
	}
	with := func(key string, value any) Case {
		start := maps.Clone(c.start)
		start[key] = value
		return Case{start, c.steps, c.calm}
	}
	for _, key := range []string{"objects", "workloads", "groups"} {
		for i := len(c.start[key].([]object)) - 1; i >= 0; i-- {
			try(with(key, without(c.start[key].([]object), i)))
		}
	}
	for _, key := range []string{"behaviour", "kubernetes", "role"} {
		for _, field := range slices.Sorted(maps.Keys(c.start[key].(object))) {
			rest := maps.Clone(c.start[key].(object))
			delete(rest, field)
			try(with(key, rest))
		}
	}
	return c
}

func without[T any](items []T, i int) []T { return slices.Delete(slices.Clone(items), i, i+1) }
