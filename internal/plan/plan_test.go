package plan_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	// impureImports are the clients, clocks and sources of randomness, and every package of davit's that holds one.
	impureImports = regexp.MustCompile(`^"(os|net|syscall|log|sync|context|crypto/rand|math/rand|hash/maphash|k8s\.io/client-go|k8s\.io/utils/clock|` +
		`k8s\.io/klog|github\.com/aws|google\.golang\.org/grpc)["/]`)
	ownImports  = regexp.MustCompile(`^"github\.com/davit-autoscaler/davit/`)
	pureImports = regexp.MustCompile(`/internal/(model|fit|plan)["/]`)
	clockCalls  = regexp.MustCompile(`^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker|Local)$`)
)

func impurities(file *ast.File) []string {
	var found []string
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.ImportSpec:
			if path := node.Path.Value; impureImports.MatchString(path) || ownImports.MatchString(path) && !pureImports.MatchString(path) {
				found = append(found, "imports "+path)
			}
		case *ast.SelectorExpr:
			if from, ok := node.X.(*ast.Ident); ok && clockCalls.MatchString(from.Name+"."+node.Sel.Name) {
				found = append(found, "uses time."+node.Sel.Name)
			}
		case *ast.GoStmt:
			found = append(found, "starts a goroutine")
		}
		return true
	})
	return found
}

func TestThePlannerIsPure(t *testing.T) {
	files := 0
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			return err
		}
		files++
		for _, impurity := range impurities(file) {
			t.Errorf("%s %s", path, impurity)
		}
		return nil
	})
	if err != nil || files < 10 {
		t.Fatalf("read %d files: %v", files, err)
	}
}

func TestImpuritiesAreSeen(t *testing.T) {
	source := `package p; import ("math/rand/v2"; "time"; "github.com/davit-autoscaler/davit/internal/kube"); func f() { go time.Now() }`
	file, err := parser.ParseFile(token.NewFileSet(), "p.go", source, 0)
	if err != nil {
		t.Fatal(err)
	}
	if found := impurities(file); len(found) != 4 {
		t.Fatalf("found %q, want two imports, a goroutine and a clock", found)
	}
}
