package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"searchd/plugins/internal/zipped"
)

const (
	// maxAuthors and maxAuthorName, in characters, keep their list within what the host takes for a field.
	maxAuthors, maxAuthorName = 100, 200
	// maxFallbacks bounds a chain of items that stand in for each other, which may be a loop.
	maxFallbacks   = 8
	encryptionPart = "META-INF/encryption.xml"
)

// A book is what the package document says.
type book struct {
	title, at, language string
	authors             []string
	// chapters has the names of the parts in reading order.
	chapters []string
	// labels has what the table of contents calls some of them.
	labels map[string]string
}

// An item is a part that the package lists.
type item struct{ part, mediaType, fallback string }

func readBook(a *zipped.Archive) *book {
	part, locked := packagePart(a), encryptedParts(a)
	if locked[strings.ToLower(part)] {
		a.Fail(errDRM)
	}
	b, items := &book{}, map[string]item{}
	var spine []string
	var contents string
	a.Walk(part, func(root zipped.Node) {
		if root.Name != "package" {
			a.Damaged()
		}
		for n := range root.Descendants() {
			switch n.Name {
			case "metadata":
				b.readMetadata(n)
			case "item":
				it := item{zipped.Resolve(part, n.Attr("href")), n.Attr("media-type"), n.Attr("fallback")}
				items[n.Attr("id")] = it
				if it.mediaType == "application/x-dtbncx+xml" || slices.Contains(strings.Fields(n.Attr("properties")), "nav") {
					contents = it.part
				}
			case "itemref":
				spine = append(spine, n.Attr("idref"))
			case "collection":
				n.Skip()
			}
		}
	})
	if a.Has(contents) {
		b.labels = readContents(a, contents)
	}
	seen := map[string]bool{"": true}
	for _, id := range spine {
		chapter := chapterPart(items, id)
		// Fonts are listed as encrypted in many books that have no lock, so only chapters count.
		if locked[strings.ToLower(chapter)] {
			a.Fail(errDRM)
		}
		if !seen[chapter] {
			b.chapters, seen[chapter] = append(b.chapters, chapter), true
		}
	}
	return b
}

// packagePart returns the name of the first package document. Any others are the same book in other forms.
func packagePart(a *zipped.Archive) (part string) {
	a.Walk("META-INF/container.xml", func(root zipped.Node) {
		for n := range root.Descendants() {
			if kind := n.Attr("media-type"); n.Name == "rootfile" && part == "" && (kind == "" || kind == "application/oebps-package+xml") {
				part = zipped.Resolve("", n.Attr("full-path"))
			}
		}
	})
	return part
}

// encryptedParts has their names in lower case.
func encryptedParts(a *zipped.Archive) map[string]bool {
	parts := map[string]bool{}
	if a.Has(encryptionPart) {
		a.Walk(encryptionPart, func(root zipped.Node) {
			for n := range root.Descendants() {
				if address := n.Attr("URI"); n.Name == "CipherReference" && address != "" {
					parts[strings.ToLower(zipped.Resolve("", address))] = true
				}
			}
		})
	}
	return parts
}

// chapterPart returns the part with an item's text, or "" for a picture that has none.
func chapterPart(items map[string]item, id string) string {
	for range maxFallbacks {
		it := items[id]
		if it.mediaType == "" || strings.Contains(it.mediaType, "ml") || strings.HasPrefix(it.mediaType, "text/") {
			return it.part
		}
		if id = it.fallback; id == "" {
			break
		}
	}
	return ""
}

func (b *book) readMetadata(metadata zipped.Node) {
	var published, modified string
	for n := range metadata.Descendants() {
		// The oldest books write these names with capitals.
		switch strings.ToLower(n.Name) {
		case "title":
			b.title = cmp.Or(b.title, zipped.StatedTitle(n.Text()))
		case "language":
			b.language = cmp.Or(b.language, zipped.OneLine(n.Text()))
		case "creator":
			if role := n.Attr("role"); role == "" || role == "aut" {
				b.addAuthor(zipped.OneLine(n.Text()))
			}
		case "date":
			if at := zipped.StatedTime(n.Text()); n.Attr("event") == "modification" {
				modified = at
			} else {
				published = cmp.Or(published, at)
			}
		case "meta":
			if n.Attr("property") == "dcterms:modified" {
				modified = zipped.StatedTime(n.Text())
			}
		}
	}
	b.at = cmp.Or(published, modified)
}

func (b *book) addAuthor(name string) {
	name = fmt.Sprintf("%.*s", maxAuthorName, name)
	if name != "" && name != "Unknown" && len(b.authors) < maxAuthors && !slices.Contains(b.authors, name) {
		b.authors = append(b.authors, name)
	}
}
