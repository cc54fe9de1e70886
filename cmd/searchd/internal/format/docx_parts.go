package format

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

const (
	// maxEmbedding is how deep documents within documents are read.
	maxEmbedding = 3
	// maxEmbedded is the most bytes of one, which is held in memory beside those around it.
	maxEmbedded = 32 << 20
	// maxLeftOutNotes is how many of the things that are left out are named.
	maxLeftOutNotes = 5
	// maxNameInNote is in bytes.
	maxNameInNote = 100
	zipMagic      = "PK\x03\x04"
)

// These say why a part is left out.
var (
	errPartMissing = errors.New("it is missing from the file")
	errPartDamaged = errors.New("it is damaged")
	errPartKind    = errors.New("that kind of file is not read within a docx; save it as a file of its own")
	errPartDeep    = fmt.Errorf("it is within %d other embedded documents, the limit; save it as a file of its own", maxEmbedding)
	errPartLarge   = fmt.Errorf("it is larger than %d MiB, the limit for an embedded file; save it as a file of its own", maxEmbedded>>20)
)

// include reads a part that the open paragraph shows. One that cannot be read costs a note, and
// not the document, unless it passes a limit on the whole.
func (d *docx) include(r relationship, read func(file string) error) {
	key := strings.ToLower(r.target)
	if d.taken[key] {
		return
	}
	d.taken[key] = true
	if d.files[key] == nil {
		d.leaveOut(r.target, errPartMissing)
		return
	}
	holder := d.flow
	d.enter()
	err := read(r.target)
	// A damaged part may leave text boxes open.
	for d.flow != holder {
		d.leave()
	}
	switch {
	case err == nil:
	case d.err != nil || d.ctx.Err() != nil || errors.Is(err, errTooLarge) || errors.Is(err, errDocxUnpacked):
		d.err = err
	case errors.Is(err, errDocxDamaged):
		d.leaveOut(r.target, errPartDamaged)
	default:
		d.leaveOut(r.target, err)
	}
}

func (r *docxReading) leaveOut(file string, why error) {
	r.leftOut++
	name := "content"
	if file != "" {
		name = fmt.Sprintf("%q", truncate(path.Base(file), maxNameInNote))
	}
	if len(r.notes) < maxLeftOutNotes {
		r.notes = append(r.notes, fmt.Sprintf("its embedded %s was left out: %v", name, why))
	}
}

func (r *docxReading) allNotes() []string {
	if more := r.leftOut - len(r.notes); more > 0 {
		return append(r.notes, fmt.Sprintf("%d of its embedded files were left out in all", r.leftOut))
	}
	return r.notes
}

// readDrawing writes the words of SmartArt or of a chart, a label to a line, and no numbers
// that are plotted. A chart repeats its categories for each series.
func (d *docx) readDrawing(file string) error {
	var label []byte
	seen, inText := map[string]bool{}, false
	return d.scan(file, func(token xml.Token) bool {
		switch e := token.(type) {
		case xml.CharData:
			if inText {
				label = append(label, e...)
			}
			if len(label) > MaxDocument {
				d.err = errTooLarge
			}
		case xml.StartElement:
			switch e.Name.Local {
			case "numRef", "numLit", "numDim", "fld", "Fallback":
				return true
			case "br":
				label = append(label, ' ')
			}
			// The newer kinds of chart have a label's text in the point itself.
			inText = e.Name.Local == "t" || e.Name.Local == "v" || e.Name.Local == "pt"
		case xml.EndElement:
			inText = false
			if name := e.Name.Local; name != "p" && name != "v" && name != "pt" {
				break
			}
			if text := singleLine(string(label)); text != "" && !seen[text] {
				d.flow.write(text + "\n")
				if len(seen) < maxDocxItems {
					seen[text] = true
				}
			}
			label = label[:0]
		}
		return false
	})
}

// readObject reads an embedded object, if it is a Word document.
func (d *docx) readObject(file string) error {
	switch extensionOf(file) {
	case ".docx", ".docm", ".dotx", ".dotm":
		return d.readChunk(file)
	}
	return errPartKind
}

// readChunk reads a file that Word merges into the document when it opens it. Programs name such
// files freely, so the content decides.
func (d *docx) readChunk(file string) error {
	data, err := d.embedded(file)
	switch {
	case err != nil:
		return err
	case bytes.HasPrefix(data, []byte(zipMagic)):
		if d.depth == maxEmbedding {
			return errPartDeep
		}
		inner := docx{docxReading: d.docxReading, depth: d.depth + 1}
		return inner.read(data)
	case extensionOf(file) != ".txt" && mimeStart.Match(data):
		return d.readWebArchive(data)
	}
	return d.readPage(data, "", extensionOf(file))
}

func (d *docx) embedded(file string) ([]byte, error) {
	size := d.files[strings.ToLower(file)].UncompressedSize64
	if size > maxEmbedded {
		return nil, errPartLarge
	}
	f, err := d.open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(cancellable{d.ctx, f})
	if err != nil {
		return nil, errDocxDamaged
	}
	return data, nil
}
