package doctor

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the table of actions in docs/permissions.md")

func TestTheManualListsEveryAction(t *testing.T) {
	const path, header = "../../docs/permissions.md", "| Action | Without it |\n|---|---|\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(page), header)
	_, after, _ := strings.Cut(rest, "\n\n")
	want := before + header
	for _, g := range grants {
		want += fmt.Sprintf("| `%s` | %s |\n", g.action, g.without)
	}
	want += "\n" + after
	if *update {
		err = os.WriteFile(path, []byte(want), 0o644)
	} else if want != string(page) {
		t.Error("the table is out of date; run go test ./internal/doctor -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}
