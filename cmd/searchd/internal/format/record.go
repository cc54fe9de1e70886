package format

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"searchd/core"
	"searchd/internal/limits"
)

// A column is one named value of a record: nil, a string, a number, a bool, a
// cell, a typed one, a []any of values, or a []column.
type column struct {
	name  string
	value any
}

// document makes the file's nth record. Columns that have no role become fields.
func (p roles) document(columns []column, n int) Document {
	doc := Document{ID: strings.TrimSpace(p.id.value), Fields: core.Fields{}}
	if doc.ID == "" {
		doc.ID = "record-" + strconv.Itoa(n)
	}
	rest := slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return p.uses(c.name) })
	var texts []string
	for _, t := range p.text {
		if t.value != "" {
			texts = append(texts, t.value)
		}
	}
	// A source without a chunk cannot be found, even by its title.
	if len(texts) == 0 && p.title.value != "" {
		texts = append(texts, p.title.value)
	}
	if len(p.text) == 0 {
		for _, c := range rest {
			if text, _ := textOf(c.value); text != "" {
				texts = append(texts, text)
			}
		}
	}
	doc.Title = truncate(strings.TrimSpace(normalize(withoutEntities(p.title.value))), limits.Heading)
	doc.Text, doc.MediaType = textOfRecord(texts)
	doc.addFields("", rest)
	return doc
}

func textOf(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case cell:
		return v.text, true
	case typed:
		return v.text, true
	case number:
		return string(v), true
	case []any:
		paragraphs := make([]string, len(v))
		for i, item := range v {
			paragraph, ok := item.(string)
			if !ok {
				return "", false
			}
			paragraphs[i] = paragraph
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

// addFields flattens nested objects, also those in arrays, into keys joined by dots.
func (d *Document) addFields(prefix string, columns []column) {
	for _, c := range columns {
		key := prefix + c.name
		if nested, ok := c.value.([]column); ok && len(key) < limits.FieldKey {
			d.addFields(key+".", nested)
			continue
		}
		if items, _ := c.value.([]any); slices.ContainsFunc(items, isNested) && hasString(items) && len(items) <= limits.FieldItems && len(key) < limits.FieldKey {
			own, nested := gather(items)
			if d.addFields(key+".", nested); own == nil {
				continue
			}
			c.value = own
		}
		if v, ok := c.value.(typed); ok {
			c.value, key = v.value, key+v.suffix
		}
		if c.value == nil {
			continue
		}
		value, fits := fieldOf(inPieces(c.value))
		_, taken := d.Fields[key]
		if !fits || taken || len(d.Fields) == limits.Fields ||
			key == "" || len(key) > limits.FieldKey || key[0] == '$' || strings.ContainsFunc(key, unicode.IsControl) {
			d.LeftOut = append(d.LeftOut, key)
			continue
		}
		d.Fields[key] = value
	}
}

// fieldOf applies the limits here, where a value beyond them costs a record only that
// value. The engine would refuse the whole record.
func fieldOf(value any) (field any, fits bool) {
	items, ok := value.([]any)
	if !ok {
		return scalarOf(value)
	}
	items = slices.DeleteFunc(items, func(item any) bool { return item == nil })
	for i, item := range items {
		items[i], ok = scalarOf(item)
		if !ok {
			return nil, false
		}
	}
	return items, len(items) <= limits.FieldItems
}

func scalarOf(value any) (field any, fits bool) {
	switch v := value.(type) {
	case string:
		return v, len(v) <= limits.FieldString
	case number:
		return v.field(), len(v) <= limits.FieldString
	case bool:
		return v, true
	}
	return nil, false
}

// truncate shortens s to at most n bytes, between characters.
func truncate(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}
