package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/davit-autoscaler/davit/internal/explain"
	"github.com/davit-autoscaler/davit/internal/model"
	"github.com/davit-autoscaler/davit/internal/plan"
	"github.com/davit-autoscaler/davit/internal/textfile"
	"github.com/davit-autoscaler/davit/internal/whatif"
)

func init() { register(newPlanCommand) }

// exitUnplaced is `davit plan`'s exit code when some pod has no room.
const exitUnplaced = 3

type planFlags struct{ files, nodes, zones []string }

func newPlanCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "plan" + asController, GroupID: groupInspect, Args: ownArgs(cobra.NoArgs),
		Short: "Show what davit would do now, or after a change, and what it would cost",
		Long:  "Show what davit would do now, or after a change, and what it would cost. It changes nothing.\nThe exit code is 3 if some pod would have no room.",
		Example: "  davit plan -f deployment.yaml\n  helm template shop ./chart | davit plan -f -\n" +
			"  davit plan --without-zone us-east-1a\n  davit plan -- --replace-with-cheaper",
	}
	sources, output, p := addSourceFlags(command), addOutputFlag(command), &planFlags{}
	command.Flags().StringSliceVarP(&p.files, "filename", "f", nil, "manifests to add: a file, a folder, or - for standard input")
	command.Flags().StringSliceVar(&p.nodes, "without-node", nil, "nodes to take away")
	command.Flags().StringSliceVar(&p.zones, "without-zone", nil, "zones to take away")
	command.RunE = func(command *cobra.Command, args []string) error {
		if sources.snapshot == "-" && slices.Contains(p.files, "-") {
			return usageError("only one of --snapshot and -f can read standard input")
		}
		manifests, err := p.readManifests(command, sources.objectNamespace())
		if err != nil {
			return err
		}
		_, extra := positional(command, args)
		l, err := sources.load(command.Context(), extra...)
		if err != nil {
			return err
		}
		answer, err := p.plan(l, manifests)
		if err == nil {
			err = output.write(command.OutOrStdout(), answer)
		}
		if err == nil && len(answer.Unplaced) > 0 {
			err = exitError{code: exitUnplaced}
		}
		return err
	}
	return command
}

func (p *planFlags) readManifests(command *cobra.Command, namespace string) (*whatif.Manifests, error) {
	manifests := &whatif.Manifests{}
	for _, given := range p.files {
		paths := []string{given}
		if entries, err := os.ReadDir(given); err == nil {
			paths = nil
			for _, entry := range entries {
				if slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(entry.Name()))) {
					paths = append(paths, filepath.Join(given, entry.Name()))
				}
			}
		}
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s has no .yaml, .yml or .json file", given)
		}
		for _, path := range paths {
			file, err := textfile.Read(path, command.InOrStdin(), whatif.MaxManifestBytes)
			if err == nil {
				err = manifests.Add(file, namespace)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return manifests, nil
}

func (p *planFlags) plan(l *loaded, manifests *whatif.Manifests) (*explain.Plan, error) {
	present, settings := l.assemble(), &l.Options.Settings
	world := whatif.NewWorld(l.Sources, l.Storage.Objects(), settings, l.At)
	for _, node := range p.nodes {
		if err := world.LoseNode(model.NodeName(strings.TrimPrefix(node, "node/"))); err != nil {
			return nil, err
		}
	}
	for _, zone := range p.zones {
		if err := world.LoseZone(model.Zone(zone)); err != nil {
			return nil, err
		}
	}
	if len(p.files) > 0 {
		world.Apply(manifests)
	}
	snap := present
	if len(world.Notes) > 0 {
		l.Sources = world.Sources
		snap = l.assemble()
	}
	return explain.PlanOf(present, snap, plan.Make(snap, settings, plan.Full), world.Notes), nil
}
