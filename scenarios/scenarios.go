// Package scenarios holds the scenario files. Each is a test, and some are demos.
package scenarios

import (
	"embed"
	"io/fs"
)

// Files has a folder for each topic.
//
//go:embed */*.yaml
var Files embed.FS

// Names lists the files, in order.
func Names() []string {
	names, _ := fs.Glob(Files, "*/*.yaml") // the pattern is valid
	return names
}
