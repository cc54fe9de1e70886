package host

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"searchd/core"
	"searchd/host/internal/runtime"
	"searchd/internal/limits"
	"searchd/plugins/mediatype"
)

// What a reader may produce, besides package limits.
const (
	maxDocumentID = 256
	maxNote       = 1024
	// maxAttachmentName is generous, since a name is a stranger's and is shortened later.
	maxAttachmentName = 64 << 10
	// maxText is for one document, and maxTable for one whose rows become records.
	maxText       = 32 << 20
	maxTable      = 128 << 20
	maxAttachment = 128 << 20
	// A file's output may come to maxOutput and so many times its size. Each document and
	// attachment counts as itemSize more, so that this also ends a stream of empty ones.
	maxExpansion = 100
	itemSize     = 256
	// progressBytes is the text after which the timeout starts anew.
	progressBytes = 256 << 10
)

const readEntry = "searchd_read"

var readerKind = &runtime.Kind{
	Name:    "reader",
	Entries: []string{readEntry},
	Imports: slices.Concat(runtime.HTTPImports, []runtime.Import{
		runtime.During(readEntry, "document", "ii", "", (*readerCall).document),
		runtime.During(readEntry, "text", "ii", "", (*readerCall).appendText),
		runtime.During(readEntry, "set", "iiii", "", (*readerCall).set),
		runtime.During(readEntry, "attachment", "iiii", "", (*readerCall).attachment),
		runtime.During(readEntry, declineImport, "", "", (*readerCall).decline),
	}),
	Memory:  512 << 20,
	Timeout: time.Minute,
	// A call keeps its instance while its attachments are read, perhaps by the same plugin, so it
	// must never wait for another. The callers bound the files that are read at once.
	SpareInstances: 64,
}

// A File is a reader's input.
type File struct {
	Scope, Source, MediaType string
	Content                  *io.SectionReader
}

// A Document is one that a reader has found in a file.
type Document struct {
	// ID is empty for the file's own.
	ID                   string
	Title, At, MediaType string
	Fields               core.Fields
	// Text is valid UTF-8.
	Text string
}

// An Attachment is a file within a document.
type Attachment struct {
	// DocumentID and At are those of the document.
	DocumentID, At string
	Name           string
	// Content is the guest's memory, and is valid only until Output.Attachment returns.
	Content []byte
}

// An Output takes what a reader finds, as it finds it. The time that it takes is not the
// guest's. Its error ends the reading, and is what Read returns.
type Output interface {
	Document(Document) error
	Attachment(Attachment) error
	// Note takes one printable line for the user.
	Note(line string)
}

// A Reader turns a file's bytes into documents. It is safe for concurrent use.
type Reader struct{ plugin *runtime.Plugin }

// Reader returns the declared plugin name as a reader.
func (h *Host) Reader(name string) (*Reader, error) {
	p, err := h.plugin(name, readerKind)
	if err != nil {
		return nil, err
	}
	return &Reader{p}, nil
}

// Read holds one document in memory at a time. It fails with ErrDeclined before any output, with
// core.ErrInvalid if the reader says that the file cannot be read, and with core.ErrPluginFailed if
// another try might succeed: after a crash, or from a reader that asks a server.
func (r *Reader) Read(ctx context.Context, file File, out Output) error {
	k := &readerCall{plugin: r.plugin, file: file, out: out, room: maxOutput + maxExpansion*file.Content.Size()}
	k.Call = runtime.Call{Entry: readEntry, Scope: file.Scope, File: file.Content, Arg: k.argument, State: k}
	err := r.plugin.Run(ctx, &k.Call)
	_, status := k.Outcome()
	if failure, ok := errors.AsType[*core.Error](err); ok && status != 0 && len(r.plugin.AllowHosts) == 0 {
		return invalid("%s", failure.Message)
	}
	if err != nil {
		return err
	}
	return k.endDocument()
}

