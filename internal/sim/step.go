package sim

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/textfile"
)

// Step changes the world, lets time pass, and then checks it, in that order. A list of strings holds references to
// nodes, unless its comment says otherwise.
type Step struct {
	// Say describes the step to whoever watches.
	Say string `json:"say"`

	// Clear ends "shortages" or "faults", before any new ones start.
	Clear []string `json:"clear"`
	Setup
	Scale map[string]int `json:"scale"`
	// RollOut and Remove name workloads.
	RollOut []string `json:"rollOut"`
	Remove  []string `json:"remove"`
	// Bind gives each workload one more pod, straight on a node, whatever its taints.
	Bind          map[string]string `json:"bind"`
	DeleteObjects []textfile.Value  `json:"deleteObjects"`
	Hang          []string          `json:"hang"`
	Recover       []string          `json:"recover"`
	DeleteNodes   []string          `json:"deleteNodes"`
	// Deny replaces what RBAC forbids.
	Deny        *[]string `json:"deny"`
	APIOutage   *bool     `json:"apiOutage"`
	BrokenWatch *bool     `json:"brokenWatch"`

	Role       *cloud.Role       `json:"role"`
	AddGroups  []cloud.GroupSpec `json:"addGroups"`
	EditGroups []GroupEdit       `json:"editGroups"`
	// Kill ends instances at once, and Retire through their group's hooks.
	Kill        []string `json:"kill"`
	Retire      []string `json:"retire"`
	Interrupt   []string `json:"interrupt"`
	Recommend   []string `json:"recommend"`
	Maintenance []string `json:"maintenance"`
	Standby     []string `json:"standby"`
	// Messages are put on the interruption queue as they are.
	Messages []string `json:"messages"`

	Policy textfile.Value `json:"policy"`
	// Pauses replaces what `davit pause` has stored; an empty list resumes.
	Pauses *[]model.Pause `json:"pauses"`
	// Release does what `davit release` does, or if false what its --cancel does.
	Release *bool `json:"release"`
	// Flags is the command line of the next controller to start.
	Flags []string `json:"flags"`
	// ControllerRegion is the region that it is told.
	ControllerRegion string `json:"controllerRegion"`
	// Restart kills the controller and starts another after this long.
	Restart *time.Duration `json:"restart"`
	// ClockSkew sets how far the controller's clock is ahead or, if negative, behind.
	ClockSkew *time.Duration `json:"clockSkew"`

	Wait time.Duration `json:"wait"`
	// Settle lets time pass until the cluster has been at rest for this long, with nothing left undone.
	Settle time.Duration `json:"settle"`
	// Until lets time pass until it holds, which must be Within this long.
	Until  Expect        `json:"until"`
	Within time.Duration `json:"within"`
	Expect Expect        `json:"expect"`
}

// NodeEdit changes nodes as a user would. An empty value removes a label or an annotation.
type NodeEdit struct {
	Node        string            `json:"node"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	// Taints, each key=value:Effect, are added. Untaint lists keys to remove.
	Taints  []string `json:"taints"`
	Untaint []string `json:"untaint"`
	Cordon  *bool    `json:"cordon"`
}

// GroupEdit changes a group as someone other than davit would.
type GroupEdit struct {
	Name      string            `json:"name"`
	Min       *int              `json:"min"`
	Max       *int              `json:"max"`
	Desired   *int              `json:"desired"`
	Suspended *[]string         `json:"suspended"`
	Tags      map[string]string `json:"tags"`
	// Boot is a new version of the launch template.
	Boot *cloud.Boot `json:"boot"`
	// Update starts a node group update, and Refresh an instance refresh.
	Update  bool `json:"update"`
	Refresh bool `json:"refresh"`
	Delete  bool `json:"delete"`
}

// Do takes one more step.
func (w *World) Do(step Step) error { return w.step(step, textfile.Value{}) }

func (w *World) step(s Step, at textfile.Value) error {
	tell(w, func(h *Hooks) func(Step) { return h.Step })(s)
	if err := each(s.Clear, w.clear); err != nil {
		return place(at.At("clear"), err)
	}
	if err := w.setUp(s.Setup, at); err != nil {
		return err
	}
	for _, change := range []func(Step) error{w.changeCluster, w.changeCloud, w.changeController} {
		if err := change(s); err != nil && (!w.scenario.lenient || !errors.Is(err, ErrNoInstance)) {
			return place(at, err)
		}
	}
	if !reflect.DeepEqual(s, Step{Say: s.Say, Wait: s.Wait, Settle: s.Settle, Until: s.Until, Within: s.Within, Expect: s.Expect, Restart: s.Restart}) {
		w.promises.Disturbed()
	}
	if err := w.Run(s.Wait); err != nil {
		return err
	}
	if err := w.comeToRest(s.Settle); err != nil {
		return err
	}
	if s.Until != nil {
		var unmet error
		err := w.runUntil(w.Now().Add(s.Within), func() bool {
			unmet = w.meets(s.Until, at.At("until"))
			return unmet == nil
		})
		if err != nil {
			return err
		}
		if unmet != nil {
			return fmt.Errorf("after %s, at the end of the %s allowed: %w", w.Now().Sub(w.Began), s.Within, unmet)
		}
	}
	if err := w.meets(s.Expect, at.At("expect")); err != nil {
		return fmt.Errorf("after %s: %w", w.Now().Sub(w.Began), err)
	}
	return nil
}

// each stops at the first error.
func each[T any](items []T, do func(T) error) error {
	for _, item := range items {
		if err := do(item); err != nil {
			return err
		}
	}
	return nil
}

// ifSet acts on an optional field.
func ifSet[T any](value *T, do func(T) error) error {
	if value == nil {
		return nil
	}
	return do(*value)
}

func (w *World) setUp(s Setup, at textfile.Value) error {
	if err := each(s.Objects, w.put); err != nil {
		return err
	}
	if s.Priorities != nil {
		w.setPriorities(s.Priorities)
	}
	for i, workload := range s.Workloads {
		if err := w.apply(workload); err != nil {
			return place(at.At("workloads", i), err)
		}
	}
	if s.Crash != nil {
		w.crash = new(*s.Crash)
	}
	return cmp.Or(
		place(at.At("editNodes"), each(s.EditNodes, w.editNode)),
		place(at.At("shortages"), each(s.Shortages, w.Cloud.AddShortage)),
		place(at.At("faults"), each(s.Faults, w.Cloud.AddFault)),
		place(at.At("kubeFaults"), each(s.KubeFaults, w.Cluster.AddFault)),
	)
}
