package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
)

// catchHangups keeps SIGHUP from ending the process. A server calls it before it
// opens the storage, so that an early signal is kept for reloadAt.
func catchHangups() <-chan os.Signal {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	return hangups
}

// reloadAt reloads at each signal, until ctx ends.
func reloadAt(ctx context.Context, hangups <-chan os.Signal, b *node.Backend) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-hangups:
			_, _ = ops.Reload.Call(ctx, b, "", ops.None{}) // It logs its outcome, and a failure changes nothing.
		}
	}
}
