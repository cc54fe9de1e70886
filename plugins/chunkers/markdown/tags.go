package main

import (
	"html"
	"strings"

	"searchd/plugins/chunkers/internal/notemark"
)

// Elements by what their tags do to the text, each between spaces.
const (
	// oftenUnclosed are tags even with no attribute and no end tag.
	oftenUnclosed = " br hr wbr p li dt dd tr td th thead tbody rb rp rt rtc b i div center details "
	wordElements  = " td th button label option "
)

// angled reads what starts with the "<" at s[at].
func (r *inliner) angled(s string, at int) int {
	rest := r.ahead(s, at)
	if size := tagLength(rest); size > 0 {
		if rest[1] == '!' || rest[1] == '?' {
			return r.comment(at, at+size)
		}
		return r.tag(s, at, at+size)
	}
	if end := 1 + strings.IndexAny(rest[1:], "<> \t\n"); end > 1 && rest[end] == '>' {
		address := rest[1:end]
		if strings.IndexByte(address, ':') >= 2 && isLetter(address[0]) || strings.IndexByte(address, '@') > 0 {
			return r.replace(at, at+end+1, address, noGap)
		}
	}
	r.misses++
	return 0
}

// comment keeps the words of the one at source[from:to], except in a heading,
// where they would get into the section's id. A declaration has no words.
func (r *inliner) comment(from, to int) int {
	for _, opener := range [...]string{"<!--", "<![CDATA["} {
		first, last := from+len(opener), to-len("-->")
		if first < last && r.style != headingWords && strings.HasPrefix(r.source[from:], opener) {
			r.replace(from, first, "", wordGap)
			outer := r.style
			r.style = prose
			r.readMarks(first, last)
			r.style = outer
			return r.replace(last, to, "", wordGap)
		}
	}
	return r.drop(from, to)
}

// tag reads the one at s[from:to].
func (r *inliner) tag(s string, from, to int) int {
	inside, closing := strings.CutPrefix(s[from+1:to-1], "/")
	name := strings.ToLower(inside[:nameLength(inside)])
	attributes := inside[len(name):]
	opens := !closing && !strings.HasSuffix(attributes, "/")
	if opens && !strings.Contains(attributes, "=") && r.isPlaceholder(name) {
		return to
	}
	switch name {
	case "script", "style":
		if opens {
			return r.drop(from, r.scriptEnd(s, to, name))
		}
	case "img", "area", "input":
		alt := attribute(attributes, "alt")
		if r.style == headingWords && alt != "" {
			// A logo is no part of a section's name.
			r.asides, alt = append(append(r.asides, ' '), alt...), ""
		}
		return r.replace(from, to, alt, apartGap)
	case "sup":
		if opens {
			return r.superscript(s, from, to)
		}
	case "ruby", "rt", "rp":
		return r.ruby(s, from, to, name, opens)
	case "pre":
		r.inPre = opens
	case "a", "b", "i", "em", "strong", "code", "span":
		return r.drop(from, to)
	}
	switch {
	case listed(wordElements, name):
		return r.replace(from, to, "", wordGap)
	case name == "br" || name == "pre" || listed(blockElements, name):
		return r.replace(from, to, "", lineGap)
	}
	return r.drop(from, to)
}

// isPlaceholder reports whether a bare start tag is meant as text, like those of Vec<T> and
// "git add <name>", which a browser would hide. A heading drops it, as its anchor does.
func (r *inliner) isPlaceholder(name string) bool {
	if r.style == headingWords || r.style == rawHTML && (listed(blockElements, name) || listed(verbatimElements, name)) {
		return false
	}
	return !listed(oftenUnclosed, name) && !r.isClosed(name)
}

func listed(list, name string) bool { return strings.Contains(list, " "+name+" ") }

// scriptEnd returns where the end tag of a script or a style starts.
func (r *inliner) scriptEnd(s string, at int, name string) int {
	rest := r.ahead(s, at)
	for i := range len(rest) - len(name) - 1 {
		if rest[i] == '<' && rest[i+1] == '/' && strings.EqualFold(rest[i+2:i+2+len(name)], name) {
			return at + i
		}
	}
	if r.style == rawHTML {
		return len(s)
	}
	r.misses++
	return at
}

// superscript sets a note's mark apart from the word before it.
func (r *inliner) superscript(s string, from, to int) int {
	raised, rest, _ := strings.Cut(s[to:min(len(s), to+shortReach)], "<")
	if raised != "" && notemark.Joins(s[r.from:from], raised) {
		return r.drop(from, to)
	}
	const end = "/sup>"
	if strings.HasPrefix(rest, end) && notemark.IsNumber(raised) {
		return r.replace(from, to+len(raised)+1+len(end), raised, apartGap)
	}
	return r.replace(from, to, "", apartGap)
}

// ruby moves a reading out of the word that it explains, and drops the brackets around it.
func (r *inliner) ruby(s string, from, to int, name string, opens bool) int {
	switch {
	case name == "ruby" && !opens:
		r.rubyEnd = to
	case name == "ruby" && from != r.rubyEnd && len(r.asides) > 0:
		r.asides = append(r.asides, ' ')
	case name != "ruby" && opens:
		text, _, _ := strings.Cut(s[to:], "<")
		if to += len(text); name == "rt" {
			r.asides = append(r.asides, html.UnescapeString(text)...)
		}
	}
	return r.drop(from, to)
}

// attribute returns the value of one among a tag's attributes, or "".
func attribute(attributes, name string) string {
	// The last value needs something to end it.
	for rest := attributes + ">"; ; {
		rest = strings.TrimLeft(rest, " \t\n")
		size := attributeLength(rest)
		if size == 0 {
			return ""
		}
		if key, value, _ := strings.Cut(rest[:size], "="); strings.EqualFold(trimBlanks(key), name) {
			if value = strings.TrimSpace(value); value != "" && isQuote(value[0]) {
				value = value[1 : len(value)-1]
			}
			return oneLine(html.UnescapeString(value))
		}
		rest = rest[size:]
	}
}
