package flags

import (
	goflag "flag"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/davit-autoscaler/davit/internal/model"
)

var update = goflag.Bool("update", false, "rewrite docs/flags.md")

var ignoreBookkeeping = cmp.Options{cmpopts.IgnoreUnexported(Options{}), cmpopts.IgnoreFields(Options{}, "Arguments", "Ignored")}

// effects has a command line for each flag that has an effect, with all that the line changes.
var effects = map[string]func(*Options){
	"--cloud-provider=AWS": func(*Options) {},
	"--nodes=0:3:a --nodes=1:5:b:c --nodes=2:4:a": func(o *Options) {
		o.Discovery.Named = []model.NamedGroup{{Name: "b:c", Bounds: model.Bounds{Min: 1, Max: 5}}, {Name: "a", Bounds: model.Bounds{Min: 2, Max: 4}}}
	},
	"--node-group-auto-discovery=asg:tag=a,b=1,c= --node_group_auto_discovery asg:tag=b=x=y": func(o *Options) {
		o.Discovery.Tags = map[string]string{"a": "", "b": "x=y", "c": ""}
	},
	"--cluster-name=c --interruption-queue=q --policy=p --cloud-config=f --aws-use-static-instance-list": func(o *Options) {
		o.ClusterName, o.InterruptionQueue, o.PolicyFile, o.Discovery.CloudConfig, o.Discovery.StaticInstanceList = "c", "q", "p", "f", true
	},
	"--manage-groups=none":               func(o *Options) { o.Manage = model.Manage{} },
	"--manage-groups=protect,NodeGroups": func(o *Options) { o.Manage = model.Manage{Protect: true, NodeGroups: true} },
	"--expander=priority,grpc,random --grpc-expander-url=u --grpc-expander-cert=c": func(o *Options) {
		o.ScaleUp.Expanders, o.ExpanderURL, o.ExpanderCert = []string{"priority", "grpc", "random"}, "u", "c"
	},
	"--balance-similar-node-groups --balancing-ignore-label=a,b --balancing-ignore-label=c": func(o *Options) {
		o.ScaleUp.BalanceSimilar, o.ScaleUp.BalancingIgnore = true, []string{"a,b", "c"}
	},
	"--balancing-label=a --memory-difference-ratio=0.1 --max-allocatable-difference-ratio=0.2 --max-free-difference-ratio=0.3": func(o *Options) {
		o.ScaleUp.BalancingLabels, o.ScaleUp.Similarity = []string{"a"}, model.Similarity{Memory: 0.1, Allocatable: 0.2, Free: 0.3}
	},
	"--enforce-node-group-min-size --scale-up-from-zero=false --new-pod-scale-up-delay=1s --max-nodes-per-scaleup=2 --max-surplus-nodes=3": func(o *Options) {
		u := &o.ScaleUp
		u.EnforceMinSize, u.FromZero, u.NewPodDelay, u.MaxNodes, u.MaxSurplus = true, false, time.Second, 2, 3
	},
	"--expendable-pods-priority-cutoff=-1 --bypassed-scheduler-names=a --allowed-scheduler-names=a,b --scheduler-config-file=s": func(o *Options) {
		o.Pods, o.SchedulerConfig = model.PodSettings{ExpendableBelow: -1, BypassedSchedulers: []string{"a"}, AllowedSchedulers: []string{"a", "b"}}, "s"
	},
	"--startup-taint=a --ignore-taint=b --startup-taint-prefix=c --status-taint=d --node-info-cache-expire-time=1h": func(o *Options) {
		u := &o.ScaleUp
		u.StartupTaints, u.StartupTaintPrefixes, u.StatusTaints, u.ShapeLifetime = []string{"a", "b"}, []string{"c"}, []string{"d"}, time.Hour
	},
	"--initial-node-group-backoff-duration=1ns --max-node-group-backoff-duration=2ns --node-group-backoff-reset-timeout=3ns": func(o *Options) {
		o.ScaleUp.InitialBackoff, o.ScaleUp.MaxBackoff, o.ScaleUp.BackoffReset = 1, 2, 3
	},
	"--max-nodes-total=1 --cores-total=2:3 --memory-total=4:5 --gpu-total=t4:0:0": func(o *Options) {
		o.Limits = model.Limits{MaxNodes: 1, Cores: model.Bounds{Min: 2, Max: 3}, MemoryGiB: model.Bounds{Min: 4, Max: 5}, GPUs: map[string]model.Bounds{"t4": {}}}
	},
	"--max-node-provision-time=1ns --max-node-startup-time=2ns --ok-total-unready-count=4 --max-total-unready-percentage=5": func(o *Options) {
		o.Health = model.HealthSettings{ProvisionTime: 1, StartupTime: 2, OKUnready: 4, MaxUnreadyPercent: 5}
	},
	"--scale-down-enabled=false --ignore-mirror-pods-utilization":                func(o *Options) { o.ScaleDown.Enabled, o.ScaleDown.IgnoreMirrorPods = false, true },
	"--scale-down-unready-enabled=FALSE --min-replica-count=2":                   func(o *Options) { o.ScaleDown.UnreadyEnabled, o.ScaleDown.MinReplicas = false, 2 },
	"--skip-nodes-with-local-storage=false --max-bulk-soft-taint-count=0":        func(o *Options) { o.ScaleDown.SkipLocalStorage, o.ScaleDown.MaxSoftTaints = false, 0 },
	"--skip-nodes-with-custom-controller-pods=false":                             func(o *Options) { o.ScaleDown.SkipCustomControllers = false },
	"--skip-nodes-with-system-pods=false --unremovable-node-recheck-timeout=1ns": func(o *Options) { o.ScaleDown.SkipSystemPods, o.ScaleDown.RecheckTimeout = false, 1 },
	"--blocking-system-pod-distruption-timeout=1ns":                              func(o *Options) { o.ScaleDown.SystemPodTimeout = 1 },
	"--scale-down-utilization-threshold=0.1 --scale-down-gpu-utilization-threshold=0.2 --scale-down-unneeded-time=3ns " +
		"--scale-down-unready-time=4ns --ignore-daemonsets-utilization": func(o *Options) {
		o.ScaleDown.ScaleDownRules = model.ScaleDownRules{UtilizationThreshold: 0.1, GPUUtilizationThreshold: 0.2, UnneededTime: 3, UnreadyTime: 4, IgnoreDaemonSets: true}
	},
	"--scale-down-delay-after-add=1ns --scale-down-delay-after-delete=2ns --scale-down-delay-after-failure=3ns --scale-down-delay-type-local=false": func(o *Options) {
		d := &o.ScaleDown
		d.DelayAfterAdd, d.DelayAfterDelete, d.DelayAfterFailure, d.LocalDelays = 1, 2, 3, false
	},
	"--max-empty-bulk-delete=4": func(o *Options) { o.ScaleDown.MaxRemovals, o.ScaleDown.MaxDrains = 4, 4 },
	"--max-scale-down-parallelism=20 --max-empty-bulk-delete=4 --max-drain-parallelism=3": func(o *Options) { o.ScaleDown.MaxRemovals, o.ScaleDown.MaxDrains = 20, 3 },
	"--parallel-drain=false": func(o *Options) { o.ScaleDown.MaxDrains = 1 },
	"--replace-with-cheaper --replace-min-saving-percent=1 --replace-min-node-age=2ns --max-node-age=3ns": func(o *Options) {
		o.Replace = model.ReplaceSettings{Cheaper: true, MinSavingPercent: 1, MinAge: 2, MaxAge: 3}
	},
	"--max-graceful-termination-sec=60": func(o *Options) { o.Drain.Bands = []model.DrainBand{{MaxGrace: time.Minute}} },
	"--max-graceful-termination-sec=-1": func(*Options) {},
	"--drain-priority-config=1000:60,-5:0": func(o *Options) {
		o.Drain.Bands = []model.DrainBand{{Priority: -5, MaxGrace: time.Second}, {Priority: 1000, MaxGrace: time.Minute}}
	},
	"--max-pod-eviction-time=1ns --node-delete-delay-after-taint=2ns --node-deletion-delay-timeout=3ns --load-balancer-drain-time=4ns " +
		"--volume-detach-timeout=5ns --cordon-node-before-terminating=false --daemonset-eviction-for-empty-nodes": func(o *Options) {
		d := &o.Drain
		d.EvictionTime, d.TaintDelay, d.DelayDeletionTimeout, d.BalancerDelay, d.DetachTimeout, d.Cordon, d.EvictDaemonsEmpty = 1, 2, 3, 4, 5, false, true
	},
	"--daemonset-eviction-for-occupied-nodes=false --enable-proactive-scaleup": func(o *Options) { o.Drain.EvictDaemonsInUse, o.Capacity.Proactive = false, true },
	"--enable-provisioning-requests --check-capacity-processor-instance=i":     func(o *Options) { o.Capacity.ProvisioningRequests, o.Capacity.ProcessorInstance = true, "i" },
	"--capacity-buffer-controller-enabled --profiling":                         func(o *Options) { o.Capacity.BufferController, o.Profiling = true, true },
	"--capacity-buffer-pod-injection-enabled --dry-run":                        func(o *Options) { o.Capacity.BufferInjection, o.DryRun = true, true },
	"--capacity-quotas-enabled --kube-client-qps=5":                            func(o *Options) { o.Capacity.Quotas, o.QPS, o.Burst = true, 5, 10 },
	"--namespace=n --kubeconfig=k --context=c --kubernetes=u --kube-client-burst=7 --address=a --page-address=": func(o *Options) {
		o.Namespace, o.Kubeconfig, o.Context, o.APIServer, o.Burst, o.Address, o.PageAddress = "n", "k", "c", "u", 7, "a", ""
	},
	"--leader-elect=false --lease-resource-name=old": func(o *Options) { o.Election.Enabled, o.Election.Lease = false, "old" },
	"--leader-elect-resource-name=l --leader-elect-lease-duration=30ns --leader-elect-renew-deadline=20ns --leader-elect-retry-period=1ns": func(o *Options) {
		o.Election = Election{Enabled: true, Lease: "l", Duration: 30, RenewDeadline: 20, RetryPeriod: 1}
	},
	"--max-inactivity=1ns --max-failing-time=3ns --max-startup-time=2ns": func(o *Options) { o.Liveness = Liveness{1, 3, 3} },
	"--emit-per-nodegroup-metrics --write-status-configmap=false":        func(o *Options) { o.Report = Report{GroupMetrics: true} },
	"--record-duplicated-events --status-config-map-name=s":              func(o *Options) { o.Report.DuplicateEvents, o.StatusConfigMap = true, "s" },
	"--v=1 -v 4 --logging-format=json --logtostderr=false --alsologtostderr --log-file=f": func(o *Options) {
		o.Log = Log{Verbosity: 4, Format: "json", File: "f", AlsoToStderr: true}
	},
}

