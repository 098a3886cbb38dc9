package aws_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
)

func TestDiscoverDescribesAGroup(t *testing.T) {
	a := open(t, cloud.Config{Behaviour: cloud.Behaviour{PageSize: 1}},
		cloud.GroupSpec{Name: "theirs", Max: 3, Boot: cloud.Boot{Cluster: "staging"}},
		cloud.GroupSpec{Name: "arm", Max: 3, Type: "m6g.large", LaunchConfiguration: true, Spot: true},
		cloud.GroupSpec{
			Name: "web", Min: 1, Max: 9, Size: 2, Suspended: []string{"AZRebalance"}, WarmPool: &cloud.WarmPool{Size: 2},
			Hooks:    []cloud.Hook{{Name: "starting", Launch: true}, {Name: "ending"}},
			Policies: []string{"cpu"}, ScheduledActions: []string{"night"}, Boot: cloud.Boot{DiskGiB: 80, Labels: map[string]string{"team": "web"}},
		})
	inv := a.discover()
	a.equal("place", []string{inv.Account, inv.Region}, []string{"111122223333", "us-east-1"})
	a.equal("groups", len(inv.Groups), 2)
	a.equal("findings", inv.Findings, []model.Finding{})
	a.equal("zone ID", inv.ZoneIDs["us-east-1c"], "use1-az3")
	m5 := inv.Types["m5.large"]
	a.equal("m5.large", []any{m5.Arch, m5.VCPUs, m5.MemoryMiB, m5.ENIs, m5.IPv4PerENI}, []any{"amd64", 2, int64(8192), 3, 10})
	web := inv.Group("web")
	a.equal("sizes", []int{web.Min, web.Desired, web.Max, len(web.Instances), len(web.WarmInstances)}, []int{1, 2, 9, 2, 2})
	a.equal("zones", web.Zones, allZones)
	a.equal("choices", web.Choices, []model.TypeChoice{{Type: "m5.large", Weight: 1}})
	a.equal("lists", [][]string{web.Suspended, web.TerminationHooks, web.OtherWriters}, [][]string{{"AZRebalance"}, {"ending"}, {"cpu", "night"}})
	a.equal("user data", []string{web.Template.Bootstrap.ClusterName, web.Template.Bootstrap.Labels["team"]}, []string{"prod", "web"})
	a.equal("disk", web.Template.Disks["/dev/xvda"], 80)
	a.equal("member's template", web.Instances[0].Template, web.Template.ID)
	a.equal("launch time known", web.Instances[0].Launched.IsZero(), false)
	arm := inv.Group("arm")
	a.equal("configuration", []any{arm.Template.LaunchConfiguration, arm.Template.ImageArch, arm.Market}, []any{true, "arm64", model.Spot})
}

