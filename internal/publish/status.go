package publish

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
)

// The status is written when it changes, at most every statusGap, and at least every statusAge to show that davit lives.
const statusGap, statusAge = 2 * time.Second, 55 * time.Second

// status is Cluster Autoscaler's status format.
type status struct {
	Time             string       `json:"time"`
	AutoscalerStatus string       `json:"autoscalerStatus"`
	Message          string       `json:"message,omitempty"`
	ClusterWide      conditions   `json:"clusterWide"`
	NodeGroups       []conditions `json:"nodeGroups,omitempty"`
}

type conditions struct {
	Name      string    `json:"name,omitempty"`
	Health    condition `json:"health"`
	ScaleUp   condition `json:"scaleUp"`
	ScaleDown condition `json:"scaleDown"`
}

type condition struct {
	Status              string       `json:"status"`
	NodeCounts          *nodeCounts  `json:"nodeCounts,omitempty"`
	CloudProviderTarget *int         `json:"cloudProviderTarget,omitempty"`
	MinSize             *int         `json:"minSize,omitempty"`
	MaxSize             *int         `json:"maxSize,omitempty"`
	Candidates          int          `json:"candidates,omitempty"`
	BackoffInfo         *backoffInfo `json:"backoffInfo,omitempty"`
	LastProbeTime       time.Time    `json:"lastProbeTime"`
	LastTransitionTime  time.Time    `json:"lastTransitionTime"`
}

type backoffInfo struct {
	ErrorCode    string `json:"errorCode"`
	ErrorMessage string `json:"errorMessage"`
}

type statusWriter struct {
	// content is the last status written, without its times.
	content     status
	written     time.Time
	writing     bool
	transitions map[string]transition
}

type transition struct {
	status string
	at     time.Time
}

func (p *Publisher) writeStatus(snap *model.Snapshot, c *census) {
	w, now := &p.status, snap.At
	if !p.Report.Status || p.Settings.DryRun || w.writing || now.Sub(w.written) < statusGap {
		return
	}
	content := describe(snap, c)
	if now.Sub(w.written) < statusAge && reflect.DeepEqual(content, w.content) {
		return
	}
	w.content, w.written, w.writing = content, now, true
	dated := w.date(content, now)
	p.Tasks.Go(func(ctx context.Context) func() {
		text, err := yaml.Marshal(dated)
		if err == nil {
			err = p.Kube.SetStatus(ctx, string(text), now)
		}
		return func() {
			p.logDenial(CodeStatusUnwritten, err, "grant create on ConfigMaps, and get and update on this one")
			if w.writing = false; err != nil {
				w.content = status{}
			}
		}
	})
}

func describe(snap *model.Snapshot, c *census) status {
	s := status{AutoscalerStatus: "Running", ClusterWide: conditionsOf(&c.all, c.healthy)}
	if reason := Unhealthy(snap); reason != nil {
		s.Message = reason.String()
	}
	for _, g := range c.managed {
		healthy := c.groupHealthy(g.Name)
		group := conditionsOf(c.groups[g.Name], healthy)
		group.Name = string(g.Name)
		group.Health.CloudProviderTarget, group.Health.MinSize, group.Health.MaxSize = new(g.Size+g.Unfilled), new(g.Min), new(g.Max)
		switch b := backoffOf(snap, g); {
		case c.groups[g.Name].coming > 0:
		case !healthy:
			group.ScaleUp.Status = "Unhealthy"
		case b != nil:
			group.ScaleUp.Status = "Backoff"
			group.ScaleUp.BackoffInfo = &backoffInfo{cmp.Or(b.ErrorCode, string(b.Reason.Code)), fmt.Sprintf("%.500s", b.Reason.Text)}
		}
		s.NodeGroups = append(s.NodeGroups, group)
	}
	return s
}

func conditionsOf(t *tally, healthy bool) conditions {
	choose := func(yes bool, a, b string) string {
		if yes {
			return a
		}
		return b
	}
	return conditions{
		Health:    condition{Status: choose(healthy, "Healthy", "Unhealthy"), NodeCounts: new(t.nodeCounts)},
		ScaleUp:   condition{Status: choose(t.coming > 0, "InProgress", "NoActivity")},
		ScaleDown: condition{Status: choose(t.candidates > 0, "CandidatesPresent", "NoCandidates"), Candidates: t.candidates},
	}
}

// date gives a copy of the status its times.
func (w *statusWriter) date(s status, now time.Time) status {
	s.Time = now.Format(kube.StatusTimeLayout)
	now = now.UTC().Truncate(time.Second)
	before := w.transitions
	w.transitions = map[string]transition{}
	stamp := func(c conditions) conditions {
		for name, one := range map[string]*condition{"health": &c.Health, "up": &c.ScaleUp, "down": &c.ScaleDown} {
			last := before[name+c.Name]
			if last.status != one.Status {
				last = transition{one.Status, now}
			}
			w.transitions[name+c.Name], one.LastProbeTime, one.LastTransitionTime = last, now, last.at
		}
		return c
	}
	groups := s.NodeGroups
	s.ClusterWide, s.NodeGroups = stamp(s.ClusterWide), nil
	for _, group := range groups {
		s.NodeGroups = append(s.NodeGroups, stamp(group))
	}
	return s
}
