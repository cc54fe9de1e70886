package sdk

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWordWideScansAgreeWithPackageStrings(t *testing.T) {
	const alphabet = "\n\f\x0b\x8a\x8c\x00\xff\x09 aaaaaaaaaaaaaaaa"
	r := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		b := make([]byte, r.IntN(100))
		for i := range b {
			b[i] = alphabet[r.IntN(len(alphabet))]
		}
		text, from := string(b), r.IntN(len(b)+1)
		rest := text[from:]
		wantLine, after, _ := strings.Cut(rest, "\n")
		if line, next := Line(text, from); line != wantLine || text[next:] != after {
			t.Fatalf("Line(%q) = %q, %d", rest, line, next)
		}
		if got := indexLineEnd(text, from); got != from+strings.IndexAny(rest+"\n", "\n\f") {
			t.Fatalf("indexLineEnd(%q) = %d", rest, got-from)
		}
		if c := alphabet[r.IntN(len(alphabet))] + byte(r.IntN(2)); hasByte(rest, c) != (strings.IndexByte(rest, c) >= 0) {
			t.Fatalf("hasByte(%q, %q) is wrong", rest, c)
		}
		if got := countByte(rest, '\n'); got != strings.Count(rest, "\n") {
			t.Fatalf("countByte(%q) = %d", rest, got)
		}
	}
}
