// Package query runs the steps of a search on the segments of one snapshot: it counts
// the query's terms, ranks in each leg, and reads the hits. Package search calls those
// steps in order, and does all that spans scopes.
//
// No step waits for a write, and what a step returns shares no memory with a segment.
package query

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"searchd/core/internal/analysis"
	"searchd/core/internal/boost"
	"searchd/core/internal/filter"
	"searchd/core/internal/keyed"
	"searchd/core/internal/lexical"
	"searchd/core/internal/rank"
	"searchd/core/internal/searchable"
	"searchd/core/internal/segment"
	"searchd/core/internal/spelling"
	"searchd/core/internal/synonym"
	"searchd/core/internal/timing"
	"searchd/core/internal/vector"
	"searchd/internal/budget"
	"searchd/internal/fair"
)

// A Request is a valid search, and is the same for every scope that it covers.
type Request struct {
	// Text is for the lexical leg if Lexical is set, and for snippets anyway.
	Text    string
	Web     bool // Text is in web syntax
	Lexical bool
	// Params has the weights of the base fields, and FieldWeights those of searchable ones that
	// are not to have the pinned weight.
	Params       lexical.Params
	FieldWeights map[string]float64
	// WholeSections is how many of the lexical leg's first candidates get their SectionScore.
	WholeSections int
	// Typos lets words match near spellings, and Prefix the last one its completions.
	Typos, Prefix bool
	Match         Match
	// Synonyms is nil for none.
	Synonyms *synonym.Set
	// Vector is nil when the semantic leg does not run.
	Vector []float32
	// MinSimilarity, if set, is the least cosine that the semantic leg takes. All that reach it are then matches.
	MinSimilarity *float64
	// Like, if set, is left out. The caller has made Text and Vector of its Sample.
	Like *Example
	// Dedupe keeps, in each leg, only the first of the chunks that have the same words.
	Dedupe bool

	Filter filter.Filter
	// Within, if set, makes the rows that fail it count as dead.
	Within *filter.Condition
	// MayList lets a request with no words and no vector list what passes the filter.
	MayList bool
	// Sort is nil for the order of relevance. It takes at most one leg, unless there is a MinSimilarity.
	Sort  []SortKey
	Group rank.Group
	// GroupField is the field of rank.ByValue.
	GroupField string
	// Boost is nil for none. Its ages count back from Now, in seconds since 1970.
	Boost []boost.Rule
	Now   float64
	// Depth is the number of candidates that each leg brings.
	Depth int

	// Count asks for the number of matches, and Facets for their values in some fields.
	Count  bool
	Facets []string
	// Stats and Ranges describe their numbers.
	Stats  []string
	Ranges []Ranges
	// FacetLimit, unless it is zero, lets it drop all but so many of a field's commonest values.
	FacetLimit int
	Read       Reads

	// Statistics, if set, replace the snapshot's own.
	Statistics *Statistics
}

// An Index is one snapshot of a scope, with what is needed to search it.
type Index struct {
	// Account is the name under which its search takes turns on the processor.
	Account    string
	Views      []*segment.View
	Analyser   *analysis.Analyser
	Language   string
	Searchable searchable.Fields
	// Key is set for keyed terms. No word may then be misspelt or unfinished.
	Key *keyed.Key
	// Effort is that of the semantic leg, or vector.Exact.
	Effort float64
	// Observer hears of each leg.
	Observer timing.Observer
}

// A Searcher runs one request on one index, for one goroutine. It serves either Survey,
// or Rank and then Fetch, or Fetch alone.
type Searcher struct {
	// task is the context of every step.
	task *fair.Task
	// charged and uncharged add up to the memory that hold has been told of.
	charged, uncharged int

	request Request
	index   Index
	// prepared says that the lexical searcher has the final words and their weights.
	prepared bool
	// cold says that a segment is not hydrated.
	cold bool
	// failed says that a step broke off, and may have left the pooled arrays dirty.
	failed bool

	leaves []rank.Leaf
	tokens []analysis.Word
	words  lexical.Query
	// With keyed terms, hash gives a term's stored form, and plain maps that back.
	hash  func(term string) string
	plain map[string]string

	expandable []expandableWord
	prefixes   []lexical.Prefix
	spelling   spelling.Finder

	typed        []typedWord
	alternatives []alternative
	located      []lexical.Located
	// narrowed says that the leaves allow the matches and no other row, and coverage is then theirs.
	narrowed bool
	coverage int

	lexical       lexical.Searcher
	vector        vector.Searcher
	tops          [rank.Legs]rank.Top
	batcher       batcher
	codes, counts []uint32
	places        firstPlaces
	// near is what the semantic leg adds to the matches, by leaf and then by row.
	near []rank.Entry
	// digests has those of the chunks that were read for Dedupe.
	digests map[rowKey][]byte
	// listing says that no leg runs, and all that passes the filter is a hit.
	listing bool

	entries []rank.Entry
	ids     rank.IDs
	idBytes []byte
	text    segment.TextReader
}

