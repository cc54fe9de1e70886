package tokeniser

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"searchd/internal/testkit/check"
)

const testTemplate = `"post_processor": {"type": "RobertaProcessing", "cls": ["", 0], "sep": ["", 0]}`

var unigramPieces = strings.Fields(`<unk> ▁ a b ▁a ▁ab ab ba bab aaa é "\ ]," ▁é中 中x`)

// unigramScore lets no two cuts of different pieces tie.
func unigramScore(id int) float64 { return -math.Sqrt(float64(2*id + 3)) }

func unigramJSON() string {
	var entries [][]any
	for id, piece := range unigramPieces {
		entries = append(entries, []any{piece, unigramScore(id)})
	}
	return fmt.Sprintf(`{%s, "added_tokens": [{"id": 20, "content": "<m>", "lstrip": true}],
		"normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}, {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}]},
		"pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"},
		"model": {"type": "Unigram", "unk_id": 0, "vocab": %s}}`, testTemplate, check.Must(json.MarshalIndent(entries, "", " ")))
}

// likeliest tries every cut of a word.
func likeliest(word string) float64 {
	if word == "" {
		return 0
	}
	best, first := math.Inf(-1), string([]rune(word)[0])
	for id, piece := range unigramPieces {
		if rest, ok := strings.CutPrefix(word, piece); ok {
			best = max(best, unigramScore(id)+likeliest(rest))
		}
	}
	if !slices.Contains(unigramPieces, first) {
		best = max(best, unigramScore(len(unigramPieces)-1)-unknownPenalty+likeliest(word[len(first):]))
	}
	return best
}

func TestUnigramFindsTheLikeliestCutOfEachWord(t *testing.T) {
	tokeniser, random := check.Must(FromJSON(unigramJSON())), rand.New(rand.NewPCG(1, 1))
	parts := []string{"a", "a", "b", "b", "é", `"\`, `],"`, "中x", "é中x"}
	for range 5000 {
		var word string
		for range 1 + random.IntN(8) {
			word += parts[random.IntN(len(parts))]
		}
		var spelt string
		var score float64
		for _, id := range tokeniser.Append(nil, word, math.MaxInt) {
			spelt, score = spelt+unigramPieces[id], score+unigramScore(int(id))
		}
		if want := likeliest("▁" + word); spelt != "▁"+word || math.Abs(score-want) > 1e-9 {
			t.Fatalf("%q is spelt %q with the score %v, want %v", word, spelt, score, want)
		}
	}
}

func TestUnigramJoinsUnknownsAndSpacesAndFindsAddedTokens(t *testing.T) {
	got := check.Must(FromJSON(unigramJSON())).Append(nil, "azz   ａb <m>b ", math.MaxInt)
	check.Equal(t, fmt.Sprint(got), "[4 0 5 20 1 3 1]")
}

func FuzzScoredPiecesAreThoseThatTheJSONLibraryReads(f *testing.F) {
	f.Add(`[["a", -1.5], [ "\"\\\u00e9" , -2e1 ]]`)
	f.Fuzz(func(t *testing.T, list string) {
		got, _ := cutScoredPieces(`{"vocab":` + list + "}")
		var want [][]any
		if got == nil || json.Unmarshal([]byte(list), &want) != nil {
			return
		}
		for id, entry := range want {
			piece, _ := entry[0].(string)
			score, isNumber := entry[len(entry)-1].(float64)
			if len(entry) != 2 || !isNumber {
				return
			}
			check.Equal(t, got.score(int32(id)), score)
			if _, ok := got.vocabulary.find(piece); !ok && piece != "" && !strings.Contains(piece, "\ufffd") {
				t.Fatalf("%q is missing", piece)
			}
		}
	})
}

func FuzzACharsMapSkipsASCIIAsThePlainStepsWould(f *testing.F) {
	// Its one key is "b", which gives "xy".
	units := make([]byte, 4+4*256)
	units[1], units[4+4*'b'], units[4+4*'b'+1], units[4+4*('b'^1)+3] = 4, 'b', 1|1<<2, 0x80
	f.Add(append(units, "xy\x00"...), "abc b\u0301 ab\r\né\u0600aa")
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		m, err := newCharsMap(strings.Trim(string(check.Must(json.Marshal(data))), `"`))
		if err != nil {
			return
		}
		text = strings.ToValidUTF8(text, "?")
		var plain strings.Builder
		m.replace(&plain, text)
		check.Equal(t, m.normalise(text), plain.String())
	})
}
