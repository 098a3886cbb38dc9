package sim

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/sim/cloud"
	"github.com/davit-autoscaler/davit/internal/sim/replica"
)

// loadSnapshot makes the snapshot that the scenario names its starting state. The path is from the scenario's folder.
func (s *Scenario) loadSnapshot(folder string) (err error) {
	if s.Snapshot == "" {
		return nil
	}
	path := s.Snapshot
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	if s.replica, err = replica.Load(path); err != nil {
		return s.source.At("snapshot").Errorf("%v", err)
	}
	s.Config, s.Start = s.replica.Account(s.Config), cmp.Or(s.Start, s.replica.At)
	return nil
}

// replicaOptions adds the scenario's flags to those of the snapshot's controller, and points them at the models.
func (s *Scenario) replicaOptions(arguments []string) (*flags.Options, error) {
	options, err := flags.Parse(slices.Concat(s.replica.Arguments, arguments))
	if err != nil {
		return nil, err
	}
	options.DryRun, options.Discovery = false, model.Discovery{Tags: map[string]string{"k8s.io/cluster-autoscaler/enabled": ""}}
	if options.InterruptionQueue != "" {
		options.InterruptionQueue = cloud.QueueName
	}
	return options, nil
}

// restore gives the cluster what the snapshot's had.
func (w *World) restore() error {
	r := w.scenario.replica
	if r == nil {
		return nil
	}
	workloads, err := r.Populate(w.Cloud, w.Cluster)
	if err != nil {
		return err
	}
	if len(r.Cluster.Priorities) > 0 {
		tiers := map[int][]string{}
		for _, tier := range r.Cluster.Priorities {
			tiers[tier.Priority] = tier.Patterns
		}
		w.setPriorities(tiers)
	}
	w.Policy = r.Policy
	for _, workload := range workloads {
		w.workloads[workload.Name] = workload
	}
	return each(workloads, w.Cluster.Apply)
}
