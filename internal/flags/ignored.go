package flags

import (
	"strings"
	"time"
)

// sameOutput is the reason of a flag that charts pass by default, and that is therefore not worth a line in the log.
const sameOutput = "every level of the log goes to the same place"

// withoutEffect lists flags by the reason that they do nothing. Each is name:type, and * marks a removed one.
var withoutEffect = []struct{ reason, flags string }{
	{"davit wakes on events and does not scan", "scan-interval:duration frequent-loops-enabled:bool"},
	{"davit always does what the flag turns on", `force-ds:bool scale-from-unschedulable:bool enable-csi-node-aware-scheduling:bool
		enable-dynamic-resource-allocation:bool parallel-scale-up:bool salvo-scale-up:bool`},
	{"davit's timers survive a restart", "node-deletion-candidate-ttl:duration"},
	{"davit's planner has no such limit or mode", `estimator:string max-binpacking-time:duration max-nodegroup-binpacking-duration:duration
		fastpath-binpacking-enabled:bool predicate-parallelism:int cluster-snapshot-parallelism:int pod-injection-limit:int
		scaleup-simulation-for-skipped-node-groups-enabled:bool salvo-scale-up-budget:duration scale-down-simulation-timeout:duration
		max-bulk-soft-taint-time:duration node-deletion-batcher-interval:duration dynamic-node-delete-delay-after-taint-enabled:bool
		scale-down-non-empty-candidates-count:int scale-down-candidates-pool-ratio:float scale-down-candidates-pool-min-count:int`},
	{"every request and buffer is judged in every plan", `provisioning-request-initial-backoff-time:duration
		provisioning-request-max-backoff-time:duration provisioning-request-max-backoff-cache-size:int check-capacity-batch-processing:bool
		check-capacity-provisioning-request-max-batch-size:int check-capacity-provisioning-request-batch-timebox:duration
		capacity-buffer-pod-dry-run-enabled:bool`},
	{"`davit snapshot` and `davit explain` take its place", `debugging-snapshot-enabled:bool node-removal-latency-tracking-enabled:bool
		max-node-skip-eval-time-tracker-enabled:bool`},
	{"davit calls itself davit and speaks protobuf", "user-agent:string kube-api-content-type:string"},
	{"the lock is always a Lease in --namespace", "leader-elect-resource-lock:string leader-elect-resource-namespace:string"},
	{"davit embeds no scheduler", "feature-gates:string"},
	{"it does nothing on AWS", `async-node-groups:bool force-delete-unregistered-nodes:bool force-delete-failed-nodes:bool regional:bool
		gce-concurrent-refreshes:int gce-mig-instances-min-refresh-wait-time:duration bulk-mig-instances-listing-enabled:bool
		clusterapi-cloud-config-authoritative:bool cloud-provider-gce-lb-src-cidrs:string cloud-provider-gce-l7lb-src-cidrs:string
		*node-autoprovisioning-enabled:bool *max-autoprovisioned-node-group-count:int *gce-expander-ephemeral-storage-support:bool`},
	{sameOutput, "stderrthreshold:string"},
	{"davit does not log through klog", `add-dir-header:bool one-output:bool skip-headers:bool skip-log-headers:bool
		legacy-stderr-threshold-behavior:bool log-json-split-stream:bool log-text-split-stream:bool alsologtostderrthreshold:string
		vmodule:string log-backtrace-at:string log-dir:string log-file-max-size:int log-flush-frequency:duration
		log-json-info-buffer-size:string log-text-info-buffer-size:string`},
}

func ignoredFlags() (rows []row) {
	discard := map[string]value{
		"bool": boolean(new(bool)), "int": integer(new(int)), "float": number(new(float64), 0),
		"duration": duration(new(time.Duration)), "string": text(new(string)),
	}
	for _, group := range withoutEffect {
		for entry := range strings.FieldsSeq(group.flags) {
			entry, wasRemoved := strings.CutPrefix(entry, "*")
			name, kind, _ := strings.Cut(entry, ":")
			r := flag(name, discard[kind].withDefault(""), group.reason)
			if wasRemoved {
				r.marks = removed
			}
			rows = append(rows, r)
		}
	}
	return rows
}
