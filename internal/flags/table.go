package flags

// section is a heading of the table.
type section struct {
	title string
	// ignored marks flags that parse and do nothing. The help of each is the reason.
	ignored bool
	rows    []row
}

// row is one flag.
type row struct {
	name  string
	value value
	help  string
	marks marks
	// peerDefault is Cluster Autoscaler's default, where davit's differs.
	peerDefault string
}

type marks uint8

const (
	// common flags are in the short help.
	common marks = 1 << iota
	// own flags are unknown to Cluster Autoscaler, which exits if it is given one.
	own
	// removed flags are those of earlier Cluster Autoscalers.
	removed
)

func flag(name string, v value, help string) row { return row{name: name, value: v, help: help} }

func (r row) is(m marks) row {
	r.marks = m
	return r
}

func (r row) unlike(peerDefault string) row {
	r.peerDefault = peerDefault
	return r
}

func (o *Options) table() []section {
	return []section{
		{title: "Groups", rows: o.groupFlags()},
		{title: "Scale-up", rows: o.scaleUpFlags()},
		{title: "Limits and health", rows: o.limitFlags()},
		{title: "Scale-down", rows: o.scaleDownFlags()},
		{title: "Replacement", rows: o.replaceFlags()},
		{title: "Drains", rows: o.drainFlags()},
		{title: "Capacity APIs", rows: o.capacityFlags()},
		{title: "Process", rows: o.processFlags()},
		{title: "Reports and logs", rows: o.reportFlags()},
		{title: "Accepted without effect", ignored: true, rows: ignoredFlags()},
	}
}

func (o *Options) groupFlags() []row {
	d := &o.Discovery
	return []row{
		flag("node-group-auto-discovery", discoveryTags(&d.Tags), "Consider the groups that have all of these tags. Repeats add tags.").is(common),
		flag("nodes", namedGroups(&d.Named), "Consider this Auto Scaling group or EKS node group, within these sizes. Repeatable.").is(common),
		flag("cluster-name", text(&o.ClusterName), "This cluster's name, to prove empty groups its own. By default its nodes tell.").is(common),
		flag("manage-groups", managed(&o.Manage), "Lasting changes allowed on groups: rebalance (suspend AZRebalance), hook (a termination hook), "+
			"protect (scale-in protection), nodegroups (on EKS node groups too), or none.").is(common | own),
		flag("interruption-queue", text(&o.InterruptionQueue), "Name or URL of the SQS queue for Spot warnings and other notices.").is(common | own),
		flag("policy", text(&o.PolicyFile), "YAML file of headroom, schedules, windows and prices. Reloaded when it changes.").is(common | own),
		flag("cloud-provider", cloudProvider(), "Any cloud but aws is refused.").unlike("gce"),
		flag("cloud-config", text(&d.CloudConfig), "File of AWS endpoint overrides."),
		flag("aws-use-static-instance-list", boolean(&d.StaticInstanceList), "Never call DescribeInstanceTypes."),
	}
}

