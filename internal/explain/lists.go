package explain

import (
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/terminal"
)

// maxListed keeps a section to about a screen. JSON and YAML have everything.
const maxListed = 40

// printSome writes a section, unless it is empty.
func printSome[T any](p *terminal.Printer, heading string, items []T, print func(T)) {
	if len(items) == 0 {
		return
	}
	p.Heading("%s", heading)
	for _, item := range items[:min(len(items), maxListed)] {
		print(item)
	}
	if len(items) > maxListed {
		p.Line("  and %d more; -o yaml lists them all", len(items)-maxListed)
	}
}

func printList(p *terminal.Printer, heading string, lines []string) {
	printSome(p, heading, lines, func(line string) { p.Line("  %s", line) })
}

func printReasons(p *terminal.Printer, heading string, reasons []model.Reason) {
	printSome(p, heading, reasons, func(reason model.Reason) { p.Reason(2, reason) })
}

func printFindings(p *terminal.Printer, findings []model.Finding) {
	printSome(p, "Findings", findings, p.Finding)
}

func printPending(p *terminal.Printer, heading string, pending []PendingPods) {
	printSome(p, heading, pending, func(pods PendingPods) {
		if pods.Count == 1 {
			p.Line("  %s", pods.Example)
		} else {
			p.Line("  %s and %d more", pods.Example, pods.Count-1)
		}
		p.Reason(4, pods.Reason)
	})
}
