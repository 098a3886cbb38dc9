package promise

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
)

func marked(p cluster.Pod) bool {
	notes := p.Object.Annotations
	return notes["cluster-autoscaler.kubernetes.io/safe-to-evict"] == "false" || notes["karpenter.sh/do-not-disrupt"] == "true"
}

func hardTainted(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == model.TaintToBeDeleted })
}

// checkVictim looks at an instance that AWS picked in answer to something davit did. It must be idle: no hook is sure to drain it.
func (j *Judge) checkVictim(in cloud.Instance) {
	if !in.Provoked || in.EndedBy == cloud.CauseCall {
		return
	}
	if in.EndedBy == cloud.CauseDesired && j.launchedUnaware {
		j.excused[in.ID] = true
		return
	}
	for _, p := range j.Cluster.PodsOn(in.DNSName) {
		if p.Moves() && p.Serving() {
			j.report(AlwaysDrained, "davit's write made AWS end %s of %s (%s) while it ran %s", in.ID, in.Group, in.EndedBy, p.Object.Name)
			return
		}
	}
}

func (j *Judge) checkKill(e cluster.Event) {
	in := j.instances[e.Node]
	if !in.Provoked || !e.Pod.Moves() || j.excused[in.ID] {
		return
	}
	j.report(AlwaysDrained, "%s died with %s of %s, which davit had ended (%s)", e.Pod.Object.Name, in.ID, in.Group, in.EndedBy)
	if marked(e.Pod) {
		j.report(MarksHold, "%s is marked not to be evicted, and died with a node that davit had ended", e.Pod.Object.Name)
	}
}

// checkEviction checks what the Eviction API does not: marks, and that a workload with no budget loses at most a quarter at a time.
func (j *Judge) checkEviction(e cluster.Event) {
	p := e.Pod
	if !p.Moves() || !p.Serving() {
		return
	}
	if marked(p) {
		j.report(MarksHold, "evicted %s, which is marked not to be evicted", p.Object.Name)
	}
	if !j.voluntary(e.Node) || p.Kind != cluster.Deployment && p.Kind != cluster.StatefulSet || j.Cluster.Budgeted(p) {
		return
	}
	replicas, down := 1, 1
	for _, other := range j.Cluster.Pods(p.Workload) {
		// A Deployment's deleted pod has a successor, or is no longer wanted.
		if other.Object.UID == p.Object.UID || p.Kind == cluster.Deployment && other.Object.DeletionTimestamp != nil {
			continue
		}
		if replicas++; !other.Serving() {
			down++
		}
	}
	j.evicted[p.Workload] = min(j.evicted[p.Workload]+1, down)
	if lost := j.evicted[p.Workload]; lost > max(1, replicas/4) {
		j.report(MarksHold, "%s has lost %d of its %d pods to davit at once", p.Workload, lost, replicas)
	}
}

// voluntary reports whether the node is drained by davit's choice.
func (j *Judge) voluntary(node string) bool {
	var drain model.Drain
	err := json.Unmarshal([]byte(j.Cluster.Node(node).Annotations[model.AnnotationDrain]), &drain)
	return j.instances[node].EndedBy == "" && (err != nil || drain.Cause.Voluntary())
}

func (j *Judge) checkDecrement(call cloud.Call) {
	for _, id := range call.Instances {
		if call.Count < 0 && j.decremented[id] {
			j.report(CrashSafe, "lowered the desired capacity of %s twice for %s", call.Group, id)
		}
		j.decremented[id] = j.decremented[id] || call.Count < 0
	}
}
