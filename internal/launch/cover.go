package launch

import (
	"context"
	"math"
	"time"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
	"github.com/davit-autoscaler/davit/internal/task"
)

// CodeDesiredNotRaised is given when LaunchInstances has left desired capacity below what it launched.
const CodeDesiredNotRaised model.Code = "DesiredNotRaised"

// checkDesired looks at the first read that lists a LaunchInstances call's instances. AWS does not document that the
// call raises desired capacity. If it has not, the group is about to scale in and pick its own victims.
func (l *Launcher) checkDesired(g *model.GroupFacts) (short bool) {
	launched, listed, before := 0, false, math.MaxInt
	for _, slot := range l.State.Slots {
		if slot.Group != g.Name || slot.Token == "" || slot.Counted {
			continue
		}
		instance, member := l.Member(g.Name, slot.Instance)
		if listed = listed || member; slot.Instance != "" && (!member || instance.Live()) {
			launched, before = launched+slot.Weight, min(before, slot.DesiredBefore)
		}
	}
	if !listed {
		return false
	}
	// A group can hold more than it wants for other reasons: weights, a rebalance, protected instances.
	if launched == 0 || l.listedCapacity(g) <= g.Desired || (g.Desired > before && !l.State.LaunchKeepsDesired) {
		l.markCounted(g.Name)
		return false
	}
	l.State.LaunchKeepsDesired = l.State.LaunchKeepsDesired || g.Desired == before
	l.run(&order{Launch: model.Launch{Group: g.Name}}, func(f *task.Flow) {
		for attempt := 0; !l.coverLive(f, g.Name, g.Desired+launched) && attempt < maxRaiseAttempts; attempt++ {
			f.Sleep(ledger.RetryDelay(attempt))
		}
		l.markCounted(g.Name)
	})
	return true
}

// listedCapacity is the live capacity that the read itself shows, to be compared with the same read's desired capacity.
func (l *Launcher) listedCapacity(g *model.GroupFacts) (live int) {
	for _, instance := range g.Instances {
		if instance.Live() && l.State.Endings[instance.ID] == nil {
			live += instance.Weight
		}
	}
	return live
}

func (l *Launcher) markCounted(group model.GroupName) {
	for _, slot := range l.State.Slots {
		if slot.Group == group && slot.Instance != "" {
			slot.Counted = true
		}
	}
}

// coverLive sets desired capacity to what is live, but no higher than the call should have left it, and reports whether
// that is settled.
func (l *Launcher) coverLive(f *task.Flow, group model.GroupName, most int) bool {
	g, err := l.Fresh(f, group, time.Second)
	if err != nil {
		return !l.Ours(group)
	}
	target := min(l.CapacityOf(g).Live, most, g.Max)
	if target <= g.Desired {
		return true
	}
	l.Wrote(group, target)
	// The busy nodes cannot wait for the state to be stored, and the call only repeats what the stored slots say.
	l.Touch()
	err = l.Write(f, group, func(ctx context.Context, proof owner.Proof) error { return l.Cloud.SetDesired(ctx, proof, target) })
	if err == nil {
		l.Report(model.Event{Kind: model.GroupChanged, Group: group, Reason: CodeDesiredNotRaised.Because(
			"raised the desired capacity of %s from %d to %d, since LaunchInstances had not; davit launches by desired capacity from now on", group, g.Desired, target)})
	}
	outcome := aws.OutcomeOf(err)
	return outcome != aws.Throttled && outcome != aws.Unclear
}
