package cloud_test

import (
	"encoding/base64"
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/pricing"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
)

func TestGroupsAreFilteredPagedAndRegional(t *testing.T) {
	team := map[string]string{"team": "<x>"}
	a := open(t, cloud.Config{Behaviour: cloud.Behaviour{PageSize: 1}},
		cloud.GroupSpec{Name: "a", Tags: team}, cloud.GroupSpec{Name: "b"}, cloud.GroupSpec{Name: "c", Tags: team})
	list := func(client *autoscaling.Client) (names []string) {
		filters := []asgtypes.Filter{{Name: aws.String("tag:team"), Values: []string{"<x>"}}}
		for pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(client, &autoscaling.DescribeAutoScalingGroupsInput{Filters: filters}); pages.HasMorePages(); {
			for _, g := range must(pages.NextPage(ctx)).AutoScalingGroups {
				names = append(names, *g.AutoScalingGroupName)
			}
		}
		return names
	}
	a.equal("names", list(a.asg), []string{"a", "c"})
	a.equal("calls", len(a.Calls()), 2)
	a.config.Region = "eu-west-1"
	a.equal("names in another region", len(list(autoscaling.NewFromConfig(a.config))), 0)
}

func TestEC2DescribesTypesTemplatesAndInstances(t *testing.T) {
	a := open(t, cloud.Config{}, cloud.GroupSpec{Name: "gpu", Max: 1, Size: 1, Type: "p4d.24xlarge", Boot: cloud.Boot{DiskGiB: 100}})
	client := ec2.NewFromConfig(a.config)
	types := must(client.DescribeInstanceTypes(ctx, &ec2.DescribeInstanceTypesInput{InstanceTypes: []ec2types.InstanceType{"inf2.xlarge", "p4d.24xlarge"}})).InstanceTypes
	p4d := types[1]
	a.equal("types", []int32{*types[0].NeuronInfo.NeuronDevices[0].CoreInfo.Count, *p4d.VCpuInfo.DefaultVCpus, int32(*p4d.MemoryInfo.SizeInMiB),
		*p4d.GpuInfo.Gpus[0].Count, *p4d.NetworkInfo.EfaInfo.MaximumEfaInterfaces, *p4d.NetworkInfo.NetworkCards[0].MaximumNetworkInterfaces,
		*p4d.NetworkInfo.Ipv4AddressesPerInterface, *p4d.EbsInfo.MaximumEbsAttachments}, []int32{2, 96, 1179648, 8, 4, 15, 50, 27})

	data := must(client.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{
		LaunchTemplateName: a.name(), Versions: []string{"$Latest"}})).LaunchTemplateVersions[0].LaunchTemplateData
	a.equal("disk", *data.BlockDeviceMappings[0].Ebs.VolumeSize, int32(100))
	a.equal("user data names the endpoint", strings.Contains(string(must(base64.StdEncoding.DecodeString(*data.UserData))), a.Cluster().Endpoint), true)
	image := must(client.DescribeImages(ctx, &ec2.DescribeImagesInput{ImageIds: []string{*data.ImageId}})).Images[0]
	a.equal("image", []any{string(image.Architecture), *image.BlockDeviceMappings[0].DeviceName}, []any{"x86_64", *image.RootDeviceName})

	in := must(client.DescribeInstances(ctx, &ec2.DescribeInstancesInput{})).Reservations[0].Instances[0]
	subnet := must(client.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{SubnetIds: []string{*in.SubnetId}})).Subnets[0]
	zone := must(client.DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{})).AvailabilityZones[0]
	a.equal("place", []string{string(in.State.Name), *subnet.AvailabilityZone, *zone.ZoneId}, []string{"running", "us-east-1a", *subnet.AvailabilityZoneId})
	spot := must(client.DescribeSpotPriceHistory(ctx, &ec2.DescribeSpotPriceHistoryInput{InstanceTypes: []ec2types.InstanceType{"m5.large"}}))
	a.equal("spot price", *spot.SpotPriceHistory[0].SpotPrice, "0.030700")
	_, err := client.DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{"i-0"}})
	a.equal("a bad ID", code(err), "InvalidInstanceID.NotFound")
}

