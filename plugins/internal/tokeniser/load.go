package tokeniser

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

const maxID = 1 << 24

// FromJSON reads a tokenizer.json. Its truncation and padding are ignored, as
// sentence-transformers ignores them.
func FromJSON(file string) (*Tokeniser, error) { return fromJSON(file, true) }

// Unmarked is FromJSON for a model that puts no markers around a text, and so
// has no templates. Such files may ask for special tokens like "[PAD]" to be
// matched after normalising, but they are matched only as written.
func Unmarked(file string) (*Tokeniser, error) { return fromJSON(file, false) }

// fields are those of a JSON object. Each look-up in the text would walk over the vocabulary again.
type fields = map[string]gjson.Result

func fromJSON(file string, marked bool) (t *Tokeniser, err error) {
	pieces, file := cutScoredPieces(file)
	top := gjson.Parse(file).Map()
	model := top["model"].Map()
	if !model["vocab"].Exists() || !strings.HasSuffix(strings.TrimSpace(file), "}") {
		return nil, errors.New("it is not a whole JSON object with a vocabulary")
	}
	t = &Tokeniser{unknown: -1}
	// Old files name no type, but each type has a key of its own.
	switch kind := model["type"].Str; {
	case kind == "WordPiece", kind == "" && model["max_input_chars_per_word"].Exists():
		err = t.readWordPiece(model, top["normalizer"], top["pre_tokenizer"])
	case kind == "Unigram", kind == "" && model["unk_id"].Exists():
		err = cmp.Or(t.readNormaliser(top["normalizer"]), t.readUnigram(model, pieces, top["pre_tokenizer"]))
	case kind == "BPE", kind == "" && model["merges"].Exists():
		err = cmp.Or(t.readNormaliser(top["normalizer"]), t.readBPE(model, top["pre_tokenizer"]))
	default:
		err = unsupported("model", kind, "WordPiece, Unigram and BPE")
	}
	if err == nil {
		err = t.readAdded(top["added_tokens"], marked)
	}
	if err == nil && marked {
		err = t.readTemplates(top["post_processor"])
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Tokeniser) readAdded(list gjson.Result, marked bool) error {
	for _, entry := range list.Array() {
		text, id := entry.Get("content").Str, entry.Get("id").Int()
		exact := !marked && entry.Get("special").Bool()
		if !exact && entry.Get("single_word").Bool() {
			return fmt.Errorf("the added token %q is single_word, which is not supported", text)
		}
		tokens := &t.asWritten
		if !exact && entry.Get("normalized").Bool() {
			// WordPiece normalises as it cuts, which is too late for this token.
			if w, ok := t.words.(*wordPiece); ok && len(t.normalisers) == 0 {
				t.normalisers = append(t.normalisers, w.normaliseText)
			}
			tokens, text = &t.normalised, t.normalise(text)
		}
		if text == "" || id < 0 || id >= maxID {
			return fmt.Errorf("the added token %q is empty, or has a bad id", text)
		}
		tokens.add(addedToken{text, int32(id), entry.Get("lstrip").Bool(), entry.Get("rstrip").Bool()})
		t.size = max(t.size, int32(id)+1)
	}
	return nil
}

// readVocabulary reads an object that has each piece's id.
func readVocabulary(pieces gjson.Result) (v vocabulary, err error) {
	if !pieces.IsObject() {
		return v, errors.New("its vocabulary is not an object")
	}
	room := strings.Count(pieces.Raw, ":")
	v = newVocabulary(room)
	pieces.ForEach(func(piece, id gjson.Result) bool {
		room--
		if room < 0 || id.Type != gjson.Number || !(id.Num >= 0 && id.Num < maxID) {
			err = fmt.Errorf("the token %q has a bad id", piece.Str)
			return false
		}
		v.add(piece.Str, int32(id.Num))
		return true
	})
	return v, err
}

// FromLines reads the vocab.txt of a WordPiece model, with its tokenizer_config.json or "".
func FromLines(file, config string) (*Tokeniser, error) {
	w := &wordPiece{maxRunes: defaultMaxRunes, prefix: "##", vocabulary: newVocabulary(strings.Count(file, "\n") + 1)}
	w.clean = true
	w.isolateHan = flag(gjson.Get(config, "tokenize_chinese_chars"), true)
	w.lowercase = flag(gjson.Get(config, "do_lower_case"), true)
	w.stripAccents = flag(gjson.Get(config, "strip_accents"), w.lowercase)
	for line := range strings.Lines(file) {
		w.vocabulary.add(strings.TrimRightFunc(line, unicode.IsSpace), w.vocabulary.size)
	}
	special := func(role string) string {
		token := gjson.Get(config, role+"_token")
		return cmp.Or(token.Str, token.Get("content").Str, "["+strings.ToUpper(role)+"]")
	}
	t, ids := new(Tokeniser), map[string]int32{}
	for _, role := range []string{"unk", "cls", "sep", "pad", "mask"} {
		if id, ok := w.vocabulary.find(special(role)); ok {
			t.asWritten.add(addedToken{text: special(role), id: id})
			ids[role] = id
		} else if role == "cls" || role == "sep" {
			return nil, lacks(special(role))
		}
	}
	t.useBERTTemplates(ids["cls"], ids["sep"])
	return t, t.useWordPiece(w, special("unk"))
}

func flag(value gjson.Result, unset bool) bool {
	if value.IsBool() {
		return value.Bool()
	}
	return unset
}

func lacks(token string) error { return fmt.Errorf("its vocabulary lacks the token %q", token) }

func unsupported(part, kind, supported string) error {
	return fmt.Errorf("its %s is %q, and searchd has only %s there", part, kind, supported)
}