func TestEachFlagSetsItsSettingAndNoOther(t *testing.T) {
	covered := map[string]bool{}
	for line, change := range effects {
		got, err := Parse(strings.Fields(line))
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		want := defaults()
		change(want)
		if diff := cmp.Diff(want, got, ignoreBookkeeping); diff != "" || got.Ignored != nil {
			t.Errorf("%s: ignored %v; -want +got:\n%s", line, got.Ignored, diff)
		}
		for word := range strings.FieldsSeq(line) {
			name, _, _ := strings.Cut(word, "=")
			covered[name] = true
		}
	}
	for _, s := range defaults().table() {
		for _, r := range s.rows {
			if !s.ignored && !covered["--"+r.name] {
				t.Errorf("--%s has no entry in effects", r.name)
			}
		}
	}
}

func TestIgnoredFlagsChangeNothingAndAreNamed(t *testing.T) {
	samples := map[string]string{kindBool: "true", "int": "1", "float": "0.5", "duration": "1s", "string": "x"}
	for _, r := range ignoredFlags() {
		got, err := Parse([]string{"--" + r.name + "=" + samples[r.value.kind]})
		if err != nil {
			t.Fatal(err)
		}
		want := []Ignored{{Flags: []string{"--" + r.name}, Reason: r.help}}
		if r.name == "stderrthreshold" {
			want = nil
		}
		if !cmp.Equal(defaults(), got, ignoreBookkeeping) || !reflect.DeepEqual(got.Ignored, want) {
			t.Errorf("--%s gives %+v", r.name, got)
		}
	}
}