func TestTheJSONServicesAnswerOverLoopback(t *testing.T) {
	a := open(t, cloud.Config{}, cloud.GroupSpec{Name: "web", Managed: true, Spot: true, Max: 2, Size: 1, Boot: cloud.Boot{Taints: []string{"gpu:NoExecute"}}})
	server := httptest.NewServer(a.Cloud)
	defer server.Close()
	a.config.HTTPClient, a.config.BaseEndpoint = server.Client(), &server.URL

	nodegroup := must(eks.NewFromConfig(a.config).DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{
		ClusterName: aws.String("prod"), NodegroupName: aws.String("web")})).Nodegroup
	a.equal("node group", []any{nodegroup.Resources.AutoScalingGroups[0].Name, string(nodegroup.Taints[0].Effect), nodegroup.Taints[0].Value == nil},
		[]any{a.name(), "NO_EXECUTE", true})
	_, err := eks.NewFromConfig(a.config).ListNodegroups(ctx, &eks.ListNodegroupsInput{ClusterName: aws.String("none")})
	a.equal("another cluster", code(err), "ResourceNotFoundException")
	a.equal("account", *must(sts.NewFromConfig(a.config).GetCallerIdentity(ctx, nil)).Account, a.Account())
	products := must(pricing.NewFromConfig(a.config).GetProducts(ctx, &pricing.GetProductsInput{ServiceCode: aws.String("AmazonEC2")}))
	a.equal("the price of c5.large", strings.Contains(products.PriceList[0], `"USD":"0.0850000000"`), true)

	a.ok(a.InterruptSpot(a.Instances()[0].ID))
	queue, url, before := sqs.NewFromConfig(a.config), aws.String(a.QueueURL()), a.QueueLength()
	message := must(queue.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{QueueUrl: url, WaitTimeSeconds: 20})).Messages[0]
	a.equal("warning", strings.Contains(*message.Body, "EC2 Spot Instance Interruption Warning"), true)
	must(queue.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: url, ReceiptHandle: message.ReceiptHandle}))
	a.equal("queue", a.QueueLength(), before-1)
}

func TestFaults(t *testing.T) {
	for kind, want := range map[cloud.FaultKind][]any{
		cloud.Throttle: {"Throttling", 0}, cloud.ServerError: {"InternalFailure", 0}, cloud.Timeout: {"no reply", 0}, cloud.LostReply: {"no reply", 1},
	} {
		a := open(t, cloud.Config{}, web())
		a.ok(a.AddFault(cloud.Fault{Kind: kind, Action: "Set*", Count: 1}))
		a.equal(string(kind), []any{code(a.setDesired(1)), a.group().Desired}, want)
		a.equal("the next call", code(a.setDesired(2)), "ok")
	}
	a := open(t, cloud.Config{}, web())
	a.ok(a.AddFault(cloud.Fault{Kind: cloud.StaleRead}))
	a.wait(time.Minute)
	a.ok(a.setDesired(2))
	for _, want := range []int32{0, 0, 2} {
		a.equal("a stale read", *must(a.asg.DescribeAutoScalingGroups(ctx, nil)).AutoScalingGroups[0].DesiredCapacity, want)
		a.wait(3 * time.Second)
	}
}

func TestRoles(t *testing.T) {
	fenced := func(key, value string) string {
		return `{"policy": {"Statement": {"Effect": "Allow", "Action": "autoscaling:*", "Resource": "arn:aws:autoscaling:*",
			"Condition": {"StringEquals": {"aws:ResourceTag/` + key + `": "` + value + `"}}}}}`
	}
	const ok, denied = "ok", "AccessDenied"
	for role, want := range map[string][]string{
		`"full"`: {ok, ok, ok}, `"ca"`: {ok, ok, denied}, `"none"`: {denied, denied, denied},
		`{"name": "ca", "allow": ["LaunchInstances"]}`:                     {ok, ok, denied},
		`{"name": "ca", "allow": ["LaunchInstances", "ec2:CreateFleet"]}`:  {ok, ok, ok},
		`{"deny": ["autoscaling:Set*"]}`:                                   {ok, denied, ok},
		`{"fenceTags": {"team": "x"}}`:                                     {ok, denied, denied},
		fenced("eks:cluster-name", "${aws:PrincipalTag/eks-cluster-name}"): {denied, ok, denied},
		fenced("eks:cluster-name", "other"):                                {denied, denied, denied},
	} {
		var config cloud.Config
		if err := json.Unmarshal([]byte(role), &config.Role); err != nil {
			t.Fatal(err)
		}
		a := open(t, config, cloud.GroupSpec{Name: "web", Max: 5, Managed: true})
		_, describeErr := a.asg.DescribeAutoScalingGroups(ctx, nil)
		_, launchErr := a.launch("a", 1, "token")
		a.equal(role, []string{code(describeErr), code(a.setDesired(1)), code(launchErr)}, want)
	}
}

func FuzzPolicy(f *testing.F) {
	f.Add(`{"Statement": [{"Effect": "Deny", "Action": ["ec2:*"], "Resource": "*", "Condition": {"Null": {"a": "true"}}}]}`)
	f.Fuzz(func(t *testing.T, document string) {
		a := open(t, cloud.Config{}, web())
		err := a.SetRole(cloud.Role{Policy: json.RawMessage(document)})
		if outcome := code(a.setDesired(1)); outcome != "ok" && (err != nil || outcome != "AccessDenied") {
			t.Errorf("policy error %v, outcome %s", err, outcome)
		}
	})
}
