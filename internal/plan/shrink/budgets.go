package shrink

import (
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// recoveryTime is how long after a pod was made its budget may still be waiting for it to become ready.
const recoveryTime = 30 * time.Minute

// budgets tracks the PodDisruptionBudgets.
type budgets struct {
	snapshot    *model.Snapshot
	byNamespace map[string][]*budget
	byIdentity  map[*model.Identity][]*budget
	// scanned is set once every budget's unsettled is known.
	scanned bool
}

type budget struct {
	*model.Budget
	// left is Allowed, less the pods that drains in flight have yet to evict.
	left      int
	unsettled bool
}

// claim is a node's pods under one budget.
type claim struct {
	*budget
	pods int
}

func newBudgets(snapshot *model.Snapshot) *budgets {
	b := &budgets{snapshot: snapshot, byNamespace: map[string][]*budget{}, byIdentity: map[*model.Identity][]*budget{}}
	for _, pdb := range snapshot.Cluster.Budgets {
		b.byNamespace[pdb.Namespace] = append(b.byNamespace[pdb.Namespace], &budget{Budget: pdb, left: pdb.Allowed})
	}
	return b
}

func (b *budgets) covering(pod *model.Pod) []*budget {
	if len(b.byNamespace) == 0 {
		return nil
	}
	found, known := b.byIdentity[pod.Identity]
	if !known {
		for _, candidate := range b.byNamespace[pod.Identity.Namespace] {
			if candidate.Covers(pod) {
				found = append(found, candidate)
			}
		}
		b.byIdentity[pod.Identity] = found
	}
	return found
}

// claim adds a pod to a node's claims. A pod that is stopping has already been paid for, and one whose successor starts
// first is never missed.
func (b *budgets) claim(claims []claim, pod *model.Pod) []claim {
	if pod.Terminating() || b.snapshot.Cluster.StartsFirst(pod) != "" {
		return claims
	}
	for _, budget := range b.covering(pod) {
		if i := slices.IndexFunc(claims, func(c claim) bool { return c.budget == budget }); i >= 0 {
			claims[i].pods++
		} else {
			claims = append(claims, claim{budget, 1})
		}
	}
	return claims
}

// recovering reports whether a pod of the budget is being evicted or was made lately.
func (b *budgets) recovering(target *budget) bool {
	if !b.scanned {
		b.scanned = true
		b.scan(b.snapshot.Cluster.Pending, false)
		for _, n := range b.snapshot.Nodes {
			b.scan(n.Pods, n.Phase == model.PhaseLeaving)
		}
	}
	return target.unsettled
}

func (b *budgets) scan(pods []*model.Pod, leaving bool) {
	recent := b.snapshot.At.Add(-recoveryTime)
	for _, pod := range pods {
		if leaving || pod.Terminating() || pod.Created.After(recent) {
			for _, budget := range b.covering(pod) {
				budget.unsettled = true
			}
		}
	}
}

// contested finds a budget that other drains have used up. A node may claim more than is left, as long as something
// is: its drain evicts those pods in turn.
func contested(claims []claim) *model.Reason {
	for _, c := range claims {
		if c.Allowed > 0 && c.left < 1 {
			return new(NotEnoughPdb.Because("other drains are using all that the disruption budget %s/%s allows", c.Namespace, c.Name))
		}
	}
	return nil
}

func spend(claims []claim) {
	for _, c := range claims {
		c.left -= c.pods
	}
}
