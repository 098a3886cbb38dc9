// Package verify tries, on a scratch group, what davit assumes of AWS and AWS does not document.
package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
	"github.com/davit-autoscaler/davit/internal/terminal"
)

// mostInstances caps the bill, since one experiment asks for more than the group's maximum.
const mostInstances = 10

// Verdict is what an experiment showed.
type Verdict string

// The verdicts.
const (
	Holds      Verdict = "holds"
	Fails      Verdict = "does not hold"
	NotChecked Verdict = "not checked"
)

// Result is the verdict on one assumption.
type Result struct {
	Name  string `json:"name"`
	Claim string `json:"claim"`
	// Vital is set if davit is not safe, or does not scale as it should, unless the claim holds.
	Vital   bool    `json:"vital"`
	Verdict Verdict `json:"verdict"`
	Seen    string  `json:"seen"`
}

// Report is the results for one group.
type Report struct {
	Group   model.GroupName `json:"group"`
	Region  string          `json:"region"`
	Results []Result        `json:"results"`
}

// Options say where and how to experiment.
type Options struct {
	Cloud   *aws.Client
	Group   model.GroupName
	Consent owner.Consent
	Clock   clock.PassiveClock
	// Sleep passes time, and fails once the context is done.
	Sleep func(context.Context, time.Duration) error
	// Started is told the claim of each experiment as it begins.
	Started func(claim string)
}

// Run makes every experiment, and empties the group after each, also when the context ends. The report is nil if the
// group is refused.
func Run(ctx context.Context, o Options) (*Report, error) {
	l, err := prepare(ctx, o)
	if err != nil {
		return nil, err
	}
	report := &Report{Group: o.Group, Region: o.Cloud.Region()}
	for _, e := range experiments {
		o.Started(e.claim)
		l.ctx, l.err = ctx, nil
		held, seen := e.try(l)
		result := Result{Name: e.name, Claim: e.claim, Vital: e.vital, Verdict: Fails, Seen: seen}
		switch {
		case launchRefused(l.err):
			// davit makes no such call either, then.
			result.Verdict, result.Seen, result.Vital = NotChecked, "LaunchInstances is refused", false
		case l.err != nil:
			result.Verdict, result.Seen = NotChecked, l.err.Error()
		case held:
			result.Verdict = Holds
		}
		report.Results = append(report.Results, result)
		l.ctx = context.WithoutCancel(ctx)
		if err := l.empty(); err != nil {
			return report, fmt.Errorf("cannot clean up %s: %w; by hand, delete its hook %s, lift scale-in protection, set desired capacity to 0 and resume AZRebalance",
				o.Group, err, model.HookName)
		}
		if ctx.Err() != nil {
			return report, errors.New("interrupted; the group is empty again")
		}
	}
	return report, nil
}

func prepare(ctx context.Context, o Options) (*lab, error) {
	l := &lab{Options: o, ctx: ctx}
	if l.read(); l.err != nil {
		return nil, l.err
	}
	g := l.group
	if len(g.Choices) == 0 || !g.HooksKnown {
		return nil, fmt.Errorf("cannot read the instance types or hooks of %s; the role needs the reads that `davit iam-policy` lists", g.Name)
	}
	l.weight = g.Choices[0].Weight
	var err error
	if l.scratch, err = owner.GiveUp(g, o.Consent); err != nil {
		return nil, err
	}
	switch least := len(g.Zones) + 1; {
	case len(g.Suspended)+len(g.OtherWriters) > 0 || slices.Contains(g.TerminationHooks, model.HookName):
		return nil, fmt.Errorf("group %s has suspended processes, scaling policies, scheduled actions or the hook %s; remove them first", g.Name, model.HookName)
	case slices.ContainsFunc(g.Choices, func(c model.TypeChoice) bool { return c.Weight != l.weight }):
		return nil, fmt.Errorf("the instance types of %s differ in weight; give them all the same", g.Name)
	case len(g.Zones) < 2 || g.Max < least*l.weight || g.Max > mostInstances*l.weight:
		return nil, fmt.Errorf("group %s needs two or more zones, and a maximum of %d to %d instances", g.Name, max(least, 3), mostInstances)
	}
	return l, nil
}

// Err says whether the run has shown that davit can rely on AWS.
func (r *Report) Err() error {
	for _, verdict := range []Verdict{Fails, NotChecked} {
		for _, result := range r.Results {
			if result.Vital && result.Verdict == verdict {
				return fmt.Errorf("davit relies on %s (%s); see docs/aws-assumptions.md", result.Name, verdict)
			}
		}
	}
	return nil
}

// Print writes the report for people.
func (r *Report) Print(p *terminal.Printer) {
	p.Heading("Group %s in %s", r.Group, r.Region)
	var rows [][]any
	for _, result := range r.Results {
		relied := "no"
		if result.Vital {
			relied = "yes"
		}
		rows = append(rows, []any{result.Name, relied, result.Verdict, result.Seen})
	}
	p.Table("ASSUMPTION,RELIED ON,VERDICT,SEEN", rows)
}
