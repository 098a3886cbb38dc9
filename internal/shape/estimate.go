package shape

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/shape/ec2type"
)

const (
	mib = 1 << 20
	gib = 1 << 30

	ebsDriver       = "ebs.csi.aws.com"
	resourceNVIDIA  = "nvidia.com/gpu"
	resourcePodENI  = "vpc.amazonaws.com/pod-eni"
	resourceEFA     = "vpc.amazonaws.com/efa"
	resourceWindows = "vpc.amazonaws.com/PrivateIPv4Address"
	defaultMaxPods  = 110
)

// hardware is what one instance type gives a node of the group.
type hardware struct {
	facts                 *model.TypeFacts
	capacity, allocatable model.Resources
	attachLimit           int
}

// estimate works out a node's resources as its kubelet will, erring small. A guess is facts that come from the name alone.
func (g *Group) estimate(t model.InstanceType, facts *model.TypeFacts, guess bool) hardware {
	boot := g.facts.Template.Bootstrap
	name := ec2type.Parse(t)
	pods, reservedFor := g.podLimit(facts)
	if guess && name.Generation >= 8 {
		// The newest generations may have twice the addresses, and the kubelet reserves memory for each.
		reservedFor *= 2
	}
	capacity := model.Resources{
		MilliCPU: int64(facts.VCPUs) * 1000, Memory: visibleMemory(facts.MemoryMiB), Pods: int64(pods),
		// The file system takes a little of the volume.
		Storage: int64(g.diskGiB()) * gib / 100 * 98, Extended: g.devices(name, facts),
	}
	reserved := func(name, signal string, kube, margin int64) int64 {
		total := capacity.Get(name)
		return amount(boot.KubeReserved[name], name, total, kube) + amount(boot.SystemReserved[name], name, total, 0) +
			amount(boot.EvictionHard[signal], name, total, margin)
	}
	memoryMargin := int64(100 * mib)
	if g.windows() {
		memoryMargin = 1500 * mib // Windows itself needs this much, and its kubelet evicts earlier
	}
	allocatable := capacity
	allocatable.MilliCPU = max(0, capacity.MilliCPU-reserved(model.ResourceCPU, "", reservedCPU(facts.VCPUs), 0))
	allocatable.Memory = max(0, capacity.Memory-reserved(model.ResourceMemory, "memory.available", int64(255+11*reservedFor)*mib, memoryMargin))
	allocatable.Storage = max(0, capacity.Storage-reserved(model.ResourceStorage, "nodefs.available", gib, capacity.Storage/10))
	return hardware{facts: facts, capacity: capacity, allocatable: allocatable, attachLimit: g.attachLimit(facts)}
}

// visibleMemory is the nominal size less the most that firmware and kernel have been measured to take at that size.
func visibleMemory(nominalMiB int64) int64 {
	lostPerMille := int64(47)
	switch {
	case nominalMiB <= 2<<10:
		lostPerMille = 174
	case nominalMiB <= 4<<10:
		lostPerMille = 99
	case nominalMiB <= 32<<10:
		lostPerMille = 85
	case nominalMiB <= 128<<10:
		lostPerMille = 61
	}
	return nominalMiB * (1000 - lostPerMille) / 1000 * mib
}

// reservedCPU is 6% of the first core, 1% of the second, 0.5% of the next two and 0.25% of the rest.
func reservedCPU(vcpus int) int64 {
	cores := func(from, to int) float64 { return float64(max(0, min(vcpus, to)-from)) }
	return int64(math.Ceil(60*cores(0, 1) + 10*cores(1, 2) + 5*cores(2, 4) + 2.5*cores(4, vcpus)))
}

// podLimit is the kubelet's limit, and the count for which it reserves memory. Amazon Linux reserves for the pods that
// the network interfaces allow, whatever the limit is.
func (g *Group) podLimit(facts *model.TypeFacts) (limit, reservedFor int) {
	byNetwork := defaultMaxPods
	if facts.ENIs > 0 && facts.IPv4PerENI > 0 {
		byNetwork = facts.ENIs*(facts.IPv4PerENI-1) + 2
	}
	limit = byNetwork
	switch nodegroup := g.facts.Nodegroup; {
	case g.facts.Template.Bootstrap.MaxPods > 0:
		limit = g.facts.Template.Bootstrap.MaxPods
	case g.windows():
		limit = defaultMaxPods
	case nodegroup != nil && nodegroup.AMIType != "CUSTOM" && facts.VCPUs > 30:
		limit = min(limit, 250)
	case nodegroup != nil && nodegroup.AMIType != "CUSTOM":
		limit = min(limit, defaultMaxPods)
	}
	switch g.family() {
	case "bottlerocket":
		return limit, limit
	case "al2", "al2023":
		return limit, byNetwork
	case "windows":
		return limit, 0
	}
	return limit, max(limit, byNetwork)
}

