package publish_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	testclock "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/kube/kubetest"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/publish"
	"github.com/davit-autoscaler/davit/internal/sim"
	"github.com/davit-autoscaler/davit/internal/task"
)

// day launches two nodes and removes one. It ends paused, with a node that a pod keeps and a pod that fits nowhere.
const day = `
groups: [{name: web, type: m5.xlarge, zones: [a], min: 1, max: 10, size: 1}]
steps:
  - {workloads: [{name: app, replicas: 9, cpu: 1}, {name: huge, replicas: 1, cpu: 64}], wait: 2m}
  - workloads:
      - {name: kept, replicas: 2, cpu: 100m, on: [web/0, web/1], annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}
      - {name: moved, replicas: 1, cpu: 100m, on: [web/2]}
    scale: {app: 0}
    wait: 15m
  - {pauses: [{}], wait: 2m}
`

// published is what a publisher of the test's own has made of a simulated run.
type published struct {
	*testing.T
	*publish.Publisher
	clock    *testclock.FakePassiveClock
	registry *prometheus.Registry
	client   *kube.Client
}

func (p *published) Planned(snap *model.Snapshot, plan *model.Plan, took time.Duration) {
	p.clock.SetTime(snap.At)
	p.Publisher.Planned(snap, plan, took)
	for p.Tasks.Waiting() {
		p.Tasks.Finish()
	}
}

func (p *published) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func play(t *testing.T, text string) *published {
	p := &published{T: t, clock: testclock.NewFakePassiveClock(time.Time{}), registry: prometheus.NewRegistry()}
	server := kubetest.NewServer()
	t.Cleanup(server.Close)
	scenario, err := sim.Read("scenario", strings.NewReader("version: 1\n"+text))
	p.must(err)
	p.client, err = kube.NewClient(&rest.Config{Host: server.URL}, kube.ClientOptions{})
	p.must(err)
	_, err = sim.Play(scenario, sim.Hooks{Observer: p, Ready: func(w *sim.World) {
		settings := &w.Options.Settings
		p.Publisher = publish.New(publish.Parts{
			Log: slog.New(slog.DiscardHandler), Kube: kube.NewWriter(p.client, kube.NewStore(settings, p.clock), settings),
			Tasks: task.NewInlineQueue(t.Context()), Clock: p.clock, Settings: settings, Report: w.Options.Report, Registry: p.registry,
		})
	}})
	p.must(err)
	return p
}

