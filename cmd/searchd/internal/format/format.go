// Package format reads files as people save them and yields their documents.
// It owns unpacking, text decoding and one reader for each format. Whatever it
// yields is valid UTF-8 with "\n" line ends, and it holds one document in
// memory at a time. Cutting a document into sections is the chunkers' job.
package format

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"path"
	"strings"

	"searchd/core"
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
	Records     bool
	layout      layout
	mapping     Mapping
	onlyRecords bool
	// read gets the unpacked bytes, not yet decoded.
	read func(r io.Reader, yield func(Document, error) bool)
}

var (
	plain     = Format{read: textReader("text/plain")}
	markdown  = Format{read: textReader("text/markdown")}
	jsonLines = Format{layout: linesLayout, Records: true}
	jsonFile  = Format{layout: jsonLayout, Records: true}
	delimited = Format{layout: tableLayout, Records: true}
)

var byExtension = map[string]Format{
	".md": markdown, ".markdown": markdown, ".mdown": markdown, ".mkd": markdown, ".mdx": markdown,
	".jsonl": jsonLines, ".ndjson": jsonLines, ".json": jsonFile, ".csv": delimited, ".tsv": delimited,
}

// Of picks a file's format by its name. What is not known is plain text.
func Of(name string) Format {
	if f, ok := byExtension[strings.ToLower(path.Ext(withoutGz(name)))]; ok {
		return f
	}
	return documentFormat(name)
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

// Read yields the documents of one file, gzipped or not.
func (f Format) Read(r io.Reader) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		r, err := unpack(r)
		if err != nil {
			yield(Document{}, err)
			return
		}
		if f.Records {
			f.layout.read(r, f, yield)
			return
		}
		f.read(r, yield)
	}
}

// Packed reports whether a file is gzipped or a docx, and so may take far more memory
// to read than its size. A PDF may too, but its readers are few by themselves.
func Packed(name string, content []byte) bool {
	return bytes.HasPrefix(content, gzipMagic) || extensionOf(withoutGz(name)) == ".docx"
}

func withoutGz(name string) string {
	if ext := path.Ext(name); strings.EqualFold(ext, ".gz") {
		return strings.TrimSuffix(name, ext)
	}
	return name
}
