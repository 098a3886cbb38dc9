package promise

import (
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	schedulinghelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
	"github.com/davit-autoscaler/davit/internal/sim/kubelet"
)

// order is what the plans have asked of one group.
type order struct {
	// units is the capacity that plans have stated a need for, less what has been launched.
	units int
	// nodes are those of the latest plan, and missing is how many of their units have yet to be launched.
	nodes   []model.PlannedNode
	missing int
	// ceiling is that plan's need on top of the desired capacity that davit last read or wrote. The design has it raise
	// from there even if someone has just lowered the group.
	ceiling int
	// repeats is set if that plan served no pod for the first time.
	repeats bool
}

// purchase is a node that was launched for a pod which still waits.
type purchase struct {
	group   string
	zone    model.Zone
	arrived bool
}

func (j *Judge) takeOrders(snapshot *model.Snapshot, plan *model.Plan) {
	for _, launch := range plan.Launches {
		o := j.orders[string(launch.Group)]
		if o == nil {
			o = &order{}
			j.orders[string(launch.Group)] = o
		}
		o.nodes, o.missing, o.repeats = launch.Nodes, 0, j.allBought(plan)
		for _, n := range launch.Nodes {
			o.missing += max(1, n.Offering.Weight)
		}
		o.units += o.missing
		o.ceiling = snapshot.Group(launch.Group).Facts.Desired + o.missing
		if own := snapshot.State.Groups[launch.Group]; own != nil && snapshot.At.Sub(own.WrittenAt) < time.Minute {
			o.ceiling = max(o.ceiling, own.Written+o.missing)
		}
	}
}

func (j *Judge) checkLaunch(group cloud.Group, call cloud.Call) {
	// A raise up to the live capacity, a replayed token and a sold-out zone launch nothing.
	units := min(call.Count, group.Desired-liveUnits(group, call))
	if call.Action == "LaunchInstances" {
		units = min(call.Count, len(call.Instances))
	}
	if units <= 0 {
		return
	}
	o := j.orders[group.ASGName]
	if o != nil && o.missing > 0 && call.Action == "SetDesiredCapacity" && group.Desired <= o.ceiling {
		units = min(units, o.missing)
	}
	if o == nil || o.units < units {
		j.report(StatedNeed, "%s added %d to %s, which no plan asked for", call.Action, units, call.Group)
		return
	}
	o.units -= units
	if o.missing -= units; o.missing <= 0 {
		for _, n := range o.nodes {
			j.checkShape(group, n)
		}
		j.checkRepeat(group.Spec.Name, o)
		o.nodes = nil
	}
}

// liveUnits is the capacity that the group had before the call.
func liveUnits(group cloud.Group, call cloud.Call) (units int) {
	for _, in := range group.Instances {
		if in.State.Live() && (in.LaunchedBy != cloud.CauseDesired || in.LaunchedAt.Before(call.Time)) {
			units += in.Weight
		}
	}
	return units
}

func (j *Judge) checkShape(group cloud.Group, n model.PlannedNode) {
	if len(n.Pods) == 0 {
		return
	}
	name, zone := group.Spec.Name, n.Offering.Zone
	nodes := j.preview(name, string(zone))
	for _, pod := range n.Pods {
		truth, ok := j.Cluster.Pod(pod.Identity.Namespace, pod.Name)
		if !ok || !truth.Pending() {
			continue
		}
		// Nothing in AWS shows what is hidden, so one miss is allowed there.
		hidden := len(group.Spec.HiddenTaints)+len(group.Spec.HiddenLabels) > 0 || group.Spec.UserData != ""
		if !hidden && !n.Trial && !slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return j.admits(node, truth) }) {
			j.report(StatedNeed, "launched a node of %s in %s for %s, which cannot run on it", name, zone, pod.Name)
		}
	}
}

// checkRepeat looks for a launch in a plan that is all for pods which have had a node launched for them, with nothing
// having changed since. A plan with any other pod may only have seated them differently.
func (j *Judge) checkRepeat(group string, o *order) {
	for _, n := range o.nodes {
		for _, pod := range n.Pods {
			switch before, again := j.purchases[pod.UID]; {
			case !again || !o.repeats:
			case !before.arrived:
				j.report(CrashSafe, "launched a second node for %s while the first, of %s, was on its way", pod.Name, before.group)
			case before.group == group && before.zone == n.Offering.Zone && !n.Trial:
				j.report(StatedNeed, "launched another node of %s in %s for %s, which the first did not help", group, before.zone, pod.Name)
			}
			j.purchases[pod.UID] = purchase{group: group, zone: n.Offering.Zone}
		}
	}
}

// allBought reports whether a node has been launched for every pod that the plan launches for or seats.
func (j *Judge) allBought(plan *model.Plan) bool {
	isNew := func(pod *model.Pod) bool { return j.purchases[pod.UID] == purchase{} }
	for _, launch := range plan.Launches {
		if slices.ContainsFunc(launch.Nodes, func(n model.PlannedNode) bool { return slices.ContainsFunc(n.Pods, isNew) }) {
			return false
		}
	}
	return !slices.ContainsFunc(plan.Placements, func(p model.Placement) bool { return isNew(p.Pod) })
}

func (j *Judge) arrived() {
	for uid, p := range j.purchases {
		p.arrived = true
		j.purchases[uid] = p
	}
}

// preview returns the nodes that a launch in the zone may truly give.
func (j *Judge) preview(group, zone string) (nodes []*corev1.Node) {
	for _, in := range j.Cloud.Preview(group, zone) {
		nodes = append(nodes, kubelet.Started(in, j.Clock.Now()))
	}
	return nodes
}

// admits reports whether the pod could run on the node if it were alone in the cluster. It uses Kubernetes' own helpers, not davit's.
func (j *Judge) admits(node *corev1.Node, p cluster.Pod) bool {
	if ok, err := nodeaffinity.GetRequiredNodeAffinity(p.Object).Match(node); err != nil || !ok {
		return false
	}
	hard := func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }
	if _, found := schedulinghelper.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, p.Object.Spec.Tolerations, hard, true); found {
		return false
	}
	for name, wanted := range resourcehelper.PodRequests(p.Object, resourcehelper.PodResourcesOptions{}) {
		if wanted.Cmp(node.Status.Allocatable[name]) > 0 {
			return false
		}
	}
	for _, selector := range j.Cluster.VolumeAffinities(p) {
		if ok, err := schedulinghelper.MatchNodeSelectorTerms(node, selector); err != nil || !ok {
			return false
		}
	}
	return true
}
