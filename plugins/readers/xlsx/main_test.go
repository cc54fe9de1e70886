package main

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"searchd/internal/testkit/testenv"
	"searchd/plugins/internal/sheet"
	"searchd/plugins/internal/zipped"
	"searchd/plugins/internal/ziptest"
)

var reader = ziptest.Reader(read)

func worksheet(rows string) string {
	return "<worksheet><sheetData>" + rows + "</sheetData></worksheet>"
}

func text(s string) string { return `<c t="inlineStr"><is><t>` + s + `</t></is></c>` }

// book has the rows in its first sheet, and an empty second one. Style 1 is a date, and 2 has five digits.
func book(rows string) ziptest.Parts {
	return ziptest.Parts{
		"_rels/.rels":                ziptest.Links("officeDocument xl/workbook.xml"),
		"xl/workbook.xml":            `<workbook><sheets><sheet name="One" r:id="r1"/><sheet name="Two" r:id="r2"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": ziptest.Links("worksheet one.xml", "worksheet /xl/two.xml", "sharedStrings strings.xml", "styles styles.xml"),
		"xl/one.xml":                 worksheet(rows),
		"xl/two.xml":                 worksheet(`<row><c s="1"/>` + text(" ") + `</row>`),
		"xl/strings.xml": `<sst><si><t>plain</t></si><si><r><t>東</t></r> <r><t>京</t></r><rPh><t>トウキョウ</t></rPh></si>` +
			`<si><r><t>Total</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>1</t></r></si></sst>`,
		"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>` +
			`<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
	}
}

var cells = map[string]string{
	`<c><v>1.5</v></c>`:                              "1.5",
	`<c s="1"><v>46082</v></c>`:                      "2026-03-01",
	`<c s="1" t="d"><v>2026-03-01T00:00:00Z</v></c>`: "2026-03-01",
	`<c s="2"><v>501</v></c>`:                        "00501",
	`<c s="99"><v>7</v></c>`:                         "7",
	`<c t="b"><v>0</v></c>`:                          "false",
	`<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`:          "#DIV/0!",
	`<c><f>1+1</f><v>2</v></c>`:                      "2",
	`<c s="1" t="str"><f>A1</f><v>12</v></c>`:        "12",
	`<c t="s"><v>0</v></c>`:                          "plain",
	`<c t="s"><v>1</v></c>`:                          "東京",
	`<c t="s"><v>2</v></c>`:                          "Total 1",
	`<x:c r="C1"><x:v>3</x:v></x:c>`:                 ",,3",
	`<c r="B1"><v>2</v></c><c r="A1"><v>1</v></c>`:   ",2,1",
	text("a;b"): `"a;b"`,
	text("a_x000D_\nb _x005F_x0041_ _xD83D__xDE00_ _xyz"): "\"a\nb _x0041_ 😀 _xyz\"",
}

func TestACellIsItsValue(t *testing.T) {
	for cell, want := range cells {
		ziptest.Equal(t, cell, reader.Only(t, book("<row>"+cell+"</row>").Zip()).Text, want+"\n")
	}
}

func TestAFormatCodeTellsWhatANumberIs(t *testing.T) {
	date, clock := sheet.Format{Date: true}, sheet.Format{Clock: true}
	for code, want := range map[string]sheet.Format{
		"General": {}, "GENERAL": {}, "@": {}, "": {}, "0.00E+00": {}, "00%": {}, "# ?/?": {}, "#,##0.00 USD": {}, `R\ #,##0`: {}, ";;;;;;": {}, "#;#;#;@;#;#": {},
		`0 "days"`: {Width: 1}, `[Red]0\d`: {Width: 1}, "0.0 m": {Width: 1}, "000-00-0000": {Width: 9}, `"INV-"0000`: {Width: 4},
		`_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)`: {}, "[$€-2] #,##0.00": {}, `General" h"`: {},
		"DD.MM.YYYY": date, "mmm": date, "mm": date, `[$-F800]dddd\,\ mmmm\ dd\,\ yyyy`: date, "[$-411]ggge.m.d;@": date, "[$-x-sysdate]d/m/yy": date,
		"h:mm AM/PM": clock, "mm:ss": clock, "[$-F400]h:mm:ss": clock,
		"yyyy-mm-dd\\Thh:mm:ss.000": {Date: true, Clock: true, Fraction: true}, "[h]:mm": {Elapsed: true}, "[ss].00": {Elapsed: true, Fraction: true},
	} {
		ziptest.Equal(t, code, parseFormat(code), want)
	}
}

func TestLineNumbersAreRowNumbers(t *testing.T) {
	d := reader.Only(t, book(`<row r="2">`+text("a\nb")+`</row><row r="5">`+text("c")+`</row><row>`+text("d")+`</row><row r="900"/>`).Zip())
	ziptest.Equal(t, "the text", d.Text, "\n\"a\nb\"\n\nc\nd\n")
	ziptest.Equal(t, "the type", d.MediaType, "text/csv")
	ziptest.Equal(t, "the number of fields", len(d.Fields), 0)
}

func TestSeveralSheetsAreNamed(t *testing.T) {
	documents := reader.Read(t, book("<row>"+text("a")+"</row>").With("xl/two.xml", worksheet("<row>"+text("b")+"</row>")).Zip()).Documents
	ziptest.Equal(t, "the number of documents", len(documents), 2)
	for i, name := range []string{"One", "Two"} {
		ziptest.Equal(t, "the id", documents[i].ID, name)
		ziptest.Equal(t, "the field", documents[i].Fields["sheet"], name)
		ziptest.Equal(t, "the text", documents[i].Text, string(rune('a'+i))+"\n")
	}
}

