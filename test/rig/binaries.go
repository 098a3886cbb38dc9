package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Root returns the top folder of the checkout.
var Root = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/davit-autoscaler/davit").Output()
	if err != nil {
		return "", fmt.Errorf("find the checkout (run from inside it): %w", err)
	}
	return strings.TrimSpace(string(out)), nil
})

// kubeBinary finds a program of the control plane, in DAVIT_KUBE_BIN or else where make builds it.
func kubeBinary(name string) (string, error) {
	dir := os.Getenv("DAVIT_KUBE_BIN")
	if dir == "" {
		root, err := Root()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(root, ".cache", "bin")
	}
	path, err := filepath.Abs(filepath.Join(dir, name))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return "", fmt.Errorf("%w: run `make control-plane`, or set DAVIT_KUBE_BIN to a folder that has %s", err, name)
	}
	return path, nil
}

// Davit returns the binary under test: DAVIT_BIN if set, or else a fresh build of the checkout.
var Davit = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("DAVIT_BIN"); path != "" {
		return filepath.Abs(path)
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, ".cache", "bin", "davit")
	build := exec.Command("go", "build", "-o", path, "./cmd/davit")
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build davit: %w\n%s", err, out)
	}
	return path, nil
})
