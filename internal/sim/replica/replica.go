// Package replica rebuilds the cluster of a snapshot in the models of AWS and Kubernetes.
package replica

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/assemble"
	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
	"github.com/davit-autoscaler/davit/internal/sim/kubelet"
	"github.com/davit-autoscaler/davit/internal/snapshot"
)

// Replica is a snapshot made ready to simulate. Only the groups that are the cluster's own are kept.
type Replica struct {
	*model.Snapshot
	// Arguments is the command line of the snapshot's controller.
	Arguments []string

	groups []cloud.GroupSpec
	types  map[string]cloud.InstanceType
	// members lists the nodes of groups in the order in which the model of AWS makes their instances.
	members []*model.Node
}

// Load reads a snapshot file.
func Load(path string) (*Replica, error) {
	saved, err := snapshot.Read(path, nil)
	if err != nil {
		return nil, err
	}
	settings, err := flags.Settings(saved.Arguments)
	if err != nil {
		return nil, fmt.Errorf("the flags stored in %s: %w", path, err)
	}
	r := &Replica{Arguments: saved.Arguments, types: map[string]cloud.InstanceType{}}
	r.Snapshot, _ = assemble.Snapshot(saved.Sources, settings, saved.At)
	for _, g := range r.Groups {
		if len(g.Offerings) > 0 {
			r.addGroup(g)
		}
	}
	if len(r.groups) == 0 {
		return nil, fmt.Errorf("%s has no group that davit manages; `davit doctor --snapshot` says why", path)
	}
	return r, nil
}

// Account adds the snapshot's groups and types to config. Unless config has a role, what AWS had denied stays denied.
func (r *Replica) Account(config cloud.Config) cloud.Config {
	config.Region, config.Cluster = r.Inventory.Region, cmp.Or(r.ClusterName, config.Cluster)
	config.Groups = slices.Concat(r.groups, config.Groups)
	for _, name := range slices.Sorted(maps.Keys(r.types)) {
		config.Types = append([]cloud.InstanceType{r.types[name]}, config.Types...)
	}
	if role := &config.Role; role.Name == "" && role.Policy == nil && len(role.Deny) == 0 {
		for _, denial := range r.State.Denials {
			role.Deny = append(role.Deny, string(denial.Action))
		}
	}
	return config
}

// givenByAWS matches the labels that a node gets whatever its user data says.
var givenByAWS = regexp.MustCompile(`^(((beta|failure-domain\.beta|node|topology)\.)?kubernetes\.io/(arch|os|hostname|instance-type|zone|region)|` +
	`topology\.(k8s\.aws|ebs\.csi\.aws\.com)/.*|eks\.amazonaws\.com/(nodegroup|nodegroup-image|capacityType))$`)

func (r *Replica) addGroup(g *model.Group) {
	facts, offering := g.Facts, g.Offerings[0]
	spec := cloud.GroupSpec{
		Name: string(g.Name), Min: facts.Min, Max: facts.Max, Tags: facts.Tags, Suspended: facts.Suspended, Spot: facts.Market == model.Spot,
		CapacityRebalance: facts.CapacityRebalance, LaunchConfiguration: facts.Template.LaunchConfiguration, Boot: bootOf(offering, len(facts.Choices) > 1),
	}
	if facts.Named != nil {
		spec.Min, spec.Max = max(spec.Min, facts.Named.Min), max(spec.Min, facts.Named.Min, min(spec.Max, facts.Named.Max))
	}
	if facts.Nodegroup != nil {
		spec.Name, spec.Managed = facts.Nodegroup.Name, true
	}
	if facts.Market == model.MixedMarket {
		spec.Spot, spec.OnDemandPercent = true, 50
	}
	for _, choice := range facts.Choices {
		if r.addType(choice.Type, offering) {
			spec.Types = append(spec.Types, string(choice.Type))
		}
		if choice.Weight > 1 {
			spec.Weights = with(spec.Weights, string(choice.Type), choice.Weight)
		}
	}
	if len(spec.Types) <= 1 && spec.Weights == nil {
		r.addType(offering.Type, offering)
		spec.Type, spec.Types = string(offering.Type), nil
	}
	for _, o := range g.Offerings {
		count := 0
		for _, n := range r.Nodes {
			if n.Group == g.Name && n.Zone == o.Zone && n.Registered() && n.Phase != model.PhaseLeaving && r.addType(n.Type, o) {
				r.members, spec.StartTypes, count = append(r.members, n), append(spec.StartTypes, string(n.Type)), count+1
			}
		}
		spec.Zones, spec.PerZone = append(spec.Zones, string(o.Zone)), append(spec.PerZone, count)
	}
	r.groups = append(r.groups, spec)
}

