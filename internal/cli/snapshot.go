package cli

import (
	"bytes"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/snapshot"
)

func init() { register(newSnapshotCommand) }

func newSnapshotCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "snapshot FILE" + asController, GroupID: groupInspect, Args: ownArgs(cobra.ExactArgs(1)),
		Short: "Save the cluster and its groups to one file, for use with --snapshot",
		Long: "Save the cluster and its groups to one new file, or to standard output for -.\n" +
			"It holds names, labels, tags and sizes, and no secrets, environment values or user data.",
	}
	sources := addSourceFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		own, extra := positional(command, args)
		l, err := sources.load(command.Context(), extra...)
		if err != nil {
			return err
		}
		if own[0] == "-" {
			return snapshot.Write(command.OutOrStdout(), l.Saved)
		}
		var text bytes.Buffer
		if err := snapshot.Write(&text, l.Saved); err != nil {
			return err
		}
		if err := writeNew(own[0], text.Bytes()); err != nil {
			return err
		}
		command.PrintErrf("saved %s and %s to %s\n", model.Count(len(l.Sources.Cluster.Nodes), "node"), model.Count(len(l.Sources.Inventory.Groups), "group"), own[0])
		return nil
	}
	return command
}

// writeNew never replaces a file: an earlier snapshot cannot be taken again.
func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if os.IsExist(err) {
		return fmt.Errorf("%s exists; choose another name, or remove it", path)
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Write(content); err != nil {
		return err
	}
	return file.Sync()
}
