package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/controller"
	"github.com/davit-autoscaler/davit/internal/expander"
	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/kube/capacity"
	"github.com/davit-autoscaler/davit/internal/page"
	"github.com/davit-autoscaler/davit/internal/policy"
	"github.com/davit-autoscaler/davit/internal/publish"
	"github.com/davit-autoscaler/davit/internal/task"
)

func init() { register(newRunCommand) }

func newRunCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "run [flags]", Short: "Run the controller", GroupID: groupOperate,
		// The flag table parses the line, so that the simulator and a stored command line get the same answer.
		DisableFlagParsing: true,
		RunE: func(command *cobra.Command, args []string) error {
			if slices.Contains(args, "--help-all") {
				return printRunHelp(command, true)
			}
			options, err := flags.Parse(args)
			if errors.Is(err, flags.ErrHelp) {
				return printRunHelp(command, false)
			}
			if err == nil {
				err = options.CheckRunnable()
			}
			if err != nil {
				return usageError("%w", err)
			}
			log, err := newLogger(options.Log, command.ErrOrStderr())
			if err != nil {
				return err
			}
			err = (&process{options: options, log: log}).run(command.Context())
			if command.Context().Err() != nil {
				return nil
			}
			return err
		},
	}
	command.Flags().AddFlagSet(flags.Set())
	command.SetHelpFunc(func(command *cobra.Command, _ []string) { _ = printRunHelp(command, false) })
	return command
}

func printRunHelp(command *cobra.Command, all bool) error {
	help := "Run the controller. `davit` with flags alone does the same.\n\nUsage:\n" +
		"  davit run --node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/CLUSTER [flags]\n\n" + flags.Help(all)
	if !all {
		help += "Every flag of Cluster Autoscaler is accepted. `davit run --help-all` lists them.\n"
	}
	_, err := fmt.Fprint(command.OutOrStdout(), help)
	return err
}

// gcPercent trades a little CPU for a lower peak of memory. The first listing makes far more garbage than it keeps.
const gcPercent = 50

// process is a running controller with everything around it.
type process struct {
	options *flags.Options
	log     *slog.Logger
	// observers are told of each plan besides the publisher.
	observers []controller.Observer

	probes *probes
	client *kube.Client
	asks   *capacity.Service
	parts  controller.Parts
}

func (p *process) run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	o := p.options
	p.probes = newProbes(o)
	if err := p.probes.serve(ctx); err != nil {
		return err
	}
	p.servePage(ctx)
	if slices.Contains(o.ScaleUp.Expanders, "grpc") {
		ranker, err := expander.New(o.ExpanderURL, o.ExpanderCert)
		if err != nil {
			return err
		}
		defer ranker.Close()
		p.parts.Ranker = ranker
	}
	if err := p.connect(ctx); err != nil {
		return err
	}
	p.log.Info("davit is starting", "version", version(), "region", p.parts.Cloud.Region(), "dryRun", o.DryRun)
	for _, ignored := range o.Ignored {
		p.log.Info("no effect: "+ignored.Reason, "flags", strings.Join(ignored.Flags, " "))
	}
	if o.DryRun || !o.Election.Enabled {
		return p.lead(ctx)
	}
	host, err := os.Hostname()
	if err != nil {
		return fmt.Errorf("cannot name this replica: %w", err)
	}
	return p.client.Lead(ctx, kube.Election{
		// The suffix tells apart two replicas on one host, as with hostNetwork.
		Namespace: o.Namespace, Name: o.Election.Lease, Identity: host + "_" + rand.Text()[:8], Log: p.log,
		Duration: o.Election.Duration, RenewDeadline: o.Election.RenewDeadline, RetryPeriod: o.Election.RetryPeriod,
	}, p.lead)
}

// servePage serves the status page. A taken port must not stop the scaling: a sidecar or, with hostNetwork, the node
// may have had it long before davit came.
func (p *process) servePage(ctx context.Context) {
	if p.options.PageAddress == "" {
		return
	}
	status := page.New(&p.options.Settings)
	if _, err := listen(ctx, p.options.PageAddress, status); err != nil {
		p.log.Warn("the status page is off: "+err.Error(), "remedy", "choose another --page-address, or an empty one")
		return
	}
	p.observers = append(p.observers, status)
}

// connect reaches both edges. A standby does so too, so that it can take over at once.
func (p *process) connect(ctx context.Context) error {
	o, settings := p.options, &p.options.Settings
	config, err := controllerConfig(o)
	if err != nil {
		return err
	}
	config.Wrap(publish.CountRequests(p.probes.registry))
	if p.client, err = dial(ctx, config, kube.ClientOptions{QPS: o.QPS, Burst: o.Burst, ReadOnly: o.DryRun}); err != nil {
		return err
	}
	store := kube.NewStore(settings, clock.RealClock{})
	p.asks = capacity.New(p.client.Dynamic, store, settings, clock.RealClock{})
	feed := p.client.Feed(ctx, store, append(p.client.Sources(settings), p.asks.Sources()...))
	p.probes.follow(feed)
	if err := awaitSync(ctx, feed, store, p.log); err != nil {
		return err
	}
	cloud, err := aws.New(ctx, aws.Options{Settings: settings, Region: aws.RegionOf(store.Cluster()), Observe: publish.AWSTimer(p.probes.registry)})
	if err != nil {
		return err
	}
	p.parts.Settings, p.parts.Clock, p.parts.Store, p.parts.Cloud = settings, clock.RealClock{}, store, cloud
	p.parts.Kube, p.parts.Policy = kube.NewWriter(p.client, store, settings), policy.NewLoader(settings.PolicyFile).Current
	p.probes.standBy()
	return nil
}

// awaitSync waits for the first listing, and says once what holds it up.
func awaitSync(ctx context.Context, feed *kube.Feed, store *kube.Store, log *slog.Logger) error {
	for changed := store.Changed(); ; {
		select {
		case <-feed.Synced():
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
			if reason := feed.Trouble(); reason != nil {
				log.Error(reason.Text, "reason", reason.Code, "remedy", reason.Remedy)
				changed = nil
			}
		}
	}
}

// lead runs the controller until ctx ends, which also cuts off every call in flight.
func (p *process) lead(ctx context.Context) error {
	parts := p.parts
	parts.Tasks = task.NewQueue(ctx)
	defer parts.Tasks.Wait()
	publisher := publish.New(publish.Parts{
		Log: p.log, Kube: parts.Kube, Tasks: parts.Tasks, Clock: parts.Clock, Settings: parts.Settings,
		Report: p.options.Report, Registry: p.probes.registry,
	})
	parts.Observers = append([]controller.Observer{publisher, p.probes, p.asks}, p.observers...)
	defer publisher.Close()
	if p.options.Election.Enabled && !p.options.DryRun {
		p.log.Info("this replica holds the Lease and takes over")
	}
	p.probes.lead()
	p.asks.Refresh(ctx)
	go p.asks.Run(ctx)
	return controller.New(parts).Run(ctx)
}

// controllerConfig finds the API server as Cluster Autoscaler does, and failing that as kubectl does.
func controllerConfig(o *flags.Options) (*rest.Config, error) {
	if o.Kubeconfig == "" && o.APIServer != "" {
		return clientcmd.BuildConfigFromFlags(o.APIServer, "")
	}
	return (&kubectlFlags{kubeconfig: o.Kubeconfig, context: o.Context}).restConfig()
}
