package format

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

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
