package flags

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/davit-autoscaler/davit/internal/model"
)

// settle applies the flags that depend on others, and refuses those that contradict each other.
func (o *Options) settle(passed func(name string) bool) error {
	if passed("max-graceful-termination-sec") {
		if passed("drain-priority-config") {
			return errors.New("--max-graceful-termination-sec and --drain-priority-config both cap grace periods; pass only one")
		}
		o.Drain.Bands = []model.DrainBand{{MaxGrace: time.Duration(max(o.graceSeconds, 0)) * time.Second}}
	}
	if passed("max-empty-bulk-delete") && !passed("max-scale-down-parallelism") {
		o.ScaleDown.MaxRemovals = o.emptyBulkDelete
	}
	if !o.parallelDrain {
		o.ScaleDown.MaxDrains = min(o.ScaleDown.MaxDrains, 1)
	}
	o.ScaleDown.MaxDrains = min(o.ScaleDown.MaxDrains, o.ScaleDown.MaxRemovals)
	if passed("kube-client-qps") && !passed("kube-client-burst") && o.QPS > 0 {
		o.Burst = max(int(2*min(o.QPS, 1e6)), 1)
	}
	o.Liveness.MaxStartup = max(o.Liveness.MaxStartup, o.Liveness.MaxInactivity, o.Liveness.MaxFailing)
	return o.check()
}

// CheckRunnable makes the checks that concern only a controller that is about to start.
func (o *Options) CheckRunnable() error {
	if len(o.Discovery.Named) == 0 && len(o.Discovery.Tags) == 0 {
		return errors.New("no groups are chosen; pass --node-group-auto-discovery=asg:tag=KEY or --nodes=MIN:MAX:NAME, or see `davit --help` for the commands")
	}
	return o.checkSchedulerConfig()
}

func (o *Options) check() error {
	for _, name := range o.Pods.BypassedSchedulers {
		if len(o.Pods.AllowedSchedulers) > 0 && !slices.Contains(o.Pods.AllowedSchedulers, name) {
			return fmt.Errorf("--bypassed-scheduler-names has %q, which --allowed-scheduler-names lacks; add it there", name)
		}
	}
	if faults := validation.IsDNS1123Label(o.Namespace); len(faults) > 0 {
		return fmt.Errorf("--namespace=%q is not a namespace's name: use lower-case letters, digits and dashes", o.Namespace)
	}
	if faults := validation.IsDNS1123Subdomain(o.StatusConfigMap); len(faults) > 0 {
		return fmt.Errorf("--status-config-map-name=%q is not a ConfigMap's name: use lower-case letters, digits and dashes", o.StatusConfigMap)
	}
	switch e := o.Election; {
	case slices.Contains(o.ScaleUp.Expanders, "grpc") && (o.ExpanderURL == "" || o.ExpanderCert == ""):
		return errors.New("--expander=grpc needs --grpc-expander-url and --grpc-expander-cert")
	case len(o.ScaleUp.BalancingLabels) > 0 && len(o.ScaleUp.BalancingIgnore) > 0:
		return errors.New("--balancing-label compares only the labels that it names; drop it or --balancing-ignore-label")
	case o.Health.ProvisionTime == 0:
		return errors.New("--max-node-provision-time=0 would give up on every launch at once; allow the time that a node takes to join")
	case e.Enabled && (e.RetryPeriod == 0 || e.RenewDeadline <= e.RetryPeriod*6/5 || e.Duration <= e.RenewDeadline):
		return fmt.Errorf("--leader-elect-retry-period (%s), --leader-elect-renew-deadline (%s) and --leader-elect-lease-duration (%s) "+
			"must each be well above the one before", e.RetryPeriod, e.RenewDeadline, e.Duration)
	case e.Enabled && strings.TrimSpace(e.Lease) == "":
		return errors.New("--leader-elect-resource-name is empty; name a Lease, or drop the flag")
	}
	return nil
}
