package tokeniser

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"searchd/internal/testkit/check"
)

var (
	bpeMerges = []string{"a a", "Ġ a", "a b", "aa a", "b ab", "Ġ Ġ", "' s", "1 1", "Ã ©", "Ġa b", "aa aa", "Ċ Ċ"}
	bpePieces = strings.Fields("a b s 1 ' Ġ Ċ Ã © " + strings.ReplaceAll(strings.ReplaceAll(strings.Join(bpeMerges, "|"), " ", ""), "|", " "))
)

func bpeJSON() string {
	ids := map[string]int{}
	for id, piece := range bpePieces {
		ids[piece] = id
	}
	return fmt.Sprintf(`{%s, "normalizer": null, "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": false},
		"model": {"type": "BPE", "vocab": %s, "merges": %s}}`, testTemplate, check.Must(json.Marshal(ids)), check.Must(json.Marshal(bpeMerges)))
}

var gpt2Word = regexp.MustCompile(`^(?:'s|'t|'re|'ve|'m|'ll|'d| ?\pL+| ?\pN+| ?[^\s\pL\pN]+|(\s+)\s\S|\s+)`)

// plainBPE looks for the best pair anew after every merge.
func plainBPE(text string) (ids []int32) {
	for text != "" {
		match := gpt2Word.FindStringSubmatch(text)
		word := match[0]
		if match[1] != "" {
			word = match[1]
		}
		text = text[len(word):]
		symbols := strings.Split(strings.NewReplacer(" ", "Ġ", "\n", "Ċ", "é", "Ã©").Replace(word), "")
		for rank := 0; rank < len(bpeMerges); rank++ {
			for i := range len(symbols) - 1 {
				if symbols[i]+" "+symbols[i+1] == bpeMerges[rank] {
					symbols, rank = slices.Replace(symbols, i, i+2, symbols[i]+symbols[i+1]), -1
					break
				}
			}
		}
		for _, symbol := range symbols {
			ids = append(ids, int32(slices.Index(bpePieces, symbol)))
		}
	}
	return ids
}

func TestBPEEqualsThePlainSteps(t *testing.T) {
	tokeniser, random := check.Must(FromJSON(bpeJSON())), rand.New(rand.NewPCG(1, 1))
	parts := []string{"a", "a", "a", "aaaaaaa", "b", "b", "s", "1", "'", " ", " ", "\n", "é"}
	for range 10_000 {
		var text string
		for range random.IntN(24) {
			text += parts[random.IntN(len(parts))]
		}
		want := plainBPE(text)
		if got := tokeniser.Append(nil, text, math.MaxInt); !slices.Equal(got, want) {
			t.Fatalf("%q\n got %v\nwant %v", text, got, want)
		}
		check.Equal(t, tokeniser.Count(text), len(want))
	}
}
