package format

import (
	"cmp"
	"encoding/xml"
	"regexp"
)

// A bodyReader writes the text of a document or of its notes, as it stands with all tracked
// changes accepted, and without what is hidden.
type bodyReader struct {
	*docx
	related map[string]relationship
	place
	// outer has the places of the text boxes that are open.
	outer    []place
	equation equation
	inText   bool
	lastAlt  string
}

// A place is where a bodyReader is within one flow.
type place struct {
	paragraphs, rows int
	paragraph        style
	// inRun is false for the properties of a paragraph's mark, which are not those of its text.
	inRun            bool
	runStyle, direct look
}

func (d *docx) readParagraphs(file string) error {
	related, err := d.relationships(file)
	if err != nil {
		return err
	}
	b := bodyReader{docx: d, related: related}
	return d.scan(file, b.visit)
}

func (b *bodyReader) visit(token xml.Token) (skip bool) {
	switch e := token.(type) {
	case xml.CharData:
		if !b.inText {
			break
		}
		if cmp.Or(b.direct.raised, b.runStyle.raised) == on {
			b.flow.writeRaised(string(e))
		} else {
			b.equation.startText(b.flow)
			b.flow.write(string(e))
		}
	case xml.StartElement:
		return b.start(e)
	case xml.EndElement:
		b.inText = false
		b.equation.end(e.Name.Local, b.flow)
		b.end(e.Name.Local)
	}
	return false
}

func (b *bodyReader) start(e xml.StartElement) (skip bool) {
	switch e.Name.Local {
	case "del", "moveFrom", "Fallback", "tabs", "pPrChange", "rPrChange", "rt":
		return true
	case "p":
		b.paragraphs++
		b.paragraph, b.inRun = b.styles.resolve(b.styles.normal), false
		b.paragraph.level = 0
	case "tr":
		b.rows++
	case "pStyle":
		b.paragraph = b.styles.resolve(attribute(e, "val"))
	case "outlineLvl":
		b.paragraph.level = outlineLevel(e)
	case "r":
		b.inRun, b.runStyle, b.direct = true, look{}, look{}
		b.equation.startRun()
	case "rPr":
		return !b.inRun
	case "rStyle":
		b.runStyle = b.styles.resolve(attribute(e, "val")).look
	case "vanish", "vertAlign":
		b.direct.read(e)
	default:
		if b.inRun && b.styles.isHidden(b.paragraph.look, b.runStyle, b.direct) {
			return true
		}
		b.equation.start(e, b.flow)
		b.startContent(e)
	}
	return false
}

func (b *bodyReader) startContent(e xml.StartElement) {
	switch e.Name.Local {
	case "t":
		b.inText = true
	case "tab", "ptab":
		b.flow.write("\t")
	case "br", "cr":
		b.flow.write("\n")
	case "noBreakHyphen":
		b.flow.write("-")
	case "footnoteReference", "endnoteReference", "inline", "object":
		b.flow.separate()
	case "txbxContent", "txBody":
		b.outer, b.place = append(b.outer, b.place), place{}
		b.enter()
	case "docPr", "cNvPr", "shape":
		b.describe(attribute(e, "title"), cmp.Or(attribute(e, "descr"), attribute(e, "alt")))
	case "textpath": // It is WordArt.
		b.flow.aside(attribute(e, "string"))
	case "relIds":
		b.include(b.related[attribute(e, "dm")], b.readDrawing)
	case "chart":
		b.include(b.related[attribute(e, "id")], b.readDrawing)
	case "OLEObject", "objectEmbed":
		// A linked object has its file elsewhere.
		if attribute(e, "Type") != "Link" {
			b.include(b.related[attribute(e, "id")], b.readObject)
		}
	case "altChunk":
		b.include(b.related[attribute(e, "id")], b.readChunk)
		b.endBlock()
	}
}

func (b *bodyReader) end(name string) {
	switch name {
	case "r":
		b.inRun, b.runStyle, b.direct = false, look{}, look{}
	case "txbxContent", "txBody":
		b.place, b.outer = b.outer[len(b.outer)-1], b.outer[:len(b.outer)-1]
		b.leave()
	case "p":
		b.paragraphs--
		b.flow.write(" ")
		b.endBlock()
	case "tc":
		b.flow.write(cellEnd)
	case "tr":
		b.rows--
		b.paragraph.level = 0
		b.flow.endRow()
		b.endBlock()
	}
}

// endBlock ends the flow's paragraph, unless that is a table's row which goes on.
func (b *bodyReader) endBlock() {
	if b.paragraphs > 0 || b.rows > 0 {
		return
	}
	text := b.flow.endParagraph(b.paragraph.level)
	if b.paragraph.level == titleLevel && b.title == "" {
		b.title = text
	}
	b.paragraph.level = 0
}

// notAltText matches what programs put in a picture's description: its file's name, or a remark
// after one that Word wrote.
var notAltText = regexp.MustCompile(`(?i)^.*\.(?:png|jpe?g|gif|bmp|tiff?|svg|[ew]mf|webp)$|` +
	`(?:Description automatically generated|AI-generated content may be incorrect).*$`)

// describe writes a picture's alt text, which a file often has twice.
func (b *bodyReader) describe(title, description string) {
	alt := singleLine(notAltText.ReplaceAllString(title, "") + " " + notAltText.ReplaceAllString(description, ""))
	if alt != "" && alt != b.lastAlt {
		b.flow.aside(alt)
		b.lastAlt = alt
	}
}
