package aws_test

import (
	"context"
	"testing"
	"time"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
)

// writes is every write, by the name of its call.
func (a *account) writes(ctx context.Context, proof owner.Proof, id model.InstanceID) map[string]func() error {
	return map[string]func() error{
		"LaunchInstances":                     func() error { _, err := a.Launch(ctx, proof, "us-east-1a", 1, "t"); return err },
		"SetDesiredCapacity":                  func() error { return a.SetDesired(ctx, proof, 5) },
		"TerminateInstanceInAutoScalingGroup": func() error { return a.Terminate(ctx, proof, id, true) },
		"SuspendProcesses":                    func() error { return a.SuspendRebalance(ctx, proof) },
		"ResumeProcesses":                     func() error { return a.ResumeRebalance(ctx, proof) },
		"SetInstanceProtection":               func() error { return a.Protect(ctx, proof, []model.InstanceID{id}, true) },
		"PutLifecycleHook":                    func() error { return a.InstallHook(ctx, proof) },
		"DeleteLifecycleHook":                 func() error { return a.RemoveHook(ctx, proof) },
		"RecordLifecycleActionHeartbeat":      func() error { return a.Heartbeat(ctx, proof, id) },
		"CompleteLifecycleAction":             func() error { return a.CompleteHook(ctx, proof, id) },
	}
}

func TestWritesNeedAProofAndAMember(t *testing.T) {
	a := open(t, cloud.Config{}, cloud.GroupSpec{Name: "g", Max: 9, Size: 1}, cloud.GroupSpec{Name: "other", Max: 9, Size: 1})
	proof, member, stranger := a.proof("g"), a.group("g").Instances[0].ID, a.group("other").Instances[0].ID
	a.calls()
	for name, write := range a.writes(t.Context(), owner.Proof{}, member) {
		a.equal(name+" without a proof", aws.OutcomeOf(write()), aws.Rejected)
	}
	for _, name := range []string{"TerminateInstanceInAutoScalingGroup", "SetInstanceProtection", "RecordLifecycleActionHeartbeat", "CompleteLifecycleAction"} {
		a.equal(name+" of a stranger", aws.OutcomeOf(a.writes(t.Context(), proof, stranger)[name]()), aws.Rejected)
	}
	a.settings.DryRun = true
	for name, write := range a.writes(t.Context(), proof, member) {
		a.equal(name+" in a dry run", aws.OutcomeOf(write()), aws.Rejected)
	}
	a.equal("calls", a.calls(), map[string]int{})
}

func TestNoWriteIsRetried(t *testing.T) {
	for fault, want := range map[cloud.FaultKind]aws.Outcome{cloud.Throttle: aws.Throttled, cloud.ServerError: aws.Unclear, cloud.Timeout: aws.Unclear} {
		a := open(t, cloud.Config{Behaviour: cloud.Behaviour{ThrottleAsRateExceeded: true}}, cloud.GroupSpec{Name: "g", Max: 9, Size: 1})
		writes := a.writes(t.Context(), a.proof("g"), a.group("g").Instances[0].ID)
		a.ok(a.cloud.AddFault(cloud.Fault{Kind: fault}))
		a.calls()
		for name, write := range writes {
			a.equal(name+" under "+string(fault), aws.OutcomeOf(write()), want)
			a.equal("calls", a.calls(), map[string]int{name: 1})
		}
	}
}

func TestLaunchRepeatedAfterALostReplyLaunchesOnce(t *testing.T) {
	a := open(t, cloud.Config{}, cloud.GroupSpec{Name: "g", Max: 9})
	proof := a.proof("g")
	a.ok(a.cloud.AddFault(cloud.Fault{Kind: cloud.LostReply, Count: 1}))
	_, err := a.Launch(t.Context(), proof, "us-east-1b", 1, "once")
	a.equal("outcome", aws.OutcomeOf(err), aws.Unclear)
	launched, err := a.Launch(t.Context(), proof, "us-east-1b", 1, "once")
	a.ok(err)
	a.equal("instances", []int{len(launched.Instances), len(a.cloud.Instances())}, []int{1, 1})
	a.equal("zone", launched.Instances[0].Zone, model.Zone("us-east-1b"))
}

func TestOutcomes(t *testing.T) {
	a := open(t, cloud.Config{}, cloud.GroupSpec{Name: "g", Min: 1, Max: 3, Size: 1}, cloud.GroupSpec{Name: "old", Max: 3, LaunchConfiguration: true},
		cloud.GroupSpec{Name: "mixed", Max: 3, Types: []string{"m5.large"}, Spot: true, OnDemandBase: 1})
	proof, id, ctx := a.proof("g"), a.group("g").Instances[0].ID, t.Context()
	a.equal("terminate at the minimum", aws.OutcomeOf(a.Terminate(ctx, proof, id, true)), aws.AtMinimum)
	a.equal("above the maximum", aws.OutcomeOf(a.SetDesired(ctx, proof, 4)), aws.Rejected)
	a.equal("no action to complete", aws.OutcomeOf(a.CompleteHook(ctx, proof, id)), aws.Gone)
	a.equal("no hook to remove", aws.OutcomeOf(a.RemoveHook(ctx, proof)), aws.Gone)
	for _, name := range []string{"old", "mixed"} {
		_, err := a.Launch(ctx, a.proof(name), "us-east-1a", 1, name)
		a.equal("launch in "+name, aws.OutcomeOf(err), aws.Unsupported)
	}
	a.ok(a.Terminate(ctx, proof, id, false))
	a.clock.Step(10 * time.Minute)
	a.equal("terminate again", aws.OutcomeOf(a.Terminate(ctx, proof, id, false)), aws.Gone)
}

