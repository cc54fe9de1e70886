// Pptx is the reader for PowerPoint's presentations. It makes one document with a page a slide:
// the slide's title, its text, its speaker notes and its comments.
package main

import (
	"cmp"

	"searchd/plugins/internal/ooxml"
	"searchd/plugins/internal/slides"
	"searchd/plugins/internal/zipped"
	"searchd/plugins/sdk"
)

//go:wasmexport searchd_read
func SearchdRead() int32 { return sdk.RunReader(read) }

func main() {}

func read(f *sdk.InputFile) error {
	a, err := zipped.Open(f.Open(), "a pptx")
	if err != nil {
		return err
	}
	links := ooxml.RelationshipsOf(a, "")
	deck := slides.NewDeck(f, a)
	for _, part := range slideParts(a, links.First("officeDocument")) {
		deck.Write(readSlide(a, deck, part))
	}
	return deck.Close(properties(a, links.First("core-properties")))
}

// slideParts returns the slides in the order in which they are shown, which is not that of their names.
func slideParts(a *zipped.Archive, presentation string) (parts []string) {
	links, seen := ooxml.RelationshipsOf(a, presentation), map[string]bool{}
	a.Walk(presentation, func(root zipped.Node) {
		if root.Name != "presentation" {
			a.Damaged()
		}
		for list := range root.Children() {
			if list.Name != "sldIdLst" {
				continue
			}
			for slide := range list.Children() {
				if part := links.ByID(slide.PrefixedAttr("id")); slide.Name == "sldId" && !seen[part] {
					parts, seen[part] = append(parts, part), true
				}
			}
		}
	})
	return parts
}

func properties(a *zipped.Archive, part string) (title, at string) {
	if part == "" {
		return "", ""
	}
	var created, modified string
	a.Walk(part, func(root zipped.Node) {
		for n := range root.Children() {
			switch n.Name {
			case "title":
				title = zipped.StatedTitle(n.Text())
			case "created":
				created = zipped.StatedTime(n.Text())
			case "modified":
				modified = zipped.StatedTime(n.Text())
			}
		}
	})
	return title, cmp.Or(modified, created)
}
