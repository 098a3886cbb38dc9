package e2e

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

// alone lets controllers follow one another in a cluster without waiting for the Lease.
const alone = "--leader-elect=false"

func TestIncidentWrongNameOrRegionIsExplained(t *testing.T) {
	underEachRole(t, func(x *trial) {
		x.inTurn("node-group-name", resolvesANodeGroupsName)
		x.inTurn("unknown-name", namesTheNearestGroup)
		x.inTurn("no-region", takesTheRegionFromTheNodes)
		x.inTurn("wrong-region", namesBothRegions)
		x.inTurn("no-group", isNotHealthyWithoutGroups)
		x.inTurn("subnets-only", scalesAGroupWithoutZones)
		x.inTurn("narrow-role", scalesUnderTheReportersRole)
		x.inTurn("doctor", doctorFindsTheCauses)
	})
}

// inTurn runs a variant that starts a controller of its own, and clears away what that controller stored.
func (x *trial) inTurn(name string, test func(*trial)) {
	x.variant(name, test)
	for _, a := range x.Autoscalers() {
		a.Kill()
	}
	x.must(x.Cloud.SetRole(x.role))
	if err := x.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Delete(x.Context(), statusConfigMap, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		x.must(err)
	}
}

// saysOnce checks that one log line comes to have all these texts, and that no second follows.
func (x *trial) saysOnce(texts ...string) {
	x.Helper()
	x.eventually(func() error {
		return expect(len(x.logLines(texts...)) > 0, "no log line has %q:\n%s", texts, x.davit.Tail(8))
	})
	x.throughout(3*time.Second, func() error { return count("such log lines", x.logLines(texts...), 1) })
}

// health returns the cluster's health in the status ConfigMap, once it has one.
func (x *trial) health() string {
	x.Helper()
	var status struct {
		ClusterWide struct{ Health struct{ Status string } }
	}
	x.eventually(func() error {
		stored, err := x.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(x.Context(), statusConfigMap, metav1.GetOptions{})
		if err != nil {
			return err
		}
		err = yaml.Unmarshal([]byte(stored.Data["status"]), &status)
		return errors.Join(err, expect(status.ClusterWide.Health.Status != "", "the status has no health"))
	})
	return status.ClusterWide.Health.Status
}

func resolvesANodeGroupsName(x *trial) {
	spec := cloud.GroupSpec{Name: "theirs", Managed: true, Nodegroup: "managed-m5n-1", Min: 6, Max: 10, Boot: cloud.Boot{Cluster: "staging"}}
	theirs := x.group(spec)
	spec.Name, spec.Boot = "ours", cloud.Boot{}
	x.occupy(x.group(spec).Instances...)
	x.start(alone, "--nodes=6:10:managed-m5n-1")
	x.growsFromZero()
	x.must(count("writes to the other cluster's node group", rig.Where(x.awsWrites(), func(c cloud.Call) bool { return c.Group == theirs.Spec.Name }), 0))
}

func namesTheNearestGroup(x *trial) {
	near, other := x.group(cloud.GroupSpec{Name: "workers"}), x.group(cloud.GroupSpec{Name: "batch"})
	typo := x.pool + "-wrokers"
	x.start(alone, "--nodes=0:5:"+typo, "--nodes=0:5:"+other.ASGName)
	x.growsFromZero()
	x.saysOnce(typo, x.Cloud.Account(), x.Cloud.Region(), near.ASGName)
	x.must(count("log lines about the name", x.logLines(typo), 1))
}

func takesTheRegionFromTheNodes(x *trial) {
	x.group(cloud.GroupSpec{})
	l := x.controller(alone)
	l.NoRegion = true
	x.launch(l)
	x.growsFromZero()
}

func namesBothRegions(x *trial) {
	l := x.controller(alone)
	l.Region = "eu-west-1"
	x.launch(l)
	x.saysOnce("ERROR", l.Region, x.Cloud.Region())
}

func isNotHealthyWithoutGroups(x *trial) {
	x.start(alone, "--node-group-auto-discovery=asg:tag=no-group-has-this")
	health := x.health()
	x.must(expect(health == "Unhealthy", "the status says %s", health))
}

func scalesAGroupWithoutZones(x *trial) {
	x.group(cloud.GroupSpec{SubnetsOnly: true})
	x.start(alone)
	x.growsFromZero()
}

func scalesUnderTheReportersRole(x *trial) {
	role := x.role
	role.Deny = []string{"DescribeScalingActivities", "DescribeImages", "GetInstanceTypesFromInstanceRequirements"}
	role.FenceTags = map[string]string{"autoscaler": "allowed"}
	x.must(x.Cloud.SetRole(role))
	x.group(cloud.GroupSpec{Tags: role.FenceTags})
	fenced := x.group(cloud.GroupSpec{Name: "fenced", Type: "m5.2xlarge", Tags: map[string]string{"autoscaler": "alowed"}})
	x.start(alone)
	x.growsFromZero()
	x.deploy(rig.Service{Name: "big", CPU: "6"})
	x.saysOnce(fenced.ASGName, "SetDesiredCapacity", "autoscaler=alowed")
}

func doctorFindsTheCauses(x *trial) {
	theirs := x.group(cloud.GroupSpec{Size: 3, Boot: cloud.Boot{Cluster: "staging"}})
	before := len(x.Cloud.Calls())
	output, code, err := x.Command(x.Context(), x.command("doctor", "-o", "json", rig.DiscoveryFlag, "--nodes=0:5:no-such-group"))
	x.must(err)
	x.must(expect(code != 0 && json.Valid([]byte(output[max(0, strings.Index(output, "{")):strings.LastIndex(output, "}")+1])), "exit code %d with:\n%s", code, output))
	x.must(expect(containsAll(output, theirs.ASGName, "staging", "no-such-group", x.Cloud.Account()), "the report misses a cause:\n%s", output))
	x.must(count("writes", rig.Where(x.Cloud.Calls()[before:], func(c cloud.Call) bool { return c.Write }), 0))
}
