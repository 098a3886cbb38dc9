package publish

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/davit-autoscaler/davit/internal/launch"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan/grow"
)

// ca prefixes the metrics that keep Cluster Autoscaler's names.
const ca = "cluster_autoscaler_"

var gpuLabels = []string{"gpu_resource_name", "gpu_name", "dra_drivers"}

// metrics holds the counters and histograms; the gauges are on its boards.
type metrics struct {
	settings *model.Settings
	perGroup bool
	// always is replaced by every plan, and full only by one with a scale-down pass.
	always, full board
	// templates holds a new node of each group, which a failed launch does not carry.
	templates map[model.GroupName]*model.Node

	scaledUp, scaledDown, failedUp, failedNodes, evicted, errors, skipped *prometheus.CounterVec
	gpuUp, gpuDown, gpuFailed, removals                                   *prometheus.CounterVec
	unregistered                                                          prometheus.Counter
	activity                                                              *prometheus.GaugeVec
	durations                                                             *prometheus.HistogramVec
	quantiles                                                             *prometheus.SummaryVec
	reaction                                                              prometheus.Histogram
}

func newMetrics(registry prometheus.Registerer, settings *model.Settings, perGroup bool) *metrics {
	auto := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	byReason := append([]string{"reason"}, gpuLabels...)
	m := &metrics{
		settings: settings, perGroup: perGroup, templates: map[model.GroupName]*model.Node{},
		scaledUp:    counter(ca+"scaled_up_nodes_total", "Nodes launched.", gpuLabels...),
		scaledDown:  counter(ca+"scaled_down_nodes_total", "Nodes removed.", byReason...),
		failedUp:    counter(ca+"failed_scale_ups_total", "Launches that failed.", byReason...),
		failedNodes: counter(ca+"failed_node_creations_total", "Nodes that a failed launch did not deliver.", "reason"),
		evicted:     counter(ca+"evicted_pods_total", "Evictions.", "eviction_result"),
		errors:      counter(ca+"errors_total", "Failed actions.", "type"),
		skipped:     counter(ca+"skipped_scale_events_count", "Plans that a resource limit held back.", "direction", "reason"),
		gpuUp:       counter(ca+"scaled_up_gpu_nodes_total", "GPU nodes launched.", gpuLabels[:2]...),
		gpuDown:     counter(ca+"scaled_down_gpu_nodes_total", "GPU nodes removed.", byReason[:3]...),
		gpuFailed:   counter(ca+"failed_gpu_scale_ups_total", "Launches of GPU nodes that failed.", byReason[:3]...),
		removals:    counter("davit_removed_nodes_total", "Nodes removed, by davit's own cause.", "group", "cause"),
		unregistered: auto.NewCounter(prometheus.CounterOpts{
			Name: ca + "old_unregistered_nodes_removed_count", Help: "Instances ended because they never became Nodes.",
		}),
		activity: auto.NewGaugeVec(prometheus.GaugeOpts{Name: ca + "last_activity", Help: "When each activity last ran, in Unix seconds."}, []string{"activity"}),
		durations: auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: ca + "function_duration_seconds", Help: "Time taken by a plan.", Buckets: prometheus.ExponentialBucketsRange(0.1, 1800, 150),
		}, []string{"function"}),
		quantiles: auto.NewSummaryVec(prometheus.SummaryOpts{
			Name: ca + "function_duration_quantile_seconds", Help: "Time taken by a plan.", MaxAge: time.Hour,
			Objectives: map[float64]float64{0.5: 0.05, 0.9: 0.01, 0.99: 0.001},
		}, []string{"function"}),
		reaction: auto.NewHistogram(prometheus.HistogramOpts{
			Name: "davit_reaction_seconds", Help: "Time from the scheduler's refusal of a pod to AWS's accepting a launch for it.",
			Buckets: prometheus.ExponentialBuckets(0.125, 2, 14),
		}),
	}
	m.scaledUp.WithLabelValues("", "", "")
	for _, reason := range []string{"underutilized", "empty", "unready"} {
		m.scaledDown.WithLabelValues(reason, "", "", "")
	}
	for _, reason := range []string{"cloudProviderError", "apiCallError", "timeout"} {
		m.failedUp.WithLabelValues(reason, "", "", "")
	}
	registry.MustRegister(&m.always, &m.full)
	return m
}

// AWSTimer registers the histogram of AWS calls, and gives the function that fills it.
func AWSTimer(registry prometheus.Registerer) func(action, status string, took time.Duration) {
	histogram := promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: ca + "aws_request_duration_seconds", Help: "Time taken by AWS calls.",
		Buckets: slices.Concat([]float64{0.05}, prometheus.LinearBuckets(0.1, 0.1, 9), []float64{1, 2, 5, 10, 20, 30, 60}),
	}, []string{"endpoint", "status"})
	return func(action, status string, took time.Duration) {
		if action == "DescribeAutoScalingGroups" {
			action += "Pages"
		}
		histogram.WithLabelValues(action, status).Observe(took.Seconds())
	}
}

