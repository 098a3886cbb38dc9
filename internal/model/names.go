// Package model holds the types that every part of davit shares. Kubernetes and AWS objects become these once, at the
// edges. A value that has been handed on is never changed: whoever needs a different one copies it.
package model

import "fmt"

// Each kind of name has its own type, so that one cannot stand in for another.
type (
	// NodeName is a Node's name, or a made-up one for a node that has not registered.
	NodeName string
	// GroupName is an Auto Scaling group's name.
	GroupName string
	// InstanceID is an EC2 instance ID.
	InstanceID string
	// InstanceType is an EC2 instance type, such as m5.large.
	InstanceType string
	// Zone is an Availability Zone's name.
	Zone string
	// PodUID is a pod's UID.
	PodUID string
	// ClassKey is a hash of a pod class's content, the same in every process.
	ClassKey string
	// Action is an IAM action, such as autoscaling:LaunchInstances.
	Action string
)

// Price is in millionths of a dollar an hour.
type Price int64

// PriceOf converts dollars an hour.
func PriceOf(dollars float64) Price { return Price(dollars*1e6 + 0.5) }

// Dollars is the price in dollars an hour.
func (p Price) Dollars() float64 { return float64(p) / 1e6 }

func (p Price) String() string { return fmt.Sprintf("$%.3f/h", p.Dollars()) }

// Marks that Cluster Autoscaler writes, and that other controllers watch.
const (
	TaintToBeDeleted       = "ToBeDeletedByClusterAutoscaler"
	TaintDeletionCandidate = "DeletionCandidateOfClusterAutoscaler"
)

// davit's own marks.
const (
	// AnnotationDrain holds a node's Drain as JSON.
	AnnotationDrain = "davit/drain"
	// AnnotationRetire, set to "true" on a node by a user, asks for its replacement.
	AnnotationRetire = "davit/retire"
	// AnnotationStartFirst, set to "true" on a pod by a user, has its successor started before it stops.
	AnnotationStartFirst = "davit/start-first"
	// AnnotationMovedPod, on a pod template, holds the UID of the pod that davit restarted the Deployment to move.
	AnnotationMovedPod = "davit/moved-pod"
	// HookName is the termination lifecycle hook that davit installs.
	HookName = "davit-drain"
)
