package query

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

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

// browse lets a search with nothing to look for list all that passes its
// filters and exclusions, by id unless it has a Sort.
func (s *search) browse() bool {
	if !s.MayList || s.Vector != nil {
		return false
	}
	if strings.TrimSpace(s.Text) != "" && (len(s.words.Words) > 0 || len(s.words.Excluded)+len(s.beginnings) == 0) {
		return false
	}
	s.Lexical, s.Sort.By = false, cmp.Or(s.Sort.By, filter.Source)
	return true
}

// sorted orders the words' matches, or those of the semantic leg if it is the
// only one, or else the listed sections. Its hits have no fused score.
func (s *search) sorted(ctx context.Context, nearest []rank.Entry) ([]*rank.Fused, error) {
	o := sorter{search: s, keep: s.Offset + s.Limit, leaf: -1}
	if s.Vector != nil {
		for _, e := range nearest {
			o.offer(e, s.leaves[e.Leaf].SectionOf(e.Row))
		}
	} else if err := s.eachMatch(ctx, o.offer); err != nil {
		return nil, err
	}
	o.admit()
	o.trim()
	fused := make([]*rank.Fused, len(o.kept))
	for i, c := range o.kept {
		fused[i] = &rank.Fused{Entry: [rank.Legs]rank.Entry{c.Entry, c.Entry}}
		if s.Lexical {
			fused[i].Rank[rank.Lexical] = i + 1
		} else if s.Vector != nil {
			fused[i].Rank[rank.Semantic] = slices.Index(nearest, c.Entry) + 1
		}
	}
	return fused, nil
}

type candidate struct {
	rank.Entry
	source, section uint32
	// key lies in the segment, sorts as the value does, and is empty for none.
	key []byte
}

// A sorter keeps the first sections of all that it is offered, in memory for
// twice as many.
type sorter struct {
	*search
	keep int
	kept []candidate
	// full says that kept[keep-1] is a bound that a candidate must beat.
	full bool
	// pending waits for the other sections of its source, if held is set.
	pending candidate
	held    bool

	// The field's keys in this leaf are [from, to).
	leaf     int32
	from, to int
	keys     []uint32
}

func (o *sorter) offer(e rank.Entry, section uint32) {
	c := candidate{Entry: e, source: o.leaves[e.Leaf].SourceOf(section), section: section}
	c.key = o.keyOf(&c)
	if p := &o.pending; o.held && o.Fusion.Group == rank.BySource && p.Leaf == c.Leaf && p.source == c.source {
		if cmp.Or(o.Sort.compareKeys(c.key, p.key), cmp.Compare(p.Score, c.Score), o.compare(c, *p)) < 0 {
			*p = c
		}
		return
	}
	o.admit()
	o.pending, o.held = c, true
}

func (o *sorter) admit() {
	if !o.held || o.full && o.compare(o.pending, o.kept[o.keep-1]) > 0 {
		return
	}
	o.kept = append(o.kept, o.pending)
	if len(o.kept) == 2*o.keep {
		o.trim()
		o.full = true
	}
}

func (o *sorter) trim() {
	slices.SortFunc(o.kept, o.compare)
	o.kept = o.kept[:min(len(o.kept), o.keep)]
}

func (o *sorter) keyOf(c *candidate) []byte {
	leaf := &o.leaves[c.Leaf]
	switch o.Sort.By {
	case filter.At:
		return leaf.SectionAt(c.section)
	case filter.Source:
		return leaf.IDBytes(c.source)
	}
	index := leaf.FieldIndex()
	if o.leaf != c.Leaf {
		o.leaf = c.Leaf
		o.from, o.to = index.Scalars(o.Sort.By)
	}
	o.keys = index.KeysOf(o.keys[:0], c.source)
	first, _ := slices.BinarySearch(o.keys, uint32(o.from))
	end, _ := slices.BinarySearch(o.keys, uint32(o.to))
	switch {
	case first >= end:
		return nil
	case o.Sort.Descending:
		return index.Keys.At(int(o.keys[end-1]))
	}
	return index.Keys.At(int(o.keys[first]))
}

func (s Sort) compareKeys(a, b []byte) int {
	if s.Descending || len(a) == 0 || len(b) == 0 {
		return bytes.Compare(b, a)
	}
	return bytes.Compare(a, b)
}

func (o *sorter) compare(a, b candidate) int {
	if c := o.Sort.compareKeys(a.key, b.key); c != 0 {
		return c
	}
	x, y := &o.leaves[a.Leaf], &o.leaves[b.Leaf]
	if c := bytes.Compare(x.IDBytes(a.source), y.IDBytes(b.source)); c != 0 {
		return c
	}
	return bytes.Compare(x.SectionID(a.section), y.SectionID(b.section))
}
