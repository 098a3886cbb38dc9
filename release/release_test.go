package main

import (
	"compress/gzip"
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// execute runs a program in a folder, with nothing of this environment.
func execute(t *testing.T, dir string, stdin io.Reader, program string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Stdin, command.Env = dir, stdin, []string{"AWS_EC2_METADATA_DISABLED=true"}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func wantText(t *testing.T, output, want string) {
	t.Helper()
	if !strings.Contains(output, want) {
		t.Errorf("no %q in:\n%s", want, output)
	}
}

func TestWhatIsPackedRunsTheDemoOutsideTheCheckout(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	binary := filepath.Join(t.TempDir(), "davit")
	if output, err := exec.Command("go", "-C", "..", "build", "-ldflags=-s -w", "-o", binary, "./cmd/davit").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	// The license stands in for the binary of another platform, which must not be the one that is pulled.
	pack := func(t *testing.T, kind string) string {
		dir := t.TempDir()
		if err := run([]string{kind, dir, "v1", "linux/other=" + licensePath, "linux/" + runtime.GOARCH + "=" + binary}); err != nil {
			t.Fatal(err)
		}
		return dir
	}
	t.Run("archive", func(t *testing.T) {
		dir, file := pack(t, "archives"), "davit_v1_linux_"+runtime.GOARCH+".tar.gz"
		sum := sha256.Sum256(must(os.ReadFile(filepath.Join(dir, file))))
		wantText(t, string(must(os.ReadFile(filepath.Join(dir, "SHA256SUMS")))), fmt.Sprintf("%x  %s\n", sum, file))
		execute(t, dir, must(gzip.NewReader(must(os.Open(filepath.Join(dir, file))))), "tar", "-xf", "-")
		wantText(t, execute(t, dir, nil, "./davit", "demo"), " 0 killed undrained")
		wantText(t, execute(t, dir, nil, "./kubectl-davit", "--help"), "kubectl davit [command]")
	})
	t.Run("image", func(t *testing.T) {
		server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
		defer server.Close()
		reference, root := server.Listener.Addr().String()+"/davit:v1", t.TempDir()
		if err := run([]string{"push", pack(t, "image"), reference}); err != nil {
			t.Fatal(err)
		}
		image := must(remote.Image(must(name.ParseReference(reference)), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH})))
		config := must(image.ConfigFile()).Config
		wantText(t, config.User+" "+config.WorkingDir, "65532:65532 /")
		execute(t, root, mutate.Extract(image), "tar", "-xf", "-")
		wantText(t, execute(t, root, nil, "./cluster-autoscaler", "demo"), " 0 killed undrained")
		wantText(t, execute(t, root, nil, "."+config.Entrypoint[0], "version"), "davit ")
		if !x509.NewCertPool().AppendCertsFromPEM(must(os.ReadFile(filepath.Join(root, "etc/ssl/certs/ca-certificates.crt")))) {
			t.Error("the image trusts no certificate authority")
		}
	})
}
