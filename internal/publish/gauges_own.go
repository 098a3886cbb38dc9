package publish

import (
	"slices"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/shrink"
)

// davit's own gauges.
var (
	cost          = newGauge("davit_cost_dollars_per_hour", "What a group's nodes cost.", "group")
	waste         = newGauge("davit_waste_dollars_per_hour", "The part of a group's cost that no pod asks for.", "group")
	blockedSaving = newGauge("davit_blocked_savings_dollars_per_hour", "The cost of little-used nodes that stay, by the deciding reason.", "group", "blocker")
	forgoneSaving = newGauge("davit_forgone_savings_dollars_per_hour", "What --replace-with-cheaper would save.")
	findingsCount = newGauge("davit_findings", "Standing findings.", "code", "severity")
	paused        = newGauge("davit_paused", "1 while `davit pause` holds a group.", "group", "direction")
)

func sampleOwn(s samples, snap *model.Snapshot, findings []model.Finding) {
	costs := map[model.GroupName]model.Price{}
	for _, node := range snap.Nodes {
		costs[node.Group] += node.Price
	}
	for _, g := range snap.Groups {
		if g.Ownership.Ours {
			down, up := snap.Cluster.Paused(g.Name, snap.At)
			s.add(paused, oneIf(down), string(g.Name), "scale-down")
			s.add(paused, oneIf(up), string(g.Name), "scale-up")
			s.add(cost, costs[g.Name].Dollars(), string(g.Name))
		}
	}
	for _, f := range findings {
		s.add(findingsCount, 1, string(f.Code), string(f.Severity))
	}
}

func sampleWaste(s samples, snap *model.Snapshot) {
	idle := map[model.GroupName]model.Price{}
	for _, node := range snap.Nodes {
		if node.Group != "" {
			idle[node.Group] += node.IdleCost()
		}
	}
	for group, price := range idle {
		s.add(waste, price.Dollars(), string(group))
	}
}

func sampleStays(s samples, snap *model.Snapshot, plan *model.Plan) {
	cooling := false
	numbers := map[string]int{}
	for _, stay := range plan.Stays {
		node := snap.Node(stay.Node)
		if node == nil || len(stay.Reasons) == 0 {
			continue
		}
		code := stay.Reasons[0].Code
		numbers[unremovableNumber(code)]++
		cooling = cooling || slices.ContainsFunc(stay.Reasons, func(r model.Reason) bool { return r.Code == shrink.Cooldown })
		if !slices.Contains(routine, code) && !slices.ContainsFunc(stay.Reasons, func(r model.Reason) bool { return r.Code == shrink.Utilized }) {
			s.add(blockedSaving, node.Price.Dollars(), string(node.Group), string(code))
		}
	}
	for _, node := range snap.Nodes {
		if node.Group == "" {
			numbers["3"]++
		}
	}
	for number, count := range numbers {
		s.add(unremovable, float64(count), number)
	}
	s.add(inCooldown, oneIf(cooling))
	s.add(forgoneSaving, plan.Forgone.Dollars())
}
