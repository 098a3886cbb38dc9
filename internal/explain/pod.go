package explain

import (
	"fmt"
	"slices"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/shrink"
	"github.com/davit-autoscaler/davit/internal/terminal"
)

// The states of a pod that is not waiting on davit.
const (
	CodeBound    model.Code = "Bound"
	CodeUnjudged model.Code = "Unjudged"
)

// Pod says what davit does for one pod, and why.
type Pod struct {
	Name   string       `json:"name"`
	Reason model.Reason `json:"reason"`
	// Refusals has every group and zone that does not serve a pending pod.
	Refusals []Refusal `json:"refusals,omitempty"`
	// Blocks is why a bound pod keeps its node from being removed.
	Blocks *model.Reason `json:"blocksScaleDown,omitempty"`
}

// Refusal is why a group, or one zone of it, does not serve a pod.
type Refusal struct {
	Group   model.GroupName `json:"group"`
	Zone    model.Zone      `json:"zone,omitempty"`
	Reasons []model.Reason  `json:"reasons"`
	// RetryIn is what is left of a back-off.
	RetryIn string `json:"retryIn,omitempty"`
}

// PodOf explains a pod.
func PodOf(snap *model.Snapshot, plan *model.Plan, settings *model.Settings, namespace, name string) (*Pod, error) {
	is := func(p *model.Pod) bool { return p.Name == name && p.Identity.Namespace == namespace }
	view := &Pod{Name: namespace + "/" + name}
	for _, node := range snap.Nodes {
		if i := slices.IndexFunc(node.Pods, is); i >= 0 {
			view.Reason = CodeBound.Because("is on node %s", node.Name)
			view.Blocks = shrink.Blocker(node.Pods[i], snap.Cluster, settings, snap.At)
			return view, nil
		}
	}
	if !slices.ContainsFunc(snap.Cluster.Pending, is) {
		return nil, fmt.Errorf("davit sees no pod %s; check -n. It ignores pods that have ended, are gated or expendable, or wait for another scheduler", view.Name)
	}
	view.Reason = CodeUnjudged.Because("is pending, and the scheduler has not refused it yet")
	for _, seat := range plan.Placements {
		if node := snap.Node(seat.Node); is(seat.Pod) && node != nil && node.Phase == model.PhaseReady {
			view.Reason = CodeFits.Because("fits on node %s, so it needs no new one", node.Name)
		} else if is(seat.Pod) && node != nil {
			view.Reason = CodeComing.Because("has room on a node of %s in %s that has been starting for %s", node.Group, node.Zone, age(snap.At, node.Created))
		}
	}
	for _, launch := range plan.Launches {
		for _, node := range launch.Nodes {
			if o := node.Offering; slices.ContainsFunc(node.Pods, is) {
				view.Reason = CodeLaunching.Because("gets a new %s of %s in %s, for %s%s", o.Type, o.Group, o.Zone, o.Price, estimate(o.Estimated))
			}
		}
	}
	for _, wait := range plan.Waits {
		if slices.ContainsFunc(wait.Pods, is) {
			view.Reason, view.Refusals = wait.Reason, refusalsOf(snap, wait)
		}
	}
	return view, nil
}

func refusalsOf(snap *model.Snapshot, wait model.Wait) (refusals []Refusal) {
	for _, r := range wait.Refusals {
		refusal := Refusal{Group: r.Group, Zone: r.Zone, Reasons: r.Reasons}
		if g := snap.Group(r.Group); g != nil {
			for _, o := range g.Offerings {
				if (r.Zone == "" || o.Zone == r.Zone) && o.BlockedUntil.After(snap.At) {
					refusal.RetryIn = age(o.BlockedUntil, snap.At).String()
				}
			}
		}
		refusals = append(refusals, refusal)
	}
	return refusals
}

// Print writes the explanation for people.
func (v *Pod) Print(p *terminal.Printer) {
	p.Heading("Pod %s", v.Name)
	p.Reason(2, v.Reason)
	if v.Blocks != nil {
		printReasons(p, "It keeps its node from being removed", []model.Reason{*v.Blocks})
	}
	printRefusals(p, v.Refusals)
}

func printRefusals(p *terminal.Printer, refusals []Refusal) {
	printSome(p, "Why each group does not serve it", refusals, func(r Refusal) {
		where := string(r.Group)
		if r.Zone != "" {
			where += " in " + string(r.Zone)
		}
		if r.RetryIn != "" {
			where += " (tried again in " + r.RetryIn + ")"
		}
		p.Line("  %s", where)
		for _, reason := range r.Reasons {
			p.Reason(4, reason)
		}
	})
}
