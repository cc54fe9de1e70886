package ui_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// A fuzzer makes the inputs of the page's parsers. All are valid UTF-8, as is all that
// a browser hands to a page.
type fuzzer struct{ *rand.Rand }

// awkwardPieces mean something to one of the parsers, or differ between UTF-8 and UTF-16.
var awkwardPieces = []string{
	"a", "tea", "é", "e\u0301", "茶", "😀", "\ufeff", "\ufffd", "\u2028", "\x00", " ", "\t", "\r", "\n",
	`"`, `\`, `\"`, `\u0000`, "{", "}", "[", "]", ",", ":", "=", "&", "?", "#", "/", "%", "%2", "%26", "+", "-", ".",
	"0", "7", "e", "e999", "12345678901234567890", "null", "__proto__", "constructor", "<b>",
}

func (f fuzzer) oneOf(choices ...string) string { return choices[f.IntN(len(choices))] }

// repeat joins up to most results of next.
func (f fuzzer) repeat(most int, separator string, next func() string) string {
	parts := make([]string, f.IntN(most+1))
	for i := range parts {
		parts[i] = next()
	}
	return strings.Join(parts, separator)
}

func (f fuzzer) text() string {
	return f.repeat(6, "", func() string { return f.oneOf(awkwardPieces...) })
}

// mutated leaves half of the texts alone. In the rest it inserts, removes and copies
// characters, or cuts off the end.
func (f fuzzer) mutated(text string) string {
	runes := []rune(text)
	for f.IntN(2) == 0 {
		from := f.IntN(len(runes) + 1)
		to := min(from+1+f.IntN(4), len(runes))
		switch f.IntN(6) {
		case 0:
			runes = runes[:from]
		case 1:
			runes = slices.Delete(runes, from, to)
		case 2:
			runes = slices.Insert(runes, f.IntN(len(runes)+1), slices.Clone(runes[from:to])...)
		default:
			runes = slices.Insert(runes, from, []rune(f.oneOf(awkwardPieces...))...)
		}
	}
	return string(runes)
}

func (f fuzzer) jsonNumber() string {
	return f.oneOf("", "-") + f.oneOf(
		fmt.Sprint(f.Uint64()>>f.IntN(64)),
		fmt.Sprint(f.Uint64()),
		fmt.Sprint(1<<53-2+f.Int64N(5)),
		fmt.Sprint(f.Float64()*math.Pow10(f.IntN(60)-30)),
		fmt.Sprint(f.Uint64(), f.oneOf(".0", "e0", "E+2", "e-400", "e400")),
	)
}

func (f fuzzer) jsonValue(depth int) string {
	space := func() string { return f.oneOf("", "", " ", "\n\t") }
	inner := func() string { return space() + f.jsonValue(depth-1) + space() }
	switch kind := f.IntN(8); {
	case kind < 2 && depth > 0:
		return "[" + f.repeat(4, ",", inner) + "]"
	case kind < 4 && depth > 0:
		return "{" + f.repeat(4, ",", func() string { return js(f.oneOf(f.text(), f.oneOf(awkwardPieces...))) + ":" + inner() }) + "}"
	case kind%2 == 0:
		return f.jsonNumber()
	}
	return f.oneOf(js(f.text()), js(f.jsonNumber()), f.oneOf("true", "false", "null"))
}
