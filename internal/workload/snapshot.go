package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/kube/convert"
	"github.com/davit-autoscaler/davit/internal/model"
)

// Now is the moment of every snapshot.
var Now = time.Date(2026, time.January, 5, 12, 0, 0, 0, time.UTC)

// Snapshot is the workload as the planner sees it once the scheduler has refused every pending pod. The groups support
// LaunchInstances, and davit may suspend their AZRebalance.
func (w *Workload) Snapshot() *model.Snapshot {
	settings := model.DefaultSettings()
	converter, lookup := convert.New(settings.Pods), convert.NewLookup()
	sample := func(s Service, kind string) model.Pod {
		pod := *converter.Template("default", s.Name, &s.Template, lookup)
		pod.Role, pod.Owner, pod.Created = model.RoleWorkload, model.WorkloadKey(kind+"/default/"+s.Name), Now.Add(-time.Hour)
		return pod
	}
	cluster := &model.Cluster{Surroundings: lookup.Surroundings(), Workloads: map[model.WorkloadKey]model.Workload{}}
	snapshot := &model.Snapshot{At: Now, Sources: model.Sources{Cluster: cluster, Inventory: &model.Inventory{}, State: model.NewState()}}
	for _, s := range w.DaemonSets {
		pod := sample(s, "DaemonSet")
		pod.Role = model.RoleDaemon
		cluster.DaemonSets = append(cluster.DaemonSets, &pod)
	}
	var samples []model.Pod
	for _, s := range slices.Concat(w.Running, w.Pending) {
		pod := sample(s, "ReplicaSet")
		samples, cluster.Workloads[pod.Owner] = append(samples, pod), model.Workload{Replicas: s.Replicas, Service: pod.Owner}
	}
	for i, s := range w.Pending {
		for replica := range s.Replicas {
			pod := copyOf(samples[len(w.Running)+i], replica)
			pod.Created, pod.Refused = Now.Add(-time.Second), Now
			cluster.Pending = append(cluster.Pending, pod)
		}
	}
	for _, g := range w.Groups {
		snapshot.Groups = append(snapshot.Groups, g.group(settings.ScaleDown.ScaleDownRules))
	}
	for i, n := range w.Nodes {
		node := Join(snapshot.Groups[n.Group], n.Zone, model.NodeName(fmt.Sprintf("node-%05d", i)), model.PhaseReady)
		for k, service := range n.Services {
			node.Pods = append(node.Pods, copyOf(samples[service], i*len(n.Services)+k))
		}
		for _, daemon := range cluster.DaemonSets {
			node.Pods = append(node.Pods, copyOf(*daemon, i))
		}
		for _, pod := range node.Pods {
			pod.Node, pod.Ready = node.Name, true
		}
		slices.SortFunc(node.Pods, byName)
		snapshot.Nodes = append(snapshot.Nodes, node)
	}
	slices.SortFunc(cluster.Pending, byName)
	slices.SortFunc(snapshot.Groups, func(a, b *model.Group) int { return cmp.Compare(a.Name, b.Name) })
	cluster.Nodes = snapshot.Nodes
	return snapshot
}

func byName(a, b *model.Pod) int { return cmp.Compare(a.Name, b.Name) }

func copyOf(pod model.Pod, serial int) *model.Pod {
	pod.Name = fmt.Sprintf("%s-%06d", pod.Name, serial)
	pod.UID = model.PodUID(pod.Name)
	return &pod
}

func (g Group) group(rules model.ScaleDownRules) *model.Group {
	group := &model.Group{
		Name: g.Name, Ownership: model.Ownership{Ours: true}, Max: g.Max, Room: g.Max, Zones: model.ZoneCounts{}, ScaleDown: rules,
		Direct: true, Rebalancing: len(g.Zones) > 1, MaySuspend: true,
		Facts: &model.GroupFacts{Name: g.Name, Max: g.Max, Zones: g.Zones, Market: model.OnDemand, Choices: []model.TypeChoice{{Type: g.Type, Weight: 1}}},
	}
	for _, zone := range g.Zones {
		labels := map[string]string{corev1.LabelTopologyZone: string(zone), corev1.LabelInstanceTypeStable: string(g.Type), corev1.LabelOSStable: "linux"}
		maps.Copy(labels, g.Labels)
		group.Zones[zone] = 0
		group.Offerings = append(group.Offerings, &model.Offering{
			Group: g.Name, Zone: zone, Type: g.Type, Weight: 1, Market: model.OnDemand, Price: g.Price, ListPrice: g.Price,
			Node: &model.Node{
				Labels: labels, Taints: g.Taints, Capacity: g.Capacity, Allocatable: g.Allocatable,
				Kind: model.KindEC2, Zone: zone, Type: g.Type, Ready: true,
			},
		})
	}
	return group
}

// Join makes an empty node of a group, and counts it there.
func Join(g *model.Group, zone model.Zone, name model.NodeName, phase model.Phase) *model.Node {
	offering := g.Offerings[slices.IndexFunc(g.Offerings, func(o *model.Offering) bool { return o.Zone == zone })]
	node := *offering.Node
	node.Name, node.Instance, node.Phase, node.Ready = name, model.InstanceID("i-"+name), phase, phase == model.PhaseReady
	node.Group, node.Weight, node.Price, node.Created = g.Name, offering.Weight, offering.Price, Now.Add(-time.Hour)
	node.Labels = maps.Clone(node.Labels)
	node.Labels[corev1.LabelHostname] = string(name)
	g.Size, g.Room = g.Size+offering.Weight, g.Room-offering.Weight
	g.Zones[zone]++
	return &node
}
