package query

import (
	"slices"

	"searchd/core/internal/analysis"
	"searchd/core/internal/lexical"
)

// parse turns the text of a search into s.words. Stop words are dropped unless
// they are required or all there is, and a repeated word counts again.
func (s *Searcher) parse() {
	s.words, s.tokens = lexical.Query{Words: s.words.Words[:0]}, s.tokens[:0]
	s.expandable, s.prefixes = s.expandable[:0], nil
	s.typed, s.alternatives = s.typed[:0], s.alternatives[:0]
	if s.request.Web {
		for c := range clauses(s.request.Text, s.index.Searchable) {
			s.addClause(c)
		}
	} else {
		s.addClause(clause{text: s.request.Text, last: true})
	}
	onlyStop := len(s.words.Words) == 0 && !slices.ContainsFunc(s.tokens, func(w analysis.Word) bool { return !w.Stop })
	for i, token := range s.tokens {
		if onlyStop || !token.Stop {
			s.addWord(token.Term).Times += tokenShare(s.tokens, i) - 1
		}
	}
	if s.request.Match != MatchAny {
		s.markCounted()
	}
	s.findAlternatives()
}

// addClause leaves optional words in s.tokens.
func (s *Searcher) addClause(c clause) {
	start := len(s.tokens)
	s.tokens = s.appendWords(s.tokens, c.text)
	if len(s.tokens) == start {
		return
	}
	unfinished := s.unfinished(c, s.tokens[len(s.tokens)-1])
	s.noteTyped(c, s.tokens[start:], unfinished)
	if c.role == optional {
		if s.request.Typos || unfinished {
			s.noteExpandable(c, s.tokens[start:], unfinished)
		}
		return
	}
	// Another spelling of the same identifier has other subwords, so none is required.
	tokens := slices.DeleteFunc(s.tokens[start:], func(w analysis.Word) bool { return w.Kind == analysis.Subword })
	s.tokens = s.tokens[:start]
	if unfinished {
		s.addPrefix(c, tokens)
		return
	}
	if c.role == required {
		for _, token := range tokens {
			word := s.addWord(token.Term)
			word.Required = true
			if len(tokens) > 1 {
				word.InPhrases++
			}
		}
		if len(tokens) == 1 && c.in == 0 {
			return
		}
	}
	phrase := make(lexical.Phrase, len(tokens))
	for i, token := range tokens {
		phrase[i] = lexical.PhraseTerm{Term: token.Term, Offset: token.Position - tokens[0].Position, In: c.in}
	}
	phrases := &s.words.Excluded
	if c.role == required {
		phrases = &s.words.Phrases
	}
	if !slices.ContainsFunc(*phrases, func(other lexical.Phrase) bool { return slices.Equal(other, phrase) }) {
		*phrases = append(*phrases, phrase)
	}
}

// appendWords appends the words of text, with their terms as they are stored.
func (s *Searcher) appendWords(dst []analysis.Word, text string) []analysis.Word {
	start := len(dst)
	dst = s.index.Analyser.Words(dst, text)
	for i := start; s.hash != nil && i < len(dst); i++ {
		dst[i].Term = s.storedTerm(dst[i].Term)
	}
	return dst
}

// storedTerm hashes a term of a scope with keyed terms, and remembers what it was.
func (s *Searcher) storedTerm(plain string) string {
	if s.plain == nil {
		s.plain = map[string]string{}
	}
	stored := s.hash(plain)
	s.plain[stored] = plain
	return stored
}

func (s *Searcher) addWord(term string) *lexical.Word {
	i := slices.IndexFunc(s.words.Words, func(w lexical.Word) bool { return w.Term == term })
	if i < 0 {
		i, s.words.Words = len(s.words.Words), append(s.words.Words, lexical.Word{Term: term})
	}
	s.words.Words[i].Times++
	return &s.words.Words[i]
}

// tokenShare returns how many times token i counts. The subwords of an identifier count
// once between them, or one long identifier would outweigh the rest of its query.
func tokenShare(tokens []analysis.Word, i int) float64 {
	from, to := i, i
	for from >= 0 && tokens[from].Kind == analysis.Subword {
		from--
	}
	for to < len(tokens) && tokens[to].Kind == analysis.Subword {
		to++
	}
	share := 1 / float64(max(to-from-1, 1))
	if tokens[i].Half {
		return share / 2
	}
	return share
}
