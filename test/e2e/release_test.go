package e2e

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

func TestReleaseEvensTheZonesBeforeResumingRebalance(t *testing.T) {
	x := newTrial(t, cloud.RoleFull)
	g := x.group(cloud.GroupSpec{PerZone: []int{6, 6, 6}, Max: 18})
	s := x.place(rig.Service{CPU: "1500m"}, append(slices.Clone(g.Instances[:7]), g.Instances[12])...)
	x.start()
	x.eventually(func() error {
		now := x.current(g.Spec.Name)
		return expect(slices.Equal(now.LiveByZone(), []int{6, 1, 1}) && len(now.Hooks) == 1, "zones %v, hooks %v", now.LiveByZone(), now.Hooks)
	})
	output, code, err := x.Command(x.Context(), x.command("release", "--timeout=150s"))
	x.must(errors.Join(err, expect(code == 0 && strings.Contains(output, "You can remove davit now"), "release ended with code %d:\n%s", code, output)))
	t.Log(output)
	x.davit.Stop()
	x.throughout(8*time.Second, func() error {
		now := x.current(g.Spec.Name)
		zones := now.LiveByZone()
		return errors.Join(
			expect(slices.Max(zones)-slices.Min(zones) <= 1, "the zones hold %v", zones), count("hooks", now.Hooks, 0),
			count("suspended processes", now.Suspended, 0), count("pods that AWS killed", x.Undrained(s.Name), 0))
	})
}
