package report

import (
	"fmt"

	"github.com/davit-autoscaler/davit/internal/terminal"
)

// Report sets runs of one scenario side by side. The first is the one that the others are compared with.
type Report struct {
	About string `json:"about"`
	Runs  []*Run `json:"runs"`
}

// Figure is one row of the comparison, with a cell for each run.
type Figure struct {
	Name  string
	Cells []string
}

// Figures lists the rows.
func (r Report) Figures() (figures []Figure) {
	add := func(name string, cell func(*Run) any) {
		f := Figure{Name: name}
		for _, run := range r.Runs {
			f.Cells = append(f.Cells, fmt.Sprint(cell(run)))
		}
		figures = append(figures, f)
	}
	add("simulated time", func(run *Run) any { return span(run.Seconds) })
	add("cost", func(run *Run) any {
		if first := r.Runs[0]; run != first && first.Dollars > 0 {
			return fmt.Sprintf("$%.2f (%+.1f%%)", run.Dollars, 100*(run.Dollars/first.Dollars-1))
		}
		return fmt.Sprintf("$%.2f", run.Dollars)
	})
	add("bill at the end", func(run *Run) any { return fmt.Sprintf("$%.3f/h", run.FinalBill) })
	add("nodes at the peak", func(run *Run) any { return run.PeakNodes })
	add("nodes at the end", func(run *Run) any { return run.FinalNodes })
	add("nodes launched", func(run *Run) any { return run.Launched })
	add("nodes ended", func(run *Run) any { return run.Ended })
	add("pods that waited", func(run *Run) any { return run.Waits.Pods })
	add("median wait", func(run *Run) any { return span(run.Waits.MedianSeconds) })
	add("95th percentile wait", func(run *Run) any { return span(run.Waits.P95Seconds) })
	add("longest wait", func(run *Run) any { return span(run.Waits.MaxSeconds) })
	add("pods still waiting", func(run *Run) any { return run.Waits.StillPending })
	add("pods evicted", func(run *Run) any { return run.Evicted })
	add("pods killed undrained", func(run *Run) any { return run.Killed })
	return figures
}

// Letter is the short name of the ith run.
func (Report) Letter(i int) string { return string(rune('A' + i)) }

// Print writes the figures for a terminal.
func (r Report) Print(p *terminal.Printer) {
	if r.About != "" {
		p.Heading("%s", r.About)
	}
	header := ""
	for i, run := range r.Runs {
		if len(r.Runs) > 1 {
			p.Line("  %s: %s", r.Letter(i), run.Name)
			header += "," + r.Letter(i)
		}
	}
	var rows [][]any
	for _, f := range r.Figures() {
		row := []any{f.Name}
		for _, cell := range f.Cells {
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	if header == "" {
		header = ","
	}
	p.Table(header, rows)
}

// Sentence sums the run up.
func (r *Run) Sentence() string {
	return fmt.Sprintf("%s simulated for $%.2f. Nodes: %d launched, %d ended. Pods: %d evicted, %d killed undrained.",
		span(r.Seconds), r.Dollars, r.Launched, r.Ended, r.Evicted, r.Killed)
}
