package tokeniser

import (
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"
)

// readNormaliser follows that of a Unigram or BPE model, which may have none.
func (t *Tokeniser) readNormaliser(normal gjson.Result) error {
	steps := []gjson.Result{normal}
	if normal.Type == gjson.Null || normal.Get("type").Str == "Sequence" {
		steps = normal.Get("normalizers").Array()
	}
	for _, step := range steps {
		normaliser, err := newNormaliser(step)
		if err != nil {
			return err
		}
		t.normalisers = append(t.normalisers, normaliser)
	}
	return nil
}

func newNormaliser(step gjson.Result) (func(string) string, error) {
	switch kind := step.Get("type").Str; kind {
	case "NFC":
		return norm.NFC.String, nil
	case "NFKC":
		return norm.NFKC.String, nil
	case "Precompiled":
		m, err := newCharsMap(step.Get("precompiled_charsmap").Str)
		return m.normalise, err
	case "Strip":
		left, right := step.Get("strip_left").Bool(), step.Get("strip_right").Bool()
		return func(text string) string {
			if left {
				text = strings.TrimLeftFunc(text, unicode.IsSpace)
			}
			if right {
				text = strings.TrimRightFunc(text, unicode.IsSpace)
			}
			return text
		}, nil
	case "Replace":
		const spaces = " {2,}"
		if step.Get("pattern.Regex").Str != spaces {
			return nil, unsupported("Replace", step.Get("pattern.*").Str, `"`+spaces+`"`)
		}
		with := step.Get("content").Str
		return func(text string) string { return replaceRunsOfSpaces(text, with) }, nil
	default:
		return nil, unsupported("normalizer", kind, "NFC, NFKC, Precompiled, Replace and Strip")
	}
}

func replaceRunsOfSpaces(text, with string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "  ")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		out.WriteString(with)
		text = strings.TrimLeft(after, " ")
	}
}
