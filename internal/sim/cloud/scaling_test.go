package cloud_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
)

func web(perZone ...int) cloud.GroupSpec {
	return cloud.GroupSpec{Name: "web", Max: 20, PerZone: perZone}
}

func TestRaiseFillsTheEmptiestZoneAndSpillsFromAShortOne(t *testing.T) {
	a := open(t, cloud.Config{}, web(1, 0, 1))
	a.ok(a.setDesired(3))
	a.equal("zones", a.group().LiveByZone(), []int{1, 1, 1})
	a.ok(a.AddShortage(cloud.Shortage{Zone: "b", For: cloud.Duration(time.Hour)}))
	a.ok(a.setDesired(7))
	a.equal("zones in a shortage", a.group().LiveByZone(), []int{3, 1, 3})

	activities := must(a.asg.DescribeScalingActivities(ctx, &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: a.name()}))
	var failures []string
	for _, activity := range activities.Activities {
		if activity.StatusCode == "Failed" {
			failures = append(failures, *activity.StatusMessage+*activity.Details)
		}
	}
	if len(failures) != 1 || !strings.Contains(failures[0], "sufficient m5.large capacity") || !strings.Contains(failures[0], `Zone":"us-east-1b"`) {
		t.Errorf("failures: %q", failures)
	}
	a.wait(2 * time.Hour)
	a.equal("what AWS ended once the zone recovered", a.ended(), []string{"rebalance"})
}

func TestSkewProvokesRebalancingUnlessItIsSuspended(t *testing.T) {
	a := open(t, cloud.Config{}, web(2, 2, 2))
	processes := []string{"AZRebalance"}
	must(a.asg.SuspendProcesses(ctx, &autoscaling.SuspendProcessesInput{AutoScalingGroupName: a.name(), ScalingProcesses: processes}))
	for _, in := range a.group().Instances[:2] {
		a.ok(a.terminate(in.ID))
	}
	a.wait(time.Hour)
	a.equal("zones while suspended", a.group().LiveByZone(), []int{0, 2, 2})
	must(a.asg.ResumeProcesses(ctx, &autoscaling.ResumeProcessesInput{AutoScalingGroupName: a.name(), ScalingProcesses: processes}))
	a.wait(time.Minute)
	a.equal("ended", a.ended(), []string{"call, provoked", "call, provoked", "rebalance, provoked"})
	a.equal("the emptied zone", a.group().LiveByZone()[0], 1)
}

func TestProtectionDefersAScaleIn(t *testing.T) {
	a := open(t, cloud.Config{}, web(1, 2, 1))
	a.protect(true)
	a.ok(a.setDesired(3))
	a.equal("zones while protected", a.group().LiveByZone(), []int{1, 2, 1})
	a.protect(false)
	a.equal("zones", a.group().LiveByZone(), []int{1, 1, 1})
	a.equal("ended", a.ended(), []string{"desired, provoked"})
}

func TestLaunchInstancesIsPartialAndIdempotent(t *testing.T) {
	a := open(t, cloud.Config{}, web())
	a.ok(a.AddShortage(cloud.Shortage{Kind: cloud.Quota, VCPUs: 2}))
	first := must(a.launch("c", 3, "one"))
	a.equal("instances", len(first.Instances[0].InstanceIds), 1)
	a.equal("error", *first.Errors[0].ErrorCode, "VcpuLimitExceeded")
	a.ClearShortages()
	a.equal("replay", must(a.launch("c", 3, "one")).Instances[0].InstanceIds, first.Instances[0].InstanceIds)
	a.equal("zones", a.group().LiveByZone(), []int{0, 0, 1})
	a.equal("desired", a.group().Desired, 1)
	for token, want := range map[string]string{"one": "IdempotentParameterMismatch", "a.b": "ValidationError"} {
		_, err := a.launch("a", 1, token)
		a.equal("token "+token, code(err), want)
	}
}

func TestLaunchSwitches(t *testing.T) {
	for name, test := range map[string]struct {
		behaviour     cloud.Behaviour
		group         cloud.GroupSpec
		outcome       string
		desired, live int
	}{
		"plain":           {cloud.Behaviour{}, cloud.GroupSpec{Max: 5}, "ok", 2, 2},
		"keeps desired":   {cloud.Behaviour{LaunchKeepsDesired: true}, cloud.GroupSpec{Max: 5}, "ok", 0, 0},
		"past the max":    {cloud.Behaviour{}, cloud.GroupSpec{Max: 1}, "ValidationError", 0, 0},
		"trims":           {cloud.Behaviour{LaunchTrimsAtMax: true}, cloud.GroupSpec{Max: 1}, "ok", 1, 1},
		"managed":         {cloud.Behaviour{}, cloud.GroupSpec{Max: 5, Managed: true}, "ok", 2, 2},
		"refuses managed": {cloud.Behaviour{LaunchRefusesManaged: true}, cloud.GroupSpec{Max: 5, Managed: true}, "UnsupportedOperation", 0, 0},
		"mixed markets":   {cloud.Behaviour{}, cloud.GroupSpec{Max: 5, Spot: true, OnDemandPercent: 50}, "ValidationError", 0, 0},
		"weighted":        {cloud.Behaviour{}, cloud.GroupSpec{Max: 5, Types: []string{"m5.xlarge"}, Weights: map[string]int{"m5.xlarge": 2}}, "ok", 2, 1},
	} {
		test.group.Name, test.group.Zones = "web", []string{"a"}
		a := open(t, cloud.Config{Behaviour: test.behaviour}, test.group)
		_, err := a.launch("a", 2, "token")
		a.wait(time.Minute)
		a.equal(name, []any{code(err), a.group().Desired, a.group().LiveByZone()[0]}, []any{test.outcome, test.desired, test.live})
	}
}

