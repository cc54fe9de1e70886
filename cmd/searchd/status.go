package main

import (
	"os"

	"searchd/cmd/searchd/internal/backend"
	"searchd/cmd/searchd/internal/terminal"
)

type statusCommand struct {
	JSON bool `help:"Print the answer of the HTTP API."`
}

func (c *statusCommand) Run(s *session) error {
	return s.with(backend.OpenToRead, func(b *backend.Backend) error {
		status, err := b.Status(s.ctx, s.scope())
		switch {
		case err != nil:
			return err
		case c.JSON:
			return printJSON(status)
		case !status.Exists && status.Indexing == nil && status.Coverage == nil:
			s.noteMissingScope()
			return nil
		}
		return terminal.Status(os.Stdout, s.scope(), s.Ref, status)
	})
}
