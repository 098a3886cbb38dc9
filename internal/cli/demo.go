package cli

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/davit-autoscaler/davit/internal/sim"
	"github.com/davit-autoscaler/davit/internal/sim/report"
	"github.com/davit-autoscaler/davit/internal/terminal"
	"github.com/davit-autoscaler/davit/scenarios"
)

func init() { register(newDemoCommand) }

// demos names the files of scenarios/demo: the tour, and then the five incidents that davit was built against.
var demos = []string{"tour", "foreign-cluster", "unmanaged-nodes", "rebalance", "wrong-name", "volume-zone"}

func newDemoCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "demo [NAME]", GroupID: groupTry, Args: cobra.MaximumNArgs(1), ValidArgs: demos,
		Short: "Watch davit scale a simulated cluster, with no cluster and no account",
		Long:  "Run the real controller against models of AWS and Kubernetes, on virtual time, and print what it does and why.",
	}
	list := command.Flags().Bool("list", false, "list the demos")
	source := command.Flags().Bool("source", false, "print the demo's scenario file, as a start for davit simulate")
	serve := command.Flags().Bool("serve", false, "show the demo live on the status page")
	address := command.Flags().String("page-address", "127.0.0.1:8086", "where --serve listens")
	speed := command.Flags().Float64("speed", 20, "virtual seconds to each real one, with --serve")
	command.RunE = func(command *cobra.Command, args []string) error {
		name := strings.ToLower(strings.TrimSpace(append(args, demos[0])[0]))
		if !slices.Contains(demos, name) {
			return usageError("there is no demo %q; the demos are %s", name, strings.Join(demos, ", "))
		}
		if *source {
			text, err := scenarios.Files.ReadFile(demoFile(name))
			if err == nil {
				_, err = command.OutOrStdout().Write(text)
			}
			return err
		}
		printer := newPrinter(command.OutOrStdout())
		if *list {
			return errors.Join(listDemos(printer), printer.Flush())
		}
		if *serve {
			return errors.Join(serveDemo(command.Context(), printer, name, *address, *speed), printer.Flush())
		}
		return errors.Join(playDemo(printer, name), printer.Flush())
	}
	return command
}

func demoFile(name string) string { return "demo/" + name + ".yaml" }

func loadDemo(name string) (*sim.Scenario, error) {
	text, err := scenarios.Files.ReadFile(demoFile(name))
	if err != nil {
		return nil, err
	}
	return sim.Read(name, bytes.NewReader(text))
}

func listDemos(p *terminal.Printer) error {
	var rows [][]any
	for _, name := range demos {
		scenario, err := loadDemo(name)
		if err != nil {
			return err
		}
		rows = append(rows, []any{name, scenario.About})
	}
	p.Table("NAME,WHAT HAPPENS", rows)
	p.Line("")
	p.Line("Play one with `davit demo NAME`.")
	return nil
}

func playDemo(p *terminal.Printer, name string, hooks ...sim.Hooks) error {
	scenario, err := loadDemo(name)
	if err != nil {
		return err
	}
	p.Heading("%s", scenario.About)
	p.Line("This is the real controller, against models of AWS and Kubernetes, on virtual time.")
	p.Line("")
	recorder := report.NewRecorder(name, func(e report.Entry) {
		e.Print(p)
		_ = p.Flush() // the last Flush gives the error
	})
	if _, err := sim.Play(scenario, append(hooks, recorder.Hooks())...); err != nil {
		return err
	}
	p.Heading("%s", recorder.Finish().Sentence())
	p.Line("More: `davit demo --list`. Your own groups and load: `davit simulate --help`.")
	return nil
}
