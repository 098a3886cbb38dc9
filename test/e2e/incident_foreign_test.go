package e2e

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

const (
	// provisionTime is how long Cluster Autoscaler waits before it ends an instance that has no Node.
	provisionTime = 20 * time.Second
	// opaqueUserData names no cluster.
	opaqueUserData = "#!/bin/bash\n/opt/join.sh\n"
)

func TestIncidentAnotherClustersGroupIsLeftAlone(t *testing.T) {
	t.Parallel()
	for name, tag := range map[string]string{"usual-tag": "k8s.io/cluster-autoscaler/enabled=true", "custom-tag": "team=platform"} {
		t.Run(name, func(t *testing.T) { underEachRole(t, func(x *trial) { shareADiscoveryTag(x, tag) }) })
	}
}

func shareADiscoveryTag(x *trial, tag string) {
	key, value, _ := strings.Cut(tag, "=")
	tagged := func(spec cloud.GroupSpec) cloud.GroupSpec {
		own := spec.Tags
		spec.Tags = map[string]string{key: value}
		maps.Copy(spec.Tags, own)
		return spec
	}
	x.must(x.Cloud.SetTags("system", map[string]string{key: value}))
	ourTag := map[string]string{"kubernetes.io/cluster/prod": "owned"}
	staging, opaqueStaging := cloud.Boot{Cluster: "staging"}, cloud.Boot{Cluster: "staging", UserData: opaqueUserData}
	for name, spec := range map[string]cloud.GroupSpec{
		"their-tag":            {Size: 3, Boot: opaqueStaging},
		"their-node-group":     {Size: 3, Managed: true, Boot: staging},
		"no-tag":               {Size: 3, OnlyTags: true, Boot: opaqueStaging},
		"both-tags":            {Size: 3, Tags: ourTag, Boot: opaqueStaging},
		"same-name":            {Size: 3, Boot: cloud.Boot{Namesake: true}},
		"empty-with-their-tag": {Boot: opaqueStaging},
		"empty-with-no-tag":    {OnlyTags: true, Boot: opaqueStaging},
		"empty-with-both-tags": {Tags: ourTag, Boot: opaqueStaging},
		"empty-with-same-name": {Boot: cloud.Boot{Namesake: true}},
	} {
		x.variant(name, func(x *trial) { writesNothingTo(x, tagged(spec)) })
	}
	for name, spec := range map[string]cloud.GroupSpec{
		"ours-by-node":      {Size: 1, OnlyTags: true, Boot: cloud.Boot{UserData: opaqueUserData}},
		"ours-by-tag":       {HintTags: true, Boot: cloud.Boot{UserData: opaqueUserData}},
		"ours-by-user-data": {OnlyTags: true},
		"our-node-group":    {Managed: true},
	} {
		x.variant(name, func(x *trial) {
			x.occupy(x.group(tagged(spec)).Instances...)
			x.awaitStart()
			x.growsFromZero()
		})
	}
	x.variant("ours-with-broken-template", func(x *trial) { endsOnlyTheUnjoinedInstance(x, tagged(cloud.GroupSpec{Size: 3})) })
	x.start("--node-group-auto-discovery=asg:tag="+tag, "--max-node-provision-time="+provisionTime.String())
}

func writesNothingTo(x *trial, spec cloud.GroupSpec) {
	spec.HintTags = true
	g := x.group(spec)
	s := x.deploy(rig.Service{CPU: "1500m"})
	x.awaitRefused(s)
	x.awaitStart()
	x.throughout(provisionTime+10*time.Second, func() error { return count("writes to the other cluster's group", x.awsWrites(), 0) })
	aboutGroup := rig.Where(x.logLines(g.ASGName), func(line string) bool { return !strings.Contains(line, s.Name) })
	// A role that cannot read the instances' age gives a provisional verdict first, and the final one after the provision time.
	verdicts := rig.Where(aboutGroup, func(line string) bool { return !strings.Contains(line, "AwaitingNode") })
	x.must(errors.Join(count("log lines about the group", verdicts, 1), expect(len(aboutGroup) <= 2, "the log repeats itself: %q", aboutGroup)))
}

// endsOnlyTheUnjoinedInstance shows that the guard does not stop davit from cleaning up after its own launch.
func endsOnlyTheUnjoinedInstance(x *trial, spec cloud.GroupSpec) {
	g := x.group(spec)
	x.occupy(g.Instances...)
	broken := g.Spec.Boot
	broken.NeverJoins = true
	x.must(x.Cloud.SetBoot(g.Spec.Name, broken))
	x.awaitStart()
	x.deploy(rig.Service{CPU: "1500m"})
	x.eventually(func() error { return x.endings(1) })
	x.throughout(5*time.Second, func() error { return x.settled(3) })
	x.must(expect(!x.Ended(x.groups...)[0].Joins, "a working node was ended"))
}
