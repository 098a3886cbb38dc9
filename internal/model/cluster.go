package model

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Cluster is what Kubernetes says, at one instant.
type Cluster struct {
	// Endpoint is the API server's URL as davit reaches it. Authorities holds the SHA-256, in hex, of each of its CA certificates.
	Endpoint    string
	Authorities []string

	// Nodes is sorted by name.
	Nodes []*Node
	// Pending holds the unbound workload pods that davit serves, sorted by namespace and name: not deleted, not gated,
	// not expendable. The scheduler may not have judged them yet.
	Pending []*Pod
	// DaemonSets holds one pod for each DaemonSet, as its controller would make it but tied to no node.
	DaemonSets   []*Pod
	Workloads    map[WorkloadKey]Workload
	Budgets      []*Budget
	Surroundings *Surroundings

	// NodeBalancers is set if a Service of type LoadBalancer or NodePort may send traffic through any node.
	NodeBalancers bool

	// Priorities is the priority expander's ConfigMap, highest first.
	Priorities   []PriorityTier
	Reservations []*Reservation
	Quotas       []*Quota
	Pauses       []Pause
	// Released is set by `davit release`: davit undoes its lasting changes to groups, and makes no more.
	Released bool `json:",omitempty"`

	// Blind names each resource that could not be read, in lower-case plural ("poddisruptionbudgets"). An unread
	// resource must never make a step look safe.
	Blind map[string]bool
	// Stale is set while the node or pod watch is broken.
	Stale    bool
	Findings []Finding
}

// PriorityTier is one level of the priority expander. Patterns are valid, unanchored regular expressions.
type PriorityTier struct {
	Priority int
	Patterns []string
}

// Reservation is room kept for pods that do not exist: headroom, a CapacityBuffer or a ProvisioningRequest.
type Reservation struct {
	// Source is the object that asks for the room.
	Source Object
	Sets   []PodSet
	// Atomic launches for all of the pods or for none. CheckOnly never launches; without Atomic it keeps what room it finds.
	Atomic, CheckOnly bool
}

// PodSet is a number of copies of one pod.
type PodSet struct {
	Pod   *Pod
	Count int
}

// Quota caps the total capacity of the nodes that its selector matches.
type Quota struct {
	Name     string
	Selector labels.Selector
	// Limits is by resource name: "cpu" in millicores, "memory" in bytes, "nodes" as a count.
	Limits map[string]int64
}

// Pause is a brake set by `davit pause`.
type Pause struct {
	// All stops scale-up too.
	All bool `json:"all,omitempty"`
	// Group is empty for every group.
	Group GroupName `json:"group,omitempty"`
	// Until is zero for a pause that lasts until it is lifted.
	Until time.Time `json:"until,omitzero"`
}

// InForce reports whether the pause has yet to run out.
func (p Pause) InForce(now time.Time) bool { return p.Until.IsZero() || now.Before(p.Until) }

// Reach names what the pause holds.
func (p Pause) Reach() string {
	what := "scale-down"
	if p.All {
		what = "all scaling"
	}
	if p.Group == "" {
		return what + " of every group"
	}
	return what + " of group " + string(p.Group)
}

func (p Pause) String() string {
	if p.Until.IsZero() {
		return p.Reach() + " is paused"
	}
	return p.Reach() + " is paused until " + p.Until.UTC().Format("2006-01-02 15:04:05 MST")
}

// Allows is the lasting changes that davit may make to a group now.
func (c *Cluster) Allows(s *Settings, g *GroupFacts) Manage {
	if c.Released {
		return Manage{}
	}
	return s.Manage.Allows(g)
}

// StartsFirst names the Deployment to restart in order to move the pod without a gap; empty if the pod is to be evicted.
// A pod with a volume is left out, since its successor could not attach it while the pod runs.
func (c *Cluster) StartsFirst(pod *Pod) (deployment string) {
	if !pod.StartFirst || !pod.Ready || (pod.Claims != nil && len(pod.Claims.Volumes) > 0) {
		return ""
	}
	workload := c.Workloads[pod.Owner]
	if name, is := strings.CutPrefix(string(workload.Service), "Deployment/"+pod.Identity.Namespace+"/"); is && workload.Replicas == 1 {
		return name
	}
	return ""
}

// Paused reports whether a group's scale-down and scale-up are paused.
func (c *Cluster) Paused(group GroupName, now time.Time) (down, up bool) {
	for _, p := range c.Pauses {
		if (p.Group == "" || p.Group == group) && p.InForce(now) {
			down, up = true, up || p.All
		}
	}
	return down, up
}
