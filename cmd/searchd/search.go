package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/core"
)

type searchCommand struct {
	Query []string  `arg:"" optional:"" help:"The words to search for."`
	Mode  core.Mode `enum:"hybrid,lexical,semantic" default:"hybrid" help:"Search by words (lexical), by meaning (semantic) or by both (hybrid)."`
	Limit int       `default:"10" help:"How many sections to show, up to 1,000."`
	JSON  bool      `help:"Print the answer of the HTTP API."`

	MinPosition uint64 `placeholder:"N" help:"In a followed scope, wait briefly for the journal's first N events to be indexed, or fail."`
	MinVersion  uint64 `placeholder:"N" help:"See the write that returned this version, whichever process made it, or fail."`

	Words     wordFlags      `embed:""`
	Ranking   rankingFlags   `embed:""`
	Selection selectionFlags `embed:""`
	Order     orderFlags     `embed:""`
	Passages  passageFlags   `embed:""`
}

func (c *searchCommand) Run(s *session) error {
	query := core.Query{Q: strings.Join(c.Query, " "), Mode: c.Mode, Limit: c.Limit, MinPosition: c.MinPosition, MinVersion: c.MinVersion}
	if !c.JSON {
		query.Include = []core.Include{core.IncludeHighlights}
	}
	if err := cmp.Or(c.Selection.apply(&query), c.Ranking.apply(&query), c.Order.apply(&query), c.Passages.apply(&query)); err != nil {
		return err
	}
	if strings.TrimSpace(query.Q) == "" && query.Filter == nil && query.Sort == nil && query.Like == nil {
		return usageError{errors.New("the query is blank; give some words to search for, or --like, --where or --sort")}
	}
	// To the engine, zero means the default.
	if c.Limit < 1 {
		return usageError{errors.New("--limit must be 1 or more")}
	}
	c.Words.apply(&query)
	if scopes := strings.Split(s.Scope, ","); len(scopes) > 1 {
		return c.searchScopes(s, core.JointQuery{Scopes: scopes, Query: query})
	}
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		answer, err := ops.Search.Call(s.ctx, b, s.scope(), query)
		if err != nil {
			return adviseLexical(err, query.Rerank)
		}
		if len(answer.Results) == 0 {
			if err := c.explainNoHits(s, b); err != nil {
				return err
			}
		}
		s.notePending(answer.PendingVectors)
		return c.print(answer, answer, &query)
	})
}

func adviseLexical(err error, rerank core.Rerank) error {
	switch {
	case !errors.Is(err, core.ErrEmbedderUnavailable):
		return err
	case rerank != 0:
		return fmt.Errorf("%w\n--mode lexical, with no --rerank, searches without any model", err)
	}
	return fmt.Errorf("%w\n--mode lexical searches without the model", err)
}

// print writes the API's answer as JSON, or else the hits and counts that it holds.
func (c *searchCommand) print(sent any, answer core.Answer, q *core.Query) error {
	if c.JSON {
		return printJSON(sent)
	}
	if err := terminal.Hits(os.Stdout, terminal.StyleOf(os.Stdout), answer.Results); err != nil {
		return err
	}
	if err := terminal.Counts(os.Stdout, terminal.StyleOf(os.Stdout), answer, q); err != nil {
		return err
	}
	return terminal.Numbers(os.Stdout, terminal.StyleOf(os.Stdout), answer, q)
}

func (c *searchCommand) explainNoHits(s *session, b *node.Backend) error {
	status, err := ops.Status.Call(s.ctx, b, s.scope(), ops.None{})
	switch {
	case err != nil:
		return err
	case status.Indexing != nil:
		s.console.Note(fmt.Sprintf("Nothing matches yet: %d of %s indexed so far.", status.Indexing.FilesDone, terminal.Count(status.Indexing.Files, "file")))
	case status.Coverage != nil && !status.Exists:
		s.console.Note(fmt.Sprintf("Scope %q follows a journal, which has no messages for it.", s.scope()))
	case !status.Exists:
		s.noteMissingScope()
	case c.Ranking.Offset > 0:
		s.console.Note(fmt.Sprintf("There is no hit after the first %d. Lower --offset, or for a hybrid search raise --depth.", c.Ranking.Offset))
	case c.Passages.MinSimilarity != nil && status.Semantic == "on" && c.Mode != core.Lexical:
		s.console.Note("Nothing matches, and nothing is so similar. Without --min-similarity, --explain shows the cosines of the nearest.")
	case c.Selection.Filters.given():
		s.console.Note("Nothing matches with these filters. --facet FIELD, without them, shows the values that a field has.")
	case status.Embedder != nil && c.Mode == core.Lexical:
		s.console.Note("Nothing matches these words. Without --mode lexical, the search also goes by meaning.")
	case status.PendingVectors > 0 && c.Mode != core.Lexical:
		s.console.Note("Nothing matches so far.")
	default:
		s.console.Note(fmt.Sprintf("Nothing matches in the %s of scope %q. Check the spelling, or try other words.", terminal.Count(status.Sources, "source"), s.scope()))
	}
	return nil
}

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
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		answer, err := ops.SearchScopes.Call(s.ctx, b, "", query)
		if err != nil {
			return adviseLexical(err, query.Rerank)
		}
		for _, searched := range answer.Scopes {
			if searched.Version == 0 && searched.IndexedThrough == nil {
				s.console.Note(fmt.Sprintf("There is no scope %q. searchd scopes lists them.", searched.Scope))
			}
		}
		if len(answer.Results) == 0 {
			s.console.Note("Nothing matches in these scopes.")
		}
		s.notePending(answer.PendingVectors)
		return c.print(answer, core.Answer{Results: answer.Results, Total: answer.Total, Facets: answer.Facets, Stats: answer.Stats, Ranges: answer.Ranges}, &query.Query)
	})
}
