package sim

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/policy"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/kubelet"
	"github.com/davit-autoscaler/davit/internal/textfile"
)

// maintenanceNotice is how long before scheduled maintenance AWS announces it.
const maintenanceNotice = 2 * time.Hour

func (w *World) clear(what string) error {
	switch what {
	case "shortages":
		w.Cloud.ClearShortages()
	case "faults":
		w.Cloud.ClearFaults()
		w.Cluster.ClearFaults()
	default:
		return fmt.Errorf("cannot clear %q; use shortages or faults", what)
	}
	return nil
}

func (w *World) changeCluster(s Step) error {
	if s.APIOutage != nil {
		w.Cluster.SetOutage(*s.APIOutage)
	}
	if s.BrokenWatch != nil {
		w.Cluster.BreakWatch(*s.BrokenWatch)
	}
	return cmp.Or(
		each(slices.Sorted(maps.Keys(s.Scale)), func(name string) error { return w.scale(name, s.Scale[name]) }),
		each(s.RollOut, w.rollOut),
		each(s.Remove, w.Cluster.Remove),
		each(slices.Sorted(maps.Keys(s.Bind)), func(name string) error {
			return w.onNodes(func(node string) error { return w.Cluster.BindPod(name, node) })(s.Bind[name])
		}),
		each(s.DeleteObjects, func(v textfile.Value) error { return withObject(v, w.Cluster.Delete) }),
		each(s.Hang, w.onNodes(w.Cluster.HangNode)),
		each(s.Recover, w.onNodes(w.Cluster.RecoverNode)),
		each(s.DeleteNodes, w.onNodes(w.Cluster.DeleteNode)),
		ifSet(s.Deny, func(denied []string) error { return w.Cluster.Deny(denied...) }),
	)
}

func (w *World) onNodes(do func(name string) error) func(ref string) error {
	return func(ref string) error {
		names, err := w.nodeNames(ref)
		if names = slices.DeleteFunc(names, func(name string) bool { return w.Cluster.Node(name) == nil }); err == nil && len(names) == 0 {
			err = fmt.Errorf("%s means %w that has a Node", ref, ErrNoInstance)
		}
		return cmp.Or(err, each(names, do))
	}
}

func (w *World) onInstances(do func(id string) error) func(ref string) error {
	return func(ref string) error {
		all, err := w.liveInstances(ref)
		return cmp.Or(err, each(all, func(in cloud.Instance) error { return do(in.ID) }))
	}
}

func (w *World) changeCloud(s Step) error {
	for _, body := range s.Messages {
		w.Cloud.SendMessage(body)
	}
	return cmp.Or(
		ifSet(s.Role, w.Cloud.SetRole),
		each(s.AddGroups, w.Cloud.AddGroup),
		each(s.EditGroups, w.editGroup),
		each(s.Kill, w.onInstances(w.Cloud.Kill)),
		each(s.Retire, w.onInstances(func(id string) error { return w.Cloud.Retire(id, cloud.CauseLifetime) })),
		each(s.Interrupt, w.onInstances(w.Cloud.InterruptSpot)),
		each(s.Recommend, w.onInstances(w.Cloud.RecommendRebalance)),
		each(s.Maintenance, w.onInstances(func(id string) error { return w.Cloud.ScheduleMaintenance(id, maintenanceNotice) })),
		each(s.Standby, w.onInstances(w.Cloud.EnterStandby)),
	)
}

func (w *World) editGroup(e GroupEdit) error {
	g, ok := w.Cloud.Group(e.Name)
	if !ok {
		return fmt.Errorf("there is no group %s", e.Name)
	}
	when := func(asked bool, do func(name string) error) error {
		if !asked {
			return nil
		}
		return do(e.Name)
	}
	return cmp.Or(
		when(e.Min != nil || e.Max != nil, func(name string) error {
			return w.Cloud.SetBounds(name, *cmp.Or(e.Min, &g.Min), *cmp.Or(e.Max, &g.Max))
		}),
		ifSet(e.Boot, func(boot cloud.Boot) error { return w.Cloud.SetBoot(e.Name, boot) }),
		ifSet(e.Desired, func(desired int) error { return w.Cloud.SetDesired(e.Name, desired) }),
		ifSet(e.Suspended, func(processes []string) error { return w.Cloud.SetSuspended(e.Name, processes...) }),
		when(e.Tags != nil, func(name string) error { return w.Cloud.SetTags(name, e.Tags) }),
		when(e.Update, w.Cloud.StartUpdate),
		when(e.Refresh, w.Cloud.StartRefresh),
		when(e.Delete, w.Cloud.DeleteGroup),
	)
}

