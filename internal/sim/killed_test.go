package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/davit-autoscaler/davit/internal/sim"
)

// otherLives are the launches, drains and replacements that lifeOfANode lacks.
var otherLives = map[string]string{
	"launch into a zone": `
groups: [{name: web, max: 9, perZone: [0, 0, 1]}]
workloads:
  - {name: busy, replicas: 1, cpu: 1500m, on: [web]}
  - {name: db, kind: StatefulSet, replicas: 1, cpu: 1500m, volume: {zones: [us-east-1a]}}
always: {killed: 0, launched: "<=2"}
steps:
  - {until: {running: 2}, within: 5m}
  - {settle: 1m, expect: {evicted: 0}}`,
	"nominations": `
groups: [{name: web, type: m5.xlarge, zones: [a], max: 9}]
workloads: [{name: small, replicas: 2, cpu: 800m}, {name: large, replicas: 2, cpu: 3}]
steps:
  - {until: {running: 4}, within: 5m}
  - {settle: 1m, expect: {launched: 2}}`,
	"many by one": `
flags: [--replace-with-cheaper]
groups: [{name: small, zones: [a], max: 9, size: 3}, {name: large, type: m5.xlarge, zones: [a], max: 5}]
workloads: [{name: app, replicas: 3, cpu: 1100m, on: [small]}]
always: {running: ">=2", killed: 0}
steps:
  - {until: {nodes: {small: 0}}, within: 1h}
  - {settle: 1m, expect: {nodes: 1, launched: 1, evicted: 3}}`,
	// A termination that was recorded and never sent is not repeated in time, so the group replaces the instance too.
	"spot warning": `
flags: [--interruption-queue=interruptions, --scale-down-unneeded-time=30s, --scale-down-delay-after-add=30s]
groups: [{name: web, spot: true, zones: [a], max: 9, size: 2}]
workloads: [{name: app, replicas: 2, cpu: 1500m, on: [web]}]
always: {killed: 0}
steps:
  - wait: 1m
  - {interrupt: [web/0], wait: 5m}
  - {settle: 1m, expect: {running: 2, launched: 1..2, desired: 2}}`,
	"ended under the hook": `
groups: [{name: web, zones: [a], max: 9, size: 1}]
workloads: [{name: app, replicas: 1, cpu: 1500m, on: [web], stopAfter: 3m, spec: {terminationGracePeriodSeconds: 300}}]
always: {killed: 0}
steps:
  - wait: 1m
  - {retire: [web/0], wait: 8m}
  - {settle: 1m, expect: {running: 1, launched: 1, desired: 1}}`,
	"repair": `
groups: [{name: web, zones: [a], min: 2, max: 2, size: 2}]
steps:
  - {hang: [web/0], wait: 30m}
  - {settle: 1m, expect: {ready: 2, launched: 1, ended: 1, desired: 2}}`,
}

func TestKilledAfterEachWriteOfOtherLives(t *testing.T) {
	for name, life := range otherLives {
		roles := []string{"full", "ca"}
		if name == "spot warning" || name == "ended under the hook" {
			roles = roles[:1] // Cluster Autoscaler's role has neither the queue nor the hook
		}
		for _, role := range roles {
			t.Run(name+"/"+role, func(t *testing.T) { killAfterEachWrite(t, "version: 1\nrole: "+role+life, 4) })
		}
	}
}

func TestKilledAfterEachWrite(t *testing.T) {
	for _, role := range []string{"full", "ca"} {
		t.Run(role, func(t *testing.T) { killAfterEachWrite(t, lifeOfANode+"role: "+role, 20) })
	}
}

// killAfterEachWrite kills the controller once in each run, one write later each time, until no write is left.
func killAfterEachWrite(t *testing.T, scenario string, fewestWrites int) {
	t.Parallel()
	skip := 0
	for crashed := true; crashed; skip++ {
		s, err := sim.Read("life", strings.NewReader(scenario))
		if err != nil {
			t.Fatal(err)
		}
		lives := 0
		s.Flags = append(s.Flags, "--write-status-configmap=false")
		s.Crash = &sim.Crash{Skip: skip, Down: 10 * time.Second}
		if _, err := sim.Play(s, sim.Hooks{Started: func() { lives++ }}); err != nil {
			t.Errorf("killed after write %d: %v", skip+1, err)
		}
		crashed = lives > 1
	}
	if t.Logf("%d writes", skip-1); skip <= fewestWrites {
		t.Errorf("only %d writes were tried", skip-1)
	}
}
