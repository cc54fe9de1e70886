package format

import (
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"searchd/internal/pdf"
	"searchd/plugins/mediatype"
)

var errScanned = errors.New("it is a PDF with no text, such as a scan; run it through OCR first")

func readPDF(ctx context.Context, r io.Reader) (Document, error) {
	doc, err := pdf.Read(ctx, r, MaxDocument)
	if errors.Is(err, pdf.ErrTooLong) {
		return Document{}, errTooLarge
	} else if err != nil {
		return Document{}, err
	}
	if !slices.ContainsFunc(doc.Pages, hasText) {
		return Document{}, errScanned
	}
	addNumberedHeadings(doc.Pages)
	var out extracted
	for i, text := range joinBrokenWords(withoutRunningLines(doc.Pages)) {
		if err := ctx.Err(); err != nil {
			return Document{}, err
		}
		if i > 0 {
			out.WriteString("\f\n")
		}
		writePage(&out, strings.Split(text, "\n"), doc.Pages[i].Bookmarks)
		out.lines(strings.Join(doc.Pages[i].Entries, "\n"))
	}
	return out.document(statedTitle(doc.Title), mediatype.PDF)
}

func hasText(page pdf.Page) bool {
	return strings.ContainsFunc(page.Text, isWordRune) || len(page.Entries) > 0
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// withoutRunningLines returns each page's text, less the repeats of a header or
// footer: an outermost line that three pages share, or two but for the page's number.
func withoutRunningLines(pages []pdf.Page) []string {
	all, repeats := make([]string, len(pages)), map[string]int{}
	// A line's first copy is kept, unless it has no letters or a heading has the same.
	seenHeadings := map[string]bool{"": true}
	for i, page := range pages {
		for _, mark := range page.Bookmarks {
			seenHeadings[headingKey(mark.Title)] = true
		}
		all[i] = strings.TrimSpace(page.Text)
		if first, rest, several := strings.Cut(all[i], "\n"); several {
			repeats[runningKey(first, i)]++
			repeats[runningKey(rest[strings.LastIndexByte(rest, '\n')+1:], i)]++
		}
	}
	kept := map[string]bool{}
	isRepeat := func(line string, page int) bool {
		key := runningKey(line, page)
		repeat := (repeats[key] > 2 || repeats[key] == 2 && strings.Contains(key, pageMark)) && (kept[key] || seenHeadings[headingKey(line)])
		kept[key] = true
		// A brace ends code, on however many pages.
		return repeat && strings.ContainsFunc(line, isWordRune)
	}
	for i := range all {
		if first, rest, several := strings.Cut(all[i], "\n"); several && isRepeat(first, i) {
			all[i] = rest
		}
		if end := strings.LastIndexByte(all[i], '\n'); end >= 0 && isRepeat(all[i][end+1:], i) {
			all[i] = all[i][:end]
		}
	}
	return all
}

// pageMark stands for a page's number, and is in no page's text.
const pageMark = "\x00"

// runningKey replaces a number at either end of a line by its distance from the
// page's index. One beyond the page's own, such as an invoice's, is left alone.
func runningKey(line string, page int) string {
	words := strings.Fields(line)
	for i, word := range slices.Backward(words) {
		n, err := strconv.Atoi(word)
		isTotal := i > 0 && (words[i-1] == "of" || words[i-1] == "/")
		if err == nil && n <= page+1 && !isTotal && (i == 0 || i >= len(words)-3) {
			words[i] = pageMark + strconv.Itoa(n-page)
			break
		}
	}
	return strings.Join(words, " ")
}

// writePage makes each bookmark a heading, in place of the line that has its
// words. One that matches no line goes as early as the order allows.
func writePage(out *extracted, lines []string, bookmarks []pdf.Bookmark) {
	// Each bookmark scans the page, so a page with thousands must not use them all.
	const maxPageBookmarks = 100
	var keys []string
	for _, mark := range bookmarks[:min(len(bookmarks), maxPageBookmarks)] {
		for _, line := range lines[len(keys):] {
			keys = append(keys, headingKey(line))
		}
		from, to := findHeading(keys, headingKey(mark.Title))
		out.lines(strings.Join(lines[:from], "\n"))
		out.heading(mark.Level, mark.Title)
		lines, keys = lines[to:], keys[to:]
	}
	out.lines(strings.Join(lines, "\n"))
}

// findHeading returns the one or two lines that spell key.
func findHeading(keys []string, key string) (from, to int) {
	for i, k := range keys {
		rest, starts := strings.CutPrefix(key, k)
		switch {
		case !starts || k == "":
		case rest == "":
			return i, i + 1
		case i+1 < len(keys) && keys[i+1] == rest:
			return i, i + 2
		}
	}
	return 0, 0
}

// headingKey keeps the letters of a line after its numbering, which a bookmark
// often lacks or spells otherwise.
func headingKey(line string) string {
	if strings.Contains(line, ". . . .") || strings.Contains(line, ".....") {
		return "" // It is in a table of contents.
	}
	words := strings.Fields(strings.ToLower(line))
	if len(words) > 2 && slices.Contains([]string{"chapter", "appendix", "part", "section"}, words[0]) {
		words = words[2:]
	} else if len(words) > 1 && (len(words[0]) == 1 || words[0][1] == '.') {
		words = words[1:]
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return r
		}
		return -1
	}, strings.Join(words, ""))
}

// numberedLine is a short line such as "2.3 Green tea". It ends as neither a
// sentence nor, with a page's number, an entry in a table of contents.
var numberedLine = regexp.MustCompile(`^(\d{1,2}(?:\.\d{1,2}){0,4})\.? +[\p{Lu}\p{Lo}].{0,80}(?:[\pL?)]|\pL\d+)$`)

// addNumberedHeadings gives bookmarks to a PDF that has none. A line counts only
// if its number follows the last one's. A lone number, which may be that of a
// list's item, counts only once its first subsection comes.
func addNumberedHeadings(pages []pdf.Page) {
	if slices.ContainsFunc(pages, func(p pdf.Page) bool { return len(p.Bookmarks) > 0 }) {
		return
	}
	type chapter struct {
		page  *pdf.Page
		title string
	}
	last, chapters := []int{0}, map[int]chapter{}
	for i := range pages {
		page := &pages[i]
		for line := range strings.Lines(page.Text) {
			match := numberedLine.FindStringSubmatch(strings.TrimSpace(line))
			if match == nil {
				continue
			}
			var number []int
			for digits := range strings.SplitSeq(match[1], ".") {
				n, _ := strconv.Atoi(digits) // The pattern allows only digits.
				number = append(number, n)
			}
			if len(number) == 1 {
				chapters[number[0]] = chapter{page, match[0]}
			} else if follows(last, number) {
				if c, ok := chapters[number[0]]; ok && number[0] != last[0] {
					c.page.Bookmarks = append(c.page.Bookmarks, pdf.Bookmark{Level: 1, Title: c.title})
				}
				page.Bookmarks = append(page.Bookmarks, pdf.Bookmark{Level: len(number), Title: match[0]})
				last = number
				clear(chapters)
			}
		}
	}
}

// follows allows for a few headings that were missed, or had no subsections.
func follows(last, next []int) bool {
	const maxStep = 3
	for i, n := range next {
		if i < len(last) {
			n -= last[i]
		}
		if n != 0 {
			return n > 0 && n <= maxStep && !slices.ContainsFunc(next[i+1:], func(n int) bool { return n > 1 })
		}
	}
	return false
}
