package query

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"searchd/core/internal/analysis"
	"searchd/core/internal/lexical"
	"searchd/core/internal/rank"
)

// An alternative is another way to write some typed words in a row: a synonym, a word's two halves,
// or two words as one. It joins the group of each of those words, so a chunk that has it has them all.
type alternative struct {
	words   []typedWord
	terms   lexical.Phrase
	synonym bool
}

// A word is cut in two only if it has from shortestSplit to longestSplit characters.
const shortestSplit, longestSplit = 3, 32

// findAlternatives sets s.alternatives from the query's text alone. Most are in no chunk.
func (s *Searcher) findAlternatives() {
	if s.request.Synonyms != nil {
		s.addSynonyms()
	}
	for i := range s.typed[:min(len(s.typed), maxExpandable)] {
		word := &s.typed[i]
		if word.otherSpelling != "" && s.request.Match != MatchAny && !word.Stop {
			s.alternatives = append(s.alternatives, alternative{s.typed[i : i+1], lexical.Phrase{{Term: word.otherSpelling}}, true})
		}
		if s.request.Typos && word.mayBeMiswritten() {
			s.addSplits(s.typed[i : i+1])
			s.addDotted(s.typed[i : i+1])
			if i > 0 && s.typed[i-1].mayBeMiswritten() {
				s.addJoined(s.typed[i-1 : i+1])
			}
		}
	}
}

func (w *typedWord) mayBeMiswritten() bool {
	return w.Term != "" && w.Kind == analysis.Whole && !w.starred
}

// addSplits adds each way to write one word as two.
func (s *Searcher) addSplits(one []typedWord) {
	word := &one[0]
	if n := utf8.RuneCountInString(word.text); word.Stop || n < shortestSplit || n > longestSplit {
		return
	}
	for cut := range word.text {
		if cut == 0 || withinNumber(word.text[:cut], word.text[cut:]) {
			continue
		}
		first, ok := s.onlyWord(word.text[:cut])
		if !ok || first.Term == word.Term {
			continue
		}
		if second, ok := s.onlyWord(word.text[cut:]); ok && (!first.Stop || !second.Stop) {
			s.alternatives = append(s.alternatives, alternative{words: one, terms: lexical.Phrase{{Term: first.Term}, {Term: second.Term, Offset: 1}}})
		}
	}
}

// longestInitials is the most letters that are looked for with full stops between them.
const longestInitials = 5

// addDotted adds U.S.A for USA, and for a word with full stops or underscores the one without. Either
// is one word, so neither a split nor a join finds it.
func (s *Searcher) addDotted(one []typedWord) {
	word := &one[0]
	if word.Stop || strings.ContainsFunc(word.text, unicode.IsDigit) {
		return
	}
	other := strings.Join(strings.FieldsFunc(word.text, func(r rune) bool { return r == '.' || r == '_' }), "")
	if other == word.text && utf8.RuneCountInString(other) <= longestInitials {
		other = strings.Join(strings.Split(other, ""), ".")
	}
	if other == word.text {
		return
	}
	if written, ok := s.onlyWord(other); ok && !written.Stop && written.Term != word.Term {
		s.alternatives = append(s.alternatives, alternative{words: one, terms: lexical.Phrase{{Term: written.Term}}})
	}
}

// addJoined adds two words written as one.
func (s *Searcher) addJoined(two []typedWord) {
	a, b := &two[0], &two[1]
	if a.Stop && b.Stop || withinNumber(a.text, b.text) {
		return
	}
	if joined, ok := s.onlyWord(a.text + b.text); ok && !joined.Stop && joined.Term != a.Term {
		s.alternatives = append(s.alternatives, alternative{words: two, terms: lexical.Phrase{{Term: joined.Term}}})
	}
}

// withinNumber reports whether digits meet where two texts do. 12 50 is not 1250.
func withinNumber(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	return unicode.IsDigit(last) && unicode.IsDigit(first)
}

// onlyWord analyses a text that should be one word and nothing else.
func (s *Searcher) onlyWord(text string) (word analysis.Word, ok bool) {
	s.tokens = s.appendWords(s.tokens[:0], text)
	if len(s.tokens) == 0 {
		return word, false
	}
	word = s.tokens[0]
	return word, word.Kind == analysis.Whole && word.To-word.From == len(text)
}

