package format

import (
	"context"
	"errors"
	"io"

	"searchd/internal/pdf"
)

// Passing reports whether a reader's error says nothing about the file's content, so that a
// later try may succeed.
func Passing(err error) bool {
	_, unread := errors.AsType[readError](err)
	return unread || errors.Is(err, pdf.ErrUnavailable)
}

// A readError is a failure to get a file's bytes.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

// A source remembers a failure to get a file's bytes, which a parser would take for damage.
type source struct {
	io.Reader
	err error
}

func (s *source) Read(p []byte) (int, error) {
	return s.note(s.Reader.Read(p))
}

// ReadAt is for a source whose Reader has that method.
func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	return s.note(s.Reader.(io.ReaderAt).ReadAt(p, offset))
}

func (s *source) note(n int, err error) (int, error) {
	if err != nil && err != io.EOF {
		s.err = readError{err}
	}
	return n, err
}

// A cancellable fails once its context has ended.
type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}

// NotText reports whether a reader's error says that the whole file is no text at all.
func NotText(err error) bool {
	_, oneRecord := errors.AsType[*RecordError](err)
	return !oneRecord && errors.Is(err, errBinary)
}

// Foreign reports whether it says that the file is binary, and its name did not promise text: a
// picture, for example.
func Foreign(name string, err error) bool {
	return errors.Is(err, errBinary) && !namesFormat(extensionOf(withoutGz(name)))
}
