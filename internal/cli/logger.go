package cli

import (
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/davit-autoscaler/davit/internal/flags"
)

// debugVerbosity is above the 4 that Cluster Autoscaler's chart passes, so that its users get the quiet log.
const debugVerbosity = 5

// newLogger opens the log for the life of the process.
func newLogger(o flags.Log, stderr io.Writer) (*slog.Logger, error) {
	out := stderr
	if o.File != "" && !o.ToStderr {
		file, err := os.OpenFile(o.File, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
		if err != nil {
			return nil, fmt.Errorf("--log-file: %w", err)
		}
		if out = file; o.AlsoToStderr {
			out = io.MultiWriter(file, stderr)
		}
	}
	options := &slog.HandlerOptions{}
	if o.Verbosity >= debugVerbosity {
		options.Level = slog.LevelDebug
	}
	if o.Format == "json" {
		return slog.New(slog.NewJSONHandler(out, options)), nil
	}
	return slog.New(slog.NewTextHandler(out, options)), nil
}
