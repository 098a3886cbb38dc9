package kube

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// ErrLeaseLost ends the work of a replica that can no longer be sure that it is the only one acting.
var ErrLeaseLost = errors.New("lost the Lease")

// Election is the contest for Cluster Autoscaler's Lease, which keeps any two autoscalers from acting together.
type Election struct {
	Namespace, Name, Identity            string
	Duration, RenewDeadline, RetryPeriod time.Duration
	Log                                  *slog.Logger
}

// Lead waits for the Lease and runs work while it holds it. Work's context ends with ctx, or the moment that the Lease
// is lost. The Lease is released only after work has returned.
func (c *Client) Lead(ctx context.Context, e Election, work func(context.Context) error) error {
	term, end := context.WithCancelCause(ctx)
	defer end(nil)
	lock := &guardedLock{election: e, end: end, Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: e.Namespace, Name: e.Name},
		Client:     c.Typed.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: e.Identity},
	}}
	won := make(chan struct{})
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: e.Duration, RenewDeadline: e.RenewDeadline, RetryPeriod: e.RetryPeriod, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(context.Context) { close(won) },
			OnStoppedLeading: func() { end(ErrLeaseLost) },
			OnNewLeader: func(holder string) {
				if holder != e.Identity && holder != "" {
					e.Log.Info("standing by: another replica holds the Lease", "holder", holder)
				}
			},
		},
	})
	if err != nil {
		return fmt.Errorf("the --leader-elect timings do not fit together: %w", err)
	}
	contest, withdraw := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { elector.Run(contest) })
	defer running.Wait()
	defer withdraw()

	select {
	case <-won:
		err = work(term)
	case <-term.Done():
	}
	if ctx.Err() != nil {
		return nil
	}
	if term.Err() != nil {
		return context.Cause(term)
	}
	return err
}

// guardedLock ends the term at the first sign of loss. client-go alone keeps trying until the renew deadline, even
// after it has read another holder's name.
type guardedLock struct {
	resourcelock.Interface
	election Election
	end      context.CancelCauseFunc
	// expiry is nil until the Lease has been held.
	expiry *time.Timer
}

func (l *guardedLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err == nil && l.expiry != nil && record.HolderIdentity != l.Identity() {
		l.end(fmt.Errorf("%w %s to %q", ErrLeaseLost, l.Describe(), record.HolderIdentity))
	}
	l.giveUpIfForbidden(err)
	return record, raw, err
}

func (l *guardedLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.written(record, l.Interface.Create(ctx, record))
}

func (l *guardedLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.written(record, l.Interface.Update(ctx, record))
}

func (l *guardedLock) written(record resourcelock.LeaderElectionRecord, err error) error {
	l.giveUpIfForbidden(err)
	if err != nil {
		return err
	}
	if l.expiry != nil {
		l.expiry.Stop()
	}
	l.expiry = time.AfterFunc(time.Until(record.RenewTime.Add(l.election.RenewDeadline)), func() {
		l.end(fmt.Errorf("%w %s: it could not be renewed within %s", ErrLeaseLost, l.Describe(), l.election.RenewDeadline))
	})
	return nil
}

// giveUpIfForbidden keeps a replica that can never lead from passing for a standby.
func (l *guardedLock) giveUpIfForbidden(err error) {
	if apierrors.IsForbidden(err) || (apierrors.IsNotFound(err) && missingNamespace(err)) {
		l.end(fmt.Errorf("cannot use the Lease %s: %w; check --namespace, and grant create, get and update on that Lease", l.Describe(), err))
	}
}

func missingNamespace(err error) bool {
	var status *apierrors.StatusError
	return errors.As(err, &status) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"
}
