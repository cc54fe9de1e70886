package shop

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"

	"searchd/benchmarks/internal/corpus"
)

const (
	wordCount, brandCount, categoryCount = 50_000, 3_000, 300
	// The corpus's commonest words are those of grammar, which titles do without.
	skippedWords = 300
)

// A vocabulary has its commonest entries first. No two of them have the same stem, so a word
// matches the same records on a side that stems and on one that does not.
type vocabulary struct {
	words, brands, categories []string
}

// vocabularyOf takes English words from the corpus, so that typos and prefixes meet a real
// dictionary. Brands are made of syllables.
func vocabularyOf(path string) (v vocabulary, err error) {
	ranked, err := wordsByFrequency(path)
	if err != nil {
		return v, err
	}
	taken := stems{}
	for _, word := range slices.Concat(colors, ranked[:min(skippedWords, len(ranked))]) {
		taken.add(word)
	}
	ranked = slices.DeleteFunc(ranked, func(word string) bool { return !taken.add(word) })
	if len(ranked) < categoryCount+wordCount {
		return v, fmt.Errorf("%s has only %d distinct words", path, len(ranked))
	}
	v.categories, v.words = ranked[wordCount/50:][:categoryCount], slices.Concat(ranked[:wordCount/50], ranked[wordCount/50+categoryCount:])[:wordCount]
	for random := rand.New(rand.NewPCG(3, 4)); len(v.brands) < brandCount; {
		var name []byte
		for range 2 + random.IntN(3) {
			name = append(name, "bcdfgklmnprstvxz"[random.IntN(16)], "aeiou"[random.IntN(5)])
		}
		if taken.add(string(name)) {
			v.brands = append(v.brands, strings.ToUpper(string(name[:1]))+string(name[1:]))
		}
	}
	return v, nil
}

// wordsByFrequency returns the words of 4 to 12 small letters.
func wordsByFrequency(path string) ([]string, error) {
	counts := map[string]int{}
	for p, err := range corpus.Read(path) {
		if err != nil {
			return nil, err
		}
		for word := range strings.FieldsSeq(p.Text) {
			if word = strings.TrimRight(word, ".,;:"); len(word) >= 4 && len(word) <= 12 && isSmallLetters(word) {
				counts[word]++
			}
		}
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }), nil
}

func isSmallLetters(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' })
}

type stems map[string]bool

// add says whether the word's stem is new.
func (s stems) add(word string) bool {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	known := s[env.Current()]
	s[env.Current()] = true
	return !known
}
