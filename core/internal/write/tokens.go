package write

import (
	"unicode"
	"unicode/utf8"
)

// DefaultWindow is the size of a chunk, in tokens, in a scope with no embedder.
const DefaultWindow = 512

// EstimateTokens stands in for a tokeniser. A word counts as 4/3 of a token,
// and again for every 16 bytes that it runs on. A character of a script that is
// written without spaces counts as one.
func EstimateTokens(text string) int {
	const bytesPerWord = 16
	thirds, room := 0, 0 // room is what the word being counted may still take
	for i := 0; i < len(text); {
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[i:])
		}
		i += size
		switch {
		case r <= ' ' || r >= utf8.RuneSelf && unicode.IsSpace(r):
			room = 0
		case r >= 0x0E00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
			thirds, room = thirds+3, 0
		case room <= 0:
			thirds, room = thirds+4, bytesPerWord-size
		default:
			room -= size
		}
	}
	return (thirds + 2) / 3
}
