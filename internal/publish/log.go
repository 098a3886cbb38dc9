package publish

import (
	"context"
	"log/slog"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
)

// flapTime is how long a condition must be absent before its return is news. It outlasts the longest pause after which
// a denied call is tried again.
const flapTime = 2 * time.Hour

type findingKey struct {
	code    model.Code
	subject string
}

var levels = map[model.Severity]slog.Level{model.Info: slog.LevelInfo, model.Warning: slog.LevelWarn, model.Fault: slog.LevelError}

func (p *Publisher) logFindings(findings []model.Finding, now time.Time) {
	for _, f := range findings {
		if p.findings.isNews(findingKey{f.Code, f.Subject}, now) {
			p.log(levels[f.Severity], f.Reason, slog.String("subject", f.Subject))
		}
	}
	p.findings.forget(now, flapTime)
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
