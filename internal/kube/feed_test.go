package kube

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"

	"github.com/davit-autoscaler/davit/internal/model"
)

func (e *edge) await(what string, holds func() bool) {
	e.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			e.Fatalf("never saw %s", what)
		}
	}
}

func (e *edge) feed() *Feed { return e.client.Feed(e.Context(), e.store, e.client.Sources(e.settings)) }

func TestFeedPagesWatchesAndListsAgain(t *testing.T) {
	e := newEdge(t)
	const pods = 2*pageSize + 1
	for i := range pods {
		e.server.Put("pods", testPod(fmt.Sprint("p", i), ""))
	}
	feed := e.feed()
	<-feed.Synced()
	e.same("pending, pages, findings", []int{len(e.store.Cluster().Pending), e.server.Calls("LIST", "pods"), len(e.store.Cluster().Findings)}, []int{pods, 3, 0})
	e.server.Put("nodes", testNode("n"))
	e.await("the new node", func() bool { return len(e.store.Cluster().Nodes) == 1 })
	e.server.Lose("pods", "ns", "p7")
	e.await("the deletion that the watch missed", func() bool {
		cluster := e.store.Cluster()
		e.same("findings for a routine expiry", len(cluster.Findings), 0)
		return len(cluster.Pending) == pods-1 && !cluster.Stale
	})
}

func TestOptionalSourcesGoBlindAndNeverHang(t *testing.T) {
	e := newEdge(t)
	e.server.Refuse(func(verb, resource string) *apierrors.StatusError {
		return map[string]*apierrors.StatusError{
			"WATCH poddisruptionbudgets": forbidden(),
			"LIST deviceclasses":         apierrors.NewNotFound(corev1.Resource(resource), ""),
			"LIST jobs":                  apierrors.NewBadRequest("broken"),
		}[verb+" "+resource]
	})
	feed := e.feed()
	<-feed.Synced()
	codes := map[string]model.Code{}
	for _, f := range e.store.Cluster().Findings {
		codes[f.Subject] = f.Code
	}
	e.same("findings", codes, map[string]model.Code{"poddisruptionbudgets": CodeWatchDenied, "deviceclasses": CodeAPIAbsent, "jobs": CodeWatchBroken})
	e.same("blind", e.store.Cluster().Blind, map[string]bool{"poddisruptionbudgets": true, "deviceclasses": true, "jobs": true})
	e.same("trouble", feed.Trouble() == nil, true)
	e.server.Refuse(nil)
	e.await("jobs again", func() bool { return !e.store.Cluster().Blind["jobs"] })
}

func TestEssentialSourceIsTrouble(t *testing.T) {
	e := newEdge(t)
	e.refuse("LIST pods", forbidden())
	feed := e.feed()
	e.await("trouble", func() bool { return feed.Trouble() != nil })
	e.same("trouble", []any{feed.Trouble().String(), e.store.Cluster().Stale},
		[]any{"reading pods is forbidden, so davit cannot work; grant list and watch on pods", true})
	select {
	case <-feed.Synced():
		t.Error("synced without pods")
	default:
	}
	e.same("Load fails too", e.client.Load(t.Context(), e.store, e.client.Sources(e.settings)) != nil, true)
}

func TestWatchThatNeverBeginsIsTrouble(t *testing.T) {
	e := newEdge(t)
	nodes := e.client.Sources(e.settings)[0]
	nodes.Watch = func(context.Context, metav1.ListOptions) (watch.Interface, error) { return watch.NewEmptyWatch(), nil }
	e.client.Feed(t.Context(), e.store, []Source{nodes})
	e.await("a stale view", func() bool { return e.store.Cluster().Stale })
}

func (e *edge) lease() *coordinationv1.Lease {
	return e.server.Get("leases", "ns", "lease").(*coordinationv1.Lease)
}

// election has a renew deadline that no test outlasts.
func election() Election {
	return Election{
		Namespace: "ns", Name: "lease", Identity: "me", Log: slog.New(slog.DiscardHandler),
		Duration: 2 * time.Hour, RenewDeadline: time.Hour, RetryPeriod: 10 * time.Millisecond,
	}
}

func TestLeaseIsReleasedOnlyAfterTheWork(t *testing.T) {
	e := newEdge(t)
	ctx, stop := context.WithCancel(t.Context())
	e.must(e.client.Lead(ctx, election(), func(term context.Context) error {
		stop()
		<-term.Done()
		renewals := e.server.Calls("PUT", "leases")
		e.await("another renewal", func() bool { return e.server.Calls("PUT", "leases") > renewals })
		e.same("holder while the work winds down", *e.lease().Spec.HolderIdentity, "me")
		return nil
	}))
	e.same("holder afterwards", *e.lease().Spec.HolderIdentity, "")
}

func TestTermEndsWhenTheLeaseIsLost(t *testing.T) {
	takeOver := func(e *edge) {
		lease := e.lease()
		lease.Spec.HolderIdentity = new("other")
		e.server.Put("leases", lease)
	}
	cutOff := func(e *edge) { e.refuse("PUT leases", apierrors.NewBadRequest("down")) }
	for deadline, lose := range map[time.Duration]func(*edge){time.Hour: takeOver, time.Second: cutOff} {
		e, contest := newEdge(t), election()
		contest.RenewDeadline = deadline
		err := e.client.Lead(t.Context(), contest, func(term context.Context) error {
			lose(e)
			e.await("the end of the term", func() bool { return term.Err() != nil })
			return nil
		})
		e.same("lost", errors.Is(err, ErrLeaseLost), true)
		if deadline == time.Hour {
			e.same("holder", *e.lease().Spec.HolderIdentity, "other")
		}
	}
}

func TestForbiddenLeaseIsAnErrorAndNotAStandby(t *testing.T) {
	e := newEdge(t)
	e.refuse("GET leases", forbidden())
	err := e.client.Lead(t.Context(), election(), func(context.Context) error { return nil })
	e.same("forbidden", apierrors.IsForbidden(err), true)
}

func TestClientKeepsToItsRateAndBurst(t *testing.T) {
	e := newEdge(t)
	e.server.Put("nodes", testNode("n"))
	client, err := NewClient(&rest.Config{Host: e.server.URL}, ClientOptions{QPS: 0.001, Burst: 3})
	e.must(err)
	// A call whose turn lies past its deadline fails at once.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for range 5 {
		_, err = client.GetNode(ctx, "n")
	}
	e.same("calls made, and the last refused", []any{e.server.Calls("GET", "nodes"), err != nil}, []any{3, true})
}

func TestBacklogDelaysNeitherStateNorActions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pacer, start := newPacer(10, 1), time.Now()
		var backlog sync.WaitGroup
		for range 100 {
			backlog.Go(func() { _ = pacer.wait(t.Context(), laneEvent) })
			backlog.Go(func() { _ = pacer.wait(t.Context(), laneNomination) })
		}
		synctest.Wait()
		if err := pacer.wait(t.Context(), laneState); err != nil || time.Since(start) > 0 {
			t.Errorf("a state write waited %s: %v", time.Since(start), err)
		}
		if err := pacer.wait(t.Context(), laneAction); err != nil || time.Since(start) > 400*time.Millisecond {
			t.Errorf("an action waited %s: %v", time.Since(start), err)
		}
		if backlog.Wait(); time.Since(start) < 20*time.Second {
			t.Errorf("202 calls at 10 a second took %s of virtual time", time.Since(start))
		}
	})
}
