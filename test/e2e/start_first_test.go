package e2e

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

func TestASingleReplicasSuccessorStartsFirst(t *testing.T) {
	x := newTrial(t, cloud.RoleFull)
	nodes := x.group(cloud.GroupSpec{Zones: oneZone, Size: 2}).Instances
	s := x.service(rig.Service{Name: "single", Annotations: map[string]string{"davit/start-first": "true"}})
	_, err := x.Client.AppsV1().Deployments(rig.Namespace).Create(x.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: s.Name}, Spec: appsv1.DeploymentSpec{Selector: s.Selector(), Template: s.Template()},
	}, metav1.CreateOptions{})
	x.must(err)
	x.must(x.Budget(x.Context(), s, 0))
	x.awaitServing(s)
	pods, err := x.Client.CoreV1().Pods(rig.Namespace).List(x.Context(), metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(s.Selector())})
	x.must(err)
	if pods.Items[0].Spec.NodeName == nodes[1].DNSName {
		nodes[0], nodes[1] = nodes[1], nodes[0]
	}
	x.place(rig.Service{Name: "anchor", Annotations: doNotEvict}, nodes[1])

	l, rights := x.controller(), rig.NewChartRBAC()
	rights.Cluster = append(rights.Cluster, rbacv1.PolicyRule{APIGroups: []string{"apps"}, Resources: []string{"deployments"}, Verbs: []string{"update"}})
	l.RBAC = &rights
	x.launch(l)
	x.awaitMoved(s, nodes[0])
	x.must(count("pods in all", x.Pods(s.Name), 2))
	old, successor := x.Pods(s.Name)[0], x.Pods(s.Name)[1]
	x.must(expect(successor.Running.Before(old.Stopping), "the pod stopped at %v, and its successor ran from %v", old.Stopping, successor.Running))
	x.must(count("evicted pods", x.Evicted(s.Name), 0))
}
