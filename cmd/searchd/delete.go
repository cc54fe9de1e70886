package main

import (
	"errors"
	"fmt"
	"strings"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/core"
)

type deleteCommand struct {
	Sources    []string    `arg:"" optional:"" help:"The ids of the sources to delete."`
	Filters    filterFlags `embed:""`
	Everywhere bool        `help:"Delete from every branch and tag, each source in a commit of its own."`
	JSON       bool        `help:"Print the HTTP API's answer to the batch."`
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
		batch.Ops = []core.Op{{Delete: &core.Delete{Filter: filter, Everywhere: c.Everywhere}}}
	}
	for _, source := range c.Sources {
		batch.Ops = append(batch.Ops, core.Op{Delete: &core.Delete{Source: source, Everywhere: c.Everywhere}})
	}
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		defer s.erase(b)
		result, err := c.send(s, b, batch)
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
			if status, err := ops.Status.Call(s.ctx, b, s.scope(), ops.None{}); err == nil && !status.Exists {
				s.noteMissingScope()
			}
		}
		where := ""
		if c.Everywhere {
			where = "every ref of "
		} else if s.Ref != "" {
			where = fmt.Sprintf("ref %q of ", s.Ref)
		}
		_, err = fmt.Printf("Deleted %s from %sscope %q.\n", terminal.Count(deleted, "source"), where, s.scope())
		return err
	})
}

// send answers as a batch does, though a delete from every ref cannot be in one.
func (c *deleteCommand) send(s *session, b *node.Backend, batch core.Batch) (core.BatchResult, error) {
	if !c.Everywhere {
		return ops.Batch.Call(s.ctx, b, s.scope(), batch)
	}
	result := core.BatchResult{Outcome: core.NoChange}
	for _, op := range batch.Ops {
		one, err := ops.Delete.Call(s.ctx, b, s.scope(), *op.Delete)
		if err != nil {
			return result, err
		}
		result.Results = append(result.Results, core.OpResult{Delete: &one})
		if one.Deleted {
			result.Outcome = core.Committed
		}
	}
	status, err := ops.Status.Call(s.ctx, b, s.scope(), ops.None{})
	result.Version = status.Version
	return result, err
}
