package cluster

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
)

// Kind is what keeps a workload's pods.
type Kind string

// The kinds of workload.
const (
	Deployment  Kind = "Deployment"
	StatefulSet Kind = "StatefulSet" // it starts its pods in parallel
	Job         Kind = "Job"         // Replicas is its parallelism and its completions
	DaemonSet   Kind = "DaemonSet"
	BarePods    Kind = "Pod"    // pods that nothing replaces
	StaticPods  Kind = "Static" // a mirror pod on every node that it selects
)

// Workload is a set of equal pods and their controller.
type Workload struct {
	// Name is unique in the cluster, and is its pods' label "app" unless the template says otherwise.
	Name      string                 `json:"name"`
	Namespace string                 `json:"namespace,omitempty"` // by default "default"
	Kind      Kind                   `json:"kind,omitempty"`      // by default Deployment
	Replicas  int                    `json:"replicas,omitempty"`
	Template  corev1.PodTemplateSpec `json:"template,omitzero"`

	StartAfter cloud.Duration `json:"startAfter,omitempty"` // from binding to Ready; 2s
	StopAfter  cloud.Duration `json:"stopAfter,omitempty"`  // from deletion to the end, if the grace period allows; 1s
	RunFor     cloud.Duration `json:"runFor,omitempty"`     // how long a pod runs before it succeeds; zero is for ever
	NeverReady bool           `json:"neverReady,omitempty"`
	// Refused has the scheduler refuse the pods for a reason that nothing in the API shows.
	Refused bool `json:"refused,omitempty"`

	Volume *Volume `json:"volume,omitempty"`
	// Devices is how many devices each pod claims through Dynamic Resource Allocation.
	Devices int     `json:"devices,omitempty"`
	Budget  *Budget `json:"budget,omitempty"`
	// On names a node for each of the first pods that this Apply creates. They are bound there whether or not they fit.
	On []string `json:"on,omitempty"`
	// Settled has those pods start at once, and be a day old.
	Settled bool `json:"settled,omitempty"`
}

// Volume gives each pod of a StatefulSet an EBS volume of its own. The pods of any other workload share one.
type Volume struct {
	// Zones holds the full name of the zone of each volume that exists already, by ordinal. The others are made where
	// their pod first lands.
	Zones []string `json:"zones,omitempty"`
	// ZoneLabel is the key of the volumes' node affinity; by default the EBS driver's.
	ZoneLabel    string `json:"zoneLabel,omitempty"`
	StorageClass string `json:"storageClass,omitempty"` // by default gp3
	OnePod       bool   `json:"onePod,omitempty"`       // ReadWriteOncePod
}

// Budget is a PodDisruptionBudget over a workload's pods. It has one of the two fields.
type Budget struct {
	MinAvailable   *intstr.IntOrString `json:"minAvailable,omitempty"`
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
}

// Pod is the truth about one pod at one time.
type Pod struct {
	Object   *corev1.Pod
	Workload string
	Kind     Kind
	// Running is set from its start until it has stopped, or its node has fallen silent.
	Running bool
}

// Moves reports whether the pod is one that needs another node when its own goes.
func (p Pod) Moves() bool { return p.Kind != DaemonSet && p.Kind != StaticPods }

// Pending reports whether the pod waits for a node.
func (p Pod) Pending() bool { return p.Object.Spec.NodeName == "" }

// Stopping reports whether the pod has been deleted.
func (p Pod) Stopping() bool { return p.Object.DeletionTimestamp != nil }

// Serving reports whether the pod runs and has not been told to stop.
func (p Pod) Serving() bool { return p.Running && !p.Stopping() }
