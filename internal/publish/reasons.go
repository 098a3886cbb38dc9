package publish

import (
	"log/slog"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
	"github.com/davit-autoscaler/davit/internal/plan/shrink"
)

// eventLife is when a standing reason is put on its object again, since the API server drops events after an hour.
const eventLife = 50 * time.Minute

type waitKey struct {
	class model.ClassKey
	code  model.Code
}

// toldKey is a reason that an object has been given. Cause tells apart the refusals behind one summary.
type toldKey struct {
	on          model.Object
	code, cause model.Code
}

var nodeLimitKey = toldKey{code: grow.CodeNodeLimit}

func (p *Publisher) explainWaits(waits []model.Wait, now time.Time) {
	for _, wait := range waits {
		if len(wait.Pods) == 0 || wait.Reason.Code == grow.CodePodDelay {
			continue
		}
		if first := wait.Pods[0]; p.waits.isNews(waitKey{first.Class.Key, wait.Reason.Code}, now) {
			p.log(slog.LevelInfo, wait.Reason, slog.String("event", "Waiting"), slog.String("pod", first.Ref()), slog.Int("pods", len(wait.Pods)))
		}
		cause := causeOf(wait)
		for _, pod := range wait.Pods {
			if pod.Role == model.RoleWorkload {
				p.tell(toldKey{podObject(pod), wait.Reason.Code, cause}, "NotTriggerScaleUp", "pod didn't trigger scale-up: ", wait.Reason)
			}
		}
	}
	p.waits.forget(now, flapTime)
}

func causeOf(wait model.Wait) (cause model.Code) {
	var codes []model.Code
	for _, refusal := range wait.Refusals {
		for _, reason := range refusal.Reasons {
			codes = append(codes, reason.Code)
		}
	}
	slices.Sort(codes)
	for _, code := range slices.Compact(codes) {
		cause += code
	}
	return cause
}

// routine lists the reasons to stay that nobody needs to be told: the node is in use, or goes soon.
var routine = []model.Code{
	shrink.Utilized, shrink.NotStarted, shrink.Destination, shrink.NotExamined, shrink.NotUnneededLong, shrink.NotUnreadyLong,
	shrink.Cooldown, shrink.GroupGrowing, shrink.ParallelismLimit, shrink.AwaitsTurn, shrink.PodsArriving, shrink.ScaleDownOff,
}

func (p *Publisher) explainStays(snap *model.Snapshot, stays []model.Stay) {
	for _, stay := range stays {
		if len(stay.Reasons) == 0 || slices.Contains(routine, stay.Reasons[0].Code) {
			continue
		}
		if node := snap.Node(stay.Node); node != nil && node.Registered() {
			p.tell(toldKey{on: nodeObject(node), code: stay.Reasons[0].Code}, "ScaleDownBlocked", "node stays: ", stay.Reasons[0])
		}
	}
}

func (p *Publisher) tell(key toldKey, eventReason, prefix string, reason model.Reason) {
	if _, told := p.told[key]; !told && p.post(key.on, false, eventReason, prefix+reason.String()) {
		p.told[key] = p.Clock.Now()
	}
}
