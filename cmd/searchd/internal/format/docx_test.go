package format

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"searchd/internal/testkit/check"
)

// docxWith takes further files of the folder word as names and contents. Each one's name is also
// the id of the body's relationship to it.
func docxWith(body string, namesAndContents ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	add := func(name, content string) {
		check.Must(check.Must(archive.CreateHeader(&zip.FileHeader{Name: "word/" + name})).Write([]byte(content)))
	}
	var related strings.Builder
	for i := 0; i < len(namesAndContents); i += 2 {
		add(namesAndContents[i], namesAndContents[i+1])
		fmt.Fprintf(&related, `<Relationship Id="%s" Target="%[1]s"/>`, namesAndContents[i])
	}
	add("_rels/document.xml.rels", "<Relationships>"+related.String()+"</Relationships>")
	add("document.xml", "<w:document><w:body>"+body+"</w:body></w:document>")
	check.Must(0, archive.Close())
	return out.String()
}

func wordRun(properties, text string) string {
	return "<w:r><w:rPr>" + properties + "</w:rPr><w:t>" + text + "</w:t></w:r>"
}

func wordParagraph(properties string, runs ...string) string {
	return "<w:p><w:pPr>" + properties + "</w:pPr>" + strings.Join(runs, "") + "</w:p>"
}

func plainParagraph(text string) string { return wordParagraph("", wordRun("", text)) }

func altChunk(name string) string { return `<w:altChunk r:id="` + name + `"/>` }

// linesOfDocx joins the lines that are not empty with "¶".
func linesOfDocx(t *testing.T, file string) (lines string, notes []string) {
	t.Helper()
	doc, err := readDocx(t.Context(), strings.NewReader(file))
	check.NoError(t, err)
	return strings.Join(strings.FieldsFunc(doc.Text, func(r rune) bool { return r == '\n' }), "¶"), doc.Notes
}

// checkDocxTexts has the lines that each file must give, without a note, as its key.
func checkDocxTexts(t *testing.T, files map[string]string) {
	t.Helper()
	for want, file := range files {
		if got, notes := linesOfDocx(t, file); got != want || len(notes) > 0 {
			t.Errorf("got %q with the notes %q, want %q", got, notes, want)
		}
	}
}

