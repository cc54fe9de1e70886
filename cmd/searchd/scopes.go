package main

import (
	"fmt"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/core"
)

type scopesCommand struct {
	JSON bool `help:"Print the answer of the HTTP API, with every page in one."`
}

func (c *scopesCommand) Run(s *session) error {
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		all := core.ScopesPage{Scopes: []string{}}
		for after := new(""); after != nil; {
			page, err := ops.Scopes.Call(s.ctx, b, "", ops.ScopesQuery{After: *after})
			if err != nil {
				return err
			}
			all.Scopes, after = append(all.Scopes, page.Scopes...), page.Next
		}
		if c.JSON {
			return printJSON(all)
		}
		if len(all.Scopes) == 0 {
			s.console.Note("There are no scopes yet.")
		}
		for _, name := range all.Scopes {
			if _, err := fmt.Println(terminal.Clean(name)); err != nil {
				return err
			}
		}
		return nil
	})
}
