package main

import (
	"strings"

	"golang.org/x/net/html"

	"searchd/plugins/internal/zipped"
)

// maxLabel is the length beyond which an entry in the table of contents is no heading.
const maxLabel = 1024

// readContents returns the labels that a table of contents gives to whole chapters, by the chapter's part.
// It reads both EPUB 3's list of links and EPUB 2's NCX, as HTML, so that a flaw in one does not fail the book.
func readContents(a *zipped.Archive, part string) map[string]string {
	labels := map[string]string{}
	source, _ := decode(a.Bytes(part))
	var label, address string
	add := func() {
		chapter := zipped.Resolve(part, address)
		if address != "" && !strings.Contains(address, "#") && labels[chapter] == "" && len(label) <= maxLabel && a.Has(chapter) {
			labels[chapter] = zipped.OneLine(label)
		}
	}
	for z := html.NewTokenizer(strings.NewReader(source)); z.Next() != html.ErrorToken; {
		z.NextIsNotRawText()
		switch token := z.Token(); {
		case token.Type == html.TextToken:
			if len(label) <= maxLabel {
				label += token.Data
			}
		case token.Type == html.EndTagToken:
			switch token.Data {
			case "a":
				add()
			case "nav", "navmap":
				// Lists of pages and landmarks follow.
				return labels
			}
		case token.Data == "a", token.Data == "navlabel":
			label, address = "", attribute(token, "href")
		case token.Data == "content":
			address = attribute(token, "src")
			add()
		}
	}
	return labels
}

func attribute(tag html.Token, name string) string {
	for _, a := range tag.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
