package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"searchd/core/internal/filter"
	"searchd/core/internal/lexical"
	"searchd/core/internal/query"
	"searchd/core/internal/rank"
	"searchd/core/internal/snippet"
	"searchd/core/internal/vector"
	"searchd/internal/limits"
)

const (
	defaultLimit = 10
	hybridDepth  = 100
)

// Search returns the scope's best sections. It sees one committed state, and
// waits for no write. A scope that does not exist has no hits.
func (s *Scope) Search(ctx context.Context, q Query) (Answer, error) {
	start := time.Now()
	if err := q.check(); err != nil {
		return Answer{}, err
	}
	where, err := q.checkSelection()
	if err != nil {
		return Answer{}, err
	}
	if err := s.reach(ctx, q.MinVersion); err != nil {
		return Answer{}, err
	}
	answer, err := mending(ctx, s, func() (Answer, error) { return s.search(ctx, q, where) })
	if err == nil && answer.Mark.Position < q.MinPosition {
		return Answer{}, s.behind(answer.Mark, q.MinPosition)
	}
	if err == nil && answer.Version > 0 {
		answer.TookUS = time.Since(start).Microseconds()
	}
	return answer, err
}

func (s *Scope) search(ctx context.Context, q Query, where conditions) (Answer, error) {
	snap, err := s.snapshot(ctx)
	if snap == nil {
		answer := Answer{Results: []Hit{}}
		q.tally(&answer, query.Tally{})
		return answer, err
	}
	defer snap.release()
	if err := s.admit(snap, &q); err != nil {
		return Answer{}, err
	}

	request := q.plan(snap, s.settings())
	request.Observer = s.engine.options.Observe
	if semantic := q.planSelection(&request, where); semantic {
		if request.Vector, err = s.queryVector(ctx, snap, &q); err != nil {
			return Answer{}, err
		}
	}
	request.Depth = q.depth(&request)
	answer := Answer{Version: snap.version}
	answer.Mark, answer.IndexedThrough = snap.mark()
	err = query.Run(ctx, &request, func(hits query.Hits) {
		answer.Results = q.fetch(hits)
		openHits(snap.key, answer.Results)
		q.tally(&answer, hits.Tally())
	})
	if err != nil {
		return Answer{}, s.failure(err)
	}
	return answer, nil
}

// admit refuses a search that the snapshot cannot answer, and notes any other.
func (s *Scope) admit(snap *snapshot, q *Query) error {
	if err := s.admitKeyed(snap, q); err != nil {
		return err
	}
	if snap.staleAnalysis() && q.readsTerms() {
		return s.needsReindex()
	}
	s.engine.scopes.Searched()
	return nil
}

func (q *Query) byWords() bool {
	return q.Mode != Semantic && !q.blank() && or(q.Weights.Lexical, 1) > 0
}

func (q *Query) blank() bool { return strings.TrimSpace(q.Q) == "" }

// check finds every broken limit and form, and fills in the defaults.
func (q *Query) check() (err error) {
	q.Mode, q.Limit = cmp.Or(q.Mode, Hybrid), cmp.Or(q.Limit, defaultLimit)
	switch {
	case q.Mode != Hybrid && q.Mode != Lexical && q.Mode != Semantic:
		return invalid("mode", `must be "hybrid", "lexical" or "semantic"`)
	case q.Syntax != "" && q.Syntax != Plain && q.Syntax != Web:
		return invalid("syntax", `must be "plain" or "web"`)
	case q.Limit < 1 || q.Limit > limits.Results:
		return invalid("limit", "is %d; it must be 1 to %d", q.Limit, limits.Results)
	case q.Effort != 0 && !(q.Effort >= MinEffort && q.Effort <= MaxEffort):
		return invalid("effort", "is %v; it must be %v to %v", q.Effort, MinEffort, MaxEffort)
	case q.Depth < 0 || q.Depth > limits.Depth:
		return invalid("depth", "is %d; it must be 1 to %d", q.Depth, limits.Depth)
	case q.Vector != nil && q.Space == nil:
		return invalid("space", "is required with a vector: name the space that the vector is in")
	case q.mayList():
	case q.blank() && q.Mode == Lexical:
		return invalid("q", "is blank, and a lexical search needs words, a filter or a sort")
	case q.blank() && q.Vector == nil:
		return invalid("q", "is blank and there is no vector: give one of them, or a filter or a sort")
	}
	err = cmp.Or(checkText("q", q.Q, limits.Query), checkSpace("space", q.Space), q.Weights.check(), q.checkRanking(),
		checkOptionalName("after", q.After, limits.At), checkOptionalName("before", q.Before, limits.At))
	if err == nil && q.Vector != nil {
		err = checkVector("vector", q.Vector, q.Space.Dimensions)
	}
	if err != nil {
		return err
	}
	for i, include := range q.Include {
		if !slices.Contains(includes, include) {
			return invalid(fmt.Sprintf("include[%d]", i), "must be one of %q", includes)
		}
		if q.Bare && include != IncludeScores && include != IncludeExplain {
			return invalid(fmt.Sprintf("include[%d]", i), "needs stored text, which bare leaves unread: leave one out")
		}
	}
	q.Fields, err = cleanFields("fields", q.Fields)
	return err
}

