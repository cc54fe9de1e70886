// Package search drives every search: of one scope, of several, and of scopes that other
// nodes hold. driver.run is the whole path, and package query does each scope's share.
//
// What always holds:
//
//  1. Several scopes rank as one scope would that held all their sources. They score by
//     joint statistics, their legs are merged before fusion, and ties go by source,
//     section and scope.
//  2. A scope's hits all come from one committed state, whose version the answer names.
//  3. If any scope fails, the search fails.
package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"searchd/core/internal/catalog"
	"searchd/core/internal/handle"
	"searchd/core/internal/query"
	"searchd/core/internal/rank"
	"searchd/core/internal/writer"
	"searchd/internal/limits"
)

// A Request is a valid search.
type Request struct {
	// Request's Vector is the caller's own, if any, and its Depth may be zero.
	query.Request
	// Semantic asks for the semantic leg if the scopes can run it, and NeedsSemantic
	// makes it an error if they cannot.
	Semantic, NeedsSemantic bool
	// Space, if set, must be that of the scopes.
	Space *catalog.Space
	// Effort is zero for each scope's own. Exact scores every vector.
	Effort float64
	Exact  bool

	// Weighed names the fields that the caller has weighed, which a lone scope must have.
	Weighed []string

	// SectionWeight is that of a section's own score, beside its best chunk's.
	SectionWeight float64
	Fusion        Fusion
	// Rerank is how many of the first fused hits Reranker orders anew. It needs Read.Text.
	Rerank   int
	Reranker Reranker
	// Of the fused hits, Offset are passed over and Limit are returned.
	Offset, Limit int

	// SettingsStamp is that of the first scope's stored settings, as the request was planned with them.
	// Unless SettingsConfirmed, a search that finds others is an OtherSettingsError.
	SettingsStamp     uint64
	SettingsConfirmed bool

	// Scopes are the names of those to search, each once.
	Scopes []string
	// Joint says that the caller named a list of scopes, be it of one. The search then
	// keeps within the engine's bound on open scopes, and its errors name their scope.
	Joint bool
}

// An Answer is valid only until the function that it is given to returns. The strings
// and the Content of its hits may be kept.
type Answer struct {
	Hits []*Hit
	// Sorted says that a value ordered the hits. They then have no score, rank or share.
	Sorted bool
	Total  int
	// Facets, Stats and Ranges have an entry for each of the request's.
	Facets [][]query.Facet
	Stats  []Stats
	Ranges [][]int
	// States has an entry for each of the request's scopes.
	States []State
}

// Stats has a field's least and greatest number, or nil, and how many matching sources have any.
type Stats struct {
	Min, Max any
	Count    int
}

// A State names the commit of a scope that was searched. It is zero for a scope that
// does not exist.
type State struct {
	Version uint64
	// Position and MarkState make up the scope's mark in its journal.
	Position  uint64 `json:",omitzero"`
	MarkState []byte `json:",omitempty"`
	// PendingVectors counts the chunks that wait for theirs.
	PendingVectors int `json:",omitzero"`
}

// Local searches scopes of this engine, and calls use with the answer. It reads each scope
// through base, with that scope's name in place of its own.
func Local(ctx context.Context, base handle.Scope, r *Request, use func(*Answer)) error {
	return withAttempts(r, func(d *driver) error {
		d.local.init(d, base)
		d.alone = len(d.scopes) == 1 && d.local.scopes[0].keepsSnapshot
		if d.alone {
			d.FacetLimit = limits.FacetValues // No other scope can lift a rare value.
		}
		return d.run(ctx, &d.local, use)
	})
}

// Remote is Local for scopes that other engines hold. Each must be in one of the parts.
func Remote(ctx context.Context, parts []Part, r *Request, use func(*Answer)) error {
	return withAttempts(r, func(d *driver) error {
		nodes, err := newRemote(d, parts)
		if err != nil {
			return err
		}
		return d.run(ctx, nodes, use)
	})
}

// An executor runs the steps that read scopes, wherever those are held. It names a scope
// by its index in the request.
type executor interface {
	// sample reads the request's Like in each scope, and has nil for one that lacks it.
	sample(ctx context.Context) ([]*query.Sample, error)
	// survey finds each scope's pins, and gives its term counts to driver.addCounts.
	survey(ctx context.Context) error
	// embed asks one scope's embedder for the vector of the query.
	embed(ctx context.Context, scope int) ([]float32, error)
	// rank gives each existing scope's legs to driver.merge, and notes its State.
	rank(ctx context.Context) error
	// identify and fetch give candidates their ids and their Content, if they lack them.
	identify(ctx context.Context, candidates []*query.Candidate) error
	fetch(ctx context.Context, candidates []*query.Candidate) error
}

