package query

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"searchd/core/internal/filter"
	"searchd/core/internal/rank"
)

// A Sort orders hits by a value, in place of their scores. An array counts as
// its element that comes first, and what has no value comes last either way.
type Sort struct {
	// By is a field's name, filter.At or filter.Source.
	By         string
	Descending bool
}

// Compare orders two sort keys, of which an empty one stands for no value.
func (s Sort) Compare(a, b []byte) int {
	if s.Descending || len(a) == 0 || len(b) == 0 {
		return bytes.Compare(b, a)
	}
	return bytes.Compare(a, b)
}

// firstSorted returns the first Depth of all the matches, in the order of the Sort.
func (s *Searcher) firstSorted(ctx context.Context) ([]rank.Entry, error) {
	o := sorter{Searcher: s, leaf: -1}
	if err := s.eachMatch(ctx, o.offer); err != nil {
		return nil, err
	}
	o.keepPending()
	o.trim()
	entries := make([]rank.Entry, len(o.kept))
	for i := range o.kept {
		entries[i] = o.kept[i].Entry
	}
	return entries, nil
}

// A sortRow is a matching section with its sort key.
type sortRow struct {
	rank.Entry
	source, section uint32
	// key lies in the segment.
	key []byte
}

// A sorter keeps the first Depth sections of all that it is offered, in memory for
// twice as many.
type sorter struct {
	*Searcher
	kept []sortRow
	// full says that kept[Depth-1] is a bound that a row must beat.
	full bool
	// pending waits for the other sections of its source, if hasPending is set.
	pending    sortRow
	hasPending bool

	// The field's keys in this leaf are [from, to).
	leaf     int32
	from, to int
	keys     []uint32
}

func (o *sorter) offer(e rank.Entry, section uint32) {
	row, p := o.row(e, section), &o.pending
	if o.hasPending && o.request.Group == rank.BySource && p.Leaf == row.Leaf && p.source == row.source {
		if cmp.Or(o.request.Sort.Compare(row.key, p.key), cmp.Compare(p.Score, row.Score), o.compare(row, *p)) < 0 {
			*p = row
		}
		return
	}
	o.keepPending()
	o.pending, o.hasPending = row, true
}

func (o *sorter) keepPending() {
	depth := o.request.Depth
	if !o.hasPending || o.full && o.compare(o.pending, o.kept[depth-1]) > 0 {
		return
	}
	o.kept = append(o.kept, o.pending)
	if len(o.kept) == 2*depth {
		o.trim()
		o.full = true
	}
}

func (o *sorter) trim() {
	slices.SortFunc(o.kept, o.compare)
	o.kept = o.kept[:min(len(o.kept), o.request.Depth)]
}

func (o *sorter) row(e rank.Entry, section uint32) sortRow {
	leaf := &o.leaves[e.Leaf]
	row := sortRow{Entry: e, source: leaf.SourceOf(section), section: section}
	switch o.request.Sort.By {
	case filter.At:
		row.key = leaf.SectionAt(section)
	case filter.Source:
		row.key = leaf.IDBytes(row.source)
	default:
		row.key = o.fieldKey(e.Leaf, row.source)
	}
	return row
}

// fieldKey returns the first of a source's keys in the field, in the order of the Sort.
func (o *sorter) fieldKey(leaf int32, source uint32) []byte {
	index := o.leaves[leaf].FieldIndex()
	if o.leaf != leaf {
		o.leaf = leaf
		o.from, o.to = index.Scalars(o.request.Sort.By)
	}
	o.keys = index.KeysOf(o.keys[:0], source)
	first, _ := slices.BinarySearch(o.keys, uint32(o.from))
	end, _ := slices.BinarySearch(o.keys, uint32(o.to))
	switch {
	case first >= end:
		return nil
	case o.request.Sort.Descending:
		return index.Keys.At(int(o.keys[end-1]))
	}
	return index.Keys.At(int(o.keys[first]))
}

func (o *sorter) compare(a, b sortRow) int {
	if c := o.request.Sort.Compare(a.key, b.key); c != 0 {
		return c
	}
	x, y := &o.leaves[a.Leaf], &o.leaves[b.Leaf]
	if c := bytes.Compare(x.IDBytes(a.source), y.IDBytes(b.source)); c != 0 {
		return c
	}
	return bytes.Compare(x.SectionID(a.section), y.SectionID(b.section))
}
