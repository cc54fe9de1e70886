package main

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A run is a row of one mark that may yet open or close emphasis. The text of
// its edit is what has not been paired.
type run struct {
	edit, size    int
	mark          byte
	opens, closes bool
}

// emphasisMarks include those of ~~deleted~~ and ==highlighted== text.
const emphasisMarks = "*_~="

// delimiterRun judges the run at s[at] by what flanks it.
func (r *inliner) delimiterRun(s string, at int) int {
	mark, size := s[at], runLength(s[at:])
	end := at + size
	if (mark == '~' || mark == '=') && size != 2 {
		return end
	}
	before, after := ' ', ' '
	if at > r.from {
		before, _ = utf8.DecodeLastRuneInString(s[:at])
	}
	if end < len(s) {
		after, _ = utf8.DecodeRuneInString(s[end:])
	}
	opens, closes := flanks(after, before), flanks(before, after)
	if mark == '_' || mark == '=' {
		opens, closes = opens && (!closes || isPunctuation(before)), closes && (!opens || isPunctuation(after))
	}
	// CommonMark would make 234 of 2*3*4.
	if (opens || closes) && (!unicode.IsDigit(before) || !unicode.IsDigit(after)) {
		r.runs = append(r.runs, run{len(r.edits), size, mark, opens, closes})
		r.replace(at, end, s[at:end], noGap)
	}
	return end
}

// flanks reports whether a run leans on the inner character. East Asian text
// has no space to put on the outer side.
func flanks(inner, outer rune) bool {
	return !unicode.IsSpace(inner) && (!isPunctuation(inner) || unicode.IsSpace(outer) || isPunctuation(outer) || outer >= 0x2e80)
}

func isPunctuation(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) }

// matchEmphasis removes the marks that pair up in runs[first:], and settles the rest as text.
func (r *inliner) matchEmphasis(first int) {
	// floors holds, for each sort of closer, the edit before which no opener suits it.
	var floors [len(emphasisMarks) * 6]int32
	openers := r.runs[first:first]
	for _, closer := range r.runs[first:] {
		left := &r.edits[closer.edit].text
		if closer.closes {
			floor := &floors[closer.sort()]
			for o := len(openers) - 1; o >= 0 && openers[o].edit >= int(*floor) && *left != ""; o-- {
				if !openers[o].pairsWith(closer) {
					continue
				}
				opening := &r.edits[openers[o].edit].text
				n := min(len(*opening), len(*left))
				*opening, *left = (*opening)[n:], (*left)[n:]
				if openers = openers[:o+1]; *opening == "" {
					openers = openers[:o]
				}
			}
			if *left != "" {
				*floor = int32(closer.edit)
			}
		}
		if closer.opens && *left != "" {
			openers = append(openers, closer)
		}
	}
	r.runs = r.runs[:first]
}

// sort numbers what pairsWith asks of a closer.
func (c run) sort() int {
	n := strings.IndexByte(emphasisMarks, c.mark)*6 + c.size%3
	if c.opens {
		n += 3
	}
	return n
}

// pairsWith has CommonMark's rule of three, which keeps *a**b* one emphasis.
func (c run) pairsWith(closer run) bool {
	return c.mark == closer.mark && (!c.closes && !closer.opens || (c.size+closer.size)%3 != 0 || closer.size%3 == 0)
}
