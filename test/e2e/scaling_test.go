package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

func TestBurstComesAndGoes(t *testing.T) {
	underEachRole(t, func(x *trial) {
		var services []rig.Service
		for i := range 20 {
			pool := fmt.Sprintf("main-%02d", i)
			x.must(x.AddGroups(x.Context(), rig.InPool(pool, cloud.GroupSpec{Type: "m5.2xlarge", Max: 20})))
			services = append(services, rig.Service{Name: pool, Pool: pool, Replicas: 50, CPU: "700m", Memory: "1Gi"})
			x.groups, x.services = append(x.groups, pool), append(x.services, pool)
		}
		// A node must outlast the scheduler's queue, or it would go while its pods are on their way.
		x.start("--scale-down-unneeded-time=10s")
		x.must(x.Deploy(x.Context(), services...))
		x.must(x.AwaitServing(x.Context(), 2*patience, services...))
		x.must(x.launches(100))
		for _, s := range services {
			x.must(x.Scale(x.Context(), s.Name, 0))
		}
		x.must(rig.Until(x.Context(), 2*patience, func() error { return x.settled(0) }))
		x.must(x.launches(100))
	})
}

func TestKnowsNodesBeforeTheyExist(t *testing.T) {
	underEachRole(t, func(x *trial) {
		x.variant("zone-spread", spreadsInOneStep)
		x.variant("7300Mi", skipsTheTypeThatOnlySeemsToFit)
		x.variant("volume-then-minimum", servesAVolumeAndReturnsToMinimum)
		x.variant("sold-out", fallsBackFromSoldOutGroups)
		x.start()
	})
}

func spreadsInOneStep(x *trial) {
	g := x.group(cloud.GroupSpec{Type: "m5.2xlarge"})
	s := x.deploy(rig.Service{Replicas: 60, CPU: "1"}.SpreadOverZones())
	x.awaitRefused(s)
	x.awaitStart()
	x.awaitServing(s)
	x.must(x.launches(9))
	zones := x.current(g.Spec.Name).LiveByZone()
	x.must(expect(slices.Equal(zones, []int{3, 3, 3}), "the zones hold %v nodes, want 3 each", zones))
	lastLaunch := x.Launched(x.groups...)[8].LaunchedAt
	x.must(count("pods that ran before the last launch", rig.Where(x.Pods(s.Name), func(p rig.Pod) bool { return p.Running.Before(lastLaunch) }), 0))
}

func skipsTheTypeThatOnlySeemsToFit(x *trial) {
	x.group(cloud.GroupSpec{Name: "large", Type: "m5.large"})
	x.group(cloud.GroupSpec{Name: "xlarge", Type: "m5.xlarge"})
	x.awaitStart()
	x.awaitServing(x.deploy(rig.Service{Memory: "7300Mi"}))
	x.must(x.launches(1))
	got := x.Launched(x.groups...)[0].Type.Name
	x.must(expect(got == "m5.xlarge", "launched %s, want m5.xlarge", got))
}

func servesAVolumeAndReturnsToMinimum(x *trial) {
	x.group(cloud.GroupSpec{Min: 1})
	x.awaitStart()
	s := x.stateful(corev1.LabelTopologyZone)
	x.awaitServing(s)
	x.scaleStateful(s, 0)
	x.eventually(func() error { return x.settled(1) })
}

func fallsBackFromSoldOutGroups(x *trial) {
	for _, instanceType := range []string{"c5.large", "m5.large"} {
		g := x.group(cloud.GroupSpec{Name: instanceType, Type: instanceType})
		x.must(x.Cloud.AddShortage(cloud.Shortage{Group: g.Spec.Name}))
	}
	x.group(cloud.GroupSpec{Type: "m5.xlarge"})
	x.awaitStart()
	x.growsFromZero()
}

func TestFailsToStartWithOneClearMessage(t *testing.T) {
	x := newTrial(t, cloud.RoleFull)
	deadServer, err := x.DeadKubeconfig()
	x.must(err)
	for _, c := range []struct {
		name, flag, want string
		env              []string
	}{
		{name: "unknown-flag", flag: "--scale-down-unneded-time=1m", want: "scale-down-unneded-time"},
		{name: "bad-value", flag: "--nodes=5:1:workers", want: "5:1:workers"},
		{name: "no-api-server", flag: "--kubeconfig=" + deadServer, want: "API server"},
		{name: "no-credentials", flag: "--v=4", want: "credentials", env: []string{"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="}},
	} {
		x.variant(c.name, func(x *trial) {
			x.Parallel()
			l := x.controller(c.flag, "--leader-elect=false")
			l.Env = c.env
			a := x.spawn(l)
			x.eventually(func() error {
				code, exited := a.ExitCode()
				return expect(exited && code != 0, "it has not ended with an error:\n%s", a.Tail(5))
			})
			lines := strings.Split(a.Log(), "\n")
			x.must(count("lines that name the cause", rig.Where(lines, func(line string) bool { return strings.Contains(line, c.want) }), 1))
			x.must(expect(len(lines) <= 6 && !strings.Contains(a.Log(), "goroutine"), "it printed more than a message:\n%s", a.Log()))
		})
	}
}
