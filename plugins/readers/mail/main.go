// Mail is the reader for a message (.eml) and for a mailbox (.mbox), which gives a document
// a message. Messages and their parts are ranges of the file, read only when they are needed,
// so memory does not grow with the mailbox.
//
// The library go-message parses headers, addresses and transfer encodings. It stops at the
// first fault, so the ranges are found here, and what it refuses is salvaged: a fault costs
// no more than the part that has it.
package main

import (
	"errors"
	"runtime/debug"

	"searchd/plugins/mediatype"
	"searchd/plugins/sdk"
)

const (
	messageType = "message/rfc822"
	// heapBytes makes the collector free one large attachment before the next fills the instance.
	heapBytes = 256 << 20
)

var errNotMail = errors.New("it is not mail, or is damaged: it has no header such as From or Subject; export it again as .eml or .mbox")

//go:wasmexport searchd_read
func SearchdRead() int32 {
	debug.SetMemoryLimit(heapBytes)
	return sdk.RunReader(read)
}

func main() {}

func read(in *sdk.InputFile) error {
	f, whole := openFile(in, in.Size())
	r := reader{out: in, file: f}
	defer r.notes.write(in)

	isMessage := mediatype.Essence(in.MediaType()) == messageType
	enveloped := f.startsMessage(whole)
	hasMore := f.nextMessage(whole) < whole.to
	switch {
	case !isMessage && (enveloped || hasMore || whole.size() == 0):
		r.readMailbox(whole)
		return nil
	case r.readOnlyMessage(whole, enveloped):
		if enveloped && hasMore {
			in.Note("it seems to hold several messages; give its name the extension .mbox")
		}
		return nil
	case whole.size() > 0 && f.isText(whole):
		return in.Decline()
	}
	return errNotMail
}

// An output takes the documents. It is an sdk.InputFile, except where a test has no room for them.
type output interface {
	Document(id string)
	Text(text string)
	SetMediaType(mediaType string)
	SetTitle(title string)
	SetAt(at string)
	SetField(name, value string)
	SetFieldJSON(name, value string)
	Attachment(name string, content []byte)
}

// A reader holds what lasts from one message to the next.
type reader struct {
	out   output
	file  *file
	notes notes
}

// readOnlyMessage reads the file's own source, and reports whether there is a message.
func (r *reader) readOnlyMessage(whole span, enveloped bool) bool {
	m := r.openMessage(whole)
	if !enveloped && !m.isMail() {
		r.notes = nil
		return false
	}
	m.write("")
	return true
}
