package query

import (
	"slices"

	"searchd/core/internal/analysis"
	"searchd/core/internal/lexical"
)

// parse turns the text of a search into s.words: any of its words, less the
// stop words unless they are all it has. A repeated word counts again.
func (s *search) parse() {
	s.tokens = s.Analyser.Words(s.tokens[:0], s.Text)
	onlyStop := !slices.ContainsFunc(s.tokens, func(w analysis.Word) bool { return !w.Stop })
	s.words = lexical.Query{Words: s.words.Words[:0]}
	for _, token := range s.tokens {
		if onlyStop || !token.Stop {
			s.addWord(token.Term)
		}
	}
}

func (s *search) addWord(term string) *lexical.Word {
	i := slices.IndexFunc(s.words.Words, func(w lexical.Word) bool { return w.Term == term })
	if i < 0 {
		i, s.words.Words = len(s.words.Words), append(s.words.Words, lexical.Word{Term: term})
	}
	s.words.Words[i].Times++
	return &s.words.Words[i]
}
