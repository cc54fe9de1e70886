package tokeniser

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

var pieces = strings.Fields("[UNK] [CLS] [SEP] a b ab abb ##a ##b ##ba ##bab e ##e é ##é A ##B i ##\u0307 , [ ] \" \\ : 中 ᄀ ##ᅡ 가 = ##\U0001d165 ##\U0001d16d")

func tokenizerJSON(lowercase bool) string {
	ids := map[string]int{}
	for id, piece := range pieces {
		ids[piece] = id
	}
	vocabulary, _ := json.Marshal(ids)
	return fmt.Sprintf(`{"added_tokens": [{"id": 2, "content": "[SEP]"}],
		"normalizer": {"type": "BertNormalizer", "strip_accents": null, "lowercase": %t},
		"pre_tokenizer": {"type": "BertPreTokenizer"},
		"post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
		"model": {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 6, "vocab": %s}}`, lowercase, vocabulary)
}

func load(t testing.TB, lowercase bool) *Tokeniser {
	tokeniser, err := FromJSON(tokenizerJSON(lowercase))
	if err != nil {
		t.Fatal(err)
	}
	return tokeniser
}

// plainIDs takes one step at a time, over the whole text.
func plainIDs(text string, lowercase bool) (ids []int32) {
	drop := func(s string, unwanted func(rune) bool) string {
		return string(slices.DeleteFunc([]rune(s), unwanted))
	}
	for i, piece := range strings.Split(text, "[SEP]") {
		if i > 0 {
			ids = append(ids, 2)
		}
		piece = drop(piece, isNoise)
		if lowercase {
			piece = strings.ToLower(drop(norm.NFD.String(piece), isAccent))
		}
		var spaced string
		for _, r := range piece {
			if isHan(r) || isPunctuation(r) {
				spaced += " " + string(r) + " "
			} else {
				spaced += string(r)
			}
		}
		for _, word := range strings.Fields(spaced) {
			ids = append(ids, plainPieces([]rune(word))...)
		}
	}
	return ids
}

func plainPieces(word []rune) (ids []int32) {
	for prefix, end := "", len(word); len(word) > 0; end-- {
		if end == 0 || len(word) > 6 {
			return []int32{0}
		}
		if id := slices.Index(pieces, prefix+string(word[:end])); id >= 0 {
			ids, word, prefix = append(ids, int32(id)), word[end:], "##"
			end = len(word) + 1
		}
	}
	return ids
}

func TestOnePassEqualsThePlainSteps(t *testing.T) {
	pieces := append(strings.Fields("a a a b b b A B é É e İ , [ ] \" \\ 中 가 ≠ z [SEP] [sep] \u0301 \u034f \u200b \x00 \xff \U0001d16d \U0001d165"), " ", " ", "\n", "\u00a0")
	random := rand.New(rand.NewPCG(1, 1))
	for _, lowercase := range []bool{true, false} {
		tokeniser := load(t, lowercase)
		for range 20_000 {
			var text string
			for range random.IntN(16) {
				text += pieces[random.IntN(len(pieces))]
			}
			want, limit := plainIDs(text, lowercase), random.IntN(20)
			if got := tokeniser.Append(nil, text, limit); !slices.Equal(got, want[:min(limit, len(want))]) {
				t.Fatalf("%+q, lowercase %t, limit %d\n got %v\nwant %v", text, lowercase, limit, got, want)
			}
			if got := tokeniser.Count(text); got != len(want) {
				t.Fatalf("%+q has %d tokens, want %d", text, got, len(want))
			}
		}
	}
}

func TestVocabTxtFollowsItsConfig(t *testing.T) {
	for config, want := range map[string]string{
		"":                         "ab ##e [CLS] 中 中",
		`{"do_lower_case": false}`: "A ##B ##é [CLS] 中 中",
		`{"strip_accents": false, "tokenize_chinese_chars": false}`: "ab ##é [CLS] [UNK]",
	} {
		tokeniser, err := FromLines(strings.Join(pieces, "\n"), config)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, id := range tokeniser.Append(nil, "ABé[CLS]中中", math.MaxInt) {
			got = append(got, pieces[id])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("with %s got %q, want %q", config, got, want)
		}
	}
}

func TestATokeniserThatWouldGiveOtherIDsIsRefused(t *testing.T) {
	for _, c := range []struct{ from, to, words string }{
		{"BertNormalizer", "Precompiled", "Precompiled"},
		{"BertPreTokenizer", "Metaspace", "Metaspace"},
		{"BertProcessing", "ByteLevel", "ByteLevel"},
		{`"model": {`, `"model": {"type": "WordLevel", `, "WordLevel"},
		{`"id": 2,`, `"id": 2, "single_word": true,`, "single_word"},
		{`"unk_token": "[UNK]"`, `"unk_token": "<unk>"`, "<unk>"},
		{`"a":3`, `"a":-3`, "bad id"},
	} {
		if _, err := FromJSON(strings.Replace(tokenizerJSON(true), c.from, c.to, 1)); err == nil || !strings.Contains(err.Error(), c.words) {
			t.Errorf("with %s got %v", c.to, err)
		}
	}
}

func FuzzIDsStayInsideTheVocabulary(f *testing.F) {
	f.Add(tokenizerJSON(true), "abba, É中[SEP]\U0001d16d\U0001d165")
	f.Add(unigramJSON(), "ab  zé中<m>")
	f.Add(bpeJSON(), "aaaa's  é\n\n1")
	f.Fuzz(func(t *testing.T, file, text string) {
		tokeniser, err := FromJSON(file)
		if err != nil {
			return
		}
		ids := tokeniser.Append(nil, text, math.MaxInt)
		if len(ids) != tokeniser.Count(text) || slices.ContainsFunc(ids, func(id int32) bool { return id < 0 || int(id) >= tokeniser.Size() }) {
			t.Fatalf("ids %v, with a count of %d and a size of %d", ids, tokeniser.Count(text), tokeniser.Size())
		}
	})
}
