package audit

import (
	"bytes"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"searchd/core/internal/analysis"
	"searchd/core/internal/segment"
)

const (
	// sourcesNamed bounds the ids in a Sighting.
	sourcesNamed = 10
	// minHashBytes keeps a short word of hex digits from matching hashes by chance.
	minHashBytes = 8
	// window is how much of a large file is folded at a time.
	window = 1 << 20
	// startLetters is how much of a term every form of its word is taken to have.
	startLetters = 2
)

// A Sighting says where in one object the word is.
type Sighting struct {
	// Parts are those of segment.Value, "terms", and "bytes" for an object that is
	// not an undamaged segment.
	Parts []string
	// Live and Removed count sources, and Sources names some, the removed first.
	Live, Removed int
	Sources       []string
}

// A word is what is looked for. It errs towards finding: in any case, and as
// part of a longer word.
type word struct {
	lower, hash []byte
	// forms has the word in each language, by each version of the rules.
	forms []form
	// plain stems nothing, and starts has how each of the terms begins, as plain folds it.
	plain  *analysis.Analyser
	starts []string
	// stored gives a term's keyed form, and is nil without a key.
	stored func(string) string
}

// A form is what one analyser makes of a word.
type form struct {
	language string
	analyser *analysis.Analyser
	terms    []string
}

func newWord(text string, stored func(string) string) *word {
	if text == "" {
		return nil
	}
	w := &word{lower: bytes.ToLower([]byte(text)), stored: stored}
	if hash, err := hex.DecodeString(text); err == nil && len(hash) >= minHashBytes {
		w.hash = hash
	}
	for _, language := range analysis.Languages {
		for version := uint64(analysis.FirstVersion); version <= analysis.Version; version++ {
			a, _ := analysis.NewOfVersion(language, version) // It knows its own languages.
			w.forms = append(w.forms, form{language, a, termsOf(a, text)})
		}
	}
	w.plain, _ = analysis.New("none")
	for _, f := range w.forms {
		for _, term := range f.terms {
			letters := []rune(w.plain.Fold(term))
			w.starts = append(w.starts, string(letters[:min(len(letters), startLetters)]))
		}
	}
	w.starts = slices.Compact(slices.Sorted(slices.Values(w.starts)))
	return w
}

func termsOf(a *analysis.Analyser, text string) (terms []string) {
	for _, found := range a.Words(nil, text) {
		if found.Kind != analysis.Subword {
			terms = append(terms, found.Term)
		}
	}
	return terms
}

func (w *word) inText(text []byte) bool { return bytes.Contains(bytes.ToLower(text), w.lower) }
func (w *word) inHash(data []byte) bool { return w.hash != nil && bytes.Contains(data, w.hash) }

// matches are the parts of a segment that hold the word, and the sources that do.
type matches struct {
	parts               map[string]bool
	inFields, elsewhere *roaring.Bitmap
}

// inSegment looks in an undamaged segment, whose language is "" if it is not known.
func (w *word) inSegment(s *segment.Segment, language string) matches {
	m := matches{map[string]bool{}, roaring.New(), roaring.New()}
	s.Values(func(v segment.Value) {
		if v.Kind == "hash" && w.inHash(v.Bytes) || v.Kind != "hash" && w.inText(v.Bytes) {
			m.parts[v.Kind] = true
			switch {
			case v.Source == segment.NoSource:
			case v.Kind == "field":
				m.inFields.AddInt(v.Source)
			default:
				m.elsewhere.AddInt(v.Source)
			}
		}
	})
	for _, f := range w.forms {
		if language != "" && language != f.language {
			continue
		}
		var rows []*roaring.Bitmap
		for _, term := range f.terms {
			with := roaring.BitmapOf(s.RowsWith(term)...)
			if w.stored != nil {
				with.AddMany(s.RowsWith(w.stored(term)))
			}
			rows = append(rows, with)
		}
		for row := range roaring.Values(roaring.FastAnd(rows...)) {
			m.parts["terms"] = true
			m.elsewhere.Add(s.SourceOf(s.SectionOf(row)))
		}
	}
	return m
}

// sighting is nil if nothing matched.
func (m matches) sighting(s *segment.Segment, live *roaring.Bitmap) *Sighting {
	if len(m.parts) == 0 {
		return nil
	}
	sources := roaring.Or(m.inFields, m.elsewhere)
	removed, kept := roaring.AndNot(sources, live).ToArray(), roaring.And(sources, live).ToArray()
	found := &Sighting{Parts: slices.Sorted(maps.Keys(m.parts)), Live: len(kept), Removed: len(removed)}
	for _, source := range append(removed, kept...)[:min(len(removed)+len(kept), sourcesNamed)] {
		found.Sources = append(found.Sources, s.ID(source))
	}
	return found
}

// inBytes looks in any other object, and in the text that can be salvaged from it.
func (w *word) inBytes(data []byte) *Sighting {
	var parts []string
	for from := 0; from < len(data) && parts == nil; from += window {
		// Windows overlap by more than any spelling of the word.
		if stretch := data[from:min(from+window+4*len(w.lower), len(data))]; w.inText(stretch) || w.inHash(stretch) {
			parts = append(parts, "bytes")
		}
	}
	for block := range segment.Salvage(data) {
		if w.inText(block) || w.inAnotherForm(string(block)) {
			parts = append(parts, "text")
			break
		}
	}
	if parts == nil {
		return nil
	}
	return &Sighting{Parts: parts}
}

// inAnotherForm analyses salvaged text, since a damaged segment has no dictionary to look in.
// Stemming all of it in every language would take minutes, so only the likely words are.
func (w *word) inAnotherForm(records string) bool {
	records = strings.ToValidUTF8(records, " ")
	var likely []string
	for _, found := range w.plain.Words(nil, records) {
		if slices.ContainsFunc(w.starts, func(start string) bool { return strings.Contains(found.Term, start) }) {
			likely = append(likely, records[found.From:found.To])
		}
	}
	records = strings.Join(slices.Compact(slices.Sorted(slices.Values(likely))), " ")
	for _, f := range w.forms {
		wanted, had := f.terms, termsOf(f.analyser, records)
		if len(wanted) > 0 && !slices.ContainsFunc(wanted, func(term string) bool { return !slices.Contains(had, term) }) {
			return true
		}
	}
	return false
}
