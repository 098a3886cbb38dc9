package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/task"
)

// Adopt takes a full listing. A group that was read more recently by itself keeps that read.
func (l *Ledger) Adopt(listing *model.Inventory) {
	previous := l.Inventory
	l.Inventory = listing
	if previous != nil {
		l.merge(previous.Groups, false)
		l.keepMissing(previous.Groups)
	}
	l.Outdated = true
}

// missingTime is how long a group with nodes on their way outlasts listings that leave it out.
const missingTime = 2 * time.Minute

// keepMissing keeps one incomplete listing from voiding the launches in flight, which would then be made again.
func (l *Ledger) keepMissing(previous []*model.GroupFacts) {
	missing := map[model.GroupName]time.Time{}
	for _, g := range previous {
		since := cmp.Or(l.missing[g.Name], l.Now())
		if l.Inventory.Group(g.Name) == nil && l.Now().Sub(since) < missingTime &&
			slices.ContainsFunc(l.State.Slots, func(s *model.Slot) bool { return s.Group == g.Name }) {
			missing[g.Name], l.Inventory.Groups = since, append(l.Inventory.Groups, g)
			slices.SortFunc(l.Inventory.Groups, func(a, b *model.GroupFacts) int { return cmp.Compare(a.Name, b.Name) })
		}
	}
	l.missing = missing
}

// Reread reads some groups afresh, with their launch failures since a time unless that is zero.
func (l *Ledger) Reread(f *task.Flow, names []model.GroupName, failuresSince time.Time) error {
	var groups []*model.GroupFacts
	err := f.Call(func(ctx context.Context) (err error) {
		groups, err = l.Cloud.Refresh(ctx, names, failuresSince)
		return err
	})
	if err != nil {
		return err
	}
	l.merge(groups, true)
	l.Outdated = true
	for _, name := range names {
		if !slices.ContainsFunc(groups, func(g *model.GroupFacts) bool { return g.Name == name }) {
			return fmt.Errorf("AWS no longer lists group %s", name)
		}
	}
	return nil
}

// Fresh is the group as read within maxAge.
func (l *Ledger) Fresh(f *task.Flow, name model.GroupName, maxAge time.Duration) (*model.GroupFacts, error) {
	if g := l.Inventory.Group(name); g == nil || l.Now().Sub(g.ReadAt) >= maxAge {
		if err := l.Reread(f, []model.GroupName{name}, time.Time{}); err != nil {
			return nil, err
		}
	}
	if !l.Ours(name) {
		return nil, fmt.Errorf("group %s is no longer proven to be this cluster's", name)
	}
	return l.Inventory.Group(name), nil
}

func (l *Ledger) merge(reads []*model.GroupFacts, winTies bool) {
	merged := *l.Inventory
	merged.Groups = slices.Clone(merged.Groups)
	byName := make(map[model.GroupName]*model.GroupFacts, len(reads))
	for _, g := range reads {
		byName[g.Name] = g
	}
	for i, held := range merged.Groups {
		if g := byName[held.Name]; g != nil && (g.ReadAt.After(held.ReadAt) || (winTies && g.ReadAt.Equal(held.ReadAt))) {
			merged.Groups[i] = g
		}
	}
	l.Inventory = &merged
}

// Member finds an instance in the last read of its group.
func (l *Ledger) Member(group model.GroupName, id model.InstanceID) (model.Instance, bool) {
	if g := l.Inventory.Group(group); g != nil {
		for _, instance := range g.Instances {
			if instance.ID == id {
				return instance, true
			}
		}
	}
	return model.Instance{}, false
}
