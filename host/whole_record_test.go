package host

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"searchd/core"
	"searchd/internal/testkit/check"
)

func TestAShortRecordIsCutAsThePlainChunkerItselfWould(t *testing.T) {
	found := findChunker(t, openHost(t, Options{CacheDir: sharedCache}), core.AutoChunker, "text/plain")
	guest := found.(plainChunker).chunker

	r, shortcuts := rand.New(rand.NewPCG(2, 6)), 0
	common := []string{"word ", "a ", "x", "é", "字", ". ", "Title\n=====\n\n", "\n", "\f", "\u00a0", "\x00", "\x7f"}
	rare := []string{"\r\n", "\ufeff", "\t", "\u2028"}
	for range 3000 {
		var text strings.Builder
		for size := r.IntN(1 << r.IntN(13)); text.Len() < size; {
			if r.IntN(size+8) == 0 {
				text.WriteString(rare[r.IntN(len(rare))])
			} else {
				text.WriteString(common[r.IntN(len(common))])
			}
		}
		doc := core.Document{Source: "doc", MediaType: "text/plain", Text: text.String(), MaxTokens: 1 + r.IntN(1<<r.IntN(12)), CountTokens: core.EstimateTokens}
		if !isOneChunk(&doc) {
			continue
		}
		shortcuts++
		got, err := found.Chunk(t.Context(), doc)
		check.NoError(t, err)
		want, err := guest.Chunk(t.Context(), doc)
		check.NoError(t, err)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%q in %d tokens: got %+v, want %+v", doc.Text, doc.MaxTokens, got, want)
		}
	}
	if shortcuts < 200 {
		t.Errorf("only %d texts took the shortcut", shortcuts)
	}
}
