package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/davit-autoscaler/davit/internal/doctor"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/terminal"
)

// maxEntries bounds the story that a Run keeps.
const maxEntries = 2000

// The kinds of entry that are not a word for what davit did.
const (
	kindStep  = "step"
	kindState = "state"
)

// Entry is one line of a run's story.
type Entry struct {
	At                 time.Time
	Kind, Text, Remedy string
}

// Print writes the entry for a terminal.
func (e Entry) Print(p *terminal.Printer) {
	const margin = 18
	switch clock := e.At.Format(time.TimeOnly); e.Kind {
	case kindStep:
		p.Heading("%s  %s", clock, e.Text)
	case kindState:
		p.Line("%*s= %s", margin-2, "", e.Text)
	default:
		lines := wrap(e.Text)
		if e.Remedy != "" {
			lines = append(lines, wrap("fix: "+e.Remedy)...)
		}
		p.Line("%s  %-7s %s", clock, e.Kind, lines[0])
		for _, line := range lines[1:] {
			p.Line("%*s%s", margin, "", line)
		}
	}
}

func wrap(text string) []string {
	const width = 100
	lines := []string{""}
	for word := range strings.FieldsSeq(text) {
		if last := &lines[len(lines)-1]; *last == "" || len(*last)+len(word) < width {
			*last = strings.TrimSpace(*last + " " + word)
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// story turns what happens into entries. It is a controller.Observer.
type story struct {
	recorder *Recorder
	tell     func(Entry)
	said     map[string]bool
	// lastState is the state as last told. served and longest are of the pods that have got a node since they last were.
	lastState string
	served    int
	longest   time.Duration
}

// clutter is what makes names long and tells a reader nothing.
var clutter = regexp.MustCompile(`\.ec2\.internal|-[0-9a-f]{8}-0000-4000-8000-[0-9a-f]{12}`)

func (s *story) add(kind, remedy, format string, args ...any) {
	r := s.recorder
	if r.world == nil {
		return
	}
	e := Entry{r.world.Now(), kind, clutter.ReplaceAllString(fmt.Sprintf(format, args...), ""), remedy}
	if len(r.run.Entries) < maxEntries {
		r.run.Entries = append(r.run.Entries, e)
	}
	if s.tell != nil {
		s.tell(e)
	}
}

func (s *story) once(key, kind string, reason model.Reason, prefix string) {
	if !s.said[key] {
		s.said[key] = true
		s.add(kind, reason.Remedy, "%s%s", prefix, reason.Text)
	}
}

func (s *story) step(step sim.Step) {
	if s.state(); step.Say != "" {
		s.add(kindStep, "", "%s", step.Say)
	}
}

// state tells the nodes by group and zone, and the bill, if they have changed.
func (s *story) state() {
	r := s.recorder
	var groups []string
	for _, g := range r.world.Cloud.Groups() {
		if counts := g.LiveByZone(); !g.Foreign && slices.Max(counts) > 0 {
			groups = append(groups, g.Spec.Name+" "+strings.ReplaceAll(strings.Trim(fmt.Sprint(counts), "[]"), " ", "/"))
		}
	}
	text := fmt.Sprintf("%s at %s", model.Count(r.now.Nodes, "node"), r.bill)
	if len(groups) > 0 {
		text += "; by zone: " + strings.Join(groups, ", ")
	}
	if text != s.lastState {
		s.lastState = text
		s.add(kindState, "", "%s", text)
	}
}

func (s *story) placed(waited time.Duration, stillWaiting int) {
	if s.served, s.longest = s.served+1, max(s.longest, waited); stillWaiting == 0 {
		s.flushPlaced()
	}
}

func (s *story) flushPlaced() {
	if s.served > 0 {
		s.add("placed", "", "%s, after waiting at most %s", model.Count(s.served, "pod"), span(s.longest.Seconds()))
		s.served, s.longest = 0, 0
	}
}

func (s *story) instanceChanged(e cloud.Event) {
	switch in := e.Instance; {
	case e.Kind == cloud.EventLaunched && in.LaunchedBy == cloud.CauseRebalance:
		s.add("AWS", "", "AZRebalance launches a node of %s in %s", in.Group, in.Zone)
	case e.Kind == cloud.EventTerminating && in.EndedBy != cloud.CauseCall:
		s.add("AWS", "", "ends %s of %s in %s (%s)", in.DNSName, in.Group, in.Zone, in.EndedBy)
	}
}

// Planned implements controller.Observer.
func (s *story) Planned(snapshot *model.Snapshot, plan *model.Plan, _ time.Duration) {
	s.flushPlaced()
	for _, f := range slices.Concat(snapshot.Findings, plan.Findings) {
		// A narrow role brings a dozen notes of what davit does without.
		if f.Severity != model.Info || f.Code != doctor.CodeActionDenied {
			s.once(string(f.Code)+f.Subject, map[model.Severity]string{model.Info: "note", model.Warning: "warning", model.Fault: "fault"}[f.Severity], f.Reason, "")
		}
	}
	for _, wait := range plan.Waits {
		if pod := wait.Pods[0]; !pod.Refused.IsZero() {
			s.once(string(wait.Reason.Code)+string(pod.Owner), "waits", wait.Reason, pod.Ref()+": ")
		}
	}
}

// Happened implements controller.Observer.
func (s *story) Happened(e model.Event) {
	switch e.Kind {
	case model.Launched:
		s.add("launch", "", "%s, +%s: %s", describeLaunch(e), e.Price, e.Reason.Text)
	case model.DrainStarted:
		s.add("drain", "", "%s of %s in %s: %s", e.Node.Name, e.Group, e.Node.Zone, e.Reason.Text)
	case model.Removed:
		s.add("remove", "", "%s, -%s", e.Node.Name, e.Price)
	case model.LaunchFailed, model.LaunchTimedOut, model.DrainFailed, model.EvictionFailed:
		s.once(string(e.Group)+string(e.Zone)+e.Reason.Text, "failed", e.Reason, "")
	case model.Evicted:
	default:
		s.add("davit", e.Reason.Remedy, "%s", e.Reason.Text)
	}
}

func describeLaunch(e model.Event) string {
	var zones []string
	instanceType := model.InstanceType("node")
	for _, n := range e.Nodes {
		zones, instanceType = append(zones, string(n.Offering.Zone)), n.Offering.Type
	}
	slices.Sort(zones)
	return fmt.Sprintf("%d %s of %s in %s", len(e.Nodes), instanceType, e.Group, strings.Join(slices.Compact(zones), ", "))
}
