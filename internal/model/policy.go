package model

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/bits"
	"slices"
	"time"
	_ "time/tzdata" // the image has no zone files

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Policy is the optional policy file, checked and ready for use. Its methods accept nil, which is no policy.
type Policy struct {
	// Prices overrides the price of one node of a group.
	Prices     map[GroupName]Price `json:"prices,omitempty"`
	Floors     []Floor             `json:"floors,omitempty"`
	Headroom   []Headroom          `json:"headroom,omitempty"`
	Disruption Disruption          `json:"disruption,omitzero"`
}

// Floor is a scheduled minimum size.
type Floor struct {
	Group  GroupName `json:"group"`
	Size   int       `json:"size"`
	During Schedule  `json:"during,omitempty"`
}

// Headroom is spare room: Count pods that ask for Requests, or Percent of what the pods on matching nodes ask for.
type Headroom struct {
	Name         string              `json:"name"`
	Count        int                 `json:"count,omitempty"`
	Requests     Resources           `json:"requests,omitzero"`
	Percent      float64             `json:"percent,omitempty"`
	NodeSelector map[string]string   `json:"nodeSelector,omitempty"`
	Tolerations  []corev1.Toleration `json:"tolerations,omitempty"`
	During       Schedule            `json:"during,omitempty"`
}

// Disruption bounds every removal and replacement of a working node that davit chooses.
type Disruption struct {
	// Budget is nil for no limit.
	Budget *NodeBudget `json:"budget,omitempty"`
	During Schedule    `json:"during,omitempty"`
	// ExemptEmpty frees nodes without workload pods from the budget and the schedule.
	ExemptEmpty bool `json:"exemptEmpty,omitempty"`
}

// NodeBudget is how many nodes may be leaving at once: Percent of the managed nodes if that is set, or else Nodes.
type NodeBudget struct {
	Nodes   int     `json:"nodes,omitempty"`
	Percent float64 `json:"percent,omitempty"`
}

// Of is the budget for this many managed nodes. A percentage rounds up, so that a small cluster can still shrink.
func (b NodeBudget) Of(managed int) int {
	if b.Percent > 0 {
		return percentOf(b.Percent, managed)
	}
	return b.Nodes
}

func percentOf(percent float64, n int) int { return int(math.Ceil(percent*float64(n)/100 - 1e-9)) }

// Names reports whether a name in the policy means this group: it is the group's own, or its EKS node group's.
func (name GroupName) Names(g *GroupFacts) bool {
	return name == g.Name || (g.Nodegroup != nil && string(name) == g.Nodegroup.Name)
}

// Floor is the group's highest scheduled minimum in force; 0 if there is none. It may exceed the group's maximum.
func (p *Policy) Floor(g *GroupFacts, now time.Time) int {
	if p == nil {
		return 0
	}
	size := 0
	for _, f := range p.Floors {
		if f.Group.Names(g) && f.During.Open(now) {
			size = max(size, f.Size)
		}
	}
	return size
}

// Price is the price that the policy sets for one node of the group, if it sets one.
func (p *Policy) Price(g *GroupFacts) (Price, bool) {
	if p == nil {
		return 0, false
	}
	price, ok := p.Prices[g.Name]
	if !ok && g.Nodegroup != nil {
		price, ok = p.Prices[GroupName(g.Nodegroup.Name)]
	}
	return price, ok
}

// NextChange is the next time at which a window of the policy opens or closes; zero if there is none.
func (p *Policy) NextChange(now time.Time) time.Time {
	if p == nil {
		return time.Time{}
	}
	all := slices.Clone(p.Disruption.During)
	for _, f := range p.Floors {
		all = append(all, f.During...)
	}
	for _, h := range p.Headroom {
		all = append(all, h.During...)
	}
	return all.NextChange(now)
}

// CodeUnknownPolicyGroup is a name in the policy that matches no group.
const CodeUnknownPolicyGroup Code = "UnknownPolicyGroup"

// CodeFloorAboveMaximum is a scheduled minimum that the group cannot reach.
const CodeFloorAboveMaximum Code = "FloorAboveMaximum"

// Findings names what the policy asks of groups that cannot give it.
func (p *Policy) Findings(groups []*Group) []Finding {
	if p == nil {
		return nil
	}
	highest := map[GroupName]int{}
	for name := range p.Prices {
		highest[name] = 0
	}
	for _, f := range p.Floors {
		highest[f.Group] = max(highest[f.Group], f.Size)
	}
	var findings []Finding
	for _, name := range slices.Sorted(maps.Keys(highest)) {
		i := slices.IndexFunc(groups, func(g *Group) bool { return g.Ownership.Ours && name.Names(g.Facts) })
		if i < 0 {
			findings = append(findings, Finding{Warning, string(name), CodeUnknownPolicyGroup.
				Because("the policy names %q, which is not a managed group", name).
				Fix("use the name of an Auto Scaling group or EKS node group that `davit doctor` lists")})
		} else if highest[name] > groups[i].Max {
			findings = append(findings, Finding{Warning, string(name), CodeFloorAboveMaximum.
				Because("the policy's minimum of %d for %s is above the group's maximum of %d", highest[name], name, groups[i].Max).
				Fix("raise the maximum or lower the minimum")})
		}
	}
	return findings
}

// KindHeadroom is the Kind of the Source of a policy's reservation. No Kubernetes object stands behind it.
const KindHeadroom = "Headroom"

