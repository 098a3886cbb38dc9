package grow_test

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/workload"
)

// outline is a plan's decisions in one line, such as "g raise 1/1/1 surplus 2; wait 3 GroupAtMaximum".
func outline(p *model.Plan) string {
	var parts []string
	for _, launch := range p.Launches {
		zones, marks := model.ZoneCounts{}, map[string]int{}
		for _, node := range launch.Nodes {
			zones[node.Offering.Zone]++
			for mark, has := range map[string]bool{"surplus": node.Surplus, "trial": node.Trial} {
				if has {
					marks[mark]++
				}
			}
		}
		verb := map[bool]string{true: "launch", false: "raise"}[launch.Direct]
		part := fmt.Sprintf("%s %s %d/%d/%d", launch.Group, verb, zones[workload.Zones[0]], zones[workload.Zones[1]], zones[workload.Zones[2]])
		for _, mark := range []string{"surplus", "trial"} {
			if marks[mark] > 0 {
				part += fmt.Sprintf(" %s %d", mark, marks[mark])
			}
		}
		if launch.Suspend {
			part += " suspend"
		}
		parts = append(parts, part)
	}
	if len(p.Placements) > 0 {
		parts = append(parts, fmt.Sprint("seat ", len(p.Placements)))
	}
	for _, wait := range p.Waits {
		parts = append(parts, fmt.Sprintf("wait %d %s", len(wait.Pods), wait.Reason.Code))
	}
	for _, r := range p.Reservations {
		parts = append(parts, fmt.Sprintf("reserve %d ready %d coming %d unplaced", r.Ready, r.Coming, r.Unplaced))
	}
	for _, abort := range p.Aborts {
		parts = append(parts, fmt.Sprint("abort ", abort.Node))
	}
	return strings.Join(parts, "; ")
}

// oneZone is a group of m5 machines in the first zone.
func oneZone(name model.GroupName, vcpus int64) workload.Group {
	return workload.Group{Name: name, Machine: workload.Standard("m5", vcpus), Zones: workload.Zones[:1], Max: 100}
}

func threeZones(name model.GroupName, vcpus int64) workload.Group {
	g := oneZone(name, vcpus)
	g.Zones = workload.Zones
	return g
}

// whole is pods that each take most of two cores.
func whole(name string, replicas int) workload.Service {
	return workload.NewService(name, replicas, 1500, 1024)
}

func inZone(zone model.Zone, replicas int) workload.Service {
	return whole(string(zone), replicas).Selecting(corev1.LabelTopologyZone, string(zone))
}
