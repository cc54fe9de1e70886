package main

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"searchd/internal/testkit/testenv"
	"searchd/plugins/internal/ziptest"
	"searchd/plugins/sdk"
)

var reader = ziptest.Reader(read)

func file(kind, body string) ziptest.Parts {
	return ziptest.Parts{
		"mimetype": typePrefix + kind,
		"content.xml": `<office:document-content><office:automatic-styles>` +
			`<style:style style:name="P1" style:family="paragraph" style:parent-style-name="Title"/>` +
			`<style:style style:name="T1" style:family="text" style:parent-style-name="Secret"/>` +
			`<style:style style:name="T2" style:family="text"><style:text-properties style:text-position="super 58%"/></style:style>` +
			`<style:style style:name="ta2" style:family="table"><style:table-properties table:display="false"/></style:style>` +
			`</office:automatic-styles><office:body><office:` + kind + `>` + body + `</office:` + kind + `></office:body></office:document-content>`,
		"styles.xml": `<office:document-styles><office:styles>` +
			`<style:style style:name="Secret" style:family="text"><style:text-properties text:display="none"/></style:style>` +
			`<style:style style:name="Loop" style:family="paragraph" style:parent-style-name="Loop" style:default-outline-level="3"/>` +
			`</office:styles></office:document-styles>`,
		"Object 1/content.xml": `<math><semantics><mi>rise</mi><mo>/</mo><mi>run</mi><annotation>rise over run</annotation></semantics>` +
			`<text:p><draw:frame><draw:object xlink:href="./Object 1"/></draw:frame></text:p></math>`,
	}
}

func p(content string) string { return "<text:p>" + content + "</text:p>" }

func box(content string) string {
	return "<draw:frame><draw:text-box>" + content + "</draw:text-box></draw:frame>"
}

func cell(attributes, shown string) string {
	return "<table:table-cell " + attributes + ">" + p(shown) + "</table:table-cell>"
}

func row(cells string) string { return "<table:table-row>" + cells + "</table:table-row>" }

func table(name, rows string) string {
	return `<table:table table:name="` + name + `">` + rows + "</table:table>"
}

var texts = map[string]string{
	`<text:list><text:list-item><text:h text:outline-level="2">Head</text:h>` + p("item") + `</text:list-item></text:list>`: "## Head\n\nitem",

	`<text:p text:style-name="Loop">Styled</text:p>`: "### Styled",

	p("\n un<text:span>broken </text:span>\n a<text:s text:c='2'/>b<text:tab/>c<text:line-break/>d"): "unbroken a  b\tc\nd",

	p(`word<text:note><text:note-citation>1</text:note-citation><text:note-body>` + p("Note") + `</text:note-body></text:note>next.`): "word next.\n\nNote",

	p(`growth<text:span text:style-name="T2">1</text:span>`): "growth 1",

	p(`in<office:annotation><dc:creator>Ann</dc:creator><dc:date>2026</dc:date>` + p("Why?") + `</office:annotation>side`): "inside\n\nWhy?",

	p(`be` + box(`<text:h>Boxed</text:h>`) + `fore`): "before\n\nBoxed",

	p(`<draw:a><draw:frame><draw:image/><svg:title>Bird</svg:title><svg:desc>A heron</svg:desc></draw:frame></draw:a>`): "Bird\n\nA heron",

	p(`<draw:frame><draw:object xlink:href="./Object 1"/></draw:frame>`): "rise / run",

	p(`<text:ruby><text:ruby-base>東</text:ruby-base><text:ruby-text>とう</text:ruby-text></text:ruby>京`): "東京",

	`<text:tracked-changes><text:changed-region><text:deletion>` + p("gone") + `</text:deletion></text:changed-region></text:tracked-changes>` +
		p(`<text:change-start/>kept<text:change-end/>`): "kept",

	`<text:section text:display="none">` + p("a") + `</text:section>` + p(`b<text:hidden-paragraph text:is-hidden="true"/>`) +
		p(`seen<text:span text:style-name="T1">c</text:span><text:hidden-text text:is-hidden="true">d</text:hidden-text>`): "seen",

	p(`see <text:variable-set text:display="none">hidden</text:variable-set><text:title>this</text:title>`): "see this",

	table("T", "<table:table-header-rows>"+row(cell("", "a")+cell("", "b"))+"</table:table-header-rows>"+
		row("<table:table-cell>"+table("U", row(cell("", "c")))+p("d")+"</table:table-cell>")): "a | b\nc d",
}

func TestATextIsWhatItsReaderSees(t *testing.T) {
	for body, want := range texts {
		d := reader.Only(t, file("text", body).Zip())
		ziptest.Equal(t, body, d.Text, want+"\n\n")
		ziptest.Equal(t, "the type", d.MediaType, sdk.Outline)
	}
}

