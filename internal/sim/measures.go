package sim

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
)

// record is what has happened so far.
type record struct {
	events    []model.Event
	log       []LogLine
	kubeCalls []cluster.Call
	// pods counts the events of each kind, by workload. The subject "*" leaves out DaemonSet and static pods.
	pods map[podEvent]int
}

type podEvent struct {
	kind     cluster.EventKind
	workload string
}

func (w *World) recorder() Hooks {
	r := &w.record
	r.pods = map[podEvent]int{}
	return Hooks{
		Log:         func(line LogLine) { r.log = append(r.log, line) },
		ClusterCall: func(call cluster.Call) { r.kubeCalls = append(r.kubeCalls, call) },
		ClusterEvent: func(e cluster.Event) {
			if r.pods[podEvent{e.Kind, e.Pod.Workload}]++; e.Pod.Moves() {
				r.pods[podEvent{e.Kind, anything}]++
			}
		},
	}
}

// measure gives a figure about a subject.
type measure func(w *World, subject string) (float64, error)

var measures = map[string]measure{
	"nodes":     instancesWhere(func(_ *World, in cloud.Instance) bool { return in.State.Live() }),
	"ready":     nodesWhere(isReady),
	"launched":  instancesWhere(func(_ *World, in cloud.Instance) bool { return in.LaunchedBy != cloud.CauseInitial }),
	"ended":     instancesWhere(func(_ *World, in cloud.Instance) bool { return in.EndedBy != "" }),
	"protected": instancesWhere(func(_ *World, in cloud.Instance) bool { return in.State.Live() && in.Protected }),
	"draining":  nodesWhere(tainted(model.TaintToBeDeleted)),
	"unneeded":  nodesWhere(tainted(model.TaintDeletionCandidate)),
	"cordoned":  nodesWhere(func(n *corev1.Node) bool { return n.Spec.Unschedulable }),
	"excluded":  nodesWhere(func(n *corev1.Node) bool { _, set := n.Labels[corev1.LabelNodeExcludeBalancers]; return set }),
	"bill":      bill,

	"desired":   groupsSum(func(g cloud.Group) int { return g.Desired }),
	"hooks":     groupsSum(func(g cloud.Group) int { return len(g.Hooks) }),
	"suspended": groupsSum(func(g cloud.Group) int { return len(g.Suspended) }),
	"skew":      groupsSum(func(g cloud.Group) int { return slices.Max(g.LiveByZone()) - slices.Min(g.LiveByZone()) }),

	"running": podsWhere(cluster.Pod.Serving),
	"pending": podsWhere(cluster.Pod.Pending),
	"evicted": podEvents(cluster.PodEvicted),
	"killed":  podEvents(cluster.PodKilled),

	"calls": func(w *World, subject string) (float64, error) {
		return matching(w.Cloud.Calls(), subject, func(c cloud.Call) []string { return []string{c.Action, c.Group, c.Outcome, writeOrRead(c.Write)} })
	},
	"kubeCalls": func(w *World, subject string) (float64, error) {
		return matching(w.record.kubeCalls, subject, func(c cluster.Call) []string { return append(strings.Fields(c.Call), writeOrRead(c.Write)) })
	},
	"events": func(w *World, subject string) (float64, error) {
		return matching(w.record.events, subject, func(e model.Event) []string {
			return []string{string(e.Kind), string(e.Reason.Code), string(e.Cause), w.groupName(e.Group)}
		})
	},
	"stays":    planned(stays),
	"waits":    planned(waits),
	"findings": planned(findings),

	"log": func(w *World, text string) (float64, error) {
		return count(w.record.log, func(line LogLine) bool { return mentions(line.Text, text) }), nil
	},
	"kubeEvents": func(w *World, text string) (float64, error) {
		return count(w.Cluster.Events(), func(e *corev1.Event) bool {
			return mentions(e.Reason+" "+e.InvolvedObject.Kind+"/"+e.InvolvedObject.Name+" "+e.Message, text)
		}), nil
	},
}

func count[T any](items []T, is func(T) bool) (n float64) {
	for _, item := range items {
		if is(item) {
			n++
		}
	}
	return n
}

// mentions reports whether the text has each of the phrases that stars separate, in any order.
func mentions(text, phrases string) bool {
	return !slices.ContainsFunc(strings.Split(phrases, anything), func(phrase string) bool { return !strings.Contains(text, strings.TrimSpace(phrase)) })
}

