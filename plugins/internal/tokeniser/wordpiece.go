package tokeniser

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	defaultMaxRunes = 100
	maxRunesAllowed = 1 << 16
)

// wordPiece is BERT's way. It normalises text, splits it into words at spaces and
// punctuation, and each word into its longest known pieces, all in one pass.
type wordPiece struct {
	normaliser
	vocabulary vocabulary
	prefix     string // marks a piece that continues a word
	unknown    int32
	maxRunes   int // a longer word is unknown

	word []byte
}

func (t *Tokeniser) readWordPiece(model fields, normal, pre gjson.Result) (err error) {
	if kind := normal.Get("type").Str; kind != "BertNormalizer" {
		return unsupported("normalizer", kind, "BertNormalizer")
	}
	if kind := pre.Get("type").Str; kind != "BertPreTokenizer" {
		return unsupported("pre_tokenizer", kind, "BertPreTokenizer")
	}
	w := &wordPiece{maxRunes: int(cmp.Or(model["max_input_chars_per_word"].Int(), defaultMaxRunes)), prefix: model["continuing_subword_prefix"].Str}
	if w.maxRunes < 1 || w.maxRunes > maxRunesAllowed {
		return fmt.Errorf("max_input_chars_per_word must be from 1 to %d", maxRunesAllowed)
	}
	w.clean = flag(normal.Get("clean_text"), true)
	w.isolateHan = flag(normal.Get("handle_chinese_chars"), true)
	w.lowercase = flag(normal.Get("lowercase"), true)
	w.stripAccents = flag(normal.Get("strip_accents"), w.lowercase)
	if w.vocabulary, err = readVocabulary(model["vocab"]); err != nil {
		return err
	}
	return t.useWordPiece(w, model["unk_token"].Str)
}

// useWordPiece takes one whose settings and vocabulary are read.
func (t *Tokeniser) useWordPiece(w *wordPiece, unknown string) error {
	id, ok := w.vocabulary.find(unknown)
	if !ok {
		return lacks(unknown)
	}
	w.unknown, w.word = id, make([]byte, 0, (w.maxRunes+2)*utf8.UTFMax)
	w.findPlain()
	t.words, t.unknown, t.size = w, id, w.vocabulary.size
	return nil
}

// next consumes one word and the character that ends it.
func (w *wordPiece) next(ids []int32, text string) ([]int32, string) {
	word := w.word[:0]
	// Past this many bytes a word is surely unknown, and need not grow.
	full := (w.maxRunes + 1) * utf8.UTFMax
	w.marks = w.marks[:0]
	for i := 0; i < len(text); {
		b := text[i]
		if lower := w.plain[b]; lower != 0 {
			if len(word) < full {
				word = append(word, lower)
			}
			w.marks = w.marks[:0]
			i++
			continue
		}
		if b == ' ' {
			return w.pieces(ids, word), text[i+1:]
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		i += size
		ended := false
		for _, c := range w.normalise(r) {
			switch c.kind {
			case letter:
				if len(word) < full {
					word = w.appendInOrder(word, c)
				}
			case stripped:
				if c.class == 0 {
					w.marks = w.marks[:0]
				}
			case space, alone:
				ids, word, ended = w.pieces(ids, word), word[:0], true
				w.marks = w.marks[:0]
				if c.kind == alone {
					ids = w.pieces(ids, utf8.AppendRune(word, c.r))
				}
			}
		}
		if ended && len(word) == 0 {
			return ids, text[i:]
		}
	}
	return w.pieces(ids, word), ""
}

// pieces appends the longest known pieces of word, from the left. If any part
// of it is unknown, so is the whole.
func (w *wordPiece) pieces(ids []int32, word []byte) []int32 {
	if len(word) > w.maxRunes && utf8.RuneCount(word) > w.maxRunes {
		return append(ids, w.unknown)
	}
	first := len(ids)
	for prefix := ""; len(word) > 0; prefix = w.prefix {
		id, size := w.vocabulary.longest(prefix, word)
		if size == 0 {
			return append(ids[:first], w.unknown)
		}
		ids, word = append(ids, id), word[size:]
	}
	return ids
}
