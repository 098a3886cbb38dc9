package publish

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/davit-autoscaler/davit/internal/assemble"
	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/upkeep"
)

const (
	// repeatGap is the least time between two equal events.
	repeatGap = 5 * time.Minute
	// maxQueued bounds the events that wait to be written, and maxBatch those that one task writes.
	maxQueued, maxBatch = 5000, 50
	// maxMessage is the API server's limit on an event's text.
	maxMessage = 1024
)

type outbox struct {
	queue   []kube.Event
	writing bool
	recent  standing[kube.Event]
	swept   time.Time
}

func podObject(pod *model.Pod) model.Object {
	return model.Object{Kind: "Pod", Namespace: pod.Identity.Namespace, Name: pod.Name, UID: string(pod.UID)}
}

func nodeObject(node *model.Node) model.Object {
	return model.Object{Kind: "Node", Name: string(node.Name)}
}

// recordEvent writes the events that Cluster Autoscaler's users know, under its reasons.
func (p *Publisher) recordEvent(e model.Event) {
	why := e.Reason.String()
	switch e.Kind {
	case model.Launched:
		p.onStatus(false, "ScaledUpGroup", fmt.Sprintf("Scale-up: group %s size set to %d instead of %d (max: %d)", e.Group, e.To, e.From, e.Max))
		p.onPods(e, false, "TriggeredScaleUp", fmt.Sprintf("pod triggered scale-up: [{%s %d->%d (max: %d)}]", e.Group, e.From, e.To, e.Max))
	case model.LaunchFailed, model.LaunchTimedOut:
		reason := "ScaleUpFailed"
		if e.Kind == model.LaunchTimedOut {
			reason = "ScaleUpTimedOut"
		} else if failureLabel(e) == "apiCallError" {
			reason = "FailedToScaleUpGroup"
		}
		p.onStatus(true, reason, why)
		p.onPods(e, true, reason, why)
	case model.DrainStarted, model.Removed:
		p.recordRemoval(e)
	case model.Evicted:
		p.onPods(e, false, "ScaleDown", "deleting pod for node scale down: "+why)
	case model.EvictionFailed:
		p.onPods(e, true, "ScaleDownFailed", why)
	case model.DrainFailed, model.DrainUndone:
		if !e.Node.Registered() {
			p.onStatus(true, "DeleteUnregisteredFailed", why)
		}
		p.onNode(e, e.Kind == model.DrainFailed, "ScaleDownFailed", why)
	case model.TaintCleared:
		p.onNode(e, false, "ClusterAutoscalerCleanup", why)
	case model.RetirementStarted, model.RetirementDropped:
		p.onNode(e, false, string(e.Kind), why)
	case model.Disputed:
		p.onPods(e, true, string(e.Reason.Code), why)
	case model.GroupChanged:
		p.onStatus(e.Reason.Code == upkeep.CodeWithdrawalFailed, string(e.Reason.Code), why)
	}
}

// recordFinding puts a new finding where `kubectl get events` shows it.
func (p *Publisher) recordFinding(f model.Finding) {
	switch {
	case f.Code == assemble.CodeOutage:
		p.onStatus(true, "ClusterUnhealthy", f.String())
	case f.Code == kube.CodePrioritiesInvalid:
		p.post(p.priorityObject(), true, string(f.Code), f.String())
	case f.Severity == model.Fault:
		p.onStatus(true, string(f.Code), f.String())
	}
}

func (p *Publisher) recordRemoval(e model.Event) {
	what := "removing"
	if e.Kind == model.Removed {
		what = "removed"
	}
	message := fmt.Sprintf("Scale-down: %s node %s: %s", what, e.Node.Name, e.Reason)
	switch {
	case !e.Node.Registered():
		p.onStatus(false, "DeleteUnregistered", message)
	case e.Cause == model.CauseEmpty || e.Cause == model.CauseSurplus:
		p.onStatus(false, "ScaleDownEmpty", message)
	default:
		p.onStatus(false, "ScaleDown", message)
	}
	p.onNode(e, false, "ScaleDown", message)
}

func (p *Publisher) onStatus(warning bool, reason, message string) {
	if p.Report.Status {
		p.post(model.Object{Kind: "ConfigMap", Namespace: p.Settings.Namespace, Name: p.Settings.StatusConfigMap}, warning, reason, message)
	}
}

func (p *Publisher) onNode(e model.Event, warning bool, reason, message string) {
	if e.Node.Registered() {
		p.post(nodeObject(e.Node), warning, reason, message)
	}
}

func (p *Publisher) onPods(e model.Event, warning bool, reason, message string) {
	for _, pod := range e.Pods {
		if pod.Role != model.RoleVirtual {
			p.post(podObject(pod), warning, reason, message)
		}
	}
}

// post queues an event, and reports false if the queue is full.
func (p *Publisher) post(on model.Object, warning bool, reason, message string) bool {
	o, now := &p.outbox, p.Clock.Now()
	if p.Settings.DryRun || len(o.queue) >= maxQueued {
		return false
	}
	if len(message) > maxMessage {
		message = fmt.Sprintf("%.*s…", maxMessage-100, message)
	}
	event := kube.Event{On: on, Warning: warning, Reason: reason, Message: message}
	if !p.Report.DuplicateEvents {
		if at, seen := o.recent[event]; seen && now.Sub(at) < repeatGap {
			return true
		}
		if o.recent == nil {
			o.recent = standing[kube.Event]{}
		}
		o.recent[event] = now
	}
	event.At = now
	o.queue = append(o.queue, event)
	return true
}

// flush writes the queued events, one batch at a time.
func (p *Publisher) flush() {
	o := &p.outbox
	if now := p.Clock.Now(); now.Sub(o.swept) > time.Minute {
		o.swept = now
		o.recent.forget(now, repeatGap)
	}
	if o.writing || len(o.queue) == 0 {
		return
	}
	size := min(len(o.queue), maxBatch)
	batch := o.queue[:size:size]
	if o.queue, o.writing = o.queue[size:], true; len(o.queue) == 0 {
		o.queue = nil
	}
	p.Tasks.Go(func(ctx context.Context) func() {
		var denied error
		for _, event := range batch {
			// Events are best effort; the log has the same facts. A namespace that is being deleted forbids them too.
			if err := p.Kube.Record(ctx, event); errors.Is(err, kube.ErrForbidden) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
				denied = err
			}
		}
		return func() {
			p.logDenial(CodeEventsUnwritten, denied, "grant create on events")
			o.writing = false
			p.flush()
		}
	})
}
