// Package agenda orders tasks by the time at which they are due. It is the core of virtual time.
package agenda

import (
	"container/heap"
	"time"
)

// Agenda is a set of timed tasks. Tasks that are due together come out in the order they went in. The zero value is empty.
type Agenda struct {
	entries entries
	added   int
}

// Add schedules task.
func (a *Agenda) Add(at time.Time, task func()) {
	a.added++
	heap.Push(&a.entries, entry{at, a.added, task})
}

// Next returns when the first task is due, or false if there is none.
func (a *Agenda) Next() (time.Time, bool) {
	if len(a.entries) == 0 {
		return time.Time{}, false
	}
	return a.entries[0].at, true
}

// Pop removes and returns the first task if it is due by now. Otherwise the task is nil.
func (a *Agenda) Pop(now time.Time) (time.Time, func()) {
	if at, ok := a.Next(); !ok || at.After(now) {
		return time.Time{}, nil
	}
	e := heap.Pop(&a.entries).(entry)
	return e.at, e.task
}

type entry struct {
	at    time.Time
	order int
	task  func()
}

type entries []entry

func (e entries) Len() int      { return len(e) }
func (e entries) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e *entries) Push(x any)   { *e = append(*e, x.(entry)) }

func (e entries) Less(i, j int) bool {
	if e[i].at.Equal(e[j].at) {
		return e[i].order < e[j].order
	}
	return e[i].at.Before(e[j].at)
}

func (e *entries) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
