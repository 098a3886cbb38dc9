package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/kubelet"
	"github.com/davit-autoscaler/davit/internal/workload"
	"github.com/davit-autoscaler/davit/test/rig"
)

// settleTime runs from the last pod's start to the reading of the bill.
const settleTime = 2 * time.Minute

func cost(ctx context.Context, r *run) error {
	w := workload.Cost(r.seed, r.scaled(40))
	groups, err := r.addGroupsOf(ctx, w)
	if err != nil {
		return err
	}
	bound := w.Bound().Dollars()
	if err := errors.Join(r.DeployDaemon(ctx, serviceOf(w.DaemonSets[0])), r.startAutoscaler(ctx, shortTimers...), r.pause(ctx)); err != nil {
		return err
	}
	var services []rig.Service
	for _, s := range w.Pending {
		services = append(services, serviceOf(s))
	}
	if _, _, err := r.serve(ctx, services...); err != nil {
		return err
	}
	if err := errors.Join(rig.Sleep(ctx, settleTime), r.AwaitServing(ctx, r.limit, services...)); err != nil {
		return err
	}
	bill := 0.0
	for _, in := range r.Live(groups...) {
		bill += in.Price
	}
	r.record("bill above the lower bound", 100*(bill/bound-1), "%", 5)
	r.record("evictions", float64(len(rig.Where(r.Evicted(), func(p rig.Pod) bool { return !p.Daemon }))), "pods", 0)
	if bill < bound {
		return fmt.Errorf("the bill of $%.3f an hour is below the bound of $%.3f, so the bound is wrong", bill, bound)
	}
	return nil
}

// addGroupsOf creates the workload's groups, and gives the workload the sizes and prices that their nodes really have.
func (r *run) addGroupsOf(ctx context.Context, w *workload.Workload) (names []string, err error) {
	for i := range w.Groups {
		g := &w.Groups[i]
		instanceType, known := r.Cloud.Type(string(g.Type))
		if !known {
			return nil, fmt.Errorf("the model of AWS has no type %s", g.Type)
		}
		node := kubelet.Started(cloud.Instance{Type: instanceType, Boot: cloud.Boot{DiskGiB: 20}}, time.Time{})
		g.Allocatable, g.Price = model.ResourcesOf(node.Status.Allocatable), model.PriceOf(instanceType.Price)
		names = append(names, string(g.Name))
		err = errors.Join(err, r.AddGroups(ctx, cloud.GroupSpec{Name: string(g.Name), Type: instanceType.Name, Zones: []string{string(g.Zones[0])}, Max: 1000}))
	}
	return names, err
}

func serviceOf(s workload.Service) rig.Service {
	return rig.Service{Name: s.Name, Replicas: s.Replicas, Edit: func(spec *corev1.PodSpec) { spec.Containers = s.Template.Spec.Containers }}
}
