package format

import (
	"strings"
	"testing"

	"searchd/internal/testkit/check"
)

func TestALongStringKeepsAllItsWordsUpToItsLimit(t *testing.T) {
	longest := strings.Repeat("tea ", maxInPieces/4)
	docs, _ := read("a.jsonl", `{"text": "a", "kept": "`+longest+`", "over": "`+longest+`x"}`)
	check.Equal(t, docs[0].LeftOut, []string{"over"})
	words := 0
	for _, piece := range docs[0].Fields["kept"].([]any) {
		words += strings.Count(piece.(string), "tea")
	}
	check.Equal(t, words, maxInPieces/4)
}
