package format

import (
	"slices"
	"strings"
	"unicode"

	"searchd/internal/limits"
)

// A field is a value or an array of values. What a record has beyond that is reshaped here, so that
// its strings can be searched.

// gather takes apart an array that holds objects or arrays. It returns the array's own values, and a
// column for each key of its objects, with all that they have under that key.
func gather(items []any) (own []any, columns []column) {
	places := map[string]int{}
	var visit func(items []any)
	visit = func(items []any) {
		for _, item := range items {
			switch v := item.(type) {
			case []any:
				visit(v)
			case []column:
				for _, c := range v {
					if _, known := places[c.name]; !known {
						places[c.name], columns = len(columns), append(columns, column{c.name, []any{}})
					}
					all := &columns[places[c.name]]
					all.value = append(all.value.([]any), c.value)
				}
			default:
				own = append(own, item)
			}
		}
	}
	visit(items)
	return own, columns
}

func isNested(item any) bool {
	switch item.(type) {
	case []any, []column:
		return true
	}
	return false
}

// hasString is false for the likes of a polygon's coordinates, which would make no useful field.
func hasString(value any) bool {
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, hasString)
	case []column:
		return slices.ContainsFunc(v, func(c column) bool { return hasString(c.value) })
	}
	_, ok := value.(string)
	return ok
}

// maxInPieces is the longest string that is cut. A field's words are indexed with every chunk of its record.
const maxInPieces = 16 << 10

// inPieces cuts the strings of a value that are too long for a field, between words, and makes an
// array of them. A longer run with no space, such as an encoded image, stays too long.
func inPieces(value any) any {
	isLong := func(item any) bool {
		text, _ := item.(string)
		return len(text) > limits.FieldString && len(text) <= maxInPieces
	}
	items, isArray := value.([]any)
	if !isArray && isLong(value) {
		items = []any{value}
	}
	if !slices.ContainsFunc(items, isLong) {
		return value
	}
	var pieces []any
	for _, item := range items {
		for isLong(item) {
			text := item.(string)
			cut := strings.LastIndexFunc(truncate(text, limits.FieldString), endsPiece)
			if cut <= 0 {
				return value
			}
			pieces, item = append(pieces, text[:cut]), strings.TrimLeftFunc(text[cut:], endsPiece)
		}
		pieces = append(pieces, item)
	}
	return pieces
}

// endsPiece also knows the full stop and the commas of scripts without spaces.
func endsPiece(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("。，、", r) }
