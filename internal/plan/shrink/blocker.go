package shrink

import (
	"strings"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

const markSafe = "annotate the pod cluster-autoscaler.kubernetes.io/safe-to-evict=true"

// Movable reports whether a pod must be evicted, or waited for, before its node goes.
func Movable(pod *model.Pod, s *model.Settings, now time.Time) bool {
	return pod.Role == model.RoleWorkload && pod.Priority >= s.Pods.ExpendableBelow && !pod.Overdue(now)
}

// Blocker says why a pod forbids a voluntary drain of its node; nil if it does not. Budgets are judged apart.
//
// The rules are Cluster Autoscaler's, in its order, with three differences. A DaemonSet pod never blocks, and nor does
// a pod that is already stopping: the drain waits for it. An old kube-system pod that is marked as not evictable, or
// has local storage, still blocks.
func Blocker(pod *model.Pod, c *model.Cluster, s *model.Settings, now time.Time) *model.Reason {
	code := blockingRule(pod, c, s, now)
	if code == "" {
		return nil
	}
	return new(explainRule(code, pod, c, s))
}

// controllerResource is the API resource of a pod's controller; empty for a kind that davit does not watch.
func controllerResource(owner model.WorkloadKey) string {
	switch kind, _, _ := strings.Cut(string(owner), "/"); kind {
	case "ReplicaSet":
		return "replicasets"
	case "ReplicationController":
		return "replicationcontrollers"
	case "StatefulSet":
		return "statefulsets"
	case "Job":
		return "jobs"
	}
	return ""
}

func blockingRule(pod *model.Pod, c *model.Cluster, s *model.Settings, now time.Time) model.Code {
	if !Movable(pod, s, now) || pod.Terminating() {
		return ""
	}
	rules, resource := &s.ScaleDown, controllerResource(pod.Owner)
	if rules.SkipCustomControllers && resource != "" {
		workload, found := c.Workloads[pod.Owner]
		if !found {
			return ControllerNotFound
		}
		if strings.HasPrefix(resource, "replica") && workload.Replicas < rules.MinReplicas {
			return MinReplicasReached
		}
	}
	switch {
	case pod.Eviction == model.EvictSafe:
		return ""
	case pod.Eviction == model.EvictOnCompletion:
		return WaitsForCompletion
	case pod.Eviction == model.EvictNever:
		return NotSafeToEvict
	case pod.Owner == "" || (rules.SkipCustomControllers && resource == ""):
		return NotReplicated
	case rules.SkipLocalStorage && pod.LocalStorage != "":
		return LocalStorageRequested
	case rules.SkipSystemPods && pod.Identity.Namespace == "kube-system" &&
		!now.After(pod.Created.Add(rules.SystemPodTimeout)) && !budgeted(pod, c):
		return UnmovableKubeSystemPod
	}
	return ""
}

func budgeted(pod *model.Pod, c *model.Cluster) bool {
	for _, b := range c.Budgets {
		if b.Covers(pod) {
			return true
		}
	}
	return false
}

func explainRule(code model.Code, pod *model.Pod, c *model.Cluster, s *model.Settings) model.Reason {
	switch code {
	case ControllerNotFound:
		if resource := controllerResource(pod.Owner); c.Blind[resource] {
			return code.Because("davit cannot read %s, so it cannot tell that pod %s would be made again", resource, pod.Ref()).
				Fix("grant list and watch on %s", resource)
		}
		return code.Because("pod %s belongs to %s, which does not exist", pod.Ref(), pod.Owner).Fix("delete the pod")
	case MinReplicasReached:
		return code.Because("pod %s belongs to %s, which wants %d replicas, fewer than --min-replica-count=%d",
			pod.Ref(), pod.Owner, c.Workloads[pod.Owner].Replicas, s.ScaleDown.MinReplicas).Fix("add replicas or lower the flag")
	case WaitsForCompletion:
		return code.Because("pod %s is marked safe-to-evict=on-completion and still runs", pod.Ref())
	case NotReplicated:
		if pod.Owner == "" {
			return code.Because("pod %s has no controller to make it again", pod.Ref()).Fix(markSafe)
		}
		return code.Because("pod %s belongs to %s, a custom controller", pod.Ref(), pod.Owner).
			Fix(markSafe + ", or pass --skip-nodes-with-custom-controller-pods=false")
	case UnmovableKubeSystemPod:
		return code.Because("pod %s is a system pod without a disruption budget, younger than %s", pod.Ref(), s.ScaleDown.SystemPodTimeout).
			Fix("give it a PodDisruptionBudget, or pass --skip-nodes-with-system-pods=false")
	case LocalStorageRequested:
		return code.Because("pod %s keeps data on the node, in volume %s", pod.Ref(), pod.LocalStorage).
			Fix("list the volume in the pod's annotation cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes, " +
				"or pass --skip-nodes-with-local-storage=false")
	}
	return code.Because("pod %s is marked safe-to-evict=false or do-not-disrupt", pod.Ref()).Fix("remove the annotation if the pod may move")
}
