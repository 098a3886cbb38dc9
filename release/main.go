// Command release packs built binaries into archives or a container image. It needs no Docker daemon, and is a module
// of its own so that davit does not depend on it.
//
//	release archives DIR VERSION OS/ARCH=BINARY...
//	release image DIR VERSION linux/ARCH=BINARY...
//	release push DIR REFERENCE
//
// It runs in this folder, and gives the same bytes for the same binaries.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// build is the binary for one platform.
type build struct {
	os, arch string
	binary   []byte
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 3 && args[0] == "push" {
		return push(args[1], args[2])
	}
	packers := map[string]func(dir, version string, builds []build) error{"archives": writeArchives, "image": writeImage}
	if len(args) < 4 || packers[args[0]] == nil {
		return errors.New("usage: archives|image DIR VERSION OS/ARCH=BINARY..., or push DIR REFERENCE")
	}
	var builds []build
	for _, arg := range args[3:] {
		platform, path, _ := strings.Cut(arg, "=")
		system, arch, ok := strings.Cut(platform, "/")
		if !ok {
			return fmt.Errorf("%q is not OS/ARCH=BINARY", arg)
		}
		binary, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		builds = append(builds, build{system, arch, binary})
	}
	if err := os.MkdirAll(args[1], 0o755); err != nil {
		return err
	}
	return packers[args[0]](args[1], args[2], builds)
}
