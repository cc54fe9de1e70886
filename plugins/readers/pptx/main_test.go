package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"searchd/internal/testkit/testenv"
	"searchd/plugins/internal/ziptest"
	"searchd/plugins/sdk"
)

var reader = ziptest.Reader(read)

func run(text string) string { return "<a:r><a:t>" + text + "</a:t></a:r>" }

func body(content string) string { return "<p:txBody><a:p>" + content + "</a:p></p:txBody>" }

func shape(placeholder, text string) string {
	return `<p:sp><p:nvSpPr><p:cNvPr name="Shape"/><p:nvPr><p:ph type="` + placeholder + `"/></p:nvPr></p:nvSpPr>` + body(run(text)) + "</p:sp>"
}

func slide(shapes string) string {
	return "<p:sld><p:cSld><p:spTree>" + shapes + "</p:spTree></p:cSld></p:sld>"
}

// deck has one slide, which may refer to a chart as r1 and to SmartArt as r2.
func deck(shapes string) ziptest.Parts {
	return ziptest.Parts{
		"_rels/.rels":                     ziptest.Links("officeDocument /ppt/presentation.xml", "metadata/core-properties core.xml"),
		"ppt/presentation.xml":            `<p:presentation><p:sldIdLst><p:sldId id="256" r:id="r1"/></p:sldIdLst></p:presentation>`,
		"ppt/_rels/presentation.xml.rels": ziptest.Links("slide slides/a.xml", "slide slides/b.xml", "slide slides/c.xml"),
		"ppt/slides/a.xml":                slide(shapes),
		"ppt/slides/_rels/a.xml.rels":     ziptest.Links("chart ../chart.xml", "diagramData /ppt/data.xml", "notesSlide ../notes.xml", "comments ../comments.xml"),
		"ppt/data.xml":                    `<dgm:dataModel><dgm:pt><dgm:t><a:p>` + run("Plan") + `</a:p></dgm:t></dgm:pt><dgm:pt><dgm:t><a:p/></dgm:t></dgm:pt></dgm:dataModel>`,
		"ppt/chart.xml": `<c:chartSpace><c:title><c:rich><a:p>` + run("Sales") + `</a:p></c:rich></c:title>` +
			strings.Repeat(`<c:ser><c:tx><c:strRef><c:f>Sheet1!B1</c:f><c:strCache><c:pt><c:v>Tea</c:v></c:pt></c:strCache></c:strRef></c:tx>`+
				`<c:cat><c:numCache><c:formatCode>General</c:formatCode><c:pt><c:v>2026</c:v></c:pt></c:numCache></c:cat>`+
				`<c:val><c:numCache><c:pt><c:v>4.3</c:v></c:pt></c:numCache></c:val></c:ser>`, 2) + `</c:chartSpace>`,
	}
}

var shapes = map[string]string{
	`<p:grpSp><p:grpSp>` + shape("", "deep") + `</p:grpSp>` + shape("body", "# near") + `</p:grpSp>`: "deep\n\n # near",

	`<p:sp>` + body(run("un")+run("broken")+"<a:br/>"+run("next_x000B_word")+`<a:fld type="slidenum"><a:t>7</a:t></a:fld>`) + `</p:sp>`: "unbroken\nnext word",

	`<p:sp>` + body(run("growth")+`<a:r><a:rPr baseline="30000"/><a:t>1</a:t></a:r>`) + `</p:sp>`: "growth 1",

	`<p:graphicFrame><a:tbl><a:tblGrid/><a:tr><a:tc>` + body(run("a")) + `</a:tc><a:tc>` + body(run("b")) + `</a:tc></a:tr>` +
		`<a:tr><a:tc>` + body(run("c")) + `</a:tc></a:tr></a:tbl></p:graphicFrame>`: "a | b\nc",

	`<p:graphicFrame><c:chart r:id="r1"/></p:graphicFrame>`:    "Sales\nTea\n2026",
	`<p:graphicFrame><dgm:relIds r:dm="r2"/></p:graphicFrame>`: "Plan",

	`<p:pic><p:cNvPr descr="A heron"/></p:pic><p:pic><p:cNvPr descr="image1.png"/></p:pic>`: "A heron",

	`<p:sp><p:cNvPr hidden="1" descr="alt"/>` + body(run("unseen")) + `</p:sp>` + shape("sldNum", "1") + shape("dt", "1/3/26") + shape("", "seen"): "seen",

	`<mc:AlternateContent><mc:Choice><p:sp>` + body(`<m:oMath><m:f><m:num><m:r><m:t>rise</m:t></m:r></m:num><m:den><m:r><m:t>run</m:t></m:r></m:den></m:f></m:oMath>`) +
		`</p:sp></mc:Choice><mc:Fallback>` + shape("", "again") + `</mc:Fallback></mc:AlternateContent>`: "rise run",

	`<mc:AlternateContent><mc:Choice><p:contentPart/></mc:Choice><mc:Fallback>` + shape("", "stand-in") + `</mc:Fallback></mc:AlternateContent>`: "stand-in",
}

