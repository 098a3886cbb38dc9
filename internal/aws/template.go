package aws

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/shape/userdata"
)

// reference names a launch template version or a launch configuration.
type reference struct{ id, name, version, configuration string }

func referenceTo(spec *astypes.LaunchTemplateSpecification, configuration *string) reference {
	if spec == nil {
		return reference{configuration: sdk.ToString(configuration)}
	}
	r := reference{id: sdk.ToString(spec.LaunchTemplateId), version: cmp.Or(sdk.ToString(spec.Version), "$Default")}
	if r.id == "" { // EC2 refuses a request that has both.
		r.name = sdk.ToString(spec.LaunchTemplateName)
	}
	return r
}

func groupReference(raw *astypes.AutoScalingGroup) reference {
	if policy := raw.MixedInstancesPolicy; policy != nil && policy.LaunchTemplate != nil {
		return referenceTo(policy.LaunchTemplate.LaunchTemplateSpecification, nil)
	}
	return referenceTo(raw.LaunchTemplate, raw.LaunchConfigurationName)
}

// String is the reference as a model.Template's ID.
func (r reference) String() string {
	switch {
	case r.configuration != "":
		return "lc:" + r.configuration
	case r.version == "":
		return ""
	}
	return r.id + r.name + ":" + r.version
}

// launchSource is what a template version or a launch configuration says.
type launchSource struct {
	template     model.Template
	instanceType model.InstanceType
	spot         bool
	requirements *ec2types.InstanceRequirementsRequest
}

func (p *pass) launchSource(raw *astypes.AutoScalingGroup) (launchSource, error) {
	return p.sourceAt(groupReference(raw))
}

// sourceAt gives the template's ID even if nothing else can be read.
func (p *pass) sourceAt(r reference) (launchSource, error) {
	life := rareLife
	if strings.HasPrefix(r.version, "$") {
		life = briefLife
	}
	source, err := p.known.sources.get(p, r, life, func() (launchSource, error) {
		switch {
		case r.configuration != "":
			return p.readConfiguration(r)
		case r.version != "":
			return p.readTemplate(r)
		}
		return launchSource{}, errUnlisted
	})
	if err != nil {
		return launchSource{template: model.Template{ID: r.String(), LaunchConfiguration: r.configuration != ""}}, err
	}
	image := p.image(source.template.ImageID)
	t := &source.template
	t.ImageName, t.ImageArch, t.Windows = image.name, image.arch, image.windows || t.Bootstrap.Family == "windows"
	t.Disks = image.disksUnder(t.Disks)
	return source, nil
}

func (p *pass) readTemplate(r reference) (launchSource, error) {
	in := &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &r.id, Versions: []string{r.version}}
	if r.id == "" {
		in.LaunchTemplateId, in.LaunchTemplateName = nil, &r.name
	}
	out, err := read(p.ctx, p.Client, ActionTemplates, p.ec2.DescribeLaunchTemplateVersions, in)
	if err != nil {
		return launchSource{}, err
	}
	if len(out.LaunchTemplateVersions) == 0 || out.LaunchTemplateVersions[0].LaunchTemplateData == nil {
		return launchSource{}, errUnlisted
	}
	version := out.LaunchTemplateVersions[0]
	data := version.LaunchTemplateData
	source := launchSource{
		template: model.Template{
			ID:      fmt.Sprintf("%s:%d", sdk.ToString(version.LaunchTemplateId), sdk.ToInt64(version.VersionNumber)),
			ImageID: sdk.ToString(data.ImageId), Disks: map[string]int{}, Bootstrap: bootstrapOf(data.UserData),
		},
		instanceType: model.InstanceType(data.InstanceType),
		spot:         data.InstanceMarketOptions != nil && data.InstanceMarketOptions.MarketType == ec2types.MarketTypeSpot,
	}
	if data.InstanceRequirements != nil {
		source.requirements = requirementsOf(data.InstanceRequirements)
	}
	for _, disk := range data.BlockDeviceMappings {
		if disk.Ebs != nil {
			source.template.Disks[sdk.ToString(disk.DeviceName)] = number(disk.Ebs.VolumeSize)
		}
	}
	for _, card := range data.NetworkInterfaces {
		if strings.HasPrefix(sdk.ToString(card.InterfaceType), "efa") {
			source.template.EFAInterfaces++
		}
	}
	return source, nil
}

