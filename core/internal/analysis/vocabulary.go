package analysis

// An Occurrence is one word of a text. Term indexes Vocabulary.Terms.
type Occurrence struct {
	Term, Position uint32
}

// A Vocabulary numbers the terms of many texts, and analyses each distinct
// spelling once. It keeps no reference to a text, and is for one goroutine.
type Vocabulary struct {
	analyser   *Analyser
	terms      []string
	bySpelling table
	byTerm     table
}

// NewVocabulary returns an empty vocabulary.
func (a *Analyser) NewVocabulary() *Vocabulary {
	return &Vocabulary{analyser: a, bySpelling: newTable(), byTerm: newTable()}
}

// Append appends the words of text to dst. Positions start at 0 in each call.
func (v *Vocabulary) Append(dst []Occurrence, text string) []Occurrence {
	// Words are broken a batch ahead of being looked up, so that the look-ups
	// run close together and wait for memory at the same time.
	var batch [64]struct{ from, to int }
	var position uint32
	for from, to := nextWord(text, 0); from < to; {
		n := 0
		for ; n < len(batch) && from < to; from, to = nextWord(text, to) {
			batch[n].from, batch[n].to = from, to
			n++
		}
		for _, word := range batch[:n] {
			id, ok := v.bySpelling.get(text, word.from, word.to)
			if !ok {
				id = v.learn(text[word.from:word.to])
			}
			dst = append(dst, Occurrence{Term: id, Position: position})
			position++
		}
	}
	return dst
}

// Terms returns the distinct terms in the order in which they were first met.
// The caller must not change the slice.
func (v *Vocabulary) Terms() []string {
	return v.terms
}

// learn returns the number of a new spelling's term.
func (v *Vocabulary) learn(spelling string) uint32 {
	var buf [maxTermBytes]byte
	term, _ := v.analyser.term(fold(buf[:0], spelling))
	id, ok := v.byTerm.get(term, 0, len(term))
	if !ok {
		id = uint32(len(v.terms))
		v.terms = append(v.terms, term)
		v.byTerm.put(term, id)
	}
	if len(spelling) <= maxWordBytes {
		v.bySpelling.put(spelling, id)
	}
	return id
}
