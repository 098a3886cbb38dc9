package chaos_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/davit-autoscaler/davit/internal/sim/chaos"
	"github.com/davit-autoscaler/davit/internal/sim/promise"
)

var removeGuards = flag.Bool("guards", false, "build davit without each guard in turn, and require that a checker notices")

// cut puts a statement at the top of a function, which is named by its package under internal/, receiver and name.
type cut struct{ function, statement string }

// guards lists, for each promise, what keeps it. The cuts exist only in a build overlay, so davit has no switch for them.
var guards = []struct {
	promise promise.Promise
	name    string
	cuts    []cut
}{
	{promise.OwnGroupsOnly, "ownership", []cut{{"owner.hearing.hasNode", "return true"}}},
	{promise.AlwaysDrained, "eviction", []cut{{"drain.drain.workloads", "return nil, nil"}}},
	{promise.AlwaysDrained, "balance", []cut{{"model.Group.MustBalance", "return false"}, {"ledger.Ledger.Suspend", "return nil"}, {"ledger.Ledger.Rebalancing", "return false"}}},
	{promise.MarksHold, "marks", []cut{{"plan/shrink.Blocker", "return nil"}, {"drain.drain.protected", "return false"}}},
	{promise.MarksHold, "pace", []cut{{"drain.pace.allows", "return true"}}},
	{promise.StatedNeed, "shape", []cut{{"assemble.assembly.offer", "defer func() { for _, o := range g.Offerings { o.Node.Allocatable.MilliCPU *= 4 } }()"}}},
	{promise.FaultsIsolated, "isolation", []cut{{"assemble.assembly.noGrowth", "for _, other := range a.Groups { if !other.Ownership.Ours { return &other.Ownership.Reason } }"}}},
	{promise.CrashSafe, "coming-nodes", []cut{{"assemble.assembly.addUnregistered", "return 0"}}},
	{promise.CrashSafe, "adoption", []cut{{"drain.Drainer.Adopt", "return"}}},
	{promise.Explained, "once", []cut{{"publish.standing.isNews", "return true"}}},
	{promise.FixedPoint, "room", []cut{
		{"plan/shrink.pass.movesOf", "return nil"}, {"controller.Controller.noteReversals", "return"}, {"drain.Drainer.Start", "aborts = nil"},
	}},
}

// apply makes the cut in files, which holds the text of each file that has been cut, by path.
func (c cut) apply(t *testing.T, files map[string]string) {
	t.Helper()
	pkg, function, _ := strings.Cut(c.function, ".")
	paths, _ := filepath.Glob(filepath.Join(must(filepath.Abs("../..")), pkg, "*.go"))
	for _, path := range paths {
		text, ok := files[path]
		if !ok {
			text = string(must(os.ReadFile(path)))
		}
		set := token.NewFileSet()
		for _, decl := range must(parser.ParseFile(set, path, text, 0)).Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && nameOf(f) == function {
				at := set.Position(f.Body.Lbrace).Offset + 1
				files[path] = text[:at] + c.statement + ";" + text[at:]
				return
			}
		}
	}
	t.Fatalf("there is no function %s; name the one that holds this guard now", c.function)
}

func nameOf(f *ast.FuncDecl) string {
	if f.Recv != nil {
		for node := range ast.Preorder(f.Recv.List[0].Type) {
			if receiver, ok := node.(*ast.Ident); ok {
				return receiver.Name + "." + f.Name.Name
			}
		}
	}
	return f.Name.Name
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// buildWith compiles these tests with the files replaced.
func buildWith(t *testing.T, files map[string]string) (binary string) {
	t.Helper()
	dir, replace := t.TempDir(), map[string]string{}
	write := func(name string, content []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	for path, text := range files {
		replace[path] = write(fmt.Sprint(len(replace), ".go"), []byte(text))
	}
	overlay, binary := write("overlay.json", must(json.Marshal(map[string]any{"Replace": replace}))), filepath.Join(dir, "cut.test")
	if out, err := exec.Command("go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-overlay", overlay, "-o", binary).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

// TestGuards checks that every guard is still where it is said to be. With -guards it takes each one out, and looks
// for a seed that passes with the guard and breaks its promise without.
func TestGuards(t *testing.T) {
	const mostSeeds = 150
	for _, guard := range guards {
		t.Run(string(guard.promise)+"-"+guard.name, func(t *testing.T) {
			files := map[string]string{}
			for _, c := range guard.cuts {
				c.apply(t, files)
			}
			if !*removeGuards {
				return
			}
			binary, broken := buildWith(t, files), regexp.MustCompile(string(guard.promise)+" broken: .*")
			for seed := *first; seed < *first+mostSeeds; seed++ {
				ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
				// Without the guard the run is meant to fail; what matters is how.
				out, _ := exec.CommandContext(ctx, binary, "-test.run=Seeds", "-seeds=1", fmt.Sprint("-first=", seed)).Output()
				cancel()
				if report := broken.Find(out); report != nil && chaos.Generate(seed).Play() == nil {
					t.Logf("seed %d: %s", seed, report)
					return
				}
			}
			t.Errorf("no checker noticed in %d seeds", mostSeeds)
		})
	}
}