func TestAHookHoldsAnInstanceAndARepeatDecrementsAgain(t *testing.T) {
	for once, desired := range map[bool]int{false: 1, true: 2} {
		a := open(t, cloud.Config{Behaviour: cloud.Behaviour{TerminateDecrementsOnce: once}}, web(1, 1, 1))
		hook, id := aws.String("hold"), a.group().Instances[0].ID
		must(a.asg.PutLifecycleHook(ctx, &autoscaling.PutLifecycleHookInput{AutoScalingGroupName: a.name(), LifecycleHookName: hook,
			LifecycleTransition: aws.String("autoscaling:EC2_INSTANCE_TERMINATING"), HeartbeatTimeout: aws.Int32(60)}))
		a.ok(a.terminate(id))
		a.ok(a.terminate(id))
		a.equal("desired", a.group().Desired, desired)
		a.wait(50 * time.Second)
		must(a.asg.RecordLifecycleActionHeartbeat(ctx, &autoscaling.RecordLifecycleActionHeartbeatInput{
			AutoScalingGroupName: a.name(), LifecycleHookName: hook, InstanceId: &id}))
		a.wait(50 * time.Second)
		a.equal("state", a.Instances()[0].State, cloud.TerminatingWait)
		for _, want := range []string{"ok", "ValidationError"} {
			_, err := a.asg.CompleteLifecycleAction(ctx, &autoscaling.CompleteLifecycleActionInput{
				AutoScalingGroupName: a.name(), LifecycleHookName: hook, InstanceId: &id, LifecycleActionResult: aws.String("CONTINUE")})
			a.equal("completion", code(err), want)
		}
		a.equal("state", a.Instances()[0].State, cloud.Terminated)
	}
}

func TestABatchWithAStrangerEndsNothing(t *testing.T) {
	a := open(t, cloud.Config{}, web(1, 1, 0), cloud.GroupSpec{Name: "other", Max: 1, Size: 1})
	all := a.Instances()
	terminate := func(ids ...string) string {
		_, err := a.asg.TerminateInstanceInAutoScalingGroup(ctx, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
			AutoScalingGroupName: a.name(), InstanceIds: ids, ShouldDecrementDesiredCapacity: aws.Bool(true)})
		return code(err)
	}
	a.equal("with a stranger", []any{terminate(all[0].ID, all[2].ID), a.group().Desired}, []any{"ValidationError", 2})
	a.equal("members", []any{terminate(all[0].ID, all[1].ID), a.group().Desired}, []any{"ok", 0})
}

func TestAWSReplacesInstancesByItself(t *testing.T) {
	first := func(a *account) string { return a.Instances()[0].ID }
	for name, test := range map[string]struct {
		group cloud.GroupSpec
		start func(*account) error
		ended []string
	}{
		"refresh":           {cloud.GroupSpec{}, func(a *account) error { return a.StartRefresh("web") }, []string{"refresh", "refresh"}},
		"protected refresh": {cloud.GroupSpec{Protected: true}, func(a *account) error { return a.StartRefresh("web") }, nil},
		"update":            {cloud.GroupSpec{Managed: true}, func(a *account) error { return a.StartUpdate("web") }, []string{"update", "update", "update"}},
		"lifetime":          {cloud.GroupSpec{MaxLifetime: cloud.Duration(24 * time.Hour)}, func(*account) error { return nil }, []string{"lifetime", "lifetime"}},
		"spot":              {cloud.GroupSpec{Spot: true}, func(a *account) error { return a.InterruptSpot(first(a)) }, []string{"spot"}},
		"spot, rebalanced":  {cloud.GroupSpec{Spot: true, CapacityRebalance: true}, func(a *account) error { return a.InterruptSpot(first(a)) }, []string{"spot"}},
		"failure":           {cloud.GroupSpec{WarmPool: &cloud.WarmPool{Size: 1}}, func(a *account) error { return a.Kill(first(a)) }, []string{"external"}},
	} {
		test.group.Name, test.group.Zones, test.group.Size, test.group.Max = "web", []string{"a"}, 2, 2
		a := open(t, cloud.Config{}, test.group)
		a.ok(test.start(a))
		a.wait(24 * time.Hour)
		g := a.group()
		a.equal(name, []any{a.ended(), g.LiveByZone()[0], g.Desired, g.Max, g.Updating}, []any{test.ended, 2, 2, 2, false})
	}
}
