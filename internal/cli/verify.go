package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/aws"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/verify"
)

func init() { register(newVerifyCommand) }

func newVerifyCommand() *cobra.Command {
	var group string
	options := verify.Options{Clock: clock.RealClock{}, Sleep: sleep}
	command := &cobra.Command{
		Use: "verify --group NAME --confirm NAME", Short: "Test davit's assumptions about AWS on an empty scratch group", GroupID: groupTry, Args: cobra.NoArgs,
		Long: "Launch and terminate real, billed instances in an empty Auto Scaling group, to see whether AWS behaves as davit assumes.\n\n" +
			"The group needs two or more zones, a minimum of 0, and a maximum above its number of zones and at most 10.\n" +
			"Allow about an hour. The group is emptied after each experiment, also on Ctrl-C. No cluster is needed.",
	}
	output := addOutputFlag(command)
	command.Flags().StringVar(&group, "group", "", "the scratch Auto Scaling group")
	command.Flags().StringVar(&options.Consent.Group, "confirm", "", "the group's name again, to agree to the launches")
	command.Flags().StringVar(&options.Consent.Cluster, "test-cluster", "", "the cluster that the group belongs to, if any; pods that land on the instances die undrained")
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if options.Group = model.GroupName(strings.TrimSpace(group)); options.Group == "" {
			return usageError("name an empty scratch group with --group")
		}
		if options.Cloud, err = aws.New(command.Context(), aws.Options{Settings: &model.Settings{}}); err != nil {
			return err
		}
		options.Started = func(claim string) { fmt.Fprintf(command.ErrOrStderr(), "Testing that %s.\n", claim) }
		report, err := verify.Run(command.Context(), options)
		if report == nil {
			return err
		}
		return errors.Join(output.write(command.OutOrStdout(), report), err, report.Err())
	}
	return command
}
