package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"searchd/cmd/searchd/internal/ingest"
	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/tools/eval"
	"searchd/core"
	"searchd/internal/limits"
)

type evalCommand struct {
	Dir  string    `arg:"" optional:"" help:"A folder with corpus.jsonl, queries.jsonl and qrels.tsv or qrels/test.tsv, plain or gzipped. With --ref or --against it needs no corpus, and defaults to this folder."`
	Mode core.Mode `enum:",hybrid,lexical,semantic" default:"" placeholder:"MODE" help:"Measure only hybrid, lexical or semantic (default: all that the scope allows)."`
	pluginFlags
	Against string     `placeholder:"REF" help:"Index nothing, and compare --ref with this ref of the scope."`
	Tune    bool       `help:"Also try fusions, weights and reranking, and print the best settings as TOML."`
	Rerank  rerankFlag `help:"Also measure the last mode with 30 hits reranked, or with --rerank=N that many. --tune does so unless N is 0."`
	RunFile string     `name:"run" placeholder:"FILE" help:"Write the rankings of the last mode as a TREC run."`
	JSON    bool       `help:"Print the figures as JSON."`
}

// Validate finds before the indexing what would otherwise fail after it.
func (c *evalCommand) Validate() error {
	if c.Embedder == core.NoEmbedder && c.Mode != "" && c.Mode != core.Lexical {
		return fmt.Errorf("--mode %s needs an embedder, so it cannot go with --embedder none", c.Mode)
	}
	if c.Against != "" && (c.Tune || c.Rerank.given) {
		return errors.New("--against compares two refs as they are set, so leave out --tune and --rerank")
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
		return c.conclude(s, b, collection, report)
	})
}

// conclude adds what the flags ask for to the report of the modes, and prints it.
func (c *evalCommand) conclude(s *session, svc ops.Service, collection *eval.Collection, report eval.Report) (err error) {
	rerank := int(c.Rerank.hits)
	if c.Rerank.hits == core.RerankUsual || c.Tune && !c.Rerank.given {
		rerank = limits.UsualRerank
	}
	switch {
	case c.Tune:
		report.Tuning, err = collection.Tune(s.ctx, svc, s.scope(), report.Results[len(report.Results)-1].Mode, rerank)
		if err == nil {
			report.Tuning.TOML, err = tunedSettings(s, svc, report.Tuning)
		}
	case rerank > 0:
		err = collection.AddReranked(s.ctx, svc, s.scope(), rerank, &report)
	}
	if err != nil {
		return err
	}
	return errors.Join(printFigures(c.JSON, report, terminal.Report), c.writeRun(report))
}

// tunedSettings returns the best trial as TOML, under comments on what it is worth.
func tunedSettings(s *session, svc ops.Service, t *eval.Tuning) (string, error) {
	best, last := t.Trials[t.Best], t.Trials[len(t.Trials)-1]
	text := fmt.Sprintf("# searchd eval: nDCG@10 of %.4f, against %.4f as it is set.\n", best.NDCG, t.Trials[0].NDCG)
	switch {
	case t.Best == 0:
		text = "# searchd eval: no trial beats the settings as they are.\n"
	case best.Gain < 2*best.Error:
		text += "# That is within two standard errors, and so may be chance: judge more queries.\n"
	}
	switch {
	case t.NotReranked != "":
		s.console.Note("Reranking was not tried: " + t.NotReranked)
	case last.Reranked > 0 && last.NDCG > best.NDCG:
		text += fmt.Sprintf("# Searches with \"rerank\": %d reach %.4f, in %.0f ms.\n", last.Reranked, last.NDCG, last.P50)
	case last.Reranked > 0:
		text += fmt.Sprintf("# Reranking does not help: it gives %.4f.\n", last.NDCG)
	}
	if t.Best == 0 {
		return text, nil
	}
	weights := map[string]any{}
	for name, weight := range best.Weights {
		weights[name] = weight
	}
	values := map[string]any{"weights": weights}
	if best.Fusion != "" {
		values["fusion"] = best.Fusion
	}
	entry, err := s.config.Entry(s.scope(), values)
	if err != nil {
		return "", err
	}
	now, err := ops.Settings.Call(s.ctx, svc, s.scope(), ops.None{})
	return text + storingAdvice(s, now, best) + entry, err
}

// storingAdvice names every weight, since those that are stored are replaced as a whole.
func storingAdvice(s *session, now core.ScopeSettings, best eval.Trial) string {
	weights := terminal.WeightsByName(now.Weights)
	maps.Copy(weights, best.Weights)
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		pairs = append(pairs, fmt.Sprintf("%s=%g", name, weights[name]))
	}
	return fmt.Sprintf("# Settings that the scope stores beat this entry. To store these:\n#   searchd settings%s --fusion %s --weight '%s'\n",
		s.flags(), cmp.Or(best.Fusion, now.Fusion), strings.Join(pairs, ","))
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
			return c.conclude(s, ops.At(b, ref), collection, report)
		}
		comparison, err := collection.Compare(s.ctx, b, s.scope(), ref, c.Against, c.Mode)
		if err != nil {
			return err
		}
		return errors.Join(printFigures(c.JSON, comparison, terminal.Comparison), c.writeRun(comparison.Ref))
	})
}
