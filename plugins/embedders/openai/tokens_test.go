package main

import (
	"os"
	"path/filepath"
	"sort"
	"strings"
	"testing"

	"searchd/host"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/modeltest"
	"searchd/internal/testkit/testenv"
)

func TestNoChunkSizedByTheEstimateIsOverTheWindow(t *testing.T) {
	const room = 254
	models := []string{miniLM, "ibm-granite/granite-embedding-small-english-r2", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}
	testenv.Models(t, models...)
	chunks := map[string][]string{}
	for _, language := range []string{"en", "de", "th", "zh"} {
		chunks[language] = fullChunks(strings.Join(modeltest.Sample(t, "xquad-"+language, 240), "\n"), room, mostTokens)
	}
	for _, model := range models {
		exact := serve(t, lengths, func(p *host.Plugin) { p.Options["tokeniser"] = model })
		for language, texts := range chunks {
			over, total, most := 0, 0, 0
			for _, text := range texts {
				tokens := check.Must(exact.CountTokens(t.Context(), "", text))
				total, most = total+tokens, max(most, tokens)
				if tokens > room {
					over++
				}
			}
			t.Logf("%s, %s: %d of %d over, mean %d, most %d", model, language, over, len(texts), total/len(texts), most)
			if over > 0 {
				t.Errorf("%s counts more than %d tokens in %d chunks of %s", model, room, over, language)
			}
		}
	}
}

// fullChunks cuts a text into the longest pieces that have at most room tokens.
func fullChunks(text string, room int, count func(string) int) (chunks []string) {
	for rest := []rune(text); ; {
		reach := min(len(rest), 8*room)
		end := sort.Search(reach, func(n int) bool { return count(string(rest[:n+1])) > room })
		if end == len(rest) {
			return chunks
		}
		chunks, rest = append(chunks, string(rest[:end])), rest[end:]
	}
}

func TestTheEstimateCountsOtherLanguagesHigher(t *testing.T) {
	s := serve(t, lengths, nil)
	for text, want := range map[string]int{
		"The government": 3, "Die Regierung": 7, "да": 3, "北京": 5, "🙂": 4, "1\n2": 3,
		"of" + strings.Repeat(" word", 7): 8, "of" + strings.Repeat(" word", 8): 10,
	} {
		if got := check.Must(s.CountTokens(t.Context(), "", text)); got != want {
			t.Errorf("%q has %d tokens, want %d", text, got, want)
		}
	}
}

// A scope's probes and stored chunks must get the vectors that they got in release 1.
func TestWithoutATokeniserTextsAreSentAsInRelease1(t *testing.T) {
	s := serve(t, lengths, func(p *host.Plugin) { p.Options["window"], p.Options["document_prefix"] = "16", "文章文章文章" })
	check.Equal(t, check.Must(s.Describe(t.Context())).Window, 1)
	_, err := s.sent(t, "Regierung Regierung Regierung Regierung Regierung", "北京北京北京北京北京")
	check.NoError(t, err)
	check.Equal(t, s.requests[0], []string{"文章文章文章Regierung Regierung Regierung Regierung ", "文章文章文章北京北京北京北京"})
}

func FuzzAChunkThatFitsIsSentWhole(f *testing.F) {
	for _, text := range modeltest.OddTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if cut := cutTokens(text, mostTokens(text)); cut != text {
			t.Fatalf("%q was cut to %q", text, cut)
		}
	})
}

// withTokeniser names a folder that has file as its tokenizer.json, unless that is empty.
func withTokeniser(t *testing.T, file string) func(*host.Plugin) {
	folder := t.TempDir()
	if file != "" {
		check.NoError(t, os.WriteFile(filepath.Join(folder, "tokenizer.json"), []byte(file), 0o600))
	}
	return func(p *host.Plugin) {
		p.Options["tokeniser"], p.Options["window"], p.Options["document_prefix"] = folder, "16", "a "
	}
}

// letterTokeniser takes a token for each letter a.
const letterTokeniser = `{"normalizer": {"type": "BertNormalizer"}, "pre_tokenizer": {"type": "BertPreTokenizer"},
	"model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
	"vocab": {"[UNK]": 0, "a": 1, "##a": 2}}}`

func TestANamedTokeniserCountsAndCuts(t *testing.T) {
	s := serve(t, lengths, withTokeniser(t, letterTokeniser))
	check.Equal(t, check.Must(s.CountTokens(t.Context(), "", "aaaaa aa")), 7)
	model := check.Must(s.Describe(t.Context()))
	check.Equal(t, model.Window, 13)
	check.Equal(t, model.Space.Model, "m")
	check.Equal(t, model.Digest, "")
	spaced := strings.Repeat(" ", 500) + strings.Repeat("a", 13)
	sizes, err := s.sent(t, strings.Repeat("a", 13), strings.Repeat("a", 14), spaced, spaced+" 北京")
	check.NoError(t, err)
	check.Equal(t, sizes, []int{15, 15, 515, 516})
}

func TestATokeniserThatCannotBeUsedIsNamed(t *testing.T) {
	for phrase, change := range map[string]func(*host.Plugin){
		"has no tokenizer.json":           withTokeniser(t, ""),
		"remove the option tokeniser":     withTokeniser(t, `{"model": {"type": "WordLevel", "vocab": {}}}`),
		"set the option tokeniser to the": func(p *host.Plugin) { p.Options["tokeniser"] = filepath.Join(t.TempDir(), "gone") },
		"spell it tokeniser":              func(p *host.Plugin) { p.Options["tokenizer"] = miniLM },
	} {
		if _, err := serve(t, lengths, change).Describe(t.Context()); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
}
