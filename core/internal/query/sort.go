package query

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"

	"searchd/core/internal/filter"
	"searchd/core/internal/rank"
)

// firstSorted returns the first Depth of all the matches, in the order of the Sort.
func (s *Searcher) firstSorted(ctx context.Context, out *Summary) ([]rank.Entry, error) {
	const usualRows = 32
	o := sorter{Searcher: s, kept: make([]sortRow, 0, usualRows), sorted: make([]sortedRow, 0, usualRows)}
	if err := s.visitAndCount(ctx, out, o.visit); err != nil {
		return nil, err
	}
	if err := o.finishLeaf(); err != nil {
		return nil, err
	}
	entries := make([]rank.Entry, len(o.sorted))
	for i := range o.sorted {
		entries[i] = o.sorted[i].Entry
		if s.walksWords() && s.scoresLater(&s.leaves[entries[i].Leaf]) {
			entries[i].Score = s.lexical.ScoreOf(entries[i])
		}
	}
	return entries, nil
}

// mostScoredLater is the Depth up to which scoring the first rows one by one is worth the while.
const mostScoredLater = 100

// scoresLater reports whether the order of a leaf's matches owes nothing to their scores, so that
// only the first need any. Elsewhere a score picks the row that stands for a section or a source.
func (s *Searcher) scoresLater(leaf *rank.Leaf) bool {
	r := &s.request
	return r.Sort != nil && r.Vector == nil && r.Depth <= mostScoredLater && leaf.IsFlat() &&
		!slices.ContainsFunc(r.Sort, func(k SortKey) bool { return k.By == Score })
}

// A sortRow is a matching section.
type sortRow struct {
	rank.Entry
	source, section uint32
	// relevance is the value of Score.
	relevance int32
	// first is its place by the first key, within its leaf.
	first uint32
}

// A sortedRow is one of a leaf's first rows, with what compares it to those of other leaves.
type sortedRow struct {
	sortRow
	key []byte
}

// A sorter keeps the first Depth sections, or groups, of all that it is offered. It picks each
// leaf's by comparing codes, in memory for twice as many, and reads only the values of those.
type sorter struct {
	*Searcher
	// sorted has the first rows of the leaves that are done, and held the most that their keys took.
	sorted []sortedRow
	held   int

	// The rest is about the present leaf, which is nil before the first.
	leaf *rank.Leaf
	keys []leafKey
	// ids has each source's place in the order of their ids.
	ids  []uint32
	kept []sortRow
	// last is the row to beat, once Depth are known. Before that, it has the last place.
	last sortRow
	full bool
	// groups has the row to beat for the values that were kept, by their codes.
	groups map[uint32]sortRow
	// pending waits for the other sections of its source, if hasPending is set.
	pending    sortRow
	hasPending bool
}

func (o *sorter) visit(b *batch) error {
	if leaf := &o.leaves[b.leaf]; leaf != o.leaf {
		if err := o.enter(leaf); err != nil {
			return err
		}
	}
	k, owners := &o.keys[0], b.sources
	if k.column == nil {
		for i := range b.rows {
			o.offer(b, i)
		}
		return nil
	}
	if k.column.BySection {
		owners = b.sections
	}
	places := k.column.Gather(o.codeBuffer(len(owners)), owners, k.descending)
	for i, code := range places {
		places[i] = k.place(code)
	}
	// A look at the whole batch spares offering the rows that later ones would push out. It
	// proves nothing of groups, several of whose rows may have the first places.
	last := uint32(math.MaxUint32)
	if o.request.Group == rank.BySection {
		last = o.places.add(places)
	}
	for i, place := range places {
		if place <= last && place <= o.last.first {
			o.offer(b, i)
		}
	}
	return nil
}

func (o *sorter) enter(leaf *rank.Leaf) (err error) {
	if err := o.finishLeaf(); err != nil {
		return err
	}
	o.leaf, o.ids, o.kept = leaf, leaf.CheapColumn(filter.Source).Least, o.kept[:0]
	o.last, o.full = sortRow{first: math.MaxUint32}, false
	o.places.reset(o.request.Depth)
	clear(o.groups)
	o.keys, err = o.leafKeys(leaf)
	return err
}

// offer lets a source stand by its first section, and among equals by the most relevant, if the
// request groups.
func (o *sorter) offer(b *batch, i int) {
	row := sortRow{Entry: rank.Entry{Score: b.scores[i], Leaf: b.leaf, Row: b.rows[i]}, source: b.sources[i], section: b.sections[i]}
	row.relevance = o.relevance(row.Entry)
	row.first = o.keys[0].place(o.keys[0].code(&row))
	switch p := &o.pending; {
	case row.first > o.last.first:
	case !o.request.Group.JoinsSections():
		o.keep(row)
	case !o.hasPending || p.source != row.source:
		o.keepPending()
		o.pending, o.hasPending = row, true
	case cmp.Or(o.compareKeys(&row, p), cmp.Compare(p.relevance, row.relevance), cmp.Compare(p.Score, row.Score), o.compare(row, *p)) < 0:
		*p = row
	}
}