func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}

// bootOf makes new nodes like the offering's. In a group of several types, their room follows from their type.
func bootOf(o *model.Offering, mixed bool) (boot cloud.Boot) {
	for key, value := range o.Node.Labels {
		if !givenByAWS.MatchString(key) {
			boot.Labels = with(boot.Labels, key, value)
		}
	}
	for _, t := range o.Node.Taints {
		boot.Taints = append(boot.Taints, t.ToString())
	}
	if o.Node.Labels[corev1.LabelOSStable] == "windows" {
		boot.OS = cloud.Windows
	}
	for name, amount := range quantities(o.Node.Allocatable) {
		if !mixed || name != corev1.ResourceCPU && name != corev1.ResourceMemory {
			boot.Resources = with(boot.Resources, string(name), amount.String())
		}
	}
	return boot
}

// addType describes a type from what the snapshot knows, and reports whether it could. Where AWS gave no price, the
// offering's is scaled by vCPUs.
func (r *Replica) addType(name model.InstanceType, like *model.Offering) bool {
	t := cloud.InstanceType{Name: string(name), Arch: like.Node.Labels[corev1.LabelArchStable]}
	likeVCPUs := max(1, int(like.Node.Capacity.MilliCPU+999)/1000)
	if facts := r.Inventory.Types[name]; facts != nil {
		t.VCPUs, t.MemoryMiB, t.ENIs, t.IPsPerENI = facts.VCPUs, int(facts.MemoryMiB), facts.ENIs, facts.IPv4PerENI
		t.GPUs, t.GPUName, t.Neurons, t.Xen = facts.GPUs, facts.GPUName, facts.NeuronDevices, !facts.Nitro
	} else if name == like.Type {
		t.VCPUs, t.MemoryMiB = likeVCPUs, int(like.Node.Capacity.Memory>>20)
	} else {
		return false
	}
	t.Price = cmp.Or(r.Prices.OnDemand[name].Dollars(), like.ListPrice.Dollars()*float64(t.VCPUs)/float64(likeVCPUs))
	if _, known := r.types[t.Name]; !known || name == like.Type {
		r.types[t.Name] = t
	}
	return true
}

func quantities(amounts model.Resources) corev1.ResourceList {
	list := corev1.ResourceList{}
	for name, amount := range amounts.All() {
		if list[corev1.ResourceName(name)] = *resource.NewQuantity(amount, resource.BinarySI); name == model.ResourceCPU {
			list[corev1.ResourceCPU] = *resource.NewMilliQuantity(amount, resource.DecimalSI)
		}
	}
	return list
}

// Populate gives the cluster the snapshot's nodes, and returns the workloads to apply, each placed as it was. The
// account must have been made from Account, and its instances added to the cluster.
func (r *Replica) Populate(account *cloud.Cloud, k *cluster.Cluster) ([]cluster.Workload, error) {
	names := map[model.NodeName]string{}
	var failures []error
	instances := account.Instances()
	for i, n := range r.members {
		names[n.Name] = instances[i].DNSName
		failures = append(failures, k.EditNode(names[n.Name], func(node *corev1.Node) { copyNode(node, n) }))
	}
	for _, n := range r.Nodes {
		if n.Group == "" && n.Ready {
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "unmanaged-" + string(n.Name)}}
			kubelet.SetReady(node, corev1.ConditionTrue, r.At)
			copyNode(node, n)
			k.AddNode(node)
			names[n.Name] = node.Name
		}
	}
	return r.workloads(names), errors.Join(failures...)
}

// copyNode leaves out what was passing: the marks of a drain and of a node that was not ready.
func copyNode(to *corev1.Node, from *model.Node) {
	for key, value := range from.Labels {
		if _, own := to.Labels[key]; !own || !givenByAWS.MatchString(key) {
			to.Labels = with(to.Labels, key, value)
		}
	}
	to.Labels = with(to.Labels, corev1.LabelHostname, to.Name)
	to.Spec.Unschedulable = from.Unschedulable
	to.Spec.Taints = slices.DeleteFunc(slices.Clone(from.Taints), func(t corev1.Taint) bool {
		return t.Key == model.TaintDeletionCandidate || strings.HasPrefix(t.Key, "node.kubernetes.io/")
	})
	to.Status.Capacity, to.Status.Allocatable = quantities(from.Capacity), quantities(from.Allocatable)
	if from.ScaleDownDisabled {
		to.Annotations = with(to.Annotations, "cluster-autoscaler.kubernetes.io/scale-down-disabled", "true")
	}
}
