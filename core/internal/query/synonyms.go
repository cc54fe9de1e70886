package query

import "slices"

// addSynonyms adds the equals of the typed words to s.alternatives.
func (s *Searcher) addSynonyms() {
	terms := make([]string, len(s.typed))
	for i, word := range s.typed {
		if !word.starred {
			terms[i] = s.plainTerm(word.Term)
		}
	}
	for equal := range s.request.Synonyms.Equals(s.index.Analyser, terms) {
		phrase := equal.Phrase
		if s.hash != nil {
			phrase = slices.Clone(phrase)
			for i := range phrase {
				phrase[i].Term = s.storedTerm(phrase[i].Term)
			}
		}
		s.alternatives = append(s.alternatives, alternative{words: s.typed[equal.From:equal.To], terms: phrase, synonym: true})
	}
}
