package ledger

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
)

// CodeStateUnavailable is given while the state cannot be read or stored.
const CodeStateUnavailable model.Code = "StateUnavailable"

const (
	// lazyGap spaces the saves that no action waits for.
	lazyGap = 2 * time.Second
	// maxStateBytes leaves room for the status in a ConfigMap's 1 MiB.
	maxStateBytes = 700 << 10

	stateRemedy = "davit changes nothing in AWS until it may get, create and update the status ConfigMap"
)

type journal struct {
	stored []byte
	// waiting is the save that will hold the state as it is now; nil if nothing waits for one.
	waiting    *save
	touched    bool
	superseded bool
}

type save struct {
	done bool
	err  error
}

// Commit returns once the state, as it is now, is stored. Flows that commit together share one write.
func (l *Ledger) Commit(f *task.Flow) error {
	if l.journal.waiting == nil {
		l.journal.waiting = &save{}
	}
	mine := l.journal.waiting
	f.Until(time.Time{}, func() bool { return mine.done })
	return mine.err
}

// Touch asks for the state to be stored soon, if it has changed.
func (l *Ledger) Touch() { l.journal.touched = true }

// Superseded reports whether another process has written the state. Everything in flight is then void.
func (l *Ledger) Superseded() bool { return l.journal.superseded }

// KeepState is the flow that loads the state and then stores it whenever asked.
func (l *Ledger) KeepState(f *task.Flow) {
	l.load(f)
	j := &l.journal
	var saved time.Time
	for !l.Settings.DryRun && !j.superseded {
		f.Until(time.Time{}, func() bool { return j.waiting != nil || j.touched })
		f.Until(saved.Add(lazyGap), func() bool { return j.waiting != nil })
		batch := j.waiting
		j.waiting, j.touched = nil, false
		err := l.store(f)
		saved = l.Now()
		if j.superseded = errors.Is(err, kube.ErrStateChanged); j.superseded {
			return
		}
		l.Trouble(CodeStateUnavailable, err, "cannot store davit's state", stateRemedy)
		if err != nil {
			// The pause keeps a flow that plans again on failure from spinning.
			f.Sleep(time.Second)
			j.touched = true
		}
		if batch != nil {
			batch.done, batch.err = true, err
		}
	}
}

func (l *Ledger) load(f *task.Flow) {
	for attempt := 0; ; attempt++ {
		var state *model.State
		err := f.Call(func(ctx context.Context) (err error) {
			state, err = l.Kube.LoadState(ctx)
			return err
		})
		if l.Settings.DryRun && err != nil {
			state, err = model.NewState(), nil
		}
		l.Trouble(CodeStateUnavailable, err, "cannot read davit's state", stateRemedy)
		if err == nil {
			state.Arguments = l.Settings.Arguments
			rewind(state, l.Now())
			l.State = state
			return
		}
		f.Sleep(RetryDelay(attempt))
	}
}

// rewind brings back the times that a process with a faster clock has left in the future, which would hold up launches
// and terminations in flight until this clock caught up.
func rewind(state *model.State, now time.Time) {
	var times []*time.Time
	for _, g := range state.Groups {
		times = append(times, &g.WrittenAt, &g.SuspendedAt, &g.ResumedAt)
	}
	for _, slot := range state.Slots {
		times = append(times, &slot.Opened, &slot.Usable)
	}
	for _, ending := range state.Endings {
		times = append(times, &ending.At)
	}
	for _, t := range times {
		if t.After(now) {
			*t = now
		}
	}
}

func (l *Ledger) store(f *task.Flow) error {
	encoded, err := encode(l.State)
	if err != nil || bytes.Equal(encoded, l.journal.stored) {
		return err
	}
	l.journal.stored = nil
	if err := f.Call(func(ctx context.Context) error { return l.Kube.SaveState(ctx, encoded) }); err != nil {
		return err
	}
	l.journal.stored = encoded
	return nil
}

// encode leaves out bookings, timers and learned shapes when they would not fit. Losing those in a restart costs only
// time and money, while failing to store an intent would stop scaling.
func encode(state *model.State) ([]byte, error) {
	encoded, err := json.Marshal(state)
	if err != nil || len(encoded) <= maxStateBytes {
		return encoded, err
	}
	lean := *state
	lean.Unneeded, lean.Slots = nil, nil
	for _, slot := range state.Slots {
		bare := *slot
		bare.Booked = nil
		lean.Slots = append(lean.Slots, &bare)
	}
	if encoded, err = json.Marshal(&lean); err != nil || len(encoded) <= maxStateBytes {
		return encoded, err
	}
	lean.Shapes = nil
	return json.Marshal(&lean)
}
