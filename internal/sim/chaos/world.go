package chaos

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"time"

	"github.com/davit-autoscaler/davit/internal/sim"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
)

// generator writes the scenario of one seed.
type generator struct {
	dice
	groups, workloads []object
	// pool is set if a group is tainted and labelled for the workloads that ask for it.
	pool bool
}

// Generate returns the scenario of a seed: an account, a cluster and its load, a run of faults, and then calm.
func Generate(seed uint64) Case {
	g := &generator{dice: dice{rand.New(rand.NewPCG(seed, 0xfa17))}}
	for i := range g.between(1, 4) {
		g.groups = append(g.groups, g.group(fmt.Sprint("g", i), i > 0))
	}
	for i := range g.between(2, 5) {
		g.workloads = append(g.workloads, g.workload(fmt.Sprint("w", i)))
	}
	flags, rest := g.flags()
	start := object{
		"version": sim.Version, "about": fmt.Sprint("Fault run of seed ", seed), "seed": seed, "flags": flags, "role": g.role(),
		"behaviour": g.behaviour(), "timing": g.timing(), "groups": append(g.neighbours(), g.groups...),
		"workloads": append(g.bystanders(), g.workloads...), "objects": g.strangers(),
		"kubernetes": object{
			"deny":   some(g.dice, 12, "update pods/status", "watch volumeattachments", "watch csinodes", "watch resourceslices"),
			"timing": object{"register": g.duration(5*time.Second, 90*time.Second), "watchLag": oneOf(g.dice, "0s", "0s", "50ms", "1s")},
		},
	}
	var steps []object
	for range g.between(8, 30) {
		step := g.step()
		step["wait"] = g.duration(100*time.Millisecond, 6*time.Minute)
		steps = append(steps, step)
	}
	return Case{start: start, steps: steps, calm: g.calm(rest)}
}

func (g *generator) group(name string, mayBePool bool) object {
	zones := oneOf(g.dice, []string{"a", "b", "c"}, []string{"a", "b", "c"}, []string{"a", "b"}, []string{oneOf(g.dice, "a", "b", "c")})
	o := object{"name": name, "zones": zones, "min": oneOf(g.dice, 0, 0, 1, 2), "max": g.between(6, 30), "size": oneOf(g.dice, 0, 0, 1, 3, 4, 6)}
	o["type"] = oneOf(g.dice, "m5.large", "m5.xlarge", "c5.xlarge", "r5.large", "m5.2xlarge", "m6g.xlarge", "t3.large")
	switch kind := g.IntN(20); {
	case kind < 6:
		o["managed"] = true
		g.maybe(30, o, "spot", true)
	case kind < 9:
		o["types"], o["spot"], o["capacityRebalance"] = []string{"m5.xlarge", "m5a.xlarge", "m5.2xlarge"}, true, g.percent(50)
		g.maybe(30, o, "onDemandPercent", 50)
	case kind == 9:
		o["types"], o["weights"] = []string{"m5.large", "m5.xlarge"}, object{"m5.large": 1, "m5.xlarge": 2}
		o["size"] = g.between(0, 3)
	case kind == 10:
		o["requirements"] = object{"minVCPUs": 4, "maxVCPUs": 8, "minMemoryMiB": 16384}
	case kind == 11:
		o["launchConfiguration"] = true
	case kind == 12:
		o["warmPool"] = object{"size": 2}
	}
	g.maybe(15, o, "suspended", []string{"AZRebalance"})
	g.maybe(10, o, "hooks", []object{{"name": "theirs", "timeout": g.duration(30*time.Second, 10*time.Minute)}})
	g.maybe(20, o, "os", oneOf(g.dice, "AL2", "Bottlerocket"))
	g.maybe(5, o, "protected", true)
	if g.percent(15) {
		o["startupTaints"], o["startupDelay"] = []string{"node.cilium.io/agent-not-ready=true:NoSchedule"}, g.duration(10*time.Second, 90*time.Second)
	}
	if mayBePool && g.percent(25) {
		o["labels"], o["taints"], o["hintTags"], g.pool = object{"pool": "special"}, []string{"pool=special:NoSchedule"}, true, true
	}
	return o
}

// neighbours are groups of other clusters that the discovery tag also selects, and cheaper than any of ours.
func (g *generator) neighbours() []object {
	const enabled = "k8s.io/cluster-autoscaler/enabled"
	groups := some(g.dice, 25,
		object{"name": "tagged", "cluster": "staging", "managed": g.percent(50)},
		object{"name": "untagged", "cluster": "staging", "onlyTags": true, "tags": object{enabled: "true"}, "userData": "#!/bin/sh\n/opt/join\n"},
		object{"name": "both-tags", "cluster": "staging", "tags": object{"kubernetes.io/cluster/prod": "owned"}},
		object{"name": "namesake", "namesake": true},
	)
	for _, o := range groups {
		o["type"], o["max"], o["size"] = "m5a.xlarge", 10, oneOf(g.dice, 0, 3)
		// With no user data to read, an empty group of a namesake cluster cannot be told from ours.
		if o["name"] == "namesake" {
			o["size"] = 3
		}
	}
	return groups
}

