package sim

import (
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/policy"
)

// With returns the scenario under more flags, which win over its own; a policy file among them replaces its policy.
// Its expectations were written for other settings, so they are dropped, and every wait takes its full time. Two
// variants of one scenario therefore meet the same load at the same times.
func (s *Scenario) With(more []string) (*Scenario, error) {
	given, err := flags.Parse(more)
	if err != nil {
		return nil, err
	}
	v := *s
	if given.PolicyFile != "" {
		if v.givenPolicy, err = policy.Load(given.PolicyFile); err != nil {
			return nil, err
		}
	}
	v.Flags, v.Always, v.Steps, v.lenient = slices.Concat(s.Flags, more), nil, slices.Clone(s.Steps), true
	for i := range v.Steps {
		step := &v.Steps[i]
		if step.Flags != nil {
			step.Flags = slices.Concat(step.Flags, more)
		}
		step.Wait, step.Settle, step.Until, step.Within, step.Expect = step.length(), 0, nil, 0, nil
	}
	_, err = v.options(v.Flags)
	return &v, err
}

func (s *Step) length() time.Duration { return s.Wait + s.Settle + s.Within }

// Length is about how much virtual time the scenario takes: `until` can take less, and `settle` more.
func (s *Scenario) Length() (length time.Duration) {
	for i := range s.Steps {
		length += s.Steps[i].length()
	}
	return length
}
