package format

import (
	"regexp"
	"slices"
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
	// code is what a number would spoil: "007", "+44" or "12E3".
	code = regexp.MustCompile(`^(0\d+|\+\d+|\d+[eE]\d+)$`)
	// otherDate is "04.03.26", "4. März 2026", "4 de marzo de 2026" or a time in a named zone.
	otherDate  = regexp.MustCompile(`^(\d\d[.-]\d\d[.-]\d\d|\d\d?\.? (de )?\pL{3,}\.? (de )?(19|20)\d\d|\d{4}-\d\d-\d\d[ T][\d:.]+ [A-Z]{3,4})$`)
	groupMarks = strings.NewReplacer("\u00a0", "", "\u202f", "", "'", "", "’", "")
)

// numbers returns a cell's value with a decimal point and with a decimal comma, each "" if it is
// no number when read so. Only a table between semicolons may have decimal commas.
func (c cell) numbers() (point, comma number) {
	text := strings.TrimSpace(c.text)
	if !mayBeNumber(text) {
		return "", ""
	}
	text = width.Fold.String(strings.Replace(text, "−", "-", 1))
	if spacedNumber.MatchString(text) {
		text = groupMarks.Replace(text)
	}
	if pointNumber.MatchString(text) {
		point = number(strings.ReplaceAll(text, ",", ""))
	} else if scientific.MatchString(text) {
		return number(text), number(text)
	}
	// Elsewhere "1,234" is in doubt, but "1.234" is not.
	if (c.decimalComma || point != "" && strings.Contains(text, ",")) && commaNumber.MatchString(text) {
		comma = number(strings.ReplaceAll(strings.ReplaceAll(text, ".", ""), ",", "."))
	}
	return point, comma
}

func mayBeNumber(text string) bool {
	return len(text) <= maxNumber && strings.ContainsFunc(text, unicode.IsDigit)
}

// looksLikeNumber is for a text that is none.
func looksLikeNumber(text string) bool {
	return mayBeNumber(text) && (decoratedNumber.MatchString(text) || commaNumber.MatchString(text))
}

func isBool(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

var placeholders = []string{"-", "--", "–", "—", "?", "n/a", "n.a.", "na", "nan", "nat", "null", "none", "nil", `\n`, "inf", "-inf", "infinity"}

// isPlaceholder reports whether a cell stands for a missing value, or is a formula's error.
func isPlaceholder(text string) bool {
	return strings.HasPrefix(text, "#") && (text == "#N/A" || strings.HasSuffix(text, "!") || strings.HasSuffix(text, "?")) ||
		slices.ContainsFunc(placeholders, func(p string) bool { return strings.EqualFold(p, text) })
}
