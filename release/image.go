package main

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"os"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	ocitar "github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// writeImage writes an OCI layout that holds one image for several platforms.
func writeImage(dir, version string, builds []build) error {
	var platforms v1.ImageIndex = empty.Index
	for _, b := range builds {
		image, err := imageOf(b, version)
		if err != nil {
			return err
		}
		platforms = mutate.AppendManifests(platforms, mutate.IndexAddendum{
			Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: b.os, Architecture: b.arch}},
		})
	}
	path, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	return path.AppendIndex(platforms, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": version}))
}

func imageOf(b build, version string) (v1.Image, error) {
	license, err := os.ReadFile(licensePath)
	if err != nil {
		return nil, err
	}
	files, err := tarball(
		entry{name: "davit", mode: 0o755, content: b.binary},
		// Cluster Autoscaler's chart starts ./cluster-autoscaler.
		entry{name: "cluster-autoscaler", mode: 0o777, link: "davit"},
		entry{name: "LICENSE", mode: 0o644, content: license},
		entry{name: "etc/", mode: 0o755}, entry{name: "etc/ssl/", mode: 0o755}, entry{name: "etc/ssl/certs/", mode: 0o755},
		entry{name: "etc/ssl/certs/ca-certificates.crt", mode: 0o644, content: trustedRoots()},
		entry{name: "tmp/", mode: 0o1777},
	)
	if err != nil {
		return nil, err
	}
	layer, err := ocitar.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil }, ocitar.WithMediaType(types.OCILayer))
	if err != nil {
		return nil, err
	}
	blank := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(blank, &v1.ConfigFile{
		OS: b.os, Architecture: b.arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/davit"}, WorkingDir: "/", User: "65532:65532", Env: []string{"PATH=/"},
			Labels: map[string]string{
				"org.opencontainers.image.title": "davit", "org.opencontainers.image.version": version, "org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// trustedRoots is Mozilla's list, less the roots that are trusted only under a condition that PEM cannot carry.
func trustedRoots() (text []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}

// push uploads what writeImage wrote, with the credentials of Docker's configuration file.
func push(dir, reference string) error {
	target, err := name.ParseReference(reference, name.StrictValidation)
	if err != nil {
		return fmt.Errorf("%w; write REGISTRY/REPOSITORY:TAG", err)
	}
	outer, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return err
	}
	manifest, err := outer.IndexManifest()
	if err != nil {
		return err
	}
	if len(manifest.Manifests) != 1 {
		return fmt.Errorf("%s does not hold exactly one image; run `make image`", dir)
	}
	platforms, err := outer.ImageIndex(manifest.Manifests[0].Digest)
	if err != nil {
		return err
	}
	return remote.WriteIndex(target, platforms, remote.WithAuthFromKeychain(authn.DefaultKeychain))
}
