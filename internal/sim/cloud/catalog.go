package cloud

import (
	"math"
	"slices"
	"strings"
)

// InstanceType is what EC2 says of a type, and what it leaves unsaid.
type InstanceType struct {
	Name      string `json:"name"`
	Arch      string `json:"arch,omitempty"` // amd64 (the default) or arm64
	VCPUs     int    `json:"vcpus"`
	MemoryMiB int    `json:"memoryMiB"`
	// RealMemoryMiB is what the kernel reports. By default it is the usual share of MemoryMiB.
	RealMemoryMiB int     `json:"realMemoryMiB,omitempty"`
	ENIs          int     `json:"enis,omitempty"` // on the default network card; by default the usual number for the size
	IPsPerENI     int     `json:"ipsPerENI,omitempty"`
	GPUs          int     `json:"gpus,omitempty"`
	GPUName       string  `json:"gpuName,omitempty"`
	GPUMemoryMiB  int     `json:"gpuMemoryMiB,omitempty"`
	Neurons       int     `json:"neurons,omitempty"` // devices, of two cores each
	EFAs          int     `json:"efas,omitempty"`
	Xen           bool    `json:"xen,omitempty"`
	Price         float64 `json:"price"` // On-Demand, in dollars an hour
}

// ENIPods is the number of pods that the type's network interfaces can address.
func (t InstanceType) ENIPods() int { return t.ENIs*(t.IPsPerENI-1) + 2 }

// SpotPrice is the type's Spot price in a zone: about a third of On-Demand, and different in each zone.
func (t InstanceType) SpotPrice(zone string) float64 {
	return math.Round(t.Price*(0.32+0.02*float64(zoneIndex(zone)%4))*1e4) / 1e4
}

func (t InstanceType) burstable() bool { return strings.HasPrefix(t.Name, "t") }

func (t InstanceType) withDefaults() InstanceType {
	if t.Arch == "" {
		t.Arch = "amd64"
	}
	if t.RealMemoryMiB == 0 {
		t.RealMemoryMiB = t.MemoryMiB - int(float64(t.MemoryMiB)*memoryShortfall(t.MemoryMiB/1024))
	}
	if t.ENIs == 0 {
		t.ENIs, t.IPsPerENI = usualENIs(t.VCPUs)
	}
	return t
}

// memoryShortfall is the median share of nominal memory that a node does not get.
func memoryShortfall(gib int) float64 {
	switch {
	case gib <= 2:
		return 0.102
	case gib <= 4:
		return 0.068
	case gib <= 8:
		return 0.051
	case gib <= 32:
		return 0.039
	case gib <= 128:
		return 0.033
	}
	return 0.028
}

func usualENIs(vcpus int) (enis, addresses int) {
	switch {
	case vcpus <= 2:
		return 3, 10
	case vcpus <= 8:
		return 4, 15
	case vcpus <= 48:
		return 8, 30
	}
	return 15, 50
}

// Catalog returns the built-in instance types, with the prices of us-east-1.
func Catalog() []InstanceType {
	types := append(regularTypes(), irregularTypes()...)
	measuredShortfall := map[string]int{
		"t3.medium": 253, "m5.large": 559, "m5a.large": 515, "m6i.large": 405, "m5.xlarge": 868, "m5.4xlarge": 2718,
	}
	for i, t := range types {
		if short, ok := measuredShortfall[t.Name]; ok {
			t.RealMemoryMiB = t.MemoryMiB - short
		}
		types[i] = t.withDefaults()
	}
	return types
}

