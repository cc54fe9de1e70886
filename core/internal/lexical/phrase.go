package lexical

import (
	"slices"

	"searchd/core/internal/postings"
	"searchd/core/internal/rank"
	"searchd/simd"
)

// A Phrase is terms at fixed distances within one field. It only decides which
// chunks match: its words score as they would alone.
type Phrase []PhraseTerm

// A PhraseTerm lies Offset positions after the start of its phrase.
type PhraseTerm struct {
	Term   string
	Offset uint32
}

// A phraseMatcher tests ascending rows for one phrase.
type phraseMatcher struct {
	excluded      bool
	terms         []positionCursor
	starts, other []uint32
}

type positionCursor struct {
	list   postings.List
	offset uint32
	index  int // of the decoded block, or -1
	at     int
	block  postings.Block
	rows   simd.Rows

	summed bool
	ends   simd.Rows // where each posting's positions end
}

// openPhrases reports whether the part has every term of the required phrases.
func (s *Searcher) openPhrases(part *rank.Part, lists []postings.List) bool {
	s.phrases = s.phrases[:0]
	open := func(phrase Phrase, excluded bool) bool {
		s.phrases = slices.Grow(s.phrases, 1)[:len(s.phrases)+1]
		m := &s.phrases[len(s.phrases)-1]
		m.excluded, m.terms = excluded, slices.Grow(m.terms[:0], len(phrase))[:len(phrase)]
		for i, term := range phrase {
			c := &m.terms[i]
			if word := slices.IndexFunc(s.query.Words, func(w Word) bool { return w.Term == term.Term }); word >= 0 {
				c.list = lists[word]
			} else {
				c.list = part.Postings(term.Term)
			}
			if c.offset, c.index = term.Offset, -1; c.list.Count == 0 {
				s.phrases = s.phrases[:len(s.phrases)-1]
				return false
			}
		}
		return true
	}
	for _, phrase := range s.query.Phrases {
		if !open(phrase, false) {
			return false
		}
	}
	for _, phrase := range s.query.Excluded {
		open(phrase, true)
	}
	return true
}

func (s *Searcher) passesPhrases(row uint32) bool {
	for i := range s.phrases {
		if m := &s.phrases[i]; m.occurs(row, s.weights) == m.excluded {
			return false
		}
	}
	return true
}

// occurs looks in the fields that have any weight.
func (m *phraseMatcher) occurs(row uint32, weights postings.Weights) bool {
	for i := range m.terms {
		if !m.terms[i].find(row) {
			return false
		}
	}
	for f, weight := range weights {
		if weight > 0 && m.occursIn(f) {
			return true
		}
	}
	return false
}

func (m *phraseMatcher) occursIn(field int) bool {
	for i := range m.terms {
		if c := &m.terms[i]; c.block.Freq(c.at, field) == 0 {
			return false
		}
	}
	first := &m.terms[0]
	if len(m.terms) > 1 {
		m.starts = first.positions(m.starts[:0], field)
	}
	for i := 1; i < len(m.terms); i++ {
		c := &m.terms[i]
		m.other = c.positions(m.other[:0], field)
		kept, at := 0, 0
		for _, start := range m.starts {
			want := start + c.offset - first.offset
			for at < len(m.other) && m.other[at] < want {
				at++
			}
			if at < len(m.other) && m.other[at] == want {
				m.starts[kept] = start
				kept++
			}
		}
		if m.starts = m.starts[:kept]; kept == 0 {
			return false
		}
	}
	return true
}

// find moves to a row, and reports whether the term is in it.
func (c *positionCursor) find(row uint32) bool {
	if index := c.list.Seek(max(c.index, 0), row); index != c.index {
		if index >= c.list.Blocks() {
			return false
		}
		c.index, c.summed = index, false
		c.block.Load(&c.list, index)
		c.block.Rows(&c.rows)
	}
	c.at = c.rows.Rank(row)
	return c.at < c.block.N && c.rows[c.at] == row
}

func (c *positionCursor) positions(dst []uint32, field int) []uint32 {
	if !c.summed {
		c.block.PositionEnds(&c.ends)
		c.summed = true
	}
	skip := 0
	if c.at > 0 {
		skip = int(c.ends[c.at-1])
	}
	for f := range field {
		skip += int(c.block.Freq(c.at, f))
	}
	return c.block.Positions(dst, skip, int(c.block.Freq(c.at, field)))
}
