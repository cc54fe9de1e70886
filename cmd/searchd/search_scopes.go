package main

import (
	"fmt"
	"reflect"

	"github.com/alecthomas/kong"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/core"
)

// joinScopes reads a repeated --scope as one list, so that none is passed over.
func joinScopes(ctx *kong.DecodeContext, target reflect.Value) error {
	var name string
	if err := ctx.Scan.PopValueInto("name", &name); err != nil {
		return err
	}
	if earlier := target.String(); earlier != "" {
		name = earlier + "," + name
	}
	target.SetString(name)
	return nil
}

func (c *searchCommand) searchScopes(s *session, query core.JointQuery) error {
	if err := query.CheckScopes(); err != nil {
		return err
	}
	s.Scope = query.Scopes[0]
	return s.with(node.OpenToRead, func(b *node.Backend) error {
		answer, err := ops.SearchScopes.Call(s.ctx, b, "", query)
		if err != nil {
			return adviseLexical(err)
		}
		for _, searched := range answer.Scopes {
			if searched.Version == 0 && searched.IndexedThrough == nil {
				s.console.Note(fmt.Sprintf("There is no scope %q. searchd scopes lists them.", searched.Scope))
			}
		}
		if len(answer.Results) == 0 {
			s.console.Note("Nothing matches in these scopes.")
		}
		if c.JSON {
			return printJSON(answer)
		}
		return printAnswer(core.Answer{Results: answer.Results, Total: answer.Total, Facets: answer.Facets}, query.Facets)
	})
}
