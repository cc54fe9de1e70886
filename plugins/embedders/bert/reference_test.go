package main

import (
	"bytes"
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
	"searchd/internal/testkit/modeltest"
	"searchd/internal/testkit/testenv"
	"searchd/plugins/internal/tokeniser"
)

const (
	miniLM       = "sentence-transformers/all-MiniLM-L6-v2"
	granite      = "ibm-granite/granite-embedding-small-english-r2"
	multilingual = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
	mpnet        = "sentence-transformers/all-mpnet-base-v2"
	roberta      = "sentence-transformers/all-distilroberta-v1"
	xlmRoBERTa   = "FacebookAI/xlm-roberta-base"
)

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

// everyCharacter puts each inside a word.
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
	return texts
}

func mixtures() (texts []string) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune(strings.Join(modeltest.OddTexts[:modeltest.ShortTexts], ""))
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
	models := []string{miniLM, cased, mpnet, multilingual, granite, roberta}
	testenv.Models(t, models...)
	texts := append(modeltest.VariedTexts(t, 200), mixtures()...)
	for _, model := range models {
		t.Run(model, func(t *testing.T) {
			t.Parallel()
			texts := texts
			if model != mpnet && model != roberta { // These treat characters as two of the others do.
				texts = slices.Concat(texts, everyCharacter())
			}
			want := askScript(t, "reference.py", "ids", model, texts)
			file, err := os.ReadFile(want.Tokeniser)
			check.NoError(t, err)
			ours, err := tokeniser.FromJSON(string(file))
			check.NoError(t, err)
			wrong := 0
			for i, text := range texts {
				got, _ := ours.Single.Fill(nil, nil, ours.Append(nil, text, math.MaxInt), nil)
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
	texts := modeltest.VariedTexts(t, 12)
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

func TestVectorsAgreeWithSentenceTransformers(t *testing.T) {
	// The larger models take fewer texts, and so only one that is longer than the window.
	all, short := modeltest.VariedTexts(t, 2), modeltest.OddTexts[:modeltest.ShortTexts]
	some := slices.Concat(short, modeltest.Sample(t, "scifact", 1))
	jobs := []modeltest.Job{
		{Model: miniLM, Texts: some, Dimensions: 100},
		{Model: miniLM, Texts: some, Variant: "dense and prompts"},
		{Model: granite, Texts: all, Window: 512},
		{Model: multilingual, Texts: all},
		{Model: mpnet, Texts: some},
		{Model: roberta, Texts: some},
		{Model: xlmRoBERTa, Texts: short},
	}
	for i, want := range modeltest.Ask(t, jobs) {
		job := jobs[i]
		t.Run(job.Model+" "+job.Variant, func(t *testing.T) {
			e := open(t, job.Options(want))
			measure := func(precision string) (least, mean float64) {
				got := append(embedIn(t, e, precision, false, job.Texts...), embedIn(t, e, precision, true, job.Texts[:4]...)...)
				least = 1
				for j, vector := range slices.Concat(want.Documents, want.Queries) {
					check.Equal(t, len(got[j]), len(vector))
					c := cosine(got[j], vector)
					least, mean = min(least, c), mean+c/float64(len(got))
				}
				t.Logf("%s: of %d cosines the least is %.6f, and the mean %.6f", precision, len(got), least, mean)
				return least, mean
			}
			if least, _ := measure(core.Float32); !(least >= 0.9999) {
				t.Error("float32 is too far from the reference")
			}
			// RoBERTa's huge activations magnify the rounding of its weights, most in texts with few words.
			if _, mean := measure(core.Int8); !(mean >= 0.997 || job.Model == roberta && mean >= 0.98) {
				t.Error("int8 is too far from the reference")
			}
		})
	}
}
