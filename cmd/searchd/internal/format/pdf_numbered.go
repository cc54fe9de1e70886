package format

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"searchd/internal/pdf"
)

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
