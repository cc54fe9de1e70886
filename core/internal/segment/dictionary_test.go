package segment

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/core/internal/analysis"
	"searchd/internal/testkit/check"
)

func TestSeekingEqualsASearchOfAllTheTerms(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 8))
	// Few letters give long shared starts, and the first word's postings need more than a byte to count.
	word := func() string {
		letters := []byte([]string{"", "aaaaaaaa"}[r.IntN(2)])
		for range 1 + r.IntN(7) {
			letters = append(letters, "abc"[r.IntN(3)])
		}
		return string(letters)
	}
	analyser, err := analysis.New("none")
	check.NoError(t, err)
	for _, size := range []int{1, 3, 16, 17, 70, 2000} {
		var chunks []Chunk
		common, counts := word(), map[string]int{}
		for range size {
			words := slices.Compact([]string{common, word()})
			chunks = append(chunks, Chunk{Text: strings.Join(words, " ")})
			for _, w := range words {
				counts[w]++
			}
		}
		var data bytes.Buffer
		check.NoError(t, Write(&data, Analyse(analyser, []*Source{{ID: "a", Sections: []Section{{Chunks: chunks}}}}), Params{}))
		s, err := FromBytes(data.Bytes())
		check.NoError(t, err)

		var terms Terms
		var all []string
		var offsets []int
		for terms.Reset(s); terms.Next(); {
			all, offsets = append(all, string(terms.Term())), append(offsets, terms.offset)
		}
		for range 2000 {
			key := word()
			at, _ := slices.BinarySearch(all, key)
			found := terms.Seek(key)
			if found != (at < len(all)) || found && (string(terms.Term()) != all[at] || terms.offset != offsets[at]) {
				t.Fatalf("of %d terms, %q leads to %q, and not to number %d", len(all), key, terms.Term(), at)
			}
			if got := s.Postings(key).Count; got != counts[key] {
				t.Fatalf("%q has %d postings, want %d", key, got, counts[key])
			}
		}
	}
}
