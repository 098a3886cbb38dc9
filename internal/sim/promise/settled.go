package promise

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
)

// Unsettled says how the cluster falls short of having been at rest for the last stretch of time, with nothing left
// half done and no pod waiting that a sound group could serve. Long after the last change, each is a broken promise.
func (j *Judge) Unsettled(stretch time.Duration) []Violation {
	trial := *j
	trial.violations = nil
	trial.checkSettled(stretch)
	return trial.violations
}

func (j *Judge) checkSettled(stretch time.Duration) {
	now := j.Clock.Now()
	since := now.Add(-stretch)
	for _, s := range []sighting{j.last.write, j.last.eviction} {
		if s.at.After(since) {
			j.report(FixedPoint, "under a steady load davit is still acting: %s, %s ago", s.what, now.Sub(s.at).Round(time.Second))
		}
	}
	if j.last.line.at.After(since) {
		j.report(Explained, "in a steady cluster davit %s", j.last.line.what)
	}
	if j.plannedAt.Before(now.Add(-2 * time.Minute)) {
		j.report(FaultsIsolated, "the controller has stopped planning")
	}
	for _, node := range j.Cluster.Nodes() {
		if hardTainted(node) || node.Annotations[model.AnnotationDrain] != "" {
			j.report(CrashSafe, "the drain of %s was neither finished nor undone", node.Name)
		}
	}
	for _, p := range j.Cluster.Pods() {
		if p.Pending() && p.Moves() {
			j.checkWaiting(p)
		}
	}
}

func (j *Judge) checkWaiting(p cluster.Pod) {
	name := p.Object.Name
	if p.Object.Status.NominatedNodeName != "" {
		j.report(CrashSafe, "%s is still nominated to %s", name, p.Object.Status.NominatedNodeName)
	}
	if !slices.ContainsFunc(j.Cluster.Events(), func(e *corev1.Event) bool { return e.InvolvedObject.UID == p.Object.UID }) {
		j.report(Explained, "%s waits, and has no event that says why", name)
	}
	if spec := p.Object.Spec; len(spec.TopologySpreadConstraints)+len(spec.ResourceClaims) > 0 ||
		spec.Affinity != nil && (spec.Affinity.PodAffinity != nil || spec.Affinity.PodAntiAffinity != nil) {
		return // whether such a pod can be served depends on the others
	}
	for _, g := range j.Cloud.Groups() {
		if zone, ok := j.servingZone(g, p); ok {
			j.report(FaultsIsolated, "%s waits although %s could serve it in %s; davit says: %s", name, g.Spec.Name, zone, j.excuse(name))
			return
		}
	}
}

// servingZone finds a zone in which every node of a sound group would hold the pod with room to spare.
func (j *Judge) servingZone(g cloud.Group, p cluster.Pod) (string, bool) {
	counts := g.LiveByZone()
	// To reach any zone by desired capacity, and to stay balanced, takes at most this many instances.
	worstCase := len(counts)*(slices.Max(counts)+1) - g.Desired
	if g.Foreign || g.Spec.OnlyTags || g.Spec.Operator != "" || len(g.Spec.Weights) > 0 || slices.Contains(g.Suspended, "Launch") ||
		g.Max-g.Desired < max(1, worstCase) || worstCase > j.Settings.ScaleUp.MaxSurplus {
		return "", false
	}
	// With no Node to prove it, a group whose own instances never join cannot be told from another cluster's.
	joined := func(in cloud.Instance) bool { return in.State.Live() && j.Cluster.Node(in.DNSName) != nil }
	stranger := func(in cloud.Instance) bool { return in.State.Live() && !in.Joins && in.LaunchedBy != cloud.CauseCall }
	if slices.ContainsFunc(g.Instances, stranger) && !slices.ContainsFunc(g.Instances, joined) {
		return "", false
	}
	for _, zone := range g.Spec.Zones {
		coming := j.Cloud.Preview(g.Spec.Name, zone)
		tight := func(node *corev1.Node) bool { return !j.admits(withMargin(node), p) }
		if len(coming) > 0 && coming[0].Joins && !slices.ContainsFunc(j.preview(g.Spec.Name, zone), tight) {
			return zone, true
		}
	}
	return "", false
}

// withMargin leaves a fifth of the node to DaemonSets and to caution in estimates.
func withMargin(node *corev1.Node) *corev1.Node {
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		amount := node.Status.Allocatable[name]
		node.Status.Allocatable[name] = *resource.NewMilliQuantity(amount.MilliValue()/5*4, amount.Format)
	}
	return node
}

func (j *Judge) excuse(pod string) string {
	if j.plan != nil {
		for _, wait := range j.plan.Waits {
			if slices.ContainsFunc(wait.Pods, func(p *model.Pod) bool { return p.Name == pod }) {
				return wait.Reason.String()
			}
		}
	}
	return "nothing"
}
