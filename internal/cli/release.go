package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/davit-autoscaler/davit/internal/handback"
	"github.com/davit-autoscaler/davit/internal/terminal"
)

func init() { register(newReleaseCommand) }

const releasePoll = 2 * time.Second

func newReleaseCommand() *cobra.Command {
	var cancel bool
	var timeout time.Duration
	command := &cobra.Command{
		Use: "release", Short: "Undo what davit has changed on the groups, before you remove it", GroupID: groupOperate, Args: cobra.NoArgs,
		Long: "Have the running controller remove its termination hook, lift its scale-in protection and resume AZRebalance, and wait for that.\n\n" +
			"Where a group's zones are uneven, davit first evens them with its own launches and drains, so that AWS ends no busy node.\n" +
			"It goes on scaling, and makes no such change again until `davit release --cancel`. This command needs no AWS credentials.",
	}
	k := addKubectlFlags(command)
	command.Flags().BoolVar(&cancel, "cancel", false, "let davit make the changes that --manage-groups allows again")
	command.Flags().DurationVar(&timeout, "timeout", time.Hour, "stop waiting after this long; the controller carries on")
	command.RunE = func(command *cobra.Command, _ []string) error {
		writer, _, err := k.controllerWriter(command.Context())
		if err != nil {
			return err
		}
		if err := writer.SetReleased(command.Context(), !cancel); err != nil {
			return err
		}
		out := terminal.NewPrinter(command.OutOrStdout(), false)
		say := func(line string) {
			out.Line("%s", line)
			_ = out.Flush() // The last Flush reports a failure.
		}
		if cancel {
			out.Line("davit again makes the changes that --manage-groups allows.")
			return out.Flush()
		}
		say("Waiting for the controller.")
		deadline := time.Now().Add(timeout)
		result, err := handback.Follower{Load: writer.LoadState, Say: say, Wait: func(ctx context.Context) bool {
			return time.Now().Before(deadline) && sleep(ctx, releasePoll) == nil
		}}.Follow(command.Context())
		if err != nil {
			return err
		}
		return errors.Join(reportRelease(out, result), out.Flush())
	}
	return command
}

func reportRelease(out *terminal.Printer, result handback.Result) error {
	if result.Done() {
		out.Line("Nothing of davit's is left on any group. You can remove davit now.")
		return nil
	}
	for _, change := range result.Left {
		if change.Denied {
			change.Text += ", which davit's role may not undo"
		}
		change.Text = "Still there: " + change.Text
		out.Reason(0, change.Reason)
	}
	if !result.Heard {
		return errors.New("the controller has not answered; start davit, not as a dry run, and run this again, or undo any changes above by hand")
	}
	return errors.New("the changes above still stand; `davit status` shows what holds them, such as a pause, a disruption budget or a full group")
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
