package model

import (
	"fmt"
	"time"
)

// Code names one kind of decision or refusal, in UpperCamelCase. Each package declares the codes that it gives.
// Scenarios and metrics use them, so a released code keeps its name.
type Code string

// Reason is why davit did or refused something.
type Reason struct {
	Code Code `json:"code"`
	// Text states the cause with its numbers. It holds nothing that changes with the clock, so that it is said once.
	Text string `json:"text"`
	// Remedy is what the user can do about it; empty if nothing needs doing.
	Remedy string `json:"remedy,omitempty"`
}

// Because makes a reason of this code.
func (c Code) Because(format string, args ...any) Reason {
	return Reason{Code: c, Text: fmt.Sprintf(format, args...)}
}

// Fix adds the remedy.
func (r Reason) Fix(format string, args ...any) Reason {
	r.Remedy = fmt.Sprintf(format, args...)
	return r
}

func (r Reason) String() string {
	if r.Remedy == "" {
		return r.Text
	}
	return r.Text + "; " + r.Remedy
}

// Severity ranks findings and events.
type Severity string

// The severities.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Fault   Severity = "fault"
)

// Finding is a standing condition. It is part of every snapshot while it lasts, and reported once for each code and subject.
type Finding struct {
	Severity Severity `json:"severity"`
	// Subject is the group, action or resource concerned; empty for the whole cluster.
	Subject string `json:"subject,omitempty"`
	Reason
}

// Object names a Kubernetes object.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	UID       string `json:"uid,omitempty"`
}

// EventKind is what happened.
type EventKind string

// The kinds of event.
const (
	// Launched sets Group, Nodes, Pods, Price (the total added), and From and To (the group's size).
	Launched EventKind = "Launched"
	// LaunchFailed sets Group and Pods, and Zone if it is known.
	LaunchFailed EventKind = "LaunchFailed"
	// LaunchTimedOut sets Group and Zone.
	LaunchTimedOut EventKind = "LaunchTimedOut"
	// DrainStarted, DrainFailed and DrainUndone set Group, Node and Cause.
	DrainStarted EventKind = "DrainStarted"
	DrainFailed  EventKind = "DrainFailed"
	DrainUndone  EventKind = "DrainUndone"
	// Evicted and EvictionFailed set Node and one of Pods.
	Evicted        EventKind = "Evicted"
	EvictionFailed EventKind = "EvictionFailed"
	// Removed sets Group, Node, Cause and Price (the amount saved).
	Removed EventKind = "Removed"
	// RetirementStarted and RetirementDropped set Group, Node and Cause.
	RetirementStarted EventKind = "RetirementStarted"
	RetirementDropped EventKind = "RetirementDropped"
	// TaintCleared is a taint left by another process; it sets Node.
	TaintCleared EventKind = "TaintCleared"
	// GroupChanged is a suspension, hook, protection or withdrawal of demand; it sets Group.
	GroupChanged EventKind = "GroupChanged"
	// Disputed is a disagreement with the scheduler; it sets Pods.
	Disputed EventKind = "Disputed"
)

// Event is something that davit did or saw, once.
type Event struct {
	At     time.Time
	Kind   EventKind
	Reason Reason
	Group  GroupName
	Zone   Zone
	Node   *Node
	Nodes  []PlannedNode
	Pods   []*Pod
	Cause  Cause
	Price  Price
	// From, To and Max are a group's sizes. Missing counts the nodes that a failed launch did not deliver.
	From, To, Max, Missing int
}

// Count is a number with its noun, which must take a plain s in the plural.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
