// Package chunktest checks what the built-in chunkers promise for any input.
// Only tests import it.
package chunktest

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"searchd/plugins/sdk"
)

// Tokens counts much as WordPiece does: a token for each mark or ideograph, and
// one for every five bytes of a word.
func Tokens(text string) int {
	tokens, run := 0, 0
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			run = 0
		case r >= 0x2e80 || unicode.IsPunct(r) || unicode.IsSymbol(r):
			tokens, run = tokens+1, 0
		default:
			if run%5 == 0 {
				tokens++
			}
			run++
		}
	}
	return tokens
}

// Try runs a chunker natively, counting with Tokens.
func Try(t testing.TB, chunk func(*sdk.Document) error, text string, maxTokens int) sdk.Result {
	t.Helper()
	result, err := sdk.TryChunker(chunk, sdk.Trial{Text: text, MaxTokens: maxTokens, CountTokens: Tokens})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Check runs a chunker on text with LF line ends, and again with CRLF and a byte
// order mark. Chunks must be pieces of the text, in order, that fit maxTokens
// and the limits of an upsert. It returns the result and the text between chunks.
func Check(t testing.TB, chunk func(*sdk.Document) error, text string, maxTokens int) (result sdk.Result, between []string) {
	t.Helper()
	result = CheckRendered(t, chunk, text, maxTokens)
	end := 0
	for _, s := range result.Sections {
		for _, c := range s.Chunks {
			if c.Text != text[c.From:c.To] {
				t.Fatalf("the chunk %q is not bytes %d to %d", c.Text, c.From, c.To)
			}
			between, end = append(between, text[end:c.From]), c.To
		}
	}
	return result, append(between, text[end:])
}

// CheckRendered is Check for a chunker that takes markup out, so that a chunk
// only stands for a piece of the text.
func CheckRendered(t testing.TB, chunk func(*sdk.Document) error, text string, maxTokens int) sdk.Result {
	t.Helper()
	result := Try(t, chunk, text, maxTokens)
	Limits(t, result)
	windows := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	other := Try(t, chunk, windows, maxTokens)
	if !reflect.DeepEqual(wording(result), wording(other)) {
		t.Fatal("CRLF gives other text than LF")
	}
	end := 0
	for i, s := range result.Sections {
		header := Tokens(result.Title + " " + strings.Join(s.Context, " ") + " " + s.Heading)
		for j, c := range s.Chunks {
			if c.From < end || c.To < c.From || c.To > len(text) {
				t.Fatalf("in %.200q, the chunk %q lies at %d to %d, after one that ends at %d", text, c.Text, c.From, c.To, end)
			}
			if n := Tokens(c.Text); n > max(maxTokens-header, (maxTokens+1)/2) {
				t.Fatalf("a chunk has %d tokens beside %d of headings, in a room of %d", n, header, maxTokens)
			}
			if w := other.Sections[i].Chunks[j]; strings.ReplaceAll(windows[w.From:w.To], "\r\n", "\n") != text[c.From:c.To] {
				t.Fatalf("with CRLF, bytes %d to %d are not those of the chunk %q", w.From, w.To, c.Text)
			}
			end = c.To
		}
	}
	return result
}

func wording(result sdk.Result) []string {
	all := []string{result.Title, result.At}
	for _, s := range result.Sections {
		all = append(append(all, s.ID, s.Heading), s.Context...)
		for _, c := range s.Chunks {
			all = append(all, c.Text)
		}
	}
	return all
}

// Limits checks a result against the limits of an upsert.
func Limits(t testing.TB, result sdk.Result) {
	t.Helper()
	within := func(what, text string, least, most int) {
		if len(text) < least || len(text) > most || !utf8.ValidString(text) {
			t.Fatalf("%s has %d bytes, or is not UTF-8: %.80q", what, len(text), text)
		}
	}
	within("the title", result.Title, 0, 2048)
	within("at", result.At, 0, 40)
	ids, chunks := map[string]bool{}, 0
	for _, s := range result.Sections {
		within("an id", s.ID, 1, 256)
		within("a heading", s.Heading, 0, 2048)
		for _, context := range s.Context {
			within("a context", context, 1, 512)
		}
		for _, c := range s.Chunks {
			within("a chunk", c.Text, 1, 32<<10)
		}
		if ids[s.ID] || strings.ContainsFunc(s.ID, unicode.IsControl) || len(s.Context) > 16 || len(s.Chunks) == 0 ||
			(s.Location != "" && !json.Valid([]byte(s.Location))) {
			t.Fatalf("a bad or repeated section: %.80q", s.Section)
		}
		ids[s.ID], chunks = true, chunks+len(s.Chunks)
	}
	if len(ids) > 50_000 || chunks > 100_000 {
		t.Fatalf("%d sections and %d chunks", len(ids), chunks)
	}
}

// Suits reports whether a fuzzer's text is one that Check takes.
func Suits(text string) bool {
	return utf8.ValidString(text) && !strings.Contains(text, "\r") && !strings.HasPrefix(text, "\ufeff")
}

// Prose returns at least size bytes of sentences in paragraphs, some of them long.
func Prose(r *rand.Rand, size int) string {
	words := strings.Fields("a the of segment merges storage naïve acknowledged 42 (see) e.g. write-ahead root scope")
	var b strings.Builder
	for b.Len() < size {
		for range 1 + r.IntN(1+r.IntN(16)) {
			b.WriteString("Then")
			for range 3 + r.IntN(20) {
				b.WriteString(" " + words[r.IntN(len(words))])
			}
			b.WriteString(" ends." + " \n"[r.IntN(2):][:1])
		}
		b.WriteString("\n\n")
	}
	return b.String()
}

// Awkward returns texts that offer no good place to cut, or strain a limit.
func Awkward() []string {
	return []string{
		"", " \n\t\f\n", "x",
		strings.Repeat("x", 70_000),
		strings.Repeat("=", 5000) + strings.Repeat(" plain words", 1000),
		strings.Repeat("検索は速い。", 2000),
		strings.Repeat("語", 5000),
		strings.Repeat("👩‍👩‍👧e\u0301", 1000),
		"a" + strings.Repeat("\u0301", 3000),
		"a" + strings.Repeat(" ", 100_000) + "b",
		strings.Repeat("one line\n", 3000),
		strings.Repeat("\x00\x1b", 3000),
	}
}
