package main

import (
	"strings"

	"searchd/plugins/chunkers/internal/notemark"
)

// maxLabel is CommonMark's limit on a link's label.
const maxLabel = 999

// A bracket is a "[" or "![" that may yet open a link.
type bracket struct {
	edit int
	// runs is the number of those before it.
	runs int
}

func (r *inliner) openBracket(s string, at int) int {
	from := at
	if at > r.written && s[at-1] == '!' && (at < 2 || s[at-2] != '\\') && (len(r.edits) == 0 || r.edits[len(r.edits)-1].to < at) {
		from--
	}
	if label := noteLabel(s[at:]); label != "" && !strings.HasPrefix(s[at+len(label)+2:], "(") &&
		(notemark.IsNumber(label[1:]) || r.isDefined(label)) {
		return r.replace(at, at+len(label)+2, "", apartGap)
	}
	if end := r.wikiLink(s, from, at); end > 0 {
		return end
	}
	r.brackets = append(r.brackets, bracket{len(r.edits), len(r.runs)})
	return r.replace(from, at+1, s[from:at+1], noGap)
}

// labelAt returns what lies between the brackets that s starts with.
func labelAt(s string) (label string, ok bool) {
	if s == "" || s[0] != '[' {
		return "", false
	}
	for i := 1; i < len(s) && i <= maxLabel+1 && s[i] != '['; i++ {
		switch s[i] {
		case '\\':
			i++
		case ']':
			return s[1:i], true
		}
	}
	return "", false
}

// noteLabel returns the "^name" of the footnote's mark that s starts with, or "".
func noteLabel(s string) string {
	if len(s) < 2 || s[1] != '^' {
		return ""
	}
	if label, _ := labelAt(s); len(label) > 1 {
		return label
	}
	return ""
}

// wikiLink reads [[page]] or [[page|words]]. The name of a page is words too, so it is kept.
func (r *inliner) wikiLink(s string, from, at int) int {
	inner, _ := labelAt(s[at+1:])
	end := at + len(inner) + len("[[]]")
	if inner == "" || inner[0] == ' ' || end > len(s) || s[end-1] != ']' || strings.Contains(inner, "\n") ||
		end < len(s) && s[end] == '(' || r.isDefined(inner) {
		return 0
	}
	gap := noGap
	if from > r.from && (isLetter(s[from-1]) || isDigit(s[from-1])) {
		gap = apartGap
	}
	if name, words, ok := strings.Cut(inner, "|"); ok {
		r.asides, inner = append(append(r.asides, ' '), strings.TrimSuffix(name, `\`)...), words
	}
	return r.replace(from, end, inner, gap)
}

// closeBracket drops the marks and the destination of a link that ends at s[at].
func (r *inliner) closeBracket(s string, at int) int {
	if len(r.brackets) == 0 {
		return 0
	}
	b := r.brackets[len(r.brackets)-1]
	r.brackets = r.brackets[:len(r.brackets)-1]
	open := &r.edits[b.edit]
	end := r.linkEnd(s, open.to-1, at+1)
	if end == 0 {
		return 0
	}
	// An image is no part of the word before it, and nor is the number of a note.
	if open.text == "![" || isDigit(s[open.to]) && at-open.to <= 3 {
		open.gap = apartGap
	}
	open.text = ""
	if b.runs < len(r.runs) {
		r.matchEmphasis(b.runs)
	}
	return r.replace(at, end, "", open.gap)
}

// linkEnd returns the end of the link whose text, with its brackets, is s[from:to], or 0.
func (r *inliner) linkEnd(s string, from, to int) int {
	if to < len(s) && s[to] == '(' {
		if size := linkTail(r.ahead(s, to)); size > 0 {
			return to + size
		}
		r.misses++
	}
	label, ok := labelAt(s[to:])
	end := to
	if ok {
		end += len(label) + 2
	}
	if label == "" {
		if label, _ = labelAt(s[from:to]); len(label) != to-from-2 {
			return 0
		}
	}
	if label == "" || !r.isDefined(label) {
		return 0
	}
	return end
}

// definedLabel returns the label of a line of the form `[label]: destination "title"`, or "".
func definedLabel(line string) string {
	label, _ := labelAt(line)
	if isBlank(label) {
		return ""
	}
	rest, ok := strings.CutPrefix(line[len(label)+2:], ":")
	if !ok || isBlank(rest) || linkTail("("+rest+")") != len(rest)+2 {
		return ""
	}
	return label
}

// linkTail measures the `(destination "title")` that s starts with, or returns 0.
func linkTail(s string) int {
	rest, ok := strings.CutPrefix(s, "(")
	if !ok {
		return 0
	}
	rest = strings.TrimLeft(rest, " \t\n")
	if strings.HasPrefix(rest, "<") {
		_, rest, _ = strings.Cut(rest, ">")
	} else {
		i := 0
		for depth := 0; i < len(rest) && rest[i] > ' ' && (rest[i] != ')' || depth > 0); i++ {
			switch rest[i] {
			case '\\':
				i++
			case '(':
				depth++
			case ')':
				depth--
			}
		}
		rest = rest[min(i, len(rest)):]
	}
	if rest = strings.TrimLeft(rest, " \t\n"); rest != "" {
		if kind := strings.IndexByte(`"'(`, rest[0]); kind >= 0 {
			_, rest, _ = strings.Cut(rest[1:], `"')`[kind:kind+1])
		}
	}
	if rest, ok = strings.CutPrefix(strings.TrimLeft(rest, " \t\n"), ")"); !ok {
		return 0
	}
	return len(s) - len(rest)
}

func foldLabel(label string) string {
	return strings.ToLower(oneLine(label))
}
