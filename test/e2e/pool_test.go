package e2e

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

const (
	drainTaint      = "ToBeDeletedByClusterAutoscaler"
	statusConfigMap = "cluster-autoscaler-status"
)

var (
	oneZone    = []string{"a"}
	doNotEvict = map[string]string{"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}
)

// group adds a group to the trial's pool. By default it is m5.large over three zones, with at most 20 nodes.
func (x *trial) group(spec cloud.GroupSpec) cloud.Group {
	x.Helper()
	spec.Name, spec.Max = x.pool+"-"+cmp.Or(spec.Name, "group"), cmp.Or(spec.Max, 20)
	x.groups = append(x.groups, spec.Name)
	x.must(x.AddGroups(x.Context(), rig.InPool(x.pool, spec)))
	return x.current(spec.Name)
}

func (x *trial) current(group string) cloud.Group {
	x.Helper()
	g, ok := x.Cloud.Group(group)
	x.must(expect(ok, "no group is named %s", group))
	return g
}

// service confines a service to the trial's pool, and has the trial answer for its pods.
func (x *trial) service(s rig.Service) rig.Service {
	s.Name, s.Pool, s.Replicas = x.pool+"-"+cmp.Or(s.Name, "app"), x.pool, cmp.Or(s.Replicas, 1)
	x.services = append(x.services, s.Name)
	return s
}

// deploy leaves a service to the scheduler.
func (x *trial) deploy(s rig.Service) rig.Service {
	x.Helper()
	s = x.service(s)
	x.must(x.Deploy(x.Context(), s))
	return s
}

// place runs one pod of a service on each of the instances.
func (x *trial) place(s rig.Service, on ...cloud.Instance) rig.Service {
	x.Helper()
	s.Replicas = len(on)
	s = x.service(s)
	x.must(x.Place(x.Context(), s, rig.NodeNames(on)...))
	return s
}

// occupy makes each of these two-core instances too busy to remove, or to take a pod of one core.
func (x *trial) occupy(on ...cloud.Instance) {
	x.Helper()
	if len(on) > 0 {
		x.place(rig.Service{Name: "busy", CPU: "1500m"}, on...)
	}
}

// lightNode makes a group of two nodes, and puts pods of s on the first. The second has room for them, and must stay.
func (x *trial) lightNode(s rig.Service, pods int) (rig.Service, cloud.Instance) {
	x.Helper()
	nodes := x.group(cloud.GroupSpec{Zones: oneZone, Size: 2}).Instances
	x.place(rig.Service{Name: "anchor", Annotations: doNotEvict}, nodes[1])
	return x.place(s, slices.Repeat(nodes[:1], pods)...), nodes[0]
}

// growsFromZero checks that a pod for the trial's empty groups comes to run, on one new node.
func (x *trial) growsFromZero() rig.Service {
	x.Helper()
	s := x.deploy(rig.Service{CPU: "1500m"})
	x.awaitServing(s)
	x.must(x.launches(1))
	return s
}

func (x *trial) awaitServing(services ...rig.Service) {
	x.Helper()
	x.must(x.AwaitServing(x.Context(), patience, services...))
}

func (x *trial) awaitRefused(s rig.Service) {
	x.Helper()
	x.eventually(func() error {
		return count("refused pods", rig.Where(x.Pods(s.Name), func(p rig.Pod) bool { return !p.Refused.IsZero() }), s.Replicas)
	})
}

// awaitMoved waits until the instance has ended and the service is whole again without it.
func (x *trial) awaitMoved(s rig.Service, from cloud.Instance) {
	x.Helper()
	x.eventually(func() error {
		return expect(!x.StoppedAt(from.DNSName).IsZero() && x.Node(from.DNSName) == nil, "%s still runs", from.DNSName)
	})
	x.awaitServing(s)
}

func (x *trial) launches(want int) error { return count("launches", x.Launched(x.groups...), want) }
func (x *trial) endings(want int) error  { return count("ended instances", x.Ended(x.groups...), want) }
func (x *trial) size(want int) error     { return count("live instances", x.Live(x.groups...), want) }

// settled checks that the pool has this many nodes, that AWS wants no other number, and that no drain has left a mark.
func (x *trial) settled(want int) error {
	desired := 0
	for _, name := range x.groups {
		desired += x.current(name).Desired
	}
	faults := []error{x.size(want), expect(desired == want, "desired capacity is %d, want %d", desired, want)}
	for _, in := range x.Live(x.groups...) {
		faults = append(faults, expect(!x.draining(in), "%s is still tainted or cordoned", in.DNSName))
	}
	return errors.Join(faults...)
}

func (x *trial) draining(in cloud.Instance) bool {
	node := x.Node(in.DNSName)
	return node != nil && (node.Spec.Unschedulable || slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == drainTaint }))
}

// awsWrites returns the calls that tried to change the trial's groups.
func (x *trial) awsWrites() []cloud.Call {
	return rig.Where(x.Cloud.Calls(), func(c cloud.Call) bool { return c.Write && slices.Contains(x.groups, c.Group) })
}

// logLines returns the lines of the controller's log that have all these texts.
func (x *trial) logLines(texts ...string) []string {
	return rig.Where(strings.Split(x.davit.Log(), "\n"), func(line string) bool { return containsAll(line, texts...) })
}

func containsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// awaitEvent waits for an event on a pod of the service whose reason and message have all these texts.
func (x *trial) awaitEvent(s rig.Service, texts ...string) {
	x.Helper()
	x.eventually(func() error {
		var seen []string
		for _, pod := range x.Pods(s.Name) {
			events, err := x.Client.CoreV1().Events(rig.Namespace).List(x.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + pod.Name})
			if err != nil {
				return err
			}
			for _, e := range events.Items {
				if e.Reason != "FailedScheduling" {
					seen = append(seen, e.Reason+": "+e.Message)
				}
			}
		}
		return expect(slices.ContainsFunc(seen, func(e string) bool { return containsAll(e, texts...) }), "no event has %q among %q", texts, seen)
	})
}
