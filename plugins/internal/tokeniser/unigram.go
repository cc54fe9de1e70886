package tokeniser

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const (
	// wordStart stands for the space before a word.
	wordStart = '▁'
	// unknownPenalty is how much less likely than the rarest piece an unknown character is.
	unknownPenalty = 10
)

// unigram is SentencePiece's way, as in XLM-R. It cuts each word into its likeliest pieces.
type unigram struct {
	*scoredPieces
	unknown int32
	// anySpace says that words end at any white space, a run of which counts once.
	anySpace bool

	memo memo
	word []byte
	// best has, for each byte of the word, the likeliest cut of what precedes it.
	best []cut
}

// A cut is known by its score and its last piece.
type cut struct {
	score    float64
	id, size int32
}

func (t *Tokeniser) readUnigram(model fields, pieces *scoredPieces, pre gjson.Result) error {
	if pieces == nil || model["vocab"].Raw != "[]" {
		return errors.New("its vocabulary is not a list of pieces with their scores")
	}
	u := &unigram{scoredPieces: pieces, unknown: int32(model["unk_id"].Int())}
	if steps := pre.Get("pretokenizers").Array(); len(steps) == 2 && steps[0].Get("type").Str == "WhitespaceSplit" {
		u.anySpace, pre = true, steps[1]
	} else if len(steps) == 1 {
		pre = steps[0]
	}
	switch kind := pre.Get("type").Str; {
	case kind != "Metaspace":
		return unsupported("pre_tokenizer", kind, "Metaspace, alone or after WhitespaceSplit,")
	case pre.Get("replacement").Str != string(wordStart) || !flag(pre.Get("add_prefix_space"), true) || !flag(pre.Get("split"), true) ||
		cmp.Or(pre.Get("prepend_scheme").Str, "always") != "always":
		return errors.New("its Metaspace does not start every word with ▁, which is not supported")
	case model["byte_fallback"].Bool():
		return errors.New("its Unigram model has byte_fallback, which is not supported")
	}
	if model["unk_id"].Type != gjson.Number || u.unknown < 0 || int(u.unknown) >= len(u.scores) {
		return errors.New("its unk_id is not in the vocabulary")
	}
	t.words, t.unknown, t.size = u, u.unknown, u.vocabulary.size
	return nil
}

func (u *unigram) next(ids []int32, text string) ([]int32, string) {
	if u.anySpace {
		if text = strings.TrimLeftFunc(text, unicode.IsSpace); text == "" {
			return ids, ""
		}
	}
	if first, size := utf8.DecodeRuneInString(text); first == ' ' || first == wordStart {
		text = text[size:]
	}
	end := len(text)
	for i, r := range text {
		if (r <= ' ' || r > '~') && (r == ' ' || r == wordStart || u.anySpace && unicode.IsSpace(r)) {
			end = i
			break
		}
	}
	return u.memo.cut(ids, text[:end], u.pieces), text[end:]
}

func (u *unigram) pieces(ids []int32, word string) []int32 {
	u.word = append(utf8.AppendRune(u.word[:0], wordStart), word...)
	u.findBestCuts()

	first := len(ids)
	for at := len(u.word); at > 0; at -= int(u.best[at].size) {
		// A run of unknown characters is one token.
		if id := u.best[at].id; id != u.unknown || len(ids) == first || ids[len(ids)-1] != id {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[first:])
	return ids
}

// findBestCuts is Viterbi's algorithm. Of two cuts that are equally likely, the first wins.
func (u *unigram) findBestCuts() {
	u.best = append(u.best[:0], make([]cut, len(u.word)+1)...)
	for from, char := 0, 0; from < len(u.word); from += char {
		offer := func(id int32, size int, score float64) {
			if old, score := &u.best[from+size], u.best[from].score+score; old.size == 0 || score > old.score {
				*old = cut{score, id, int32(size)}
			}
		}
		rest, known, hash := u.word[from:], false, uint32(hashSeed)
		_, char = utf8.DecodeRune(rest)
		for size := 1; size <= min(len(rest), u.vocabulary.maxSize); size++ {
			hash = hashByte(hash, rest[size-1])
			if size < len(rest) && !utf8.RuneStart(rest[size]) {
				continue
			}
			if s := u.vocabulary.slot(hash, "", rest[:size]); s.to != 0 {
				offer(s.id, size, u.score(s.id))
				known = known || size == char
			}
		}
		if !known {
			offer(u.unknown, char, u.leastScore()-unknownPenalty)
		}
	}
}