func TestChoices(t *testing.T) {
	requirements := &cloud.Requirements{MinVCPUs: 4, MaxVCPUs: 8, MinMemoryMiB: 16384, Allowed: []string{"m5.*"}}
	matching := []model.TypeChoice{{Type: "m5.2xlarge", Weight: 1}, {Type: "m5.xlarge", Weight: 1}}
	for name, c := range map[string]struct {
		role   cloud.Role
		spec   cloud.GroupSpec
		want   []model.TypeChoice
		market model.Market
	}{
		"weights": {spec: cloud.GroupSpec{Types: []string{"m5.xlarge", "m5.large"}, Weights: map[string]int{"m5.xlarge": 2, "m5.large": 1}},
			want: []model.TypeChoice{{Type: "m5.xlarge", Weight: 2}, {Type: "m5.large", Weight: 1}}, market: model.OnDemand},
		"mixed markets": {spec: cloud.GroupSpec{Types: []string{"m5.large"}, Spot: true, OnDemandBase: 1},
			want: []model.TypeChoice{{Type: "m5.large", Weight: 1}}, market: model.MixedMarket},
		"attributes":            {spec: cloud.GroupSpec{Requirements: requirements}, want: matching, market: model.OnDemand},
		"attributes, no images": {cloud.Role{Deny: []string{"DescribeImages"}}, cloud.GroupSpec{Requirements: requirements}, matching, model.OnDemand},
		"attributes, no preview": {cloud.Role{Deny: []string{"GetInstanceTypesFromInstanceRequirements"}},
			cloud.GroupSpec{Requirements: requirements}, nil, model.OnDemand},
		"no templates, a member": {cloud.Role{Name: cloud.RoleCAMinimal}, cloud.GroupSpec{Type: "c5.large", Size: 1},
			[]model.TypeChoice{{Type: "c5.large", Weight: 1}}, model.OnDemand},
		"no templates, empty": {cloud.Role{Name: cloud.RoleCAMinimal}, cloud.GroupSpec{Type: "c5.large"}, nil, model.OnDemand},
	} {
		t.Run(name, func(t *testing.T) {
			c.spec.Name, c.spec.Max = "g", 9
			a := open(t, cloud.Config{Role: c.role}, c.spec)
			g := a.group("g")
			a.equal("choices", g.Choices, c.want)
			a.equal("market", g.Market, c.market)
			a.equal("unread", g.Unread, false)
			if c.spec.Requirements != nil {
				a.equal("minimum", g.Template.Minimum, &model.Resources{MilliCPU: 4000, Memory: 16 << 30})
			}
		})
	}
}

func TestNodegroupIsDescribedAndItsUpdateSeenAtOnce(t *testing.T) {
	a := open(t, cloud.Config{Role: cloud.Role{Name: cloud.RoleCA}},
		cloud.GroupSpec{Name: "db", Managed: true, Max: 9, Size: 3, Boot: cloud.Boot{Taints: []string{"dedicated:NoExecute"}}})
	ng := a.group("db").Nodegroup
	a.equal("node group", []any{ng.Cluster, ng.Name, ng.Described, ng.Status}, []any{"prod", "db", true, "ACTIVE"})
	a.equal("taints", ng.Taints, []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoExecute}})
	a.ok(a.cloud.StartUpdate("db"))
	a.equal("status", a.group("db").Nodegroup.Status, "UPDATING")
}

func TestInstanceRefreshIsSeen(t *testing.T) {
	a := open(t, cloud.Config{}, cloud.GroupSpec{Name: "g", Max: 9, Size: 3})
	a.equal("before", a.group("g").Refreshing, false)
	a.ok(a.cloud.StartRefresh("g"))
	a.clock.Step(2 * time.Minute)
	a.equal("during", a.group("g").Refreshing, true)
}

func TestZonesOfAGroupOfSubnets(t *testing.T) {
	for _, role := range []string{cloud.RoleFull, cloud.RoleCA} {
		a := open(t, cloud.Config{Role: cloud.Role{Name: role}}, cloud.GroupSpec{Name: "g", Max: 9, SubnetsOnly: true})
		if role == cloud.RoleCA { // Only its past launches tell.
			a.ok(a.cloud.SetDesired("g", 3))
			a.ok(a.cloud.SetDesired("g", 0))
		}
		a.equal(role, a.group("g").Zones, allZones)
	}
}