func TestAHeaderOrFooterIsThereOnce(t *testing.T) {
	page := `<style:master-page><style:header>` + p("Acme") + `</style:header><style:footer>` + p("- <text:page-number>2</text:page-number> -") + `</style:footer></style:master-page>`
	parts := file("text", p("Text")).With("styles.xml", `<office:document-styles><office:master-styles>`+page+page+`</office:master-styles></office:document-styles>`)
	ziptest.Equal(t, "the text", reader.Only(t, parts.Zip()).Text, "Text\n\nAcme\n\n")
}

const meta = `<office:document-meta><office:meta><dc:title>Stated</dc:title><dc:date>2026-03-01T09:30:00.5</dc:date></office:meta></office:document-meta>`

func TestATitleParagraphComesBeforeTheStatedTitle(t *testing.T) {
	for body, want := range map[string]string{p("Text"): "Stated", `<text:p text:style-name="P1">Shown</text:p>`: "Shown"} {
		ziptest.Equal(t, "the title", reader.Only(t, file("text", body).With("meta.xml", meta).Zip()).Title, want)
	}
}

var cells = map[string]string{
	cell(`office:value-type="currency" office:value="1234.5"`, "1.234,50 €"):                    "1234.5",
	cell(`office:value-type="percentage" office:value="0.05"`, "05%"):                           "0.05",
	cell(`office:value-type="float" office:value="501"`, "00501"):                               "00501",
	cell(`office:value-type="float" office:value="1"`, "TRUE"):                                  "true",
	cell(`office:value-type="float" office:value="0"`, "0.00"):                                  "0",
	cell(`office:value-type="date" office:date-value="2026-03-01"`, "1. März"):                  "2026-03-01",
	cell(`office:value-type="time" office:time-value="PT09H30M00S"`, "9:30 AM"):                 "09:30:00",
	cell(`office:value-type="boolean" office:boolean-value="true"`, "WAHR"):                     "true",
	cell(`table:formula="of:=1/0" office:value-type="float" office:value="0"`, "#DIV/0!"):       "#DIV/0!",
	cell(`office:value-type="string" table:number-columns-repeated="2"`, "a</text:p><text:p>b"): "\"a\nb\",\"a\nb\"",
	`<table:covered-table-cell table:number-columns-repeated="2"/>` + cell("", "c"):             ",,c",
}

func TestACellIsItsValue(t *testing.T) {
	for cell, want := range cells {
		ziptest.Equal(t, cell, reader.Only(t, file("spreadsheet", table("One", row(cell))).Zip()).Text, want+"\n")
	}
}

func repeated(count int, cells string) string {
	return `<table:table-row table:number-rows-repeated="` + strconv.Itoa(count) + `">` + cells + "</table:table-row>"
}

const blankCells = `<table:table-cell table:number-columns-repeated="16384"/>`

func TestOnlyRepeatsWithContentAreWritten(t *testing.T) {
	rows := repeated(2, blankCells) + repeated(2, cell("", "a")+blankCells) + repeated(1<<30, blankCells)
	parts := file("spreadsheet", table("Empty", repeated(1<<20, blankCells))+table("One", rows)+table("Blank", row(cell("", " "))))
	ziptest.Equal(t, "the text", reader.Only(t, parts.Zip()).Text, "\n\na\na\n")
	reader.Refuses(t, file("spreadsheet", table("One", repeated(1<<30, cell("", "a")))).Zip(), "over 128 MiB")
}

var threeSheets = file("spreadsheet", table("One", row(cell("", "a")+`<table:table-cell table:formula="of:=1+1"/>`)+row(cell("", "b")))+
	`<table:table table:name="Secret" table:style-name="ta2">`+row(cell("", "c"))+`</table:table>`+table("Two", row(cell("", "d"))))

func TestSeveralSheetsAreNamedAndWhatIsLeftOutGetsANote(t *testing.T) {
	result := reader.Read(t, threeSheets.Zip())
	var sheets []string
	for _, d := range result.Documents {
		sheets = append(sheets, d.ID+"="+d.Text)
	}
	ziptest.Equal(t, "the list of sheets", strings.Join(sheets, ""), "One=a\nb\nTwo=d\n")
	for i, want := range []string{`hidden sheets are left out ("Secret")`, "formulas that were never calculated"} {
		if len(result.Notes) <= i || !strings.HasPrefix(result.Notes[i], want) {
			t.Errorf("the notes are %q, want %q", result.Notes, want)
		}
	}
}

func frame(attributes, text string) string {
	return "<draw:frame " + attributes + "><draw:text-box>" + p(text) + "</draw:text-box></draw:frame>"
}

var twoSlides = file("presentation", `<presentation:footer-decl presentation:name="f">Acme</presentation:footer-decl>`+
	`<draw:page presentation:use-footer-name="f"><draw:g>`+frame("", "Text")+`</draw:g>`+frame(`presentation:class="title"`, "First")+
	frame(`presentation:placeholder="true"`, "Click to add")+frame(`presentation:class="page-number"`, "1")+
	`<presentation:notes>`+frame(`presentation:class="notes"`, "Say this")+`</presentation:notes></draw:page>`+
	`<draw:page presentation:use-footer-name="f"/>`).With("meta.xml", meta)

