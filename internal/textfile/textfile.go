// Package textfile is the one place that reads a user's file: it bounds the size, turns the bytes into text, and
// decodes YAML or JSON with the line of every fault.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// MiB is the unit of size limits.
const MiB = 1 << 20

// File is a user's file as UTF-8 without a byte order mark.
type File struct {
	Name string
	Text []byte
}

// Read reads a file of at most limit bytes. If stdin is not nil, the path "-" reads from it.
func Read(path string, stdin io.Reader, limit int64) (*File, error) {
	if path == Stdin && stdin != nil {
		return From("standard input", stdin, limit)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer func() { _ = f.Close() }()
	return From(path, f, limit)
}

// From reads at most limit bytes of UTF-8, or of UTF-16 with a byte order mark. The name appears in errors.
func From(name string, r io.Reader, limit int64) (*File, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, unreadable(name, err)
	}
	if int64(len(data)) > limit {
		return nil, &Error{File: name, Cause: fmt.Sprintf("the file is larger than the limit of %g MiB", float64(limit)/MiB)}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, unreadable(name, err)
	}
	return &File{Name: name, Text: text}, nil
}

func unreadable(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}

// Error is a fault in a user's file.
type Error struct {
	File string
	// Line is 0 if the fault has no one place.
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s, line %d: %s", e.File, e.Line, e.Cause)
}
