package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// pageSize bounds the API objects alive at once. An informer would hold a whole listing before it converts any.
	// Smaller pages would let a listing under a low --kube-client-qps outlast its continuation token.
	pageSize = 200
	// watchSpan is how long the server keeps one watch open, before jitter.
	watchSpan = 5 * time.Minute
	// deniedRetry is how often a denied or absent resource is tried again.
	deniedRetry           = time.Minute
	firstRetry, lastRetry = 250 * time.Millisecond, 10 * time.Second
)

// Sink takes the objects of a Source. A Store is one.
type Sink interface {
	Put(runtime.Object)
	Delete(runtime.Object)
}

// Source is one resource to follow.
type Source struct {
	// Resource is in lower-case plural, as in model.Cluster.Blind.
	Resource string
	// Name is set if the source is a single object.
	Name string
	// Without says what davit does while it cannot read the resource. It is empty if davit cannot work then.
	Without string
	// Blank is an empty object of the kind.
	Blank runtime.Object
	List  func(context.Context, metav1.ListOptions) (runtime.Object, error)
	Watch func(context.Context, metav1.ListOptions) (watch.Interface, error)
	// Sink is nil for the store.
	Sink Sink
}

// follower keeps a sink in step with one source, and holds nothing of the objects but their names.
type follower struct {
	Source
	// listing numbers the listings, and known says in which of them each object was last seen.
	listing int
	known   map[objectKey]int
	// version is where a watch resumes; empty if a listing must come first.
	version string
}

// follow runs until ctx ends. It reports nil whenever the sink is in step, and the error whenever it falls out.
func (f *follower) follow(ctx context.Context, report func(error)) {
	delay := firstRetry
	for {
		started := time.Now()
		err := f.listAndWatch(ctx, func() { report(nil) })
		if ctx.Err() != nil {
			return
		}
		if time.Since(started) > lastRetry {
			delay = firstRetry
		}
		if expired(err) || refused(err) {
			f.version = ""
		}
		if err != nil {
			report(err)
		}
		pause := delay
		if refused(err) {
			pause = deniedRetry
		}
		delay = min(2*delay, lastRetry)
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(pause, 0.2)):
		}
	}
}

func refused(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsNotFound(err) }

func expired(err error) bool {
	return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) || apierrors.HasStatusCause(err, metav1.CauseTypeResourceVersionTooLarge)
}

func (f *follower) listAndWatch(ctx context.Context, inStep func()) error {
	if f.version == "" {
		if err := f.list(ctx); err != nil {
			return err
		}
	}
	span := wait.Jitter(watchSpan, 1)
	ctx, cancel := context.WithTimeout(ctx, span+callTimeout)
	defer cancel()
	unanswered := time.AfterFunc(callTimeout, cancel)
	stream, err := f.Watch(ctx, metav1.ListOptions{
		Watch: true, ResourceVersion: f.version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(span.Seconds())),
	})
	unanswered.Stop()
	if err != nil {
		return err
	}
	defer stream.Stop()
	// client-go answers a connection that timed out or was cut with no error and a closed stream.
	select {
	case event, open := <-stream.ResultChan():
		if !open {
			return errors.New("the connection closed before the watch began")
		}
		if err := f.apply(event); err != nil {
			return err
		}
	default:
	}
	inStep()
	for event := range stream.ResultChan() {
		if err := f.apply(event); err != nil {
			return err
		}
	}
	return nil
}

func (f *follower) apply(event watch.Event) error {
	if event.Type == watch.Error {
		return apierrors.FromObject(event.Object)
	}
	object, err := meta.Accessor(event.Object)
	if err != nil {
		return err
	}
	switch event.Type {
	case watch.Added, watch.Modified:
		f.known[keyOf(object)] = f.listing
		f.Sink.Put(event.Object)
	case watch.Deleted:
		delete(f.known, keyOf(object))
		f.Sink.Delete(event.Object)
	}
	f.version = object.GetResourceVersion()
	return nil
}

// list reads every object, page by page, and then deletes those that it did not meet.
func (f *follower) list(ctx context.Context) (err error) {
	f.listing++
	options := metav1.ListOptions{Limit: pageSize}
	for more := true; more; more = options.Continue != "" {
		if options.Continue, err = f.page(ctx, options); err != nil {
			f.version = ""
			return err
		}
	}
	for key, listing := range f.known {
		if listing != f.listing {
			gone := f.Blank.DeepCopyObject()
			gone.(metav1.Object).SetNamespace(key.namespace)
			gone.(metav1.Object).SetName(key.name)
			f.Sink.Delete(gone)
			delete(f.known, key)
		}
	}
	return nil
}

func (f *follower) page(ctx context.Context, options metav1.ListOptions) (next string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*callTimeout)
	defer cancel()
	page, err := f.List(ctx, options)
	if err != nil {
		return "", err
	}
	header, err := meta.ListAccessor(page)
	if err == nil {
		err = meta.EachListItem(page, func(item runtime.Object) error { return f.apply(watch.Event{Type: watch.Added, Object: item}) })
	}
	if err != nil {
		return "", errors.Join(fmt.Errorf("unexpected reply of type %T", page), err)
	}
	f.version = header.GetResourceVersion()
	return header.GetContinue(), nil
}
