package ledger_test

import (
	"testing"
	"time"

	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
)

var wrote = time.Unix(1_800_000_000, 0)

func threeZones(readAt time.Time, desired int) *model.GroupFacts {
	g := &model.GroupFacts{Name: "g", ReadAt: readAt, Desired: desired, Zones: []model.Zone{"a", "b", "c"}}
	for _, zone := range g.Zones {
		g.Instances = append(g.Instances, model.Instance{ID: model.InstanceID("i-" + zone), Zone: zone, Weight: 1, Lifecycle: "InService"})
	}
	return g
}

func TestARaiseNeverStartsFromAStaleRead(t *testing.T) {
	for name, c := range map[string]struct {
		readAfter           time.Duration
		read, written, base int
	}{
		"a read that may predate davit's raise":    {time.Second, 3, 7, 7},
		"a later read, after someone else lowered": {ledger.StaleWindow, 4, 7, 4},
		"someone else has raised further":          {time.Second, 9, 7, 9},
		"more is live than desired":                {ledger.StaleWindow, 1, 1, 3},
	} {
		l := &ledger.Ledger{State: model.NewState()}
		*l.State.Group("g") = model.GroupState{Written: c.written, WrittenAt: wrote}
		if got := l.CapacityOf(threeZones(wrote.Add(c.readAfter), c.read)).Base; got != c.base {
			t.Errorf("%s: base is %d, want %d", name, got, c.base)
		}
	}
}

func TestZonesStayEvenHoweverAnUnclearTerminationEnds(t *testing.T) {
	l := &ledger.Ledger{State: model.NewState()}
	g := threeZones(wrote, 3)
	l.State.Endings["i-a"] = &model.Ending{Group: "g"}
	if c := l.CapacityOf(g); !c.MayAdd("a", 1) || c.MayAdd("a", 2) || c.MayAdd("b", 1) || !c.MayRemove("b") {
		t.Errorf("with i-a perhaps gone, only one more in a, or one fewer elsewhere, is safe: %+v", c)
	}
	l.State.Endings["i-a"].Confirmed = true
	l.State.Slots = []*model.Slot{{Group: "g", Zone: "a", Weight: 1, Instance: "i-unlisted"}}
	if c := l.CapacityOf(g); c.Live != 3 || !c.MayAdd("b", 1) {
		t.Errorf("a launched instance counts before any read lists it: %+v", c)
	}
}
