package aws

import (
	"context"
	"fmt"
	"math"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
)

const (
	// HookSeconds is how long davit's hook holds an instance without a heartbeat, before AWS carries on.
	HookSeconds       = 120
	protectionPerCall = 50
)

// write is the only way that a change reaches a group. It makes one attempt: after a retry, the error of the last
// attempt could not say whether an earlier one took effect.
func write[In, Out any](ctx context.Context, c *Client, action model.Action, proof owner.Proof, ids []model.InstanceID,
	op operation[In, Out, autoscaling.Options], in *In) (*Out, error) {
	if err := c.permit(action, proof, ids); err != nil {
		return nil, err
	}
	return send(ctx, c, request{action: action, group: proof.Group(), timeout: writeTimeout}, op, in,
		func(o *autoscaling.Options) { o.Retryer = sdk.NopRetryer{} })
}

func (c *Client) permit(action model.Action, proof owner.Proof, ids []model.InstanceID) error {
	if c.settings.DryRun {
		return notSent(action, "this is a dry run")
	}
	if !proof.Valid() {
		return notSent(action, "the group is not proven to be this cluster's")
	}
	for _, id := range ids {
		if !proof.Has(id) {
			return notSent(action, "%s is not a member of %s", id, proof.Group())
		}
	}
	return nil
}

func notSent(action model.Action, format string, args ...any) error {
	return &Error{Action: action, Outcome: Rejected, Code: "NotSent", Message: fmt.Sprintf(format, args...)}
}

func nameOf(proof owner.Proof) *string { return sdk.String(string(proof.Group())) }

// Launched is the reply to a launch. Both lists are filled after a partial success.
type Launched struct {
	// Instances are pending. The reply has no weights or templates, so those are 1 and empty until a read lists them.
	Instances []model.Instance
	Failures  []model.LaunchFailure
}

// Launch asks for capacity in one zone; the zone may be empty for a group that has only one. A shortage is part of
// the reply, and leaves desired capacity alone. After an Unclear outcome, repeat the call with the same token.
func (c *Client) Launch(ctx context.Context, proof owner.Proof, zone model.Zone, units int, token string) (Launched, error) {
	if units < 1 || units > math.MaxInt32 || token == "" {
		return Launched{}, notSent(model.ActionLaunch, "a launch needs a token and a positive capacity, not %q and %d", token, units)
	}
	in := &autoscaling.LaunchInstancesInput{
		AutoScalingGroupName: nameOf(proof), RequestedCapacity: sdk.Int32(int32(units)), ClientToken: &token,
		RetryStrategy: astypes.RetryStrategyNone,
	}
	if zone != "" {
		in.AvailabilityZones = []string{string(zone)}
	}
	out, err := write(ctx, c, model.ActionLaunch, proof, nil, c.scaling.LaunchInstances, in)
	if err != nil {
		return Launched{}, err
	}
	launched := c.launchedFrom(out, zone)
	for _, f := range launched.Failures {
		// Auto Scaling calls EC2 with the caller's rights, and may pass on EC2's refusal as if it were a shortage.
		if len(launched.Instances) == 0 && denial(f.Code, f.Message) {
			denied := &Error{Action: model.ActionLaunch, Outcome: Denied, Code: f.Code, Message: f.Message}
			c.refusals.note(request{action: model.ActionLaunch, group: proof.Group()}, denied, c.clock.Now())
			return Launched{}, denied
		}
	}
	return launched, nil
}

func (c *Client) launchedFrom(out *autoscaling.LaunchInstancesOutput, asked model.Zone) Launched {
	var launched Launched
	now := c.clock.Now()
	zone := func(given *string) model.Zone {
		if sdk.ToString(given) == "" {
			return asked
		}
		return model.Zone(*given)
	}
	for _, batch := range out.Instances {
		for _, id := range batch.InstanceIds {
			launched.Instances = append(launched.Instances, model.Instance{
				ID: model.InstanceID(id), Zone: zone(batch.AvailabilityZone), Type: model.InstanceType(sdk.ToString(batch.InstanceType)),
				Weight: 1, Lifecycle: string(astypes.LifecycleStatePending), Launched: now,
			})
		}
	}
	for _, e := range out.Errors {
		launched.Failures = append(launched.Failures, classifyFailure(model.LaunchFailure{
			At: now, Code: sdk.ToString(e.ErrorCode), Message: sdk.ToString(e.ErrorMessage),
			Type: model.InstanceType(sdk.ToString(e.InstanceType)), Zone: zone(e.AvailabilityZone), Subnet: sdk.ToString(e.SubnetId),
		}))
	}
	return launched
}

// SetDesired writes the group's desired capacity.
func (c *Client) SetDesired(ctx context.Context, proof owner.Proof, n int) error {
	if n < 0 || n > math.MaxInt32 {
		return notSent(model.ActionSetDesired, "%d is not a capacity", n)
	}
	_, err := write(ctx, c, model.ActionSetDesired, proof, nil, c.scaling.SetDesiredCapacity, &autoscaling.SetDesiredCapacityInput{
		AutoScalingGroupName: nameOf(proof), DesiredCapacity: sdk.Int32(int32(n)), HonorCooldown: sdk.Bool(false),
	})
	return err
}

