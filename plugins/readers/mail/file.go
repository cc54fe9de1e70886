package main

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
)

const (
	// windowBytes is how much of the file is held, so that most messages are copied in once.
	windowBytes = 256 << 10
	// lineBytes is as much of a line as it takes to tell an envelope or a boundary.
	lineBytes = 1024
	// maxRewritten bounds a file or a part that has to be held twice to be mended or converted.
	maxRewritten = 64 << 20

	byteOrderMark = "\ufeff"
)

// A span is a range of the file's bytes.
type span struct{ from, to int64 }

func (s span) size() int64 { return s.to - s.from }

// first returns at most n bytes from the start.
func (s span) first(n int64) span { return span{s.from, min(s.to, s.from+n)} }

// A file is the input, seen through a window that moves.
type file struct {
	source io.ReaderAt
	window []byte
	// offset is where the window starts.
	offset int64
}

// openFile also returns the file's range, without a byte-order mark and blank lines at its start.
func openFile(source io.ReaderAt, size int64) (*file, span) {
	f, whole := &file{source: source}, span{0, size}
	if text := f.rewritten(whole); text != nil {
		f, whole = &file{source: bytes.NewReader(text)}, span{0, int64(len(text))}
	}
	head := f.bytes(whole.first(windowBytes))
	whole.from = int64(len(head) - len(bytes.TrimLeft(head, byteOrderMark+" \t\r\n")))
	return f, whole
}

// rewritten undoes what some editors do on saving: UTF-16, or a lone CR at the end of each
// line. It returns nil for any other file.
func (f *file) rewritten(whole span) []byte {
	switch head := f.bytes(whole.first(windowBytes)); {
	case whole.size() > maxRewritten:
	case hasWideMark(head):
		text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(f.bytes(whole))
		return text
	case bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0:
		return bytes.ReplaceAll(f.bytes(whole), []byte("\r"), []byte("\n"))
	}
	return nil
}

// bytes returns those of s, which are good until the next call.
func (f *file) bytes(s span) []byte {
	if s.size() > windowBytes {
		data := make([]byte, s.size())
		n, _ := f.source.ReadAt(data, s.from)
		return data[:n]
	}
	data := f.ahead(s, s.size())
	return data[:min(int64(len(data)), s.size())]
}

// ahead returns as much of s as is in the window, which it moves if that is under least bytes.
func (f *file) ahead(s span, least int64) []byte {
	if s.from < f.offset || s.first(least).to > f.offset+int64(len(f.window)) {
		if f.window == nil {
			f.window = make([]byte, windowBytes)
		}
		n, _ := f.source.ReadAt(f.window[:windowBytes], s.from)
		f.window, f.offset = f.window[:n], s.from
	}
	return f.window[s.from-f.offset : min(s.to-f.offset, int64(len(f.window)))]
}

// ReadAt implements io.ReaderAt.
func (f *file) ReadAt(p []byte, offset int64) (int, error) {
	if len(p) > windowBytes {
		return f.source.ReadAt(p, offset)
	}
	n := copy(p, f.bytes(span{offset, offset + int64(len(p))}))
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (f *file) open(s span) io.Reader { return io.NewSectionReader(f, s.from, s.size()) }

// nextLine returns where the first line that has the prefix starts, not counting the line that
// s starts in. Without one it returns s.to.
func (f *file) nextLine(s span, prefix string) int64 {
	for least := int64(len(prefix) + 1); s.size() >= least; {
		data := f.ahead(s, least)
		if i := indexLine(data, prefix); i >= 0 {
			return s.from + int64(i)
		}
		s.from += max(int64(len(data)-len(prefix)), 1)
	}
	return s.to
}

// indexLine returns the offset after the first line feed that the prefix follows, or -1.
func indexLine(data []byte, prefix string) int {
	for at := 0; ; {
		i := bytes.IndexByte(data[at:], '\n')
		if i < 0 {
			return -1
		}
		if at += i + 1; len(data)-at >= len(prefix) && (prefix == "" || data[at] == prefix[0] && string(data[at:at+len(prefix)]) == prefix) {
			return at
		}
	}
}

// line returns the first line of s, cut to lineBytes and without the space at its end.
func (f *file) line(s span) string {
	line, _, _ := bytes.Cut(f.bytes(s.first(lineBytes)), []byte("\n"))
	return string(bytes.TrimRight(line, " \t\r"))
}

// afterLine returns s without its first line.
func (f *file) afterLine(s span) span { return span{f.nextLine(s, ""), s.to} }

// trimEnd returns s without the white space at its end.
func (f *file) trimEnd(s span) span {
	tail := f.bytes(span{max(s.from, s.to-lineBytes), s.to})
	s.to -= int64(len(tail) - len(bytes.TrimRight(tail, " \t\r\n")))
	return s
}

// trimLineEnd returns s without one line end at its end.
func (f *file) trimLineEnd(s span) span {
	tail := f.bytes(span{max(s.from, s.to-2), s.to})
	if rest, ok := bytes.CutSuffix(tail, []byte("\n")); ok {
		s.to -= int64(len(tail) - len(bytes.TrimSuffix(rest, []byte("\r"))))
	}
	return s
}

func (f *file) isText(s span) bool { return !isBinary(f.bytes(s.first(lineBytes))) }

func isBinary(data []byte) bool {
	return bytes.IndexByte(data, 0) >= 0 || bytes.HasPrefix(data, []byte("%PDF-"))
}

func hasWideMark(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff"))
}
