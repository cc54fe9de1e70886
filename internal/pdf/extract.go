package pdf

import (
	"encoding/binary"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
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
		case r == unknown || r == 0xfffe:
			return -1
		case r != '\n' && unicode.IsControl(r):
			return ' '
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

type extraction struct {
	*guest
	// file is PDFium's handle of the document. Its other handles are addresses too, and 0 is none.
	file int
	// form is the handle of its fields, which are loaded when the first one is met.
	form      int
	doc       Document
	bookmarks int
	ligatures ligatures
	// results is the address of resultBytes, where PDFium writes a glyph's measures.
	results int
	// room is the bytes of text that may still be taken.
	room int
}

// extract leaves any failure in the guest.
func extract(g *guest, file io.Reader, maxText int) Document {
	x := extraction{guest: g, room: maxText, ligatures: ligatures{standIns: map[glyphKey]rune{}}}
	x.open(file)
	pages := x.call("FPDF_GetPageCount", x.file)
	if pages > maxPages {
		x.fail(errPages)
	}
	x.results, _ = x.allocate(resultBytes)
	for i := 0; i < pages && x.err == nil; i++ {
		x.doc.Pages = append(x.doc.Pages, x.page(i))
		if x.room < 0 {
			x.fail(ErrTooLong)
		}
	}
	if x.err != nil {
		return Document{}
	}
	x.ligatures.spellOut(x.doc.Pages)
	x.doc.Title = x.property("FPDF_GetMetaText", x.file, x.put([]byte("Title\x00")))
	x.walk(0, 1)
	// The text is worth having without a title or an outline.
	x.err = nil
	return x.doc
}

// copyIn reads the file straight into the guest, so that it counts among the guest's memory.
// Room that is never touched costs nothing, and what is left over is given back.
func (x *extraction) copyIn(file io.Reader) (address, size int) {
	var taken []byte
	for _, room := range []int{smallMemory / 2, maxFile + 1} {
		next, view := x.allocate(room)
		if x.err != nil {
			return 0, 0
		}
		size = copy(view, taken)
		x.call("free", address)
		address, taken = next, view
		for size < room {
			n, err := file.Read(view[size:])
			size += n
			if err == io.EOF && size <= maxFile {
				return x.call("realloc", address, size+1), size
			}
			if err != nil && err != io.EOF {
				x.fail(err)
				return 0, 0
			}
		}
	}
	x.fail(errFile)
	return 0, 0
}

func (x *extraction) open(file io.Reader) {
	const needsPassword, unknownSecurity = 4, 5
	address, size := x.copyIn(file)
	x.file = x.call("FPDF_LoadMemDocument", address, size, 0)
	if x.file != 0 {
		return
	}
	if code := x.call("FPDF_GetLastError"); code == needsPassword || code == unknownSecurity {
		x.fail(ErrEncrypted)
	}
	x.fail(errDamaged)
}

func (x *extraction) page(index int) Page {
	page := x.call("FPDF_LoadPage", x.file, index)
	if page == 0 {
		x.fail(errDamaged)
	}
	defer x.call("FPDF_ClosePage", page)
	return Page{Text: x.pageText(page), Entries: x.entries(page)}
}

// property returns the text of a function whose last arguments are a buffer and its size, and
// which returns the size that it needs. It charges the text to the room.
func (x *extraction) property(function string, args ...int) string {
	size := x.call(function, append(args, 0, 0)...)
	units := x.takeUnits(size/2, func(buffer int) int { return x.call(function, append(args, buffer, size)...) / 2 })
	text := string(utf16.Decode(units))
	x.room -= len(text)
	return clean(text)
}

// takeUnits has fill write at most so many units of UTF-16, with a NUL at their end, and say how
// many it wrote. It leaves in the guest what cannot fit in the room.
func (x *extraction) takeUnits(units int, fill func(buffer int) int) []uint16 {
	if units-1 > x.room {
		x.room = -1
		return nil
	}
	buffer, view := x.allocate(2 * units)
	defer x.call("free", buffer)
	encoded := make([]uint16, max(min(fill(buffer), len(view)/2)-1, 0))
	for i := range encoded {
		encoded[i] = binary.LittleEndian.Uint16(view[2*i:])
	}
	return encoded
}

// walk gives the pages the bookmarks under parent.
func (x *extraction) walk(parent, level int) {
	mark := x.call("FPDFBookmark_GetFirstChild", x.file, parent)
	for mark != 0 && x.bookmarks < maxBookmarks && x.room > 0 {
		x.bookmarks++
		x.place(mark, level)
		if level < maxLevel {
			x.walk(mark, level+1)
		}
		mark = x.call("FPDFBookmark_GetNextSibling", x.file, mark)
	}
}

func (x *extraction) place(mark, level int) {
	title := x.property("FPDFBookmark_GetTitle", mark)
	dest := x.call("FPDFBookmark_GetDest", x.file, mark)
	if dest == 0 {
		return
	}
	index := x.call("FPDFDest_GetDestPageIndex", x.file, dest)
	if x.err == nil && index >= 0 && index < len(x.doc.Pages) {
		page := &x.doc.Pages[index]
		page.Bookmarks = append(page.Bookmarks, Bookmark{level, title})
	}
}
