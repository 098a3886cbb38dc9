package e2e

import (
	"fmt"
	"maps"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

func TestIncidentUnmanagedNodesAreQuiet(t *testing.T) {
	underEachRole(t, func(x *trial) {
		const computeType = "eks.amazonaws.com/compute-type"
		for name, n := range map[string]struct {
			providerID string
			labels     map[string]string
		}{
			"self-managed":    {providerID: "aws:///us-east-1a/i-0aaaaaaaaaaaaaaa1"},
			"fargate":         {"aws:///us-east-1a/0123456789/fargate-ip-10-1-2-3.ec2.internal", map[string]string{computeType: "fargate"}},
			"hybrid":          {"eks-hybrid:///us-east-1/prod/rack-7", map[string]string{computeType: "hybrid"}},
			"auto-mode":       {"aws:///us-east-1a/i-0aaaaaaaaaaaaaaa2", map[string]string{computeType: "auto"}},
			"karpenter":       {"aws:///us-east-1a/i-0aaaaaaaaaaaaaaa3", map[string]string{"karpenter.sh/nodepool": "default"}},
			"no-provider-id":  {},
			"odd-provider-id": {providerID: "kind://docker/kind/worker"},
		} {
			x.variant(name, func(x *trial) { ignoresNode(x, x.unmanagedNode(name, n.providerID, n.labels)) })
		}
		x.variant("not-ready", scalesDespiteUnreadyStrangers)
		x.variant("free-room", movesPodsOntoAStranger)
		x.start()
	})
}

// unmanagedNode adds a node that looks like the system node, but is in the trial's pool and in no group.
func (x *trial) unmanagedNode(name, providerID string, labels map[string]string) string {
	model := x.Node(x.Live("system")[0].DNSName).DeepCopy()
	name += "-" + x.pool
	maps.Copy(model.Labels, labels)
	model.Labels[corev1.LabelHostname], model.Labels[rig.PoolKey] = name, x.pool
	x.must(x.AddNodes(x.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: model.Labels},
		Spec:       corev1.NodeSpec{ProviderID: providerID, Taints: []corev1.Taint{{Key: rig.PoolKey, Value: x.pool, Effect: corev1.TaintEffectNoSchedule}}},
		Status:     model.Status,
	}))
	return name
}

func ignoresNode(x *trial, node string) {
	x.awaitStart()
	x.throughout(15*time.Second, func() error { return count("log lines about the node", x.logLines(node), 0) })
	writes, err := x.Writes()
	x.must(err)
	x.must(expect(len(writes) > 0, "the audit log has no writes at all"))
	x.must(count("writes to the node", rig.Where(writes, func(w rig.Write) bool { return w.Object.Name == node }), 0))
}

// scalesDespiteUnreadyStrangers makes more than half of the cluster unready, which is past the limit for a healthy one.
func scalesDespiteUnreadyStrangers(x *trial) {
	for i := range 15 {
		x.must(x.HangNode(x.Context(), x.unmanagedNode(fmt.Sprint("down-", i), "", nil)))
	}
	x.group(cloud.GroupSpec{})
	x.awaitStart()
	x.growsFromZero()
}

func movesPodsOntoAStranger(x *trial) {
	stranger := x.unmanagedNode("roomy", "aws:///us-east-1a/i-0aaaaaaaaaaaaaaa4", nil)
	ours := x.group(cloud.GroupSpec{Size: 1}).Instances[0]
	s := x.place(rig.Service{}, ours)
	x.awaitStart()
	x.awaitMoved(s, ours)
	x.must(expect(x.Serving(s.Name)[0].Node == stranger, "the pod is not on %s", stranger))
	x.must(x.launches(0))
}