func (w *World) changeController(s Step) error {
	if s.Flags != nil {
		options, err := w.scenario.options(s.Flags)
		if err != nil {
			return err
		}
		w.Options = options
	}
	w.region = cmp.Or(s.ControllerRegion, w.region)
	if s.Restart != nil {
		w.restart(*s.Restart)
	}
	return cmp.Or(w.setPolicy(s.Policy), ifSet(s.Pauses, w.setPauses), ifSet(s.Release, w.setReleased), ifSet(s.ClockSkew, w.skewClock))
}

func (w *World) setPolicy(v textfile.Value) (err error) {
	if !v.Absent() {
		w.Policy, err = policy.Decode(v)
	}
	return err
}

func (w *World) setPauses(pauses []model.Pause) error {
	return w.asCommand(func(writer *kube.Writer) error {
		return writer.EditPauses(context.Background(), func([]model.Pause) ([]model.Pause, error) { return pauses, nil })
	})
}

func (w *World) setReleased(released bool) error {
	return w.asCommand(func(writer *kube.Writer) error { return writer.SetReleased(context.Background(), released) })
}

// asCommand writes as one of davit's commands does, from a process of its own.
func (w *World) asCommand(write func(*kube.Writer) error) error {
	settings := &w.Options.Settings
	writer := kube.NewWriter(w.Cluster, kube.NewStore(settings, w.clock), settings)
	crash := w.crash
	w.crash = nil
	defer func() { w.crash = crash }()
	return write(writer)
}

func (w *World) setPriorities(tiers map[int][]string) {
	text := ""
	for _, priority := range slices.Sorted(maps.Keys(tiers)) {
		patterns, _ := json.Marshal(tiers[priority]) // strings always encode
		text += fmt.Sprintf("%d: %s\n", priority, patterns)
	}
	w.Cluster.Put(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: w.Options.Namespace, Name: kube.PriorityConfigMap},
		Data:       map[string]string{"priorities": text},
	})
}

func withObject(v textfile.Value, do func(runtime.Object)) error {
	version, kind := cmp.Or(v.Get("apiVersion").Text(), "v1"), v.Get("kind").Text()
	object, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(version, kind))
	if _, named := object.(metav1.Object); err != nil || !named {
		return v.Errorf("%s has no kind %q", version, kind)
	}
	if err := v.Decode(object); err != nil {
		return err
	}
	do(object)
	return nil
}

func (w *World) put(v textfile.Value) error {
	return withObject(v, func(object runtime.Object) {
		if node, ok := object.(*corev1.Node); ok {
			w.Cluster.AddNode(node)
		} else {
			w.Cluster.Put(object)
		}
	})
}

func (w *World) editNode(e NodeEdit) error {
	edit := func(node *corev1.Node) {
		node.Labels, node.Annotations = edited(node.Labels, e.Labels), edited(node.Annotations, e.Annotations)
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(e.Untaint, t.Key) })
		node.Spec.Taints = append(node.Spec.Taints, kubelet.Taints(e.Taints)...)
		node.Spec.Unschedulable = *cmp.Or(e.Cordon, &node.Spec.Unschedulable)
	}
	return w.onNodes(func(name string) error { return w.Cluster.EditNode(name, edit) })(e.Node)
}

func edited(values, changes map[string]string) map[string]string {
	values = merged(values, changes)
	maps.DeleteFunc(values, func(key, value string) bool {
		_, changed := changes[key]
		return changed && value == ""
	})
	return values
}
