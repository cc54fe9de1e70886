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
	bySpelling stringTable // a term's number, or isCompound and an index of compounds
	byGram     stringTable // made when the first run is met
	byTerm     stringTable
	compounds  []compound
	subwords   []Occurrence
	words      []Word
}

const isCompound = 1 << 31

// A compound is a spelling that has several terms: subwords[from:to], whose
// positions start at 0.
type compound struct{ from, to, positions uint32 }

// NewVocabulary returns an empty vocabulary, for texts of about size bytes in all.
func (a *Analyser) NewVocabulary(size int) *Vocabulary {
	const bytesPerSpelling, mostExpected = 80, 1 << 14
	spellings := min(size/bytesPerSpelling, mostExpected)
	return &Vocabulary{analyser: a, bySpelling: newStringTable(spellings), byTerm: newStringTable(spellings)}
}

// Append appends the words of text to dst. Positions start at 0 in each call.
func (v *Vocabulary) Append(dst []Occurrence, text string) []Occurrence {
	// Words are broken a batch ahead of being looked up, so that the look-ups
	// run close together and wait for memory at the same time.
	var batch [64]struct{ from, to int }
	var position uint32
	for from, to := v.analyser.nextWord(text, 0); from < to; {
		n := 0
		for ; n < len(batch) && from < to; from, to = v.analyser.nextWord(text, to) {
			batch[n].from, batch[n].to = from, to
			n++
		}
		for _, word := range batch[:n] {
			id, ok := v.bySpelling.get(text, word.from, word.to)
			if ok && id < isCompound {
				dst = append(dst, Occurrence{Term: id, Position: position})
				position++
			} else if ok {
				dst, position = v.appendCompound(dst, v.compounds[id-isCompound], position)
			} else {
				dst, position = v.appendNew(dst, text, word.from, word.to, position)
			}
		}
	}
	return dst
}

// Terms returns the distinct terms in the order in which they were first met.
// The caller must not change the slice.
func (v *Vocabulary) Terms() []string {
	return v.terms
}

func (v *Vocabulary) appendCompound(dst []Occurrence, c compound, position uint32) ([]Occurrence, uint32) {
	for _, subword := range v.subwords[c.from:c.to] {
		dst = append(dst, Occurrence{Term: subword.Term, Position: position + subword.Position})
	}
	return dst, position + c.positions
}

// appendNew analyses a spelling that is not known, and remembers it.
func (v *Vocabulary) appendNew(dst []Occurrence, text string, from, to int, position uint32) ([]Occurrence, uint32) {
	if startsRun(text[from:to]) {
		return v.appendRun(dst, text, from, to, position)
	}
	var c compound
	var value uint32
	v.words, c.positions = v.analyser.appendWord(v.words[:0], text, from, to, 0)
	if len(v.words) == 1 && c.positions == 1 {
		value = v.number(v.words[0].Term)
		dst = append(dst, Occurrence{Term: value, Position: position})
	} else {
		c.from = uint32(len(v.subwords))
		for _, w := range v.words {
			v.subwords = append(v.subwords, Occurrence{Term: v.number(w.Term), Position: w.Position})
		}
		c.to, value = uint32(len(v.subwords)), isCompound+uint32(len(v.compounds))
		v.compounds = append(v.compounds, c)
		dst, _ = v.appendCompound(dst, c, position)
	}
	if to-from <= maxWordBytes {
		v.bySpelling.put(text[from:to], value)
	}
	return dst, position + c.positions
}

// appendRun remembers characters and pairs, since whole runs seldom come again.
func (v *Vocabulary) appendRun(dst []Occurrence, text string, from, to int, position uint32) ([]Occurrence, uint32) {
	if v.byGram.slots == nil {
		v.byGram = newStringTable(0)
	}
	taken := splitRun(text, from, to, func(w Word) {
		id, ok := v.byGram.get(text, w.From, w.To)
		if !ok {
			var buf [maxTermBytes]byte
			id = v.number(string(v.analyser.fold(buf[:0], text[w.From:w.To])))
			v.byGram.put(text[w.From:w.To], id)
		}
		dst = append(dst, Occurrence{Term: id, Position: position + w.Position})
	})
	return dst, position + taken
}

func (v *Vocabulary) number(term string) uint32 {
	id, ok := v.byTerm.get(term, 0, len(term))
	if !ok {
		id = uint32(len(v.terms))
		v.terms = append(v.terms, term)
		v.byTerm.put(term, id)
	}
	return id
}
