package main

import (
	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
)

type sourceCommand struct {
	ID      string `arg:"" help:"The source, as a hit names it."`
	Section string `placeholder:"ID" help:"Print only this section."`
	Vectors bool   `negatable:"" default:"true" help:"Print the chunks' vectors. This is the default."`
}

func (c *sourceCommand) Run(s *session) error {
	query := core.SourceQuery{ID: c.ID, Section: c.Section}
	if !c.Vectors { // A server of an earlier release refuses the key.
		query.Vectors = &c.Vectors
	}
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		source, err := ops.Source.Call(s.ctx, b, s.scope(), query)
		if err != nil {
			return err
		}
		return printJSON(source)
	})
}
