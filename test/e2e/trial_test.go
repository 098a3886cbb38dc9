// Package e2e tests the built binary from outside, on a real control plane and the model of AWS.
//
// DAVIT_E2E_PEER names a Cluster Autoscaler binary to run in davit's place, which shows that a test can fail.
package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

// patience bounds every wait. It is generous because the tests judge outcomes, and the benchmarks speed.
const patience = 100 * time.Second

var (
	peer = os.Getenv("DAVIT_E2E_PEER")
	// clusterSlots bounds the control planes that run at once. Trials mostly wait, so there are several to a core.
	clusterSlots = make(chan struct{}, 4*runtime.NumCPU())
	// quickScaleDown shortens the timers that would otherwise make each test take ten minutes.
	quickScaleDown = []string{
		"--scale-down-unneeded-time=2s", "--scale-down-unready-time=5s", "--scale-down-delay-after-add=2s",
		"--scale-down-delay-after-failure=2s", "--unremovable-node-recheck-timeout=2s",
	}
)

func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "1000"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// trial is one test's view of a cluster. Its groups and pods keep to a pool of its own.
type trial struct {
	*testing.T
	*rig.Cluster
	*shared
	pool             string
	groups, services []string
}

// shared is what the trials of one cluster have in common.
type shared struct {
	role cloud.Role
	// davit is the controller that was started last.
	davit *rig.Autoscaler
	pools int
}

// newTrial starts a cluster with one system node. AWS rebalances zones within seconds, to keep the tests short.
func newTrial(t *testing.T, role string) *trial {
	t.Parallel()
	clusterSlots <- struct{}{}
	t.Cleanup(func() { <-clusterSlots })
	x := &trial{T: t, shared: &shared{role: cloud.Role{Name: role}}, pool: "main"}
	dir, err := os.MkdirTemp("", "davit-e2e-")
	x.must(err)
	t.Cleanup(func() {
		if t.Failed() || os.Getenv("DAVIT_E2E_KEEP") != "" {
			t.Logf("the logs are in %s", dir)
		} else {
			x.must(os.RemoveAll(dir))
		}
	})
	second := cloud.Duration(time.Second)
	x.Cluster, err = rig.Start(t.Context(), rig.Config{
		Dir: dir, RegisterAfter: time.Second, ReadyAfter: time.Second, HintTags: peer != "",
		Cloud: cloud.Config{Role: x.role, Timing: cloud.Timing{Rebalance: 2 * second, Victim: 3 * second, Step: second}},
	})
	x.must(err)
	t.Cleanup(x.Close)
	t.Cleanup(x.review)
	x.must(x.AddGroups(t.Context(), rig.InPool("system", cloud.GroupSpec{Min: 1, Max: 1})))
	return x
}

// underEachRole runs a test in two clusters: with every permission, and with Cluster Autoscaler's documented IAM policy.
func underEachRole(t *testing.T, test func(*trial)) {
	t.Parallel()
	for _, role := range []string{cloud.RoleFull, cloud.RoleCA} {
		t.Run(role+"-role", func(t *testing.T) { test(newTrial(t, role)) })
	}
}

func (x *trial) fullRole() bool { return x.role.Name == cloud.RoleFull }

// variant runs a subtest in the same cluster and a new pool. One that calls awaitStart runs beside its siblings.
func (x *trial) variant(name string, test func(*trial)) {
	x.Run(name, func(t *testing.T) {
		x.pools++
		sub := &trial{T: t, Cluster: x.Cluster, shared: x.shared, pool: fmt.Sprintf("p%02d", x.pools)}
		t.Cleanup(sub.review)
		test(sub)
	})
}

// awaitStart ends a variant's set-up. It returns once the parent has started the controller and returned.
func (x *trial) awaitStart() {
	x.Parallel()
	if x.davit == nil {
		x.Fatal("the controller did not start")
	}
}

// review fails a trial that lost a pod, and prints the story of one that failed.
func (x *trial) review() {
	if len(x.services) > 0 {
		for _, pod := range x.Undrained(x.services...) {
			x.Errorf("pod %s died undrained on %s", pod.Name, pod.Node)
		}
	}
	if !x.Failed() || len(x.groups) == 0 {
		return
	}
	story := []string{"pool " + x.pool}
	for _, call := range x.awsWrites() {
		story = append(story, fmt.Sprintf("%s %s %s %s %+d %v: %s", call.Time.Format("15:04:05.000"), call.Action, call.Group, call.Zone, call.Count, call.Instances, call.Outcome))
	}
	if x.davit != nil {
		story = append(story, x.logLines(x.pool)...)
	}
	x.Log(strings.Join(story[:min(len(story), 30)], "\n"))
	if live := x.Live(x.groups...); peer == "" && len(live) > 0 {
		why, _, err := x.Command(context.Background(), x.command("explain", "node/"+live[len(live)-1].DNSName))
		x.Log(why, err)
	}
}

// command describes the binary under test with exactly these arguments.
func (x *trial) command(args ...string) rig.Launch {
	if peer != "" {
		return rig.Launch{Binary: peer, ClusterAutoscaler: true, Args: append(args, "--scan-interval=1s")}
	}
	binary, err := rig.Davit()
	x.must(err)
	return rig.Launch{Binary: binary, Args: args}
}

// controller describes the controller with short timers. Unless the flags choose groups, it finds them by the usual tag.
func (x *trial) controller(flags ...string) rig.Launch {
	if !slices.ContainsFunc(flags, func(f string) bool { return strings.HasPrefix(f, "--nodes=") || strings.HasPrefix(f, "--node-group-") }) {
		flags = append(flags, rig.DiscoveryFlag)
	}
	return x.command(slices.Concat([]string{"--cloud-provider=aws"}, quickScaleDown, flags)...)
}

func (x *trial) spawn(l rig.Launch) *rig.Autoscaler {
	x.Helper()
	a, err := x.StartAutoscaler(x.Context(), l)
	x.must(err)
	return a
}

// launch starts a controller and waits for its first pass.
func (x *trial) launch(l rig.Launch) {
	x.Helper()
	a := x.spawn(l)
	x.must(a.AwaitActive(x.Context()))
	x.davit = a
}

func (x *trial) start(flags ...string) {
	x.Helper()
	x.launch(x.controller(flags...))
}

func (x *trial) must(err error) {
	x.Helper()
	if err != nil {
		x.Fatal(err)
	}
}

func (x *trial) eventually(check func() error) {
	x.Helper()
	x.must(rig.Until(x.Context(), patience, check))
}

func (x *trial) throughout(span time.Duration, check func() error) {
	x.Helper()
	x.must(rig.Throughout(x.Context(), span, check))
}

// expect returns an error with this message unless ok.
func expect(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// count returns an error unless there are exactly this many items.
func count[T any](what string, items []T, want int) error {
	if lines, ok := any(items).([]string); ok {
		return expect(len(items) == want, "%d %s, want %d: %q", len(items), what, want, lines[:min(len(lines), 4)])
	}
	return expect(len(items) == want, "%d %s, want %d", len(items), what, want)
}
