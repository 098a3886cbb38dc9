package aws

import (
	"cmp"
	"encoding/json"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/davit-autoscaler/davit/internal/model"
)

// addLaunchFacts works out what the group launches: its template, market, types and weights.
func (p *pass) addLaunchFacts(l *listed) {
	g := l.facts
	source, err := p.launchSource(l.raw)
	g.Template, g.Unread = source.template, err != nil && passing(err)
	if outcome := OutcomeOf(err); outcome == Gone || outcome == Rejected {
		l.findings = append(l.findings, model.Finding{Severity: model.Warning, Subject: string(g.Name), Reason: CodeGroupUnread.
			Because("group %s launches from %q, which is missing or cannot be read", g.Name, g.Template.ID).
			Fix("point the group at a launch template version that exists")})
	}
	if source.spot {
		g.Market = model.Spot
	}
	var overrides []astypes.LaunchTemplateOverrides
	if policy := l.raw.MixedInstancesPolicy; policy != nil && policy.LaunchTemplate != nil {
		overrides = policy.LaunchTemplate.Overrides
	}
	var selections []selection
	for _, o := range overrides {
		if o.InstanceType != nil {
			addChoice(g, model.InstanceType(*o.InstanceType), weightOf(o.WeightedCapacity))
		} else if o.InstanceRequirements != nil {
			selections = append(selections, selection{requirementsOf(o.InstanceRequirements), p.overrideArch(o, g)})
		}
	}
	switch {
	case len(selections) > 0:
		p.addSelections(l, selections)
	case len(g.Choices) > 0:
	case source.requirements != nil:
		p.addSelections(l, []selection{{source.requirements, g.Template.ImageArch}})
	case source.instanceType != "":
		addChoice(g, source.instanceType, 1)
	default:
		guessChoices(g)
	}
}

func addChoice(g *model.GroupFacts, t model.InstanceType, weight int) {
	if t != "" && !slices.ContainsFunc(g.Choices, func(c model.TypeChoice) bool { return c.Type == t }) {
		g.Choices = append(g.Choices, model.TypeChoice{Type: t, Weight: weight})
	}
}

// guessChoices serves a role that may not read templates, from EKS or from the members.
func guessChoices(g *model.GroupFacts) {
	if g.Nodegroup != nil && len(g.Nodegroup.InstanceTypes) > 0 {
		for _, t := range g.Nodegroup.InstanceTypes {
			addChoice(g, t, 1)
		}
		return
	}
	current := slices.DeleteFunc(slices.Clone(g.Instances), func(i model.Instance) bool { return i.Template != g.Template.ID })
	if len(current) == 0 {
		current = g.Instances
	}
	for _, i := range current {
		addChoice(g, i.Type, i.Weight)
	}
	g.Prioritized = g.Prioritized && len(g.Choices) == 1
}

// selection is one set of instance requirements, with the architecture of its image if that is known.
type selection struct {
	requirements *ec2types.InstanceRequirementsRequest
	arch         string
}

func (p *pass) overrideArch(o astypes.LaunchTemplateOverrides, g *model.GroupFacts) string {
	switch {
	case o.ImageId != nil:
		return p.image(*o.ImageId).arch
	case o.LaunchTemplateSpecification != nil:
		source, _ := p.sourceAt(referenceTo(o.LaunchTemplateSpecification, nil))
		return source.template.ImageArch
	}
	return g.Template.ImageArch
}

// requirementsOf converts either service's instance requirements. The three types have the same fields under the
// same names, so JSON carries them all, including those that a later SDK adds.
func requirementsOf[T astypes.InstanceRequirements | ec2types.InstanceRequirements](from *T) *ec2types.InstanceRequirementsRequest {
	var to ec2types.InstanceRequirementsRequest
	if data, err := json.Marshal(from); err == nil {
		_ = json.Unmarshal(data, &to)
	}
	if to.VCpuCount == nil || to.VCpuCount.Min == nil {
		to.VCpuCount = &ec2types.VCpuCountRangeRequest{Min: sdk.Int32(0), Max: cmp.Or(to.VCpuCount, &ec2types.VCpuCountRangeRequest{}).Max}
	}
	if to.MemoryMiB == nil || to.MemoryMiB.Min == nil {
		to.MemoryMiB = &ec2types.MemoryMiBRequest{Min: sdk.Int32(0), Max: cmp.Or(to.MemoryMiB, &ec2types.MemoryMiBRequest{}).Max}
	}
	return &to
}

