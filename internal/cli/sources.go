package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/assemble"
	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/kube/capacity"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/policy"
	"github.com/davit-autoscaler/davit/internal/snapshot"
)

// sourceFlags choose where a command's view of the cluster comes from: a live cluster or a snapshot file.
type sourceFlags struct {
	*kubectlFlags
	snapshot string
	command  *cobra.Command
}

func addSourceFlags(command *cobra.Command) *sourceFlags {
	s := &sourceFlags{kubectlFlags: addKubectlFlags(command), command: command}
	command.Flags().StringVar(&s.snapshot, "snapshot", "", "answer from a file made by davit snapshot, with no cluster and no account")
	return s
}

// loaded is a cluster and its groups, with the controller's settings.
type loaded struct {
	*snapshot.Saved
	Options *flags.Options
	// Client and Cloud are nil for a snapshot file. Client refuses to write.
	Client *kube.Client
	Cloud  *aws.Client
	// Stored is set if davit has run in the cluster.
	Stored bool
	// answered holds the names of the AWS operations that have succeeded.
	answered sync.Map
}

// assemble is the snapshot that the controller would plan on.
func (l *loaded) assemble() *model.Snapshot {
	snap, _ := assemble.Snapshot(l.Sources, &l.Options.Settings, l.At)
	return snap
}

// positional splits a command's arguments at "--". What follows is flags of the controller.
func positional(command *cobra.Command, args []string) (own, controllers []string) {
	if dash := command.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

// ownArgs applies a check to the arguments before "--".
func ownArgs(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		own, _ := positional(command, args)
		return check(command, own)
	}
}

// load reads the sources. The extra flags of the controller come after, and so override, the installed ones.
func (s *sourceFlags) load(ctx context.Context, extra ...string) (*loaded, error) {
	if s.snapshot == "" {
		return s.loadLive(ctx, extra)
	}
	saved, err := snapshot.Read(s.snapshot, s.command.InOrStdin())
	if err != nil {
		return nil, err
	}
	l := &loaded{Saved: saved, Stored: true}
	return l, l.settle(extra)
}

// settle parses the controller's flags. A policy file is read only if the user names it, since the controller's own is on its disk.
func (l *loaded) settle(extra []string) error {
	given, err := flags.Parse(extra)
	if err == nil && given.PolicyFile != "" {
		l.Sources.Policy, err = policy.Load(given.PolicyFile)
	}
	if err == nil && (len(given.Discovery.Named) > 0 || len(given.Discovery.Tags) > 0) {
		l.Arguments = nil // a line that chooses groups is a whole one
	}
	if err == nil {
		l.Arguments = append(l.Arguments[:len(l.Arguments):len(l.Arguments)], extra...)
		l.Options, err = flags.Parse(l.Arguments)
	}
	if err != nil {
		return usageError("%w", err)
	}
	return nil
}

func (s *sourceFlags) loadLive(ctx context.Context, extra []string) (*loaded, error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	installed, err := s.findInstalled(ctx, client)
	if errors.Is(err, errNotInstalled) && len(extra) > 0 {
		installed, err = &installation{State: model.NewState()}, nil
	} else if errors.Is(err, errNotInstalled) {
		err = fmt.Errorf("%w; give the controller's flags after --, as in `%s -- --nodes=1:10:GROUP`", err, s.command.CommandPath())
	}
	if err != nil {
		return nil, err
	}
	state := installed.State
	l := &loaded{Client: client, Stored: installed.Stored, Saved: &snapshot.Saved{
		Arguments: state.Arguments, Sources: model.Sources{State: state, Policy: state.Policy},
	}}
	if err := l.settle(extra); err != nil {
		return nil, err
	}
	if len(extra) == 0 {
		l.Options.Discovery.CloudConfig = "" // a path on the controller's disk
	}
	if err := l.readCluster(ctx); err != nil {
		return nil, err
	}
	return l, l.readGroups(ctx)
}

func (l *loaded) readCluster(ctx context.Context) error {
	settings := l.Options.Settings
	settings.DryRun = true
	store := kube.NewStore(&settings, clock.RealClock{})
	asks := capacity.New(l.Client.Dynamic, store, &settings, clock.RealClock{})
	sources, tee := l.Client.Sources(&settings), &storageTee{Store: store, storage: &l.Storage}
	for i := range sources {
		if sources[i].Sink == nil {
			sources[i].Sink = tee
		}
	}
	if err := l.Client.Load(ctx, store, append(sources, asks.Sources()...)); err != nil {
		return err
	}
	asks.Refresh(ctx)
	l.Sources.Cluster = store.Cluster()
	return nil
}

func (l *loaded) readGroups(ctx context.Context) (err error) {
	s := &l.Sources
	observe := func(operation, status string, _ time.Duration) {
		if status == "success" {
			l.answered.Store(operation, true)
		}
	}
	if l.Cloud, err = aws.New(ctx, aws.Options{Settings: &l.Options.Settings, Region: cmp.Or(s.State.Region, aws.RegionOf(s.Cluster)), Observe: observe}); err != nil {
		return err
	}
	if s.Inventory, err = l.Cloud.Discover(ctx, aws.Hints{ClusterName: cmp.Or(s.State.ClusterName, l.Options.ClusterName), Cluster: s.Cluster}); err != nil {
		return fmt.Errorf("cannot list the Auto Scaling groups with your AWS credentials: %w", err)
	}
	s.Prices, l.At = l.Cloud.Prices(ctx, s.Inventory), time.Now()
	return nil
}

// storageTee keeps the storage objects on their way to the store.
type storageTee struct {
	*kube.Store
	mu      sync.Mutex
	storage *snapshot.Storage
}

func (t *storageTee) Put(object runtime.Object) {
	t.mu.Lock()
	t.storage.Add(object)
	t.mu.Unlock()
	t.Store.Put(object)
}
