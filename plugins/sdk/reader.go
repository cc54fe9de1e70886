package sdk

import (
	"errors"
	"io"
	"strings"
)

// The types of text for InputFile.SetMediaType that have no standard name.
const (
	// Outline is plain text with the headings that InputFile.Heading writes.
	Outline = "text/vnd.searchd.outline"
	// Pages is an Outline that InputFile.PageBreak parts into pages or slides.
	Pages = "text/vnd.searchd.pages"
)

// The host's limits that this package keeps a reader within.
const (
	maxFieldString = 1024
	maxNote        = 1024
	maxLevel       = 6
)

// An InputFile is a reader's input, and takes its output. The bytes stay in the host until they are
// read, so a file may be far larger than the guest's memory.
type InputFile struct {
	Call
	io fileIO
}

// A fileIO is the host, or its stand-in in a test.
type fileIO interface {
	size() int64
	readAt(p []byte, offset int64) int
	document(id string)
	text(text string)
	set(key, value string)
	attachment(name string, content []byte)
}

// RunReader is the body of the export searchd_read.
func RunReader(read func(*InputFile) error) int32 {
	return Run(func(c Call) error { return read(&InputFile{c, host{}}) })
}

// ErrDeclined is what Decline returns in a native test.
var ErrDeclined = errors.New("the plugin declined the file")

// Decline passes the file to the next plugin in line. It is for a reader that has handed over
// nothing yet, and for a chunker that was chosen by files or media_types. Return its result.
func (c Call) Decline() error {
	if _, real := c.env.(host); real {
		hostDecline()
	}
	return ErrDeclined
}

// Source returns the file's id, which ends in its name.
func (f *InputFile) Source() string {
	source, _ := f.Arg("source")
	return source
}

// MediaType returns the file's type, as far as searchd can tell.
func (f *InputFile) MediaType() string {
	mediaType, _ := f.Arg("media_type")
	return mediaType
}

// Size returns the number of bytes in the file.
func (f *InputFile) Size() int64 { return f.io.size() }

// ReadAt implements io.ReaderAt. Each call leaves the guest, so read some kilobytes at a time.
func (f *InputFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("the offset is negative")
	}
	n := f.io.readAt(p, offset)
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// Open returns a reader of the whole file.
func (f *InputFile) Open() *io.SectionReader { return io.NewSectionReader(f, 0, f.Size()) }

// Document ends the current document, and starts the source "file#id". With an empty id it is
// the file's own source, which the methods below start if there is no document yet.
func (f *InputFile) Document(id string) { f.io.document(validText(id)) }

// Text appends to the current document. What is not UTF-8 becomes U+FFFD.
func (f *InputFile) Text(text string) { f.io.text(validText(text)) }

// SetMediaType picks the document's chunker. The default is text/plain. The rows of a
// text/csv become records; set that before any text.
func (f *InputFile) SetMediaType(mediaType string) { f.io.set("media_type", mediaType) }

// SetTitle sets the document's title, on one line and cut to the limit.
func (f *InputFile) SetTitle(title string) { f.io.set("title", shorten(oneLine(title), maxHeading)) }

// SetAt sets the document's time, such as "2026-03-01T09:00:00Z". Times are compared as bytes.
func (f *InputFile) SetAt(at string) { f.io.set("at", at) }

// SetField sets a string field of the document, cut to the limit.
func (f *InputFile) SetField(name, value string) {
	f.io.set("field."+name, shorten(validText(value), maxFieldString))
}

// SetFieldJSON sets a field to a JSON string, number, boolean, or array of those.
func (f *InputFile) SetFieldJSON(name, value string) { f.io.set("field_json."+name, value) }

// Note tells the user something about how the file was read.
func (f *InputFile) Note(line string) { f.io.set("note", shorten(oneLine(line), maxNote)) }

// Attachment hands over a file within the current document, which searchd reads by its name.
func (f *InputFile) Attachment(name string, content []byte) {
	f.io.attachment(validText(name), content)
}

// Heading writes one to a document of the type Outline or Pages. The outermost level is 1.
func (f *InputFile) Heading(level int, text string) {
	if text = oneLine(text); text != "" {
		f.io.text(strings.Repeat("#", min(max(level, 1), maxLevel)) + " " + text + "\n\n")
	}
}

// Paragraph writes one to such a document. No line of it is taken for a heading or a new page.
func (f *InputFile) Paragraph(text string) {
	if text = strings.TrimSpace(text); text == "" {
		return
	}
	if text[0] == '#' {
		text = " " + text
	}
	for _, swap := range [...][2]string{{"\r\n", "\n"}, {"\r", "\n"}, {"\f", "\n"}, {"\n#", "\n #"}} {
		text = strings.ReplaceAll(text, swap[0], swap[1])
	}
	f.Text(text + "\n\n")
}

// PageBreak ends a page of a document of the type Pages.
func (f *InputFile) PageBreak() { f.io.text("\f\n") }

func validText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }

func oneLine(text string) string { return strings.Join(strings.Fields(validText(text)), " ") }

func (host) size() int64 { return hostInputSize() }

func (host) readAt(p []byte, offset int64) int {
	return int(hostInputReadAt(offset, address(p), int32(len(p))))
}

func (host) document(id string) { hostDocument(pass(id)) }

func (host) text(text string) { hostText(pass(text)) }

func (host) attachment(name string, content []byte) {
	namePtr, nameSize := pass(name)
	hostAttachment(namePtr, nameSize, address(content), int32(len(content)))
}
