package main

import (
	"errors"
	"fmt"
	"strings"

	"searchd/cmd/searchd/internal/backend"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/core"
)

type deleteCommand struct {
	Sources []string    `arg:"" optional:"" help:"The ids of the sources to delete."`
	Filters filterFlags `embed:""`
	JSON    bool        `help:"Print the HTTP API's answer to the batch."`
}

func (c *deleteCommand) Run(s *session) error {
	filter, err := c.Filters.filter()
	if err != nil {
		return err
	}
	if (filter == nil) == (len(c.Sources) == 0) {
		return usageError{errors.New("give either the ids of sources or a filter, such as --where kind=draft")}
	}
	var batch core.Batch
	if filter != nil {
		batch.Ops = []core.Op{{Delete: &core.Delete{Filter: filter}}}
	}
	for _, source := range c.Sources {
		batch.Ops = append(batch.Ops, core.Op{Delete: &core.Delete{Source: source}})
	}
	return s.with(backend.OpenToRead, func(b *backend.Backend) error {
		defer s.erase(b)
		result, err := b.Batch(s.ctx, s.scope(), batch)
		if e, ok := errors.AsType[*core.Error](err); ok {
			e.Message = strings.TrimPrefix(e.Message, "ops[0].delete.")
		}
		if err != nil {
			return err
		}
		if c.JSON {
			return printJSON(result)
		}
		deleted := 0
		for _, r := range result.Results {
			switch d := r.Delete; {
			case d.Count != nil:
				deleted += *d.Count
			case d.Deleted:
				deleted++
			default:
				s.console.Note(fmt.Sprintf("There is no source %q.", d.Source))
			}
		}
		if deleted == 0 {
			if status, err := b.Status(s.ctx, s.scope()); err == nil && !status.Exists {
				s.noteMissingScope()
			}
		}
		_, err = fmt.Printf("Deleted %s from scope %q.\n", terminal.Count(deleted, "source"), s.scope())
		return err
	})
}
