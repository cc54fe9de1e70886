package main

import (
	"strings"
	"unicode/utf8"
)

const (
	// maxEdits bounds the memory that a paragraph takes. Emphasis or a link that
	// is open across so many marks stays as written.
	maxEdits = 1 << 14
	// After maxMisses searches in one block for the end of a link, a tag or code
	// that has none, the others look only shortReach ahead. That keeps the work linear.
	maxMisses  = 32
	shortReach = 128
)

// A style is what a block is, as far as its inline marks care.
type style int

const (
	prose style = iota
	headingWords
	tableRow
	rawHTML
)

// An edit puts text, with a gap on either side, in place of source[from:to].
type edit struct {
	from, to int
	text     string
	gap      gap
}

// An inliner writes the blocks of a source to a page without their inline marks.
// It lists a block's edits first, since a later mark decides what an earlier one is.
type inliner struct {
	page
	source string
	// bodyFrom is where the source starts, after any front matter.
	bodyFrom int
	// labels and closed are nil until isDefined and isClosed need them.
	labels, closed map[string]bool

	style style
	// from and to bound the block.
	from, to int
	// written is how far the block has been written.
	written  int
	edits    []edit
	runs     []run
	brackets []bracket
	misses   int
	// quotes is the number of quotations around the block.
	quotes int
	// inPre is set where HTML keeps its indentation.
	inPre bool
	// asides are words that would split the sentence that they stand in, and so follow it.
	asides []byte
	// rubyEnd is where the last ruby ended.
	rubyEnd int
}

// writeInline writes source[from:to].
func (r *inliner) writeInline(from, to int, style style) {
	if r.skimming {
		return
	}
	r.style, r.from, r.to, r.written, r.misses, r.inPre = style, from, to, from, 0, false
	r.readMarks(from, to)
	r.applyEdits()
	r.writeWords(r.source[r.written:to], r.written, to)
}

// endBlock closes the block that ends at to.
func (r *inliner) endBlock(to int) {
	if len(r.asides) > 0 {
		r.gap = max(r.gap, lineGap)
		r.write(strings.TrimSpace(string(r.asides)), r.end, to)
		r.asides = r.asides[:0]
	}
	r.closeBlock(to)
}

func (r *inliner) applyEdits() {
	if len(r.runs) > 0 {
		r.matchEmphasis(0)
	}
	for i := range r.edits {
		e := &r.edits[i]
		if r.written < e.from {
			r.writeWords(r.source[r.written:e.from], r.written, e.from)
		}
		r.gap, r.written = max(r.gap, e.gap), e.to
		if e.text != "" {
			r.writeWords(e.text, e.from, e.to)
			r.gap = max(r.gap, e.gap)
		}
	}
	r.edits, r.brackets = r.edits[:0], r.brackets[:0]
}

// replace notes an edit, and returns its end.
func (r *inliner) replace(from, to int, text string, gap gap) int {
	r.edits = append(r.edits, edit{from, to, text, gap})
	return to
}

func (r *inliner) drop(from, to int) int { return r.replace(from, to, "", noGap) }

var startsMark = [256]uint8{'\n': 1, '\\': 1, '`': 1, '*': 1, '_': 1, '~': 1, '=': 1, '[': 1, ']': 1, '<': 1, '&': 1, '|': 1}

// readMarks lists the edits for source[at:to].
func (r *inliner) readMarks(at, to int) {
	s := r.source[:to]
	for {
		// A turn of a loop is dear in WebAssembly, and most bytes start no mark.
		for ; at+8 <= len(s); at += 8 {
			w := s[at : at+8]
			if startsMark[w[0]]|startsMark[w[1]]|startsMark[w[2]]|startsMark[w[3]]|
				startsMark[w[4]]|startsMark[w[5]]|startsMark[w[6]]|startsMark[w[7]] != 0 {
				break
			}
		}
		for at < len(s) && startsMark[s[at]] == 0 {
			at++
		}
		if at >= len(s) {
			return
		}
		if len(r.edits) >= maxEdits {
			r.applyEdits()
		}
		at = max(at+1, r.readMark(s, at))
	}
}

// readMark returns the end of what starts at s[at], or 0 if that is only text.
func (r *inliner) readMark(s string, at int) int {
	switch c := s[at]; {
	case c == '\n':
		return r.lineBreak(s, at)
	case c == '&':
		if text, size := entity(s[at:]); size > 0 {
			return r.replace(at, at+size, text, noGap)
		}
	case c == '<':
		return r.angled(s, at)
	case r.style == rawHTML:
	case c == '`':
		return r.codeSpan(s, at)
	case c == '[':
		return r.openBracket(s, at)
	case c == ']':
		return r.closeBracket(s, at)
	case c == '\\':
		if at+1 < len(s) && s[at+1] == '\n' {
			return r.drop(at, at+1)
		}
		if at+1 < len(s) && s[at+1] < utf8.RuneSelf && isPunctuation(rune(s[at+1])) {
			return r.drop(at, at+1) + 1
		}
	case c == '|':
		if r.style == tableRow {
			r.matchEmphasis(0)
			r.brackets = r.brackets[:0]
			return r.replace(at, at+1, "", wordGap)
		}
	default:
		return r.delimiterRun(s, at)
	}
	return 0
}

// lineBreak drops the indentation and the quotation marks of a block's next line.
func (r *inliner) lineBreak(s string, at int) int {
	end := at + 1
	for quotes := r.quotes; end < len(s); end++ {
		if s[end] == '>' && quotes > 0 {
			quotes--
		} else if !isBlankByte(s[end]) || r.inPre && quotes == 0 {
			break
		}
	}
	if end > at+1 {
		r.replace(at, end, "", lineGap)
	}
	return end
}

// ahead returns the part of s[at:] in which to look for the end of a mark.
func (r *inliner) ahead(s string, at int) string {
	if r.misses >= maxMisses {
		return s[at:min(len(s), at+shortReach)]
	}
	return s[at:]
}

func (r *inliner) codeSpan(s string, at int) int {
	n := runLength(s[at:])
	code := r.ahead(s, at+n)
	for size := 0; size < len(code); size++ {
		if code[size] != '`' {
			continue
		}
		run := runLength(code[size:])
		if run == n {
			r.keepCode(at, at+n, at+n+size, at+n+size+n)
			return at + n + size + n
		}
		size += run - 1
	}
	r.misses++
	return at + n
}

// keepCode drops the marks around source[from:to], which start at open and end at end.
func (r *inliner) keepCode(open, from, to, end int) {
	s := r.source[:to]
	if to-from > 2 && s[from] == ' ' && s[to-1] == ' ' {
		from, s = from+1, s[:to-1]
	}
	r.drop(open, from)
	for i := from; i < len(s) && len(r.edits) < 2*maxEdits; i++ {
		if s[i] == '\n' {
			i = r.lineBreak(s, i) - 1
		} else if s[i] == '|' && s[i-1] == '\\' && r.style == tableRow {
			r.drop(i-1, i)
		}
	}
	r.drop(len(s), end)
}
