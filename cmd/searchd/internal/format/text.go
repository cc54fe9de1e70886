package format

import (
	"bytes"
	"io"
	"path"
	"slices"
	"strings"
)

// textFormat is that of a file whose structure, its title included, is left to the chunker.
func textFormat(mediaType string) Format {
	return Format{read: single(func(r io.Reader) (Document, error) {
		r, head, err := peek(r)
		if err != nil {
			return Document{}, err
		}
		// A download often lacks its extension.
		if bytes.HasPrefix(head, []byte("%PDF-")) {
			return readPDF(r)
		}
		body, err := wholeText(r)
		return Document{Text: body, MediaType: mediaType}, err
	})}
}

// namesFormat reports whether an extension only says how a file is read.
func namesFormat(extension string) bool {
	_, known := byExtension[extension]
	return known || extension == ".txt" || extension == ".text"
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
