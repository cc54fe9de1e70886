// Package pdftest writes small PDFs for tests, so that they need no binary files.
package pdftest

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"strings"
	"testing"
)

// Pages returns a PDF titled "Teas" that has a page for each text, and a bookmark "Green tea" to
// the second. trailer has further entries for its trailer.
func Pages(t testing.TB, trailer string, texts ...string) string {
	var contents []string
	for _, text := range texts {
		contents = append(contents, "BT /F 12 Tf 20 TL 50 700 Td ("+strings.ReplaceAll(text, "\n", ")Tj T* (")+")Tj ET")
	}
	return build(t, trailer, "", contents, 1)
}

// Laborious returns a PDF of under 2 MB whose pages share one long drawing. With 10,000
// of them it passes the limit on work, in little memory.
func Laborious(t testing.TB, pages int) string {
	return build(t, "", "", []string{strings.Repeat("q Q ", 100_000) + "BT /F 12 Tf (tea)Tj ET"}, pages)
}

// Swelling returns a small PDF whose one page unpacks to at least so many bytes.
func Swelling(t testing.TB, size int) string {
	var packed strings.Builder
	// Neither a valid level nor writing to memory can fail.
	w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
	for spaces := bytes.Repeat([]byte{' '}, 1<<20); size > 0; size -= len(spaces) {
		_, _ = w.Write(spaces)
	}
	_ = w.Close()
	return build(t, "", "/Filter/FlateDecode", []string{packed.String()}, 1)
}

// A Drawing is one page in PDF's own terms.
type Drawing struct {
	// Content goes on from the start of a line in the font F, which is Helvetica of 12 points.
	Content string
	// Differences names glyphs, as "33/f_i". ToUnicode maps codes, as "<21> <0066>", a pair to a line.
	Differences, ToUnicode string
	// Annotations are the objects from number 10 on. Fields lists those of the form, as "10 0 R".
	Annotations []string
	Fields      string
}

// Drawn returns a PDF of one page.
func Drawn(t testing.TB, d Drawing) string {
	font := "/Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding<</BaseEncoding/WinAnsiEncoding/Differences[" + d.Differences + "]>>"
	if d.ToUnicode != "" {
		font += "/ToUnicode 7 0 R"
	}
	var annotations strings.Builder
	for i := range d.Annotations {
		fmt.Fprintf(&annotations, "%d 0 R ", 10+i)
	}
	return assemble(t, "", append([]string{
		"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[" + d.Fields + "]>>>>",
		"<</Type/Pages/Count 1/Kids[3 0 R]>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 5 0 R>>>>/Contents 6 0 R/Annots[" + annotations.String() + "]>>",
		"<<>>",
		"<<" + font + ">>",
		stream("", "BT /F 12 Tf 14 TL 50 700 Td "+d.Content+" ET"),
		stream("", fmt.Sprintf("begincmap 1 begincodespacerange <00> <FF> endcodespacerange\n%d beginbfchar\n%s\nendbfchar endcmap",
			strings.Count(d.ToUnicode, "\n")+1, d.ToUnicode)),
		"null", "null",
	}, d.Annotations...))
}

func stream(filter, content string) string {
	return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", filter, len(content), content)
}

// build has so many pages for each content.
func build(t testing.TB, trailer, filter string, contents []string, copies int) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R/Outlines<</First 3 0 R>>>>", "", "<</Title(Green tea)/Dest[9 0 R/Fit]>>", "<</Title(Teas)>>",
		"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	var kids []string
	for _, content := range contents {
		objects = append(objects, stream(filter, content))
		page := fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 5 0 R>>>>/Contents %d 0 R>>", len(objects))
		for range copies {
			objects = append(objects, page)
			kids = append(kids, fmt.Sprintf("%d 0 R", len(objects)))
		}
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(kids), strings.Join(kids, " "))
	return assemble(t, trailer, objects)
}

// assemble numbers the objects from 1. The first is the catalog, and the fourth has the title.
func assemble(t testing.TB, trailer string, objects []string) string {
	if testing.Short() {
		t.Skip("it compiles PDFium")
	}
	var file, table strings.Builder
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&table, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[2]d/Root 1 0 R/Info 4 0 R%[4]s>>\nstartxref\n%d\n%%%%EOF\n",
		&file, len(objects)+1, &table, trailer, file.Len())
}
