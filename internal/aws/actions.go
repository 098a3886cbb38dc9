package aws

import "github.com/davit-autoscaler/davit/internal/model"

// The IAM actions behind the client's reads and its use of the queue. Those behind its writes are in the model.
const (
	ActionGroups         model.Action = "autoscaling:DescribeAutoScalingGroups"
	ActionMembers        model.Action = "autoscaling:DescribeAutoScalingInstances"
	ActionActivities     model.Action = "autoscaling:DescribeScalingActivities"
	ActionConfigurations model.Action = "autoscaling:DescribeLaunchConfigurations"
	ActionHooks          model.Action = "autoscaling:DescribeLifecycleHooks"
	ActionRefreshes      model.Action = "autoscaling:DescribeInstanceRefreshes"
	ActionPolicies       model.Action = "autoscaling:DescribePolicies"
	ActionSchedules      model.Action = "autoscaling:DescribeScheduledActions"
	ActionWarmPool       model.Action = "autoscaling:DescribeWarmPool"
	ActionTemplates      model.Action = "ec2:DescribeLaunchTemplateVersions"
	ActionTypes          model.Action = "ec2:DescribeInstanceTypes"
	ActionImages         model.Action = "ec2:DescribeImages"
	ActionRequirements   model.Action = "ec2:GetInstanceTypesFromInstanceRequirements"
	ActionInstances      model.Action = "ec2:DescribeInstances"
	ActionSubnets        model.Action = "ec2:DescribeSubnets"
	ActionZones          model.Action = "ec2:DescribeAvailabilityZones"
	ActionSpotPrices     model.Action = "ec2:DescribeSpotPriceHistory"
	ActionNodegroup      model.Action = "eks:DescribeNodegroup"
	ActionPrices         model.Action = "pricing:GetProducts"
	ActionQueueURL       model.Action = "sqs:GetQueueUrl"
	ActionReceive        model.Action = "sqs:ReceiveMessage"
	ActionAcknowledge    model.Action = "sqs:DeleteMessage"

	actionIdentity model.Action = "sts:GetCallerIdentity"
)

// ProcessRebalance is the only Auto Scaling process that davit suspends.
const ProcessRebalance = "AZRebalance"
