package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/tools/tune"
	"searchd/cmd/searchd/internal/wire"
)

// defaultDimensions are those of the default embedder.
const defaultDimensions = 384

type tuneCommand struct {
	Recall  float64 `default:"0.95" help:"The share of the true ten nearest sections that a search should find."`
	Queries string  `placeholder:"FILE" help:"Queries, one a line, as text or JSON Lines (default: a sample of the scope's own vectors)."`
	JSON    bool    `help:"Print the figures and the TOML as JSON."`
}

func (c *tuneCommand) Validate() error {
	if !(c.Recall > 0 && c.Recall <= 1) {
		return errors.New("--recall must be above 0 and at most 1, such as 0.95")
	}
	return nil
}

func (c *tuneCommand) Run(s *session) (err error) {
	var queries []tune.Query
	if c.Queries != "" {
		if queries, err = tune.ReadQueries(s.ctx, c.Queries); err != nil {
			return usageError{fmt.Errorf("--queries: %w", err)}
		}
	}
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		status, err := ops.Status.Call(s.ctx, b, s.scope(), ops.None{})
		if err != nil {
			return err
		}
		if queries != nil && status.Space != nil && status.Embedder == nil {
			return usageError{fmt.Errorf("scope %q has no embedder for the text of --queries; leave that out to use its stored vectors", s.scope())}
		}
		report, dimensions := tune.Report{Scope: s.scope(), Chunks: status.Chunks, Target: c.Recall}, defaultDimensions
		if status.Space != nil {
			dimensions = status.Space.Dimensions
		}
		if report.Machine, err = tune.MeasureMachine(s.ctx, dimensions); err != nil {
			return err
		}
		if err := c.show(s, func(w io.Writer) error { return terminal.Machine(w, report.Machine) }); err != nil {
			return err
		}
		if !status.Exists {
			s.noteMissingScope()
			return errors.New("there is no scope to tune")
		}
		if status.Space != nil {
			if report.Curve, err = measureCurve(s, b, status, queries); err != nil {
				return err
			}
		}
		return c.conclude(s, status, report)
	})
}

func measureCurve(s *session, b *node.Backend, status wire.Status, queries []tune.Query) (_ *tune.Curve, err error) {
	if status.Indexing != nil {
		s.console.Note("The scope is still being indexed, which blurs these figures. Run tune again afterwards.")
	}
	if queries == nil {
		if queries, err = tune.SampleQueries(s.ctx, b, s.scope(), status.Chunks); err != nil {
			return nil, err
		}
	}
	return tune.Target{Service: b, Scope: s.scope(), Space: status.Space}.Measure(s.ctx, queries)
}

func (c *tuneCommand) conclude(s *session, status wire.Status, report tune.Report) (err error) {
	if report.Curve != nil {
		choice := report.Curve.Choose(c.Recall)
		entry, err := s.config.Entry(s.scope(), map[string]any{"effort": choice.Effort})
		if err != nil {
			return err
		}
		report.Choice = &choice
		report.TOML = fmt.Sprintf("# searchd tune: recall@%d of %.3f in %.3f ms, at %s.\n%s", tune.Depth, choice.Recall, choice.P50, terminal.Count(status.Chunks, "chunk"), entry)
		if err := c.show(s, func(w io.Writer) error { return terminal.Curve(w, report) }); err != nil {
			return err
		}
	}
	if c.JSON {
		return printJSON(report)
	}
	s.console.Note(advice(s, status, report.Choice, c.Recall))
	_, err = io.WriteString(os.Stdout, report.TOML)
	return err
}

func advice(s *session, status wire.Status, choice *tune.Choice, target float64) string {
	switch {
	case status.Space == nil:
		return fmt.Sprintf("Scope %q is words-only. A search by words is always exact, so there is nothing to tune.", s.scope())
	case choice == nil:
		return fmt.Sprintf("Scope %q has too few sections with vectors to measure. Index more, and run tune again.", s.scope())
	case choice.Verdict == tune.Flat:
		return "Every effort finds all the nearest sections, so keep the default. Run tune again when the scope has grown."
	case choice.Verdict == tune.Missed:
		return fmt.Sprintf(`No effort is sure to reach a recall of %v; this is the highest. A search with "exact": true misses nothing.`, target)
	case s.URL != "":
		return fmt.Sprintf("For a recall of %v, add this to the server's configuration, and restart it:", target)
	}
	return fmt.Sprintf("For a recall of %v, add this to %s, and reload any server:", target, cmp.Or(s.config.File, "searchd.toml"))
}

// show keeps what is for people off standard output, which is for the TOML.
func (c *tuneCommand) show(s *session, write func(io.Writer) error) error {
	if c.JSON {
		return nil
	}
	var text bytes.Buffer
	if err := write(&text); err != nil {
		return err
	}
	_, err := s.console.Write(text.Bytes())
	return err
}
