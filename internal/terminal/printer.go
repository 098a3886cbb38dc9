// Package terminal writes text for people. Text from a cluster or from AWS stays text: control characters are replaced.
package terminal

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/davit-autoscaler/davit/internal/model"
)

// Printer writes lines, headings and tables.
type Printer struct {
	out     *bufio.Writer
	colour  bool
	started bool
}

// NewPrinter makes a printer. Call Flush at the end.
func NewPrinter(out io.Writer, colour bool) *Printer {
	return &Printer{out: bufio.NewWriter(out), colour: colour}
}

// Flush writes what is buffered, and gives the first error.
func (p *Printer) Flush() error { return p.out.Flush() }

// Line writes one line.
func (p *Printer) Line(format string, args ...any) { p.write(plain(fmt.Sprintf(format, args...))) }

// Heading starts a section.
func (p *Printer) Heading(format string, args ...any) {
	if p.started {
		p.write("")
	}
	p.write(p.paint("1", plain(fmt.Sprintf(format, args...))))
}

// Reason writes a reason and its remedy at an indent.
func (p *Printer) Reason(indent int, reason model.Reason) {
	p.Line("%*s%s", indent, "", reason.Text)
	p.remedy(indent+2, reason)
}

var colours = map[model.Severity]string{model.Info: "36", model.Warning: "33", model.Fault: "31"}

// Finding writes a finding with its severity.
func (p *Printer) Finding(f model.Finding) {
	p.write("  " + p.paint(colours[f.Severity], fmt.Sprintf("%-8s", plain(string(f.Severity)))) + " " + plain(f.Text))
	p.remedy(11, f.Reason)
}

func (p *Printer) remedy(indent int, reason model.Reason) {
	if reason.Remedy != "" {
		p.Line("%*sfix: %s", indent, "", reason.Remedy)
	}
}

// Table writes aligned rows under a header whose columns are parted by commas.
func (p *Printer) Table(header string, rows [][]any) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, strings.ReplaceAll(header, ",", "\t"))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = plain(fmt.Sprint(cell))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	for line := range strings.Lines(text.String()) {
		p.write("  " + strings.TrimRight(line, " \n"))
	}
}

func (p *Printer) write(line string) {
	p.started = true
	fmt.Fprintln(p.out, line)
}

func (p *Printer) paint(code, text string) string {
	if !p.colour {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