func TestADocxLeavesOutHiddenText(t *testing.T) {
	const styles = `<w:styles><w:style w:styleId="Heir"><w:basedOn w:val="Secret"/></w:style>` +
		`<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>` +
		`<w:style w:styleId="Shown"><w:basedOn w:val="Secret"/><w:rPr><w:vanish w:val="0"/></w:rPr></w:style>` +
		`<w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style></w:styles>`
	for name, c := range map[string]struct {
		paragraph, run string
		isHidden       bool
	}{
		"direct":                    {"", "<w:vanish/>", true},
		"direct, but off":           {"", `<w:vanish w:val="false"/>`, false},
		"a run's style":             {"", `<w:rStyle w:val="Secret"/>`, true},
		"a paragraph's style":       {`<w:pStyle w:val="Secret"/>`, "", true},
		"a style based on a later":  {`<w:pStyle w:val="Heir"/>`, "", true},
		"a style that turns it off": {`<w:pStyle w:val="Shown"/>`, "", false},
		"a run that turns it off":   {`<w:pStyle w:val="Secret"/>`, `<w:vanish w:val="0"/>`, false},
		"two styles, which cancel":  {`<w:pStyle w:val="Secret"/>`, `<w:rStyle w:val="Secret"/>`, false},
		"a style based on itself":   {`<w:pStyle w:val="Loop"/>`, "", false},
		"the paragraph's mark":      {"<w:rPr><w:vanish/></w:rPr>", "", false},
		"before a tracked change":   {"", "<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>", false},
		"hidden only as a web page": {"", "<w:webHidden/>", false},
	} {
		got, _ := linesOfDocx(t, docxWith(wordParagraph(c.paragraph, wordRun(c.run, "word"))+plainParagraph("next"), "styles.xml", styles))
		if want := map[bool]string{true: "next", false: "word¶next"}[c.isHidden]; got != want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestATextBoxComesAfterItsParagraphWithALevelOfItsOwn(t *testing.T) {
	const heading = `<w:outlineLvl w:val="0"/>`
	holder := func(outer, inner string) string {
		box := "<w:r><w:txbxContent>" + wordParagraph(inner, wordRun("", "Box")) + plainParagraph("more") + "</w:txbxContent></w:r>"
		return wordParagraph(outer, wordRun("", "Hol"), box, wordRun("", "der"))
	}
	checkDocxTexts(t, map[string]string{
		"Holder¶# Box¶more":     docxWith(holder("", heading)),
		"# Holder¶Box¶more":     docxWith(holder(heading, "")),
		"Holder | b¶# Box¶more": docxWith("<w:tr><w:tc>" + holder("", heading) + "</w:tc><w:tc>" + plainParagraph("b") + "</w:tc></w:tr>"),
	})
}

func TestANoteMarkInADocxIsNoPartOfItsWord(t *testing.T) {
	const up, styles = `<w:vertAlign w:val="superscript"/>`, `<w:style w:styleId="Ref"><w:vertAlign w:val="superscript"/></w:style>`
	of := func(runs ...string) string { return docxWith(wordParagraph("", runs...), "styles.xml", styles) }
	checkDocxTexts(t, map[string]string{
		"Yunnan¹² is": of(wordRun("", "Yunnan"), wordRun(up, "1"), wordRun(up, "2"), wordRun("", " is")),
		"Assam b.":    of(wordRun("", "Assam"), wordRun(`<w:rStyle w:val="Ref"/>`, "b"), wordRun("", ".")),
		"a Leeds":     of(wordRun(up, "a"), wordRun("", "Leeds")),
		"tea. Then":   of(wordRun("", "tea."), `<w:r><w:footnoteReference w:id="1"/></w:r>`, wordRun("", "Then")),
		"1st m2":      of(wordRun("", "1"), wordRun(up, "s"), wordRun(up, "t"), wordRun("", " m"), wordRun(up, "2")),
		"H2O":         of(wordRun("", "H"), wordRun(`<w:vertAlign w:val="subscript"/>`, "2"), wordRun("", "O")),
	})
}

func TestThePartsOfAnEquationAreWordsOfTheirOwn(t *testing.T) {
	of := func(math string) string {
		math = strings.NewReplacer("[", "<m:r><m:t>", "]", "</m:t></m:r>").Replace(math)
		return docxWith(wordParagraph("", wordRun("", "so"), "<m:oMath>"+math+"</m:oMath>", wordRun("", "here")))
	}
	checkDocxTexts(t, map[string]string{
		"so mass/volume here":   of("<m:f><m:num>[mass]</m:num><m:den>[vol][ume]</m:den></m:f>"),
		"so rate max^2 here":    of("<m:sSubSup><m:e>[rate]</m:e><m:sub>[max]</m:sub><m:sup>[2]</m:sup></m:sSubSup>"),
		"so k√area here":        of("[k]<m:rad><m:deg/><m:e>[area]</m:e></m:rad>"),
		"so cost here":          of("<m:nary><m:sub/><m:sup/><m:e>[cost]</m:e></m:nary>"),
		"so f(left right) here": of("[f]<m:d><m:e><m:m><m:mr><m:e>[left]</m:e><m:e>[right]</m:e></m:mr></m:m></m:e></m:d>"),
		"so sin x here":         of(`<m:r><m:rPr><m:sty m:val="p"/></m:rPr><m:t>sin</m:t></m:r>[x]`),
	})
}

func TestADocxGivesTheWordsOfItsDrawings(t *testing.T) {
	showing := func(drawing string) string {
		return wordParagraph("", wordRun("", "See"), "<w:r><w:drawing>"+drawing+"</w:drawing></w:r>")
	}
	series := func(name string) string {
		return "<c:ser><c:tx><c:strRef><c:f>Sheet1!A1</c:f><c:pt><c:v>" + name + "</c:v></c:pt></c:strRef></c:tx>" +
			"<c:cat><c:pt><c:v>May</c:v></c:pt></c:cat><c:val><c:numRef><c:pt><c:v>4.3</c:v></c:pt></c:numRef></c:val></c:ser>"
	}
	checkDocxTexts(t, map[string]string{
		"See¶Picking¶Drying out": docxWith(showing(`<dgm:relIds r:dm="d.xml"/>`), "d.xml",
			"<dgm:pt><dgm:t><a:p><a:t>Pick</a:t><a:t>ing</a:t></a:p></dgm:t></dgm:pt><dgm:pt><a:p><a:t>Drying</a:t><a:br/><a:t>out</a:t></a:p></dgm:pt>"),
		"See¶Harvest¶Green¶May¶Black¶See": docxWith(strings.Repeat(showing(`<c:chart r:id="c.xml"/>`), 2), "c.xml",
			"<c:title><a:p><a:t>Harvest</a:t></a:p></c:title>"+series("Green")+series("Black")),
		"See¶June": docxWith(showing(`<cx:chart r:id="c.xml"/>`), "c.xml", "<cx:strDim><cx:pt>June</cx:pt></cx:strDim><cx:numDim><cx:pt>1</cx:pt></cx:numDim>"),
		"See¶A kettle": docxWith(showing(`<wp:docPr name="Picture 1" descr="A kettle&#10;&#10;Description automatically generated"/>` +
			`<pic:cNvPr descr="A kettle"/><pic:cNvPr descr="k.png"/>`)),
		"See¶A pot¶Sale": docxWith(showing(`<v:shape alt="A pot"><v:textpath string="Sale"/></v:shape>`)),
	})
}

const webArchive = "MIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n boundary=b\r\n\r\n" +
	"--b\r\nContent-Type: image/png\r\n\r\nPNG\r\n" +
	"--b\r\nContent-Type: text/html; charset=iso-8859-2\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n<p>=B3y=\r\n=BFka</p>\r\n--b--\r\n"

func TestADocxGivesWhatIsEmbeddedInIt(t *testing.T) {
	between := func(name, content string) string {
		return docxWith(plainParagraph("a")+altChunk(name)+plainParagraph("z"), name, content)
	}
	checkDocxTexts(t, map[string]string{
		"a¶## Lease¶The orchard² & más¶A map¶x y¶z": between("p.dat", "<title>no</title><style>no</style><h2>Lease</h2><p hidden>no<p>The\n <b> orch</b>ard<sup>2</sup>"+
			` &amp; más<img alt="A map"><div style="display: none"><div>no</div>no</div><table><tr><td>x<td>y</table>`),
		"a¶łyżka¶z":        between("p.mht", webArchive),
		"a¶café¶z":         between("p.htm", "<meta charset=windows-1252>caf\xe9"),
		"a¶<b>¶ # plain¶z": between("p.txt", "<b>\r\n# plain"),
		"a¶hi¶z":           between("p.txt", "\xff\xfeh\x00i\x00"),
		"a¶inner¶z":        between("p.docx", docxWith(plainParagraph("inner"))),
		"holder¶object": docxWith(wordParagraph("", `<w:r><w:object><o:OLEObject Type="Embed" r:id="o.docx"/></w:object></w:r>`, wordRun("", "holder")),
			"o.docx", docxWith(plainParagraph("object"))),
	})
}

// nestedDocx has the text "core" within so many documents.
func nestedDocx(depth int) string {
	if depth == 0 {
		return docxWith(plainParagraph("core"))
	}
	return docxWith(plainParagraph("a")+altChunk("p.docx"), "p.docx", nestedDocx(depth-1))
}

func TestDocumentsAreReadWithinEachOtherUpToTheLimit(t *testing.T) {
	checkDocxTexts(t, map[string]string{strings.Repeat("a¶", maxEmbedding) + "core": nestedDocx(maxEmbedding)})
}

func TestAnEmbeddedThingThatCannotBeReadGetsANote(t *testing.T) {
	with := func(name, content string) string { return docxWith(plainParagraph("a")+altChunk(name), name, content) }
	for want, file := range map[string]string{
		`"p.rtf" was left out: that kind`:       with("p.rtf", `{\rtf1 words}`),
		`"p.bin" was left out: that kind`:       with("p.bin", "\x01\x00\x02"),
		`"o.xlsx" was left out: that kind`:      docxWith(plainParagraph("a")+`<o:OLEObject r:id="o.xlsx"/>`, "o.xlsx", zipMagic),
		`"p.docx" was left out: it is damaged`:  with("p.docx", docxWith("<w:p><w:txbxContent>")),
		`"c.xml" was left out: it is damaged`:   docxWith(plainParagraph("a")+`<c:chart r:id="c.xml"/>`, "c.xml", "<a>"),
		`"p.docx" was left out: it is within 3`: nestedDocx(maxEmbedding + 1),
		`"p.txt" was left out: it is larger`:    with("p.txt", strings.Repeat(" ", maxEmbedded+1)),
		`content was left out: it is missing`:   docxWith(plainParagraph("a") + altChunk("gone")),
	} {
		if _, notes := linesOfDocx(t, file); len(notes) != 1 || !strings.Contains(notes[0], want) {
			t.Errorf("got %q, want %q", notes, want)
		}
	}
}

func TestADocxWithNothingButWhatCannotBeReadNamesThat(t *testing.T) {
	_, err := readDocx(t.Context(), strings.NewReader(docxWith(altChunk("p.rtf"), "p.rtf", `{\rtf1 words}`)))
	if !strings.Contains(fmt.Sprint(err), `"p.rtf" was left out`) {
		t.Errorf("got %v", err)
	}
}

func TestManyThingsLeftOutAreCounted(t *testing.T) {
	body, files := plainParagraph("a"), []string{}
	for i := range 20 {
		body, files = body+altChunk(fmt.Sprint(i)), append(files, fmt.Sprint(i), `{\rtf1}`)
	}
	_, notes := linesOfDocx(t, docxWith(body, files...))
	check.Equal(t, notes[maxLeftOutNotes:], []string{"20 of its embedded files were left out in all"})
}

func TestEmbeddedFilesShareTheLimitOnUnpacking(t *testing.T) {
	// The text counts twice: within its docx, which is not compressed, and by itself.
	const size = 10_000
	file := docxWith(altChunk("p.docx"), "p.docx", docxWith(altChunk("p.txt"), "p.txt", strings.Repeat("a", size)))
	for room, want := range map[uint64]error{3 * size: nil, 2 * size: errDocxUnpacked} {
		d := docx{docxReading: &docxReading{ctx: t.Context(), flow: &flow{}, unpacked: maxUnpacked - room}}
		if err := d.read([]byte(file)); !errors.Is(err, want) {
			t.Errorf("with room for %d: got %v", room, err)
		}
	}
}

func TestTextBoxesNestUpToTheLimit(t *testing.T) {
	for depth, want := range map[int]error{maxFlows: nil, maxFlows + 1: errDocxDamaged} {
		body := strings.Repeat("<w:txbxContent>", depth) + plainParagraph("a") + strings.Repeat("</w:txbxContent>", depth)
		_, err := readDocx(t.Context(), strings.NewReader(docxWith(wordParagraph("", body))))
		check.Equal(t, err, want)
	}
}

func FuzzThePartsOfADocxGiveValidTextOrAnError(f *testing.F) {
	f.Add(altChunk("part"), webArchive)
	f.Add(altChunk("part"), "<h1>a<sup>1</sup></h1><p hidden>b<img alt=c>")
	f.Add(`<w:p><c:chart r:id="part"/><m:oMath><m:d><m:t>a</m:t></m:d></m:oMath></w:p>`, "<a:p><a:t>b</a:t></a:p>")
	f.Add(wordParagraph(`<w:pStyle w:val="a"/>`, "<w:txbxContent>", plainParagraph("b"), "</w:txbxContent>"),
		`<w:style w:styleId="a"><w:basedOn w:val="a"/><w:vanish/></w:style>`)
	f.Fuzz(func(t *testing.T, body, part string) {
		file := docxWith(body+altChunk("inner"), "part", part, "styles.xml", "<a>"+stylesOrNothing(part)+"</a>", "inner", docxWith(part))
		doc, err := readDocx(t.Context(), strings.NewReader(file))
		if err == nil && (strings.TrimSpace(doc.Text) == "" || !utf8.ValidString(doc.Title+doc.Text+strings.Join(doc.Notes, ""))) {
			t.Errorf("got %#v", doc)
		}
	})
}

// stylesOrNothing keeps a part that is no style from ending the reading before it is reached.
func stylesOrNothing(part string) string {
	if strings.HasPrefix(part, "<w:style") {
		return part
	}
	return ""
}
