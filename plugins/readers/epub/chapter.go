package main

import (
	"strings"

	"golang.org/x/net/html"

	"searchd/plugins/internal/zipped"
)

// maxAttribute is the length beyond which a value is data, such as a picture, unless it is alt text.
const maxAttribute = 256

// A chapterWriter rewrites the XHTML of chapters as HTML that can be joined. Each becomes an article
// element, whose end tag closes whatever the chapter left open. Nothing else has that name, and no
// element is left whose content HTML reads as raw text, so nothing in a chapter reaches past its end.
type chapterWriter struct {
	archive *zipped.Archive
	// anchors holds the ids so far. A repeat is dropped, so that its section is named by its heading.
	anchors map[string]bool

	// The rest is of the current chapter.
	out                 *zipped.Text
	hasText, hasHeading bool
	// dropping is set within a title, a script or a style.
	dropping bool
	// inMark is set within a note's mark or a page's number, which must not join the word beside it.
	// Older books have no more than a number inLink to an anchor.
	inMark, inLink bool
}

// rewrite gives a chapter that has no heading its label as one. Converted books often style a
// paragraph instead, and the chapter would otherwise pass for more of the one before.
func (w *chapterWriter) rewrite(source, label string) string {
	*w = chapterWriter{archive: w.archive, anchors: w.anchors, out: w.archive.NewText()}
	z := html.NewTokenizer(strings.NewReader(source))
	z.AllowCDATA(true)
	for z.Next() != html.ErrorToken && w.archive.Err() == nil {
		switch token := z.Token(); token.Type {
		case html.TextToken:
			w.text(token.Data)
		case html.StartTagToken:
			if w.start(token); !w.dropping {
				z.NextIsNotRawText()
			}
		case html.SelfClosingTagToken:
			z.NextIsNotRawText()
			w.start(token)
			w.end(token)
		case html.EndTagToken:
			w.end(token)
		}
	}
	heading := ""
	if label != "" && w.hasText && !w.hasHeading {
		heading = "<h1>" + escaper.Replace(label) + "</h1>"
	}
	return "<article>" + heading + w.out.String() + "</article>\n"
}

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;")

func (w *chapterWriter) text(text string) {
	if w.dropping {
		return
	}
	if w.inMark || w.inLink && strings.Trim(text, "0123456789") == "" {
		text = " " + text + " "
	}
	w.hasText = w.hasText || strings.TrimSpace(text) != ""
	w.out.Write(escaper.Replace(text))
}

func (w *chapterWriter) start(tag html.Token) {
	w.dropping = tag.Data == "title" || tag.Data == "script" || tag.Data == "style"
	name := rename(tag.Data)
	if name == "" {
		return
	}
	w.hasHeading = w.hasHeading || len(name) == 2 && name[0] == 'h' && name != "hr"
	w.inLink = w.inLink || name == "a" && strings.Contains(attribute(tag, "href"), "#")
	w.out.Write("<" + name)
	for _, a := range tag.Attr {
		if a.Key == "epub:type" || a.Key == "role" {
			w.inMark = w.inMark || strings.Contains(a.Val, "noteref") || strings.Contains(a.Val, "pagebreak")
		}
		if w.keeps(a) {
			w.out.Write(" " + a.Key + `="` + escaper.Replace(a.Val) + `"`)
		}
	}
	w.out.Write(">")
}

func (w *chapterWriter) keeps(a html.Attribute) bool {
	switch a.Key {
	case "alt", "title", "aria-label":
		return true
	case "id", "name":
		if w.anchors[a.Key+" "+a.Val] || len(a.Val) > maxAttribute {
			return false
		}
		w.anchors[a.Key+" "+a.Val] = true
		return true
	case "role":
		return a.Val != "main"
	case "class", "hidden", "aria-hidden", "href", "style", "lang", "epub:type":
		return len(a.Val) <= maxAttribute
	}
	return false
}

func (w *chapterWriter) end(tag html.Token) {
	w.dropping, w.inMark, w.inLink = false, false, false
	switch name := rename(tag.Data); name {
	case "", "br", "hr", "img", "wbr", "col", "area", "input", "source", "track", "embed", "param":
	default:
		w.out.Write("</" + name + ">")
	}
}

// rename returns the name to write an element with, or "" to leave its tags out.
func rename(name string) string {
	// XHTML may give its elements a prefix.
	switch name = name[strings.LastIndexByte(name, ':')+1:]; name {
	case "html", "head", "body", "title", "meta", "link", "base", "script", "style":
		return ""
	case "article", "main":
		return "section"
	case "iframe", "noembed", "noframes", "noscript", "plaintext", "textarea", "xmp":
		return "div"
	case "svg", "text", "desc":
		// A page of fixed layout may have all its words in a drawing.
		return "div"
	}
	if name == "" || name[0] < 'a' || name[0] > 'z' {
		return ""
	}
	return name
}