// countAlternatives notes, under their plain names, how many chunks have each phrase or term that
// tieParts and addAlternatives will ask about.
func (s *Searcher) countAlternatives(ctx context.Context, chunks map[string]int) error {
	var phrases []lexical.Phrase
	for _, a := range s.alternatives {
		phrases = append(phrases, a.terms)
	}
	if before, last := s.lastParts(); last != nil && last.isOneCharacter() {
		phrases = append(phrases, inARow(before.Term, last.Term, before, last))
	}
	for _, phrase := range phrases {
		located, err := s.locate(ctx, phrase)
		if err != nil {
			return err
		}
		chunks[s.plainTerm(s.nameOf(phrase))] = located.Chunks
	}
	return nil
}

// addAlternatives puts those that some chunk has among the words.
func (s *Searcher) addAlternatives(ctx context.Context) error {
	for _, a := range s.alternatives {
		located, err := s.locate(ctx, a.terms)
		if err != nil {
			return err
		}
		if located.Chunks == 0 && s.jointChunks(a.terms) == 0 {
			continue
		}
		word := lexical.Word{Term: s.nameOf(a.terms), Distance: 1, Synonym: a.synonym}
		if len(a.terms) > 1 {
			word.Phrase = new(located)
		}
		if err := s.insertAfterEach(a.words, word); err != nil {
			return err
		}
	}
	return nil
}

// insertAfterEach adds a word to the groups of some typed words, leaving out their stop words
// unless they have no others.
func (s *Searcher) insertAfterEach(typed []typedWord, word lexical.Word) error {
	if !slices.ContainsFunc(typed, func(w typedWord) bool { return s.headOf(w.Term) >= 0 }) {
		s.ensureHead(typed[0].Term)
	}
	for _, w := range typed {
		head := s.headOf(w.Term)
		if head < 0 || w.Term == word.Term {
			continue
		}
		same := func(other lexical.Word) bool { return other.Term == word.Term && other.Synonym == word.Synonym }
		if word.Typed = w.text; !slices.ContainsFunc(s.words.Words[head+1:s.words.GroupEnd(head)], same) {
			if err := s.insert(head, word); err != nil {
				return err
			}
		}
	}
	return nil
}

// insert puts a word at the end of a group.
func (s *Searcher) insert(head int, word lexical.Word) error {
	s.words.Words = slices.Insert(s.words.Words, s.words.GroupEnd(head), word)
	return s.hold(lexical.Memory(&lexical.Query{Words: s.words.Words[:1]}, len(s.leaves)))
}

// locate finds a phrase in the leaves, once for a search. Of a single term it only counts the chunks.
func (s *Searcher) locate(ctx context.Context, phrase lexical.Phrase) (lexical.Located, error) {
	if len(phrase) == 1 {
		return lexical.Located{Chunks: rank.ChunksWith(s.leaves, phrase[0].Term)}, nil
	}
	if i := slices.IndexFunc(s.located, func(l lexical.Located) bool { return slices.Equal(l.Terms, phrase) }); i >= 0 {
		return s.located[i], nil
	}
	located, err := s.lexical.Locate(ctx, s.leaves, phrase)
	if err != nil {
		return located, err
	}
	s.located = append(s.located, located)
	return located, s.hold(located.Memory)
}

// chunksAnywhere returns the number of chunks with a phrase in all the scopes of the search.
func (s *Searcher) chunksAnywhere(ctx context.Context, phrase lexical.Phrase) (int, error) {
	if s.request.Statistics != nil {
		return s.jointChunks(phrase), nil
	}
	located, err := s.locate(ctx, phrase)
	return located.Chunks, err
}

func (s *Searcher) jointChunks(phrase lexical.Phrase) int {
	if s.request.Statistics == nil {
		return 0
	}
	return s.request.Statistics.Chunks[s.plainTerm(s.nameOf(phrase))]
}

// nameOf returns what stands for a phrase in statistics and explanations: its terms, with spaces between.
func (s *Searcher) nameOf(phrase lexical.Phrase) string {
	if len(phrase) == 1 {
		return phrase[0].Term
	}
	stored, plain := make([]string, len(phrase)), make([]string, len(phrase))
	for i, t := range phrase {
		stored[i], plain[i] = t.Term, s.plainTerm(t.Term)
	}
	name := strings.Join(stored, " ")
	if s.hash != nil {
		s.plain[name] = strings.Join(plain, " ")
	}
	return name
}
