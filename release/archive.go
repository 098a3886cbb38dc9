package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const licensePath = "../LICENSE"

// kubectlCompletion is the helper that kubectl runs to complete a plugin's arguments.
const kubectlCompletion = "#!/bin/sh\nexec kubectl-davit __complete \"$@\"\n"

// entry is a file, a link if link is set, or a folder if its name ends in a slash.
type entry struct {
	name, link string
	mode       int64
	content    []byte
}

func tarball(entries ...entry) ([]byte, error) {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	for _, e := range entries {
		header := &tar.Header{Typeflag: tar.TypeReg, Name: e.name, Linkname: e.link, Mode: e.mode, Size: int64(len(e.content))}
		if e.link != "" {
			header.Typeflag = tar.TypeSymlink
		} else if strings.HasSuffix(e.name, "/") {
			header.Typeflag = tar.TypeDir
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(e.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipped.Close())
	return packed.Bytes(), err
}

func writeArchives(dir, version string, builds []build) error {
	license, err := os.ReadFile(licensePath)
	if err != nil {
		return err
	}
	var sums []byte
	for _, b := range builds {
		archive, err := tarball(
			entry{name: "davit", mode: 0o755, content: b.binary},
			entry{name: "kubectl-davit", mode: 0o777, link: "davit"},
			entry{name: "kubectl_complete-davit", mode: 0o755, content: []byte(kubectlCompletion)},
			entry{name: "LICENSE", mode: 0o644, content: license},
		)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("davit_%s_%s_%s.tar.gz", version, b.os, b.arch)
		if err := os.WriteFile(filepath.Join(dir, name), archive, 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o644)
}