// CountRequests registers client-go's counter of calls to the API server, and gives the wrapper that fills it.
func CountRequests(registry prometheus.Registerer) func(http.RoundTripper) http.RoundTripper {
	requests := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "rest_client_requests_total", Help: "Calls to the Kubernetes API server.",
	}, []string{"code", "host", "method"})
	return func(next http.RoundTripper) http.RoundTripper {
		return promhttp.RoundTripperFunc(func(request *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(request)
			code := "<error>"
			if err == nil {
				code = strconv.Itoa(response.StatusCode)
			}
			requests.WithLabelValues(code, request.URL.Host, request.Method).Inc()
			return response, err
		})
	}
}

func (m *metrics) planned(snap *model.Snapshot, plan *model.Plan, c *census, findings []model.Finding, took time.Duration) {
	clear(m.templates)
	for _, g := range c.managed {
		if len(g.Offerings) > 0 {
			m.templates[g.Name] = g.Offerings[0].Node
		}
	}
	always := samples{}
	m.sampleCompatible(always, snap, c)
	sampleOwn(always, snap, findings)
	m.always.latest.Store(&always)
	activities, functions := []string{"main", "autoscaling", "scaleUp"}, []string{"main", "scaleUp"}
	if plan.Shrunk {
		full := samples{}
		sampleStays(full, snap, plan)
		sampleWaste(full, snap)
		m.full.latest.Store(&full)
		activities, functions = append(activities, "scaleDown"), []string{"main", "findUnneeded", "scaleDown"}
	}
	if Unable(snap) == nil {
		activities = append(activities, "mainSuccessful")
	}
	for _, activity := range activities {
		m.activity.WithLabelValues(activity).Set(float64(snap.At.Unix()))
	}
	for _, function := range functions {
		m.durations.WithLabelValues(function).Observe(took.Seconds())
		m.quantiles.WithLabelValues(function).Observe(took.Seconds())
	}
	for code, reason := range map[model.Code]string{grow.CodeCoreLimit: "CpuResourceLimit", grow.CodeMemoryLimit: "MemoryResourceLimit"} {
		if refusedFor(plan, code) {
			m.skipped.WithLabelValues("up", reason).Inc()
		}
	}
}

func refusedFor(plan *model.Plan, code model.Code) bool {
	for _, wait := range plan.Waits {
		for _, refusal := range wait.Refusals {
			if slices.ContainsFunc(refusal.Reasons, func(r model.Reason) bool { return r.Code == code }) {
				return true
			}
		}
	}
	return false
}

func (m *metrics) happened(e model.Event) {
	switch e.Kind {
	case model.Launched:
		for _, node := range e.Nodes {
			gpu := gpuOf(node.Offering.Node)
			m.scaledUp.WithLabelValues(gpu...).Inc()
			if gpu[0] != "" {
				m.gpuUp.WithLabelValues(gpu[:2]...).Inc()
			}
		}
		for _, pod := range e.Pods {
			if pod.Node == "" && !pod.Refused.IsZero() {
				m.reaction.Observe(e.At.Sub(pod.Refused).Seconds())
			}
		}
	case model.LaunchFailed, model.LaunchTimedOut:
		labels := append([]string{failureLabel(e)}, gpuOf(cmp.Or(m.templates[e.Group], &model.Node{}))...)
		m.failedUp.WithLabelValues(labels...).Inc()
		if labels[1] != "" {
			m.gpuFailed.WithLabelValues(labels[:3]...).Inc()
		}
		m.failedNodes.WithLabelValues(failureLabel(e)).Add(float64(e.Missing))
		m.errors.WithLabelValues("cloudProviderError").Inc()
	case model.Removed:
		m.removed(e)
	case model.Evicted:
		m.evicted.WithLabelValues("succeeded").Inc()
	case model.EvictionFailed:
		m.evicted.WithLabelValues("failed").Inc()
	case model.DrainFailed:
		m.errors.WithLabelValues("transientError").Inc()
	}
}

func (m *metrics) removed(e model.Event) {
	m.removals.WithLabelValues(string(e.Group), string(e.Cause)).Inc()
	if !e.Node.Registered() {
		m.unregistered.Inc()
		return
	}
	reason := "underutilized"
	switch e.Cause {
	case model.CauseInterrupted, model.CauseEndedByAWS:
		return
	case model.CauseEmpty, model.CauseSurplus:
		reason = "empty"
	case model.CauseUnready, model.CauseRepair:
		reason = "unready"
	}
	labels := append([]string{reason}, gpuOf(e.Node)...)
	m.scaledDown.WithLabelValues(labels...).Inc()
	if labels[1] != "" {
		m.gpuDown.WithLabelValues(labels[:3]...).Inc()
	}
}

func failureLabel(e model.Event) string {
	switch {
	case e.Kind == model.LaunchTimedOut:
		return "timeout"
	case e.Reason.Code == launch.CodeLaunchRefused:
		return "apiCallError"
	}
	return "cloudProviderError"
}

// gpuOf is the values of gpuLabels.
func gpuOf(node *model.Node) []string {
	if resource, _ := node.Allocatable.GPUs(); resource != "" {
		return []string{resource, node.Labels[model.LabelAccelerator], ""}
	}
	return []string{"", "", ""}
}
