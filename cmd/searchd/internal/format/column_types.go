package format

import (
	"cmp"
	"fmt"
	"strings"

	"searchd/plugins/dates"
)

// A column has one type, since a filter or a sort compares only values of one. The first rows
// of a file decide it, and also which way its numbers and dates are written.

const (
	// The rows that decide end at either of these.
	maxTypingRows  = 10_000
	maxTypingBytes = 4 << 20
	// maxTypedColumns bounds the memory for a file whose every record has new keys.
	maxTypedColumns = 4096
	// oddSuffix makes the name of the field for a value that is not of its column's type.
	oddSuffix = ".text"
)

type kind int

const (
	undecided kind = iota
	textKind
	boolKind
	numberKind
	dateKind
)

// A typed value is a cell or a string as its column's type makes it.
type typed struct {
	// text is as it was written.
	text string
	// value is nil for a placeholder.
	value  any
	suffix string
}

// A columnType is what the first values of a column have shown.
type columnType struct {
	counts [dateKind + 1]int
	// A number or a date has two readings: with a decimal point or comma, and with the day or the
	// month first. only counts the values that have just one of them.
	only [dateKind + 1][2]int
	// doubtful is the first value whose readings differ.
	doubtful [dateKind + 1]string
	hasCode  bool
	// quotedNumbers and otherDates count the texts that look like numbers, in JSON, and like dates.
	quotedNumbers, otherDates int
	// hasDecimalComma is set by a cell such as "2,5" that is taken for text. In a table with one,
	// the points of "1.200" and its like, which maybeGrouped counts, may divide thousands.
	hasDecimalComma bool
	maybeGrouped    int
	firstGrouped    string

	kind kind
	// reading is the one that most values allow, and inDoubt says that nothing has shown which.
	reading int
	inDoubt string
}

// readings returns the kind of a cell or of a value of JSON, and its values. JSON has numbers
// and booleans of its own, so its strings can only be dates.
func readings(value any, wanted kind) (kind, [2]any) {
	if _, isNumber := value.(number); isNumber {
		return numberKind, [2]any{value, value}
	}
	c, isCell := value.(cell)
	text, _ := textOf(value)
	text = strings.TrimSpace(text)
	if isCell && isBool(text) {
		truth := len(text) == len("true")
		return boolKind, [2]any{truth, truth}
	}
	if point, comma := c.numbers(); point != "" || comma != "" {
		return numberKind, [2]any{orNil(point), orNil(comma)}
	}
	if (wanted == undecided || wanted == dateKind) && mayBeNumber(text) {
		if dayFirst, monthFirst := dates.Read(text); dayFirst != "" || monthFirst != "" {
			return dateKind, [2]any{orNil(dayFirst), orNil(monthFirst)}
		}
	}
	return textKind, [2]any{}
}

func orNil[T ~string](value T) any {
	if value == "" {
		return nil
	}
	return value
}

func (t *columnType) observe(value any, text string) {
	if isPlaceholder(text) {
		return
	}
	k, values := readings(value, undecided)
	t.counts[k]++
	switch {
	case k == textKind:
		t.observeText(value, text)
	case k == numberKind && !strings.ContainsAny(text, ".,"):
	case values[0] == nil:
		t.only[k][1]++
	case values[1] == nil:
		t.only[k][0]++
		if k == numberKind && commaNumber.MatchString(text) {
			t.maybeGrouped, t.firstGrouped = t.maybeGrouped+1, cmp.Or(t.firstGrouped, text)
		}
	case values[0] != values[1]:
		t.doubtful[k] = cmp.Or(t.doubtful[k], text)
	}
}

func (t *columnType) observeText(value any, text string) {
	_, isCell := value.(cell)
	switch {
	case !mayBeNumber(text):
	case code.MatchString(text):
		t.hasCode = true
	case otherDate.MatchString(text):
		t.otherDates++
	case isCell:
		t.hasDecimalComma = t.hasDecimalComma || strings.Contains(text, ",") && commaNumber.MatchString(text)
	case pointNumber.MatchString(text):
		t.quotedNumbers++
	}
}

func (t *columnType) total() (values int) {
	for _, n := range t.counts {
		values += n
	}
	return values
}

// decide gives a column the type of most of its values. But one code among numbers makes them all
// codes, as with postal codes, and what can be read in two ways is not guessed.
func (t *columnType) decide(file columnTypes) {
	t.kind = textKind
	for k := boolKind; k <= dateKind; k++ {
		if 2*t.counts[k] > t.total() && (k != numberKind || !t.hasCode) {
			t.kind = k
		}
	}
	if only := t.only[t.kind]; only[1] > only[0] {
		t.reading = 1
	} else if only[0] == only[1] && t.doubtful[t.kind] != "" {
		t.kind, t.inDoubt = textKind, t.doubtful[t.kind]
	} else if t.kind == numberKind && t.maybeGrouped > 0 && t.maybeGrouped == only[0] && file.haveDecimalCommas() {
		t.kind, t.inDoubt = textKind, t.firstGrouped
	}
}