func TestEachKindOfShapeGivesItsText(t *testing.T) {
	for shape, want := range shapes {
		ziptest.Equal(t, shape, reader.Only(t, deck(shape).Zip()).Text, "# Slide 1\n\n"+want+"\n\n")
	}
}

var threeSlides = deck(shape("body", "Text")+shape("title", "Last")+shape("ftr", "Acme")).
	With("ppt/presentation.xml", `<p:presentation><p:sldIdLst><p:sldId id="1" r:id="r2"/><p:sldId r:id="r3" id="2"/><p:sldId id="3" r:id="r1"/></p:sldIdLst></p:presentation>`).
	With("ppt/slides/b.xml", slide(shape("ctrTitle", "First")+shape("ftr", "Acme"))).
	With("ppt/slides/c.xml", slide("")).
	With("ppt/notes.xml", slide(shape("body", "Say this")+shape("sldNum", "3"))).
	With("ppt/comments.xml", `<p:cmLst><p:cm authorId="0"><p:text>Is it so?</p:text></p:cm></p:cmLst>`)

func TestASlideIsAPageInTheOrderOfTheShow(t *testing.T) {
	d := reader.Only(t, threeSlides.Zip())
	ziptest.Equal(t, "the text", d.Text, "# First\n\nAcme\n\n\f\n# Slide 2\n\n\f\n# Last\n\nText\n\nSay this\n\nIs it so?\n\n")
	ziptest.Equal(t, "the type", d.MediaType, sdk.Pages)
}

func withProperties(title, modified string) ziptest.Parts {
	return threeSlides.With("core.xml", "<cp:coreProperties><dc:title>"+title+"</dc:title><dcterms:modified>"+modified+"</dcterms:modified></cp:coreProperties>")
}

func TestThePropertiesCountUnlessTheyArePlaceholders(t *testing.T) {
	d := reader.Only(t, withProperties("Plans", "2026-03-01T09:30:00Z").Zip())
	ziptest.Equal(t, "the stated title", d.Title, "Plans")
	ziptest.Equal(t, "the stated time", d.At, "2026-03-01T09:30:00Z")
	d = reader.Only(t, withProperties("PowerPoint Presentation", "2013-01-27T09:15:58Z").Zip())
	ziptest.Equal(t, "the title", d.Title, "First")
	ziptest.Equal(t, "the time", d.At, "")
}

func TestAPresentationThatCannotBeReadIsNamedWithItsCause(t *testing.T) {
	reader.Refuses(t, deck(shape("sldNum", "1")).Zip(), "it has no text")
	reader.Refuses(t, threeSlides.Without("ppt/slides/c.xml").Zip(), "damaged, or is not a pptx")
	reader.Refuses(t, threeSlides.With("ppt/presentation.xml", "<workbook/>").Zip(), "damaged, or is not a pptx")
}

func TestPresentationsOfOtherProgramsKeepTheirWords(t *testing.T) {
	python, pandoc, soffice := testenv.Python(t, "pptx"), testenv.Program(t, "pandoc"), testenv.Program(t, "soffice")
	folder, source := ziptest.NewFolder(t), ziptest.Markdown(12)
	said := folder.Run(python, "-c", ziptest.DeckScript, ziptest.Sentences())
	folder.Write("source.md", source)
	folder.Run(pandoc, "source.md", "-o", "pandoc.pptx")
	folder.Convert(soffice, "pptx", "deck.pptx", "pandoc.pptx")
	for _, dir := range []string{"", "converted/"} {
		ziptest.CheckDeck(t, dir+"deck.pptx", reader.Only(t, folder.Read(dir+"deck.pptx")), said)
		ziptest.KeepsWords(t, dir+"pandoc.pptx", reader.Only(t, folder.Read(dir+"pandoc.pptx")).Text, source)
	}
}

func FuzzParts(f *testing.F) {
	all := strings.Join(slices.Sorted(maps.Keys(shapes)), "")
	reader.Fuzz(f, withProperties("Plans", "2026-03-01T09:30:00Z").With("ppt/slides/a.xml", slide(all)))
}
