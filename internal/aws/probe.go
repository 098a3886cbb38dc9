package aws

import (
	"context"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/davit-autoscaler/davit/internal/model"
)

// TryReads makes the reads that a discovery needs only now and then, so that a denial shows before it matters. The
// outcomes reach Observe and Denials.
func (c *Client) TryReads(ctx context.Context, inv *model.Inventory) {
	if len(c.settings.Discovery.Named) > 0 {
		_, _ = read(ctx, c, ActionMembers, c.scaling.DescribeAutoScalingInstances, &autoscaling.DescribeAutoScalingInstancesInput{MaxRecords: sdk.Int32(1)})
	}
	_, _ = read(ctx, c, ActionSubnets, c.ec2.DescribeSubnets, &ec2.DescribeSubnetsInput{MaxResults: sdk.Int32(5)})
	if len(inv.Groups) > 0 {
		name := (*string)(&inv.Groups[0].Name)
		_, _ = read(ctx, c, ActionActivities, c.scaling.DescribeScalingActivities,
			&autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: name, MaxRecords: sdk.Int32(1)})
		_, _ = read(ctx, c, ActionRefreshes, c.scaling.DescribeInstanceRefreshes,
			&autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: name, MaxRecords: sdk.Int32(1)})
	}
	if c.settings.InterruptionQueue != "" {
		_, _ = c.lookUpQueue(ctx)
	}
}
