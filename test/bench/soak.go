package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

const (
	soakPool = "work"
	soakStep = 5 * time.Second
	// soakServices is how many services live at once. Each step adds one that davit has never seen, and ends the oldest.
	soakServices = 12
)

// flatness is a measure that must not grow: the run's last quarter may exceed its second by this share and this amount.
type flatness struct {
	name, metric, unit string
	perUnit            float64
	share, amount      float64
	samples            []float64
}

func soak(ctx context.Context, r *run) error {
	var err error
	for _, instanceType := range []string{"c5.xlarge", "m5.2xlarge", "r5.xlarge"} {
		err = errors.Join(err, r.AddGroups(ctx, rig.InPool(soakPool, cloud.GroupSpec{Name: instanceType, Type: instanceType, Max: 200})))
	}
	if err := errors.Join(err, r.startAutoscaler(ctx, shortTimers...)); err != nil {
		return err
	}
	measures := []*flatness{
		{name: "heap", metric: "go_memstats_next_gc_bytes", unit: "MiB", perUnit: 1 << 20, share: 0.1, amount: 2},
		{name: "resident memory", metric: "process_resident_memory_bytes", unit: "MiB", perUnit: 1 << 20, share: 0.1, amount: 2},
		{name: "goroutines", metric: "go_goroutines", unit: "goroutines", perUnit: 1, amount: 10},
	}
	for step := range max(r.scaled(int(20*time.Minute/soakStep)), 4) {
		err := errors.Join(r.churn(ctx, step), rig.Sleep(ctx, soakStep))
		for _, m := range measures {
			value, metricErr := r.autoscaler.Metric(m.metric)
			m.samples, err = append(m.samples, value/m.perUnit), errors.Join(err, metricErr)
		}
		if err != nil {
			return err
		}
	}
	r.record("nodes launched", float64(len(r.Launched())), "nodes", 0)
	r.record("nodes removed", float64(len(r.Ended())), "nodes", 0)
	if len(r.Ended()) == 0 {
		err = errors.New("no node was removed, so nothing churned")
	}
	for _, m := range measures {
		err = errors.Join(err, r.checkFlat(m))
	}
	return err
}

func (r *run) checkFlat(m *flatness) error {
	quarter := len(m.samples) / 4
	early, late := median(m.samples[quarter:2*quarter]), median(m.samples[3*quarter:])
	most := early*(1+m.share) + m.amount
	r.record(m.name+", second quarter", early, m.unit, 0)
	r.record(m.name+", last quarter", late, m.unit, most)
	if late > most {
		return fmt.Errorf("%s grew from %.1f to %.1f %s", m.name, early, late, m.unit)
	}
	return nil
}

func (r *run) churn(ctx context.Context, step int) error {
	name := func(step int) string { return fmt.Sprint("churn-", step) }
	// The load swells and ebbs every two minutes, so that nodes both come and go.
	replicas := 1 + r.rand.IntN(5)
	if step/soakServices%2 == 0 {
		replicas *= 6
	}
	s := rig.Service{Name: name(step), Pool: soakPool, Replicas: replicas, CPU: fmt.Sprintf("%dm", 100+r.rand.IntN(1400)), Memory: fmt.Sprintf("%dMi", 128+r.rand.IntN(4000))}
	err := r.Deploy(ctx, realistic(s, step%5 == 0))
	if oldest := step - soakServices; oldest >= 0 {
		err = errors.Join(err, r.Scale(ctx, name(oldest), 0))
	}
	if emptied := step - soakServices - 2; emptied >= 0 {
		err = errors.Join(err, r.Client.AppsV1().ReplicaSets(rig.Namespace).Delete(ctx, name(emptied), metav1.DeleteOptions{}))
	}
	return err
}
