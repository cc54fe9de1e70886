package format

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	hyphens = "-\u2010\u2011"
	// footLines and headLines are how many lines of notes, footers and headers may come between
	// the parts of a word that is broken over two pages.
	footLines, headLines = 8, 2
	// maxHeader is in bytes. A longer line is taken for the body's.
	maxHeader = 50
	// maxVocabulary bounds the words that are kept as evidence.
	maxVocabulary = 200_000
	// maxWordPart is the most bytes of one part of a broken word.
	maxWordPart = 100
)

// footStart matches the start of a footnote, or a page's number.
var footStart = regexp.MustCompile(`^(?:[\p{No}*†‡]|(?i:page |- )?\d{1,3}(?:\s|$))`)

// These know English, and serve only where the document has no evidence of its own.
var (
	compoundHead = regexp.MustCompile(`^(?:\pL|self|well|non|half|high|low|long|short|full|cross|open|real|third|first|second|one|two|three|` +
		`four|five|ten|twenty|thirty|ill|old|best|large|small|\pL{3,}(?:less|ed|ing|ly))$`)
	compoundTail = regexp.MustCompile(`^(?:based|free|term|known|level|scale|time|specific|related|oriented|driven|friendly|defined|made|old|up|off|out|in|on|to|by)$`)
	wordEnding   = regexp.MustCompile(`^(?:\pL{1,2}|(?:[^krw]?ing|[st]?ion|ment|ness|it(?:y|ies)|[st]?ive|ous|ful|ible|[ae]nce|t?ure|ical|t?ial|ally|t?e[rd])(?:s|d|ly|al)?)$`)
	conjunctions = []string{"and", "or", "und", "oder", "och", "og"}
)

// joinBrokenWords mends the words that a hyphen breaks at the end of a line or a page. Such a
// hyphen may be the word's own, as in "stainless-steel". Where the rest of the document does not
// tell, the likelier reading stands in the text, and the other on a last line of the page, so
// that a search finds both.
func joinBrokenWords(pages []string) []string {
	if !slices.ContainsFunc(pages, hasBrokenWord) {
		return pages
	}
	known := vocabularyOf(pages)
	for i, page := range pages {
		var next *string
		if i+1 < len(pages) {
			next = &pages[i+1]
		}
		pages[i] = known.joinOnPage(page, next)
	}
	return pages
}

func hasBrokenWord(page string) bool {
	for line := range strings.Lines(page) {
		if _, head := cutHead(line); head != "" {
			return true
		}
	}
	return false
}

// joinOnPage may take the rest of a word from the next page, which is nil after the last.
func (v vocabulary) joinOnPage(page string, next *string) string {
	var text strings.Builder
	var others []string
	for left := strings.Count(page, "\n"); left >= 0; left-- {
		var line string
		line, page, _ = strings.Cut(page, "\n")
		before, head := cutHead(line)
		tail, end := tailOf(head, page), ""
		if head != "" && next != nil && (left == 0 || left <= footLines && footStart.MatchString(page)) {
			tail, end = takeTail(head, next)
		}
		if tail == "" {
			text.WriteString(line + "\n")
			continue
		}
		joint, other := v.joint(before, head, tail)
		text.WriteString(before + head + joint + end)
		if other != "" {
			others = append(others, other)
		}
	}
	return strings.TrimSuffix(text.String()+strings.Join(others, " "), "\n")
}

func isSpelling(r rune) bool { return unicode.IsLetter(r) || unicode.IsMark(r) }

// cutHead returns the letters before a hyphen that ends the line, and what comes before them.
func cutHead(line string) (before, head string) {
	line = strings.TrimRight(line, " \n")
	last, size := utf8.DecodeLastRuneInString(line)
	if !strings.ContainsRune(hyphens, last) {
		return line, ""
	}
	line = line[:len(line)-size]
	before = strings.TrimRightFunc(line, isSpelling)
	head = line[len(before):]
	// Scripts without spaces break lines without hyphens.
	if last, _ = utf8.DecodeLastRuneInString(head); unicode.In(last, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
		return line, ""
	}
	return before, head
}

// tailOf returns the letters that start text, if they can go on from head.
func tailOf(head, text string) string {
	if head == "" || len(head) > maxWordPart {
		return ""
	}
	text = text[:min(len(text), maxWordPart)]
	return text[:len(text)-len(strings.TrimLeftFunc(text, isSpelling))]
}

// isNewWord reports whether tail has a capital that a word in one case would not, as in
// "Anglo-Saxon".
func isNewWord(head, tail string) bool {
	first, _ := utf8.DecodeRuneInString(tail)
	return unicode.IsUpper(first) && strings.ToUpper(head+tail) != head+tail
}

// takeTail cuts the rest of a word from the top of a page. It returns its letters, and those with
// their punctuation as the end of a line.
func takeTail(head string, page *string) (tail, end string) {
	rest := *page
	for range headLines + 1 {
		if tail := tailOf(head, rest); tail != "" && !isNewWord(head, tail) {
			after := strings.TrimLeftFunc(rest, func(r rune) bool { return !unicode.IsSpace(r) })
			*page = (*page)[:len(*page)-len(rest)] + strings.TrimSpace(after)
			return tail, rest[:len(rest)-len(after)] + "\n"
		}
		var header string
		if header, rest, _ = strings.Cut(rest, "\n"); len(header) > maxHeader {
			break
		}
	}
	return "", ""
}

// A vocabulary has, in small letters, the whole words of a document, and each two that it joins
// with a hyphen.
type vocabulary map[string]bool

func vocabularyOf(pages []string) vocabulary {
	v, isBroken := vocabulary{}, false
	for _, page := range pages {
		for line := range strings.Lines(strings.ToLower(page)) {
			whole, head := cutHead(line)
			if isBroken {
				whole = strings.TrimLeftFunc(whole, isSpelling)
			}
			isBroken = head != ""
			v.add(whole)
		}
	}
	return v
}

func (v vocabulary) add(line string) {
	isHyphen := func(r rune) bool { return r == '-' || r == '\u2010' || r == '\u2011' }
	for compound := range strings.FieldsFuncSeq(line, func(r rune) bool { return !isSpelling(r) && !isHyphen(r) }) {
		last := ""
		for word := range strings.FieldsFuncSeq(compound, isHyphen) {
			if len(v) >= maxVocabulary {
				return
			}
			v[word] = true
			if last != "" {
				v[last+"-"+word] = true
			}
			last = word
		}
	}
}

// joint returns what goes between the parts of a broken word, and its other reading if that is
// possible too.
func (v vocabulary) joint(before, head, tail string) (joint, other string) {
	h, t := strings.ToLower(head), strings.ToLower(tail)
	switch {
	case v[h+"-"+t]:
		return "-", ""
	case v[h+t]:
		return "", ""
	case isNewWord(head, tail):
		return "-", head + tail
	case slices.Contains(conjunctions, t): // As in "pre- and post-war".
		return "- ", head + tail
	case wordEnding.MatchString(t) && !compoundTail.MatchString(t) && (!v[h] || !v[t]):
		return "", ""
	case v[h] && v[t] && len(h) > 2 && len(t) > 2, strings.HasSuffix(before, "-"), compoundHead.MatchString(h), compoundTail.MatchString(t):
		return "-", head + tail
	}
	return "", head + "-" + tail
}