// Terminate ends one member. Without the decrement, the group replaces it.
func (c *Client) Terminate(ctx context.Context, proof owner.Proof, id model.InstanceID, decrement bool) error {
	_, err := write(ctx, c, model.ActionTerminate, proof, []model.InstanceID{id}, c.scaling.TerminateInstanceInAutoScalingGroup,
		&autoscaling.TerminateInstanceInAutoScalingGroupInput{InstanceId: (*string)(&id), ShouldDecrementDesiredCapacity: &decrement})
	return err
}

// SuspendRebalance suspends AZRebalance, and no other process.
func (c *Client) SuspendRebalance(ctx context.Context, proof owner.Proof) error {
	_, err := write(ctx, c, model.ActionSuspend, proof, nil, c.scaling.SuspendProcesses,
		&autoscaling.SuspendProcessesInput{AutoScalingGroupName: nameOf(proof), ScalingProcesses: []string{ProcessRebalance}})
	return err
}

// ResumeRebalance resumes AZRebalance, which at once acts on any skew.
func (c *Client) ResumeRebalance(ctx context.Context, proof owner.Proof) error {
	_, err := write(ctx, c, model.ActionResume, proof, nil, c.scaling.ResumeProcesses,
		&autoscaling.ResumeProcessesInput{AutoScalingGroupName: nameOf(proof), ScalingProcesses: []string{ProcessRebalance}})
	return err
}

// Protect sets or lifts scale-in protection. It takes a call for each 50 instances, so a failure after the first is Unclear.
func (c *Client) Protect(ctx context.Context, proof owner.Proof, ids []model.InstanceID, on bool) error {
	if err := c.permit(model.ActionProtect, proof, ids); err != nil {
		return err
	}
	done := 0
	for chunk := range slices.Chunk(ids, protectionPerCall) {
		_, err := write(ctx, c, model.ActionProtect, proof, chunk, c.scaling.SetInstanceProtection,
			&autoscaling.SetInstanceProtectionInput{AutoScalingGroupName: nameOf(proof), InstanceIds: texts(chunk), ProtectedFromScaleIn: &on})
		if err != nil && done > 0 {
			return &Error{Action: model.ActionProtect, Outcome: Unclear, Code: "Partial", Message: fmt.Sprintf("after %d instances: %v", done, err)}
		}
		if err != nil {
			return err
		}
		done += len(chunk)
	}
	return nil
}

// InstallHook adds davit's termination hook. It continues when it times out, so it blocks nothing while davit is away.
func (c *Client) InstallHook(ctx context.Context, proof owner.Proof) error {
	_, err := write(ctx, c, model.ActionPutHook, proof, nil, c.scaling.PutLifecycleHook, &autoscaling.PutLifecycleHookInput{
		AutoScalingGroupName: nameOf(proof), LifecycleHookName: sdk.String(model.HookName), LifecycleTransition: sdk.String(transitionTerminating),
		HeartbeatTimeout: sdk.Int32(HookSeconds), DefaultResult: sdk.String("CONTINUE"),
	})
	if err == nil {
		c.known.hooks.edit(proof.Group(), func(hooks []string) []string { return sortedSet(append(slices.Clone(hooks), model.HookName)) })
	}
	return err
}

// RemoveHook deletes davit's hook. AWS lets go of any instance that the hook is holding.
func (c *Client) RemoveHook(ctx context.Context, proof owner.Proof) error {
	_, err := write(ctx, c, model.ActionDeleteHook, proof, nil, c.scaling.DeleteLifecycleHook,
		&autoscaling.DeleteLifecycleHookInput{AutoScalingGroupName: nameOf(proof), LifecycleHookName: sdk.String(model.HookName)})
	if err == nil || OutcomeOf(err) == Gone {
		c.known.hooks.edit(proof.Group(), func(hooks []string) []string {
			return slices.DeleteFunc(slices.Clone(hooks), func(h string) bool { return h == model.HookName })
		})
	}
	return err
}

// Heartbeat makes davit's hook hold the instance for another HookSeconds.
func (c *Client) Heartbeat(ctx context.Context, proof owner.Proof, id model.InstanceID) error {
	_, err := write(ctx, c, model.ActionHeartbeat, proof, []model.InstanceID{id}, c.scaling.RecordLifecycleActionHeartbeat,
		&autoscaling.RecordLifecycleActionHeartbeatInput{
			AutoScalingGroupName: nameOf(proof), LifecycleHookName: sdk.String(model.HookName), InstanceId: (*string)(&id),
		})
	return err
}

// CompleteHook releases the instance from davit's hook. Other hooks keep their hold.
func (c *Client) CompleteHook(ctx context.Context, proof owner.Proof, id model.InstanceID) error {
	_, err := write(ctx, c, model.ActionCompleteHook, proof, []model.InstanceID{id}, c.scaling.CompleteLifecycleAction,
		&autoscaling.CompleteLifecycleActionInput{
			AutoScalingGroupName: nameOf(proof), LifecycleHookName: sdk.String(model.HookName), InstanceId: (*string)(&id),
			LifecycleActionResult: sdk.String("CONTINUE"),
		})
	return err
}
