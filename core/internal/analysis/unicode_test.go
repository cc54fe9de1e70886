package analysis

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"searchd/internal/testkit/testenv"
)

func TestWordsFollowUnicodesBreakTests(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "data/unicode/WordBreakTest.txt"))
	if err != nil {
		t.Fatal(err)
	}
	a, cases := analyser(t, "none"), 0
	for line := range strings.Lines(string(data)) {
		line, _, _ = strings.Cut(line, "#")
		var text string
		var breaks []int
		for field := range strings.FieldsSeq(line) {
			if field == "÷" {
				breaks = append(breaks, len(text))
			} else if code, err := strconv.ParseInt(field, 16, 32); err == nil {
				text += string(rune(code))
			}
		}
		// The file is of Unicode 15. In the library's 17, U+2701 is no longer a pictograph.
		if text == "" || strings.Contains(text, "\u200d\u2701") {
			continue
		}
		cases++
		var got []int
		for at := 0; at < len(text); _, _, at = unicodeWord(text, at) {
			got = append(got, at)
		}
		got = append(got, len(text))
		if !slices.Equal(got, breaks) {
			t.Errorf("%s: breaks at %v", line, got)
		}
		agree(t, a, text)
	}
	if cases < 1000 {
		t.Fatalf("read only %d cases", cases)
	}
}

func TestEveryCharacterFoldsLikeItsOtherCasesAndForms(t *testing.T) {
	for r := range rune(0x20000) {
		if !unicode.In(r, unicode.L, unicode.N) {
			continue
		}
		for _, other := range []string{string(unicode.SimpleFold(r)), norm.NFD.String(string(r)), norm.NFKC.String(string(r))} {
			if other != string(r) && foldText(other) != foldText(string(r)) {
				t.Errorf("%U folds to %+q, but %+q to %+q", r, foldText(string(r)), other, foldText(other))
			}
		}
	}
}
