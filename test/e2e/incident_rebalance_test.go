package e2e

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

const usersHook = "users-own-hook"

// ownReasons are the ways in which AWS ends the one instance of a group by itself.
var ownReasons = map[string]func(*cloud.Cloud, cloud.Instance) error{
	"rebalance":    func(c *cloud.Cloud, in cloud.Instance) error { return c.Retire(in.ID, cloud.CauseRebalance) },
	"lifetime":     func(c *cloud.Cloud, in cloud.Instance) error { return c.Retire(in.ID, cloud.CauseLifetime) },
	"refresh":      func(c *cloud.Cloud, in cloud.Instance) error { return c.StartRefresh(in.Group) },
	"lowered-size": func(c *cloud.Cloud, in cloud.Instance) error { return c.SetDesired(in.Group, 0) },
}

func TestIncidentAWSKillsNoNodeUndrained(t *testing.T) {
	underEachRole(t, func(x *trial) {
		x.variant("idle-zone", func(x *trial) { emptiesAZoneSafely(x, false) })
		x.variant("idle-zone-of-node-group", func(x *trial) { emptiesAZoneSafely(x, true) })
		for name, end := range ownReasons {
			x.variant(name+"-under-users-hook", func(x *trial) { drainsUnderTheUsersHook(x, end) })
			if x.fullRole() {
				x.variant(name+"-under-own-hook", func(x *trial) { drainsUnderItsOwnHook(x, end) })
			}
		}
		x.start()
	})
}

// emptiesAZoneSafely has a 3/3/3 group whose only idle nodes are the three of one zone.
func emptiesAZoneSafely(x *trial, managed bool) {
	g := x.group(cloud.GroupSpec{PerZone: []int{3, 3, 3}, Managed: managed})
	x.occupy(g.Instances[3:]...)
	x.awaitStart()
	maySuspend, want := x.fullRole() && !managed, 8
	if maySuspend {
		want = 6
	}
	x.eventually(func() error { return expect(len(x.Live(x.groups...)) <= want, "the group has not shrunk to %d", want) })
	x.throughout(15*time.Second, func() error { return count("pods that AWS killed", x.Undrained(x.services...), 0) })
	x.must(errors.Join(x.launches(0), x.settled(want)))
	suspended := slices.Contains(x.current(g.Spec.Name).Suspended, "AZRebalance")
	x.must(expect(suspended == maySuspend, "AZRebalance suspended: %t, want %t", suspended, maySuspend))
}

func drainsUnderTheUsersHook(x *trial, end func(*cloud.Cloud, cloud.Instance) error) {
	hooks := []cloud.Hook{{Name: usersHook, Timeout: cloud.Duration(time.Minute)}}
	in := x.group(cloud.GroupSpec{Zones: oneZone, Size: 1, Hooks: hooks}).Instances[0]
	s := x.place(rig.Service{CPU: "1500m"}, in)
	x.awaitStart()
	x.must(end(x.Cloud, in))
	x.eventually(func() error {
		return count("evicted or killed pods", append(x.Evicted(s.Name), x.Undrained(s.Name)...), 1)
	})
	x.awaitServing(s)
	x.throughout(5*time.Second, func() error {
		return count("answers to the user's hook", rig.Where(x.awsWrites(), func(c cloud.Call) bool { return c.Hook == usersHook }), 0)
	})
	x.must(x.launches(1))
}

func drainsUnderItsOwnHook(x *trial, end func(*cloud.Cloud, cloud.Instance) error) {
	in := x.group(cloud.GroupSpec{Zones: oneZone, Size: 1}).Instances[0]
	s := x.place(rig.Service{CPU: "1500m"}, in)
	x.awaitStart()
	x.eventually(func() error { return count("hooks", x.current(in.Group).Hooks, 1) })
	hook := x.current(in.Group).Hooks[0]
	x.must(expect(!hook.Launch && !hook.Abandon && hook.Timeout.D() <= 5*time.Minute, "the hook %+v would block the group in davit's absence", hook))
	x.must(end(x.Cloud, in))
	x.awaitMoved(s, in)
	x.must(errors.Join(count("evicted pods", x.Evicted(s.Name), 1), x.launches(1)))
}