func TestASlideIsAPage(t *testing.T) {
	d := reader.Only(t, twoSlides.Zip())
	ziptest.Equal(t, "the text", d.Text, "# First\n\nText\n\nSay this\n\nAcme\n\n\f\n# Slide 2\n\n")
	ziptest.Equal(t, "the type", d.MediaType, sdk.Pages)
	ziptest.Equal(t, "the title", d.Title, "Stated")
	ziptest.Equal(t, "the time", d.At, "2026-03-01T09:30:00")
}

func manifest(content string) string {
	return `<manifest:manifest><manifest:file-entry manifest:full-path="/" manifest:media-type="` + typePrefix + `text">` + content + `</manifest:file-entry></manifest:manifest>`
}

func TestATemplateAndAFileWithOnlyAManifestAreRead(t *testing.T) {
	parts := file("text", p("Text"))
	for _, parts := range []ziptest.Parts{parts.With("mimetype", typePrefix+"text-template\n"), parts.Without("mimetype").With(manifestPart, manifest(""))} {
		ziptest.Equal(t, "the text", reader.Only(t, parts.Zip()).Text, "Text\n\n")
	}
}

func TestAFileThatCannotBeReadIsNamedWithItsCause(t *testing.T) {
	whole := file("text", p("Text"))
	reader.Refuses(t, whole.With(manifestPart, manifest("<manifest:encryption-data/>")).With("content.xml", "\x93\x01").Zip(), "password")
	reader.Refuses(t, whole.Without("content.xml").Zip(), "damaged, or is not an OpenDocument file")
	reader.Refuses(t, whole.With("mimetype", "application/epub+zip").Zip(), "damaged, or is not an OpenDocument file")
	reader.Refuses(t, file("graphics", "").Zip(), `of the kind "graphics"`)
	reader.Refuses(t, file("text", p(" ")).Zip(), "it has no text")
	reader.Refuses(t, file("presentation", "<draw:page/>").Zip(), "it has no text")
	reader.Refuses(t, file("spreadsheet", table("One", "")).Zip(), "it has no cell with a value")
}

func TestStylesAreBounded(t *testing.T) {
	withStyles := func(count int) []byte {
		var list strings.Builder
		for i := range count {
			list.WriteString(`<style family="text" name="` + strconv.Itoa(i) + `"/>`)
		}
		return file("text", "").With("styles.xml", "<a><styles>"+list.String()+"</styles></a>").With("content.xml", "<a><body><p>Text</p></body></a>").Zip()
	}
	reader.Read(t, withStyles(maxStyles))
	reader.Refuses(t, withStyles(maxStyles+1), "over 200000 styles")
}

func TestFilesOfPandocAndLibreOfficeKeepTheirValuesAndWords(t *testing.T) {
	python, pandoc, soffice := testenv.Python(t, "openpyxl", "pptx"), testenv.Program(t, "pandoc"), testenv.Program(t, "soffice")
	folder, source := ziptest.NewFolder(t), ziptest.Markdown(12)

	folder.Write("source.md", source)
	folder.Run(pandoc, "source.md", "-M", "title=Herons", "-o", "pandoc.odt")
	folder.Run(pandoc, "source.md", "-M", "title=Herons", "-o", "word.docx")
	folder.Convert(soffice, "odt", "word.docx")
	for _, name := range []string{"pandoc.odt", "converted/word.odt"} {
		d := reader.Only(t, folder.Read(name))
		ziptest.KeepsWords(t, name, d.Text, source)
		ziptest.Equal(t, name+": the title", d.Title, "Herons")
		ziptest.Equal(t, name+": the number of headings", strings.Count(d.Text, "\n# "), 12)
	}

	folder.Run(python, "-c", ziptest.WorkbookScript, ziptest.Sentences())
	folder.Convert(soffice, "ods", "1900.xlsx", "1904.xlsx")
	for _, name := range []string{"converted/1900.ods", "converted/1904.ods"} {
		ziptest.CheckWorkbook(t, name, reader.Read(t, folder.Read(name)))
	}

	said := folder.Run(python, "-c", ziptest.DeckScript, ziptest.Sentences())
	folder.Convert(soffice, "odp", "deck.pptx")
	ziptest.CheckDeck(t, "converted/deck.odp", reader.Only(t, folder.Read("converted/deck.odp")), said)
}

func FuzzParts(f *testing.F) {
	all := func(cases map[string]string) string { return strings.Join(slices.Sorted(maps.Keys(cases)), "") }
	reader.Fuzz(f, file("text", all(texts)).With(manifestPart, manifest("")), file("spreadsheet", table("One", repeated(2, all(cells)))), threeSheets, twoSlides)
}
