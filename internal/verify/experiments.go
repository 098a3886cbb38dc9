package verify

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
)

// experiment starts from an empty group. What it returns counts only if the lab has no error.
type experiment struct {
	name, claim string
	vital       bool
	try         func(*lab) (held bool, seen string)
}

var experiments = []experiment{
	{"launch-accepted", "LaunchInstances works on this kind of group, with this role", false, launchAccepted},
	{"launch-shows-soon", "a launch shows in DescribeAutoScalingGroups, in the zone asked for, within 30 seconds", true, launchShowsSoon},
	{"launch-raises-desired", "LaunchInstances raises desired capacity by what it launched", true, launchRaisesDesired},
	{"token-replays", "a repeated token launches nothing more", true, tokenReplays},
	{"launch-refused-past-max", "LaunchInstances refuses a request past the group's maximum", false, launchRefusedPastMax},
	{"emptiest-zone-first", "a raise of desired capacity fills the emptiest zone, also with AZRebalance suspended", true, emptiestZoneFirst},
	{"gap-of-one-stays", "AZRebalance leaves zones that differ by one alone", true, gapOfOneStays},
	{"suspension-holds", "no instance is moved while AZRebalance is suspended", true, suspensionHolds},
	{"protection-stops-rebalance", "AZRebalance launches nothing while every instance is protected", false, protectionStopsRebalance},
	{"protection-holds", "lowering desired capacity ends no protected instance", true, protectionHolds},
	{"hook-holds", "heartbeats keep a termination hook holding, and a held instance is replaced at once", true, hookHolds},
	{"decrement-once", "a repeated termination lowers desired capacity only once", false, decrementOnce},
	{"decrement-by-weight", "a termination lowers desired capacity by the instance's weight", false, decrementByWeight},
}

func launchRefused(err error) bool {
	failed, ok := errors.AsType[*aws.Error](err)
	return ok && failed.Action == model.ActionLaunch && (failed.Outcome == aws.Unsupported || failed.Outcome == aws.Denied)
}

func launchAccepted(l *lab) (bool, string) {
	l.launch(newToken())
	if launchRefused(l.err) {
		refusal := l.err
		l.err = nil
		return false, refusal.Error()
	}
	return true, "one instance was launched"
}

func launchShowsSoon(l *lab) (bool, string) {
	id, sent := l.launch(newToken()), l.Clock.Now()
	if !l.within(watchTime, func() bool { return l.member(id).ID != "" }) {
		return false, fmt.Sprintf("not listed after %s", watchTime)
	}
	took, zone := l.Clock.Since(sent).Round(time.Second), l.member(id).Zone
	return took <= staleTime && zone == l.lastZone(), fmt.Sprintf("listed in %s after %s", zone, took)
}

func launchRaisesDesired(l *lab) (bool, string) {
	l.launch(newToken())
	raised := l.within(watchTime, func() bool { return l.group.Desired == l.weight })
	return raised, fmt.Sprintf("desired capacity went from 0 to %d", l.group.Desired)
}

func tokenReplays(l *lab) (bool, string) {
	token := newToken()
	first, second := l.launch(token), l.launch(token)
	l.settle()
	return first == second && l.group.Desired <= l.weight, fmt.Sprintf("the replies named %s and %s", first, second)
}

func launchRefusedPastMax(l *lab) (bool, string) {
	asked := l.group.Max/l.weight + 1
	launched, err := l.tryLaunch(l.lastZone(), asked, newToken())
	if aws.OutcomeOf(err) == aws.Rejected {
		return true, err.Error()
	}
	l.err = err
	return len(launched.Instances) == 0, fmt.Sprintf("%d of %d instances were launched", len(launched.Instances), asked)
}

func emptiestZoneFirst(l *lab) (bool, string) {
	l.suspend()
	for n := 1; n <= len(l.group.Zones); n++ {
		l.grow(n)
	}
	return l.zones().Balanced(), "the zones hold " + spread(l.zones())
}

func spread(zones model.ZoneCounts) string {
	text := ""
	for _, zone := range zones.Sorted() {
		text += fmt.Sprintf("/%d", zones[zone])
	}
	return text[1:]
}

// staysPut watches for any change among the live instances.
func (l *lab) staysPut() (bool, string) {
	before, zones := l.live(), spread(l.zones())
	same := func(a, b model.Instance) bool { return a.ID == b.ID }
	if l.within(watchTime, func() bool { return !slices.EqualFunc(before, l.live(), same) }) {
		return false, fmt.Sprintf("%s became %s", zones, spread(l.zones()))
	}
	return true, fmt.Sprintf("%s stayed for %s", zones, watchTime)
}

func gapOfOneStays(l *lab) (bool, string) {
	l.grow(len(l.group.Zones) + 1)
	return l.staysPut()
}

// skew suspends AZRebalance, and leaves one zone with two instances and one with none.
func (l *lab) skew() {
	l.suspend()
	for _, i := range l.grow(len(l.group.Zones) + 1) {
		if l.zones()[i.Zone] == 1 {
			l.terminate(i.ID)
			break
		}
	}
	// A decrement that ignored the weight would bring a replacement.
	l.setDesired(len(l.group.Zones))
	l.settle()
	if l.err == nil && l.zones().Balanced() {
		l.err = errors.New("the zones could not be made uneven")
	}
}

func suspensionHolds(l *lab) (bool, string) {
	l.skew()
	return l.staysPut()
}

func protectionStopsRebalance(l *lab) (bool, string) {
	l.skew()
	l.protect(l.live(), true)
	l.resume()
	return l.staysPut()
}

func protectionHolds(l *lab) (bool, string) {
	l.protect(l.grow(2), true)
	l.setDesired(1)
	return l.staysPut()
}

func hookHolds(l *lab) (bool, string) {
	l.hook()
	id := l.grow(1)[0].ID
	l.must(func() error { return l.Cloud.Terminate(l.ctx, l.proof(), id, false) })
	for range 2 * aws.HookSeconds * time.Second / staleTime {
		if l.settle(); !l.member(id).Terminating() {
			return false, "the instance was let go early"
		}
		if l.member(id).Lifecycle == "Terminating:Wait" {
			l.must(func() error { return l.Cloud.Heartbeat(l.ctx, l.proof(), id) })
		}
	}
	state, replacements := l.member(id).Lifecycle, len(l.live())
	l.must(func() error { return l.Cloud.CompleteHook(l.ctx, l.proof(), id) })
	return state == "Terminating:Wait" && replacements == 1, fmt.Sprintf("%s after twice the timeout, with %d in its place", state, replacements)
}

func decrementOnce(l *lab) (bool, string) {
	l.hook()
	id := l.grow(2)[0].ID
	l.terminate(id)
	l.settle()
	once := l.group.Desired
	if err := l.try(func() error { return l.Cloud.Terminate(l.ctx, l.proof(), id, true) }); aws.OutcomeOf(err) == aws.Unclear {
		l.err = err
	}
	l.settle()
	return l.group.Desired == once, fmt.Sprintf("desired capacity went from %d to %d to %d", 2*l.weight, once, l.group.Desired)
}

func decrementByWeight(l *lab) (bool, string) {
	if l.weight == 1 {
		l.err = errors.New("it takes a group whose types all weigh 2 or more")
	}
	l.terminate(l.grow(1)[0].ID)
	l.settle()
	return l.group.Desired == 0, fmt.Sprintf("desired capacity went from %d to %d", l.weight, l.group.Desired)
}
