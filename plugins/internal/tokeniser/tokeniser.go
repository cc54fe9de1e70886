// Package tokeniser turns text into a model's token ids, by WordPiece, Unigram or byte-level
// BPE. Its ids equal those of the Hugging Face tokenizers library, quirks included, since
// models were trained on those. A file that asks for anything else is refused.
//
// Text is split at added tokens such as "[SEP]", normalised, split at the added tokens that
// are matched after normalising, and then cut into words and each word into pieces.
package tokeniser

import (
	"math"
	"strings"
)

// A Tokeniser serves one goroutine.
type Tokeniser struct {
	// Single and Pair say how one text and two are enclosed in markers.
	Single, Pair Template

	asWritten, normalised addedTokens
	normalisers           []func(string) string
	// spaceFirst puts a space before a run of text that starts with none.
	spaceFirst bool
	words      wordCutter

	size, unknown int32
	counted       []int32
}

// A wordCutter is a pre-tokeniser together with its model.
type wordCutter interface {
	// next appends the ids of the first word of text, and returns what follows that word.
	next(ids []int32, text string) ([]int32, string)
}

// Size is one more than the highest id.
func (t *Tokeniser) Size() int { return int(t.size) }

// IsUnknown reports whether id stands for text that the vocabulary cannot spell.
func (t *Tokeniser) IsUnknown(id int32) bool { return id == t.unknown }

// Append adds the ids of text to ids, without markers. It adds at most limit of them.
func (t *Tokeniser) Append(ids []int32, text string, limit int) []int32 {
	out := output{ids: ids, limit: limit}
	t.encode(&out, text)
	return out.ids[:len(ids)+min(out.count, limit)]
}

// Count returns the number of ids of text, and keeps only those of one word at a time.
func (t *Tokeniser) Count(text string) int {
	out := output{ids: t.counted[:0], limit: math.MaxInt, discard: true}
	t.encode(&out, text)
	t.counted = out.ids
	return out.count
}

// An output takes ids until it has enough.
type output struct {
	ids          []int32
	count, limit int
	discard      bool
}

func (o *output) hasRoom() bool { return o.count < o.limit }

// extend takes the ids so far, with more appended.
func (o *output) extend(ids []int32) {
	o.count, o.ids = o.count+len(ids)-len(o.ids), ids
	if o.discard {
		o.ids = ids[:0]
	}
}

func (t *Tokeniser) encode(out *output, text string) {
	t.asWritten.split(out, text, func(text string) {
		t.normalised.split(out, t.normalise(text), func(text string) {
			if t.spaceFirst && !strings.HasPrefix(text, " ") {
				text = " " + text
			}
			for text != "" && out.hasRoom() {
				var ids []int32
				ids, text = t.words.next(out.ids, text)
				out.extend(ids)
			}
		})
	})
}

func (t *Tokeniser) normalise(text string) string {
	for _, step := range t.normalisers {
		text = step(text)
	}
	return text
}