func TestNodegroupNameIsResolvedWithinThisCluster(t *testing.T) {
	for name, hint := range map[string]func(*account){
		"by name":                  func(a *account) { a.hints.ClusterName = "prod" },
		"by nodes, against a name": func(a *account) { a.hints = aws.Hints{ClusterName: "staging", Cluster: a.cluster()} },
		"by user data": func(a *account) {
			a.hints.Cluster = &model.Cluster{Authorities: model.AuthoritiesOf([]byte(a.cloud.Cluster().CertificateAuthority))}
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := open(t, cloud.Config{Role: cloud.Role{Name: cloud.RoleCA}},
				cloud.GroupSpec{Name: "theirs", Nodegroup: "workers", Managed: true, Max: 9, Size: 1, Boot: cloud.Boot{Cluster: "staging"}},
				cloud.GroupSpec{Name: "ours", Nodegroup: "workers", Managed: true, Max: 9},
				cloud.GroupSpec{Name: "system", Managed: true, Max: 9, Size: 1})
			a.name("workers")
			hint(a)
			a.equal("groups", len(a.discover().Groups), 1)
			a.calls()
			a.equal("bounds", a.group("ours").Named, &model.Bounds{Min: 1, Max: 7})
			a.equal("calls once resolved", a.calls(), map[string]int{"DescribeAutoScalingGroups": 1})
			fresh, err := a.Refresh(t.Context(), []model.GroupName{a.asg("ours"), "gone"}, time.Time{})
			a.ok(err)
			a.equal("bounds on a close read", []any{len(fresh), fresh[0].Named}, []any{1, &model.Bounds{Min: 1, Max: 7}})
		})
	}
}

func TestNameThatMatchesNothing(t *testing.T) {
	a := open(t, cloud.Config{}, cloud.GroupSpec{Name: "web", Max: 3}, cloud.GroupSpec{Name: "batch", Managed: true, Max: 3, Boot: cloud.Boot{Cluster: "staging"}})
	a.name("web", "Wbe", "batch")
	inv := a.discover()
	a.equal("groups", len(inv.Groups), 1)
	a.equal("findings", len(inv.Findings), 2)
	for i, parts := range [][]string{{"111122223333", "us-east-1", "nearest names are web"}, {"node group of that name: staging", "--cluster-name"}} {
		for _, part := range parts {
			if got := inv.Findings[i].String(); !strings.Contains(got, part) {
				t.Errorf("%q lacks %q", got, part)
			}
		}
	}
}

func TestRegionThatDiffersFromTheNodes(t *testing.T) {
	a := open(t, cloud.Config{Region: "eu-west-1"}, cloud.GroupSpec{Name: "web", Max: 3})
	a.hints.Cluster = &model.Cluster{Nodes: []*model.Node{
		{Labels: map[string]string{corev1.LabelTopologyRegion: "basement"}},
		{Labels: map[string]string{corev1.LabelTopologyRegion: "basement"}},
		{Labels: map[string]string{corev1.LabelTopologyRegion: "eu-west-1"}, Instance: "i-01234567"},
	}}
	inv := a.discover()
	a.equal("account, with no group to tell it", inv.Account, "111122223333")
	a.equal("findings", len(inv.Findings), 1)
	a.equal("text", inv.Findings[0].Text, "davit looks for groups in us-east-1, but the cluster's nodes are in eu-west-1")
}

func TestNothingSelectedListsNothing(t *testing.T) {
	a := open(t, cloud.Config{}, cloud.GroupSpec{Name: "web", Max: 3})
	a.name()
	a.equal("groups", len(a.discover().Groups), 0)
	a.equal("listings", a.calls()["DescribeAutoScalingGroups"], 0)
}

func TestPartialListingIsAnError(t *testing.T) {
	a := open(t, cloud.Config{}, cloud.GroupSpec{Name: "a", Max: 3}, cloud.GroupSpec{Name: "b", Max: 3})
	a.ok(a.cloud.AddFault(cloud.Fault{Kind: cloud.PartialRead, Action: "DescribeAutoScalingGroups"}))
	if inv, err := a.Discover(t.Context(), a.hints); err == nil || inv != nil {
		t.Errorf("got %v, %v", inv, err)
	}
}

