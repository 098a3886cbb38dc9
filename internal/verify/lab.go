package verify

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
)

const (
	pollGap = 5 * time.Second
	// staleTime is how long davit distrusts a read after a write of its own.
	staleTime = 30 * time.Second
	// watchTime is how long AWS is given to do something that it is assumed not to do.
	watchTime = 5 * time.Minute
	bootTime  = 10 * time.Minute
	// emptyTime allows for the hook of a managed node group.
	emptyTime     = 35 * time.Minute
	throttleTries = 6
)

// lab is the scratch group. Its first error sticks, and turns the rest of an experiment's steps into no-ops.
type lab struct {
	Options
	ctx     context.Context
	scratch owner.Scratch
	// group is the last read, and weight that of each of its instances.
	group  *model.GroupFacts
	weight int
	err    error
	// hooked and suspended are set from just before the write, so that one with no reply is undone too.
	hooked, suspended bool
	// launched is when LaunchInstances was last called. A read soon after may show an empty group that is not.
	launched time.Time
}

// try makes a call, again if it is throttled, and leaves the error to the caller.
func (l *lab) try(call func() error) error {
	err := l.err
	for i := 0; l.err == nil && i < throttleTries; i++ {
		if err = call(); aws.OutcomeOf(err) != aws.Throttled {
			break
		}
		l.sleep(pollGap << i)
	}
	return err
}

func (l *lab) must(call func() error) {
	if err := l.try(call); l.err == nil {
		l.err = err
	}
}

func (l *lab) sleep(d time.Duration) {
	if l.err == nil {
		l.err = l.Sleep(l.ctx, d)
	}
}

func (l *lab) proof() owner.Proof { return l.scratch.Proof(l.group) }

func (l *lab) read() {
	l.must(func() error {
		groups, err := l.Cloud.Refresh(l.ctx, []model.GroupName{l.Group}, time.Time{})
		if err != nil {
			return err
		}
		if len(groups) == 0 {
			return fmt.Errorf("there is no Auto Scaling group %q in %s; check the name, AWS_REGION and the credentials", l.Group, l.Cloud.Region())
		}
		l.group = groups[0]
		return nil
	})
}

// within reads the group until the condition is met, and reports whether it was.
func (l *lab) within(limit time.Duration, met func() bool) bool {
	for deadline := l.Clock.Now().Add(limit); ; l.sleep(pollGap) {
		if l.read(); l.err != nil {
			return false
		}
		if met() {
			return true
		}
		if !l.Clock.Now().Before(deadline) {
			return false
		}
	}
}

// settle reads the group once the last write must show.
func (l *lab) settle() {
	l.sleep(staleTime)
	l.read()
}

func (l *lab) members(match func(model.Instance) bool) []model.Instance {
	return slices.DeleteFunc(slices.Clone(l.group.Instances), func(i model.Instance) bool { return !match(i) })
}

func (l *lab) live() []model.Instance { return l.members(model.Instance.Live) }

func inService(i model.Instance) bool { return i.Lifecycle == "InService" }

func (l *lab) zones() model.ZoneCounts {
	counts := model.ZoneCounts{}
	for _, zone := range l.group.Zones {
		counts[zone] = 0
	}
	for _, i := range l.live() {
		counts[i.Zone]++
	}
	return counts
}

func (l *lab) setDesired(instances int) {
	l.must(func() error { return l.Cloud.SetDesired(l.ctx, l.proof(), instances*l.weight) })
}

// grow raises desired capacity, and returns that many instances once they are in service.
func (l *lab) grow(instances int) []model.Instance {
	l.setDesired(instances)
	if l.within(bootTime, func() bool { return len(l.members(inService)) == instances }) {
		return l.members(inService)
	}
	if l.err == nil {
		l.err = fmt.Errorf("%d instances were not in service within %s", instances, bootTime)
	}
	return make([]model.Instance, instances)
}

func newToken() string { return "davit-verify-" + rand.Text() }

func (l *lab) tryLaunch(zone model.Zone, instances int, token string) (launched aws.Launched, err error) {
	err = l.try(func() error {
		l.launched = l.Clock.Now()
		launched, err = l.Cloud.Launch(l.ctx, l.proof(), zone, instances*l.weight, token)
		return err
	})
	return launched, err
}

// launch starts one instance in the group's last zone, which no rule of AWS's favours.
func (l *lab) launch(token string) model.InstanceID {
	launched, err := l.tryLaunch(l.lastZone(), 1, token)
	switch {
	case err != nil:
		l.err = err
	case len(launched.Instances) > 0:
		return launched.Instances[0].ID
	case len(launched.Failures) > 0:
		l.err = errors.New(launched.Failures[0].Message)
	default:
		l.err = errors.New("LaunchInstances gave no instance and no error")
	}
	return ""
}

func (l *lab) lastZone() model.Zone { return l.group.Zones[len(l.group.Zones)-1] }

func (l *lab) member(id model.InstanceID) model.Instance {
	if found := l.members(func(i model.Instance) bool { return i.ID == id }); len(found) > 0 {
		return found[0]
	}
	return model.Instance{}
}

func (l *lab) terminate(id model.InstanceID) {
	l.must(func() error { return l.Cloud.Terminate(l.ctx, l.proof(), id, true) })
}

func (l *lab) protect(instances []model.Instance, on bool) {
	var ids []model.InstanceID
	for _, i := range instances {
		ids = append(ids, i.ID)
	}
	l.must(func() error { return l.Cloud.Protect(l.ctx, l.proof(), ids, on) })
}

// change makes a lasting change, and notes that it may stand.
func (l *lab) change(stands *bool, write func(context.Context, owner.Proof) error) {
	l.must(func() error {
		err := write(l.ctx, l.proof())
		*stands = *stands || err == nil || aws.OutcomeOf(err) == aws.Unclear
		return err
	})
}

func (l *lab) undo(stands *bool, write func(context.Context, owner.Proof) error) {
	l.must(func() error {
		if !*stands {
			return nil
		}
		if err := write(l.ctx, l.proof()); err != nil && aws.OutcomeOf(err) != aws.Gone {
			return err
		}
		*stands = false
		return nil
	})
}

func (l *lab) hook()    { l.change(&l.hooked, l.Cloud.InstallHook) }
func (l *lab) suspend() { l.change(&l.suspended, l.Cloud.SuspendRebalance) }
func (l *lab) resume()  { l.undo(&l.suspended, l.Cloud.ResumeRebalance) }

// empty puts the group back as it was found. It goes on through failures, since whatever it leaves is billed.
func (l *lab) empty() error {
	for deadline := l.Clock.Now().Add(emptyTime); l.Clock.Now().Before(deadline); {
		l.err = nil
		l.setDesired(0)
		l.undo(&l.hooked, l.Cloud.RemoveHook)
		l.protect(l.members(func(i model.Instance) bool { return i.Protected && inService(i) }), false)
		failed := l.err
		l.err = nil
		l.settle()
		if failed == nil && l.err == nil && l.group.Desired == 0 && len(l.group.Instances) == 0 && l.Clock.Since(l.launched) > 4*staleTime {
			if l.resume(); l.err == nil {
				return nil
			}
		}
		if l.err = errors.Join(failed, l.err); aws.OutcomeOf(l.err) == aws.Denied {
			break
		}
	}
	if l.err == nil {
		return fmt.Errorf("it still has instances after %s", emptyTime)
	}
	return l.err
}
