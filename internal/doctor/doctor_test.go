package doctor_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/davit-autoscaler/davit/internal/doctor"
	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/terminal"
)

func scenario(t *testing.T, text string) *sim.Scenario {
	t.Helper()
	s, err := sim.Read(t.Name(), strings.NewReader("version: 1\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// firstLook is a world whose controller has just made its first plans.
func firstLook(t *testing.T, s *sim.Scenario) *sim.World {
	t.Helper()
	w, err := sim.New(s)
	if err == nil {
		t.Cleanup(w.Close)
		err = w.Run(5 * time.Second)
	}
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestHazards(t *testing.T) {
	for text, want := range map[string]string{
		`groups: [{name: g, max: 9, size: 3}]`:                                                                              "",
		`groups: [{name: g, max: 9, managed: true}]`:                                                                        "info RebalanceOn: one node group for each zone",
		`groups: [{name: g, max: 9, managed: true, zones: [a]}]`:                                                            "",
		`groups: [{name: g, max: 9, cluster: other, policies: [cpu], tags: {k8s.io/cluster-autoscaler/prod: owned}}]`:       "",
		`groups: [{name: g, max: 9, policies: [cpu]}]`:                                                                      "warning OtherWriter: delete-policy --region us-east-1 --auto-scaling-group-name g",
		`groups: [{name: "it's; odd", max: 9, suspended: [Launch]}]`:                                                        `warning ProcessSuspended: name 'it'\''s; odd' --scaling-processes Launch`,
		`groups: [{name: g, max: 9, types: [m5.large, m5.2xlarge]}]`:                                                        "info UnevenTypes: each size",
		`groups: [{name: g, max: 9, types: [m5.large, m5a.large]}]`:                                                         "",
		`groups: [{name: g, max: 9, spot: true}]`:                                                                           "info SpotUnwatched: --interruption-queue",
		"flags: [--manage-groups=rebalance]\ngroups: [{name: g, max: 9}]":                                                   "info NoTerminationHook: --manage-groups",
		"flags: [--manage-groups=hook]\ngroups: [{name: g, max: 9}]":                                                        `info RebalanceOn: suspended_processes = ["AZRebalance"]`,
		"flags: [--manage-groups=none]\ngroups: [{name: g, max: 9, perZone: [3, 0, 0]}]":                                    "warning ZonesSkewed: suspend-processes",
		"flags: [--manage-groups=none]\ngroups: [{name: g, max: 9, types: [m5.large, m5.xlarge], weights: {m5.xlarge: 2}}]": "info WeightsOvershoot: hook",
	} {
		w := firstLook(t, scenario(t, text))
		findings := doctor.Check(w.Snapshot, &w.Options.Settings)
		head, remedy, _ := strings.Cut(want, ": ")
		if want == "" && len(findings) > 0 || want != "" && !slices.ContainsFunc(findings, func(f model.Finding) bool {
			return string(f.Severity)+" "+string(f.Code) == head && strings.Contains(f.Remedy, remedy)
		}) {
			t.Errorf("%s\ngives %+v\nwant %q", text, findings, want)
		}
	}
}

// everyAbility needs each read and write, on groups with and without the cluster's tag, beside another cluster's.
const everyAbility = `
flags: ["--nodes=0:9:tagged", "--nodes=0:9:bare", "--nodes=0:9:eks", "--nodes=0:9:old", "--nodes=0:9:spot", "--nodes=0:9:theirs", --interruption-queue=interruptions]
groups:
  - {name: tagged, max: 9, size: 1, labels: {pool: tagged}}
  - {name: bare, max: 9, onlyTags: true, labels: {pool: bare}}
  - {name: eks, max: 9, managed: true, labels: {pool: eks}}
  - {name: old, max: 9, launchConfiguration: true, labels: {pool: old}}
  - {name: spot, max: 9, spot: true, labels: {pool: spot}}
  - {name: theirs, max: 9, size: 1, cluster: staging}
steps:
  - workloads:
      - {name: zonal, replicas: 3, cpu: 1500m, nodeSelector: {pool: tagged, topology.kubernetes.io/zone: us-east-1c}}
      - {name: bare, replicas: 1, cpu: 1, nodeSelector: {pool: bare}}
      - {name: eks, replicas: 1, cpu: 1, nodeSelector: {pool: eks}}
      - {name: old, replicas: 1, cpu: 1, nodeSelector: {pool: old}}
      - {name: spot, replicas: 1, cpu: 1, nodeSelector: {pool: spot}}
    until: {running: 7}
    within: 5m
  - interrupt: [spot]
    retire: [bare]
    wait: 10m
    expect: {running: 7}
  - remove: [zonal, bare, eks, old, spot]
    wait: 1h
    expect: {nodes: {tagged: 0, bare: 0, eks: 0, old: 0, spot: 0, theirs: 1}, suspended: 0}
`

func TestDavitWorksUnderThePrintedPolicies(t *testing.T) {
	for narrow, wantDenied := range map[bool][]string{false: nil, true: {"LaunchInstances", "PutLifecycleHook", "SuspendProcesses"}} {
		look := firstLook(t, scenario(t, everyAbility))
		policy, err := doctor.PolicyFor(look.Snapshot, &look.Options.Settings, narrow)
		if err != nil {
			t.Fatal(err)
		}
		s := scenario(t, everyAbility)
		if s.Role.Policy, err = json.Marshal(policy); err != nil {
			t.Fatal(err)
		}
		var denied []string
		if _, err := sim.Play(s, sim.Hooks{CloudCall: func(c cloud.Call) {
			if strings.Contains(c.Outcome, "Denied") || strings.Contains(c.Outcome, "Unauthorized") {
				denied = append(denied, c.Action)
			}
		}}); err != nil {
			t.Fatal(err)
		}
		if denied = slices.Compact(slices.Sorted(slices.Values(denied))); !slices.Equal(denied, wantDenied) {
			t.Errorf("narrow is %v, and AWS denies %v under %s", narrow, denied, s.Role.Policy)
		}
	}
}

func TestTheFence(t *testing.T) {
	const discover = `flags: ["--node-group-auto-discovery=asg:tag=team", --cluster-name=prod]` + "\n"
	for groups, want := range map[string]string{
		`[{name: g, max: 9, tags: {team: x}}, {name: theirs, max: 9, cluster: staging, tags: {team: x}}]`: "aws:ResourceTag/kubernetes.io/cluster/prod=owned",
		`[{name: g, max: 9, tags: {team: x}}, {name: "b*", max: 9, onlyTags: true, tags: {team: x}}]`:     "aws:ResourceTag/kubernetes.io/cluster/prod=owned b${*}",
		`[{name: g, max: 9, tags: {team: x}}, {name: theirs, max: 9, namesake: true, tags: {team: x}}]`:   "g",
	} {
		w := firstLook(t, scenario(t, discover+"groups: "+groups))
		policy, err := doctor.PolicyFor(w.Snapshot, &w.Options.Settings, false)
		if err != nil {
			t.Fatal(err)
		}
		var fence []string
		for _, s := range policy.Statement {
			if !slices.Contains(s.Action, model.ActionTerminate) {
				continue
			}
			for key, value := range s.Condition["StringEquals"] {
				fence = append(fence, key+"="+value)
			}
			for _, resource := range s.Resource {
				if s.Condition == nil {
					fence = append(fence, resource[strings.LastIndex(resource, "/")+1:])
				}
			}
		}
		if got := strings.Join(fence, " "); got != want {
			t.Errorf("%s is fenced by %q, want %q", groups, got, want)
		}
	}
}

func TestTheReport(t *testing.T) {
	w := firstLook(t, scenario(t, `
role: {name: ca, fenceTags: {team: platform}}
groups: [{name: g, max: 9, zones: [a]}, {name: theirs, max: 9, namesake: true}]
objects: [{kind: Node, metadata: {name: on-premises}}]
workloads: [{name: web, replicas: 1, cpu: 1, nodeSelector: {topology.kubernetes.io/zone: us-east-1a}}]
`))
	options, err := flags.Parse([]string{"--nodes=0:9:g"})
	client, clientErr := kube.NewClient(&rest.Config{Host: "http://127.0.0.1:1"}, kube.ClientOptions{})
	if err := errors.Join(err, clientErr); err != nil {
		t.Fatal(err)
	}
	probe := doctor.Probe{
		AWS: "arn:aws:iam::111122223333:user/ana", Kubernetes: "service account kube-system/davit", Rights: doctor.Rights(options, client.Sources(&options.Settings)),
		Answered: map[string]bool{"DescribeAutoScalingGroups": true, "GetProducts": true}, Denials: []model.Denial{{Action: "ec2:DescribeImages"}},
	}
	review := doctor.Reviewer(func(_ context.Context, a *authorizationv1.ResourceAttributes) (bool, error) {
		if a.Resource == "leases" {
			return false, errors.New("no answer")
		}
		return a.Subresource != "eviction" && (a.Group != "policy" || a.Verb != "watch"), nil
	})
	if review.Review(t.Context(), probe.Rights) == nil {
		t.Error("the review hides its error")
	}
	report := doctor.Examine(w.Snapshot, &w.Options.Settings, probe)
	var text strings.Builder
	printer := terminal.NewPrinter(&text, false)
	if report.Print(printer); printer.Flush() != nil {
		t.Fatal("cannot print")
	}
	flat := strings.Join(strings.Fields(text.String()), " ")
	for _, want := range []string{
		"Cluster prod, account 111122223333, region us-east-1", "user/ana", "g: managed", "theirs: left alone", "1 other: on-premises",
		"pricing:GetProducts denied to the controller", "ec2:DescribeImages missing", "autoscaling:TerminateInstanceInAutoScalingGroup not checked",
		"list, watch poddisruptionbudgets.policy missing", "create leases.coordination.k8s.io in kube-system not checked",
		`may not create pods/eviction, so only empty nodes are removed fix: add to its ClusterRole: {apiGroups: [""], resources: [pods/eviction], verbs: [create]}`,
		"fault AWS denies autoscaling:SetDesiredCapacity on group g", "kubernetes.io/cluster/prod=owned", "Faults: 2,",
	} {
		if !strings.Contains(flat, want) {
			t.Errorf("the report lacks %q", want)
		}
	}
	if t.Failed() || testing.Verbose() {
		t.Log("\n" + text.String())
	}
}
