package main

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// The API has no call that counts tokens, so without a tokeniser there are two estimates.
//
//  1. mostTokens sizes chunks. It errs high, since some endpoints cut a long text in silence.
//  2. leastTokens says where a text is cut before it is sent. It must never change: stored
//     vectors, and the probes in a scope's record, were made of what it left.
//  3. mostTokens is never below leastTokens, so a chunk that fits is sent whole.

const (
	// lettersPerToken holds for English. Vocabularies that were made for English spell other
	// languages in pieces of about two letters.
	lettersPerToken = 5
	// englishReach is how many words count as English, from one of the englishWords on.
	englishReach = 8
)

// englishWords are common in English, and rare in other languages.
var englishWords = []string{"the", "and", "of", "that", "with", "this", "from", "which", "are", "you"}

// halvesBySize has the half tokens of a character by its bytes. A vocabulary that lacks a
// script takes nearly a token for each byte.
var halvesBySize = [...]int{1: 2, 2: 3, 3: 5, 4: 8}

func mostTokens(text string) int {
	halves, english := 0, 0
	for text != "" {
		letters := 0
		for letters < len(text) && isLetter(rune(text[letters])) {
			letters++
		}
		if letters == 0 {
			r, size := utf8.DecodeRuneInString(text)
			if r > ' ' || r == '\n' {
				halves += halvesBySize[size]
			}
			text = text[size:]
			continue
		}
		if slices.ContainsFunc(englishWords, func(word string) bool { return len(word) == letters && strings.EqualFold(word, text[:letters]) }) {
			english = englishReach
		}
		perToken := 2
		if english > 0 {
			perToken = lettersPerToken
			english--
		}
		halves += 2 * ((letters + perToken - 1) / perToken)
		text = text[letters:]
	}
	return (halves + 1) / 2
}

func isLetter(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' }

// leastTokens is one for every five letters of a word or part of five, and one for each
// other character that is not white space.
func leastTokens(text string) int {
	tokens, _ := scanTokens(text, len(text))
	return tokens
}

// cutTokens returns the longest start of text that has at most limit tokens by leastTokens.
func cutTokens(text string, limit int) string {
	_, end := scanTokens(text, limit)
	return text[:end]
}

func scanTokens(text string, limit int) (tokens, end int) {
	letters := 0
	for i, r := range text {
		if isLetter(r) {
			letters++
			if letters%lettersPerToken != 1 {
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
