package verify_test

import (
	"context"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/google/go-cmp/cmp"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/owner"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/terminal"
	"github.com/davit-autoscaler/davit/internal/verify"
)

// scratch has weights, so that every experiment applies.
func scratch() cloud.GroupSpec {
	return cloud.GroupSpec{
		Name: "scratch", Max: 8, OnlyTags: true, Types: []string{"m5.large"}, Weights: map[string]int{"m5.large": 2},
		Boot: cloud.Boot{UserData: "#!/bin/sh"},
	}
}

func setUp(t *testing.T, config cloud.Config, group cloud.GroupSpec) (*cloud.Cloud, verify.Options) {
	t.Helper()
	clock := clocktesting.NewFakeClock(time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC))
	config.Clock, config.Groups = clock, []cloud.GroupSpec{group}
	config.Timing = cloud.Timing{React: cloud.Duration(8 * time.Second), Start: cloud.Duration(20 * time.Second), Shutdown: cloud.Duration(time.Minute)}
	account, err := cloud.New(config)
	if err != nil {
		t.Fatal(err)
	}
	client, err := aws.New(t.Context(), aws.Options{Settings: &model.Settings{}, Region: account.Region(), Clock: clock, Config: &sdk.Config{
		HTTPClient: account, Credentials: credentials.NewStaticCredentialsProvider("key", "secret", ""),
		Retryer: func() sdk.Retryer { return sdk.NopRetryer{} },
	}})
	if err != nil {
		t.Fatal(err)
	}
	name := account.Groups()[0].ASGName
	return account, verify.Options{
		Cloud: client, Group: model.GroupName(name), Consent: owner.Consent{Group: name}, Clock: clock, Started: func(string) {},
		Sleep: func(ctx context.Context, d time.Duration) error { clock.Step(d); return ctx.Err() },
	}
}

func expectClean(t *testing.T, account *cloud.Cloud) {
	t.Helper()
	g := account.Groups()[0]
	if g.Desired+len(g.Instances)+len(g.Suspended) > 0 || slices.ContainsFunc(g.Hooks, func(h cloud.Hook) bool { return h.Name == model.HookName }) {
		t.Errorf("left behind: desired %d, %d instances, suspended %v, hooks %v", g.Desired, len(g.Instances), g.Suspended, g.Hooks)
	}
}

// run gives the names of the assumptions by verdict.
func run(t *testing.T, account *cloud.Cloud, options verify.Options) (map[verify.Verdict][]string, *verify.Report) {
	t.Helper()
	report, err := verify.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	expectClean(t, account)
	names := map[verify.Verdict][]string{}
	for _, r := range report.Results {
		names[r.Verdict] = append(names[r.Verdict], r.Name)
		t.Log(r.Name, r.Verdict, r.Seen)
	}
	return names, report
}

func TestEachSwitchFlipsItsOwnVerdict(t *testing.T) {
	for fails, behaviour := range map[string]cloud.Behaviour{
		"":                           {},
		"launch-raises-desired":      {LaunchKeepsDesired: true},
		"launch-shows-soon":          {LaunchVisibleAfter: cloud.Duration(45 * time.Second)},
		"launch-refused-past-max":    {LaunchTrimsAtMax: true},
		"protection-stops-rebalance": {RebalanceWhenProtected: true},
		"decrement-by-weight":        {DecrementIgnoresWeight: true},
		"decrement-once":             {},
	} {
		t.Run(fails, func(t *testing.T) {
			behaviour.TerminateDecrementsOnce = fails != "decrement-once"
			account, options := setUp(t, cloud.Config{Behaviour: behaviour}, scratch())
			names, report := run(t, account, options)
			vital := fails == "launch-raises-desired" || fails == "launch-shows-soon"
			if fails != strings.Join(names[verify.Fails], " ") || names[verify.NotChecked] != nil || vital != (report.Err() != nil) {
				t.Errorf("got %v, %v", names, report.Err())
			}
		})
	}
}

func TestKindsOfGroupThatLaunchInstancesMayRefuse(t *testing.T) {
	for name, c := range map[string]struct {
		group     cloud.GroupSpec
		behaviour cloud.Behaviour
	}{
		"managed":       {cloud.GroupSpec{Managed: true}, cloud.Behaviour{LaunchRefusesManaged: true}},
		"attributes":    {cloud.GroupSpec{Requirements: &cloud.Requirements{Allowed: []string{"m5.large"}}}, cloud.Behaviour{LaunchRefusesAttributeBased: true}},
		"balanced only": {cloud.GroupSpec{BalancedOnly: true}, cloud.Behaviour{LaunchRefusesBalancedOnly: true}},
		"no PassRole":   {cloud.GroupSpec{}, cloud.Behaviour{LaunchNeedsRunInstances: true}},
	} {
		for want, behaviour := range map[verify.Verdict]cloud.Behaviour{verify.Holds: {}, verify.Fails: c.behaviour} {
			t.Run(name+" "+string(want), func(t *testing.T) {
				c.group.Name, c.group.Max = "scratch", 4
				account, options := setUp(t, cloud.Config{Behaviour: behaviour, Role: cloud.Role{Deny: []string{"iam:PassRole"}}}, c.group)
				options.Consent.Cluster = "prod"
				if names, report := run(t, account, options); !slices.Contains(names[want], "launch-accepted") || report.Err() != nil {
					t.Errorf("got %v, %v", names, report.Err())
				}
			})
		}
	}
}

