package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// A row needs text, or both an id and a title, to count as a record: in a source tree,
// lists of objects with just a name or just an id are settings.
var jsonLayout = layout{jsonRows, func(p roles) bool { return len(p.text) > 0 || p.count() > 1 }}

var errNotObject = errors.New("it is not a JSON object")

// jsonRows reads an array of objects, objects one after another, an object that
// wraps such an array, or an object that is one record.
func jsonRows(s *stream, m Mapping, yield func(row) bool) error {
	j := newJSONReader(s)
	switch j.PeekKind() {
	case '[':
		if more, err := j.array(yield); !more {
			return err
		}
		if _, err := j.ReadToken(); err != io.EOF {
			return &RecordError{j.line(), errors.New("more follows the array; put all the records in one")}
		}
		return nil
	case '{':
		return j.object(m, yield)
	}
	if _, err := j.ReadToken(); err == io.EOF {
		return nil
	}
	return errNoRecords
}

type jsonReader struct {
	*jsontext.Decoder
	s *stream
	// from is the stream's offset at which the decoder began.
	from int
	// recordDecoder decodes each record, and is kept for its buffers.
	recordDecoder *jsontext.Decoder
}

func newJSONReader(s *stream) jsonReader {
	// A repeated key spoils only its record, so it is looked for there.
	d := jsontext.NewDecoder(newLenient(s), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return jsonReader{d, s, s.offset(), new(jsontext.Decoder)}
}

func (j jsonReader) line() int { return j.lineAt(j.InputOffset()) }

func (j jsonReader) lineAt(offset int64) int {
	text := j.s.record()
	return j.s.line + bytes.Count(text[:min(len(text), max(0, j.from+int(offset)-j.s.start))], []byte("\n"))
}

// withLine adds the line to a syntax error.
func (j jsonReader) withLine(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &RecordError{j.lineAt(syntax.ByteOffset), fmt.Errorf("bad JSON: %w", syntax.Err)}
	}
	return err
}

// next reads one value as a row.
func (j jsonReader) next() (row, error) {
	raw, err := j.ReadValue()
	if err != nil {
		return row{}, j.withLine(err)
	}
	end := j.from + int(j.InputOffset())
	j.s.begin(end - len(raw))
	r := row{line: j.s.line, err: errNotObject}
	if raw.Kind() == '{' {
		r.columns, r.err = jsonColumns(j.recordDecoder, raw)
	}
	j.s.begin(end)
	return r, nil
}

// array reports whether it read to the closing bracket.
func (j jsonReader) array(yield func(row) bool) (bool, error) {
	if _, err := j.ReadToken(); err != nil {
		return false, j.withLine(err)
	}
	if kind := j.PeekKind(); kind != '{' && kind != ']' && kind != 0 {
		return false, errNoRecords
	}
	for j.PeekKind() != ']' {
		if r, err := j.next(); err != nil || !yield(r) {
			return false, err
		}
	}
	_, err := j.ReadToken()
	return err == nil, j.withLine(err)
}

func (j jsonReader) object(m Mapping, yield func(row) bool) error {
	r, err := j.next()
	if err != nil {
		return err
	}
	if j.PeekKind() == '{' {
		for err == nil && yield(r) {
			r, err = j.next()
		}
		if err == io.EOF {
			return nil
		}
		return err
	}
	if _, err := j.ReadToken(); err != io.EOF {
		return &RecordError{j.line(), errors.New("bad JSON: more follows the object")}
	}
	p := m.rolesOf(r.columns)
	if len(m.Text) > 0 && m.lacks(p) == "" || find(r.columns, textNames[:summaryFrom], nil).value != "" {
		yield(r)
		return nil
	}
	at, ok := wrappedList(leniently(j.s.held))
	if !ok {
		return errNoRecords
	}
	j.s.rewind()
	j.s.read = at
	_, err = newJSONReader(j.s).array(yield)
	return err
}

// wrappedList finds the one array of objects that is most of an object, as in
// {"total": 2, "items": […]}.
func wrappedList(text []byte) (offset int, ok bool) {
	var lists []gjson.Result
	gjson.ParseBytes(text).ForEach(func(_, value gjson.Result) bool {
		if value.IsArray() && value.Get("0").IsObject() {
			lists = append(lists, value)
		}
		return true
	})
	if len(lists) != 1 || 2*len(lists[0].Raw) < len(text) {
		return 0, false
	}
	return lists[0].Index, true
}
