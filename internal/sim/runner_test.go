package sim_test

import (
	"strings"
	"testing"

	"github.com/davit-autoscaler/davit/internal/sim"
)

func play(text string) error {
	s, err := sim.Read("s.yaml", strings.NewReader(text))
	if err == nil {
		_, err = sim.Play(s)
	}
	return err
}

const oneNode = "version: 1\ngroups: [{name: web, zones: [a], min: 1, max: 2, size: 1}]\n"

// TestFaultsAndUnmetExpectationsNameTheirLine also shows that each way of expecting something can fail.
func TestFaultsAndUnmetExpectationsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"version: 2":                                            "line 1: version 2 is newer",
		oneNode + "flags: [--nonsense]":                         "line 3: unknown flag",
		oneNode + "steps:\n- expect: {nodes: 2}":                `line 4: nodes of "*" is 1, want 2`,
		oneNode + "steps:\n- {until: {nodes: 0}, within: 1m}":   `line 4: nodes of "*" is 1, want 0`,
		oneNode + "always: {ready: '>=2'}\nsteps: [{wait: 1s}]": `line 3: ready of "*" is 1, want at least 2`,
		oneNode + "steps:\n- expect: {nodes: {wbe: 0}}":         "line 4: there is no group wbe",
		oneNode + "steps:\n- expect: {nodes: {web/b: 0}}":       "line 4: group web has no zone b",
		oneNode + "steps:\n- expect: {evicted: {app: 0}}":       "line 4: there is no workload app",
		oneNode + "steps:\n- expect: {noodles: 0}":              `line 4: unknown measure "noodles"`,
		oneNode + "steps:\n- expect: {nodes: 3..1}":             "is not a range",
		oneNode + "steps:\n- until: {nodes: 1}":                 "line 4: `until` and `within` go together",
		oneNode + "steps:\n- wait: 1000h":                       "line 4: waits cannot",
		oneNode + "steps:\n- hang: [web/7]":                     "line 4: web/7 means no live instance",
		oneNode + "objects:\n- {kind: Teapot}":                  `line 4: v1 has no kind "Teapot"`,
	} {
		if err := play(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

// lifeOfANode has a launch, a replacement of the new node by another, and a drain.
const lifeOfANode = `
version: 1
flags: [--scale-down-unneeded-time=30s, --scale-down-delay-after-add=30s, --write-status-configmap=false]
groups:
  - {name: web, type: m5.xlarge, zones: [a], max: 5, size: 1}
workloads:
  - {name: logs, kind: DaemonSet, cpu: 50m}
  - {name: busy, replicas: 1, cpu: 2500m, on: [web]}
  - {name: db, kind: StatefulSet, replicas: 1, cpu: 1500m, volume: {}}
always: {killed: 0, nodes: "<=3"}
steps:
  - until: {running: 2}
    within: 3m
    expect: {launched: 1}
  - editNodes: [{node: web/1, annotations: {davit/retire: "true"}}]
    until: {ended: {web/1: 1}, running: 2}
    within: 4m
    expect: {launched: 2}
  - scale: {busy: 0}
    workloads: [{name: small, replicas: 1, cpu: 100m, on: [web/0]}]
    until: {nodes: 1, running: 2}
    within: 10m
  - wait: 2m
    expect: {nodes: 1, desired: 1, running: 2, draining: 0, cordoned: 0, unneeded: 0, excluded: 0}
`

func FuzzRead(f *testing.F) {
	f.Add(lifeOfANode)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := sim.Read("s.yaml", strings.NewReader(text)); err != nil && !strings.Contains(err.Error(), "s.yaml") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
