package main

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// An element is an open tag, with what its attributes say.
type element struct {
	atom atom.Atom
	// name is set for a tag that has no atom.
	name, id string
	// unwanted is for what is not content, and aside for a box whose heading
	// does not end the section around it.
	unwanted, aside, main bool
	// note is what the attributes say of its being a note's mark.
	note noteSign
	// apart is for what never joins the words beside it, such as a note in the margin.
	apart bool
	// words are those of an image, or of a meta element that describes the page.
	words string
}

// readAttributes takes those of the tokenizer's current tag.
func (e *element) readAttributes(z *html.Tokenizer) {
	var alt, content string
	var isImage, describes bool
	for more := true; more; {
		var key, value []byte
		key, value, more = z.TagAttr()
		switch string(key) {
		case "id":
			e.id = string(value)
		case "name":
			if e.atom == atom.A && e.id == "" {
				e.id = string(value)
			}
			fallthrough
		case "property":
			describes = describes || e.atom == atom.Meta && isDescription(string(value))
		case "content":
			content = string(value)
		case "alt":
			alt = string(value)
		case "type":
			isImage = bytes.EqualFold(value, []byte("image"))
		case "href":
			if e.atom == atom.A && bytes.IndexByte(value, '#') >= 0 {
				e.note = max(e.note, linkedWithin)
			}
		case "style":
			if bytes.Contains(value, []byte("vertical-align")) && bytes.Contains(value, []byte("super")) {
				e.note = max(e.note, raised)
			}
		case "epub:type", "rel", "data-type":
			e.readNoteClasses(string(value))
		case "data-footnote-ref":
			e.note = namedMark
		case "hidden":
			e.unwanted = e.unwanted || string(value) != "until-found"
		case "role":
			switch string(value) {
			case "main":
				e.main = true
			case "navigation", "search", "banner", "contentinfo", "menu", "menubar", "doc-toc", "doc-index":
				e.unwanted = true
			case "doc-noteref":
				e.note = namedMark
			case "doc-backlink", "doc-biblioref", "doc-footnote", "note":
				e.apart = true
			}
		case "class":
			if e.atom == atom.A || e.atom == atom.Span || e.atom == atom.Sup || e.atom == atom.Small {
				e.readNoteClasses(string(value))
			}
			if e.atom == atom.Div || e.atom == atom.A || e.atom == atom.Table || e.atom == atom.Ul || e.atom == atom.Ol {
				e.readClasses(string(value))
			}
		}
	}
	switch {
	case describes:
		e.words = content
	case e.atom == atom.Img || e.atom == atom.Area || e.atom == atom.Input && isImage:
		e.words = alt
	}
}

func isDescription(name string) bool {
	return slices.Contains([]string{"description", "og:description", "twitter:description", "dc.description"}, strings.ToLower(name))
}

// readClasses knows the names that DocBook, Sphinx, Texinfo and common themes use.
func (e *element) readClasses(classes string) {
	for class := range strings.FieldsSeq(classes) {
		switch class {
		case "nav", "navbar", "navigation", "navheader", "navfooter", "nav-panel", "breadcrumb", "breadcrumbs", "toc",
			"toctree-wrapper", "sphinxsidebar", "indextable", "indexdiv", "genindex-jumpbox", "headerlink", "skip-link":
			e.unwanted = true
		case "note", "tip", "warning", "caution", "important", "admonition":
			e.aside = true
		}
	}
}

// neverShown reports whether an element holds no text of the page, however little else there is.
func neverShown(a atom.Atom) bool { return a == atom.Script || a == atom.Style || a == atom.Title }

func isUnwanted(a atom.Atom) bool {
	switch a {
	case atom.Noscript, atom.Template, atom.Nav, atom.Svg, atom.Iframe,
		atom.Select, atom.Textarea, atom.Noembed, atom.Noframes:
		return true
	}
	return false
}

func isVoid(a atom.Atom) bool {
	switch a {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link,
		atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}

// headingLevel returns 0 for what is no heading.
func headingLevel(a atom.Atom) int {
	switch a {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return int(a.String()[1] - '0')
	}
	return 0
}

// A gap is the white space between two pieces of text. The widest one wins.
type gap int

const (
	noGap gap = iota
	// apartGap is a space only where two words would otherwise run together.
	apartGap
	wordGap
	lineGap
	paragraphGap
)

var gapText = [...]string{"", " ", " ", "\n", "\n\n"}

func gapAround(a atom.Atom) gap {
	switch a {
	case atom.Td, atom.Th, atom.Img, atom.Area, atom.Input, atom.Button, atom.Label, atom.Option, atom.Textarea:
		return wordGap
	case atom.Br, atom.Li, atom.Tr, atom.Dt, atom.Dd, atom.Div, atom.Caption, atom.Figcaption, atom.Summary, atom.Legend:
		return lineGap
	case atom.P, atom.Pre, atom.Blockquote, atom.Ul, atom.Ol, atom.Dl, atom.Table, atom.Hr, atom.Section, atom.Article,
		atom.Main, atom.Aside, atom.Header, atom.Footer, atom.Nav, atom.Figure, atom.Details, atom.Address, atom.Form,
		atom.Fieldset, atom.Center, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return paragraphGap
	}
	return noGap
}

// endsUnclosed reports whether a start tag ends an element whose end tag is optional.
func endsUnclosed(start, open atom.Atom) bool {
	switch open {
	case atom.Rb, atom.Rt, atom.Rp:
		return start == atom.Rb || start == atom.Rt || start == atom.Rp || start == atom.Rtc || gapAround(start) >= lineGap && start != atom.Br
	case atom.Rtc:
		return start == atom.Rb || start == atom.Rtc
	case atom.P:
		return gapAround(start) >= lineGap && start != atom.Br
	case atom.Li, atom.Option, atom.Tr:
		return start == open
	case atom.Dt, atom.Dd:
		return start == atom.Dt || start == atom.Dd
	case atom.Td, atom.Th:
		return start == atom.Td || start == atom.Th || start == atom.Tr
	}
	return headingLevel(open) > 0 && (headingLevel(start) > 0 || start == atom.P)
}
