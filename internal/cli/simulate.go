package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/davit-autoscaler/davit/internal/sim"
	"github.com/davit-autoscaler/davit/internal/sim/report"
)

func init() { register(newSimulateCommand) }

// maxCompared is as many runs as a chart can tell apart.
const maxCompared = 4

type simulation struct {
	command  *cobra.Command
	compare  []string
	html     string
	timeline bool
	output   *outputFormat
}

func newSimulateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "simulate FILE" + asController, GroupID: groupTry, Args: ownArgs(cobra.ExactArgs(1)),
		Short: "Play a scenario on virtual time, and report cost, waiting times and evictions",
		Long: "Play a scenario file, or standard input for -, against models of AWS and Kubernetes. A scenario has groups or a\n" +
			"snapshot, workloads over time, and faults. The exit code is 1 if one of its expectations fails.",
		Example: "  davit demo --source > day.yaml\n" +
			"  davit simulate day.yaml --compare='--scale-down-unneeded-time=2m --replace-with-cheaper' --html day.html",
	}
	s := &simulation{command: command, output: addOutputFlag(command)}
	command.Flags().StringArrayVar(&s.compare, "compare", nil, "play it again with these controller `flags` added, and show the runs side by side; may be repeated")
	command.Flags().StringVar(&s.html, "html", "", "write a report with charts to this `file`")
	command.Flags().BoolVar(&s.timeline, "timeline", false, "print what davit does and why")
	command.RunE = func(command *cobra.Command, args []string) error {
		own, extra := positional(command, args)
		return s.run(own[0], extra)
	}
	return command
}

func (s *simulation) run(path string, extra []string) error {
	switch {
	case len(s.compare) >= maxCompared:
		return usageError("--compare can be given at most %d times", maxCompared-1)
	case s.timeline && *s.output != "":
		return usageError("--timeline prints text, so it cannot go with -o")
	}
	scenario, err := sim.Load(path, s.command.InOrStdin())
	if err != nil {
		return err
	}
	if len(scenario.Steps) == 0 {
		return errors.New("the scenario has no steps, so no time would pass; add `steps: [{wait: 1h}]`")
	}
	variants, names, err := s.variants(scenario, extra)
	if err != nil {
		return usageError("%w", err)
	}
	if err := mayReplace(s.html); err != nil {
		return err
	}
	result := report.Report{About: scenario.About}
	for i, variant := range variants {
		run, err := s.play(variant, names[i], result.Letter(i))
		if err != nil {
			return err
		}
		result.Runs = append(result.Runs, run)
	}
	if err := s.output.write(s.command.OutOrStdout(), result); err != nil || s.html == "" {
		return err
	}
	var page bytes.Buffer
	if err := result.WriteHTML(&page); err != nil {
		return err
	}
	return os.WriteFile(s.html, page.Bytes(), 0o600)
}

// variants gives the scenario as written, unless there are flags to add or to compare.
func (s *simulation) variants(scenario *sim.Scenario, extra []string) (variants []*sim.Scenario, names []string, err error) {
	const asWritten = "the scenario's own settings"
	if len(extra)+len(s.compare) == 0 {
		return []*sim.Scenario{scenario}, []string{asWritten}, nil
	}
	for _, compared := range slices.Concat([]string{""}, s.compare) {
		more := slices.Concat(extra, strings.Fields(compared))
		variant, err := scenario.With(more)
		if err != nil {
			return nil, nil, err
		}
		variants, names = append(variants, variant), append(names, cmp.Or(strings.Join(more, " "), asWritten))
	}
	return variants, names, nil
}

// mayReplace lets a report take the place of an earlier one, and of nothing else.
func mayReplace(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return nil // there is nothing to lose, or writing will say what is wrong
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 1024))
	if err == nil && len(head) > 0 && !bytes.Contains(head, []byte(report.Marker)) {
		return fmt.Errorf("%s exists and is not a report; choose another name, or remove it", path)
	}
	return err
}

func (s *simulation) play(scenario *sim.Scenario, name, letter string) (*report.Run, error) {
	var tell func(report.Entry)
	printer, bar := newPrinter(s.command.OutOrStdout()), progressBar{label: letter, length: scenario.Length(), drawn: time.Now()}
	if s.timeline {
		printer.Heading("%s: %s", letter, name)
		tell = func(e report.Entry) { e.Print(printer) }
	} else if out := s.command.ErrOrStderr(); isTerminal(out) {
		bar.out = out
	}
	defer bar.erase()
	var world *sim.World
	recorder := report.NewRecorder(name, tell)
	_, err := sim.Play(scenario, recorder.Hooks(), sim.Hooks{
		Ready: func(w *sim.World) { world = w },
		Check: func() error {
			bar.draw(world.Now().Sub(world.Began), time.Now())
			return s.command.Context().Err()
		},
	})
	if err != nil {
		return nil, errors.Join(err, printer.Flush())
	}
	run := recorder.Finish()
	if s.timeline {
		printer.Line("")
	}
	return run, printer.Flush()
}

// progressBar shows how far virtual time has come. A short run ends before it is first drawn, and with no out it never is.
type progressBar struct {
	out    io.Writer
	label  string
	length time.Duration
	drawn  time.Time
	shown  bool
}

func (b *progressBar) draw(done time.Duration, now time.Time) {
	const width, pace = 30, 300 * time.Millisecond
	if b.out == nil || now.Sub(b.drawn) < pace {
		return
	}
	b.drawn, b.shown = now, true
	share := min(1, float64(done)/float64(max(b.length, 1)))
	_, _ = fmt.Fprintf(b.out, "\r%s [%-*s] %3.0f%% of %s", b.label, width, strings.Repeat("=", int(share*width)), 100*share, b.length)
}

func (b *progressBar) erase() {
	if b.shown {
		_, _ = fmt.Fprint(b.out, "\r\x1b[K")
	}
}
