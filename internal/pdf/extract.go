package pdf

import (
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// The outline is a graph that may have cycles, so its walk is bounded.
const (
	maxBookmarks = 20_000
	maxLevel     = 6
)

// clean leaves no control character but the line feed. Symbols that a font does
// not map to Unicode come as such.
func clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == 2 || r == 0xfffe:
			// PDFium's mark for a hyphen that broke a word at a line's end.
			return -1
		case r != '\n' && unicode.IsControl(r):
			return ' '
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

type extraction struct {
	pdfium.Pdfium
	file      references.FPDF_DOCUMENT
	doc       Document
	bookmarks int
	// room is the bytes of text that may still be taken.
	room int
}

func extract(instance pdfium.Pdfium, data []byte, maxText int) (Document, error) {
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &data})
	if err != nil {
		return Document{}, err
	}
	x := extraction{Pdfium: instance, file: opened.Document, room: maxText}
	count, err := x.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: x.file})
	if err != nil {
		return Document{}, err
	}
	if count.PageCount > maxPages {
		return Document{}, errPages
	}
	for i := range count.PageCount {
		text, err := x.pageText(i)
		if err != nil {
			return Document{}, err
		}
		x.room -= len(text)
		if x.room < 0 {
			return Document{}, ErrTooLong
		}
		x.doc.Pages = append(x.doc.Pages, Page{Text: clean(text)})
	}
	// The text is worth having without a title or an outline.
	if title, err := x.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: x.file, Tag: "Title"}); err == nil {
		x.doc.Title = clean(title.Value)
	}
	x.walk(nil, 1)
	return x.doc, nil
}

// pageText takes the text in one call, where the library's helper makes one a character.
func (x *extraction) pageText(index int) (string, error) {
	page, err := x.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: x.file, Index: index}}})
	if err != nil {
		return "", err
	}
	chars, err := x.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: page.TextPage})
	if err != nil {
		return "", err
	}
	text := ""
	if chars.Count > 0 {
		got, err := x.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: page.TextPage, Count: chars.Count})
		if err != nil {
			return "", err
		}
		text = got.Text
	}
	_, err = x.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: page.TextPage})
	return text, err
}

// walk gives the pages the bookmarks under parent.
func (x *extraction) walk(parent *references.FPDF_BOOKMARK, level int) {
	first, err := x.FPDFBookmark_GetFirstChild(&requests.FPDFBookmark_GetFirstChild{Document: x.file, Bookmark: parent})
	if err != nil {
		return
	}
	for mark := first.Bookmark; mark != nil && x.bookmarks < maxBookmarks && x.room > 0; {
		x.bookmarks++
		x.place(*mark, level)
		if level < maxLevel {
			x.walk(mark, level+1)
		}
		next, err := x.FPDFBookmark_GetNextSibling(&requests.FPDFBookmark_GetNextSibling{Document: x.file, Bookmark: *mark})
		if err != nil {
			return
		}
		mark = next.Bookmark
	}
}

func (x *extraction) place(mark references.FPDF_BOOKMARK, level int) {
	title, err := x.FPDFBookmark_GetTitle(&requests.FPDFBookmark_GetTitle{Bookmark: mark})
	if err != nil {
		return
	}
	x.room -= len(title.Title)
	dest, err := x.FPDFBookmark_GetDest(&requests.FPDFBookmark_GetDest{Document: x.file, Bookmark: mark})
	if err != nil || dest.Dest == nil {
		return
	}
	index, err := x.FPDFDest_GetDestPageIndex(&requests.FPDFDest_GetDestPageIndex{Document: x.file, Dest: *dest.Dest})
	if err == nil && index.Index >= 0 && index.Index < len(x.doc.Pages) {
		page := &x.doc.Pages[index.Index]
		page.Bookmarks = append(page.Bookmarks, Bookmark{level, clean(title.Title)})
	}
}
