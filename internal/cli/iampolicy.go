package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/davit-autoscaler/davit/internal/doctor"
	"github.com/davit-autoscaler/davit/internal/flags"
	"github.com/davit-autoscaler/davit/internal/model"
)

func init() { register(newIAMPolicyCommand) }

func newIAMPolicyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "iam-policy [flags of davit run]", Short: "Print the least IAM policy for this cluster", GroupID: groupInspect,
		Long: "Print the least IAM policy for this cluster's groups and the controller's flags, as JSON.\n" +
			"Writes are fenced by the cluster's tag, and a group that lacks it is named.",
		Example: "  davit iam-policy > policy.json\n  davit iam-policy --narrow\n  davit iam-policy --offline --cluster-name=prod",
		Args:    ownArgs(cobra.NoArgs),
	}
	sources := addSourceFlags(command)
	narrow := command.Flags().Bool("narrow", false, "allow only the two writes that Cluster Autoscaler makes: no LaunchInstances, suspension or hook")
	offline := command.Flags().Bool("offline", false, "read no cluster and no account, and allow for groups of every kind; needs --cluster-name or --nodes")
	controllerFlags := sources.acceptControllerFlags()
	command.RunE = func(command *cobra.Command, args []string) error {
		var snapshot *model.Snapshot
		var options *flags.Options
		var err error
		if *offline {
			if options, err = flags.Parse(controllerFlags(args)); err != nil {
				return usageError("%w", err)
			}
			inventory := &model.Inventory{Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))}
			snapshot = &model.Snapshot{ClusterName: options.ClusterName, Sources: model.Sources{Inventory: inventory, State: model.NewState()}}
		} else if l, err := sources.load(command.Context(), controllerFlags(args)...); err != nil {
			return fmt.Errorf("%w\n`%s --offline --cluster-name=NAME` needs no cluster and no account", err, command.CommandPath())
		} else {
			snapshot, options = l.assemble(), l.Options
		}
		policy, err := doctor.PolicyFor(snapshot, &options.Settings, *narrow)
		if err != nil {
			return usageError("%w", err)
		}
		encoder := json.NewEncoder(command.OutOrStdout())
		encoder.SetIndent("", "  ")
		return encoder.Encode(policy)
	}
	return command
}
