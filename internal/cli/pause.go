package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/utils/clock"

	"github.com/davit-autoscaler/davit/internal/kube"
	"github.com/davit-autoscaler/davit/internal/model"
)

func init() {
	register(newPauseCommand)
	register(newResumeCommand)
}

func newPauseCommand() *cobra.Command {
	var group string
	var span time.Duration
	command := &cobra.Command{
		Use: "pause [scale-down|all]", Short: "Stop removing nodes, or stop all scaling", GroupID: groupOperate,
		Long: "Stop removing nodes (the default), or with `all` stop launching them too.\n\n" +
			"Drains that davit chose to start are called off and their taints lifted. A node that AWS is ending is still drained.\n" +
			"The pause is kept in the status ConfigMap, so it outlasts restarts and GitOps syncs.",
		Example: "  davit pause\n  davit pause all --group workers --for 2h",
		Args:    cobra.MaximumNArgs(1), ValidArgs: []string{"scale-down", "all"},
	}
	k := addKubectlFlags(command)
	command.Flags().StringVar(&group, "group", "", "pause only this Auto Scaling group")
	command.Flags().DurationVar(&span, "for", 0, "lift the pause after this long, such as 2h")
	command.RunE = func(command *cobra.Command, args []string) error {
		what := strings.ToLower(cmp.Or(strings.TrimSpace(strings.Join(args, "")), "scale-down"))
		if !slices.Contains(command.ValidArgs, what) {
			return usageError("cannot pause %q; choose scale-down or all, and name a group with --group", args[0])
		}
		pause := model.Pause{All: what == "all"}
		if command.Flags().Changed("for") {
			if span < time.Second {
				return usageError("--for=%s would pause nothing; give a duration such as 2h, or drop the flag", span)
			}
			pause.Until = time.Now().Add(span).UTC().Round(time.Second)
		}
		return editPauses(command, k, func(pauses []model.Pause, state *model.State) (_ []model.Pause, err error) {
			if command.Flags().Changed("group") {
				pause.Group, err = matchGroup(group, slices.Sorted(maps.Keys(state.Groups)))
			}
			others := slices.DeleteFunc(pauses, func(p model.Pause) bool { return p.Reach() == pause.Reach() })
			return append(others, pause), err
		})
	}
	return command
}

func newResumeCommand() *cobra.Command {
	var group string
	command := &cobra.Command{Use: "resume", Short: "Lift every pause, or those of one group", GroupID: groupOperate, Args: cobra.NoArgs}
	k := addKubectlFlags(command)
	command.Flags().StringVar(&group, "group", "", "lift only the pauses of this Auto Scaling group")
	command.RunE = func(command *cobra.Command, _ []string) error {
		return editPauses(command, k, func(pauses []model.Pause, _ *model.State) ([]model.Pause, error) {
			if !command.Flags().Changed("group") {
				return nil, nil
			}
			var paused []model.GroupName
			for _, pause := range pauses {
				if pause.Group != "" && !slices.Contains(paused, pause.Group) {
					paused = append(paused, pause.Group)
				}
			}
			if len(paused) == 0 {
				return nil, errors.New("no group has a pause of its own; `davit resume` without --group lifts a pause of every group")
			}
			name, err := matchGroup(group, paused)
			return slices.DeleteFunc(pauses, func(p model.Pause) bool { return p.Group == name }), err
		})
	}
	return command
}

// matchGroup finds the one group that a user means. A brake on a misspelt name would hold nothing.
func matchGroup(typed string, groups []model.GroupName) (model.GroupName, error) {
	typed = strings.TrimSpace(typed)
	if slices.Contains(groups, model.GroupName(typed)) {
		return model.GroupName(typed), nil
	}
	matches := slices.DeleteFunc(slices.Clone(groups), func(group model.GroupName) bool {
		// EKS names a node group's Auto Scaling group eks-NAME-UUID.
		nodegroup, managed := strings.CutPrefix(string(group), "eks-"+typed+"-")
		return !strings.EqualFold(string(group), typed) && (!managed || len(nodegroup) != len("00000000-0000-0000-0000-000000000000"))
	})
	if len(matches) != 1 {
		return "", fmt.Errorf("--group=%q names no single group among %q; nothing was changed", typed, groups)
	}
	return matches[0], nil
}

// editPauses changes the pauses in force, and prints those that result.
func editPauses(command *cobra.Command, k *kubectlFlags, edit func([]model.Pause, *model.State) ([]model.Pause, error)) error {
	writer, found, err := k.controllerWriter(command.Context())
	if err != nil {
		return err
	}
	var result []model.Pause
	err = writer.EditPauses(command.Context(), func(pauses []model.Pause) (_ []model.Pause, err error) {
		current := slices.DeleteFunc(pauses, func(p model.Pause) bool { return !p.InForce(time.Now()) })
		result, err = edit(current, found.State)
		return result, err
	})
	if err != nil {
		return err
	}
	out := command.OutOrStdout()
	if len(result) == 0 {
		fmt.Fprintln(out, "nothing is paused")
	}
	for _, pause := range result {
		fmt.Fprintln(out, pause)
	}
	return nil
}

// controllerWriter writes to the status ConfigMap of the installed davit. These commands name no object, so -n
// can only mean the controller's namespace.
func (k *kubectlFlags) controllerWriter(ctx context.Context) (*kube.Writer, *installation, error) {
	k.controllerNamespace = cmp.Or(k.controllerNamespace, k.namespace)
	config, err := k.restConfig()
	if err != nil {
		return nil, nil, err
	}
	client, err := dial(ctx, config, kube.ClientOptions{})
	if err != nil {
		return nil, nil, err
	}
	found, err := k.findInstalled(ctx, client)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; check --context and --controller-namespace", err)
	}
	if !found.Stored {
		return nil, nil, errors.New("davit has not run in this cluster, and no other autoscaler heeds its pauses; nothing was changed")
	}
	return kube.NewWriter(client, kube.NewStore(&found.Settings, clock.RealClock{}), &found.Settings), found, nil
}
