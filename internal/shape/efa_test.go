package shape

import (
	"fmt"
	"testing"

	"github.com/davit-autoscaler/davit/internal/model"
)

func TestEFAInterfacesAreThoseThatTheTemplateAttaches(t *testing.T) {
	for _, attached := range []int{0, 1, 4} {
		facts := factsOf("p4d.24xlarge")
		facts.Template.EFAInterfaces = attached
		g := groupOf(facts)
		g.inventory.Types = map[model.InstanceType]*model.TypeFacts{
			"p4d.24xlarge": {Arch: "amd64", VCPUs: 96, MemoryMiB: 1152 << 10, ENIs: 15, IPv4PerENI: 50, EFAInterfaces: 4},
		}
		expect(t, fmt.Sprint(attached, " attached"), templateOf(t, g).Allocatable.Get(resourceEFA), int64(attached))
	}
}
