package analysis

import (
	"slices"
	"strings"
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

// drops reports whether the language itself leaves an article out of a word's term.
func (l *language) drops(article string) bool { return l != nil && slices.Contains(l.elided, article) }
