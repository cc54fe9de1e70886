package tokeniser

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// scoredPieces is the vocabulary of a Unigram model. Every new instance of a guest reads its
// quarter of a million pieces, so that takes one pass, and a score is parsed when it is first used.
type scoredPieces struct {
	vocabulary vocabulary
	file       string
	scores     []score
	// least is zero until it is needed.
	least float64
}

// A score is the logarithm of a piece's probability.
type score struct {
	value float64
	// from and to are its place in the file. to is 0 once it is parsed.
	from, to uint32
}

// cutScoredPieces reads the list "vocab": [["piece", score], …], and returns the file with
// that list emptied. If the file has no such list, it returns nil and the file.
func cutScoredPieces(file string) (_ *scoredPieces, rest string) {
	_, list, _ := strings.Cut(file, `"vocab":`)
	at := len(file) - len(list)
	// skip passes over white space, and then over c if that is next.
	skip := func(c byte) bool {
		for at < len(file) && file[at] <= ' ' {
			at++
		}
		found := at < len(file) && file[at] == c
		if found {
			at++
		}
		return found
	}
	if !skip('[') {
		return nil, file
	}
	// No entry is shorter than ["",0].
	start, room := at, min(strings.Count(list, "["), len(list)/6, maxID)
	p := &scoredPieces{vocabulary: newVocabulary(room), file: file, scores: make([]score, 0, room)}
	for more := true; more; more = skip(',') {
		if len(p.scores) == room || !skip('[') || !skip('"') {
			return nil, file
		}
		from, escaped := at, false
		for ; at < len(file) && file[at] != '"'; at++ {
			if file[at] == '\\' {
				at, escaped = at+1, true
			}
		}
		to := at
		if !skip('"') || !skip(',') {
			return nil, file
		}
		piece := file[from:to]
		if escaped {
			piece = gjson.Parse(file[from-1 : to+1]).Str
		}
		end := strings.IndexByte(file[at:], ']')
		if end < 1 {
			return nil, file
		}
		p.vocabulary.add(piece, int32(len(p.scores)))
		p.scores, at = append(p.scores, score{from: uint32(at), to: uint32(at + end)}), at+end+1
	}
	if !skip(']') {
		return nil, file
	}
	return p, file[:start] + file[at-1:]
}

// score is zero for a piece whose score is no number.
func (p *scoredPieces) score(id int32) float64 {
	s := &p.scores[id]
	if s.to != 0 {
		value, _ := strconv.ParseFloat(strings.TrimSpace(p.file[s.from:s.to]), 64)
		*s = score{value: value}
	}
	return s.value
}

func (p *scoredPieces) leastScore() float64 {
	if p.least == 0 {
		for id := range int32(len(p.scores)) {
			p.least = min(p.least, p.score(id))
		}
	}
	return p.least
}
