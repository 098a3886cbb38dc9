package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/davit-autoscaler/davit/internal/explain"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan"
)

func init() {
	register(newStatusCommand)
	register(newExplainCommand)
}

// asController is the end of the usage line of a command that finds the controller's settings.
const asController = " [-- CONTROLLER FLAGS]"

func newStatusCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "status" + asController, GroupID: groupInspect, Args: ownArgs(cobra.NoArgs),
		Short: "Show groups by zone, pending pods, actions in flight, findings and cost",
	}
	sources, output := addSourceFlags(command), addOutputFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		_, extra := positional(command, args)
		l, err := sources.load(command.Context(), extra...)
		if err != nil {
			return err
		}
		snap := l.assemble()
		return output.write(command.OutOrStdout(), explain.StatusOf(snap, plan.Make(snap, &l.Options.Settings, plan.Full)))
	}
	return command
}

func newExplainCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "explain pod/NAME | node/NAME | group/NAME" + asController, GroupID: groupInspect, Args: ownArgs(cobra.RangeArgs(1, 2)),
		Short:   "Say why a pod waits, a node stays or a group does not change",
		Example: "  davit explain -n shop pod/web-7d4b9-x2k8f\n  davit explain node/ip-10-0-1-17.ec2.internal",
	}
	sources, output := addSourceFlags(command), addOutputFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		own, extra := positional(command, args)
		kind, name, _ := strings.Cut(strings.Join(own, "/"), "/")
		kind = map[string]string{
			"pod": "pod", "pods": "pod", "po": "pod", "node": "node", "nodes": "node", "no": "node", "group": "group", "groups": "group", "asg": "group",
		}[strings.ToLower(kind)]
		if kind == "" || name == "" {
			return usageError("%q is not pod/NAME, node/NAME or group/NAME", strings.Join(own, " "))
		}
		l, err := sources.load(command.Context(), extra...)
		if err != nil {
			return err
		}
		snap, settings := l.assemble(), &l.Options.Settings
		decided := plan.Make(snap, settings, plan.Full)
		var answer view
		switch kind {
		case "pod":
			namespace, pod, qualified := strings.Cut(name, "/")
			if !qualified {
				namespace, pod = sources.objectNamespace(), name
			}
			answer, err = explain.PodOf(snap, decided, settings, namespace, pod)
		case "node":
			answer, err = explain.NodeOf(snap, decided, name)
		default:
			answer, err = explain.GroupOf(snap, decided, settings, model.GroupName(name))
		}
		if err != nil {
			return err
		}
		return output.write(command.OutOrStdout(), answer)
	}
	return command
}
