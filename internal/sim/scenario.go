// Package sim runs the real controller against the models of AWS and of a cluster, on virtual time, from a scenario.
// The same scenario always gives the same history.
package sim

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/policy"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/cluster"
	"github.com/davit-autoscaler/davit/internal/sim/promise"
	"github.com/davit-autoscaler/davit/internal/sim/replica"
	"github.com/davit-autoscaler/davit/internal/textfile"
)

// Version is the version of the scenario format.
const Version = 1

const (
	maxBytes = 4 * textfile.MiB
	// maxLength is the most virtual time that a scenario may take.
	maxLength = 31 * 24 * time.Hour
)

// Scenario is a starting state, and steps that change it and say what must follow.
type Scenario struct {
	Version int    `json:"version"`
	About   string `json:"about"`
	// Start is when virtual time begins; by default noon UTC on Monday, 4 January 2027.
	Start time.Time `json:"start"`
	// Flags is the controller's command line. Unless it selects groups, they are discovered by the two usual tags.
	Flags  []string       `json:"flags"`
	Policy textfile.Value `json:"policy"`
	// ControllerRegion is the region that the controller is told; by default the account's.
	ControllerRegion string `json:"controllerRegion"`

	// Snapshot is the path of a file from `davit snapshot`, whose groups, nodes, pods and flags are the starting state.
	Snapshot string `json:"snapshot"`
	cloud.Config
	Kubernetes Kubernetes `json:"kubernetes"`
	// Setup is done before the controller starts.
	Setup

	// Waive lists the promises that the scenario knowingly lies outside. The others are checked at every instant.
	Waive []promise.Promise `json:"waive"`
	// Always must hold at every instant.
	Always Expect `json:"always"`
	Steps  []Step `json:"steps"`

	// source finds the line for an error. It is absent in a scenario that was built in Go.
	source textfile.Value
	// replica is Snapshot's content.
	replica *replica.Replica
	// givenPolicy replaces Policy, and lenient lets an action find no instance. With sets both.
	givenPolicy *model.Policy
	lenient     bool
}

// Kubernetes describes the cluster.
type Kubernetes struct {
	cluster.Config
	// Deny lists what RBAC forbids, such as "update pods/status" or "watch poddisruptionbudgets".
	Deny []string `json:"deny"`
}

// Setup is the changes that can also be part of the starting state.
type Setup struct {
	// Objects are Kubernetes objects to create or replace. A Node is one that has no instance.
	Objects []textfile.Value `json:"objects"`
	// Priorities is the content of the priority expander's ConfigMap.
	Priorities map[int][]string `json:"priorities"`
	// Workloads are created or updated. A changed template is rolled out.
	Workloads  []Workload       `json:"workloads"`
	EditNodes  []NodeEdit       `json:"editNodes"`
	Shortages  []cloud.Shortage `json:"shortages"`
	Faults     []cloud.Fault    `json:"faults"`
	KubeFaults []cluster.Fault  `json:"kubeFaults"`
	Crash      *Crash           `json:"crash"`
}

// Load reads a scenario file, or standard input for "-".
func Load(path string, stdin io.Reader) (*Scenario, error) {
	f, err := textfile.Read(path, stdin, maxBytes)
	if err != nil {
		return nil, err
	}
	return parse(f, filepath.Dir(path))
}

// Read reads a scenario. The name appears in errors.
func Read(name string, r io.Reader) (*Scenario, error) {
	f, err := textfile.From(name, r, maxBytes)
	if err != nil {
		return nil, err
	}
	return parse(f, ".")
}

func parse(f *textfile.File, folder string) (*Scenario, error) {
	doc, err := f.Document()
	if err != nil {
		return nil, err
	}
	if err := doc.CheckVersion(Version); err != nil {
		return nil, err
	}
	s := &Scenario{source: doc}
	if err := doc.Decode(s); err != nil {
		return nil, err
	}
	if err := s.loadSnapshot(folder); err != nil {
		return nil, err
	}
	return s, s.check()
}

// check finds the faults that need no run.
func (s *Scenario) check() error {
	if _, err := s.options(s.Flags); err != nil {
		return place(s.source.At("flags"), err)
	}
	if err := s.Always.check(s.source.At("always")); err != nil {
		return err
	}
	var length time.Duration
	for i, step := range s.Steps {
		at := s.source.At("steps", i)
		if length += min(step.Wait, maxLength+1) + min(step.Settle, maxLength+1).Abs() + min(step.Within, maxLength+1); length > maxLength || step.Wait < 0 || step.Within < 0 {
			return at.Errorf("waits cannot be negative, or add up to more than %.0f days", maxLength.Hours()/24)
		}
		if (step.Until == nil) != (step.Within == 0) {
			return at.Errorf("`until` and `within` go together")
		}
		if !step.Policy.Absent() {
			if _, err := policy.Decode(step.Policy); err != nil {
				return err
			}
		}
		if err := errors.Join(step.Until.check(at.At("until")), step.Expect.check(at.At("expect"))); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scenario) options(arguments []string) (*flags.Options, error) {
	if s.replica != nil {
		return s.replicaOptions(arguments)
	}
	selects := slices.ContainsFunc(arguments, func(a string) bool {
		return strings.HasPrefix(a, "--nodes") || strings.HasPrefix(a, "--node-group-auto-discovery")
	})
	if !selects {
		const tag = "k8s.io/cluster-autoscaler/"
		arguments = append(slices.Clip(arguments), "--node-group-auto-discovery=asg:tag="+tag+"enabled,"+tag+cmp.Or(s.Cluster, "prod"))
	}
	return flags.Parse(arguments)
}

// place adds a file and line to an error that has none, if the scenario came from a file.
func place(at textfile.Value, err error) error {
	if _, placed := errors.AsType[*textfile.Error](err); err == nil || placed || at.Line() == 0 {
		return err
	}
	return at.Errorf("%v", err)
}