// addSelections lists an attribute-based group's types. Unless every set resolves it lists none, since a type that is
// missing could be the smallest.
func (p *pass) addSelections(l *listed, selections []selection) {
	g := l.facts
	g.Prioritized, g.Template.Minimum = false, minimumOf(selections)
	var matched []model.InstanceType
	for _, s := range selections {
		found, err := p.matching(s.requirements, cmp.Or(s.arch, p.memberArch(g)))
		if err != nil {
			matched = nil
			break
		}
		matched = append(matched, found...)
	}
	for _, t := range sortedSet(matched) {
		g.Choices = append(g.Choices, model.TypeChoice{Type: t, Weight: 1})
	}
	if unit := sdk.ToString(l.raw.DesiredCapacityType); unit == "vcpu" || unit == "memory-mib" {
		p.weighByUnit(g, unit)
	}
}

func (p *pass) memberArch(g *model.GroupFacts) string {
	if len(g.Instances) > 0 {
		if facts := p.types([]model.InstanceType{g.Instances[0].Type})[g.Instances[0].Type]; facts != nil {
			return facts.Arch
		}
	}
	return ""
}

// weighByUnit sets the weights of a group that is sized in vCPUs or MiB.
func (p *pass) weighByUnit(g *model.GroupFacts, unit string) {
	types := p.types(typesIn([]*model.GroupFacts{g}))
	weigh := func(t model.InstanceType) int {
		vcpus, mib := int(g.Template.Minimum.MilliCPU/1000), int(g.Template.Minimum.Memory>>20)
		if facts := types[t]; facts != nil {
			vcpus, mib = facts.VCPUs, int(facts.MemoryMiB)
		}
		if unit == "vcpu" {
			return max(vcpus, 1)
		}
		return max(mib, 1)
	}
	for i := range g.Choices {
		g.Choices[i].Weight = weigh(g.Choices[i].Type)
	}
	for i := range g.Instances {
		if g.Instances[i].Weight == 1 {
			g.Instances[i].Weight = weigh(g.Instances[i].Type)
		}
	}
}

func minimumOf(selections []selection) *model.Resources {
	var vcpus, mib, gpus []int64
	for _, s := range selections {
		r := s.requirements
		vcpus, mib = append(vcpus, int64(*r.VCpuCount.Min)), append(mib, int64(*r.MemoryMiB.Min))
		count := 0
		if slices.Equal(r.AcceleratorManufacturers, []ec2types.AcceleratorManufacturer{ec2types.AcceleratorManufacturerNvidia}) {
			count = number(cmp.Or(r.AcceleratorCount, &ec2types.AcceleratorCountRequest{}).Min)
		}
		gpus = append(gpus, int64(count))
	}
	least := &model.Resources{MilliCPU: slices.Min(vcpus) * 1000, Memory: slices.Min(mib) << 20}
	if slices.Min(gpus) > 0 {
		least.Extended = map[string]int64{"nvidia.com/gpu": slices.Min(gpus)}
	}
	return least
}

var ec2Arch = map[string]ec2types.ArchitectureType{"amd64": ec2types.ArchitectureTypeX8664, "arm64": ec2types.ArchitectureTypeArm64}

// matching asks for both architectures if the image's is not known: the group then launches some of those types.
func (p *pass) matching(r *ec2types.InstanceRequirementsRequest, arch string) ([]model.InstanceType, error) {
	in := ec2.GetInstanceTypesFromInstanceRequirementsInput{
		InstanceRequirements: r, MaxResults: sdk.Int32(1000),
		ArchitectureTypes:   []ec2types.ArchitectureType{ec2types.ArchitectureTypeX8664, ec2types.ArchitectureTypeArm64},
		VirtualizationTypes: []ec2types.VirtualizationType{ec2types.VirtualizationTypeHvm},
	}
	if known, ok := ec2Arch[arch]; ok {
		in.ArchitectureTypes = []ec2types.ArchitectureType{known}
	}
	key, _ := json.Marshal(in)
	return p.known.matches.get(p, string(key), rareLife, func() ([]model.InstanceType, error) {
		var types []model.InstanceType
		err := eachPage(ActionRequirements, func(token *string) (*string, error) {
			in.NextToken = token
			out, err := read(p.ctx, p.Client, ActionRequirements, p.ec2.GetInstanceTypesFromInstanceRequirements, &in)
			if err != nil {
				return nil, err
			}
			for _, t := range out.InstanceTypes {
				types = append(types, model.InstanceType(sdk.ToString(t.InstanceType)))
			}
			return out.NextToken, nil
		})
		return types, err
	})
}
