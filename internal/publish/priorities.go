package publish

import (
	"regexp"
	"slices"
	"strings"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
)

// The reasons of Cluster Autoscaler's events about groups that have no priority.
const (
	codeGroupUnmatched model.Code = "PriorityConfigMapNotMatchedGroup"
	codeNoneMatched    model.Code = "PriorityConfigMapNoGroupMatched"
)

func (p *Publisher) priorityObject() model.Object {
	return model.Object{Kind: "ConfigMap", Namespace: p.Settings.Namespace, Name: kube.PriorityConfigMap}
}

// explainPriorities names the managed groups that the priority expander's patterns miss.
func (p *Publisher) explainPriorities(snap *model.Snapshot) {
	if !slices.Contains(p.Settings.ScaleUp.Expanders, "priority") || len(snap.Cluster.Priorities) == 0 {
		return
	}
	var unmatched []string
	for _, g := range snap.Groups {
		if g.Ownership.Ours {
			unmatched = append(unmatched, string(g.Name))
		}
	}
	managed := len(unmatched)
	for _, tier := range snap.Cluster.Priorities {
		for _, text := range tier.Patterns {
			if pattern, err := regexp.Compile(text); err == nil {
				unmatched = slices.DeleteFunc(unmatched, pattern.MatchString)
			}
		}
	}
	names := strings.Join(unmatched, ", ")
	reason := codeGroupUnmatched.Because("these groups match no pattern, and so come last: %s", names)
	if len(unmatched) == managed {
		reason = codeNoneMatched.Because("no group matches a pattern, so all rank alike: %s", names)
	}
	key := toldKey{on: p.priorityObject(), code: reason.Code}
	if _, told := p.told[key]; !told && len(unmatched) > 0 {
		p.told[key] = snap.At
		p.post(key.on, true, string(reason.Code), reason.Fix("add a pattern for the Auto Scaling group's name").String())
	}
}