// matching counts the items that have a word for each pattern of the subject.
func matching[T any](items []T, subject string, words func(T) []string) (float64, error) {
	patterns := strings.Fields(subject)
	return count(items, func(item T) bool {
		has := words(item)
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			return !slices.ContainsFunc(has, func(word string) bool { matches, _ := path.Match(pattern, word); return matches })
		})
	}), nil
}

func writeOrRead(write bool) string {
	if write {
		return "write"
	}
	return "read"
}

// groupName is the scenario's name for a group, which for a managed one is not its name in AWS.
func (w *World) groupName(name model.GroupName) string {
	if g, ok := w.Cloud.Group(string(name)); ok {
		return g.Spec.Name
	}
	return string(name)
}

func instancesWhere(is func(*World, cloud.Instance) bool) measure {
	return func(w *World, ref string) (float64, error) {
		all, err := w.instances(ref)
		return count(all, func(in cloud.Instance) bool { return is(w, in) }), err
	}
}

func nodesWhere(is func(*corev1.Node) bool) measure {
	return instancesWhere(func(w *World, in cloud.Instance) bool {
		node := w.Cluster.Node(in.DNSName)
		return in.Running && node != nil && is(node)
	})
}

func isReady(n *corev1.Node) bool {
	return slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func tainted(key string) func(*corev1.Node) bool {
	return func(n *corev1.Node) bool {
		return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == key })
	}
}

func bill(w *World, ref string) (dollars float64, err error) {
	all, err := w.instances(ref)
	for _, in := range all {
		if in.Running || in.State.Live() {
			dollars += in.Price
		}
	}
	return math.Round(dollars*1e4) / 1e4, err
}

func groupsSum(figure func(cloud.Group) int) measure {
	return func(w *World, name string) (sum float64, err error) {
		if _, known := w.Cloud.Group(name); !known && name != anything {
			return 0, fmt.Errorf("there is no group %s", name)
		}
		for _, g := range w.Cloud.Groups() {
			if name == anything || name == g.Spec.Name {
				sum += float64(figure(g))
			}
		}
		return sum, nil
	}
}

func podsWhere(is func(cluster.Pod) bool) measure {
	return func(w *World, workload string) (float64, error) {
		pods, err := w.pods(workload)
		return count(pods, is), err
	}
}

func podEvents(kind cluster.EventKind) measure {
	return func(w *World, workload string) (float64, error) {
		if _, known := w.workloads[workload]; !known && workload != anything {
			return 0, fmt.Errorf("there is no workload %s", workload)
		}
		return float64(w.record.pods[podEvent{kind, workload}]), nil
	}
}

// planned is a measure of the last full plan, and 0 before the first.
func planned(m measure) measure {
	return func(w *World, subject string) (float64, error) {
		if w.Plan == nil {
			return 0, nil
		}
		return m(w, subject)
	}
}

func codes(reasons ...model.Reason) (words []string) {
	for _, r := range reasons {
		words = append(words, string(r.Code))
	}
	return words
}

// stays takes a reference to nodes, and then codes.
func stays(w *World, subject string) (float64, error) {
	ref, wanted, _ := strings.Cut(subject, " ")
	all, err := w.instances(ref)
	if err != nil {
		return 0, err
	}
	theirs := slices.DeleteFunc(slices.Clone(w.Plan.Stays), func(s model.Stay) bool {
		return !slices.ContainsFunc(all, func(in cloud.Instance) bool { return in.ID == string(w.Snapshot.Node(s.Node).Instance) })
	})
	return matching(theirs, wanted, func(s model.Stay) []string { return codes(s.Reasons...) })
}

// waits takes a workload and then codes, and counts pods.
func waits(w *World, subject string) (float64, error) {
	workload, wanted, _ := strings.Cut(subject, " ")
	pods, err := w.pods(workload)
	if err != nil {
		return 0, err
	}
	var reasons [][]string
	for _, wait := range w.Plan.Waits {
		words := codes(wait.Reason)
		for _, refusal := range wait.Refusals {
			words = append(words, codes(refusal.Reasons...)...)
		}
		for _, pod := range wait.Pods {
			if slices.ContainsFunc(pods, func(p cluster.Pod) bool { return string(p.Object.UID) == string(pod.UID) }) {
				reasons = append(reasons, words)
			}
		}
	}
	return matching(reasons, wanted, func(words []string) []string { return words })
}

func findings(w *World, subject string) (float64, error) {
	return matching(slices.Concat(w.Snapshot.Findings, w.Plan.Findings), subject, func(f model.Finding) []string {
		return []string{string(f.Code), string(f.Severity), w.groupName(model.GroupName(f.Subject))}
	})
}
