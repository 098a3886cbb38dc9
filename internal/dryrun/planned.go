package dryrun

import (
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/shrink"
)

// chargeLife is how long a need is remembered after the last plan that had it, so that one that flickers counts once.
const chargeLife = 30 * time.Minute

// chargeKey is a need: a pod, or else the place of a node that was planned for no real pod.
type chargeKey struct {
	pod   model.PodUID
	group model.GroupName
	index int
}

// charge is a need's share of its node.
type charge struct {
	nodes, dollars float64
	seen           time.Time
}

// chargeLaunches counts each need once. Since nothing is launched, every plan repeats the needs of the one before,
// and packs them anew with any that have come since. The shares of that fuller packing replace the earlier ones.
func (c *Comparison) chargeLaunches(plan *model.Plan, now time.Time) {
	shares, grown := map[chargeKey]charge{}, false
	for _, launch := range plan.Launches {
		fresh, price := false, model.Price(0)
		for i, node := range launch.Nodes {
			keys := needsOf(launch.Group, i, node)
			price += node.Offering.Price
			for _, key := range keys {
				_, known := c.charges[key]
				fresh = fresh || !known
				shares[key] = charge{nodes: 1 / float64(len(keys)), dollars: node.Offering.Price.Dollars() / float64(len(keys))}
			}
		}
		if grown = grown || fresh; fresh {
			c.log.Info("dry run: davit would launch: "+launch.Reason.Text, "group", launch.Group, "nodes", len(launch.Nodes), "cost", "+"+price.String())
		}
	}
	for key, share := range shares {
		before := c.charges[key]
		if !grown {
			share = before
		}
		c.report.Davit.Launched += share.nodes - before.nodes
		c.report.Davit.Added += share.dollars - before.dollars
		share.seen = now
		c.charges[key] = share
	}
	for key, old := range c.charges {
		if now.Sub(old.seen) > chargeLife {
			delete(c.charges, key)
		}
	}
}

func needsOf(group model.GroupName, index int, node model.PlannedNode) (keys []chargeKey) {
	for _, pod := range node.Pods {
		if pod.Role == model.RoleWorkload {
			keys = append(keys, chargeKey{pod: pod.UID})
		}
	}
	if keys == nil {
		keys = append(keys, chargeKey{group: group, index: index})
	}
	return keys
}

// noteRemovals also counts the nodes that wait only for a free drain, since no drain ever ends here to make way.
func (c *Comparison) noteRemovals(snap *model.Snapshot, plan *model.Plan) {
	for _, removal := range plan.Removals {
		c.wouldRemove(snap, snap.Node(removal.Node), removal.Reason.Text)
	}
	for _, stay := range plan.Stays {
		node := snap.Node(stay.Node)
		if node == nil || c.instances[node.Instance] == nil || len(stay.Reasons) == 0 {
			continue
		}
		if len(stay.Reasons) == 1 && stay.Reasons[0].Code == shrink.ParallelismLimit {
			c.wouldRemove(snap, node, "it is unneeded, and would go as earlier drains end")
		}
		c.instances[node.Instance].kept = stay.Reasons[0].Text
	}
}

func (c *Comparison) wouldRemove(snap *model.Snapshot, node *model.Node, why string) {
	if node == nil {
		return
	}
	if known := c.instances[node.Instance]; known != nil && !known.unwanted {
		known.unwanted = true
		evictions := c.movablePods(node, snap.At)
		c.report.Davit.remove(node.Price, evictions)
		c.log.Info("dry run: davit would remove a node: "+why, "group", node.Group, "node", node.Name,
			"evictions", evictions, "cost", "-"+node.Price.String())
	}
}

func (c *Comparison) movablePods(node *model.Node, now time.Time) (count int) {
	for _, pod := range node.Pods {
		if shrink.Movable(pod, c.settings, now) {
			count++
		}
	}
	return count
}

func (t *Tally) remove(price model.Price, evictions int) {
	t.Removed++
	t.Evictions += float64(evictions)
	t.Saved += price.Dollars()
}