func (w *Weights) check() error {
	names := [...]string{"lexical", "semantic", "title", "heading", "context", "body"}
	for i, weight := range [...]*float64{w.Lexical, w.Semantic, w.Title, w.Heading, w.Context, w.Body} {
		if weight != nil && !(*weight >= 0 && *weight <= limits.Weight) {
			return invalid("weights."+names[i], "is %v; it must be 0 to %d", *weight, limits.Weight)
		}
	}
	if w.legs() == [rank.Legs]float64{} {
		return invalid("weights", "are 0 for both legs, so nothing could match: raise one")
	}
	return nil
}

func (w *Weights) legs() [rank.Legs]float64 { return [...]float64{or(w.Lexical, 1), or(w.Semantic, 1)} }

func (w *Weights) fields(usual FieldWeights) [4]float64 {
	return [...]float64{or(w.Title, usual.Title), or(w.Heading, usual.Heading), or(w.Context, usual.Context), or(w.Body, usual.Body)}
}

func or[T any](given *T, usual T) T {
	if given == nil {
		return usual
	}
	return *given
}

var includes = []Include{IncludeText, IncludeFields, IncludeHighlights, IncludeScores, IncludeExplain}

func (q *Query) plan(snap *snapshot, settings Settings) query.Request {
	return query.Request{
		Views:    snap.views,
		Analyser: snap.analyser,
		Stored:   snap.key.Terms(),
		Params:   lexical.Params{Weights: q.Weights.fields(settings.Weights), K1: settings.K1, B: settings.B},
		Text:     q.Q,
		Lexical:  q.byWords(),
		Web:      q.Syntax == Web,
		Typos:    q.Typos,
		Prefix:   q.Prefix,
		Fusion:   q.fusion(),
		Filter:   filter.Filter{Fields: q.Fields, After: q.After, Before: q.Before},
		Effort:   q.effort(settings),
		Offset:   q.Offset,
		Limit:    q.Limit,
	}
}

func (q *Query) effort(settings Settings) float64 {
	if q.Exact {
		return vector.Exact
	}
	return min(max(cmp.Or(q.Effort, settings.Effort, 1), MinEffort), MaxEffort)
}

// queryVector returns the semantic leg's vector, or nil if that leg does not run.
func (s *Scope) queryVector(ctx context.Context, snap *snapshot, q *Query) (Vector, error) {
	switch {
	case q.Mode == Lexical, or(q.Weights.Semantic, 1) == 0, q.Mode == Hybrid && q.Vector == nil && snap.embedder == "":
		return nil, nil
	case q.Vector == nil && snap.embedder == "":
		return nil, invalid("vector", "is required for a semantic search, as the scope has no embedder: give one, or search by words")
	case q.Space != nil && !q.Space.Equal(snap.space):
		return nil, spaceChanged(snap.held.Ref().Pins, "space: the search is in %s, but the scope has %s",
			describeSpace(q.Space), describeSpace(snap.space))
	case q.Vector != nil:
		return q.Vector, nil
	}
	text := q.Q
	if q.Syntax == Web {
		if text = query.Meaning(text); text == "" {
			return nil, nil
		}
	}
	vector, err := s.engine.embedders.EmbedQuery(ctx, s.name, &snap.held.Ref().Pins, text)
	return vector, publicError(err)
}

func (q *Query) fetch(hits query.Hits) []Hit {
	results := make([]Hit, hits.Len())
	signals := make([]Mode, 0, len(results))
	hits.IDs(func(i int, source, section string) {
		hit, fused, first := &results[i], hits.Fused(i), len(signals)
		if fused.Rank[rank.Lexical] > 0 {
			signals = append(signals, Lexical)
		}
		if fused.Rank[rank.Semantic] > 0 {
			signals = append(signals, Semantic)
		}
		hit.Rank, hit.Score, hit.Source, hit.Section, hit.Signals = q.Offset+i+1, fused.Score, source, section, slices.Clip(signals[first:])
	})
	scores := slices.Contains(q.Include, IncludeScores)
	for i := 0; i < len(results) && (scores || !q.Bare); i++ {
		from, hit := hits.At(i), &results[i]
		if scores {
			hit.Scores = &Scores{Lexical: from.BM25F(), Semantic: from.Cosine()}
		}
		if !q.Bare {
			q.fetchText(hit, &from)
		}
	}
	if slices.Contains(q.Include, IncludeExplain) {
		q.explain(results, hits)
	}
	return results
}

func (q *Query) fetchText(hit *Hit, from *query.Hit) {
	hit.Revision, hit.Title, hit.At = from.Revision(), from.Title(), orNil(from.At())
	if slices.Contains(q.Include, IncludeFields) {
		if hit.Fields = from.Fields(); hit.Fields == nil {
			hit.Fields = Fields{}
		}
	}
	section := from.Section()
	hit.Heading, hit.Location, hit.Context = orNil(section.Heading), section.Location, section.Context
	if hit.Context == nil {
		hit.Context = []string{}
	}
	text := from.Text()
	switch {
	case slices.Contains(q.Include, IncludeHighlights):
		hit.Snippet, hit.Highlights = from.Snippet(text)
	case snippet.Fits(text):
		hit.Snippet = text
	default:
		hit.Snippet, _ = from.Snippet(text)
	}
	if slices.Contains(q.Include, IncludeText) {
		hit.Text = new(text)
	}
}

func orNil(s string) *string {
	if s == "" {
		return nil
	}
	return new(s)
}
