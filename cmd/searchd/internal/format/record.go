package format

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"searchd/core"
	"searchd/internal/limits"
)

// A column is one named value of a record: nil, a string, a number, a bool, a
// cell, a []any of values, or a []column.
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

// notes returns the row's notes, and one for each field that may be meant as a number.
func (p roles) notes(r row) []note {
	notes := r.notes
	for _, c := range r.columns {
		if v, ok := c.value.(cell); ok && !p.uses(c.name) {
			if text, ambiguous := v.value(); ambiguous {
				notes = append(notes, note{"column " + c.name, fmt.Sprintf(
					"line %d: %q in the column %q is not surely one number, so such values stay text; write numbers as -1234.5, between commas",
					r.line, text, c.name)})
			}
		}
	}
	return notes
}

func textOf(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case cell:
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

// addFields flattens nested objects into keys joined by dots.
func (d *Document) addFields(prefix string, columns []column) {
	for _, c := range columns {
		key := prefix + c.name
		if nested, ok := c.value.([]column); ok && len(key) < limits.FieldKey {
			d.addFields(key+".", nested)
			continue
		}
		if c.value == nil {
			continue
		}
		value, fits := fieldOf(c.value)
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
	case cell:
		typed, _ := v.value()
		return scalarOf(typed)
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

// A cell is a value of a table, whose type only its spelling shows.
type cell struct {
	text string
	// decimalComma is true in a table with semicolons between its cells, which
	// spreadsheets write where the comma is the decimal mark.
	decimalComma bool
}

// maxNumber is the most bytes that a number's cell has.
const maxNumber = 100

// What has a leading zero, a plus or a bare exponent is more often a code than a number.
var (
	pointNumber = regexp.MustCompile(`^-?(0|[1-9]\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$`)
	commaNumber = regexp.MustCompile(`^-?(0|[1-9]\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?$`)
	scientific  = regexp.MustCompile(`^-?\d(\.\d+)?[eE][-+]\d+$`)
	// decoratedNumber is "$12", "12 %", "(12)", "12-" or "12 000".
	decoratedNumber = regexp.MustCompile(`^(-?\p{Sc} ?-?[\d.,]+|-?[\d.,]+ ?[\p{Sc}%]|\([\d.,]+\)|[\d.,]+-|-?\d{1,3}( \d{3})+([.,]\d+)?)$`)
	spacedNumber    = regexp.MustCompile(`^-?[1-9]\d{0,2}([\x{a0}\x{202f}'’]\d{3})+([.,]\d+)?$`)
	groupMarks      = strings.NewReplacer("\u00a0", "", "\u202f", "", "'", "", "’", "")
)

// value returns a bool, a number or a string. What may be a number, but not
// surely one number, stays a string and is ambiguous.
func (c cell) value() (value any, ambiguous bool) {
	text := strings.TrimSpace(c.text)
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return len(text) == len("true"), false
	}
	if len(text) > maxNumber || !strings.ContainsFunc(text, unicode.IsDigit) {
		return text, false
	}
	written := text
	text = width.Fold.String(strings.Replace(text, "−", "-", 1))
	if spacedNumber.MatchString(text) {
		text = groupMarks.Replace(text)
	}
	point, comma := pointNumber.MatchString(text), commaNumber.MatchString(text)
	switch {
	case point && !strings.Contains(text, ",") && (!comma || !c.decimalComma || !strings.Contains(text, ".")):
		return number(text), false
	case scientific.MatchString(text):
		return number(text), false
	case point && !comma:
		return number(strings.ReplaceAll(text, ",", "")), false
	case comma && !point && c.decimalComma:
		return number(strings.NewReplacer(".", "", ",", ".").Replace(text)), false
	}
	return written, point || comma || decoratedNumber.MatchString(text)
}
