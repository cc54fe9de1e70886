package main

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"searchd/internal/testkit/testenv"
	"searchd/plugins/internal/ziptest"
	"searchd/plugins/sdk"
)

var reader = ziptest.Reader(read)

// bookOf lists its chapters, "OPS/ch 0.xhtml" and so on, in the manifest in the reverse of their order.
func bookOf(metadata string, chapters ...string) ziptest.Parts {
	parts := ziptest.Parts{"META-INF/container.xml": `<container><rootfiles><rootfile full-path="OPS/book.opf"/></rootfiles></container>`}
	manifest, spine := "", ""
	for i, chapter := range chapters {
		n := strconv.Itoa(i)
		parts["OPS/ch "+n+".xhtml"] = chapter
		manifest = `<item id="c` + n + `" href="ch%20` + n + `.xhtml" media-type="application/xhtml+xml"/>` + manifest
		spine += `<itemref idref="c` + n + `"/>`
	}
	return parts.With("OPS/book.opf", "<package><metadata>"+metadata+"</metadata><manifest>"+manifest+"</manifest><spine>"+spine+"</spine></package>")
}

var chapters = map[string]string{
	`<?xml version="1.0"?><!DOCTYPE html><html><head><title>No</title><style>p<a{}</style></head><body><p>a &lt; b&nbsp;c</p></body></html>`: "<p>a &lt; b\u00a0c</p>",

	`<title/><script src="a.js"/><p>a<br/><a id="x"/>b</p>`:  `<p>a<br><a id="x"></a>b</p>`,
	`<main>a</main><div role="main">b</div>`:                 `<section>a</section><div>b</div>`,
	`</article><nav><plaintext><b>a<!-- b`:                   `</section><nav><div><b>a`,
	`a<script>b`:                                             `a`,
	`<p><![CDATA[a<b]]></p>`:                                 `<p>a&lt;b</p>`,
	`a<a epub:type="noteref" href="#n">1</a>b`:               `a<a epub:type="noteref" href="#n"> 1 </a>b`,
	`a<a href="notes.html#n"><sup>1</sup></a>2`:              `a<a href="notes.html#n"><sup> 1 </sup></a>2`,
	`a<span epub:type="pagebreak"/>b`:                        `a<span epub:type="pagebreak"></span>b`,
	`<img src="data:AAAA" alt='a "b"'/>`:                     `<img alt="a &quot;b&quot;">`,
	`<h:p>a</h:p><svg><text>b</text></svg>`:                  `<p>a</p><div><div>b</div></div>`,
	"<?xml version='1.0' encoding='iso-8859-2'?>\xb3y\xbfka": "łyżka",
	"<meta charset=windows-1251>\xe4\xe0":                    "да",
	"\xff\xfea\x00\x42\x01":                                  "ał",
	`<?xml version="1.0" encoding="iso-8859-1"?>łyżka`:       "łyżka",
}

func TestNothingInAChapterReachesPastItsEnd(t *testing.T) {
	for chapter, want := range chapters {
		d := reader.Only(t, bookOf("", chapter, "next").Zip())
		ziptest.Equal(t, chapter, d.Text, "<article>"+want+"</article>\n<article>next</article>\n")
		ziptest.Equal(t, "the type", d.MediaType, "text/html")
	}
}

func TestARepeatedAnchorIsDropped(t *testing.T) {
	d := reader.Only(t, bookOf("", `<h1 id="top">a</h1>`, `<h1 id="top">b</h1>`).Zip())
	ziptest.Equal(t, "the text", d.Text, "<article><h1 id=\"top\">a</h1></article>\n<article><h1>b</h1></article>\n")
}

// withContents has a chapter with a heading, one without, and one that its entry points into.
func withContents(attributes, contents string) ziptest.Parts {
	parts := bookOf("", "<h2>Own</h2>", "b", "c").With("OPS/toc", contents)
	return parts.With("OPS/book.opf", strings.Replace(parts["OPS/book.opf"], "<manifest>", `<manifest><item href="toc" `+attributes+`/>`, 1))
}

var (
	withNav = withContents(`properties="nav"`, `<title/><nav><a href="ch%200.xhtml">A</a><a href="ch%201.xhtml"><i>B</i> &amp; b</a>`+
		`<a href="ch%202.xhtml#end">C</a></nav><nav><a href="ch%202.xhtml">17</a></nav>`)
	withNCX = withContents(`media-type="application/x-dtbncx+xml"`,
		`<navMap><navPoint><navLabel><text>B &amp; b</text></navLabel><content src="ch%201.xhtml"/></navPoint></navMap>`)
)

func TestAChapterWithoutAHeadingTakesOneFromTheTableOfContents(t *testing.T) {
	for _, parts := range []ziptest.Parts{withNav, withNCX} {
		ziptest.Equal(t, "the text", reader.Only(t, parts.Zip()).Text,
			"<article><h2>Own</h2></article>\n<article><h1>B &amp; b</h1>b</article>\n<article>c</article>\n")
	}
}

const metadata = `<dc:title>Q & A</dc:title><dc:title>Second</dc:title><dc:language>pl</dc:language><dc:creator>Ann</dc:creator>` +
	`<dc:creator opf:role="ill">Bo</dc:creator><meta property="dcterms:modified">2026-03-01T09:30:00Z</meta>`

