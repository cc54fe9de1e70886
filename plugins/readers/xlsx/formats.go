package main

import (
	"strings"

	"github.com/xuri/nfp"

	"searchd/plugins/internal/sheet"
	"searchd/plugins/internal/zipped"
)

// maxFormatCode is four times the longest that Excel takes. A longer one is not looked at.
const maxFormatCode = 1024

func (w *workbook) readStyles(root zipped.Node) {
	custom := map[int]sheet.Format{}
	for list := range root.Children() {
		for n := range list.Children() {
			switch id := n.Int("numFmtId", 0); list.Name {
			case "numFmts":
				custom[id] = parseFormat(n.Attr("formatCode"))
			case "cellXfs":
				format, ok := custom[id]
				if !ok {
					format = builtinFormat(id)
				}
				w.formats = append(w.formats, format)
			}
		}
	}
}

// builtinFormat knows the formats that a file names by number alone. From 27 to 36 and 50 to 58 they
// are East Asian, and from 71 Thai. Some of those are a date in one country and a time in another,
// which the value then tells.
func builtinFormat(id int) sheet.Format {
	between := func(first, last int) bool { return first <= id && id <= last }
	switch {
	case id == 22, id == 77:
		return sheet.Format{Date: true, Clock: true}
	case id == 46, id == 79:
		return sheet.Format{Elapsed: true}
	case id == 47, id == 80:
		return sheet.Format{Clock: true, Fraction: true}
	case between(18, 21), between(32, 33), id == 45, between(75, 78):
		return sheet.Format{Clock: true}
	case between(14, 17), between(27, 36), between(50, 58), between(71, 81):
		return sheet.Format{Date: true}
	}
	return sheet.Format{}
}

// parseFormat goes by the first section of a code, which is that for positive numbers.
func parseFormat(code string) sheet.Format {
	if len(code) > maxFormatCode {
		return sheet.Format{}
	}
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code)
	if len(sections) == 0 {
		return sheet.Format{}
	}
	if format, ok := timeFormat(sections[0].Items); ok {
		return format
	}
	return sheet.Format{Width: paddedWidth(sections[0].Items)}
}

// timeFormat refuses a code with a place for digits, such as `0.00 USD`, whose letters only look like a date's.
func timeFormat(tokens []nfp.Token) (f sheet.Format, ok bool) {
	month := false
	for i, token := range tokens {
		switch text := strings.ToLower(token.TValue); token.TType {
		case nfp.TokenTypeElapsedDateTimes:
			f.Elapsed = true
		case nfp.TokenTypeDateTimes:
			switch {
			case strings.ContainsAny(text, "hs/"):
				f.Clock = true
			case text == "m" || text == "mm":
				month = true
			default:
				f.Date = true
			}
		case nfp.TokenTypeZeroPlaceHolder:
			if f.Fraction = i > 1 && strings.HasSuffix(strings.ToLower(tokens[i-2].TValue), "s"); !f.Fraction {
				return f, false
			}
		case nfp.TokenTypeHashPlaceHolder, nfp.TokenTypeDigitalPlaceHolder, nfp.TokenTypeGeneral:
			return f, false
		}
	}
	// Beside hours or seconds, "m" stands for minutes.
	f.Date = f.Date || month && !f.Clock && !f.Elapsed
	return f, f.Date || f.Clock || f.Elapsed
}

// paddedWidth counts the zeros before the point, in a code that shows the value itself.
func paddedWidth(tokens []nfp.Token) (width int) {
	whole := true
	for _, token := range tokens {
		switch token.TType {
		case nfp.TokenTypePercent, nfp.TokenTypeExponential, nfp.TokenTypeFraction, nfp.TokenTypeThousandsSeparator:
			return 0
		case nfp.TokenTypeDecimalPoint:
			whole = false
		case nfp.TokenTypeZeroPlaceHolder:
			if whole {
				width += len(token.TValue)
			}
		}
	}
	return width
}
