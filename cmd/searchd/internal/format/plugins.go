package format

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"strings"

	"searchd/core"
	"searchd/host"
)

// Plugins are the readers and chunkers to which the files of one scope may be sent. The zero
// value has none.
type Plugins struct {
	Host  *host.Host
	Scope string
}

// A turn is one plugin's chance to take a file.
type turn struct {
	route host.Route
	// gunzipped says that the file's name matched only without its ".gz".
	gunzipped bool
}

// FormatOf picks the format of the file with an id: the plugins that it is sent to, and then the
// one that its name has without them.
func (p Plugins) FormatOf(id string) Format {
	f := Of(id)
	f.plugins, f.id = p, id
	if p.Host == nil {
		return f
	}
	for _, route := range p.Host.Routes(id, MediaTypeOf(id)) {
		f.turns = append(f.turns, turn{route, false})
	}
	if inner := withoutGz(id); inner != id {
		for _, route := range p.Host.Routes(inner, MediaTypeOf(inner)) {
			f.turns = append(f.turns, turn{route, true})
		}
	}
	return f
}

// Fingerprint changes with the plugins that may read the file. For a file that goes to none it
// is empty, so declaring a reader has no other file read again.
func (f Format) Fingerprint() string {
	if len(f.turns) == 0 {
		return ""
	}
	var all strings.Builder
	for _, t := range f.turns {
		all.WriteString(t.route.Fingerprint())
	}
	// Its attachments may go to any.
	for _, route := range f.plugins.Host.DeclaredRoutes() {
		all.WriteString(route.Fingerprint())
	}
	sum := sha256.Sum256([]byte(all.String()))
	return string(sum[:])
}

// readInTurn offers a file to each of its plugins, and reads it without them if all decline.
func (f Format) readInTurn(ctx context.Context, file *source, yield func(Document, error) bool) {
	var copies spool
	defer copies.close()
	content, err := copies.seekable(ctx, file)
	for i := 0; i < len(f.turns) && err == nil; i++ {
		if err = f.offer(ctx, f.turns[i], content, &copies, yield); err == nil {
			return
		}
		if errors.Is(err, host.ErrDeclined) {
			err = nil
		}
	}
	if err != nil {
		yield(Document{}, err)
		return
	}
	f.readWith(ctx, f.read, fromStart(content), yield)
}

func fromStart(content *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(content, 0, content.Size())
}

// offer returns host.ErrDeclined if the plugin has yielded nothing, and the next is to be tried.
func (f Format) offer(ctx context.Context, t turn, content *io.SectionReader, copies *spool, yield func(Document, error) bool) error {
	reader, err := t.route.Reader(ctx)
	yieldAsRead := func(doc Document, err error) bool {
		doc.Reader = t.route.Name()
		return yield(doc, err)
	}
	switch {
	case err != nil:
		return err
	case reader == nil:
		return f.offerToChunker(ctx, t.route, content, yield)
	case !t.gunzipped:
		return f.readParts(ctx, reader, MediaTypeOf(f.id), content, yieldAsRead)
	}
	if content, err = copies.gunzipped(ctx, content); err != nil {
		return err
	}
	return f.readParts(ctx, reader, MediaTypeOf(withoutGz(f.id)), content, yieldAsRead)
}

// offerToChunker gives it the whole text, even of a file of records. A file without one passes it by.
func (f Format) offerToChunker(ctx context.Context, route host.Route, content *io.SectionReader, yield func(Document, error) bool) error {
	read := readText
	if f.packed {
		read = f.read
	}
	var doc Document
	var err error
	f.readWith(ctx, read, fromStart(content), func(d Document, failure error) bool {
		doc, err = d, failure
		return true
	})
	if errors.Is(err, errBinary) {
		return host.ErrDeclined
	} else if err != nil {
		return err
	}
	declines, err := route.Declines(ctx, core.Document{
		Scope: f.plugins.Scope, Source: f.id, MediaType: doc.MediaType, Text: doc.Text,
		MaxTokens: core.DefaultMaxTokens, CountTokens: core.EstimateTokens,
	})
	if declines {
		return host.ErrDeclined
	} else if err != nil {
		return err
	}
	doc.Chunker = route.Name()
	yield(doc, nil)
	return nil
}
