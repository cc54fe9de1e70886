package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

type patchCommand struct {
	Sources  []string    `arg:"" optional:"" help:"The ids of the sources to change."`
	Set      []string    `sep:"none" placeholder:"FIELD=VALUE" help:"Set a field, such as price=9.5 or 'tags=[\"a\",\"b\"]'. A value that is not JSON is a string. May be repeated."`
	Unset    []string    `sep:"none" placeholder:"FIELD" help:"Remove a field. May be repeated."`
	Filters  filterFlags `embed:""`
	Replaces *string     `placeholder:"REVISION" help:"Change nothing unless this is the current revision."`
	JSON     bool        `help:"Print the HTTP API's answer to the batch."`
}

func (c *patchCommand) Run(s *session) error {
	batch, err := c.batch()
	if err != nil {
		return err
	}
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		defer s.erase(b)
		result, err := ops.Batch.Call(s.ctx, b, s.scope(), batch)
		if e, ok := errors.AsType[*core.Error](err); ok {
			e.Message = strings.TrimPrefix(e.Message, "ops[0].patch.")
		}
		if err != nil {
			return err
		}
		if c.JSON {
			return printJSON(result)
		}
		return c.report(s, b, result)
	})
}

func (c *patchCommand) batch() (batch core.Batch, _ error) {
	filter, err := c.Filters.filter()
	if err != nil {
		return batch, err
	}
	if (filter == nil) == (len(c.Sources) == 0) {
		return batch, usageError{errors.New("give either the ids of sources or a filter, such as --where brand=acme")}
	}
	fields, err := c.fields()
	if err != nil {
		return batch, usageError{err}
	}
	if filter != nil {
		batch.Ops = []core.Op{{Patch: &core.Patch{Filter: filter, Fields: fields, Replaces: c.Replaces}}}
	}
	for _, source := range c.Sources {
		batch.Ops = append(batch.Ops, core.Op{Patch: &core.Patch{Source: source, Fields: fields, Replaces: c.Replaces}})
	}
	return batch, nil
}

func (c *patchCommand) fields() (core.Fields, error) {
	fields := core.Fields{}
	for _, name := range c.Unset {
		fields[name] = nil
	}
	for _, text := range c.Set {
		name, spelt, ok := strings.Cut(text, "=")
		if !ok {
			return nil, fmt.Errorf("--set %q: must be a field and a value, such as price=9.5", text)
		}
		fields[name] = spelt
		if json.Valid([]byte(spelt)) {
			typed, err := wire.Decode[core.Patch]([]byte(`{"source":"any","fields":{"value":` + spelt + `}}`))
			if err != nil {
				return nil, fmt.Errorf("--set %s%s", name, strings.TrimPrefix(err.Error(), "fields.value"))
			}
			fields[name] = typed.Fields["value"]
		}
	}
	if len(fields) == 0 {
		return nil, errors.New("say what to change, such as --set price=9.5 or --unset sale")
	}
	return fields, nil
}

func (c *patchCommand) report(s *session, b *node.Backend, result core.BatchResult) error {
	found := 0
	for i, r := range result.Results {
		if found += r.Patch.Count; r.Patch.Count == 0 && i < len(c.Sources) {
			s.console.Note(fmt.Sprintf("There is no source %q.", c.Sources[i]))
		}
	}
	if found == 0 {
		if status, err := ops.Status.Call(s.ctx, b, s.scope(), ops.None{}); err == nil && !status.Exists {
			s.noteMissingScope()
		}
	} else if result.Outcome == core.NoChange {
		s.console.Note("Nothing changed: the fields were so already.")
	}
	where := ""
	if s.Ref != "" {
		where = fmt.Sprintf("ref %q of ", s.Ref)
	}
	_, err := fmt.Printf("Patched %s in %sscope %q.\n", terminal.Count(found, "source"), where, s.scope())
	return err
}
