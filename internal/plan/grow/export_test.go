package grow

import "github.com/davit-autoscaler/davit/internal/model"

// Turns numbers the seated pods in the order in which the planner seated them.
func (p *Planner) Turns() map[*model.Pod]int {
	turns := map[*model.Pod]int{}
	for turn, s := range p.seats {
		turns[s.pod] = turn
	}
	return turns
}
