package lexical

import (
	"context"
	"slices"

	"searchd/core/internal/postings"
	"searchd/core/internal/rank"
	"searchd/internal/kernel"
)

// Located is a phrase with postings of its own, made for one search. It then matches, scores and
// is explained as a term is, with the number of times that each field has the whole phrase.
type Located struct {
	Terms Phrase
	// Chunks is the number of live chunks that have it, from which its idf comes.
	Chunks int
	// Memory is about what its postings take.
	Memory int
	lists  []postings.List // by leaf, without positions
}

// Locate finds a phrase of two terms or more in the leaves' live rows.
func (s *Searcher) Locate(ctx context.Context, leaves []rank.Leaf, phrase Phrase) (Located, error) {
	s.pace = pace{ctx: ctx, err: ctx.Err()}
	found, longest := Located{Terms: phrase}, slices.MaxFunc(phrase, func(a, b PhraseTerm) int { return len(a.Term) - len(b.Term) })
	for i := range leaves {
		leaf := &leaves[i]
		s.phrases = s.phrases[:0]
		// The longest term is the likeliest to be absent, which spares the look-ups of the others.
		if leaf.Postings(longest.Term).Count == 0 || !s.openPhrase(phrase, false, leaf.Postings) {
			continue
		}
		if data, count := s.writePostings(leaf); count > 0 {
			if found.lists == nil {
				found.lists = make([]postings.List, len(leaves))
			}
			found.lists[i] = postings.Open(append(data, make([]byte, kernel.Slack)...), count, leaf.Rows())
			found.Chunks, found.Memory = found.Chunks+count, found.Memory+cap(data)
		}
	}
	return found, s.pace.err
}

// writePostings encodes the list of the one open phrase. Its rarest term gives the candidates.
func (s *Searcher) writePostings(leaf *rank.Leaf) (data []byte, count int) {
	s.makeCandidates()
	m, f, bounds := &s.phrases[0], s.found, leaf.Bounds()
	rarest := &m.prefilters[1].list
	var writer *postings.Writer
	var block postings.Block
	for i := 0; i < rarest.Blocks() && s.pace.goesOn(len(m.terms)); i++ {
		block.Load(rarest, i)
		block.Rows(&s.pairs)
		f.n = copy(f.rows[:], s.pairs[:block.N])
		s.prefilter()
		for _, row := range f.rows[:f.n] {
			if counts, occurs := m.counts(row); occurs && leaf.IsLive(row) {
				if writer == nil {
					writer = postings.NewWriter(bounds, leaf.Lengths(bounds.Weights))
				}
				writer.Add(row, &counts, nil)
			}
		}
	}
	if writer == nil {
		return nil, 0
	}
	return writer.Finish()
}

// counts returns how often each field of a row has the phrase.
func (m *phraseMatcher) counts(row uint32) (counts [postings.Fields]uint32, occurs bool) {
	if !m.find(row) {
		return counts, false
	}
	for f := range m.terms[0].block.Fields() {
		if m.occursIn(f) {
			counts[f], occurs = uint32(len(m.starts)), true
		}
	}
	return counts, occurs
}

// list returns the phrase's postings in a leaf.
func (l *Located) list(leaf int) postings.List {
	if l.lists == nil {
		return postings.List{}
	}
	return l.lists[leaf]
}