func (g *generator) workload(name string) object {
	o := object{"name": name, "replicas": g.between(0, 10), "cpu": oneOf(g.dice, "100m", "250m", "500m", "900m", "1400m", "3"),
		"memory": oneOf(g.dice, "128Mi", "512Mi", "1Gi", "3Gi")}
	switch kind := g.IntN(12); {
	case kind < 3:
		o["kind"], o["replicas"], o["volume"] = "StatefulSet", g.between(0, 4), object{"zones": some(g.dice, 50, "us-east-1c", "us-east-1a", "us-east-1c")}
	case kind == 3:
		o["kind"], o["runFor"] = "Job", g.duration(time.Minute, 20*time.Minute)
	case kind == 4:
		o["spread"] = "zone"
	case kind == 5:
		o["apart"] = "node"
	case kind == 6:
		o["nodeSelector"] = object{"topology.kubernetes.io/zone": "us-east-1" + oneOf(g.dice, "a", "b", "c")}
	case kind == 7:
		o["softSpread"] = "zone"
	case kind == 8 && g.pool:
		o["nodeSelector"], o["tolerate"] = object{"pool": "special"}, []string{"pool"}
	}
	if o["kind"] != "Job" {
		g.maybe(30, o, "budget", oneOf(g.dice, object{"maxUnavailable": 1}, object{"minAvailable": "75%"}, object{"maxUnavailable": 0}))
	}
	g.maybe(15, o, "annotations", oneOf(g.dice, object{"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}, object{"karpenter.sh/do-not-disrupt": "true"}))
	g.maybe(30, o, "startAfter", g.duration(5*time.Second, 2*time.Minute))
	if g.percent(25) {
		o["stopAfter"], o["spec"] = g.duration(10*time.Second, 4*time.Minute), object{"terminationGracePeriodSeconds": 300}
	}
	return o
}

// bystanders are workloads that never change: a DaemonSet, and a pod that nothing can hold.
func (g *generator) bystanders() []object {
	return some(g.dice, 50,
		object{"name": "agent", "kind": "DaemonSet", "cpu": "100m", "memory": "128Mi", "tolerate": []string{""}},
		object{"name": "giant", "replicas": 1, "cpu": 500},
	)
}

// strangers are nodes that no group holds.
func (g *generator) strangers() []object {
	node := func(name, providerID string) object {
		return object{"kind": "Node", "metadata": object{"name": name}, "spec": object{"providerID": providerID},
			"status": object{"conditions": []object{{"type": "Ready", "status": "True"}}}}
	}
	return some(g.dice, 20, node("fargate-ip-10-9-9-9", "aws:///us-east-1a/abc/fargate-ip-10-9-9-9"), node("odd", "aws:///"),
		node("loose", "aws:///us-east-1b/i-0fffffffffffffff0"))
}

// flags also returns how long the cluster must be at rest, which outlasts the timers that the flags set.
func (g *generator) flags() (flags []string, rest time.Duration) {
	flags = []string{"--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled"}
	flags = append(flags, some(g.dice, 30,
		"--interruption-queue="+cloud.QueueName, "--cluster-name=prod", "--balance-similar-node-groups",
		"--manage-groups="+oneOf(g.dice, "rebalance", "hook", "rebalance,hook,protect", "rebalance,hook,protect,nodegroups"),
	)...)
	if g.percent(20) {
		flags = append(flags, "--replace-with-cheaper", "--replace-min-node-age=3m")
	}
	if g.percent(10) {
		return flags, 35 * time.Minute
	}
	return append(flags,
		"--scale-down-unneeded-time="+oneOf(g.dice, "5s", "1m", "2m"), "--scale-down-delay-after-add="+oneOf(g.dice, "5s", "2m"),
		"--scale-down-unready-time=4m", "--max-node-provision-time=5m", "--initial-node-group-backoff-duration=1m", "--max-node-group-backoff-duration=4m",
	), 12 * time.Minute
}

func (g *generator) role() object {
	switch kind := g.IntN(10); {
	case kind < 4:
		return object{"name": cloud.RoleFull}
	case kind < 7:
		return object{"name": cloud.RoleCA}
	case kind == 7:
		return object{"name": cloud.RoleCA, "deny": []string{"DescribeScalingActivities", "DescribeImages", "GetInstanceTypesFromInstanceRequirements"},
			"fenceTags": object{"k8s.io/cluster-autoscaler/prod": "owned"}}
	}
	return object{"deny": some(g.dice, 30, "LaunchInstances", "CreateFleet", "SuspendProcesses", "PutLifecycleHook", "SetInstanceProtection",
		"DescribeLifecycleHooks", "DescribeInstanceRefreshes", "DescribeInstances", "DescribeSubnets", "DescribeScalingActivities", "DescribeNodegroup",
		"GetProducts", "DescribeInstanceTypes")}
}

// behaviour sets each switch of cloud.Behaviour, so that a new one is covered at once.
func (g *generator) behaviour() object {
	o := object{}
	for field := range reflect.TypeFor[cloud.Behaviour]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Type.Kind() == reflect.Bool {
			g.maybe(20, o, name, true)
		}
	}
	g.maybe(25, o, "launchVisibleAfter", g.duration(time.Second, 10*time.Second))
	g.maybe(15, o, "pageSize", g.between(2, 5))
	return o
}

func (g *generator) timing() object {
	return object{
		"react": g.duration(200*time.Millisecond, 8*time.Second), "start": g.duration(time.Second, 20*time.Second),
		"shutdown": g.duration(5*time.Second, 90*time.Second), "retry": g.duration(30*time.Second, 10*time.Minute),
		"rebalance": g.duration(5*time.Second, 2*time.Minute), "managedHook": oneOf(g.dice, "15m", "30m"),
	}
}
