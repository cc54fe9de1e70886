package journal

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"syscall"
)

const (
	// Every read checks the first and the last endBytes before its cursor, and up to an
	// offset of smallFile it checks all of them.
	endBytes  = 4 << 10
	smallFile = 64 << 10
	// maxVerified bounds the verifications that a folder remembers.
	maxVerified = 4096
)

// fileState is the state of a folder's cursor. The sums are CRC-32s of the bytes
// before the offset: all of them, the first endBytes and the last.
type fileState struct {
	Offset             int64
	Whole, First, Last uint32
	Stamp              stamp // of the file when it was read
}

// A stamp is a file's identity, size and time. It tells an append, after which older
// bytes need no check, from most other changes.
type stamp struct {
	Inode          uint64
	Size, Modified int64
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{Inode: info.Sys().(*syscall.Stat_t).Ino, Size: info.Size(), Modified: info.ModTime().UnixNano()}
}

// A verification records a full check, so that a file that was only touched or copied is
// not read whole again.
type verification struct {
	at  fileState
	now stamp
}

// checkEnds returns ErrRewritten if the first or the last endBytes before the offset have
// changed. Otherwise it returns the last.
func (p fileState) checkEnds(file *os.File) ([]byte, error) {
	if p.Offset < 0 {
		return nil, ErrRewritten
	}
	ends := make([]byte, min(endBytes, p.Offset))
	for _, end := range []struct {
		offset int64
		sum    uint32
	}{{0, p.First}, {p.Offset - int64(len(ends)), p.Last}} {
		_, err := file.ReadAt(ends, end.offset)
		if errors.Is(err, io.EOF) || err == nil && crc32.ChecksumIEEE(ends) != end.sum {
			return nil, ErrRewritten
		} else if err != nil {
			return nil, err
		}
	}
	return ends, nil
}

// checkWhole checks every byte before the offset, unless the file is large and seems only
// to have grown.
func (f *folder) checkWhole(file *os.File, partition string, at fileState, now stamp) error {
	if at.Offset <= 2*endBytes {
		return nil
	}
	if at.Offset > smallFile {
		f.mu.Lock()
		known := f.verified[partition] == verification{at, now}
		f.mu.Unlock()
		if known || now == at.Stamp || now.Inode == at.Stamp.Inode && now.Size > at.Stamp.Size {
			return nil
		}
	}
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, at.Offset)); err != nil {
		return err
	}
	if sum.Sum32() != at.Whole {
		return ErrRewritten
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.verified) == maxVerified {
		clear(f.verified)
	}
	f.verified[partition] = verification{at, now}
	return nil
}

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
