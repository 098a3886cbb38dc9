package policy

import (
	"bytes"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/textfile"
)

// Invalid is the finding for a policy file that cannot be used.
const Invalid model.Code = "PolicyInvalid"

// Loader follows a policy file as it changes. It is not safe for concurrent use.
type Loader struct {
	path string
	// text is what was last parsed, and fault what was wrong with it.
	text  []byte
	fault error
	good  *model.Policy
}

// NewLoader follows the file at path. An empty path is no policy.
func NewLoader(path string) *Loader { return &Loader{path: path} }

// standstill stands in for a policy that was never read. Any node might be one that the real policy would keep.
var standstill = &model.Policy{Disruption: model.Disruption{Budget: &model.NodeBudget{}}}

// Current is the last good policy, which is the same pointer while the file is unchanged, and a finding if the file is
// bad now. It compares content and not times, which a ConfigMap's swapped link or a quick second write would defeat.
func (l *Loader) Current() (*model.Policy, []model.Finding) {
	if l.path == "" {
		return nil, nil
	}
	err := l.reload()
	if err == nil {
		return l.good, nil
	}
	policy, meanwhile := l.good, "the last good policy stays in force"
	if policy == nil {
		policy, meanwhile = standstill, "davit removes no working node"
	}
	return policy, []model.Finding{{
		Severity: model.Fault, Subject: l.path,
		Reason: Invalid.Because("%v", err).Fix("%s until the file is fixed", meanwhile),
	}}
}

func (l *Loader) reload() error {
	f, err := textfile.Read(l.path, nil, maxBytes)
	if err != nil {
		return err
	}
	if unread := l.good == nil && l.fault == nil; unread || !bytes.Equal(f.Text, l.text) {
		var policy *model.Policy
		if policy, l.fault = parse(f); l.fault == nil {
			l.good = policy
		}
		l.text = f.Text
	}
	return l.fault
}