func TestThePackageDescribesTheBook(t *testing.T) {
	d := reader.Only(t, bookOf(metadata, "a").Zip())
	ziptest.Equal(t, "the title", d.Title, "Q & A")
	ziptest.Equal(t, "the time", d.At, "2026-03-01T09:30:00Z")
	ziptest.Equal(t, "the author", d.Fields["author"], "Ann")
	ziptest.Equal(t, "the language", d.Fields["language"], "pl")
	d = reader.Only(t, bookOf(metadata+`<dc:creator>Cy</dc:creator><dc:date>1999-05-01</dc:date>`, "a").Zip())
	ziptest.Equal(t, "the time of publication", d.At, "1999-05-01")
	ziptest.Equal(t, "the list of authors", d.Fields["author"], `["Ann","Cy"]`)
}

func TestAPackageIsReadInTheEncodingThatItDeclares(t *testing.T) {
	parts := bookOf("<dc:title>\xb3y\xbfka</dc:title>", "a")
	parts = parts.With("OPS/book.opf", `<?xml version="1.0" encoding="iso-8859-2"?>`+parts["OPS/book.opf"])
	ziptest.Equal(t, "the title", reader.Only(t, parts.Zip()).Title, "łyżka")
}

func TestAMissingOrGuessedChapterGetsANote(t *testing.T) {
	for want, parts := range map[string]ziptest.Parts{
		"are not in it (OPS/ch 1.xhtml)":      bookOf("", "a", "b").Without("OPS/ch 1.xhtml"),
		"read OPS/ch 0.xhtml as windows-1252": bookOf("", "caf\xe9 noir"),
		"read OPS/ch 0.xhtml as utf-8":        bookOf("", "<?xml version='1.0' encoding='utf-8'?>caf\xe9 noir"),
	} {
		if notes := reader.Read(t, parts.Zip()).Notes; len(notes) != 1 || !strings.Contains(notes[0], want) {
			t.Errorf("the notes are %q, want one with %q", notes, want)
		}
	}
}

func encrypting(address string) ziptest.Parts {
	return bookOf(metadata, "a").With(encryptionPart, `<encryption><EncryptedData><CipherData><CipherReference URI="`+address+`"/></CipherData></EncryptedData></encryption>`)
}

func TestAnObfuscatedFontIsNoLock(t *testing.T) {
	reader.Only(t, encrypting("OPS/font.otf").Zip())
}

func TestABookThatCannotBeReadIsNamedWithItsCause(t *testing.T) {
	scrambled := bookOf("", strings.Repeat("\x93\x01k\x1f", 100))
	reader.Refuses(t, encrypting("OPS/ch%200.xhtml").Zip(), "DRM")
	reader.Refuses(t, scrambled.With("rights.xml", "").Zip(), "DRM")
	reader.Refuses(t, scrambled.Zip(), "damaged, or is not an epub")
	reader.Refuses(t, bookOf("", "a").Without("META-INF/container.xml").Zip(), "damaged")
	reader.Refuses(t, bookOf("", "a").Without("OPS/ch 0.xhtml").Zip(), "damaged")
	reader.Refuses(t, bookOf(metadata, `<title>Page</title><img src="scan.png"/>`).Zip(), "it has no text")
}

// textOf parses a document as a browser does.
func textOf(t *testing.T, document string) string {
	root, err := html.Parse(strings.NewReader(document))
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return text.String()
}

func TestBooksOfPandocAndLibreOfficeKeepTheirWords(t *testing.T) {
	pandoc, soffice := testenv.Program(t, "pandoc"), testenv.Program(t, "soffice")
	folder, source := ziptest.NewFolder(t), ziptest.Markdown(12)
	folder.Write("source.md", source)
	for format, name := range map[string]string{"epub2": "2.epub", "epub3": "3.epub", "odt": "book.odt"} {
		folder.Run(pandoc, "source.md", "-M", "title=Herons", "-t", format, "-o", name)
	}
	folder.Convert(soffice, "epub", "book.odt")
	// LibreOffice leaves the header rows of tables out of its book, so that is compared with what pandoc finds there.
	// The digits in brackets are the marks of notes, which pandoc numbers itself.
	found := regexp.MustCompile(`\[\d+\]\s*\d*`).ReplaceAllString(folder.Run(pandoc, "converted/book.epub", "-t", "plain", "--wrap=none"), " ")
	for name, want := range map[string]string{"2.epub": source, "3.epub": source, "converted/book.epub": found} {
		d := reader.Only(t, folder.Read(name))
		ziptest.KeepsWords(t, name, textOf(t, strings.NewReplacer("</p>", "\n", "</h1>", "\n").Replace(d.Text)), want)
		ziptest.Equal(t, name+": the title", d.Title, "Herons")
	}
}

func FuzzParts(f *testing.F) { reader.Fuzz(f, encrypting("OPS/font.otf"), withNav, withNCX) }

func FuzzAChapterEndsWhereItShould(f *testing.F) {
	for chapter := range chapters {
		f.Add(chapter)
	}
	f.Fuzz(func(t *testing.T, chapter string) {
		result, err := sdk.TryReader(read, sdk.FileTrial{Content: bookOf("", chapter, "next").Zip()})
		if err != nil {
			return
		}
		var bounds []string
		for z := html.NewTokenizer(strings.NewReader(result.Documents[0].Text)); z.Next() != html.ErrorToken; {
			if token := z.Token(); token.Type != html.TextToken && (token.Data == "article" || token.Data == "main") {
				bounds = append(bounds, token.String())
			}
		}
		ziptest.Equal(t, "the list of bounds", strings.Join(bounds, ""), "<article></article><article></article>")
	})
}
