package snippet

import (
	"maps"
	"slices"
	"strings"

	"searchd/core/internal/analysis"
)

// A Phrase is two terms or more, which count only where they stand together.
type Phrase struct {
	Terms []string
	// Offsets has each term's position after the first's. They never decrease.
	Offsets []uint32
	Weight  float64
}

// withTermsOf returns the weights of some terms, and of those of phrases.
func withTermsOf(phrases []Phrase, weights map[string]float64) map[string]float64 {
	if len(phrases) == 0 {
		return weights
	}
	all := map[string]float64{}
	maps.Copy(all, weights)
	for _, phrase := range phrases {
		for _, term := range phrase.Terms {
			all[term] = max(all[term], phrase.Weight)
		}
	}
	return all
}

// phraseFilter drops the matches of terms that count only in a phrase, and are not in one.
type phraseFilter struct {
	analyser *analysis.Analyser
	terms    []string // as given to the finder
	alone    []bool   // by term: it counts wherever it stands
	phrases  []Phrase

	words     []analysis.Word
	positions []uint32 // by match of the stretch
	kept      []bool   // likewise
	members   []int
}

// filter returns the matches that count, in the memory of those given.
func (f *phraseFilter) filter(text string, matches []analysis.Match) []analysis.Match {
	kept := matches[:0]
	for len(matches) > 0 {
		from, to, n := firstStretch(text, matches)
		stretch := matches[:n]
		f.kept = f.kept[:0]
		for _, m := range stretch {
			f.kept = append(f.kept, f.alone[m.Term])
		}
		if n > 1 && slices.Contains(f.kept, false) {
			f.place(text[from:to], from, stretch)
			for _, phrase := range f.phrases {
				f.keepOccurrences(phrase, stretch)
			}
		}
		for i, m := range stretch {
			if f.kept[i] {
				kept = append(kept, m)
			}
		}
		matches = matches[n:]
	}
	return kept
}

// firstStretch returns a range of the text, from space to space, that holds the first n matches,
// and that no phrase can leave. The finder knows no positions, and analysing these stretches for
// them costs far less than analysing the whole text.
func firstStretch(text string, matches []analysis.Match) (from, to, n int) {
	from = afterLastSpace(text[:matches[0].From])
	for to = from; n < len(matches); n++ {
		m := matches[n]
		if m.From >= to && strings.ContainsFunc(text[to:][:afterLastSpace(text[to:m.From])], isLetterOrDigit) {
			break
		}
		for to = max(to, m.To); to < len(text) && !isSpace(text[to]); {
			to++
		}
	}
	return from, to, n
}

func afterLastSpace(text string) int { return strings.LastIndexAny(text, " \t\n\v\f\r") + 1 }

// isLetterOrDigit is for ASCII only, where it is sure to tell a word.
func isLetterOrDigit(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' }

// place sets the positions of the matches in a stretch, which starts at an offset of their text.
func (f *phraseFilter) place(stretch string, offset int, matches []analysis.Match) {
	f.words, f.positions = f.analyser.Words(f.words[:0], stretch), f.positions[:0]
	for _, w := range f.words {
		if i := len(f.positions); i < len(matches) && offset+w.From == matches[i].From && w.Term == f.terms[matches[i].Term] {
			f.positions = append(f.positions, w.Position)
		}
	}
}

func (f *phraseFilter) keepOccurrences(phrase Phrase, matches []analysis.Match) {
	for first, start := range f.positions {
		if f.terms[matches[first].Term] != phrase.Terms[0] {
			continue
		}
		f.members = append(f.members[:0], first)
		for t := 1; t < len(phrase.Terms) && len(f.members) == t; t++ {
			if i := f.find(matches, phrase.Terms[t], start+phrase.Offsets[t]); i >= 0 {
				f.members = append(f.members, i)
			}
		}
		if len(f.members) == len(phrase.Terms) {
			for _, i := range f.members {
				f.kept[i] = true
			}
		}
	}
}

// find returns the index of the match that has a term at a position, or -1.
func (f *phraseFilter) find(matches []analysis.Match, term string, position uint32) int {
	for i, _ := slices.BinarySearch(f.positions, position); i < len(f.positions) && f.positions[i] == position; i++ {
		if f.terms[matches[i].Term] == term {
			return i
		}
	}
	return -1
}
