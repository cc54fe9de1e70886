package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

type exportCommand struct{}

func (exportCommand) Run(s *session) error {
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		out := bufio.NewWriterSize(os.Stdout, 64<<10)
		return errors.Join(export(s, b, out), out.Flush())
	})
}

func export(s *session, b *node.Backend, out io.Writer) error {
	empty := true
	for source, err := range ops.Exported(s.ctx, b, s.scope()) {
		if err != nil && !empty {
			// The file outlives the exit status, so it too must say that it is not whole.
			_ = writeJSON(out, wire.Errorf(core.ErrUnavailable, "this export is incomplete: %v", err))
		}
		if err == nil {
			err = writeJSON(out, source)
		}
		if err != nil {
			return err
		}
		empty = false
	}
	if !empty {
		return nil
	}
	status, err := ops.Status.Call(s.ctx, b, s.scope(), ops.None{})
	if err == nil && !status.Exists {
		return fmt.Errorf("there is no scope %q to export; check --scope and --storage", s.scope())
	}
	return err
}
