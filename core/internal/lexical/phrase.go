package lexical

import (
	"math"
	"math/bits"
	"slices"

	"searchd/core/internal/postings"
	"searchd/core/internal/rank"
	"searchd/internal/kernel"
)

// A Phrase is terms at fixed distances within one field. It only decides which
// chunks match: its words score as they would alone.
type Phrase []PhraseTerm

// A PhraseTerm lies Offset positions after the start of its phrase.
type PhraseTerm struct {
	Term   string
	Offset uint32
	// In is the same for all the terms of a phrase.
	In FieldSet
}

// A phraseMatcher tests ascending rows for one phrase.
type phraseMatcher struct {
	excluded bool
	weights  postings.Weights // zero for the fields that it may not be in
	terms    []positionCursor
	// prefilters go ahead of terms, a window at a time.
	prefilters    []positionCursor
	starts, other []uint32
}

type positionCursor struct {
	list   postings.List
	offset uint32
	index  int // of the decoded block, or -1
	at     int
	block  postings.Block
	rows   kernel.Rows

	sketching bool // sketcher has the block
	sketcher  postings.Sketcher
}

// openPhrases reports whether the leaf has every term of the required phrases.
func (s *Searcher) openPhrases(leaf *rank.Leaf, lists []postings.List) bool {
	s.phrases = s.phrases[:0]
	listOf := func(term string) postings.List {
		if word := slices.IndexFunc(s.query.Words, func(w Word) bool { return w.Term == term && w.Phrase == nil }); word >= 0 {
			return lists[word]
		}
		return leaf.Postings(term)
	}
	open := func(phrase Phrase, excluded bool) bool { return s.openPhrase(phrase, excluded, listOf) }
	for _, phrase := range s.query.Phrases {
		if !open(phrase, false) {
			return false
		}
	}
	for _, word := range s.query.Words {
		if s.near && word.Required && !open(Phrase{{Term: word.Term}}, false) {
			return false
		}
	}
	for _, phrase := range s.query.Excluded {
		open(phrase, true)
	}
	return true
}

// openPhrase adds a matcher to s.phrases, unless one of the terms has no postings.
func (s *Searcher) openPhrase(phrase Phrase, excluded bool, listOf func(term string) postings.List) bool {
	s.phrases = slices.Grow(s.phrases, 1)[:len(s.phrases)+1]
	m := &s.phrases[len(s.phrases)-1]
	m.excluded, m.terms = excluded, slices.Grow(m.terms[:0], len(phrase))[:len(phrase)]
	m.weights = phrase[0].In.of(s.weights)
	for i, term := range phrase {
		c := &m.terms[i]
		c.list, c.offset, c.index = listOf(term.Term), term.Offset, -1
		if c.list.Count == 0 {
			s.phrases = s.phrases[:len(s.phrases)-1]
			return false
		}
	}
	m.prefilters = m.prefilters[:0]
	if !excluded {
		m.openPrefilters()
	}
	return true
}

// openPrefilters orders the terms from rare to common, but for the first two: the
// candidates mostly come from the rarest, which drops none by being absent.
func (m *phraseMatcher) openPrefilters() {
	m.prefilters = slices.Grow(m.prefilters, len(m.terms))[:len(m.terms)]
	order := slices.Grow(make([]int, 0, 8), len(m.terms))[:len(m.terms)]
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return m.terms[a].list.Count - m.terms[b].list.Count })
	order[0], order[min(1, len(order)-1)] = order[min(1, len(order)-1)], order[0]
	for i, term := range order {
		c := &m.prefilters[i]
		c.list, c.offset, c.index = m.terms[term].list, m.terms[term].offset, -1
	}
}

// prefilter drops most of the candidates that lack a required phrase, before they
// are scored. Where the phrase starts at p, every term's sketch has bit p mod 64
// once it is turned back by the term's offset.
func (s *Searcher) prefilter() {
	f := s.found
	for i := range s.phrases {
		m := &s.phrases[i]
		s.starts = slices.Grow(s.starts[:0], f.n)[:f.n]
		for j := range s.starts {
			s.starts[j] = math.MaxUint64
		}
		for j := 0; j < len(m.prefilters) && f.n > 0 && s.pace.goesOn(1); j++ {
			m.prefilters[j].prefilter(f, s.starts, &s.pairs)
		}
	}
}

func (c *positionCursor) prefilter(f *candidates, starts []uint64, pairs *kernel.Rows) {
	c.list.Prefetch(max(c.index, 0), f.rows[:f.n])
	kept := 0
	for i := 0; i < f.n && c.seek(f.rows[i]); {
		seen, found := kernel.Match(pairs, &c.rows, f.rows[i:f.n], c.rows[c.block.N-1])
		if found > 0 {
			c.loadPositions()
		}
		for _, pair := range pairs[:found] {
			from := i + int(pair/kernel.BlockSize)
			possible := starts[from] & bits.RotateLeft64(c.sketcher.Sketch(int(pair%kernel.BlockSize)), -int(c.offset))
			f.rows[kept], f.scores[kept], starts[kept] = f.rows[from], f.scores[from], possible
			if possible != 0 {
				kept++
			}
		}
		i += seen
	}
	f.n = kept
}

func (s *Searcher) passesPhrases(row uint32) bool {
	for i := range s.phrases {
		m := &s.phrases[i]
		if !s.pace.goesOn(len(m.terms)) || m.occurs(row) == m.excluded {
			return false
		}
	}
	return true
}

// find moves every term to a row, and reports whether the row has them all.
func (m *phraseMatcher) find(row uint32) bool {
	for i := range m.terms {
		if !m.terms[i].find(row) {
			return false
		}
	}
	return true
}

// occurs looks in the fields that have any weight.
func (m *phraseMatcher) occurs(row uint32) bool {
	if !m.find(row) {
		return false
	}
	for f, weight := range m.weights[:len(m.terms[0].block.Fields())] {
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
		m.starts = m.starts[:kept]
		if kept == 0 {
			return false
		}
	}
	return true
}

// seek decodes the block that would hold row, and reports whether there is one.
func (c *positionCursor) seek(row uint32) bool {
	if index := c.list.Seek(max(c.index, 0), row); index != c.index {
		if index >= c.list.Blocks() {
			return false
		}
		c.index, c.sketching = index, false
		c.block.Load(&c.list, index)
		c.block.Rows(&c.rows)
	}
	return row <= c.rows[c.block.N-1]
}

// find moves to a row, and reports whether the term is in it.
func (c *positionCursor) find(row uint32) bool {
	if !c.seek(row) {
		return false
	}
	c.at = c.rows.Rank(row)
	return c.rows[c.at] == row
}

func (c *positionCursor) loadPositions() {
	if !c.sketching {
		c.sketcher.Load(&c.block)
		c.sketching = true
	}
}

func (c *positionCursor) positions(dst []uint32, field int) []uint32 {
	c.loadPositions()
	skip := c.sketcher.Before(c.at)
	for f := range field {
		skip += int(c.block.Freq(c.at, f))
	}
	return c.block.Positions(dst, skip, int(c.block.Freq(c.at, field)))
}
