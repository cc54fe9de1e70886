package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"searchd/core"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testenv"
	"searchd/plugins/embedders/internal/wordpiece"
)

const miniLM = "sentence-transformers/all-MiniLM-L6-v2"

var oddTexts = []string{
	"", " ", "\t\r\n", "Hello, world!", "don't re-index e.g. 3.14 $5 a+b=c `x` ~y|z^",
	"Crème brûlée, naïve café; Ångström, ǅ, ß, ẞ, ﬁn", "cre\u0300me \u0301alone a\u0316\u0301\u0328b", "İstanbul ISPARTA ıİ", "ΟΔΟΣ Σίσυφος ΐ",
	"Привет, ЁЖИК й", "北京欢迎你。東京タワーへ、ガギグ！", "한국어 텍스트 각", "\uf900\U0002f800 \U0002b820 ＡＢＣ１２３", "مَرْحَبًا بالعالم، שָׁלוֹם", "नमस्ते क़ि ภาษาไทยน้ำ",
	"🙂 I ❤\ufe0f Go👩\u200d💻!🇩🇪", "a\x00b\x01c\x7fd\u0085e\u200bf\u00adg\ufeffh\ufffdi\ue000j\vk\fl", "a\u00a0b\u2028c\u3000d\u2003e", "x≠y ≮ ; ` ΅ “quoted” … — ¿qué?",
	"[CLS] a[SEP]b [MASK] [mask] [UNK][PAD] [unused1] [SEP [[SEP]] [S\u200bEP]", "##ing ## #tag",
	strings.Repeat("a", 100), strings.Repeat("a", 101), strings.Repeat("é", 100), strings.Repeat("я", 101), strings.Repeat("ab", 2000) + " end",
	strings.Repeat("a\u0301\u200b", 100), strings.Repeat("word ", 253), strings.Repeat("word ", 254), strings.Repeat("word ", 253) + "unbelievably",
	strings.Repeat("Longer than the window, by far. ", 200),
}

// sample returns the first documents of a collection of the shared data.
func sample(t testing.TB, collection string, count int) (texts []string) {
	f, err := os.Open(testenv.Shared(t, "data/"+collection+"/corpus.jsonl.gz"))
	check.NoError(t, err)
	defer f.Close()
	unzipped, err := gzip.NewReader(f)
	check.NoError(t, err)
	for lines := json.NewDecoder(unzipped); lines.More() && len(texts) < count; {
		var doc struct{ Title, Text string }
		check.NoError(t, lines.Decode(&doc))
		texts = append(texts, doc.Title+"\n"+doc.Text)
	}
	return texts
}

func variedTexts(t testing.TB, each int) []string {
	texts := slices.Clone(oddTexts)
	for _, collection := range []string{"scifact", "cranfield", "xquad-en", "xquad-de", "xquad-th", "xquad-zh"} {
		texts = append(texts, sample(t, collection, each)...)
	}
	return texts
}

type reference struct {
	Tokeniser string
	IDs       [][]int32
	Vectors   [][]float64
}

var scriptImports = map[string][]string{
	"plain_bert.py": {"huggingface_hub", "numpy", "tokenizers"},
	"reference.py":  {"huggingface_hub", "numpy", "onnxruntime", "tokenizers"},
}

func askScript(t *testing.T, script, mode, model string, texts []string) (answer reference) {
	input, err := json.Marshal(texts)
	check.NoError(t, err)
	python := testenv.Python(t, scriptImports[script]...)
	cmd := exec.CommandContext(t.Context(), python, "testdata/"+script, mode, model)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
	output, err := cmd.Output()
	check.NoError(t, err)
	check.NoError(t, json.Unmarshal(output, &answer))
	if len(answer.IDs) != len(texts) {
		t.Fatalf("the reference answered for %d of %d texts", len(answer.IDs), len(texts))
	}
	return answer
}

