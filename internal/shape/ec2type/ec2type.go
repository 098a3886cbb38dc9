// Package ec2type reads EC2's instance type names, and derives a type's facts from its name where EC2 may not be asked.
package ec2type

import (
	"strconv"
	"strings"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Name is an instance type's name in parts: c7gn.2xlarge is series c, generation 7, options gn, size 2xlarge.
type Name struct {
	Series     string
	Generation int
	Options    string
	// Suffix follows a dash in the family, as in m7i-flex.
	Suffix string
	Size   string
}

// Parse splits a name. Parts that it lacks are left empty.
func Parse(t model.InstanceType) Name {
	var n Name
	family, size, _ := strings.Cut(string(t), ".")
	family, n.Suffix, _ = strings.Cut(family, "-")
	n.Series, n.Size = family, size
	if i := strings.IndexAny(family, "0123456789"); i >= 0 {
		n.Series, n.Options = family[:i], strings.TrimLeft(family[i:], "0123456789")
		n.Generation, _ = strconv.Atoi(family[i : len(family)-len(n.Options)]) // 0 if absurdly long
	}
	return n
}

// Has reports whether the options hold the letter, such as d for local disks.
func (n Name) Has(option rune) bool { return strings.ContainsRune(n.Options, option) }

// Graviton reports whether the processor is AWS's own, which is arm64.
func (n Name) Graviton() bool { return n.Series == "a" || strings.HasPrefix(n.Options, "g") }

// AMD reports whether the processor is AMD's.
func (n Name) AMD() bool { return strings.HasPrefix(n.Options, "a") }

// Burstable reports whether the type is of the t series.
func (n Name) Burstable() bool { return n.Series == "t" }

// Guess derives what the naming rules imply, erring small. It is nil for the types that do not follow them.
func Guess(t model.InstanceType) *model.TypeFacts {
	n := Parse(t)
	vcpus, memory := n.vcpus(), int64(0)
	if n.Burstable() {
		vcpus, memory = n.burstableSize()
	} else {
		memory = int64(vcpus) * n.mibPerVCPU()
	}
	if vcpus == 0 || memory == 0 {
		return nil
	}
	facts := &model.TypeFacts{Arch: "amd64", VCPUs: vcpus, MemoryMiB: memory, Nitro: n.nitro()}
	if n.Graviton() {
		facts.Arch = "arm64"
	}
	if n.Has('d') || strings.HasPrefix(n.Series, "i") && n.Series != "inf" {
		facts.LocalDisks = 1
	}
	facts.ENIs, facts.IPv4PerENI = n.network(facts)
	n.addAccelerators(facts)
	return facts
}

// vcpus follows the size: an xlarge has four. A bare "metal" does not say.
func (n Name) vcpus() int {
	switch n.Size {
	case "medium":
		return 1
	case "large":
		return 2
	case "xlarge":
		return 4
	}
	count := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(n.Size, "metal-"), "arge"), "xl")
	times, err := strconv.Atoi(count)
	if err != nil || times < 1 || times > 1000 {
		return 0
	}
	return 4 * times
}

// burstableSize doubles memory with each size, from half a GiB.
func (n Name) burstableSize() (vcpus int, mib int64) {
	for step, size := range []string{"nano", "micro", "small", "medium", "large", "xlarge", "2xlarge"} {
		if size != n.Size || n.Generation < 2 {
			continue
		}
		vcpus, mib = max(2, n.vcpus()), 512<<step
		if n.Generation == 2 && step < 3 {
			vcpus = 1
		}
	}
	return vcpus, mib
}

func (n Name) mibPerVCPU() int64 {
	var gib int64
	switch n.Series {
	case "c", "a", "vt":
		gib = 2
	case "m", "h", "im", "trn":
		gib = 4
	case "g", "inf":
		gib = 4
		if n.Graviton() || n.Generation == 1 {
			gib = 2
		} else if n.Has('e') {
			gib = 8
		}
	case "r", "i", "z", "gr", "p", "dl":
		gib = 8
	case "x":
		gib = 16
	}
	switch {
	case n.nitro():
		return gib << 10
	case n.Generation < 3 && n.Series != "x" && n.Series != "h":
		return 0
	}
	// Before Nitro the hypervisor took a sixteenth.
	return gib << 10 * 15 / 16
}

func (n Name) nitro() bool {
	switch n.Series {
	case "c", "m", "r":
		return n.Generation >= 5
	case "t":
		return n.Generation >= 3
	case "i", "g", "p":
		return n.Generation >= 4 || n.Has('n')
	case "x", "h":
		return n.Generation >= 2
	}
	return true
}

func (n Name) network(f *model.TypeFacts) (enis, addresses int) {
	switch {
	case n.Burstable() && f.MemoryMiB <= 1024:
		return 2, 2
	case n.Burstable() && f.MemoryMiB <= 2048:
		return 2, 4
	case n.Burstable() && f.MemoryMiB <= 4096:
		return 3, 6
	}
	return Network(f.VCPUs)
}

// Network is the usual number of network interfaces for a size, and of addresses on each.
func Network(vcpus int) (enis, addresses int) {
	switch {
	case vcpus < 2:
		return 2, 4
	case vcpus < 4:
		return 3, 10
	case vcpus < 16:
		return 4, 15
	}
	return 8, 30
}

func (n Name) addAccelerators(f *model.TypeFacts) {
	switch n.Series {
	case "g", "gr":
		if n.Has('f') {
			return // a fraction of a GPU, which EC2 does not count
		}
		f.GPUs, f.GPUMaker = 1, "NVIDIA"
		if n.AMD() {
			f.GPUMaker = "AMD"
		}
	case "p":
		f.GPUs, f.GPUMaker = 1, "NVIDIA"
		if f.VCPUs >= 96 {
			f.GPUs = 8
		}
	case "inf", "trn":
		f.NeuronDevices, f.NeuronCores = 1, 2
	}
}
