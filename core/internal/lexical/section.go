package lexical

import (
	"cmp"
	"context"
	"slices"

	"searchd/core/internal/postings"
	"searchd/core/internal/rank"
	"searchd/internal/kernel"
)

// body is the one field that differs between the chunks of a section.
const body = postings.BaseFields - 1

// SectionScores returns, for each entry, the score that a chunk would have whose body was all
// of the entry's section. No bound holds for that, so it serves only to reorder entries.
func (s *Searcher) SectionScores(ctx context.Context, entries []rank.Entry) ([]int32, error) {
	s.pace = pace{ctx: ctx}
	sections := s.wholeSections(entries)
	scores, group := make([]int32, len(entries)), make([]int32, len(entries))
	c := &s.thresholdSeeder.cursor
	defer c.close()
	for i := range s.query.Words {
		if !s.near || s.shares[i].head == i {
			clear(group)
		}
		opened := int32(-1)
		for _, section := range sections {
			list := &s.lists[int(section.Leaf)*len(s.query.Words)+i]
			if list.Count == 0 || s.idf[i] == 0 || !s.pace.goesOn(1) {
				continue
			}
			if opened != section.Leaf {
				c.open(list, s.scoring[i], s.weights, s.leaves[section.Leaf].Lengths(s.weights))
				opened = section.Leaf
			}
			score := s.scoring[i].Score(c.sectionFrequency(section.from, section.to), section.length)
			if s.near && score > 0 {
				score += s.shares[i].floor
			}
			// Of a word and its near terms, the best counts.
			if gain := score - group[section.entry]; gain > 0 {
				scores[section.entry], group[section.entry] = scores[section.entry]+gain, score
			}
		}
	}
	return scores, s.pace.err
}

// A wholeSection is the rows of an entry's section, and their weighted length as one chunk.
type wholeSection struct {
	rank.Entry
	entry    int
	from, to uint32
	length   float32
}

// wholeSections are in the order of their rows, for a cursor to walk.
func (s *Searcher) wholeSections(entries []rank.Entry) []wholeSection {
	sections := make([]wholeSection, len(entries))
	for i, e := range entries {
		leaf := &s.leaves[e.Leaf]
		from, to := leaf.SectionRows(leaf.SectionOf(e.Row))
		further := 0
		for row := from + 1; row < to; row++ {
			further += leaf.FieldLength(row, body)
		}
		sections[i] = wholeSection{e, i, uint32(from), uint32(to), leaf.Lengths(s.weights)[from] + float32(s.weights[body]*float32(further))}
	}
	slices.SortFunc(sections, func(a, b wholeSection) int { return cmp.Or(cmp.Compare(a.Leaf, b.Leaf), cmp.Compare(a.from, b.from)) })
	return sections
}

// sectionFrequency returns the weighted count of the word in the first of some rows, and in
// the bodies of the others.
func (c *cursor) sectionFrequency(from, to uint32) (tf float32) {
	further := 0
	for row := from; row < to && c.seek(row); row++ {
		c.decode(blockHasRows)
		at := c.firstFrom(row)
		switch row = c.rows[at]; {
		case row == from:
			tf = kernel.Frequency(c.block.Data, c.fields, at)
		case row < to:
			further += int(c.block.Freq(at, body))
		}
	}
	return tf + float32(c.weights[body]*float32(further))
}