// everyCharacter puts each inside a word, and also makes random mixtures.
func everyCharacter() (texts []string) {
	var b strings.Builder
	for r := range unicode.MaxRune + 1 {
		if utf8.ValidRune(r) {
			b.WriteString("a" + string(r) + "b ")
		}
		if r%64 == 63 {
			texts = append(texts, b.String())
			b.Reset()
		}
	}
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune(strings.Join(oddTexts[:21], ""))
	for range 20_000 {
		var text []rune
		for range 6 {
			text = append(text, alphabet[random.IntN(len(alphabet)-6):][:1+random.IntN(6)]...)
		}
		texts = append(texts, string(text))
	}
	return texts
}

func TestTokenIDsEqualTheReferenceTokenisers(t *testing.T) {
	const cased = "google-bert/bert-base-multilingual-cased" // It keeps case and accents.
	testenv.Models(t, miniLM, cased)
	texts := append(variedTexts(t, 200), everyCharacter()...)
	for _, model := range []string{miniLM, cased} {
		t.Run(model, func(t *testing.T) {
			t.Parallel()
			want := askScript(t, "reference.py", "ids", model, texts)
			file, err := os.ReadFile(want.Tokeniser)
			check.NoError(t, err)
			tokeniser, err := wordpiece.FromJSON(string(file))
			check.NoError(t, err)
			wrong := 0
			for i, text := range texts {
				got := append(tokeniser.Append([]int32{tokeniser.Start}, text, math.MaxInt), tokeniser.End)
				if !slices.Equal(got, want.IDs[i]) {
					t.Errorf("%+q\n got %v\nwant %v", text, got, want.IDs[i])
					wrong++
					if wrong == 5 {
						t.FailNow()
					}
				}
			}
		})
	}
}

func TestVectorsAgreeWithONNXRuntime(t *testing.T) {
	testenv.Models(t, miniLM, "Xenova/all-MiniLM-L6-v2") // The reference reads this ONNX copy.
	texts := variedTexts(t, 12)
	want := askScript(t, "reference.py", "vectors", miniLM, texts)
	e := open(t, map[string]string{"model": miniLM})
	least := 1.0
	for i, vector := range embed(t, e, false, texts...) {
		c := cosine(vector, want.Vectors[i])
		least = min(least, c)
		if !(c >= 0.9999) {
			t.Errorf("cosine %f for %+q", c, texts[i])
		}
		if count, err := e.CountTokens(t.Context(), "", texts[i]); err != nil || count != len(want.IDs[i])-2 {
			t.Errorf("%d tokens, %v; want %d for %+q", count, err, len(want.IDs[i])-2, texts[i])
		}
	}
	t.Logf("least cosine of %d: 1 - %.1e", len(texts), 1-least)
}

// BenchmarkMiniLM embeds SciFact's abstracts, most of which fill the window.
func BenchmarkMiniLM(b *testing.B) {
	testenv.Models(b, miniLM)
	e, chunks := open(b, map[string]string{"model": miniLM}), sample(b, "scifact", 32)
	embed(b, e, false, chunks...)
	b.Run("chunks", func(b *testing.B) {
		for b.Loop() {
			embed(b, e, false, chunks...)
		}
		b.ReportMetric(float64(b.N*len(chunks))/b.Elapsed().Seconds(), "chunks/s")
	})
	query := func(b *testing.B) {
		for b.Loop() {
			embed(b, e, true, "how does the scheduler choose the next task")
		}
	}
	b.Run("query", query)
	b.Run("query-during-bulk", func(b *testing.B) {
		ctx, done := b.Context(), make(chan struct{})
		go func() {
			defer close(done)
			for err := error(nil); err == nil; {
				_, err = e.Embed(ctx, core.Texts{Items: chunks})
			}
		}()
		b.Cleanup(func() { <-done })
		query(b)
	})
	b.Run("count", func(b *testing.B) {
		b.SetBytes(int64(len(strings.Join(chunks, ""))))
		for b.Loop() {
			for _, chunk := range chunks {
				_, err := e.CountTokens(b.Context(), "", chunk)
				check.NoError(b, err)
			}
		}
	})
}
