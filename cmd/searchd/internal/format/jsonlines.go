package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"searchd/internal/limits"
)

var linesLayout = layout{lineRows, roles.any}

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
		columns, err := jsonColumns(decoder, line)
		if err != nil {
			line = bytes.TrimSpace(leniently(line))
			if len(line) == 0 {
				continue
			}
			columns, err = jsonColumns(decoder, line)
		}
		first = false
		if !yield(row{line: s.line, columns: columns, err: err}) {
			return nil
		}
	}
}

// jsonColumns reads one object, with a decoder that is only kept for its buffers.
func jsonColumns(d *jsontext.Decoder, text []byte) ([]column, error) {
	// Half an emoji, as a cut tweet has, becomes U+FFFD.
	d.Reset(bytes.NewReader(text), jsontext.AllowInvalidUTF8(true))
	if d.PeekKind() != '{' {
		return nil, errors.New("it is not a JSON object; JSON Lines has one whole object on each line")
	}
	value, err := jsonValue(d)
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

// jsonValue keeps the order of an object's keys and the digits of a number.
func jsonValue(d *jsontext.Decoder) (any, error) {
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
		items := []any{}
		for d.PeekKind() != ']' {
			item, err := jsonValue(d)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		_, err := d.ReadToken()
		return items, err
	case '{':
		var columns []column
		for d.PeekKind() != '}' {
			key, err := d.ReadToken()
			if err != nil {
				return nil, err
			}
			c := column{name: key.String()}
			if c.value, err = jsonValue(d); err != nil {
				return nil, err
			}
			columns = append(columns, c)
		}
		_, err := d.ReadToken()
		return columns, err
	}
	return nil, nil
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
