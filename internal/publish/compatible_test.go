package publish_test

import (
	"strings"
	"testing"
)

// badDay ends with a group that is sold out, one whose instance never joined, a GPU node that came and went, a node that
// a pod keeps and one in a cooldown.
const badDay = `
flags: [--emit-per-nodegroup-metrics, --max-nodes-total=12, '--cores-total=1:40', '--memory-total=2:400',
  --initial-node-group-backoff-duration=30m, --scale-down-unneeded-time=1m]
groups:
  - {name: web, zones: [a], min: 1, max: 10, size: 2, labels: {pool: web}}
  - {name: sold-out, type: m5a.large, zones: [a], max: 1, labels: {pool: sold-out}}
  - {name: broken, zones: [a], max: 1, labels: {pool: broken}, neverJoins: true}
  - {name: gpu, type: g4dn.xlarge, zones: [a], max: 1, taints: ["gpu=1:NoSchedule"]}
shortages: [{type: m5a.large}]
workloads:
  - {name: kept, replicas: 1, cpu: 100m, on: [web/0], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
  - {name: busy, replicas: 1, cpu: 1500m, on: [web/1]}
  - {name: one, replicas: 1, cpu: 1, nodeSelector: {pool: sold-out}}
  - {name: two, replicas: 1, cpu: 1, nodeSelector: {pool: broken}}
  - {name: train, replicas: 1, tolerate: [gpu], requests: {nvidia.com/gpu: 1}}
steps:
  - wait: 5m
  - {remove: [train], wait: 15m}
  - {workloads: [{name: brief, replicas: 1, cpu: 1900m, nodeSelector: {pool: web}}], wait: 2m}
  - {remove: [brief], wait: 3m}
`

func TestFailuresAndLimitsKeepClusterAutoscalersMetrics(t *testing.T) {
	p := play(t, badDay)
	const plain, gpu = `dra_drivers="",gpu_name="",gpu_resource_name=""`, `gpu_name="",gpu_resource_name="nvidia.com/gpu"`
	want := map[string]int{}
	for _, line := range []string{
		"scale_down_in_cooldown 1", "unneeded_nodes_count 1", "pending_node_deletions 0", "max_nodes_count 12",
		`node_groups_count{node_group_type="autoscaled"} 4`,
		`cpu_limits_cores{direction="maximum"} 40`, `memory_limits_bytes{direction="minimum"} 2.147483648e+09`,
		`node_group_min_count{node_group="web"} 1`, `node_group_max_count{node_group="web"} 10`, `node_group_healthiness{node_group="web"} 1`,
		`node_group_backoff_status{node_group="sold-out",reason="InsufficientInstanceCapacity"} 1`,
		`node_group_backoff_status{node_group="web",reason=""} 0`,
		`unremovable_nodes_count{reason="11"} 1`, `unremovable_nodes_count{reason="15"} 1`,
		`node_taints_count{type="DeletionCandidateOfClusterAutoscaler"} 1`,
		"failed_scale_ups_total{" + plain + `,reason="cloudProviderError"} 1`, "failed_scale_ups_total{" + plain + `,reason="timeout"} 1`,
		`failed_node_creations_total{reason="timeout"} 1`, `errors_total{type="cloudProviderError"} 2`, "old_unregistered_nodes_removed_count 1",
		"scaled_up_gpu_nodes_total{" + gpu + "} 1", "scaled_down_gpu_nodes_total{" + gpu + `,reason="empty"} 1`,
	} {
		want[line+"\n"] = 1
	}
	want["cluster_memory_current_bytes 2."], want[`function_duration_seconds_count{function="main"}`] = 1, 1
	want[`function_duration_quantile_seconds_count{function="main"}`] = 1
	p.holds(strings.ReplaceAll(p.metrics(), "\ncluster_autoscaler_", "\n"), want)
	p.holds(p.status(), map[string]int{
		"clusterWide.scaleDown.status=CandidatesPresent": 1, "clusterWide.scaleDown.candidates=1": 1,
		"nodeGroups.2.scaleUp.status=Backoff": 1, "nodeGroups.2.scaleUp.backoffInfo.errorCode=InsufficientInstanceCapacity": 1,
	})
}