func (o *Options) scaleUpFlags() []row {
	u := &o.ScaleUp
	return []row{
		flag("expander", expanders(&u.Expanders), "How groups are chosen, in turn: least-waste (cheapest at on-demand prices), "+
			"price (at Spot prices too), priority, most-pods, least-nodes, grpc, random.").is(common),
		flag("balance-similar-node-groups", boolean(&u.BalanceSimilar), "Spread new nodes over groups that differ only in zone.").is(common),
		flag("balancing-ignore-label", list(&u.BalancingIgnore), "A label in which similar groups may differ."),
		flag("balancing-label", list(&u.BalancingLabels), "Groups are similar if they agree on these labels, whatever else differs."),
		flag("memory-difference-ratio", number(&u.Similarity.Memory, 0), "How far similar groups may differ in memory.").unlike("0.015"),
		flag("max-allocatable-difference-ratio", number(&u.Similarity.Allocatable, 0), "How far they may differ in each allocatable resource."),
		flag("max-free-difference-ratio", number(&u.Similarity.Free, 0), "How far they may differ in what DaemonSets leave free."),
		flag("grpc-expander-url", text(&o.ExpanderURL), "Address of the gRPC expander."),
		flag("grpc-expander-cert", text(&o.ExpanderCert), "File of the certificate to trust for the gRPC expander."),
		flag("enforce-node-group-min-size", boolean(&u.EnforceMinSize), "Grow a group that is below its minimum."),
		flag("scale-up-from-zero", boolean(&u.FromZero), "Launch even while the cluster has no ready node."),
		flag("new-pod-scale-up-delay", duration(&u.NewPodDelay), "Launch nothing for a pod younger than this."),
		flag("max-nodes-per-scaleup", count(&u.MaxNodes), "Most nodes in one plan; 0 is no limit."),
		flag("max-surplus-nodes", count(&u.MaxSurplus), "Most nodes that one launch may add only to reach a zone or keep zones even.").is(own),
		flag("expendable-pods-priority-cutoff", integer(&o.Pods.ExpendableBelow), "Pods of lower priority get no node and keep none."),
		flag("bypassed-scheduler-names", commaList(&o.Pods.BypassedSchedulers), "Launch for these schedulers' pods before they are refused."),
		flag("allowed-scheduler-names", commaList(&o.Pods.AllowedSchedulers), "Serve only the pods of these schedulers."),
		flag("scheduler-config-file", text(&o.SchedulerConfig), "The scheduler's configuration. One that changes where pods may run is refused."),
		flag("startup-taint", list(&u.StartupTaints), "Key of a taint that a node has only while it starts."),
		flag("ignore-taint", list(&u.StartupTaints), "The same as --startup-taint."),
		flag("startup-taint-prefix", list(&u.StartupTaintPrefixes), "Prefix of the keys of such taints."),
		flag("status-taint", list(&u.StatusTaints), "Key of a passing taint that new nodes of the group will not have."),
		flag("node-info-cache-expire-time", duration(&u.ShapeLifetime), "Forget a group's learned shape this long after its last node; 0 never does.").unlike("87600h"),
		flag("initial-node-group-backoff-duration", duration(&u.InitialBackoff), "Pause after a failed launch. It doubles with each failure."),
		flag("max-node-group-backoff-duration", duration(&u.MaxBackoff), "Longest such pause."),
		flag("node-group-backoff-reset-timeout", duration(&u.BackoffReset), "Forget failures after this long."),
	}
}

func (o *Options) limitFlags() []row {
	l, h := &o.Limits, &o.Health
	return []row{
		flag("max-nodes-total", count(&l.MaxNodes), "Most nodes in the cluster, unmanaged ones too; 0 is no limit.").is(common),
		flag("cores-total", total(&l.Cores), "Bounds on the cluster's cores."),
		flag("memory-total", total(&l.MemoryGiB), "Bounds on the cluster's memory, in GiB."),
		flag("gpu-total", gpuTotals(&l.GPUs), "Bounds on the GPUs with this k8s.amazonaws.com/accelerator label. Repeatable."),
		flag("max-node-provision-time", duration(&h.ProvisionTime), "Time for a launch to give a Node.").is(common),
		flag("max-node-startup-time", duration(&h.StartupTime), "Time for a new Node to turn ready."),
		flag("ok-total-unready-count", count(&h.OKUnready), "It is an outage when more managed nodes than this are unready, and more than the percentage."),
		flag("max-total-unready-percentage", number(&h.MaxUnreadyPercent, 0), "That percentage. In an outage nothing is removed or repaired."),
	}
}