// Reservations is the headroom in force, given the cluster's nodes.
func (p *Policy) Reservations(nodes []*Node, now time.Time) []*Reservation {
	if p == nil {
		return nil
	}
	var all []*Reservation
	for _, h := range p.Headroom {
		if !h.During.Open(now) {
			continue
		}
		requests, count := h.Requests, h.Count
		if h.Percent > 0 {
			requests, count = h.share(nodes)
		}
		if count > 0 {
			all = append(all, &Reservation{
				Source: Object{Kind: KindHeadroom, Name: h.Name},
				Sets:   []PodSet{{Pod: h.pod(requests), Count: count}},
			})
		}
	}
	return all
}

// share turns a percentage into pods of the mean size. It follows requests and not capacity, so that the nodes
// bought for headroom do not call for more of it.
func (h Headroom) share(nodes []*Node) (Resources, int) {
	selector := labels.SelectorFromValidatedSet(h.NodeSelector)
	var cpu, memory, pods int64
	for _, n := range nodes {
		if !selector.Matches(labels.Set(n.Labels)) {
			continue
		}
		for _, pod := range n.Pods {
			if pod.Role == RoleWorkload && !pod.Terminating() {
				cpu, memory, pods = cpu+pod.Class.Requests.MilliCPU, memory+pod.Class.Requests.Memory, pods+1
			}
		}
	}
	if pods == 0 {
		return Resources{}, 0
	}
	return Resources{MilliCPU: coarse(cpu / pods), Memory: coarse(memory / pods)}, percentOf(h.Percent, int(pods))
}

// coarse rounds up to five significant bits, so that the mean keeps its class as a few pods come and go.
func coarse(n int64) int64 {
	step := int64(1) << max(bits.Len64(uint64(n))-5, 0)
	return (n + step - 1) / step * step
}

func (h Headroom) pod(requests Resources) *Pod {
	requests.Pods = 1
	// Maps, strings and integers always encode.
	content, _ := json.Marshal([]any{KindHeadroom, requests, h.NodeSelector, h.Tolerations})
	return &Pod{
		UID: PodUID("headroom/" + h.Name), Name: h.Name, Role: RoleVirtual,
		Identity: &Identity{Namespace: "headroom"},
		Class: &PodClass{
			Key:      ClassKey(fmt.Sprintf("%.12x", sha256.Sum256(content))),
			Requests: requests, NodeSelector: h.NodeSelector, Tolerations: h.Tolerations,
		},
	}
}

// Schedule is the times that any of its windows covers. An empty schedule is always open.
type Schedule []Window

// Window is the same hours on some days of each week, by the clock of one time zone.
type Window struct {
	// Days is the days on which the window opens.
	Days []time.Weekday `json:"days"`
	// From and To are minutes after midnight. A window whose To is not after its From closes on the next day.
	From int      `json:"from"`
	To   int      `json:"to"`
	Zone TimeZone `json:"zone"`
}

// Open reports whether the schedule covers the time.
func (s Schedule) Open(now time.Time) bool {
	for _, w := range s {
		if open, _ := w.at(now); open {
			return true
		}
	}
	return len(s) == 0
}

// NextChange is the next time at which one of the windows opens or closes; zero if there is none.
func (s Schedule) NextChange(now time.Time) time.Time {
	var first time.Time
	for _, w := range s {
		if _, next := w.at(now); !next.IsZero() && (first.IsZero() || next.Before(first)) {
			first = next
		}
	}
	return first
}

// at says whether the window is open, and when it next opens or closes.
func (w Window) at(now time.Time) (open bool, next time.Time) {
	year, month, today := now.In(w.Zone.location()).Date()
	for day := today - 1; day <= today+14; day++ {
		if !slices.Contains(w.Days, time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Weekday()) {
			continue
		}
		lastDay := day
		if w.To <= w.From {
			lastDay++
		}
		if opens := w.Zone.instant(year, month, day, w.From); now.Before(opens) {
			return false, opens
		}
		if closes := w.Zone.instant(year, month, lastDay, w.To); now.Before(closes) {
			return true, closes
		}
	}
	return false, time.Time{}
}

// TimeZone is an IANA time zone that is stored by name. The zero value is UTC.
type TimeZone struct{ loaded *time.Location }

func (z TimeZone) location() *time.Location { return cmp.Or(z.loaded, time.UTC) }

// instant is when the zone's clocks show a time. For a time that they skip, it is the moment of the skip.
func (z TimeZone) instant(year int, month time.Month, day, minutes int) time.Time {
	t := time.Date(year, month, day, 0, minutes, 0, 0, z.location())
	_, offset := t.Zone()
	start, end := t.ZoneBounds()
	switch shown, wanted := t.Unix()+int64(offset), time.Date(year, month, day, 0, minutes, 0, 0, time.UTC).Unix(); {
	case shown < wanted:
		t = end
	case shown > wanted:
		t = start
	}
	return t.UTC()
}

// MarshalText gives the zone's name.
func (z TimeZone) MarshalText() ([]byte, error) { return []byte(z.location().String()), nil }

// UnmarshalText loads a zone by name. It refuses "Local", which would depend on where davit runs.
func (z *TimeZone) UnmarshalText(name []byte) error {
	loaded, err := time.LoadLocation(string(name))
	if err != nil || loaded == time.Local {
		return errors.New("it is not a time zone; use an IANA name, with its capitals, such as Europe/Berlin or UTC")
	}
	z.loaded = loaded
	return nil
}
