package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"searchd/internal/limits"
)

// A row needs text, or both an id and a title, to count as a record: in a source tree,
// lists of objects with just a name or just an id are settings.
var jsonLayout = layout{jsonRows, func(p roles) bool { return len(p.text) > 0 || p.count() > 1 }, readableJSON}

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
		r = jsonRow(j.recordDecoder, raw, j.s.line)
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
		return len(lists) < 2
	})
	if len(lists) != 1 || 2*len(lists[0].Raw) < len(text) {
		return 0, false
	}
	return lists[0].Index, true
}

var linesLayout = layout{lineRows, roles.any, readableJSON}

func lineRows(s *stream, m Mapping, yield func(row) bool) error {
	decoder := new(jsontext.Decoder)
	for first := true; ; {
		s.begin(s.offset())
		line := s.nextLine()
		if len(line) == 0 || s.failure() != nil {
			return nil
		}
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}
		// JSON that is indented, or in an array, is often saved as .jsonl too.
		if first && (string(line) == "{" || string(line) == "[" || bytes.HasPrefix(line, []byte("[{"))) {
			s.rewind()
			return jsonRows(s, m, yield)
		}
		r := jsonRow(decoder, line, s.line)
		if r.err != nil {
			line = bytes.TrimSpace(leniently(line))
			if len(line) == 0 {
				continue
			}
			r = jsonRow(decoder, line, s.line)
		}
		first = false
		if !yield(r) {
			return nil
		}
	}
}

// jsonRow reads one object, with a decoder that is only kept for its buffers.
func jsonRow(d *jsontext.Decoder, text []byte, line int) row {
	values := 0
	columns, err := jsonColumns(d, text, &values)
	if err != nil {
		return row{line: line, err: err}
	}
	return row{line: line, columns: columns, values: values}
}

func jsonColumns(d *jsontext.Decoder, text []byte, values *int) ([]column, error) {
	// Half an emoji, as a cut tweet has, becomes U+FFFD.
	d.Reset(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true)) // It reads a Buffer in place.
	if d.PeekKind() != '{' {
		return nil, errors.New("it is not a JSON object; JSON Lines has one whole object on each line")
	}
	value, err := jsonValue(d, values)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("bad JSON at byte %d: %w", syntax.ByteOffset+1, syntax.Err)
	}
	if err != nil {
		return nil, err
	}
	if _, err := d.ReadToken(); err != io.EOF {
		return nil, errors.New("more follows the object; JSON Lines has one object on each line, with no comma")
	}
	return value.([]column), nil
}

// jsonValue keeps the order of an object's keys and the digits of a number. It adds the
// values within it to a count.
func jsonValue(d *jsontext.Decoder, values *int) (any, error) {
	if *values > maxValues {
		return nil, errValues
	}
	*values++
	if d.StackDepth() > limits.Nesting {
		return nil, fmt.Errorf("it is nested more than %d levels deep", limits.Nesting)
	}
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		return jsonArray(d, values)
	case '{':
		var columns []column
		for d.PeekKind() != '}' {
			key, err := d.ReadToken()
			if err != nil {
				return nil, err
			}
			c := column{name: key.String()}
			if c.value, err = jsonValue(d, values); err != nil {
				return nil, err
			}
			columns = append(columns, c)
		}
		_, err := d.ReadToken()
		return columns, err
	}
	return nil, nil
}

// jsonArray reads what follows an opening bracket. It keeps no more of an array that can be
// neither a text nor a field, such as a long vector.
func jsonArray(d *jsontext.Decoder, values *int) (any, error) {
	items, filled, isText := []any{}, 0, true
	for d.PeekKind() != ']' {
		if !isText && filled > limits.FieldItems {
			if err := d.SkipValue(); err != nil {
				return nil, err
			}
			continue
		}
		isText = isText && d.PeekKind() == '"'
		item, err := jsonValue(d, values)
		if err != nil {
			return nil, err
		}
		if item != nil {
			filled++
		}
		items = append(items, item)
	}
	_, err := d.ReadToken()
	return items, err
}

// A number is a JSON number as it was written.
type number string

// field keeps as a string what neither an int64 nor a float64 can hold.
func (n number) field() any {
	if i, err := strconv.ParseInt(string(n), 10, 64); err == nil {
		return i
	}
	if f, err := strconv.ParseFloat(string(n), 64); err == nil && strings.ContainsAny(string(n), ".eE") {
		return f
	}
	return string(n)
}