func (p *pass) readConfiguration(r reference) (launchSource, error) {
	var found *astypes.LaunchConfiguration
	err := eachPage(ActionConfigurations, func(token *string) (*string, error) {
		out, err := read(p.ctx, p.Client, ActionConfigurations, p.scaling.DescribeLaunchConfigurations,
			&autoscaling.DescribeLaunchConfigurationsInput{LaunchConfigurationNames: []string{r.configuration}, NextToken: token})
		if err != nil {
			return nil, err
		}
		if len(out.LaunchConfigurations) > 0 {
			found = &out.LaunchConfigurations[0]
		}
		return out.NextToken, nil
	})
	if err != nil {
		return launchSource{}, err
	}
	if found == nil {
		return launchSource{}, errUnlisted
	}
	source := launchSource{
		template: model.Template{
			ID: r.String(), LaunchConfiguration: true, ImageID: sdk.ToString(found.ImageId), Disks: map[string]int{},
			Bootstrap: bootstrapOf(found.UserData),
		},
		instanceType: model.InstanceType(sdk.ToString(found.InstanceType)), spot: sdk.ToString(found.SpotPrice) != "",
	}
	for _, disk := range found.BlockDeviceMappings {
		if disk.Ebs != nil {
			source.template.Disks[sdk.ToString(disk.DeviceName)] = number(disk.Ebs.VolumeSize)
		}
	}
	return source, nil
}

func bootstrapOf(encoded *string) model.Bootstrap {
	// Whatever was decoded before a fault may still name a cluster.
	data, _ := base64.StdEncoding.DecodeString(sdk.ToString(encoded))
	return userdata.Parse(data)
}

// image is what davit keeps of an AMI.
type image struct {
	name, arch string
	windows    bool
	disks      map[string]int
}

// disksUnder lays a template's mappings over the image's. A mapping without a size keeps the image's.
func (i image) disksUnder(mapped map[string]int) map[string]int {
	disks := map[string]int{}
	for _, layer := range []map[string]int{i.disks, mapped} {
		for device, size := range layer {
			disks[device] = cmp.Or(size, disks[device])
		}
	}
	return disks
}

func (p *pass) image(id string) image {
	// Resolving a parameter needs a grant on SSM. The paths of AWS's own images tell nearly as much.
	if path, ok := strings.CutPrefix(id, "resolve:ssm:"); ok {
		return image{name: path, arch: archIn(path), windows: mentions(path, "windows")}
	}
	if id == "" {
		return image{}
	}
	found, _ := p.known.images.get(p, id, fixedLife, func() (image, error) {
		out, err := read(p.ctx, p.Client, ActionImages, p.ec2.DescribeImages, &ec2.DescribeImagesInput{ImageIds: []string{id}})
		if err != nil {
			return image{}, err
		}
		if len(out.Images) == 0 {
			return image{}, errUnlisted
		}
		raw := out.Images[0]
		i := image{
			name: sdk.ToString(raw.Name), arch: archIn(string(raw.Architecture)),
			windows: mentions(string(raw.Platform), "windows"), disks: map[string]int{},
		}
		for _, disk := range raw.BlockDeviceMappings {
			if disk.Ebs != nil {
				i.disks[sdk.ToString(disk.DeviceName)] = number(disk.Ebs.VolumeSize)
			}
		}
		return i, nil
	})
	return found
}

// archIn finds one of AWS's words for an architecture, and gives Kubernetes' word for it.
func archIn(text string) string {
	switch {
	case mentions(text, "arm64", "aarch64"):
		return "arm64"
	case mentions(text, "x86_64"):
		return "amd64"
	}
	return ""
}
