package main

// The API has no call that counts tokens, so they are estimated, on the high
// side: one for every five letters of a word or part of five, and one for each
// other character that is not white space.
const tokenLetters = 5

func countTokens(text string) int {
	tokens, _ := scanTokens(text, len(text))
	return tokens
}

// cutTokens returns the longest start of text that has at most limit tokens.
func cutTokens(text string, limit int) string {
	_, end := scanTokens(text, limit)
	return text[:end]
}

func scanTokens(text string, limit int) (tokens, end int) {
	letters := 0
	for i, r := range text {
		if lower := r | 0x20; 'a' <= lower && lower <= 'z' {
			letters++
			if letters%tokenLetters != 1 {
				continue
			}
		} else if letters = 0; r <= ' ' {
			continue
		}
		if tokens == limit {
			return tokens, i
		}
		tokens++
	}
	return tokens, len(text)
}
