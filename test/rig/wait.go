package rig

import (
	"context"
	"fmt"
	"time"
)

const pollInterval = 100 * time.Millisecond

// Until polls check until it returns nil. When the limit passes it returns what check last said.
func Until(ctx context.Context, limit time.Duration, check func() error) error {
	deadline := time.Now().Add(limit)
	for {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("after %s: %w", limit, err)
		}
		if err := Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// Throughout polls check for the whole span and returns its first error.
func Throughout(ctx context.Context, span time.Duration, check func() error) error {
	for deadline := time.Now().Add(span); time.Now().Before(deadline); {
		if err := check(); err != nil {
			return err
		}
		if err := Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
	return check()
}

// Sleep waits for the span, or until the context ends.
func Sleep(ctx context.Context, span time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(span):
		return nil
	}
}
