package shrink

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/davit-autoscaler/davit/internal/model"
)

// limit is one minimum for the whole cluster.
type limit struct {
	// name is the minimum as a user would say it, with its flag.
	name   string
	amount func(*model.Node) int64
	spare  int64
}

func newLimits(nodes []*model.Node, settings model.Limits) []limit {
	var limits []limit
	add := func(least int, unit int64, what string, amount func(*model.Node) int64) {
		if least == 0 {
			return
		}
		l := limit{name: fmt.Sprintf("%d %s", least, what), amount: amount, spare: -int64(least) * unit}
		for _, n := range nodes {
			if n.Registered() && n.Phase != model.PhaseLeaving && n.Doom == "" && n.Labels["type"] != "virtual-kubelet" {
				l.spare += amount(n)
			}
		}
		limits = append(limits, l)
	}
	add(settings.Cores.Min, 1000, "cores (--cores-total)", func(n *model.Node) int64 { return n.Capacity.MilliCPU })
	add(settings.MemoryGiB.Min, 1<<30, "GiB (--memory-total)", func(n *model.Node) int64 { return n.Capacity.Memory })
	for _, kind := range slices.Sorted(maps.Keys(settings.GPUs)) {
		add(settings.GPUs[kind].Min, 1, kind+" GPUs (--gpu-total)", func(n *model.Node) int64 {
			if n.Labels[model.LabelAccelerator] != kind {
				return 0
			}
			_, count := n.Capacity.GPUs()
			return count
		})
	}
	return limits
}

// belowMinimum lists the minimums that the node's removal would break, after those already planned.
func (p *pass) belowMinimum(n *node) []model.Reason {
	var reasons []model.Reason
	if g := n.group; g.size-n.Weight < g.Min {
		reasons = append(reasons, g.minimum())
	}
	for _, l := range p.limits {
		if amount := l.amount(n.Node); amount > 0 && amount > l.spare {
			reasons = append(reasons, ResourceMinimum.Because("the cluster would fall below its minimum of %s", l.name).Fix("lower the minimum"))
		}
	}
	return reasons
}

func (g *group) minimum() model.Reason {
	if g.Floor > 0 && g.Floor >= g.Min {
		return ScheduledMinimum.Because("the policy keeps %s at %d or more for now", g.Name, g.Min)
	}
	return MinimumSize.Because("%s would fall below its minimum size of %d", g.Name, g.Min).Fix("lower the group's minimum")
}

// account takes a node off the future sizes (-1), or puts it back (+1).
func (p *pass) account(n *node, change int) {
	n.group.size += change * n.Weight
	shift(n.group.zones, n.Zone, change)
	for i := range p.limits {
		p.limits[i].spare += int64(change) * p.limits[i].amount(n.Node)
	}
}

// shift changes a zone's count, unless the group no longer has that zone.
func shift(zones model.ZoneCounts, zone model.Zone, change int) {
	if _, known := zones[zone]; known {
		zones[zone] += change
	}
}

// keepsBalance reports whether no removal may take the group's zones further apart.
func (g *group) keepsBalance() bool { return g.MustBalance() || g.EvenZones }

func (g *group) balanceReason(zone model.Zone, zones model.ZoneCounts) model.Reason {
	var counts []string
	for _, z := range zones.Sorted() {
		counts = append(counts, fmt.Sprintf("%d in %s", zones[z], z))
	}
	return ZoneBalance.Because("with one node fewer in %s, %s would be uneven (it keeps %s) and AZRebalance would end a busy node",
		zone, g.Name, strings.Join(counts, ", ")).Fix("%s", g.balanceRemedy())
}

func (g *group) balanceRemedy() string {
	flag := "--manage-groups=rebalance"
	if g.Facts.Nodegroup != nil {
		flag += ",nodegroups"
	}
	return "suspend AZRebalance on the group, or let davit do so with " + flag + " and " + string(model.ActionSuspend)
}

// inBalancedOrder offers the nodes to take, in order. One that may not go yet waits until others have gone from the
// fuller zones of its group. It returns the nodes whose turn never came, in order.
func inBalancedOrder(nodes []*node, mayGo func(*node) bool, take func(*node) bool) []*node {
	waiting := map[*group]map[model.Zone][]int{}
	offered := make([]bool, len(nodes))
	for i, n := range nodes {
		queues := waiting[n.group]
		if !mayGo(n) {
			if queues == nil {
				queues = map[model.Zone][]int{}
				waiting[n.group] = queues
			}
			queues[n.Zone] = append(queues[n.Zone], i)
			continue
		}
		offered[i] = true
		if !take(n) {
			continue
		}
		for next := firstFreed(nodes, queues, mayGo); next >= 0; next = firstFreed(nodes, queues, mayGo) {
			queues[nodes[next].Zone], offered[next] = queues[nodes[next].Zone][1:], true
			take(nodes[next])
		}
	}
	var rest []*node
	for i, n := range nodes {
		if !offered[i] {
			rest = append(rest, n)
		}
	}
	return rest
}

// firstFreed is the earliest head of a queue that may go now; -1 if there is none.
func firstFreed(nodes []*node, queues map[model.Zone][]int, mayGo func(*node) bool) int {
	first := -1
	for _, queue := range queues {
		if len(queue) > 0 && (first < 0 || queue[0] < first) && mayGo(nodes[queue[0]]) {
			first = queue[0]
		}
	}
	return first
}
