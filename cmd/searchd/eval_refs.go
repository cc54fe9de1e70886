package main

import (
	"cmp"
	"errors"
	"os"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/tools/eval"
	"searchd/core"
)

// runOnRefs measures what a scope already holds, and writes nothing to it.
func (c *evalCommand) runOnRefs(s *session) error {
	ref := cmp.Or(s.Ref, core.MainRef)
	switch {
	case c.pluginFlags != pluginFlags{}:
		return usageError{errors.New("with --ref or --against nothing is indexed, so leave out --embedder and --chunker; searchd reindex --no-promote makes a ref with another embedder")}
	case c.Against == ref:
		return usageError{errors.New("--ref and --against name the same ref; give two, as in --ref exp --against main")}
	}
	collection, err := eval.OpenQueries(cmp.Or(c.Dir, "."))
	if err != nil {
		return usageError{err}
	}
	return s.with(node.OpenToRead, func(b *node.Backend) error {
		if c.Against == "" {
			report, err := collection.MeasureRef(s.ctx, b, s.scope(), ref, c.Mode)
			if err != nil {
				return err
			}
			return c.print(report)
		}
		comparison, err := collection.Compare(s.ctx, b, s.scope(), ref, c.Against, c.Mode)
		switch {
		case err != nil:
			return err
		case c.JSON:
			err = printJSON(comparison)
		default:
			err = terminal.Comparison(os.Stdout, comparison)
		}
		return errors.Join(err, c.writeRun(comparison.Ref))
	})
}
