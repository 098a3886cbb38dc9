// Package capacity serves the APIs through which other tools ask for room or limit it: ProvisioningRequest,
// CapacityBuffer and CapacityQuota. It hands them to the planner through the store, and answers in their statuses.
package capacity

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
)

// The findings about these APIs.
const (
	CodeStatusUnwritten model.Code = "CapacityStatusUnwritten"
	CodeUnreadable      model.Code = "CapacityObjectUnreadable"
)

const (
	// pause is the least time between two rounds.
	pause = 250 * time.Millisecond
	// writesPerRound keeps a backlog of statuses from delaying new requests.
	writesPerRound = 50
	callTimeout    = 30 * time.Second
)

// Service follows the objects of the APIs that are turned on. It is a controller.Observer.
type Service struct {
	client   dynamic.Interface
	store    *kube.Store
	settings *model.Settings
	clock    clock.PassiveClock
	wake     chan struct{}

	requests  *collection[request]
	buffers   *collection[buffer]
	quotas    *collection[quota]
	templates *collection[corev1.PodTemplate]
	// scalables belongs to the round that is running.
	scalables map[model.WorkloadKey]reading

	mu   sync.Mutex
	last outcome
}

// outcome is what the latest plan says.
type outcome struct {
	// snapshot is nil until there has been a plan.
	snapshot *model.Snapshot
	results  map[model.Object]model.ReservationResult
}

// New makes a service. It does nothing unless the settings turn one of the APIs on.
func New(client dynamic.Interface, store *kube.Store, settings *model.Settings, clock clock.PassiveClock) *Service {
	s := &Service{client: client, store: store, settings: settings, clock: clock, wake: make(chan struct{}, 1)}
	s.requests = newCollection[request](s, apiGroup, "provisioningrequests", "v1", "v1beta1")
	s.buffers = newCollection[buffer](s, apiGroup, "capacitybuffers", "v1beta1", "v1alpha1")
	s.quotas = newCollection[quota](s, apiGroup, "capacityquotas", "v1alpha1")
	s.templates = newCollection[corev1.PodTemplate](s, "", "podtemplates", "v1")
	return s
}

// Sources lists what to follow along with the store's own sources.
func (s *Service) Sources() []kube.Source {
	var sources []kube.Source
	on := s.settings.Capacity
	if on.ProvisioningRequests {
		sources = append(sources, s.requests.source("ProvisioningRequests get no answer"))
	}
	if on.BufferController || on.BufferInjection {
		sources = append(sources, s.buffers.source("no room is kept for CapacityBuffers"))
	}
	if len(sources) > 0 {
		sources = append(sources, s.templates.source("requests and buffers that name a PodTemplate get no room"))
	}
	if on.Quotas {
		sources = append(sources, s.quotas.source("CapacityQuotas are not enforced"))
	}
	return sources
}

// Refresh tells the store what the objects ask for, and writes nothing. Call it once the sources have been read, before
// the first plan and before Run.
func (s *Service) Refresh(ctx context.Context) { s.judge(ctx) }

// Run keeps the store and the objects' statuses up to date until ctx ends. Only the leader calls it.
func (s *Service) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
		}
		s.Round(ctx)
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// Round is one turn of Run.
func (s *Service) Round(ctx context.Context) {
	s.store.ReviewUnborn()
	writes := s.judge(ctx)
	if s.settings.DryRun {
		return
	}
	var finding *model.Finding
	for _, w := range writes[:min(len(writes), writesPerRound)] {
		// After a conflict or a deletion the watch brings the news, and with it another round.
		if err := w.send(ctx); err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
			finding = &model.Finding{Severity: model.Warning, Subject: w.resource, Reason: CodeStatusUnwritten.
				Because("cannot write the status of %s, so their users get no answer: %v", w.resource, err).Fix("grant patch on %s/status", w.resource)}
		}
	}
	s.store.SetFinding("capacity status", finding)
}

// Planned takes note of how the reservations fared.
func (s *Service) Planned(snapshot *model.Snapshot, plan *model.Plan, _ time.Duration) {
	if on := s.settings.Capacity; on == (model.CapacitySettings{ProcessorInstance: on.ProcessorInstance}) {
		return
	}
	last := outcome{snapshot: snapshot, results: map[model.Object]model.ReservationResult{}}
	for _, result := range plan.Reservations {
		last.results[result.Source] = result
	}
	s.mu.Lock()
	s.last = last
	s.mu.Unlock()
	s.poke()
}

// Happened does nothing: the plans say all that statuses need.
func (s *Service) Happened(model.Event) {}

func (s *Service) poke() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// round is one pass over all of the objects.
type round struct {
	*Service
	outcome
	now     time.Time
	cluster *model.Cluster
	// These are made on first use.
	newest    map[model.WorkloadKey]*model.Pod
	consumers map[name][]*model.Pod
	fetched   map[model.WorkloadKey]reading
}

// judge updates the store, and gives the status writes that are due.
func (s *Service) judge(ctx context.Context) (writes []write) {
	s.mu.Lock()
	r := &round{Service: s, outcome: s.last, now: s.clock.Now(), fetched: map[model.WorkloadKey]reading{}}
	s.mu.Unlock()
	r.cluster = s.store.Cluster()
	// Room that was promised comes first, and a buffer last: it is there to be used up.
	var booked, asked []*model.Reservation
	for _, object := range s.requests.oldestFirst() {
		status := requestStatus{Conditions: slices.Clone(object.Status.Conditions)}
		if reservation := r.request(object, &status); reservation != nil && provisioned(status.Conditions) {
			booked = append(booked, reservation)
		} else if reservation != nil {
			asked = append(asked, reservation)
		}
		writes = appendIfChanged(writes, s.requests, object, &object.Status, &status)
	}
	for _, object := range s.buffers.oldestFirst() {
		status := object.Status
		status.Conditions = slices.Clone(status.Conditions)
		if reservation := r.buffer(ctx, object, &status); reservation != nil {
			asked = append(asked, reservation)
		}
		writes = appendIfChanged(writes, s.buffers, object, &object.Status, &status)
	}
	var quotas []*model.Quota
	for _, object := range s.quotas.oldestFirst() {
		status := quotaStatus{Used: object.Status.Used, Conditions: slices.Clone(object.Status.Conditions)}
		if limit := r.quota(object, &status); limit != nil {
			quotas = append(quotas, limit)
		}
		writes = appendIfChanged(writes, s.quotas, object, &object.Status, &status)
	}
	s.scalables = r.fetched
	s.store.SetCapacity(append(booked, asked...), quotas)
	return writes
}

func appendIfChanged[T any](writes []write, c *collection[T], object *T, old, status any) []write {
	if equality.Semantic.DeepEqual(old, status) {
		return writes
	}
	return append(writes, write{c.resource, func(ctx context.Context) error { return c.writeStatus(ctx, object, status) }})
}

// write is a change of one object's status.
type write struct {
	resource string
	send     func(context.Context) error
}
