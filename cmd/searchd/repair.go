package main

import (
	"os"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/core"
)

type repairCommand struct {
	Confirm bool `help:"Do it. Without this, only say what would be lost."`
	JSON    bool `help:"Print the answer of the HTTP API."`
}

func (c *repairCommand) Run(s *session) error {
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		request := core.Repair{Confirm: c.Confirm}
		report, err := ops.Repair.Call(s.ctx, b, s.scope(), request)
		switch {
		case err != nil:
			return err
		case c.JSON:
			return printJSON(report)
		}
		if report.DroppedSegments == 0 {
			if status, err := ops.Status.Call(s.ctx, b, s.scope(), ops.None{}); err == nil && !status.Exists {
				s.noteMissingScope()
				return nil
			}
		}
		return terminal.Repair(os.Stdout, s.scope(), request, report)
	})
}
