package format

import (
	"regexp"
	"strings"
)

// A cell is a value of a table, whose type only its spelling shows.
type cell struct {
	text string
	// decimalComma is true among semicolons, which spreadsheets write where the
	// comma is taken for that.
	decimalComma bool
}

// What has a leading zero, a plus or an exponent is more often a code than a number.
var (
	pointNumber = regexp.MustCompile(`^-?(0|[1-9]\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$`)
	commaNumber = regexp.MustCompile(`^-?(0|[1-9]\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?$`)
)

// value returns a bool, a number or a string. A number that two conventions read
// differently stays a string, and is doubtful.
func (c cell) value() (value any, doubtful bool) {
	text := strings.TrimSpace(c.text)
	if strings.EqualFold(text, "true") || strings.EqualFold(text, "false") {
		return len(text) == len("true"), false
	}
	point, comma := pointNumber.MatchString(text), commaNumber.MatchString(text)
	switch {
	case point && !strings.Contains(text, ",") && !(comma && c.decimalComma && strings.Contains(text, ".")):
		return number(text), false
	case point && !comma:
		return number(strings.ReplaceAll(text, ",", "")), false
	case comma && !point && c.decimalComma:
		return number(strings.NewReplacer(".", "", ",", ".").Replace(text)), false
	}
	return text, point || comma && strings.Contains(text, ",")
}