func TestThrottledTemplateIsUnreadOnlyUntilKnown(t *testing.T) {
	a := open(t, cloud.Config{}, cloud.GroupSpec{Name: "g", Max: 3})
	throttle := cloud.Fault{Kind: cloud.Throttle, Action: "DescribeLaunchTemplateVersions"}
	a.ok(a.cloud.AddFault(throttle))
	a.equal("at first", a.group("g").Unread, true)
	a.cloud.ClearFaults()
	a.clock.Step(25 * time.Second)
	a.equal("on the next poll", a.group("g").Unread, false)
	a.ok(a.cloud.AddFault(throttle))
	a.clock.Step(2 * time.Hour)
	a.equal("throttled later", a.group("g").Template.Bootstrap.ClusterName, "prod")
}

func TestCloseReadDoesNotWaitForAServiceThatIsDown(t *testing.T) {
	a := open(t, cloud.Config{}, cloud.GroupSpec{Name: "g", Max: 3, Size: 1, Managed: true})
	a.ok(a.cloud.AddFault(cloud.Fault{Kind: cloud.Timeout, Action: "DescribeNodegroup"}))
	a.equal("described", a.group("g").Nodegroup.Described, false)
	a.clock.Step(20 * time.Minute)
	a.calls()
	_, err := a.Refresh(t.Context(), []model.GroupName{a.asg("g")}, a.clock.Now())
	a.ok(err)
	a.equal("calls", a.calls(), map[string]int{"DescribeAutoScalingGroups": 1})
}

func TestDeniedReadIsLeftAloneAndThenRecovers(t *testing.T) {
	a := open(t, cloud.Config{Role: cloud.Role{Deny: []string{"DescribeLifecycleHooks"}}},
		cloud.GroupSpec{Name: "a", Max: 3}, cloud.GroupSpec{Name: "b", Max: 3})
	for range 120 {
		a.equal("hooks known", a.group("b").HooksKnown, false)
		a.equal("denials", a.denied(), []model.Action{aws.ActionHooks})
		a.clock.Step(30 * time.Second)
	}
	a.equal("tries in an hour", a.calls()["DescribeLifecycleHooks"], 4)
	a.ok(a.cloud.SetRole(cloud.Role{}))
	a.clock.Step(15 * time.Minute)
	a.equal("hooks known once granted", a.group("b").HooksKnown, true)
	a.equal("denials once granted", a.denied(), []model.Action{})
}

func TestSteadyClusterMakesFewCalls(t *testing.T) {
	var groups []cloud.GroupSpec
	for i := range 4 {
		groups = append(groups, cloud.GroupSpec{Name: fmt.Sprint("g", i), Max: 99, Size: 10, Managed: true})
	}
	a := open(t, cloud.Config{}, groups...)
	a.discover()
	a.calls()
	for range 120 {
		a.clock.Step(30 * time.Second)
		a.discover()
	}
	calls, total := a.calls(), 0
	for _, n := range calls {
		total += n
	}
	t.Log(total, calls)
	if calls["DescribeAutoScalingGroups"] != 120 || calls["DescribeInstances"]+calls["DescribeInstanceTypes"] != 0 || total > 450 {
		t.Errorf("%d calls in an hour: %v", total, calls)
	}
}

func TestPrices(t *testing.T) {
	a := open(t, cloud.Config{}, cloud.GroupSpec{Name: "a", Max: 3}, cloud.GroupSpec{Name: "b", Max: 3, Types: []string{"c5.large"}, Spot: true})
	inv := a.discover()
	prices := a.Prices(t.Context(), inv)
	a.equal("on demand", prices.OnDemand, map[model.InstanceType]model.Price{"m5.large": 96000, "c5.large": 85000})
	if spot := prices.Spot["c5.large"]["us-east-1b"]; len(prices.Spot) != 1 || spot <= 0 || spot >= 85000 {
		t.Errorf("Spot prices are %v", prices.Spot)
	}
	a.calls()
	a.clock.Step(time.Hour)
	a.Prices(t.Context(), inv)
	a.equal("calls an hour later", a.calls(), map[string]int{"DescribeSpotPriceHistory": 1})
}
