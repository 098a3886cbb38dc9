package kube_test

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
)

func TestRoomIsKeptForReplicasYetToBeCreated(t *testing.T) {
	for _, test := range []struct {
		name, kind, text string
		object           runtime.Object
		want             int
	}{
		{"status lags behind the pods", "ReplicaSet", "spec: {replicas: 10}", &appsv1.ReplicaSet{}, 8},
		{"some pods are gated", "ReplicaSet", "spec: {replicas: 10}, status: {replicas: 7}", &appsv1.ReplicaSet{}, 3},
		{"over its quota", "ReplicaSet", `spec: {replicas: 10}, status: {conditions: [{type: ReplicaFailure, status: "True"}]}`, &appsv1.ReplicaSet{}, 0},
		{"past the cap", "StatefulSet", "spec: {replicas: 90000}", &appsv1.StatefulSet{}, 5000},
		{"near its end", "Job", "spec: {parallelism: 10, completions: 20}, status: {succeeded: 15}", &batchv1.Job{}, 3},
		{"suspended", "Job", "spec: {parallelism: 10, suspend: true}", &batchv1.Job{}, 0},
	} {
		settings, clock := model.DefaultSettings(), clocktesting.NewFakePassiveClock(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))
		settings.Capacity.Proactive = true
		store := kube.NewStore(&settings, clock)
		put := func(object runtime.Object, format string, args ...any) {
			if err := yaml.UnmarshalStrict(fmt.Appendf(nil, format, args...), object); err != nil {
				t.Fatal(err)
			}
			store.Put(object)
		}
		put(test.object, "{metadata: {namespace: shop, name: work}, %s}", test.text)
		for i := range 2 {
			put(&corev1.Pod{}, `metadata: {namespace: shop, name: pod%d, creationTimestamp: "2027-01-01T00:00:00Z", ownerReferences: [{kind: %s, name: work, controller: true}]}`, i, test.kind)
		}
		got := 0
		for _, r := range store.Cluster().Reservations {
			got += r.Sets[0].Count
		}
		if got != test.want {
			t.Errorf("%s %s: room for %d pods, want %d", test.kind, test.name, got, test.want)
		}
		clock.SetTime(clock.Now().Add(6 * time.Minute))
		if store.ReviewUnborn(); len(store.Cluster().Reservations) > 0 {
			t.Errorf("%s %s: the room outlasts a workload that has stopped creating pods", test.kind, test.name)
		}
	}
}
