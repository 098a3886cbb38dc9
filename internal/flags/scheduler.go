package flags

import (
	"fmt"
	"slices"

	"github.com/davit-autoscaler/davit/internal/textfile"
)

const maxSchedulerConfigBytes = 1 << 20

// schedulerConfig is the part of a KubeSchedulerConfiguration that can change where a pod may run.
type schedulerConfig struct {
	Kind      string           `json:"kind"`
	Extenders []textfile.Value `json:"extenders"`
	Profiles  []struct {
		Plugins      struct{ PreFilter, Filter, MultiPoint pluginSet } `json:"plugins"`
		PluginConfig []pluginConfig                                    `json:"pluginConfig"`
	} `json:"profiles"`
}

type pluginSet struct{ Enabled, Disabled []struct{ Name string } }

type pluginConfig struct {
	Name string
	Args struct {
		AddedAffinity                           struct{ RequiredDuringSchedulingIgnoredDuringExecution map[string]textfile.Value }
		IgnoredResources, IgnoredResourceGroups []string
		DefaultConstraints                      []struct{ WhenUnsatisfiable string }
	}
}

// The default plugins that davit models, and those that never rule a node out.
var (
	modelledPlugins = []string{
		"NodeUnschedulable", "NodeName", "TaintToleration", "NodeAffinity", "NodePorts", "NodeResourcesFit", "VolumeRestrictions",
		"NodeVolumeLimits", "VolumeBinding", "VolumeZone", "PodTopologySpread", "InterPodAffinity", "DynamicResources", "SchedulingGates",
	}
	neutralPlugins = []string{"NodeResourcesBalancedAllocation", "ImageLocality", "PrioritySort", "DefaultPreemption", "DefaultBinder"}
)

// checkSchedulerConfig refuses a --scheduler-config-file whose filters are not the default ones. Planning by other
// rules than the scheduler's would evict pods that then have nowhere to go.
func (o *Options) checkSchedulerConfig() error {
	if o.SchedulerConfig == "" {
		return nil
	}
	config, err := readSchedulerConfig(o.SchedulerConfig)
	if err != nil {
		return fmt.Errorf("--scheduler-config-file: %w", err)
	}
	if change := config.filterChange(); change != "" {
		return fmt.Errorf("--scheduler-config-file: %s %s, and davit plans by the default filters only; "+
			"drop the flag if those hold for the pods that davit serves", o.SchedulerConfig, change)
	}
	return nil
}

func readSchedulerConfig(path string) (config schedulerConfig, err error) {
	file, err := textfile.Read(path, nil, maxSchedulerConfigBytes)
	if err != nil {
		return config, err
	}
	document, err := file.Document()
	if err != nil {
		return config, err
	}
	if err = document.DecodeKnown(&config); err == nil && config.Kind != "KubeSchedulerConfiguration" {
		err = document.Errorf("expected kind: KubeSchedulerConfiguration")
	}
	return config, err
}

func (c schedulerConfig) filterChange() string {
	if len(c.Extenders) > 0 {
		return "has an extender"
	}
	for _, profile := range c.Profiles {
		for _, set := range []pluginSet{profile.Plugins.PreFilter, profile.Plugins.Filter, profile.Plugins.MultiPoint} {
			for _, plugin := range set.Disabled {
				if !slices.Contains(neutralPlugins, plugin.Name) {
					return "disables the plugin " + plugin.Name
				}
			}
			for _, plugin := range set.Enabled {
				if !slices.Contains(neutralPlugins, plugin.Name) && !slices.Contains(modelledPlugins, plugin.Name) {
					return "enables the plugin " + plugin.Name
				}
			}
		}
		if i := slices.IndexFunc(profile.PluginConfig, pluginConfig.changesFilter); i >= 0 {
			return "changes which nodes " + profile.PluginConfig[i].Name + " allows"
		}
	}
	return ""
}

func (p pluginConfig) changesFilter() bool {
	for _, constraint := range p.Args.DefaultConstraints {
		if constraint.WhenUnsatisfiable == "DoNotSchedule" {
			return true
		}
	}
	return len(p.Args.AddedAffinity.RequiredDuringSchedulingIgnoredDuringExecution)+len(p.Args.IgnoredResources)+len(p.Args.IgnoredResourceGroups) > 0
}
