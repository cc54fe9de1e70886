// Rtf is the reader for Rich Text Format. It keeps the text that a word processor shows in the
// body, with its headings and a line for each row of a table. Footnotes and text boxes follow
// the paragraph that they belong to.
package main

import (
	"bytes"
	"errors"
	"fmt"

	"searchd/plugins/sdk"
)

const (
	// maxFile is large because pictures are saved as hexadecimal.
	maxFile = 256 << 20
	// maxText leaves room within the host's 32 MiB for what Paragraph adds.
	maxText  = 20 << 20
	maxDepth = 1000

	signature = `{\rtf`
	// sniffBytes allows for a byte-order mark and blank lines before the signature.
	sniffBytes = 256
)

var (
	errCutShort = errors.New("it is damaged: it ends inside a group, so it was cut short; copy or save it again")
	errTooLarge = fmt.Errorf("it is over the limit of %d MiB for RTF; save it as .docx or without its pictures", maxFile>>20)
	errTooLong  = fmt.Errorf("its text is over the limit of %d MiB; split it into several files", maxText>>20)
	errTooDeep  = fmt.Errorf("it is damaged: its groups nest deeper than the limit of %d; save it again", maxDepth)
)

//go:wasmexport searchd_read
func SearchdRead() int32 { return sdk.RunReader(read) }

func main() {}

func read(f *sdk.InputFile) error {
	head := make([]byte, min(f.Size(), sniffBytes))
	if _, err := f.ReadAt(head, 0); err != nil {
		return err
	}
	start := int64(len(head) - len(bytes.TrimLeft(head, "\ufeff \t\r\n")))
	if !bytes.HasPrefix(head[start:], []byte(signature)) {
		return f.Decline()
	}
	if f.Size() > maxFile {
		return errTooLarge
	}
	data := make([]byte, f.Size()-start)
	if _, err := f.ReadAt(data, start); err != nil {
		return err
	}

	f.SetMediaType(sdk.Outline)
	p := newParser(data, func(b block) {
		if b.level > 0 {
			f.Heading(b.level, b.text)
		} else {
			f.Paragraph(b.text)
		}
	})
	if err := p.parse(); err != nil {
		return err
	}
	if title := p.title.String(); title != "" {
		f.SetTitle(title)
	}
	for _, note := range p.notes {
		f.Note(note)
	}
	return nil
}
