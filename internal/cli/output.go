package cli

import (
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"sigs.k8s.io/yaml"

	"github.com/davit-autoscaler/davit/internal/terminal"
)

// outputFormat is the value of -o.
type outputFormat string

func addOutputFlag(command *cobra.Command) *outputFormat {
	format := new(outputFormat)
	command.Flags().VarP(format, "output", "o", "json or yaml; by default text")
	_ = command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"json", "yaml"}, cobra.ShellCompDirectiveNoFileComp))
	return format
}

func (f *outputFormat) String() string { return string(*f) }
func (f *outputFormat) Type() string   { return "format" }

func (f *outputFormat) Set(value string) error {
	if value != "json" && value != "yaml" {
		return errors.New("use json or yaml")
	}
	*f = outputFormat(value)
	return nil
}

// view is an answer that can be written for people as well as marshalled.
type view interface{ Print(*terminal.Printer) }

func (f *outputFormat) write(out io.Writer, v view) error {
	switch *f {
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(v)
	case "yaml":
		text, err := yaml.Marshal(v)
		if err == nil {
			_, err = out.Write(text)
		}
		return err
	}
	printer := newPrinter(out)
	v.Print(printer)
	return printer.Flush()
}

func newPrinter(out io.Writer) *terminal.Printer {
	return terminal.NewPrinter(out, isTerminal(out) && os.Getenv("NO_COLOR") == "")
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