func (o *Options) scaleDownFlags() []row {
	d := &o.ScaleDown
	return []row{
		flag("scale-down-enabled", boolean(&d.Enabled), "Remove nodes that are not needed.").is(common),
		flag("scale-down-unneeded-time", duration(&d.UnneededTime), "How long a node must be unneeded before it goes.").is(common),
		flag("scale-down-utilization-threshold", number(&d.UtilizationThreshold, -1), "A node may go if its pods request no more than this share.").is(common),
		flag("scale-down-gpu-utilization-threshold", number(&d.GPUUtilizationThreshold, -1), "The same for the GPUs of a GPU node."),
		flag("scale-down-unready-enabled", boolean(&d.UnreadyEnabled), "Remove unready nodes too."),
		flag("scale-down-unready-time", duration(&d.UnreadyTime), "How long an unready node is kept."),
		flag("scale-down-delay-after-add", duration(&d.DelayAfterAdd), "Cooldown after a launch.").is(common),
		flag("scale-down-delay-after-delete", duration(&d.DelayAfterDelete), "Cooldown after a removal."),
		flag("scale-down-delay-after-failure", duration(&d.DelayAfterFailure), "Cooldown after a failed removal."),
		flag("scale-down-delay-type-local", boolean(&d.LocalDelays), "Keep each group's cooldowns apart.").unlike("false"),
		flag("ignore-daemonsets-utilization", boolean(&d.IgnoreDaemonSets), "Leave DaemonSet pods out of utilization."),
		flag("ignore-mirror-pods-utilization", boolean(&d.IgnoreMirrorPods), "Leave mirror pods out of utilization."),
		flag("skip-nodes-with-system-pods", boolean(&d.SkipSystemPods), "A young kube-system pod with no disruption budget keeps its node."),
		flag("blocking-system-pod-distruption-timeout", duration(&d.SystemPodTimeout), "The age at which it stops doing so."),
		flag("skip-nodes-with-local-storage", boolean(&d.SkipLocalStorage), "A pod with a hostPath or a disk-backed emptyDir keeps its node.").is(common),
		flag("skip-nodes-with-custom-controller-pods", boolean(&d.SkipCustomControllers), "A pod of an unknown kind of controller keeps its node."),
		flag("min-replica-count", count(&d.MinReplicas), "A pod of a ReplicaSet smaller than this keeps its node."),
		flag("max-scale-down-parallelism", count(&d.MaxRemovals), "Most removals at once.").unlike("10"),
		flag("max-drain-parallelism", count(&d.MaxDrains), "Most of those that evict pods.").is(common).unlike("1"),
		flag("max-bulk-soft-taint-count", count(&d.MaxSoftTaints), "Most soft taints written in one pass; 0 turns them off.").unlike("10"),
		flag("unremovable-node-recheck-timeout", duration(&d.RecheckTimeout), "How long a node is left alone after its drain failed."),
		flag("max-empty-bulk-delete", count(&o.emptyBulkDelete).withDefault(""), "Sets --max-scale-down-parallelism unless that is passed.").is(removed),
		flag("parallel-drain", boolean(&o.parallelDrain), "False allows one drain at a time.").is(removed),
	}
}

func (o *Options) replaceFlags() []row {
	r := &o.Replace
	return []row{
		flag("replace-with-cheaper", boolean(&r.Cheaper), "Replace nodes by cheaper ones, launching first. While off, the saving is reported.").is(common | own),
		flag("replace-min-saving-percent", number(&r.MinSavingPercent, 0), "Least saving that is worth a replacement.").is(own),
		flag("replace-min-node-age", duration(&r.MinAge), "A younger node is not replaced for its price.").is(own),
		flag("max-node-age", duration(&r.MaxAge), "Replace a node that is older; 0 never does.").is(own),
	}
}

func (o *Options) drainFlags() []row {
	d := &o.Drain
	return []row{
		flag("max-graceful-termination-sec", integer(&o.graceSeconds), "Cap on an evicted pod's grace period; 0 gives each its own.").unlike("600"),
		flag("drain-priority-config", drainBands(&d.Bands), "Evict in bands of priority, lowest first, each with its own cap."),
		flag("max-pod-eviction-time", duration(&d.EvictionTime), "How long a refused eviction is retried while the drain makes no progress."),
		flag("daemonset-eviction-for-empty-nodes", boolean(&d.EvictDaemonsEmpty), "Evict DaemonSet pods from an empty node before it ends."),
		flag("daemonset-eviction-for-occupied-nodes", boolean(&d.EvictDaemonsInUse), "Evict them from a drained node, after the other pods."),
		flag("cordon-node-before-terminating", boolean(&d.Cordon), "Cordon a node along with its taint."),
		flag("node-delete-delay-after-taint", duration(&d.TaintDelay), "Wait between the taint and the last look at the node's pods.").unlike("5s"),
		flag("node-deletion-delay-timeout", duration(&d.DelayDeletionTimeout), "Longest wait for delay-deletion annotations to go."),
		flag("load-balancer-drain-time", duration(&d.BalancerDelay), "Least time from taint to termination, where load balancers target nodes.").is(own),
		flag("volume-detach-timeout", duration(&d.DetachTimeout), "Longest wait for a drained node's volumes to detach.").is(own),
	}
}

