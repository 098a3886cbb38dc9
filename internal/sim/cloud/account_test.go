package cloud_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
)

var ctx = context.Background()

// account is a model with the real SDK in front of it.
type account struct {
	*cloud.Cloud
	t      *testing.T
	clock  *clocktesting.FakeClock
	config aws.Config
	asg    *autoscaling.Client
}

func open(t *testing.T, config cloud.Config, groups ...cloud.GroupSpec) *account {
	t.Helper()
	a := &account{t: t, clock: clocktesting.NewFakeClock(time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC))}
	config.Clock, config.Groups = a.clock, groups
	a.Cloud = must(cloud.New(config))
	a.config = aws.Config{
		Region: "us-east-1", HTTPClient: a.Cloud, Credentials: credentials.NewStaticCredentialsProvider("key", "secret", ""),
		Retryer: func() aws.Retryer { return aws.NopRetryer{} },
	}
	a.asg = autoscaling.NewFromConfig(a.config)
	return a
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (a *account) ok(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *account) equal(what string, got, want any) {
	a.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		a.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func code(err error) string {
	if apiErr := smithy.APIError(nil); errors.As(err, &apiErr) {
		return apiErr.ErrorCode()
	}
	if err != nil {
		return "no reply"
	}
	return "ok"
}

func (a *account) wait(d time.Duration) {
	a.clock.Step(d)
	a.Advance()
}

// group returns the first group, which most tests have alone.
func (a *account) group() cloud.Group { return a.Groups()[0] }

func (a *account) name() *string { return aws.String(a.group().ASGName) }

func (a *account) ended() (causes []string) {
	for _, in := range a.Instances() {
		if in.EndedBy != "" {
			causes = append(causes, string(in.EndedBy)+map[bool]string{true: ", provoked"}[in.Provoked])
		}
	}
	return causes
}

func (a *account) setDesired(n int32) error {
	_, err := a.asg.SetDesiredCapacity(ctx, &autoscaling.SetDesiredCapacityInput{AutoScalingGroupName: a.name(), DesiredCapacity: &n})
	return err
}

func (a *account) terminate(id string) error {
	_, err := a.asg.TerminateInstanceInAutoScalingGroup(ctx, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
		InstanceId: &id, ShouldDecrementDesiredCapacity: aws.Bool(true),
	})
	return err
}

func (a *account) launch(zone string, n int32, token string) (*autoscaling.LaunchInstancesOutput, error) {
	return a.asg.LaunchInstances(ctx, &autoscaling.LaunchInstancesInput{
		AutoScalingGroupName: a.name(), AvailabilityZones: []string{a.Zone(zone)}, RequestedCapacity: &n, ClientToken: &token,
	})
}

func (a *account) protect(on bool) {
	var ids []string
	for _, in := range a.group().Instances {
		ids = append(ids, in.ID)
	}
	must(a.asg.SetInstanceProtection(ctx, &autoscaling.SetInstanceProtectionInput{AutoScalingGroupName: a.name(), InstanceIds: ids, ProtectedFromScaleIn: &on}))
}
