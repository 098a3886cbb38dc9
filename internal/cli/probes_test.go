package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/davit-autoscaler/davit/internal/assemble"
	"github.com/davit-autoscaler/davit/internal/controller"
	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/model"
)

func TestProbes(t *testing.T) {
	for name, c := range map[string]struct {
		leads        bool
		plans        []model.Code // one every five minutes, each with this finding
		then         time.Duration
		ready, alive bool
	}{
		"standby":                {then: time.Hour, ready: true, alive: true},
		"before the first plan":  {leads: true, then: 19 * time.Minute, alive: true},
		"never a plan":           {leads: true, then: 21 * time.Minute},
		"working":                {leads: true, plans: []model.Code{""}, then: 9 * time.Minute, ready: true, alive: true},
		"stuck":                  {leads: true, plans: []model.Code{""}, then: 11 * time.Minute, ready: true},
		"no group, for long":     {leads: true, plans: slices.Repeat([]model.Code{assemble.CodeNoManagedGroup}, 12), alive: true},
		"AWS is away, briefly":   {leads: true, plans: append([]model.Code{""}, slices.Repeat([]model.Code{controller.CodeGroupsUnreadable}, 2)...), alive: true},
		"AWS is away, for long":  {leads: true, plans: append([]model.Code{""}, slices.Repeat([]model.Code{controller.CodeGroupsUnreadable}, 4)...)},
		"an outage of the nodes": {leads: true, plans: slices.Repeat([]model.Code{assemble.CodeOutage}, 12), ready: true, alive: true},
	} {
		options, _ := flags.Parse(nil)
		p := newProbes(options)
		p.standBy()
		if c.leads {
			p.lead()
		}
		now := time.Now()
		for _, code := range c.plans {
			now = now.Add(5 * time.Minute)
			findings := []model.Finding{{Reason: code.Because("why")}}
			p.Planned(&model.Snapshot{At: now, Sources: model.Sources{Cluster: &model.Cluster{}}, Findings: findings}, nil, 0)
		}
		if now = now.Add(c.then); (p.unready(now) == "") != c.ready || (p.dead(now) == "") != c.alive {
			t.Errorf("%s: unready %q, dead %q", name, p.unready(now), p.dead(now))
		}
	}
}

func TestLivenessFollowsItsFlags(t *testing.T) {
	for want, c := range map[string]struct{ leading, planned, succeeded time.Duration }{
		"":                               {leading: time.Hour, planned: 50 * time.Second, succeeded: 110 * time.Second},
		"no plan for 1m0s":               {leading: time.Hour, planned: 70 * time.Second, succeeded: 70 * time.Second},
		"no plan has succeeded for 2m0s": {leading: time.Hour, planned: time.Second, succeeded: 130 * time.Second},
		"no plan has succeeded in the 3m0s since the start": {leading: 190 * time.Second},
	} {
		options, _ := flags.Parse([]string{"--max-inactivity=1m", "--max-failing-time=2m", "--max-startup-time=3m"})
		p, now := newProbes(options), time.Now()
		if p.leading = now.Add(-c.leading); c.planned > 0 {
			p.planned, p.succeeded = now.Add(-c.planned), now.Add(-c.succeeded)
		}
		if got, _, _ := strings.Cut(p.dead(now), ":"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLogGoesWhereTheFlagsSay(t *testing.T) {
	for line, want := range map[string]struct{ stderr, file string }{
		"--v=4":               {stderr: "level=INFO"},
		"--v=5":               {stderr: "level=DEBUG"},
		"--logtostderr=false": {file: "level=INFO"},
		"--logging-format=json --logtostderr=false --alsologtostderr": {`"level":"INFO"`, `"level":"INFO"`},
	} {
		path := filepath.Join(t.TempDir(), "log")
		options, _ := flags.Parse(append(strings.Fields(line), "--log-file="+path))
		var stderr bytes.Buffer
		log, err := newLogger(options.Log, &stderr)
		if err != nil {
			t.Fatal(err)
		}
		log.Debug("first")
		log.Info("second")
		file, _ := os.ReadFile(path)
		for _, pair := range [][2]string{{stderr.String(), want.stderr}, {string(file), want.file}} {
			if first, _, _ := strings.Cut(pair[0], "\n"); !strings.Contains(first, pair[1]) || (pair[1] == "") != (first == "") {
				t.Errorf("%s: got %q, want %q first", line, pair[0], pair[1])
			}
		}
	}
}
