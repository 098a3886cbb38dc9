package controller

import (
	"context"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
)

// CodeExpanderUnreachable is given while the gRPC expander does not answer.
const CodeExpanderUnreachable model.Code = "ExpanderUnreachable"

// rankingLife is how long an answer that refuses every group, or a failure to answer, stands.
const rankingLife = 10 * time.Second

// ranking is the gRPC expander's last answer.
type ranking struct {
	groups []model.GroupName
	at     time.Time
	// asking is set while a question is open, and unused until a plan has been made with its answer.
	asking, unused bool
}

// awaitRanking reports whether the plan must be put aside until the expander has been asked about its demand.
func (c *Controller) awaitRanking(p *model.Plan) bool {
	r := &c.ranking
	if c.parts.Ranker == nil {
		return false
	}
	if r.unused {
		r.unused = false
		return false
	}
	vetoed := r.groups != nil && len(p.Waits) > 0
	if vetoed {
		c.cadence.recheckAt(c.Now().Add(rankingLife))
	}
	if len(p.Launches) == 0 && (!vetoed || c.Now().Sub(r.at) < rankingLife) {
		return false
	}
	if !r.asking {
		r.asking = true
		ask := c.parts.Ranker.Prepare(c.Snapshot, c.Settings)
		c.Flows.Start(func(f *task.Flow) {
			var groups []model.GroupName
			err := f.Call(func(ctx context.Context) (err error) {
				groups, err = ask(ctx)
				return err
			})
			if err != nil {
				groups = nil
			}
			c.Trouble(CodeExpanderUnreachable, err, "the gRPC expander did not answer, so every group stays an option", "check --grpc-expander-url")
			*r, c.Urgent = ranking{groups: groups, at: c.Now(), unused: true}, true
		})
	}
	return true
}
