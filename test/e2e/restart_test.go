package e2e

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

func TestKilledControllerFinishesWhatItBegan(t *testing.T) {
	underEachRole(t, func(x *trial) {
		x.inTurn("mid-launch", killedMidLaunch)
		x.inTurn("after-taint", func(x *trial) {
			killedMidDrain(x, func(_ rig.Service, in cloud.Instance) { x.awaitDraining(in) })
		})
		x.inTurn("mid-eviction", func(x *trial) {
			killedMidDrain(x, func(s rig.Service, _ cloud.Instance) { x.awaitEviction(s) })
		})
		x.inTurn("mid-termination", func(x *trial) {
			killedMidDrain(x, func(rig.Service, cloud.Instance) { x.killOn("TerminateInstanceInAutoScalingGroup")() })
		})
	})
}

// killOn kills the controller once AWS has carried out one of these calls, before it replies. It returns a wait for that.
func (x *trial) killOn(actions ...string) (await func()) {
	victim, groups := x.davit, x.groups
	kill := sync.OnceFunc(victim.Kill)
	x.OnCall(func(c cloud.Call) {
		if c.Applied && slices.Contains(actions, c.Action) && slices.Contains(groups, c.Group) {
			kill()
		}
	})
	return func() {
		x.eventually(func() error {
			_, exited := victim.ExitCode()
			return expect(exited, "the controller has not called %v", actions)
		})
	}
}

func (x *trial) awaitEviction(s rig.Service) {
	x.Helper()
	x.eventually(func() error { return expect(len(x.Evicted(s.Name)) > 0, "no pod was evicted") })
}

func killedMidLaunch(x *trial) {
	x.group(cloud.GroupSpec{})
	x.start(alone)
	awaitKill := x.killOn("LaunchInstances", "SetDesiredCapacity")
	// The new controller must meet the launch while it is still open.
	finishBoots := x.HoldBoots()
	defer finishBoots()
	s := x.deploy(rig.Service{CPU: "1500m"})
	awaitKill()
	x.start(alone)
	x.throughout(5*time.Second, func() error { return x.launches(1) })
	finishBoots()
	x.awaitServing(s)
	x.must(errors.Join(x.launches(1), x.settled(1)))
}

func killedMidDrain(x *trial, awaitMoment func(rig.Service, cloud.Instance)) {
	s, in := x.lightNode(rig.Service{GraceSeconds: 3}, 2)
	x.start(alone)
	awaitMoment(s, in)
	x.davit.Kill()
	x.start(alone)
	x.drainEndsCleanly(s, in)
}

// drainEndsCleanly checks that the light node goes with one decrement, and that each of its pods moves once.
func (x *trial) drainEndsCleanly(s rig.Service, in cloud.Instance) {
	x.Helper()
	x.awaitMoved(s, in)
	x.throughout(3*time.Second, func() error {
		return errors.Join(x.settled(1), x.endings(1), x.launches(0), count("evicted pods", x.Evicted(s.Name), s.Replicas))
	})
}

func TestStandbyTakesOverMidDrain(t *testing.T) {
	x := newTrial(t, cloud.RoleCA)
	s, in := x.lightNode(rig.Service{GraceSeconds: 5}, 2)
	x.start()
	standby := x.spawn(x.controller())
	x.awaitEviction(s)
	x.must(expect(standby.Active() != nil, "the standby was active beside the leader"))
	x.davit.Kill()
	x.davit = standby
	x.drainEndsCleanly(s, in)
}
