package publish

import (
	"cmp"
	"strings"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/shrink"
)

// Cluster Autoscaler's gauges.
var (
	safeToAutoscale  = newGauge(ca+"cluster_safe_to_autoscale", "1 if the cluster is healthy enough to scale.")
	inCooldown       = newGauge(ca+"scale_down_in_cooldown", "1 if a cooldown is keeping a node.")
	nodesCount       = newGauge(ca+"nodes_count", "Nodes by state.", "state")
	groupsCount      = newGauge(ca+"node_groups_count", "Managed groups.", "node_group_type")
	unschedulable    = newGauge(ca+"unschedulable_pods_count", "Pending pods.", "type")
	maxNodes         = newGauge(ca+"max_nodes_count", "The most nodes that the groups and limits allow.")
	currentCores     = newGauge(ca+"cluster_cpu_current_cores", "Cores in the cluster.")
	currentMemory    = newGauge(ca+"cluster_memory_current_bytes", "Memory in the cluster.")
	unneededNodes    = newGauge(ca+"unneeded_nodes_count", "Nodes that could go.")
	pendingDeletions = newGauge(ca+"pending_node_deletions", "Nodes that are leaving.")
	coreLimits       = newGauge(ca+"cpu_limits_cores", "Bounds on the cluster's cores.", "direction")
	memoryLimits     = newGauge(ca+"memory_limits_bytes", "Bounds on the cluster's memory.", "direction")
	groupMin         = newGauge(ca+"node_group_min_count", "A group's minimum size.", "node_group")
	groupMax         = newGauge(ca+"node_group_max_count", "A group's maximum size.", "node_group")
	groupTarget      = newGauge(ca+"node_group_target_count", "A group's target size.", "node_group")
	groupHealth      = newGauge(ca+"node_group_healthiness", "1 if the group is healthy.", "node_group")
	groupBackoff     = newGauge(ca+"node_group_backoff_status", "1 if the group is backed off.", "node_group", "reason")
	unremovable      = newGauge(ca+"unremovable_nodes_count", "Nodes that stay, by Cluster Autoscaler's reason number.", "reason")
	taintsCount      = newGauge(ca+"node_taints_count", "Taints by kind.", "type")
)

func (m *metrics) sampleCompatible(s samples, snap *model.Snapshot, c *census) {
	registered, limits := c.all.Registered, m.settings.Limits
	s.add(safeToAutoscale, oneIf(c.healthy))
	for state, count := range map[string]int{
		"ready": registered.Ready, "unready": registered.Unready.Total, "notStarted": registered.NotStarted, "suspended": 0,
		"unregistered": c.all.Unregistered, "longUnregistered": c.all.LongUnregistered,
	} {
		s.add(nodesCount, float64(count), state)
	}
	s.add(groupsCount, float64(len(c.managed)), "autoscaled")
	s.add(groupsCount, 0, "autoprovisioned")
	s.add(unneededNodes, float64(c.all.candidates))
	s.add(pendingDeletions, float64(registered.BeingDeleted))
	s.add(coreLimits, float64(limits.Cores.Min), "minimum")
	s.add(coreLimits, float64(limits.Cores.Max), "maximum")
	s.add(memoryLimits, float64(limits.MemoryGiB.Min)*(1<<30), "minimum")
	s.add(memoryLimits, float64(limits.MemoryGiB.Max)*(1<<30), "maximum")
	var refused float64
	for _, pod := range snap.Cluster.Pending {
		refused += oneIf(!pod.Refused.IsZero())
	}
	s.add(unschedulable, refused, "unschedulable")
	s.add(unschedulable, float64(len(snap.Cluster.Pending))-refused, "scheduler_unprocessed")
	var cores, memory float64
	for _, node := range snap.Cluster.Nodes {
		cores, memory = cores+float64(node.Capacity.MilliCPU)/1000, memory+float64(node.Capacity.Memory)
		for _, taint := range node.Taints {
			s.add(taintsCount, 1, taintKind(taint.Key))
		}
	}
	s.add(currentCores, cores)
	s.add(currentMemory, memory)
	most := 0
	for _, g := range c.managed {
		most += g.Max
		if m.perGroup {
			sampleGroup(s, snap, g, c.groupHealthy(g.Name))
		}
	}
	s.add(maxNodes, float64(min(most, cmp.Or(limits.MaxNodes, most))))
}

func sampleGroup(s samples, snap *model.Snapshot, g *model.Group, healthy bool) {
	name := string(g.Name)
	s.add(groupMin, float64(g.Min), name)
	s.add(groupMax, float64(g.Max), name)
	s.add(groupTarget, float64(g.Size+g.Unfilled), name)
	s.add(groupHealth, oneIf(healthy), name)
	if b := backoffOf(snap, g); b != nil {
		s.add(groupBackoff, 1, name, cmp.Or(b.ErrorCode, string(b.Reason.Code)))
	} else {
		s.add(groupBackoff, 0, name, "")
	}
}

func taintKind(key string) string {
	prefix, _, _ := strings.Cut(key, "/")
	switch prefix {
	case model.TaintToBeDeleted, model.TaintDeletionCandidate, "node.kubernetes.io", "node.cloudprovider.kubernetes.io":
		return key
	case "ignore-taint.cluster-autoscaler.kubernetes.io":
		return prefix + "/"
	case "startup-taint.cluster-autoscaler.kubernetes.io":
		return "startup-taint"
	case "status-taint.cluster-autoscaler.kubernetes.io":
		return "status-taint"
	}
	return "other"
}

// unremovableNumber is Cluster Autoscaler's number for the reason that a node stays.
func unremovableNumber(code model.Code) string {
	switch code {
	case shrink.ScaleDownDisabled:
		return "1"
	case shrink.UnreadyRemovalOff:
		return "2"
	case shrink.NotUnneededLong:
		return "4"
	case shrink.NotUnreadyLong:
		return "5"
	case shrink.MinimumSize, shrink.ScheduledMinimum:
		return "6"
	case shrink.ParallelismLimit, shrink.DisruptionBudget:
		return "7"
	case shrink.ResourceMinimum:
		return "9"
	case shrink.Doomed:
		return "10"
	case shrink.Utilized:
		return "11"
	case shrink.RecentlyFailed:
		return "13"
	case shrink.NoPlace, shrink.FoldsSpread:
		return "14"
	case shrink.ControllerNotFound, shrink.MinReplicasReached, shrink.NotReplicated, shrink.UnmovableKubeSystemPod, shrink.NotSafeToEvict,
		shrink.LocalStorageRequested, shrink.NotEnoughPdb, shrink.SeveralBudgets, shrink.UnmodelledPod, shrink.DisputedPod:
		return "15"
	case shrink.WaitsForCompletion:
		return "18"
	}
	return "12"
}
