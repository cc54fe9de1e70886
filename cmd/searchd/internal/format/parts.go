package format

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"searchd/core"
	"searchd/host"
	"searchd/plugins/mediatype"
)

const (
	// PartMark stands between a file's id and a part's in a source id.
	PartMark = "#"
	// maxDepth is how many files an attachment may be within.
	maxDepth = 4
	// maxAttachmentName lets the deepest id fit in that of a source.
	maxAttachmentName = 128
)

// errEnough ends a reader whose documents nobody wants any more.
var errEnough = errors.New("no more is wanted")

// parts is the host.Output that turns what a reader finds into documents.
type parts struct {
	ctx    context.Context
	format Format
	yield  func(Document, error) bool
	// notes has those that the file has given, of which the first shown are with a document.
	notes []string
	shown int
	// names has those of the attachments of the document with the id namesOf.
	names   map[string]int
	namesOf string
	// any is set once something is yielded, and own once the file's own document is.
	any, own, sheets bool
}

// readParts yields all that a reader finds. Every file gives something, by which it is found.
func (f Format) readParts(ctx context.Context, reader *host.Reader, mediaType string, content *io.SectionReader, yield func(Document, error) bool) error {
	p := &parts{ctx: ctx, format: f, yield: yield}
	err := reader.Read(ctx, host.File{Scope: f.plugins.Scope, Source: f.id, MediaType: mediaType, Content: content}, p)
	if err == nil && !p.any {
		p.Note("its reader found nothing in it, so it is found by its name alone")
	}
	if err == nil && (!p.any || p.sheets && !p.own) {
		err = p.give(Document{MediaType: "text/plain"}, nil)
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// Note keeps the first few that differ.
func (p *parts) Note(line string) {
	if len(p.notes) < maxNotes && !slices.Contains(p.notes, line) {
		p.notes = append(p.notes, line)
	}
}

func (p *parts) give(doc Document, err error) error {
	if err == nil {
		doc.Notes, p.shown = p.notes[p.shown:len(p.notes):len(p.notes)], len(p.notes)
		p.any, p.own = true, p.own || doc.ID == ""
	}
	if !p.yield(doc, err) {
		return errEnough
	}
	return nil
}

// giveFrom passes on what a sheet or an attachment has given.
func (p *parts) giveFrom(id string, doc Document, err error) error {
	for _, line := range doc.Notes {
		if id != "" {
			line = strconv.Quote(id) + ": " + line
		}
		p.Note(line)
	}
	if err != nil && id != "" {
		err = fmt.Errorf("%q: %w", id, err)
	}
	return p.give(doc, err)
}

// Document implements host.Output.
func (p *parts) Document(found host.Document) error {
	doc := Document{ID: found.ID, Title: found.Title, At: found.At, Fields: found.Fields, MediaType: found.MediaType, Text: found.Text}
	if mediatype.Essence(doc.MediaType) != mediatype.CSV {
		doc.Text = normalize(doc.Text)
		return p.give(doc, nil)
	}
	p.sheets = true
	for row, err := range readSheet(p.ctx, doc, p.format.mapping) {
		if err := p.giveFrom(doc.ID, row, err); err != nil {
			return err
		}
	}
	return nil
}

// Attachment implements host.Output. One that will never be read is a note and no failure, since
// most are a stranger's, and their owner can do nothing about them.
func (p *parts) Attachment(a host.Attachment) error {
	name := p.nameFor(a)
	id := below(a.DocumentID, name)
	nameOnly := Document{ID: id, Attachment: name, At: a.At, MediaType: "text/plain"}
	if p.format.depth == maxDepth {
		p.Note(fmt.Sprintf("%q is found by its name alone, since it is within more than %d files", id, maxDepth))
		return p.give(nameOnly, nil)
	}
	within := p.format.plugins.FormatOf(p.format.id + PartMark + id).In(p.format.encoding)
	within.depth = p.format.depth + 1
	found := false
	for doc, err := range within.Read(p.ctx, bytes.NewReader(a.Content)) {
		if err != nil && !Passing(err) && !errors.Is(err, core.ErrPluginFailed) {
			if !Foreign(name, err) {
				p.Note(fmt.Sprintf("%q: %v", id, err))
			}
			continue
		}
		if doc.ID == "" {
			doc.ID, doc.Attachment = id, name
		} else {
			doc.ID = id + PartMark + doc.ID
		}
		doc.At, doc.NotRecords, found = cmp.Or(doc.At, a.At), nil, true
		if err := p.giveFrom(id, doc, err); err != nil {
			return err
		}
	}
	if found {
		return nil
	}
	return p.give(nameOnly, nil)
}

// nameFor makes a stranger's name fit for an id, and unlike the others of its document.
func (p *parts) nameFor(a host.Attachment) string {
	name := singleLine(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == rune(PartMark[0]) {
			return ' '
		}
		return r
	}, a.Name[strings.LastIndexAny(a.Name, `/\`)+1:]))
	extension := truncate(path.Ext(withoutGz(name))+name[len(withoutGz(name)):], maxAttachmentName/4)
	stem := truncate(strings.TrimSuffix(name, extension), maxAttachmentName-len(extension))
	if p.names == nil || p.namesOf != a.DocumentID {
		p.names, p.namesOf = map[string]int{}, a.DocumentID
	}
	return unique(p.names, cmp.Or(stem, "attachment"), extension)
}

// unique returns "a.txt", then "a (2).txt" and so on. seen counts the names that are taken.
func unique(seen map[string]int, stem, extension string) string {
	name := stem + extension
	for first := name; seen[name] > 0; {
		seen[first]++
		name = fmt.Sprintf("%s (%d)%s", stem, seen[first], extension)
	}
	seen[name] = 1
	return name
}

// below returns the id of what is within a document, whose own id may be empty.
func below(id, name string) string {
	if id == "" {
		return name
	}
	return id + "/" + name
}
