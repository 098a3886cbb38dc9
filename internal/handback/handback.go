// Package handback follows the controller as `davit release` has it undo its lasting changes to groups. The controller
// does the work, because evening a group's zones takes launches and drains.
package handback

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Change is a lasting change that still stands. Its remedy undoes it without the controller.
type Change struct {
	Group model.GroupName
	// Denied is set if the controller's role may not undo it.
	Denied bool
	model.Reason
}

// The kinds of change.
const (
	CodeHook       model.Code = "HookStands"
	CodeProtection model.Code = "ProtectionStands"
	CodeSuspension model.Code = "SuspensionStands"
)

// Standing lists the changes that the controller has yet to undo, by group.
func Standing(state *model.State) []Change {
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(state.Groups)) {
		g := state.Groups[name]
		add := func(undo model.Action, reason model.Reason, condition, command, arguments string) {
			changes = append(changes, Change{Group: name, Denied: state.Denied(undo, name), Reason: reason.Fix(
				"%saws autoscaling %s --region %s --auto-scaling-group-name %s %s",
				condition, command, model.ShellWord(state.Region), model.ShellWord(string(name)), arguments)})
		}
		if g.Hooked {
			add(model.ActionDeleteHook, CodeHook.Because("the termination hook %s on %s", model.HookName, name),
				"", "delete-lifecycle-hook", "--lifecycle-hook-name "+model.HookName)
		}
		if len(g.Protected) > 0 {
			var ids []string
			for _, id := range g.Protected {
				ids = append(ids, model.ShellWord(string(id)))
			}
			add(model.ActionProtect, CodeProtection.Because("scale-in protection in %s", name),
				"once it has no more instances than its desired capacity: ",
				"set-instance-protection", "--no-protected-from-scale-in --instance-ids "+strings.Join(ids, " "))
		}
		if !g.SuspendedAt.IsZero() {
			add(model.ActionResume, CodeSuspension.Because("the suspension of AZRebalance on %s", name),
				"only once its zones are within one instance of each other, or AWS ends nodes undrained: ",
				"resume-processes", "--scaling-processes AZRebalance")
		}
	}
	return changes
}

// Follower watches a release through the controller's stored state.
type Follower struct {
	Load func(context.Context) (*model.State, error)
	// Wait passes the time between two looks, and reports whether to look again.
	Wait func(context.Context) bool
	// Say is told of each change once when it is seen, and once when it is undone.
	Say func(line string)
}

// Result is how far a release has come.
type Result struct {
	// Heard is set if the controller has seen the release, and so makes no new change.
	Heard bool
	Left  []Change
}

// Done reports whether davit can be removed and leave nothing behind.
func (r Result) Done() bool { return r.Heard && len(r.Left) == 0 }

// Follow returns when everything is undone, when only denied changes are left, or when Wait gives up.
func (f Follower) Follow(ctx context.Context) (Result, error) {
	var result Result
	for {
		state, err := f.Load(ctx)
		if err != nil {
			return result, fmt.Errorf("cannot read the controller's state: %w", err)
		}
		before := result.Left
		result = Result{Heard: state.Released, Left: Standing(state)}
		f.sayMissing("To undo: ", result.Left, before)
		f.sayMissing("Undone: ", before, result.Left)
		hope := slices.ContainsFunc(result.Left, func(c Change) bool { return !c.Denied })
		if result.Heard && !hope || !f.Wait(ctx) {
			return result, nil
		}
	}
}

func (f Follower) sayMissing(prefix string, changes, from []Change) {
	for _, c := range changes {
		if !slices.ContainsFunc(from, func(other Change) bool { return other.Text == c.Text }) {
			f.Say(prefix + c.Text + ".")
		}
	}
}
