// Package flags turns the controller's command line into settings. One table holds every flag of Cluster Autoscaler
// 1.36, those it has removed, and davit's own; help and the reference page are made from it.
package flags

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Options is a whole command line: the settings that steer decisions, and those of the process around them.
type Options struct {
	model.Settings

	Kubeconfig, Context, APIServer string
	QPS                            float64
	Burst                          int
	Address, PageAddress           string
	Profiling                      bool
	// ExpanderURL and ExpanderCert reach the gRPC expander.
	ExpanderURL, ExpanderCert string
	// SchedulerConfig is a path; CheckRunnable reads it.
	SchedulerConfig string

	Election Election
	Liveness Liveness
	Report   Report
	Log      Log

	// Ignored lists the flags that were passed and have no effect.
	Ignored []Ignored

	// These are settled against other flags once all have been read.
	graceSeconds, emptyBulkDelete int
	parallelDrain                 bool
}

// Election is the contest for the Lease.
type Election struct {
	Enabled                              bool
	Lease                                string
	Duration, RenewDeadline, RetryPeriod time.Duration
}

// Liveness holds the limits past which /health-check fails.
type Liveness struct{ MaxInactivity, MaxFailing, MaxStartup time.Duration }

// Report says what is published.
type Report struct{ Status, GroupMetrics, DuplicateEvents bool }

// Log says where and how the log is written.
type Log struct {
	Verbosity              int
	Format, File           string
	ToStderr, AlsoToStderr bool
}

// Ignored is the flags that have no effect for one reason.
type Ignored struct {
	Flags  []string
	Reason string
}

// ErrHelp is what Parse gives for -h and --help.
var ErrHelp = pflag.ErrHelp

func defaults() *Options {
	return &Options{
		Settings: model.DefaultSettings(), QPS: 200, Burst: 400, Address: ":8085", PageAddress: "127.0.0.1:8086",
		Election: Election{
			Enabled: true, Lease: "cluster-autoscaler", Duration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
		},
		Liveness: Liveness{MaxInactivity: 10 * time.Minute, MaxFailing: 15 * time.Minute, MaxStartup: 20 * time.Minute},
		Report:   Report{Status: true}, Log: Log{Format: "text", ToStderr: true}, parallelDrain: true,
	}
}

// Parse reads a controller's flags, without the program's name or `run`. It opens no file.
func Parse(arguments []string) (*Options, error) {
	options := defaults()
	sections := options.table()
	set := newSet(sections)
	if err := set.Parse(arguments); err != nil {
		return nil, explain(err, set)
	}
	if set.NArg() > 0 {
		return nil, fmt.Errorf("unexpected argument %q; write each flag as --name=value, a true or false one too", set.Arg(0))
	}
	if err := options.settle(set.Changed); err != nil {
		return nil, err
	}
	options.Arguments = slices.Clone(arguments)
	for _, section := range sections {
		for _, row := range section.rows {
			if section.ignored && set.Changed(row.name) && row.help != sameOutput {
				options.ignore(row)
			}
		}
	}
	return options, nil
}

// Settings is Parse for callers that only plan.
func Settings(arguments []string) (*model.Settings, error) {
	options, err := Parse(arguments)
	if err != nil {
		return nil, err
	}
	return &options.Settings, nil
}

// Set is every flag with its default, for shell completion.
func Set() *pflag.FlagSet { return newSet(defaults().table()) }

func newSet(sections []section) *pflag.FlagSet {
	set := pflag.NewFlagSet("davit run", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.Usage = func() {}
	set.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	for _, section := range sections {
		for _, row := range section.rows {
			row.addTo(set).Hidden = section.ignored
		}
	}
	return set
}

func (r row) addTo(set *pflag.FlagSet) *pflag.Flag {
	flag := set.VarPF(r.value, r.name, shorthands[r.name], r.help)
	if r.value.kind == kindBool {
		flag.NoOptDefVal = "true"
	}
	return flag
}

var shorthands = map[string]string{"v": "v", "namespace": "n"}

func (o *Options) ignore(r row) {
	i := slices.IndexFunc(o.Ignored, func(ignored Ignored) bool { return ignored.Reason == r.help })
	if i < 0 {
		i, o.Ignored = len(o.Ignored), append(o.Ignored, Ignored{Reason: r.help})
	}
	o.Ignored[i].Flags = append(o.Ignored[i].Flags, "--"+r.name)
}

func explain(err error, set *pflag.FlagSet) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s=%s: %w", invalid.GetFlag().Name, strconv.Quote(invalid.GetValue()), invalid.Unwrap())
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	name := unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		return fmt.Errorf("%w; a flag's name follows two dashes", err)
	}
	if first, _, found := strings.Cut(name, " "); found && set.Lookup(first) != nil {
		return fmt.Errorf("unknown flag %q; join a flag and its value with =", "--"+name)
	}
	if near := nearest(set, name); near != "" {
		return fmt.Errorf("%w; did you mean --%s?", err, near)
	}
	return fmt.Errorf("%w; `davit run --help-all` lists them", err)
}

// nearest is the flag that shares the most of its two ends with a misspelt name, if that is most of it.
func nearest(set *pflag.FlagSet, name string) (best string) {
	name = strings.ToLower(name)
	fewest := len(name)/4 + 2
	set.VisitAll(func(flag *pflag.Flag) {
		a, b := name, flag.Name
		for a != "" && b != "" && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
			a, b = a[:len(a)-1], b[:len(b)-1]
		}
		if differ := max(len(a), len(b)); differ < fewest {
			best, fewest = flag.Name, differ
		}
	})
	return best
}
