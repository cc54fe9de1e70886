package format

import (
	"bytes"
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"searchd/internal/limits"
)

// readText is the reader of a file whose structure, its title included, is left to the chunker.
func readText(ctx context.Context, r io.Reader, f Format, yield func(Document, error) bool) {
	r, head, err := peek(r)
	switch {
	case err != nil:
		yield(Document{}, err)
	case bytes.HasPrefix(head, pdfMagic): // A download often lacks its extension.
		yield(readPDF(ctx, r))
	default:
		text, err := f.decoder.whole(r)
		yield(Document{Text: text, MediaType: f.mediaType}, err)
	}
}

// readJSONText is for the kinds of JSON that never hold records.
func readJSONText(_ context.Context, r io.Reader, f Format, yield func(Document, error) bool) {
	text, err := f.decoder.whole(r)
	yield(Document{Text: readableJSON(text), MediaType: "text/plain"}, err)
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
	for namesFormat(extensionOf(title)) || documentTypes[extensionOf(title)] != "" {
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

// single makes the reader of a format that holds one document.
func single(read func(context.Context, io.Reader) (Document, error)) reader {
	return func(ctx context.Context, r io.Reader, _ Format, yield func(Document, error) bool) {
		yield(read(ctx, r))
	}
}

// extracted is the text of a PDF or docx as a chunker gets it: Markdown whose
// only markup is "# " at the very start of a line.
type extracted struct{ strings.Builder }

func (e *extracted) heading(level int, text string) {
	text = singleLine(text)
	if text != "" {
		e.WriteString("\n" + strings.Repeat("#", min(level, 6)) + " " + text + "\n\n")
	}
}

// lines writes body text. It indents a line that would be taken for a heading.
func (e *extracted) lines(text string) {
	for line := range strings.Lines(normalize(text)) {
		if line[0] == '#' {
			e.WriteByte(' ')
		}
		e.WriteString(strings.TrimSuffix(line, "\n"))
		e.WriteByte('\n')
	}
}

func (e *extracted) document(title, mediaType string) (Document, error) {
	if e.Len() > MaxDocument {
		return Document{}, errTooLarge
	}
	return Document{Title: truncate(singleLine(title), limits.Heading), Text: strings.ToValidUTF8(e.String(), "\ufffd"), MediaType: mediaType}, nil
}

func singleLine(text string) string {
	var line strings.Builder
	for word := range strings.FieldsSeq(strings.ToValidUTF8(normalize(text), "\ufffd")) {
		if line.Len() > 0 {
			line.WriteByte(' ')
		}
		line.WriteString(word)
	}
	return line.String()
}
