package format

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// maxNesting bounds the recursion of jsonValue.
const maxNesting = 32

func readJSONLines(r io.Reader, yield func(Document, error) bool) {
	decoder := new(jsontext.Decoder)
	readLines(r, func(line Line, err error) bool {
		if err != nil {
			return yield(Document{}, err)
		}
		// Half an emoji, as a cut tweet has, becomes U+FFFD.
		decoder.Reset(strings.NewReader(line.Text), jsontext.AllowInvalidUTF8(true))
		var doc Document
		columns, err := jsonColumns(decoder)
		if err == nil {
			doc, err = recordOf(line.Number, columns)
		}
		if err != nil {
			err = &RecordError{line.Number, err}
		}
		return yield(doc, err)
	})
}

func jsonColumns(d *jsontext.Decoder) ([]column, error) {
	if d.PeekKind() != '{' {
		return nil, errors.New("it is not a JSON object; JSON Lines has one whole object on each line")
	}
	value, err := jsonValue(d)
	var syntax *jsontext.SyntacticError
	if errors.As(err, &syntax) {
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
	if d.StackDepth() > maxNesting {
		return nil, fmt.Errorf("it is nested more than %d levels deep", maxNesting)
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
