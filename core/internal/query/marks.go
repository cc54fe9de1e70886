package query

import (
	"slices"

	"searchd/core/internal/lexical"
	"searchd/core/internal/snippet"
)

// Marks are the byte ranges of the query's words in what a hit shows besides its snippet.
type Marks struct {
	Title, Heading [][2]int
	// Fields has the searchable ones that hold any of the words.
	Fields map[string]ValueMarks `json:",omitzero"`
}

// ValueMarks has the Ranges in a string, or those in each of an array's Items.
type ValueMarks struct {
	Ranges [][2]int   `json:",omitzero"`
	Items  [][][2]int `json:",omitzero"`
}

// marker returns what finds the query's words in a text, with all that they stand for. A word of
// a phrase is found only in that phrase, unless the query has it alone too.
func (r *contentReader) marker() *snippet.Cutter {
	if r.cutter != nil {
		return r.cutter
	}
	alone := make(map[string]float64, len(r.words.Words))
	var phrases []snippet.Phrase
	for i, word := range r.words.Words {
		switch {
		case word.Phrase != nil:
			phrases = append(phrases, r.plainPhrase(word.Phrase.Terms, r.lexical.Importance(i)))
		case word.Term != "" && (word.InPhrases == 0 || word.Times > float64(word.InPhrases)):
			term := r.plainTerm(word.Term)
			alone[term] = max(alone[term], r.lexical.Importance(i))
		}
	}
	for _, phrase := range r.words.Phrases {
		if len(phrase) > 1 {
			phrases = append(phrases, r.plainPhrase(phrase, r.importanceOf(phrase)))
		}
	}
	r.cutter = snippet.New(r.index.Analyser, alone, phrases...)
	return r.cutter
}

func (r *contentReader) plainPhrase(phrase lexical.Phrase, weight float64) snippet.Phrase {
	plain := snippet.Phrase{Weight: weight}
	for _, t := range phrase {
		plain.Terms, plain.Offsets = append(plain.Terms, r.plainTerm(t.Term)), append(plain.Offsets, t.Offset)
	}
	return plain
}

// importanceOf returns that of a required phrase's rarest word.
func (r *contentReader) importanceOf(phrase lexical.Phrase) (most float64) {
	for i, word := range r.words.Words {
		if word.InPhrases > 0 && slices.ContainsFunc(phrase, func(t lexical.PhraseTerm) bool { return t.Term == word.Term }) {
			most = max(most, r.lexical.Importance(i))
		}
	}
	return most
}

// markSource returns the marks of a title and of the searchable ones among some fields.
func (r *contentReader) markSource(title string, fields map[string]any) Marks {
	marks := Marks{Title: r.marker().Mark(title)}
	for name, value := range fields {
		if r.index.Searchable.Number(name) < 0 {
			continue
		}
		if found, ok := r.markValue(value); ok {
			if marks.Fields == nil {
				marks.Fields = map[string]ValueMarks{}
			}
			marks.Fields[name] = found
		}
	}
	return marks
}

// markValue also reports whether it found any word.
func (r *contentReader) markValue(value any) (marks ValueMarks, found bool) {
	switch v := value.(type) {
	case string:
		marks.Ranges = r.marker().Mark(v)
		found = len(marks.Ranges) > 0
	case []any:
		marks.Items = make([][][2]int, len(v))
		for i, item := range v {
			text, _ := item.(string)
			marks.Items[i] = r.marker().Mark(text)
			found = found || len(marks.Items[i]) > 0
		}
	}
	return marks, found
}

// size returns about the length of the marks' JSON.
func (m *Marks) size() int {
	if m == nil {
		return 0
	}
	names, ranges := 0, len(m.Title)+len(m.Heading)
	for name, value := range m.Fields {
		names, ranges = names+len(name)+valueBytes, ranges+len(value.Ranges)+len(value.Items)
		for _, item := range value.Items {
			ranges += len(item)
		}
	}
	return 2*valueBytes + names + valueBytes/2*ranges
}