// A search that still waits has only its task, since a Searcher holds some hundred kilobytes.
var (
	tasks     = sync.Pool{New: func() any { return new(fair.Task) }}
	searchers = sync.Pool{New: func() any { return new(Searcher) }}
)

// NewProcessor returns what an engine's searches take turns on. With two turns for each
// core, a search that waits for a lock leaves none idle.
func NewProcessor() *fair.Scheduler { return fair.New(2 * runtime.GOMAXPROCS(0)) }

// Open waits for a share of the processor. The Searcher's steps run under ctx, and a caller
// that holds one Searcher must not wait for another.
func Open(ctx context.Context, processor *fair.Scheduler, r *Request, index *Index) (*Searcher, error) {
	task := tasks.Get().(*fair.Task)
	if err := processor.Begin(ctx, index.Account, task); err != nil {
		return nil, err
	}
	s := searchers.Get().(*Searcher)
	s.task, s.request, s.index, s.hash = task, *r, *index, index.Key.Terms()
	s.request.Statistics = r.Statistics.of(index.Analyser)
	index.Searchable.Weigh(&s.request.Params.Weights, r.FieldWeights)
	s.waitWithoutTurn()
	return s, nil
}

// Close frees its share of the processor, and drops the Searcher's hold on the index.
func (s *Searcher) Close() {
	if s.charged > 0 {
		budget.Refund(s.task, int64(s.charged))
	}
	s.charged, s.uncharged = 0, 0
	s.task.End()
	tasks.Put(s.task)
	if s.failed {
		return
	}
	s.lexical.Release()
	s.text.Reset()
	clear(s.leaves)
	s.request, s.index, s.leaves = Request{}, Index{}, s.leaves[:0]
	s.prepared, s.hash, s.plain, s.near, s.digests = false, nil, nil, nil, nil
	clear(s.words.Words)
	clear(s.located)
	s.located, s.narrowed, s.coverage = s.located[:0], false, 0
	searchers.Put(s)
}

// guard runs a step that reads segments.
func (s *Searcher) guard(step func(context.Context) error) error {
	s.failed = true // It stays so if the step panics.
	err := segment.Guard(func() error { return step(s.task) })
	s.failed = err != nil
	return err
}

// addLeaves makes a leaf of each view, which allows the rows that pass f and Within.
func (s *Searcher) addLeaves(ctx context.Context, f *filter.Filter) error {
	if s.cold {
		s.prefetchColumns(f)
	}
	for _, v := range s.index.Views {
		within := filter.Filter{Where: s.request.Within}
		visible, err := within.Rows(ctx, v, s.hold)
		if err != nil {
			return err
		}
		if visible != nil {
			v = v.Only(visible)
		}
		allowed, err := f.Rows(ctx, v, s.hold)
		if err != nil {
			return err
		}
		leaf := rank.Leaf{View: v, Allowed: cmp.Or(allowed, visible)}
		if s.request.Group == rank.ByValue {
			leaf.Values = v.CheapColumn(s.request.GroupField)
		}
		s.request.Like.leaveOut(&leaf)
		s.leaves = append(s.leaves, leaf)
	}
	return nil
}

// prepare filters the leaves, and works out the query's words and their weights. With
// restrict it also narrows the leaves by the query's text, which only ranking needs.
func (s *Searcher) prepare(ctx context.Context, f *filter.Filter, restrict bool) error {
	r := &s.request
	if err := s.addLeaves(ctx, f); err != nil {
		return err
	}
	s.parse()
	if err := s.addStandIns(ctx); err != nil {
		return err
	}
	if err := s.hold(lexical.Memory(&s.words, len(s.leaves))); err != nil {
		return err
	}
	if s.cold {
		if err := s.prefetchLegs(ctx, restrict); err != nil {
			return err
		}
	}
	if err := s.tieParts(ctx); err != nil {
		return err
	}
	if err := s.addAlternatives(ctx); err != nil {
		return err
	}
	s.listing = s.isListing()
	if s.listing {
		r.Lexical, r.Sort = false, r.listingOrder()
	}
	if restrict {
		if err := s.restrict(ctx); err != nil {
			return err
		}
	}
	s.lexical.PrepareAmong(s.leaves, &s.words, r.Params, s.jointTotals())
	s.prepared = true
	if restrict && s.words.Counted() > 0 {
		return s.narrow(ctx)
	}
	return nil
}

// restrict narrows the leaves to what the query's text requires and does not exclude.
func (s *Searcher) restrict(ctx context.Context) error {
	for i := range s.prefixes {
		for leaf := range s.leaves {
			if err := s.prefixes[i].Restrict(ctx, &s.leaves[leaf], s.request.Params); err != nil {
				return err
			}
		}
	}
	if !s.listing && s.request.Vector == nil && s.words.Counted() == 0 {
		return nil // The lexical leg checks whole words and phrases as it goes.
	}
	return s.lexical.Restrict(ctx, s.leaves, &s.words, s.request.Params)
}
