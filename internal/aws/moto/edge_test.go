//go:build moto

package moto

import (
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
)

type group = autoscaling.CreateAutoScalingGroupInput

func TestEdge(t *testing.T) {
	a := furnish(t)
	t.Run("discovery", a.testDiscovery)
	t.Run("node group", a.testNodegroup)
	t.Run("writes", a.testWrites)
	t.Run("queue", a.testQueue)
}

func named(names ...string) *model.Settings {
	settings := model.DefaultSettings()
	for _, name := range names {
		settings.Discovery.Named = append(settings.Discovery.Named, model.NamedGroup{Name: name, Bounds: model.Bounds{Max: 9}})
	}
	return &settings
}

func (a *account) testDiscovery(t *testing.T) {
	a.create(t, "web", 2, group{}, "enabled", "true", "cluster", "prod")
	a.create(t, "theirs", 0, group{}, "enabled", "true", "cluster", "staging")
	a.create(t, "gpu", 0, group{LaunchConfigurationName: sdk.String("old")}, "enabled", "true", "cluster", "prod")
	a.create(t, "mixed", 0, group{MixedInstancesPolicy: &astypes.MixedInstancesPolicy{
		InstancesDistribution: &astypes.InstancesDistribution{OnDemandPercentageAboveBaseCapacity: sdk.Int32(50)},
		LaunchTemplate: &astypes.LaunchTemplate{LaunchTemplateSpecification: template(), Overrides: []astypes.LaunchTemplateOverrides{
			{InstanceType: sdk.String("c5.xlarge"), WeightedCapacity: sdk.String("2")}, {InstanceType: sdk.String("p4d.24xlarge"), WeightedCapacity: sdk.String("3")},
		}},
	}}, "enabled", "true", "cluster", "prod")
	must(a.scaling.PutScheduledUpdateGroupAction(t.Context(), &autoscaling.PutScheduledUpdateGroupActionInput{
		AutoScalingGroupName: sdk.String("web"), ScheduledActionName: sdk.String("night"), Recurrence: sdk.String("0 0 * * *"), DesiredCapacity: sdk.Int32(1),
	}))
	client := a.client(t, &model.Settings{Discovery: model.Discovery{Tags: map[string]string{"enabled": "", "cluster": "prod"}}})
	inv := must(client.Discover(t.Context(), aws.Hints{}))
	if len(inv.Groups) != 3 || len(inv.Types) != 4 {
		t.Fatalf("%d groups and %d types; findings: %v", len(inv.Groups), len(inv.Types), inv.Findings)
	}
	equal(t, "account", inv.Account, "123456789012")
	equal(t, "zone ID", strings.HasPrefix(inv.ZoneIDs["us-east-1a"], "use1-az"), true)
	web, gpu, mixed := inv.Group("web"), inv.Group("gpu"), inv.Group("mixed")
	equal(t, "zones", web.Zones, []model.Zone{"us-east-1a", "us-east-1b"})
	equal(t, "members", []any{len(web.Instances), web.Instances[0].Live(), web.Instances[0].Launched.IsZero()}, []any{2, true, false})
	equal(t, "choices", web.Choices, []model.TypeChoice{{Type: "m5.large", Weight: 1}})
	equal(t, "template", []any{strings.HasSuffix(web.Template.ID, ":1"), web.Template.ImageArch, web.Template.Disks["/dev/xvda"]}, []any{true, "amd64", 80})
	equal(t, "user data", []string{web.Template.Bootstrap.ClusterName, gpu.Template.Bootstrap.Labels["team"]}, []string{"prod", "web"})
	equal(t, "other writers", web.OtherWriters, []string{"night"})
	equal(t, "markets", []model.Market{web.Market, gpu.Market, mixed.Market}, []model.Market{model.OnDemand, model.Spot, model.MixedMarket})
	equal(t, "weights", mixed.Choices, []model.TypeChoice{{Type: "c5.xlarge", Weight: 2}, {Type: "p4d.24xlarge", Weight: 3}})
	g4, p4 := inv.Types["g4dn.xlarge"], inv.Types["p4d.24xlarge"]
	equal(t, "g4dn", []any{g4.VCPUs, g4.MemoryMiB, g4.GPUs, g4.GPUMaker, g4.LocalDisks, g4.Nitro}, []any{4, int64(16384), 1, "NVIDIA", 1, true})
	equal(t, "p4d, with four network cards", []int{p4.GPUs, p4.ENIs, p4.IPv4PerENI, p4.EFAInterfaces}, []int{8, 15, 50, 4})
	equal(t, "a Spot price", len(client.Prices(t.Context(), inv).Spot["c5.xlarge"]) > 0, true)
}