func (o *sorter) keepPending() {
	if o.hasPending {
		o.keep(o.pending)
		o.hasPending = false
	}
}

func (o *sorter) keep(row sortRow) {
	if o.full && o.compare(row, o.last) > 0 {
		return
	}
	if len(o.groups) > 0 {
		if best, ok := o.groups[o.leaf.Values.Least[row.source]]; ok && o.compare(row, best) > 0 {
			return
		}
	}
	if o.kept = append(o.kept, row); len(o.kept) == 2*o.request.Depth {
		o.trim()
	}
}

func (o *sorter) trim() {
	slices.SortFunc(o.kept, o.compare)
	if o.request.Group == rank.ByValue {
		o.keepFirstOfValues()
	}
	if depth := o.request.Depth; len(o.kept) >= depth {
		o.kept, o.last, o.full = o.kept[:depth], o.kept[depth-1], true
	}
}

func (o *sorter) keepFirstOfValues() {
	if o.groups == nil {
		o.groups = map[uint32]sortRow{}
	}
	clear(o.groups)
	o.kept = slices.DeleteFunc(o.kept, func(row sortRow) bool {
		code := o.leaf.Values.Least[row.source]
		_, seen := o.groups[code]
		if !seen && code != 0 {
			o.groups[code] = row
		}
		return seen
	})
}

func (o *sorter) compareKeys(a, b *sortRow) int {
	if a.first != b.first {
		return cmp.Compare(a.first, b.first)
	}
	for i := 1; i < len(o.keys); i++ {
		k := &o.keys[i]
		if x, y := k.code(a), k.code(b); x != y {
			return cmp.Compare(k.place(x), k.place(y))
		}
	}
	return 0
}

// compare orders two rows of the present leaf.
func (o *sorter) compare(a, b sortRow) int {
	if c := o.compareKeys(&a, &b); c != 0 {
		return c
	}
	if a.source != b.source {
		return cmp.Compare(o.ids[a.source], o.ids[b.source])
	}
	return cmp.Or(bytes.Compare(o.leaf.SectionID(a.section), o.leaf.SectionID(b.section)), cmp.Compare(a.Row, b.Row))
}

// finishLeaf merges the present leaf's first rows with those of the earlier ones.
func (o *sorter) finishLeaf() error {
	if o.leaf == nil {
		return nil
	}
	o.keepPending()
	o.trim()
	size, depth, earlier := 0, o.request.Depth, len(o.sorted)
	for _, row := range o.sorted {
		size += len(row.key)
	}
	for i := range o.kept {
		row := sortedRow{o.kept[i], sortBytes(o.keys, &o.kept[i])}
		if earlier == depth && o.compareSorted(row, o.sorted[depth-1]) > 0 {
			break
		}
		o.sorted, size = append(o.sorted, row), size+len(row.key)
		if err := o.hold(max(size-o.held, 0)); err != nil {
			return err
		}
		o.held = max(o.held, size)
	}
	if earlier > 0 {
		o.sorted = o.merge(o.sorted[:earlier], o.sorted[earlier:])
		seen := SeenValues{}
		o.sorted = slices.DeleteFunc(o.sorted, func(row sortedRow) bool { return seen.Repeats(o.leaves[row.Leaf].GroupValue(row.source)) })
		o.sorted = o.sorted[:min(len(o.sorted), depth)]
	}
	return nil
}

// merge joins two sorted lists. It compares as few rows as it can, since a tie reads their ids.
func (o *sorter) merge(a, b []sortedRow) []sortedRow {
	merged := make([]sortedRow, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if o.compareSorted(a[0], b[0]) < 0 {
			merged, a = append(merged, a[0]), a[1:]
		} else {
			merged, b = append(merged, b[0]), b[1:]
		}
		if len(merged) == o.request.Depth && o.request.Group != rank.ByValue {
			return merged
		}
	}
	return append(append(merged, a...), b...)
}

func (o *sorter) compareSorted(a, b sortedRow) int {
	if c := bytes.Compare(a.key, b.key); c != 0 {
		return c
	}
	x, y := &o.leaves[a.Leaf], &o.leaves[b.Leaf]
	if c := bytes.Compare(x.IDBytes(a.source), y.IDBytes(b.source)); c != 0 {
		return c
	}
	return cmp.Or(bytes.Compare(x.SectionID(a.section), y.SectionID(b.section)), cmp.Compare(a.Row, b.Row))
}

// SeenValues are the keys of the values whose groups have their hit.
type SeenValues map[string]bool

// Repeats notes a value, and reports whether it was seen before. Nil is no value, and never was.
func (s SeenValues) Repeats(value []byte) bool {
	if value == nil || s[string(value)] {
		return value != nil
	}
	s[string(value)] = true
	return false
}
