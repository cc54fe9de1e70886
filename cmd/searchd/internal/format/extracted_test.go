package format

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"searchd/internal/pdf"
	"searchd/internal/testkit/pdftest"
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

func TestAPDFGivesPagesAndHeadingsWithoutRunningLines(t *testing.T) {
	file := pdftest.Pages(t, "", "Shop\nTotal 5\nPage 1 of 3", "Shop\nBefore\n2.1 Green tea\n# steep\nPage 2 of 3", "Shop\nTotal 9\nPage 3 of 3")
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
	if fmt.Sprint(got) != "[Invoice 101\n} Invoice 102\n} Invoice 103\n}]" {
		t.Error(got)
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
		{"a.pdf", pdftest.Pages(t, "/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O"+key+"/U"+key+">>", "secret"), "encrypted PDF"},
		{"a.pdf", pdftest.Pages(t, "", "", ""), "OCR"},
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