func TestAnotherWriterFailsAVitalAssumption(t *testing.T) {
	account, options := setUp(t, cloud.Config{}, scratch())
	sleep := options.Sleep
	options.Sleep = func(ctx context.Context, d time.Duration) error {
		if g := account.Groups()[0]; len(g.Suspended) > 0 && slices.Contains(g.LiveByZone(), 2) && slices.Contains(g.LiveByZone(), 0) && d < 30*time.Second {
			if err := account.SetSuspended("scratch"); err != nil {
				return err
			}
		}
		return sleep(ctx, d)
	}
	if names, report := run(t, account, options); !slices.Contains(names[verify.Fails], "suspension-holds") || report.Err() == nil {
		t.Errorf("got %v, %v", names, report.Err())
	}
}

func TestDeniedWritesLeaveAssumptionsUnchecked(t *testing.T) {
	account, options := setUp(t, cloud.Config{Role: cloud.Role{Deny: []string{"SuspendProcesses", "*Hook"}}}, scratch())
	if err := account.AddFault(cloud.Fault{Kind: cloud.Throttle, Action: "Set*", Rate: 0.3}); err != nil {
		t.Fatal(err)
	}
	names, report := run(t, account, options)
	want := []string{"emptiest-zone-first", "suspension-holds", "protection-stops-rebalance", "hook-holds", "decrement-once"}
	if !cmp.Equal(names[verify.NotChecked], want) || report.Err() == nil {
		t.Errorf("got %v, %v", names, report.Err())
	}
}

func TestInterruptionAfterAnyWriteLeavesNothing(t *testing.T) {
	for _, action := range []string{"LaunchInstances", "SuspendProcesses", "SetInstanceProtection", "RecordLifecycleActionHeartbeat"} {
		ctx, cancel := context.WithCancel(t.Context())
		account, options := setUp(t, cloud.Config{OnCall: func(call cloud.Call) {
			if call.Action == action {
				cancel()
			}
		}}, scratch())
		if _, err := verify.Run(ctx, options); err == nil || !strings.Contains(err.Error(), "interrupted") {
			t.Errorf("after %s: got %v", action, err)
		}
		cancel()
		expectClean(t, account)
	}
}

func TestRefusals(t *testing.T) {
	cases := map[string]func(*cloud.GroupSpec, *owner.Consent){
		"is not empty":            func(g *cloud.GroupSpec, _ *owner.Consent) { g.Size = 1 },
		"add --confirm=scratch":   func(_ *cloud.GroupSpec, c *owner.Consent) { c.Group = "yes" },
		"add --test-cluster=prod": func(g *cloud.GroupSpec, _ *owner.Consent) { g.OnlyTags = false },
		"belongs to cluster prod": func(g *cloud.GroupSpec, c *owner.Consent) { g.UserData, c.Cluster = "", "test" },
		"maximum of 4 to 10":      func(g *cloud.GroupSpec, _ *owner.Consent) { g.Max = 500 },
		"remove them first":       func(g *cloud.GroupSpec, _ *owner.Consent) { g.Policies = []string{"cpu"} },
	}
	for _, want := range slices.Sorted(maps.Keys(cases)) {
		group, consent := scratch(), owner.Consent{Group: "scratch"}
		cases[want](&group, &consent)
		account, options := setUp(t, cloud.Config{}, group)
		options.Consent = consent
		if _, err := verify.Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if slices.ContainsFunc(account.Calls(), func(c cloud.Call) bool { return c.Write }) {
			t.Errorf("%s: a write was made", want)
		}
	}
}

func TestReportAgreesWithTheManual(t *testing.T) {
	page, err := os.ReadFile("../../docs/aws-assumptions.md")
	if err != nil {
		t.Fatal(err)
	}
	account, options := setUp(t, cloud.Config{}, scratch())
	_, report := run(t, account, options)
	var printed strings.Builder
	printer := terminal.NewPrinter(&printed, false)
	report.Print(printer)
	if err := printer.Flush(); err != nil {
		t.Fatal(err)
	}
	t.Log("\n" + printed.String())
	for _, r := range report.Results {
		row := regexp.MustCompile(r.Name + ` +(yes|no) +` + string(r.Verdict)).FindStringSubmatch(printed.String())
		if row == nil || !regexp.MustCompile("\\| `"+r.Name+"` \\|[^|]+\\| "+row[1]+" \\|").Match(page) {
			t.Errorf("the report and the manual do not agree on %s", r.Name)
		}
	}
}
