// Package wordpiece turns text into the token ids of a BERT model. Its ids
// equal those of the Hugging Face tokenizers library, quirks included, since
// models were trained on those.
//
// Text is split at added tokens such as "[SEP]", normalised, split into words
// at spaces and punctuation, and each word into its longest known pieces. All
// of that happens in one pass, which stops once it has enough tokens.
package wordpiece

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A Tokeniser serves one goroutine.
type Tokeniser struct {
	// Start and End are the ids that enclose a sequence.
	Start, End int32

	normaliser
	vocabulary vocabulary
	unknown    int32
	maxRunes   int // a longer word is unknown
	added      []addedToken
	startsOne  [256]bool // the first bytes of the added tokens

	word []byte
}

// An addedToken is matched in the text as it is, before normalising.
type addedToken struct {
	text string
	id   int32
}

// Size is one more than the highest id.
func (t *Tokeniser) Size() int { return int(t.vocabulary.size) }

// IsUnknown reports whether id stands for a word that the vocabulary cannot spell.
func (t *Tokeniser) IsUnknown(id int32) bool { return id == t.unknown }

// Append adds the ids of text to ids, without Start and End. It adds at most
// limit of them.
func (t *Tokeniser) Append(ids []int32, text string, limit int) []int32 {
	first := len(ids)
	for text != "" && len(ids)-first < limit {
		ids, text = t.next(ids, text)
	}
	return ids[:first+min(len(ids)-first, limit)]
}

// Count returns the number of ids of text, in constant memory.
func (t *Tokeniser) Count(text string) int {
	var room [128]int32
	count := 0
	for ids := room[:0]; text != ""; count += len(ids) {
		ids, text = t.next(ids[:0], text)
	}
	return count
}

// next consumes one word and the character or added token that ends it.
func (t *Tokeniser) next(ids []int32, text string) ([]int32, string) {
	word := t.word[:0]
	// Past this many bytes a word is surely unknown, and need not grow.
	full := (t.maxRunes + 1) * utf8.UTFMax
	t.marks = t.marks[:0]
	for i := 0; i < len(text); {
		b := text[i]
		if t.startsOne[b] {
			if token := t.addedAt(text[i:]); token != nil {
				return append(t.pieces(ids, word), token.id), text[i+len(token.text):]
			}
		}
		if lower := t.plain[b]; lower != 0 {
			if len(word) < full {
				word = append(word, lower)
			}
			t.marks = t.marks[:0]
			i++
			continue
		}
		if b == ' ' {
			return t.pieces(ids, word), text[i+1:]
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		i += size
		ended := false
		for _, c := range t.normalise(r) {
			switch c.kind {
			case letter:
				if len(word) < full {
					word = t.appendInOrder(word, c)
				}
			case stripped:
				if c.class == 0 {
					t.marks = t.marks[:0]
				}
			case space, alone:
				ids, word, ended = t.pieces(ids, word), word[:0], true
				t.marks = t.marks[:0]
				if c.kind == alone {
					ids = t.pieces(ids, utf8.AppendRune(word, c.r))
				}
			}
		}
		if ended && len(word) == 0 {
			return ids, text[i:]
		}
	}
	return t.pieces(ids, word), ""
}

func (t *Tokeniser) addedAt(text string) *addedToken {
	for i := range t.added {
		if strings.HasPrefix(text, t.added[i].text) {
			return &t.added[i]
		}
	}
	return nil
}

// pieces appends the longest known pieces of word, from the left. If any part
// of it is unknown, so is the whole.
func (t *Tokeniser) pieces(ids []int32, word []byte) []int32 {
	if len(word) > t.maxRunes && utf8.RuneCount(word) > t.maxRunes {
		return append(ids, t.unknown)
	}
	first := len(ids)
	for len(word) > 0 {
		id, size := t.vocabulary.longest(word, len(ids) > first)
		if size == 0 {
			return append(ids[:first], t.unknown)
		}
		ids, word = append(ids, id), word[size:]
	}
	return ids
}

// prepare finishes a Tokeniser whose settings and vocabulary are read.
func (t *Tokeniser) prepare() {
	slices.SortStableFunc(t.added, func(a, b addedToken) int { return len(b.text) - len(a.text) })
	for _, token := range t.added {
		t.startsOne[token.text[0]] = true
		t.vocabulary.size = max(t.vocabulary.size, token.id+1)
	}
	t.word = make([]byte, 0, (t.maxRunes+2)*utf8.UTFMax)
	t.findPlain()
}