func TestDeniedWriteIsRememberedForItsGroupAndForgotten(t *testing.T) {
	a := open(t, cloud.Config{Role: cloud.Role{FenceTags: map[string]string{"fence": "yes"}}},
		cloud.GroupSpec{Name: "in", Max: 3, Tags: map[string]string{"fence": "yes"}}, cloud.GroupSpec{Name: "out", Max: 3})
	a.equal("outside the fence", aws.OutcomeOf(a.SetDesired(t.Context(), a.proof("out"), 1)), aws.Denied)
	a.ok(a.SetDesired(t.Context(), a.proof("in"), 1))
	denials := []model.Denial{{Action: model.ActionSetDesired, Group: "out", At: a.clock.Now()}}
	a.equal("denials", a.Denials(), denials)
	successor := open(t, cloud.Config{})
	successor.Recall(append(denials, model.Denial{Action: aws.ActionImages, At: a.clock.Now()}))
	a.equal("recalled", successor.Denials(), denials)
	a.clock.Step(5 * time.Minute)
	a.equal("later", a.Denials(), []model.Denial{})
}

func TestLastingChanges(t *testing.T) {
	a := open(t, cloud.Config{}, cloud.GroupSpec{Name: "g", Max: 200, Size: 120})
	proof, ctx := a.proof("g"), t.Context()
	var ids []model.InstanceID
	for _, i := range a.group("g").Instances {
		ids = append(ids, i.ID)
	}
	a.ok(a.Protect(ctx, proof, ids, true))
	a.ok(a.SuspendRebalance(ctx, proof))
	a.ok(a.InstallHook(ctx, proof))
	g := a.group("g")
	a.equal("changes", []any{g.Instances[119].Protected, g.Suspended, g.TerminationHooks}, []any{true, []string{"AZRebalance"}, []string{model.HookName}})
	a.ok(a.Terminate(ctx, proof, ids[0], true))
	a.clock.Step(100 * time.Second)
	a.ok(a.Heartbeat(ctx, proof, ids[0]))
	a.clock.Step(100 * time.Second)
	a.equal("held", a.group("g").Instances[0].Lifecycle, "Terminating:Wait")
	a.ok(a.CompleteHook(ctx, proof, ids[0]))
	a.ok(a.ResumeRebalance(ctx, proof))
	a.ok(a.RemoveHook(ctx, proof))
	g = a.group("g")
	a.equal("undone", []int{len(g.Instances), len(g.Suspended), len(g.TerminationHooks)}, []int{119, 0, 0})
}

func TestFailedLaunchesAreClassifiedAlikeOnBothPaths(t *testing.T) {
	for kind, want := range map[cloud.ShortageKind]model.FailureKind{
		cloud.NoCapacity: model.FailureCapacity, cloud.Quota: model.FailureQuota, cloud.SubnetFull: model.FailureSubnet,
		cloud.Unsupported: model.FailureCapacity, cloud.SpotPrice: model.FailureCapacity, cloud.BadKMSKey: model.FailureOther,
	} {
		for _, bare := range []bool{false, true} {
			a := open(t, cloud.Config{Behaviour: cloud.Behaviour{BareFailureMessages: bare}},
				cloud.GroupSpec{Name: "g", Max: 3, Zones: []string{"b"}, Types: []string{"m5.large"}, Spot: kind == cloud.SpotPrice})
			proof := a.proof("g")
			a.ok(a.cloud.AddShortage(cloud.Shortage{Kind: kind}))
			launched, err := a.Launch(t.Context(), proof, "", 1, "t")
			a.ok(err)
			a.clock.Step(time.Minute)
			a.ok(a.SetDesired(t.Context(), proof, 1))
			fresh, err := a.Refresh(t.Context(), []model.GroupName{"g"}, a.clock.Now())
			a.ok(err)
			for _, failures := range [][]model.LaunchFailure{launched.Failures, fresh[0].Failures} {
				if len(failures) != 1 || failures[0].Kind != want || failures[0].Zone != "us-east-1b" {
					t.Errorf("%s, bare %t: got %+v, want one of kind %s in us-east-1b", kind, bare, failures, want)
				}
			}
		}
	}
}

func TestQueue(t *testing.T) {
	a := open(t, cloud.Config{}, cloud.GroupSpec{Name: "g", Max: 3, Size: 1, Spot: true})
	id := a.group("g").Instances[0].ID
	for _, queue := range []string{a.cloud.QueueURL(), aws.ParseQueue(a.cloud.QueueURL()).Name, a.cloud.QueueARN()} {
		a.settings.InterruptionQueue = queue
		a.cloud.SendMessage("{not JSON")
		a.ok(a.cloud.RecommendRebalance(string(id)))
		notices, receipts, err := a.Receive(t.Context())
		a.ok(err)
		a.equal(queue, notices, []model.Notice{{Instance: id, Cause: model.CauseAtRisk, Text: "EC2 Instance Rebalance Recommendation", At: a.clock.Now()}})
		a.ok(a.Acknowledge(t.Context(), receipts))
		a.equal("left on the queue", a.cloud.QueueLength(), 0)
	}
}