// apply types one value. Its doubt is "" or completes a note that names the value.
func (t *columnType) apply(value any, text string) (_ any, doubt string) {
	written, _ := textOf(value)
	switch value.(type) {
	case number:
		return value, ""
	case string:
		// Among JSON's numbers, a string would sort apart from them all.
		if t.kind == numberKind {
			value = cell{text: written}
		}
	}
	if t.kind > textKind {
		k, values := readings(value, t.kind)
		// "2.5" among decimal commas is plain enough, but a date in the other order is not.
		if t.kind != dateKind {
			values[t.reading] = cmp.Or(values[t.reading], values[1-t.reading])
		}
		if k == t.kind && values[t.reading] != nil {
			return typed{text: written, value: values[t.reading]}, ""
		}
	}
	_, isCell := value.(cell)
	switch {
	case !isCell:
		return value, t.doubtAboutText(text, false)
	case t.kind <= textKind:
		return typed{text: written, value: text}, t.doubtAboutText(text, true)
	case isPlaceholder(text):
		return typed{text: written}, "is taken for a missing value"
	}
	return typed{written, text, oddSuffix}, "is not like the column's other values, so such values go to a field whose name ends in " + oddSuffix
}

func (t *columnType) doubtAboutText(text string, isCell bool) string {
	switch {
	case text == t.inDoubt && !looksLikeNumber(text):
		return "may have its day or its month first, so the column stays text; write dates as 2026-03-01"
	case text == t.inDoubt, isCell && !t.hasCode && looksLikeNumber(text) && t.counts[numberKind] == 0:
		return "is not surely one number, so such values stay text; write numbers as -1234.5, between commas"
	case isCell && !t.hasCode && t.inDoubt == "" && t.counts[numberKind] > 0 && looksLikeNumber(text):
		return "is among too few numbers, so the column stays text"
	case 2*t.otherDates > t.total() && otherDate.MatchString(text):
		return "is no date in a known form, so the column stays text; write dates as 2026-03-01"
	case t.quotedNumbers == t.total() && strings.Contains(text, ".") && pointNumber.MatchString(text):
		return "is a string, so the column sorts as text; write numbers without quotes"
	}
	return ""
}

// columnTypes holds those of one file, by the name of the field.
type columnTypes map[string]*columnType

// each visits the cells, strings and numbers of a row that become fields, and lets visit replace them.
func (types columnTypes) each(prefix string, columns []column, p roles, visit func(name string, t *columnType, c *column, text string)) {
	for i := range columns {
		c := &columns[i]
		if prefix == "" && p.uses(c.name) {
			continue
		}
		switch v := c.value.(type) {
		case []column:
			types.each(prefix+c.name+".", v, p, visit)
		case cell, string, number:
			name := prefix + c.name
			t := types[name]
			if t == nil {
				if t = new(columnType); len(types) < maxTypedColumns {
					types[name] = t
				}
			}
			if text, _ := textOf(v); strings.TrimSpace(text) != "" {
				visit(name, t, c, strings.TrimSpace(text))
			}
		}
	}
}

func (types columnTypes) haveDecimalCommas() bool {
	for _, t := range types {
		if t.hasDecimalComma && t.counts[textKind] > t.counts[numberKind] {
			return true
		}
	}
	return false
}

func (types columnTypes) observe(r row, p roles) {
	types.each("", r.columns, p, func(_ string, t *columnType, c *column, text string) { t.observe(c.value, text) })
}

// apply types a row's values, and returns a note for each that is in doubt.
func (types columnTypes) apply(r row, p roles) (notes []note) {
	types.each("", r.columns, p, func(name string, t *columnType, c *column, text string) {
		if t.total() == 0 { // The first rows had no value of this column.
			t.observe(c.value, text)
		}
		if t.kind == undecided && t.total() > 0 {
			t.decide(types)
		}
		var doubt string
		if c.value, doubt = t.apply(c.value, text); doubt != "" {
			notes = append(notes, note{"column " + name, fmt.Sprintf("line %d: %q in the column %q %s", r.line, truncate(text, maxNumber), name, doubt)})
		}
	})
	return notes
}

// sizeOf is about how many bytes a value holds.
func sizeOf(value any) int {
	size := 16
	switch v := value.(type) {
	case []column:
		for _, c := range v {
			size += len(c.name) + sizeOf(c.value)
		}
	case []any:
		for _, item := range v {
			size += sizeOf(item)
		}
	default:
		text, _ := textOf(v)
		size += len(text)
	}
	return size
}
