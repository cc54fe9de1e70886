package format

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"
)

// textReader reads a file whose structure, its title included, is left to the
// chunker.
func textReader(mediaType string) func(io.Reader, func(Document, error) bool) {
	return func(r io.Reader, yield func(Document, error) bool) {
		r, head, err := peek(r)
		if err != nil {
			yield(Document{}, err)
			return
		}
		// A download often lacks its extension.
		if bytes.HasPrefix(head, []byte("%PDF-")) {
			yield(readPDF(r))
			return
		}
		body, err := wholeText(r)
		yield(Document{Text: body, MediaType: mediaType}, err)
	}
}

// TitleFromPath makes a title of a file's slash-separated path:
// "notes/release_plan.txt" gives "release plan". A name that says nothing, such
// as README, comes after its folder's.
func TitleFromPath(name string) string {
	title := withoutGz(path.Base(name))
	for namesFormat(extensionOf(title)) {
		title = strings.TrimSuffix(title, path.Ext(title))
	}
	if folder := path.Dir(name); folder != "." && slices.Contains([]string{"readme", "index", "_index", ""}, strings.ToLower(title)) {
		title = path.Base(folder) + " " + title
	}
	// What keeps its extension is likely code, known by its exact name.
	if strings.Contains(title, ".") {
		return title
	}
	return strings.Join(strings.FieldsFunc(title, func(r rune) bool { return r == '_' || r == '-' || r == ' ' }), " ")
}
