package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"searchd/cmd/searchd/internal/ingest"
	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/tools/eval"
	"searchd/core"
)

type evalCommand struct {
	Dir  string    `arg:"" optional:"" help:"A folder with corpus.jsonl, queries.jsonl and qrels.tsv or qrels/test.tsv, plain or gzipped. With --ref or --against it needs no corpus, and defaults to this folder."`
	Mode core.Mode `enum:",hybrid,lexical,semantic" default:"" placeholder:"MODE" help:"Measure only hybrid, lexical or semantic (default: all that the scope allows)."`
	pluginFlags
	Against string `placeholder:"REF" help:"Index nothing, and compare --ref with this ref of the scope."`
	RunFile string `name:"run" placeholder:"FILE" help:"Write the rankings of the last mode as a TREC run."`
	JSON    bool   `help:"Print the figures as JSON."`
}

// Validate finds before the indexing what would otherwise fail after it.
func (c *evalCommand) Validate() error {
	if c.Embedder == core.NoEmbedder && c.Mode != "" && c.Mode != core.Lexical {
		return fmt.Errorf("--mode %s needs an embedder, so it cannot go with --embedder none", c.Mode)
	}
	if info, err := os.Stat(filepath.Dir(c.RunFile)); err != nil || !info.IsDir() {
		return fmt.Errorf("--run: there is no folder %s", filepath.Dir(c.RunFile))
	}
	return nil
}

func (c *evalCommand) Run(s *session) error {
	if s.Ref != "" || c.Against != "" {
		return c.runOnRefs(s)
	}
	if c.Dir == "" {
		return usageError{errors.New("eval needs a folder in BEIR layout, or --against to compare two refs")}
	}
	if s.URL != "" && s.Scope == "" {
		return usageError{errors.New("eval leaves the collection on the server, so --url needs a --scope for it")}
	}
	collection, err := eval.Open(s.ctx, c.Dir)
	if err != nil {
		return usageError{err}
	}
	open := node.OpenTemporary
	if s.Storage != "" || s.Scope != "" {
		open = node.Open
	}
	s.embeds = true
	return s.withBackend(open, func(b *node.Backend) error {
		defer s.erase(b)
		opts := c.options(s, b)
		summary, err := s.ingest(opts, func() (ingest.Summary, error) { return collection.Index(s.ctx, opts) })
		if err != nil {
			return err
		}
		s.console.Note(terminal.Summary(s.scope(), *summary))
		report, err := collection.Measure(s.ctx, b, s.scope(), c.Mode)
		if err != nil {
			return err
		}
		return errors.Join(printFigures(c.JSON, report, terminal.Report), c.writeRun(report))
	})
}

// printFigures prints a report or a comparison, as JSON or with table.
func printFigures[T any](asJSON bool, figures T, table func(io.Writer, T) error) error {
	if asJSON {
		return printJSON(figures)
	}
	return table(os.Stdout, figures)
}

func (c *evalCommand) writeRun(report eval.Report) error {
	if c.RunFile == "" {
		return nil
	}
	var run bytes.Buffer
	if err := report.Results[len(report.Results)-1].WriteRun(&run); err != nil {
		return err
	}
	return os.WriteFile(c.RunFile, run.Bytes(), 0o666)
}

// runOnRefs measures what a scope already holds, and writes nothing to it.
func (c *evalCommand) runOnRefs(s *session) error {
	ref := cmp.Or(s.Ref, core.MainRef)
	switch {
	case c.pluginFlags != pluginFlags{}:
		return usageError{errors.New("with --ref or --against nothing is indexed, so leave out --embedder and --chunker; searchd reindex --no-promote makes a ref with another embedder")}
	case c.Against == ref:
		return usageError{errors.New("--ref and --against name the same ref; give two, as in --ref exp --against main")}
	}
	collection, err := eval.OpenQueries(s.ctx, cmp.Or(c.Dir, "."))
	if err != nil {
		return usageError{err}
	}
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		if c.Against == "" {
			report, err := collection.MeasureRef(s.ctx, b, s.scope(), ref, c.Mode)
			if err != nil {
				return err
			}
			return errors.Join(printFigures(c.JSON, report, terminal.Report), c.writeRun(report))
		}
		comparison, err := collection.Compare(s.ctx, b, s.scope(), ref, c.Against, c.Mode)
		if err != nil {
			return err
		}
		return errors.Join(printFigures(c.JSON, comparison, terminal.Comparison), c.writeRun(comparison.Ref))
	})
}
