package cli_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/davit-autoscaler/davit/internal/cli"
	"github.com/davit-autoscaler/davit/internal/sim"
	"github.com/davit-autoscaler/davit/internal/snapshot"
)

func TestMain(m *testing.M) {
	davit := func() { os.Exit(cli.Main()) }
	testscript.Main(m, map[string]func(){"davit": davit, "kubectl-davit": davit})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("AWS_EC2_METADATA_DISABLED", "true")
			env.Setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
			shop, err := os.ReadFile("testdata/shop.yaml")
			if err != nil {
				return err
			}
			return os.WriteFile(env.WorkDir+"/shop.yaml", shop, 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"apiserver": apiServer, "snapshotof": snapshotOf},
	})
}

// snapshotOf is `snapshotof SCENARIO FILE`: it plays the scenario and saves its end as a snapshot.
func snapshotOf(ts *testscript.TestScript, _ bool, args []string) {
	scenario, err := sim.Load(ts.MkAbs(args[0]), nil)
	ts.Check(err)
	world, err := sim.Play(scenario)
	ts.Check(err)
	var text bytes.Buffer
	ts.Check(snapshot.Write(&text, &snapshot.Saved{At: world.Snapshot.At, Arguments: world.Options.Arguments, Sources: world.Snapshot.Sources}))
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), text.Bytes(), 0o600))
}
