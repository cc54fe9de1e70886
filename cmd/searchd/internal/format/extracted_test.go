package format

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"searchd/internal/pdf"
	"searchd/plugins/mediatype"
)

func TestANameGivesTheMediaTypeAndTheTitle(t *testing.T) {
	for name, want := range map[string]string{
		"a_b.HTML": "text/html a b", "a.rst.txt": "text/x-rst a", "a.RST.gz": "text/x-rst a",
		"a_b.go": "text/x-go a_b.go", "a.PY.GZ": "text/x-python a.PY", "a.c h": "text/plain a.c h",
	} {
		if docs, errs := read(name, "words"); len(docs) != 1 || docs[0].MediaType+" "+TitleFromPath(name) != want {
			t.Errorf("%s: got %+v, %v, %q", name, docs, errs, TitleFromPath(name))
		}
	}
}

// pdfOf has a page for each text, and a bookmark "Green tea" to the second.
func pdfOf(t *testing.T, trailer string, pages ...string) string {
	if testing.Short() {
		t.Skip("it compiles PDFium")
	}
	objects := []string{"<</Type/Catalog/Pages 2 0 R/Outlines<</First 3 0 R>>>>", "", "<</Title(Green tea)/Dest[8 0 R/Fit]>>", "<</Title(Teas)>>",
		"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"}
	kids := ""
	for _, page := range pages {
		content := "BT /F 12 Tf 20 TL 50 700 Td (" + strings.ReplaceAll(page, "\n", ")Tj T* (") + ")Tj ET"
		kids += fmt.Sprintf("%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 5 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), kids)
	file, table := "%PDF-1.4\n", fmt.Sprintf("xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table += fmt.Sprintf("%010d 00000 n \n", len(file))
		file += fmt.Sprintf("%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Sprintf("%s%strailer\n<</Size %d/Root 1 0 R/Info 4 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", file, table, len(objects)+1, trailer, len(file))
}

func TestAPDFGivesPagesAndHeadingsWithoutRunningLines(t *testing.T) {
	file := pdfOf(t, "", "Shop\nTotal 5\nPage 1 of 3", "Shop\nBefore\n2.1 Green tea\n# steep\nPage 2 of 3", "Shop\nTotal 9\nPage 3 of 3")
	const want = "Shop\nTotal 5\nPage 1 of 3\n\f\nBefore\n\n# Green tea\n\n # steep\n\f\nTotal 9\n"
	for name, content := range map[string]string{"a.PDF": file, "a.pdf.gz": gzipped(file), "download": file} {
		if docs, errs := read(name, content); len(docs) != 1 || docs[0].Text != want || docs[0].Title != "Teas" || docs[0].MediaType != mediatype.PDF {
			t.Errorf("%s: got %#v, %v", name, docs, errs)
		}
	}
}

func TestNumberedLinesInOrderAreHeadingsWhereThereAreNoBookmarks(t *testing.T) {
	pages := []pdf.Page{
		{Text: "1.1 Green . . . . 2\n1 Teas\n1.1 Green\n1. Boil water\n2. Pour it\n7.5 Litres\n1.2 Black tea is strong."},
		{Text: "1.2. White\n2 Pots\n2.1 Clay"},
	}
	addNumberedHeadings(pages)
	if got := fmt.Sprint(pages[0].Bookmarks, pages[1].Bookmarks); got != "[{1 1 Teas} {2 1.1 Green}] [{2 1.2. White} {1 2 Pots} {2 2.1 Clay}]" {
		t.Error(got)
	}
}

func TestALineThatCountsSomethingElseThanPagesIsKept(t *testing.T) {
	got := withoutRunningLines([]pdf.Page{{Text: "Invoice 101\n}"}, {Text: "Invoice 102\n}"}, {Text: "Invoice 103\n}"}})
	if fmt.Sprint(got) != "[[Invoice 101 }] [Invoice 102 }] [Invoice 103 }]]" {
		t.Error(got)
	}
}

func TestReadingAPDFStopsAtItsLimitAndWhenCancelled(t *testing.T) {
	file := []byte(pdfOf(t, "", "four"))
	if _, err := pdf.Read(t.Context(), file, 3); !errors.Is(err, pdf.ErrTooLong) {
		t.Errorf("over the limit: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	// More than are read at once, so a reader that was not given back would show.
	for range 4 {
		if _, err := pdf.Read(ctx, file, 4); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: %v", err)
		}
	}
	if _, err := pdf.Read(t.Context(), file, 4); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func docxOf(t testing.TB, body string, statedSize uint64) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range map[string]string{
		"word/document.xml":  "<w:document><w:body>" + body + "</w:body></w:document>",
		"word/footnotes.xml": "<w:footnotes/>",
		"word/styles.xml": `<w:styles><w:style w:styleId="Titel"><w:name w:val="Title"/></w:style>` +
			`<w:style w:styleId="berschrift2"><w:name w:val="heading 2"/></w:style><w:style w:styleId="Own"><w:basedOn w:val="berschrift2"/></w:style></w:styles>`,
	} {
		create := archive.CreateHeader
		if statedSize > 0 {
			create = archive.CreateRaw
		}
		w, err := create(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: statedSize})
		if err == nil {
			_, err = w.Write([]byte(content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestADocxGivesItsTitleHeadingsTablesAndAcceptedChanges(t *testing.T) {
	p := func(style, text string) string {
		return `<w:p><w:pPr><w:pStyle w:val="` + style + `"/><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>` + text + `</w:t></w:r></w:p>`
	}
	body := p("Titel", "Teas") + p("Own", "Green") + p("", "# one &amp; two") +
		`<w:p><w:r><w:t>ste</w:t></w:r><w:del><w:r><w:t>no</w:t></w:r></w:del><w:ins><w:r><w:t>ep</w:t><w:instrText>no</w:instrText></w:r></w:ins></w:p>` +
		`<w:tbl><w:tr><w:tc>` + p("Own", "a") + `</w:tc><w:tc>` + p("", "b") + `</w:tc></w:tr></w:tbl>`
	const want = "Teas\n\n\n## Green\n\n # one & two\n\nsteep\n\na | b\n\n"
	if docs, errs := read("a.docx", docxOf(t, body, 0)); len(docs) != 1 || docs[0].Title != "Teas" || docs[0].Text != want {
		t.Errorf("got %#v, %v", docs, errs)
	}
}

func TestADocxIsRefusedBeforeOneLongTokenIsHeldWhole(t *testing.T) {
	t.Parallel()
	// No text is kept of this, so only the bound on a token can refuse it.
	_, errs := read("a.docx", docxOf(t, strings.Repeat(" ", MaxDocument+8<<10), 0))
	if got := fmt.Sprint(errs); !strings.Contains(got, "larger than 32 MiB") {
		t.Errorf("got %s", got)
	}
}

func TestEachUnreadableDocumentNamesItsCause(t *testing.T) {
	key := "<" + strings.Repeat("ab", 32) + ">"
	for _, c := range []struct{ name, content, want string }{
		{"a.pdf", pdfOf(t, "/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O"+key+"/U"+key+">>", "secret"), "encrypted PDF"},
		{"a.pdf", pdfOf(t, "", "", ""), "OCR"},
		{"a.pdf", "<html>Not found</html>", "is not a PDF"},
		{"a.pdf", "", "is not a PDF"},
		{"a.docx", compoundFile + "rest", "encrypted Word"},
		{"a.docx", "words", "is not a docx"},
		{"a.docx", docxOf(t, "<w:p>", 0), "damaged"},
		{"a.docx", docxOf(t, "<w:p/>", 0), "no text"},
		{"a.docx", docxOf(t, "", maxXMLFile+1), "expands past"},
		{"a.html", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "binary"},
	} {
		if docs, errs := read(c.name, c.content); len(docs) > 0 || len(errs) != 1 || !strings.Contains(errs[0].Error(), c.want) {
			t.Errorf("%s: got %+v, %v", c.want, docs, errs)
		}
	}
}

func FuzzADocxGivesValidTextOrAnError(f *testing.F) {
	f.Add(`<w:p><w:pPr><w:pStyle w:val="Own"/></w:pPr><w:r><w:t>a&amp;</w:t><w:br/></w:r></w:p>`)
	f.Add(`<w:tbl><w:tr><w:tc><w:tbl><w:tr><w:tc><w:p><w:del><w:r><w:t>b</w:t></w:r></w:del></w:p></w:tc></w:tr></w:tbl></w:tc></w:tr></w:tbl>`)
	f.Fuzz(func(t *testing.T, body string) {
		docs, errs := read("a.docx", docxOf(t, body, 0))
		if len(docs)+len(errs) != 1 || len(docs) == 1 && !utf8.ValidString(docs[0].Title+docs[0].Text) {
			t.Errorf("got %#v, %v", docs, errs)
		}
	})
}
