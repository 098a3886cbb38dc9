package kube

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/davit-autoscaler/davit/internal/model"
)

// The findings about watches.
const (
	CodeWatchDenied model.Code = "WatchDenied"
	CodeAPIAbsent   model.Code = "APIAbsent"
	CodeWatchBroken model.Code = "WatchBroken"
)

// blindAfter is how long the last known objects of a broken optional watch are trusted. It outlasts the restart of an API server.
const blindAfter = time.Minute

// Feed keeps a store in step with a cluster.
type Feed struct {
	store  *Store
	synced chan struct{}

	mu sync.Mutex
	// awaited holds the sources that have yet to be read, or if they are optional, to fail.
	awaited map[string]bool
	// broken holds the essential sources that are out of step.
	broken map[string]model.Reason
}

// Feed follows the sources until ctx ends.
func (c *Client) Feed(ctx context.Context, store *Store, sources []Source) *Feed {
	store.SetEndpoint(c.endpoint, c.authorities)
	feed := &Feed{store: store, synced: make(chan struct{}), awaited: map[string]bool{}, broken: map[string]model.Reason{}}
	for _, source := range sources {
		feed.awaited[source.id()] = true
	}
	for _, source := range sources {
		go newFollower(source, store).follow(ctx, feed.reporter(source))
	}
	return feed
}

// Load reads the sources once, for a command that does not stay.
func (c *Client) Load(ctx context.Context, store *Store, sources []Source) error {
	store.SetEndpoint(c.endpoint, c.authorities)
	reads, ctx := errgroup.WithContext(ctx)
	for _, source := range sources {
		reads.Go(func() error {
			err := newFollower(source, store).list(ctx)
			if err != nil && source.Without == "" {
				return fmt.Errorf("%s", source.finding(err).Reason)
			}
			if err != nil {
				store.SetBlind(source.id(), source.finding(err))
			}
			return nil
		})
	}
	return reads.Wait()
}

func newFollower(source Source, store *Store) *follower {
	if source.Sink == nil {
		source.Sink = store
	}
	return &follower{Source: source, known: map[objectKey]int{}}
}

// Synced is closed once nodes and pods have been read, and every other source has been read or has failed.
func (f *Feed) Synced() <-chan struct{} { return f.synced }

// Trouble says why nodes or pods cannot be followed now; nil if they can.
func (f *Feed) Trouble() *model.Reason {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.trouble()
}

func (f *Feed) trouble() *model.Reason {
	if len(f.broken) == 0 {
		return nil
	}
	return new(f.broken[slices.Min(slices.Collect(maps.Keys(f.broken)))])
}

func (f *Feed) reporter(source Source) func(error) {
	var failingSince time.Time
	return func(err error) {
		if err == nil {
			failingSince = time.Time{}
		} else if failingSince.IsZero() {
			failingSince = time.Now()
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		switch {
		case source.Without == "":
			f.reportEssential(source, err)
		case err == nil:
			f.store.SetBlind(source.id(), nil)
		case refused(err) || f.awaited[source.id()] || (time.Since(failingSince) > blindAfter && len(f.broken) == 0):
			f.store.SetBlind(source.id(), source.finding(err))
		}
		if f.awaited[source.id()] && (err == nil || source.Without != "") {
			if delete(f.awaited, source.id()); len(f.awaited) == 0 {
				close(f.synced)
			}
		}
	}
}

// reportEssential gives one finding for nodes and pods together, and none for the routine expiry of a watch.
func (f *Feed) reportEssential(source Source, err error) {
	delete(f.broken, source.id())
	if err != nil {
		f.broken[source.id()] = source.finding(err).Reason
	}
	f.store.SetStale(len(f.broken) > 0)
	if reason := f.trouble(); reason == nil {
		f.store.SetFinding("stale", nil)
	} else if !expired(err) && err != nil {
		f.store.SetFinding("stale", &model.Finding{Severity: model.Fault, Reason: *reason})
	}
}

func (s Source) id() string { return path.Join(s.Resource, s.Name) }

func (s Source) finding(err error) *model.Finding {
	effect := s.Without
	if effect == "" {
		effect = "davit cannot work"
	}
	finding := &model.Finding{Severity: model.Warning, Subject: s.id()}
	switch {
	case apierrors.IsForbidden(err):
		finding.Reason = CodeWatchDenied.Because("reading %s is forbidden, so %s", s.id(), effect).
			Fix("grant list and watch on %s", s.Resource)
	case apierrors.IsNotFound(err):
		finding.Severity = model.Info
		finding.Reason = CodeAPIAbsent.Because("this cluster does not serve %s in a version that davit reads, so %s", s.id(), effect)
	default:
		finding.Reason = CodeWatchBroken.Because("cannot read %s, so %s: %v", s.id(), effect, err).Fix("davit keeps trying")
	}
	return finding
}