// amount reads a kubelet setting, which may be a percentage of the total. An unreadable one leaves the default.
func amount(setting, name string, total, fallback int64) int64 {
	if setting == "" {
		return fallback
	}
	if number, ok := strings.CutSuffix(setting, "%"); ok {
		if percent, err := strconv.ParseFloat(number, 64); err == nil && percent >= 0 && percent <= 100 {
			return int64(math.Ceil(float64(total) * percent / 100))
		}
	}
	if value, ok := quantity(setting, name); ok {
		return value
	}
	return fallback
}

func quantity(text, name string) (int64, bool) {
	// Parsing takes time in proportion to the exponent.
	if i := strings.IndexAny(text, "eE"); i >= 0 && len(strings.TrimSpace(text))-i > 4 {
		return 0, false
	}
	q, err := resource.ParseQuantity(strings.TrimSpace(text))
	if err != nil || q.Sign() < 0 || q.CmpInt64(1<<52) > 0 {
		return 0, false
	}
	if name == model.ResourceCPU {
		return q.MilliValue(), true
	}
	return q.Value(), true
}

// diskGiB is the size of the volume that holds pods' ephemeral storage.
func (g *Group) diskGiB() int {
	disks := g.facts.Template.Disks
	size := cmp.Or(disks["/dev/xvda"], disks["/dev/sda1"], disks["xvda"])
	if g.family() == "bottlerocket" {
		size = disks["/dev/xvdb"]
	}
	if size == 0 && g.facts.Nodegroup != nil {
		size = g.facts.Nodegroup.DiskGiB
	}
	return cmp.Or(size, 20) // what the EKS images have if nothing else is asked for
}

func (g *Group) devices(name ec2type.Name, facts *model.TypeFacts) map[string]int64 {
	devices := map[string]int64{}
	add := func(resource string, count int) {
		if count > 0 {
			devices[resource] = int64(count)
		}
	}
	switch strings.ToLower(facts.GPUMaker) {
	case "amd":
		add("amd.com/gpu", facts.GPUs)
	case "habana":
		add("habana.ai/gaudi", facts.GPUs)
	default:
		add(resourceNVIDIA, facts.GPUs)
	}
	add("aws.amazon.com/neuron", facts.NeuronDevices)
	add("aws.amazon.com/neuroncore", facts.NeuronCores)
	add(resourceEFA, g.facts.Template.EFAInterfaces)
	if g.windows() {
		add(resourceWindows, facts.IPv4PerENI-1)
	} else if facts.Nitro && !name.Burstable() {
		add(resourcePodENI, branchInterfaces(facts.VCPUs))
	}
	return devices
}

// branchInterfaces is the usual number of pods with security groups for a size. No API gives it.
func branchInterfaces(vcpus int) int {
	switch {
	case vcpus < 2:
		return 4
	case vcpus < 4:
		return 9
	case vcpus < 8:
		return 18
	case vcpus < 16:
		return 38
	}
	return 54
}

// attachLimit is what the EBS driver will report on a fresh node.
func (g *Group) attachLimit(facts *model.TypeFacts) int {
	limit := cmp.Or(facts.EBSAttachments, 27)
	if facts.EBSAttachments == 0 && !facts.Nitro && facts.ENIs > 0 {
		limit = 39
	}
	if facts.Nitro && !facts.EBSDedicated {
		// Of the shared slots, a second network interface soon takes one.
		limit = min(limit, 27-facts.LocalDisks) - 1
	}
	ownDisks := 1
	if g.family() == "bottlerocket" {
		ownDisks = 2 // it keeps its data on a second volume
	}
	return max(1, limit-max(ownDisks, len(g.facts.Template.Disks)))
}

func (g *Group) amiType() string {
	if g.facts.Nodegroup == nil {
		return ""
	}
	return g.facts.Nodegroup.AMIType
}

// family is the operating system, as in model.Bootstrap.
func (g *Group) family() string {
	template := &g.facts.Template
	if template.Windows {
		return "windows"
	}
	if template.Bootstrap.Family != "" {
		return template.Bootstrap.Family
	}
	hint := strings.ToLower(g.amiType() + " " + template.ImageName)
	for _, family := range []string{"windows", "bottlerocket", "al2023", "al2"} {
		if strings.Contains(hint, family) {
			return family
		}
	}
	return ""
}

func (g *Group) windows() bool { return g.family() == "windows" }
