package wordpiece

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

const (
	maxID           = 1 << 24
	maxRunesAllowed = 1 << 16
)

// FromJSON reads a tokenizer.json. Its truncation and padding are ignored, as
// sentence-transformers ignores them.
func FromJSON(file string) (*Tokeniser, error) { return fromJSON(file, true) }

// Unmarked is FromJSON for a model that puts no markers around a text, and so
// has no Start and End. Such files may ask for special tokens like "[PAD]" to be
// matched after normalising, but they are matched only as written.
func Unmarked(file string) (*Tokeniser, error) { return fromJSON(file, false) }

func fromJSON(file string, marked bool) (*Tokeniser, error) {
	// Each look-up would walk over the vocabulary again.
	top := gjson.Parse(file).Map()
	model, normal := top["model"].Map(), top["normalizer"]
	if !model["vocab"].Exists() || !strings.HasSuffix(strings.TrimSpace(file), "}") {
		return nil, errors.New("it is not a whole JSON object with a vocabulary")
	}
	// Old files name no type, and only WordPiece has this key.
	if kind := model["type"].Str; kind != "WordPiece" && (kind != "" || !model["max_input_chars_per_word"].Exists()) {
		return nil, unsupported("model", kind, "WordPiece")
	}
	if kind := normal.Get("type").Str; kind != "BertNormalizer" {
		return nil, unsupported("normalizer", kind, "BertNormalizer")
	}
	if kind := top["pre_tokenizer"].Get("type").Str; kind != "BertPreTokenizer" {
		return nil, unsupported("pre_tokenizer", kind, "BertPreTokenizer")
	}

	t := &Tokeniser{maxRunes: int(cmp.Or(model["max_input_chars_per_word"].Int(), 100))}
	if t.maxRunes < 1 || t.maxRunes > maxRunesAllowed {
		return nil, fmt.Errorf("max_input_chars_per_word must be from 1 to %d", maxRunesAllowed)
	}
	t.clean = flag(normal.Get("clean_text"), true)
	t.isolateHan = flag(normal.Get("handle_chinese_chars"), true)
	t.lowercase = flag(normal.Get("lowercase"), true)
	t.stripAccents = flag(normal.Get("strip_accents"), t.lowercase)

	if err := t.readVocabulary(model["vocab"], model["continuing_subword_prefix"].Str); err != nil {
		return nil, err
	}
	for _, token := range top["added_tokens"].Array() {
		text, id := token.Get("content").Str, token.Get("id").Int()
		if text == "" || id < 0 || id >= maxID {
			return nil, fmt.Errorf("the added token %q is empty, or has a bad id", text)
		}
		// Stripping the spaces around a token changes no id, so that is allowed.
		if (marked || !token.Get("special").Bool()) && (token.Get("normalized").Bool() || token.Get("single_word").Bool()) {
			return nil, fmt.Errorf("the added token %q is normalized or single_word, which is not supported", text)
		}
		t.added = append(t.added, addedToken{text, int32(id)})
	}
	if !marked {
		return t.finish(model["unk_token"].Str)
	}
	start, end, err := markers(top["post_processor"])
	if err != nil {
		return nil, err
	}
	return t.finish(model["unk_token"].Str, start, end)
}

func (t *Tokeniser) readVocabulary(pieces gjson.Result, prefix string) (err error) {
	if !pieces.IsObject() {
		return errors.New("its vocabulary is not an object")
	}
	room := strings.Count(pieces.Raw, ":")
	t.vocabulary = newVocabulary(prefix, room)
	pieces.ForEach(func(piece, id gjson.Result) bool {
		room--
		if room < 0 || id.Type != gjson.Number || !(id.Num >= 0 && id.Num < maxID) {
			err = fmt.Errorf("the token %q has a bad id", piece.Str)
			return false
		}
		t.vocabulary.add(piece.Str, int32(id.Num))
		return true
	})
	return err
}

// markers returns the tokens that a post-processor puts around one sequence.
func markers(post gjson.Result) (start, end string, err error) {
	switch kind := post.Get("type").Str; kind {
	case "BertProcessing":
		return post.Get("cls.0").Str, post.Get("sep.0").Str, nil
	case "TemplateProcessing":
		parts := post.Get("single").Array()
		if len(parts) != 3 || !parts[1].Get("Sequence").Exists() {
			return "", "", errors.New("its template is not one marker, the text and another marker")
		}
		return parts[0].Get("SpecialToken.id").Str, parts[2].Get("SpecialToken.id").Str, nil
	default:
		return "", "", unsupported("post_processor", kind, "TemplateProcessing or BertProcessing")
	}
}

// FromLines reads a vocab.txt, with its tokenizer_config.json or "".
func FromLines(file, config string) (*Tokeniser, error) {
	t := &Tokeniser{maxRunes: 100, vocabulary: newVocabulary("##", strings.Count(file, "\n")+1)}
	t.clean = true
	t.isolateHan = flag(gjson.Get(config, "tokenize_chinese_chars"), true)
	t.lowercase = flag(gjson.Get(config, "do_lower_case"), true)
	t.stripAccents = flag(gjson.Get(config, "strip_accents"), t.lowercase)
	for line := range strings.Lines(file) {
		t.vocabulary.add(strings.TrimRightFunc(line, unicode.IsSpace), t.vocabulary.size)
	}
	special := func(role string) string {
		token := gjson.Get(config, role+"_token")
		return cmp.Or(token.Str, token.Get("content").Str, "["+strings.ToUpper(role)+"]")
	}
	for _, role := range []string{"unk", "cls", "sep", "pad", "mask"} {
		if id, ok := t.vocabulary.find(special(role)); ok {
			t.added = append(t.added, addedToken{special(role), id})
		}
	}
	return t.finish(special("unk"), special("cls"), special("sep"))
}

// finish takes the unknown token, and then any start and end.
func (t *Tokeniser) finish(tokens ...string) (*Tokeniser, error) {
	ids := []*int32{&t.unknown, &t.Start, &t.End}
	for i, token := range tokens {
		var ok bool
		*ids[i], ok = t.vocabulary.find(token)
		if !ok {
			return nil, fmt.Errorf("its vocabulary lacks the token %q", token)
		}
	}
	t.prepare()
	return t, nil
}

func flag(value gjson.Result, unset bool) bool {
	if value.IsBool() {
		return value.Bool()
	}
	return unset
}

func unsupported(part, kind, supported string) error {
	return fmt.Errorf("its %s is %q, and only %s is supported", part, kind, supported)
}
