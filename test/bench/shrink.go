package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

// shortTimers is given to every peer where a workload measures scale-down.
var shortTimers = []string{"--scale-down-unneeded-time=5s", "--scale-down-delay-after-add=5s"}

func shrink(ctx context.Context, r *run) error {
	const (
		pool, serviceCount, podsPerNode = "work", 4, 16
		// atRest is how long a peer must remove nothing before it counts as done.
		atRest = 45 * time.Second
	)
	// The group has one zone, so that AZRebalance plays no part.
	nodes := r.scaled(60)
	if err := r.AddGroups(ctx, rig.InPool(pool, cloud.GroupSpec{Type: "m5.2xlarge", Zones: []string{"a"}, Size: nodes, Max: nodes})); err != nil {
		return err
	}
	var services []rig.Service
	for i := range serviceCount {
		services = append(services, rig.Service{Name: fmt.Sprint("service-", i), Pool: pool, Replicas: nodes, CPU: "490m", Memory: "512Mi"})
		if err := r.Place(ctx, services[i], rig.NodeNames(r.Live(pool))...); err != nil {
			return err
		}
	}
	if err := r.startAutoscaler(ctx, shortTimers...); err != nil {
		return err
	}
	fewest, began := divideUp(serviceCount*nodes, podsPerNode), time.Now()
	left, changed := nodes, began
	err := rig.Until(ctx, r.limit, func() error {
		if live := len(r.Live(pool)); live != left {
			left, changed = live, time.Now()
		}
		if left > fewest && time.Since(changed) < atRest {
			return fmt.Errorf("still removing nodes, with %d left", left)
		}
		return nil
	})
	r.record("nodes left", float64(left), "nodes", 15)
	r.recorder(err)("start to last removal", changed.Sub(began).Seconds(), "s", 45)
	r.recorder(err)("evictions", float64(len(r.Evicted())), "pods", 190)
	return errors.Join(err, r.AwaitServing(ctx, r.limit, services...))
}
