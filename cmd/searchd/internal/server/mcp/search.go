package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// Hits carry whole chunks, and must fit in an assistant's context.
const (
	defaultHits = 8
	maxHits     = 50
)

var searchTool = sdk.Tool{
	Name: "search", Title: "Search documents",
	Description: "Search the user's documents by words and by meaning. Returns the best passages, each with its source, title and headings.",
}

type searchInput struct {
	Query         string         `json:"query,omitempty" jsonschema:"A question or keywords. Also reads \"a phrase\", +required, -excluded, prefix* and title:word. Needed unless like is given."`
	Like          *likeInput     `json:"like,omitempty" jsonschema:"In place of query: find what resembles an earlier hit."`
	Scopes        []string       `json:"scopes,omitempty" jsonschema:"The scopes to search as one, from list_scopes. Leave it out for the usual scope."`
	Mode          core.Mode      `json:"mode,omitempty" jsonschema:"hybrid (the default), lexical for words alone, or semantic for meaning alone."`
	Match         core.Match     `json:"match,omitempty" jsonschema:"How many of the words a passage must have: any (the default), all, or most, which is as many as any passage has. all and most suit keywords, not questions."`
	Filter        map[string]any `json:"filter,omitempty" jsonschema:"Conditions on fields, such as {\"year\": {\"$gte\": 2020}, \"$source\": {\"$prefix\": \"docs/\"}}. Operators: $eq $ne $in $nin $gt $gte $lt $lte $prefix $exists $and $or $not."`
	Rerank        bool           `json:"rerank,omitempty" jsonschema:"Have a model read the first hits and order them anew. It is slower, and not always better: try it for a question whose first hits disappoint."`
	MinSimilarity *float64       `json:"min_similarity,omitempty" jsonschema:"The least similarity, up to 1, of what is found by meaning. About 0.3 leaves out what is off the subject with the default model."`
	Around        int            `json:"around,omitempty" jsonschema:"Also return so many passages before and after each hit, up to 10."`
	Group         core.Group     `json:"group,omitempty" jsonschema:"At most one hit for each section (the default), each source, or each chunk, which is one passage."`
	Dedupe        bool           `json:"dedupe,omitempty" jsonschema:"Leave out a passage that has the words of a better one, as copies of a file do."`
	Limit         int            `json:"limit,omitempty" jsonschema:"How many hits to return, up to 50. The default is 8."`
	Offset        int            `json:"offset,omitempty" jsonschema:"How many hits to pass over."`
}

type likeInput struct {
	Source  string `json:"source" jsonschema:"The source of a hit."`
	Section string `json:"section,omitempty" jsonschema:"The section of that hit. Leave it out for the whole source."`
}

type searchOutput struct {
	Hits           []hit `json:"hits" jsonschema:"The best first."`
	PendingVectors int   `json:"pending_vectors,omitempty" jsonschema:"So many passages are found only by their words as yet."`
}

type hit struct {
	Scope      string      `json:"scope"`
	Source     string      `json:"source"`
	Section    string      `json:"section"`
	Title      string      `json:"title,omitempty"`
	Headings   []string    `json:"headings,omitempty" jsonschema:"The outermost first."`
	At         *string     `json:"at,omitempty"`
	Location   any         `json:"location,omitempty" jsonschema:"Where the section is in its file, such as lines or a page."`
	Fields     core.Fields `json:"fields,omitempty"`
	Text       *string     `json:"text,omitempty" jsonschema:"The passage that matched. A scope that stores no text has none."`
	Similarity *float64    `json:"similarity,omitempty" jsonschema:"To the query, up to 1, if it was found by meaning."`
	Chunk      *int        `json:"chunk,omitempty" jsonschema:"The passage's number in its source. read_source takes it as from."`
	Before     []string    `json:"before,omitempty" jsonschema:"With around, the passages before it, in order."`
	After      []string    `json:"after,omitempty" jsonschema:"With around, those after it."`
}

func (c call) search(ctx context.Context, in searchInput) (out searchOutput, err error) {
	if in.Limit < 0 || in.Limit > maxHits {
		return out, wire.Errorf(core.ErrInvalid, "limit: must be from 1 to %d; use offset for further hits", maxHits)
	}
	q := core.Query{
		Q: in.Query, Mode: in.Mode, Match: in.Match, Syntax: core.Web, Limit: cmp.Or(in.Limit, defaultHits), Offset: in.Offset,
		Include: []core.Include{core.IncludeText, core.IncludeFields, core.IncludeScores},
		Like:    (*core.Like)(in.Like), MinSimilarity: in.MinSimilarity, Group: in.Group, Dedupe: in.Dedupe,
	}
	if in.Around != 0 {
		q.Around = &in.Around
	}
	if in.Rerank {
		q.Rerank = core.RerankUsual
	}
	if in.Filter != nil {
		if q.Filter, err = c.filter(); err != nil {
			return out, err
		}
	}
	if len(in.Scopes) == 0 {
		scope, err := c.scope(ctx, "")
		if err != nil {
			return out, err
		}
		in.Scopes = []string{scope}
	}
	answer, err := c.searchScopes(ctx, in.Scopes, q)
	if err != nil {
		return out, err
	}
	// No hits would read as if the documents had nothing on the subject.
	for _, searched := range answer.Scopes {
		if searched.Version == 0 && searched.IndexedThrough == nil {
			return out, wire.Errorf(core.ErrNotFound, "there is no scope %q; name one from list_scopes", searched.Scope)
		}
	}
	out.Hits, out.PendingVectors = make([]hit, len(answer.Results)), answer.PendingVectors
	for i, h := range answer.Results {
		out.Hits[i] = hit{
			Scope: cmp.Or(h.Scope, in.Scopes[0]), Source: h.Source, Section: h.Section, Title: h.Title,
			Headings: headings(h.Context, *cmp.Or(h.Heading, new(""))), At: h.At, Location: location(h.Location), Fields: h.Fields, Text: h.Text,
			Similarity: h.Scores.Semantic, Chunk: h.Chunk, Before: h.Before, After: h.After,
		}
	}
	return out, nil
}

// searchScopes searches a lone scope by itself, since only that can be at a ref.
func (c call) searchScopes(ctx context.Context, scopes []string, q core.Query) (core.JointAnswer, error) {
	if len(scopes) > 1 {
		return ops.SearchScopes.Call(ctx, c.service, "", core.JointQuery{Scopes: scopes, Query: q})
	}
	a, err := ops.Search.Call(ctx, c.service, scopes[0], q)
	return core.JointAnswer{Results: a.Results, PendingVectors: a.PendingVectors, Scopes: []core.Searched{{Scope: scopes[0], Version: a.Version, IndexedThrough: a.IndexedThrough}}}, err
}

// filter reads the filter from the JSON as it was sent, where large integers are still exact.
func (c call) filter() (core.Filter, error) {
	var sent struct{ Filter json.RawMessage }
	if err := json.Unmarshal(c.arguments, &sent); err != nil {
		return nil, wire.Errorf(core.ErrInvalid, "filter: %v", err)
	}
	return wire.Decode[core.Filter](sent.Filter)
}

func headings(above []string, own string) []string {
	if own == "" {
		return above
	}
	return append(slices.Clip(above), own)
}

func location(raw json.RawMessage) any {
	if len(raw) == 0 {
		return nil
	}
	return raw
}