// regularTypes are the families whose memory and price grow in step with their vCPUs.
func regularTypes() []InstanceType {
	sizes := []struct {
		name  string
		vcpus int
	}{{"large", 2}, {"xlarge", 4}, {"2xlarge", 8}, {"4xlarge", 16}, {"8xlarge", 32}, {"12xlarge", 48}, {"24xlarge", 96}}
	families := []struct {
		name, arch string
		mibPerVCPU int
		largePrice float64
		without    []int
	}{
		{"c5", "amd64", 2048, 0.085, []int{32}}, {"m5", "amd64", 4096, 0.096, nil}, {"r5", "amd64", 8192, 0.126, nil},
		{"m5a", "amd64", 4096, 0.086, nil}, {"m5n", "amd64", 4096, 0.119, nil},
		{"c6i", "amd64", 2048, 0.085, nil}, {"m6i", "amd64", 4096, 0.096, nil},
		{"c6g", "arm64", 2048, 0.068, []int{96}}, {"m6g", "arm64", 4096, 0.077, []int{96}},
		{"r6g", "arm64", 8192, 0.1008, []int{96}}, {"i3", "amd64", 7808, 0.156, []int{48, 96}},
	}
	var types []InstanceType
	for _, f := range families {
		for _, s := range sizes {
			if !slices.Contains(f.without, s.vcpus) {
				types = append(types, InstanceType{
					Name: f.name + "." + s.name, Arch: f.arch, VCPUs: s.vcpus, MemoryMiB: f.mibPerVCPU * s.vcpus,
					Price: math.Round(f.largePrice*float64(s.vcpus)/2*1e4) / 1e4, Xen: f.name == "i3",
				})
			}
		}
	}
	return types
}

func irregularTypes() []InstanceType {
	const gib = 1024
	t4 := func(size string, vcpus, gpus, enis, addresses int, price float64) InstanceType {
		return InstanceType{Name: "g4dn." + size, VCPUs: vcpus, MemoryMiB: 4 * gib * vcpus, ENIs: enis, IPsPerENI: addresses,
			GPUs: gpus, GPUName: "T4", GPUMemoryMiB: 16 * gib, Price: price}
	}
	a10g := func(size string, vcpus int, price float64) InstanceType {
		return InstanceType{Name: "g5." + size, VCPUs: vcpus, MemoryMiB: 4 * gib * vcpus,
			GPUs: 1, GPUName: "A10G", GPUMemoryMiB: 22888, Price: price}
	}
	return []InstanceType{
		{Name: "t3.small", VCPUs: 2, MemoryMiB: 2 * gib, ENIs: 3, IPsPerENI: 4, Price: 0.0208},
		{Name: "t3.medium", VCPUs: 2, MemoryMiB: 4 * gib, ENIs: 3, IPsPerENI: 6, Price: 0.0416},
		{Name: "t3.large", VCPUs: 2, MemoryMiB: 8 * gib, ENIs: 3, IPsPerENI: 12, Price: 0.0832},
		{Name: "t3.xlarge", VCPUs: 4, MemoryMiB: 16 * gib, Price: 0.1664},
		{Name: "t3.2xlarge", VCPUs: 8, MemoryMiB: 32 * gib, Price: 0.3328},
		t4("xlarge", 4, 1, 3, 10, 0.526), t4("2xlarge", 8, 1, 3, 10, 0.752), t4("12xlarge", 48, 4, 8, 30, 3.912),
		a10g("xlarge", 4, 1.006), a10g("2xlarge", 8, 1.212), a10g("4xlarge", 16, 1.624),
		{Name: "inf2.xlarge", VCPUs: 4, MemoryMiB: 16 * gib, Neurons: 1, Price: 0.7582},
		{Name: "inf2.8xlarge", VCPUs: 32, MemoryMiB: 128 * gib, Neurons: 1, Price: 1.96786},
		{Name: "p4d.24xlarge", VCPUs: 96, MemoryMiB: 1152 * gib, GPUs: 8, GPUName: "A100", GPUMemoryMiB: 40 * gib, EFAs: 4, Price: 21.9576},
	}
}

// admits reports whether t meets the requirements. Like AWS by default, it leaves out burstable types.
func (r Requirements) admits(t InstanceType) bool {
	within := func(v, low, high int) bool { return v >= low && (high == 0 || v <= high) }
	return !t.burstable() && within(t.VCPUs, r.MinVCPUs, r.MaxVCPUs) && within(t.MemoryMiB, r.MinMemoryMiB, r.MaxMemoryMiB) &&
		(len(r.Allowed) == 0 || matchesAny(r.Allowed, t.Name)) && !matchesAny(r.Excluded, t.Name)
}
