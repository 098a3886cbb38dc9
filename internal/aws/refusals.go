package aws

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

const (
	// readRetry is how long a denied read is left alone. It stays on the list while it is tried again, so that it is
	// reported once; readMemory drops one that nothing needs any more.
	readRetry  = 15 * time.Minute
	readMemory = 6 * time.Hour
	// A denied write is tried again only once it has left the list. Scaling depends on the vital ones.
	vitalWriteMemory = 5 * time.Minute
	otherWriteMemory = time.Hour
	// silenceRetry keeps a service that a private network cannot reach from holding up every discovery.
	silenceRetry = time.Minute
)

type refusalKey struct {
	action model.Action
	group  model.GroupName
}

// refusals remembers when each call was last denied, or last left unanswered.
type refusals struct {
	mu     sync.Mutex
	denied map[refusalKey]time.Time
	silent map[model.Action]time.Time
}

func (r *refusals) note(req request, failed *Error, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.denied == nil {
		r.denied, r.silent = map[refusalKey]time.Time{}, map[model.Action]time.Time{}
	}
	key := refusalKey{req.action, req.group}
	switch {
	case failed == nil:
		delete(r.denied, key)
	case failed.Outcome == Denied:
		r.denied[key] = now
	case failed.Code == codeTimeout:
		r.silent[req.action] = now
	}
}

// standing is the error that the request would most likely meet again.
func (r *refusals) standing(req request, now time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at, ok := r.denied[refusalKey{req.action, req.group}]; ok && now.Sub(at) < readRetry {
		return &Error{Action: req.action, Outcome: Denied, Code: "AccessDenied", Message: "the role does not allow it"}
	}
	if at, ok := r.silent[req.action]; ok && now.Sub(at) < silenceRetry {
		return &Error{Action: req.action, Outcome: Unclear, Code: codeTimeout, Message: "no answer within the time limit"}
	}
	return nil
}

func denialMemory(action model.Action) time.Duration {
	switch action {
	case model.ActionSetDesired, model.ActionTerminate:
		return vitalWriteMemory
	case model.ActionLaunch, model.ActionSuspend, model.ActionResume, model.ActionProtect, model.ActionPutHook,
		model.ActionDeleteHook, model.ActionHeartbeat, model.ActionCompleteHook:
		return otherWriteMemory
	}
	return readMemory
}

// Denials lists the reads and writes that stand denied, sorted by action and group.
func (c *Client) Denials() []model.Denial {
	now := c.clock.Now()
	c.refusals.mu.Lock()
	defer c.refusals.mu.Unlock()
	var list []model.Denial
	for key, at := range c.refusals.denied {
		if now.Sub(at) >= denialMemory(key.action) {
			delete(c.refusals.denied, key)
			continue
		}
		list = append(list, model.Denial{Action: key.action, Group: key.group, At: at})
	}
	slices.SortFunc(list, func(a, b model.Denial) int {
		return cmp.Or(cmp.Compare(a.Action, b.Action), cmp.Compare(a.Group, b.Group))
	})
	return list
}

// Recall takes over the denied writes that an earlier process met. Reads are tried afresh: that costs one call each,
// and a user who has just mended the role and restarted davit expects it.
func (c *Client) Recall(denials []model.Denial) {
	for _, d := range denials {
		if denialMemory(d.Action) != readMemory {
			c.refusals.note(request{action: d.Action, group: d.Group}, &Error{Outcome: Denied}, d.At)
		}
	}
}
