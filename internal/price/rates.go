package price

import (
	"strings"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/shape/ec2type"
)

// Dollars an hour for the parts of a fifth-generation Intel instance in us-east-1. Other regions differ by a factor
// that is nearly the same for all types, so the ranking holds there too.
const (
	perVCPU = 0.034
	perGiB  = 0.0037
	// These are for each vCPU.
	localDisk   = 0.0095
	denseDisk   = 0.024
	fastNetwork = 0.022
	// perBurstableGiB is the whole price of the t series.
	perBurstableGiB = 0.0104
)

// Estimate is a type's on-demand price by the rate model. The name may be empty if only the size is known.
func Estimate(t model.InstanceType, facts *model.TypeFacts) model.Price {
	name := ec2type.Parse(t)
	vcpus, gib := float64(facts.VCPUs), float64(facts.MemoryMiB)/1024
	if name.Burstable() {
		return model.PriceOf(gib * perBurstableGiB * processorFactor(name))
	}
	dollars := (vcpus*perVCPU+gib*perGiB)*processorFactor(name)*generationFactor(name) + vcpus*extrasPerVCPU(name)
	if name.Suffix == "flex" {
		dollars *= 0.95
	}
	return model.PriceOf(dollars + float64(facts.GPUs)*perGPU(name) + float64(facts.NeuronDevices)*perNeuronDevice(name))
}

func processorFactor(n ec2type.Name) float64 {
	switch {
	case n.Series == "a":
		return 0.6
	case n.Graviton():
		return 0.8
	case n.Has('z') || n.Series == "z":
		return 1.45
	case n.AMD() && n.Generation >= 7: // each vCPU is a whole core
		return 1.15
	case n.AMD():
		return 0.9
	}
	return 1
}

// generationFactor is least for the fifth and sixth generations. Only some series count generations that way.
func generationFactor(n ec2type.Name) float64 {
	switch {
	case n.Series == "x" || n.Series == "u":
		return 1.15
	case len(n.Series) != 1 || !strings.Contains("cmri", n.Series):
		return 1
	case n.Generation < 5 && n.Series != "i":
		return 1 + 0.14*float64(5-n.Generation)
	case n.Generation > 6 && n.Graviton():
		return 1 + 0.08*float64(n.Generation-6)
	case n.Generation > 6:
		return 1 + 0.05*float64(n.Generation-6)
	}
	return 1
}

func extrasPerVCPU(n ec2type.Name) float64 {
	switch n.Series {
	case "d":
		return 3.5 * denseDisk
	case "i", "im", "is":
		if n.Has('e') || n.Has('n') {
			return 2.3 * denseDisk
		}
		return denseDisk
	}
	var dollars float64
	if n.Has('d') || n.Series == "h" {
		dollars += localDisk
	}
	if n.Has('n') || n.Has('b') {
		dollars += fastNetwork * (1 + 0.25*float64(min(max(n.Generation-6, -2), 1)))
	}
	return dollars
}

// perGPU is by class: p is for training, g for inference and graphics, and e marks the larger card.
func perGPU(n ec2type.Name) float64 {
	switch {
	case n.Series == "p":
		return 2.2 * max(1, 2.2*float64(n.Generation-4), 5.2*float64(n.Generation-5))
	case n.Series == "dl":
		return 0.9
	case n.Has('e'):
		return 1.8 * max(1, 1.5*float64(n.Generation-6))
	case n.Generation <= 4 || n.Graviton():
		return 0.22
	}
	return 0.65
}

func perNeuronDevice(n ec2type.Name) float64 {
	if n.Series == "inf" && n.Generation == 1 {
		return 0.06
	}
	return 0.65
}
