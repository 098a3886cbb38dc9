// Package cli is davit's command line. Each command has a file of its own and registers itself.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
)

// The headings of `davit --help`.
const (
	groupOperate = "operate"
	groupInspect = "inspect"
	groupTry     = "try"
)

// The exit codes that all commands share.
const (
	exitFailure = 1
	exitUsage   = 2
)

var commands []func() *cobra.Command

// register adds a command. Call it from the init function of the command's file.
func register(command func() *cobra.Command) { commands = append(commands, command) }

// exitError ends the program with a chosen code. With no err, nothing more is printed.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }
func (e exitError) Unwrap() error { return e.err }

// usageError is a mistake in the command line.
func usageError(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

// Main runs the process's command line and gives its exit code. The first signal cancels the command's context, and the second ends the process.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	klog.SetLogger(logr.Discard()) // client-go's complaints would repeat davit's own

	root := newRoot(os.Args[0])
	root.SetArgs(withImplicitRun(root, os.Args[1:]))
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	exit, chosen := errors.AsType[exitError](err)
	if !chosen {
		exit = exitError{exitFailure, err}
		if !command.HasParent() {
			exit.code = exitUsage
		}
	}
	if exit.err != nil {
		root.PrintErrln("davit:", strings.TrimSpace(err.Error()))
	}
	return exit.code
}

func newRoot(program string) *cobra.Command {
	root := &cobra.Command{
		Use: "davit",
		Long: "davit launches and removes the nodes of a Kubernetes cluster on AWS.\n\n" +
			"With flags alone it is `davit run`, so a Cluster Autoscaler command line works as it stands.\n" +
			"`davit demo` shows it at work, with no cluster and no account.",
		Version: version(), SilenceErrors: true, SilenceUsage: true,
	}
	if strings.HasPrefix(filepath.Base(program), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl davit"}
	}
	root.AddGroup(
		&cobra.Group{ID: groupOperate, Title: "Operate:"},
		&cobra.Group{ID: groupInspect, Title: "Inspect:"},
		&cobra.Group{ID: groupTry, Title: "Try without a cluster:"},
	)
	misused := func(command *cobra.Command, err error) error {
		return usageError("%w; see `%s --help`", err, command.CommandPath())
	}
	root.SetFlagErrorFunc(misused)
	for _, newCommand := range commands {
		command := newCommand()
		if check := command.Args; check != nil {
			command.Args = func(command *cobra.Command, args []string) error {
				if err := check(command, args); err != nil {
					return misused(command, err)
				}
				return nil
			}
		}
		root.AddCommand(command)
	}
	return root
}

// withImplicitRun makes a command line of flags alone a `davit run`.
func withImplicitRun(root *cobra.Command, args []string) []string {
	if len(args) > 0 && filepath.Base(args[0]) == "cluster-autoscaler" {
		// Cluster Autoscaler's image has no entry point, so some manifests start their args with the program.
		return append([]string{"run"}, args[1:]...)
	}
	if len(args) == 0 || !strings.HasPrefix(args[0], "-") || slices.Contains([]string{"-h", "--help", "--version"}, args[0]) {
		return args
	}
	if command, _, err := root.Find(args); err == nil && command != root {
		return args
	}
	return append([]string{"run"}, args...)
}
