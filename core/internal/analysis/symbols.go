package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// From version 2 on, some words reach past Unicode's breaks: C++, .NET, CO₂, and a number
// whose groups a no-break space divides.

// dotNet is the one name that keeps its leading full stop. Before any other word that is
// a file's type or a slip, and ".pdf" must go on finding report.pdf.
const dotNet = ".net"

// startsDotNet reports whether the full stop at text[at] begins the word .NET.
func startsDotNet(text string, at int) bool {
	end := at + len(dotNet)
	if end > len(text) || !strings.EqualFold(text[at:end], dotNet) {
		return false
	}
	if at > 0 && (text[at-1] == '.' || classes[text[at-1]]&inWord != 0) {
		return false
	}
	_, to, _ := runOrWord(text, at+1)
	return to == end
}

// widen returns the end of the word that Unicode's rules would end at to.
func widen(text string, from, to int) int {
	if startsRun(text[from:to]) {
		return to
	}
	first, _ := utf8.DecodeRuneInString(text[from:to])
	switch {
	case unicode.IsDigit(first):
		to = endOfSpacedGroups(text, from, to)
		if last, _ := utf8.DecodeLastRuneInString(text[:to]); unicode.IsLetter(last) {
			return endOfFormula(text, to)
		}
	case isSuperscript(first):
		return len(text) - len(strings.TrimLeftFunc(text[to:], isSuperscript))
	case isSubscript(first):
		return len(text) - len(strings.TrimLeftFunc(text[to:], isSubscript))
	case unicode.IsLetter(first):
		to = endOfFormula(text, to)
		return to + symbolsLength(text[from:to], text[to:])
	}
	return to
}

func isSubscript(r rune) bool { return '₀' <= r && r <= '₉' }

func isSuperscript(r rune) bool {
	return r == '¹' || r == '²' || r == '³' || r == '⁰' || '⁴' <= r && r <= '⁹'
}

// endOfFormula takes in the small digits after a word, and the letters after a subscript,
// as in m² and H₂O. After a digit a superscript is a power or a footnote, and stands apart.
func endOfFormula(text string, to int) int {
	for {
		last, _ := utf8.DecodeLastRuneInString(text[:to])
		next, size := utf8.DecodeRuneInString(text[to:])
		switch {
		case isSubscript(next), isSuperscript(next) && !unicode.IsDigit(last) && !isSubscript(last):
			to += size
		case isSubscript(last) && unicode.IsLetter(next) && startsSpacedWord(text[to:]):
			_, to, _ = runOrWord(text, to)
		default:
			return to
		}
	}
}

func startsSpacedWord(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	c := characterOf(r)
	return c.makesWord && c.script == spaced
}

// mostPluses is that of A+++. More are a rule drawn in text.
const mostPluses = 3

// symbolOf returns '+' or '#' for any form of those, and otherwise 0.
func symbolOf(r rune) byte {
	switch folded := characterOf(r).folded; {
	case folded == "+":
		return '+'
	case folded == "#" || r == '♯':
		return '#'
	}
	return 0
}

func isSymbol(r rune) bool { return symbolOf(r) != 0 }

// symbolsLength returns how much of what follows a word belongs to its name: the sharp
// after one letter, or pluses that add nothing to anything.
func symbolsLength(word, after string) int {
	first, _ := utf8.DecodeRuneInString(after)
	symbol := symbolOf(first)
	if symbol == 0 {
		return 0
	}
	rest := strings.TrimLeftFunc(after, func(r rune) bool { return symbolOf(r) == symbol })
	length := len(after) - len(rest)
	count, oneLetter := utf8.RuneCountInString(after[:length]), !hasTwoCharacters(word)
	next, _ := utf8.DecodeRuneInString(rest)
	var named bool
	switch {
	case symbol == '#':
		named = count == 1 && oneLetter && (!startsSpacedWord(rest) || unicode.IsDigit(next))
	case count == 2 && oneLetter: // C++17
		named = true
	default:
		named = count <= mostPluses && !startsSpacedWord(rest) && next != '=' && next != '(' && next != '_'
	}
	if !named {
		return 0
	}
	return length
}

// splitName emits a word that is no number, and the other ways to find it. A name of one
// letter is not found without its symbols, since C++ is not C.
func (a *Analyser) splitName(text string, from, to int, emit func(Word)) uint32 {
	// A superscript may be the mark of a footnote.
	bare := strings.TrimRightFunc(strings.TrimRightFunc(text[from:to], isSymbol), isSuperscript)
	start, end := to-len(strings.TrimPrefix(text[from:to], ".")), from+len(bare)
	if end <= start || to-from > maxTermBytes {
		emit(Word{From: from, To: to})
		return 1
	}
	hidden := end-start < to-from && hasTwoCharacters(text[start:end])
	if article, rest := cutElision(text[start:end]); rest != "" {
		start, hidden = end-len(rest), hidden || !a.language.drops(article)
	} else if name := a.beforeEnding(text[start:end]); name != "" {
		end, hidden = start+len(name), true
	}
	emit(Word{From: from, To: to, Half: hidden})
	if hidden {
		emit(Word{From: start, To: end, Kind: Subword, Half: true})
	}
	if !strings.HasSuffix(text[start:end], ".NET") && !strings.HasSuffix(text[start:end], ".Net") {
		return splitIdentifier(text, start, end, emit)
	}
	return splitIdentifier(text, start, end, func(w Word) {
		if w.From == end-len(dotNet)+1 { // ASP.NET is found by .NET too.
			emit(Word{From: w.From - 1, To: w.To, Position: w.Position, Kind: Subword})
		}
		emit(w)
	})
}
