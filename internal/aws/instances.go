package aws

import (
	"maps"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/davit-autoscaler/davit/internal/model"
)

// EC2 fails a whole call for one unknown name or ID, but not for one unknown value of a filter. So these go by filter.
const (
	valuesPerFilter = 200
	typesPerPage    = 100
)

func ec2Filter(name string, values []string) []ec2types.Filter {
	return []ec2types.Filter{{Name: &name, Values: values}}
}

// typesIn lists the types that the groups run or may launch.
func typesIn(groups []*model.GroupFacts) []model.InstanceType {
	seen := map[model.InstanceType]bool{}
	for _, g := range groups {
		for _, c := range g.Choices {
			seen[c.Type] = true
		}
		for _, i := range g.Instances {
			seen[i.Type] = true
		}
	}
	return sortedSet(slices.Collect(maps.Keys(seen)))
}

func (p *pass) types(names []model.InstanceType) map[model.InstanceType]*model.TypeFacts {
	if p.settings.Discovery.StaticInstanceList {
		return nil
	}
	return p.known.types.getAll(p, names, typesPerPage, fixedLife, func(names []model.InstanceType) (map[model.InstanceType]*model.TypeFacts, error) {
		found := map[model.InstanceType]*model.TypeFacts{}
		return found, eachPage(ActionTypes, func(token *string) (*string, error) {
			out, err := read(p.ctx, p.Client, ActionTypes, p.ec2.DescribeInstanceTypes, &ec2.DescribeInstanceTypesInput{
				Filters: ec2Filter("instance-type", texts(names)), MaxResults: sdk.Int32(typesPerPage), NextToken: token,
			})
			if err != nil {
				return nil, err
			}
			for i := range out.InstanceTypes {
				if raw := &out.InstanceTypes[i]; raw.VCpuInfo != nil && raw.MemoryInfo != nil {
					found[model.InstanceType(raw.InstanceType)] = typeFacts(raw)
				}
			}
			return out.NextToken, nil
		})
	})
}

func typeFacts(raw *ec2types.InstanceTypeInfo) *model.TypeFacts {
	t := &model.TypeFacts{
		Arch: "amd64", VCPUs: number(raw.VCpuInfo.DefaultVCpus), MemoryMiB: sdk.ToInt64(raw.MemoryInfo.SizeInMiB),
		// Bare metal reports no hypervisor, and is built on Nitro.
		Nitro: raw.Hypervisor != ec2types.InstanceTypeHypervisorXen,
	}
	if raw.ProcessorInfo != nil && slices.Contains(raw.ProcessorInfo.SupportedArchitectures, ec2types.ArchitectureTypeArm64) {
		t.Arch = "arm64"
	}
	addAccelerators(t, raw)
	if network := raw.NetworkInfo; network != nil {
		t.ENIs, t.IPv4PerENI = number(network.MaximumNetworkInterfaces), number(network.Ipv4AddressesPerInterface)
		for _, card := range network.NetworkCards { // Pods get addresses on the default card only.
			if number(card.NetworkCardIndex) == number(network.DefaultNetworkCardIndex) {
				t.ENIs = number(card.MaximumNetworkInterfaces)
			}
		}
		if network.EfaInfo != nil {
			t.EFAInterfaces = number(network.EfaInfo.MaximumEfaInterfaces)
		}
	}
	if storage := raw.InstanceStorageInfo; storage != nil {
		t.LocalGiB = sdk.ToInt64(storage.TotalSizeInGB) * 1e9 >> 30
		for _, disk := range storage.Disks {
			t.LocalDisks += number(disk.Count)
		}
	}
	if raw.EbsInfo != nil {
		t.EBSAttachments = number(raw.EbsInfo.MaximumEbsAttachments)
		t.EBSDedicated = raw.EbsInfo.AttachmentLimitType == ec2types.AttachmentLimitTypeDedicated
	}
	return t
}

func addAccelerators(t *model.TypeFacts, raw *ec2types.InstanceTypeInfo) {
	if raw.GpuInfo != nil {
		for _, gpu := range raw.GpuInfo.Gpus {
			// A fractional GPU has a count of 0, and shows to the node as one device.
			t.GPUs += max(number(gpu.Count), number(gpu.LogicalGpuCount))
			t.GPUMaker, t.GPUName = sdk.ToString(gpu.Manufacturer), sdk.ToString(gpu.Name)
		}
	}
	if raw.NeuronInfo != nil {
		for _, device := range raw.NeuronInfo.NeuronDevices {
			t.NeuronDevices += number(device.Count)
			if device.CoreInfo != nil {
				t.NeuronCores += number(device.Count) * number(device.CoreInfo.Count)
			}
		}
	}
}

func memberIDs(groups []*model.GroupFacts) []model.InstanceID {
	var ids []model.InstanceID
	for _, g := range groups {
		for _, i := range g.Instances {
			ids = append(ids, i.ID)
		}
	}
	return ids
}

// launchTimes asks about each instance once.
func (p *pass) launchTimes(groups []*model.GroupFacts) map[model.InstanceID]time.Time {
	return p.known.launched.getAll(p, memberIDs(groups), valuesPerFilter, 365*fixedLife, func(ids []model.InstanceID) (map[model.InstanceID]time.Time, error) {
		found := map[model.InstanceID]time.Time{}
		return found, eachPage(ActionInstances, func(token *string) (*string, error) {
			out, err := read(p.ctx, p.Client, ActionInstances, p.ec2.DescribeInstances, &ec2.DescribeInstancesInput{
				Filters: ec2Filter("instance-id", texts(ids)), MaxResults: sdk.Int32(1000), NextToken: token,
			})
			if err != nil {
				return nil, err
			}
			for _, reservation := range out.Reservations {
				for _, i := range reservation.Instances {
					found[model.InstanceID(sdk.ToString(i.InstanceId))] = sdk.ToTime(i.LaunchTime)
				}
			}
			return out.NextToken, nil
		})
	})
}

// knownLaunchTimes makes no call.
func (p *pass) knownLaunchTimes(groups []*model.GroupFacts) map[model.InstanceID]time.Time {
	times := map[model.InstanceID]time.Time{}
	for _, id := range memberIDs(groups) {
		known, _ := p.known.launched.look(p, id, 0)
		times[id] = known.value
	}
	return times
}

func addLaunchTimes(groups []*model.GroupFacts, times map[model.InstanceID]time.Time) {
	for _, g := range groups {
		for i := range g.Instances {
			g.Instances[i].Launched = times[g.Instances[i].ID]
		}
	}
}