func (p *published) metrics() string {
	page := httptest.NewRecorder()
	promhttp.HandlerFor(p.registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return page.Body.String()
}

// status is the status with one line for each value, such as clusterWide.health.status=Healthy.
func (p *published) status() string {
	configMap, err := p.client.GetConfigMap(p.Context(), "kube-system", "cluster-autoscaler-status")
	if err != nil {
		return ""
	}
	var tree any
	p.must(yaml.Unmarshal([]byte(configMap.Data[kube.KeyStatus]), &tree))
	return flatten("", tree)
}

func flatten(path string, tree any) (lines string) {
	switch tree := tree.(type) {
	case map[string]any:
		for key, branch := range tree {
			lines += flatten(strings.TrimPrefix(path+"."+key, "."), branch)
		}
	case []any:
		for i, branch := range tree {
			lines += flatten(fmt.Sprint(path, ".", i), branch)
		}
	default:
		return fmt.Sprintf("%s=%v\n", path, tree)
	}
	return lines
}

func (p *published) events() (lines string) {
	list, err := p.client.Typed.CoreV1().Events("").List(p.Context(), metav1.ListOptions{})
	p.must(err)
	for _, e := range list.Items {
		lines += fmt.Sprintf("%s %s %s %s\n", e.Source.Component, e.InvolvedObject.Kind, e.Reason, e.Message)
		if e.Type != corev1.EventTypeNormal && e.Type != corev1.EventTypeWarning {
			p.Errorf("event %s has type %q", e.Name, e.Type)
		}
	}
	return lines
}

// holds checks how many lines of a text begin with each phrase.
func (p *published) holds(text string, want map[string]int) {
	p.Helper()
	failed := false
	for phrase, count := range want {
		if got := strings.Count("\n"+text, "\n"+phrase); got != count {
			p.Errorf("%d lines begin with %q, want %d", got, phrase, count)
			failed = true
		}
	}
	if failed {
		p.T.Log(regexp.MustCompile(`(?m)^(#|.*_bucket).*\n`).ReplaceAllString(text, ""))
	}
}

func TestKeepsClusterAutoscalersFormats(t *testing.T) {
	p := play(t, "flags: [--emit-per-nodegroup-metrics]"+day)
	p.holds(p.events(), map[string]int{
		"cluster-autoscaler Pod TriggeredScaleUp pod triggered scale-up: [{web 1->3 (max: 10)}]": 6,
		"cluster-autoscaler Pod NotTriggerScaleUp pod didn't trigger scale-up: ":                 1,
		"cluster-autoscaler ConfigMap ScaledUpGroup":                                             1, "cluster-autoscaler ConfigMap ScaleDown ": 2,
		"cluster-autoscaler Node ScaleDown ": 2, "cluster-autoscaler Pod ScaleDown ": 1,
	})
	p.holds(p.status(), map[string]int{
		"autoscalerStatus=Running": 1, "time=2027-01-04 12:1": 1, "clusterWide.health.status=Healthy": 1,
		"clusterWide.health.nodeCounts.registered.ready=2": 1, "clusterWide.scaleUp.status=NoActivity": 1,
		"clusterWide.scaleDown.status=NoCandidates": 1, "nodeGroups.0.name=web": 1, "nodeGroups.0.health.cloudProviderTarget=2": 1,
		"nodeGroups.0.health.maxSize=10": 1, "nodeGroups.0.health.lastTransitionTime=2027-01-04T12:00:": 1,
	})
	const plain = `dra_drivers="",gpu_name="",gpu_resource_name=""`
	p.holds(strings.ReplaceAll(p.metrics(), "\ncluster_autoscaler_", "\n"), map[string]int{
		"cluster_safe_to_autoscale 1": 1, `nodes_count{state="ready"} 2`: 1, `unschedulable_pods_count{type="unschedulable"} 1`: 1,
		"scaled_up_nodes_total{" + plain + "} 2": 1, "scaled_down_nodes_total{" + plain + `,reason="underutilized"} 1`: 1,
		`evicted_pods_total{eviction_result="succeeded"} 1`: 1, `node_group_target_count{node_group="web"} 2`: 1, "cluster_cpu_current_cores 8": 1,
		`davit_paused{direction="scale-down",group="web"} 1`: 1, `davit_paused{direction="scale-up",group="web"} 0`: 1,
		`davit_cost_dollars_per_hour{group="web"} 0.38`: 1, `davit_waste_dollars_per_hour{group="web"} 0.3`: 1, "davit_reaction_seconds_count 6": 1,
	})
}

func TestOptionalReportsStayOff(t *testing.T) {
	p := play(t, "flags: [--write-status-configmap=false]"+day)
	p.holds(p.status()+p.events()+p.metrics(), map[string]int{
		"autoscalerStatus": 0, "cluster-autoscaler ConfigMap": 0, "cluster_autoscaler_node_group_min": 0, "cluster-autoscaler Pod TriggeredScaleUp": 6,
	})
}

func TestEqualEventsAreWrittenOnceUnlessAskedFor(t *testing.T) {
	for flag, want := range map[string]int{"--v=0": 1, "--record-duplicated-events": 2} {
		p := play(t, "flags: ["+flag+"]\ngroups: [{name: web, max: 1}]\nsteps: [{wait: 1m}]")
		for range 2 {
			p.Happened(model.Event{Kind: model.GroupChanged, Reason: model.Code("Twice").Because("again")})
			p.Tasks.Finish()
		}
		p.holds(p.events(), map[string]int{"cluster-autoscaler ConfigMap Twice": want})
	}
}

func TestNoManagedGroupIsNeverHealthy(t *testing.T) {
	p := play(t, "flags: ['--nodes=0:1:missing']\ngroups: [{name: web, max: 1, size: 1}]\nsteps: [{wait: 5m}]")
	p.holds(p.status()+p.metrics()+p.events(), map[string]int{
		"clusterWide.health.status=Unhealthy": 1, "cluster_autoscaler_cluster_safe_to_autoscale 0": 1,
		`cluster_autoscaler_last_activity{activity="mainSuccessful"}`: 0, "cluster-autoscaler ConfigMap NoManagedGroup": 1,
	})
}

func TestNodeLimitIsAnnouncedOnce(t *testing.T) {
	p := play(t, "flags: [--max-nodes-total=1]\ngroups: [{name: web, max: 5, size: 1}]\nworkloads: [{name: app, replicas: 4, cpu: 1}]\nsteps: [{wait: 20m}]")
	p.holds(p.events(), map[string]int{"cluster-autoscaler ConfigMap MaxNodesTotalReached": 1})
}

func TestCoreLimitCountsAsSkipped(t *testing.T) {
	for limit, want := range map[string]int{"2": 1, "100": 0} {
		p := play(t, "flags: ['--cores-total=0:"+limit+"']\ngroups: [{name: web, max: 5, size: 1}]\nworkloads: [{name: app, replicas: 3, cpu: 1}]\nsteps: [{wait: 2m}]")
		p.holds(p.metrics(), map[string]int{`cluster_autoscaler_skipped_scale_events_count{direction="up",reason="CpuResourceLimit"}`: want})
	}
}

func TestFailedLaunchNamesItsGPU(t *testing.T) {
	p := play(t, `
groups: [{name: gpu, type: g5.xlarge, zones: [a], max: 1, labels: {k8s.amazonaws.com/accelerator: a10g}}]
shortages: [{group: gpu}]
workloads: [{name: app, replicas: 1, requests: {nvidia.com/gpu: 1}}]
steps: [{wait: 2m}]`)
	const labels = `gpu_name="a10g",gpu_resource_name="nvidia.com/gpu",reason="cloudProviderError"} 1`
	p.holds(p.metrics(), map[string]int{
		`cluster_autoscaler_failed_scale_ups_total{dra_drivers="",` + labels: 1, "cluster_autoscaler_failed_gpu_scale_ups_total{" + labels: 1,
	})
}

func TestUnmatchedPrioritiesAreAnnouncedOnce(t *testing.T) {
	for pattern, want := range map[string][2]int{".*": {0, 0}, "web": {1, 0}, "neither": {0, 1}} {
		p := play(t, "flags: [--expander=priority]\npriorities: {10: ['"+pattern+"']}\ngroups: [{name: web, max: 5}, {name: batch, max: 5}]\n"+
			"workloads: [{name: app, replicas: 1, cpu: 1}]\nsteps: [{wait: 10m}, {scale: {app: 2}, wait: 2m}]")
		p.holds(p.events(), map[string]int{
			"cluster-autoscaler ConfigMap PriorityConfigMapNotMatchedGroup": want[0], "cluster-autoscaler ConfigMap PriorityConfigMapNoGroupMatched": want[1],
		})
	}
}

func TestAlertsDashboardAndDocsNameRealMetrics(t *testing.T) {
	blocked := play(t, strings.Replace(day, "  - {pauses: [{}], wait: 2m}\n", "", 1))
	publish.AWSTimer(blocked.registry)("DescribeAutoScalingGroups", "success", time.Second)
	dry := play(t, "flags: [--dry-run, '--nodes=0:1:missing']\ngroups: [{name: web, max: 1}]\nsteps: [{wait: 1m}]")
	// The process that holds the Lease adds davit_leader.
	served := blocked.metrics() + dry.metrics() + "# TYPE davit_leader gauge"
	name := regexp.MustCompile(`\b(davit|cluster_autoscaler)_\w+`)
	var text []byte
	for _, path := range []string{"deploy/chart/files/alerts.yaml", "deploy/chart/files/dashboard.json", "docs/monitoring.md"} {
		var err error
		text, err = os.ReadFile("../../" + path)
		blocked.must(err)
		for _, metric := range name.FindAllString(string(text), -1) {
			if !regexp.MustCompile(`(?m)^(# TYPE )?` + metric + `[ {]`).MatchString(served) {
				t.Errorf("%s names %s, which is not served", path, metric)
			}
		}
	}
	for _, match := range regexp.MustCompile(`# TYPE (davit_\w+)`).FindAllStringSubmatch(served, -1) {
		if !strings.Contains(string(text), "`"+match[1]+"`") {
			t.Errorf("docs/monitoring.md lacks %s", match[1])
		}
	}
}
