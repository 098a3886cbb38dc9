package model

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func zoneNamed(t rapid.TB, name string) (z TimeZone) {
	if err := z.UnmarshalText([]byte(name)); err != nil {
		t.Fatal(err)
	}
	return z
}

// showsOpen is the slow twin of Schedule.Open: it reads the wall clock.
func showsOpen(w Window, now time.Time) bool {
	local := now.In(w.Zone.location())
	minute, today := local.Hour()*60+local.Minute(), slices.Contains(w.Days, local.Weekday())
	if w.From < w.To {
		return today && w.From <= minute && minute < w.To
	}
	return (today && minute >= w.From) || (slices.Contains(w.Days, (local.Weekday()+6)%7) && minute < w.To)
}

func TestScheduleFollowsTheWallClock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := Window{
			Days: rapid.SliceOfN(rapid.SampledFrom([]time.Weekday{0, 1, 2, 3, 4, 5, 6}), 1, 4).Draw(t, "days"),
			From: 30 * rapid.IntRange(0, 47).Draw(t, "from"), To: 30 * rapid.IntRange(0, 48).Draw(t, "to"),
			Zone: zoneNamed(t, rapid.SampledFrom([]string{"UTC", "Europe/Berlin", "America/New_York", "Asia/Kolkata"}).Draw(t, "zone")),
		}
		// Clocks go forward on 14 March in New York and on 28 March in Berlin.
		s, now := Schedule{w}, time.Date(2027, 3, 10, 0, 0, 0, 0, time.UTC)
		for ; now.Month() == time.March; now = now.Add(30 * time.Minute) {
			if s.Open(now) != showsOpen(w, now) {
				t.Fatalf("at %s open is %v", now.In(w.Zone.location()), s.Open(now))
			}
			step, next := now.Add(30*time.Minute), s.NextChange(now)
			if !next.After(now) || (showsOpen(w, step) != showsOpen(w, now) && !next.Equal(step)) {
				t.Fatalf("at %s the next change is %s", now, next)
			}
		}
	})
}

func TestFloorsAndPricesFindTheirGroup(t *testing.T) {
	monday := Schedule{{Days: []time.Weekday{time.Monday}, From: 8 * 60, To: 18 * 60, Zone: zoneNamed(t, "Europe/Berlin")}}
	p := &Policy{
		Floors: []Floor{{Group: "web", Size: 10, During: monday}, {Group: "eks-web-1", Size: 2}, {Group: "wbe", Size: 1}},
		Prices: map[GroupName]Price{"web": 7},
	}
	g, opens := &GroupFacts{Name: "eks-web-1", Nodegroup: &Nodegroup{Name: "web"}}, time.Date(2027, 1, 4, 7, 0, 0, 0, time.UTC)
	if before, after := p.Floor(g, opens.Add(-time.Second)), p.Floor(g, opens); before != 2 || after != 10 {
		t.Errorf("floors are %d and %d, want 2 and 10", before, after)
	}
	if price, ok := p.Price(g); !ok || price != 7 {
		t.Errorf("price is %d, want 7", price)
	}
	var codes []Code
	for _, f := range p.Findings([]*Group{{Facts: g, Max: 5, Ownership: Ownership{Ours: true}}}) {
		codes = append(codes, f.Code)
	}
	if want := []Code{CodeUnknownPolicyGroup, CodeFloorAboveMaximum}; !slices.Equal(codes, want) {
		t.Errorf("findings are %v, want %v", codes, want)
	}
}

func TestPercentHeadroomFollowsRequestsOnSelectedNodes(t *testing.T) {
	pods := slices.Repeat([]*Pod{{Class: &PodClass{Requests: Resources{MilliCPU: 512, Memory: 1 << 30}}}}, 25)
	daemon := &Pod{Role: RoleDaemon, Class: &PodClass{Requests: Resources{MilliCPU: 9000}}}
	web := map[string]string{"pool": "web"}
	p := &Policy{Headroom: []Headroom{{Name: "web", Percent: 10, NodeSelector: web}}}
	set := p.Reservations([]*Node{{Labels: web, Pods: append(pods, daemon)}, {Labels: web}, {Pods: pods}}, time.Time{})[0].Sets[0]
	if want := (Resources{MilliCPU: 512, Memory: 1 << 30, Pods: 1}); set.Count != 3 || !set.Pod.Class.Requests.Equal(want) {
		t.Errorf("got %d pods of %s, want 3 of %s", set.Count, set.Pod.Class.Requests, want)
	}
}