func TestAStrictWorkbookIsRead(t *testing.T) {
	parts := book(`<row><c s="1"><v>44620</v></c></row>`).With("xl/workbook.xml",
		`<workbook conformance="strict"><workbookPr date1904="true"/><sheets><sheet name="One" r:id="r1"/></sheets><extLst><x15:workbookPr/></extLst></workbook>`)
	for name, content := range parts {
		parts[name] = strings.ReplaceAll(content, "schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument")
	}
	ziptest.Equal(t, "the text", reader.Only(t, parts.Zip()).Text, "2026-03-01\n")
}

func TestFormulasWithoutAValueGetANote(t *testing.T) {
	parts := book(`<row>` + text("a") + `<c><f>1+1</f><v/></c><c><f>1+1</f><v>0</v></c><c t="str"><f>""</f><v/></c></row>`)
	stale := strings.Replace(parts["xl/workbook.xml"], "</sheets>", `</sheets><calcPr fullCalcOnLoad="1"/>`, 1)
	for count, parts := range map[string]ziptest.Parts{"(1 of them)": parts, "(2 of them)": parts.With("xl/workbook.xml", stale)} {
		if notes := reader.Read(t, parts.Zip()).Notes; len(notes) != 1 || !strings.Contains(notes[0], count) {
			t.Errorf("the notes are %q, want one with %q", notes, count)
		}
	}
}

var commented = book("<row>"+text("a")+"</row>").
	With("xl/_rels/one.xml.rels", ziptest.Links("comments notes.xml", "threadedComment threads.xml", "drawing drawing.xml")).
	With("xl/notes.xml", `<comments><authors><author>Ann</author></authors><commentList><comment ref="A1"><text><t>[Threaded comment] Why?</t></text></comment>`+
		`<comment ref="B2"><text><r><t>Check</t></r></text></comment></commentList></comments>`).
	With("xl/threads.xml", `<ThreadedComments><threadedComment ref="A1"><text>Why?</text></threadedComment></ThreadedComments>`).
	With("xl/drawing.xml", `<wsDr><sp><txBody><a:p><a:r><a:t>In a box</a:t></a:r></a:p></txBody></sp></wsDr>`)

func TestCommentsAndTextBoxesAreADocumentOfTheirOwn(t *testing.T) {
	documents := reader.Read(t, commented.Zip()).Documents
	ziptest.Equal(t, "the sheet's id", documents[0].ID, "")
	ziptest.Equal(t, "the comments' id", documents[1].ID, "[comments]")
	ziptest.Equal(t, "the text", documents[1].Text, "# One\n\nA1: Why?\n\nB2: Check\n\nIn a box\n\n")
}

func TestSharedStringsAreBounded(t *testing.T) {
	for text, refused := range map[string]bool{"a": false, "ab": true} {
		file := ziptest.Parts{"p": "<sst><si><t>" + text + "</t></si></sst>"}.Zip()
		a, err := zipped.Open(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), "an xlsx")
		if err != nil {
			t.Fatal(err)
		}
		w := workbook{archive: a, strings: sharedStrings{bytes: maxSharedBytes - stringOverhead - 1}}
		a.Stream("p", w.readStrings)
		ziptest.Equal(t, "whether "+text+" is refused", a.Err() != nil, refused)
	}
}

func TestAWorkbookThatCannotBeReadIsNamedWithItsCause(t *testing.T) {
	whole := book("<row>" + text("a") + "</row>")
	reader.Refuses(t, book("").Zip(), "it has no cell with a value")
	reader.Refuses(t, book("<row><c><f>1+1</f></c></row>").Zip(), "never calculated")
	reader.Refuses(t, book(`<row><c t="s"><v>3</v></c></row>`).Zip(), "damaged, or is not an xlsx")
	reader.Refuses(t, whole.Without("xl/two.xml").Zip(), "damaged")
	reader.Refuses(t, whole.Without("_rels/.rels").Zip(), "damaged")
	reader.Refuses(t, whole.With("xl/workbook.xml", "<document/>").Zip(), "damaged")
	reader.Refuses(t, whole.With("_rels/.rels", ziptest.Links("officeDocument xl/workbook.bin")).With("xl/workbook.bin", "").Zip(), ".xlsb")
}

func TestWorkbooksOfOpenpyxlAndLibreOfficeKeepTheirValuesAndWords(t *testing.T) {
	python, soffice := testenv.Python(t, "openpyxl"), testenv.Program(t, "soffice")
	folder := ziptest.NewFolder(t)
	folder.Run(python, "-c", ziptest.WorkbookScript, ziptest.Sentences())
	folder.Convert(soffice, "xlsx", "1900.xlsx", "1904.xlsx")
	for _, name := range []string{"1900.xlsx", "1904.xlsx", "converted/1900.xlsx", "converted/1904.xlsx"} {
		ziptest.CheckWorkbook(t, name, reader.Read(t, folder.Read(name)))
	}
}

func FuzzParts(f *testing.F) {
	rows := ""
	for _, cell := range slices.Sorted(maps.Keys(cells)) {
		rows += "<row>" + cell + "</row>"
	}
	reader.Fuzz(f, commented.With("xl/one.xml", worksheet(rows)))
}

func FuzzFormatCode(f *testing.F) {
	for _, code := range []string{`[$-411]ggge"年"m\.d;@`, `[>=100][Red]#,##0.00_);(0%);# ?/?;@*-`, "[h]:mm:ss.00 AM/PM", "[DBNum1]0.0E+00"} {
		f.Add(code)
	}
	f.Fuzz(func(t *testing.T, code string) {
		if value := parseFormat(code).Serial("46082", false); !strings.HasPrefix(value, "2026-03-01") &&
			strings.TrimLeft(value, "0") != "46082" && value != "1105968:00:00" {
			t.Errorf("46082 is written as %q", value)
		}
	})
}
