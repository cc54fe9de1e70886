package format

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"searchd/core"
)

// The usual names of a record's parts, best first, in any case.
var (
	idNames    = []string{"id", "_id", "doc_id", "docid", "uuid"}
	titleNames = []string{"title", "headline", "subject", "name"}
	textNames  = []string{"text", "content", "contents", "body", "page_content", "abstract", "description"}
)

// The engine's limits on a title and on fields. A value beyond them costs a
// record that value, where the engine would refuse the record.
const (
	maxTitle      = 2048
	maxFields     = 64
	maxFieldKey   = 64
	maxFieldValue = 1024
	maxFieldItems = 256
)

// A column is one named value of a record: nil, a string, a number, a bool,
// a []any of values, or a []column.
type column struct {
	name  string
	value any
}

// recordOf finds the id, title and text among the columns; the rest become
// fields.
func recordOf(line int, columns []column) (Document, error) {
	doc := Document{Line: line, MediaType: "text/plain", Fields: core.Fields{}}
	doc.ID, _ = take(columns, idNames)
	if doc.ID == "" {
		doc.ID = "line-" + strconv.Itoa(line)
	}
	title, hasTitle := take(columns, titleNames)
	body, hasText := take(columns, textNames)
	if !hasTitle && !hasText {
		return Document{}, fmt.Errorf("it has no text; give it a string under one of the keys %s", strings.Join(textNames, ", "))
	}
	doc.Title, doc.Text = cut(strings.TrimSpace(tidy(title)), maxTitle), tidy(body)
	// A source without a chunk cannot be found, even by its title.
	if strings.TrimSpace(body) == "" {
		doc.Text = tidy(title)
	}
	doc.addFields("", columns)
	return doc, nil
}

// take blanks the best-named column that holds text, and returns that text.
func take(columns []column, names []string) (text string, found bool) {
	for _, name := range names {
		for i, c := range columns {
			if !strings.EqualFold(strings.TrimSpace(c.name), name) {
				continue
			}
			if text, ok := textOf(c.value); ok {
				columns[i].value, found = nil, true
				if text != "" {
					return text, true
				}
			}
		}
	}
	return "", found
}

func textOf(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case number:
		return string(v), true
	case []any:
		paragraphs := make([]string, len(v))
		for i, item := range v {
			var ok bool
			if paragraphs[i], ok = item.(string); !ok {
				return "", false
			}
		}
		return strings.Join(paragraphs, "\n\n"), true
	case []column:
		// MongoDB exports an id as {"$oid": "…"}.
		if len(v) == 1 && v[0].name == "$oid" {
			return textOf(v[0].value)
		}
	}
	return "", false
}

// addFields flattens nested objects into keys joined by dots.
func (d *Document) addFields(prefix string, columns []column) {
	for _, c := range columns {
		key := prefix + c.name
		if nested, ok := c.value.([]column); ok {
			d.addFields(key+".", nested)
			continue
		}
		if c.value == nil {
			continue
		}
		value, fits := fieldOf(c.value)
		_, taken := d.Fields[key]
		if !fits || taken || len(d.Fields) == maxFields ||
			key == "" || len(key) > maxFieldKey || key[0] == '$' || strings.ContainsFunc(key, unicode.IsControl) {
			d.LeftOut = append(d.LeftOut, key)
			continue
		}
		d.Fields[key] = value
	}
}

func fieldOf(value any) (field any, fits bool) {
	items, ok := value.([]any)
	if !ok {
		return scalarOf(value)
	}
	items = slices.DeleteFunc(items, func(item any) bool { return item == nil })
	for i, item := range items {
		if items[i], ok = scalarOf(item); !ok {
			return nil, false
		}
	}
	return items, len(items) <= maxFieldItems
}

func scalarOf(value any) (field any, fits bool) {
	switch v := value.(type) {
	case string:
		return v, len(v) <= maxFieldValue
	case number:
		return v.field(), len(v) <= maxFieldValue
	case bool:
		return v, true
	}
	return nil, false
}

// cut shortens s to at most n bytes, between characters.
func cut(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}
