package core

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"searchd/internal/limits"
)

// Synonyms are groups of words or phrases, each of which stands for the others of its group in a
// query. An engine knows them by their address: to change them, give it others.
type Synonyms [][]string

// Check says why the groups cannot be a scope's, or returns nil.
func (s Synonyms) Check() error {
	if err := checkCount("synonyms", len(s), limits.SynonymGroups); err != nil {
		return err
	}
	size := 0
	for i, group := range s {
		if len(group) < 2 || len(group) > limits.SynonymsInOne {
			return invalid(fmt.Sprintf("synonyms[%d]", i), `must have 2 to %d equals, such as ["tv", "flat screen"], and has %d`, limits.SynonymsInOne, len(group))
		}
		for j, phrase := range group {
			if strings.TrimSpace(phrase) == "" || len(phrase) > limits.Synonym || !utf8.ValidString(phrase) {
				return invalid(fmt.Sprintf("synonyms[%d][%d]", i, j), "must be a word or a phrase, of at most %d bytes of UTF-8", limits.Synonym)
			}
			size += len(phrase)
		}
	}
	if size > limits.Synonyms {
		return invalid("synonyms", "have %d bytes in all, and the limit is %d: leave out some groups", size, limits.Synonyms)
	}
	return nil
}
