// Package format reads files as people save them and yields their documents.
// It owns unpacking, text decoding and one reader for each format. Whatever it
// yields is valid UTF-8 with "\n" line ends, and it holds one document in
// memory at a time. Cutting a document into sections is the chunkers' job.
package format

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"path"
	"strings"

	"searchd/core"
	"searchd/plugins/mediatype"
)

// MaxDocument is the most bytes that a file, or one record of a file, may
// have once it is unpacked. It leaves room for JSON escapes in a request.
const MaxDocument = 32 << 20

var errTooLarge = fmt.Errorf("it is larger than %d MiB, the limit for one document; split it", MaxDocument>>20)

// A Document is a whole file, or one record of a file of records.
type Document struct {
	// ID and Line place a record in its file. A whole file has neither.
	ID   string
	Line int

	Title     string
	Text      string
	MediaType string
	Fields    core.Fields
	// LeftOut names the keys of a record whose values do not fit in a field.
	LeftOut []string
	// Notes say how the file was read. Each comes once in a file.
	Notes []string
	// NotRecords says why a file of a format for records is given as one text.
	NotRecords error
}

// Size is about how many bytes the document has.
func (d Document) Size() int {
	size := len(d.ID) + len(d.Title) + len(d.Text)
	for key, value := range d.Fields {
		size += len(key) + fieldSize(value)
	}
	return size
}

func fieldSize(value any) int {
	size := 8
	switch v := value.(type) {
	case string:
		size += len(v)
	case []any:
		for _, item := range v {
			size += fieldSize(item)
		}
	}
	return size
}

// A RecordError spoils one record. Reading goes on after it; any other error
// is the last thing that a reader yields.
type RecordError struct {
	Line int
	Err  error
}

func (e *RecordError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *RecordError) Unwrap() error { return e.Err }

// A Format is one kind of file.
type Format struct {
	// Records is true when a file may hold many documents, each with an ID.
	Records bool
	// packed is true when reading a file may take far more memory than its size.
	packed bool
	read   reader

	mapping     Mapping
	onlyRecords bool
}

// A reader yields the documents of one file. It gets the bytes gunzipped but not decoded.
type reader func(ctx context.Context, r io.Reader, f Format, yield func(Document, error) bool)

var (
	markdown     = textFormat("text/markdown")
	webPage      = textFormat(mediatype.HTML)
	restructured = textFormat(mediatype.RST)
	jsonLines    = Format{read: linesLayout.read, Records: true}
	delimited    = Format{read: tableLayout.read, Records: true}
)

// byExtension has every format but plain text and source code. A new one is a reader and
// a row here.
var byExtension = map[string]Format{
	".md": markdown, ".markdown": markdown, ".mdown": markdown, ".mkd": markdown, ".mdx": markdown,
	".html": webPage, ".htm": webPage, ".xhtml": webPage,
	".rst": restructured, ".rest": restructured,
	".jsonl": jsonLines, ".ndjson": jsonLines,
	".csv": delimited, ".tsv": delimited,
	".json": {read: jsonLayout.read, Records: true},
	".docx": {read: single(readDocx), packed: true},
	".pdf":  {read: single(readPDF), packed: true},
}

// Of picks a file's format by its name. What is not known is plain text.
func Of(name string) Format {
	name = withoutGz(name)
	if f, ok := byExtension[extensionOf(name)]; ok {
		return f
	}
	// Sphinx publishes its sources under this name.
	if strings.HasSuffix(strings.ToLower(name), ".rst.txt") {
		return restructured
	}
	return textFormat(cmp.Or(mediatype.OfCode(name), "text/plain"))
}

// With returns the format that takes a record's id, title and text from the columns named.
func (f Format) With(m Mapping) Format {
	f.mapping = m
	return f
}

// OnlyRecords returns the format for which a file that could hold records, but
// does not, is an error and not a text.
func (f Format) OnlyRecords() Format {
	f.onlyRecords = true
	return f
}

// Read yields the documents of one file, gzipped or not. Once ctx ends, it soon yields
// that one's cause, and no more.
func (f Format) Read(ctx context.Context, r io.Reader) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		file, more := &source{Reader: r}, true
		// Whatever a parser made of an interruption, the interruption is the cause.
		interruption := func() error { return cmp.Or(context.Cause(ctx), file.err) }
		report := func(doc Document, err error) bool {
			if interruption() != nil {
				return false
			}
			more = yield(doc, err)
			return more
		}
		unpacked, err := unpack(file)
		if err != nil {
			report(Document{}, err)
		} else {
			f.read(ctx, cancellable{ctx, unpacked}, f, report)
		}
		if err := interruption(); err != nil && more {
			yield(Document{}, err)
		}
	}
}

// Packings counts the times that a file is compressed, which is 2 for a gzipped docx. With
// any, it may take far more memory to read than its size.
func Packings(name string, content []byte) (n int) {
	if bytes.HasPrefix(content, gzipMagic) {
		n++
	}
	if bytes.HasPrefix(content, pdfMagic) || Of(name).packed {
		n++
	}
	return n
}

func extensionOf(name string) string { return strings.ToLower(path.Ext(name)) }

func withoutGz(name string) string {
	if ext := path.Ext(name); strings.EqualFold(ext, ".gz") {
		return strings.TrimSuffix(name, ext)
	}
	return name
}
