package flags

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

const helpWidth = 110

// Help lists the flags under their headings: the few that most people set, or all.
func Help(all bool) string {
	var help strings.Builder
	for _, s := range defaults().table() {
		set := pflag.NewFlagSet(s.title, pflag.ContinueOnError)
		set.SortFlags = false
		for _, r := range s.rows {
			if all || r.marks&common != 0 {
				// pflag would take a word in backquotes for the name of the type.
				r.help = strings.ReplaceAll(r.help, "`", "")
				r.addTo(set)
			}
		}
		if set.HasFlags() {
			fmt.Fprintf(&help, "%s:\n%s\n", s.title, set.FlagUsagesWrapped(helpWidth))
		}
	}
	return help.String()
}

// Reference is docs/flags.md.
func Reference() string {
	var page strings.Builder
	page.WriteString(referenceIntroduction)
	for _, s := range defaults().table() {
		fmt.Fprintf(&page, "\n## %s\n\n", s.title)
		if s.ignored {
			writeIgnored(&page, s.rows)
			continue
		}
		page.WriteString("| Flag | Value | Default | Meaning |\n|---|---|---|---|\n")
		for _, r := range s.rows {
			initial := code(r.value.initial)
			if r.peerDefault != "" {
				initial += " (CA: " + code(r.peerDefault) + ")"
			}
			fmt.Fprintf(&page, "| %s | %s | %s | %s |\n", r.title(), code(r.value.kind), initial, r.help)
		}
	}
	return page.String()
}

func writeIgnored(page *strings.Builder, rows []row) {
	page.WriteString("These parse, so that an existing command line runs. davit names those that were passed once, as it starts.\n\n")
	page.WriteString("| Flags | Why |\n|---|---|\n")
	var titles []string
	for i, r := range rows {
		if titles = append(titles, r.title()); i == len(rows)-1 || rows[i+1].help != r.help {
			fmt.Fprintf(page, "| %s | %s |\n", strings.Join(titles, ", "), r.help)
			titles = nil
		}
	}
}

func (r row) title() string {
	switch {
	case r.marks&own != 0:
		return code("--"+r.name) + " (davit)"
	case r.marks&removed != 0:
		return code("--"+r.name) + " (old)"
	}
	return code("--" + r.name)
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + strings.ReplaceAll(text, "|", `\|`) + "`"
}

const referenceIntroduction = "# Flags of `davit run`\n" + `
<!-- Made from internal/flags by: go test ./internal/flags -update -->

davit takes every flag of Cluster Autoscaler (CA) 1.36. "(old)" marks one that CA has removed. "(davit)" marks one that CA
does not know: remove those before you switch back. [migrate.md](migrate.md) lists the differences in behaviour.

Write ` + "`--name=value` or `--name value`; a true or false flag only the first way. `_` in a name equals `-`. A `list`" + ` flag can
be repeated; any other keeps its last value unless its row says more. The AWS SDK reads its region, credentials and endpoints
from its usual environment variables and files.
`
