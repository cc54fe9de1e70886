package query

import (
	"context"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/filter"
	"searchd/core/internal/rank"
)

// isListing reports whether the search has nothing to look for, and so lists all that
// passes its filters and exclusions.
func (s *Searcher) isListing() bool {
	if !s.request.MayList || s.request.Vector != nil {
		return false
	}
	onlyExcludes := len(s.words.Words) == 0 && len(s.words.Excluded)+len(s.prefixes) > 0
	return onlyExcludes || strings.TrimSpace(s.request.Text) == ""
}

// listingOrder is the Sort if there is one, and otherwise by the boost, if any, and the ids.
func (r *Request) listingOrder() []SortKey {
	switch {
	case r.Sort != nil:
		return r.Sort
	case r.Boost != nil:
		return []SortKey{{By: Score, Descending: true}}
	}
	return []SortKey{{By: filter.Source}}
}

// A batch is some matching sections of one leaf, in order, each with its best row, or all their rows
// if the request groups by chunk. What visits
// every match takes a batch a call, so that its loops run over flat arrays.
type batch struct {
	leaf                    int32
	rows, sections, sources []uint32
	// scores have no boost, and are 1 unless the Searcher walksWords. They mean nothing if it scoresLater.
	scores []int32
}

// batchSize is the number of sections after which a batch is handed over.
const batchSize = 2048

// codeBuffer returns room for n codes, which the next call takes back.
func (s *Searcher) codeBuffer(n int) []uint32 {
	s.codes = slices.Grow(s.codes[:0], n)
	return s.codes[:n]
}

// eachMatch visits every section that the words and the filters match, by leaf and then in
// order. Without a lexical leg, that is every section that has an admitted row.
func (s *Searcher) eachMatch(ctx context.Context, visit func(*batch) error) (err error) {
	b := &s.batcher
	b.start(s.leaves, visit)
	b.byChunk = s.request.Group == rank.ByChunk
	defer b.start(nil, nil)
	switch {
	case s.request.matchesNear() && (s.walksWords() || !s.request.Lexical):
		err = s.eachMatchOrNear(ctx, b.addAdmitted)
	case s.walksWords():
		err = s.lexical.Each(ctx, s.scoresLater, b.addAdmitted)
	case s.request.Lexical || s.listing || s.request.Vector != nil:
		err = b.addAll(ctx)
	}
	if err != nil {
		return err
	}
	b.flush()
	return b.err
}

// walksWords reports whether eachMatch reads postings. Of rows that are known to match, only a
// sort needs the scores.
func (s *Searcher) walksWords() bool {
	return s.request.Lexical && (!s.narrowed || s.request.Sort != nil)
}

// A batcher turns rows into batches, and keeps its memory from one search to the next.
type batcher struct {
	leaves []rank.Leaf
	visit  func(*batch) error
	// byChunk keeps every row of a section.
	byChunk bool
	// err is visit's first error, after which it is not called again.
	err error

	// In a flat leaf, pending has only rows and scores, and is visited as flat.
	pending, flat batch
	// tested counts the rows of the pending leaf that were looked up in its bitmap. When they are
	// many, bits gets a copy that is quicker to read: of the allowed rows, or else the dead ones.
	tested int
	bits   []uint64

	listed []uint32
	ones   []int32
}

func (b *batcher) start(leaves []rank.Leaf, visit func(*batch) error) {
	b.leaves, b.visit, b.err, b.pending.leaf = leaves, visit, nil, -1
	b.pending.empty()
}

func (b *batch) empty() {
	b.rows, b.sections, b.sources, b.scores = b.rows[:0], b.sections[:0], b.sources[:0], b.scores[:0]
}

func (b *batcher) flush() {
	if p := &b.pending; len(p.rows) > 0 && b.err == nil {
		if b.leaves[p.leaf].IsFlat() {
			b.flat = batch{p.leaf, p.rows, p.rows, p.rows, p.scores}
			p = &b.flat
		}
		b.err = b.visit(p)
	}
	b.pending.empty()
}

func (b *batcher) enter(leaf int32) {
	if leaf != b.pending.leaf {
		b.flush()
		b.pending.leaf, b.tested, b.bits = leaf, 0, b.bits[:0]
	}
}

// addAll adds every admitted row.
func (b *batcher) addAll(ctx context.Context) error {
	if b.listed == nil {
		b.listed, b.ones = make([]uint32, batchSize), slices.Repeat([]int32{1}, batchSize)
	}
	for i, leaf := range b.leaves {
		b.enter(int32(i))
		admitted := leaf.Allowed
		if admitted == nil {
			admitted = roaring.Flip(leaf.DeadRows(), 0, uint64(leaf.Rows()))
		}
		rows := admitted.ManyIterator()
		for n := rows.NextMany(b.listed); n > 0; n = rows.NextMany(b.listed) {
			if err := ctx.Err(); err != nil {
				return err
			}
			b.add(b.listed[:n], b.ones[:n])
		}
	}
	return ctx.Err()
}

// addAdmitted adds those of some rows that their leaf admits.
func (b *batcher) addAdmitted(index int32, rows []uint32, scores []int32) {
	b.enter(index)
	leaf, kept := &b.leaves[index], 0
	set, flip := leaf.Allowed, uint64(0)
	if set == nil {
		set, flip = leaf.DeadRows(), 1
	}
	switch b.tested += len(rows); {
	case flip == 1 && set.IsEmpty():
		kept = len(rows)
	case b.tested < leaf.Rows()/4096:
		for i, row := range rows {
			if leaf.Admits(row) {
				rows[kept], scores[kept] = row, scores[i]
				kept++
			}
		}
	default:
		if words := (leaf.Rows() + 63) / 64; len(b.bits) == 0 {
			b.bits = slices.Grow(b.bits, words)[:words]
			clear(b.bits)
			set.WriteDenseTo(b.bits)
		}
		for i, row := range rows {
			rows[kept], scores[kept] = row, scores[i]
			kept += int(b.bits[row/64]>>(row%64)&1 ^ flip)
		}
	}
	b.add(rows[:kept], scores[:kept])
}

func (b *batcher) add(rows []uint32, scores []int32) {
	p := &b.pending
	leaf := &b.leaves[p.leaf]
	if leaf.IsFlat() {
		p.rows, p.scores = append(p.rows, rows...), append(p.scores, scores...)
		if len(p.rows) >= batchSize {
			b.flush()
		}
		return
	}
	for i, row := range rows {
		section, last := leaf.SectionOf(row), len(p.rows)-1
		if last >= 0 && p.sections[last] == section && !b.byChunk {
			if scores[i] > p.scores[last] {
				p.rows[last], p.scores[last] = row, scores[i]
			}
			continue
		}
		if len(p.rows) == batchSize {
			b.flush()
		}
		p.rows, p.scores = append(p.rows, row), append(p.scores, scores[i])
		p.sections, p.sources = append(p.sections, section), append(p.sources, leaf.SourceOf(section))
	}
}
