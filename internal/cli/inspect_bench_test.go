package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/snapshot"
	"github.com/davit-autoscaler/davit/internal/workload"
)

// largeSnapshot saves 1,000 full nodes with 30,000 pods, and 1,000 more pods pending.
func largeSnapshot(b *testing.B) (path string, snap *model.Snapshot) {
	snap = workload.Large(1000).Snapshot()
	sources := model.Sources{Cluster: new(*snap.Cluster), Inventory: &model.Inventory{Region: "us-east-1"}, State: model.NewState()}
	sources.Cluster.Nodes = snap.Nodes
	groups := map[model.GroupName]*model.GroupFacts{}
	for _, g := range snap.Groups {
		groups[g.Name] = &model.GroupFacts{
			Name: g.Name, Max: 500, Zones: g.Zones.Sorted(), Market: model.OnDemand, Choices: []model.TypeChoice{{Type: "m5.2xlarge", Weight: 1}},
		}
		sources.Inventory.Groups = append(sources.Inventory.Groups, groups[g.Name])
	}
	for i, node := range snap.Nodes {
		g := groups[node.Group]
		node.Kind, node.Ready, node.Instance = model.KindEC2, true, model.InstanceID(fmt.Sprintf("i-%017x", i))
		g.Instances = append(g.Instances, model.Instance{ID: node.Instance, Zone: node.Zone, Type: "m5.2xlarge", Weight: 1, Lifecycle: "InService"})
		g.Desired++
	}
	var text bytes.Buffer
	path = filepath.Join(b.TempDir(), "large.json")
	if err := snapshot.Write(&text, &snapshot.Saved{At: snap.At, Sources: sources}); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
	return path, snap
}

func BenchmarkCommands(b *testing.B) {
	path, snap := largeSnapshot(b)
	const manifest = "{kind: Deployment, metadata: {name: more}, spec: {replicas: 5000, template: {spec: {containers: [{name: a, resources: {requests: {cpu: 1}}}]}}}}"
	for _, c := range []struct{ name, line, want string }{
		{"status", "status", "needs a new node"},
		{"explain-pod", "explain pod/" + snap.Cluster.Pending[0].Ref(), "gets a new m5.2xlarge"},
		{"explain-node", "explain node/" + string(snap.Nodes[0].Name), "Why it stays"},
		{"explain-group", "explain group/" + string(snap.Groups[0].Name), "managed, because"},
		{"plan", "plan", "Launch"},
		{"plan-manifest", "plan -f -", "more: 5000 pods"},
		{"plan-without-zone", "plan --without-zone " + string(snap.Nodes[0].Zone), "pods to place"},
		{"doctor", "doctor", string(snap.Groups[0].Name)},
		{"snapshot", "snapshot -", "DavitSnapshot"},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				var out bytes.Buffer
				root := newRoot("davit")
				root.SetArgs(append(strings.Fields(c.line), "--snapshot", path))
				root.SetIn(strings.NewReader(manifest))
				root.SetOut(&out)
				if err := root.Execute(); !strings.Contains(out.String(), c.want) {
					b.Fatalf("no %q in the answer (%v):\n%.2000s", c.want, err, out.String())
				}
			}
		})
	}
}
