package cluster

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/fit"
	"github.com/davit-autoscaler/davit/internal/model"
)

// The weights of the default scheduler's scores, out of 100 for free room.
const (
	softTaintPenalty = 300
	softRuleWeight   = 2
	siblingPenalty   = 40
	mostForSiblings  = 200
)

// pass is one turn of the scheduler over all pending pods. It filters with fit, which has a test of its own against the
// real scheduler, and scores roughly as the default profile does: by free room, soft taints, soft rules and spreading.
type pass struct {
	*Cluster
	room *fit.Cluster
	// held is where each nominated pod keeps its room from others.
	held map[*model.Pod]*fit.Node
	// hopeless holds the kinds that have fitted nowhere since the last binding.
	hopeless map[*fit.Kind]bool
	lowest   int32
}

func (c *Cluster) schedule() {
	view := c.view.Cluster()
	if len(view.Pending) == 0 {
		return
	}
	s := &pass{
		Cluster: c, room: fit.New(fit.Input{Nodes: view.Nodes, Pending: view.Pending, Surroundings: view.Surroundings}),
		held: map[*model.Pod]*fit.Node{}, hopeless: map[*fit.Kind]bool{}, lowest: math.MaxInt32,
	}
	for _, n := range view.Nodes {
		for _, p := range n.Pods {
			s.lowest = min(s.lowest, p.Priority)
		}
	}
	queue := slices.Clone(view.Pending)
	slices.SortStableFunc(queue, func(a, b *model.Pod) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.UID, b.UID))
	})
	for _, p := range queue {
		if n := s.room.Node(p.Nominated); n != nil {
			if s.held[p] = n; s.room.Holding(p) == nil {
				s.room.Place(p, n)
			}
		}
	}
	for _, p := range queue {
		s.try(p)
	}
}

func (s *pass) podOf(m *model.Pod) *pod { return s.pods[name{m.Identity.Namespace, m.Name}] }

func (s *pass) try(m *model.Pod) {
	p, kind, held := s.podOf(m), s.room.KindOf(m), s.held[m]
	var chosen *fit.Node
	if held != nil {
		s.room.Unplace(m, held)
	}
	switch {
	case p.workload.Refused:
	case held != nil && s.room.Fits(kind, held):
		chosen = held
	case held != nil || !s.hopeless[kind]:
		chosen = s.best(m, kind)
		s.hopeless[kind] = held == nil
	}
	if chosen != nil {
		clear(s.hopeless)
		s.room.Place(m, chosen)
		s.bind(p, s.nodes[string(chosen.Name)], false)
		return
	}
	if m.Refused.IsZero() {
		s.editPod(p, func(o *corev1.Pod) { s.setCondition(o, corev1.PodScheduled, false, corev1.PodReasonUnschedulable) })
		s.tell(PodRefused, p, "")
	}
	if n := s.preempt(m, kind, held); n != nil {
		held = n
	}
	if held != nil {
		s.room.Place(m, held)
	}
}

func (s *pass) best(m *model.Pod, kind *fit.Kind) (best *fit.Node) {
	top := math.MinInt
	for _, n := range s.room.Nodes() {
		if s.room.Fits(kind, n) {
			if score := s.score(m, kind, n); score > top {
				best, top = n, score
			}
		}
	}
	return best
}

func (s *pass) score(m *model.Pod, kind *fit.Kind, n *fit.Node) int {
	percentLeft := func(resource int, of int64) int {
		return int(100 * (n.Free()[resource] - kind.Requests[resource]) / max(of, 1))
	}
	cpu, memory := percentLeft(fit.CPU, n.Model.Allocatable.MilliCPU), percentLeft(fit.Memory, n.Model.Allocatable.Memory)
	score := (cpu+memory)/2 - max(cpu-memory, memory-cpu)/2 + softRuleWeight*s.room.Score(kind, n)
	for _, t := range n.Model.Taints {
		tolerated := slices.ContainsFunc(m.Class.Tolerations, func(o corev1.Toleration) bool {
			return (o.Key == "" || o.Key == t.Key) && (o.Effect == "" || o.Effect == t.Effect)
		})
		if t.Effect == corev1.TaintEffectPreferNoSchedule && !tolerated {
			score -= softTaintPenalty
		}
	}
	siblings := 0
	for _, other := range n.Pods() {
		if m.Owner != "" && other.Owner == m.Owner && len(m.Class.Spread) == 0 {
			siblings++
		}
	}
	return score - min(siblings*siblingPenalty, mostForSiblings)
}

// preempt deletes the fewest pods of lower priority that make room, and gives the node that it nominates, if any.
func (s *pass) preempt(m *model.Pod, kind *fit.Kind, held *fit.Node) (chosen *fit.Node) {
	p := s.podOf(m)
	lower := func(other *model.Pod) bool {
		return other.Priority < m.Priority && other.Node != "" && other.Role == model.RoleWorkload
	}
	never := p.Object.Spec.PreemptionPolicy != nil && *p.Object.Spec.PreemptionPolicy == corev1.PreemptNever
	if m.Priority <= s.lowest || never || p.workload.Refused ||
		(held != nil && slices.ContainsFunc(held.Pods(), func(other *model.Pod) bool { return lower(other) && other.Terminating() })) {
		return nil
	}
	var fewest []*model.Pod
	for _, n := range s.room.Nodes() {
		if victims := s.victims(kind, n, lower); len(victims) > 0 && (chosen == nil || len(victims) < len(fewest)) {
			chosen, fewest = n, victims
		}
	}
	if chosen == nil {
		return nil
	}
	for _, victim := range fewest {
		s.deletePod(s.podOf(victim), PodDeleted, nil)
	}
	if m.Nominated != chosen.Name {
		s.editPod(p, func(o *corev1.Pod) { o.Status.NominatedNodeName = string(chosen.Name) })
	}
	return chosen
}

func (s *pass) victims(kind *fit.Kind, n *fit.Node, lower func(*model.Pod) bool) (victims []*model.Pod) {
	defer s.room.Undo(s.room.Mark())
	candidates := slices.DeleteFunc(slices.Clone(n.Pods()), func(other *model.Pod) bool { return !lower(other) })
	for _, other := range candidates {
		s.room.Unplace(other, n)
	}
	if !s.room.Fits(kind, n) {
		return nil
	}
	// Those that are leaving already are spared last.
	slices.SortStableFunc(candidates, func(a, b *model.Pod) int {
		return cmp.Or(a.Deadline.Compare(b.Deadline), cmp.Compare(b.Priority, a.Priority))
	})
	for _, other := range candidates {
		if s.room.Place(other, n); !s.room.Fits(kind, n) {
			s.room.Unplace(other, n)
			victims = append(victims, other)
		}
	}
	return victims
}