// A driver makes one attempt at a search. It keeps its memory from one to the next.
type driver struct {
	Request
	scopes []scopePins
	// settings are those that the first scope stores, as far as the survey has brought them.
	settings *writer.Settings
	local    local
	// alone says that the search has one scope, whose Searcher stays open from ranking to
	// fetching. It then needs no joint statistics, and reads only the ids of the page.
	alone bool
	// embedded says that Vector came from the scopes' embedder.
	embedded bool

	// mu guards what scopes add from their own goroutines: counts, legs and summary.
	mu sync.Mutex
	// uncharged is by how many bytes those have grown since chargeSums.
	uncharged int
	// counts is by scopePins.rules. A semantic search may also span several languages.
	counts  map[string]*query.TermCounts
	legs    [rank.Legs][]*query.Candidate
	summary query.Summary

	fuser  fuser
	best   []*query.Candidate
	answer Answer
}

// run is the path of every search.
func (d *driver) run(ctx context.Context, scopes executor, use func(*Answer)) error {
	if err := d.takeSample(ctx, scopes); err != nil {
		return err
	}
	if err := scopes.survey(ctx); err != nil {
		return err
	}
	if err := cmp.Or(d.checkSettings(), d.checkOneCollation(), d.chooseStatistics()); err != nil {
		return err
	}
	if err := d.chooseVector(ctx, scopes); err != nil {
		return err
	}
	d.Depth = d.legDepth()
	if err := scopes.rank(ctx); err != nil {
		return err
	}
	d.addSectionScores()
	d.boostNearest()
	hits, err := d.fuse(ctx, scopes, d.needed())
	if err != nil {
		return err
	}
	page := hits[min(len(hits), d.Offset):min(len(hits), d.Offset+d.Limit)]
	if d.Rerank > 0 {
		err = d.rerank(ctx, scopes, hits)
	} else {
		err = scopes.fetch(ctx, d.bestOf(page))
	}
	if err != nil {
		return err
	}
	return d.finish(ctx, page, use)
}

// needed returns how many of the first fused hits decide the page.
func (r *Request) needed() int { return max(r.Offset+r.Limit, r.Rerank) }

// HybridDepth is the usual number of candidates that each of two legs brings.
const HybridDepth = 100

// legDepth returns how many candidates each leg brings. Pages are cut from one ranking
// only if that number does not follow the offset, or if one exact leg runs.
func (d *driver) legDepth() int {
	switch {
	case d.Vector == nil || d.SortsMatches():
		return max(d.needed(), d.WholeSections)
	case !d.Lexical && d.Sort == nil && d.Boost == nil:
		return max(d.Depth, d.needed())
	}
	return cmp.Or(d.Depth, max(d.Limit, d.Rerank, HybridDepth))
}

// bestOf returns the candidate that each hit shows, valid until the next call.
func (d *driver) bestOf(hits []*Hit) []*query.Candidate {
	d.best = d.best[:0]
	for _, hit := range hits {
		d.best = append(d.best, hit.Best)
	}
	return d.best
}

// MaxAttempts is how often a search starts before it gives way to the writes that keep
// changing its scopes.
const MaxAttempts = 4

// A restartError asks for another attempt. It holds the error to give if none is left.
type restartError struct {
	error
	// changed names the scope, if a write to it was the cause.
	changed string
}

var drivers = sync.Pool{New: func() any { return new(driver) }}

// withAttempts gives attempt a fresh driver until it no longer asks for a restart.
func withAttempts(r *Request, attempt func(*driver) error) error {
	for n := 1; ; n++ {
		err := withDriver(r, attempt)
		restart, ok := errors.AsType[restartError](err)
		switch {
		case !ok:
			return err
		case n == MaxAttempts:
			return restart.error
		}
	}
}

func withDriver(r *Request, attempt func(*driver) error) error {
	d := drivers.Get().(*driver)
	defer d.release()
	n := len(r.Scopes)
	d.Request, d.scopes, d.answer.States = *r, zeroed(d.scopes, n), zeroed(d.answer.States, n)
	return attempt(d)
}

// release lets go of the scopes, and keeps only the driver's buffers.
func (d *driver) release() {
	d.local.release()
	d.Request, d.alone, d.embedded, d.counts, d.summary = Request{}, false, false, nil, query.Summary{}
	d.uncharged, d.settings = 0, nil
	for leg := range d.legs {
		clear(d.legs[leg])
		d.legs[leg] = d.legs[leg][:0]
	}
	drivers.Put(d)
}

// zeroed returns n zero values, in the memory of buffer if it has room.
func zeroed[T any](buffer []T, n int) []T {
	buffer = slices.Grow(buffer[:0], n)[:n]
	clear(buffer)
	return buffer
}
