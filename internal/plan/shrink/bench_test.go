package shrink

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
)

// fleet has nodes of 8 cores in 20 groups, with 30 pods each. A service has 50 pods, and every fifth keeps them apart.
func fleet(nodes int, milliCPU int64, tainted bool) *world {
	w := newWorld()
	for i := range 20 {
		g := w.group(model.GroupName(fmt.Sprintf("g%02d", i)), 8, "a", "b", "c")
		for _, o := range g.Offerings {
			if tainted {
				o.Node.Taints = []corev1.Taint{{Key: string(g.Name), Effect: corev1.TaintEffectNoSchedule}}
			}
		}
	}
	for first := 0; first < nodes; first += 50 {
		g := w.Groups[first/50%20]
		pods := make([][]*model.Pod, 50)
		for i := range 30 {
			s := w.service(fmt.Sprintf("s%d-%d", first, i), milliCPU)
			s.Class.Tolerations = []corev1.Toleration{{Key: string(g.Name), Operator: corev1.TolerationOpExists}}
			if i%5 == 0 {
				s.onePerHost()
			}
			for j := range pods {
				pods[j] = append(pods[j], s.pod())
			}
		}
		for j := range pods {
			w.node(g, model.NodeName(fmt.Sprintf("%c%05d", 'a'+j%3, first+j)), pods[j]...).UnneededSince = time.Time{}
		}
	}
	w.settle()
	return w
}

func classPerPod(w *world) *world {
	for _, n := range w.Nodes {
		for _, pod := range n.Pods {
			class := *pod.Class
			class.Key, pod.Class = model.ClassKey(pod.UID), &class
		}
	}
	return w
}

// BenchmarkPass times the scale-down pass alone, without building the what-if cluster. A node takes 91 small pods,
// so 3,297 of 10,000 must stay.
func BenchmarkPass(b *testing.B) {
	for _, c := range []struct {
		name        string
		build       func() *world
		least, most int
	}{
		{"1000 full", func() *world { return fleet(1000, 260, false) }, 0, 0},
		{"10000 full", func() *world { return fleet(10_000, 260, false) }, 0, 0},
		{"10000 underused", func() *world { return fleet(10_000, 87, false) }, 6700, 6703},
		{"10000 underused and tainted", func() *world { return fleet(10_000, 87, true) }, 6100, 6703},
		{"10000 underused, a class for each pod", func() *world { return classPerPod(fleet(10_000, 87, false)) }, 6700, 6703},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := c.build()
			for b.Loop() {
				b.StopTimer()
				grower, plan := w.serve()
				b.StartTimer()
				Pass(&w.Snapshot, &w.settings, grower, plan)
				if got := len(plan.Unneeded); got < c.least || got > c.most || len(plan.Stays) != len(w.Nodes) {
					b.Fatalf("%d nodes are unneeded and %d explained, want %d to %d and all", got, len(plan.Stays), c.least, c.most)
				}
			}
		})
	}
}
