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

// scanner reads a file's finished lines, and knows the place after each.
type scanner struct {
	lines *bufio.Reader
	at    filePlace // but for Last, which is the sum of the tail
	tail  []byte    // ends with the last window
}

func newScanner(file *os.File, at filePlace, now stamp, tail []byte) *scanner {
	at.Stamp = now
	unread := max(0, now.Size-at.Offset)
	lines := bufio.NewReaderSize(io.NewSectionReader(file, at.Offset, unread), int(min(unread+1, 64<<10)))
	return &scanner{lines: lines, at: at, tail: tail}
}

// next returns the next finished line that is not blank, trimmed. A line longer
// than limit is passed over and returned as nil.
func (s *scanner) next(ctx context.Context, limit int) (line []byte, ok bool, err error) {
	begun, over := false, false
	for fresh := true; ctx.Err() == nil; {
		piece, err := s.lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return nil, false, nil
		}
		ended := err == nil
		if !ended && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, false, err
		}
		s.pass(piece)
		if fresh { // any line may have the mark, since files get joined
			piece = bytes.TrimPrefix(piece, []byte(byteOrderMark))
		}
		if !begun {
			piece = bytes.TrimLeft(piece, blanks)
			begun = len(piece) > 0
		}
		kept := min(len(piece), max(0, limit-len(line)))
		line = append(line, piece[:kept]...)
		over = over || len(bytes.TrimLeft(piece[kept:], blanks)) > 0
		if fresh = ended; ended && over {
			return nil, true, nil
		} else if ended && begun {
			return bytes.TrimRight(line, blanks), true, nil
		}
	}
	return nil, false, ctx.Err()
}

func (s *scanner) pass(piece []byte) {
	if room := window - s.at.Offset; room > 0 {
		s.at.First = crc32.Update(s.at.First, crc32.IEEETable, piece[:min(len(piece), int(room))])
	}
	s.at.Whole = crc32.Update(s.at.Whole, crc32.IEEETable, piece)
	s.at.Offset += int64(len(piece))
	if len(s.tail) > 2*window {
		s.tail = append(s.tail[:0], lastWindow(s.tail)...)
	}
	s.tail = append(s.tail, lastWindow(piece)...)
}

func lastWindow(b []byte) []byte { return b[max(0, len(b)-window):] }

func (s *scanner) place() filePlace {
	s.at.Last = crc32.ChecksumIEEE(lastWindow(s.tail))
	return s.at
}
