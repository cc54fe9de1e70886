// Package format reads files as people save them and yields their documents.
// It owns unpacking, text decoding, the formats that need no plugin, and the turns
// of the plugins that a file is sent to. Whatever it yields is valid UTF-8 with "\n"
// line ends, and it holds one document in memory at a time. Cutting a document into
// sections is the chunkers' job.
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

// A Document is a whole file or a part of one, such as a record, a message or an attachment.
type Document struct {
	// ID names a part within its file, and is empty for the whole. Only a record has a Line.
	ID   string
	Line int
	// Attachment is the name of the file that the document is, if that is within another.
	Attachment string

	Title, At string
	Text      string
	MediaType string
	// Reader is empty unless one took the file.
	Reader string
	// Chunker is empty unless the file was sent to one.
	Chunker string
	Fields  core.Fields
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

// A RecordError spoils one record. Reading goes on after it, and after the failure of
// one sheet or attachment; any other error is the last thing that a reader yields.
type RecordError struct {
	Line int
	Err  error
}

func (e *RecordError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *RecordError) Unwrap() error { return e.Err }

// A Format says how one file is read.
type Format struct {
	// Records is true when a file may hold records, which must outlive a failed export.
	Records bool
	// packed is true when reading a file may take far more memory than its size.
	packed bool
	// read is for a file that no plugin takes.
	read      reader
	mediaType string

	// These are set by Plugins.Of. depth counts the files that this one is within.
	plugins Plugins
	id      string
	turns   []turn
	depth   int

	mapping     Mapping
	encoding    Encoding
	onlyRecords bool
	// decoder is new in each Read.
	decoder *decoder
}

// A reader yields the documents of one file. It gets the bytes gunzipped but not decoded.
type reader func(ctx context.Context, r io.Reader, f Format, yield func(Document, error) bool)

var (
	markdown     = Format{read: readText, mediaType: mediatype.Markdown}
	webPage      = Format{read: readText, mediaType: mediatype.HTML}
	restructured = Format{read: readText, mediaType: mediatype.RST}
	jsonText     = Format{read: readJSONText, mediaType: "application/json"}
	jsonLines    = Format{read: linesLayout.read, mediaType: "application/x-ndjson", Records: true}
)

// byExtension has the formats that need no plugin, but for plain text and source code. A new
// format is better a reader under plugins/readers.
var byExtension = map[string]Format{
	".md": markdown, ".markdown": markdown, ".mdown": markdown, ".mkd": markdown, ".mdx": markdown,
	".html": webPage, ".htm": webPage, ".xhtml": webPage,
	".rst": restructured, ".rest": restructured,
	".jsonc": jsonText, ".json5": jsonText, ".jsonld": jsonText, ".geojson": jsonText, ".har": jsonText, ".webmanifest": jsonText,
	".jsonl": jsonLines, ".ndjson": jsonLines,
	".json": {read: jsonLayout.read, mediaType: "application/json", Records: true},
	".csv":  {read: tableLayout.read, mediaType: mediatype.CSV, Records: true},
	".tsv":  {read: tableLayout.read, mediaType: "text/tab-separated-values", Records: true},
	".docx": {read: single(readDocx), mediaType: mediatype.Docx, packed: true},
	".pdf":  {read: single(readPDF), mediaType: mediatype.PDF, packed: true},
}

// Of picks a file's format by its name, among those that need no plugin. What is not known is
// plain text.
func Of(name string) Format {
	name = withoutGz(name)
	if f, ok := byExtension[extensionOf(name)]; ok {
		return f
	}
	// Sphinx publishes its sources under this name.
	if strings.HasSuffix(strings.ToLower(name), ".rst.txt") {
		return restructured
	}
	return Format{read: readText, mediaType: cmp.Or(mediatype.OfCode(name), "text/plain")}
}

// HasParts reports whether a file may give documents with an ID.
func (f Format) HasParts() bool { return f.Records || len(f.turns) > 0 }

// In returns the format that reads a text in an encoding, unless it is UTF-8 or declares another.
func (f Format) In(e Encoding) Format {
	f.encoding = e
	return f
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
// that one's cause, and no more. A plugin reads at any offset, so for one r is copied to a
// temporary file unless it has ReadAt and Size.
func (f Format) Read(ctx context.Context, r io.Reader) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		file, more := &source{Reader: r}, true
		// Whatever a parser made of an interruption, the interruption is the cause.
		interruption := func() error { return cmp.Or(context.Cause(ctx), file.err) }
		report := func(doc Document, err error) bool {
			if more && interruption() == nil {
				more = yield(doc, err)
				return more
			}
			return false
		}
		if len(f.turns) > 0 {
			f.readInTurn(ctx, file, report)
		} else {
			f.readWith(ctx, f.read, file, report)
		}
		if err := interruption(); err != nil && more {
			yield(Document{}, err)
		}
	}
}

// readWith gives a reader the file unpacked, and notes an encoding that had to be guessed.
func (f Format) readWith(ctx context.Context, read reader, r io.Reader, yield func(Document, error) bool) {
	unpacked, err := unpack(r)
	if err != nil {
		yield(Document{}, err)
		return
	}
	f.decoder = &decoder{named: f.encoding, isHTML: f.mediaType == mediatype.HTML}
	noted := false
	read(ctx, cancellable{ctx, unpacked}, f, func(doc Document, err error) bool {
		if err == nil && !noted && f.decoder.guessed != "" {
			doc.Notes, noted = append(doc.Notes, f.decoder.guessNote()), true
		}
		return yield(doc, err)
	})
}

// Packings counts the times that a file is compressed, which is 2 for a gzipped docx. With
// any, it may take far more memory to read than its size, as it may with a plugin.
func (f Format) Packings(content []byte) (n int) {
	if bytes.HasPrefix(content, gzipMagic) {
		n++
	}
	if bytes.HasPrefix(content, pdfMagic) || f.packed || len(f.turns) > 0 {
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
