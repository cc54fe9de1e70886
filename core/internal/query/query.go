// Package query runs one search over a snapshot's segments: it filters, runs
// the legs, fuses them, and fetches the text of the hits. It waits for no write.
package query

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"searchd/core/internal/analysis"
	"searchd/core/internal/filter"
	"searchd/core/internal/lexical"
	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
	"searchd/core/internal/snippet"
	"searchd/core/internal/spelling"
	"searchd/core/internal/timing"
	"searchd/core/internal/vector"
)

// A Request is a valid search.
type Request struct {
	Views    []*segment.View
	Analyser *analysis.Analyser
	Params   lexical.Params
	// Stored, if set, gives the form that the segments have of a term. Nothing may
	// then be misspelt or unfinished.
	Stored func(term string) string

	// Text is for the lexical leg if Lexical is set, and for snippets anyway.
	Text    string
	Web     bool // Text is in web syntax
	Lexical bool
	// Typos lets words match near spellings, and Prefix the last one its completions.
	Typos, Prefix bool
	// Vector is nil when the semantic leg does not run.
	Vector []float32
	// Effort is that of the semantic leg, or vector.Exact.
	Effort float64
	Filter filter.Filter
	// Within, if set, makes the rows that fail it count as dead.
	Within *filter.Condition
	Fusion rank.Fusion
	// Each leg brings Depth sections. Of the fused ones, Offset are passed over
	// and Limit are returned.
	Depth, Offset, Limit int

	// MayList lets a request with no words and no vector list what passes.
	MayList bool
	// Sort is zero for the order of relevance. It takes at most one leg.
	Sort Sort
	// Count and Facets ask for a Tally, with up to FacetLimit values of a field.
	Count      bool
	Facets     []string
	FacetLimit int

	// Joint, if set, stands in for the statistics of Views.
	Joint *Statistics

	// Observer hears of each leg.
	Observer timing.Observer
}

type search struct {
	Request
	leaves []rank.Leaf
	tokens []analysis.Word
	words  lexical.Query
	// plain maps what Stored has returned to what it was given.
	plain map[string]string

	loose      []looseWord
	beginnings []lexical.Beginning
	spelling   spelling.Finder

	lexical lexical.Searcher
	vector  vector.Searcher
	tops    [rank.Legs]rank.Top
	fuser   rank.Fuser
	// listing says that no leg runs, and all that passes is a hit.
	listing bool
	tally   Tally
	// byField has, for each of Facets, the number of sources with each key.
	byField []map[string]int

	best    []rank.Entry
	ids     rank.IDs
	idBytes []byte
	text    segment.TextReader
	cutter  *snippet.Cutter
}

var searches = sync.Pool{New: func() any { return new(search) }}

// running bounds the searches under way, since each holds some hundred kilobytes.
// It is several for each core, so that a few slow ones hold up no others.
var running = make(chan struct{}, 8*runtime.GOMAXPROCS(0))

// Run searches, and calls use with the hits, which are valid only until it returns.
func Run(ctx context.Context, r *Request, use func(Hits)) error {
	return with(ctx, r, func(s *search) error { return s.run(ctx, use) })
}

// with gives a step its turn, its memory and its guard.
func with(ctx context.Context, r *Request, step func(*search) error) error {
	select {
	case running <- struct{}{}:
	default: // only a search that must wait pays for watching its context
		select {
		case running <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer func() { <-running }()
	s := searches.Get().(*search)
	s.Request = *r
	err := segment.Guard(func() error { return step(s) })
	if err == nil { // a search that broke off may have left its arrays dirty
		s.release()
		searches.Put(s)
	}
	return err
}

func (s *search) run(ctx context.Context, use func(Hits)) error {
	legs, err := s.runLegs(ctx)
	if err != nil {
		return err
	}
	if s.Sort.By == "" {
		use(s.page(s.fuse(legs)))
		return nil
	}
	sorted, err := s.sorted(ctx, legs[rank.Semantic])
	if err != nil {
		return err
	}
	use(s.page(sorted))
	return nil
}

// runLegs filters, ranks in each leg, and counts.
func (s *search) runLegs(ctx context.Context) (legs [rank.Legs][]rank.Entry, err error) {
	if err := s.addLeaves(ctx, &s.Filter); err != nil {
		return legs, err
	}
	s.parse()
	if err := s.widen(ctx); err != nil {
		return legs, err
	}
	s.listing = s.browse()
	if s.listing || s.Vector != nil {
		if err := s.lexical.Restrict(ctx, s.leaves, &s.words, s.Params); err != nil {
			return legs, err
		}
	}
	s.prepare()

	if err := s.rankLegs(ctx, &legs); err != nil {
		return legs, err
	}
	return legs, s.count(ctx)
}

// addLeaves makes a leaf of each view, which allows the rows that pass f and Within.
func (s *search) addLeaves(ctx context.Context, f *filter.Filter) error {
	for _, v := range s.Views {
		within := filter.Filter{Where: s.Within}
		visible, err := within.Rows(ctx, v)
		if err != nil {
			return err
		}
		if visible != nil {
			v = v.Only(visible)
		}
		allowed, err := f.Rows(ctx, v)
		if err != nil {
			return err
		}
		s.leaves = append(s.leaves, rank.Leaf{View: v, Allowed: cmp.Or(allowed, visible)})
	}
	return nil
}

func (s *search) prepare() {
	s.lexical.PrepareAmong(s.leaves, &s.words, s.Params, s.jointTotals())
}

func (s *search) release() {
	s.lexical.Release()
	s.text.Reset()
	clear(s.leaves)
	s.tally, s.byField, s.plain = Tally{}, nil, nil
	s.Request, s.leaves, s.cutter = Request{}, s.leaves[:0], nil
}
