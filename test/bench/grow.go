package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/test/rig"
)

const lonePods = 7

// addPools adds empty tainted groups, each a pool of its own, and returns their names.
func (r *run) addPools(ctx context.Context, prefix string, count int, instanceType string) (pools []string, err error) {
	for i := range count {
		pools = append(pools, fmt.Sprintf("%s-%02d", prefix, i))
		err = errors.Join(err, r.AddGroups(ctx, rig.InPool(pools[i], cloud.GroupSpec{Type: instanceType, Max: 1000})))
	}
	return pools, err
}

// reactionTime creates one pod for a pool, and returns the seconds from the scheduler's refusal to a launch in one of its groups.
func (r *run) reactionTime(ctx context.Context, s rig.Service, groups ...string) (float64, error) {
	if err := errors.Join(r.pause(ctx), r.Deploy(ctx, s)); err != nil {
		return 0, err
	}
	var seconds float64
	err := rig.Until(ctx, r.limit, func() error {
		pods, launched := r.Pods(s.Name), r.Launched(groups...)
		if len(launched) == 0 || len(pods) == 0 || pods[0].Refused.IsZero() {
			return fmt.Errorf("no launch for %s", s.Name)
		}
		seconds = launched[0].LaunchedAt.Sub(pods[0].Refused).Seconds()
		return nil
	})
	return seconds, err
}

// reactToLonePods sends one pod at a time, each to an empty pool.
func (r *run) reactToLonePods(ctx context.Context, pools []string, target float64) error {
	var times []float64
	var services []rig.Service
	for _, pool := range pools {
		s := rig.Service{Name: pool, Pool: pool, Replicas: 1, CPU: fmt.Sprintf("%dm", 500+r.rand.IntN(1000))}
		seconds, err := r.reactionTime(ctx, s, pool)
		if err != nil {
			return err
		}
		times, services = append(times, seconds), append(services, s)
	}
	r.record("refusal to launch, median", median(times), "s", target)
	return errors.Join(r.AwaitServing(ctx, r.limit, services...), r.checkLaunches(len(pools)))
}

func react(ctx context.Context, r *run) error {
	pools, err := r.addPools(ctx, "lone", r.scaled(lonePods), "m5.large")
	if err := errors.Join(err, r.startAutoscaler(ctx)); err != nil {
		return err
	}
	return r.reactToLonePods(ctx, pools, 0.25)
}

func burst(ctx context.Context, r *run) error {
	const podsPerNode = 11
	pools, err := r.addPools(ctx, "burst", 20, "m5.2xlarge")
	if err := errors.Join(err, r.startAutoscaler(ctx), r.pause(ctx)); err != nil {
		return err
	}
	var services []rig.Service
	for _, i := range r.rand.Perm(len(pools)) {
		services = append(services, rig.Service{Name: pools[i], Pool: pools[i], Replicas: r.scaled(50), CPU: "700m", Memory: "1Gi"})
	}
	first, _, err := r.serve(ctx, services...)
	if launched := r.Launched(); len(launched) > 0 {
		last, pods := launched[len(launched)-1].LaunchedAt, r.Pods()
		r.recorder(err)("first pod to last launch", last.Sub(first).Seconds(), "s", 5.5)
		// The rest of the time is the control plane's, and the same for every peer.
		r.recorder(err)("last pod to last launch", last.Sub(pods[len(pods)-1].Created).Seconds(), "s", 0)
	}
	return errors.Join(err, r.checkLaunches(len(pools)*divideUp(r.scaled(50), podsPerNode)))
}

func soldOut(ctx context.Context, r *run, target float64) error {
	const pool, available = "work", "m5.2xlarge"
	var err error
	for _, instanceType := range []string{"m5.large", "m5.xlarge", available} {
		err = errors.Join(err, r.AddGroups(ctx, rig.InPool(pool, cloud.GroupSpec{Name: instanceType, Type: instanceType, Max: 10})))
		if instanceType != available {
			err = errors.Join(err, r.Cloud.AddShortage(cloud.Shortage{Group: instanceType}))
		}
	}
	if err := errors.Join(err, r.startAutoscaler(ctx)); err != nil {
		return err
	}
	const name = "refusal to a launch that works"
	s := rig.Service{Name: pool, Pool: pool, Replicas: 1, CPU: "1500m", Memory: "4Gi"}
	seconds, err := r.reactionTime(ctx, s, available)
	if err != nil {
		r.recordUnfinished(name, r.limit.Seconds(), "s", target)
		return err
	}
	r.record(name, seconds, "s", target)
	return errors.Join(r.AwaitServing(ctx, r.limit, s), r.checkLaunches(1))
}

func spread(ctx context.Context, r *run) error {
	const zones, podsPerNode = 3, 7
	pools, err := r.addPools(ctx, "spread", 1, "m5.2xlarge")
	if err := errors.Join(err, r.startAutoscaler(ctx), r.pause(ctx)); err != nil {
		return err
	}
	perZone := r.scaled(20)
	first, last, err := r.serve(ctx, rig.Service{Name: "spread", Pool: pools[0], Replicas: zones * perZone, CPU: "1"}.SpreadOverZones())
	r.recorder(err)("all pods running", last.Sub(first).Seconds(), "s", 5)
	if err != nil {
		return err
	}
	return r.checkLaunches(zones * divideUp(perZone, podsPerNode))
}
