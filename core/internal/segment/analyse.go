package segment

import (
	"slices"

	"searchd/core/internal/analysis"
	"searchd/core/internal/postings"
	"searchd/core/internal/searchable"
)

// Analysed is a source with its words found, ready for Write.
type Analysed struct {
	// Source may still be given its version, revision and vectors.
	Source *Source

	words  *words
	chunks [][postings.BaseFields]span
	// fields has the searchable ones, which all chunks share, up to the last that has a word.
	fields []span
	// newTerms counts those that no earlier source of the same call had.
	newTerms int
}

// words is shared by the sources that were analysed together.
type words struct {
	terms       []string
	occurrences []analysis.Occurrence
}

// A span is a range of occurrences. Chunks share those of titles and headings.
type span struct{ from, to uint32 }

// Analyse finds the words of sources, in a scope that has pinned no searchable field. It is much
// faster for many at once.
func Analyse(a *analysis.Analyser, sources []*Source) []*Analysed {
	analysed, _ := AnalyseWithRoom(a, nil, sources, func(int, int) error { return nil }) // Only room fails.
	return analysed
}

// askEvery is the number of words after which AnalyseWithRoom asks again.
const askEvery = 16 << 10

// AnalyseWithRoom is Analyse that tells room, as it goes, by how much Words and Terms have
// grown. It stops at room's first error, and may leave the last few words untold.
func AnalyseWithRoom(a *analysis.Analyser, pinned searchable.Fields, sources []*Source, room func(words, terms int) error) ([]*Analysed, error) {
	size, chunks := 0, 0
	for _, source := range sources {
		size += len(source.Title)
		for i := range source.Sections {
			section := &source.Sections[i]
			size += len(section.Heading)
			chunks += len(section.Chunks)
			for j := range section.Chunks {
				size += len(section.Chunks[j].Text)
			}
		}
	}
	const bytesPerWord = 6
	w := &words{occurrences: make([]analysis.Occurrence, 0, size/bytesPerWord)}
	vocabulary := a.NewVocabulary(size)
	// The texts of one field are a position apart, so no phrase spans two.
	field := func(texts ...string) span {
		from, next := len(w.occurrences), uint32(0)
		for _, text := range texts {
			start := len(w.occurrences)
			w.occurrences = vocabulary.Append(w.occurrences, text)
			added := w.occurrences[start:]
			for i := 0; next > 0 && i < len(added); i++ {
				added[i].Position += next
			}
			if len(added) > 0 {
				next = added[len(added)-1].Position + 2
			}
		}
		return span{uint32(from), uint32(len(w.occurrences))}
	}

	all, out := make([]Analysed, len(sources)), make([]*Analysed, len(sources))
	spans := make([][postings.BaseFields]span, 0, chunks)
	untoldWords, toldTerms := 0, 0
	for i, source := range sources {
		earlierTerms := len(vocabulary.Terms())
		first, title := len(spans), field(source.Title)
		var fields []span
		for _, texts := range searchableStrings(pinned, source.Fields) {
			fields = append(fields, field(texts...))
		}
		shared := countWords(fields)
		for j := range source.Sections {
			section := &source.Sections[j]
			if len(section.Chunks) == 0 {
				continue
			}
			heading, context := field(section.Heading), field(section.Context...)
			for k := range section.Chunks {
				chunk := [...]span{title, heading, context, field(section.Chunks[k].Text)}
				spans, untoldWords = append(spans, chunk), untoldWords+shared+countWords(chunk[:])
				if untoldWords < askEvery {
					continue
				}
				terms := len(vocabulary.Terms())
				if err := room(untoldWords, terms-toldTerms); err != nil {
					return nil, err
				}
				untoldWords, toldTerms = 0, terms
			}
		}
		all[i] = Analysed{Source: source, words: w, chunks: spans[first:], fields: fields, newTerms: len(vocabulary.Terms()) - earlierTerms}
		out[i] = &all[i]
	}
	w.terms = vocabulary.Terms()
	return out, nil
}

// Words returns how many words Write will index for the source, with titles, fields and
// headings counted for each chunk. Write needs eight bytes for each.
func (a *Analysed) Words() int {
	total := len(a.chunks) * countWords(a.fields)
	for i := range a.chunks {
		total += countWords(a.chunks[i][:])
	}
	return total
}

// searchableStrings returns the strings of each field past the base, by the names that they are under.
func searchableStrings(pinned searchable.Fields, fields map[string]any) (texts [][]string) {
	var names []string
	for name := range fields {
		if pinned.Number(name) >= 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		items, isList := fields[name].([]any)
		if !isList {
			items = []any{fields[name]}
		}
		at := pinned.Number(name) - postings.BaseFields
		for _, item := range items {
			if text, _ := item.(string); text != "" {
				texts = append(texts, make([][]string, max(at+1-len(texts), 0))...)
				texts[at] = append(texts[at], text)
			}
		}
	}
	return texts
}

// SameWords reports whether a source is found by the same words with either of two sets of fields.
func SameWords(pinned searchable.Fields, a, b map[string]any) bool {
	return slices.EqualFunc(searchableStrings(pinned, a), searchableStrings(pinned, b), slices.Equal[[]string])
}

func countWords(spans []span) (n int) {
	for _, s := range spans {
		n += int(s.to - s.from)
	}
	return n
}

// Terms returns how many distinct terms the source adds to those analysed with it.
func (a *Analysed) Terms() int { return a.newTerms }

// MapTerms replaces each term of sources that Analyse has just returned.
func MapTerms(sources []*Analysed, to func(string) string) {
	done := map[*words]bool{}
	for _, a := range sources {
		if done[a.words] {
			continue
		}
		mapped := make([]string, len(a.words.terms))
		for i, term := range a.words.terms {
			mapped[i] = to(term)
		}
		a.words.terms, done[a.words] = mapped, true
	}
}