func TestStatedDefaultsAreTheRealOnes(t *testing.T) {
	for _, s := range defaults().table() {
		for _, r := range s.rows {
			if r.value.initial == "" {
				continue
			}
			if got, err := Parse([]string{"--" + r.name + "=" + r.value.initial}); err != nil || !cmp.Equal(defaults(), got, ignoreBookkeeping) {
				t.Errorf("--%s=%s is not the default: %v", r.name, r.value.initial, err)
			}
		}
	}
}

func TestStraySpacesChangeNothing(t *testing.T) {
	clean, _ := Parse([]string{"--nodes=1:2:a", "--node-group-auto-discovery=asg:tag=k=v,l", "--expander=priority,price", "--max-inactivity=1m"})
	typed, err := Parse([]string{"--nodes= 1: 2: a\r", "--node-group-auto-discovery=ASG:tag=k = v, l ", "--expander=Priority, price", "--max-inactivity=1M\n"})
	if diff := cmp.Diff(clean, typed, ignoreBookkeeping); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestRefusals(t *testing.T) {
	for line, want := range map[string]string{
		"--cloud-provider=gce":                         "expected aws",
		"--scale-down-uneeded-time=1m":                 "did you mean --scale-down-unneeded-time?",
		"--frobnicate":                                 "--help-all",
		"--namespace kube-system":                      "join a flag and its value with =",
		"-kubeconfig=x":                                "two dashes",
		"--leader-elect|false":                         `unexpected argument "false"`,
		"--scale-down-unneeded-time=10":                "a duration such as",
		"--scale-down-unneeded-time=-1m":               "a duration such as",
		"--scale-down-utilization-threshold=NaN":       "a number",
		"--max-nodes-total=-1":                         "0 or more",
		"--nodes=5:1:a":                                "the minimum 5 is above the maximum 1",
		"--nodes=a":                                    "min:max:name",
		"--node-group-auto-discovery=asg:tag=a,":       "has no key",
		"--node-group-auto-discovery=mig:namePrefix=a": "expected asg:tag=",
		"--cores-total=0:0":                            "could mean no limit or no nodes",
		"--expander=random,priority":                   "must come last",
		"--expander=cheap":                             `no expander "cheap"`,
		"--expander=grpc":                              "needs --grpc-expander-url",
		"--manage-groups=nodegroups":                   "only extends",
		"--drain-priority-config=1:1,1:2":              "listed twice",
		"--drain-priority-config=1:1|--max-graceful-termination-sec=5": "pass only one",
		"--bypassed-scheduler-names=a|--allowed-scheduler-names=b":     "--allowed-scheduler-names lacks",
		"--leader-elect-renew-deadline=20s":                            "must each be well above",
		"--namespace=$(POD_NAMESPACE)":                                 "not a namespace's name",
		"--max-node-provision-time=0":                                  "give up on every launch",
	} {
		if _, err := Parse(strings.Split(line, "|")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestSchedulerConfigIsRefusedOnlyIfItChangesFilters(t *testing.T) {
	const head = "kind: KubeSchedulerConfiguration\n"
	for text, want := range map[string]string{
		head + "profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]}]":    "",
		head + "profiles: [{plugins: {score: {disabled: [{name: '*'}]}}}]":                                                 "",
		head + "profiles: [{plugins: {filter: {disabled: [{name: VolumeBinding}]}}}]":                                      "disables the plugin VolumeBinding",
		head + "profiles: [{plugins: {multiPoint: {enabled: [{name: Coscheduling}]}}}]":                                    "enables the plugin Coscheduling",
		head + "profiles: [{pluginConfig: [{name: S, args: {defaultConstraints: [{whenUnsatisfiable: DoNotSchedule}]}}]}]": "which nodes S allows",
		head + "extenders: [{urlPrefix: x}]":                                                                               "has an extender",
		"kind: Pod":                                                                                                        "expected kind",
	} {
		path := filepath.Join(t.TempDir(), "scheduler.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		options, _ := Parse([]string{"--nodes=0:1:a", "--scheduler-config-file=" + path})
		if err := options.CheckRunnable(); (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/flags.md"
	if *update {
		if err := os.WriteFile(path, []byte(Reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if page, err := os.ReadFile(path); err != nil || string(page) != Reference() {
		t.Errorf("docs/flags.md is out of step (%v); run: go test ./internal/flags -update", err)
	}
}

func FuzzParse(f *testing.F) {
	for line := range effects {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		o, err := Parse(strings.Split(line, " "))
		if err == nil && (len(o.Drain.Bands) == 0 || len(o.ScaleUp.Expanders) == 0 || o.ScaleDown.MaxDrains > o.ScaleDown.MaxRemovals) {
			t.Errorf("%q gives settings that break their own rules: %+v", line, o)
		}
	})
}
