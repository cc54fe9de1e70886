package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"searchd/cmd/searchd/internal/format"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/core"
	"searchd/host"
)

func (c *pluginRunCommand) read(s *session, t trial) error {
	content, done, err := openSample(c.File)
	if err != nil {
		return err
	}
	defer done()
	reader, err := t.host.Reader(c.Module)
	if err != nil {
		return err
	}
	out := &shownOutput{command: c, session: s, source: filepath.ToSlash(c.File)}
	err = reader.Read(s.ctx, host.File{Source: out.source, MediaType: format.MediaTypeOf(c.File), Content: content}, out)
	switch {
	case errors.Is(err, host.ErrDeclined):
		s.console.Note(out.source + ": " + declinedNote)
	case errors.Is(err, core.ErrInvalid): // The file is at fault, and not the command line.
		return fmt.Errorf("%s: %s", out.source, err.Error())
	case err != nil:
		return err
	default:
		s.console.Note(out.source + ": " + terminal.Count(out.documents, "document"))
	}
	return nil
}

// A shownOutput prints the first of what a reader finds, and checks all of it.
type shownOutput struct {
	command   *pluginRunCommand
	session   *session
	source    string
	documents int
}

func (o *shownOutput) Document(d host.Document) error {
	o.documents++
	if err := checkOutput(core.Chunked{Title: d.Title, At: d.At, Fields: d.Fields}); err != nil || o.documents > maxShown {
		return err
	}
	upsert := core.Upsert{Source: o.source, Title: d.Title, At: d.At, Fields: d.Fields, MediaType: d.MediaType, Text: &d.Text}
	if d.ID != "" {
		upsert.Source += format.PartMark + d.ID
	}
	return o.command.show(o.session, upsert, func(w io.Writer) error { return terminal.Document(w, upsert) })
}

func (o *shownOutput) Attachment(a host.Attachment) error {
	if o.documents < maxShown {
		o.session.console.Note(fmt.Sprintf("attachment %q, %s", a.Name, terminal.Count(len(a.Content), "byte")))
	}
	return nil
}

func (o *shownOutput) Note(line string) { o.session.console.Note("note: " + line) }
