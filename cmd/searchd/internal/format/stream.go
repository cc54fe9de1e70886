package format

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"unicode/utf8"
)

// maxPiece is about how much of a long line is taken at a time.
const maxPiece = 64 << 10

// A stream is the decoded text of a file of records. It keeps the current
// record, which bounds its size and gives its line. A Read never passes a line's
// end, so a parser has taken no more lines than it needed.
type stream struct {
	// ctx stops a parser even in the text that is held, which it may read many times.
	ctx    context.Context
	pieces *bufio.Scanner
	// held is the text from offset base on, of which Read has given out read bytes.
	held       []byte
	base, read int
	// The current record starts at offset start, on line.
	start, line int
	// rewindable keeps all the text in held, while the file may turn out not to be records.
	rewindable bool
	err        error
}

// newStream takes valid UTF-8.
func newStream(ctx context.Context, text io.Reader) *stream {
	s := &stream{ctx: ctx, pieces: bufio.NewScanner(text), line: 1, rewindable: true}
	s.pieces.Buffer(nil, 4*maxPiece)
	s.pieces.Split(splitPiece)
	return s
}

// splitPiece gives a line with its end, or else whole characters of a long line.
func splitPiece(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexByte(data, '\n') + 1
	if cr := bytes.IndexByte(data[:cmp.Or(end, len(data))], '\r'); cr >= 0 {
		end = cr + 1
	}
	switch {
	case end == len(data) && end > 0 && data[end-1] == '\r' && !atEOF:
		return 0, nil, nil
	case end > 0:
		if end < len(data) && data[end-1] == '\r' && data[end] == '\n' {
			end++
		}
	case atEOF && len(data) > 0:
		end = len(data)
	case len(data) >= maxPiece:
		for end = len(data) - 1; end > len(data)-utf8.UTFMax && !utf8.RuneStart(data[end]); {
			end--
		}
	default:
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// fill takes one more piece, or sets err.
func (s *stream) fill() bool {
	switch {
	case s.err != nil:
	case len(s.record()) > MaxDocument || len(s.held) > 2*MaxDocument:
		s.err = fmt.Errorf("stopped at line %d: %w", s.line, errTooLarge)
	case !s.pieces.Scan():
		s.err = cmp.Or(s.pieces.Err(), io.EOF)
	default:
		text := s.pieces.Bytes()
		// Files joined by cat have a mark at the start of each one, and DOS ends one with Ctrl-Z.
		body := bytes.TrimRight(text, "\r\n")
		s.held = append(s.held, bytes.TrimRight(bytes.TrimLeft(body, byteOrderMark), "\x00\x1a")...)
		if len(body) < len(text) {
			s.held = append(s.held, '\n')
		}
	}
	return s.err == nil
}

func (s *stream) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	for s.read == len(s.held) {
		if !s.fill() {
			return 0, s.err
		}
	}
	n := copy(p, s.held[s.read:min(len(s.held), s.read+maxPiece)])
	if end := bytes.IndexByte(p[:n], '\n'); end >= 0 {
		n = end + 1
	}
	s.read += n
	return n, nil
}

// failure returns what kept the text from being read to its end.
func (s *stream) failure() error {
	if s.err == io.EOF {
		return nil
	}
	return s.err
}

// offset is how much has been read.
func (s *stream) offset() int { return s.base + s.read }

// record returns the decoded text from the start of the current record.
func (s *stream) record() []byte { return s.held[s.start-s.base:] }

// begin starts the next record at an offset that has been read. What came before is no longer valid.
func (s *stream) begin(offset int) {
	s.line += bytes.Count(s.record()[:offset-s.start], []byte("\n"))
	s.start = offset
	if s.rewindable {
		return
	}
	rest := s.record()
	if len(rest) == 0 { // The next line takes the memory of the last.
		rest = s.held[:0]
	}
	s.held, s.read, s.base = rest, s.offset()-offset, offset
}

// nextLine reads one line, with its end if it has one. It is empty at the end.
func (s *stream) nextLine() []byte {
	from := s.read
	for s.ctx.Err() == nil && (s.read < len(s.held) || s.fill()) {
		if end := bytes.IndexByte(s.held[s.read:], '\n'); end >= 0 {
			s.read += end + 1
			break
		}
		s.read = len(s.held)
	}
	return s.held[from:s.read]
}

func (s *stream) rewind() { s.read, s.start, s.line = 0, 0, 1 }

// whole returns all the text of a stream that is still rewindable.
func (s *stream) whole() (string, error) {
	s.rewind()
	for s.fill() {
	}
	switch {
	case len(s.held) > MaxDocument:
		return "", errTooLarge
	case hasInnerNUL(s.held):
		return "", errBinary
	}
	return normalize(string(s.held)), s.failure()
}
