package query

import (
	"searchd/core/internal/rank"
	"searchd/core/internal/segment"
	"searchd/core/internal/snippet"
)

// Hits are a search's sections, best first.
type Hits struct {
	search *search
	fused  []*rank.Fused
}

// Len returns the number of hits.
func (h Hits) Len() int { return len(h.fused) }

// At returns hit i.
func (h Hits) At(i int) Hit {
	best := h.fused[i].Best()
	s := h.search.leaves[best.Leaf].Segment
	section := s.SectionOf(best.Row)
	return Hit{Fused: h.fused[i], search: h.search, segment: s, source: s.SourceOf(section), section: section, row: best.Row}
}

// IDs calls f with each hit's source and section ids, which share one allocation.
func (h Hits) IDs(f func(i int, source, section string)) {
	s := h.search
	s.best, s.idBytes = s.best[:0], s.idBytes[:0]
	for _, fused := range h.fused {
		s.best = append(s.best, fused.Best())
	}
	s.ids.Find(s.leaves, s.best)
	for i, source := range s.ids.Sources {
		s.idBytes = append(append(s.idBytes, source...), s.ids.Sections[i]...)
	}
	rest := string(s.idBytes)
	for i := range h.fused {
		source := len(s.ids.Sources[i])
		both := source + len(s.ids.Sections[i])
		f(i, rest[:source], rest[source:both])
		rest = rest[both:]
	}
}

// Fused returns how the legs found hit i.
func (h Hits) Fused(i int) *rank.Fused { return h.fused[i] }

// A Hit reads only what it is asked for, and returns copies. Asking for the
// title, the section and the text in that order decodes the least.
type Hit struct {
	*rank.Fused
	search               *search
	segment              *segment.Segment
	source, section, row uint32
}

// Revision returns the source's revision.
func (h *Hit) Revision() string { return h.segment.Revision(h.source) }

// At returns the section's at, or else the source's.
func (h *Hit) At() string { return string(h.segment.SectionAt(h.section)) }

// Title returns the source's title.
func (h *Hit) Title() string { return h.search.text.Title(h.segment, h.source) }

// Fields returns the source's fields.
func (h *Hit) Fields() map[string]any { return h.search.text.Fields(h.segment, h.source) }

// Section returns the section without its chunks.
func (h *Hit) Section() segment.Section { return h.search.text.Section(h.segment, h.section) }

// Text returns the best chunk.
func (h *Hit) Text() string { return h.search.text.Chunk(h.segment, h.row) }

// Snippet cuts a chunk's text around the query's words.
func (h *Hit) Snippet(text string) (string, [][2]int) {
	s := h.search
	if s.cutter == nil {
		weights := make(map[string]float64, len(s.words.Words))
		for i, word := range s.words.Words {
			if word.Term != "" {
				weights[word.Term] = max(weights[word.Term], s.lexical.Importance(i))
			}
		}
		s.cutter = snippet.New(s.Analyser, weights)
	}
	return s.cutter.Cut(text)
}

// BM25F returns the lexical leg's score, if that leg found the section.
func (h *Hit) BM25F() *float64 {
	if h.Rank[rank.Lexical] == 0 {
		return nil
	}
	return new(h.search.lexical.Score(h.Entry[rank.Lexical].Score))
}

// Cosine returns the semantic leg's score, if that leg found the section.
func (h *Hit) Cosine() *float64 {
	if h.Rank[rank.Semantic] == 0 {
		return nil
	}
	return new(Cosine(h.Entry[rank.Semantic]))
}

// Cosine returns the score of an entry of the semantic leg.
func Cosine(e rank.Entry) float64 { return min(max(float64(rank.ToFloat(e.Score)), -1), 1) }