func (a *account) testNodegroup(t *testing.T) {
	service, role := eks.NewFromConfig(a.config), sdk.String("arn:aws:iam::123456789012:role/eks")
	must(service.CreateCluster(t.Context(), &eks.CreateClusterInput{Name: sdk.String("prod"), RoleArn: role, ResourcesVpcConfig: &ekstypes.VpcConfigRequest{}}))
	must(service.CreateNodegroup(t.Context(), &eks.CreateNodegroupInput{
		ClusterName: sdk.String("prod"), NodegroupName: sdk.String("db"), NodeRole: role, Subnets: strings.Split(a.subnets, ","),
		Labels: map[string]string{"role": "db"}, Taints: []ekstypes.Taint{{Key: sdk.String("db"), Effect: ekstypes.TaintEffectNoSchedule}},
	}))
	a.create(t, "eks-db-0", 0, group{}, "eks:cluster-name", "other", "eks:nodegroup-name", "db")
	a.create(t, "eks-db-1", 1, group{}, "eks:cluster-name", "prod", "eks:nodegroup-name", "db")
	client := a.client(t, named("db", "eks-db-7"))
	member := must(client.Refresh(t.Context(), []model.GroupName{"eks-db-1"}, time.Time{}))[0].Instances[0]
	inv := must(client.Discover(t.Context(), aws.Hints{Cluster: &model.Cluster{Nodes: []*model.Node{{Instance: member.ID}}}}))
	if len(inv.Groups) != 1 || len(inv.Findings) != 1 {
		t.Fatalf("%d groups; findings: %v", len(inv.Groups), inv.Findings)
	}
	ng := inv.Groups[0].Nodegroup
	equal(t, "node group", []any{ng.Cluster, ng.Labels["role"], ng.Taints}, []any{"prod", "db", []corev1.Taint{{Key: "db", Effect: "NoSchedule"}}})
	equal(t, "nearest names", strings.Contains(inv.Findings[0].Text, "eks-db-0, eks-db-1"), true)
}

func (a *account) testWrites(t *testing.T) {
	a.create(t, "written", 2, group{})
	settings, ctx := named("written"), t.Context()
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// Each look has a new client, so that nothing comes from a cache.
	look := func() *model.Inventory { return must(a.client(t, settings).Discover(ctx, aws.Hints{})) }
	client, inv := a.client(t, settings), look()
	first, second := inv.Groups[0].Instances[0].ID, inv.Groups[0].Instances[1].ID
	cluster := &model.Cluster{Nodes: []*model.Node{{Kind: model.KindEC2, Instance: first}}}
	proof, _ := owner.Judge(&model.Sources{Cluster: cluster, Inventory: inv}, settings, time.Now()).Proof("written")
	ok(client.SetDesired(ctx, proof, 4))
	ok(client.Terminate(ctx, proof, second, true))
	ok(client.Protect(ctx, proof, []model.InstanceID{first}, true))
	ok(client.SuspendRebalance(ctx, proof))
	ok(client.InstallHook(ctx, proof))
	g := look().Groups[0]
	equal(t, "changes", []any{g.Desired, len(g.Instances), g.Suspended, g.TerminationHooks}, []any{3, 3, []string{"AZRebalance"}, []string{model.HookName}})
	for _, i := range g.Instances {
		equal(t, "protected, ended", []bool{i.Protected, i.ID == second}, []bool{i.ID == first, false})
	}
	ok(client.ResumeRebalance(ctx, proof))
	ok(client.RemoveHook(ctx, proof))
	g = look().Groups[0]
	equal(t, "undone", []int{len(g.Suspended), len(g.TerminationHooks)}, []int{0, 0})
}

func (a *account) testQueue(t *testing.T) {
	service, ctx := sqs.NewFromConfig(a.config), t.Context()
	url := must(service.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: sdk.String("events"), Attributes: map[string]string{"VisibilityTimeout": "1"}})).QueueUrl
	for _, body := range []string{"junk", `{"source":"aws.ec2","detail-type":"EC2 Spot Instance Interruption Warning","detail":{"instance-id":"i-01234567"}}`} {
		must(service.SendMessage(ctx, &sqs.SendMessageInput{QueueUrl: url, MessageBody: &body}))
	}
	client := a.client(t, &model.Settings{InterruptionQueue: "events"})
	notices, receipts, err := client.Receive(ctx)
	equal(t, "received", []any{len(notices), len(receipts), err}, []any{1, 2, nil})
	equal(t, "acknowledged", client.Acknowledge(ctx, receipts), nil)
	equal(t, "left", len(must(service.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: url, WaitTimeSeconds: 2})).Messages), 0)
	_, _, err = a.client(t, &model.Settings{InterruptionQueue: "absent"}).Receive(ctx)
	equal(t, "a missing queue", aws.OutcomeOf(err), aws.Gone)
}