func (o *Options) capacityFlags() []row {
	c := &o.Capacity
	return []row{
		flag("enable-provisioning-requests", boolean(&c.ProvisioningRequests), "Serve ProvisioningRequests."),
		flag("check-capacity-processor-instance", text(&c.ProcessorInstance), "Serve only the check-capacity requests with this processorInstance."),
		flag("capacity-buffer-controller-enabled", boolean(&c.BufferController), "Work out the size of each CapacityBuffer."),
		flag("capacity-buffer-pod-injection-enabled", boolean(&c.BufferInjection), "Keep room for CapacityBuffers."),
		flag("capacity-quotas-enabled", boolean(&c.Quotas), "Stay within CapacityQuotas."),
		flag("enable-proactive-scaleup", boolean(&c.Proactive), "Launch for replicas that a ReplicaSet, StatefulSet or Job has yet to create."),
	}
}

func (o *Options) processFlags() []row {
	e, l := &o.Election, &o.Liveness
	return []row{
		flag("dry-run", boolean(&o.DryRun), "Write nothing, take no Lease, and report how davit would differ from what happens.").is(common | own),
		flag("namespace", text(&o.Namespace), "Namespace of the Lease and the ConfigMaps.").is(common),
		flag("kubeconfig", text(&o.Kubeconfig), "Kubeconfig file. By default the pod's service account, or outside a pod what kubectl uses.").is(common),
		flag("context", text(&o.Context), "Context of the kubeconfig file.").is(own),
		flag("kubernetes", text(&o.APIServer), "URL of the API server, if there is no --kubeconfig."),
		flag("kube-client-qps", number(&o.QPS, -1), "Requests a second to the API server; 0 is no limit.").unlike("5"),
		flag("kube-client-burst", count(&o.Burst), "Requests in a burst. It follows --kube-client-qps unless passed.").unlike("10"),
		flag("leader-elect", boolean(&e.Enabled), "Act only while holding the Lease."),
		flag("leader-elect-resource-name", text(&e.Lease), "Name of the Lease."),
		flag("lease-resource-name", text(&e.Lease), "The same.").is(removed),
		flag("leader-elect-lease-duration", duration(&e.Duration), "How long a standby waits for a silent leader."),
		flag("leader-elect-renew-deadline", duration(&e.RenewDeadline), "How long a leader acts without renewing."),
		flag("leader-elect-retry-period", duration(&e.RetryPeriod), "Time between tries to take or renew the Lease."),
		flag("max-inactivity", duration(&l.MaxInactivity), "/health-check fails when the loop has not run for this long."),
		flag("max-failing-time", duration(&l.MaxFailing), "It fails when AWS, the watches or the stored state have been out of reach for this long."),
		flag("max-startup-time", duration(&l.MaxStartup), "Both limits until the first plan."),
	}
}

func (o *Options) reportFlags() []row {
	r, l := &o.Report, &o.Log
	return []row{
		flag("address", text(&o.Address), "Where /metrics, /health-check and /readyz are served.").is(common),
		flag("page-address", text(&o.PageAddress), "Where the status page is served; empty turns it off. It names workloads.").is(own),
		flag("profiling", boolean(&o.Profiling), "Serve /debug/pprof on --address."),
		flag("emit-per-nodegroup-metrics", boolean(&r.GroupMetrics), "Add Cluster Autoscaler's five gauges for each group."),
		flag("record-duplicated-events", boolean(&r.DuplicateEvents), "Write an event even if an equal one was written in the last 5 minutes."),
		flag("write-status-configmap", boolean(&r.Status), "Write the status key. davit keeps its state in that ConfigMap either way."),
		flag("status-config-map-name", text(&o.StatusConfigMap), "Name of that ConfigMap."),
		flag("v", count(&l.Verbosity), "From 5, log each eviction too. At no level does a steady cluster log anything.").is(common),
		flag("logging-format", oneOf(&l.Format, "text", "json"), "Format of the log.").is(common),
		flag("logtostderr", boolean(&l.ToStderr), "Log to standard error and not to --log-file."),
		flag("alsologtostderr", boolean(&l.AlsoToStderr), "Log to standard error as well as to --log-file."),
		flag("log-file", text(&l.File), "File to append the log to, with --logtostderr=false."),
	}
}