// A readerCall is one call of a reader.
type readerCall struct {
	runtime.Call
	plugin *runtime.Plugin
	file   File
	out    Output
	// current is nil before the first document.
	current *Document
	text    strings.Builder
	// room is the output that may still come, and unreported the text since the timeout last started.
	room       int64
	unreported int
}

func (k *readerCall) argument(key string) (string, bool) {
	switch key {
	case "source":
		return k.file.Source, true
	case "media_type":
		return k.file.MediaType, true
	}
	return "", false
}

func (k *readerCall) count(bytes int) {
	k.room -= int64(bytes)
	if k.room < 0 {
		k.Refuse("it produced more than %s and %d times the size of the file", runtime.FormatSize(maxOutput), maxExpansion)
	}
}

// handOver runs the Output off the guest's clock.
func (k *readerCall) handOver(give func() error) {
	k.count(itemSize)
	k.WithoutTimeout(func() {
		if err := give(); err != nil {
			k.Abort(err)
		}
	})
}

// open returns the current document, starting the file's own if there is none.
func (k *readerCall) open() *Document {
	if k.current == nil {
		k.current = new(Document)
	}
	return k.current
}

func (k *readerCall) endDocument() error {
	if k.current == nil {
		return nil
	}
	doc := *k.current
	doc.Text, doc.MediaType = k.text.String(), cmp.Or(doc.MediaType, "text/plain")
	k.text.Reset()
	if !utf8.ValidString(doc.Text) {
		return k.plugin.Failed("the text of the document %q is not valid UTF-8", doc.ID)
	}
	return k.out.Document(doc)
}

func (k *readerCall) document(stack []uint64) {
	id := k.Text("a document's id", maxDocumentID, stack[0], stack[1])
	if strings.ContainsFunc(id, unicode.IsControl) {
		k.Refuse("a document's id, %q, holds a control character", id)
	}
	k.handOver(k.endDocument)
	k.current = &Document{ID: id}
}

func (k *readerCall) appendText(stack []uint64) {
	piece, limit := k.Bytes(stack[0], stack[1]), maxText
	if mediatype.Essence(k.open().MediaType) == mediatype.CSV {
		limit = maxTable
	}
	if k.text.Len()+len(piece) > limit {
		k.Abort(invalid("it has a document of over %s of text, the limit; split it", runtime.FormatSize(int64(limit))))
	}
	k.count(len(piece))
	k.text.Write(piece)
	k.unreported += len(piece)
	if k.unreported >= progressBytes {
		k.unreported = 0
		k.WithoutTimeout(func() {})
	}
}

func (k *readerCall) set(stack []uint64) {
	key := k.Text("a key", maxSetKey, stack[0], stack[1])
	value := func(limit int) string {
		text := k.Text(key, limit, stack[2], stack[3])
		k.count(len(text))
		return text
	}
	switch key {
	case "note":
		k.out.Note(runtime.Printable(value(maxNote)))
	case "title":
		k.open().Title = value(limits.Heading)
	case "at":
		k.open().At = value(limits.At)
	case "media_type":
		k.open().MediaType = value(limits.Label)
	default:
		if name, field := takeField(&k.Call, key, value); field != nil {
			setField(&k.Call, &k.open().Fields, name, field)
		} else {
			delete(k.open().Fields, name)
		}
	}
}

func (k *readerCall) attachment(stack []uint64) {
	doc := k.open()
	name, content := k.Text("an attachment's name", maxAttachmentName, stack[0], stack[1]), k.Bytes(stack[2], stack[3])
	if len(content) > maxAttachment {
		k.Refuse("an attachment has %d bytes, over the limit of %s", len(content), runtime.FormatSize(maxAttachment))
	}
	k.count(len(content))
	k.handOver(func() error { return k.out.Attachment(Attachment{doc.ID, doc.At, name, content}) })
}

func (k *readerCall) decline([]uint64) {
	if k.current != nil {
		k.Refuse("it declined a file after it had begun a document")
	}
	k.Abort(ErrDeclined)
}
