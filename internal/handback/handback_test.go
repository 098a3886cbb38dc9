package handback_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/handback"
	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim"
)

const skewed = `
version: 1
about: davit has suspended AZRebalance on a group at 3/1/1 and installed its hook.
groups: [{name: main, max: 12, perZone: [1, 1, 1]}]
workloads: [{name: web, replicas: 3, cpu: 1500m, on: [main]}]
steps:
  - workloads: [{name: zonal, replicas: 2, cpu: 1500m, nodeSelector: {topology.kubernetes.io/zone: us-east-1a}}]
    wait: 5m
  - {remove: [zonal], scale: {web: 5}, wait: 5m, expect: {skew: 2, suspended: 1, hooks: 1}}
`

// follow plays the steps, asks for a release and follows it for at most an hour.
func follow(t *testing.T, steps string) (result handback.Result, said []string, took time.Duration) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	scenario, err := sim.Read("skewed", strings.NewReader(skewed+steps))
	check(err)
	world, err := sim.New(scenario)
	check(err)
	defer world.Close()
	for _, step := range scenario.Steps {
		check(world.Do(step))
	}
	settings, began := &world.Options.Settings, world.Now()
	writer := kube.NewWriter(world.Cluster, kube.NewStore(settings, clock.RealClock{}), settings)
	check(writer.SetReleased(t.Context(), true))
	result, err = handback.Follower{
		Load: writer.LoadState, Say: func(line string) { said = append(said, line) },
		Wait: func(context.Context) bool {
			check(world.Run(10 * time.Second))
			return world.Now().Sub(began) < time.Hour
		},
	}.Follow(t.Context())
	check(err)
	if g, _ := world.Cloud.Group("main"); result.Done() != (len(g.Hooks)+len(g.Suspended) == 0) {
		t.Errorf("done is %t, but the group has hooks %v and suspensions %v", result.Done(), g.Hooks, g.Suspended)
	}
	return result, said, world.Now().Sub(began)
}

func TestReleaseEndsWhenNothingIsLeft(t *testing.T) {
	result, said, _ := follow(t, "")
	if !result.Done() || len(said) != 4 {
		t.Errorf("got %+v after %q", result, said)
	}
}

func TestReleaseDoesNotWaitForWhatIsDenied(t *testing.T) {
	result, _, took := follow(t, "  - role: {deny: [ResumeProcesses]}\n")
	if len(result.Left) != 1 || !result.Left[0].Denied || took >= time.Hour {
		t.Errorf("got %+v after %s", result, took)
	}
}

func TestReleaseThatNoControllerHears(t *testing.T) {
	if result, _, _ := follow(t, "  - restart: 2h\n"); result.Heard || len(result.Left) != 2 {
		t.Errorf("got %+v", result)
	}
}

func TestRemedyQuotesTheGroup(t *testing.T) {
	state := model.NewState()
	state.Region, state.Group("web; ls").Protected = "eu-west-1", []model.InstanceID{"i-1", "i-2"}
	_, got, _ := strings.Cut(handback.Standing(state)[0].Remedy, ": ")
	want := "aws autoscaling set-instance-protection --region eu-west-1 --auto-scaling-group-name 'web; ls' --no-protected-from-scale-in --instance-ids i-1 i-2"
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
