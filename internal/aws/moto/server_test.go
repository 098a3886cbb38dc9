//go:build moto

package moto

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
)

const userData = "#!/bin/bash\n/etc/eks/bootstrap.sh prod --kubelet-extra-args '--node-labels=team=web'\n"

// start runs moto on loopback until the test ends.
func start(t *testing.T) sdk.Config {
	t.Helper()
	program := os.Getenv("MOTO_SERVER")
	if program == "" {
		t.Fatal("MOTO_SERVER must name the program moto_server; `make moto` installs it")
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().(*net.TCPAddr)
	_ = listener.Close()
	server := exec.CommandContext(t.Context(), program, "-H", "127.0.0.1", "-p", fmt.Sprint(address.Port))
	server.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address.String()); err == nil {
			_ = connection.Close()
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("moto did not start: %v", err)
		}
	}
	return sdk.Config{
		Region: "us-east-1", BaseEndpoint: sdk.String("http://" + address.String()), RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider("key", "secret", ""), HTTPClient: ownBody{},
	}
}

// ownBody gives the transport a copy of each request's body. The SDK closes its own when the reply's header comes, and if
// the transport has yet to read to its end by then, as happens on loopback, it drops the connection under the reply.
type ownBody struct{}

func (ownBody) Do(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		request.Body = io.NopCloser(bytes.NewReader(must(io.ReadAll(request.Body))))
	}
	return http.DefaultClient.Do(request)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// account makes groups in moto.
type account struct {
	config  sdk.Config
	scaling *autoscaling.Client
	subnets string
	image   *string
}

func furnish(t *testing.T) *account {
	t.Helper()
	a, ctx := &account{config: start(t)}, t.Context()
	a.scaling = autoscaling.NewFromConfig(a.config)
	compute := ec2.NewFromConfig(a.config)
	var subnets []string
	for _, subnet := range must(compute.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{})).Subnets {
		if zone := *subnet.AvailabilityZone; zone == "us-east-1a" || zone == "us-east-1b" {
			subnets = append(subnets, *subnet.SubnetId)
		}
	}
	a.subnets = strings.Join(subnets, ",")
	a.image = must(compute.DescribeImages(ctx, &ec2.DescribeImagesInput{
		Filters: []ec2types.Filter{{Name: sdk.String("architecture"), Values: []string{"x86_64"}}},
	})).Images[0].ImageId
	encoded := base64.StdEncoding.EncodeToString([]byte(userData))
	must(compute.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: sdk.String("nodes"),
		LaunchTemplateData: &ec2types.RequestLaunchTemplateData{
			ImageId: a.image, InstanceType: "m5.large", UserData: &encoded,
			BlockDeviceMappings: []ec2types.LaunchTemplateBlockDeviceMappingRequest{
				{DeviceName: sdk.String("/dev/xvda"), Ebs: &ec2types.LaunchTemplateEbsBlockDeviceRequest{VolumeSize: sdk.Int32(80)}},
			},
		},
	}))
	must(a.scaling.CreateLaunchConfiguration(ctx, &autoscaling.CreateLaunchConfigurationInput{
		LaunchConfigurationName: sdk.String("old"), ImageId: a.image, InstanceType: sdk.String("g4dn.xlarge"), UserData: &encoded, SpotPrice: sdk.String("0.5"),
	}))
	return a
}

func template() *astypes.LaunchTemplateSpecification {
	return &astypes.LaunchTemplateSpecification{LaunchTemplateName: sdk.String("nodes"), Version: sdk.String("$Latest")}
}

// create makes a group over two subnets. Tags are given as key, value, key, value.
func (a *account) create(t *testing.T, name string, size int32, in autoscaling.CreateAutoScalingGroupInput, tags ...string) {
	in.AutoScalingGroupName, in.MinSize, in.MaxSize, in.DesiredCapacity, in.VPCZoneIdentifier = &name, sdk.Int32(0), sdk.Int32(9), &size, &a.subnets
	if in.LaunchConfigurationName == nil && in.MixedInstancesPolicy == nil {
		in.LaunchTemplate = template()
	}
	for i := 0; i < len(tags); i += 2 {
		in.Tags = append(in.Tags, astypes.Tag{Key: &tags[i], Value: &tags[i+1]})
	}
	must(a.scaling.CreateAutoScalingGroup(t.Context(), &in))
}

func (a *account) client(t *testing.T, settings *model.Settings) *aws.Client {
	return must(aws.New(t.Context(), aws.Options{Settings: settings, Config: &a.config, Observe: func(action, status string, _ time.Duration) {
		t.Log(action, status)
	}}))
}
