package publish

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/assemble"
	"github.com/davit-autoscaler/davit/internal/controller"
	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/ledger"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/policy"
)

// flapTime is how long a condition must be absent before its return is news. It outlasts the longest pause after which
// a denied call is tried again.
const flapTime = 2 * time.Hour

type findingKey struct {
	code    model.Code
	subject string
}

var levels = map[model.Severity]slog.Level{model.Info: slog.LevelInfo, model.Warning: slog.LevelWarn, model.Fault: slog.LevelError}

// episodeGap is how long an episode must be over before its end is logged.
const episodeGap = 20 * time.Second

// episodes lists the findings whose end, and each return, someone on call needs to see in the log.
var episodes = []model.Code{
	assemble.CodePaused, assemble.CodeOutage, assemble.CodeNoManagedGroup, controller.CodeGroupsUnreadable,
	ledger.CodeStateUnavailable, kube.CodeWatchBroken, kube.CodePrioritiesInvalid, policy.Invalid,
}

// pauseFindings gives the pauses in force a start and an end in the log.
func pauseFindings(snap *model.Snapshot) (findings []model.Finding) {
	for _, pause := range snap.Cluster.Pauses {
		if pause.InForce(snap.At) {
			findings = append(findings, model.Finding{
				Severity: model.Info, Subject: pause.Reach(), Reason: assemble.CodePaused.Because("%s", pause).Fix("run `davit resume`"),
			})
		}
	}
	return findings
}

func (p *Publisher) logFindings(findings []model.Finding, now time.Time) {
	for _, f := range findings {
		if p.findings.isNews(findingKey{f.Code, f.Subject}, now) {
			p.log(levels[f.Severity], f.Reason, slog.String("subject", f.Subject))
			p.recordFinding(f)
		}
	}
	var over []findingKey
	for key, seen := range p.findings {
		if now.Sub(seen) > episodeGap && slices.Contains(episodes, key.code) {
			over = append(over, key)
		}
	}
	slices.SortFunc(over, func(a, b findingKey) int {
		return cmp.Or(cmp.Compare(a.code, b.code), cmp.Compare(a.subject, b.subject))
	})
	for _, key := range over {
		p.log(slog.LevelInfo, model.Reason{Text: "a finding has cleared"}, slog.String("subject", key.subject), slog.String("cleared", string(key.code)))
		delete(p.findings, key)
	}
	p.findings.forget(now, flapTime)
}

// The findings about publishing itself.
const (
	CodeEventsUnwritten model.Code = "EventsUnwritten"
	CodeStatusUnwritten model.Code = "StatusUnwritten"
)

// logDenial says once that a report is forbidden. Other failures pass, or show in the controller's own findings.
func (p *Publisher) logDenial(code model.Code, err error, remedy string) {
	if errors.Is(err, kube.ErrForbidden) && p.findings.isNews(findingKey{code: code}, p.Clock.Now()) {
		p.log(slog.LevelWarn, code.Because("%v", err).Fix("%s", remedy))
	}
}

func (p *Publisher) logEvent(e model.Event) {
	level := slog.LevelInfo
	attrs := []slog.Attr{slog.String("event", string(e.Kind)), slog.String("group", string(e.Group)), slog.String("zone", string(e.Zone))}
	if e.Node != nil {
		attrs = append(attrs, slog.String("node", string(e.Node.Name)), slog.String("instance", string(e.Node.Instance)))
	}
	switch e.Kind {
	case model.Launched:
		attrs = append(attrs, slog.Int("from", e.From), slog.Int("to", e.To), slog.String("cost", "+"+e.Price.String()))
	case model.Removed:
		attrs = append(attrs, slog.String("cost", "-"+e.Price.String()))
	case model.Evicted:
		level, attrs = slog.LevelDebug, append(attrs, slog.String("pod", e.Pods[0].Ref()))
	case model.LaunchFailed, model.LaunchTimedOut, model.DrainFailed, model.EvictionFailed, model.Disputed:
		level = slog.LevelWarn
	}
	p.log(level, e.Reason, attrs...)
}

// log writes one line, without the attributes that are empty.
func (p *Publisher) log(level slog.Level, reason model.Reason, attrs ...slog.Attr) {
	var line []slog.Attr
	for _, attr := range append(attrs, slog.String("reason", string(reason.Code)), slog.String("remedy", reason.Remedy)) {
		if attr.Value.String() != "" {
			line = append(line, attr)
		}
	}
	p.Log.LogAttrs(context.Background(), level, reason.Text, line...)
}
