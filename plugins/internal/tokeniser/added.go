package tokeniser

import (
	"slices"
	"strings"
	"unicode"
)

// An addedToken is found in the text before that is cut into words.
type addedToken struct {
	text string
	id   int32
	// It may take the white space on either side with it.
	stripLeft, stripRight bool
}

// addedTokens lists the tokens by their first byte, longest first.
type addedTokens struct {
	byFirst [256][]addedToken
	count   int
}

func (a *addedTokens) add(token addedToken) {
	list := &a.byFirst[token.text[0]]
	at, _ := slices.BinarySearchFunc(*list, token, func(a, b addedToken) int { return len(b.text) - len(a.text) })
	*list = slices.Insert(*list, at, token)
	a.count++
}

// split gives out the tokens in text, and gives between each run of text around them.
func (a *addedTokens) split(out *output, text string, between func(string)) {
	for text != "" && out.hasRoom() {
		before, token, after := a.cut(text)
		if before != "" {
			between(before)
		}
		if token != nil {
			out.extend(append(out.ids, token.id))
		}
		text = after
	}
}

// cut finds the first token in text, and of those that start there the longest.
func (a *addedTokens) cut(text string) (before string, _ *addedToken, after string) {
	for at := 0; at < len(text) && a.count > 0; at++ {
		candidates := a.byFirst[text[at]]
		for i := range candidates {
			token := &candidates[i]
			if len(token.text) > 1 && (at+1 == len(text) || token.text[1] != text[at+1]) || !strings.HasPrefix(text[at:], token.text) {
				continue
			}
			before, after = text[:at], text[at+len(token.text):]
			if token.stripLeft {
				before = strings.TrimRightFunc(before, unicode.IsSpace)
			}
			if token.stripRight {
				after = strings.TrimLeftFunc(after, unicode.IsSpace)
			}
			return before, token, after
		}
	}
	return text, nil, ""
}
