package promise

import (
	"maps"
	"strings"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// repeatAfter is how soon a standing condition may be logged again.
const repeatAfter = time.Hour

func (j *Judge) needReason(what string, r model.Reason) {
	if r.Code == "" || r.Text == "" {
		j.report(Explained, "%s has no typed reason", what)
	}
}

func (j *Judge) checkReasons(snapshot *model.Snapshot, plan *model.Plan) {
	for _, launch := range plan.Launches {
		j.needReason("a launch", launch.Reason)
	}
	for _, wait := range plan.Waits {
		j.needReason("a pod's wait", wait.Reason)
	}
	for _, removal := range plan.Removals {
		j.needReason("a removal", removal.Reason)
	}
	for _, retirement := range plan.Retirements {
		j.needReason("a retirement", retirement.Reason)
	}
	for _, abort := range plan.Aborts {
		j.needReason("an aborted drain", abort.Reason)
	}
	for _, stay := range plan.Stays {
		if len(stay.Reasons) == 0 {
			j.report(Explained, "the node %s stays for no reason", stay.Node)
		}
	}
	for _, findings := range [][]model.Finding{snapshot.Findings, plan.Findings} {
		for _, f := range findings {
			if j.needReason("a finding", f.Reason); f.Severity == model.Fault && f.Remedy == "" {
				j.report(Explained, "the fault %s has no remedy", f.Code)
			}
		}
	}
}

// Logged takes a line of davit's log, without its time. A line that reports an event may recur, as the event may,
// and so may that of a finding which has cleared in between.
func (j *Judge) Logged(line string) {
	now := j.Clock.Now()
	j.last.line = sighting{now, "logged: " + line}
	if _, rest, cleared := strings.Cut(line, " cleared="); cleared {
		code, _, _ := strings.Cut(rest, " ")
		maps.DeleteFunc(j.said, func(said string, _ time.Time) bool { return strings.Contains(said, " reason="+code) })
		return
	}
	if strings.Contains(line, " event=") {
		return
	}
	if before, ok := j.said[line]; ok && now.Sub(before) < repeatAfter {
		j.report(Explained, "logged twice: %s", line)
	}
	j.said[line] = now
}
