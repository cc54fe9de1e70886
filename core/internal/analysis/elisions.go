package analysis

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// elidedAnywhere are the words of French, Italian and Catalan that join the next one with
// an apostrophe. The O of O'Brien and the don of don't are not among them.
var elidedAnywhere = strings.Fields(`c d j l m n s t v qu jusqu lorsqu puisqu quoiqu presqu quelqu
	un all dall dell nell sull coll quell quest bell sant senz anch tutt mezz nessun ciascun qualcun
	ch gl agl dagl degl negl sugl cos com dov quand quant nient buon grand`)

const (
	apostrophes = "'’‘ʼ＇"
	// An elision comes only before one of these, so c'mon and all's have none.
	vowelsAndH = "aeiouyh"
)

// cutElision returns the folded article of "l'avion" and the word that it hides, or
// nothing.
func cutElision(word string) (article, rest string) {
	at := strings.IndexAny(word, apostrophes)
	if at <= 0 {
		return "", ""
	}
	_, size := utf8.DecodeRuneInString(word[at:])
	article, rest = string(foldCharacters(nil, word[:at])), word[at+size:]
	first, _ := utf8.DecodeRuneInString(rest)
	if strings.IndexAny(characterOf(first).folded, vowelsAndH) != 0 || !hasTwoCharacters(rest) || !slices.Contains(elidedAnywhere, article) {
		return "", ""
	}
	return article, rest
}

// An apostrophe before one of contractions, or after one of contracted, hides no name: Don't is not Don.
var (
	contractions = strings.Fields("t d m ll re ve")
	contracted   = strings.Fields("all she let that there here what who where when why how")
)

// shortestName is in characters. What has fewer before its apostrophe is a part of one word, as in ma'am.
const shortestName = 3

// beforeEnding returns the name that "baker's" or "İstanbul'da" hides, unless the language's stemmer
// finds it anyway.
func (a *Analyser) beforeEnding(word string) string {
	at := strings.IndexAny(word, apostrophes)
	if at < 0 || utf8.RuneCountInString(word[:at]) < shortestName || !hasTwoCharacters(word[:at]) {
		return ""
	}
	name, ending := word[:at], string(foldCharacters(nil, strings.TrimLeft(word[at:], apostrophes)))
	first, _ := utf8.DecodeRuneInString(name)
	isProper := unicode.IsUpper(first) && unicode.Is(unicode.Latin, first)
	if ending != "s" && (!isProper || slices.Contains(contractions, ending)) || slices.Contains(contracted, strings.ToLower(name)) {
		return ""
	}
	var buf [maxTermBytes]byte
	if a.stemOf(name, a.fold(buf[:0], name), Whole).term == a.stemOf(word, a.fold(buf[:0], word), Whole).term {
		return ""
	}
	return name
}

// Restates reports whether a subword of a text stands for all of its whole word: it is another form
// of it, or what is left without an elided article or an ending.
func (w *Word) Restates(whole *Word, text string) bool {
	if w.From < whole.From || w.To > whole.To {
		return false
	}
	before, after := text[whole.From:w.From], text[w.To:whole.To]
	return before == "" && after == "" || w.Half && (strings.ContainsAny(before, apostrophes) || strings.ContainsAny(after, apostrophes))
}

// drops reports whether the language itself leaves an article out of a word's term.
func (l *language) drops(article string) bool { return l != nil && slices.Contains(l.elided, article) }
