package tokeniser

import (
	"errors"

	"github.com/tidwall/gjson"
)

// A Template is the parts of a model's input, in order.
type Template []part

// A part is a marker or a text.
type part struct {
	// id is the marker's, or else firstText or secondText.
	id int32
	// kind is the token type of all its ids.
	kind int32
}

const (
	firstText = -1 - iota
	secondText
)

// Markers returns how many ids the template adds to those of its texts.
func (t Template) Markers() (count int) {
	for _, p := range t {
		if p.id >= 0 {
			count++
		}
	}
	return count
}

// Fill appends a model's input to ids, and the token type of each id to types.
func (t Template) Fill(ids, types, first, second []int32) (_, _ []int32) {
	for _, p := range t {
		switch p.id {
		case firstText:
			ids = append(ids, first...)
		case secondText:
			ids = append(ids, second...)
		default:
			ids = append(ids, p.id)
		}
		for len(types) < len(ids) {
			types = append(types, p.kind)
		}
	}
	return ids, types
}

func (t *Tokeniser) useBERTTemplates(start, end int32) {
	t.Single = Template{{id: start}, {id: firstText}, {id: end}}
	t.Pair = Template{{id: start}, {id: firstText}, {id: end}, {secondText, 1}, {end, 1}}
}

// readTemplates follows a post-processor.
func (t *Tokeniser) readTemplates(post gjson.Result) (err error) {
	marker := func(id gjson.Result) int32 {
		if id.Type != gjson.Number || !(id.Num >= 0 && id.Num < float64(t.size)) {
			err = errors.New("its post_processor has a marker that is not in the vocabulary")
		}
		return int32(id.Num)
	}
	switch kind := post.Get("type").Str; kind {
	case "BertProcessing":
		t.useBERTTemplates(marker(post.Get("cls.1")), marker(post.Get("sep.1")))
	case "RobertaProcessing":
		start, end := part{id: marker(post.Get("cls.1"))}, part{id: marker(post.Get("sep.1"))}
		t.Single, t.Pair = Template{start, {id: firstText}, end}, Template{start, {id: firstText}, end, end, {id: secondText}, end}
	case "TemplateProcessing":
		special := post.Get("special_tokens").Map()
		read := func(key string) (template Template) {
			for _, p := range post.Get(key).Array() {
				id := map[string]int32{"A": firstText, "B": secondText}[p.Get("Sequence.id").Str]
				if id == 0 {
					id = marker(special[p.Get("SpecialToken.id").Str].Get("ids.0"))
				}
				template = append(template, part{id, int32(p.Get("*.type_id").Int())})
			}
			return template
		}
		t.Single, t.Pair = read("single"), read("pair")
		if len(t.Single) != 3 || t.Single.Markers() != 2 || t.Single[1].id != firstText || len(t.Pair) > t.Pair.Markers()+2 {
			return errors.New("its template is not one marker, the text and another marker")
		}
	default:
		return unsupported("post_processor", kind, "TemplateProcessing, BertProcessing and RobertaProcessing")
	}
	return err
}
