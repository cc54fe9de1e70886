package journal

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"
)

const (
	byteOrderMark = "\ufeff"
	blanks        = " \t\r\n"
)

// scanner reads a file's finished lines, and knows the cursor state after each.
type scanner struct {
	lines *bufio.Reader
	at    fileState // its Last is filled in only by state
	tail  []byte    // ends with the last endBytes that were read
}

func newScanner(file *os.File, at fileState, now stamp, tail []byte) *scanner {
	at.Stamp = now
	unread := max(0, now.Size-at.Offset)
	lines := bufio.NewReaderSize(io.NewSectionReader(file, at.Offset, unread), int(min(unread+1, 64<<10)))
	return &scanner{lines: lines, at: at, tail: tail}
}

// next returns the next finished line that is not blank, trimmed. A line longer
// than limit is skipped and returned as nil.
func (s *scanner) next(ctx context.Context, limit int) (line []byte, ok bool, err error) {
	hasText, tooLong := false, false
	for atLineStart := true; ctx.Err() == nil; {
		piece, err := s.lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return nil, false, nil
		}
		ended := err == nil
		if !ended && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, false, err
		}
		s.advance(piece)
		if atLineStart { // Any line may start with a byte order mark, since files get joined.
			piece = bytes.TrimPrefix(piece, []byte(byteOrderMark))
		}
		if !hasText {
			piece = bytes.TrimLeft(piece, blanks)
			hasText = len(piece) > 0
		}
		kept := min(len(piece), max(0, limit-len(line)))
		line = append(line, piece[:kept]...)
		tooLong = tooLong || len(bytes.TrimLeft(piece[kept:], blanks)) > 0
		atLineStart = ended
		if ended && tooLong {
			return nil, true, nil
		} else if ended && hasText {
			return bytes.TrimRight(line, blanks), true, nil
		}
	}
	return nil, false, ctx.Err()
}

// advance moves the offset and the sums past some bytes.
func (s *scanner) advance(piece []byte) {
	if room := endBytes - s.at.Offset; room > 0 {
		s.at.First = crc32.Update(s.at.First, crc32.IEEETable, piece[:min(len(piece), int(room))])
	}
	s.at.Whole = crc32.Update(s.at.Whole, crc32.IEEETable, piece)
	s.at.Offset += int64(len(piece))
	if len(s.tail) > 2*endBytes {
		s.tail = append(s.tail[:0], lastBytes(s.tail)...)
	}
	s.tail = append(s.tail, lastBytes(piece)...)
}

func lastBytes(b []byte) []byte { return b[max(0, len(b)-endBytes):] }

func (s *scanner) state() fileState {
	s.at.Last = crc32.ChecksumIEEE(lastBytes(s.tail))
	return s.at
}
