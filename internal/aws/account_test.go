package aws_test

import (
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
)

// account is the client, and the model of AWS behind it.
type account struct {
	*aws.Client
	t        *testing.T
	cloud    *cloud.Cloud
	clock    *clocktesting.FakeClock
	settings model.Settings
	hints    aws.Hints
	counted  int
}

// open discovers by this cluster's tag. The SDK retries as it does by default, but without waiting.
func open(t *testing.T, config cloud.Config, groups ...cloud.GroupSpec) *account {
	t.Helper()
	a := &account{t: t, clock: clocktesting.NewFakeClock(time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)), settings: model.DefaultSettings()}
	a.settings.ClusterName = "prod"
	a.settings.Discovery.Tags = map[string]string{"k8s.io/cluster-autoscaler/enabled": "", "k8s.io/cluster-autoscaler/prod": "owned"}
	config.Clock, config.Groups = a.clock, groups
	var err error
	a.cloud, err = cloud.New(config)
	a.ok(err)
	a.Client, err = aws.New(t.Context(), aws.Options{Settings: &a.settings, Region: "us-east-1", Clock: a.clock, Config: &sdk.Config{
		HTTPClient: a.cloud, Credentials: credentials.NewStaticCredentialsProvider("key", "secret", ""), RetryMaxAttempts: 3,
		Retryer: func() sdk.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) {
				o.Backoff = retry.BackoffDelayerFunc(func(int, error) (time.Duration, error) { return 0, nil })
			})
		},
	}})
	a.ok(err)
	return a
}

func (a *account) ok(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *account) equal(what string, got, want any) {
	a.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		a.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (a *account) name(names ...string) {
	a.settings.Discovery = model.Discovery{}
	for _, name := range names {
		a.settings.Discovery.Named = append(a.settings.Discovery.Named, model.NamedGroup{Name: name, Bounds: model.Bounds{Min: 1, Max: 7}})
	}
}

func (a *account) discover() *model.Inventory {
	a.t.Helper()
	inv, err := a.Discover(a.t.Context(), a.hints)
	a.ok(err)
	return inv
}

func (a *account) asg(name string) model.GroupName {
	g, _ := a.cloud.Group(name)
	return model.GroupName(g.ASGName)
}

func (a *account) group(name string) *model.GroupFacts {
	a.t.Helper()
	g := a.discover().Group(a.asg(name))
	if g == nil {
		a.t.Fatalf("group %s was not discovered", name)
	}
	return g
}

// cluster has a Node for each instance that joins.
func (a *account) cluster() *model.Cluster {
	cluster := &model.Cluster{}
	for _, in := range a.cloud.Instances() {
		if in.Joins {
			cluster.Nodes = append(cluster.Nodes, &model.Node{Kind: model.KindEC2, Instance: model.InstanceID(in.ID)})
		}
	}
	return cluster
}

func (a *account) proof(name string) owner.Proof {
	a.t.Helper()
	proof, ok := owner.Judge(&model.Sources{Cluster: a.cluster(), Inventory: a.discover()}, &a.settings, a.clock.Now()).Proof(a.asg(name))
	if !ok {
		a.t.Fatalf("group %s is not proven", name)
	}
	return proof
}

// calls counts the calls since it last counted.
func (a *account) calls() map[string]int {
	all, counts := a.cloud.Calls(), map[string]int{}
	for _, call := range all[a.counted:] {
		counts[call.Action]++
	}
	a.counted = len(all)
	return counts
}

func (a *account) denied() (actions []model.Action) {
	for _, d := range a.Denials() {
		actions = append(actions, d.Action)
	}
	return actions
}

var allZones = []model.Zone{"us-east-1a", "us-east-1b", "us-east-1c"}
