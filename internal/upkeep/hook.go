package upkeep

import (
	"slices"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
)

// tendHook gives a group that has instances and no termination hook davit's own, and takes it away when no longer allowed.
func (k *Keeper) tendHook(g *model.GroupFacts) {
	own, allowed := k.State.Group(g.Name), k.Allows(g).Hook
	present := slices.Contains(g.TerminationHooks, model.HookName)
	switch {
	case allowed && present:
		own.Hooked = true
	case allowed && g.HooksKnown && len(g.TerminationHooks) == 0 && len(g.Instances) > 0 &&
		!k.State.Denied(model.ActionCompleteHook, g.Name):
		k.change(g.Name, model.ActionPutHook, func(f *task.Flow) { k.installHook(f, g.Name) })
	case !allowed && (own.Hooked || present) && !k.draining(g.Name):
		k.change(g.Name, model.ActionDeleteHook, func(f *task.Flow) {
			if outcome := aws.OutcomeOf(k.Write(f, g.Name, k.Cloud.RemoveHook)); outcome == aws.Done || outcome == aws.Gone {
				own.Hooked = false
				k.changed(g.Name, CodeHookRemoved.Because("removed the termination hook %s from %s", model.HookName, g.Name))
			}
		})
	}
}

func (k *Keeper) installHook(f *task.Flow, group model.GroupName) {
	own := k.State.Group(group)
	before := own.Hooked
	own.Hooked = true
	if k.Commit(f) != nil {
		own.Hooked = before
		return
	}
	switch aws.OutcomeOf(k.Write(f, group, k.Cloud.InstallHook)) {
	case aws.Done:
		if !before {
			k.changed(group, CodeHookInstalled.Because("added the termination hook %s to %s, so that davit can drain what AWS ends", model.HookName, group))
		}
	case aws.Unclear:
	default:
		own.Hooked = before
	}
}
