package query

import (
	"searchd/core/internal/lexical"
	"searchd/core/internal/rank"
)

// Sorted reports whether a value ordered the hits, in place of the legs.
func (h Hits) Sorted() bool { return h.search.Sort.By != "" }

// SectionIn returns the id of the section by which a leg found the hit.
func (h *Hit) SectionIn(leg int) string {
	e := h.Entry[leg]
	leaf := &h.search.leaves[e.Leaf]
	return string(leaf.SectionID(leaf.SectionOf(e.Row)))
}

// Shares returns what each word adds to the score of a hit of the lexical leg.
func (h *Hit) Shares() []lexical.Share { return h.search.lexical.Explain(h.Entry[rank.Lexical]) }

// Spellings maps each term of the query to the first word that was typed for it.
func (h Hits) Spellings() map[string]string {
	s, typed := h.search, map[string]string{}
	for _, word := range s.appendWords(nil, s.Text) {
		if _, seen := typed[word.Term]; !seen {
			typed[word.Term] = s.Text[word.From:word.To]
		}
	}
	return typed
}
