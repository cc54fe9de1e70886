package main

import (
	"errors"
	"fmt"
	"os"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/core"
)

type checkCommand struct {
	Find *string `placeholder:"WORD" help:"Also decode every object, and say where this word, id or hash still is."`
	JSON bool    `help:"Print the answer of the HTTP API."`
}

func (c *checkCommand) Run(s *session) error {
	var check core.Check
	if c.Find != nil {
		// An unset variable in a script must not read as "nothing was found".
		check.Find = *c.Find
		if check.Find == "" {
			return usageError{errors.New("--find is empty; give it a word")}
		}
	}
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		report, err := ops.Check.Call(s.ctx, b, s.scope(), check)
		switch {
		case err != nil:
			return err
		case c.JSON:
			err = printJSON(report)
		case report.Objects == 0:
			s.noteMissingScope()
		default:
			err = terminal.Check(os.Stdout, s.scope(), check, report)
		}
		if err == nil && !report.OK {
			err = fmt.Errorf("scope %q has %s; searchd repair says whether any source is lost, and with --confirm removes the damage",
				s.scope(), terminal.Count(len(report.Damage), "damaged object"))
		}
		return err
	})
}
